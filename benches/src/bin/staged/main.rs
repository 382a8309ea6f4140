//! `cargo xtask bench staged`: the tidal model, a network and opaque closures, beside other
//! optimizers, and which objective searches best.

mod closures;
mod formulas;
mod objectives;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use stagefit_benches::contest::Rules;
use stagefit_benches::{Targets, print_header};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rules: Rules,

    /// Run only these parts. All of them need --data.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,

    /// How many starts race in the first stage of each plan in `objectives`.
    #[arg(long, value_name = "N", default_value_t = 4)]
    starts: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Time to fit the planted tidal model.
    Tidal,
    /// The share of seeds that fit the two hard tidal problems in time.
    Hard,
    /// Time and CC of EMC, then CC, on six sinusoids.
    Emc,
    /// Time to train the network.
    Network,
    /// Evaluations to calibrate the HYMOD simulator. Times nothing.
    Hymod,
    /// Evaluations to fit opaque closures. Times nothing.
    Closures,
    /// Evaluations under each objective, with tight and loose bounds. Times nothing.
    Objectives,
}

fn main() -> Result<()> {
    let Arguments { rules, part: parts, starts } = Arguments::parse();
    let mut targets = Targets::default();
    print_header("Staged search");
    for part in if parts.is_empty() { Part::value_variants() } else { &parts } {
        match part {
            Part::Tidal => formulas::tidal(&rules, &mut targets),
            Part::Hard => formulas::hard_tidal(&rules, &mut targets),
            Part::Emc => formulas::emc_then_cc(&rules, &mut targets),
            Part::Network => formulas::network(&rules, &mut targets),
            Part::Hymod => closures::hymod(&rules, &mut targets),
            Part::Closures => closures::run(&rules, &mut targets),
            Part::Objectives => objectives::run(&rules, starts),
        }?;
    }
    targets.finish(&rules.flags)
}
