//! The table that a command reads.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use crate::table::{Options, Table};

/// `FILE` and the reading flags. Flatten it last, since its help heading carries on.
#[derive(Debug, Args)]
pub struct Input {
    /// A table as CSV, TSV or space-separated text; `-` reads standard input
    #[arg(help_heading = None::<&str>)]
    pub file: PathBuf,

    #[command(flatten)]
    pub options: Options,
}

impl Input {
    /// A long file starts rayon's global pool, so set the thread count first.
    pub fn read(&self) -> anyhow::Result<Table> {
        if self.file == Path::new("-") {
            let table = Table::read(io::stdin().lock(), &self.options);
            return table.context("cannot read standard input");
        }
        let file = File::open(&self.file).map_err(Into::into);
        let table = file.and_then(|file| Table::read(file, &self.options));
        table.with_context(|| format!("cannot read {}", self.file.display()))
    }
}
