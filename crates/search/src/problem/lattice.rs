//! Finds the even steps that rows lie on, and why they stray from them.
//!
//! Plainly put: rows one step apart show rates up to half a cycle a step. Real axes have gaps and
//! rounded times, so the step is that of the coarsest lattice on which all rows lie.

/// How far rows may stray from a lattice, in steps: of the typical gap, of the least gap, and of a
/// fraction of that. Calendar months and rounded decimal years stray a little. A finer lattice must
/// be exact, or any axis would have one.
const STRAY: [f64; 3] = [0.12, 0.1, 1e-4];
/// Times that were plainly rounded to a decimal place may stray this far.
const STRAY_OF_DECIMALS: f64 = 0.4;
/// A gap of up to this many typical ones is a single step, however it was rounded.
const SINGLE_GAP: f64 = 1.6;
/// The most steps in the least gap.
const FINEST_DIVISION: u8 = 10;
/// Gaps of up to this many steps are counted rightly even with a rough step.
const SHORT_GAP: f64 = 3.5;
/// Below the first of these shares of a step, a stray is the rounding of `f64`. Below the second, no
/// data could use it to tell aliases apart.
const NEGLIGIBLE: [f64; 2] = [1e-7, 5e-4];
/// Rounding and the calendar repeat within this many steps: four years of months.
const LONGEST_REPEAT: usize = 48;
/// The rows that are looked at for a repeat.
const ROWS_COMPARED: usize = 1024;
/// Strays are alike within this share of their spread, as random ones are with this chance.
const ALIKE: (f64, f64) = (0.35, 0.2);
/// The standard deviations by which a repeat must stand out, among all the lags tried.
const PLAIN_REPEAT: f64 = 4.5;
/// Rows that fill less than about this share of the steps near them follow a pattern of their own,
/// which lies near some lattice by chance.
const FILLED: f64 = 0.22;
/// A drift creeps, while rounding jumps by at least this share of its whole range.
const JUMP: f64 = 0.4;

/// Even steps that all rows lie on or near.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lattice {
    pub step: f64,
    pub stray: Stray,
}

/// Why rows lie off their lattice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stray {
    None,
    /// The times were rounded or follow the calendar, so a wave that fits their strays is false.
    Rounding,
    /// The rows were really taken early and late, which tells a rate from its aliases.
    Jitter,
}

impl Lattice {
    /// The lattice of points that ascend in exactly even steps, as most records do. It takes one pass.
    pub fn filled_by(points: &[f64]) -> Option<Self> {
        let origin = *points.first()?;
        let step = (points.last()? - origin) / (points.len() - 1) as f64;
        let is_on = |(x, cell): (&f64, u32)| {
            (x - origin - f64::from(cell) * step).abs() < NEGLIGIBLE[0] * step
        };
        (step.is_normal() && points.iter().zip(0..).all(is_on))
            .then_some(Self { step, stray: Stray::None })
    }

    /// The coarsest lattice of these ascending points that has at most `most` steps.
    pub fn find(sorted: &[f64], typical_gap: f64, most: f64) -> Option<Self> {
        let span = sorted.last()? - sorted[0];
        let single = || gaps(sorted).filter(|&gap| gap < SINGLE_GAP * typical_gap);
        let (least, greatest) = (single().reduce(f64::min)?, single().fold(0.0, f64::max));
        let near = |step: f64, tolerance: f64| {
            (span / step < most).then(|| Self::near(sorted, step, tolerance)).flatten()
        };
        let rounded = || {
            let place = (greatest - least).log10();
            let mean = single().sum::<f64>() / single().count() as f64;
            (place < -0.5 && (place - place.round()).abs() < 1e-3)
                .then(|| near(mean, ((greatest - least) / mean).min(STRAY_OF_DECIMALS)))
                .flatten()
                .filter(|lattice| lattice.stray == Stray::Rounding)
        };
        near(typical_gap, STRAY[0]).or_else(|| near(least, STRAY[1])).or_else(rounded).or_else(
            || (2..=FINEST_DIVISION).find_map(|parts| near(least / f64::from(parts), STRAY[2])),
        )
    }

    /// The lattice of about this `step`, if every point is within `tolerance` steps of it.
    fn near(sorted: &[f64], step: f64, tolerance: f64) -> Option<Self> {
        // Refine on the short gaps first: a rough step would miscount the cells in a long one.
        let short = gaps(sorted).filter(|&gap| gap < SHORT_GAP * step);
        let (length, count) = short
            .fold((0.0, 0.0), |(length, count), gap| (length + gap, count + (gap / step).round()));
        let step = if count > 0.0 { length / count } else { step };
        let origin = *sorted.first()?;
        let step =
            (sorted.last()? - origin) / gaps(sorted).map(|gap| (gap / step).round()).sum::<f64>();
        let cells = || sorted.iter().map(|x| (x - origin) / step);
        let furthest = cells().try_fold(0.0, |furthest: f64, cell| {
            Some((cell - cell.round()).abs()).filter(|&s| s <= tolerance).map(|s| furthest.max(s))
        })?;
        let stray = if furthest < NEGLIGIBLE[0] {
            Stray::None
        } else if furthest < NEGLIGIBLE[1]
            || is_rounding(&Vec::from_iter(
                cells().skip(sorted.len().saturating_sub(ROWS_COMPARED)),
            ))
        {
            Stray::Rounding
        } else {
            Stray::Jitter
        };
        step.is_normal().then_some(Self { step, stray })
    }
}

