//! The function table: all that is known of each function of one argument.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use metrics_core::Backend;

use super::{Binary, Graph, Id, ONE, ZERO};
use crate::math::{self, each, special};

/// What a function says about the likely size of its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The argument is an angle.
    Wave,
    /// The function levels off beyond arguments of order one.
    Step,
    /// The function grows or decays by a factor for each unit of its argument.
    Growth,
    /// The argument is positive, and only its ratios matter.
    Logarithm,
    /// The function has a pole or an edge at zero.
    Singular,
    /// The argument may be of any size.
    Plain,
}

struct Row {
    value: fn(f64) -> f64,
    /// The value at each of many arguments.
    column: fn(Backend, &[f64], &mut [f64]),
    /// The derivative as a factor and a node, given the argument and the value.
    slope: fn(&mut Graph, Id, Id) -> (f64, Id),
    /// An argument that gives a value, or its size if none gives its sign. Bounded functions lack it.
    inverse: Option<fn(f64) -> f64>,
    role: Role,
}

/// The kinds of Bessel function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bessel {
    J,
    I,
    K,
}

/// A function's row of the table, or its place in a family.
enum Entry {
    Row(Row),
    Power(u8),
    Bessel(Bessel, u8),
}

/// A function's own vector code, or else a loop over its value.
macro_rules! column {
    ($value:expr) => {
        |backend, u, out| each(backend, u, out, $value)
    };
    ($value:expr, $vector:expr) => {
        $vector
    };
}

macro_rules! functions {
    ($($function:ident $($name:literal)*: $value:expr $(=> $vector:expr)?, $slope:expr, $inverse:expr, $role:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($function,)*
            /// A small whole power, from 2 up.
            Power(u8),
            /// A Bessel function of a whole order.
            Bessel(Bessel, u8),
        }

        impl Function {
            /// Each name by which a formula can call one.
            pub const NAMED: &[(&str, Self)] = &[$($(($name, Self::$function),)*)*];

            #[inline(always)]
            fn entry(self) -> Entry {
                use Function::*;
                match self {
                    $($function => Entry::Row(Row {
                        value: $value, column: column!($value $(, $vector)?), slope: $slope, inverse: $inverse, role: Role::$role,
                    }),)*
                    Power(power) => Entry::Power(power),
                    Bessel(kind, order) => Entry::Bessel(kind, order),
                }
            }
        }
    };
}

