//! Batches, refits, segments, and results that can be passed on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use search::{Goal, Instance, Metric, Model, ModelError, Parameter, Search, Segments};

use crate::{TRUTH, assert_near, observed, planned, plans, wave, wave_model, wave_parameters};

struct Batched {
    parameters: [Parameter; 4],
    runs: AtomicUsize,
    largest: AtomicUsize,
}

impl Model for Batched {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(self)
    }

    fn batch_size(&self) -> usize {
        5
    }
}

impl Instance for &Batched {
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError> {
        self.runs.fetch_add(1, Relaxed);
        wave(values, out);
        Ok(())
    }

    fn predict_batch(
        &mut self,
        points: &[Vec<f64>],
        out: &mut [f64],
    ) -> Vec<Result<(), ModelError>> {
        self.largest.fetch_max(points.len(), Relaxed);
        points
            .iter()
            .zip(out.chunks_mut(crate::ROWS))
            .map(|(values, out)| self.predict(values, out))
            .collect()
    }
}

#[test]
fn batches_change_neither_the_fit_nor_the_count() {
    let mut observed = observed();
    observed[9] = f64::NAN;
    let [runs, largest] = Default::default();
    let batched = Batched { parameters: wave_parameters(10.0), runs, largest };
    for plan in plans() {
        for budget in [333, 5000] {
            let fit = |model| {
                planned(Search::new(model, &observed), &plan).evaluations(budget).run().unwrap()
            };
            let single = wave_model();
            let (together, alone) = (fit(&batched), fit(&single));
            assert_eq!(together.parameters, alone.parameters, "{plan:?}");
            assert_eq!(batched.runs.swap(0, Relaxed) as u64, alone.account.evaluations, "{plan:?}");
        }
    }
    assert_eq!(batched.largest.load(Relaxed), 5);
}

#[test]
fn a_refit_descends_from_the_values_given() {
    let (model, observed) = (wave_model(), observed());
    let search = Search::new(&model, &observed);
    let (global, near) = (search.run().unwrap(), search.refit(&[4.0, 1.0, 0.905, 0.5]).unwrap());
    assert_near(&near.values(), &global.values(), 1e-7);
    assert_near(&near.values(), &TRUTH, 0.05);
    assert!(near.account.evaluations < global.account.evaluations / 4);
    assert!((search.refit(&[4.0, 1.0, 1.8, 0.5]).unwrap().values()[2] - 1.8).abs() < 0.1);
    assert!(search.refit(&[1.0]).is_err());
}

#[test]
fn rows_of_different_segments_are_not_neighbours() {
    // Each record's last row is the next one's first, and rows within one are unrelated.
    let scatter = |at: u32| f64::from(at * at).sin();
    let observed = Vec::from_iter((0..400).map(|row: u32| scatter(row.div_ceil(2))));
    let mean = search::from_fn([Parameter::free("c")], |p, out| out.fill(p[0]));
    let serial = |search: Search| search.run().unwrap().statistics.unwrap().serial;
    let search = Search::new(&mean, &observed);
    assert!(serial(search.clone()).unwrap().lag_one > 0.4);
    assert_eq!(serial(search.clone().segments(Segments::starting_at((0..400).step_by(2)))), None);
    let outputs = (0..400).step_by(2).map(|row| Goal::from(Metric::Mse).rows(row..row + 2));
    assert_eq!(serial(search.objective(outputs.reduce(|a, b| a + b).unwrap())), None);
}

#[test]
fn models_and_results_cross_threads_and_print() {
    let model = wave_model();
    let fit =
        std::thread::spawn(move || Search::new(&model, &observed()).run().unwrap()).join().unwrap();
    let json = serde_json::to_value(&fit).unwrap();
    assert_eq!(json["parameters"][2]["value"], fit.values()[2]);
    assert_eq!(json["train"]["rmse"], fit.train.get(Metric::Rmse).unwrap());
    assert!(fit.to_string().contains(&format!("rate = {} ±", fit.values()[2])));

    fn is_result<T: Send + serde::Serialize + std::fmt::Display>() {}
    is_result::<search::Minimum>();
    is_result::<search::Comparison>();
    is_result::<search::Surrogates>();
    is_result::<search::select::Selection>();
}
