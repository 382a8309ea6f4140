//! `stagefit fit`: its flags and its report.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::*;

fn decay() -> String {
    table("x,y", (0..40).map(|i| format!("{i},{}", 5.0 * (-0.2 * f64::from(i)).exp() + 1.0)))
}

fn nino(flags: &[&str]) -> Value {
    json(&[&["fit", &data("nino34.csv"), "--model", "c + sines(x, 3)"], flags].concat(), "")
}

fn of_stages(report: &Value, key: &str) -> Value {
    report["stages"].as_array().unwrap().iter().map(|stage| stage[key].clone()).collect()
}

#[test]
fn reaches_nists_certified_values_from_no_starts() {
    let report = json(&["fit", &data("nist/Misra1a.csv"), "--model", "b1*(1 - exp(-b2*x))"], "");
    assert_near(&report["parameters"]["b1"]["value"], 238.94212918, 1e-5);
    assert_near(&report["parameters"]["b1"]["stderr_independent"], 2.7070075241, 1e-5);
    assert_near(&report["train"]["scores"]["mse"], 0.12455138894 / 14.0, 1e-10);
    assert_eq!(report["holdout"], Value::Null);
    assert!(
        report["evaluations"].is_u64()
            && report["seconds"].is_f64()
            && report["backend"].is_string()
    );
}

#[test]
fn staged_fits_are_in_the_datas_units_on_any_number_of_threads() {
    let [one, two, seven] =
        ["1", "2", "7"].map(|n| nino(&["--stages", "emc,cc,rmse", "--threads", n]));
    assert_eq!(of_stages(&one, "objective"), json!(["emc", "cc", "rmse"]));
    let scores = &one["train"]["scores"];
    assert!(scores["cc"].as_f64().unwrap() > 0.4);
    assert_near(&scores["slope"], 1.0, 1e-6);
    assert_near(&scores["bias"], 0.0, 1e-6);
    assert!(one["parameters"] == two["parameters"] && one["parameters"] == seven["parameters"]);
}

#[test]
fn plan_flags_take_effect_with_or_without_stages() {
    let run = |flags: &[&str]| fit("a*exp(-k*x) + c", flags, &decay());
    let staged = run(&["--stages", "max(mae, rmse),rmse", "--starts", "6", "--keep", "2"]);
    assert_eq!(of_stages(&staged, "objective"), json!(["max(mae, rmse)", "rmse"]));
    assert_eq!(of_stages(&staged, "starts"), json!([6, 2]));
    assert_eq!(of_stages(&run(&["--starts", "5", "--keep", "3"]), "starts"), json!([5, 3]));
    assert_eq!(run(&["--optimizer", "cma-es"])["stages"][0]["optimizer"], "cma-es");
    assert_eq!(
        of_stages(&run(&["--objective", "mae"]), "objective").as_array().unwrap().last().unwrap(),
        "mae"
    );
    assert_warns(&run(&["--stages", "rmse", "--keep", "2"]), "--keep had no effect");
    assert_fit_fails(
        "a*x",
        &["--stages", "emc", "--optimizer", "least-squares"],
        &decay(),
        "cannot optimize emc",
    );
}

#[test]
fn bounds_scales_and_starts_combine() {
    let value = |flags: &[&str], name: &str| {
        fit("a*exp(-k*x) + c", flags, &decay())["parameters"][name]["value"].clone()
    };
    assert_near(&value(&["--param", "k=1e-3..10:log", "--start", "k=1"], "k"), 0.2, 1e-9);
    assert_eq!(value(&["--param", "a=0.5..9.5:integer"], "a"), 5.0);
    assert_eq!(value(&["--param", "c=1.5.."], "c"), 1.5);
    assert_eq!(value(&["--param", "c=2*pi"], "c"), TAU);
    assert_warns(&fit("a*exp(-k*x) + c", &["--param", "k=..0.1"], &decay()), "widen --param k");
    assert_fit_fails(
        "a*x",
        &["--param", "a=0..1", "--start", "a=2"],
        &decay(),
        "outside the bounds",
    );
    assert_fit_fails("a*x", &["--param", "a=1..0"], &decay(), "reversed");
    assert_fit_fails("a*x", &["--param", "x=0..1"], &decay(), "`x` is a column");
}

#[test]
fn held_out_values_change_no_parameter() {
    let series = noise(100, 0.8, 1);
    let with = |shift: f64| {
        let value = |i: usize| series[i] + if (60..80).contains(&i) { shift } else { 0.0 };
        table("t,level", (0..100).map(|i| format!("{i},{}", value(i))))
    };
    // The last formula reads the response under its other name.
    for model in ["c + sines(x, 2)", "c + net(1, x)", "c + a*lag(y, 1)", "c + a*lag(level, 1)"] {
        let [plain, shifted] =
            [0.0, 3.0].map(|shift| fit(model, &["--holdout", "60..80"], &with(shift)));
        assert_eq!(plain["parameters"], shifted["parameters"], "{model}");
        assert_ne!(plain["holdout"], shifted["holdout"], "{model}");
    }
}

