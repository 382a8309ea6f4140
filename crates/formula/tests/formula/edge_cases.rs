//! The `fit` cases of `data/edge-cases.json`.

use search::{Metric, Optimizer, Parameter, Plan};
use serde_json::Value;

use crate::{assert_near, bounded, value};

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().into_iter().flatten().map(|number| number.as_f64().unwrap()).collect()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

#[test]
fn emulated_edge_cases_give_their_expected_results() {
    let mut cases: Vec<Value> = serde_json::from_str(&crate::data("edge-cases.json")).unwrap();
    cases.retain(|case| case["job"] == "fit");
    assert_eq!(cases.len(), 8);
    for case in cases {
        println!("case {}", case["id"]);
        let (input, expected) = (&case["input"], &case["expected"]);
        let parameters = entries(&input["bounds"]).map(|(name, bounds)| {
            let parameter = Parameter::new(name, numbers(bounds)[0]..=numbers(bounds)[1]);
            input["start"][name].as_f64().map_or(parameter.clone(), |start| parameter.start(start))
        });
        let model = bounded(
            input["formula"].as_str().unwrap(),
            &numbers(&input["x"]),
            &numbers(&input["y"]),
            parameters,
        );
        let sigma = numbers(&input["sigma"]);
        let search = if sigma.is_empty() { model.search() } else { model.search().sigma(&sigma) };
        if let Some(message) = expected["error"].as_str() {
            assert!(search.run().unwrap_err().to_string().contains(message));
        } else if let Some(seed) = input["seed"].as_u64() {
            let starts = input["starts"].as_u64().unwrap() as usize;
            for search in [
                search.clone(),
                search.plan(Plan::staged([Metric::Rmse], Optimizer::RandomDescent).starts(starts)),
            ] {
                let run = |threads: f64| {
                    search.clone().seed(seed).threads(threads as usize).run().unwrap()
                };
                let fits = Vec::from_iter(numbers(&input["threads"]).into_iter().map(run));
                let bits = |fit: &search::Fit| {
                    (fit.values(), fit.train.get(Metric::Rmse), fit.account.evaluations)
                };
                assert!(fits.iter().all(|fit| bits(fit) == bits(&fits[0])));
            }
        } else {
            let fit = search.run().unwrap();
            let (relative, absolute) = (
                expected["rel_tol"].as_f64().unwrap(),
                expected["abs_tol"].as_f64().unwrap_or(0.0),
            );
            for (name, number) in entries(&expected["params"]) {
                let (number, exact) = (number.as_f64().unwrap(), expected["exact"][0] == **name);
                assert_near(
                    value(&fit, name),
                    number,
                    if exact { 0.0 } else { relative * number.abs() + absolute },
                );
            }
            for (name, number) in entries(&expected["stderr"]) {
                assert_near(
                    fit.parameter(name).unwrap().stderr.unwrap(),
                    number.as_f64().unwrap(),
                    1e-12,
                );
            }
            let squares = fit.train.get(Metric::Mse).unwrap() * fit.train.rows() as f64;
            let (wanted, rounding) = (
                expected["sse"].as_f64().unwrap(),
                1e-28 * model.observed().iter().map(|y| y * y).sum::<f64>(),
            );
            assert_near(squares, wanted, relative * wanted + rounding);
            let free = fit.parameters.len() - expected["exact"].as_array().map_or(0, Vec::len);
            assert_eq!(fit.statistics.unwrap().degrees_of_freedom, fit.train.rows() - free);
        }
    }
}
