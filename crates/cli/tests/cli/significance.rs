//! False-alarm chances, and the test of known cycles against surrogates.

use std::f64::consts::TAU;

use serde_json::Value;

use crate::support::*;

const WARNING: &str = "noise alone would do as well";

/// Unit white noise about a curve, at whole `x` from 1.
fn series(rows: usize, seed: u64, curve: impl Fn(f64) -> f64) -> String {
    let rows = noise(rows, 0.0, seed).into_iter().zip(1..);
    table("x,y", rows.map(|(e, x)| format!("{x},{}", curve(f64::from(x)) + e)))
}

fn bell(x: f64, centre: f64, width: f64) -> f64 {
    (-((x - centre) / width).powi(2)).exp()
}

/// Each parameter that has a false-alarm chance, and whether that is small.
fn findings(report: &Value) -> Vec<(&str, bool)> {
    let parameters = report["parameters"].as_object().unwrap().iter();
    parameters
        .filter_map(|(name, own)| Some((&name[..], own["false_alarm"].as_f64()? < 0.01)))
        .collect()
}

#[test]
fn published_findings_stand() {
    let fitted = |file: &str, model: &str| json(&["fit", &data(file), "--model", model], "");
    for file in ["nist/Gauss1.csv", "nist/Gauss2.csv", "nist/Gauss3.csv"] {
        let report = fitted(file, "a*exp(-k*x) + b*exp(-((x - m)/w)^2) + c*exp(-((x - n)/v)^2)");
        assert_eq!(findings(&report), [("b", true), ("c", true)]);
    }
    assert_eq!(findings(&fitted("nist/ENSO.csv", "c + sines(x, 1)")), [("amp1", true)]);
    let tide = fitted("tide_mayport_2017.csv", "c + waves(x, 8766, 4383) + a*sin(w*x + p)");
    assert_eq!(findings(&tide), [("a", true)]);
}

#[test]
fn trends_decays_and_given_shapes_are_no_findings() {
    let rows = series(100, 1, |x| 30.0 * (-x / 20.0).exp());
    for model in [
        "a + b*x",
        "c + a*exp(-k*x)",
        "a*exp(-(x/t)^b)",
        "c + a/(x + k)",
        "c + waves(x, 12)",
        "c + a*exp(-((x - 40)/5)^2)",
    ] {
        assert_eq!(findings(&fit(model, &[], &rows)), [], "{model}");
    }
}

#[test]
fn the_chance_goes_to_the_size_however_the_term_is_written() {
    let dip = series(200, 2, |x| 50.0 - 6.0 * bell(x, 80.0, 6.0));
    let wave = series(200, 2, |x| 50.0 + 2.0 * (0.7 * x).sin());
    for (model, rows) in [
        ("c + d*exp(-((x - m)/6)^2)", &dip),
        ("c + d*exp(-(ln(x/m)/w)^2)", &dip),
        ("c*(1 - d*exp(-((x - m)/w)^2))", &dip),
        ("c*(1 + d*sin(w*x + p))", &wave),
        ("exp(c + d*sin(w*x + p))", &wave),
    ] {
        assert_eq!(findings(&fit(model, &[], rows)), [("d", true)], "{model}");
    }
    let flat = series(200, 3, |x| 50.0 * (-x / 300.0).exp());
    let report = fit("c*exp(-k*x)*(1 + d*sin(w*x + p))", &[], &flat);
    assert_eq!(findings(&report), [("d", false)]);
    assert_warns(&report, WARNING);
}

#[test]
fn narrower_bounds_make_a_smaller_chance() {
    let rows = series(300, 4, |x| 0.4 * (TAU * 0.2 * x).sin());
    let chance = |flags: &[&str]| {
        let report = fit("c + a*sin(2*pi*f*x + p)", flags, &rows);
        report["parameters"]["a"]["false_alarm"].as_f64().unwrap()
    };
    assert!(10.0 * chance(&["--param", "f=0.19..0.21"]) < chance(&[]));
}

#[test]
fn shuffled_rows_have_the_same_chance() {
    let wander = noise(100, 0.9, 5);
    let chance = |stride: usize| {
        let rows = (0..100).map(|row| row * stride % 100).map(|x| format!("{x},{}", wander[x]));
        fit("c + sines(x, 1)", &[], &table("x,y", rows))["parameters"]["amp1"]["false_alarm"]
            .clone()
    };
    assert_near(&chance(37), chance(1).as_f64().unwrap(), 1e-3);
}

#[test]
fn a_long_record_shows_a_faint_wide_peak() {
    let rows = series(20_000, 6, |x| 0.5 * bell(x, 7000.0, 400.0));
    assert_eq!(findings(&fit("c + gaussians(x, 1)", &[], &rows)), [("height1", true)]);
}

#[test]
fn a_known_cycle_beats_its_surrogates_if_it_repeats() {
    let test = |model: &str, period: f64| {
        fit(model, &["--surrogates", "19"], &series(240, 7, |x| 3.0 * (TAU * x / period).cos()))
    };
    for model in ["c + b*x + waves(x, 12, 6)", "a*sin(2*pi*x/12) + b*cos(2*pi*x/12)"] {
        assert_eq!(test(model, 12.0)["surrogates"]["rank"], 1, "{model}");
    }
    assert_warns(&test("c + waves(x, 120)", 120.0), "too few cycles");
}
