//! The reference fits in `problems/lab.json`, and how far ours lie from them.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use stagefit::{Errors, Fit, FitTask, Job, Table};

use crate::Targets;

/// The relative difference within which three digits agree.
const THREE_DIGITS: f64 = 1e-3;

/// Each problem in the data `folder`, with its table.
pub fn problems(folder: Option<&Path>) -> Result<Vec<(Value, Table)>> {
    let folder = folder.context("this part needs --data")?;
    let all: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("problems/lab.json"))?)?;
    let with_table = |problem: Value| {
        let table = Table::open(folder.join("data/lab").join(text(&problem["file"])))?;
        Ok((problem, table))
    };
    all.into_iter().map(with_table).collect()
}

/// A `problem`'s job with textbook errors, and the column of its groups if it has one.
pub fn job<'a>(
    problem: &'a Value,
    table: &'a Table,
) -> Result<(Job<'a, FitTask>, Option<&'a str>)> {
    let (mut job, mut by) =
        (stagefit::fit(table, text(&problem["formula"])).errors(Errors::Independent), None);
    for pair in problem["args"].as_array().context("no args")?.chunks(2) {
        match (text(&pair[0]), text(&pair[1])) {
            ("--where", condition) => job = job.filter(condition),
            ("--noise", kind) => job = job.noise(kind.parse()?),
            ("--by", column) => by = Some(column),
            _ => bail!("no translation for {pair:?}"),
        }
    }
    Ok((job, by))
}

/// Records how far a least-squares `problem`'s fit, or those of its groups, lie from R's.
pub fn compare(problem: &Value, table: &Table, targets: &mut Targets) -> Result<()> {
    let (name, mut found) = (text(&problem["name"]), Differences::default());
    match job(problem, table)? {
        (job, None) => found.add(&job.run()?, problem)?,
        (job, Some(column)) => {
            let groups = job.run_by([column])?;
            for (label, reference) in entries(&problem["groups"]) {
                let fit = groups.get(&[label]).and_then(|group| group.fit().ok());
                found.add(&*fit.context("a group has no fit")?, reference)?;
            }
        }
    }
    targets.at_most(format!("{name}: interval ends from R's, in errors"), worst(found.ends), 0.01);
    targets.at_most(format!("{name}: other figures, relative"), worst(found.figures), THREE_DIGITS);
    Ok(())
}

#[derive(Default)]
struct Differences {
    ends: Vec<f64>,
    figures: Vec<f64>,
}

impl Differences {
    fn add(&mut self, fit: &Fit, reference: &Value) -> Result<()> {
        let mut compare = |ours: Option<f64>, theirs: &Value| {
            self.figures.push(ours.map_or(f64::NAN, |ours| (ours / number(theirs) - 1.0).abs()));
        };
        for (name, theirs) in entries(&reference["parameters"]) {
            let ours = fit.parameter(name)?;
            compare(Some(ours.value), &theirs["value"]);
            compare(ours.stderr, &theirs["stderr"]);
            for (at, end) in
                <[f64; 2]>::from(ours.interval.context("no interval")?).into_iter().enumerate()
            {
                self.ends.push(match &theirs["profile95"][at] {
                    Value::Null if end.is_infinite() => 0.0,
                    known => (end - number(known)).abs() / number(&theirs["stderr"]),
                });
            }
        }
        for (name, theirs) in entries(&reference["derived"]) {
            compare(
                fit.derived.iter().find(|own| own.0 == *name).and_then(|own| own.1.stderr),
                &theirs["stderr"],
            );
        }
        let mut limits = |band: Option<stagefit::Band>, theirs: &Value| {
            compare(band.as_ref().map(|band| band.lower[0]), &theirs[0]);
            compare(band.as_ref().map(|band| band.upper[0]), &theirs[1]);
        };
        for band in reference["bands"].as_array().into_iter().flatten() {
            let table = Table::from_columns([("conc", [number(&band["conc"])])])?;
            let ours = fit.saved().bands(&table, None, None)?;
            limits(ours.interval, &band["conf95"]);
            limits(ours.prediction_interval, &band["pred95"]);
        }
        if let Some(inverse) = reference.get("inverse") {
            let table = Table::from_columns([("density", [number(&inverse["density"])])])?;
            let ours = fit.saved().solve(&table, "conc", None, None)?;
            limits(ours.interval, &inverse["interval95"]);
            compare(Some(ours.values[0]), &inverse["conc"]);
        }
        Ok(())
    }
}

/// A JSON string, or an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON number, or NaN.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// The keys and values of a JSON object.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The largest, or NaN if any is.
pub fn worst(differences: Vec<f64>) -> f64 {
    differences.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
