//! The table that a command reads.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::ReadingFlags;
use stagefit::table::{Options, Table};

/// `FILE` and the reading flags. Flatten it last, since its help heading carries on.
#[derive(Debug, Args)]
pub struct Input {
    /// A table as CSV, TSV or space-separated text; `-` reads standard input
    #[arg(help_heading = None::<&str>)]
    pub file: PathBuf,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Input {
    /// A long file starts rayon's global pool, so set the thread count first.
    pub fn read(&self) -> anyhow::Result<Table> {
        self.read_with(&self.options())
    }

    /// The reading flags.
    pub fn options(&self) -> Options {
        self.reading.options()
    }

    /// As [`read`](Self::read), with `options` in place of the flags.
    pub fn read_with(&self, options: &Options) -> anyhow::Result<Table> {
        if self.file == Path::new("-") {
            let table = Table::read(io::stdin().lock(), options);
            return table.context("cannot read standard input");
        }
        Ok(Table::open_with(&self.file, options)?)
    }
}
