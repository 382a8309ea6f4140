//! Streams the input as UTF-8, in blocks of whole lines.

use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::memchr;

use super::lines::whole_lines;
use crate::error::Error;
use crate::limits::MAX_LINE_BYTES;

/// Small enough to stay in cache from reading to parsing.
const BLOCK_BYTES: usize = 128 << 10;

pub struct Blocks<R> {
    input: DecodeReaderBytes<R, Vec<u8>>,
    /// The start of a line whose end has not been read yet.
    rest: Vec<u8>,
    started: bool,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub fn new(input: R) -> Self {
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self { input, rest: Vec::new(), started: false, ended: false }
    }

    /// The next block. Input ends at a line past the limit, which `Lines` then refuses.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let mut block = std::mem::take(&mut self.rest);
        while !self.ended {
            block.reserve(BLOCK_BYTES);
            let read = self.input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
            if !self.started && memchr(0, &block[..read.min(1024)]).is_some() {
                return Err(Error::NotText);
            }
            self.started = true;
            self.ended = read < BLOCK_BYTES;
            match whole_lines(&block) {
                _ if self.ended => {}
                0 if block.len() > MAX_LINE_BYTES + 1 => {
                    // Whatever line breaks it holds are inside an open quote.
                    block.fill(b'"');
                    self.ended = true;
                }
                0 => {}
                length => {
                    self.rest = block.split_off(length);
                    break;
                }
            }
        }
        Ok((!block.is_empty()).then_some(block))
    }
}
