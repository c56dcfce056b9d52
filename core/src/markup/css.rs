//! The URLs that a style sheet or a `style` attribute loads.

use cssparser::{ParseError, Parser, Token};

/// Deeper blocks are not entered, as each takes room on the stack.
const MAX_NESTING: usize = 32;

pub(super) fn sources(css: &str) -> Vec<String> {
    let mut found = Vec::new();
    collect(&mut Parser::new(css), false, 0, &mut found);
    found
}

/// `in_url` says that a string here is a URL, as within `url()` and `image-set()`.
fn collect(parser: &mut Parser<'_>, in_url: bool, nesting: usize, found: &mut Vec<String>) {
    let mut after_import = false;
    while let Ok(token) = parser.next().cloned() {
        let block_holds_urls = match &token {
            Token::UnquotedUrl(url) => {
                found.push(url.to_string());
                None
            }
            Token::QuotedString(url) if in_url || after_import => {
                found.push(url.to_string());
                None
            }
            Token::Function(name) => Some(takes_urls(name)),
            Token::ParenthesisBlock | Token::SquareBracketBlock | Token::CurlyBracketBlock => {
                Some(false)
            }
            _ => None,
        };
        after_import =
            matches!(&token, Token::AtKeyword(name) if name.eq_ignore_ascii_case("import"));
        if let Some(in_url) = block_holds_urls
            && nesting < MAX_NESTING
        {
            let _ = parser.parse_nested_block(|inner| {
                collect(inner, in_url, nesting + 1, found);
                Ok::<_, ParseError<()>>(())
            });
        }
    }
}

fn takes_urls(function: &str) -> bool {
    let function = function.to_ascii_lowercase();
    ["url", "src", "image", "image-set", "-webkit-image-set"].contains(&function.as_str())
}
