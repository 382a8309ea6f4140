//! The errors of a fit with shared parameters, from its block structure.
//!
//! A group's own parameters err for two independent reasons: its own noise, and the errors of the
//! shared values, which it follows.

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::Blocks;
use super::batch::Batch;
use super::verdict::{Examiner, Verdict};
use crate::inference::{Covariance, Fit, KNOWN, Loadings};
use crate::model::{LANES, Sharing};

/// A combination of the shared parameters with less than this share of their squares is undetermined.
const UNSEEN: f64 = 1e-11;
/// A parameter takes part in such a combination if it moves the curve by this share as much as the
/// shared ones do.
const TAKES_PART: f64 = 1e-5;
/// Groups' noise differs in size if the chance that it only seems to is below this, and if the largest
/// variance is at least so many times the smallest.
const UNEVEN: (f64, f64) = (1e-3, 4.0);
/// From this many groups, their own pulls on the shared values show how far those can be trusted.
const ENOUGH_GROUPS: usize = 30;

pub(crate) struct JointErrors<'a> {
    blocks: &'a Blocks<'a>,
    groups: Vec<Group>,
    pub squares: f64,
    pub spare: usize,
    /// A root of the shared parameters' covariance, under noise of unit variance.
    root: DMatrix<f64>,
    /// Their combinations that the data do not determine, each of which moves the curve by one unit
    /// until the groups make up for it.
    unseen: DMatrix<f64>,
    norms: DVector<f64>,
    /// The covariance of the pull on them: by each group's size of noise, and by its own pull.
    by_sizes: DMatrix<f64>,
    by_pulls: DMatrix<f64>,
}

struct Group {
    squares: f64,
    verdict: Verdict,
    norms: Vec<f64>,
    /// A root of its own parameters' covariance with the shared values held, under unit variance.
    root: DMatrix<f64>,
    /// How its own parameters follow each shared one.
    response: DMatrix<f64>,
}

impl<'a> JointErrors<'a> {
    /// `values` are those of every group, at the fit.
    pub fn new(blocks: &'a Blocks<'a>, values: &[Vec<f64>]) -> Option<Self> {
        let roles = &blocks.roles;
        let (own, shared) = (roles.own().len(), roles.shared.len());
        let (mut batch, mut examiner) = (Batch::new(blocks, &values[0]), Examiner::new(blocks));
        let [mut normal, mut by_sizes, mut by_pulls] =
            [(); 3].map(|()| DMatrix::zeros(shared, shared));
        let (mut groups, mut norms, mut responses) =
            (Vec::new(), DVector::<f64>::zeros(shared), vec![Vec::new(); shared]);
        for values in values.chunks(LANES) {
            batch.load(groups.len()..groups.len() + values.len());
            (0..LANES).for_each(|lane| batch.write(lane, &values[lane.min(values.len() - 1)]));
            examiner.examine(&mut batch, &roles.order);
            let Examiner { normal: left, root, squares, .. } = &examiner;
            responses
                .iter_mut()
                .enumerate()
                .for_each(|(at, response)| left.solve(own + at, response));
            for lane in 0..values.len() {
                let part = DMatrix::from_fn(shared, shared, |a, b| {
                    left[(own + a.max(b), own + a.min(b))][lane]
                });
                let pull = DVector::from_fn(shared, |at, _| left[(own + shared, own + at)][lane]);
                let group = Group {
                    squares: squares[lane],
                    verdict: examiner.verdict(&batch, lane, blocks.known_errors.then_some(1.0)),
                    norms: left.norms[..own].iter().map(|norm| norm[lane].sqrt()).collect(),
                    root: DMatrix::from_fn(own, own, |row, source| root[row * own + source][lane]),
                    response: DMatrix::from_fn(own, shared, |row, at| -responses[at][row][lane]),
                };
                by_sizes += &part * (group.squares / Self::freedom(blocks, &group).max(1.0));
                by_pulls += &pull * pull.transpose();
                normal += part;
                norms += DVector::from_fn(shared, |at, _| left.norms[own + at][lane]);
                groups.push(group);
            }
        }
        norms.apply(|norm| *norm = norm.sqrt().max(f64::MIN_POSITIVE.sqrt()));
        let scaled = DMatrix::from_fn(shared, shared, |a, b| normal[(a, b)] / norms[a] / norms[b]);
        let (sizes, directions) = eigen(scaled)?;
        let (seen, unseen): (Vec<usize>, Vec<usize>) =
            (0..shared).partition(|&at| sizes[at] > UNSEEN);
        let root = DMatrix::from_fn(shared, seen.len(), |row, at| {
            directions[(row, seen[at])] / norms[row] / sizes[seen[at]].sqrt()
        });
        let unseen = DMatrix::from_fn(shared, unseen.len(), |row, at| {
            directions[(row, unseen[at])] / norms[row]
        });
        let rank = |group: &Group| {
            group.root.diagonal().iter().filter(|&&own| own > 0.0).count().min(group.verdict.rows)
        };
        let spare = groups
            .iter()
            .map(|group| group.verdict.rows - rank(group))
            .sum::<usize>()
            .saturating_sub(seen.len());
        let squares = groups.iter().map(|group| group.squares).sum();
        Some(Self { blocks, groups, squares, spare, root, unseen, norms, by_sizes, by_pulls })
    }

