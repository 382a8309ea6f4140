//! The values of a column of text.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::error::excerpt;
use crate::note::list;
use crate::spelling::slips;

/// The values of a column of text: its different texts, and which of them each row holds.
#[derive(Clone, Debug)]
pub struct Labels {
    levels: Vec<String>,
    codes: Vec<u32>,
}

/// The code of a row with no value. No table has this many rows.
const MISSING: u32 = u32::MAX;

impl Labels {
    /// The different texts, in the order of their first rows.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// The place among the [`levels`](Self::levels) of the text on `row`, unless it is missing.
    ///
    /// # Panics
    ///
    /// If the table has no such row.
    pub fn code(&self, row: usize) -> Option<usize> {
        Some(self.codes[row]).filter(|&code| code != MISSING).map(|code| code as usize)
    }

    /// The text on `row`, unless it is missing. It panics as [`code`](Self::code) does.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.levels[code].as_str())
    }

    /// The level that `text` is most likely a slip for, by its letter case or a typing error.
    pub fn near_miss(&self, text: &str) -> Option<&str> {
        let slips = self.levels.iter().filter_map(|level| Some((slips(text, level)?, level)));
        slips.min_by_key(|&(count, _)| count).map(|(_, level)| level.as_str())
    }

    /// The first few levels, for a message.
    pub fn listing(&self) -> String {
        list(self.levels.iter().map(|level| format!("\"{}\"", excerpt(level.as_bytes()))))
    }
}

/// Cells end to end, of which the empty ones are missing. Most columns of text are never used, so
/// they are sorted into levels only on demand.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    bytes: Vec<u8>,
    /// A cell lies within a line, so its length fits.
    lengths: Vec<u32>,
    labels: OnceLock<Labels>,
}

impl Cells {
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.lengths.push(text.len() as u32);
    }

    pub fn pop(&mut self) {
        let length = self.lengths.pop().unwrap_or(0);
        self.bytes.truncate(self.bytes.len() - length as usize);
    }

    pub fn append(&mut self, more: Self) {
        self.bytes.extend(more.bytes);
        self.lengths.extend(more.lengths);
    }

    pub fn missing(&self) -> usize {
        self.lengths.iter().filter(|&&length| length == 0).count()
    }

    pub fn labels(&self) -> &Labels {
        self.labels.get_or_init(|| {
            let (mut rest, mut levels, mut known) = (&self.bytes[..], Vec::new(), HashMap::new());
            // The rows of a group are often together, and then need no hashing.
            let mut last: (&[u8], u32) = (&[], MISSING);
            known.insert(last.0, last.1);
            let code = |&length: &u32| {
                let text;
                (text, rest) = rest.split_at(length as usize);
                if text != last.0 {
                    let add = || {
                        levels.push(String::from_utf8_lossy(text).into_owned());
                        levels.len() as u32 - 1
                    };
                    last = (text, *known.entry(text).or_insert_with(add));
                }
                last.1
            };
            let codes = self.lengths.iter().map(code).collect();
            Labels { levels, codes }
        })
    }
}
