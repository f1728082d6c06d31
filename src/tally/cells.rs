//! A sum for each (group, class) pair: in a matrix while that is small or well filled, else in a
//! hash map, so that memory follows the pairs that occur.

use foldhash::HashMap;

use super::amount::Amount;

/// A matrix may have this many cells, and this many more for each one that is in use.
const FREE_CELLS: usize = 1 << 18;
const CELLS_PER_PAIR: usize = 16;

/// The map has the overflow of the matrix's cells, or everything while there is no matrix.
#[derive(Default)]
pub(super) struct Cells<A: Amount> {
    matrix: Vec<A::Cell>,
    /// That of the matrix; 0 while there is none.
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
        let pairs = self.pairs();
        let width = match self.width {
            0 => classes.max(1),
            width if classes <= width => width,
            width => classes.max(width + width / 4),
        };
        let height = self.matrix.len() / self.width.max(1);
        let height = if groups <= height { height } else { groups.max(height + height / 2) };
        let size = height.saturating_mul(width);
        let affordable = size <= FREE_CELLS + CELLS_PER_PAIR * pairs.max(height);
        if affordable && width == self.width {
            self.matrix.resize(size, A::Cell::default());
        } else if affordable || self.width > 0 {
            let mut moved = Self::default();
            if affordable {
                (moved.matrix, moved.width) = (vec![A::Cell::default(); size], width);
            }
            self.iter().for_each(|(group, class, amount)| moved.add(group, class, amount));
            *self = moved;
        }
        self.review_at = 2 * pairs + 1;
    }

    /// Those in use. One that has overflowed may count twice.
    pub fn pairs(&self) -> usize {
        self.matrix.iter().filter(|cell| A::from_cell(**cell).rows() > 0).count() + self.map.len()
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
                let cell = &mut matrix[group as usize * width + class as usize];
                if let Some(overflow) = amount.add_to(cell) {
                    self.map.entry((group, class)).or_default().add(overflow);
                }
            }
        }
    }

    /// Adds `other`, whose codes are translated by `groups` and `classes`.
    pub fn absorb(&mut self, other: &Self, groups: &[u32], classes: &[u32]) {
        let translated = |group: u32, class: u32, amount| {
            (groups[group as usize], classes[class as usize], amount)
        };
        if self.width == 0 {
            return self.add_all(
                other.iter().map(|(group, class, amount)| translated(group, class, amount)),
            );
        }
        // Adding the empty cells too leaves a loop without branches, whose reads overlap.
        for (row, group) in other.matrix.chunks(other.width.max(1)).zip(groups) {
            self.add_all(
                row.iter().zip(classes).map(|(cell, class)| (*group, *class, A::from_cell(*cell))),
            );
        }
        self.add_all(
            other.map.iter().map(|(&(group, class), amount)| translated(group, class, *amount)),
        );
    }

    /// The pairs that have any rows, in no order. One that has overflowed comes twice.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, A)> {
        let rows = self.matrix.chunks(self.width.max(1)).zip(0..);
        let in_matrix = rows.flat_map(|(row, group)| {
            in_use(row).map(move |(class, amount)| (group, class, amount))
        });
        in_matrix.chain(self.map.iter().map(|(&(group, class), amount)| (group, class, *amount)))
    }

    pub fn by_group(&self, groups: usize) -> ByGroup<'_, A> {
        let entries =
            self.map.iter().map(|(&(group, class), amount)| (group as usize, (class, *amount)));
        let listed = Buckets::new(if self.map.is_empty() { 0 } else { groups }, entries);
        ByGroup { matrix: &self.matrix, width: self.width, listed }
    }
}

#[inline(always)]
fn in_use<A: Amount>(row: &[A::Cell]) -> impl Iterator<Item = (u32, A)> {
    (0..).zip(row.iter().map(|cell| A::from_cell(*cell))).filter(|(_, amount)| amount.rows() > 0)
}

/// The cells, to be read a group at a time.
pub(super) struct ByGroup<'a, A: Amount> {
    matrix: &'a [A::Cell],
    width: usize,
    listed: Buckets<(u32, A)>,
}

impl<A: Amount> ByGroup<'_, A> {
    /// Brings a group into the cache. Many of these in a row overlap, as calls of `visit` cannot.
    #[inline(always)]
    pub fn touch(&self, group: usize) {
        for column in [0, self.width.saturating_sub(1)] {
            std::hint::black_box(self.matrix.get(group * self.width + column).copied());
        }
    }

    /// Calls `visit` with the group's classes and their amounts. Visiting the empty cells too
    /// spares a branch for each.
    #[inline(always)]
    pub fn visit(&self, group: usize, with_empty: bool, mut visit: impl FnMut(u32, A)) {
        let row = self.matrix.get(group * self.width..(group + 1) * self.width);
        for (class, cell) in (0..).zip(row.unwrap_or_default()) {
            if with_empty || A::from_cell(*cell).rows() > 0 {
                visit(class, A::from_cell(*cell));
            }
        }
        for (class, amount) in self.listed.get(group) {
            visit(*class, *amount);
        }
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
        self.within(bucket..bucket + 1)
    }

    #[inline(always)]
    pub fn within(&self, buckets: std::ops::Range<usize>) -> &[T] {
        match (self.starts.get(buckets.start), self.starts.get(buckets.end)) {
            (Some(start), Some(end)) => &self.items[*start..*end],
            _ => &[],
        }
    }
}
