//! Where the parameters may go, and where they are likely to be.

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Sampling, Stream};
use crate::{Parameter, Scale, Structure};

#[derive(Clone)]
pub(crate) struct Space {
    pub ranges: Vec<Range>,
    /// The parameters that are not fixed.
    pub free: Vec<usize>,
    /// The free parameters that are not a term's coefficient.
    pub nonlinear: Vec<usize>,
}

/// One parameter's bounds, tightened where that loses no fit.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub lo: f64,
    pub hi: f64,
    pub scale: Scale,
    /// For a sinusoid's amplitude, its phase.
    pub phase: Option<usize>,
    /// For a sinusoid's phase, its amplitude.
    pub amplitude: Option<usize>,
}

impl Range {
    pub fn width(&self) -> f64 {
        self.hi - self.lo
    }

    pub fn contains(&self, value: f64) -> bool {
        value.is_finite() && (self.scale == Scale::Periodic || (self.lo..=self.hi).contains(&value))
    }

    /// The bounds that stop a step. A phase has none, and an amplitude passes through zero by
    /// turning its phase.
    pub fn walls(&self) -> (f64, f64) {
        match self.scale {
            Scale::Periodic if self.lo < self.hi => (f64::NEG_INFINITY, f64::INFINITY),
            _ if self.phase.is_some() && self.lo <= 0.0 => (-self.hi, self.hi),
            _ => (self.lo, self.hi),
        }
    }

    pub fn at_wall(&self, value: f64) -> bool {
        let (lo, hi) = self.walls();
        value <= lo || value >= hi
    }

    /// The nearest allowed value.
    pub fn confine(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Periodic if !(self.lo..self.hi).contains(&value) && self.lo < self.hi => {
                (self.lo + (value - self.lo).rem_euclid(self.width())).min(self.hi)
            }
            Scale::Integer => value.round().clamp(self.lo.ceil(), self.hi.floor()),
            _ => value.clamp(self.lo.max(f64::MIN), self.hi.min(f64::MAX)),
        }
    }
}

impl Space {
    pub fn new(
        parameters: &[Parameter],
        structure: &Structure,
        samplings: &[Arc<Sampling>],
    ) -> Self {
        let range = |p: &Parameter| Range {
            lo: p.lo,
            hi: p.hi,
            scale: p.scale,
            phase: None,
            amplitude: None,
        };
        let mut ranges: Vec<Range> = parameters.iter().map(range).collect();
        for (amplitude, phase) in structure.sinusoids() {
            ranges[amplitude].phase = Some(phase);
            let range = &mut ranges[phase];
            range.amplitude = Some(amplitude);
            if range.scale != Scale::Periodic {
                // A probe found this phase, in radians, and its bounds hold at least a turn.
                range.lo = (-0.5 * TAU).min(range.hi - TAU).max(range.lo);
                (range.hi, range.scale) = ((range.lo + TAU).min(range.hi), Scale::Periodic);
            }
        }
        // A plain sinusoid above the Nyquist rate has an alias below it, so no search need go there.
        let unknown = vec![f64::NAN; if samplings.is_empty() { 0 } else { parameters.len() }];
        for (frequency, sampling) in structure.frequencies.iter().zip(samplings) {
            let index = frequency.parameter;
            let [slow, fast] =
                [1e-9, 1.0].map(|share| frequency.value_for(share * sampling.top, &unknown));
            let (lo, hi) = if slow < fast { (0.0, fast) } else { (fast, f64::INFINITY) };
            let (range, start) = (&mut ranges[index], parameters[index].start);
            let plain =
                sampling.step.is_some() && is_plain(structure, index) && slow > 0.0 && fast > 0.0;
            if plain
                && range.lo <= 0.0
                && range.hi >= hi
                && start.is_none_or(|start| (lo..=hi).contains(&start))
            {
                (range.lo, range.hi) = (lo, hi);
            }
        }
        let free: Vec<usize> =
            (0..ranges.len()).filter(|&index| !parameters[index].is_fixed()).collect();
        let mut nonlinear = free.clone();
        nonlinear.retain(|&index| {
            !structure.terms.iter().any(|term| term.coefficients().any(|c| c == index))
        });
        Self { ranges, free, nonlinear }
    }

