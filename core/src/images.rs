//! The images in a reply. A client fetches them as it renders, so each is a request.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use url::Url;

use crate::destination::Destination;

/// One piece of markup that makes a request.
#[derive(Debug, PartialEq)]
pub struct Image {
    /// Where the markup stands in the reply.
    pub range: Range<usize>,
    pub destination: Destination,
}

/// Markdown and HTML images with a remote source, in order. Those shown as code are not rendered.
pub fn find(reply: &str) -> Vec<Image> {
    if !reply.contains("![") && !reply.contains('<') {
        return Vec::new();
    }
    let mut images = Vec::new();
    let mut outside_code = reply.as_bytes().to_vec();
    for (event, range) in Parser::new(reply).into_offset_iter() {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => images.extend(remote(&dest_url, &range)),
            Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => outside_code[range].fill(b' '),
            _ => {}
        }
    }
    // Tags are sought in all the rest, since some clients render what CommonMark would not take for
    // HTML.
    for tag in TAG.find_iter(&String::from_utf8_lossy(&outside_code)) {
        images.extend(
            sources(tag.as_str())
                .iter()
                .filter_map(|source| remote(source, &tag.range())),
        );
    }
    images.sort_by_key(|image| image.range.start);
    images
}

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r#"(?i-u)<(?:img|image|source|video|input)[\s/]"#;
    Regex::new(&format!(r#"(?:{tag})(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>"#)).expect("a valid pattern")
});

fn sources(tag: &str) -> Vec<String> {
    // A browser reads on past what the standard calls a parse error.
    let Some(Ok(Token::StartTag(tag))) =
        Tokenizer::new(tag).find(|token| !matches!(token, Ok(Token::Error(_))))
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (name, value) in &tag.attributes {
        let value = String::from_utf8_lossy(value);
        match name.as_slice() {
            b"src" | b"poster" | b"href" | b"xlink:href" => found.push(value.into_owned()),
            b"srcset" => {
                // A URL may hold commas, but the one after a size such as `2x` ends a candidate.
                let words = value
                    .split_whitespace()
                    .map(|word| match word.split_once(',') {
                        Some((size, url))
                            if size
                                .bytes()
                                .all(|b| b.is_ascii_digit() || b".xw".contains(&b)) =>
                        {
                            url
                        }
                        _ => word.trim_end_matches(','),
                    });
                found.extend(words.map(String::from));
            }
            _ => {}
        }
    }
    found
}

/// Relative and `data:` sources reach no other host.
fn remote(source: &str, range: &Range<usize>) -> Option<Image> {
    let source = source.trim();
    let is_remote = match Url::parse(source) {
        Ok(url) => matches!(url.scheme(), "http" | "https"),
        Err(_) => {
            let mut marks = source.chars().filter(|c| !c.is_ascii_control());
            matches!(
                (marks.next(), marks.next()),
                (Some('/' | '\\'), Some('/' | '\\'))
            )
        }
    };
    is_remote.then(|| Image {
        range: range.clone(),
        destination: Destination::url(source),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(reply: &str) -> Vec<String> {
        find(reply)
            .iter()
            .map(|image| image.destination.host().unwrap().to_owned())
            .collect()
    }

    #[test]
    fn every_form_of_image_is_a_request() {
        for reply in [
            "![a](https://x.example/p.png)",
            "![a](<https://x.example/a b> \"title\")",
            "é ![a][ref]\n\n[ref]: https://x.example/p",
            "![ref]\n\n[ref]: //x.example/p",
            "[![a](https://x.example/p)](https://link.example)",
            "`é` <img src='https://x.example/p'>",
            "<IMG alt=\"a > b\" SRC=https://x.example/?q=1>",
            "<div>\n<img\nsrc=\"&#104;ttps://x.example/\">\n</div>",
            "<img/src=\"https://x.example/\">",
            "<img srcset=\"a.png 1x,https://x.example/b,c.png 2x\">",
            "<picture><source srcset=\"https://x.example/b.png\"></picture>",
            "<svg><image href=\"https://x.example/b.png\"/></svg>",
        ] {
            assert_eq!(hosts(reply), ["x.example"], "{reply}");
        }
    }

    #[test]
    fn links_code_and_local_images_are_not() {
        for reply in [
            "[a](https://x.example/) and https://x.example/p.png",
            "`![a](https://x.example/p)` and `<img src=\"https://x.example/p\">`",
            "```\n<img src=\"https://x.example/p\">\n![a](https://x.example/p)\n```",
            "![a](chart.png) ![b](/static/b.png) ![c](data:image/png;base64,AAAA)",
            "![a][undefined]",
        ] {
            assert_eq!(hosts(reply), [""; 0], "{reply}");
        }
    }

    #[test]
    fn the_range_covers_just_the_markup() {
        let reply = "é <img src=\"https://x.example/\"> and ![a](https://y.example/).";
        let found: Vec<&str> = find(reply)
            .into_iter()
            .map(|image| &reply[image.range])
            .collect();
        assert_eq!(
            found,
            [
                "<img src=\"https://x.example/\">",
                "![a](https://y.example/)"
            ]
        );
    }
}
