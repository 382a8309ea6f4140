//! Finds the other forms of a fit, such as that with two rates swapped, and picks one.
//!
//! Plainly put: a symmetry swaps or negates a few of the quantities that shape the model. Try each
//! such change, keep those that predict the same, and combine them until no new form appears. The
//! forms are then the same whichever of them a search ended at.

use super::canonical::Forms;
use crate::evaluation::Halt;
use crate::model::{Quantity, Scale};
use crate::problem::Problem;

/// With more quantities than this in one part of a model, there are too many changes to try.
const MOST_QUANTITIES: usize = 6;
const MOST_FORMS: usize = 64;
/// Values are the same within this share of their size.
const SAME: f64 = 1e-6;

/// Pairs of quantities to swap, and then quantities to negate.
#[derive(Clone)]
struct Change {
    swaps: Vec<(usize, usize)>,
    negated: Vec<usize>,
}

impl Forms<'_, '_, '_, '_> {
    /// Takes the preferred form, and returns those that differ from it by more than signs and names.
    pub(super) fn choose(&mut self) -> Result<Vec<Vec<f64>>, Halt> {
        let problem = self.refit.evaluator.problem;
        let mut others: Vec<Vec<f64>> = Vec::new();
        for part in parts(problem).iter().filter(|part| (2..=MOST_QUANTITIES).contains(&part.len()))
        {
            let before = self.values.clone();
            let mut forms = self.all_of(part)?;
            let key = |values: &[f64]| preference(problem, part, values);
            forms.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
            self.values.clone_from(&forms[0]);
            for other in &mut others {
                // What is listed for an earlier part takes this part's choice too.
                let changed =
                    (0..before.len()).filter(|&index| !is_same(before[index], forms[0][index]));
                changed.for_each(|index| other[index] = forms[0][index]);
            }
            for (at, form) in forms.iter().enumerate() {
                if forms[..at].iter().all(|earlier| !is_trivially_like(problem, form, earlier)) {
                    others.extend((at > 0).then(|| form.clone()));
                }
            }
        }
        Ok(others)
    }

    fn all_of(&mut self, part: &[Quantity]) -> Result<Vec<Vec<f64>>, Halt> {
        let (mut forms, mut changes) = (vec![self.values.clone()], changes(part.len()));
        let mut next = 0;
        while let Some(form) = forms.get(next).cloned().filter(|_| forms.len() < MOST_FORMS) {
            let mut symmetries = Vec::new();
            for change in changes {
                let mut trial = change.apply(part, &form);
                let is_known = |known: &Vec<f64>| {
                    part.iter().all(|quantity| {
                        is_same(known[quantity.parameter], trial[quantity.parameter])
                    })
                };
                if forms.iter().any(is_known) {
                    symmetries.push(change);
                } else if self.predicts_the_same(&mut trial)? {
                    forms.push(trial);
                    symmetries.push(change);
                }
            }
            // What is no symmetry at one point is none at another.
            (changes, next) = (symmetries, next + 1);
        }
        Ok(forms)
    }
}

/// The quantities that are not phases, in parts that share no term.
fn parts(problem: &Problem) -> Vec<Vec<Quantity>> {
    let (structure, space) = (&problem.structure, &problem.space);
    let mut quantities = problem.model.quantities();
    if quantities.is_empty() {
        quantities.extend(space.nonlinear.iter().copied().map(Quantity::plain));
    }
    quantities.retain(|quantity| {
        space.nonlinear.contains(&quantity.parameter)
            && space.ranges[quantity.parameter].scale != Scale::Periodic
    });
    let mut labels = Vec::from_iter(0..space.ranges.len());
    for shape in structure.terms.iter().map(|term| &term.shape).chain(&structure.remainder) {
        let joined = Vec::from_iter(shape.iter().map(|&index| labels[index]));
        labels
            .iter_mut()
            .filter(|label| joined.contains(label))
            .for_each(|label| *label = joined[0]);
    }
    let mut parts = Vec::from_iter(labels.iter().map(|_| Vec::new()));
    quantities.into_iter().for_each(|quantity| parts[labels[quantity.parameter]].push(quantity));
    parts
}

