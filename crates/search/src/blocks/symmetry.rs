//! Gives every group the same one of the forms that predict alike.
//!
//! The changes that keep the curve are found once, on one group. Each is then tried in every lane, and
//! the form is chosen by the preference of a single fit.

use std::convert::Infallible;

use super::Blocks;
use super::batch::Batch;
use super::lane::Lane;
use crate::inference::forms::{self, Change, Key, MOST_QUANTITIES};
use crate::model::{LANES, Quantity};

/// A change keeps the curve if it moves the sum of squares by less than this share.
const SAME: f64 = 1e-6;

#[derive(Default)]
pub(super) struct Symmetries {
    /// For each of the [`parts`], the ways to its other forms.
    ways: Vec<Ways>,
    /// Sets of terms that can trade places, each term as the parameters of its shape.
    kin: Vec<Vec<Vec<usize>>>,
}

struct Ways {
    all: Vec<Vec<Change>>,
    /// Whether some differ by more than signs and names, and so are worth listing.
    are_listed: bool,
}

/// The quantities that are a group's own, in parts that share no term.
pub(super) fn parts(blocks: &Blocks) -> Vec<Vec<Quantity>> {
    let mut parts =
        forms::parts(blocks.groups.quantities(), blocks.groups.structure(), &blocks.space);
    parts
        .iter_mut()
        .for_each(|part| part.retain(|own| blocks.roles.shapes.contains(&own.parameter)));
    parts.retain(|part| !part.is_empty());
    parts
}

impl Symmetries {
    /// Those that hold for a `group` at its fitted `values`.
    pub fn find(blocks: &Blocks, group: usize, values: &[f64]) -> Self {
        let mut batch = Batch::new(blocks, values);
        batch.load([group]);
        let squares = batch.linearize(&[]);
        let mut is_kept = |trial: &mut [f64]| {
            batch.write(0, trial);
            let is_kept = keeps(&mut batch, squares)[0] != 0.0;
            batch.read(0, trial);
            is_kept
        };
        let ways = Vec::from_iter(parts(blocks).iter().map(|part| {
            let part = if part.len() > MOST_QUANTITIES { &[] } else { &part[..] };
            let Ok(all) = forms::all_of(part, values, |trial| Ok::<_, Infallible>(is_kept(trial)));
            let are_listed = all
                .iter()
                .any(|form| !forms::is_trivially_like(&blocks.space, values, &form.values));
            Ways { all: all.into_iter().skip(1).map(|form| form.way).collect(), are_listed }
        }));
        let mut terms = blocks.groups.structure().by_terms(&blocks.roles.shapes);
        let start =
            |term: &[usize]| blocks.groups.parameters()[term[0]].start.unwrap_or(f64::INFINITY);
        terms.sort_by(|a, b| start(a).total_cmp(&start(b)).then(a.cmp(b)));
        let mut kin: Vec<Vec<Vec<usize>>> = Vec::new();
        for term in terms {
            let is_akin = |set: &&mut Vec<Vec<usize>>| {
                let mut trial = values.to_vec();
                set[0].iter().zip(&term).for_each(|(&a, &b)| trial.swap(a, b));
                set[0].len() == term.len() && is_kept(&mut trial)
            };
            match kin.iter_mut().find(is_akin) {
                Some(set) => set.push(term),
                None => kin.push(vec![term]),
            }
        }
        kin.retain(|set| set.len() > 1);
        Self { ways, kin }
    }

    /// How many other forms each group lists.
    pub fn listed(&self) -> usize {
        self.ways.iter().filter(|ways| ways.are_listed).map(|ways| ways.all.len()).sum()
    }

    /// Gives each lane its preferred form, and `others` those that are listed, with NaN for any that
    /// a lane lacks. The lanes are at rest, with these sums of `squares`.
    pub fn prefer(
        &self,
        batch: &mut Batch,
        parts: &[Vec<Quantity>],
        squares: Lane,
        others: &mut Vec<Vec<Lane>>,
    ) {
        let (blocks, mut values) = (batch.blocks, vec![0.0; batch.values.len()]);
        let (parameters, structure) = (blocks.groups.parameters(), blocks.groups.structure());
        others.clear();
        for (part, ways) in parts.iter().zip(&self.ways).filter(|(_, ways)| !ways.all.is_empty()) {
            let (given, mut best) = (batch.values.clone(), batch.values.clone());
            let mut key = |form: &[Lane], lane: usize| -> Key {
                values.iter_mut().zip(form).for_each(|(value, all)| *value = all[lane]);
                forms::preference(parameters, structure, &blocks.space, part, &values)
            };
            let mut trial = vec![0.0; given.len()];
            for way in &ways.all {
                batch.values.clone_from(&given);
                for lane in 0..LANES {
                    batch.read(lane, &mut trial);
                    way.iter().for_each(|change| change.apply(part, &mut trial));
                    batch.write(lane, &trial);
                }
                let is_kept = keeps(batch, squares);
                let is_preferred = Lane::of(|lane| {
                    f64::from(is_kept[lane] != 0.0 && key(&batch.values, lane) < key(&best, lane))
                });
                for (best, other) in best.iter_mut().zip(&mut batch.values) {
                    let passed_over =
                        is_preferred.choose(*best, is_kept.choose(*other, Lane::all(f64::NAN)));
                    (*best, *other) = (is_preferred.choose(*other, *best), passed_over);
                }
                others.extend(ways.are_listed.then(|| batch.values.clone()));
            }
            batch.values = best;
        }
        self.kin.iter().for_each(|terms| put_in_order(batch, terms, squares));
    }
}

/// Sorts `terms` by their first parameters.
fn put_in_order(batch: &mut Batch, terms: &[Vec<usize>], squares: Lane) {
    let (given, mut sorted) = (batch.values.clone(), Vec::from_iter(terms));
    for lane in 0..LANES {
        let values = Vec::from_iter(given.iter().map(|all| all[lane]));
        sorted.sort_by(|a, b| values[a[0]].total_cmp(&values[b[0]]));
        for (&place, &source) in terms.iter().flatten().zip(sorted.iter().copied().flatten()) {
            batch.values[place][lane] = values[source];
        }
    }
    let is_kept = keeps(batch, squares);
    batch.values.iter_mut().zip(given).for_each(|(new, old)| *new = is_kept.choose(*new, old));
}

/// Solves the sizes, and tests in each lane whether the shapes are allowed and leave these `squares`.
fn keeps(batch: &mut Batch, squares: Lane) -> Lane {
    let mut is_allowed = Lane::all(1.0);
    for &index in &batch.blocks.roles.shapes {
        let ([least, most], values) = (batch.walls[index], batch.values[index]);
        is_allowed =
            is_allowed * Lane::test(|lane| (least[lane]..=most[lane]).contains(&values[lane]));
    }
    batch.project();
    let (left, floor) = (batch.linearize(&[]), batch.floor);
    is_allowed
        * Lane::test(|lane| {
            (left[lane] - squares[lane]).abs() <= SAME * squares[lane] + floor[lane]
        })
}
