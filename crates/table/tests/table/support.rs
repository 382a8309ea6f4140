//! Short ways to read a table.

use table::{Options, Table};

#[track_caller]
pub fn read(text: impl AsRef<[u8]>) -> Table {
    read_with(text, &Options::default())
}

#[track_caller]
pub fn read_with(text: impl AsRef<[u8]>, options: &Options) -> Table {
    let text = text.as_ref();
    Table::read(text, options).unwrap_or_else(|e| panic!("{e}\n{}", String::from_utf8_lossy(text)))
}

/// A column's values, with `None` for missing so that they can be compared.
#[track_caller]
pub fn values(table: &Table, name: &str) -> Vec<Option<f64>> {
    let values = table.column(name).unwrap().values().unwrap();
    values.iter().map(|&value| (!value.is_nan()).then_some(value)).collect()
}

/// Asserts that reading `text`, or else its column `name`, fails with `cause` in the message.
#[track_caller]
pub fn assert_refused(text: impl AsRef<[u8]>, name: &str, cause: &str) {
    let table = Table::read(text.as_ref(), &Options::default());
    let values = table.and_then(|table| Ok(table.column(name)?.values()?.to_vec()));
    let message = values.expect_err(cause).to_string();
    assert!(message.contains(cause), "`{message}` lacks `{cause}`");
}

/// The notes on all columns, as one text.
pub fn notes(table: &Table) -> String {
    let notes = table.notes(&Vec::from_iter(table.columns()));
    Vec::from_iter(notes.iter().map(ToString::to_string)).join("\n")
}
