//! A formula, typed or in a file.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use anyhow::Context;
use encoding_rs_io::DecodeReaderBytesBuilder;
use stagefit::formula::{Formula, MAX_LENGTH};

/// The value of `--model`: a formula, or `@FILE`.
#[derive(Debug, Clone)]
pub struct ModelText(String);

impl FromStr for ModelText {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}

impl ModelText {
    /// The file that holds the formula, if one does.
    pub fn path(&self) -> Option<&Path> {
        self.0.strip_prefix('@').map(Path::new)
    }

    /// The formula's text, checked before a table is read.
    pub fn checked(&self) -> anyhow::Result<String> {
        Ok(Formula::parse(&self.read()?)?.to_string())
    }

    /// The formula's text.
    pub fn read(&self) -> anyhow::Result<String> {
        let Some(path) = self.path() else {
            // A file may by chance be called `c` or `a*x`, so only a name with an ending counts.
            let (text, path) = (&self.0, Path::new(&self.0));
            anyhow::ensure!(
                path.extension().is_none() || !path.is_file(),
                "`{text}` is a file; to read the formula from it, write --model @{text}"
            );
            return Ok(text.clone());
        };
        let read = |file| {
            let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
            io::read_to_string(text.take(MAX_LENGTH as u64 + 1))
        };
        let text = File::open(path).and_then(read);
        let text =
            text.with_context(|| format!("cannot read the formula in {}", path.display()))?;
        anyhow::ensure!(
            text.len() <= MAX_LENGTH,
            "{} is longer than a formula's limit of {MAX_LENGTH} bytes",
            path.display()
        );
        Ok(text.trim().replace("\r\n", "\n"))
    }
}
