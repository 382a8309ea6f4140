//! The cosine transform that keeps lengths.
//!
//! Its waves are independent of each other under a random walk, and nearly so under any smooth spectrum.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::Arc;

use rustdct::{DctPlanner, TransformType2And3};

/// The transform of one length. Wave `k` has `k` half cycles over the series.
pub(super) struct Cosines(Arc<dyn TransformType2And3<f64>>);

impl Cosines {
    pub fn new(planner: &mut DctPlanner<f64>, len: usize) -> Self {
        Self(planner.plan_dct2(len))
    }

    /// `scratch` may be any vector, and spares a long transform fresh memory.
    pub fn forward(&self, series: &mut [f64], scratch: &mut Vec<f64>) {
        scratch.resize(self.0.get_scratch_len(), 0.0);
        self.0.process_dct2_with_scratch(series, scratch);
        normalize(series, FRAC_1_SQRT_2);
    }

    pub fn backward(&self, waves: &mut [f64]) {
        normalize(waves, SQRT_2);
        self.0.process_dct3(waves);
    }
}

fn normalize(waves: &mut [f64], more_for_first: f64) {
    let factor = (2.0 / waves.len() as f64).sqrt();
    waves.iter_mut().for_each(|wave| *wave *= factor);
    waves[0] *= more_for_first;
}
