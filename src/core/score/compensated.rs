//! Sums of weights that keep their rounding errors, so that neither order nor length shows.

#[derive(Debug, Clone, Copy, Default)]
pub struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    #[inline]
    pub fn add(&mut self, value: f64) {
        let sum = self.sum + value;
        let kept = sum - self.sum;
        self.lost += (self.sum - (sum - kept)) + (value - kept);
        self.sum = sum;
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.add(other.sum);
        self.lost += other.lost;
    }

    #[inline]
    pub fn value(self) -> f64 {
        if self.sum.is_finite() { self.sum + self.lost } else { self.sum }
    }
}
