//! The values of a column, as texts that name groups of rows.

use std::hash::Hash;

use foldhash::HashMap;

use crate::choice::DecimalMark;

use crate::error::excerpt;
use crate::note::list;
use crate::spelling::slips;

/// A column's different texts, and which of them each row holds.
#[derive(Clone, Debug)]
pub struct Labels {
    levels: Vec<String>,
    codes: Vec<u32>,
}

/// The code of a row with no value. No table has this many rows.
const MISSING: u32 = u32::MAX;
/// The decimal digits that an `f64` always keeps.
const KEPT_DIGITS: usize = 15;

impl Labels {
    /// Labels for rows that have these keys, of which `name` writes each different one.
    pub(crate) fn of<Key: Copy + Ord + Hash>(
        keys: impl Iterator<Item = Option<Key>>,
        name: impl Fn(Key) -> String,
    ) -> Self {
        let (mut distinct, mut known) = (Vec::<Key>::new(), HashMap::default());
        let mut find = |key: Key| {
            // While the keys ascend, each is new, and none needs hashing.
            let next = distinct.len() as u32;
            let code = if known.is_empty() && distinct.last() < Some(&key) {
                next
            } else {
                known.extend(distinct[known.len()..].iter().copied().zip(known.len() as u32..));
                *known.entry(key).or_insert(next)
            };
            distinct.extend((code == next).then_some(key));
            code
        };
        let mut last = (None, MISSING);
        let code = |key: Option<Key>| {
            // The rows of a group are often together.
            if key != last.0 {
                last = (key, key.map_or(MISSING, &mut find));
            }
            last.1
        };
        let codes = keys.map(code).collect();
        Self { levels: distinct.into_iter().map(name).collect(), codes }
    }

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

/// Cells end to end, of which the empty ones are missing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    bytes: Vec<u8>,
    /// A cell lies within a line, so its length fits.
    lengths: Vec<u32>,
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

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.lengths.iter().scan(&self.bytes[..], |rest, &length| rest.split_off(..length as usize))
    }

    pub fn labels(&self) -> Labels {
        let texts = self.iter().map(|text| (!text.is_empty()).then_some(text));
        Labels::of(texts, |text| String::from_utf8_lossy(text).into_owned())
    }
}

impl<Text: AsRef<[u8]>> FromIterator<Text> for Cells {
    fn from_iter<I: IntoIterator<Item = Text>>(texts: I) -> Self {
        let mut cells = Self::default();
        texts.into_iter().for_each(|text| cells.push(text.as_ref()));
        cells
    }
}

/// The cells among numbers that no number stands for, such as `007` or `12b`. They name groups as
/// they are written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Codes {
    /// Ascending.
    rows: Vec<usize>,
    cells: Cells,
}

impl Codes {
    /// Whether a number's text has a zero in front, or more digits than an `f64` keeps.
    #[inline]
    pub fn is_code(text: &[u8]) -> bool {
        (text.len() > KEPT_DIGITS || matches!(text, [b'0', _, ..]))
            && text.iter().all(u8::is_ascii_digit)
    }

    pub fn push(&mut self, row: usize, text: &[u8]) {
        self.rows.push(row);
        self.cells.push(text);
    }

    /// Keeps a number's `text`, with a point for its decimal mark, unless it is plainly whole, as 2 and 2.0 are.
    pub fn push_spelling(&mut self, row: usize, text: &[u8], decimal: Option<DecimalMark>) {
        let mark = if decimal == Some(DecimalMark::Comma) { b',' } else { b'.' };
        let (whole, fraction) =
            text.split_at(text.iter().position(|&byte| byte == mark).unwrap_or(text.len()));
        if !whole.iter().all(u8::is_ascii_digit)
            || fraction.iter().skip(1).any(|&digit| digit != b'0')
        {
            self.push(
                row,
                &Vec::from_iter(text.iter().map(|&byte| if byte == mark { b'.' } else { byte })),
            );
        }
    }

    /// Takes back the cell of the last `row`, if it has one here.
    pub fn pop(&mut self, row: usize) {
        if self.rows.pop_if(|last| *last == row).is_some() {
            self.cells.pop();
        }
    }

    /// Adds the codes of rows that come after so many `earlier` ones.
    pub fn append(&mut self, earlier: usize, more: Self) {
        self.rows.extend(more.rows.iter().map(|row| earlier + row));
        self.cells.append(more.cells);
    }

    /// The code on each row from the first, without end.
    pub fn by_row(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let mut codes = self.rows.iter().zip(self.cells.iter()).peekable();
        (0..).map(move |row| codes.next_if(|code| *code.0 == row).map(|code| code.1))
    }

    /// Two spellings of one number, among rows with these `values`.
    pub fn of_one_number(&self, values: &[f64]) -> Option<[String; 2]> {
        let (mut first, mut last) = (HashMap::default(), None);
        let rows = values.iter().zip(self.by_row()).take_while(|_| !self.rows.is_empty());
        // Codes that are longer than an `f64` keeps only seem to be one number.
        let rows = rows.filter(|(value, _)| value.abs() < 10f64.powi(KEPT_DIGITS as i32));
        rows.filter(|&row| last.replace(row) != Some(row)).find_map(|(value, code)| {
            let earlier = *first.entry(value.to_bits()).or_insert(code);
            let name = |code: Option<&[u8]>| code.map_or_else(|| value.to_string(), excerpt);
            (earlier != code).then(|| [earlier, code].map(name))
        })
    }

    pub fn has(&self, row: usize) -> bool {
        self.rows.binary_search(&row).is_ok()
    }
}
