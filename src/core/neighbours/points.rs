//! The distinct rows, each with the classes of the rows that are equal to it.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::quality::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Labelled;
use crate::error::Result;
use crate::parallel::{Pace, Stop};

/// The rows of one class at one point.
#[derive(Clone, Copy)]
pub struct Member {
    pub class: u32,
    pub rows: u32,
}

pub struct Points<'a> {
    labelled: &'a Labelled<'a>,
    /// The point of each row that takes part.
    pub of_row: Vec<u32>,
    first_rows: Vec<u32>,
    weights: Vec<u32>,
    /// By point, and then by class.
    members: Vec<Member>,
    /// Where each point's members start.
    offsets: Vec<u32>,
}

impl<'a> Points<'a> {
    pub fn new(labelled: &'a Labelled, stop: &Stop) -> Result<Self> {
        let (state, mut pace) = (RandomState::default(), Pace::new(stop));
        let hash_of = |row: u32| {
            let mut hasher = state.build_hasher();
            // Adding zero makes -0.0 into 0.0.
            labelled.row(row).iter().for_each(|value| hasher.write_u64((value + 0.0).to_bits()));
            hasher.finish()
        };
        let mut known = HashTable::<u32>::with_capacity(labelled.rows.len());
        let (mut first_rows, mut weights) = (Vec::new(), Vec::new());
        let mut of_row = Vec::with_capacity(labelled.rows.len());
        for &(row, _) in &labelled.rows {
            let is_same = |&it: &u32| labelled.row(first_rows[it as usize]) == labelled.row(row);
            let point =
                match known.entry(hash_of(row), is_same, |&it| hash_of(first_rows[it as usize])) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => {
                        weights.push(0);
                        first_rows.push(row);
                        *entry.insert(first_rows.len() as u32 - 1).get()
                    }
                };
            weights[point as usize] += 1;
            of_row.push(point);
            pace.advance(labelled.width())?;
        }
        drop(known);
        let mut points =
            Self { labelled, of_row, first_rows, weights, members: Vec::new(), offsets: vec![0] };
        points.list_members(&mut pace)?;
        Ok(points)
    }

    fn list_members(&mut self, pace: &mut Pace) -> Result<()> {
        let starts =
            self.weights.iter().scan(0, |end, rows| Some(std::mem::replace(end, *end + rows)));
        let (mut next, mut classes) = (starts.collect::<Vec<u32>>(), vec![0; self.of_row.len()]);
        for (&point, &(_, class)) in self.of_row.iter().zip(&self.labelled.rows) {
            classes[next[point as usize] as usize] = class;
            next[point as usize] += 1;
            pace.advance(1)?;
        }
        for (&end, &rows) in next.iter().zip(&self.weights) {
            let own = &mut classes[(end - rows) as usize..end as usize];
            own.sort_unstable();
            let member = |same: &[u32]| Member { class: same[0], rows: same.len() as u32 };
            self.members.extend(own.chunk_by(u32::eq).map(member));
            self.offsets.push(self.members.len() as u32);
            pace.advance(own.len())?;
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.first_rows.len()
    }

    #[inline(always)]
    pub fn values(&self, point: u32) -> &'a [f64] {
        self.labelled.row(self.first_rows[point as usize])
    }

    /// The number of its rows.
    #[inline(always)]
    pub fn weight(&self, point: u32) -> u32 {
        self.weights[point as usize]
    }

    pub fn n_members(&self) -> usize {
        self.members.len()
    }

    /// Where its members stand among all.
    pub fn span(&self, point: u32) -> Range<usize> {
        self.offsets[point as usize] as usize..self.offsets[point as usize + 1] as usize
    }

    pub fn members(&self, point: u32) -> &[Member] {
        &self.members[self.span(point)]
    }

    /// Where a class that the point has stands among all the members.
    pub fn member(&self, point: u32, class: u32) -> usize {
        self.span(point).start + self.members(point).partition_point(|it| it.class < class)
    }
}
