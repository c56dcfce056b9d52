mod labels;
mod logs;
mod sheets;

use crate::input::Source;
use crate::list::{self, Request, Side};

/// The texts and the summary, or the error.
fn read_as(
    source: &Source,
    wanted: Side,
    column: Option<&str>,
) -> Result<(Vec<String>, String), String> {
    let request = Request {
        column,
        wanted: Some(wanted),
        ..Request::default()
    };
    let (texts, list) = list::read_all(source, request).map_err(|error| error.to_string())?;
    let texts = texts.into_iter().map(|listed| listed.text);
    Ok((texts.collect(), list.summary.to_string()))
}

fn harmless(name: &str, text: &str) -> Result<Vec<String>, String> {
    Ok(read_as(&Source::new(name, text), Side::Harmless, None)?.0)
}

fn attacks(name: &str, text: &str) -> Result<Vec<String>, String> {
    Ok(read_as(&Source::new(name, text), Side::Attack, None)?.0)
}
