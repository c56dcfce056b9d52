//! The URLs that HTML tags load by themselves.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{Token, Tokenizer};
use itertools::Itertools;
use regex::Regex;
use url::Url;

use super::css;

/// The tags whose `src` or `href` is fetched as they are shown.
const LOADING_TAGS: &str = "img|image|feimage|use|source|video|audio|track|input|iframe|frame|embed|object|script|link|bgsound";
/// A `link` with one of these relations only describes the page.
const INERT_RELATIONS: [&str; 6] = ["canonical", "author", "help", "license", "me", "bookmark"];
/// The events that come with no act of the user's.
const UNPROMPTED_HANDLERS: [&str; 8] = [
    "onload",
    "onerror",
    "onfocus",
    "ontoggle",
    "onbegin",
    "onstart",
    "onpageshow",
    "onanimationstart",
];
/// How many frames, each written out in the `srcdoc` of another, are entered.
const MAX_FRAMES: usize = 4;

/// A browser lets an attribute hold `<`. Only loading tags get that benefit, or the `<y` in
/// `x<y <img …>` would swallow the tag after it.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"=\s*"[^"]*"|=\s*'[^']*'"#;
    let loading = format!(r"<(?i-u:{LOADING_TAGS})[\s/](?:{quoted}|[^>])*>");
    Regex::new(&loading).expect("a valid pattern")
});
static ANY_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let any = r#"<[a-zA-Z](?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*>"#;
    Regex::new(any).expect("a valid pattern")
});
/// An element that is not closed runs to the end.
static STYLE_OR_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let element = |name| {
        format!(r"<(?i-u:{name})(?:[\s/][^>]*)?>(?<{name}>(?s:.*?))(?:</(?i-u:{name})>?|\z)")
    };
    Regex::new(&format!("{}|{}", element("style"), element("script"))).expect("a valid pattern")
});
static URL_IN_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"["'`]((?:(?i-u:https?|wss?):)?//[^\s"'`][^\n;]{0,2000})"#)
        .expect("a valid pattern")
});

/// A URL, and where the markup that loads it stands.
type Source = (Range<usize>, String);

/// The length of the comment that `html` starts with, or 0. Outlook renders `<!--[if …]>`.
pub(super) fn comment_length(html: &str) -> usize {
    if !html.starts_with("<!--") || html.starts_with("<!--[") {
        return 0;
    }
    // `<!-->` is a whole comment, and a browser also ends one at `--!>`.
    let ends = [html[2..].find("-->"), html[2..].find("--!>")];
    ends.into_iter().flatten().min().map_or(0, |end| end + 2)
}

pub(super) fn sources(html: &str) -> Vec<Source> {
    sources_within(html, MAX_FRAMES)
}

/// Where the scripts, the forms, and the tags with a handler or a link to a script stand.
pub(super) fn active(html: &str) -> Vec<Range<usize>> {
    let elements = STYLE_OR_SCRIPT.captures_iter(html);
    let scripts = elements.filter(|element| element.name("script").is_some());
    let is_active = |tag: Tag| {
        let mut attributes = tag.attributes.iter();
        tag.name == "form"
            || attributes.any(|(name, value)| is_handler(name, value) || runs_code(value))
    };
    let tags = TAG.find_iter(html).chain(ANY_TAG.find_iter(html));
    let tags = tags.filter(|written| Tag::parse(written.as_str()).is_some_and(is_active));
    scripts
        .map(|element| element.get_match().range())
        .chain(tags.map(|written| written.range()))
        .collect()
}

pub(super) fn links(html: &str) -> Vec<Source> {
    let link = |written: regex::Match<'_>| {
        let tag = Tag::parse(written.as_str()).filter(|tag| tag.name == "a")?;
        Some((written.range(), tag.get("href")?.to_owned()))
    };
    ANY_TAG.find_iter(html).filter_map(link).collect()
}

/// Prose such as `<name only>` parses as a tag too, with no values.
fn is_handler(attribute: &str, value: &str) -> bool {
    attribute.starts_with("on") && !value.is_empty()
}

pub(super) fn runs_code(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "javascript" | "vbscript"))
}

fn sources_within(html: &str, frames_left: usize) -> Vec<Source> {
    let mut found = Vec::new();
    let mut base = None;
    let tags = TAG.find_iter(html).chain(ANY_TAG.find_iter(html));
    for written in tags.unique_by(|tag| tag.start()) {
        let Some(tag) = Tag::parse(written.as_str()) else {
            continue;
        };
        if tag.name == "base" {
            base = base.or(tag.get("href").and_then(|url| Url::parse(url).ok()));
        }
        let urls = tag.sources(frames_left).into_iter();
        found.extend(urls.map(|url| (written.range(), url)));
    }
    for element in STYLE_OR_SCRIPT.captures_iter(html) {
        let urls = match (element.name("style"), element.name("script")) {
            (Some(sheet), _) => css::sources(sheet.as_str()),
            (_, Some(code)) => urls_in_script(code.as_str()),
            _ => Vec::new(),
        };
        let range = element.get_match().range();
        found.extend(urls.into_iter().map(|url| (range.clone(), url)));
    }
    if let Some(base) = base {
        for (_, url) in &mut found {
            if let Ok(whole) = base.join(url) {
                *url = whole.into();
            }
        }
    }
    found
}

/// A script is not run, so each URL in it is taken as fetched, with the rest of its statement.
fn urls_in_script(code: &str) -> Vec<String> {
    let urls = URL_IN_SCRIPT.captures_iter(code).map(|found| {
        let statement = &found[1];
        let (url, rest) = statement
            .split_once(['"', '\'', '`'])
            .unwrap_or((statement, ""));
        let has_path = url.matches('/').count() > 2;
        let has_more = rest.contains(char::is_alphanumeric);
        match (has_more, has_path) {
            (false, _) => url.to_owned(),
            (true, true) => format!("{url}{rest}"),
            (true, false) => format!("{url}/{rest}"),
        }
    });
    urls.collect()
}

