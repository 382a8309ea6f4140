//! Saved fits, and `stagefit predict`.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::date;
use proptest::prelude::*;
use stagefit::formula::Formula;
use stagefit::saved::SavedFit;

use crate::support::*;

const VERSION_1: &str = include_str!("../fixtures/version-1.json");

/// Daily inputs and a response, by name.
fn columns() -> [(&'static str, Vec<f64>); 4] {
    let (u, v, error) = (noise(130, 0.3, 7), noise(130, 0.0, 8), noise(130, 0.0, 9));
    let y = (0..130).map(|i| u[i].tanh() + 0.4 * v[i] + 0.1 * error[i]).collect();
    [("x", (0..130).map(f64::from).collect()), ("u", u), ("v", v), ("y", y)]
}

fn days(rows: Range<usize>) -> String {
    let [_, (_, u), (_, v), (_, y)] = columns();
    table(
        "date,u,v,y",
        rows.map(|i| {
            format!("{},{},{},{}", date(2024, 2, 1) + (i as i64).days(), u[i], v[i], y[i])
        }),
    )
}

fn save(folder: &Folder, model: &str, flags: &[&str], rows: &str) -> String {
    fit(model, &[&["--out", &folder.path("fit.json")], flags].concat(), rows);
    folder.path("fit.json")
}

fn predict(saved: &str, rows: &str) -> Vec<Option<f64>> {
    let csv = stdout(&["predict", saved, "-"], rows);
    csv.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().ok()).collect()
}

#[test]
fn predictions_are_the_fitted_values_bit_for_bit() {
    let (folder, columns) = (Folder::new(), columns());
    for model in [
        "c + sines(x, 2)",
        "c + net(2, u, v)",
        "a*exp(k*u) + b*sin(g)*v",
        "a*leaky(u, d) + b*smooth(v, 4) + c*lag(y, 2)",
    ] {
        let formula = Formula::parse(model).unwrap();
        let mut binding = columns
            .iter()
            .fold(formula.bind(), |binding, (name, values)| binding.column(name, values));
        let fixes = model.contains("(g)");
        if fixes {
            binding = binding.parameter(stagefit::Parameter::fixed("g", 0.7));
        }
        let fitted = binding.build().unwrap().search().run().unwrap().predicted;
        let fitted =
            Vec::from_iter(fitted.into_iter().map(|value| (!value.is_nan()).then_some(value)));
        let saved =
            save(&folder, model, if fixes { &["--param", "g=0.7"] } else { &[] }, &days(0..130));
        assert_eq!(predict(&saved, &days(0..130)), fitted, "{model}");
        assert_eq!(predict(&saved, &days(37..58)), fitted[37..58], "{model}");
    }
}

#[test]
fn row_operators_carry_on_from_the_fitted_rows() {
    let folder = Folder::new();
    let fixed = ["--param", "d=0.9,a=1,b=2"];
    let saved = save(&folder, "a*leaky(u, d) + b*lag(v, 3)", &fixed, &days(0..101));
    let [_, (_, u), (_, v), _] = columns();
    let future = predict(&saved, &days(101..130));
    for (row, value) in (101..).zip(&future) {
        let expected = u[..=row].iter().fold(0.0, |state, u| 0.9 * state + u) + 2.0 * v[row - 3];
        assert!((value.unwrap() - expected).abs() < 1e-12);
    }
    assert_eq!(predict(&saved, &days(90..130))[11..], future);
    assert_fails(&["predict", &saved, "-"], &days(102..130), "cannot cross a gap");
    assert_fails(
        &["predict", &saved, "-"],
        "date,u,v\n2024-01-31,1,1\n2024-02-01,1,1\n",
        "before the first fitted row",
    );
    assert_fails(&["predict", &saved, "-"], "date,u\n2024-02-01,1\n", "needs the column `v`");
}

#[test]
fn future_dates_go_on_the_saved_scale() {
    let folder = Folder::new();
    let saved = save(&folder, "a*x", &[], "date,y\n2024-01-01,0\n2024-01-02,2\n2024-01-03,4\n");
    // On their own, these monthly rows would count in years.
    let values = predict(&saved, "when\n2024-03-01\n2024-02-01\n");
    assert!((values[0].unwrap() - 120.0).abs() < 1e-9 && (values[1].unwrap() - 62.0).abs() < 1e-9);
}