    /// A group's rows, less its own parameters and its share of the others.
    fn freedom(blocks: &Blocks, group: &Group) -> f64 {
        let shared = blocks.roles.shared.len() as f64 / blocks.count() as f64;
        group.verdict.rows as f64 - blocks.roles.own().len() as f64 - shared
    }

    /// Each group's size of noise, or that of all for one with no rows to spare.
    pub fn sizes(&self) -> Vec<f64> {
        let size = |group: &Group| match Self::freedom(self.blocks, group) {
            freedom if freedom >= 1.0 => (group.squares / freedom).sqrt(),
            _ => (self.squares / self.spare as f64).sqrt(),
        };
        self.groups.iter().map(size).collect()
    }

    /// Whether the groups' noise differs in size, by Bartlett's test.
    pub fn is_uneven(&self) -> bool {
        let freedoms = self.groups.iter().map(|group| Self::freedom(self.blocks, group));
        let each = Vec::from_iter(
            freedoms
                .zip(self.sizes())
                .filter(|own| own.0 >= 1.0)
                .map(|(own, size)| (own, size * size)),
        );
        let sum =
            |term: &dyn Fn(f64, f64) -> f64| each.iter().map(|own| term(own.0, own.1)).sum::<f64>();
        let (all, others) = (sum(&|freedom, _| freedom), each.len() as f64 - 1.0);
        let pooled = sum(&|freedom, variance| freedom * variance) / all;
        let correction = 1.0 + (sum(&|freedom, _| freedom.recip()) - all.recip()) / (3.0 * others);
        let statistic = sum(&|freedom, variance| freedom * (pooled / variance).ln()) / correction;
        let (least, most) =
            each.iter().fold((f64::MAX, 0.0f64), |(a, b), own| (a.min(own.1), b.max(own.1)));
        let is_noise = self.squares
            > f64::EPSILON
                * self.blocks.observed.iter().filter(|y| !y.is_nan()).map(|y| y * y).sum::<f64>()
            || self.blocks.weights.is_some();
        is_noise
            && most > UNEVEN.1 * least
            && statistic > 0.0
            && ChiSquared::new(others).is_ok_and(|own| own.sf(statistic.min(f64::MAX)) < UNEVEN.0)
    }

    /// The places of the parameters that the data do not determine.
    pub fn undetermined(&self, sharing: &Sharing) -> Vec<usize> {
        let (roles, steps) = (&self.blocks.roles, self.blocks.groups.step_positions());
        let shared = roles.shared.iter().enumerate().filter(|(at, _)| self.is_unseen(*at));
        let mut places = Vec::from_iter(shared.map(|(_, &index)| sharing.place(index, 0)));
        for (number, group) in self.groups.iter().enumerate() {
            let is_undetermined = |&at: &usize| {
                let is_lost =
                    group.verdict.undetermined >> at & 1 == 1 || self.lacks_error(group, at);
                // A step's place has no slope, and its gap stands for its error.
                is_lost && !(steps.contains(&roles.order[at]) && group.verdict.rows > 1)
            };
            places.extend(
                (0..roles.own().len())
                    .filter(is_undetermined)
                    .map(|at| sharing.place(roles.order[at], number)),
            );
        }
        places.sort_unstable();
        places
    }

    fn is_unseen(&self, shared: usize) -> bool {
        self.unseen.row(shared).norm() * self.norms[shared] > TAKES_PART
    }

