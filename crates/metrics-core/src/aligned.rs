//! A buffer that starts on a cache line.

use std::ops::{Deref, DerefMut};

use aligned_vec::{AVec, ConstAlign};

const CACHE_LINE: usize = 64;

/// Numbers that start on a 64-byte boundary, so that no vector load straddles two cache lines.
#[derive(Clone, Debug, PartialEq)]
pub struct AlignedVec<T = f64>(AVec<T, ConstAlign<CACHE_LINE>>);

impl<T: Copy + Default> AlignedVec<T> {
    /// A buffer of `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        std::iter::repeat_n(T::default(), len).collect()
    }

    /// Truncates the buffer to `len`, or extends it with zeros.
    pub fn resize(&mut self, len: usize) {
        self.0.resize(len, T::default());
    }
}

impl<T> Default for AlignedVec<T> {
    fn default() -> Self {
        Self(AVec::new(CACHE_LINE))
    }
}

impl<T: Copy> From<&[T]> for AlignedVec<T> {
    fn from(values: &[T]) -> Self {
        Self(AVec::from_slice(CACHE_LINE, values))
    }
}

impl<T> FromIterator<T> for AlignedVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(AVec::from_iter(CACHE_LINE, values))
    }
}

impl<T> Deref for AlignedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for AlignedVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> AsRef<[T]> for AlignedVec<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}
