//! Models of kinds that users bring to other tools, each fitted from no starts on many seeds.

use serde_json::Value;
use stagefit::{Metric, Table};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/reports");
const SEEDS: u64 = 20;

fn cases() -> Vec<(Value, Table)> {
    let list = std::fs::read(format!("{FOLDER}/cases.json")).unwrap();
    let with_table = |case: Value| {
        let table = Table::open(format!("{FOLDER}/{}", case["file"].as_str().unwrap()));
        (case, table.unwrap())
    };
    serde_json::from_slice::<Vec<Value>>(&list).unwrap().into_iter().map(with_table).collect()
}

fn reaches(fit: &stagefit::Fit, case: &Value) -> bool {
    let squares = fit.train.get(Metric::Mse).unwrap() * fit.train.rows as f64;
    squares <= case["rss"].as_f64().unwrap() * (1.0 + 1e-6)
}

#[test]
fn every_case_reaches_its_sum_of_squares_on_every_seed() {
    let mut misses = Vec::new();
    for (case, table) in cases() {
        for seed in 0..SEEDS {
            let job = stagefit::fit(&table, case["formula"].as_str().unwrap());
            if !reaches(&job.seed(seed).threads(1).run().unwrap(), &case) {
                misses.push(format!("{} on seed {seed}", case["name"]));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn every_typed_form_fits_or_gives_a_formula_that_does() {
    for (case, table) in cases() {
        for typed in case["typed"].as_array().into_iter().flatten() {
            let fit = stagefit::fit(&table, typed.as_str().unwrap()).run().or_else(|error| {
                let message = error.to_string();
                stagefit::fit(&table, message.split_once("write it as: ").expect(&message).1).run()
            });
            assert!(reaches(&fit.unwrap(), &case), "{typed}");
        }
    }
}
