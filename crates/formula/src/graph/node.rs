//! The operations, and what each does to single numbers.

use super::{Function, Id};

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
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Id> + Clone {
        let operands: &[Id] = match self {
            Self::Number(_) | Self::Parameter(_) | Self::Column(_) => &[],
            Self::Sum(terms) => terms,
            Self::Mul(operands) | Self::Binary(_, operands) | Self::Leaky { operands, .. } => {
                operands
            }
            Self::Call(_, operand) | Self::Lag(operand, _) | Self::Smooth(operand, _) => {
                std::slice::from_ref(operand)
            }
        };
        operands.iter().copied()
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
            Self::Column(_) | Self::Leaky { .. } | Self::Lag(..) | Self::Smooth(..) => f64::NAN,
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
            Self::Less => f64::from(u8::from(a < b)),
        }
    }
}
