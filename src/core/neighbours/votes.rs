//! From a point's neighbours to the share of the votes that each of its rows gets for its class.

use super::Labelled;
use super::nearest::Nearest;
use super::points::Points;

/// Of the k votes of a row's neighbours.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shares {
    /// Those for its own class.
    pub own: f64,
    /// The same, once each class's votes are divided by its size.
    pub rebalanced: f64,
}

/// The rows that are nearer than the k-th, and those that tie with it.
type Ballots = [u32; 2];

pub struct Voting<'a> {
    points: &'a Points<'a>,
    class_sizes: &'a [u32],
    is_balanced: bool,
    /// By class. All are 0 between two counts.
    ballots: Vec<Ballots>,
    /// The classes that have some, in order.
    voted: Vec<u32>,
    /// For each of them, the rebalanced votes of all the others.
    others: Vec<f64>,
    /// By a member's position among those of all the points.
    pub counted: Vec<(u32, Shares)>,
}

impl<'a> Voting<'a> {
    pub fn new(labelled: &'a Labelled, points: &'a Points) -> Self {
        let class_sizes = &labelled.class_sizes[..];
        let mut sizes = class_sizes.iter().filter(|size| **size > 0);
        let first = sizes.next();
        Self {
            points,
            class_sizes,
            is_balanced: sizes.all(|size| Some(size) == first),
            ballots: vec![[0; 2]; class_sizes.len()],
            voted: Vec::new(),
            others: Vec::new(),
            counted: Vec::new(),
        }
    }

    /// Counts for all the classes at the query's point at once. Each row then takes itself out.
    pub fn count(&mut self, nearest: &Nearest) {
        let (mut all, mut own_place): (Ballots, _) = ([0; 2], 0);
        for (point, is_tied) in nearest.voters() {
            let place = usize::from(is_tied);
            own_place = if point == nearest.query { place } else { own_place };
            all[place] += self.points.weight(point);
            for member in self.points.members(point) {
                let ballots = &mut self.ballots[member.class as usize];
                self.voted.extend((*ballots == [0; 2]).then_some(member.class));
                ballots[place] += member.rows;
            }
        }
        self.voted.sort_unstable();
        let without_row = |mut ballots: Ballots| {
            ballots[own_place] = ballots[own_place].saturating_sub(1);
            ballots.map(f64::from)
        };
        // Times the rows that tie, which makes them whole numbers.
        let (k, [all_nearer, all_tied]) = (nearest.k() as f64, without_row(all));
        let votes = |[nearer, tied]: [f64; 2]| nearer * all_tied + tied * (k - all_nearer);
        let size = |class: u32| f64::from(self.class_sizes[class as usize]);
        let rebalanced =
            |&class: &u32| votes(self.ballots[class as usize].map(f64::from)) / size(class);

        // Those before and those after, since taking a class from the total would cancel.
        let (mut before, mut after) = (0.0, 0.0);
        self.others.clear();
        for class in &self.voted {
            self.others.push(before);
            before += rebalanced(class);
        }
        for (others, class) in self.others.iter_mut().zip(&self.voted).rev() {
            *others += after;
            after += rebalanced(class);
        }
        for (at, member) in self.points.span(nearest.query).zip(self.points.members(nearest.query))
        {
            let alike = votes(without_row(self.ballots[member.class as usize]));
            let nth = self.voted.binary_search(&member.class);
            let others = nth.map_or(0.0, |nth| self.others[nth]) * size(member.class);
            let own = alike / (k * all_tied);
            let rebalanced = if self.is_balanced { own } else { alike / (alike + others) };
            self.counted.push((at as u32, Shares { own, rebalanced }));
        }
        self.voted.drain(..).for_each(|class| self.ballots[class as usize] = [0; 2]);
    }
}
