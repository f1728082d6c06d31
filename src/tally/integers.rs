//! The codes of integers. Those that lie close together are looked up by position.

use foldhash::HashMap;

/// Marks an entry that has no code yet.
pub(super) const VACANT: u32 = u32::MAX;
/// The least room on each side of the values in the window.
const MARGIN: u64 = 256;

#[derive(Default)]
pub(super) struct Integers {
    /// Its last entry stays vacant, and stands for all that is outside.
    window: Vec<u32>,
    base: i64,
    outside: HashMap<i64, u32>,
    /// How many were outside when the window was last considered.
    considered: usize,
}

impl Integers {
    #[inline(always)]
    pub fn entry(&mut self, value: i64) -> &mut u32 {
        if self.window.is_empty() {
            self.open_around(value);
        }
        let position = usize::try_from(value.wrapping_sub(self.base) as u64).ok();
        match position.filter(|position| *position < self.window.len().saturating_sub(1)) {
            Some(position) => &mut self.window[position],
            None => self.outside.entry(value).or_insert(VACANT),
        }
    }

    /// Most labels lie near the first, and a small call is over before `rearrange` could help.
    #[cold]
    fn open_around(&mut self, value: i64) {
        self.window = vec![VACANT; 2 * MARGIN as usize];
        self.base = value.wrapping_sub_unsigned(MARGIN);
    }

    /// Writes the codes that the window has, and says whether that was all of them.
    #[inline(always)]
    pub fn look_up(&self, values: impl Iterator<Item = i64>, codes: &mut [u32]) -> bool {
        look_up(&self.window, values.map(|value| value.wrapping_sub(self.base) as u64), codes)
    }

    /// Stretches the window over all `distinct` values, if they would fill enough of it.
    pub fn rearrange(&mut self, distinct: usize) {
        // Each look costs a pass over the values, so they must have grown by a fraction.
        if self.outside.len() <= 2 * self.considered || self.outside.len() < distinct / 64 {
            return;
        }
        self.considered = self.outside.len();
        let inside = self.window.iter().zip(0..).filter(|(code, _)| **code != VACANT);
        let inside = inside.map(|(code, position)| (self.base.wrapping_add(position), *code));
        let entries = inside.chain(self.outside.iter().map(|(value, code)| (*value, *code)));
        let bounds = |(low, high): (i64, i64), (value, _)| (low.min(value), high.max(value));
        let (low, high) = entries.clone().fold((i64::MAX, i64::MIN), bounds);
        let span = high.abs_diff(low);
        if span > 16 * distinct as u64 + (1 << 16) {
            return;
        }
        // Room on both sides, for keys that come in order.
        let margin = span / 2 + MARGIN;
        let mut wider = Self {
            window: vec![VACANT; (span + 2 * margin) as usize],
            base: low.wrapping_sub_unsigned(margin),
            ..Self::default()
        };
        for (value, code) in entries {
            *wider.entry(value) = code;
        }
        *self = wider;
    }
}

/// Writes the entries of a table whose last one is vacant, and says whether none was. Without
/// branches, many of these reads from memory are under way at once.
#[inline(always)]
pub(super) fn look_up(
    table: &[u32],
    positions: impl Iterator<Item = u64>,
    codes: &mut [u32],
) -> bool {
    let Some(last) = table.len().checked_sub(1) else {
        return false;
    };
    for (code, position) in codes.iter_mut().zip(positions) {
        *code = table[position.min(last as u64) as usize];
    }
    codes.iter().fold(true, |all, code| all & (*code != VACANT))
}
