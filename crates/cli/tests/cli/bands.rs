//! `predict --intervals` and `predict --solve`.

use crate::support::*;

/// Student's t for 95% at 8 degrees of freedom, from the tables.
const T_8: f64 = 2.306_004;

/// Saves a fit, and returns its path and its report.
fn saved(folder: &Folder, model: &str, flags: &[&str], input: &str) -> (String, serde_json::Value) {
    let path = folder.path("fit.json");
    let report = fit(model, &[&["--out", &path, "--errors", "independent"], flags].concat(), input);
    (path, report)
}

/// The cells of each row below the `header`, with NaN for empty ones, and the notes.
fn predict(path: &str, flags: &[&str], input: &str, header: &str) -> (Vec<Vec<f64>>, String) {
    let output = run(&[&["predict", path, "-"], flags].concat(), input);
    let [text, notes] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(text.lines().next(), Some(header), "{notes}");
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    (text.lines().skip(1).map(cells).collect(), notes)
}

fn ten_rows(origin: f64, curve: fn(f64) -> f64) -> String {
    let row =
        |(x, noise): (i32, f64)| format!("{},{}", origin + f64::from(x), curve(x.into()) + noise);
    table("x,y", (0..10).zip(noise(10, 0.0, 1)).map(row))
}

const BANDS: &str = "x,predicted,lower,upper,prediction_lower,prediction_upper";

#[test]
fn a_line_has_the_textbook_bands_even_far_from_zero() {
    for origin in [0.0, 1.7e9] {
        let folder = Folder::new();
        let (path, report) = saved(&folder, "a + b*x", &[], &ten_rows(origin, |x| 2.0 * x));
        let variance = report["train"]["scores"]["mse"].as_f64().unwrap() * 10.0 / 8.0;
        let (rows, _) = predict(&path, &["--intervals"], &format!("x\n{}\n", origin + 12.0), BANDS);
        let leverage = 0.1 + 7.5 * 7.5 / 82.5;
        for (column, share) in [(3, leverage), (5, leverage + 1.0)] {
            let expected = T_8 * (variance * share).sqrt();
            assert!((rows[0][column] - rows[0][1] - expected).abs() < 1e-4, "{rows:?}");
        }
    }
}

#[test]
fn solving_inverts_the_curve_and_its_band() {
    let folder = Folder::new();
    let (path, _) = saved(&folder, "a*x/(k + x)", &[], &ten_rows(0.0, |x| 100.0 * x / (3.0 + x)));
    let (rows, notes) = predict(&path, &["--solve", "x"], "y\n50\n98\n", "y,x,lower,upper");
    let places = table("x", rows[0][1..].iter().map(f64::to_string));
    let (back, _) = predict(&path, &["--intervals"], &places, BANDS);
    for (row, column) in [(0, 1), (1, 5), (2, 4)] {
        assert!((back[row][column] - 50.0).abs() < 1e-9, "{back:?}");
    }
    assert!(
        rows[1][3].is_infinite() && notes.contains("beyond the fitted rows"),
        "{rows:?} {notes}"
    );
}

#[test]
fn a_response_that_is_reached_twice_has_no_solution() {
    let folder = Folder::new();
    let (path, _) =
        saved(&folder, "c + a*(x - m)^2", &[], &ten_rows(0.0, |x| 5.0 * (x - 4.0).powi(2)));
    let (rows, notes) = predict(&path, &["--solve", "x"], "y\n40\n110\n", "y,x,lower,upper");
    assert!(rows[0][1].is_nan() && notes.contains("more than once"), "{notes}");
    assert!((rows[1][1] - 8.69).abs() < 0.1);
    assert_fails(&["predict", &path, "-", "--solve", "y"], "y\n1\n", "which has `x`");
}

#[test]
fn a_cycle_cannot_hide_its_crossings_from_the_scan() {
    let folder = Folder::new();
    let rows = noise(1201, 0.0, 2).into_iter().zip(0..).map(|(noise, row)| {
        let x = f64::from(row) / 6.0;
        format!("{x},{}", 0.1 * x + (std::f64::consts::TAU * x).sin() + 0.05 * noise)
    });
    let (path, _) = saved(&folder, "c + b*x + waves(x, 1)", &[], &table("x,y", rows));
    assert!(predict(&path, &["--solve", "x"], "y\n10.05\n", "y,x,lower,upper").0[0][1].is_nan());
}

#[test]
fn a_weight_follows_the_input_that_is_sought() {
    let folder = Folder::new();
    let (path, _) =
        saved(&folder, "a + b*x", &["--weights", "1/x^2"], &ten_rows(1.0, |x| 30.0 * x));
    let (rows, _) = predict(&path, &["--solve", "x"], "y\n150\n", "y,x,lower,upper");
    let (back, _) = predict(&path, &["--intervals"], &format!("x\n{}\n", rows[0][2]), BANDS);
    assert!((back[0][5] - 150.0).abs() < 1e-9, "{back:?}");
}

#[test]
fn a_new_observation_needs_its_weight() {
    let folder = Folder::new();
    let input = "x,y,sd\n1,2.1,0.1\n2,3.8,0.2\n3,6.3,0.4\n";
    let (path, _) = saved(&folder, "y ~ b*x", &["--sigma", "sd"], input);
    let (rows, _) = predict(&path, &["--intervals"], "x,sd\n0,3\n", BANDS);
    assert!((rows[0][5] - 3.0 * 1.959_964).abs() < 1e-5, "{rows:?}");
    let (rows, notes) = predict(&path, &["--intervals"], "x\n1\n", BANDS);
    assert!(rows[0][3].is_finite() && rows[0][5].is_nan() && notes.contains("`sd`"), "{notes}");
}

#[test]
fn a_fit_with_no_covariance_still_predicts_and_says_so() {
    let folder = Folder::new();
    let (path, _) = saved(&folder, "a + b*x", &[], &ten_rows(0.0, |x| x));
    let mut old: serde_json::Value = serde_json::from_str(&folder.read("fit.json")).unwrap();
    old.as_object_mut().unwrap().remove("uncertainty").unwrap();
    folder.file("fit.json", &old.to_string());
    let (rows, notes) = predict(&path, &["--intervals"], "x\n1\n", BANDS);
    assert!(rows[0][1].is_finite() && rows[0][2].is_nan() && notes.contains("holds no covariance"));
}
