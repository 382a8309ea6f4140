//! Builds and runs one benchmark suite.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const DEFAULT_SUITE: &str = "backends";

pub fn run(shell: &Shell, root: &Path, arguments: &[String]) -> Result<()> {
    let (suite, flags) = match arguments.split_first() {
        Some((suite, flags)) if !suite.starts_with('-') => (suite.as_str(), flags),
        _ => (DEFAULT_SUITE, arguments),
    };
    let files = shell.read_dir(root.join("benches/src/bin"))?;
    let suites: Vec<&str> = files.iter().filter_map(|file| file.file_stem()?.to_str()).collect();
    ensure!(suites.contains(&suite), "there is no suite `{suite}`; try {}", suites.join(", "));

    // The working directory stays the caller's, so that a relative `--data` means what it says.
    cmd!(shell, "cargo run --release --package stagefit-benches --bin {suite} -- {flags...}")
        .quiet()
        .run()?;
    Ok(())
}
