//! `stagefit score`.

use serde_json::json;

use crate::support::{assert_fails, json, stdout};

const TABLE: &str = "obs,sim,w\n1,2,1\n0,0,2\nNA,5,1\n3,7,0\n4,1,1\n";

fn score<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["score", "-", "--observed", "obs", "--predicted", "2"], flags].concat()
}

#[test]
fn skips_missing_rows_and_says_why_a_score_is_undefined() {
    let report = json(&score(&[]), TABLE);
    assert_eq!(json!([report["rows"], report["skipped"]]), json!([4, 1]));
    let scores = &report["scores"];
    assert_eq!(json!([scores["mse"], scores["bias"], scores["mape"]]), json!([6.5, 0.5, null]));
    assert_eq!(report["undefined"]["mape"], "data is zero on line 3");
    let text = stdout(&score(&[]), TABLE);
    assert!(text.contains("4 rows, 1 skipped") && text.contains("6.5"), "{text}");
}

#[test]
fn weights_and_chosen_metrics() {
    let report = json(&score(&["--weights", "w", "--metric", "MSE", "--metric", "mae"]), TABLE);
    assert_eq!(report["scores"], json!({"mse": 2.5, "mae": 1.0}));
}

#[test]
fn bad_requests_name_their_cause() {
    assert_fails(&score(&["--metric", "r2"]), TABLE, "r_squared");
    assert_fails(&score(&["--weights", "weight"]), TABLE, "no column `weight`");
    assert_fails(&score(&["--weights", "3"]), "obs,sim,w\n1,2,1\n\n2,3,-2\n", "line 4 is negative");
    assert_fails(&score(&[]), "obs,sim\n1,\n2,\n", "`sim` has no values");
    assert_fails(&score(&[]), "obs,sim\n1,\n,2\n", "every row has a missing value");
}

#[test]
fn an_objective_is_reported_with_the_metrics_it_needs() {
    let report = json(&score(&["--metric", "mae", "--objective", "2*mse + bias^2"]), TABLE);
    assert_eq!(report["scores"], json!({"mse": 6.5, "mae": 2.0, "bias": 0.5, "objective": 13.25}));
    let report = json(&score(&["--objective", "mape + mse"]), TABLE);
    assert_eq!(report["undefined"]["objective"], "data is zero on line 3");
    assert_fails(&score(&["--objective", "1 - r2"]), TABLE, "r_squared");
}
