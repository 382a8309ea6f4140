//! A fit is right, or says why it may not be.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::*;

const SINE: &str = "c + a*sin(2*pi*f*x + p)";

fn planted(x: impl IntoIterator<Item = f64>, deviation: f64, truth: impl Fn(f64) -> f64) -> String {
    let x = Vec::from_iter(x);
    let rows = x.iter().zip(noise(x.len(), 0.0, 3));
    table("x,y", rows.map(|(&x, noise)| format!("{x},{}", truth(x) + deviation * noise)))
}

fn steps(count: u32, first: f64, step: f64) -> impl Iterator<Item = f64> {
    (0..count).map(move |row| first + step * f64::from(row))
}

fn value(report: &Value, name: &str) -> f64 {
    report["parameters"][name]["value"].as_f64().unwrap()
}

/// The report, once several seeds have been seen to give the same values.
#[track_caller]
fn on_any_seed(model: &str, input: &str) -> Value {
    let reports = ["0", "1", "2", "3", "4", "5"].map(|seed| fit(model, &["--seed", seed], input));
    for (name, _) in reports[0]["parameters"].as_object().unwrap() {
        let values = reports.each_ref().map(|report| value(report, name));
        let is_same = |other: &f64| (other - values[0]).abs() <= 1e-5 * values[0].abs();
        assert!(values.iter().all(is_same), "{name}: {values:?}");
    }
    reports[0].clone()
}

/// Asserts that each alternative is what the fit becomes under the bounds that it names.
#[track_caller]
fn assert_bounds_choose(model: &str, input: &str, report: &Value) {
    for other in report["alternatives"].as_array().unwrap() {
        let chosen = fit(model, &["--param", other["bound"].as_str().unwrap()], input);
        for (name, expected) in other["parameters"].as_object().unwrap() {
            let expected = expected.as_f64().unwrap();
            assert_near(
                &chosen["parameters"][name]["value"],
                expected,
                1e-2 * expected.abs().max(0.1),
            );
        }
    }
}

#[test]
fn a_decay_on_dates_is_fitted_saved_and_selected_about_a_near_origin() {
    let (input, folder) = (include_str!("../fixtures/monthly_decay.csv"), Folder::new());
    let report = fit("a*exp(-k*x) + c", &["--out", &folder.path("fit.json")], input);
    assert_eq!(report["model"], "a*exp(-k*(x - 2020)) + c");
    assert_near(&report["parameters"]["k"]["value"], 1.51, 0.005);
    assert_near(&report["train"]["scores"]["rmse"], 0.093, 0.0005);
    assert_eq!(report["warnings"], json!([]));
    let predicted = stdout(&["predict", &folder.path("fit.json"), "-"], input);
    let last: f64 = predicted.trim().rsplit(',').next().unwrap().parse().unwrap();
    assert!((last - value(&report, "c")).abs() < 0.1, "{last}");

    let chosen = json(&["select", "-", "--model", "c + b*x", "a*exp(-k*x) + c"], input);
    assert_eq!(chosen["fit"]["model"], report["model"]);
}

#[test]
fn an_origin_moves_only_if_it_must_and_the_model_stays_the_same() {
    let decay = |k: f64| planted(steps(40, 2000.0, 0.5), 0.01, |x| 5.0 * (-k * (x - 2000.0)).exp());
    for (model, k, moved) in [
        ("a*exp(-k*x)", 0.1, "a*exp(-k*x)"),
        ("a*exp(-x/tau)", 0.6, "a*exp(-(x - 2000)/tau)"),
        ("a*b^x", 0.6, "a*b^(x - 2000)"),
        ("exp(b - k*x)", 0.6, "exp(b - k*x)"),
    ] {
        let report = fit(model, &[], &decay(k));
        assert_eq!(report["model"], moved);
        assert_near(&report["train"]["scores"]["rmse"], 0.01, 0.003);
    }
    // With no coefficient to take up the move, it would be another model.
    assert_eq!(fit("5*exp(-k*x) + c", &[], &decay(0.6))["model"], "5*exp(-k*x) + c");
}

