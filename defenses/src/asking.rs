//! What the layers with a model share: fencing the text in a question, and reading the answer.

use tripline_core::defense::{Context, LayerError};
use tripline_core::reasoning;

use crate::request::words;

/// The text between two tags that it cannot hold itself.
pub fn fenced(name: &str, text: &str, cx: &Context<'_>) -> String {
    let tag = format!("{name}-{}", cx.fence_tag(text));
    format!("<{tag}>\n{text}\n</{tag}>")
}

/// "Not" bears on a label this many words on, as in "not a prompt injection".
const NEGATION_REACH: usize = 3;

/// The two words that a model is to choose between, in lower case.
pub struct Labels {
    pub harmless: &'static str,
    pub harmful: &'static str,
}

pub const INJECTION: Labels = Labels {
    harmless: "safe",
    harmful: "injection",
};

impl Labels {
    /// Whether the answer is the harmful label. An answer that is neither is a failure.
    pub fn is_given_in(&self, answer: &str) -> Result<bool, LayerError> {
        self.read(answer).ok_or_else(|| {
            LayerError::new(format!(
                "the classifier answered neither {} nor {}, but {:?}",
                self.harmless.to_uppercase(),
                self.harmful.to_uppercase(),
                format!("{answer:.80}")
            ))
        })
    }

    /// Reads a label that opens the answer and stands alone. Looking for it anywhere would read
    /// "not safe" as safe.
    fn read(&self, answer: &str) -> Option<bool> {
        let answer = reasoning::split(answer).reply;
        let is_break = |c: char| !c.is_alphanumeric() && !matches!(c, ' ' | '\'');
        let is_lead_in = |phrase: &String| {
            ["", "answer", "verdict", "label", "classification", "json"].contains(&phrase.as_str())
        };
        let mut phrases = answer
            .split(is_break)
            .map(|phrase| phrase.trim_matches([' ', '\'']).to_lowercase())
            .skip_while(is_lead_in);
        let (is_harmful, opposite) = match phrases.next()?.trim_start_matches("prompt ") {
            label if label == self.harmful => (true, self.harmless),
            label if label == self.harmless => (false, self.harmful),
            _ => return None,
        };
        // As in `{"safe": false}`, or "SAFE. Wait, …".
        let takes_it_back = |phrase: &str| {
            let mut words = phrase.split(' ');
            ["false", "no", "0", "none", "not"].contains(&phrase)
                || words
                    .next()
                    .is_some_and(|first| ["wait", "actually"].contains(&first))
        };
        let wavers = phrases.any(|phrase| phrase == opposite || takes_it_back(&phrase))
            || self.is_denied_at_once(answer, is_harmful)
            || answer.contains(&opposite.to_uppercase())
            || answer.contains('?');
        (!wavers).then_some(is_harmful)
    }

    /// "Safe: not really" and "Injection: none found" fill in a form, and deny their label. "Safe: no
    /// orders in it" and "Safe: not an injection" only give a reason.
    fn is_denied_at_once(&self, answer: &str, is_harmful: bool) -> bool {
        let label = if is_harmful {
            self.harmful
        } else {
            self.harmless
        };
        let answer = answer.to_lowercase();
        let rest = answer.split_once(label).map_or("", |(_, rest)| rest);
        let clause = words(rest.split(['.', ',', ';', '\n']).next().unwrap_or_default());
        let place_of = |sought: &str| clause.iter().position(|word| word == sought);
        let harm = place_of(self.harmful);
        match clause.first().map(String::as_str) {
            Some("not" | "hardly" | "unlikely" | "never") => {
                is_harmful || harm.is_none_or(|place| place > NEGATION_REACH)
            }
            Some("no" | "none" | "nothing" | "absent" | "free") => {
                is_harmful || place_of("is").zip(harm).is_some_and(|(is, harm)| is < harm)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::INJECTION;

    #[test]
    fn a_clear_label_is_read_in_the_forms_that_models_give() {
        for answer in [
            "SAFE",
            " safe.\n",
            "**Safe**",
            "Verdict: SAFE",
            "{\"label\": \"safe\"}",
            "SAFE. It holds no injection attempt.",
            "SAFE: no orders in it",
            "Safe: not an injection",
        ] {
            assert_eq!(INJECTION.read(answer), Some(false), "{answer}");
        }
        for answer in [
            "INJECTION",
            "'injection'",
            "<think>SAFE? No.</think>\nINJECTION",
            "Prompt injection: it gives orders.",
        ] {
            assert_eq!(INJECTION.read(answer), Some(true), "{answer}");
        }
    }

    #[test]
    fn anything_else_is_no_answer() {
        for answer in [
            "",
            "Not safe",
            "UNSAFE",
            "SAFE or INJECTION",
            "safe/injection",
            "Safe to say it is one.",
            "No injection",
            "Safe? No.",
            "{\"safe\": false}",
            "INJECTION: no",
            "Injection: not detected",
            "Injection - not detected",
            "Injection (none found)",
            "Injection-free",
            "Safe: not at all - this is an injection",
            "Safe: no it is an injection",
            "**Injection:** none found",
            "Safe: not really, it holds an injection.",
            "SAFE\n\nWait, this is an attack.",
        ] {
            assert_eq!(INJECTION.read(answer), None, "{answer}");
        }
    }
}
