//! Textbook errors, intervals and bands beside R's, and likelihood fits beside their references.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use stagefit::{Errors, Fit, Table};
use stagefit_benches::Targets;

use crate::Arguments;

/// The standard errors within which each likelihood fit must lie of its reference.
const LIKELIHOODS: [(&str, f64); 3] =
    [("fluorescence", 0.1), ("theophylline_proportional", 1.0), ("phones", 2.0)];
/// The relative difference within which three digits agree.
const THREE_DIGITS: f64 = 1e-3;

pub fn run(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let folder = arguments.flags.data.as_ref().context("this part needs --data")?;
    let problems: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("problems/lab.json"))?)?;
    for problem in problems.iter().filter(|problem| arguments.wants(text(&problem["name"]))) {
        let name = text(&problem["name"]);
        if let Some((_, limit)) = LIKELIHOODS.iter().find(|own| own.0 == name) {
            let fit = fit(folder, problem, None)?;
            let apart = entries(&problem["parameters"]).map(|(name, theirs)| {
                Ok((fit.parameter(name)?.value - number(&theirs["value"])).abs()
                    / number(&theirs["stderr"]))
            });
            let apart = apart.collect::<Result<Vec<_>>>()?;
            targets.at_most(format!("{name}: errors from its reference"), worst(apart), *limit);
        } else if problem["groups"].is_object() || problem["rss"].is_number() {
            let mut found = Differences::default();
            if problem["rss"].is_number() {
                found.add(&fit(folder, problem, None)?, problem)?;
            }
            for (group, reference) in entries(&problem["groups"]) {
                found.add(&fit(folder, problem, Some(group))?, reference)?;
            }
            targets.at_most(
                format!("{name}: interval ends from R's, in errors"),
                worst(found.ends),
                0.01,
            );
            targets.at_most(
                format!("{name}: other figures, relative"),
                worst(found.figures),
                THREE_DIGITS,
            );
        }
    }
    Ok(())
}

fn fit(folder: &Path, problem: &Value, group: Option<&str>) -> Result<Fit> {
    let table = Table::open(folder.join("data/lab").join(text(&problem["file"])))?;
    let mut job =
        stagefit::fit(&table, spelled_out(text(&problem["formula"]))).errors(Errors::Independent);
    for pair in problem["args"].as_array().context("no args")?.chunks(2) {
        job = match (text(&pair[0]), text(&pair[1]), group) {
            ("--where", condition, _) => job.filter(condition),
            ("--noise", kind, _) => job.noise(kind.parse()?),
            ("--by", column, Some(group)) => job.filter(&*format!("{column} == {group}")),
            _ => bail!("no translation for {pair:?}"),
        };
    }
    Ok(job.run()?)
}

/// A formula with a parameter for each of two herbicides, by conditions.
fn spelled_out(formula: &str) -> String {
    ["ec50", "hill"].iter().fold(formula.into(), |formula: String, name| {
        let [first, second] = ["Glyphosate", "Bentazone"].map(|own| format!("`{name}[{own}]`"));
        let either = format!("if(Herbicide == \"Glyphosate\", {first}, {second})");
        let formula = formula.replace(&format!("{name}[Herbicide]"), &either);
        let formula = formula.replace(&format!("{name}[\"Glyphosate\"]"), &first);
        formula.replace(&format!("{name}[\"Bentazone\"]"), &second)
    })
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

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The largest, or NaN if any is.
fn worst(differences: Vec<f64>) -> f64 {
    differences.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
