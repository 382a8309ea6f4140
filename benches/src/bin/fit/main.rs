//! `cargo xtask bench fit`: formulas fitted from no starting values, beside other optimizers.

mod evaluation;
mod growth;
mod nist;
mod sines;
mod threads;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use stagefit_benches::contest::Rules;
use stagefit_benches::{Targets, print_header};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    rules: Rules,

    /// Run only these parts. Otherwise all run that --data allows.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,

    /// For `growth`, which measures each fit in a process of its own.
    #[arg(long, hide = true, num_args = 2, value_names = ["CURVE", "ROWS"])]
    growth_case: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// NIST's certified answers. Times nothing.
    Nist,
    /// The best known sums of sinusoids. Times nothing, and needs --data.
    Optima,
    /// Time until the default plan returns, beside prewhitening. Needs --data.
    Prewhitening,
    /// Time to a target, beside general optimizers. Needs --data, and minutes with --peers.
    Optimizers,
    /// One local fit of each NIST problem.
    Local,
    /// One sinusoid and its score.
    Evaluation,
    /// Two threads against one. Needs --data.
    Threads,
    /// Time and memory from 100,000 rows to a million.
    Growth,
}

fn main() -> Result<()> {
    let Arguments { rules, part: parts, growth_case } = Arguments::parse();
    if let [curve, rows] = growth_case[..] {
        return growth::print_case(curve, rows);
    }
    let has_data = rules.flags.data.is_some();
    let by_default = |part: &Part| {
        has_data || matches!(part, Part::Nist | Part::Local | Part::Evaluation | Part::Growth)
    };
    let all = Part::value_variants().iter().copied().filter(by_default).collect();
    let mut targets = Targets::default();
    print_header("Fitting formulas");
    for part in if parts.is_empty() { all } else { parts } {
        match part {
            Part::Nist => nist::check_answers(&rules, &mut targets),
            Part::Optima => sines::check_optima(&rules, &mut targets),
            Part::Prewhitening => sines::race_prewhitening(&rules, &mut targets),
            Part::Optimizers => sines::race_optimizers(&rules, &mut targets),
            Part::Local => nist::time_local_fits(&rules, &mut targets),
            Part::Evaluation => evaluation::run(&mut targets),
            Part::Threads => threads::run(&rules, &mut targets),
            Part::Growth => growth::run(&mut targets),
        }?;
    }
    targets.finish(&rules.flags)
}
