//! The function table: all that is known of each function of one argument.

use std::f64::consts::LOG10_E;

use metrics_core::Backend;

use super::{Binary, Graph, Id, ONE, ZERO};
use crate::math::{self, each};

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

macro_rules! functions {
    ($($function:ident $($name:literal)*: $value:expr, $column:expr, $slope:expr, $inverse:expr, $role:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($function,)*
            /// A small whole power, from 2 up.
            Power(u8),
        }

        impl Function {
            /// Each name by which a formula can call one.
            pub const NAMED: &[(&str, Self)] = &[$($(($name, Self::$function),)*)*];

            /// Its row of the table, or else the power.
            #[inline(always)]
            fn row(self) -> Result<Row, u8> {
                use Function::*;
                match self {
                    $($function => Ok(Row {
                        value: $value, column: $column, slope: $slope, inverse: $inverse, role: Role::$role,
                    }),)*
                    Power(power) => Err(power),
                }
            }
        }
    };
}

// Names: value, column, slope, inverse, role.
functions! {
    Sin "sin": f64::sin, math::sin, |g, u, _| (1.0, g.call(Cos, u)), None, Wave;
    Cos "cos": f64::cos, math::cos, |g, u, _| (-1.0, g.call(Sin, u)), None, Wave;
    Atan "atan": f64::atan, math::atan, atan_slope, None, Step;
    Tanh "tanh": f64::tanh, math::tanh, tanh_slope, None, Step;
    Exp "exp": f64::exp, math::exp, |_, _, v| (1.0, v), Some(|v| v.abs().ln()), Growth;
    Ln "ln" "log": f64::ln, math::ln, |g, u, _| (1.0, g.call(Recip, u)), Some(f64::exp), Logarithm;
    Log10 "log10": f64::log10, |b, u, out| each(b, u, out, f64::log10),
        |g, u, _| (LOG10_E, g.call(Recip, u)), Some(|v| 10f64.powf(v)), Logarithm;
    Sqrt "sqrt": f64::sqrt, |b, u, out| each(b, u, out, f64::sqrt),
        |g, _, v| (0.5, g.call(Recip, v)), Some(|v| v * v), Singular;
    Abs "abs": f64::abs, |b, u, out| each(b, u, out, f64::abs), abs_slope, Some(f64::abs), Plain;
    Recip: f64::recip, |b, u, out| each(b, u, out, f64::recip),
        |g, _, v| (-1.0, g.call(Power(2), v)), Some(f64::recip), Singular;
}

fn atan_slope(graph: &mut Graph, argument: Id, _: Id) -> (f64, Id) {
    let square = graph.call(Function::Power(2), argument);
    let denominator = graph.sum([ONE, square]);
    (1.0, graph.call(Function::Recip, denominator))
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
        self.row()
            .map_or_else(|power| (1..power).fold(x, |product, _| product * x), |row| (row.value)(x))
    }

    pub fn apply_to_column(self, backend: Backend, x: &[f64], out: &mut [f64]) {
        match self.row() {
            Ok(row) => (row.column)(backend, x, out),
            Err(power) => math::whole_power(backend, x, power, out),
        }
    }

    /// The derivative at `argument`, where the function's own node is `value`.
    pub fn slope(self, graph: &mut Graph, argument: Id, value: Id) -> Id {
        let (factor, shape) = match self.row() {
            Ok(row) => (row.slope)(graph, argument, value),
            Err(2) => (2.0, argument),
            Err(power) => (f64::from(power), graph.call(Self::Power(power - 1), argument)),
        };
        graph.scale(factor, shape)
    }

    /// An argument that gives `value`, or its size if no argument gives its sign. `None` for a
    /// function that is bounded.
    pub fn invert(self, value: f64) -> Option<f64> {
        let root = |power: u8| {
            let sign = if power.is_multiple_of(2) { 1.0 } else { value };
            Some(value.abs().powf(f64::from(power).recip()).copysign(sign))
        };
        self.row().map_or_else(root, |row| Some(row.inverse?(value)))
    }

    pub fn role(self) -> Role {
        self.row().map_or(Role::Plain, |row| row.role)
    }
}
