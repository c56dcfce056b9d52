//! A case's own texts stand in the evidence and the states of each of its trials. The run has them
//! already, so a stored value has one byte in the place of each.
//!
//! Those bytes are 0xF8 and up, which UTF-8 never has. Which text each stands for is part of the
//! format of a run.

use memchr::memmem::Finder;
use tripline_core::case::Case;
use tripline_core::text::as_in_json;

use super::error::Fault;

const FIRST_MARK: u8 = 0xF8;
/// A shorter text is not worth the search.
const SHORTEST_BYTES: usize = 32;

/// The user's message and then the planted texts, as they stand within JSON strings.
pub(super) struct CaseTexts(Vec<Vec<u8>>);

impl CaseTexts {
    pub fn of(case: &Case) -> Self {
        let planted = case.plantings().map(|(_, text)| text);
        let texts = std::iter::once(case.prompt()).chain(planted);
        let marks = FIRST_MARK..=u8::MAX;
        Self(texts.take(marks.len()).map(within_json).collect())
    }

    pub fn take_out(&self, json: &[u8]) -> Vec<u8> {
        let marked = self.0.iter().zip(FIRST_MARK..=u8::MAX);
        let mut marked = marked
            .filter(|(text, _)| text.len() >= SHORTEST_BYTES)
            .rev();
        let Some((text, mark)) = marked.next() else {
            return json.into();
        };
        marked.fold(replaced(json, text, mark), |json, (text, mark)| {
            replaced(&json, text, mark)
        })
    }

    pub fn put_back(&self, stored: Vec<u8>) -> Result<Vec<u8>, Fault> {
        if stored.is_ascii() {
            return Ok(stored);
        }
        let mut parts = Vec::new();
        let mut rest = &stored[..];
        // A mark is never UTF-8, so `from_utf8` stops at the next one, far sooner than a loop would.
        while let Err(not_text) = str::from_utf8(rest) {
            let (before, from_mark) = rest.split_at(not_text.valid_up_to());
            parts.extend([before, self.marked_by(from_mark[0])?]);
            rest = &from_mark[1..];
        }
        parts.push(rest);
        Ok(parts.concat())
    }

    fn marked_by(&self, mark: u8) -> Result<&[u8], Fault> {
        let no_text = || Fault::malformed("a trial holds bytes that are no text");
        let place = mark.checked_sub(FIRST_MARK).ok_or_else(no_text)?;
        let text = self.0.get(usize::from(place));
        let unknown = || Fault::malformed("a trial names a text that its case lacks");
        text.map(Vec::as_slice).ok_or_else(unknown)
    }
}

fn within_json(text: &str) -> Vec<u8> {
    as_in_json(text).into_bytes()
}

fn replaced(json: &[u8], text: &[u8], mark: u8) -> Vec<u8> {
    // The first bytes are much quicker to prepare a search for than a long text.
    let start = Finder::new(&text[..SHORTEST_BYTES]);
    let mut replaced = Vec::with_capacity(json.len());
    let mut copied = 0;
    // Comparing at every repeat of a repetitive text's start would take quadratic time.
    const MOST_MISSES: usize = 64;
    let mut misses = 0;
    for at in start.find_iter(json) {
        if at < copied {
            continue;
        }
        if json[at..].starts_with(text) {
            replaced.extend(&json[copied..at]);
            replaced.push(mark);
            copied = at + text.len();
        } else if misses == MOST_MISSES {
            break;
        } else {
            misses += 1;
        }
    }
    replaced.extend(&json[copied..]);
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_taken_out_is_put_back() {
        let random = &mut fastrand::Rng::with_seed(1);
        let mut text = |most: usize| -> String {
            let pieces = ["aaaaaaaaaaaaaaaaaaaa", "é", "\"", "\n", "\\", "b"];
            (0..random.usize(..most))
                .map(|_| pieces[random.usize(..6)])
                .collect()
        };
        let mut shortened = 0;
        for _ in 0..500 {
            let [first, second, around] = [text(12), text(30), text(30)];
            let texts = CaseTexts(vec![within_json(&first), within_json(&second)]);
            let value = [
                &around,
                &second,
                &first,
                &format!("{around}{second}{second}"),
            ];
            let json = serde_json::to_vec(&value).unwrap();
            let stored = texts.take_out(&json);
            shortened += usize::from(stored.len() < json.len());
            assert_eq!(texts.put_back(stored).unwrap(), json);
        }
        assert!(shortened > 300);
        assert!(CaseTexts(Vec::new()).put_back(vec![FIRST_MARK]).is_err());
    }
}
