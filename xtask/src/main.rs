//! `cargo xtask`: the workspace's benchmark and cross-test commands.

mod bench;
mod cross_test;

use std::path::Path;

use anyhow::{Context, Result, bail};
use xshell::Shell;

const USAGE: &str = "\
Usage:
  cargo xtask bench [--check]
      Speed on every backend of this CPU, in builds for several CPU targets.
  cargo xtask bench SUITE [--peers] [--check] [--data DIR]
      One suite from benches/src/bin. --peers times other libraries too, --check fails
      on a missed target, and --data names the folder of problems kept elsewhere.
  cargo xtask cross-test [aarch64 | haswell | nehalem]...
      The kernel tests and a few small fits under qemu, by default on all three CPUs.";

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace root")?;
    let shell = Shell::new()?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("bench", rest)) => bench::run(&shell, root, rest),
        Some(("cross-test", rest)) => cross_test::run(&shell, root, rest),
        Some(("help" | "--help" | "-h", _)) | None => {
            println!("{USAGE}");
            Ok(())
        }
        Some((task, _)) => bail!("there is no task `{task}`\n\n{USAGE}"),
    }
}
