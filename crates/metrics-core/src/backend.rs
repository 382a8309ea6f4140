//! The instruction sets that kernels run on, and the choice among them at run time.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

#[cfg(target_arch = "aarch64")]
use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};

/// An instruction set that this CPU is known to have.
///
/// AVX2, AVX-512 and NEON give identical bits. The scalar and portable backends round products
/// before they add them, so their last digits may differ.
#[derive(Clone, Copy)]
pub struct Backend(pub(crate) Tier);

/// Holding one of pulp's tokens proves that the CPU has its features.
#[derive(Clone, Copy)]
pub(crate) enum Tier {
    Scalar,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(V4),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

impl Backend {
    /// Plain loops, the reference that the other backends are tested against.
    pub const SCALAR: Self = Self(Tier::Scalar);

    /// The vectors that the build's target always has, such as SSE2.
    pub const PORTABLE: Self = Self(Tier::Portable);

    /// The fastest backend on this CPU.
    #[inline]
    pub fn detect() -> Self {
        static BEST: OnceLock<Backend> = OnceLock::new();
        *BEST.get_or_init(|| Self::tiers().last().unwrap_or(Self::PORTABLE))
    }

    /// Every backend that this CPU can run, slowest first.
    pub fn available() -> Vec<Self> {
        Self::tiers().collect()
    }

    fn tiers() -> impl Iterator<Item = Self> {
        let tiers = [
            Some(Tier::Scalar),
            Some(Tier::Portable),
            #[cfg(target_arch = "x86_64")]
            V3::try_new().map(Tier::Avx2),
            #[cfg(target_arch = "x86_64")]
            V4::try_new().map(Tier::Avx512),
            #[cfg(target_arch = "aarch64")]
            Neon::try_new().map(Tier::Neon),
        ];
        tiers.into_iter().flatten().map(Self)
    }

    /// One of `scalar`, `portable`, `avx2`, `avx512` and `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Tier::Scalar => "scalar",
            Tier::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Tier::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Tier::Neon(_) => "neon",
        }
    }

    /// Runs `kernel` with this backend's target features on, so that the compiler vectorizes its
    /// loops for them.
    #[inline]
    pub fn dispatch<K: Vectorized>(self, kernel: K) -> K::Output {
        match self.0 {
            Tier::Scalar | Tier::Portable => kernel.run::<false>(),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2(token) => pulp::Simd::vectorize(token, Fused(kernel)),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx512(token) => pulp::Simd::vectorize(token, Fused(kernel)),
            #[cfg(target_arch = "aarch64")]
            Tier::Neon(token) => pulp::Simd::vectorize(token, Fused(kernel)),
        }
    }
}

/// A plain loop for [`Backend::dispatch`] to compile once for each instruction set.
pub trait Vectorized {
    /// What the loop returns.
    type Output;

    /// Runs the loop. Call `f64::mul_add` only when `FMA` is true; otherwise it is a slow call.
    ///
    /// Mark this method and all that it calls `#[inline(always)]`: a function that stays out of
    /// line loses the target features.
    fn run<const FMA: bool>(self) -> Self::Output;
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
struct Fused<K>(K);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
impl<K: Vectorized> pulp::WithSimd for Fused<K> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> K::Output {
        align_stack();
        self.0.run::<true>()
    }
}

/// Puts the calling function's frame on a cache line. The compiler otherwise spills vectors to
/// addresses that straddle two, which can halve a loop's speed.
#[inline(always)]
pub(crate) fn align_stack() {
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code)] u8);
    std::hint::black_box(&CacheLine(std::hint::black_box(0)));
}

impl Default for Backend {
    fn default() -> Self {
        Self::detect()
    }
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.0) == std::mem::discriminant(&other.0)
    }
}

impl Eq for Backend {}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Backend {
    type Err = UnknownBackend;

    fn from_str(name: &str) -> Result<Self, UnknownBackend> {
        Self::tiers()
            .find(|backend| backend.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownBackend(name.to_owned()))
    }
}

/// A name that is no backend of this CPU.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this CPU has no backend `{0}`; it has {available:?}", available = Backend::available())]
pub struct UnknownBackend(String);
