//! `cargo xtask bench scale`: whole fits of planted curves through the Rust API, from 10 rows to a
//! million and from 1 parameter to 200, to show where the time goes out of proportion.

mod curves;

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use metrics_core::{Backend, Metric};
use search::Likelihood;
use stagefit_benches::problems::planted::{Curve, Outcome, Twist};
use stagefit_benches::{Flags, Table, Targets, duration, isolated, print_header};

/// The most cells that a case's Jacobian may have: 800 MB.
const MAX_CELLS: usize = 100_000_000;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,

    /// Run only these parts.
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,

    /// Run only the cases whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,

    /// The lengths of series to fit.
    #[arg(long, value_delimiter = ',', default_values_t = [10, 2000, 1_000_000])]
    rows: Vec<usize>,

    /// Each search's time limit. A fit that goes on for twice as long is stopped from outside.
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    limit: u64,

    /// Fit only the case with this name, and print JSON. Each case runs in a process of its own.
    #[arg(long, hide = true)]
    case: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Small formulas from many fields.
    Formulas,
    /// Families of models with up to 200 parameters.
    Parameters,
    /// Weights, gaps, uneven times, holdouts and the AVX2 backend.
    Options,
    /// Each objective.
    Objectives,
    /// Each kind of noise.
    Noise,
}

struct Case {
    name: String,
    curve: Curve,
    twist: Twist,
}

#[derive(Default)]
struct Tally {
    wrong: u32,
    late: u32,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let limit = Duration::from_secs(arguments.limit);
    if let Some(name) = &arguments.case {
        let mut all = Part::value_variants().iter().flat_map(|part| part.cases());
        let case = all.find(|case| case.name == *name).context("there is no such case")?;
        let outcome = case.curve.fit(arguments.rows[0], case.twist, limit)?;
        println!("{}", serde_json::to_string(&outcome)?);
        return Ok(());
    }
    print_header("Speed at every size");
    println!("Time and evaluations from the formula's text to the assessed fit, on one thread.");
    println!("A fit is wrong if it scores worse than the curve that was planted.\n");
    let mut tally = Tally::default();
    for part in if arguments.part.is_empty() { Part::value_variants() } else { &arguments.part } {
        let lengths = arguments.rows.iter().map(|rows| format!("{rows} rows"));
        let mut table = Table::new(["Case".into(), "Parameters".into()].into_iter().chain(lengths));
        for case in part.cases().iter().filter(|case| case.name.contains(&arguments.only)) {
            let cells = arguments.rows.iter().map(|&rows| case.measure(rows, limit, &mut tally));
            table.row(
                [case.name.clone(), case.curve.parameters.to_string()].into_iter().chain(cells),
            );
        }
        println!("### {part:?}\n\n{table}");
    }
    let mut targets = Targets::default();
    targets.at_most("Wrong or failed fits", f64::from(tally.wrong), 0.0);
    targets.at_most(
        format!("Fits that ran into the limit of {limit:?}"),
        f64::from(tally.late),
        0.0,
    );
    targets.finish(&arguments.flags)
}

impl Part {
    fn cases(self) -> Vec<Case> {
        let plain = |curve: Curve| Case { name: curve.name.clone(), curve, twist: Twist::Plain };
        let twisted = |curve: Curve, label: &str, twist| Case {
            name: format!("{}, {label}", curve.name),
            curve,
            twist,
        };
        match self {
            Self::Formulas => curves::formulas().into_iter().map(plain).collect(),
            Self::Parameters => curves::families().into_iter().map(plain).collect(),
            Self::Options => {
                let avx2 = Backend::available().into_iter().find(|each| each.name() == "avx2");
                let mut twists = vec![
                    ("plain", Twist::Plain),
                    ("weights", Twist::Weights),
                    ("gaps", Twist::Gaps),
                    ("uneven", Twist::Uneven),
                    ("holdout", Twist::Holdout),
                ];
                twists.extend(avx2.map(|backend| ("AVX2", Twist::Backend(backend))));
                let cases = |curve: fn() -> Curve| {
                    twists.iter().map(move |&(label, twist)| twisted(curve(), label, twist))
                };
                [curves::dose_response, Curve::ringdown, || Curve::sines(4)]
                    .into_iter()
                    .flat_map(cases)
                    .collect()
            }
            Self::Objectives => Metric::ALL
                .into_iter()
                .filter(|metric| metric.direction().is_some())
                .map(|metric| {
                    // EMC needs data that change sign, and the relative errors need data that do not.
                    let curve = if metric == Metric::Emc {
                        Curve::ringdown_about(0.0)
                    } else {
                        Curve::ringdown()
                    };
                    twisted(curve, metric.name(), Twist::Objective(metric))
                })
                .collect(),
            Self::Noise => {
                let case = |likelihood: Likelihood| {
                    let twist = if likelihood == Likelihood::Normal {
                        Twist::Plain
                    } else {
                        Twist::Noise(likelihood)
                    };
                    let top = if likelihood == Likelihood::Binomial { 0.9 } else { 90.0 };
                    twisted(curves::recovery(top), &likelihood.to_string(), twist)
                };
                Likelihood::ALL.map(case).into()
            }
        }
    }
}

impl Case {
    /// Runs the case, and describes it for a table. A size that makes no sense is left blank.
    fn measure(&self, rows: usize, limit: Duration, tally: &mut Tally) -> String {
        if rows < 2 * self.curve.parameters || rows * self.curve.parameters > MAX_CELLS {
            return String::new();
        }
        let arguments = [
            format!("--case={}", self.name),
            format!("--rows={rows}"),
            format!("--limit={}", limit.as_secs()),
        ];
        // The extra seconds are for planting the curve.
        match isolated::run(&arguments, 2 * limit + Duration::from_secs(2)) {
            Ok(Some(Outcome { seconds, evaluations, is_right, is_late, .. })) => {
                tally.late += u32::from(is_late);
                tally.wrong += u32::from(!is_right);
                let wrong = if is_right { "" } else { "WRONG, " };
                let late = if is_late { "LATE, " } else { "" };
                format!("{wrong}{late}{} ({evaluations})", duration(seconds))
            }
            Ok(None) => {
                tally.late += 1;
                "STOPPED".into()
            }
            Err(error) => {
                eprintln!("{error}");
                tally.wrong += 1;
                "FAILED".into()
            }
        }
    }
}
