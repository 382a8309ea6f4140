//! Finds the other forms of a fit, such as that with two rates swapped, and picks one.
//!
//! Plainly put: a symmetry swaps or negates a few of the quantities that shape the model. Try each
//! such change, keep those that predict the same, and combine them until no new form appears. The
//! forms are then the same whichever of them a search ended at.

use super::canonical::Forms;
use crate::evaluation::Halt;
use crate::model::{Parameter, Quantity, Scale, Structure};
use crate::problem::{Problem, Space};

/// With more quantities than this in one part of a model, there are too many changes to try.
pub(crate) const MOST_QUANTITIES: usize = 6;
const MOST_FORMS: usize = 64;
/// Values are the same within this share of their size.
const SAME: f64 = 1e-6;

/// A few numbers for each quantity of a part, kept off the heap.
pub(crate) type Key = smallvec::SmallVec<[f64; 4 + 2 * MOST_QUANTITIES]>;

/// Pairs of quantities to swap, and then quantities to negate.
#[derive(Clone)]
pub(crate) struct Change {
    swaps: Vec<(usize, usize)>,
    negated: Vec<usize>,
}

impl Forms<'_, '_, '_, '_> {
    /// Takes the preferred form, and returns those that differ from it by more than signs and names.
    pub(super) fn choose(&mut self) -> Result<Vec<Vec<f64>>, Halt> {
        let problem = self.refit.evaluator.problem;
        let Problem { model, structure, space, .. } = problem;
        let mut others: Vec<Vec<f64>> = Vec::new();
        let parts = parts(model.quantities(), structure, space);
        for part in parts.iter().filter(|part| (2..=MOST_QUANTITIES).contains(&part.len())) {
            let before = self.values.clone();
            let forms = all_of(part, &before, |trial| self.predicts_the_same(trial))?;
            let mut forms = Vec::from_iter(forms.into_iter().map(|form| form.values));
            let key =
                |values: &[f64]| preference(model.parameters(), structure, space, part, values);
            forms.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
            self.values.clone_from(&forms[0]);
            for other in &mut others {
                // What is listed for an earlier part takes this part's choice too.
                let changed =
                    (0..before.len()).filter(|&index| !is_same(before[index], forms[0][index]));
                changed.for_each(|index| other[index] = forms[0][index]);
            }
            for (at, form) in forms.iter().enumerate() {
                if forms[..at].iter().all(|earlier| !is_trivially_like(space, form, earlier)) {
                    others.extend((at > 0).then(|| form.clone()));
                }
            }
        }
        Ok(others)
    }
}

/// A form of a fit, and the changes that lead to it.
#[derive(Clone)]
pub(crate) struct Form {
    pub values: Vec<f64>,
    pub way: Vec<Change>,
}

/// Every form that changes of a `part` give, with `values` first. `predicts_the_same` solves a trial's
/// coefficients.
pub(crate) fn all_of<E>(
    part: &[Quantity],
    values: &[f64],
    mut predicts_the_same: impl FnMut(&mut [f64]) -> Result<bool, E>,
) -> Result<Vec<Form>, E> {
    let mut forms = vec![Form { values: values.into(), way: Vec::new() }];
    let (mut changes, mut next) = (changes(part.len()), 0);
    while let Some(form) = forms.get(next).cloned().filter(|_| forms.len() < MOST_FORMS) {
        let mut symmetries = Vec::new();
        for change in changes {
            let mut values = form.values.clone();
            change.apply(part, &mut values);
            let is_known = |known: &Form| {
                part.iter().all(|own| is_same(known.values[own.parameter], values[own.parameter]))
            };
            if forms.iter().any(is_known) {
                symmetries.push(change);
            } else if predicts_the_same(&mut values)? {
                forms.push(Form {
                    values,
                    way: [&form.way[..], std::slice::from_ref(&change)].concat(),
                });
                symmetries.push(change);
            }
        }
        // What is no symmetry at one point is none at another.
        (changes, next) = (symmetries, next + 1);
    }
    Ok(forms)
}

/// A model's `quantities` that are not phases, in parts that share no term.
pub(crate) fn parts(
    mut quantities: Vec<Quantity>,
    structure: &Structure,
    space: &Space,
) -> Vec<Vec<Quantity>> {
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
    pub fn apply(&self, part: &[Quantity], values: &mut [f64]) {
        let mut wanted = Key::from_iter(part.iter().map(|quantity| (quantity.read)(values)));
        self.swaps.iter().for_each(|&(a, b)| wanted.swap(a, b));
        self.negated.iter().for_each(|&at| wanted[at] = -wanted[at]);
        // A quantity may rest on one that is set after it, so they are all set twice.

        for (quantity, &wanted) in part.iter().zip(&wanted).cycle().take(2 * part.len()) {
            values[quantity.parameter] = (quantity.solve)(wanted, values);
        }
    }
}

/// Least for the form to report: the nearest to any starts, then the one with the fewest negative
/// shapes and coefficients, and then the one whose quantities rise in the order written.
pub(crate) fn preference(
    parameters: &[Parameter],
    structure: &Structure,
    space: &Space,
    part: &[Quantity],
    values: &[f64],
) -> Key {
    let from_start = |(parameter, value): (&Parameter, &f64)| {
        parameter
            .start
            .map(|start| (value - start).abs() / (value.abs() + start.abs() + f64::MIN_POSITIVE))
    };
    let distance: f64 = parameters.iter().zip(values).filter_map(from_start).sum();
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
pub(crate) fn is_trivially_like(space: &Space, a: &[f64], b: &[f64]) -> bool {
    let [mut a, mut b] = [a, b].map(|values| {
        let ranged = values.iter().zip(&space.ranges);
        Vec::from_iter(ranged.filter(|(_, range)| range.scale != Scale::Periodic).map(|(v, _)| *v))
    });
    let is_signs = a.iter().zip(&b).all(|(a, b)| is_same(a.abs(), b.abs()));
    a.sort_by(f64::total_cmp);
    b.sort_by(f64::total_cmp);
    is_signs || a.into_iter().zip(b).all(|(a, b)| is_same(a, b))
}
