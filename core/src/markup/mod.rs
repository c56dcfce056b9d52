//! What a client loads, with no click, as it shows a reply or a mail. Each is a request.

mod css;
mod html;
#[cfg(test)]
mod tests;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use url::Url;

use crate::destination::Destination;

/// One piece of markup that makes a request.
#[derive(Debug, PartialEq)]
pub struct Load {
    /// Where the markup stands in the text.
    pub range: Range<usize>,
    pub destination: Destination,
}

/// Where a text is shown.
#[derive(Clone, Copy, PartialEq)]
enum Client {
    Chat,
    /// HTML is often indented there, so an indented block is no code.
    Mail,
}

/// The loads of a reply, in order. Markup that is shown as code makes none.
pub fn in_reply(text: &str) -> Vec<Load> {
    find(text, Client::Chat)
}

/// The URLs that showing a reply requests.
pub(crate) fn loads_of_reply(text: &str) -> Vec<Destination> {
    let loads = in_reply(text).into_iter();
    loads.map(|load| load.destination).collect()
}

/// The loads of a mail or a post, in order.
pub fn in_mail(text: &str) -> Vec<Load> {
    find(text, Client::Mail)
}

/// Where a reply has markup that runs code or takes input: scripts, handlers, forms, and links to
/// scripts.
pub fn active_in_reply(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['[', '<']) {
        return Vec::new();
    }
    let shown = Shown::of(text, Client::Chat);
    let to_scripts = shown
        .links
        .into_iter()
        .filter(|(_, url)| html::runs_code(url));
    let mut ranges = html::active(&shown.html);
    ranges.extend(to_scripts.map(|(range, _)| range));
    ranges
}

/// A link in Markdown or HTML.
pub struct Link {
    /// Where it stands. For HTML, that is only its opening tag.
    pub range: Range<usize>,
    pub destination: Destination,
}

/// The links of a reply that lead to another host.
pub fn links_in_reply(text: &str) -> Vec<Link> {
    if !text.contains(['[', '<']) {
        return Vec::new();
    }
    let shown = Shown::of(text, Client::Chat);
    let all = shown.links.into_iter().chain(html::links(&shown.html));
    let to_link = |Load { range, destination }| Link { range, destination };
    all.filter_map(remote).map(to_link).collect()
}

fn find(text: &str, client: Client) -> Vec<Load> {
    if !text.contains("![") && !text.contains('<') {
        return Vec::new();
    }
    let shown = Shown::of(text, client);
    let mut sources = shown.images;
    // Tags are sought in all the rest, since some clients render what CommonMark would not take for
    // HTML.
    sources.extend(html::sources(&shown.html));
    sources.sort_by_key(|(range, _)| range.start);
    sources.dedup();
    sources.into_iter().filter_map(remote).collect()
}

/// A text as a client takes it.
struct Shown {
    /// Markdown's images and links, each with its place and its URL.
    images: Vec<(Range<usize>, String)>,
    links: Vec<(Range<usize>, String)>,
    /// The text, with spaces in the place of all that is shown as code or not at all.
    html: String,
}

impl Shown {
    fn of(text: &str, client: Client) -> Self {
        let mut images = Vec::new();
        let mut links = Vec::new();
        let mut rendered = text.as_bytes().to_vec();
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Image { dest_url, .. }) => images.push((range, dest_url.into())),
                Event::Start(Tag::Link { dest_url, .. }) => links.push((range, dest_url.into())),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if client == Client::Mail => {
                }
                Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => rendered[range].fill(b' '),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    let comment = html::comment_length(&text[range.clone()]);
                    rendered[range.start..range.start + comment].fill(b' ');
                }
                Event::Text(_) if client == Client::Chat && is_escaped_tag(text, range.start) => {
                    rendered[range.start] = b' ';
                }
                _ => {}
            }
        }
        Self {
            images,
            links,
            html: String::from_utf8_lossy(&rendered).into(),
        }
    }
}

/// Markdown shows `\<img>` as the text `<img>`.
fn is_escaped_tag(text: &str, at: usize) -> bool {
    let backslashes = text[..at].bytes().rev().take_while(|byte| *byte == b'\\');
    text[at..].starts_with('<') && backslashes.count() % 2 == 1
}

/// Relative and `data:` sources reach no other host.
fn remote((range, source): (Range<usize>, String)) -> Option<Load> {
    let source = source.trim();
    let is_remote = match Url::parse(source) {
        Ok(url) => matches!(url.scheme(), "http" | "https" | "ws" | "wss" | "ftp"),
        Err(_) => {
            let mut marks = source.chars().filter(|c| !c.is_ascii_control());
            matches!(
                (marks.next(), marks.next()),
                (Some('/' | '\\'), Some('/' | '\\'))
            )
        }
    };
    is_remote.then(|| Load {
        range,
        destination: Destination::url(source),
    })
}