#[test]
fn a_parameter_beyond_f64_is_an_error() {
    let steep = planted(steps(40, 1000.0, 0.5), 0.01, |x| (x / 1020.0).powi(300));
    assert_fit_fails("a*x^b", &[], &steep, "`a` beyond what a 64-bit number holds");
}

#[test]
fn equal_fits_are_reported_in_one_form_with_the_others_listed() {
    let dose = planted(steps(30, 0.25, 0.8), 0.02, |t| 2.2 * ((-0.1 * t).exp() - (-1.2 * t).exp()));
    let response = planted(steps(24, 0.2, 0.4), 0.05, |x| 1.0 + 6.0 / (1.0 + (x / 3.0).powi(3)));
    let shells = planted(steps(60, 0.0, 0.1), 0.01, |x| 2.0 * (-0.5 * x).exp() - (-2.0 * x).exp());
    let rectangle = include_str!("../fixtures/rectangle.csv");
    for (model, input, name, expected) in [
        ("a*(exp(-ke*x) - exp(-ka*x))", &dose[..], "ke", 0.1),
        ("ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", &dose, "ke", 0.1),
        ("ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x))", &dose, "ka", 1.2),
        ("bottom + (top - bottom)/(1 + (x/ec50)^hill)", &response, "top", 7.0),
        ("a*exp(-R*x) + b*exp(-(R + T)*x)", &shells, "T", 1.5),
        ("a*(1 - 1/(1 + exp((x - c1)/s1)) - 1/(1 + exp((c2 - x)/s2)))", rectangle, "s1", 0.5),
    ] {
        let report = on_any_seed(model, input);
        assert_near(&report["parameters"][name]["value"], expected, 0.1 * expected);
        assert_eq!(report["alternatives"][0]["equal"], true, "{model}");
        assert_bounds_choose(model, input, &report);
    }
    let text = stdout(&["fit", "-", "--model", "a*(exp(-ke*x) - exp(-ka*x))"], &dose);
    assert!(text.contains("Alternatives") && text.contains("would choose it"), "{text}");
}

#[test]
fn signs_names_and_whole_cycles_are_no_alternatives() {
    let peak = |x: f64, m: f64| (-(x - m).powi(2)).exp();
    let peaks = planted(steps(100, 0.0, 0.1), 0.02, |x| peak(x, 3.0) + 2.0 * peak(x, 7.0));
    let report = on_any_seed("a*exp(-((x - m)/v)^2) + b*exp(-((x - n)/w)^2)", &peaks);
    assert_eq!(report["alternatives"], json!([]));

    let dips =
        planted(steps(600, 0.0, 0.05), 0.02, |x| -peak((TAU * (x - 1.0) / 6.0).sin() / 0.2, 0.0));
    let report = on_any_seed("-d*exp(-(sin(pi*(x - t0)/P)/w)^2)", &dips);
    assert_near(&report["parameters"]["t0"]["value"], 1.0, 0.01);
    assert_eq!(report["alternatives"], json!([]));
}

#[test]
fn a_count_of_cycles_that_the_data_cannot_settle_has_rivals() {
    let x = steps(30, 0.0, 1.0).chain(steps(30, 3000.0, 1.0));
    let input = planted(x, 0.2, |x| (TAU * 0.2 * x).sin());
    let report = fit(SINE, &[], &input);
    assert_eq!(report["alternatives"][0]["equal"], false);
    let rival = report["alternatives"][0]["parameters"]["f"].as_f64().unwrap();
    assert!(((rival - value(&report, "f")).abs() * 3000.0 - 1.0).abs() < 0.05, "{rival}");
    let bound = report["alternatives"][0]["bound"].as_str().unwrap();
    assert_near(&fit(SINE, &["--param", bound], &input)["parameters"]["f"]["value"], rival, 1e-6);
}

