//! Least squares on many groups of rows, with a group in each SIMD lane.
//!
//! One solver serves groups that are fitted apart and groups that share parameters. In each lane it
//! solves the linear terms, and descends in the group's own shapes. What is left of the normal
//! equations once those are eliminated concerns only the shared parameters, and is summed over the
//! groups. So time and memory grow with the groups, and no faster.

mod apart;
mod batch;
mod descent;
mod fits;
mod joint;
mod joint_errors;
mod lane;
mod normal;
mod report;
mod roles;
mod shapes;
mod symmetry;
mod verdict;

use std::ops::Range;

pub use fits::{GroupFits, Outcome};
pub(crate) use joint::{Joint, Point};
pub(crate) use joint_errors::JointErrors;
use metrics_core::Backend;
pub(crate) use report::{Ending, Report};
use roles::Roles;
pub(crate) use shapes::Pools;

use crate::model::{Groups, Parameter, Scale, Sharing};
use crate::problem::Space;

/// Groups and their data.
#[derive(Clone)]
pub(crate) struct Blocks<'a> {
    pub groups: &'a dyn Groups,
    /// NaN on the rows that are not fitted.
    pub observed: &'a [f64],
    pub weights: Option<&'a [f64]>,
    /// Whether the weights are the inverse variances themselves.
    pub known_errors: bool,
    /// A longer group is fitted on this many of its rows, evenly spread.
    pub most_rows: usize,
    pub backend: Backend,
    pub space: Space,
    pub roles: Roles,
    /// With shared parameters, the whole model's, whose bounds may differ between groups.
    pub sharing: Option<(&'a Sharing, &'a [Parameter])>,
}

impl<'a> Blocks<'a> {
    /// `None` if a group has too many parameters of its own.
    pub fn new(
        groups: &'a dyn Groups,
        sharing: Option<(&'a Sharing, &'a [Parameter])>,
        observed: &'a [f64],
        backend: Backend,
    ) -> Option<Self> {
        let space = Space::new(groups.parameters(), groups.structure(), &[]);
        let roles = Roles::new(groups, &space, sharing)?;
        let (weights, known_errors, most_rows) = (None, false, usize::MAX);
        Some(Self {
            groups,
            observed,
            weights,
            known_errors,
            most_rows,
            backend,
            space,
            roles,
            sharing,
        })
    }

    pub fn count(&self) -> usize {
        self.groups.rows().len()
    }

    pub fn rows(&self, group: usize) -> Range<usize> {
        self.groups.rows()[group].clone()
    }

    /// At most so many groups, evenly spread.
    pub fn sample(&self, most: usize) -> Vec<usize> {
        let (all, count) = (self.count(), self.count().min(most));
        (0..count).map(|at| (2 * at + 1) * all / (2 * count)).collect()
    }

    /// Whether draws and descents can find a group's own parameters. A frequency needs a scan, and
    /// neither a step nor a whole number has a slope.
    pub fn has_smooth_shapes(&self) -> bool {
        let frequencies = self.groups.structure().frequencies.iter().map(|own| own.parameter);
        let is_whole = |&index: &usize| self.space.ranges[index].scale == Scale::Integer;
        let mut rough = frequencies.chain(self.groups.step_positions());
        !rough.any(|index| self.roles.shapes.contains(&index))
            && !self.roles.shapes.iter().any(is_whole)
    }

    /// Values of the curve's parameters that are within their bounds.
    pub fn any_values(&self) -> Vec<f64> {
        let ranged = self.groups.parameters().iter().zip(&self.space.ranges);
        ranged.map(|(parameter, range)| range.confine(parameter.start.unwrap_or(1.0))).collect()
    }

    /// A `group`'s own declaration of one of the curve's parameters.
    fn parameter(&self, index: usize, group: usize) -> &Parameter {
        match self.sharing {
            Some((sharing, all)) => &all[sharing.place(index, group)],
            None => &self.groups.parameters()[index],
        }
    }

    /// The bounds that stop a step. A phase has none, and nor has an amplitude that can turn one.
    fn walls(&self, index: usize, group: usize) -> (f64, f64) {
        let parameter = self.parameter(index, group);
        let turns = parameter.scale == Scale::Periodic && !parameter.is_fixed();
        match turns || self.roles.waves.iter().any(|wave| wave.0 == index) {
            true => (f64::NEG_INFINITY, f64::INFINITY),
            false => (parameter.lo, parameter.hi),
        }
    }

    /// What multiplies a row's residual. It is zero on a row that is left out, and NaN under a weight
    /// that there cannot be.
    #[inline(always)]
    fn factor(&self, row: usize) -> f64 {
        let weight = self.weights.map_or(1.0, |weights| weights[row]);
        if self.observed[row].is_nan() || weight.is_nan() { 0.0 } else { weight.sqrt() }
    }
}
