//! How an axis is sampled, and so which rates a scan can and should cover.
//!
//! On a lattice, rates above half a cycle a step are aliases. With no lattice nothing is aliased:
//! the usual scan goes as far as is cheap, and a deep one further.

use std::f64::consts::TAU;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

use super::lattice::{Lattice, Stray, gaps};

/// The most cells that a grid may have per row, beyond a fixed allowance.
const CELLS_PER_ROW: f64 = 32.0;
const CELLS_ALLOWED: f64 = 131_072.0;
/// The cycles over the record that a scan of uneven rows covers, for about a millisecond of work.
const UNEVEN_CYCLES: f64 = 4096.0;
/// Many uneven rows are scanned to this many cycles for each typical gap, and for each row at most.
const CYCLES_PER_GAP: f64 = 2.0;
const CYCLES_PER_ROW: f64 = 8.0;
/// A deep scan goes this many times as far as the usual one, within these cycles over the record.
/// They just fill FFTs of 2²⁰ and 2²² points.
const DEEP: (f64, [f64; 2]) = (8.0, [104_000.0, 416_000.0]);
/// With more rows than this, a lattice of about the least gap is no coincidence.
const MANY_ROWS: f64 = 100.0;
/// A step within this share of the least gap is about that gap.
const NEAR_LEAST_GAP: f64 = 0.9;
/// Cells in the shortest cycle. Moving a row to its cell then costs a peak under a tenth of its height.
pub(crate) const CELLS_PER_CYCLE: f64 = 5.0;
/// The fewest cells in a grid, and the most beyond those for its rows.
const CELLS: (f64, f64) = (16.0, 32.0 * CELLS_ALLOWED);
/// A gap of more typical ones than this is a break between runs of rows.
const BREAK: f64 = 8.0;
/// Rows whose runs cover less of the record than this are clumped.
const CLUMPED: f64 = 0.7;
/// Rows that fill this share of their lattice have no aliases below its limit.
const FULL: f64 = 0.95;
/// So many short gaps are tested for a common beat, and have one if their mean cosine passes this.
/// Random gaps stay below it.
const BEAT: (usize, f64) = (48, 0.55);

pub(crate) struct Sampling {
    /// The axis at each packed row.
    pub positions: Arc<[f64]>,
    pub origin: f64,
    pub span: f64,
    pub lattice: Option<Lattice>,
    /// The highest rate that the usual scan covers, unless the parameter's bounds say otherwise.
    pub top: f64,
    /// The median gap.
    pub gap: f64,
    /// The share of the span that runs of rows cover.
    pub coverage: f64,
    /// Whether `top` was lowered because the data hold nothing faster. It then overrules bounds.
    pub is_narrowed: bool,
    /// Some of the gaps up to the median.
    short_gaps: Vec<f64>,
    /// Made on first use, since a local fit never scans.
    planner: OnceLock<Mutex<FftPlanner<f32>>>,
}