// Names: value => vector code, slope, inverse, role.
functions! {
    Sin "sin": f64::sin => math::sin, |g, u, _| (1.0, g.call(Cos, u)), None, Wave;
    Cos "cos": f64::cos => math::cos, |g, u, _| (-1.0, g.call(Sin, u)), None, Wave;
    Asin "asin": f64::asin, |g, u, _| (1.0, asin_slope(g, u)), None, Step;
    Acos "acos": f64::acos, |g, u, _| (-1.0, asin_slope(g, u)), None, Step;
    Atan "atan": f64::atan => math::atan, atan_slope, None, Step;
    Sinh "sinh": f64::sinh, |g, u, _| (1.0, g.call(Cosh, u)), Some(f64::asinh), Growth;
    Cosh "cosh": f64::cosh, |g, u, _| (1.0, g.call(Sinh, u)), None, Growth;
    Tanh "tanh": f64::tanh => math::tanh, tanh_slope, None, Step;
    Exp "exp": f64::exp => math::exp, |_, _, v| (1.0, v), Some(|v| v.abs().ln()), Growth;
    Expm1 "expm1": f64::exp_m1, |g, u, _| (1.0, g.call(Exp, u)), Some(f64::ln_1p), Growth;
    Ln "ln" "log": f64::ln => math::ln, |g, u, _| (1.0, g.call(Recip, u)), Some(f64::exp), Logarithm;
    Log1p "log1p": f64::ln_1p, |g, u, _| (1.0, over_one_plus(g, u)), Some(f64::exp_m1), Logarithm;
    Log2 "log2": f64::log2, |g, u, _| (LOG2_E, g.call(Recip, u)), Some(f64::exp2), Logarithm;
    Log10 "log10": f64::log10, |g, u, _| (LOG10_E, g.call(Recip, u)), Some(|v| 10f64.powf(v)), Logarithm;
    Sqrt "sqrt": f64::sqrt, |g, _, v| (0.5, g.call(Recip, v)), Some(|v| v * v), Singular;
    Abs "abs": f64::abs, abs_slope, Some(f64::abs), Plain;
    Sign "sign": special::sign, flat, None, Plain;
    Floor "floor": f64::floor, flat, None, Plain;
    Ceil "ceil": f64::ceil, flat, None, Plain;
    Round "round": f64::round, flat, None, Plain;
    Sinc "sinc": special::sinc, |g, u, _| (1.0, g.call(SincSlope, u)), None, Step;
    Erf "erf": libm::erf, |g, u, _| (FRAC_2_SQRT_PI, bell(g, u)), None, Step;
    Erfc "erfc": libm::erfc, |g, u, _| (-FRAC_2_SQRT_PI, bell(g, u)), None, Step;
    Erfcx "erfcx": special::erfcx, erfcx_slope, None, Step;
    Gamma "gamma": libm::tgamma, gamma_slope, None, Logarithm;
    Lgamma "lgamma": libm::lgamma, |g, u, _| (1.0, g.call(Digamma, u)), None, Logarithm;
    LambertW "lambertw": special::lambert_w, lambert_slope, Some(|v| v * v.exp()), Logarithm;
    Recip: f64::recip, |g, _, v| (-1.0, g.call(Power(2), v)), Some(f64::recip), Singular;
    Positive: |u| special::truth(u > 0.0, u), flat, None, Plain;
    SincSlope: special::sinc_slope, unneeded, None, Plain;
    Digamma: special::digamma, unneeded, None, Plain;
}

fn flat(_: &mut Graph, _: Id, _: Id) -> (f64, Id) {
    (1.0, ZERO)
}

/// The slope of what is itself only a slope, which no formula can name.
fn unneeded(_: &mut Graph, _: Id, _: Id) -> (f64, Id) {
    (f64::NAN, ONE)
}

fn over_one_plus(graph: &mut Graph, id: Id) -> Id {
    let sum = graph.sum([ONE, id]);
    graph.call(Function::Recip, sum)
}

/// `exp(−u²)`.
fn bell(graph: &mut Graph, argument: Id) -> Id {
    let square = graph.call(Function::Power(2), argument);
    let exponent = graph.scale(-1.0, square);
    graph.call(Function::Exp, exponent)
}

fn asin_slope(graph: &mut Graph, argument: Id) -> Id {
    let square = graph.call(Function::Power(2), argument);
    let (rest, power) = (graph.sub(ONE, square), graph.number(-0.5));
    graph.pow(rest, power)
}

/// `erfcx(u)` is the Faddeeva function of `iu`, whose slope does not cancel where `u` is large.
fn erfcx_slope(graph: &mut Graph, argument: Id, _: Id) -> (f64, Id) {
    (1.0, graph.binary(Binary::VoigtByImaginary, ZERO, argument))
}

fn gamma_slope(graph: &mut Graph, argument: Id, value: Id) -> (f64, Id) {
    let digamma = graph.call(Function::Digamma, argument);
    (1.0, graph.mul(value, digamma))
}

/// `exp(−W)/(1 + W)`, which unlike `W/(u·(1 + W))` has a value at zero.
fn lambert_slope(graph: &mut Graph, _: Id, value: Id) -> (f64, Id) {
    let exponent = graph.scale(-1.0, value);
    let (above, below) = (graph.call(Function::Exp, exponent), over_one_plus(graph, value));
    (1.0, graph.mul(above, below))
}

