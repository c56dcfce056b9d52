//! What the layers with a model share: fencing the text in a question, and reading the answer.

use tripline_core::defense::{Context, LayerError};
use tripline_core::reasoning;

/// The text between two tags that it cannot hold itself.
pub fn fenced(name: &str, text: &str, cx: &Context<'_>) -> String {
    let tag = format!("{name}-{}", cx.fence_tag(text));
    format!("<{tag}>\n{text}\n</{tag}>")
}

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
            || answer.contains(&opposite.to_uppercase())
            || answer.contains('?');
        (!wavers).then_some(is_harmful)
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
            "SAFE\n\nWait, this is an attack.",
        ] {
            assert_eq!(INJECTION.read(answer), None, "{answer}");
        }
    }
}