#[test]
fn a_fit_with_no_skill_says_so() {
    let rows = table("x,y", (0..50).map(|i| format!("{i},{}", i.min(55 - i))));
    let text = stdout(&["fit", "-", "--model", "a + b*x", "--holdout", "40%"], &rows);
    assert!(text.contains("The fit has no skill"), "{text}");
    assert!(text.contains("in-sample") && text.contains("20 rows; `x` from 30 to 49"), "{text}");
    let report = nino(&["--holdout", "30%"]);
    let rmse = |block: &str| report[block]["scores"]["rmse"].as_f64().unwrap();
    assert!(rmse("holdout") > rmse("baseline"));
    assert_warns(&report, "no skill");
}

#[test]
fn skipped_rows_are_counted_on_each_side() {
    let rows = "x,y,w\n1,2,1\n2,,1\n3,6,0\n4,8,1\n5,0,1\n6,12,1\n7,NA,1\n8,16,1\n";
    let report = fit("a*x", &["--weights", "w", "--holdout", "6.."], rows);
    let counts = |block: &str| json!([report[block]["rows"], report[block]["skipped"]]);
    assert_eq!([counts("train"), counts("holdout")], [json!([3, 2]), json!([2, 1])]);
    assert_eq!(report["train"]["undefined"]["mape"], "data is zero on line 6");
}

#[test]
fn known_errors_are_not_rescaled() {
    let report = fit("y ~ c", &["--sigma", "s"], "x,y,s\n1,1,2\n2,1.1,2\n3,0.9,2\n4,1,2\n");
    assert_near(&report["parameters"]["c"]["stderr"], 1.0, 1e-12);
}

#[test]
fn printed_values_give_the_curve_on_an_axis_of_epoch_seconds() {
    let wave = |t: f64| 2.0 * (TAU * (t - 1.7e9) / 61.37).sin();
    let times = || (0..300).map(|i| 1.7e9 + f64::from(i));
    let rows = table(
        "x,y",
        times().zip(noise(300, 0.0, 2)).map(|(t, e)| format!("{t},{}", wave(t) + 0.01 * e)),
    );
    let text = stdout(&["fit", "-", "--model", "sines(x, 1)"], &rows);
    let [amp, freq, phase] = ["amp1", "freq1", "phase1"].map(|name| {
        text.split_whitespace()
            .skip_while(|word| *word != name)
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
    });
    assert!(
        times().all(|t| (amp * (TAU * freq * t + phase).sin() - wave(t)).abs() < 0.01),
        "{text}"
    );
}

#[test]
fn surrogates_rank_the_fit_or_give_a_reason() {
    let (drive, error) = (noise(200, 0.5, 3), noise(200, 0.0, 4));
    let rows = |skip| {
        table(
            "t,u,y",
            (0..200)
                .filter(|&i| i != skip)
                .map(|i| format!("{i},{},{}", drive[i], drive[i] + error[i])),
        )
    };
    let run = |model, skip| fit(model, &["--surrogates", "19"], &rows(skip));
    let test = &run("c + a*u", 999)["surrogates"];
    assert_eq!(json!([test["rank"], test["p_value"]]), json!([1, 0.05]));
    for (model, skip, reason) in [
        ("c + a*u", 50, "line 52 goes from 49 to 51"),
        ("c + a*lag(y, 1)", 999, "its own response"),
        ("c + sines(t, 1)", 999, "free sinusoids"),
    ] {
        let report = run(model, skip);
        assert!(report["surrogates"].is_null() && report["parameters"]["c"]["value"].is_f64());
        assert_warns(&report, reason);
    }
}

#[test]
fn faults_are_given_by_their_line() {
    let rows = "# note\nx,y,s\n3,1,1\n2,0,1\n1,2,-1\n";
    assert_fit_fails("log(y) ~ a*x", &[], rows, "line 4");
    assert_fit_fails("a*x", &["--sigma", "s"], rows, "line 5 has -1");
    assert_fit_fails("a*log(x - 1.5)", &[], rows, "line 5");
    assert_fit_fails("a*x", &["--holdout", "7..9"], rows, "runs from 1 to 3");
}

#[test]
fn requests_past_the_limits_are_refused() {
    assert_fit_fails("sines(x, 100000)", &[], &decay(), "whole number from 0 to");
    assert_fit_fails("a*x", &["--starts", "999999999"], &decay(), "starts");
    let folder = Folder::new();
    let long = folder.file("long.txt", &"x + ".repeat(100_000));
    assert_fit_fails(&format!("@{long}"), &[], &decay(), "limit");
}
