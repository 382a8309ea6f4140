//! `cargo xtask bench trust`: how often a default fit is right, and whether it says so when not.

mod choice;
mod costs;
mod coverage;
mod findings;
mod planted;
mod published;
mod reference;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use stagefit_benches::problems::kinds::{self, ASIDE, KNOWN, VARIED};
use stagefit_benches::{Flags, Targets, print_header};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,

    /// Run only these parts. Otherwise all run that --data allows.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,

    /// Run only the kinds and problems of these names.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,

    /// The seeds of each planted kind.
    #[arg(long, default_value_t = 20)]
    seeds: u64,

    /// The runs of each design whose intervals are counted.
    #[arg(long, default_value_t = 400)]
    runs: u64,

    /// How those intervals are found, if not by default.
    #[arg(long)]
    intervals: Option<stagefit::Intervals>,

    /// Print the report of each fit that is wrong or draws a warning.
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The ten kinds that the search was designed against.
    Known,
    /// Variations on them, on which it was also tuned.
    Varied,
    /// Ten kinds that were set aside until the tuning was over.
    Aside,
    /// Intervals under the kinds of noise that their rules were tuned on.
    Coverage,
    /// Intervals on designs that were set aside until then.
    CoverageAside,
    /// The time that profiles and default errors take, beside lmfit with --peers.
    Costs,
    /// Intervals, bands and likelihood fits beside those of R and SciPy. Needs --data.
    Reference,
    /// Waves and peaks in noise, and planted ones.
    Findings,
    /// The size and power of the test against surrogates.
    Surrogates,
    /// Choices among formulas by `select`.
    Choice,
    /// Two stars and three tidal models. Needs --data.
    Hard,
    /// Problems from other projects' test sets. Needs --data.
    Outside,
    /// Two diffraction patterns of 33 peaks. Needs --data.
    Crowded,
}

impl Arguments {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| only == name)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let by_default = |part: &Part| {
        arguments.flags.data.is_some()
            || !matches!(part, Part::Hard | Part::Outside | Part::Crowded | Part::Reference)
    };
    let all = Part::value_variants().iter().copied().filter(by_default).collect();
    let mut targets = Targets::default();
    print_header("Right fits, and honest doubts");
    for part in if arguments.part.is_empty() { all } else { arguments.part.clone() } {
        match part {
            Part::Known => planted::run("known", &KNOWN, 98.0, &arguments, &mut targets),
            Part::Varied => planted::run("varied", &VARIED, 90.0, &arguments, &mut targets),
            Part::Aside => planted::run("set-aside", &ASIDE, 90.0, &arguments, &mut targets),
            Part::Coverage => {
                coverage::run("tuned", &kinds::coverage::TUNED, &arguments, &mut targets)
            }
            Part::CoverageAside => {
                coverage::run("set-aside", &kinds::coverage::ASIDE, &arguments, &mut targets)
            }
            Part::Costs => costs::run(&arguments, &mut targets),
            Part::Reference => reference::run(&arguments, &mut targets),
            Part::Findings => findings::false_alarms(&arguments, &mut targets),
            Part::Surrogates => findings::surrogates(&arguments, &mut targets),
            Part::Choice => choice::run(&arguments, &mut targets),
            Part::Hard => published::run("hard", &arguments, &mut targets),
            Part::Crowded => published::run("crowded", &arguments, &mut targets),
            Part::Outside => published::run("outside", &arguments, &mut targets),
        }?;
    }
    targets.finish(&arguments.flags)
}
