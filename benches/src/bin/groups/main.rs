//! `cargo xtask bench groups`: thousands of groups fitted apart and with shared parameters, beside
//! local fits from rule-of-thumb starts.

mod apart;
mod command;
mod published;
mod scale;
mod shared;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use stagefit_benches::problems::groups::{ASIDE, Design, TUNED, VARIED};
use stagefit_benches::{Flags, Targets, print_header};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,

    /// Run only these parts.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,

    /// Run only the families whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,

    /// How many groups of each table are also given the full search, to check their fits.
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    checked: usize,

    /// Fit a million groups on this many threads, and print JSON. That runs in a process of its own.
    #[arg(long, hide = true)]
    million: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Herbicides and theophylline beside R. It needs --data.
    Published,
    /// Logistic curves and decays.
    Tuned,
    /// Three more formulas, which the speed was not tuned to.
    Aside,
    /// Groups with their own x values, and groups of flat noise.
    Designs,
    /// Harder formulas, for their answers.
    Varied,
    /// A million groups.
    Scale,
    /// Groups that share parameters.
    Shared,
    /// The command, from a file to each of its outputs.
    Command,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(threads) = arguments.million {
        return scale::measure(threads);
    }
    print_header("Groups");
    let (flags, mut targets) = (&arguments.flags, Targets::default());
    let wants = |part| {
        arguments.part.contains(&part)
            || arguments.part.is_empty() && (part != Part::Published || flags.data.is_some())
    };
    if wants(Part::Published) {
        published::run(flags, &mut targets)?;
    }
    let races = [
        (Part::Tuned, &TUNED[..], Design::Common),
        (Part::Aside, &ASIDE, Design::Common),
        (Part::Designs, &TUNED, Design::Own),
        (Part::Designs, &TUNED, Design::ThirdFlat),
    ];
    apart::race(
        races.into_iter().filter(|race| wants(race.0)).map(|race| (race.1, race.2)),
        &arguments,
        &mut targets,
    )?;
    if wants(Part::Varied) {
        apart::check(&VARIED, &arguments, &mut targets)?;
    }
    if wants(Part::Scale) {
        scale::run(&mut targets)?;
    }
    if wants(Part::Shared) {
        shared::run(&arguments, &mut targets)?;
    }
    if wants(Part::Command) {
        command::run()?;
    }
    targets.finish(flags)
}
