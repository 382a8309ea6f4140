//! Random guesses, from the best source that each parameter has.

use rand::RngExt;

use super::{Evaluator, Problem, Stream, decades};

impl Evaluator<'_, '_> {
    /// Redraws `which`: frequencies from the band that the sampling resolves, and the rest as the
    /// model suggests or else from their bounds. `row` is a packed row that deserves attention.
    pub fn guess(&mut self, values: &mut [f64], which: &[usize], row: usize, stream: &mut Stream) {
        let Problem { space, structure, model, data, .. } = self.problem;
        let parameters = model.parameters();
        space.draw(parameters, values, which, stream);
        let bounded = which.iter().all(|&index| space.ranges[index].width().is_finite());
        if !bounded || stream.random_bool(0.6) {
            let mut suggested = values.to_vec();
            let row = data.as_ref().map_or(0, |data| data.rows[row]);
            if self.worker.instance.suggest(&mut suggested, which, row, stream) {
                for &index in which.iter().filter(|&&index| parameters[index].likely.is_none()) {
                    let range = &space.ranges[index];
                    let allowed = [suggested[index], -suggested[index]]
                        .into_iter()
                        .find(|&value| range.contains(value));
                    values[index] = allowed.map_or(values[index], |value| range.confine(value));
                }
            }
        }
        for (at, frequency) in structure.frequencies.iter().enumerate() {
            if which.contains(&frequency.parameter)
                && parameters[frequency.parameter].likely.is_none()
            {
                let (lo, hi) = self.problem.band(at, values);
                let slowest = lo.max((0.2 / self.problem.samplings[at].span).min(0.1 * hi));
                let by_decades = decades(stream, slowest.log10(), hi.log10());
                let rate = if stream.random_bool(0.7) {
                    by_decades
                } else {
                    lo + (hi - lo) * stream.random::<f64>()
                };
                let sign = if stream.random_bool(0.5)
                    && !super::is_plain(structure, frequency.parameter)
                {
                    -1.0
                } else {
                    1.0
                };
                self.problem.tune(at, sign * rate, values);
            }
        }
    }

    /// A guess for every free parameter, except that those with a start take it if `use_starts`.
    pub fn first_guess(
        &mut self,
        which: &[usize],
        use_starts: bool,
        stream: &mut Stream,
    ) -> Vec<f64> {
        let (space, parameters) = (&self.problem.space, self.problem.model.parameters());
        let start = |index: usize| parameters[index].start.filter(|_| use_starts);
        let mut values: Vec<f64> =
            (0..parameters.len()).map(|index| start(index).unwrap_or(1.0)).collect();
        space.confine(&mut values);
        let open: Vec<usize> =
            which.iter().copied().filter(|&index| start(index).is_none()).collect();
        if !open.is_empty() {
            let row = stream.random_range(0..self.problem.rows());
            self.guess(&mut values, &open, row, stream);
        }
        values
    }
}

impl Problem<'_> {
    /// The least and greatest rate worth trying for a frequency, whatever its sign.
    pub fn band(&self, at: usize, values: &[f64]) -> (f64, f64) {
        let (frequency, top) = (&self.structure.frequencies[at], self.samplings[at].top);
        let range = &self.space.ranges[frequency.parameter];
        let rate = |value: f64| frequency.rate_at(value, values).abs();
        let zero = if range.contains(0.0) { 0.0 } else { range.lo };
        let rates = [rate(range.lo), rate(range.hi), rate(zero)];
        let lo = rates.into_iter().filter(|rate| rate.is_finite()).reduce(f64::min).unwrap_or(0.0);
        let hi = rates.into_iter().fold(0.0, f64::max);
        (lo, if hi.is_finite() && hi > lo { hi } else { top.max(2.0 * lo) })
    }

    /// Sets a frequency to this rate, or to its opposite if only that is allowed. Returns whether
    /// either was.
    pub fn tune(&self, at: usize, rate: f64, values: &mut [f64]) -> bool {
        let frequency = &self.structure.frequencies[at];
        let range = &self.space.ranges[frequency.parameter];
        let value = [rate, -rate]
            .into_iter()
            .map(|rate| frequency.value_for(rate, values))
            .find(|&value| range.contains(value));
        value.map(|value| values[frequency.parameter] = range.confine(value)).is_some()
    }
}
