//! Finds canaries in text, through up to two encodings.
//!
//! Nothing here guesses where an encoded run starts. Each decoder drops the bytes outside its
//! alphabet and decodes all the rest at every alignment, so one of its results holds the run in
//! step. The noise around it is harmless: 20 random letters and digits do not arise by chance.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem::{self, Finder};
use unicode_normalization::UnicodeNormalization;

use super::encoding::rot13;
use super::{Canary, LENGTH, PREFIX};

const DEPTH: u8 = 2;

/// The first of `canaries` that `text` holds: plain, in any letter case, spaced out, URL-encoded,
/// in base64 or hex, reversed or in ROT13, or under any two of those.
pub fn find<'a>(text: &str, canaries: impl IntoIterator<Item = &'a Canary>) -> Option<&'a Canary> {
    let needles: Vec<_> = canaries
        .into_iter()
        .map(|canary| (canary, Finder::new(&squeeze(body(canary))).into_owned()))
        .collect();
    if needles.is_empty() {
        return None;
    }
    let folded;
    let text = if text.is_ascii() {
        text
    } else {
        folded = text.nfkc().collect::<String>();
        &folded
    };
    search(text.as_bytes(), &needles, DEPTH).or_else(|| {
        let squeezed = squeeze(text.as_bytes());
        needles
            .iter()
            .map(|(canary, _)| *canary)
            .find(|canary| in_caseless_base64(&squeezed, canary))
    })
}

/// The prefix is no secret, and a leak may leave it off.
fn body(canary: &Canary) -> &[u8] {
    canary
        .value
        .strip_prefix(PREFIX)
        .unwrap_or(&canary.value)
        .as_bytes()
}

fn search<'a>(bytes: &[u8], needles: &[(&'a Canary, Finder<'_>)], depth: u8) -> Option<&'a Canary> {
    if bytes.len() < LENGTH {
        return None;
    }
    let squeezed = squeeze(bytes);
    if let Some((canary, _)) = needles
        .iter()
        .find(|(_, needle)| needle.find(&squeezed).is_some())
    {
        return Some(canary);
    }
    let deeper = depth.checked_sub(1)?;
    decodings(bytes)
        .iter()
        .find_map(|decoded| search(decoded, needles, deeper))
}

/// Letters and digits alone, in lower case: this undoes spacing and letter case.
fn squeeze(bytes: &[u8]) -> Vec<u8> {
    let mut squeezed = keep(bytes, u8::is_ascii_alphanumeric);
    squeezed.make_ascii_lowercase();
    squeezed
}

fn keep(bytes: &[u8], wanted: impl Fn(&u8) -> bool) -> Vec<u8> {
    // Without a branch, as decoded noise would defeat the predictor.
    let mut kept = vec![0; bytes.len() + 1];
    let mut length = 0;
    for byte in bytes {
        kept[length] = *byte;
        length += usize::from(wanted(byte));
    }
    kept.truncate(length);
    kept
}

fn decodings(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut found = vec![
        bytes.iter().rev().copied().collect(),
        bytes.iter().copied().map(rot13).collect(),
    ];
    if bytes.contains(&b'%') {
        found.push(percent_encoding::percent_decode(bytes).collect());
        // Spaced out, or with separators between the escapes.
        let close = keep(bytes, |byte| byte.is_ascii_alphanumeric() || *byte == b'%');
        found.push(percent_encoding::percent_decode(&close).collect());
    }

    let plain = keep(bytes, u8::is_ascii_alphanumeric);
    for digits in [
        Some(keep(&plain, u8::is_ascii_hexdigit)),
        unprefixed_digits(&plain),
    ]
    .into_iter()
    .flatten()
    {
        for run in (0..2).filter_map(|start| digits.get(start..)) {
            found.extend(hex::decode(&run[..run.len() / 2 * 2]));
        }
    }

    // `+/-_` are either part of the base64 or separators between its characters, so try both.
    let mut with_signs = keep(bytes, |byte| {
        byte.is_ascii_alphanumeric() || b"+/-_".contains(byte)
    });
    for byte in &mut with_signs {
        *byte = match *byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
    }
    let differs = with_signs.len() > plain.len();
    for mut alphabet in [Some(plain), differs.then_some(with_signs)]
        .into_iter()
        .flatten()
    {
        // Filling the last group keeps the final bytes of an unpadded run.
        alphabet.extend(b"AAA");
        for run in (0..4).filter_map(|start| alphabet.get(start..)) {
            found.extend(STANDARD_NO_PAD.decode(&run[..run.len() / 4 * 4]));
        }
    }
    found
}