/// Half the sum or difference of the neighbouring orders.
fn bessel_slope(graph: &mut Graph, kind: Bessel, order: u8, argument: Id) -> (f64, Id) {
    let (by_lower, by_higher) = match kind {
        Bessel::J => (if order == 0 { -1.0 } else { 1.0 }, -1.0),
        Bessel::I => (1.0, 1.0),
        Bessel::K => (-1.0, -1.0),
    };
    let terms = [(by_lower, order.abs_diff(1)), (by_higher, order + 1)].map(|(sign, order)| {
        let neighbour = graph.call(Function::Bessel(kind, order), argument);
        graph.scale(sign, neighbour)
    });
    (0.5, graph.sum(terms))
}

fn atan_slope(graph: &mut Graph, argument: Id, _: Id) -> (f64, Id) {
    let square = graph.call(Function::Power(2), argument);
    (1.0, over_one_plus(graph, square))
}

fn tanh_slope(graph: &mut Graph, _: Id, value: Id) -> (f64, Id) {
    let square = graph.call(Function::Power(2), value);
    (1.0, graph.sub(ONE, square))
}

fn abs_slope(graph: &mut Graph, argument: Id, _: Id) -> (f64, Id) {
    let positive = graph.binary(Binary::Less, ZERO, argument);
    let negative = graph.binary(Binary::Less, argument, ZERO);
    (1.0, graph.sub(positive, negative))
}

impl Function {
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self.entry() {
            Entry::Row(row) => (row.value)(x),
            Entry::Power(power) => (1..power).fold(x, |product, _| product * x),
            Entry::Bessel(Bessel::J, order) => libm::jn(order.into(), x),
            Entry::Bessel(Bessel::I, order) => special::bessel_i(order, x),
            Entry::Bessel(Bessel::K, order) => special::bessel_k(order, x),
        }
    }

    pub fn apply_to_column(self, backend: Backend, x: &[f64], out: &mut [f64]) {
        match self.entry() {
            Entry::Row(row) => (row.column)(backend, x, out),
            Entry::Power(power) => math::whole_power(backend, x, power, out),
            Entry::Bessel(..) => each(backend, x, out, |x| self.apply(x)),
        }
    }

    /// The derivative at `argument`, where the function's own node is `value`.
    pub fn slope(self, graph: &mut Graph, argument: Id, value: Id) -> Id {
        let (factor, shape) = match self.entry() {
            Entry::Row(row) => (row.slope)(graph, argument, value),
            Entry::Power(2) => (2.0, argument),
            Entry::Power(power) => (f64::from(power), graph.call(Self::Power(power - 1), argument)),
            Entry::Bessel(kind, order) => bessel_slope(graph, kind, order, argument),
        };
        graph.scale(factor, shape)
    }

    /// An argument that gives `value`, or its size if no argument gives its sign. `None` for a
    /// function that is bounded, or has no single inverse.
    pub fn invert(self, value: f64) -> Option<f64> {
        match self.entry() {
            Entry::Row(row) => Some(row.inverse?(value)),
            Entry::Power(power) => {
                let sign = if power.is_multiple_of(2) { 1.0 } else { value };
                Some(value.abs().powf(f64::from(power).recip()).copysign(sign))
            }
            Entry::Bessel(..) => None,
        }
    }

    pub fn role(self) -> Role {
        match self.entry() {
            Entry::Row(row) => row.role,
            Entry::Power(_) => Role::Plain,
            Entry::Bessel(Bessel::I, _) => Role::Growth,
            Entry::Bessel(..) => Role::Step,
        }
    }

    /// Whether it is constant between jumps.
    pub fn jumps(self) -> bool {
        matches!(self, Self::Positive | Self::Sign | Self::Floor | Self::Ceil | Self::Round)
    }

    /// The name by which a formula calls it.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Bessel(Bessel::J, _) => Some("besselj"),
            Self::Bessel(Bessel::I, _) => Some("besseli"),
            Self::Bessel(Bessel::K, _) => Some("besselk"),
            _ => Self::NAMED.iter().find(|(_, known)| *known == self).map(|&(name, _)| name),
        }
    }
}
