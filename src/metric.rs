//! Which measures exist, and which sums each needs.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    TotalVariation,
    Hellinger,
    Euclidean,
    Chebyshev,
    KullbackLeibler,
    ChiSquare,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Samples,
    Classes,
    Minority,
    Empty,
    Ratio,
    Lrid,
    LridNormalized,
    PValue,
    Degree(Distance),
    DegreeStar(Distance),
    Shift,
    ShiftPValue,
}

/// Every measure under its public name, in the order of `metrics="all"`.
pub const METRICS: [(&str, Metric); 22] = {
    use Distance::{Chebyshev, ChiSquare, Euclidean, Hellinger, KullbackLeibler, TotalVariation};
    [
        ("n_samples", Metric::Samples),
        ("n_classes", Metric::Classes),
        ("n_minority", Metric::Minority),
        ("n_empty", Metric::Empty),
        ("ir", Metric::Ratio),
        ("lrid", Metric::Lrid),
        ("lrid_normalized", Metric::LridNormalized),
        ("p_value", Metric::PValue),
        ("id_tv", Metric::Degree(TotalVariation)),
        ("id_star_tv", Metric::DegreeStar(TotalVariation)),
        ("id_hellinger", Metric::Degree(Hellinger)),
        ("id_star_hellinger", Metric::DegreeStar(Hellinger)),
        ("id_euclidean", Metric::Degree(Euclidean)),
        ("id_star_euclidean", Metric::DegreeStar(Euclidean)),
        ("id_chebyshev", Metric::Degree(Chebyshev)),
        ("id_star_chebyshev", Metric::DegreeStar(Chebyshev)),
        ("id_kl", Metric::Degree(KullbackLeibler)),
        ("id_star_kl", Metric::DegreeStar(KullbackLeibler)),
        ("id_chi2", Metric::Degree(ChiSquare)),
        ("id_star_chi2", Metric::DegreeStar(ChiSquare)),
        ("shift", Metric::Shift),
        ("shift_p_value", Metric::ShiftPValue),
    ]
};

/// A set of the kernel's optional sums. A call pays only for those in its set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Needs(u8);

impl Needs {
    pub const NOTHING: Self = Self(0);
    pub const EXTREMES: Self = Self(1);
    /// The number of minorities too.
    pub const DEVIATIONS: Self = Self(1 << 1);
    /// Summed with the deviations only.
    pub const ROOTS: Self = Self(1 << 2);
    pub const DIVERGENCE: Self = Self(1 << 3);
    pub const SHIFT: Self = Self(1 << 4);
    /// The sums that take one loop over a tile.
    pub const DISTANCES: Self = Self::DEVIATIONS.and(Self::SHIFT);

    #[inline(always)]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Metric {
    #[inline]
    pub(crate) fn needs(self) -> Needs {
        match self {
            Self::Samples | Self::Classes | Self::Empty => Needs::NOTHING,
            Self::Minority => Needs::DEVIATIONS,
            Self::Ratio => Needs::EXTREMES,
            Self::Lrid | Self::LridNormalized | Self::PValue => Needs::DIVERGENCE,
            Self::Shift | Self::ShiftPValue => Needs::SHIFT,
            Self::Degree(distance) | Self::DegreeStar(distance) => {
                Needs::DEVIATIONS.and(match distance {
                    Distance::TotalVariation | Distance::Euclidean | Distance::ChiSquare => {
                        Needs::NOTHING
                    }
                    Distance::Hellinger => Needs::ROOTS,
                    Distance::Chebyshev => Needs::EXTREMES,
                    Distance::KullbackLeibler => Needs::DIVERGENCE,
                })
            }
        }
    }
}
