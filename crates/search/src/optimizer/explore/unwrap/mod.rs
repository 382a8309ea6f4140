//! Finds many waves inside a sine by unwrapping its angle.
//!
//! In `a·sin(u + p)`, with `u` a sum of waves several radians deep, no draw of their amplitudes comes
//! near the truth. But `u` is linear in them, and each observation gives its sine, which leaves two
//! angles in each turn. A `beam` search picks one for each, and the amplitudes then follow by least
//! squares.

mod angles;
mod beam;

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use angles::{Angles, nearest};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use super::{Point, Task};
use crate::evaluation::Halt;
use crate::optimizer::guess::{self, decades};

/// With fewer waves draws do as well, and with more the branches outgrow the beam.
const WAVES: Range<usize> = 3..11;
/// Rows × waves beyond which measuring the angles would take seconds.
const MOST_WORK: usize = 100_000;
/// Draws of the angle's other parameters, before it is unwrapped and after.
const DRAWS: [usize; 2] = [24, 48];
/// Before, a draw is taken if it cuts the data's steps to this share. The fit's own may be better.
const STILLER: f64 = 0.85;
/// After, a draw moves a parameter by these decades of its value.
const NUDGE: (f64, f64) = (-2.3, -0.8);
/// A wave is switched on at this share of its amplitude, so that it turns the angle only a little.
const FAINT: f64 = 1e-6;

/// A sinusoid, and the `(amplitude, phase)` of the waves inside it.
struct Nest {
    term: usize,
    waves: Vec<(usize, usize)>,
}

impl Task<'_, '_, '_> {
    /// A point to descend from, if `group` holds enough waves inside a sinusoid.
    pub(super) fn unwrap(
        &mut self,
        best: &Point,
        group: &[usize],
    ) -> Result<Option<Vec<f64>>, Halt> {
        let (problem, all) = (self.evaluator.problem, self.all());
        let mut waves = problem.structure.inner_sinusoids.clone();
        waves.retain(|(amplitude, _)| group.contains(amplitude));
        let mut others = group.to_vec();
        others.retain(|index| waves.iter().all(|wave| ![wave.0, wave.1].contains(index)));
        let mut terms = problem.structure.terms.iter();
        let term = terms.position(|term| term.phase().is_some() && term.shape.contains(&group[0]));
        let is_apt = WAVES.contains(&waves.len())
            && (beam::rows_needed(2 * waves.len() + 1)..=MOST_WORK / waves.len())
                .contains(&problem.rows());
        let Some(nest) = term.filter(|_| is_apt).map(|term| Nest { term, waves }) else {
            return Ok(None);
        };
        let mut data = self.residual_without(&best.values, group, &all)?;
        let factors = problem.data().factors.iter().flat_map(|factors| factors.iter());
        data.iter_mut().zip(factors).for_each(|(value, factor)| *value /= factor);

        // Where the angle stands still the data must too, which places the other parameters roughly.
        let mut values = best.values.clone();
        let Some(mut angles) = self.angles(&values, &nest)? else { return Ok(None) };
        let mut noise = angles.noise(&data);
        for &index in others.iter().cycle().take(DRAWS[0]) {
            let (mut trial, row) = (values.clone(), self.stream.random_range(0..data.len()));
            guess::redraw(self.evaluator, &mut trial, &[index], row, self.stream);
            let Some(other) = self.angles(&trial, &nest)? else { continue };
            if other.noise(&data) < STILLER * noise {
                (noise, values, angles) = (other.noise(&data), trial, other);
            }
        }
        let mut sightings = angles.sightings(&data, noise);
        let Some(factors) = beam::likeliest(&angles, &sightings) else { return Ok(None) };
        angles.resolve(&mut sightings, &factors);

        // With the angles known, any other value of those parameters takes only a linear fit.
        let mut found = Point { values, squares: f64::INFINITY };
        let nudged = others.iter().cycle().take(DRAWS[1]).map(Some);
        for index in [None].into_iter().chain(nudged) {
            let mut values = found.values.clone();
            if let Some(&index) = index {
                let sign = if self.stream.random() { 1.0 } else { -1.0 };
                values[index] *= 1.0 + sign * decades(self.stream, NUDGE.0, NUDGE.1);
                problem.space.confine(&mut values);
            }
            let Some(angles) = self.angles(&values, &nest)? else { continue };
            let Some(factors) = angles.fit(&sightings) else { continue };
            for (&(amplitude, phase), parts) in nest.waves.iter().zip(factors.chunks(2)) {
                values[amplitude] = parts[0].hypot(parts[1]);
                values[phase] = parts[1].atan2(parts[0]) / problem.space.radians(phase);
            }
            problem.space.confine(&mut values);
            let squares = self.solver.project(self.evaluator, &mut values, &all, false)?;
            if squares < found.squares {
                found = Point { values, squares };
            }
        }
        Ok(Some(found.values))
    }

    /// Measures how each wave turns the term's angle, by switching it on faintly.
    fn angles(&mut self, values: &[f64], nest: &Nest) -> Result<Option<Angles>, Halt> {
        let (space, all) = (&self.evaluator.problem.space, self.all());
        let mut angle_at = |values: &[f64]| {
            let columns = self.solver.term_columns(self.evaluator, values, &all, nest.term)?;
            Ok(columns
                .map(|[sin, cos]| Vec::from_iter(sin.iter().zip(cos).map(|(s, c)| s.atan2(*c)))))
        };
        let mut still = values.to_vec();
        nest.waves.iter().for_each(|&(amplitude, _)| still[amplitude] = 0.0);
        let Some(known) = angle_at(&still)? else { return Ok(None) };
        let mut columns = Vec::new();
        for &(amplitude, phase) in &nest.waves {
            for quarter in [0.0, FRAC_PI_2] {
                let (mut probe, faint) =
                    (still.clone(), FAINT * values[amplitude].abs().max(FAINT));
                (probe[amplitude], probe[phase]) = (faint, quarter / space.radians(phase));
                let Some(turned) = angle_at(&probe)? else { return Ok(None) };
                let turn = |row: usize, _| nearest(turned[row] - known[row]) / faint;
                columns.push(DVector::from_fn(known.len(), turn));
            }
        }
        Ok(Angles::new(known, DMatrix::from_columns(&columns)))
    }
}
