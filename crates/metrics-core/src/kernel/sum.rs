//! Adds up any [`Terms`] over a block of rows, by the route that suits their number and type.

use std::marker::PhantomData;

use super::chains::Chains;
use super::job::Job;
use super::rows::{Group, Rows};
use super::summand::{Terms, Total, Unit, Weighted, add};
use crate::backend::Backend;
use crate::number::{Float, Real, Vector};

/// Fewer rows than this are summed in place, which is quicker than calling a backend.
pub(crate) const SHORT: usize = 16;

/// The sums of `K` over `rows`, which should be no more than a block.
#[inline(always)]
pub(crate) fn sum<K: Terms<N, C>, T: Float, R: Real, const N: usize, const C: usize>(
    _: K,
    backend: Backend,
    rows: Rows<T>,
    constants: [R; C],
) -> [R; N] {
    if rows.len() < SHORT {
        return row_by_row::<K, T, R, N, C>(rows, constants);
    }
    if !R::VECTORIZED {
        return in_runs::<K, T, R, N, C>(rows, constants);
    }
    let constants = constants.map(R::to_f64);
    let [sums] = if size_of::<T>() == size_of::<f64>() {
        K::over_f64(backend, rows.cast(), constants)
    } else {
        K::over_f32(backend, rows.cast(), constants)
    };
    sums.map(|[sum, _]| R::from(sum))
}

/// The [`sum`] of each model of `group`, to the same bits.
#[inline(always)]
pub(crate) fn sum_each<K, T, R, const N: usize, const C: usize, const M: usize>(
    terms: K,
    backend: Backend,
    group: Group<T, M>,
    constants: [[R; C]; M],
) -> [[R; N]; M]
where
    K: Terms<N, C>,
    T: Float,
    R: Real,
{
    if M > 1 && R::VECTORIZED && group.len() >= SHORT {
        let constants = constants.map(|constants| constants.map(R::to_f64));
        let sums = on_backend::<K, T, N, C, M>(backend, group, constants);
        return sums.map(|sums| sums.map(|[sum, _]| R::from(sum)));
    }
    let mut sums = [[R::ZERO; N]; M];
    for m in 0..M {
        sums[m] = sum(terms, backend, group.member(m), constants[m]);
    }
    sums
}

#[inline(always)]
pub(super) fn on_backend<
    K: Terms<N, C>,
    T: Float,
    const N: usize,
    const C: usize,
    const M: usize,
>(
    backend: Backend,
    Group { models, y, weights }: Group<T, M>,
    constants: [[f64; C]; M],
) -> [[Total; N]; M] {
    let terms = PhantomData::<K>;
    match weights {
        None => backend.run(Sum { models, y, weights: Unit, constants, terms }),
        Some(weights) => backend.run(Sum { models, y, weights, constants, terms }),
    }
}

#[inline(always)]
fn row_by_row<K: Terms<N, C>, T: Float, R: Real, const N: usize, const C: usize>(
    rows: Rows<T>,
    constants: [R; C],
) -> [R; N] {
    let real = |value: &T| R::from((*value).into());
    let pairs = rows.x.iter().zip(rows.y);
    let mut sums = [R::ZERO; N];
    if let Some(weights) = rows.weights {
        for ((x, y), w) in pairs.zip(weights) {
            sums = K::add(sums, real(x), real(y), Weighted(real(w)), constants);
        }
    } else {
        for (x, y) in pairs {
            sums = K::add(sums, real(x), real(y), Unit, constants);
        }
    }
    sums
}

/// Adds short runs of rows and then the runs, to round no worse than the vector lanes do.
fn in_runs<K: Terms<N, C>, T: Float, R: Real, const N: usize, const C: usize>(
    rows: Rows<T>,
    constants: [R; C],
) -> [R; N] {
    const RUN: usize = 48;
    (0..rows.len()).step_by(RUN).fold([R::ZERO; N], |sums, start| {
        let run = rows.slice(start..rows.len().min(start + RUN));
        add(sums, row_by_row::<K, T, R, N, C>(run, constants))
    })
}

/// Weights or none, as a type, so that each case compiles to its own loop.
trait Weights<T>: Copy {
    fn get(&self) -> Option<&[T]>;
}

impl<T> Weights<T> for Unit {
    #[inline(always)]
    fn get(&self) -> Option<&[T]> {
        None
    }
}

impl<T> Weights<T> for &[T] {
    #[inline(always)]
    fn get(&self) -> Option<&[T]> {
        Some(self)
    }
}

struct Sum<'a, K, T, W, const N: usize, const C: usize, const M: usize> {
    models: [&'a [T]; M],
    y: &'a [T],
    weights: W,
    constants: [[f64; C]; M],
    terms: PhantomData<K>,
}

impl<K: Terms<N, C>, T: Float, W: Weights<T>, const N: usize, const C: usize, const M: usize> Job<T>
    for Sum<'_, K, T, W, N, C, M>
{
    type Output = [[Total; N]; M];

    fn plain(self) -> Self::Output {
        let group = Group { models: self.models, y: self.y, weights: self.weights.get() };
        std::array::from_fn(|m| {
            in_runs::<K, T, f64, N, C>(group.member(m), self.constants[m]).map(|sum| [sum; 2])
        })
    }

    #[inline(always)]
    fn vectorized<V: Vector<Element = T>>(self, token: V::Token) -> Self::Output {
        let group = Group { models: self.models, y: self.y, weights: self.weights.get() };
        Chains::<K, V, N, C, M>::new(token, self.constants).total(group.slice(0..group.len()))
    }
}
