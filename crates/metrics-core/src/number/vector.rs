//! SIMD registers as numbers.
//!
//! Every kernel works on 64 bytes at a time: one AVX-512 register, a [`Twin`] of AVX2 registers,
//! or a twin of twins on NEON. Each lane so meets the same terms in the same order everywhere,
//! and lanes are always added by halving, which is why the backends agree to the bit.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{cast_slice, pod_read_unaligned};
use pulp::Simd;

use super::Number;

/// Several lanes of one element type.
pub trait Vector: Number {
    type Element: Copy;

    /// Proof that the CPU has the instructions.
    type Token: Copy;

    const LANES: usize;

    /// How many of these fit in registers, beside a few for the work in hand.
    const AT_HAND: usize;

    fn splat(token: Self::Token, value: Self::Element) -> Self;

    /// Reads the first `LANES` values.
    fn load(token: Self::Token, values: &[Self::Element]) -> Self;

    /// Adds the upper half of the lanes to the lower half until one is left.
    fn total(self) -> Self::Element;
}

macro_rules! operators {
    ([$($generics:tt)*] $vector:ty, |$a:ident, $b:ident| $($op:ident $method:ident $body:expr),*) => {
        operators!(@each [$($generics)*] $vector, $a, $b, $($op $method $body,)*);
    };
    (@each [$($generics:tt)*] $vector:ty, $a:ident, $b:ident, $op:ident $method:ident $body:expr, $($rest:tt)*) => {
        impl<$($generics)*> $op for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }
        operators!(@each [$($generics)*] $vector, $a, $b, $($rest)*);
    };
    (@each [$($generics:tt)*] $vector:ty, $a:ident, $b:ident,) => {};
}

/// Two vectors that act as one of twice the width.
#[derive(Clone, Copy)]
pub(crate) struct Twin<V>(V, V);

operators!([V: Vector] Twin<V>, |a, b|
    Add add Self(a.0 + b.0, a.1 + b.1),
    Sub sub Self(a.0 - b.0, a.1 - b.1),
    Mul mul Self(a.0 * b.0, a.1 * b.1),
    Div div Self(a.0 / b.0, a.1 / b.1)
);

impl<V: Vector> Number for Twin<V> {
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs())
    }

    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        Self(self.0.add_product(a.0, b.0), self.1.add_product(a.1, b.1))
    }

    #[inline(always)]
    fn gated(self, gate: Self) -> Self {
        Self(self.0.gated(gate.0), self.1.gated(gate.1))
    }
}

impl<V: Vector> Vector for Twin<V> {
    type Element = V::Element;
    type Token = V::Token;

    const LANES: usize = 2 * V::LANES;
    const AT_HAND: usize = V::AT_HAND / 2;

    #[inline(always)]
    fn splat(token: V::Token, value: V::Element) -> Self {
        Self(V::splat(token, value), V::splat(token, value))
    }

    #[inline(always)]
    fn load(token: V::Token, values: &[V::Element]) -> Self {
        let values = &values[..Self::LANES];
        Self(V::load(token, values), V::load(token, &values[V::LANES..]))
    }

    #[inline(always)]
    fn total(self) -> V::Element {
        (self.0 + self.1).total()
    }
}

/// Totals a 16-byte register. Libraries differ in how they pair four lanes.
#[inline(always)]
fn total_by_halving<T: Copy + Add<Output = T>>(lanes: &[T]) -> T {
    match *lanes {
        [a, b, c, d] => (a + c) + (b + d),
        _ => lanes[0] + lanes[1],
    }
}

macro_rules! native {
    ($name:ident, $element:ty, $register:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident,
     $div:ident, $abs:ident, $mul_add:ident, $equal:ident, $select:ident, $total:ident) => {
        /// One register of the instruction set `S`.
        #[derive(Clone, Copy)]
        pub struct $name<S: Simd>(S, S::$register);

        operators!([S: Simd] $name<S>, |a, b|
            Add add Self(a.0, a.0.$add(a.1, b.1)),
            Sub sub Self(a.0, a.0.$sub(a.1, b.1)),
            Mul mul Self(a.0, a.0.$mul(a.1, b.1)),
            Div div Self(a.0, a.0.$div(a.1, b.1))
        );

        impl<S: Simd> Number for $name<S> {
            #[inline(always)]
            fn abs(self) -> Self {
                Self(self.0, self.0.$abs(self.1))
            }

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                Self(self.0, self.0.$mul_add(a.1, b.1, self.1))
            }

            #[inline(always)]
            fn gated(self, gate: Self) -> Self {
                let (simd, zero) = (self.0, self.0.$splat(0.0));
                Self(simd, simd.$select(simd.$equal(gate.1, zero), zero, self.1))
            }
        }

        impl<S: Simd> Vector for $name<S> {
            type Element = $element;
            type Token = S;

            const LANES: usize = size_of::<S::$register>() / size_of::<$element>();
            const AT_HAND: usize = S::REGISTER_COUNT * 3 / 4;

            #[inline(always)]
            fn splat(simd: S, value: $element) -> Self {
                Self(simd, simd.$splat(value))
            }

            #[inline(always)]
            fn load(simd: S, values: &[$element]) -> Self {
                Self(simd, pod_read_unaligned(cast_slice(&values[..Self::LANES])))
            }

            #[inline(always)]
            fn total(self) -> $element {
                if size_of::<S::$register>() == 16 {
                    total_by_halving(cast_slice(&[self.1]))
                } else {
                    self.0.$total(self.1)
                }
            }
        }
    };
}

native! {
    NativeF64, f64, f64s, splat_f64s, add_f64s, sub_f64s, mul_f64s,
    div_f64s, abs_f64s, mul_add_f64s, equal_f64s, select_f64s, reduce_sum_f64s
}
native! {
    NativeF32, f32, f32s, splat_f32s, add_f32s, sub_f32s, mul_f32s,
    div_f32s, abs_f32s, mul_add_f32s, equal_f32s, select_f32s, reduce_sum_f32s
}

macro_rules! portable {
    ($vector:ty, $element:ty) => {
        impl Number for $vector {
            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn gated(self, gate: Self) -> Self {
                self & !gate.simd_eq(Self::ZERO)
            }
        }

        impl Vector for $vector {
            type Element = $element;
            type Token = ();

            const LANES: usize = size_of::<Self>() / size_of::<$element>();
            const AT_HAND: usize = 12;

            #[inline(always)]
            fn splat((): (), value: $element) -> Self {
                Self::splat(value)
            }

            #[inline(always)]
            fn load((): (), values: &[$element]) -> Self {
                pod_read_unaligned(cast_slice(&values[..<Self as Vector>::LANES]))
            }

            #[inline(always)]
            fn total(self) -> $element {
                total_by_halving(&self.to_array())
            }
        }
    };
}

portable!(wide::f64x2, f64);
portable!(wide::f32x4, f32);
