//! Aims a term at the leads in the residuals.
//!
//! Plainly put: a lead gives a row, a rate or both. Guess the rest of the shape there, and then
//! stretch it until it fits. A narrow shape in the right place is found by few draws and a dozen
//! stretches, where blind draws would take millions.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Point, Task};
use crate::evaluation::Halt;
use crate::evidence::{Fold, Grid, Lead, Pattern, Residual};
use crate::model::Scale;
use crate::optimizer::guess;

/// The leads of each kind that are followed, and the draws at each. A long series gets the second.
const LEADS: [usize; 2] = [3, 1];
const DRAWS: [usize; 2] = [12, 8];
const LONG: usize = 200_000;
/// The best draws at a lead that are stretched, and the best of all leads that get a descent.
const STRETCHED: usize = 2;
const DESCENTS: usize = 4;
/// A stretch multiplies or divides a parameter by this, so many times at most.
const STRETCH: (f64, usize) = (2.5, 10);
/// What repeats at a rate may be a harmonic of the formula's, as a squared sine is.
const HARMONICS: [f64; 3] = [1.0, 2.0, 3.0];
/// A guess puts an angle's zero at a row. The shape may lie there, or a quarter turn or two away.
const TURNS: [f64; 6] = [0.0, 0.0, 0.0, 0.25, 0.5, 0.75];
/// In half of the draws each parameter is kept with this chance, as part of the shape may be right.
const KEPT: f64 = 0.4;
/// One draw in this many at a bump gives a parameter the value of an input there.
const PLACED_EVERY: usize = 3;
/// A term that explains less than this share of what is left hides nothing in it.
const SLIGHT: f64 = 0.05;

/// Where to put a term: at one of these packed rows, and at this rate.
struct Aim {
    rows: Vec<usize>,
    rate: Option<f64>,
}

