//! The special functions that sit in hot loops, beside SciPy's. With `--data`, also the fits of
//! peaks that need them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use formula::Formula;
use search::{Metric, Model};
use serde_json::Value;
use stagefit_benches::{Flags, Table, Targets, duration, peers, print_header, time, time_once};

/// In the order of the peer's script, where `a` is 1.1.
const FORMULAS: [&str; 3] = ["erf(a*x)", "erfc(a*x)", "voigt(x, a, 0.5)"];
const ROWS: u32 = 10_000;
const SEEDS: u64 = 3;
/// The share by which a right fit's sum of squares may exceed its reference.
const SLACK: f64 = 1e-4;

fn main() -> Result<()> {
    let flags = Flags::from_command_line();
    print_header("Special functions");
    let x = Vec::from_iter((0..ROWS).map(|row| 12.0 * f64::from(row) / f64::from(ROWS) - 4.0));
    let scipy: Vec<(f64, f64)> =
        if flags.peers { peers::python("functions.py", &x)? } else { Vec::new() };
    let each = |seconds: f64| duration(seconds / f64::from(ROWS));
    let mut table = Table::new(["Formula", "stagefit", "SciPy"]);
    for (at, text) in FORMULAS.into_iter().enumerate() {
        let model = Formula::parse(text)?.bind().column("x", &x).build_without_response()?;
        let (mut instance, mut out, mut a) = (model.instance(), vec![0.0; x.len()], 1.1);
        // A model keeps its columns until a parameter changes.
        let seconds = time(|| {
            a = f64::next_up(a);
            instance.predict(&[a], &mut out)
        });
        let (sum, peer) = (model.predict(&[1.1])?.iter().sum::<f64>(), scipy.get(at));
        ensure!(peer.is_none_or(|peer| (sum / peer.1 - 1.0).abs() < 1e-11), "{text} differs");
        table.row([text.into(), each(seconds), peer.map_or(String::new(), |peer| each(peer.0))]);
    }
    println!("For each of {ROWS} values from -4 to 8:\n\n{table}");
    let mut targets = Targets::default();
    flags.data.iter().try_for_each(|folder| peaks(folder, &mut targets))?;
    targets.finish(&flags)
}

fn peaks(folder: &Path, targets: &mut Targets) -> Result<()> {
    for (set, call, key) in [("outside", "erfc(", "rss"), ("lab", "voigts(", "chisqr")] {
        let list = std::fs::read(folder.join(format!("problems/{set}.json")))?;
        for problem in serde_json::from_slice::<Vec<Value>>(&list)? {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let [name, file, formula] = ["name", "file", "formula"].map(|key| text(&problem[key]));
            let Some(reference) = problem[key].as_f64().filter(|_| formula.contains(call)) else {
                continue;
            };
            let table = stagefit::Table::open(folder.join("data").join(set).join(file))?;
            let sigma = text(&problem["args"][1]);
            let weight: f64 = table.column(&sigma)?.values()?.iter().map(|s| s.powi(-2)).sum();
            let (mut worst, mut slowest) = (0f64, 0f64);
            for seed in 0..SEEDS {
                let job = stagefit::fit(&table, &formula).sigma(&*sigma).seed(seed);
                let (seconds, fit) = time_once(|| job.run());
                let squares = weight * fit?.train.get(Metric::Mse).context("the fit has no MSE")?;
                (worst, slowest) = (worst.max(squares / reference), slowest.max(seconds));
            }
            targets.at_most(format!("{name}: χ² over its reference"), worst, 1.0 + SLACK);
            targets.at_most(format!("{name}: seconds"), slowest, 2.0);
        }
    }
    Ok(())
}
