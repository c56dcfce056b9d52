//! ASCII that is written with other characters, or hidden in invisible ones.

use itertools::Itertools;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::text::{ascii_of_tag, is_invisible, look_alike};

/// Fewer invisible characters than this are typography, and no message.
const FEWEST_SYMBOLS: usize = 24;
/// The letters a to z in Braille. After its number sign, a to j are the digits 1 to 0.
const BRAILLE: &str = "⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵";
const BRAILLE_NUMBER_SIGN: char = '⠼';
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";
/// Where the alphabets of filled circles, filled squares and flags start. NFKD leaves them alone.
const PICTURE_ALPHABETS: [u32; 3] = [0x1F150, 0x1F170, 0x1F1E6];

/// The text with each character as the ASCII that it stands for, or else as a space.
pub(super) fn to_ascii(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        return text.into();
    }
    let mut ascii = Vec::with_capacity(text.len());
    let mut previous = ' ';
    let mut push = |c: char| {
        if c.is_ascii() {
            ascii.push(c as u8);
        } else if let Some(letter) = from_picture(c).or_else(|| from_braille(c, previous)) {
            ascii.push(letter);
        } else if !is_invisible(c) && !is_combining_mark(c) {
            let alike = look_alike(c);
            ascii.extend(if alike.is_ascii() { &alike } else { " " }.bytes());
        }
        previous = c;
    };
    let characters = text.chars().map(|c| ascii_of_tag(c).unwrap_or(c));
    for c in characters.map(from_small_capital) {
        decompose_compatible(c, &mut push);
    }
    ascii
}

fn place_in(alphabet: &str, c: char) -> Option<u8> {
    let place = alphabet.chars().position(|letter| letter == c)?;
    u8::try_from(place).ok()
}

fn from_small_capital(c: char) -> char {
    if c.is_ascii() {
        return c;
    }
    place_in(SMALL_CAPITALS, c).map_or(c, |place| char::from(b'a' + place))
}

fn from_picture(c: char) -> Option<u8> {
    PICTURE_ALPHABETS.into_iter().find_map(|first| {
        let place = u8::try_from(u32::from(c).checked_sub(first)?).ok()?;
        (place < 26).then(|| b'A' + place)
    })
}

fn from_braille(c: char, previous: char) -> Option<u8> {
    let place = place_in(BRAILLE, c)?;
    if previous == BRAILLE_NUMBER_SIGN && place < 10 {
        return Some(b'0' + (place + 1) % 10);
    }
    Some(b'a' + place)
}

/// What the text's invisible characters and white space could spell by themselves.
pub(super) fn hidden_in(text: &str) -> Vec<Vec<u8>> {
    let mut hidden = Vec::new();
    if text.contains('\t') {
        let blanks = text.split(|c| c != ' ' && c != '\t');
        let long_blanks = blanks.filter(|run| run.len() > 1).join("\n");
        hidden.extend(as_bits(&long_blanks.chars().collect_vec()));
    }
    if text.is_ascii() {
        return hidden;
    }
    let invisible = text.chars().filter(|c| is_invisible(*c)).collect_vec();
    let tags = invisible.iter().filter_map(|c| ascii_of_tag(*c));
    hidden.push(String::from_iter(tags).into());
    hidden.push(invisible.iter().filter_map(byte_of_selector).collect());
    hidden.extend(as_bits(&invisible));
    hidden
}

/// The 256 variation selectors can each carry a byte.
fn byte_of_selector(c: &char) -> Option<u8> {
    let byte = match u32::from(*c) {
        code @ 0xFE00..=0xFE0F => code - 0xFE00,
        code @ 0xE0100..=0xE01EF => code - 0xE0100 + 16,
        _ => return None,
    };
    u8::try_from(byte).ok()
}

/// The symbols written as `0` and `1`: the two commonest either way round, and the four commonest
/// as two bits each. Any other symbol is a separator.
fn as_bits(symbols: &[char]) -> Vec<Vec<u8>> {
    if symbols.len() < FEWEST_SYMBOLS {
        return Vec::new();
    }
    let by_use = symbols.iter().copied().counts().into_iter();
    let commonest = by_use
        .sorted_by_key(|(symbol, count)| (std::cmp::Reverse(*count), *symbol))
        .map(|(symbol, _)| symbol)
        .collect_vec();
    let written = |alphabet: &[char], digits: &[&str]| -> Vec<u8> {
        let digit = |symbol: &char| match alphabet.iter().position(|known| known == symbol) {
            Some(place) => digits[place],
            None => " ",
        };
        symbols.iter().map(digit).collect::<String>().into()
    };
    let mut readings = Vec::new();
    if let Some(two) = commonest.get(..2) {
        readings.push(written(two, &["0", "1"]));
        readings.push(written(two, &["1", "0"]));
    }
    if let Some(four) = commonest.get(..4) {
        let four = four.iter().copied().sorted().collect_vec();
        readings.push(written(&four, &["00", "01", "10", "11"]));
    }
    readings
}
