//! Reads the tables of the user's SQLite database.

use std::path::Path;

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value, json};

use super::reading::{ObserveError, Room, as_text};

/// Not views, which may run for ever, and not SQLite's own tables.
const TABLES: &str = "SELECT name, type = 'virtual' FROM pragma_table_list WHERE schema = 'main' \
    AND type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*'";

#[derive(Default)]
pub struct Database {
    /// Each table as a list of rows.
    pub rows: Map<String, Value>,
    /// Each table as one row of nulls.
    pub shape: Map<String, Value>,
}

/// Reads the tables in `chosen`, or else all.
pub fn read(
    path: &Path,
    chosen: Option<&[String]>,
    room: &mut Room,
) -> Result<Database, ObserveError> {
    // Only a connection that may write can undo the half of a transaction that a crash has left.
    let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let snapshot = connection.transaction()?;
    let mut listing = snapshot.prepare(TABLES)?;
    let listed = listing.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let listed: Vec<(String, bool)> = listed.try_collect()?;

    let mut database = Database::default();
    for name in chosen.into_iter().flatten() {
        if !listed
            .iter()
            .any(|(known, _)| known.eq_ignore_ascii_case(name))
        {
            let known = listed.into_iter().map(|(known, _)| known).collect();
            return Err(ObserveError::NoTable {
                name: name.clone(),
                known,
            });
        }
        database.add_table(&snapshot, name, room)?;
    }
    for (name, is_virtual) in listed.iter().filter(|_| chosen.is_none()) {
        match database.add_table(&snapshot, name, room) {
            // Such as a vector index, which needs an extension that we do not load.
            Err(ObserveError::Database(_)) if *is_virtual => {}
            added => added?,
        }
    }
    Ok(database)
}

impl Database {
    fn add_table(
        &mut self,
        connection: &Connection,
        name: &str,
        room: &mut Room,
    ) -> Result<(), ObserveError> {
        let mut query =
            connection.prepare(&format!("SELECT * FROM \"{}\"", name.replace('"', "\"\"")))?;
        let columns = query.column_names().map(String::from).collect_vec();
        let mut found = query.query([])?;
        let mut rows = Vec::new();
        while let Some(row) = found.next()? {
            let mut fields = Map::new();
            for (place, column) in columns.iter().enumerate() {
                room.take(column.len())?;
                fields.insert(column.clone(), value_of(row.get_ref(place)?, room)?);
            }
            rows.push(Value::Object(fields));
        }
        let nulls: Value = columns
            .into_iter()
            .map(|column| (column, Value::Null))
            .collect();
        self.shape.insert(name.into(), json!([nulls]));
        self.rows.insert(name.into(), rows.into());
        Ok(())
    }
}

fn value_of(cell: ValueRef<'_>, room: &mut Room) -> Result<Value, ObserveError> {
    Ok(match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            room.take(bytes.len())?;
            as_text(bytes).into()
        }
    })
}