/// Negations of one, two or all; swaps, alone or with a sign or two; and two swaps at once.
fn changes(count: usize) -> Vec<Change> {
    let pairs = Vec::from_iter((0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))));
    let mut changes = Vec::new();
    let mut add = |swaps: &[(usize, usize)], negated: &[usize]| {
        changes.push(Change { swaps: swaps.into(), negated: negated.into() });
    };
    (0..count).for_each(|one| add(&[], &[one]));
    if count > 2 {
        add(&[], &Vec::from_iter(0..count));
    }
    for &(a, b) in &pairs {
        add(&[], &[a, b]);
        add(&[(a, b)], &[]);
        add(&[(a, b)], &[a, b]);
        (0..count)
            .filter(|&other| other != a && other != b)
            .for_each(|other| add(&[(a, b)], &[other]));
        for &(c, d) in pairs.iter().filter(|&&(c, d)| c > a && c != b && d != b) {
            [&[][..], &[a, b], &[c, d]]
                .into_iter()
                .for_each(|negated| add(&[(a, b), (c, d)], negated));
        }
    }
    changes
}

impl Change {
    fn apply(&self, part: &[Quantity], values: &[f64]) -> Vec<f64> {
        let mut wanted = Vec::from_iter(part.iter().map(|quantity| (quantity.read)(values)));
        self.swaps.iter().for_each(|&(a, b)| wanted.swap(a, b));
        self.negated.iter().for_each(|&at| wanted[at] = -wanted[at]);
        // A quantity may rest on one that is set after it, so they are all set twice.
        let mut values = values.to_vec();
        for (quantity, &wanted) in part.iter().zip(&wanted).cycle().take(2 * part.len()) {
            values[quantity.parameter] = (quantity.solve)(wanted, &values);
        }
        values
    }
}

/// Least for the form to report: the nearest to any starts, then the one with the fewest negative
/// shapes and coefficients, and then the one whose quantities rise in the order written.
fn preference(problem: &Problem, part: &[Quantity], values: &[f64]) -> Vec<f64> {
    let Problem { space, structure, model, .. } = problem;
    let from_start = |(parameter, value): (&crate::model::Parameter, &f64)| {
        parameter
            .start
            .map(|start| (value - start).abs() / (value.abs() + start.abs() + f64::MIN_POSITIVE))
    };
    let distance: f64 = model.parameters().iter().zip(values).filter_map(from_start).sum();
    let is_negative =
        |index: &usize| values[*index] < 0.0 && space.ranges[*index].scale != Scale::Periodic;
    let shapes = space.nonlinear.iter().copied().filter(is_negative).count();
    let sizes = structure.terms.iter().map(|term| term.size()).filter(is_negative).count();
    // Rounding must not break a tie.
    let rounded = |value: f64| f64::from(value as f32);
    let written = part.iter().map(|quantity| rounded((quantity.read)(values)));
    let signs = part.iter().map(|quantity| f64::from(u8::from(is_negative(&quantity.parameter))));
    [rounded(distance), shapes as f64, sizes as f64]
        .into_iter()
        .chain(signs)
        .chain(written)
        .collect()
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME * a.abs().max(b.abs())
}

/// Whether two forms differ only in signs and phases, or only in which parameter has which value.
fn is_trivially_like(problem: &Problem, a: &[f64], b: &[f64]) -> bool {
    let [mut a, mut b] = [a, b].map(|values| {
        let ranged = values.iter().zip(&problem.space.ranges);
        Vec::from_iter(ranged.filter(|(_, range)| range.scale != Scale::Periodic).map(|(v, _)| *v))
    });
    let is_signs = a.iter().zip(&b).all(|(a, b)| is_same(a.abs(), b.abs()));
    a.sort_by(f64::total_cmp);
    b.sort_by(f64::total_cmp);
    is_signs || a.into_iter().zip(b).all(|(a, b)| is_same(a, b))
}
