//! What the residuals and the errors say about each lane's fit.
//!
//! The tests are those of a single fit, as far as they suit a few rows: residuals that resemble their
//! neighbours or hold a bump, shapes that the data do not determine, and terms that cancel or are faint.

use super::Blocks;
use super::batch::Batch;
use super::lane::Lane;
use super::normal::Normal;
use crate::evidence::{SUSPECT, surprise, trials};
use crate::inference::flaws::{CANCELLING, is_wild};
use crate::model::row_by_row;

/// This share of each column's squares is added to its pivot, so that a column which the others
/// repeat gets a huge error and spoils no other's.
const RIDGE: f64 = 1e-13;
/// Normal equations lose the digits of an error whose variance the other columns inflate this much.
const INFLATED: f64 = 1e9;
/// A pattern that holds fewer rows' share of the squares than this is no surprise.
const UNSURPRISING: f64 = 3.0;
/// The widest bump that is looked for, as a share of the rows. Wider ones make neighbours alike.
const WIDEST_BUMP: usize = 5;

/// Sets of parameters are bits, by their places among a group's own.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    pub rows: usize,
    /// Minus the logarithm of the chance that noise leaves as strong a pattern.
    pub pattern: f64,
    /// The parameters that the data do not determine, and those of them that have no error at all.
    pub undetermined: u64,
    pub errorless: u64,
    pub cancelling: u64,
    /// The size of the faintest term that a search could have found in noise, with that chance.
    pub faint: Option<(usize, f64)>,
    /// Whether the columns are too alike for normal equations, though the data determine the fit.
    pub is_ill: bool,
    pub is_on_bound: bool,
    /// The most that one standard error of a shape alone would move the curve, as a share of the variation.
    pub sway: f64,
}

impl Verdict {
    /// Whether the fit has a shape that only noise holds in place.
    pub fn is_loose(&self) -> bool {
        self.undetermined != 0 || self.faint.is_some()
    }

    pub fn is_sound(&self) -> bool {
        !self.is_loose() && self.cancelling == 0 && !self.is_ill && !self.is_on_bound
    }
}

/// Terms of one shape, by the places of their sizes. The rest of the curve has none.
struct Part {
    sizes: Vec<usize>,
    shapes: usize,
    /// The parameter that stands for it.
    parameter: usize,
}

pub(super) struct Examiner {
    parts: Vec<Part>,
    /// Whether the curve could be a constant, which no shape is then credited with.
    has_level: bool,
    /// The normal equations, with a group's own parameters eliminated.
    pub normal: Normal,
    /// The root of their covariance under noise of unit variance, by rows.
    pub root: Vec<Lane>,
    pub squares: Lane,
    /// The sum of products of neighbouring residuals, and the most squares that a bump holds.
    likeness: Lane,
    bump: Lane,
    scratch: Vec<Lane>,
}

impl Examiner {
    pub fn new(Blocks { groups, roles, .. }: &Blocks) -> Self {
        let (structure, mut parts) = (groups.structure(), Vec::<(&[usize], Part)>::new());
        let own =
            |shape: &[usize]| shape.iter().filter(|index| roles.shapes.contains(index)).count();
        for term in structure.terms.iter().filter(|term| own(&term.shape) > 0) {
            let Some(at) = roles.sizes.iter().position(|&size| size == term.size()) else {
                continue;
            };
            match parts.iter_mut().find(|(shape, _)| *shape == term.shape) {
                Some((_, part)) => part.sizes.push(at),
                None => parts.push((
                    &term.shape,
                    Part { sizes: vec![at], shapes: own(&term.shape), parameter: term.size() },
                )),
            }
        }
        let rest = structure.remainder.iter().flatten().find(|index| roles.shapes.contains(index));
        let rest = rest.map(|&parameter| Part {
            sizes: Vec::new(),
            shapes: roles.shapes.len(),
            parameter,
        });
        Self {
            has_level: structure.terms.len() != 1 || rest.is_some(),
            parts: parts.into_iter().map(|(_, part)| part).chain(rest).collect(),
            normal: Normal::default(),
            root: Vec::new(),
            squares: Lane::ZERO,
            likeness: Lane::ZERO,
            bump: Lane::ZERO,
            scratch: Vec::new(),
        }
    }

    /// Linearizes the `batch` in these `parameters`, which begin with a group's own.
    pub fn examine(&mut self, batch: &mut Batch, parameters: &[usize]) {
        self.squares = batch.linearize(parameters);
        batch.blocks.backend.vectorize(
            #[inline(always)]
            || {
                self.eliminate(batch);
                self.find_patterns(batch.residual());
            },
        );
    }

