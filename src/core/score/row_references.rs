//! Scores rows that each have a reference of their own, such as the splits of many data sets.

use std::ops::Range;

use super::counts::{Classes, Counts, Indices, Layout};
use super::reference::Reference;
use super::{Columns, Options, score};
use crate::error::{Error, Result};
use crate::parallel::{self, Stop};

/// About half a millisecond of work, where each data set has a few short rows.
const RUNS_PER_TASK: usize = 256;

#[derive(Debug, Clone, Copy)]
pub struct RowReferences<'a> {
    /// A sparse row for each reference. Its classes are numbered as those of the scored rows are.
    pub counts: Counts<'a>,
    /// The reference of each scored row. A negative number stands for none.
    pub of_row: Indices<'a>,
    pub n_classes: usize,
    /// Each reference is a sum that includes its rows.
    pub is_pooled: bool,
}

/// Fills `columns` for the rows whose reference has any class, and leaves the other rows alone.
pub fn score_each(
    counts: &Counts,
    references: &RowReferences,
    mut columns: Columns,
    options: Options,
    stop: &Stop,
) -> Result<()> {
    let rows = counts.rows();
    if counts.stride() != 1 || columns.iter().any(|(_, column)| column.len() != rows) {
        return Err(Error::shape("the counts must be sparse, with one output value for each row"));
    }
    let changes =
        (1..rows).filter(|row| references.of_row.get(*row) != references.of_row.get(row - 1));
    let bounds: Vec<_> = [0].into_iter().chain(changes).chain([rows]).collect();
    let runs = if rows == 0 { &[] } else { &bounds[1..] };
    // Threads share out the runs of rows that have one reference, unless those are few.
    let workers = options.threads.min(runs.len() / RUNS_PER_TASK).max(1);
    let options = Options { threads: options.threads / workers, ..options };
    let mut start = 0;
    let tasks = runs.chunks(RUNS_PER_TASK).map(|ends| {
        let first = std::mem::replace(&mut start, ends[ends.len() - 1]);
        (first, ends, taken(&mut columns, start - first))
    });
    let work = |current: &mut Current,
                (mut first, ends, mut columns): (usize, &[usize], Columns)| {
        stop.check()?;
        for &end in ends {
            let own = taken(&mut columns, end - first);
            if let Some(chosen) = references.of_row.get(first) {
                current.choose(references, chosen)?;
                let (part, reference) = current.renumbered(counts, first..end)?;
                if reference.support > 0 {
                    score(&part, own, Options { reference: Some(reference), ..options }, stop)?;
                }
            }
            first = end;
        }
        Ok(())
    };
    parallel::run(tasks, workers, stop, Current::default, work).map(drop)
}

/// Splits the first `rows` off each column.
fn taken<'a>(columns: &mut Columns<'a>, rows: usize) -> Columns<'a> {
    columns.iter_mut().map(|(metric, rest)| (*metric, rest.take(rows))).collect()
}

/// One reference, with its classes numbered from 0, so that it costs only its stored values.
#[derive(Default)]
struct Current {
    chosen: Option<usize>,
    reference: Reference,
    /// Its classes, and for every class its position among them, or [`ABSENT`].
    classes: Vec<usize>,
    places: Vec<i32>,
    /// Those of the rows that were last renumbered.
    offsets: Vec<i64>,
    positions: Vec<i32>,
}

const ABSENT: i32 = i32::MAX;

impl Current {
    fn choose(&mut self, all: &RowReferences, chosen: usize) -> Result<()> {
        if self.chosen.replace(chosen) == Some(chosen) {
            return Ok(());
        }
        let counts = &all.counts;
        if chosen >= counts.rows() {
            return Err(Error::Shape(format!("there is no reference {chosen}")));
        }
        let more = all.n_classes - self.places.len();
        self.places.try_reserve_exact(more).map_err(|_| Error::shape("too many classes"))?;
        self.places.resize(all.n_classes, ABSENT);
        for class in self.classes.drain(..) {
            self.places[class] = ABSENT;
        }
        let span = counts.span(chosen)?;
        for nth in 0..span.len {
            let class = counts.class(span, nth).filter(|class| *class < self.places.len());
            let class = class.ok_or_else(|| Error::shape("a reference's class is out of range"))?;
            self.places[class] = i32::try_from(nth).unwrap_or(ABSENT);
            self.classes.push(class);
        }
        self.reference = Reference::new(counts.row_values(span).collect(), all.is_pooled)?;
        Ok(())
    }

    /// Some rows of `counts`, with their classes numbered as the reference's are.
    fn renumbered<'s>(
        &'s mut self,
        counts: &Counts<'s>,
        rows: Range<usize>,
    ) -> Result<(Counts<'s>, &'s Reference)> {
        self.positions.clear();
        self.offsets.clear();
        self.offsets.push(0);
        let start = counts.span(rows.start)?.start;
        for row in rows {
            let span = counts.span(row)?;
            let place = |nth| self.places.get(counts.class(span, nth)?).copied();
            self.positions.extend((0..span.len).map(|nth| place(nth).unwrap_or(ABSENT)));
            self.offsets.push(self.positions.len() as i64);
        }
        let positions = Some(Indices::I32(&self.positions));
        let layout = Layout::Ragged { offsets: Indices::I64(&self.offsets), positions };
        let values = counts.values().part(start..start + self.positions.len());
        Ok((Counts::new(values, layout, Classes::Stored)?, &self.reference))
    }
}
