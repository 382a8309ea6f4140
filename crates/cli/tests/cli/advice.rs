//! Common slips get a message that says what to do.

use crate::support::*;

fn decay(origin: f64) -> String {
    let noise = noise(30, 0.0, 1);
    let row = |i: usize| {
        format!("{},{}", origin + i as f64, 3.0 * (-0.2 * i as f64).exp() + 1.0 + 0.02 * noise[i])
    };
    table("x,y", (0..30).map(row))
}

#[test]
fn a_value_that_the_left_side_cannot_take_is_shown() {
    let rows = "x,flow\n1,2\n2,-0.5\n3,4\n";
    assert_fit_fails("log(y) ~ a*x", &[], rows, "line 3, where `flow` is -0.5");
}

#[test]
fn a_file_of_the_wrong_kind_is_recognized() {
    let folder = Folder::new();
    let model = folder.file("m.txt", "a*x");
    assert_fit_fails(&model, &[], &decay(0.0), &format!("--model @{model}"));
    for command in ["fit", "select"] {
        let report = json(&[command, "-", "--model", "a*x"], &decay(0.0)).to_string();
        let report = folder.file("report.json", &report);
        assert_fails(&["predict", &report, "-"], &decay(0.0), "save the fit with --out");
    }
}

#[test]
fn a_constant_taken_for_a_parameter_is_noted() {
    let notes = |model| fit(model, &[], &decay(0.0))["notes"].to_string();
    assert!(notes("a*e^(-0.2*x) + c").contains("Euler's number"));
    assert!(notes("c + PI*x").contains("write pi"));
    assert!(!notes("e + slope^2*x").contains("is a parameter"));
}

#[test]
fn an_objective_that_rewards_a_worse_fit_is_flagged() {
    for (objective, is_backwards) in
        [("nse+kge", true), ("-nse-kge", false), ("nse", false), ("rmse + (slope-1)^2", false)]
    {
        let report = fit("a*exp(-k*x) + c", &["--objective", objective], &decay(0.0));
        assert_eq!(report["warnings"].to_string().contains("is minimized"), is_backwards);
    }
}

#[test]
fn an_origin_is_suggested_only_far_from_zero() {
    for (origin, is_far) in [(0.0, false), (50_000.0, true)] {
        let report = fit("a*b*x + c", &[], &decay(origin));
        assert_warns(&report, "cannot determine");
        assert_eq!(report["warnings"].to_string().contains("subtract an origin"), is_far);
    }
}

#[test]
fn a_fit_worse_than_the_mean_gets_advice() {
    assert_warns(&fit("a*x", &[], &decay(0.0)), "that the formula has a constant");
}
