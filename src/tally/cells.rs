//! A sum for each (group, class) pair: in a matrix while that is small or well filled, else in a
//! hash map, so that memory follows the pairs that occur.

use foldhash::HashMap;

use crate::compensated::Compensated;

/// A matrix may have this many cells, and this many more for each one that is in use.
const FREE_CELLS: usize = 1 << 18;
const CELLS_PER_PAIR: usize = 16;

/// What is added up for a pair.
pub trait Amount: Copy + Default + Send {
    fn add(&mut self, other: Self);
    fn rows(self) -> u64;
    /// The sum of the weights, which is the number of rows where there are none.
    fn weight(self) -> f64;
}

impl Amount for u64 {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self += other;
    }

    #[inline(always)]
    fn rows(self) -> u64 {
        self
    }

    #[inline(always)]
    fn weight(self) -> f64 {
        self as f64
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Weighted {
    rows: u64,
    weight: Compensated,
}

impl Weighted {
    #[inline(always)]
    pub(super) fn row(value: f64) -> Self {
        let mut weight = Compensated::default();
        weight.add(value);
        Self { rows: 1, weight }
    }
}

impl Amount for Weighted {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight.merge(other.weight);
    }

    #[inline(always)]
    fn rows(self) -> u64 {
        self.rows
    }

    #[inline(always)]
    fn weight(self) -> f64 {
        self.weight.value()
    }
}

/// One of `matrix` and `map` is in use, and the other is empty.
#[derive(Default)]
pub(super) struct Cells<A> {
    matrix: Vec<A>,
    /// That of the matrix; 0 while the map is in use.
    width: usize,
    map: HashMap<(u32, u32), A>,
    /// The number of pairs at which the map next tries to become a matrix.
    review_at: usize,
}

impl<A: Amount> Cells<A> {
    /// Makes room for codes under these bounds. Sizes grow by a factor, so moves are rare.
    pub fn fit(&mut self, groups: usize, classes: usize) {
        let fits = classes <= self.width && groups.saturating_mul(self.width) <= self.matrix.len();
        if fits || (self.width == 0 && self.map.len() < self.review_at) {
            return;
        }
        let pairs = self.iter().count();
        let width = match self.width {
            0 => classes.max(1),
            width if classes <= width => width,
            width => classes.max(width + width / 4),
        };
        let height = self.matrix.len() / self.width.max(1);
        let height = if groups <= height {
            height
        } else {
            groups.max(height + height / 2)
        };
        let size = height.saturating_mul(width);
        let affordable = size <= FREE_CELLS + CELLS_PER_PAIR * pairs.max(height);
        if affordable && width == self.width {
            self.matrix.resize(size, A::default());
        } else if affordable || self.width > 0 {
            let mut moved = Self::default();
            if affordable {
                (moved.matrix, moved.width) = (vec![A::default(); size], width);
            }
            self.iter()
                .for_each(|(group, class, amount)| moved.add(group, class, amount));
            *self = moved;
        }
        self.review_at = 2 * pairs + 1;
    }

    /// The codes must be within the bounds last given to [`Self::fit`].
    #[inline(always)]
    pub fn add(&mut self, group: u32, class: u32, amount: A) {
        self.add_all(std::iter::once((group, class, amount)));
    }

    #[inline(always)]
    pub fn add_all(&mut self, entries: impl Iterator<Item = (u32, u32, A)>) {
        let (matrix, width) = (&mut self.matrix[..], self.width);
        if width == 0 {
            for (group, class, amount) in entries {
                self.map.entry((group, class)).or_default().add(amount);
            }
        } else {
            for (group, class, amount) in entries {
                matrix[group as usize * width + class as usize].add(amount);
            }
        }
    }

    /// The pairs that have any rows, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, A)> {
        let rows = self.matrix.chunks(self.width.max(1)).zip(0..);
        let in_matrix = rows.flat_map(|(row, group)| {
            in_use(row).map(move |(class, amount)| (group, class, amount))
        });
        in_matrix.chain(
            self.map
                .iter()
                .map(|(&(group, class), amount)| (group, class, *amount)),
        )
    }

    pub fn into_groups(self, groups: usize) -> ByGroup<A> {
        let entries = self
            .map
            .iter()
            .map(|(&(group, class), amount)| (group as usize, (class, *amount)));
        let listed = Buckets::new(if self.width == 0 { groups } else { 0 }, entries);
        ByGroup {
            matrix: self.matrix,
            width: self.width,
            listed,
        }
    }
}

fn in_use<A: Amount>(row: &[A]) -> impl Iterator<Item = (u32, A)> {
    (0..)
        .zip(row.iter().copied())
        .filter(|(_, amount)| amount.rows() > 0)
}

/// Finished cells, which can be read a group at a time.
pub(super) struct ByGroup<A> {
    matrix: Vec<A>,
    width: usize,
    listed: Buckets<(u32, A)>,
}

impl<A: Amount> ByGroup<A> {
    /// The group's classes and their amounts.
    #[inline(always)]
    pub fn get(&self, group: usize) -> impl Iterator<Item = (u32, A)> {
        let row = self
            .matrix
            .get(group * self.width..(group + 1) * self.width);
        in_use(row.unwrap_or_default()).chain(self.listed.get(group).iter().copied())
    }
}

/// Items sorted into numbered buckets, by counting.
pub(super) struct Buckets<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Each item's number must be under `buckets`.
    pub fn new(buckets: usize, numbered: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; buckets + 1];
        numbered.clone().for_each(|(bucket, _)| starts[bucket] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items = vec![T::default(); end];
        for (bucket, item) in numbered {
            starts[bucket] -= 1;
            items[starts[bucket]] = item;
        }
        Self { starts, items }
    }

    #[inline(always)]
    pub fn get(&self, bucket: usize) -> &[T] {
        match self.starts.get(bucket..bucket + 2) {
            Some(&[start, end]) => &self.items[start..end],
            _ => &[],
        }
    }
}
