//! Where the parameters of each group stand among those of a model of all groups.

use std::collections::BTreeSet;
use std::ops::Range;

use super::parameter::{Parameter, Scale};
use super::structure::{Structure, Term};

/// Lays out the parameters of a curve that is fitted to several groups at once. They keep their order.
/// One that the groups share has one place, and any other has a place for each group.
#[derive(Clone, Debug)]
pub struct Sharing {
    is_own: Vec<bool>,
    /// Each parameter's first place, and then the number of places.
    firsts: Vec<usize>,
    groups: usize,
}

impl Sharing {
    /// `is_own` says of each of the curve's parameters whether each of the `groups` has its own.
    pub fn new(is_own: Vec<bool>, groups: usize) -> Self {
        let mut firsts = vec![0];
        for &is_own in &is_own {
            firsts.push(firsts[firsts.len() - 1] + if is_own { groups } else { 1 });
        }
        Self { is_own, firsts, groups }
    }

    /// Whether each group has its own value of one of the curve's parameters.
    pub fn is_own(&self, parameter: usize) -> bool {
        self.is_own[parameter]
    }

    /// The place of a `group`'s value of one of the curve's parameters.
    pub fn place(&self, parameter: usize, group: usize) -> usize {
        self.firsts[parameter] + if self.is_own[parameter] { group } else { 0 }
    }

    /// All the places of one of the curve's parameters.
    pub fn places(&self, parameter: usize) -> Range<usize> {
        self.firsts[parameter]..self.firsts[parameter + 1]
    }

    /// The curve's parameter at a `place`, and the groups that it serves there.
    pub fn origin(&self, place: usize) -> (usize, Range<usize>) {
        let parameter = self.firsts.partition_point(|&first| first <= place) - 1;
        let group = place - self.firsts[parameter];
        (parameter, if self.is_own[parameter] { group..group + 1 } else { 0..self.groups })
    }

    /// A `group`'s values of the curve's parameters, among `all` values.
    pub fn values_of(&self, group: usize, all: &[f64]) -> Vec<f64> {
        (0..self.is_own.len()).map(|parameter| all[self.place(parameter, group)]).collect()
    }

    /// The structure of the whole model, given the `curve`'s and the whole model's `parameters`.
    pub fn structure(&self, curve: &Structure, parameters: &[Parameter]) -> Structure {
        let spread = |indices: &[usize], place: usize| -> Vec<usize> {
            let groups = self.origin(place).1;
            let places = |&index: &usize| {
                self.place(index, groups.start)..=self.place(index, groups.end - 1)
            };
            indices.iter().flat_map(places).collect()
        };
        // A sinusoid stays one where its amplitude and its phase serve the same groups.
        let phase_of = |amplitude: usize, phase: usize| {
            let (own, groups) = self.origin(amplitude);
            let place = self.place(phase, groups.start);
            let is_free = parameters[place].scale == Scale::Periodic
                && !parameters[place].is_fixed()
                && parameters[amplitude].hi >= -parameters[amplitude].lo;
            (is_free && self.is_own[own] == self.is_own[phase]).then_some(place)
        };
        let mut whole = Structure::default();
        let mut rest = BTreeSet::from_iter(curve.remainder.iter().flatten().copied());
        for term in &curve.terms {
            let shape = Vec::from_iter(term.shape.iter().copied().chain(term.phase()));
            let is_continuous =
                |place: usize| matches!(parameters[place].scale, Scale::Linear | Scale::Log);
            if !self.places(term.size()).all(is_continuous) {
                rest.extend(shape.into_iter().chain([term.size()]));
                continue;
            }
            whole.terms.extend(self.places(term.size()).map(|size| {
                match term.phase().and_then(|phase| phase_of(size, phase)) {
                    Some(phase) => Term::sinusoid(size, phase, spread(&term.shape, size)),
                    None => Term::linear(size, spread(&shape, size)),
                }
            }));
        }
        whole.remainder = (curve.remainder.is_some() || !rest.is_empty())
            .then(|| rest.into_iter().flat_map(|index| self.places(index)).collect());
        for &(amplitude, phase) in &curve.inner_sinusoids {
            let pairs = self.places(amplitude).filter_map(|at| Some((at, phase_of(at, phase)?)));
            whole.inner_sinusoids.extend(pairs);
        }
        for frequency in &curve.frequencies {
            whole.frequencies.extend((0..self.places(frequency.parameter).len()).map(|group| {
                frequency
                    .at_places((0..self.is_own.len()).map(|at| self.place(at, group)).collect())
            }));
        }
        whole
    }
}
