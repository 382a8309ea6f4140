//! The start of a file, by which its layout is judged.

use std::io::Read;

use crate::error::Error;
use crate::options::Options;
use crate::text::{Blocks, Line, Lines};

/// The lines looked at, not counting comments and blank lines.
const HEAD_LINES: usize = 200;
/// Fewer lines are looked at if they are long, or have this much in comments between them.
const HEAD_BYTES: usize = 4 << 20;

/// A line kept from the start of the file.
#[derive(Clone)]
pub struct HeadLine {
    pub number: usize,
    pub text: Vec<u8>,
    /// The nearest comment with any words, if only comments and blank lines stand between.
    pub comment_above: Option<(usize, Vec<u8>)>,
}

impl HeadLine {
    pub fn line(&self) -> Line<'_> {
        Line { number: self.number, text: &self.text }
    }
}

/// The lines that the layout is judged by.
#[derive(Default)]
pub struct Head {
    pub lines: Vec<HeadLine>,
    /// The comments below the first of `lines` that may be rows with a label such as `#2`.
    pub labelled: Vec<HeadLine>,
    /// The blocks that were read, each with the number of its first line. The rows are read from
    /// these, so that one set of rules serves the first lines and the rest.
    pub blocks: Vec<(usize, Vec<u8>)>,
}

impl Head {
    /// Reads the first lines, from the header on if that is given.
    pub fn read(blocks: &mut Blocks<impl Read>, options: &Options) -> Result<Self, Error> {
        let mut head = Self::default();
        let (mut bytes, mut next_line, mut comment_above) = (0, 1, None);
        while head.lines.len() < HEAD_LINES
            && bytes < HEAD_BYTES
            && let Some(block) = blocks.next()?
        {
            let mut lines = Lines { rest: &block, number: next_line };
            while head.lines.len() < HEAD_LINES
                && let Some(line) = lines.next()?
            {
                if options.header.is_none_or(|header| line.number >= header) && !line.is_blank() {
                    head.take(line, &mut comment_above, options);
                }
            }
            let first_line = std::mem::replace(&mut next_line, lines.number);
            if !head.lines.is_empty() {
                bytes += block.len();
            } else if head.blocks.iter().map(|(_, kept)| kept.len()).sum::<usize>() > HEAD_BYTES {
                // A preamble may be of any length, so it cannot all be kept.
                head.blocks.clear();
            }
            head.blocks.push((first_line, block));
        }
        match options.header {
            Some(line @ 1..) if head.lines.first().is_none_or(|first| first.number != line) => {
                Err(Error::NoHeader { line })
            }
            _ => Ok(head),
        }
    }

    fn take(&mut self, line: Line, above: &mut Option<(usize, Vec<u8>)>, options: &Options) {
        let Line { number, text } = line;
        match line.comment() {
            Some(comment) if options.header != Some(number) => {
                if comment.iter().any(u8::is_ascii_alphabetic) {
                    *above = Some((number, comment.to_vec()));
                }
                let has_room = !self.lines.is_empty() && self.labelled.len() < HEAD_LINES;
                if line.may_be_labelled() && has_room {
                    self.labelled.push(HeadLine { number, text: text.into(), comment_above: None });
                }
            }
            names => {
                let text = names.unwrap_or(text).into();
                self.lines.push(HeadLine { number, text, comment_above: above.take() });
            }
        }
    }
}
