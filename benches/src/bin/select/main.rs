//! `cargo xtask bench select`: the work that early exit saves, and what scheduling costs.

#[path = "../../../../crates/search/examples/svm/learner.rs"]
mod learner;
mod recording;
mod replay;
mod scheduling;
mod svm;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use stagefit_benches::{Flags, Targets, print_header};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,

    /// Run only these parts. Otherwise --data adds `svm`, and --peers with it adds `scikit-learn`.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The rules, on recorded tables of folds.
    Replay,
    /// The cost of choosing a fold.
    Scheduling,
    /// A real SVM, in wall-clock time. Takes about a minute.
    Svm,
    /// scikit-learn's searches on the same problem.
    ScikitLearn,
}

fn main() -> Result<()> {
    let Arguments { flags, part: parts } = Arguments::parse();
    let wanted =
        |part, by_default| if parts.is_empty() { by_default } else { parts.contains(&part) };
    let problem = || svm::Problem::read(flags.data.as_ref().context("this part needs --data")?);
    let mut targets = Targets::default();
    print_header("Selection");
    if wanted(Part::Replay, true) {
        replay::run(&mut targets)?;
    }
    if wanted(Part::Scheduling, true) {
        scheduling::run(&mut targets)?;
    }
    if wanted(Part::Svm, flags.data.is_some()) {
        problem()?.time_rules(&mut targets)?;
    }
    if wanted(Part::ScikitLearn, flags.data.is_some() && flags.peers) {
        problem()?.time_scikit_learn()?;
    }
    targets.finish(&flags)
}
