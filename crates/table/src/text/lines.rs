//! Cuts text into lines, whatever their ends.

use memchr::{memchr, memchr2, memchr3, memrchr2};

use crate::cell;
use crate::error::Error;
use crate::limits::MAX_LINE_BYTES;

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

    /// Whether the line is a comment only if its `#` does not begin a label, such as `#2`.
    pub fn may_be_labelled(self) -> bool {
        matches!(self.text.trim_ascii_start(), [b'#', next, ..] if !b" \t#".contains(next))
    }

    /// Whether the line has nothing but separators, or is a rule such as `---+---`.
    #[inline]
    pub fn is_blank(self) -> bool {
        let only = |bytes: &[u8]| self.text.iter().all(|byte| bytes.contains(byte));
        !self.text.last().is_some_and(u8::is_ascii_digit)
            && (only(b" \t,;|\"\x0c\x1a")
                || only(b" \t-=_+|:") && self.text.windows(2).any(|w| w[0] == w[1] && w[0] > b' '))
    }
}

/// The lines of a block.
pub struct Lines<'a> {
    /// The text after the lines given so far.
    pub rest: &'a [u8],
    /// The number of the line that starts `rest`.
    pub number: usize,
}

impl<'a> Lines<'a> {
    #[inline]
    pub fn next(&mut self) -> Result<Option<Line<'a>>, Error> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let (length, inner_breaks) = line_end(self.rest, true).unwrap_or((self.rest.len(), 0));
        if length > MAX_LINE_BYTES {
            return Err(Error::LongLine { line: self.number });
        }
        let (text, rest) = self.rest.split_at(length);
        let line = Line { number: self.number, text };
        self.rest = after_line_end(rest);
        self.number += 1 + inner_breaks;
        Ok(Some(line))
    }
}

/// The length of the lines that are whole, whatever may follow `text`.
pub fn whole_lines(text: &[u8]) -> usize {
    // A carriage return at the very end may be half of a line end.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let first_quote = memchr(b'"', text).unwrap_or(text.len());
    let mut rest = &text[memrchr2(b'\n', b'\r', &text[..first_quote]).map_or(0, |end| end + 1)..];
    while let Some((length, _)) = line_end(rest, false) {
        rest = after_line_end(&rest[length..]);
    }
    text.len() - rest.len()
}

fn after_line_end(text: &[u8]) -> &[u8] {
    match text {
        [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
        [] => text,
    }
}

/// The length of the first line and the count of line breaks quoted inside it, if it is all there.
/// `ended` says that nothing follows `text`.
#[inline(always)]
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
