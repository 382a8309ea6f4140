//! Makes a table from text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::Error;
use crate::layout::{Head, Layout};
use crate::options::Options;
use crate::table::Table;
use crate::text::Blocks;
use crate::{body, sentinel, time};

impl Table {
    /// Reads a file, and works out its layout. An error names the file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Options::default())
    }

    /// As [`open`](Self::open), with `options` for what the file leaves open.
    pub fn open_with(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        let table = File::open(path).map_err(Error::Io).and_then(|file| Self::read(file, options));
        table.map_err(|error| Error::File { path: path.into(), error: Box::new(error) })
    }

    /// Reads UTF-8 text, or UTF-16 with a byte-order mark. Long input is read on rayon's threads.
    pub fn read(input: impl Read, options: &Options) -> Result<Self, Error> {
        let mut blocks = Blocks::new(input);
        let head = Head::read(&mut blocks, options)?;
        let layout = Layout::detect(&head, options)?;
        let mut table = body::read(&head, &mut blocks, &layout, options)?;
        time::unfold_months(&mut table);
        for column in &mut table.columns {
            sentinel::mark_missing(column, options, &table.row_lines);
        }
        time::find_axis(&mut table, options);
        time::scale_times_of_day(&mut table, options);
        Ok(table)
    }
}
