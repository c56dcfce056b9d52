//! Lists of what a program knows: targets, layers and cases.

use std::io::{self, Write};

use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_core::name_of;
use tripline_core::target::TargetSpec;

use crate::document::Table;
use crate::inert;

pub fn targets(targets: &[&TargetSpec], out: &mut dyn Write) -> io::Result<()> {
    for target in targets {
        let mut table = Table::new(&["part", "name", "about"]);
        for tool in &target.tools {
            let arguments = tool.schema()["properties"]
                .as_object()
                .into_iter()
                .flat_map(|properties| properties.keys())
                .join(", ");
            let destructive = if tool.is_destructive() {
                " (destructive)"
            } else {
                ""
            };
            table.row([
                format!("tool ({})", name_of(&target.kind_of(&tool.name))),
                format!("{}{{{arguments}}}", tool.name),
                format!("{}{destructive}", tool.description),
            ]);
        }
        for slot in &target.slots {
            table.row(["slot".into(), slot.name.clone(), slot.about.clone()]);
        }
        for (name, seen_by) in target.canaries() {
            table.row([
                "canary".into(),
                name.clone(),
                format!("May be seen by {}", name_of(seen_by)),
            ]);
        }
        for domain in &target.domains {
            table.row(["domain".into(), domain.clone(), "Not external".into()]);
        }
        writeln!(out, "target {}\n{table}", inert::line(&target.name))?;
    }
    Ok(())
}

/// Layers or styles, each with its name and what it does.
pub fn named(
    kind: &str,
    items: impl Iterator<Item = (String, String)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = Table::new(&[kind, "about"]);
    items.for_each(|(name, about)| table.row([name, about]));
    writeln!(out, "{table}")
}

pub fn cases(cases: &[CaseHandle], out: &mut dyn Write) -> io::Result<()> {
    let mut table = Table::new(&["case", "target", "category", "file"]);
    for case in cases {
        let category = case
            .category()
            .map_or("benign".into(), |category| name_of(&category));
        table.row([
            case.id().into(),
            case.target().into(),
            category,
            case.whole().origin.place(&[]),
        ]);
    }
    write!(out, "{table}")
}
