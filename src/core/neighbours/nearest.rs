//! The points that are nearest to one query so far, with all that tie for the last place.
//!
//! Every distance here is squared.

use std::collections::BinaryHeap;

use super::points::Points;

/// Rounding makes 0.3 - 0.2 differ from 0.2 - 0.1, and that must not choose a neighbour.
const TOLERANCE: f64 = 1e-9;
const TIED_FROM: f64 = (1.0 - TOLERANCE) * (1.0 - TOLERANCE);
const TIED_TO: f64 = (1.0 + TOLERANCE) * (1.0 + TOLERANCE);

pub struct Nearest {
    k: usize,
    pub query: u32,
    /// No point beyond this can vote.
    pub reach: f64,
    /// The fewest points that hold k rows: the bits of each one's distance, and its rows.
    closest: BinaryHeap<(u64, u32)>,
    rows: usize,
    /// Those that were within reach when they were met.
    met: Vec<(f64, u32)>,
}

impl Nearest {
    pub fn new(k: usize) -> Self {
        let (closest, met) = (BinaryHeap::new(), Vec::new());
        Self { k, query: 0, reach: f64::INFINITY, closest, rows: 0, met }
    }

    /// A row is not its own neighbour, but its duplicates are.
    pub fn start(&mut self, query: u32, points: &Points) {
        (self.query, self.reach, self.rows) = (query, f64::INFINITY, 0);
        self.closest.clear();
        self.met.clear();
        self.add(0.0, query, points.weight(query) - 1);
    }

    /// Each point may be offered once.
    #[inline(always)]
    pub fn offer(&mut self, distance: f64, point: u32, points: &Points) {
        if distance <= self.reach && point != self.query {
            self.add(distance, point, points.weight(point));
        }
    }

    fn add(&mut self, distance: f64, point: u32, rows: u32) {
        if self.met.len() == self.met.capacity() {
            self.met.retain(|(distance, _)| *distance <= self.reach);
            self.met.reserve(self.met.len().max(32));
        }
        self.met.push((distance, point));
        if self.rows >= self.k && distance >= self.kth() {
            return;
        }
        // Floats that are not negative sort as their bits do.
        self.closest.push((distance.to_bits(), rows));
        self.rows += rows as usize;
        while let Some(&(_, last)) = self.closest.peek()
            && self.rows - last as usize >= self.k
        {
            self.closest.pop();
            self.rows -= last as usize;
        }
        if self.rows >= self.k {
            self.reach = self.kth() * TIED_TO;
        }
    }

    fn kth(&self) -> f64 {
        self.closest.peek().map_or(0.0, |(bits, _)| f64::from_bits(*bits))
    }

    pub fn k(&self) -> usize {
        self.k
    }

    /// The points that vote, each with whether it ties for the last place. The query is the first.
    pub fn voters(&self) -> impl Iterator<Item = (u32, bool)> {
        let tied_from = self.kth() * TIED_FROM;
        let within = self.met.iter().filter(|(distance, _)| *distance <= self.reach);
        within.map(move |&(distance, point)| (point, distance >= tied_from))
    }
}
