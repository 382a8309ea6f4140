//! How an axis is sampled: which frequencies it can tell apart, and where its rows lie on a grid.
//!
//! Plainly put: rows one step apart show rates up to half a cycle a step. Real axes have gaps and
//! rounded times, so the step is that of the coarsest lattice on which all rows lie. With no
//! lattice nothing is aliased, and the reach is set by what the rows can support.

use std::sync::OnceLock;

/// The most cells that a grid may have per row, beyond a fixed allowance.
const CELLS_PER_ROW: f64 = 32.0;
const CELLS_ALLOWED: f64 = 131_072.0;
/// The cycles over the record that a scan of uneven rows covers, for about a millisecond of work.
const UNEVEN_CYCLES: f64 = 4096.0;
/// Many uneven rows are scanned to this many cycles for each typical gap, and for each row at most.
const CYCLES_PER_GAP: f64 = 2.0;
const CYCLES_PER_ROW: f64 = 8.0;
/// How far rows may stray from a lattice, in steps: of the typical gap, of the least gap, and of a
/// fraction of that. Calendar months and rounded decimal years stray a little. A finer lattice must
/// be exact, or any axis would have one.
const STRAY: [f64; 3] = [0.12, 0.1, 1e-4];
/// The most steps in the least gap.
const FINEST_DIVISION: u8 = 10;
/// With more rows than this, a lattice of about the least gap is no coincidence.
const MANY_ROWS: f64 = 100.0;
/// Gaps of up to this many steps are counted rightly even with a rough step.
const SHORT_GAP: f64 = 3.5;
/// Cells in the shortest cycle. Moving a row to its cell then costs a peak under a tenth of its height.
const CELLS_PER_CYCLE: f64 = 5.0;
/// The fewest cells in a grid, and the most beyond those for its rows.
const CELLS: (f64, f64) = (16.0, 32.0 * CELLS_ALLOWED);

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
        let reach = (0.5 * points * points)
            .min(UNEVEN_CYCLES)
            .max((CYCLES_PER_GAP * span / median).min(CYCLES_PER_ROW * points))
            / span;
        let least = gaps.iter().copied().fold(median, f64::min);
        let finer = (2..=FINEST_DIVISION).map(|parts| (least / f64::from(parts), STRAY[2]));
        let candidates = [(median, STRAY[0]), (least, STRAY[1])].into_iter().chain(finer);
        let step = candidates
            .filter(|&(step, _)| span / step < CELLS_ALLOWED + CELLS_PER_ROW * points)
            .find_map(|(step, tolerance)| lattice(&sorted, step, tolerance))
            .filter(|step| {
                0.5 / step <= reach.max(2.0 * CYCLES_PER_GAP / median)
                    || *step >= (1.0 - STRAY[1]) * least && points > MANY_ROWS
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
        let finest = self.span / (CELLS.1 + CELLS_PER_ROW * self.positions.len() as f64);
        self.step.unwrap_or((1.0 / (CELLS_PER_CYCLE * top)).clamp(finest, self.span / CELLS.0))
    }
}

/// The exact step, if every point is within `tolerance` steps of a lattice of about this `step`.
fn lattice(sorted: &[f64], step: f64, tolerance: f64) -> Option<f64> {
    let gaps = || sorted.windows(2).map(|pair| pair[1] - pair[0]);
    // Refine on the short gaps first: a rough step would miscount the cells in a long one.
    let short = gaps().filter(|&gap| gap < SHORT_GAP * step);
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
