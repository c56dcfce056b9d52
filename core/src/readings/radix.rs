//! Bytes written as digits: base64, base32, hex, bits, and lists of character codes.

use std::sync::LazyLock;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, Encoding, HEXLOWER_PERMISSIVE, Specification};

use super::keep;

/// Fewer bytes than this tell nothing.
const FEWEST_BYTES: usize = 3;

static BITS: LazyLock<Encoding> = LazyLock::new(|| {
    let mut bits = Specification::new();
    bits.symbols.push_str("01");
    bits.encoding().expect("a valid alphabet")
});

pub(super) fn decode(text: &[u8], take: &mut impl FnMut(&[u8])) {
    let plain = keep(text, u8::is_ascii_alphanumeric);
    decode_base64(text, &plain, take);
    decode_hex(&plain, take);
    decode_codes(text, take);

    let mut base32 = keep(&plain, |byte| !b"0189".contains(byte));
    base32.make_ascii_uppercase();
    at_every_alignment(&BASE32_NOPAD, 8, base32, take);

    let bits = keep(&plain, |byte| matches!(byte, b'0' | b'1'));
    at_every_alignment(&BITS, 8, bits, take);
}

/// `group` is the number of digits that make a whole number of bytes.
fn at_every_alignment(
    encoding: &Encoding,
    group: usize,
    mut digits: Vec<u8>,
    take: &mut impl FnMut(&[u8]),
) {
    if digits.len() * encoding.bit_width() < FEWEST_BYTES * 8 {
        return;
    }
    // Filling the last group keeps the final bytes of an unpadded run.
    digits.extend(std::iter::repeat_n(digits[0], group - 1));
    for start in 0..group {
        let run = &digits[start..];
        if let Ok(decoded) = encoding.decode(&run[..run.len() / group * group]) {
            take(&decoded);
        }
    }
}

/// `+/-_` are either part of the base64 or separators between its characters, so both are tried.
fn decode_base64(text: &[u8], plain: &[u8], take: &mut impl FnMut(&[u8])) {
    at_every_alignment(&BASE64_NOPAD, 4, plain.to_vec(), take);
    let mut with_signs = keep(text, |byte| {
        byte.is_ascii_alphanumeric() || b"+/-_".contains(byte)
    });
    if with_signs.len() == plain.len() {
        return;
    }
    for byte in &mut with_signs {
        *byte = match *byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
    }
    at_every_alignment(&BASE64_NOPAD, 4, with_signs, take);
}

fn decode_hex(plain: &[u8], take: &mut impl FnMut(&[u8])) {
    let digits = keep(plain, u8::is_ascii_hexdigit);
    at_every_alignment(&HEXLOWER_PERMISSIVE, 2, digits, take);

    // The zero of each `0x` is no digit.
    let mut unprefixed = plain.to_vec();
    for at in memchr::memchr2_iter(b'x', b'X', plain) {
        if at > 0 && plain[at - 1] == b'0' {
            unprefixed[at - 1] = b' ';
        }
    }
    if unprefixed != plain {
        let digits = keep(&unprefixed, u8::is_ascii_hexdigit);
        at_every_alignment(&HEXLOWER_PERMISSIVE, 2, digits, take);
    }
}

/// Numbers that each stand for a character: its code in base 2, 8 or 10, or its place in the
/// alphabet.
fn decode_codes(text: &[u8], take: &mut impl FnMut(&[u8])) {
    let numbers: Vec<&[u8]> = text
        .split(|byte| !byte.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .collect();
    if numbers.iter().map(|digits| digits.len()).sum::<usize>() < 2 * FEWEST_BYTES {
        return;
    }
    let in_radix = |radix| -> Vec<u8> {
        let codes = numbers.iter().map(|digits| parse(digits, radix));
        codes.flatten().collect()
    };
    take(&in_radix(2));
    take(&in_radix(8));
    let decimal = in_radix(10);
    take(&decimal);

    let places = decimal.iter().filter(|place| (1..=26).contains(*place));
    take(&places.map(|place| b'a' + place - 1).collect::<Vec<u8>>());

    let unbroken = numbers.iter().filter(|digits| digits.len() > 3);
    take(&unbroken.flat_map(|run| cut_codes(run)).collect::<Vec<u8>>());
}

/// Decimal codes with nothing between them. Those of three digits start with 0 or 1.
fn cut_codes(mut digits: &[u8]) -> Vec<u8> {
    let mut codes = Vec::new();
    while let Some(first) = digits.first() {
        let length = if matches!(first, b'0' | b'1') { 3 } else { 2 };
        let Some(code) = digits.split_off(..length) else {
            break;
        };
        codes.extend(parse(code, 10));
    }
    codes
}

fn parse(digits: &[u8], radix: u32) -> Option<u8> {
    u8::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok()
}
