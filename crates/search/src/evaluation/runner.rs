//! Runs the model on one thread, and picks the fitted rows out of its output.

use metrics_core::AlignedVec;

use crate::model::{Instance, ModelError};
use crate::problem::Problem;

pub(crate) struct Runner<'a> {
    pub instance: Box<dyn Instance + 'a>,
    /// The model's output on all of its rows, where the fit uses only some or a batch has run.
    unpacked: AlignedVec,
    /// A prediction on its way to being scored.
    pub(super) predicted: AlignedVec,
}

impl<'a> Runner<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (unpacked, predicted) = Default::default();
        Self { instance: problem.model.instance(), unpacked, predicted }
    }

    /// Runs `write` on the model, and leaves the fitted rows of its output in `out`.
    pub(super) fn packed(
        &mut self,
        problem: &Problem,
        out: &mut [f64],
        write: impl FnOnce(&mut dyn Instance, &mut [f64]) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        if problem.rows() == problem.outputs {
            return write(&mut *self.instance, out);
        }
        self.unpacked.resize(problem.outputs);
        write(&mut *self.instance, &mut self.unpacked)?;
        problem.data().pack(&self.unpacked, out);
        Ok(())
    }

    /// Predicts several points at once, for [`Self::read_batch`] to hand out.
    pub(super) fn run_batch(
        &mut self,
        problem: &Problem,
        points: &[Vec<f64>],
    ) -> Vec<Result<(), ModelError>> {
        self.unpacked.resize(points.len() * problem.outputs);
        self.instance.predict_batch(points, &mut self.unpacked)
    }

    /// The fitted rows of the prediction at this place in the last batch.
    pub(super) fn read_batch(&self, problem: &Problem, place: usize, out: &mut [f64]) {
        let series = &self.unpacked[place * problem.outputs..][..problem.outputs];
        match &problem.data {
            Some(data) => data.pack(series, out),
            None => out.copy_from_slice(series),
        }
    }
}