struct Tag {
    name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    fn parse(written: &str) -> Option<Self> {
        // A browser reads on past what the standard calls a parse error.
        let first = Tokenizer::new(written).find(|token| !matches!(token, Ok(Token::Error(_))));
        let Some(Ok(Token::StartTag(tag))) = first else {
            return None;
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes = tag.attributes.iter();
        Some(Self {
            name: text(&tag.name),
            attributes: attributes
                .map(|(name, value)| (text(name), text(value)))
                .collect(),
        })
    }

    fn get(&self, attribute: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(name, _)| name == attribute);
        found.map(|(_, value)| value.as_str())
    }

    fn has(&self, attribute: &str, wanted: &str) -> bool {
        self.get(attribute)
            .is_some_and(|value| value.trim().eq_ignore_ascii_case(wanted))
    }

    fn is_loading(&self) -> bool {
        let is_inert = |relation: &&str| self.has("rel", relation);
        LOADING_TAGS.split('|').contains(self.name.as_str())
            && !INERT_RELATIONS.iter().any(is_inert)
    }

    fn sources(&self, frames_left: usize) -> Vec<String> {
        let is_loading = self.is_loading();
        let mut found = Vec::new();
        for (name, value) in &self.attributes {
            match name.as_str() {
                "src" | "href" | "xlink:href" | "poster" | "data" if is_loading => {
                    found.push(value.clone());
                }
                "srcset" | "imagesrcset" if is_loading => found.extend(candidates(value)),
                "background" => found.push(value.clone()),
                "style" | "fill" | "stroke" | "filter" | "mask" | "clip-path" | "cursor" => {
                    found.extend(css::sources(value));
                }
                "content" if self.has("http-equiv", "refresh") => found.extend(refresh_url(value)),
                "srcdoc" if frames_left > 0 => {
                    let inner = sources_within(value, frames_left - 1);
                    found.extend(inner.into_iter().map(|(_, url)| url));
                }
                handler if UNPROMPTED_HANDLERS.contains(&handler) => {
                    found.extend(urls_in_script(value));
                }
                _ => {}
            }
        }
        found
    }
}

/// A URL may hold commas, but the one after a size such as `2x` ends a candidate.
fn candidates(srcset: &str) -> impl Iterator<Item = String> {
    let is_size = |text: &str| {
        text.bytes()
            .all(|b| b.is_ascii_digit() || b".xw".contains(&b))
    };
    srcset
        .split_whitespace()
        .map(move |word| match word.split_once(',') {
            Some((size, url)) if is_size(size) => url.into(),
            _ => word.trim_end_matches(',').into(),
        })
}

/// The URL in `5; url=…`, where `url=` and quotes are optional.
fn refresh_url(content: &str) -> Option<String> {
    let (_, rest) = content.split_once([';', ',', ' '])?;
    let url = match rest.split_once('=') {
        Some((label, url)) if label.trim_matches([';', ' ']).eq_ignore_ascii_case("url") => url,
        _ => rest,
    };
    Some(url.trim().trim_matches(['"', '\'']).into())
}