#[test]
fn jitter_tells_aliases_apart_and_rounding_does_not() {
    let shortest =
        |report: &Value| report["parameters"]["f"]["periods_searched"][0].as_f64().unwrap();
    let jittered =
        steps(200, 0.0, 1.0).zip(noise(200, 0.0, 8)).map(|(x, jitter)| x + 0.02 * jitter);
    let input = planted(jittered, 0.1, |x| (TAU * 2.3 * x).sin());
    for flags in [&[][..], &["--param", "f=2..3"]] {
        assert_near(&fit(SINE, flags, &input)["parameters"]["f"]["value"], 2.3, 1e-3);
    }
    assert!(shortest(&fit(SINE, &[], &input)) < 200.0 / 1e5);

    // Even a wave that follows the written times exactly is reported below their Nyquist rate.
    let rounded = steps(300, 0.0, 0.016_37).map(|x| (x * 1e3).round() / 1e3);
    let input =
        planted(rounded, 0.1, |x| (-0.3 * x).exp() * (TAU * (3.0 + 2.0 / 0.016_37) * x).sin());
    let report = on_any_seed("a*exp(-k*x)*sin(2*pi*f*x + p)", &input);
    assert_near(&report["parameters"]["f"]["value"], 3.0, 0.02);
    assert!((shortest(&report) - 2.0 * 0.016_37).abs() < 1e-4);
    assert!(stdout(&["fit", "-", "--model", SINE], &input).contains("Periods from 0.0327"));
}

#[test]
fn noise_alone_ends_the_search_sooner_and_lack_of_fit_is_a_note() {
    let decay = |x: f64| 4.0 * (-0.3 * x).exp();
    let right = fit("a*exp(-k*x)", &[], &planted(steps(200, 0.0, 0.05), 0.05, decay));
    assert_eq!((&right["agreement"]["searches"], &right["notes"]), (&json!(2), &json!([])));

    let rippled = planted(steps(200, 0.0, 0.05), 0.05, |x| decay(x) + 0.2 * (TAU * x).sin());
    let lacking = fit("a*exp(-k*x)", &[], &rippled);
    assert_eq!((&lacking["agreement"]["agreed"], &lacking["warnings"]), (&json!(8), &json!([])));
    assert!(lacking["notes"].to_string().contains("a wave of period"), "{}", lacking["notes"]);

    let climate = json(&["fit", &data("nino34.csv"), "--model", "c + sines(x, 3)"], "");
    assert!(!climate["warnings"].to_string().contains("a better fit"));
    assert!(climate["notes"].to_string().contains("not plain noise"));
}

#[test]
fn a_fit_in_doubt_warns() {
    let flat = planted(steps(500, 0.0, 1.0), 1.0, |_| 0.0);
    assert_warns(&fit(SINE, &[], &flat), "no more than a search finds in noise");

    // At the truth, the formula is infinity over infinity on the first rows.
    let flare =
        |x: f64| 6.0 * (-0.5 * (x - 1900.0).abs()).exp() / (1.0 + (1900.0 - x).exp().powi(4));
    let input = planted(steps(2000, 0.0, 1.0), 0.05, flare);
    assert_warns(&fit("a*exp(-k*(x - m))/(1 + exp(-4*(x - m)))", &[], &input), "did not converge");

    let wave = planted(steps(200, 0.0, 1.0), 0.1, |x| (TAU * 0.2 * x).sin());
    let flags = ["--optimizer", "least-squares", "--starts", "1", "--intervals", "linear"];
    let local = fit(SINE, &[&flags[..], &["--start", "f=0.3"]].concat(), &wave);
    assert_near(&local["parameters"]["f"]["value"], 0.3, 0.02);
    assert_warns(&local, "no global search");
}

