//! One number for each of the groups that are worked on together.
//!
//! Every operation is a plain loop, which becomes vector code under `Backend::vectorize`. No lane's
//! result rests on another's.

use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Sub, SubAssign};

use crate::model::{LANES, row_by_row};

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lane(pub [f64; LANES]);

impl Lane {
    pub const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn of(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut all = Self::ZERO;
        for lane in 0..LANES {
            all.0[lane] = value(lane);
        }
        all
    }

    /// `yes` where this is not zero, and `no` elsewhere.
    #[inline(always)]
    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self::of(|lane| std::hint::select_unpredictable(self[lane] != 0.0, yes[lane], no[lane]))
    }

    /// One where the `test` holds, and zero elsewhere.
    #[inline(always)]
    pub fn test(test: impl Fn(usize) -> bool) -> Self {
        Self::of(|lane| std::hint::select_unpredictable(test(lane), 1.0, 0.0))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.iter().fold(false, |any, &value| any | (value != 0.0))
    }

    #[inline(always)]
    pub fn dot(a: &[Self], b: &[Self]) -> Self {
        let mut sum = Self::ZERO;
        for (&a, &b) in row_by_row(a.iter().zip(b)) {
            sum += a * b;
        }
        sum
    }
}

impl Index<usize> for Lane {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lane {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $sign:tt $(, $assigning:ident $assign:ident)?;)*) => {$(
        impl $name for Lane {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::of(|lane| self[lane] $sign other[lane])
            }
        }

        $(impl $assigning for Lane {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        })?
    )*};
}

operators! {
    Add add +, AddAssign add_assign;
    Sub sub -, SubAssign sub_assign;
    Mul mul *;
}
