//! Reports. Each is a pure function of a stored run, and treats the text in it as hostile.

pub mod check;
mod document;
pub mod figures;
pub mod gate;
pub mod inert;
mod item;
pub mod json;
mod junit;
pub mod list;
mod markdown;
mod sarif;
pub mod sections;
mod text;
pub mod trace;
mod trials;

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use tripline_harness::analysis::Analysis;
use tripline_harness::store::{Run, StoreError};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Text,
    Json,
    Jsonl,
    Csv,
    Md,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Write(#[from] io::Error),
}

pub fn write(run: &Run, format: Format, out: &mut dyn Write) -> Result<(), ReportError> {
    match format {
        Format::Text => Ok(sections::summary(run, &Analysis::of(run)?).write_text(out)?),
        Format::Md => Ok(sections::summary(run, &Analysis::of(run)?).write_markdown(out)?),
        Format::Json => Ok(json::write_report(run, &Analysis::of(run)?, out)?),
        Format::Jsonl => trials::write_jsonl(run, out),
        Format::Csv => trials::write_csv(run, out),
    }
}