    #[inline(always)]
    fn eliminate(&mut self, batch: &Batch) {
        let Self { normal, root, scratch: added, .. } = self;
        normal.copy(&batch.normal);
        added.clear();
        for (&index, &norm) in batch.blocks.roles.own().iter().zip(&normal.norms) {
            let [least, most] = batch.walls[index];
            let is_fixed = Lane::test(|lane| least[lane] == most[lane]);
            added.push(is_fixed.choose(Lane::all(f64::INFINITY), norm * Lane::all(RIDGE)));
        }
        normal.eliminate(0..added.len(), added);
        normal.root(root, added);
    }

    #[inline(always)]
    fn find_patterns(&mut self, residual: &[Lane]) {
        (self.likeness, self.bump) = (Lane::dot(residual, &residual[1..]), Lane::ZERO);
        let (sums, mut width) = (&mut self.scratch, 1);
        sums.clear();
        sums.extend_from_slice(residual);
        loop {
            let (mut most, share) = (self.bump, Lane::all((width as f64).recip()));
            for &sum in row_by_row(sums.iter()) {
                let gain = sum * sum * share;
                most = Lane::test(|lane| gain[lane] > most[lane]).choose(gain, most);
            }
            self.bump = most;
            if 2 * width * WIDEST_BUMP > residual.len() {
                return;
            }
            for at in row_by_row(0..sums.len() - width) {
                sums[at] = sums[at] + sums[at + width];
            }
            sums.truncate(sums.len() - width);
            width *= 2;
        }
    }

    /// The verdict on a `lane` of the `batch` that was examined last, under noise of this `variance`.
    pub fn verdict(&self, batch: &Batch, lane: usize, variance: Option<f64>) -> Verdict {
        let Blocks { roles, space, .. } = batch.blocks;
        let (own, rows, squares) = (roles.own(), batch.counts[lane], self.squares[lane]);
        let (spare, variation) = (rows - own.len() as f64, batch.variation[lane]);
        let variance = variance.unwrap_or(squares / spare);
        let mut verdict = Verdict { rows: rows as usize, ..Verdict::default() };
        for (at, &index) in own.iter().enumerate() {
            let ([least, most], value) =
                (batch.walls[index].map(|wall| wall[lane]), batch.values[index][lane]);
            if least == most {
                continue;
            }
            let row = &self.root[at * own.len()..][at..own.len()];
            let spread: f64 = row.iter().map(|part| part[lane] * part[lane]).sum();
            let inflation = spread * self.normal.norms[at][lane];
            let (error, sway) = ((spread * variance).sqrt(), inflation * variance / variation);
            let is_lost = !(f64::MIN_POSITIVE..INFLATED).contains(&inflation);
            let is_undetermined = inflation == 0.0
                || at >= roles.sizes.len() && is_wild(&space.ranges[index], value, error, sway);
            verdict.sway = verdict.sway.max(if at < roles.sizes.len() { 0.0 } else { sway });
            verdict.undetermined |= u64::from(is_undetermined) << at;
            verdict.errorless |= u64::from(is_lost) << at;
            verdict.is_on_bound |= value <= least || value >= most;
        }
        verdict.is_ill = verdict.errorless != 0 && verdict.undetermined == 0;
        verdict.undetermined |= if verdict.is_ill { 0 } else { verdict.errorless };
        if squares <= batch.floor[lane] || spare < 1.0 {
            return verdict;
        }

        let held = |gain: f64, trials: f64| match gain / squares {
            share if share * spare > UNSURPRISING => surprise(share, 1.0, spare, trials),
            _ => 0.0,
        };
        let likeness = (self.likeness[lane] / squares).max(0.0);
        verdict.pattern =
            held(likeness * likeness * squares, 0.5).max(held(self.bump[lane], 2.0 * rows));
        let explained = if self.has_level { variation } else { batch.total[lane] } - squares;
        for part in &self.parts {
            let mut size = if part.sizes.is_empty() { explained } else { 0.0 };
            for &at in &part.sizes {
                let alone = batch.values[own[at]][lane].powi(2) * self.normal.norms[at][lane];
                verdict.cancelling |= u64::from(alone > CANCELLING * batch.total[lane]) << at;
                size += alone;
            }
            let (size, directions) = (size.min(explained).max(0.0), part.sizes.len().max(1) as f64);
            let found = surprise(
                size / (size + squares),
                directions,
                spare + directions,
                trials(rows, part.shapes),
            );
            let chance = (found < SUSPECT).then(|| -(-(-found).exp()).exp_m1());
            if chance > verdict.faint.map(|(_, chance)| chance) {
                verdict.faint = chance.map(|chance| (part.parameter, chance));
            }
        }
        verdict
    }
}
