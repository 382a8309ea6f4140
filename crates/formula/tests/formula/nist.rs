//! NIST's certified nonlinear regressions.

use formula::{Formula, FormulaModel};
use search::{Fit, Metric, Parameter};
use serde_json::Value;

fn problems() -> Vec<Value> {
    serde_json::from_str(&crate::data("nist.json")).unwrap()
}

fn model(problem: &Value, start: Option<&Value>) -> FormulaModel {
    let text = |key: &str| problem[key].as_str().unwrap();
    let table = crate::data(&format!("nist/{}.csv", text("name")));
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    let columns = Vec::from_iter(
        (0..rows[0].len())
            .map(|at| Vec::from_iter(rows[1..].iter().map(|row| row[at].parse().unwrap()))),
    );
    let formula = Formula::parse(&format!("{} ~ {}", text("response"), text("formula"))).unwrap();
    let bound = rows[0]
        .iter()
        .zip(&columns)
        .fold(formula.bind(), |bound, (name, column)| bound.column(name, column));
    let starts = start.into_iter().flat_map(|start| start.as_object().unwrap());
    starts
        .fold(bound, |bound, (name, value)| {
            bound.parameter(Parameter::free(name).start(value.as_f64().unwrap()))
        })
        .build()
        .unwrap()
}

fn is_certified(problem: &Value, fit: &Fit) -> bool {
    let squares = fit.train.get(Metric::Mse).unwrap() * fit.train.rows() as f64;
    let certified = problem["rss"].as_f64().unwrap();
    (squares - certified).abs() <= 1e-8 * certified + 1e-24
}

fn digits(found: f64, certified: &Value) -> f64 {
    -(found / certified.as_f64().unwrap() - 1.0).abs().max(1e-11).log10()
}

#[test]
fn every_problem_is_solved_with_no_starts() {
    for problem in problems() {
        let model = model(&problem, None);
        for seed in 0..3 {
            let fit = model.search().seed(seed).run().unwrap();
            assert!(is_certified(&problem, &fit), "{} with seed {seed}", problem["name"]);
            // Red noise could give ENSO's two slow cycles.
            let is_expected = |warning: &search::Warning| {
                problem["name"] == "ENSO" && matches!(warning, search::Warning::Faint { .. })
            };
            assert!(fit.warnings.iter().all(is_expected), "{}: {fit}", problem["name"]);
            assert!(
                fit.account.evaluations < 60_000,
                "{}: {}",
                problem["name"],
                fit.account.evaluations
            );
        }
    }
}

#[test]
fn the_official_starts_give_the_certified_digits() {
    let mut worst_digits = Vec::new();
    for problem in problems() {
        for start in problem["starts"].as_array().unwrap() {
            let fit = model(&problem, Some(start)).search().run().unwrap();
            assert!(is_certified(&problem, &fit), "{}", problem["name"]);
            worst_digits.push(
                fit.parameters
                    .iter()
                    .map(|p| digits(p.value, &problem["params"][&p.name]))
                    .fold(11.0, f64::min),
            );
            // Lanczos1's residuals are rounding errors, and its standard errors scale with them.
            for p in fit.parameters.iter().filter(|_| problem["name"] != "Lanczos1") {
                assert!(
                    digits(p.stderr_independent.unwrap(), &problem["stderr"][&p.name]) > 6.0,
                    "{} {p:?}",
                    problem["name"]
                );
            }
        }
    }
    assert_eq!(worst_digits.len(), 54);
    assert!(worst_digits.iter().all(|&digits| digits > 7.0), "{worst_digits:?}");
    assert!(worst_digits.iter().sum::<f64>() / 54.0 >= 9.4, "{worst_digits:?}");
}
