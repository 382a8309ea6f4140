//! Where the parameters may go, and where they are likely to be.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::sampling::Sampling;
use crate::model::{Parameter, Scale, Structure};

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
                sampling.step().is_some() && structure.is_plain(index) && slow > 0.0 && fast > 0.0;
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
}
