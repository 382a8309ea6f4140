//! The `select` cases in `data/edge-cases.json`.

use search::select::{Combine, LossFloor, Rule, Select, SelectError, Selection};
use serde_json::{Value, json};

use crate::folds_of;

fn select(
    input: &Value,
    floor: f64,
    combine: Option<Combine>,
    (rule, threads): (Rule, usize),
) -> Result<Selection, SelectError> {
    let table: Vec<Vec<Value>> = serde_json::from_value(input["fold_losses"].clone()).unwrap();
    let sizes = serde_json::from_value(input["fold_sizes"].clone());
    let folds = folds_of(&sizes.unwrap_or(vec![1; table[0].len()]));
    let mut select = Select::new(&table, &folds, LossFloor(floor)).rule(rule).threads(threads);
    if let Some(combine) = combine {
        select = select.combine(combine);
    }
    select.run(|losses, fold| match &losses[fold.index] {
        Value::String(text) => text.parse::<f64>(),
        number => Ok(number.as_f64().unwrap()),
    })
}

fn check(
    input: &Value,
    expected: &Value,
    floor: f64,
    combine: Option<Combine>,
    how: (Rule, usize),
) {
    let result = select(input, floor, combine, how);
    for (key, value) in expected.as_object().unwrap() {
        let choice = || result.as_ref().unwrap();
        match key.as_str() {
            "error" => {
                let message = result.as_ref().unwrap_err().to_string();
                assert!(message.starts_with(value.as_str().unwrap()), "{message}");
            }
            "best" => assert_eq!(json!(choice().best), *value),
            "loss" => assert_eq!(Some(choice().loss), value.as_f64()),
            "total" => {
                let runs = &choice().candidates[choice().best].folds;
                assert_eq!(runs.iter().map(|run| run.loss).sum::<Option<f64>>(), value.as_f64());
            }
            "failed" => {
                let failed: Vec<_> = choice().failures().map(|(index, _)| index).collect();
                assert_eq!(json!(failed), *value);
            }
            "tied" => {
                // A later setting cannot win a tie, so only the full grid is sure to finish it.
                let full = select(input, floor, combine, (Rule::FullGrid, 1)).unwrap().candidates;
                let tied = (0..full.len()).filter(|&i| full[i].loss() == Some(choice().loss));
                assert_eq!(json!(tied.collect::<Vec<_>>()), *value);
            }
            "pooled" => {
                assert_eq!(result, Err(SelectError::UnequalFolds { least: 2, most: 50 }));
                check(input, value, floor, Some(Combine::PoolRows), how);
            }
            "mean_of_folds" => check(input, value, floor, Some(Combine::AverageRates), how),
            "with_lower_bound_minus_1" => check(input, value, -1.0, combine, how),
            "with_lower_bound_0" => check(input, value, 0.0, combine, how),
            other => panic!("no check for `{other}`"),
        }
    }
}

#[test]
fn every_case_gives_its_expected_result() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/edge-cases.json");
    let cases: Vec<Value> = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases: Vec<_> = cases.iter().filter(|case| case["job"] == "select").collect();
    assert_eq!(cases.len(), 5);
    for case in cases {
        for how in [(Rule::Exact, 1), (Rule::FullGrid, 1), (Rule::FullGrid, 3)] {
            println!("{} with {how:?}", case["id"]);
            check(&case["input"], &case["expected"], 0.0, None, how);
        }
    }
}
