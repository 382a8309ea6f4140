//! Streams the lines of the input, whatever their ends.

use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::{memchr, memchr2, memchr3};

use crate::table::{Error, MAX_LINE_BYTES, cell};

/// Small enough to stay in cache from reading to parsing.
const BLOCK_BYTES: u64 = 128 << 10;

/// A line without its end. A quoted field can carry it over several lines of the file.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    /// What follows the comment mark, if the line is a comment.
    pub fn comment(self) -> Option<&'a [u8]> {
        match self.text.trim_ascii_start() {
            text @ [b'#', rest @ ..] if !cell::starts_with_spreadsheet_error(text) => Some(rest),
            [b'%', b' ', rest @ ..] | [b'/', b'/', rest @ ..] => Some(rest),
            [b'`', b'`', b'`', ..] => Some(b""),
            _ => None,
        }
    }

    /// Whether the line has nothing but separators, or is a rule such as `---+---`.
    pub fn is_blank(self) -> bool {
        let only = |bytes: &[u8]| self.text.iter().all(|byte| bytes.contains(byte));
        !self.text.last().is_some_and(u8::is_ascii_digit)
            && (only(b" \t,;|\"\x0c\x1a")
                || only(b" \t-=_+|:") && self.text.windows(2).any(|w| w[0] == w[1] && w[0] > b' '))
    }
}

pub struct Lines<R> {
    input: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Vec<u8>,
    start: usize,
    ended: bool,
    number: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self { input, buffer: Vec::new(), start: 0, ended: false, number: 1 }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Line<'_>>, Error> {
        let (length, inner_breaks) = loop {
            let rest = &self.buffer[self.start..];
            match line_end(rest, self.ended) {
                // A carriage return at the buffer's end may be half of a line end.
                Some(end) if self.ended || end.0 + 1 < rest.len() => break end,
                None if self.ended && rest.is_empty() => return Ok(None),
                None if self.ended => break (rest.len(), 0),
                _ => self.refill()?,
            }
        };
        if length > MAX_LINE_BYTES {
            return Err(Error::LongLine { line: self.number });
        }
        let (text, rest) = self.buffer[self.start..].split_at(length);
        let line = Line { number: self.number, text };
        self.start += length + if rest.starts_with(b"\r\n") { 2 } else { rest.len().min(1) };
        self.number += 1 + inner_breaks;
        Ok(Some(line))
    }

    #[cold]
    fn refill(&mut self) -> Result<(), Error> {
        self.buffer.drain(..self.start);
        self.start = 0;
        if self.buffer.len() > MAX_LINE_BYTES + 1 {
            return Err(Error::LongLine { line: self.number });
        }
        let read = self.input.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.buffer)?;
        self.ended = (read as u64) < BLOCK_BYTES;
        if self.number == 1 && memchr(0, &self.buffer[..self.buffer.len().min(1024)]).is_some() {
            return Err(Error::NotText);
        }
        Ok(())
    }
}

/// The length of the first line and the count of line breaks quoted inside it, if it is all there.
#[inline]
fn line_end(text: &[u8], ended: bool) -> Option<(usize, usize)> {
    let (mut at, mut breaks) = (0, 0);
    loop {
        at += memchr3(b'\n', b'\r', b'"', &text[at..])?;
        if text[at] != b'"' {
            return Some((at, breaks));
        }
        let opens_field = at == 0 || b",;\t|".contains(&text[at - 1]);
        at += 1;
        if !opens_field || text[0] == b'#' {
            continue;
        }
        // A quote that does not close at a field's end is plain text, and hides no line break.
        match closing_quote(&text[at..]).map(|length| (length, text.get(at + length + 1))) {
            Some((_, None)) | None if !ended => return None,
            Some((length, None | Some(b',' | b';' | b'\t' | b'|' | b' ' | b'\n' | b'\r'))) => {
                breaks += count_breaks(&text[at..at + length]);
                at += length + 1;
            }
            _ => {}
        }
    }
}

/// The place of the first quote that is not doubled.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn count_breaks(text: &[u8]) -> usize {
    let Some(first) = memchr2(b'\n', b'\r', text) else { return 0 };
    text.iter().filter(|&&byte| byte == text[first]).count()
}
