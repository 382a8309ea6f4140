//! `inspect`, with no flags, against the known reading of each published file.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use stagefit_benches::{Table, Targets};

/// A series in `expected.csv`.
#[derive(Deserialize)]
struct Series {
    file: String,
    column: String,
    rows: u64,
    kept: u64,
    missing: u64,
    mean: f64,
    min: f64,
    max: f64,
    note: String,
}

pub fn run(stagefit: &Path, folder: &Path, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(["File", "Column", "Result"]);
    let mut wrong = 0;
    for series in csv::Reader::from_path(folder.join("expected.csv"))?.deserialize() {
        let series: Series = series?;
        let path = folder.join(&series.file);
        let output = Command::new(stagefit).args(["inspect", "--json"]).arg(path).output()?;
        let (result, is_right) = if output.status.success() {
            let matches = series.matches(&serde_json::from_slice(&output.stdout)?)?;
            (if matches { "matches" } else { "DIFFERS" }, matches)
        } else {
            // A refusal is right only if it names what the file's note says is hard about it.
            let message = String::from_utf8_lossy(&output.stderr).replace('-', " ");
            let is_named = |cause| series.note.contains(cause) && message.contains(cause);
            let named = ["two tables", "fixed width"].into_iter().any(is_named);
            (if named { "refused, with the cause" } else { "REFUSED" }, named)
        };
        wrong += u32::from(!is_right);
        table.row([&series.file, &series.column, result]);
    }
    println!("{table}");
    targets.at_most("published series misread", wrong.into(), 0.0);
    Ok(())
}

impl Series {
    fn matches(&self, report: &Value) -> Result<bool> {
        let columns = report["columns"].as_array().context("no columns in the report")?;
        let named = |name: &str| columns.iter().find(|column| column["name"] == name);
        let number = self.column.split(' ').next().and_then(|word| word.parse::<usize>().ok());
        let numbered = || columns.get(number?.checked_sub(1)?);
        let Some(column) = named(&self.column).or_else(numbered).or_else(|| named("value")) else {
            return Ok(false);
        };
        let is_close = |mean: f64| (mean - self.mean).abs() <= 1e-10 * self.mean.abs();
        Ok(report["rows"] == self.rows
            && column["present"] == self.kept
            && column["missing"] == self.missing
            && column["min"] == self.min
            && column["max"] == self.max
            && column["mean"].as_f64().is_some_and(is_close))
    }
}
