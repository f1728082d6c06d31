//! All that is known of each measure but its formula: name, heading, type, direction and needs.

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
    /// The size of the smallest class.
    Least,
    Ratio,
    Lrid,
    LridNormalized,
    Degree(Distance),
    DegreeStar(Distance),
    Shift,
    ShiftPValue,
    /// The total variation distance from the reference.
    ShiftVariation,
    Extra(Extra),
}

/// The measures that go beyond the paper, whose sums are kept apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    MeanRatio,
    RatioVariation,
    /// The ends of the interval for the normalised LRID.
    Low,
    High,
    PValue,
    CorrectedPValue,
    Shift(Shift),
    Unseen,
    TwoSamplePValue,
}

/// A distance from the reference that does not grow with the sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Hellinger,
    JensenShannon,
    /// The population stability index.
    Stability,
}

/// The type of a measure's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    /// An integer.
    Count,
    /// An integer for integer input, and a float for floats.
    Total,
    Float,
}

/// A metric as users see it.
#[derive(Debug, Clone, Copy)]
pub struct Measure {
    pub name: &'static str,
    /// For tables that people read. It is one word, since columns may be one space apart.
    pub heading: &'static str,
    pub metric: Metric,
}

impl Measure {
    const fn new(name: &'static str, metric: Metric) -> Self {
        Self { name, heading: name, metric }
    }

    const fn extra(name: &'static str, extra: Extra) -> Self {
        Self::new(name, Metric::Extra(extra))
    }

    const fn headed(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }
}

/// Every measure, in the order of `metrics="all"`.
pub const MEASURES: &[Measure] = {
    use Distance::{Chebyshev, ChiSquare, Euclidean, Hellinger, KullbackLeibler, TotalVariation};
    &[
        Measure::new("n_samples", Metric::Samples).headed("samples"),
        Measure::new("n_classes", Metric::Classes).headed("classes"),
        Measure::new("n_minority", Metric::Minority).headed("minorities"),
        Measure::new("n_empty", Metric::Empty).headed("empty"),
        Measure::new("ir", Metric::Ratio).headed("IR"),
        Measure::new("lrid", Metric::Lrid).headed("LRID"),
        Measure::new("lrid_normalized", Metric::LridNormalized).headed("norm-LRID"),
        Measure::extra("p_value", Extra::PValue),
        Measure::new("id_tv", Metric::Degree(TotalVariation)).headed("ID-TV"),
        Measure::new("id_star_tv", Metric::DegreeStar(TotalVariation)),
        Measure::new("id_hellinger", Metric::Degree(Hellinger)).headed("ID-Hellinger"),
        Measure::new("id_star_hellinger", Metric::DegreeStar(Hellinger)),
        Measure::new("id_euclidean", Metric::Degree(Euclidean)),
        Measure::new("id_star_euclidean", Metric::DegreeStar(Euclidean)),
        Measure::new("id_chebyshev", Metric::Degree(Chebyshev)),
        Measure::new("id_star_chebyshev", Metric::DegreeStar(Chebyshev)),
        Measure::new("id_kl", Metric::Degree(KullbackLeibler)),
        Measure::new("id_star_kl", Metric::DegreeStar(KullbackLeibler)),
        Measure::new("id_chi2", Metric::Degree(ChiSquare)),
        Measure::new("id_star_chi2", Metric::DegreeStar(ChiSquare)),
        Measure::new("shift", Metric::Shift),
        Measure::new("shift_p_value", Metric::ShiftPValue),
        Measure::extra("mean_ir", Extra::MeanRatio).headed("mean-IR"),
        Measure::extra("cv_ir", Extra::RatioVariation).headed("CV-IR"),
        Measure::extra("lrid_normalized_low", Extra::Low).headed("norm-LRID-low"),
        Measure::extra("lrid_normalized_high", Extra::High).headed("norm-LRID-high"),
        Measure::extra("p_value_corrected", Extra::CorrectedPValue),
        Measure::new("shift_tv", Metric::ShiftVariation).headed("TV-shift"),
        Measure::extra("shift_hellinger", Extra::Shift(Shift::Hellinger)).headed("Hellinger-shift"),
        Measure::extra("shift_js", Extra::Shift(Shift::JensenShannon)).headed("JS-shift"),
        Measure::extra("shift_psi", Extra::Shift(Shift::Stability)).headed("PSI"),
        Measure::extra("n_unseen", Extra::Unseen).headed("unseen"),
        Measure::extra("two_sample_p_value", Extra::TwoSamplePValue).headed("shift-p"),
        Measure::new("min_count", Metric::Least).headed("smallest"),
    ]
};

/// A set of the kernel's optional sums. A call pays only for those in its set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Needs(u16);

