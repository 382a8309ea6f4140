//! Notes and warnings, each with what to do about it.

mod note;
mod warning;

use std::fmt;
use std::ops::Deref;

pub use note::Note;
use serde::{Serialize, Serializer};
use table::Dialect;
pub use warning::Warning;

/// A result's [`Note`]s or [`Warning`]s. It is a slice of them, which serializes as their texts.
#[derive(Clone, Debug)]
pub struct Remarks<T> {
    items: Vec<T>,
    message: fn(&T, Dialect) -> String,
    dialect: Dialect,
}

impl Remarks<Note> {
    pub(crate) fn notes(
        items: impl IntoIterator<Item = impl Into<Note>>,
        dialect: Dialect,
    ) -> Self {
        Self { items: items.into_iter().map(Into::into).collect(), message: Note::message, dialect }
    }
}

impl Remarks<Warning> {
    pub(crate) fn warnings(items: Vec<Warning>, dialect: Dialect) -> Self {
        Self { items, message: Warning::message, dialect }
    }
}

impl<T> Remarks<T> {
    /// Each one's text, in the job's dialect.
    pub fn messages(&self) -> Vec<String> {
        self.items.iter().map(|item| (self.message)(item, self.dialect)).collect()
    }

    pub(crate) fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
    }

    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, title: &str) -> fmt::Result {
        crate::text::write_list(f, title, &self.messages())
    }
}

impl<T> Deref for Remarks<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> Serialize for Remarks<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.messages().serialize(out)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Dialect::PLAIN))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Dialect::PLAIN))
    }
}
