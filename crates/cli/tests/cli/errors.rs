//! Standard errors and intervals: against closed forms, and under noise that is not plain.

use serde_json::Value;

use crate::support::*;

/// Student's t for 95% at 8 degrees of freedom, from the tables.
const T_8: f64 = 2.306_004;

fn rows(x: impl IntoIterator<Item = f64>, y: impl Fn(usize, f64) -> f64) -> Vec<String> {
    x.into_iter().enumerate().map(|(row, x)| format!("{x},{}", y(row, x))).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn ten_rows_of_a_line() -> String {
    let noise = noise(10, 0.0, 1);
    table("x,y", rows((0..10).map(f64::from), |row, x| 1.0 + 2.0 * x + noise[row]))
}

#[test]
fn a_line_has_the_textbook_covariance_and_intervals() {
    let report = fit("sum = a + b; a + b*x", &["--errors", "independent"], &ten_rows_of_a_line());
    let variance = number(&report["train"]["scores"]["mse"]) * 10.0 / 8.0;
    // For x from 0 to 9, the mean is 4.5 and the squares about it sum to 82.5.
    let expected = [[0.1 + 4.5 * 4.5 / 82.5, -4.5 / 82.5], [-4.5 / 82.5, 1.0 / 82.5]];
    for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        assert_near(&report["covariance"]["matrix"][a][b], variance * expected[a][b], 1e-12);
    }
    let sum = variance * (expected[0][0] + 2.0 * expected[0][1] + expected[1][1]);
    for (own, variance) in
        [(&report["parameters"]["b"], variance / 82.5), (&report["derived"]["sum"], sum)]
    {
        assert_near(&own["interval"][0], number(&own["value"]) - T_8 * variance.sqrt(), 1e-5);
    }
    assert_near(&report["aicc"], number(&report["aic"]) + 12.0 / 7.0, 1e-9);
    assert!(report["dof"] == 8 && report["chi_square"].is_null() && report["deviance"].is_null());
}

#[test]
fn a_profile_is_the_same_whichever_way_a_parameter_is_written() {
    let input = ten_rows_of_a_line();
    let line = fit("a + b*x", &["--errors", "independent"], &input);
    let inverse = fit("slope = 1/r; a + x/r", &["--errors", "independent"], &input);
    for end in 0..2 {
        let exact = number(&line["parameters"]["b"]["interval"][end]);
        assert_near(&inverse["parameters"]["r"]["interval"][1 - end], exact.recip(), 1e-4);
        assert_near(&inverse["derived"]["slope"]["interval"][end], exact, 5e-4);
    }
    assert!(line["intervals"] == "linear" && inverse["intervals"] == "profile");
}

#[test]
fn an_end_that_the_data_do_not_limit_is_null() {
    let noise = noise(12, 0.0, 3);
    let input = table(
        "x,y",
        rows((1..13).map(f64::from), |row, x| 5.0 * (1.0 - (-3.5 * x).exp()) + 0.15 * noise[row]),
    );
    let interval = &fit("a*(1 - exp(-k*x))", &["--errors", "independent"], &input)["parameters"]["k"]
        ["interval"];
    assert!(number(&interval[0]) > 1.0 && interval[1].is_null(), "{interval}");
}

#[test]
fn a_profile_that_meets_a_better_fit_replaces_it() {
    // Two values of k predict nearly alike, with a low ridge between them.
    let noise = noise(20, 0.0, 2);
    let mean = noise.iter().sum::<f64>() / 20.0;
    let input = table(
        "x,y",
        rows((0..20).map(|row| f64::from(row) / 19.0), |row, _| 0.2 + noise[row] - mean),
    );
    let model = "k^2 + 0.3*k*(x - 0.5)";
    let local = |start, more: &[&str]| {
        let flags = [
            "--optimizer",
            "least-squares",
            "--starts",
            "1",
            "--errors",
            "independent",
            "--start",
            start,
        ];
        fit(model, &[&flags, more].concat(), &input)
    };
    let rmse = |report: &Value| number(&report["train"]["scores"]["rmse"]);
    let [left, right] =
        ["k=-1", "k=1"].map(|start| rmse(&local(start, &["--intervals", "linear"])));
    assert!((left - right).abs() > 3e-4);
    let replaced = local(if left > right { "k=-1" } else { "k=1" }, &[]);
    assert!((rmse(&replaced) - left.min(right)).abs() < 1e-9);
    assert!(replaced["notes"].to_string().contains("a profile met a better fit"));
}

#[test]
fn shuffling_the_rows_changes_no_error() {
    let (red, white) = (noise(60, 0.8, 4), noise(120, 0.0, 5));
    let places = (0..120).map(|row| f64::from(row / 2).powf(1.3));
    let sorted = rows(places, |row, x| 3.0 + 0.1 * x + red[row / 2] + 0.3 * white[row]);
    let shuffled = Vec::from_iter((0..120).map(|row| sorted[row * 37 % 120].clone()));
    let [sorted, shuffled] =
        [sorted, shuffled].map(|rows| fit("a + b*x", &[], &table("x,y", rows)));
    let slope = &sorted["parameters"]["b"];
    assert!(number(&slope["stderr"]) > 2.0 * number(&slope["stderr_independent"]));
    assert_near(&shuffled["parameters"]["b"]["stderr"], number(&slope["stderr"]), 1e-10);
}

