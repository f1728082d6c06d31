//! The exact search for each row's nearest rows: a matrix goes in, and their votes come out.
//!
//! Equal rows become one weighted point, so duplicates cost nothing. A tree or matrix products,
//! whichever is cheaper, rule most points out, and every other distance is taken in `f64` from the
//! differences of the values as they were given. The votes are counted as whole numbers, so they
//! depend neither on the threads nor on the order in which the points were met.

pub mod difficulty;

mod nearest;
mod points;
mod products;
mod space;
mod tree;
mod votes;

use self::nearest::Nearest;
use self::points::Points;
use self::products::Products;
use self::space::Space;
use self::tree::Tree;
pub use self::votes::Shares;
use self::votes::Voting;
use crate::error::{Error, Result};
use crate::isa::Isa;
use crate::parallel::{self, Pace, Stop};

/// A thread is started for about so many nanoseconds of work.
const NANOS_PER_THREAD: f64 = 200_000.0;
/// The queries that show what the tree would cost.
const TRIAL_QUERIES: usize = 32;
const TREE_TASK_QUERIES: usize = 256;

/// Rows of features, each with its class.
pub struct Labelled<'a> {
    /// Row after row.
    values: &'a [f64],
    /// For each column, whether it is given variance 1.
    is_scaled: &'a [bool],
    /// The rows that take part, each with its class.
    rows: Vec<(u32, u32)>,
    class_sizes: Vec<u32>,
}

impl<'a> Labelled<'a> {
    /// Classes are numbered from 0, and a row with a negative one is left out.
    pub fn new(values: &'a [f64], is_scaled: &'a [bool], classes: &[i64]) -> Result<Self> {
        if is_scaled.is_empty() || classes.len().checked_mul(is_scaled.len()) != Some(values.len())
        {
            return Err(Error::shape("expected a class for each row, and one feature or more"));
        }
        if i32::try_from(classes.len()).is_err() {
            return Err(Error::shape("there are over 2 billion rows: take a sample of them"));
        }
        let (mut rows, mut class_sizes) = (Vec::with_capacity(classes.len()), Vec::new());
        for (row, class) in classes.iter().copied().enumerate().filter(|(_, class)| *class >= 0) {
            if class >= classes.len() as i64 {
                return Err(Error::shape("expected classes that are numbered from 0"));
            }
            class_sizes.resize(class_sizes.len().max(class as usize + 1), 0);
            class_sizes[class as usize] += 1;
            rows.push((row as u32, class as u32));
        }
        Ok(Self { values, is_scaled, rows, class_sizes })
    }

    fn width(&self) -> usize {
        self.is_scaled.len()
    }

    #[inline(always)]
    fn row(&self, row: u32) -> &'a [f64] {
        &self.values[row as usize * self.width()..][..self.width()]
    }
}

/// How the points are ruled out. It never changes a result.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Cheaper,
    Tree,
    Products,
}

/// What is asked, and what the work runs on.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// It is cut to the rows less one.
    pub k: usize,
    /// For each row of the matrix, whether it is asked about. By default all are.
    pub is_asked: Option<&'a [bool]>,
    pub method: Method,
    pub threads: usize,
    pub isa: Isa,
    pub stop: &'a Stop<'a>,
}

/// The class and the shares of each row that is asked about, in order. A row alone has none.
pub fn shares(labelled: &Labelled, search: &Search) -> Result<Vec<(u32, Shares)>> {
    let k = search.k.min(labelled.rows.len().saturating_sub(1));
    if k == 0 {
        return Ok(Vec::new());
    }
    let search = &Search { k, ..*search };
    let points = Points::new(labelled, search.stop)?;
    let is_asked =
        |row: u32| search.is_asked.is_none_or(|all| all.get(row as usize) == Some(&true));
    let asked = || labelled.rows.iter().zip(&points.of_row).filter(|(row, _)| is_asked(row.0));
    let mut is_query = vec![false; points.len()];
    asked().for_each(|(_, &point)| is_query[point as usize] = true);

    // A point with more than k rows has their neighbours among them.
    let (mut voting, mut nearest) = (Voting::new(labelled, &points), Nearest::new(k));
    for point in (0..points.len() as u32).filter(|&point| points.weight(point) as usize > k) {
        if std::mem::take(&mut is_query[point as usize]) {
            nearest.start(point, &points);
            voting.count(&nearest);
        }
    }
    let mut found = vec![Shares::default(); points.n_members()];
    for voting in searched(labelled, &points, &is_query, search)?.into_iter().chain([voting]) {
        voting.counted.into_iter().for_each(|(member, shares)| found[member as usize] = shares);
    }
    Ok(asked().map(|(&(_, class), &point)| (class, found[points.member(point, class)])).collect())
}

/// The votes that each thread has counted.
fn searched<'a>(
    labelled: &'a Labelled,
    points: &'a Points,
    is_query: &[bool],
    search: &Search,
) -> Result<Vec<Voting<'a>>> {
    let Search { k, isa, stop, .. } = *search;
    let queries_among = |order: &[u32]| -> Vec<u32> {
        order.iter().copied().filter(|&point| is_query[point as usize]).collect()
    };
    let n_queries = is_query.iter().filter(|is| **is).count();
    if n_queries == 0 {
        return Ok(Vec::new());
    }
    let space = Space::new(labelled, stop)?;
    let by_products = Products::nanos(points.len(), labelled.width()) * n_queries as f64;
    let threads = search.threads.min((by_products / NANOS_PER_THREAD) as usize).max(1);
    let may_pay = Tree::may_pay(points.len(), labelled.width(), by_products);
    if search.method == Method::Tree || (search.method == Method::Cheaper && may_pay) {
        let tree = Tree::new(points, &space, threads, stop)?;
        let queries = queries_among(tree.order());
        let trial: Vec<_> = queries.iter().step_by(n_queries.div_ceil(TRIAL_QUERIES)).collect();
        let (mut walk, mut nanos) = (tree.walk(k, isa, stop), 0.0);
        for &&query in &trial {
            nanos += walk.find(query)?;
        }
        let by_tree = nanos / trial.len() as f64 * n_queries as f64;
        if search.method == Method::Tree || by_tree < by_products {
            let state = || (Voting::new(labelled, points), tree.walk(k, isa, stop));
            let tasks = queries.chunks(TREE_TASK_QUERIES);
            let states = parallel::run(tasks, threads, stop, state, |(voting, walk), task| {
                task.iter().try_for_each(|&it| walk.find(it).map(|_| voting.count(&walk.nearest)))
            })?;
            return Ok(states.into_iter().map(|(voting, _)| voting).collect());
        }
    }
    let products = Products::new(points, &space, threads, stop)?;
    let queries = queries_among(products.order());
    let tasks = queries.chunks(Products::task_queries(n_queries, k, threads));
    parallel::run(
        tasks,
        threads,
        stop,
        || Voting::new(labelled, points),
        |voting, task| {
            let mut pace = Pace::new(stop);
            for nearest in products.find(task, k, isa, &mut pace)? {
                voting.count(&nearest);
                pace.advance(k)?;
            }
            Ok(())
        },
    )
}
