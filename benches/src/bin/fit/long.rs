//! Fits of long series from no start, beside SciPy from near the answer and NumPy's `lstsq`.

use std::f64::consts::TAU;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use stagefit_benches::contest::geometric_mean;
use stagefit_benches::problems::planted::{Curve, NOISE, Outcome, Twist};
use stagefit_benches::{Flags, Table, Targets, duration, isolated, peers};

const MILLION: usize = 1_000_000;
/// The lengths of series, each with the speed that is wanted over SciPy.
const LENGTHS: [(usize, f64); 3] = [(2000, 2.0), (20_000, 2.0), (MILLION, 4.0)];
const LIMIT: Duration = Duration::from_secs(60);
/// Both sides keep the best of this many runs.
const RUNS: usize = 3;
const KNOWN_PERIODS: usize = 24;

/// A curve, and its parameters' true values.
struct Case {
    curve: Curve,
    truth: Vec<(&'static str, f64)>,
}

fn cases() -> Vec<Case> {
    let case = |name, formula, range, truth: &[(&'static str, f64)], curve: fn(f64) -> f64| Case {
        curve: Curve::new(name, (formula, truth.len()), range, curve),
        truth: truth.into(),
    };
    let harmonics = Case { curve: Curve::harmonics(KNOWN_PERIODS), truth: Vec::new() };
    vec![
        case("decay", "c + a*exp(-k*x)", [0.0, 8.0], &[("c", 1.0), ("a", 4.0), ("k", 0.7)], |x| {
            1.0 + 4.0 * (-0.7 * x).exp()
        }),
        case(
            "two decays",
            "c + a*exp(-k*x) + b*exp(-m*x)",
            [0.0, 12.0],
            &[("c", 0.5), ("a", 4.0), ("k", 2.0), ("b", 1.5), ("m", 0.3)],
            |x| 0.5 + 4.0 * (-2.0 * x).exp() + 1.5 * (-0.3 * x).exp(),
        ),
        case(
            "two peaks",
            "c + a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)",
            [0.0, 10.0],
            &[("c", 1.0), ("a", 4.0), ("m", 3.0), ("s", 1.0), ("b", 2.0), ("n", 6.0), ("t", 0.7)],
            |x| 1.0 + 4.0 * (-(x - 3.0).powi(2)).exp() + 2.0 * (-((x - 6.0) / 0.7).powi(2)).exp(),
        ),
        case(
            "dose response",
            "low + (top - low)/(1 + (x/mid)^hill)",
            [0.01, 20.0],
            &[("low", 120.0), ("top", 8400.0), ("mid", 3.1), ("hill", 1.8)],
            |x| 120.0 + 8280.0 / (1.0 + (x / 3.1).powf(1.8)),
        ),
        case(
            "resonance",
            "c + a/((x - f)^2 + g^2)",
            [0.0, 100.0],
            &[("c", 0.9), ("a", -40.0), ("f", 43.0), ("g", 8.0)],
            |x| 0.9 - 40.0 / ((x - 43.0).powi(2) + 64.0),
        ),
        case(
            "ringdown",
            "c + a*exp(-x/tau)*sin(w*x + p)",
            [0.0, 20.0],
            &[("c", 1.65), ("a", 0.4), ("tau", 11.0), ("w", 0.87), ("p", 0.6)],
            |x| 1.65 + 0.4 * (-x / 11.0).exp() * (0.87 * x + 0.6).sin(),
        ),
        case(
            "two sines",
            "c + a*sin(2*pi*f*x + p) + b*sin(2*pi*g*x + q)",
            [0.0, 10.0],
            &[("c", 7.0), ("a", 1.0), ("f", 0.31), ("p", 1.0), ("b", 0.6), ("g", 0.74), ("q", 2.0)],
            |x| 7.0 + (TAU * 0.31 * x + 1.0).sin() + 0.6 * (TAU * 0.74 * x + 2.0).sin(),
        ),
        Case { curve: Curve::sines(8), truth: Vec::new() },
        harmonics,
    ]
}

pub fn race(flags: &Flags, targets: &mut Targets) -> Result<()> {
    let lengths = LENGTHS.map(|(rows, _)| format!("{rows} rows"));
    let mut table = Table::new(["Model".into()].into_iter().chain(lengths));
    let (mut leads, mut failures) = (LENGTHS.map(|_| Vec::new()), 0);
    let cases = cases();
    for (index, Case { curve, truth }) in cases.iter().enumerate() {
        let is_linear = index + 1 == cases.len();
        let mut row = vec![curve.name.clone()];
        for ((rows, _), leads) in LENGTHS.into_iter().zip(&mut leads) {
            let ours = measure(index, rows, 1, RUNS)?.seconds;
            let periods = Vec::from_iter((1..=KNOWN_PERIODS).map(|k| 360.0 / k as f64));
            let job = json!({
                "formula": curve.formula, "truth": truth, "periods": is_linear.then_some(periods),
                "range": curve.range, "rows": rows, "noise": NOISE, "runs": RUNS,
            });
            let has_peer = flags.peers && (is_linear || !truth.is_empty());
            let theirs: Option<f64> = if has_peer { peers::python("long.py", &job)? } else { None };
            failures += usize::from(has_peer && theirs.is_none());
            match theirs.map(|theirs| theirs / ours) {
                Some(lead) if !is_linear => leads.push(lead),
                Some(lead) if rows == MILLION => {
                    targets.at_least("Known periods: speed over lstsq", lead, 15.0)
                }
                _ => {}
            }
            let lead = theirs.map_or(String::new(), |theirs| format!(", {:.1}×", theirs / ours));
            row.push(duration(ours) + &lead);
        }
        table.row(row);
    }
    for ((rows, wanted), leads) in LENGTHS.into_iter().zip(leads).filter(|(_, own)| !own.is_empty())
    {
        let mean = geometric_mean(&leads);
        targets.at_least(format!("{rows} rows: speed over SciPy, geometric mean"), mean, wanted);
    }
    println!("### Long series\n");
    println!(
        "Whole fits on one thread, and their speed over the peer's. SciPy failed {failures}.\n\n{table}"
    );
    Ok(())
}

pub fn growth(targets: &mut Targets) -> Result<()> {
    let mut table =
        Table::new(["Model", "A million rows", "Ten million", "Two threads", "Memory, in columns"]);
    let is_chosen =
        |name: &str| ["two decays", "ringdown", "8 sines", "24 harmonics"].contains(&name);
    for (index, Case { curve, .. }) in
        cases().iter().enumerate().filter(|(_, own)| is_chosen(&own.curve.name))
    {
        let (name, one) = (&curve.name, measure(index, MILLION, 1, RUNS)?);
        let (longer, two) =
            (measure(index, 10 * MILLION, 1, 1)?, measure(index, MILLION, 2, RUNS)?);
        let (growth, speed) = (longer.seconds / one.seconds, one.seconds / two.seconds);
        targets.at_most(format!("{name}: growth in time over ten times the rows"), growth, 12.0);
        targets.at_least(format!("{name}: speed on two threads"), speed, 1.7);
        // The model's own copies of x and y count as the data.
        let columns = longer.memory.map_or(f64::NAN, |bytes| bytes / (80 * MILLION) as f64 - 2.0);
        targets.at_most(format!("{name}: memory beyond the data, in columns"), columns, 3.0);
        let figures = [format!("{growth:.1}×"), format!("{speed:.2}×"), format!("{columns:.1}")];
        table.row([name.clone(), duration(one.seconds)].into_iter().chain(figures));
    }
    println!(
        "### Growth\n\nTime on ten times the rows, speed on two threads, and memory beyond the data.\n\n{table}"
    );
    Ok(())
}

/// The quickest of some `runs`, each in a fresh process.
fn measure(case: usize, rows: usize, threads: usize, runs: usize) -> Result<Outcome> {
    let arguments = ["--long-case".into(), case.to_string(), rows.to_string(), threads.to_string()];
    let run = |_| {
        let outcome: Option<Outcome> = isolated::run(&arguments, LIMIT)?;
        let outcome = outcome.with_context(|| format!("{rows} rows took over {LIMIT:?}"))?;
        ensure!(outcome.is_right, "{}: a wrong fit on {rows} rows", cases()[case].curve.name);
        Ok(outcome)
    };
    let outcomes = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
    outcomes.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("no runs")
}

pub fn print_case(case: usize, rows: usize, threads: usize) -> Result<()> {
    let Case { curve, .. } = cases().into_iter().nth(case).context("there is no such case")?;
    println!("{}", serde_json::to_string(&curve.fit(rows, Twist::Threads(threads), LIMIT)?)?);
    Ok(())
}