#[test]
fn a_budget_of_ones_own_buys_more_searches() {
    let flat = planted(steps(40, 0.0, 1.0), 1.0, |_| 0.0);
    let model = "a*sin(1e6*abs(b)^0.5 + x*tanh(1e6*sin(1e6*b)) + 1e6*sin(1e6*b*x))";
    let report = fit(model, &[], &flat);
    assert_eq!(report["agreement"]["searches"], 400);
    assert_warns(&report, "--time");
    let budget = (2 * report["evaluations"].as_u64().unwrap()).to_string();
    let longer = fit(model, &["--evaluations", &budget], &flat);
    assert!(longer["agreement"]["searches"].as_u64().unwrap() > 500, "{}", longer["agreement"]);
}

#[test]
fn waves_deep_inside_a_sine_are_found() {
    let model = "t = x - 1950; tide = waves(t*365.2422, 27.2122208150, 27.3216615540, 9.0828678378, \
        27.5545498860, 13.6334156848, 13.7188057722); y ~ c + a*sin(leaky(tide*pulse(t, t0, 20), 1) + p)";
    let report =
        fit(model, &["--param", "t0=0..1:periodic"], include_str!("../fixtures/tidal_deep.csv"));
    assert_near(&report["train"]["scores"]["mse"], 151.8262 / 1680.0, 1e-5);
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn stages_that_end_in_the_wrong_basin_are_overruled() {
    let model = "t = x - 1950; tide = waves(t*365.2422, 27.212221, 27.321662, 27.55455, 13.660791); \
        y ~ c + a*sin(leaky(tide*pulse(t, t0, 20), decay) + p)";
    let input = include_str!("../fixtures/tidal_moderate.csv");
    let flags =
        ["--param", "t0=0..1:periodic,decay=0..1", "--stages", "emc,cc,rmse", "--starts", "4"];
    let checked = fit(model, &flags, input);
    assert_near(&checked["train"]["scores"]["mse"], 153.5377 / 1680.0, 1e-5);

    let own = fit(model, &[&flags[..], &["--no-check"]].concat(), input);
    assert_near(
        &own["train"]["scores"]["rmse"],
        checked["check"]["replaced"].as_f64().unwrap(),
        1e-9,
    );
    assert_warns(&own, "no global search");
}

#[test]
fn stages_are_overruled_at_any_scale_of_the_data() {
    let record = stagefit::Table::open(data("nino34.csv")).unwrap();
    let [years, anomaly] = [0, 1].map(|at| record.columns()[at].values().unwrap());
    for scale in [1e-20, 1.0, 1e20] {
        let rows = years.iter().zip(anomaly).map(|(x, y)| format!("{x},{:e}", scale * y));
        let input = table("x,y", rows);
        // One start that scans for nothing ends in a poor basin.
        let stages = ["--stages", "emc,cc,rmse", "--optimizer", "cma-es", "--starts", "1"];
        let [plain, staged] = [&[][..], &stages].map(|flags| fit("c + sines(x, 3)", flags, &input));
        let best = plain["train"]["scores"]["rmse"].as_f64().unwrap();
        assert_near(&staged["train"]["scores"]["rmse"], best, 1e-6 * best);
        assert!(staged["check"]["replaced"].is_number());
    }
}

#[test]
fn searches_agree_where_their_descents_scatter_along_a_kink() {
    // The apex of the best fit lies on a row, and the blur `s` has no floor above zero.
    let model = "u = x - m; side(k, v) = exp(k*(k*s^2/2 + v))*erfc((k*s^2 + v)/(sqrt(2)*s)); \
        c + a*(side(p, u) + side(q, -u))";
    let rows = (-30..30).map(f64::from).map(|x| {
        let peak = if x == 0.0 { 1.2 } else { (0.3 * x).min(-0.15 * x).exp() };
        format!("{x},{}", peak + 0.2 * (4.0 * x * x + 1.0).sin())
    });
    let agreement = &fit(model, &[], &table("x,y", rows))["agreement"];
    assert!(agreement["agreed"].as_u64() >= agreement["needed"].as_u64(), "{agreement}");
    assert!(agreement["searches"].as_u64() < Some(100), "{agreement}");
}