    /// Moves every value to the nearest allowed one, with amplitudes positive.
    pub fn confine(&self, values: &mut [f64]) {
        for (index, range) in self.ranges.iter().enumerate() {
            if let Some(phase) = range.phase.filter(|_| values[index] < 0.0) {
                values[index] = -values[index];
                values[phase] += 0.5 * self.ranges[phase].width();
            }
        }
        values
            .iter_mut()
            .zip(&self.ranges)
            .for_each(|(value, range)| *value = range.confine(*value));
    }

    /// Radians per unit of a phase.
    pub fn radians(&self, phase: usize) -> f64 {
        TAU / self.ranges[phase].width()
    }

    /// Draws `which` from their bounds alone.
    ///
    /// Bounds are often far wider than need be, so some draws shrink every range that holds zero
    /// to one random size.
    pub fn draw(
        &self,
        parameters: &[Parameter],
        values: &mut [f64],
        which: &[usize],
        stream: &mut Stream,
    ) {
        let shrinks = |range: &Range| {
            range.scale == Scale::Linear && range.contains(0.0) && range.width().is_finite()
        };
        let widest = which
            .iter()
            .map(|&index| &self.ranges[index])
            .filter(|r| shrinks(r))
            .map(Range::width)
            .fold(0.0, f64::max);
        let cap =
            if stream.random_bool(0.5) { widest } else { widest * decades(stream, -4.5, 0.0) };
        let size = 10f64.powf(stream.sample(StandardNormal));
        for &index in which {
            let (range, parameter) = (&self.ranges[index], &parameters[index]);
            let (lo, hi) = match parameter.likely {
                Some((lo, hi)) => (lo.clamp(range.lo, range.hi), hi.clamp(range.lo, range.hi)),
                None if shrinks(range) => (range.lo.max(-cap), range.hi.min(cap)),
                None => (range.lo, range.hi),
            };
            let by_decades =
                range.scale == Scale::Log || (lo > 0.0 && hi > 1e3 * lo && stream.random_bool(0.5));
            let value = if !(hi - lo).is_finite() {
                let spread =
                    if stream.random_bool(0.1) { decades(stream, -8.0, 8.0) } else { size };
                let step = spread * stream.sample::<f64, _>(StandardNormal);
                let guess = parameter
                    .start
                    .filter(|&start| start != 0.0)
                    .map_or(step, |start| start * (1.0 + step));
                let inward = if lo.is_finite() { lo + step.abs() } else { hi - step.abs() };
                if range.contains(guess) { guess } else { inward }
            } else if by_decades {
                decades(stream, lo.log10(), hi.log10())
            } else {
                let margin = if range.scale == Scale::Integer { 0.5 } else { 0.0 };
                lo - margin + (hi - lo + 2.0 * margin) * stream.random::<f64>()
            };
            values[index] = range.confine(value);
        }
    }
}

/// Whether a frequency's terms are one sinusoid of free amplitude and phase, and nothing more.
pub(crate) fn is_plain(structure: &Structure, frequency: usize) -> bool {
    let terms = || structure.terms.iter().filter(|term| term.shape.contains(&frequency));
    structure.frequencies.iter().any(|known| known.parameter == frequency && known.outermost)
        && terms().all(|term| term.shape.len() == 1)
        && terms().map(|term| term.coefficients().count()).sum::<usize>() == 2
        && !structure.remainder.iter().flatten().any(|&index| index == frequency)
}

/// A number whose logarithm is uniform between the powers of ten `from` and `to`.
pub(crate) fn decades(stream: &mut Stream, from: f64, to: f64) -> f64 {
    10f64.powf(from + (to - from) * stream.random::<f64>())
}
