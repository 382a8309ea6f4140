//! The judgements made in reading a table, for any report that rests on them.

use crate::table::{Column, Table};

/// Says what was reshaped or left out of `table`, and which numbers in `used` were fill values.
pub fn reading_notes(table: &Table, used: &[&Column]) -> Vec<String> {
    let mut notes = Vec::new();
    if table.format().year_by_month {
        notes.push("each line holds a year's 12 months, which were read as one series".into());
    }
    notes.extend(table.format().trailer.clone().map(|lines| match lines.into_inner() {
        (first, last) if first == last => format!("line {first} is not data, and was left out"),
        (first, last) => format!("lines {first} to {last} are not data, and were left out"),
    }));
    for column in used {
        let name = column.name();
        let note = |&value: &f64| {
            let value = if value.abs() < 1e9 { value.to_string() } else { super::number(value) };
            format!("{value} in `{name}` was read as missing")
        };
        notes.extend(column.sentinels().iter().map(note));
    }
    notes
}
