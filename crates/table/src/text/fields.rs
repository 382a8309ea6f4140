//! Cuts a line into trimmed, unquoted fields.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use memchr::memchr;
use wide::u8x16;

use crate::choice::Separator;

/// The fields of one line.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    text: &'a [u8],
    ranges: &'a [Range<usize>],
}

impl<'a> Fields<'a> {
    pub fn len(self) -> usize {
        self.ranges.len()
    }

    /// The number of fields up to the last that is not empty.
    pub fn filled_len(self) -> usize {
        (0..self.len()).rfind(|&index| !self.get(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// The field at `index`, which is empty past the end of the line.
    #[inline]
    pub fn get(self, index: usize) -> &'a [u8] {
        self.ranges.get(index).map_or(&[], |range| self.text[range.clone()].trim_ascii())
    }

    pub fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// Splits lines at one separator, and keeps its buffers from line to line.
pub struct Splitter {
    separator: Separator,
    ranges: Vec<Range<usize>>,
    unquoted: Vec<u8>,
    /// Built at the first quote, since its tables take longer to make than a small file to read.
    csv: Option<Box<Reader>>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        Self { separator, ranges: Vec::new(), unquoted: Vec::new(), csv: None }
    }

    #[inline(always)]
    pub fn split<'a>(&'a mut self, mut line: &'a [u8]) -> Fields<'a> {
        self.ranges.clear();
        if self.separator == Separator::Bar
            && let [b'|', inner @ .., b'|'] = line.trim_ascii()
        {
            line = inner;
        }
        let plain = match self.separator {
            Separator::Space => self.split_words(line),
            separator => self.split_at(separator.byte(), line),
        };
        if plain {
            return Fields { text: line, ranges: &self.ranges };
        }
        self.split_quoted(line);
        Fields { text: &self.unquoted, ranges: &self.ranges }
    }

    /// Returns false if the line has quotes that do more than wrap a field.
    #[inline(always)]
    fn split_at(&mut self, separator: u8, line: &[u8]) -> bool {
        let (mut start, mut quotes) = (0, 0);
        // Fields are short, so a call to `memchr` for each costs more than the search.
        let mut scan = |bytes: [u8; 16], offset: usize, seen: usize| {
            let places = |byte| u8x16::from(bytes).simd_eq(u8x16::splat(byte)).to_bitmask() >> seen;
            quotes |= places(b'"');
            let mut ends = places(separator);
            while ends != 0 {
                let end = offset + ends.trailing_zeros() as usize;
                self.ranges.push(start..end);
                start = end + 1;
                ends &= ends - 1;
            }
        };
        let (chunks, tail) = line.as_chunks();
        for (index, chunk) in chunks.iter().enumerate() {
            scan(*chunk, 16 * index, 0);
        }
        scan(last_sixteen(line), line.len() - tail.len(), 16 - tail.len());
        self.ranges.push(start..line.len());
        quotes == 0 || self.unwrap_quotes(line)
    }

    fn unwrap_quotes(&mut self, line: &[u8]) -> bool {
        let mut quotes = line.iter().filter(|&&byte| byte == b'"').count();
        for range in &mut self.ranges {
            if let [b'"', .., b'"'] = line[range.clone()] {
                *range = range.start + 1..range.end - 1;
                quotes -= 2;
            }
        }
        quotes == 0
    }

    /// Returns false, with the work unfinished, at a quote. A lone `#` starts a comment.
    fn split_words(&mut self, line: &[u8]) -> bool {
        let mut start = 0;
        for word in line.split(u8::is_ascii_whitespace).take_while(|word| word != b"#") {
            if !word.is_empty() {
                self.ranges.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
        memchr(b'"', line).is_none()
    }

    fn split_quoted(&mut self, mut line: &[u8]) {
        let separator = self.separator;
        let csv = self.csv.get_or_insert_with(|| {
            // The line is already cut, so no byte of text may end the record.
            let terminator = Terminator::Any(0xff);
            Box::new(
                ReaderBuilder::new().delimiter(separator.byte()).terminator(terminator).build(),
            )
        });
        csv.reset();
        self.ranges.clear();
        self.unquoted.resize(line.len() + 1, 0);
        let mut start = 0;
        loop {
            // CSV opens a quote only at a field's first byte, but people type a space before it.
            while let [b' ', rest @ ..] = line {
                line = rest;
            }
            if line.is_empty() && separator == Separator::Space {
                return;
            }
            let (result, read, written) = csv.read_field(line, &mut self.unquoted[start..]);
            self.ranges.push(start..start + written);
            if !matches!(result, ReadFieldResult::Field { record_end: false }) {
                return;
            }
            start += written;
            line = &line[read..];
        }
    }
}

/// The end of `line`, with zeros before it if it is short.
#[inline(always)]
fn last_sixteen(line: &[u8]) -> [u8; 16] {
    if let Some(last) = line.last_chunk() {
        return *last;
    }
    // Two loads that overlap, since a copy of unknown length would be a call and then a stall.
    let load = |bytes: &[u8; 8]| u128::from(u64::from_le_bytes(*bytes));
    let bytes = match line.first_chunk().zip(line.last_chunk()) {
        Some((first, last)) => load(first) << (8 * (16 - line.len())) | load(last) << 64,
        None => line.iter().fold(0, |bytes, &byte| bytes >> 8 | u128::from(byte) << 120),
    };
    bytes.to_le_bytes()
}