impl Sampling {
    pub fn new(positions: Arc<[f64]>) -> Self {
        if let Some(lattice) = Lattice::filled_by(&positions) {
            let (origin, gap) = (positions[0], lattice.step);
            return Self {
                origin,
                span: positions[positions.len() - 1] - origin,
                lattice: Some(lattice),
                top: 0.5 / gap,
                gap,
                coverage: 1.0,
                is_narrowed: false,
                short_gaps: vec![gap; BEAT.0.min(positions.len() - 1)],
                planner: OnceLock::new(),
                positions,
            };
        }
        let mut sorted: Vec<f64> = positions.iter().copied().filter(|x| x.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let origin = sorted.first().copied().unwrap_or(0.0);
        let span =
            sorted.last().map(|last| last - origin).filter(|span| span.is_normal()).unwrap_or(1.0);
        let (points, mut ranked) = (sorted.len() as f64, Vec::from_iter(gaps(&sorted)));
        let gap = match ranked.len() {
            0 => span,
            count => *ranked.select_nth_unstable_by(count / 2, f64::total_cmp).1,
        };
        // Without a lattice nothing is aliased, and the true period may be shorter than any gap.
        // But among many rates, one would fit a handful of points by chance.
        let reach = (0.5 * points * points)
            .min(UNEVEN_CYCLES)
            .max((CYCLES_PER_GAP * span / gap).min(CYCLES_PER_ROW * points))
            / span;
        let least = ranked.iter().copied().fold(gap, f64::min);
        let lattice = Lattice::find(&sorted, gap, CELLS_ALLOWED + CELLS_PER_ROW * points).filter(
            |Lattice { step, .. }| {
                0.5 / step <= reach.max(2.0 * CYCLES_PER_GAP / gap)
                    || *step >= NEAR_LEAST_GAP * least && points > MANY_ROWS
            },
        );
        let covered: f64 = ranked.iter().map(|each| each.min(BREAK * gap)).sum();
        Self {
            positions,
            origin,
            span,
            lattice,
            top: lattice.map_or(reach, |lattice| 0.5 / lattice.step),
            gap,
            coverage: covered / span,
            is_narrowed: false,
            short_gaps: gaps(&sorted).filter(|&each| each <= gap).take(BEAT.0).collect(),
            planner: OnceLock::new(),
        }
    }

    /// The same, for a scan that costs no more than its rows do.
    pub fn shallow(positions: Arc<[f64]>) -> Self {
        let (rows, whole) = (positions.len() as f64, Self::new(positions));
        if whole.top * whole.span <= rows {
            return whole;
        }
        Self { lattice: None, top: 0.5 * rows / whole.span, ..whole }
    }

    /// The same grid, with only some of the rows.
    pub fn subset(&self, packed: &[usize]) -> Self {
        let positions = packed.iter().map(|&at| self.positions[at]).collect();
        let (short_gaps, planner) = (self.short_gaps.clone(), OnceLock::new());
        Self { positions, short_gaps, planner, ..*self }
    }

    /// The same, with a usual scan of at most so many `cycles` over the record.
    pub fn up_to(self, cycles: f64) -> Self {
        let top = cycles / self.span;
        if CELLS_PER_CYCLE * top * self.gap < 1.0 {
            Self { top, is_narrowed: true, ..self }
        } else {
            self
        }
    }

    pub fn centre(&self) -> f64 {
        self.origin + 0.5 * self.span
    }

    /// The step, if the rows cannot tell rates above half its inverse from those below.
    pub fn step(&self) -> Option<f64> {
        self.lattice.filter(|lattice| lattice.stray != Stray::Jitter).map(|lattice| lattice.step)
    }

    /// Whether the rows are even, with few gaps.
    pub fn is_full(&self) -> bool {
        self.step().is_some_and(|step| self.positions.len() as f64 * step > FULL * self.span)
    }

    /// Whether the rows come in runs, between which whole cycles may be miscounted.
    pub fn is_clumped(&self) -> bool {
        self.coverage < CLUMPED
    }

    /// The highest rate that a deep scan covers.
    pub fn deepest(&self) -> f64 {
        let cycles = (DEEP.0 * self.top * self.span).clamp(DEEP.1[0], DEEP.1[1]);
        if self.step().is_some() || self.is_narrowed {
            self.top
        } else {
            self.top.max(cycles / self.span)
        }
    }

    /// The highest rate that the rows of one run show, however far apart the runs are.
    pub fn top_within_runs(&self) -> f64 {
        let is_even = self.short_gaps.iter().all(|&gap| gap >= NEAR_LEAST_GAP * self.gap);
        (if is_even { 0.5 } else { CYCLES_PER_GAP }) / self.gap
    }

    /// Whether a wave beyond the usual scan could pass for one within it. That takes rows with a
    /// beat, such as the night's, of which every short gap holds nearly a whole number.
    pub fn may_alias(&self) -> bool {
        if self.lattice.is_some() || self.is_clumped() || self.short_gaps.len() < BEAT.0 / 2 {
            return true;
        }
        let stride = (CELLS_PER_CYCLE * self.gap).recip();
        let turns =
            Vec::from_iter(self.short_gaps.iter().map(|g| Complex64::cis(TAU * stride * g)));
        let (mut phases, enough) = (turns.clone(), BEAT.1 * turns.len() as f64);
        // The first rates are too slow to turn any gap.
        (2..(self.deepest() / stride) as usize).any(|step| {
            phases.iter_mut().zip(&turns).for_each(|(phase, turn)| *phase *= turn);
            step > 2 && phases.iter().map(|phase| phase.re).sum::<f64>() > enough
        })
    }

    /// The step, if a scan up to `top` can put every row on the lattice, and needs cells so fine.
    pub fn grid_step(&self, top: f64) -> Option<f64> {
        let near = self.lattice.filter(|_| top <= self.top).map(|lattice| lattice.step);
        self.step().or(near).filter(|step| CELLS_PER_CYCLE * top.max(self.top) * step >= 1.0)
    }

    /// The spacing of a grid on which rates up to `top` can be scanned.
    pub fn spacing(&self, top: f64) -> f64 {
        let finest = self.span / (CELLS.1 + CELLS_PER_ROW * self.positions.len() as f64);
        let spacing = (1.0 / (CELLS_PER_CYCLE * top)).clamp(finest, self.span / CELLS.0);
        self.grid_step(top).unwrap_or(spacing)
    }

    pub fn fft(&self, len: usize) -> Arc<dyn Fft<f32>> {
        let planner = self.planner.get_or_init(|| Mutex::new(FftPlanner::new()));
        planner.lock().unwrap_or_else(PoisonError::into_inner).plan_fft_forward(len)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn scattered_times_reach_past_their_typical_gap() {
        let times: Vec<f64> =
            (0..80).map(|i| 10.0 * f64::from(i) + 4.0 * f64::from(i * i).sin()).collect();
        let sampling = Sampling::new(times.into());
        assert_eq!(sampling.lattice, None);
        assert!(sampling.top > 2.0, "{}", sampling.top);
        assert!(sampling.deepest() * sampling.span >= 1e5);
    }

    #[test]
    fn nights_may_alias_and_random_times_do_not() {
        let mut stream = crate::problem::Stream::seed_from_u64(2);
        let random = Vec::from_iter((0..200).map(|_| stream.random_range(0.0..9000.0f64)));
        let nights = random.iter().map(|day| day.round() + stream.random_range(-0.15..0.15));
        assert!(Sampling::new(nights.collect()).may_alias());
        assert!(!Sampling::new(random.into()).may_alias());
    }
}
