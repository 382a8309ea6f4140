//! `cargo xtask bench fit`: formulas fitted from no starting values, beside other optimizers.

mod evaluation;
mod long;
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

    /// For `long` and `growth`, which measure each fit in a process of its own.
    #[arg(long, hide = true, num_args = 3, value_names = ["CURVE", "ROWS", "THREADS"])]
    long_case: Vec<usize>,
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
    /// From 2,000 rows to a million, beside SciPy and NumPy.
    Long,
    /// Ten million rows, two threads and memory.
    Growth,
}

fn main() -> Result<()> {
    let Arguments { rules, part: parts, long_case } = Arguments::parse();
    if let [curve, rows, threads] = long_case[..] {
        return long::print_case(curve, rows, threads);
    }
    let has_data = rules.flags.data.is_some();
    let by_default = |part: &Part| {
        has_data
            || matches!(
                part,
                Part::Nist | Part::Local | Part::Evaluation | Part::Long | Part::Growth
            )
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
            Part::Long => long::race(&rules.flags, &mut targets),
            Part::Growth => long::growth(&mut targets),
        }?;
    }
    targets.finish(&rules.flags)
}