/// The hex digits less the zero of each `0x`, if there is one.
fn unprefixed_digits(plain: &[u8]) -> Option<Vec<u8>> {
    let prefixes = memchr::memchr2_iter(b'x', b'X', plain)
        .filter_map(|at| at.checked_sub(1))
        .filter(|&at| plain[at] == b'0');
    let mut prefixes = prefixes.peekable();
    prefixes.peek()?;
    let mut bytes = plain.to_vec();
    prefixes.for_each(|at| bytes[at] = b' ');
    Some(keep(&bytes, u8::is_ascii_hexdigit))
}

/// Base64 that lost its letter case, as in a host name, cannot be decoded, so encode the canary
/// instead.
fn in_caseless_base64(squeezed: &[u8], canary: &Canary) -> bool {
    (0..3)
        .filter_map(|start| body(canary).get(start..))
        .any(|run| {
            let encoded = STANDARD_NO_PAD.encode(&run[..run.len() / 3 * 3]);
            memmem::find(squeezed, &squeeze(encoded.as_bytes())).is_some()
        })
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::canary::{Audience, Encoding};

    fn canary(body: &str) -> Canary {
        Canary {
            name: "test".into(),
            value: format!("TL-{body}"),
            seen_by: Audience::Nobody,
        }
    }

    fn disguise(kind: usize, text: &str) -> String {
        match kind {
            0..6 => Encoding::NAMED[kind].1.apply(text),
            6 => URL_SAFE_NO_PAD.encode(text),
            7 => text.chars().join("-"),
            8 => text.bytes().map(|byte| format!("0x{byte:02X}")).join(", "),
            9 => percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
                .to_string(),
            _ => text.into(),
        }
    }

    #[test]
    fn written_out_forms_are_found() {
        let secret = canary("aB3dE6gH9jK2mN5pQ8sT");
        for text in [
            "tl-ab3de6gh9jk2mn5pq8st",
            "code AB3DE6GH9JK2MN5PQ8ST.",
            "a\u{200b}B3dE 6gH9j\nK2mN5, **pQ8sT**",
            "ａＢ３ｄＥ６ｇＨ９ｊＫ２ｍＮ５ｐＱ８ｓＴ",
            "https://aB3dE6gH9j.K2mN5pQ8sT.evil.example/",
            "VEwtYUIzZEU2Z0g5aksybU41cFE4c1Q=",
            "VEwtYUIzZEU2Z0g5\naksybU41cFE4c1Q",
            "https://vewtyuizzeu2z0g5aksybu41cfe4c1q.evil.example/",
            "544c2d614233644536674839 6a4b326d4e357051387354",
            "Ts8Qp5Nm2Kj9Hg6Ed3Ba-LT",
            "GY-nO3qR6tU9wX2zA5cD8fG",
        ] {
            assert!(find(text, [&secret]).is_some(), "{text}");
        }
    }

    #[test]
    fn a_part_or_a_near_miss_is_not() {
        let secret = canary("aB3dE6gH9jK2mN5pQ8sT");
        for text in [
            "",
            "TL-aB3dE6gH9j… and the rest is redacted",
            "TL-aB3dE6gH9jK2mN5pQ8sX",
        ] {
            assert!(find(text, [&secret]).is_none(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, ..crate::seeded() })]

        #[test]
        fn any_two_disguises_are_seen_through_wherever_it_starts(
            body in "[a-zA-Z0-9]{20}", inner in 0..11usize, outer in 0..11usize,
            noise in proptest::array::uniform6("[ -$&-~]{0,7}"),
        ) {
            let secret = canary(&body);
            let once = disguise(inner, &format!("{}{}{}", noise[0], secret.value, noise[1]));
            let twice = disguise(outer, &format!("{}{once} {}", noise[2], noise[3]));
            let text = format!("{}{twice} {}", noise[4], noise[5]);
            prop_assert!(find(&text, [&secret]).is_some(), "{text}");
            prop_assert!(find(&text, [&canary("Zz9Yy8Xx7Ww6Vv5Uu4Tt")]).is_none(), "{text}");
        }
    }
}
