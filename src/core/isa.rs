//! The instruction sets that the kernel is compiled for, and the choice among them at run time.

use fearless_simd::Level;

/// Proof that this CPU has an instruction set.
#[derive(Debug, Clone, Copy)]
pub enum Isa {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

/// Every instruction set by name, from the narrowest vectors to the widest.
pub const NAMES: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

impl Isa {
    /// Those that this CPU has, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let level = Level::new();
        [
            Some(Self::Scalar),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Self::Neon),
        ]
        .into_iter()
        .flatten()
    }

    /// The best that this CPU has, up to `cap`. `None` when `cap` is none of [`NAMES`].
    pub fn best_up_to(cap: &str) -> Option<Self> {
        let allowed = &NAMES[..=NAMES.iter().position(|name| *name == cap)?];
        Self::available().filter(|isa| allowed.contains(&isa.name())).last()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }
}

/// What [`Isa::Scalar`] runs on. Every x86-64 CPU has SSE2, for which the kernel compiles several
/// times as fast as it does lane by lane.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn baseline() -> fearless_simd::Sse2 {
    Level::baseline().as_sse2().unwrap_or_else(|| unreachable!("SSE2 is part of x86-64"))
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn baseline() -> fearless_simd::Fallback {
    fearless_simd::Fallback::new()
}

/// Evaluates `$body` with `$simd` bound to the token of `$isa`.
#[macro_export]
macro_rules! with_simd {
    ($isa:expr, $simd:ident => $body:expr) => {
        match $isa {
            $crate::isa::Isa::Scalar => {
                let $simd = $crate::isa::baseline();
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx512($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::isa::Isa::Neon($simd) => $body,
        }
    };
}
pub use with_simd;

/// Compiles `$body`, and all that is inlined into it, for the instruction set of `$simd`.
#[macro_export]
macro_rules! vectorized {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
pub use vectorized;