#[test]
fn rows_that_are_written_twice_add_nothing() {
    let once = ten_rows_of_a_line();
    let twice = once.clone() + once.split_once('\n').unwrap().1;
    let [once, twice] = [once, twice].map(|input| fit("a + b*x", &[], &input));
    let error = number(&once["parameters"]["b"]["stderr"]);
    assert_near(&twice["parameters"]["b"]["stderr"], error, 0.02 * error);
}

#[test]
fn red_noise_makes_a_fast_wave_surer_and_a_bootstrap_agrees() {
    let noise = noise(2000, 0.9, 6);
    let input = table("x,y", rows((0..2000).map(f64::from), |row, x| (2.0 * x).sin() + noise[row]));
    let report = fit("c + a*sin(2*x)", &["--intervals", "bootstrap"], &input);
    // The spectrum of an autoregression, at the wave's rate.
    let truth = (0.19 / (1.81 - 1.8 * 2f64.cos()) / 1000.0).sqrt();
    let wave = &report["parameters"]["a"];
    assert_near(&wave["stderr"], truth, 0.1 * truth);
    assert_near(&wave["interval"][1], number(&wave["value"]) + 1.96 * truth, 0.35 * truth);
}

#[test]
fn the_report_says_what_it_found_and_what_would_fit_better() {
    let noise = noise(60, 0.0, 7);
    let curve = |row: usize, x: f64| 100.0 * (-0.08 * x).exp() * (1.0 + 0.05 * noise[row]);
    let input = table("x,y", rows((0..60).map(f64::from), curve));
    let text = stdout(&["fit", "-", "--model", "a*exp(-k*x)"], &input);
    assert!(
        text.contains("classical") && text.contains("with the prediction; --noise proportional"),
        "{text}"
    );
    let textbook = &fit("a*exp(-k*x)", &["--errors", "independent"], &input)["parameters"]["a"];
    assert_eq!(textbook["stderr"], textbook["stderr_independent"]);
}

#[test]
fn a_goal_with_no_errors_of_its_own_gets_none() {
    let report = fit("a + b*x", &["--objective", "mape"], &ten_rows_of_a_line());
    let slope = &report["parameters"]["b"];
    assert!(
        slope["stderr"].is_null() && slope["interval"].is_null() && report["covariance"].is_null()
    );
    assert!(report["notes"].to_string().contains("no standard errors"));
}

#[test]
fn an_onset_has_its_gap_and_the_height_allows_for_it() {
    let noise = noise(40, 0.0, 8);
    let curve = |row: usize, x: f64| {
        f64::from(x > 10.3) * 5.0 * ((10.3 - x) / 8.0).exp() + 0.01 * noise[row]
    };
    let input = table("x,y", rows((0..40).map(f64::from), curve));
    let report = fit("if(x > t0, a*exp(-(x - t0)/tau), 0)", &[], &input);
    let (onset, height) = (&report["parameters"]["t0"], &report["parameters"]["a"]);
    assert_near(&onset["gap"][0], 10.0, 1e-6);
    assert_near(&onset["gap"][1], 11.0, 1e-6);
    assert!(
        number(&height["interval"][0]) < 5.0 && 5.0 < number(&height["interval"][1]),
        "{height}"
    );
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn weights_that_are_not_those_of_the_noise_are_allowed_for() {
    let noise = noise(300, 0.0, 9);
    let weight = |row: usize| 0.01 * 1.6f64.powi((row * 7 % 13) as i32);
    let input = table("w,y", (0..300).map(|row| format!("{},{}", weight(row), noise[row])));
    let report = fit("y ~ c", &["--weights", "w", "--order", "none"], &input);
    let truth = (0..300).map(|row| weight(row).powi(2)).sum::<f64>().sqrt()
        / (0..300).map(weight).sum::<f64>();
    assert_near(&report["parameters"]["c"]["stderr"], truth, 0.15 * truth);
}

#[test]
fn coarse_rounding_does_not_pass_for_an_exact_fit() {
    let noise = noise(80, 0.0, 10);
    let input = table(
        "x,y",
        rows((0..80).map(|row| f64::from(row) / 8.0), |row, x| {
            (5.0 + 0.03 * x + 0.45 * noise[row]).round()
        }),
    );
    assert!(fit("a + b*x", &["--objective", "mae"], &input)["parameters"]["b"]["stderr"].is_null());
    let robust = fit("a + b*x", &["--noise", "robust"], &input);
    assert!(number(&robust["parameters"]["b"]["stderr"]) > 0.01);
    assert_eq!(robust["noise"]["outliers"], serde_json::json!([]));
}

#[test]
fn a_level_must_be_a_share() {
    let input = ten_rows_of_a_line();
    assert_fit_fails("a + b*x", &["--level", "95"], &input, "--level must be between 0 and 1");
    assert_eq!(fit("a + b*x", &["--level", "90%"], &input)["level"], 0.9);
}
