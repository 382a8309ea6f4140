//! `score` on CSV files of several shapes, beside a script that uses pandas and NumPy.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use stagefit_benches::{Flags, Table, Targets, duration, peers, time_once, workspace_root};

const LARGE: usize = 10_000_000;

#[derive(Clone, Copy)]
enum Shape {
    Short,
    Long,
    Dated,
}

pub fn run(stagefit: &Path, flags: &Flags, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(["File", "Rows", "stagefit", "MB", "pandas", "MB", "Speed-up"]);
    let path = workspace_root().join("target/score-benchmark.csv");
    for (name, shape, rows) in [
        ("3 decimals", Shape::Short, 100),
        ("3 decimals", Shape::Short, LARGE),
        ("17 digits", Shape::Long, LARGE),
        ("date and time, 3 decimals", Shape::Dated, LARGE),
    ] {
        write(&path, shape, rows)?;
        let mut command = Command::new(stagefit);
        command.args(["score", "--observed", "observed", "--predicted", "predicted", "--json"]);
        let ours = measure(command.arg(&path), if rows == LARGE { 1 } else { 50 })?;
        ensure!(ours.report["rows"] == rows, "stagefit lost rows");
        let mut cells = vec![name.into(), rows.to_string()];
        cells.extend(ours.cells());
        if flags.peers {
            let theirs = measure(peers::python_command("score.py")?.arg(&path), 1)?;
            for metric in ["cc", "rmse"] {
                let [a, b] = [&ours, &theirs].map(|run| run.report["scores"][metric].as_f64());
                ensure!(a.zip(b).is_some_and(|(a, b)| (a - b).abs() < 1e-9), "{metric} differs");
            }
            let speed_up = theirs.seconds / ours.seconds;
            cells.extend(theirs.cells().into_iter().chain([format!("{speed_up:.1}")]));
            if rows == LARGE {
                targets.at_least(format!("{name}: speed over pandas"), speed_up, 2.0);
                if let Some((ours, theirs)) = ours.megabytes.zip(theirs.megabytes) {
                    targets.at_most(format!("{name}: memory over pandas"), ours / theirs, 1.0);
                }
            }
        }
        table.row(cells);
    }
    fs::remove_file(path)?;
    println!("{table}");
    Ok(())
}

fn write(path: &Path, shape: Shape, rows: usize) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    writeln!(
        file,
        "{}observed,predicted",
        if matches!(shape, Shape::Dated) { "time," } else { "" }
    )?;
    for row in 0..rows {
        let y: f64 = random.random_range(-20.0..20.0);
        let x = y + random.random_range(-5.0..5.0);
        if matches!(shape, Shape::Dated) {
            let (minute, hour, day) = (row % 60, row / 60 % 24, row / 1440);
            let (year, month, day) = (2000 + day / 336, day / 28 % 12 + 1, day % 28 + 1);
            write!(file, "{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:00,")?;
        }
        match shape {
            Shape::Long => writeln!(file, "{y},{x}")?,
            Shape::Short | Shape::Dated => writeln!(file, "{y:.3},{x:.3}")?,
        }
    }
    Ok(file.flush()?)
}

struct Run {
    report: Value,
    seconds: f64,
    megabytes: Option<f64>,
}

impl Run {
    fn cells(&self) -> [String; 2] {
        [duration(self.seconds), self.megabytes.map_or(String::new(), |mb| format!("{mb:.0}"))]
    }
}

/// The best time of `repeats` runs and of a first one, which is watched for its memory.
fn measure(command: &mut Command, repeats: usize) -> Result<Run> {
    let (mut seconds, first) = time_once(|| -> Result<_> {
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let mut megabytes = None;
        loop {
            thread::sleep(Duration::from_millis(5));
            megabytes = peak_megabytes(child.id()).or(megabytes);
            if child.try_wait()?.is_some() {
                return Ok((child.wait_with_output()?, megabytes));
            }
        }
    });
    let (output, megabytes) = first?;
    ensure!(output.status.success(), "{command:?} failed");
    for _ in 0..repeats {
        let (again, output) = time_once(|| command.output());
        ensure!(output?.status.success(), "{command:?} failed");
        seconds = seconds.min(again);
    }
    Ok(Run { report: serde_json::from_slice(&output.stdout)?, seconds, megabytes })
}

/// A running process's peak resident memory, on Linux.
fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}