    fn lacks_error(&self, group: &Group, own: usize) -> bool {
        let follows = (group.response.row(own) * &self.unseen).norm() * group.norms[own];
        group.verdict.errorless >> own & 1 == 1 || follows > TAKES_PART
    }

    /// The covariance under independent noise of one size, with so many `places`.
    pub fn classical(&self, sharing: &Sharing, places: usize) -> Covariance {
        let spare = self.spare as f64;
        let (size, freedom) = if self.blocks.known_errors {
            (1.0, KNOWN)
        } else {
            ((self.squares / spare).sqrt(), spare)
        };
        let own = |number: usize, at: usize| {
            Some((
                self.groups[number].root.row(at).iter().map(|part| size * part).collect(),
                freedom,
            ))
        };
        self.covariance(sharing, places, (&self.root * size, freedom), own)
    }

    /// The covariance under the noise that each group shows in its fit `alone`, with the shared values held.
    pub fn studied(
        &self,
        sharing: &Sharing,
        places: usize,
        alone: &[Option<Fit>],
    ) -> Option<Covariance> {
        let (count, sizes) = (self.groups.len() as f64, self.sizes());
        let estimates = alone.iter().flatten().flat_map(|fit| &fit.parameters);
        let growths = Vec::from_iter(
            estimates
                .filter_map(|own| Some(own.stderr? / own.stderr_independent?))
                .filter(|own| own.is_finite()),
        );
        let growth =
            (growths.iter().map(|own| own * own).sum::<f64>() / growths.len() as f64).max(1.0);
        let (pull, freedom) = match self.groups.len() {
            ENOUGH_GROUPS.. => (&self.by_pulls * (count / (count - 1.0)), count - 1.0),
            // The noisiest group may hold nearly all of the doubt.
            _ => (&self.by_sizes * growth, (self.spare as f64 / count).max(1.0)),
        };
        let (variances, directions) = eigen(self.root.tr_mul(&pull) * &self.root)?;
        let root = &self.root
            * directions
            * DMatrix::from_diagonal(&variances.map(|own| own.max(0.0).sqrt()));
        let own = |number: usize, at: usize| {
            let covariance =
                alone[number].as_ref().and_then(|fit| fit.statistics.as_ref()?.covariance.as_ref());
            match covariance.and_then(|own| own.parameters[self.blocks.roles.order[at]].as_ref()) {
                Some(Loadings { error, parts, .. }) => {
                    Some((parts.iter().map(|part| error.size * part).collect(), error.freedom))
                }
                None => Some((
                    self.groups[number]
                        .root
                        .row(at)
                        .iter()
                        .map(|part| sizes[number] * part)
                        .collect(),
                    freedom,
                )),
            }
        };
        Some(self.covariance(sharing, places, (root, freedom), own))
    }

    /// `own` gives the parts of a group's parameter with the shared values held, and their freedom.
    fn covariance(
        &self,
        sharing: &Sharing,
        places: usize,
        (root, freedom): (DMatrix<f64>, f64),
        own: impl Fn(usize, usize) -> Option<(Vec<f64>, f64)>,
    ) -> Covariance {
        let (roles, mut parameters) = (&self.blocks.roles, vec![None; places]);
        for (at, &index) in roles.shared.iter().enumerate().filter(|(at, _)| !self.is_unseen(*at)) {
            parameters[sharing.place(index, 0)] =
                Loadings::new(root.row(at).iter().copied().collect(), None, freedom);
        }
        for (number, group) in self.groups.iter().enumerate() {
            let followed = &group.response * &root;
            for (at, &index) in roles.own().iter().enumerate() {
                let is_free = !self.blocks.parameter(index, number).is_fixed()
                    && !self.lacks_error(group, at);
                parameters[sharing.place(index, number)] =
                    own(number, at).filter(|_| is_free).and_then(|(parts, freedom)| {
                        Loadings::new(
                            followed.row(at).iter().copied().collect(),
                            Some((number, parts)),
                            freedom,
                        )
                    });
            }
        }
        Covariance { parameters }
    }
}

/// A symmetric matrix's eigenvalues and eigenvectors, if it is finite.
fn eigen(matrix: DMatrix<f64>) -> Option<(DVector<f64>, DMatrix<f64>)> {
    if matrix.is_empty() {
        return Some((DVector::zeros(0), matrix));
    }
    let found = matrix.iter().all(|own| own.is_finite()).then(|| matrix.symmetric_eigen())?;
    Some((found.eigenvalues, found.eigenvectors))
}
