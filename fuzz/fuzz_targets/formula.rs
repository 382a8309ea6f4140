//! The first byte chooses the data, the second the search, and the rest is a formula or objective.

#![no_main]

use std::hint::black_box;

use formula::{Formula, FormulaModel};
use metrics_core::Pairs;
use search::{Metric, Model, Optimizer, Parameter, Plan};

const NAN: f64 = f64::NAN;
const COLUMNS: [[f64; 10]; 8] = [
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
    [0.3, 2.1, -1.7, 0.9, 4.2, -3.3, 1.1, 0.2, -0.6, 2.8],
    [NAN, 1.5, 2.5, 2.5, NAN, 0.1, 7.0, 31.0, 8.0, NAN],
    [f64::MAX, f64::MIN, 1e300, 0.0, -0.0, 5e-324, 1.0, -1e154, 1e-300, 2.0],
    [1e-300, 2e-300, 3e-300, 5e-300, 8e-300, 1e-310, 4e-300, 0.0, 9e-300, 7e-300],
    [0.0, 1e-9, 2e-9, 3e-9, 4e-9, 5e-9, 6e-9, 1e9, 1e15, 1e150],
    [1.0, 2.0, f64::INFINITY, 4.0, 5.0, f64::NEG_INFINITY, 7.0, 8.0, 9.0, 10.0],
    [7.0; 10],
];
const CODES: [f64; 10] = [0.0, 1.0, 0.0, 2.0, NAN, 1.0, 1.0, 0.0, 2.0, 0.0];
const EVALUATIONS: u64 = 200;
/// Larger models only slow the fuzzer down.
const MOST_FITTED: usize = 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [data, search, text @ ..] = input else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    if let Err(error) = check(usize::from(*data), usize::from(*search), text) {
        black_box(error.to_string());
    }
});

fn check(data: usize, search: usize, text: &str) -> Result<(), Box<dyn std::error::Error>> {
    let rows = [10, 10, 3, search % 3][data / 64];
    let [x, y, z] = [data % 8, data / 8 % 8, 2].map(|column| &COLUMNS[column][..rows]);
    if let Ok(objective) = formula::objective(text)
        && let Ok(scores) = Pairs::new(x, y).scores(objective.needs())
    {
        assert!(objective.cost(&scores).map_or(true, f64::is_finite));
    }

    let formula = Formula::parse(text)?;
    black_box(formula.run_together(&formula.input_names(), |name| name == "x"));
    let binding = formula.bind().column("x", x).column("y", y).column("z", z);
    let levels = ["a".into(), "b".into()];
    let binding = binding.text_column("site", &CODES[..rows], &levels);
    black_box((formula.quoted(), formula.lag_names()));
    if let Ok(origins) = binding.origins() {
        black_box(origins.moved(0.5, None).is_ok());
    }
    let model = match search / 8 % 8 {
        0 => binding.holdout(rows / 2..rows),
        1 => binding.parameter(Parameter::fixed("a", 0.0)),
        2 => binding.parameter(Parameter::new("a", 1e-3..=2.0).log()),
        3 => binding.parameter(Parameter::new("a", -3.0..=3.0).integer()),
        4 => binding.parameter(Parameter::free("a").start(1e300)),
        _ => binding,
    }
    .build()?;
    assert_eq!(model.predict(&vec![0.5; model.parameters().len()])?.len(), rows);
    if model.parameters().len() <= MOST_FITTED {
        check_fit(&model, search)?;
    }
    Ok(())
}

fn check_fit(model: &FormulaModel, choice: usize) -> Result<(), search::Error> {
    let search = model.search().threads(1).evaluations(EVALUATIONS);
    let fit = match choice % 8 {
        0 => search.plan(Plan::emc_then_cc()),
        1 => search.plan(Plan::local()),
        2 => search.plan(Plan::staged([Metric::Mae], Optimizer::CmaEs).starts(2)),
        _ => search,
    }
    .run()?;
    assert!(fit.account.evaluations <= EVALUATIONS);
    for estimate in &fit.parameters {
        assert!(estimate.value.is_finite(), "{estimate:?}");
        assert!(estimate.stderr.is_none_or(|e| e.is_finite() && e >= 0.0), "{estimate:?}");
    }
    black_box((model.derived(&fit), model.fault(0)));
    let again = model.predict(&fit.values()).unwrap();
    let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
    assert!(again.iter().zip(&fit.predicted).all(same), "{again:?} is not {:?}", fit.predicted);
    black_box(Vec::from_iter(fit.warnings.iter().map(ToString::to_string)));
    Ok(())
}
