//! The built command from start to exit: published files, `fit` beside SciPy, `select` on planted
//! sinusoids, and `score` beside pandas.

mod fit;
mod published;
mod score;
mod select;

use anyhow::Result;
use stagefit_benches::{Flags, Targets, peers, print_header};

fn main() -> Result<()> {
    let flags = Flags::from_command_line();
    let stagefit = peers::build_command()?;
    print_header("The command");
    let mut targets = Targets::default();
    match &flags.data {
        Some(data) => published::run(&stagefit, &data.join("data/as-published"), &mut targets)?,
        None => println!("Give `--data DIR` to check the files as published.\n"),
    }
    fit::run(&stagefit, &flags, &mut targets)?;
    select::run(&stagefit, &mut targets)?;
    score::run(&stagefit, &flags, &mut targets)?;
    targets.finish(&flags)
}
