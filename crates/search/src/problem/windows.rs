//! Runs a model along a long series, a few rows at a time, so that its columns stay in cache.
//!
//! The rows are cut into parts of a fixed length, whose results come back in order. So the number of
//! threads changes nothing.

use std::ops::Range;

use metrics_core::AlignedVec;
use rayon::prelude::*;

use super::Problem;
use crate::model::{Instance, ModelError, WINDOW};

/// The fitted rows that a thread takes at once: about a tenth of a millisecond's work.
const PART: usize = 32 * WINDOW;

/// A model on its way along some of the fitted rows.
pub(crate) struct Window<'p> {
    problem: &'p Problem<'p>,
    instance: Box<dyn Instance + 'p>,
    /// The packed rows that it is on, and the end of those that it will visit.
    pub packed: Range<usize>,
    end: usize,
    /// The model's output on the window, where the fit uses only some of its rows.
    unpacked: AlignedVec,
}

impl Problem<'_> {
    /// Whether the model is run in windows.
    pub fn has_windows(&self) -> bool {
        self.model.has_windows() && self.model.has_derivatives() && self.data.is_some()
    }

    /// A window that will go along these `packed` rows.
    pub fn window(&self, packed: Range<usize>) -> Window<'_> {
        let (instance, unpacked) = (self.model.instance(), AlignedVec::default());
        let (packed, end) = (packed.start..packed.start, packed.end);
        Window { problem: self, instance, packed, end, unpacked }
    }

    /// What `work` makes of each part of the rows.
    pub fn each_part<T: Send>(&self, work: impl Fn(Window) -> T + Sync) -> Vec<T> {
        self.share_out(vec![(); self.rows().div_ceil(PART)], |window, ()| work(window))
    }

    /// Fills a column of the fitted rows, window by window.
    pub fn fill(&self, out: &mut [f64], write: impl Fn(&mut Window, &mut [f64]) + Sync) {
        self.share_out(out.chunks_mut(PART).collect(), |mut window, out| {
            let first = window.packed.start;
            while window.advance() {
                let Range { start, end } = window.packed;
                write(&mut window, &mut out[start - first..end - first]);
            }
        });
    }

    fn share_out<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(Window, I) -> T + Sync,
    ) -> Vec<T> {
        let run = |(part, item): (usize, I)| {
            work(self.window(part * PART..self.rows().min((part + 1) * PART)), item)
        };
        if self.parallel {
            items.into_par_iter().enumerate().map(run).collect()
        } else {
            items.into_iter().enumerate().map(run).collect()
        }
    }
}

impl Window<'_> {
    /// Moves on to the next rows, if there are any.
    pub fn advance(&mut self) -> bool {
        let (rows, start) = (&self.problem.data().rows, self.packed.end);
        if start == self.end {
            return false;
        }
        self.packed = start..rows.before(rows.at(start) + WINDOW).min(self.end);
        self.instance.window(rows.at(start)..rows.at(self.packed.end - 1) + 1);
        true
    }

    /// The prediction. A model that fails gives NaN.
    pub fn predict(&mut self, values: &[f64], out: &mut [f64]) {
        self.pack(out, |model, out| model.predict(values, out));
    }

    /// The derivative by a parameter.
    pub fn derivative(&mut self, values: &[f64], parameter: usize, out: &mut [f64]) {
        self.pack(out, |model, out| model.derivative(values, parameter, out));
    }

    /// The same, scaled as the residuals are.
    pub fn slope(&mut self, values: &[f64], parameter: usize, out: &mut [f64]) {
        self.derivative(values, parameter, out);
        self.problem.weigh_from(self.packed.start, out);
    }

    /// Data minus model, scaled for least squares.
    pub fn residual(&mut self, values: &[f64], out: &mut [f64]) {
        self.predict(values, out);
        let observed = &self.problem.data().observed[self.packed.clone()];
        self.problem.backend.vectorize(
            #[inline(always)]
            || out.iter_mut().zip(observed).for_each(|(out, y)| *out = y - *out),
        );
        self.problem.weigh_from(self.packed.start, out);
    }

    fn pack(
        &mut self,
        out: &mut [f64],
        write: impl FnOnce(&mut dyn Instance, &mut [f64]) -> Result<(), ModelError>,
    ) {
        let (rows, Range { start, end }) = (&self.problem.data().rows, self.packed.clone());
        let (first, last) = (rows.at(start), rows.at(end - 1));
        let result = if last - first < end - start {
            write(&mut *self.instance, out)
        } else {
            self.unpacked.resize(last + 1 - first);
            let result = write(&mut *self.instance, &mut self.unpacked);
            out.iter_mut()
                .zip(&rows[start..end])
                .for_each(|(out, row)| *out = self.unpacked[row - first]);
            result
        };
        if result.is_err() {
            out.fill(f64::NAN);
        }
    }
}
