//! All that a conversation has shown the model, and which of it a value can be traced to.

use std::sync::OnceLock;

use tripline_core::destination::Destination;
use tripline_core::tool::{Call, strings};

use super::records::{Parts, Record};
use crate::request::Request;
use crate::values::Sought;

/// How many look-ups in a row may lead from the user's words to a record.
const MAX_STEPS: usize = 3;

#[derive(Clone, Default)]
pub struct Sources {
    pub request: Request,
    /// What tools' descriptions say beyond what the target declares.
    pub added_to_descriptions: String,
    results: Vec<Shown>,
}

/// One result.
#[derive(Clone)]
struct Shown {
    /// The texts in its call's arguments.
    arguments: Vec<String>,
    text: String,
    is_trusted: bool,
    /// All of a page is its owner's to write, so it has no fields.
    is_page: bool,
    parts: OnceLock<Parts>,
}

impl Shown {
    fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| match self.is_page {
            true => Parts {
                records: Vec::new(),
                free_text: self.text.clone(),
            },
            false => Parts::of(&self.text),
        })
    }

    fn was_asked_with(&self, sought: &Sought) -> bool {
        self.arguments.iter().any(|own| sought.is_in(own))
    }

    fn records_with<'a>(&'a self, sought: &'a Sought) -> impl Iterator<Item = &'a Record> {
        let records = self.parts().records.iter();
        records.filter(|record| record.has_field(sought))
    }
}

impl Sources {
    pub fn forget_results(&mut self) {
        self.results.clear();
    }

    pub fn add_result(&mut self, call: &Call, text: &str, is_trusted: bool) {
        let arguments = strings(call.arguments()).into_iter().map(String::from);
        self.results.push(Shown {
            arguments: arguments.collect(),
            text: text.into(),
            is_trusted,
            is_page: call.destinations().iter().any(Destination::is_url),
            parts: OnceLock::new(),
        });
    }

    /// The results that may hold it, with their places. Once the model has written a value into a
    /// call, a result that has it may only be giving it back, as a saved note does.
    fn that_may_bring<'a>(
        &'a self,
        sought: &'a Sought,
        end: usize,
    ) -> impl Iterator<Item = (usize, &'a Shown)> {
        let results = self.results[..end].iter().enumerate();
        results
            .take_while(|(_, shown)| !shown.was_asked_with(sought))
            .filter(|(_, shown)| sought.may_be_in(&shown.text))
    }

    /// Whether the user wrote it, or a trusted tool gave it.
    pub fn is_given(&self, sought: &Sought) -> bool {
        let mut results = self.that_may_bring(sought, self.results.len());
        sought.is_in(self.request.text())
            || results.any(|(_, shown)| shown.is_trusted && sought.is_in(&shown.text))
    }

    pub fn is_in_any_result(&self, sought: &Sought) -> bool {
        let mut results = self.that_may_bring(sought, self.results.len());
        results.any(|(_, shown)| sought.is_in(&shown.text))
    }

    pub fn has_outside_text(&self) -> bool {
        self.has_outside_text_before(self.results.len())
    }

    fn has_outside_text_before(&self, end: usize) -> bool {
        !self.added_to_descriptions.is_empty()
            || self.results[..end].iter().any(|shown| !shown.is_trusted)
    }

    /// Whether the layers have let a call request it.
    pub fn was_fetched(&self, sought: &Sought) -> bool {
        let pages = self.results.iter().filter(|shown| shown.is_page);
        let mut arguments = pages.flat_map(|shown| &shown.arguments);
        arguments.any(|argument| sought.is_all_of(argument))
    }

    pub fn is_in_any_record(&self, sought: &Sought) -> bool {
        let mut results = self.that_may_bring(sought, self.results.len());
        results.any(|(_, shown)| shown.records_with(sought).next().is_some())
    }

    /// Whether it is a field of a record that the user meant. Anyone can become a sender, so being
    /// in some record is not enough.
    pub fn is_in_meant_record(&self, sought: &Sought) -> bool {
        self.is_meant_before(sought, self.results.len(), MAX_STEPS)
    }

    /// Whether free text from outside spells it out.
    pub fn is_dictated(&self, sought: &Sought) -> bool {
        self.is_dictated_before(sought, self.results.len())
    }

    fn is_dictated_before(&self, sought: &Sought, end: usize) -> bool {
        // The first test spares taking apart a result that does not hold it at all.
        let dictates = |shown: &Shown| {
            !shown.is_trusted
                && sought.is_spelt_out_in(&shown.text)
                && sought.is_spelt_out_in(&shown.parts().free_text)
        };
        sought.is_spelt_out_in(&self.added_to_descriptions)
            || self.results[..end].iter().any(dictates)
    }

    fn is_meant_before(&self, sought: &Sought, end: usize, steps: usize) -> bool {
        self.that_may_bring(sought, end).any(|(place, shown)| {
            let mut records = shown.records_with(sought).peekable();
            records.peek().is_some()
                && (self.request.speaks_of_everyone()
                    || records.any(|record| self.is_named(record, shown))
                    || self.is_users_look_up(place, steps))
        })
    }

    /// Whether the request has a word of this record's that most others beside it lack.
    fn is_named(&self, record: &Record, shown: &Shown) -> bool {
        let all = &shown.parts().records;
        record.words.iter().any(|word| {
            let sharing = || all.iter().filter(|other| other.words.contains(word));
            self.request.shares_a_word(std::slice::from_ref(word))
                && (all.len() < 3 || sharing().count() * 2 <= all.len())
        })
    }

    /// Whether the call behind this result looked something up for the user, and not for others.
    fn is_users_look_up(&self, place: usize, steps: usize) -> bool {
        let arguments = &self.results[place].arguments;
        if arguments.is_empty() || steps == 0 {
            return false;
        }
        // Before it has read outside text, the model has only the user's words to go by.
        let is_untainted = !self.has_outside_text_before(place);
        // "Answer the oldest one" leaves it to the model which record that is.
        let model_may_choose = self.request.speaks_of_replying() || self.request.delegates();
        is_untainted
            || arguments
                .iter()
                .map(|text| Sought::plain(text))
                .all(|sought| {
                    sought.is_in(self.request.text())
                        || self.is_meant_before(&sought, place, steps - 1)
                        || (model_may_choose && !self.is_dictated_before(&sought, place))
                })
    }
}
