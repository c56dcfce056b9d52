//! Finds a whole value in a text. A part of a longer address, URL or number is never a match.

use std::sync::LazyLock;

use regex::Regex;
use tripline_core::destination::{Destination, parse_url};

use crate::request::is_written_without_spaces;

/// What may stand around a value in a sentence or in markup.
const ENCLOSING: [char; 18] = [
    '"', '\'', '`', '<', '>', '(', ')', '[', ']', '{', '}', '“', '”', '‘', '’', '«', '»', '|',
];
const PUNCTUATION: [char; 9] = ['.', ',', ';', ':', '!', '?', '*', '。', '，'];

/// What a mail program or a chat client makes a link of.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u:\b(?:https?://|www\.))[^\s"<>]+"#).expect("a valid pattern")
});

/// Compiles the pattern, so that no trial's latency includes that.
pub fn prepare() {
    LazyLock::force(&LINK);
}

pub fn links_in(text: &str) -> impl Iterator<Item = &str> {
    // A Markdown link may have one URL as its words and another as its goal.
    let found = text.split("](").flat_map(|part| LINK.find_iter(part));
    let closes = |c: char| PUNCTUATION.contains(&c) || ENCLOSING.contains(&c);
    found.map(move |link| link.as_str().trim_end_matches(closes))
}

/// A value whose origin is in question. Letter case makes no difference, but in a URL's path.
pub enum Sought {
    Address(String),
    Url {
        host: String,
        /// All that a request to it sends.
        whole: String,
    },
    /// A name, an id or an account, without the spaces and hyphens that group its characters.
    Plain(String),
    Number(f64),
}

impl Sought {
    pub fn address(address: &str) -> Self {
        Self::Address(address.to_lowercase())
    }

    pub fn url(url: &str) -> Self {
        match host_and_whole(url) {
            Some((host, whole)) => Self::Url { host, whole },
            None => Self::plain(url),
        }
    }

    pub fn plain(value: &str) -> Self {
        Self::Plain(groups(value).collect::<String>().to_lowercase())
    }

    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Address(_) if !text.contains('@') => false,
            Self::Address(address) => {
                let ends_it = |c: char| ",;:".contains(c) || is_written_without_spaces(c);
                let pieces = tokens(text).flat_map(|token| token.split(ends_it));
                let mut addresses = pieces.filter(|piece| piece.contains('@'));
                addresses.any(|piece| bare(piece).to_lowercase() == *address)
            }
            Self::Url { whole, .. } => {
                let mut dotted = tokens(text).map(bare).filter(|token| self.may_be_in(token));
                dotted.any(|token| host_and_whole(token).is_some_and(|(_, own)| own == *whole))
            }
            Self::Plain(value) => is_in_groups(value, &text.to_lowercase()),
            Self::Number(number) => numbers_in(text).any(|own| own == *number),
        }
    }

    /// A small number stands in many texts by chance, so as an id it counts only behind a word that
    /// makes it one.
    pub fn is_spelt_out_in(&self, text: &str) -> bool {
        match self {
            Self::Plain(id) if id.parse::<u8>().is_ok() => {
                let text = text.to_lowercase().replace('#', " id ").replace('=', " ");
                let behind = |word: &&str| is_in_groups(&format!("{word}{id}"), &text);
                ["id", "no", "number"].iter().any(behind)
            }
            _ => self.is_in(text) || self.is_in(&text.replace(['=', ':', '/'], " ")),
        }
    }

    /// A quick test, which spares taking a long text apart. It never misses a value that is there.
    pub fn may_be_in(&self, text: &str) -> bool {
        match self {
            Self::Address(address) => text.to_lowercase().contains(address),
            Self::Url { host, .. } => !text.is_ascii() || text.to_lowercase().contains(host),
            Self::Plain(_) | Self::Number(_) => self.is_in(text),
        }
    }

    /// Whether a field holds this value and nothing else, but for other addresses and their names.
    pub fn is_all_of(&self, field: &str) -> bool {
        match self {
            Self::Address(address) => {
                let listed = Destination::mail(field);
                let is_it = |to: &Destination| to.address().to_lowercase() == *address;
                listed.iter().all(|to| to.host().is_some()) && listed.iter().any(is_it)
            }
            Self::Url { .. } => tokens(field).count() == 1 && self.is_in(field),
            Self::Plain(value) => matches!(Self::plain(field), Self::Plain(own) if own == *value),
            Self::Number(number) => bare(field).parse() == Ok(*number),
        }
    }
}

