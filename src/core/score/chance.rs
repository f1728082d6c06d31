//! How much LRID chance alone gives: its mean and variance over N draws from C equal classes.
//!
//! Chi-square has C - 1 and 2 (C - 1). Both are too small until each class has many samples, and
//! with many classes the gap is many standard deviations wide.
//!
//! LRID is 2 Σ f(X) over the classes, with f(x) = x ln(x / e) and each X binomial. Let a_k be the
//! coefficients of f in the orthonormal polynomials of that binomial (Krawtchouk's). Those of two
//! classes are uncorrelated but at equal degree k, where the correlation is (-1 / (C - 1))^k. So
//!
//! ```text
//! mean = 2 C a_0        variance = 4 C (Var f(X) + (C - 1) Σ a_k² (-1 / (C - 1))^k),  k ≥ 1
//! ```

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::kernel::{LANES, Vector};

/// From this many samples a class on, series in C / N stand in for the sums.
const MANY: f64 = 32.0;
/// The last k. Later terms show only with two classes, and there by under a thousandth.
const DEGREE: usize = 8;
const SLOTS: usize = 1024;

#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    total: f64,
    classes: f64,
    least: f64,
    excess: f64,
    variance: f64,
}

/// Remembers the sums of the latest sizes, since rows with few samples have few sizes.
#[derive(Debug, Default)]
pub struct Chance {
    known: Vec<Moments>,
    asked: usize,
}

/// Of LRID, in each lane.
pub struct Spread<S: Simd> {
    /// With fewer samples than classes, its value when each has a class to itself; else 0.
    pub least: Vector<S>,
    /// How far the mean lies above that.
    pub excess: Vector<S>,
    pub variance: Vector<S>,
}

impl Chance {
    /// The `wanted` lanes must have whole counts, some samples and two classes or more.
    #[inline(always)]
    pub fn spread<S: Simd>(
        &mut self,
        total: Vector<S>,
        classes: Vector<S>,
        wanted: mask64x8<S>,
    ) -> Spread<S> {
        let inverse = Vector::splat(total.simd, 1.0) / total;
        let (first, ratio) = ((classes + 1.0) * inverse, classes * inverse);
        let square = ratio * ratio;
        let mean = first * (1.0 / 6.0) + square * (ratio * (19.0 / 60.0) + 1.0 / 6.0) + 1.0;
        let variance = first * (2.0 / 3.0) + square * (ratio * 3.9 + 4.0 / 3.0) + 2.0;
        let mut spread = Spread {
            least: Vector::splat(total.simd, 0.0),
            excess: mean * (classes - 1.0),
            variance: variance * (classes - 1.0),
        };
        let few = (wanted & total.simd_lt(classes * MANY)).to_bitmask();
        if few != 0 {
            for lane in (0..LANES).filter(|lane| few >> lane & 1 == 1) {
                let moments = self.moments(total[lane], classes[lane]);
                spread.least[lane] = moments.least;
                (spread.excess[lane], spread.variance[lane]) = (moments.excess, moments.variance);
            }
        }
        spread
    }

    #[inline(never)]
    fn moments(&mut self, total: f64, classes: f64) -> Moments {
        // A call for one vector asks a few dozen times, and always the same.
        self.asked += 1;
        let slots = if self.asked > 4 * LANES { SLOTS } else { 1 };
        self.known.resize(slots, Moments::default());
        let key = (classes as usize).wrapping_mul(61).wrapping_add(total as usize);
        let slot = &mut self.known[key & (slots - 1)];
        if (slot.total, slot.classes) != (total, classes) {
            *slot = summed(total, classes);
        }
        *slot
    }
}

fn summed(total: f64, classes: f64) -> Moments {
    let (p, expected) = (1.0 / classes, total / classes);
    let degree = DEGREE.min(total as usize);
    // The three-term recurrence: x q_k = step_(k+1) q_(k+1) + centre_k q_k + step_k q_(k-1).
    let (mut centres, mut steps) = ([0.0; DEGREE + 1], [0.0; DEGREE + 1]);
    for nth in 0..=degree {
        let k = nth as f64;
        centres[nth] = p * (total - k) + k * (1.0 - p);
        steps[nth] = (k * (total - k + 1.0) * p * (1.0 - p)).sqrt();
    }
    let inverse_steps = steps.map(f64::recip);

    let (mut coefficients, mut squares) = ([0.0; DEGREE + 1], 0.0);
    let mut probability = (total * (-p).ln_1p()).exp();
    for x in (1..=total as u64).map(|x| x as f64) {
        probability *= (total - x + 1.0) / (x * (classes - 1.0));
        if x > expected + 3.0 && probability < 1e-18 * squares {
            break;
        }
        // Under one sample a class, x ln(1 / e) would swamp the rest. It adds up to the least LRID.
        let f = x * (x / expected.max(1.0)).ln();
        squares += probability * f * f;
        let (mut before, mut q) = (0.0, probability * f);
        coefficients[0] += q;
        for k in 0..degree {
            (before, q) = (q, ((x - centres[k]) * q - steps[k] * before) * inverse_steps[k + 1]);
            coefficients[k + 1] += q;
        }
    }
    let (mut variance, mut factor) = (squares - coefficients[0] * coefficients[0], -1.0);
    for coefficient in &coefficients[1..] {
        variance += factor * coefficient * coefficient;
        factor /= 1.0 - classes;
    }
    Moments {
        total,
        classes,
        least: 2.0 * total * (classes / total).max(1.0).ln(),
        excess: 2.0 * classes * coefficients[0],
        variance: 4.0 * classes * variance.max(0.0),
    }
}
