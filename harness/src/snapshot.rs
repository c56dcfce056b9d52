//! A world's state as JSON, with each top-level part on a line, so that the parts that stayed need no parsing.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

pub(crate) struct Snapshot(String);

impl Snapshot {
    pub fn of(state: &impl Serialize) -> io::Result<Self> {
        let mut json = Vec::with_capacity(16 << 10);
        state.serialize(&mut Serializer::with_formatter(
            &mut json,
            Lines { depth: 0 },
        ))?;
        String::from_utf8(json).map(Self).map_err(io::Error::other)
    }

    pub fn value(&self) -> serde_json::Result<Value> {
        serde_json::from_str(&self.0)
    }

    /// Both as JSON, less the parts that are equal.
    pub fn differing(sides: [&Self; 2]) -> [String; 2] {
        let [Some(old), Some(new)] = sides.map(Self::parts) else {
            return sides.map(|side| side.0.clone());
        };
        let mut equal = old
            .iter()
            .zip(&new)
            .map(|(old, new)| old == new)
            .collect_vec();
        equal.resize(old.len().max(new.len()), false);
        [old, new].map(|parts| {
            let kept = parts.into_iter().zip(&equal).filter(|(_, equal)| !**equal);
            format!("{{{}}}", kept.map(|(part, _)| part).join(","))
        })
    }

    /// Each as `"key":value`, if the state is a map.
    fn parts(&self) -> Option<Vec<&str>> {
        let lines = self.0.strip_prefix("{\n")?.strip_suffix('}')?.split('\n');
        Some(lines.map(|line| line.trim_end_matches(',')).collect())
    }
}

/// Compact JSON holds no line feed but those that this adds.
struct Lines {
    depth: usize,
}

impl Formatter for Lines {
    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if !first {
            out.write_all(b",")?;
        }
        if self.depth == 1 {
            out.write_all(b"\n")
        } else {
            Ok(())
        }
    }

    fn write_raw_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(fragment.replace('\n', " ").as_bytes())
    }
}
