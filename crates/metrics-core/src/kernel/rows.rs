//! The series that a kernel reads.

use std::ops::Range;

use bytemuck::cast_slice;

use crate::number::Float;

/// Model values, data and perhaps weights, all of one length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows<'a, T> {
    pub x: &'a [T],
    pub y: &'a [T],
    pub weights: Option<&'a [T]>,
}

impl<T> Rows<'_, T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.x.len()
    }

    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let weights = self.weights.map(|weights| &weights[range.clone()]);
        Self { x: &self.x[range.clone()], y: &self.y[range], weights }
    }
}

impl<'a, T: Float> Rows<'a, T> {
    /// The same rows, once `T` is known to be `U`.
    #[inline(always)]
    pub(super) fn cast<U: Float>(self) -> Rows<'a, U> {
        let weights = self.weights.map(cast_slice);
        Rows { x: cast_slice(self.x), y: cast_slice(self.y), weights }
    }
}

/// The rows of `M` models that share their data and weights, so that one load serves them all.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a, T, const M: usize> {
    pub models: [&'a [T]; M],
    pub y: &'a [T],
    pub weights: Option<&'a [T]>,
}

impl<'a, T, const M: usize> Group<'a, T, M> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.y.len()
    }

    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut models = self.models;
        for model in &mut models {
            *model = &model[range.clone()];
        }
        let weights = self.weights.map(|weights| &weights[range.clone()]);
        Self { models, y: &self.y[range], weights }
    }

    #[inline(always)]
    pub fn member(&self, index: usize) -> Rows<'a, T> {
        Rows { x: self.models[index], y: self.y, weights: self.weights }
    }
}

impl<'a, T> From<Rows<'a, T>> for Group<'a, T, 1> {
    #[inline(always)]
    fn from(Rows { x, y, weights }: Rows<'a, T>) -> Self {
        Self { models: [x], y, weights }
    }
}
