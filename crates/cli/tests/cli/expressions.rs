//! Expressions in flags, saved starts, and what a report says of steps and derived values.

use serde_json::Value;

use crate::support::{Folder, assert_fit_fails, assert_near, fit, noise, table};

/// A line with noise, and a second regime from x = 30 on.
fn rows() -> String {
    let y = |x: f64, noise: f64| if x < 30.0 { 1.0 + 2.0 * x + 0.1 * noise } else { noise };
    let rows = (0..40).map(f64::from).zip(noise(40, 0.0, 1));
    table("x,y,w", rows.map(|(x, noise)| format!("{x},{},{}", y(x, noise), 1.0 / (x + 1.0))))
}

fn line(flags: &[&str]) -> Value {
    fit("y ~ a + b*x", flags, &rows())
}

#[test]
fn where_takes_rows_out_of_the_table() {
    let report = line(&["--where", "5 <= x < 30 and x != 7", "--holdout", "25%"]);
    assert_near(&report["parameters"]["b"]["value"], 2.0, 0.02);
    assert_eq!([&report["train"]["rows"], &report["holdout"]["rows"]], [18, 6]);
    assert_fit_fails("y ~ a*x", &["--where", "x > 99"], &rows(), "--where holds on no row");
    assert_fit_fails("y ~ a*x", &["--where", "depth > 1"], &rows(), "depth");
    assert_fit_fails(
        "y ~ a*ln(x - 3)",
        &["--where", "x > 2"],
        &rows(),
        "line 5 is not a finite number, because it takes `ln` of 0",
    );
}

#[test]
fn where_takes_dates_in_quotes() {
    let days = table("date,y", (1..=28).map(|day| format!("2024-02-{day:02},{day}")));
    assert_eq!(fit("y ~ c", &["--where", "date > \"2024-02-20\""], &days)["train"]["rows"], 8);
    assert_fit_fails("y ~ c", &["--where", "date > 2024-02-20"], &days, "double quotes");
}

#[test]
fn weights_and_errors_may_be_expressions() {
    let slope = |flags: &[&str]| line(flags)["parameters"]["b"]["value"].clone();
    let expected = slope(&["--weights", "w"]).as_f64().unwrap();
    assert_near(&slope(&["--weights", "1/(x + 1)"]), expected, 1e-9);
    assert_near(&slope(&["--sigma", "sqrt(x + 1)"]), expected, 1e-9);
    let flags = ["--sigma", "sqrt(x - 1)"];
    assert_fit_fails("y ~ a*x", &flags, &rows(), "--sigma takes `sqrt` of -1 on line 2");
}

#[test]
fn holdouts_add_up() {
    let report = line(&["--holdout", "0..5", "--holdout", "3..6", "--holdout", "30.."]);
    assert_eq!([&report["train"]["rows"], &report["holdout"]["rows"]], [24, 16]);
}

#[test]
fn a_saved_fit_gives_the_starts() {
    let folder = Folder::new();
    let path = folder.path("fit.json");
    let waves = table("x,y", (0..200).map(|x| format!("{x},{}", (2.5 * f64::from(x)).sin())));
    // On whole x this rate is an alias, which no search would choose unless it began there.
    fit("sin(w*x)", &["--param", "w=8..9", "--out", &path], &waves);
    let local = ["--optimizer", "least-squares", "--starts", "1", "--no-check", "--start", &path];
    let report = fit("a*sin(w*x)", &[&local[..], &["--param", "w=8..1000"]].concat(), &waves);
    assert_near(&report["parameters"]["w"]["value"], 2.5 + std::f64::consts::TAU, 1e-9);
    assert_fit_fails("a*x", &["--start", &path], &waves, "none of the formula's parameters");
}

#[test]
fn a_step_has_its_gap_and_a_definition_its_value() {
    let report = fit("idle = x; y ~ if(x < m, a + b*x, c); twice = 2*b", &[], &rows());
    let (step, slope) = (&report["parameters"]["m"], &report["parameters"]["b"]);
    assert_near(&step["value"], 29.5, 1e-5);
    assert_near(&step["gap"][0], 29.0, 1e-5);
    assert_near(&step["gap"][1], 30.0, 1e-5);
    assert!(!report["warnings"].to_string().contains("cannot determine"));
    let error = 2.0 * slope["stderr"].as_f64().unwrap();
    assert_near(&report["derived"]["twice"]["stderr"], error, 1e-12);
    assert!(report["notes"].to_string().contains("`idle` is defined"));
}

#[test]
fn a_column_inside_a_name_is_refused_unless_the_name_is_declared() {
    assert_fit_fails("y ~ a*exp(bx) + c*x", &[], &rows(), "write it as: y ~ a*exp(b*x) + c*x");
    assert!(fit("y ~ bx + c*x", &["--param", "bx=.."], &rows())["parameters"]["bx"].is_object());
}

#[test]
fn a_fitted_lag_of_the_response_is_warned_of_unless_it_is_kept_from_zero() {
    let warns = |flags| fit("y ~ a*lag(y, n)", flags, &rows())["warnings"].to_string();
    assert!(warns(&[]).contains("reads the values that it is fitted to"));
    assert!(!warns(&["--param", "n=1..5"]).contains("reads the values"));
}

#[test]
fn a_moved_origin_leaves_out_the_derived_values_that_it_would_change() {
    let row = |step: i32| format!("{},{}", 2000 + step, 1.0 + 5.0 * (-0.5 * f64::from(step)).exp());
    let model = "f(t) = a*exp(-k*t); late = (f(2010)); y ~ f(x) + c; twice = 2*late\n\
        half_life = ln(2)/k; level = 2*c";
    let report = fit(model, &[], &table("x,y", (0..30).map(row)));
    assert_near(&report["derived"]["half_life"]["value"], 4f64.ln(), 1e-6);
    assert_near(&report["derived"]["level"]["value"], 2.0, 1e-6);
    assert_eq!(report["derived"].as_object().unwrap().len(), 2);
    assert!(report["model"].as_str().unwrap().contains("# left out: late, twice"));
}