impl Task<'_, '_, '_> {
    /// Points to descend from, with `group` aimed anew. Any rate goes to the frequency `at`.
    pub(super) fn aim(
        &mut self,
        best: &Point,
        group: &[usize],
        at: Option<usize>,
        deep: bool,
    ) -> Result<Vec<Vec<f64>>, Halt> {
        let (problem, all) = (self.evaluator.problem, self.all());
        self.solver.project(self.evaluator, &mut best.values.clone(), &all, true)?;
        let left = self.solver.residual(problem).into_owned();
        let mut aims = self.aims(&Residual::new(problem, &left), best, at, deep);
        if at.is_some() {
            // A term at an alias or a harmonic has taken up the best evidence of the true rate.
            let without = self.residual_without(&best.values, group, &all)?;
            let without = Residual::new(problem, &without);
            if without.squares > (1.0 + SLIGHT) * best.squares {
                aims.extend(self.aims(&without, best, at, deep));
            }
        }
        let mut points = Vec::new();
        for aim in &aims {
            points.extend(self.draw_at(aim, best, group, at)?);
        }

        points.sort_by(|a, b| a.squares.total_cmp(&b.squares));
        points.truncate(DESCENTS);
        if let Some(at) = at {
            let sampling = &*problem.samplings[at];
            let grid = if deep {
                Grid::deep(sampling, problem.band_to(at, &best.values, sampling.deepest()))
            } else {
                Grid::usual(problem, at, &best.values)
            };
            points.extend(self.demodulate(best, group, at, &grid, DESCENTS)?);
        }
        Ok(points.into_iter().map(|point| point.values).collect())
    }

    fn aims(
        &mut self,
        residual: &Residual,
        best: &Point,
        at: Option<usize>,
        deep: bool,
    ) -> Vec<Aim> {
        let problem = self.evaluator.problem;
        let count = LEADS[usize::from(problem.rows() > LONG)];
        let likeliest = |leads: Vec<Lead>| {
            let leads = leads.into_iter().enumerate().take(count);
            leads.filter(|(place, lead)| *place == 0 || lead.surprise > 0.0).map(|(_, lead)| lead)
        };
        let mut leads = Vec::from_iter(likeliest(residual.bumps(count)));
        if let Some(at) = at {
            let sampling = &*problem.samplings[at];
            let top = if deep { sampling.deepest() } else { sampling.top };
            let (low, high) = problem.band_to(at, &best.values, top);
            let whole = (0.0, if sampling.step().is_some() { top } else { top.max(high) });
            let grid = if deep { Grid::deep(sampling, whole) } else { Grid::new(sampling, whole) };
            let band = (low, HARMONICS[1] * high);
            leads.extend(likeliest(residual.repeats(self.scanner, &grid, band, true)));
            leads.extend(residual.burst(sampling).filter(|lead| lead.surprise > 0.0));
        }
        let packed = |row: usize| vec![problem.data().packed(&(row..row + 1)).start];
        let mut aims = Vec::new();
        for lead in leads {
            match (lead.pattern, at) {
                (Pattern::Bump { row, .. }, _) => aims.push(Aim { rows: packed(row), rate: None }),
                (Pattern::Burst { row, period }, _) => {
                    aims.push(Aim { rows: packed(row), rate: Some(period.recip()) });
                }
                (Pattern::Wave { period }, Some(at)) => {
                    let fold = Fold::new(residual, &problem.samplings[at], period.recip());
                    let rows = TURNS.map(|turns| fold.row(turns));
                    let aim = |harmonic: f64| Aim {
                        rows: rows.into(),
                        rate: Some((harmonic * period).recip()),
                    };
                    aims.extend(HARMONICS.map(aim));
                }
                (Pattern::Wave { .. }, None) => {}
            }
        }
        aims
    }

    /// The best shape that draws and stretches find at one aim.
    fn draw_at(
        &mut self,
        aim: &Aim,
        best: &Point,
        group: &[usize],
        at: Option<usize>,
    ) -> Result<Option<Point>, Halt> {
        let (problem, all) = (self.evaluator.problem, self.all());
        let (mut aimed, mut open) = (best.values.clone(), group.to_vec());
        if let Some((at, rate)) = at.zip(aim.rate) {
            if !problem.tune(at, rate, &mut aimed) {
                return Ok(None);
            }
            open.retain(|&index| index != problem.structure.frequencies[at].parameter);
        }
        let draws = if open.is_empty() { 1 } else { DRAWS[usize::from(problem.rows() > LONG)] };
        let inputs = if aim.rate.is_none() { problem.model.inputs() } else { Vec::new() };
        let (quantities, mut drawn) = (problem.model.quantities(), Vec::new());
        for draw in 0..draws {
            let (mut values, mut which) = (aimed.clone(), open.clone());
            if draw % 2 == 1 && open.len() > 1 {
                which.retain(|_| !self.stream.random_bool(KEPT));
            }
            let row = aim.rows.choose(self.stream).copied().unwrap_or(0);
            // Drawing the fit itself again leads nowhere.
            if !which.is_empty() || aim.rate.is_some() {
                // However a place is written, as in `ln(x/m)`, it is often the input's own value.
                if let Some(input) = inputs.choose(self.stream).filter(|_| draw % PLACED_EVERY == 0)
                {
                    let index = which.swap_remove(draw / PLACED_EVERY % which.len());
                    values[index] =
                        problem.space.ranges[index].confine(input[problem.data().rows.at(row)]);
                }
                guess::redraw(self.evaluator, &mut values, &which, row, self.stream);
                // Another term stays where it is, even if its place is given from this one's.
                for other in quantities.iter().filter(|other| !group.contains(&other.parameter)) {
                    let kept = (other.solve)((other.read)(&best.values), &values);
                    values[other.parameter] = problem.space.ranges[other.parameter].confine(kept);
                }

                let squares = self.solver.project(self.evaluator, &mut values, &all, false)?;
                drawn.extend(squares.is_finite().then_some(Point { values, squares }));
            }
        }
        drawn.sort_by(|a, b| a.squares.total_cmp(&b.squares));
        drawn.truncate(STRETCHED);
        open.retain(|&index| {
            problem.space.ranges[index].scale != Scale::Periodic
                && problem.frequencies_among(&[index]).next().is_none()
        });
        for point in &mut drawn {
            open.iter().try_for_each(|&index| self.stretch(point, index))?;
        }
        Ok(drawn.into_iter().min_by(|a, b| a.squares.total_cmp(&b.squares)))
    }

    /// Scales one parameter up, or else down, for as long as that helps.
    fn stretch(&mut self, point: &mut Point, index: usize) -> Result<(), Halt> {
        let (range, all) = (self.evaluator.problem.space.ranges[index], self.all());
        for factor in [STRETCH.0, STRETCH.0.recip()] {
            let before = point.squares;
            for _ in 0..STRETCH.1 {
                let mut values = point.values.clone();
                values[index] = range.confine(values[index] * factor);
                let squares = self.solver.project(self.evaluator, &mut values, &all, false)?;
                if squares >= point.squares {
                    break;
                }
                *point = Point { values, squares };
            }
            if point.squares < before {
                break;
            }
        }
        Ok(())
    }
}