impl Needs {
    pub const NOTHING: Self = Self(0);
    /// The extremes and the number of positive counts.
    pub const CENSUS: Self = Self(1);
    /// The number of minorities, and their total.
    pub const MINORITY: Self = Self(1 << 1);
    /// Summed with the minorities only.
    pub const ROOTS: Self = Self(1 << 2);
    pub const DIVERGENCE: Self = Self(1 << 3);
    pub const SHIFT: Self = Self(1 << 4);
    pub const LN_CLASSES: Self = Self(1 << 5);
    /// Any of those below, or a formula that reads them.
    pub const EXTRAS: Self = Self(1 << 6);
    pub const RATIOS: Self = Self(1 << 7);
    pub const SMOOTHED: Self = Self(1 << 8);
    /// The classes that the reference has too. Those below are summed with it only.
    pub const OVERLAP: Self = Self(1 << 9);
    pub const EXCESS: Self = Self(1 << 10);
    pub const HELLINGER: Self = Self(1 << 11);
    pub const JENSEN_SHANNON: Self = Self(1 << 12);
    pub const STABILITY: Self = Self(1 << 13);
    pub const TWO_SAMPLE: Self = Self(1 << 14);
    pub const SQUARES: Self = Self(1 << 15);
    pub const REFERENCE: Self = Self::SHIFT.and(Self::OVERLAP).and(Self::EXCESS);
    /// The sums that need no tile.
    pub const LIGHT: Self = Self::CENSUS.and(Self::MINORITY).and(Self::EXCESS);
    /// The sums of `Summary::sum_distances`.
    pub const DISTANCES: Self = Self::MINORITY.and(Self::SQUARES).and(Self::SHIFT);

    #[inline(always)]
    pub fn of(metrics: impl Iterator<Item = Metric>) -> Self {
        metrics.fold(Self::NOTHING, |needs, metric| needs.and(metric.needs()))
    }

    #[inline(always)]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn is_within(self, other: Self) -> bool {
        self.without(other) == Self::NOTHING
    }

    #[inline(always)]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Metric {
    pub fn value_type(self) -> ValueType {
        match self {
            Self::Samples | Self::Least => ValueType::Total,
            Self::Classes | Self::Minority | Self::Empty | Self::Extra(Extra::Unseen) => {
                ValueType::Count
            }
            _ => ValueType::Float,
        }
    }

    /// Whether a ranking starts at the high values: they are the more imbalanced, or shifted.
    pub fn descending(self) -> bool {
        !matches!(
            self,
            Self::Least
                | Self::ShiftPValue
                | Self::Extra(Extra::PValue | Extra::CorrectedPValue | Extra::TwoSamplePValue)
        )
    }

    pub fn needs_reference(self) -> bool {
        self.needs().has(Needs::REFERENCE)
    }

    #[inline]
    pub(crate) fn needs(self) -> Needs {
        match self {
            Self::Samples | Self::Classes => Needs::NOTHING,
            Self::Minority => Needs::MINORITY,
            Self::Ratio | Self::Empty | Self::Least => Needs::CENSUS,
            Self::Lrid => Needs::DIVERGENCE,
            Self::LridNormalized => Needs::DIVERGENCE.and(Needs::CENSUS).and(Needs::LN_CLASSES),
            Self::Shift | Self::ShiftPValue => Needs::SHIFT,
            Self::ShiftVariation => Needs::EXCESS,
            Self::Extra(extra) => extra.needs().and(Needs::EXTRAS).and(Needs::CENSUS),
            Self::Degree(distance) | Self::DegreeStar(distance) => {
                Needs::MINORITY.and(match distance {
                    Distance::TotalVariation => Needs::NOTHING,
                    Distance::Euclidean | Distance::ChiSquare => Needs::SQUARES,
                    Distance::Hellinger => Needs::ROOTS,
                    Distance::Chebyshev => Needs::CENSUS,
                    Distance::KullbackLeibler => Needs::DIVERGENCE,
                })
            }
        }
    }
}

impl Extra {
    fn needs(self) -> Needs {
        match self {
            Self::MeanRatio | Self::RatioVariation => Needs::RATIOS,
            Self::Low | Self::High => Needs::DIVERGENCE.and(Needs::LN_CLASSES).and(Needs::SMOOTHED),
            Self::PValue | Self::CorrectedPValue => Needs::DIVERGENCE,
            Self::Unseen => Needs::OVERLAP,
            Self::TwoSamplePValue => Needs::OVERLAP.and(Needs::TWO_SAMPLE),
            Self::Shift(kind) => Needs::OVERLAP.and(match kind {
                Shift::Hellinger => Needs::HELLINGER,
                Shift::JensenShannon => Needs::JENSEN_SHANNON,
                Shift::Stability => Needs::STABILITY,
            }),
        }
    }
}
