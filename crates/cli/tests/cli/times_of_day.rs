//! Times of day in fits, holdouts and predictions.

use serde_json::{Value, json};

use crate::support::*;

/// `y` is the hours since the first midnight.
const NIGHT: &str = "time,y\n22:00,22\n22:30,22.5\n23:00,23\n23:30,23.5\n00:00,24\n01:00,25\n";

#[test]
fn the_report_names_the_unit() {
    let report = fit("a*x", &["--time-unit", "minutes"], NIGHT);
    assert_eq!(report["time"], json!({"unit": "minutes", "origin": null}));
    assert_near(&report["parameters"]["a"]["value"], 1.0 / 60.0, 1e-12);
    assert!(stdout(&["fit", "-", "--model", "a*x"], NIGHT).contains("hours since midnight"));
}

#[test]
fn a_holdout_can_begin_at_midnight() {
    let report = stdout(&["fit", "-", "--model", "a*x", "--holdout", "00:00.."], NIGHT);
    assert!(report.contains("`time` from 24 to 25"), "{report}");
}

#[test]
fn predictions_are_on_the_scale_of_the_fit() {
    let folder = Folder::new();
    let saved = folder.path("fit.json");
    let predict = |rows| stdout(&["predict", &saved, "-"], rows);
    fit("2*x", &["--out", &saved, "--time-unit", "minutes"], NIGHT);
    assert_eq!(predict("time\n00:30\n"), "time,predicted\n1470.0,2940.0\n");
    assert_fails(&["predict", &saved, "-", "--time-unit", "hours"], NIGHT, "in minutes");

    let mut without_key: Value = serde_json::from_str(&folder.read("fit.json")).unwrap();
    without_key.as_object_mut().unwrap().remove("time_of_day").unwrap();
    folder.file("fit.json", &without_key.to_string());
    assert_eq!(predict("time\n23:30\n00:30\n"), "time,predicted\n23.5,47.0\n0.5,1.0\n");
}
