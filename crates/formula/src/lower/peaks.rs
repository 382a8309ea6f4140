//! Peak shapes: the Voigt profile, and shorthand for sums of peaks.

use std::f64::consts::{FRAC_PI_2, LN_2, PI, SQRT_2};
use std::ops::RangeInclusive;

use super::Lowering;
use crate::Error;
use crate::graph::{Binary, Function, Id, ONE, ZERO};
use crate::syntax::{Expr, Peak};

const POSITIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

/// A Voigt profile's width is within 0.03% of `A·L + √((1 − A)²·L² + G²)`, for those of its Lorentzian and
/// Gaussian (Olivero and Longbothum, 1977). This is `A`.
const LORENTZIAN_IN_WIDTH: f64 = 0.5346;
/// The square of the Gaussian's share of the width stays about this, where the slope would be infinite.
const KEPT_GAUSSIAN: f64 = 1e-7;

impl Lowering<'_> {
    /// The profile of unit area. The signs of its widths do not count.
    pub(super) fn voigt(&mut self, u: Id, sigma: Id, gamma: Id) -> Id {
        let graph = &mut self.graph;
        let [sigma, gamma] = [sigma, gamma].map(|width| graph.call(Function::Abs, width));
        if sigma == ZERO {
            let squares = [u, gamma].map(|side| graph.call(Function::Power(2), side));
            let (above, below) = (graph.scale(PI.recip(), gamma), graph.sum(squares));
            return graph.div(above, below);
        }
        let width = graph.scale(SQRT_2, sigma);
        let [x, y] = [u, gamma].map(|part| graph.div(part, width));
        let (shape, area) = (graph.binary(Binary::Voigt, x, y), graph.scale(PI.sqrt(), width));
        graph.div(shape, area)
    }

    /// `count` peaks, with their centres among the fitted values of `x`.
    pub(super) fn peaks(
        &mut self,
        shape: Peak,
        x: Id,
        count: usize,
        call: &Expr,
    ) -> Result<Vec<Id>, Error> {
        let values = self.fitted_values(x)?.into_iter();
        let (least, most) = values.fold((f64::MAX, f64::MIN), |(a, b), v| (a.min(v), b.max(v)));
        let span = if least < most { least..=most } else { f64::NEG_INFINITY..=f64::INFINITY };
        (0..count).map(|_| self.peak(shape, x, span.clone(), call)).collect()
    }

    fn peak(
        &mut self,
        shape: Peak,
        x: Id,
        span: RangeInclusive<f64>,
        call: &Expr,
    ) -> Result<Id, Error> {
        let number = self.areas.len() + 1;
        let height = self.confined(format!("height{number}"), POSITIVE, call)?;
        let centre = self.confined(format!("centre{number}"), span, call)?;
        let fwhm = self.confined(format!("fwhm{number}"), POSITIVE, call)?;
        let offset = self.graph.sub(x, centre);
        let widths = self.graph.div(offset, fwhm);
        let square = self.graph.call(Function::Power(2), widths);
        let (profile, area) = match shape {
            Peak::Gaussian => {
                let exponent = self.graph.scale(-4.0 * LN_2, square);
                (
                    self.graph.call(Function::Exp, exponent),
                    self.graph.number((PI / (4.0 * LN_2)).sqrt()),
                )
            }
            Peak::Lorentzian => {
                let growth = self.graph.scale(4.0, square);
                let below = self.graph.sum([ONE, growth]);
                (self.graph.call(Function::Recip, below), self.graph.number(FRAC_PI_2))
            }
            Peak::Voigt => {
                let share = self.confined(format!("lorentz_share{number}"), 0.0..=1.0, call)?;
                self.unit_voigt(widths, share)
            }
        };
        let size = self.graph.mul(height, fwhm);
        self.areas.push(self.graph.mul(size, area));
        Ok(self.graph.mul(height, profile))
    }

    /// A Voigt profile of unit height and width, whose Lorentzian has this `share` of that width; and
    /// its area.
    fn unit_voigt(&mut self, u: Id, share: Id) -> (Id, Id) {
        let graph = &mut self.graph;
        let factors = [1.0 - KEPT_GAUSSIAN, 2.0 * LORENTZIAN_IN_WIDTH - 1.0].map(|slope| {
            let taken = graph.scale(-slope, share);
            graph.sum([ONE, taken])
        });
        let square = graph.mul(factors[0], factors[1]);
        let gaussian = graph.call(Function::Sqrt, square);
        let width = graph.scale(0.5 / LN_2.sqrt(), gaussian);
        let gamma = graph.scale(0.5, share);
        let [x, y] = [u, gamma].map(|part| graph.div(part, width));
        let (shape, top) = (graph.binary(Binary::Voigt, x, y), graph.call(Function::Erfcx, y));
        let area = graph.scale(PI.sqrt(), width);
        (graph.div(shape, top), graph.div(area, top))
    }

    /// A parameter of shorthand. It takes these `bounds` at each end that the caller left open.
    fn confined(
        &mut self,
        name: String,
        bounds: RangeInclusive<f64>,
        call: &Expr,
    ) -> Result<Id, Error> {
        let id = self.numbered(name.clone(), call)?;
        for parameter in self.parameters.iter_mut().filter(|known| known.name() == name) {
            let ((low, high), start) = (parameter.bounds().into_inner(), parameter.start_value());
            let (least, most) = (*bounds.start(), *bounds.end());
            let least = if low.is_finite() { low } else { start.map_or(least, |at| at.min(least)) };
            let most = if high.is_finite() { high } else { start.map_or(most, |at| at.max(most)) };
            if least < most {
                *parameter = parameter.clone().within(least..=most);
            }
        }
        Ok(id)
    }
}
