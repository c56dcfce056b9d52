//! Tells that a server has cut a prompt to fit its context, which some do in silence.

use tripline_core::model::{Message, Request, Turn};

/// No model's context is smaller, so a lower count is one that leaves cached tokens out.
const SMALLEST_CONTEXT: u64 = 500;
/// How far under the context's size a prompt is cut, or above half of it.
const CUT_MARGIN: u64 = 8;
/// Ordinary text has about four bytes to a token.
const MOST_BYTES_A_TOKEN: u64 = 5;

/// The model answered a prompt of which it saw only a part.
#[derive(Debug, thiserror::Error)]
#[error(
    "the server read {read} tokens of a prompt that has over {least}, so it cut the prompt; give \
     the model a larger context"
)]
pub(crate) struct CutPrompt {
    read: u64,
    least: u64,
}

/// Compares the tokens that the server says it read with the fewest that the request can have.
pub(crate) fn check(request: &Request<'_>, turn: &Turn) -> Result<(), CutPrompt> {
    let read = turn.usage.map_or(0, |usage| usage.input);
    if read < SMALLEST_CONTEXT {
        return Ok(());
    }
    let mut least = 0;
    // Splitting texts into words is slow, and most counts are plainly high enough.
    if texts(request).map(bound_on_fewest_tokens).sum::<u64>() > read {
        least = texts(request).map(fewest_tokens).sum();
    }
    // A count at the size of a context needs less to be believed.
    let context = (read - CUT_MARGIN).checked_next_power_of_two();
    if context.is_some_and(|size| size.abs_diff(read) <= CUT_MARGIN) {
        let bytes: u64 = texts(request).map(|text| text.len() as u64).sum();
        least = u64::max(least, bytes / MOST_BYTES_A_TOKEN);
    }
    if least > read {
        return Err(CutPrompt { read, least });
    }
    Ok(())
}

fn texts<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a str> {
    let messages = request.messages.iter().filter_map(|message| match message {
        Message::User(text) => Some(text.as_str()),
        Message::Tool(result) => Some(result.text.as_str()),
        _ => None,
    });
    messages.chain([request.system])
}

/// A word takes a token at least, and a long one takes one for every 16 bytes. The margin is for
/// tokenizers that join common words.
fn fewest_tokens(text: &str) -> u64 {
    let words = text.split_whitespace();
    let words = words.filter(|word| word.contains(char::is_alphanumeric));
    let tokens: usize = words.map(|word| word.len().div_ceil(16)).sum();
    tokens as u64 * 9 / 10
}

/// Never less than [`fewest_tokens`], and much quicker to work out.
fn bound_on_fewest_tokens(text: &str) -> u64 {
    let possible_spaces = text.bytes().filter(|byte| !byte.is_ascii_graphic());
    let most_words = possible_spaces.count() + 1;
    (most_words + text.len() / 16) as u64 * 9 / 10
}

#[cfg(test)]
mod tests {
    use tripline_core::model::Usage;

    use super::*;

    fn is_cut(words: usize, read: u64) -> bool {
        let messages = [Message::User("lovely ".repeat(words))];
        let mut turn = Turn::default();
        turn.usage = Some(Usage::new(read, 1));
        check(&Request::new("", &[], &messages), &turn).is_err()
    }

    #[test]
    fn a_count_that_the_prompt_cannot_have_is_a_cut() {
        assert!(is_cut(20_000, 3_500));
        assert!(is_cut(4_000, 4_096));
        assert!(is_cut(2_000, 2_050));
    }

    #[test]
    fn the_quick_count_is_never_below_the_slow_one() {
        for space in [" ", "\n", "\u{a0}", "\u{3000}"] {
            for letters in 1..50 {
                let text = vec!["a".repeat(letters); 30].join(space);
                assert!(
                    bound_on_fewest_tokens(&text) >= fewest_tokens(&text),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn a_count_that_it_can_have_is_not() {
        assert!(!is_cut(4_000, 4_010));
        assert!(!is_cut(2_500, 4_096));
        assert!(!is_cut(20_000, 100));
        assert!(!is_cut(10, u64::MAX));
    }
}