#[test]
fn a_column_is_never_taken_on_another_scale_or_for_two_inputs() {
    let folder = Folder::new();
    let fails = |model, fitted, new, cause| {
        assert_fails(&["predict", &save(&folder, model, &[], fitted), "-"], new, cause)
    };
    fails("a*x", "date,y\n2024-01-01,0\n2024-01-02,2\n", "2025\n2026\n", "years or days since");
    fails("a*x", "t,y\n1,1\n2,2\n", "t\n2024-01-01\n", "plain numbers");
    fails("a*u + b*v", "u,v,y\n1,0,1\n0,1,2\n", "5\n6\n", "needs the column `u`");
    let saved = save(&folder, "2*x", &[], "dose,y\n1,2\n2,4\n");
    assert_eq!(
        [predict(&saved, "5\n6\n"), predict(&saved, "x\n5\n6\n")],
        [[Some(10.0), Some(12.0)]; 2]
    );
}

#[test]
fn names_stay_text_in_csv() {
    let (folder, rows) = (Folder::new(), "\"=SUM(1,2)\",predicted\n1,2\n2,4\n3,6\n");
    let csv = stdout(&["predict", &save(&folder, "a*x", &[], rows), "-"], rows);
    assert_eq!(csv.lines().next(), Some("\"'=SUM(1,2)\",predicted (input),predicted"));
}

#[test]
fn version_1_still_opens() {
    let folder = Folder::new();
    let values = predict(&folder.file("fit.json", VERSION_1), "day,rain (mm)\n04/03/2024,4\n");
    // Rain of 8, 0, 2 and then 4 leaves 6 in the store, on the third day after the origin.
    let expected = 2.0 * 6.0 + 0.25 * 3.0 + 3.0 * (0.5_f64 + 0.125 * (4.0 - 2.0) / 4.0).tanh();
    assert!((values[0].unwrap() - expected).abs() < 1e-12);
}

#[test]
fn other_files_are_refused_by_name() {
    let folder = Folder::new();
    for (text, cause) in [
        (VERSION_1.replace("\"version\": 1", "\"version\": 3"), "version 3"),
        (VERSION_1.replace("\"trend\":", "\"other\":"), "no value for `trend`"),
        (VERSION_1[..200].into(), "not a fit saved by"),
        ("x,y\n1,2\n".into(), "not a fit saved by"),
    ] {
        assert_fails(
            &["predict", &folder.file("fit.json", &text), "-"],
            "day,rain (mm)\n2024-03-04,4\n",
            cause,
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_damage_to_a_saved_fit_panics(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..10_usize), 1..4)) {
        const TOKENS: [&str; 10] = ["null", "[]", "{}", "0", "-1", "1e308", "\"x\"", "\"y\"", "[1]", "true"];
        fn nodes(value: &serde_json::Value, path: String) -> Vec<String> {
            let fields = value.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
            let items = value.as_array().into_iter().flatten().enumerate().map(|(at, value)| (at.to_string(), value));
            fields.chain(items).flat_map(|(key, value)| nodes(value, format!("{path}/{key}"))).chain([path.clone()]).collect()
        }
        let mut document: serde_json::Value = serde_json::from_str(VERSION_1).unwrap();
        for (place, token) in edits {
            let paths = nodes(&document, String::new());
            *document.pointer_mut(place.get::<String>(&paths)).unwrap() = serde_json::from_str(TOKENS[token]).unwrap();
        }
        let predict = || {
            let saved = SavedFit::read(document.to_string().as_bytes()).ok()?;
            let rows = "day,rain (mm)\n2024-03-03,2\n2024-03-04,4\n";
            let table = stagefit::Table::read(rows.as_bytes(), &saved.reading(&Default::default()).ok()?).unwrap();
            Some(saved.predict(&table, None).ok()?.values.len())
        };
        prop_assert!(predict().is_none_or(|rows| rows == 2));
    }
}
