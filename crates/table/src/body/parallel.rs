//! Shares the blocks of a long file among threads.
//!
//! Each block is read by a fork of the body, as if the table ran straight on. If nothing happened
//! in it that changes how later lines are read, its rows are appended. Otherwise the body reads
//! that block again itself, so results and messages are those of one thread.

use std::io::Read;

use rayon::prelude::*;

use super::comments::Comment;
use super::rows::Body;
use crate::error::Error;
use crate::limits::MAX_CELLS;
use crate::text::Blocks;

const BATCH_BLOCKS: usize = 64;

impl<'a> Body<'a> {
    pub(super) fn take_blocks(&mut self, blocks: &mut Blocks<impl Read>) -> Result<(), Error> {
        let mut batch = read_batch(blocks)?;
        if batch.len() <= 2 {
            // Starting threads would take longer.
            return batch.iter().try_for_each(|block| self.take_block(block));
        }
        let mut done = Vec::new();
        while !batch.is_empty() {
            let start = self.fork();
            let read_fork = |block: Vec<u8>| {
                let mut fork = start.fork();
                (fork.take_block(&block).is_ok().then_some(fork), block)
            };
            let mut forks = Vec::new();
            batch = rayon::in_place_scope(|scope| {
                scope.spawn(|_| batch.into_par_iter().map(read_fork).collect_into_vec(&mut forks));
                self.join(done).and_then(|()| read_batch(blocks))
            })?;
            done = forks;
        }
        self.join(done)
    }

    /// A body with no rows that reads lines as this one would now.
    fn fork(&self) -> Self {
        let columns = self.columns.iter().map(|column| column.fork()).collect();
        Self::new(self.layout, self.options, columns)
    }

    fn join(&mut self, forks: Vec<(Option<Self>, Vec<u8>)>) -> Result<(), Error> {
        for (fork, block) in forks {
            match fork.filter(|fork| self.runs_on_into(fork)) {
                Some(fork) => self.append(fork),
                None => self.take_block(&block)?,
            }
            if self.rows * self.columns.len() > MAX_CELLS {
                return Err(Error::TooManyCells);
            }
        }
        Ok(())
    }

    fn runs_on_into(&self, fork: &Self) -> bool {
        [self, fork].iter().all(|body| body.trailer.is_none() && body.short_row.is_none())
            && self.columns.iter().zip(&fork.columns).all(|(ours, theirs)| ours.reads_as(theirs))
    }

    fn append(&mut self, fork: Self) {
        self.comments.extend(fork.comments.into_iter().map(|Comment { line, row, purpose }| {
            Comment { line: self.next_line + line, row: self.rows + row, purpose }
        }));
        for (row, line) in fork.row_lines.runs {
            self.row_lines.push(self.rows + row, self.next_line + line);
        }
        self.columns.iter_mut().zip(fork.columns).for_each(|(ours, theirs)| ours.append(theirs));
        self.rows += fork.rows;
        self.next_line += fork.next_line;
    }
}

fn read_batch(blocks: &mut Blocks<impl Read>) -> Result<Vec<Vec<u8>>, Error> {
    std::iter::from_fn(|| blocks.next().transpose()).take(BATCH_BLOCKS).collect()
}
