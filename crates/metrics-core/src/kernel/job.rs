//! Runs a loop on a backend's vector type.

use crate::backend::{Backend, Tier};
use crate::number::{Float, Twin, Vector};

/// A loop over series of `T`.
pub(super) trait Job<T: Float> {
    type Output;

    /// The scalar reference.
    fn plain(self) -> Self::Output;

    /// The same with `V`, which is 64 bytes wide.
    fn vectorized<V: Vector<Element = T>>(self, token: V::Token) -> Self::Output;
}

impl Backend {
    /// Whether the registers hold the sums of a group of models, which take up to 32 vectors of 64 bytes.
    #[inline(always)]
    pub(crate) fn has_room_for_groups(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Tier::Avx512(_) => true,
            _ => false,
        }
    }

    #[inline(always)]
    pub(super) fn run<T: Float, J: Job<T>>(self, job: J) -> J::Output {
        match self.0 {
            Tier::Scalar => out_of_line(move || job.plain()),
            Tier::Portable => out_of_line(move || job.vectorized::<Twin<Twin<T::Portable>>>(())),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2(token) => token.vectorize(
                #[inline(always)]
                move || job.vectorized::<Twin<T::Native<_>>>(token),
            ),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx512(token) => token.vectorize(
                #[inline(always)]
                move || job.vectorized::<T::Native<_>>(token),
            ),
            #[cfg(target_arch = "aarch64")]
            Tier::Neon(token) => token.vectorize(
                #[inline(always)]
                move || job.vectorized::<Twin<Twin<T::Native<_>>>>(token),
            ),
        }
    }
}

/// Keeps the slower backends' loops from swelling every caller.
#[inline(never)]
fn out_of_line<R>(run: impl FnOnce() -> R) -> R {
    run()
}

/// Ones in the last `count` lanes and zeros before them. A series that does not fill its last
/// vector is loaded from its end, and this gates out the rows that were already counted.
#[inline(always)]
pub(super) fn last_lanes<T: Float, V: Vector<Element = T>>(token: V::Token, count: usize) -> V {
    V::load(token, &T::RAMP[T::RAMP.len() / 2 - V::LANES + count..])
}
