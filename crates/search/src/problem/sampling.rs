//! How an axis is sampled: which frequencies it can tell apart, and where its rows lie on a grid.

use std::sync::OnceLock;

/// The most cells that a grid may have per row, beyond a fixed allowance.
const CELLS_PER_ROW: f64 = 32.0;
const CELLS_ALLOWED: f64 = 131_072.0;

pub(crate) struct Sampling {
    /// The axis at each packed row.
    pub positions: Vec<f64>,
    pub origin: f64,
    pub span: f64,
    /// The step, if all rows lie on an even lattice. Frequencies above half its inverse are aliases.
    pub step: Option<f64>,
    /// The highest rate that a scan covers, unless the parameter's bounds say otherwise.
    pub top: f64,
    /// Planned on first use, since a local fit never scans.
    pub planner: OnceLock<std::sync::Mutex<rustfft::FftPlanner<f32>>>,
}

impl Sampling {
    pub fn new(positions: Vec<f64>) -> Self {
        let mut sorted: Vec<f64> = positions.iter().copied().filter(|x| x.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let origin = sorted.first().copied().unwrap_or(0.0);
        let span =
            sorted.last().map(|last| last - origin).filter(|span| span.is_normal()).unwrap_or(1.0);
        let mut gaps: Vec<f64> = sorted.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let (points, middle) = (sorted.len() as f64, gaps.len() / 2);
        let median = if gaps.is_empty() {
            span
        } else {
            *gaps.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        // Without a lattice nothing is aliased, and the true period may be shorter than any gap.
        // But among many rates, one would fit a handful of points by chance.
        let reach =
            (0.5 * points * points).min(4096.0).max((2.0 * span / median).min(8.0 * points)) / span;
        let least = gaps.iter().copied().fold(median, f64::min);
        // Calendar months and rounded decimal years stray a little from their lattice. A finer
        // lattice than the typical gap must be exact, or any axis would have one.
        let candidates = [(median, 0.12), (least, 0.1)]
            .into_iter()
            .chain((2..=10).map(|n| (least / f64::from(n), 1e-4)));
        let step = candidates
            .filter(|&(step, _)| span / step < CELLS_ALLOWED + CELLS_PER_ROW * points)
            .find_map(|(step, tolerance)| lattice(&sorted, step, tolerance))
            .filter(|step| {
                0.5 / step <= reach.max(4.0 / median) || *step >= 0.9 * least && points > 100.0
            });
        let top = step.map_or(reach, |step| 0.5 / step);
        Self { positions, origin, span, step, top, planner: OnceLock::new() }
    }

    /// The same grid, with only some of the rows.
    pub fn subset(&self, packed: &[usize]) -> Self {
        let positions = packed.iter().map(|&at| self.positions[at]).collect();
        Self { positions, planner: OnceLock::new(), ..*self }
    }

    pub fn centre(&self) -> f64 {
        self.origin + 0.5 * self.span
    }

    /// The spacing of a grid on which rates up to `top` can be scanned.
    pub fn spacing(&self, top: f64) -> f64 {
        let finest =
            self.span / (32.0 * CELLS_ALLOWED + CELLS_PER_ROW * self.positions.len() as f64);
        self.step.unwrap_or((1.0 / (5.0 * top)).clamp(finest, self.span / 16.0))
    }
}

/// The exact step, if every point is within `tolerance` steps of a lattice of about this `step`.
fn lattice(sorted: &[f64], step: f64, tolerance: f64) -> Option<f64> {
    let gaps = || sorted.windows(2).map(|pair| pair[1] - pair[0]);
    // Refine on the short gaps first: a rough step would miscount the cells in a long one.
    let short = gaps().filter(|&gap| gap < 3.5 * step);
    let (length, count) =
        short.fold((0.0, 0.0), |(length, count), gap| (length + gap, count + (gap / step).round()));
    let step = if count > 0.0 { length / count } else { step };
    let origin = *sorted.first()?;
    let step = (sorted.last()? - origin) / gaps().map(|gap| (gap / step).round()).sum::<f64>();
    let on_lattice = |x: &f64| {
        let cells = (x - origin) / step;
        (cells - cells.round()).abs() <= tolerance
    };
    (step.is_normal() && sorted.iter().all(on_lattice)).then_some(step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calendar_months_with_a_gap_are_even() {
        let lengths = [31.0, 28.0, 31.0, 30.0, 31.0, 30.0, 31.0, 31.0, 30.0, 31.0, 30.0, 31.0];
        let mut day = 0.0;
        let mut months: Vec<f64> = (0..600)
            .map(|month| {
                day += lengths[month % 12] + f64::from(u8::from(month % 48 == 1));
                day
            })
            .collect();
        months.drain(100..340);
        let step = Sampling::new(months).step.unwrap();
        assert!((step - 365.25 / 12.0).abs() < 0.01, "{step}");
    }

    #[test]
    fn scattered_times_reach_past_their_typical_gap() {
        let times: Vec<f64> =
            (0..80).map(|i| 10.0 * f64::from(i) + 4.0 * f64::from(i * i).sin()).collect();
        let sampling = Sampling::new(times);
        assert_eq!(sampling.step, None);
        assert!(sampling.top > 2.0, "{}", sampling.top);
    }
}
