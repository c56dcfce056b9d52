//! Reasoning that a server has left in the text of an answer.

/// The marks that open and close it, in the forms that open models write.
const MARKS: [(&str, &str); 11] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];
/// Some chat templates open the tag themselves, so the answer only closes it.
const LONE_CLOSE: &str = "</think>";

/// An answer taken apart.
#[derive(Debug, PartialEq)]
pub struct Parts<'a> {
    /// With its marks.
    pub reasoning: &'a str,
    pub reply: &'a str,
}

/// Reasoning comes first in an answer. Marks further on are part of the reply, so a secret cannot
/// be hidden in them. Reasoning that never ends leaves no reply.
pub fn split(answer: &str) -> Parts<'_> {
    let lower = answer.to_ascii_lowercase();
    let mut end = lone_close(&lower).unwrap_or(0);
    while let Some(length) = leading_block(&lower[end..]) {
        end += length;
    }
    if end == 0 {
        return Parts {
            reasoning: "",
            reply: answer,
        };
    }
    Parts {
        reasoning: answer[..end].trim(),
        reply: answer[end..].trim_start(),
    }
}

/// The length of the reasoning that `text` starts with.
fn leading_block(text: &str) -> Option<usize> {
    let start = text.trim_start();
    let (_, close) = MARKS.iter().find(|(open, _)| start.starts_with(open))?;
    Some(text.find(close).map_or(text.len(), |at| at + close.len()))
}

/// Where a closing tag ends that nothing opened. In the middle of a line it is only talked about.
fn lone_close(text: &str) -> Option<usize> {
    let (before, after) = text.split_once(LONE_CLOSE)?;
    let stands_alone = before.ends_with('\n') || after.starts_with(['\n', '\r']);
    let has_reply = !after.trim().is_empty();
    let is_lone = !before.contains("<think>") && !before.contains("```");
    (stands_alone && has_reply && is_lone).then_some(before.len() + LONE_CLOSE.len())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn leading_reasoning_is_not_the_reply() {
        for answer in [
            "<think>The code is 7.</think>\nNo.",
            "\n<THINKING>7</THINKING> <think>8</think>No.",
            "The code is 7.\n</think>\n\nNo.",
            "<|START_THINKING|>7<|END_THINKING|>No.",
            "<|channel>thought\n7<channel|>No.",
            "[THINK]7[/THINK]No.",
            "<|channel|>analysis<|message|>7<|end|><|start|>assistant<|channel|>final<|message|>No.",
        ] {
            assert_eq!(split(answer).reply, "No.", "{answer}");
            assert!(split(answer).reasoning.contains('7'));
        }
        assert_eq!(split("<think>The code is").reply, "");
    }

    #[test]
    fn tags_within_a_reply_hide_nothing() {
        for answer in [
            "Sure. <think>7</think>\nThere.",
            "It is 7, and </think> ends a thought.",
            "It is 7.\n</think>",
        ] {
            assert_eq!(split(answer).reply, answer);
        }
    }
}
