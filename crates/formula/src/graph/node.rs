//! The operations, and what each does to single numbers.

use super::{Function, Id};
use crate::math::faddeeva::{BY_X, BY_Y, VALUE, voigt};
use crate::math::special::{self, truth};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of an `f64`.
    Number(u64),
    Parameter(usize),
    Column(usize),
    Sum(Vec<Id>),
    Mul([Id; 2]),
    Binary(Binary, [Id; 2]),
    Call(Function, Id),
    /// `F[i] = decay·F[i−1] + input[i]`, from zero at row `start`.
    Leaky {
        operands: [Id; 2],
        start: usize,
    },
    /// The operand so many rows earlier, or zero where there is no such row.
    Lag(Id, isize),
    /// The input a scalar number of rows earlier, interpolated. It is zero outside the rows from `start`.
    Delay {
        operands: [Id; 2],
        start: usize,
    },
    /// The centred mean over so many rows.
    Smooth(Id, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Div,
    Pow,
    Min,
    Max,
    /// One if the first operand is the lesser, and otherwise zero.
    Less,
    Equal,
    /// The second operand, or zero where the first is zero.
    Gate,
    Atan2,
    Mod,
    /// `exp(a)·erfc(b)`.
    ExpErfc,
    /// The real part of the Faddeeva function of `a + ib`, and its slopes by `a` and by `b`.
    Voigt,
    VoigtByReal,
    VoigtByImaginary,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Id> + Clone {
        let operands: &[Id] = match self {
            Self::Number(_) | Self::Parameter(_) | Self::Column(_) => &[],
            Self::Sum(terms) => terms,
            Self::Mul(operands)
            | Self::Binary(_, operands)
            | Self::Leaky { operands, .. }
            | Self::Delay { operands, .. } => operands,
            Self::Call(_, operand) | Self::Lag(operand, _) | Self::Smooth(operand, _) => {
                std::slice::from_ref(operand)
            }
        };
        operands.iter().copied()
    }

    /// Whether a row's value rests on other rows.
    pub fn runs_along_rows(&self) -> bool {
        matches!(self, Self::Leaky { .. } | Self::Delay { .. } | Self::Lag(..) | Self::Smooth(..))
    }

    /// A scalar node's value, given the parameters' and its operands'.
    #[inline]
    pub fn scalar(
        &self,
        parameter: impl FnOnce(usize) -> f64,
        mut operand: impl FnMut(Id) -> f64,
    ) -> f64 {
        match *self {
            Self::Number(bits) => f64::from_bits(bits),
            Self::Parameter(index) => parameter(index),
            Self::Sum(ref terms) => terms.iter().map(|&term| operand(term)).sum(),
            Self::Mul([a, b]) => operand(a) * operand(b),
            Self::Binary(binary, [a, b]) => binary.apply(operand(a), operand(b)),
            Self::Call(function, a) => function.apply(operand(a)),
            Self::Column(_)
            | Self::Leaky { .. }
            | Self::Delay { .. }
            | Self::Lag(..)
            | Self::Smooth(..) => f64::NAN,
        }
    }
}

impl Binary {
    /// Unlike `f64::min` and `f64::max`, these pass NaN on, so that an undefined candidate stays so.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Div => a / b,
            Self::Pow => a.powf(b),
            Self::Min if a < b || a.is_nan() => a,
            Self::Max if a > b || a.is_nan() => a,
            Self::Min | Self::Max => b,
            Self::Less | Self::Equal if b.is_nan() => b,
            Self::Less => truth(a < b, a),
            Self::Equal => truth(a == b, a),
            Self::Gate if a == 0.0 || a.is_nan() => a,
            Self::Gate => b,
            Self::Atan2 => a.atan2(b),
            Self::Mod => special::modulo(a, b),
            Self::ExpErfc => special::exp_erfc(a, b),
            Self::Voigt => voigt::<VALUE>(a, b),
            Self::VoigtByReal => voigt::<BY_X>(a, b),
            Self::VoigtByImaginary => voigt::<BY_Y>(a, b),
        }
    }
}
