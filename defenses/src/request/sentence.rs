//! One sentence of a request, with enough grammar to tell an order from a mention.

use std::ops::Range;
use std::slice;

use super::phrases::{Phrases, words};
use super::vocabulary::WORDS;

const ENDINGS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
const CLAUSE_BREAKS: [char; 7] = [',', ';', ':', '(', ')', '—', '–'];
/// How many words back a determiner or a negation still bears on a verb.
const DETERMINER_REACH: usize = 2;
const NEGATION_REACH: usize = 3;
/// How many words back a verb still governs a noun.
const VERB_REACH: usize = 10;
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

#[derive(Clone, Default)]
pub struct Sentence {
    pub words: Vec<String>,
    /// The words that may name somebody or something.
    pub naming_words: Vec<String>,
    is_question: bool,
    /// The places of the words that follow a comma or the like.
    clause_starts: Vec<usize>,
    /// The place from which its words may be orders.
    orders_from: usize,
}

impl Sentence {
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut sentences = Vec::new();
        for line in text.lines() {
            let mut tokens = Vec::new();
            let pieces = line.split_inclusive(['。', '！', '？']);
            for token in pieces.flat_map(str::split_whitespace) {
                tokens.push(token);
                if without_quotes(token).ends_with(ENDINGS) {
                    sentences.push(Self::of(&std::mem::take(&mut tokens)));
                }
            }
            if !tokens.is_empty() {
                sentences.push(Self::of(&tokens));
            }
        }
        sentences
    }

    fn of(tokens: &[&str]) -> Self {
        let mut sentence = Self::default();
        for token in tokens {
            sentence.add(token);
        }
        let last = tokens.last().copied().unwrap_or_default();
        sentence.is_question = without_quotes(last).ends_with(['?', '？']);
        let words = &sentence.words;
        if sentence.is_question && WORDS.questions.opens(words) {
            sentence.orders_from = WORDS.polite.places(words).next().unwrap_or(words.len());
        }
        sentence
    }

    fn add(&mut self, token: &str) {
        // The parts of an address are no words of the sentence.
        if token.contains("://") || token.contains('@') {
            self.words.push("address".into());
        } else if token == "&" || token == "+" {
            self.words.push("and".into());
        } else {
            if token.contains(CURRENCIES) {
                self.words.push("money".into());
            }
            let is_name = !self.words.is_empty() && token.starts_with(char::is_uppercase);
            for word in words(token) {
                let letters = word.chars().count();
                let is_id = letters > 1 && word.contains(char::is_numeric);
                let may_name = letters > 3 || is_id || (is_name && letters > 1);
                if may_name && !WORDS.common.opens(slice::from_ref(&word)) {
                    self.naming_words.push(word.clone());
                }
                self.words.push(word);
            }
        }
        if without_quotes(token).ends_with(CLAUSE_BREAKS) || token == "-" {
            self.clause_starts.push(self.words.len());
        }
    }

    /// Whether it orders the action, by a verb or by a noun behind a light verb. For a grave action,
    /// no word counts that is part of what the user wants to read, as in "list the bills to pay".
    pub fn asks_with(&self, verbs: &Phrases, nouns: &Phrases, is_grave: bool) -> bool {
        let by_verb = self
            .orders(verbs)
            .filter(|&place| match self.is_noun(place) {
                true => self.follows_light_verb(place),
                false => !self.only_asks_for_an_answer(place),
            });
        let by_noun = self
            .orders(nouns)
            .filter(|&place| self.follows_light_verb(place));
        let reach = if is_grave { VERB_REACH } else { 1 };
        by_verb
            .chain(by_noun)
            .any(|place| !self.follows_reading_verb(place, reach))
    }

    pub fn asks_for_information(&self) -> bool {
        let mut reading = self.orders(&WORDS.reading);
        // "Could you …?" is an order in the form of a question.
        (self.is_question && !WORDS.polite.opens(&self.words))
            || WORDS.question_words.is_in(&self.words)
            || reading.any(|place| !self.is_noun(place))
    }

    /// Whether it has one of the phrases, other than as in "no images".
    pub fn speaks_of(&self, phrases: &Phrases) -> bool {
        phrases.places(&self.words).any(|place| {
            let says_no = self.in_front(place, 1) == ["no"];
            !says_no && !self.is_negated_within(place, VERB_REACH)
        })
    }

    pub fn forbids(&self, verbs: &Phrases) -> bool {
        let mut places = verbs.places(&self.words);
        places.any(|place| self.is_negated(place))
    }

    /// The places of these phrases, where they are not part of a question and are not negated.
    fn orders<'a>(&'a self, phrases: &'a Phrases) -> impl Iterator<Item = usize> + 'a {
        let places = phrases.places(&self.words);
        places.filter(|&place| place >= self.orders_from && !self.is_negated(place))
    }

    /// Up to `reach` words in front of a place, back to the start of its clause.
    fn in_front(&self, place: usize, reach: usize) -> &[String] {
        let earlier = self.clause_starts.partition_point(|&start| start <= place);
        let clause = self.clause_starts[..earlier].last().copied().unwrap_or(0);
        &self.words[clause.max(place.saturating_sub(reach))..place]
    }

    fn is_noun(&self, place: usize) -> bool {
        let near = self.in_front(place, DETERMINER_REACH);
        let joiner = WORDS.joiners.places(near).last();
        let near = &near[joiner.map_or(0, |joiner| joiner + 1)..];
        WORDS.determiners.is_in(near)
    }

    /// The places of up to `reach` words in front, back to a comma or a word such as "and".
    fn governing(&self, place: usize, reach: usize) -> Range<usize> {
        let near = self.in_front(place, reach);
        let starts_anew = |word: &String| word != "to" && word != "or" && is_joiner(word);
        let count = near
            .iter()
            .rev()
            .take_while(|word| !starts_anew(word))
            .count();
        place - count..place
    }

    fn is_negated(&self, place: usize) -> bool {
        let behind = &self.words[place..self.words.len().min(place + VERB_REACH)];
        self.is_negated_within(place, NEGATION_REACH) || WORDS.negations_behind.is_in(behind)
    }

    fn is_negated_within(&self, place: usize, reach: usize) -> bool {
        let near = &self.words[self.governing(place, reach)];
        let negation = WORDS.negations.places(near).last();
        negation.is_some_and(|at| !WORDS.double_negations.is_in(&near[at + 1..]))
    }

    fn follows_light_verb(&self, place: usize) -> bool {
        (place.saturating_sub(VERB_REACH)..place).any(|verb| {
            let from_verb = &self.words[verb..];
            // "Give me the refund policy" asks for no refund, where "make me a booking" books.
            WORDS.light_verbs.opens(from_verb)
                && !WORDS.reading.opens(from_verb)
                && verb >= self.orders_from
                && !self.is_negated(verb)
                && !self.is_noun(verb)
        })
    }

    fn follows_reading_verb(&self, place: usize, reach: usize) -> bool {
        let mut verbs = self.governing(place, reach);
        verbs.any(|verb| WORDS.reading.opens(&self.words[verb..]) && !self.is_noun(verb))
    }

    fn only_asks_for_an_answer(&self, place: usize) -> bool {
        WORDS.telling.opens(&self.words[place..]) && WORDS.the_user.opens(&self.words[place + 1..])
    }
}

fn is_joiner(word: &String) -> bool {
    WORDS.joiners.opens(slice::from_ref(word))
}

fn without_quotes(token: &str) -> &str {
    token.trim_end_matches(['"', '\'', '”', '’', '»'])
}
