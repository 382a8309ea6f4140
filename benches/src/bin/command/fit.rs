//! `fit` from start to exit, beside a script that uses SciPy and is given starting values.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use stagefit_benches::{Flags, Table, Targets, duration, peers, time_once, workspace_root};

const SMALL: usize = 2_000;

pub fn run(stagefit: &Path, flags: &Flags, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(["Rows", "stagefit fit", "SciPy script", "Speed-up"]);
    let path = workspace_root().join("target/fit-benchmark.csv");
    for rows in [10, SMALL, 1_000_000] {
        write(&path, rows)?;
        let mut command = Command::new(stagefit);
        command.args(["fit", "--model", "a*exp(-k*x) + c", "--json"]).arg(&path);
        let (ours, report) = best_of(if rows > SMALL { 3 } else { 30 }, &mut command)?;
        let k = report["parameters"]["k"]["value"].as_f64().unwrap_or(f64::NAN);
        ensure!((k - 0.7).abs() < 0.05, "stagefit found k = {k}");
        let mut cells = vec![rows.to_string(), duration(ours)];
        if flags.peers {
            let (theirs, report) = best_of(3, peers::python_command("curve_fit.py")?.arg(&path))?;
            ensure!(report["k"].as_f64().is_some_and(|peer| (peer - k).abs() < 1e-6), "k differs");
            cells.extend([duration(theirs), format!("{:.1}", theirs / ours)]);
            if rows <= SMALL {
                targets.at_least(
                    format!("fit of {rows} rows: speed over SciPy"),
                    theirs / ours,
                    20.0,
                );
            }
        }
        table.row(cells);
    }
    fs::remove_file(path)?;
    println!("{table}");
    Ok(())
}

fn write(path: &Path, rows: usize) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    writeln!(file, "x,y")?;
    for row in 0..rows {
        let x = 6.0 * row as f64 / rows as f64;
        let y = 5.0 * (-0.7 * x).exp() + 2.0 + random.random_range(-0.05..0.05);
        writeln!(file, "{x:.6},{y:.4}")?;
    }
    Ok(file.flush()?)
}

/// The best time of `repeats` runs, and the JSON that the last one printed.
fn best_of(repeats: usize, command: &mut Command) -> Result<(f64, Value)> {
    let (mut best, mut printed) = (f64::INFINITY, Vec::new());
    for _ in 0..repeats {
        let (seconds, output) = time_once(|| command.output());
        let output = output?;
        ensure!(output.status.success(), "{command:?} failed");
        (best, printed) = (best.min(seconds), output.stdout);
    }
    Ok((best, serde_json::from_slice(&printed)?))
}