pub(super) fn gaps(sorted: &[f64]) -> impl Iterator<Item = f64> + Clone {
    sorted.windows(2).map(|pair| pair[1] - pair[0])
}

/// Whether places on a lattice stray from it as rounding does: in a pattern that jumps and repeats.
fn is_rounding(cells: &[f64]) -> bool {
    let strays = Vec::from_iter(cells.iter().map(|cell| cell - cell.round()));
    let count = strays.len() as f64;
    let mean = strays.iter().sum::<f64>() / count;
    let spread = (strays.iter().map(|stray| (stray - mean).powi(2)).sum::<f64>() / count).sqrt();
    let (mut pairs, mut alike) = ([0.0; LONGEST_REPEAT + 1], [0.0; LONGEST_REPEAT + 1]);
    for (first, (cell, stray)) in cells.iter().zip(&strays).enumerate() {
        for (later, other) in cells.iter().zip(&strays).skip(first + 1) {
            let lag = (later - other - cell + stray + 0.5) as usize;
            if lag > LONGEST_REPEAT {
                break;
            }
            pairs[lag] += 1.0;
            alike[lag] += f64::from(u8::from((other - stray).abs() <= ALIKE.0 * spread));
        }
    }
    let repeats = pairs.iter().zip(alike).any(|(&pairs, alike): (&f64, f64)| {
        let by_chance = ALIKE.1 * pairs;
        2.0 * alike > pairs
            && alike - by_chance > PLAIN_REPEAT * (by_chance * (1.0 - ALIKE.1)).sqrt()
    });
    let range =
        strays.iter().fold(mean, |a, &b| a.max(b)) - strays.iter().fold(mean, |a, &b| a.min(b));
    pairs.iter().sum::<f64>() > FILLED * count * (0.5 * count).min(LONGEST_REPEAT as f64)
        && repeats
        && gaps(&strays).any(|jump| jump.abs() >= JUMP * range)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn lattice(times: impl Iterator<Item = f64>) -> Lattice {
        let times = Vec::from_iter(times);
        let mut gaps = Vec::from_iter(gaps(&times));
        gaps.sort_by(f64::total_cmp);
        Lattice::find(&times, gaps[gaps.len() / 2], 1e6).unwrap()
    }

    #[test]
    fn calendar_months_with_a_gap_are_even() {
        let lengths = [31.0, 28.0, 31.0, 30.0, 31.0, 30.0, 31.0, 31.0, 30.0, 31.0, 30.0, 31.0];
        for count in [30, 600] {
            let days = (0..count).scan(0.0, |day, month| {
                *day += lengths[month % 12] + f64::from(u8::from(month % 48 == 1));
                Some((month, *day))
            });
            let found = lattice(days.filter(|(month, _)| !(100..340).contains(month)).map(|d| d.1));
            assert!((found.step - 365.25 / 12.0).abs() < 0.1, "{found:?}");
            assert_eq!(found.stray, Stray::Rounding);
        }
    }

    #[test]
    fn rounded_times_are_even_however_coarse_the_rounding() {
        for step in [0.016_001_3, 1.0 / 12.0, 0.007_31, 0.003_37] {
            let found = lattice((0..500).map(|row| (f64::from(row) * step * 1e3).round() / 1e3));
            assert!((found.step / step - 1.0).abs() < 1e-3, "{found:?}");
            assert_eq!(found.stray, Stray::Rounding, "{step}");
        }
    }

    #[test]
    fn a_few_uneven_times_in_each_turn_are_not_rounded() {
        let times =
            (0..200).flat_map(|turn| [0.0, 1.04, 1.97, 4.05].map(|at| at + 35.0 * f64::from(turn)));
        assert_eq!(lattice(times).stray, Stray::Jitter);
    }

    #[test]
    fn jitter_and_drift_are_real_even_when_written_to_two_places() {
        let mut stream = crate::problem::Stream::seed_from_u64(1);
        let jittered = (0..300).map(|row| f64::from(row) + stream.random_range(-0.04..0.04));
        assert_eq!(lattice(jittered.map(|x| (x * 100.0).round() / 100.0)).stray, Stray::Jitter);
        let drifting = (0..300).map(|row| f64::from(row) + 0.05 * (f64::from(row) / 20.0).sin());
        assert_eq!(lattice(drifting).stray, Stray::Jitter);
    }
}