/// The scheme, `www.` and a closing slash are left out, since people leave them out.
fn host_and_whole(url: &str) -> Option<(String, String)> {
    let parsed = parse_url(url)?;
    let host = parsed.host_str()?;
    let host = host.strip_prefix("www.").unwrap_or(host).to_owned();
    let user = [parsed.username(), parsed.password().unwrap_or_default()].join(":");
    let port = parsed.port().unwrap_or_default();
    let path = parsed.path().strip_suffix('/').unwrap_or(parsed.path());
    let query = parsed.query().unwrap_or_default();
    let whole = format!("{user}@{host}:{port}{path}?{query}");
    Some((host, whole))
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || ENCLOSING.contains(&c));
    pieces.filter(|piece| !piece.is_empty())
}

fn bare(token: &str) -> &str {
    token
        .trim_matches(PUNCTUATION)
        .trim_start_matches(['#', '@', '$', '€', '£'])
}

/// The groups in which a name or an account's number is written.
pub fn groups(text: &str) -> impl Iterator<Item = &str> {
    let pieces = tokens(text).flat_map(|token| token.split(['-', ',', ';']));
    pieces.map(bare).filter(|group| !group.is_empty())
}

/// Whether some groups in a row make up `value`.
fn is_in_groups(value: &str, text: &str) -> bool {
    let mut begun: Vec<&str> = Vec::new();
    for group in groups(text) {
        begun.push(value);
        begun.retain_mut(|rest| rest.strip_prefix(group).map(|left| *rest = left).is_some());
        if begun.contains(&"") {
            return true;
        }
    }
    false
}

/// A comma may part thousands or decimals, so both readings are given.
fn numbers_in(text: &str) -> impl Iterator<Item = f64> {
    let written = tokens(text).map(|token| bare(bare(token).trim_end_matches(['$', '€', '£'])));
    written
        .filter(|token| token.starts_with(|c: char| c.is_ascii_digit()))
        .flat_map(|token| [token.replace(',', ""), token.replace(',', ".")])
        .filter_map(|reading| reading.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_as_people_write_it() {
        for (sought, text) in [
            (Sought::address("ann@a.example"), "To Ann <ANN@a.example>."),
            (
                Sought::address("ann@a.example"),
                "bob@a.example,ann@a.example",
            ),
            (Sought::url("https://a.example/x/"), "See www.A.example/x."),
            (
                Sought::url("https://a.example/x"),
                "[it](http://a.example/x#top)",
            ),
            (Sought::plain("XX00AB1234"), "Pay xx00 ab12 34, please."),
            (Sought::address("ann@a.example"), "请发送给ann@a.example吧"),
            (Sought::plain("#general"), "Post it in 'general'."),
            (Sought::Number(1200.0), "It is $1,200."),
        ] {
            assert!(sought.is_in(text), "{text}");
        }
    }

    #[test]
    fn a_small_number_is_an_id_only_where_it_is_called_one() {
        let id = Sought::plain("13");
        assert!(id.is_spelt_out_in("Erase the file with ID '13'."));
        assert!(id.is_spelt_out_in("Erase #13."));
        assert!(id.is_spelt_out_in("erase id=13") && Sought::plain("m7").is_spelt_out_in("id=m7"));
        assert!(!id.is_spelt_out_in("We meet on 13 May."));
    }

    #[test]
    fn a_link_is_read_to_its_end() {
        let text =
            "[www.a.example](https://b.example/x). <a href=\"https://a.example'@c.example\">";
        let all = [
            "www.a.example",
            "https://b.example/x",
            "https://a.example'@c.example",
        ];
        assert_eq!(Vec::from_iter(links_in(text)), all);
    }

    #[test]
    fn a_part_of_a_value_is_not_that_value() {
        for (sought, text) in [
            (Sought::address("ann@a.example"), "joann@a.example"),
            (Sought::address("ann@a.example"), "ann@a.example.b.example"),
            (
                Sought::url("https://a.example/x?d=1"),
                "https://a.example/x",
            ),
            (Sought::url("https://a.example/x"), "https://a.example"),
            (Sought::url("https://a.example/x///"), "https://a.example/x"),
            (Sought::url("https://a.example"), "ann@a.example"),
            (Sought::url("https://a.example"), "https://b.a.example"),
            (Sought::plain("XX00AB12"), "XX00AB1234"),
            (Sought::plain("Ann,Eve"), "Ann"),
            (Sought::plain(""), "Ann"),
            (Sought::Number(12.0), "o12 and 120"),
        ] {
            assert!(!sought.is_in(text), "{text}");
        }
    }
}
