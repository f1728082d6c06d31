//! Finds the separator of delimited text: the one that cuts its first rows most evenly.

use std::cmp::Reverse;

use memchr::memchr;

use super::grid::{Cutter, Grid};
use crate::fault::Note;
use crate::request::Choice;
use crate::target::names_target;
use crate::text::cells::Separator;
use crate::text::is_number;

/// Rows that are searched for numbers, to choose between two separators that both fit.
const TIE_ROWS: usize = 20;
/// In a tie the first wins: a comma is likelier to be inside a cell than a tab is.
const SEPARATORS: [u8; 4] = *b"\t;|,";

impl Grid<'_> {
    /// Whether most rows have several cells, however uneven: a damaged table is still a table.
    fn is_table(&self) -> bool {
        let rows = &self.rows[self.comments..];
        let cut = rows.iter().filter(|row| row.cells.len() > 1).count();
        cut > 0 && 2 * cut >= rows.len() + self.unsplit
    }

    fn first_cells(&self) -> impl Iterator<Item = &[u8]> {
        let rows = self.rows.iter().take(TIE_ROWS);
        rows.flat_map(|row| row.cells.iter().map(|cell| &**cell))
    }

    fn numbers(&self) -> usize {
        self.first_cells().filter(|cell| is_number(cell)).count()
    }

    fn names_target(&self, target: Option<&Choice>) -> bool {
        let mut cells = self.rows.iter().take(1).flat_map(|row| &row.cells);
        cells.any(|cell| names_target(cell, target))
    }

    /// Whether any cell but a number with a decimal comma holds this byte.
    fn has_inside(&self, byte: u8) -> bool {
        let cells = self.rows.iter().rev().take(TIE_ROWS).flat_map(|row| &row.cells);
        cells.filter(|cell| cell.contains(&byte)).any(|cell| !is_number(cell))
    }
}

/// The best grid, with a note where another separator would do as well.
///
/// `named_delimited` is true of a `.csv` or `.tsv` file, where a space is more likely text.
pub fn detect<'a>(
    cutter: Cutter<'a>,
    named_delimited: bool,
    target: Option<&Choice>,
) -> (Grid<'a>, Option<Note>) {
    let text = cutter.text;
    let present = SEPARATORS.into_iter().filter(|&byte| memchr(byte, text).is_some());
    let mut grids: Vec<_> = present.map(|byte| cutter.grid(Separator::Byte(byte))).collect();
    grids.retain(Grid::is_table);
    if grids.len() > 1 {
        grids.sort_by_cached_key(|grid| {
            let is_unnamed = !grid.names_target(target);
            let hides_another = SEPARATORS.into_iter().any(|byte| grid.has_inside(byte));
            (is_unnamed, grid.misfits, hides_another, Reverse((grid.numbers(), grid.width)))
        });
    }
    let mut grids = grids.into_iter();
    let spaces = || {
        let has_blanks = memchr(b' ', text).or(memchr(b'\t', text)).is_some();
        has_blanks.then(|| cutter.grid(Separator::Spaces)).filter(Grid::is_table)
    };
    let Some(best) = grids.next() else {
        return without_separator(cutter, spaces(), named_delimited, target);
    };
    if !named_delimited && let Some(spaces) = spaces().filter(|grid| fits_better(grid, &best)) {
        return (spaces, None);
    }
    let rival = grids.find(|rival| {
        matches!(rival.separator, Separator::Byte(byte) if best.has_inside(byte))
            && rival.misfits <= best.misfits
            && rival.numbers() >= best.numbers()
            && !best.names_target(target)
    });
    let note =
        rival.map(|rival| Note::RivalSeparator { taken: best.separator, rival: rival.separator });
    (best, note)
}

/// Aligned columns may hold decimal commas, or be padded with a mix of tabs and spaces.
fn fits_better(spaces: &Grid, best: &Grid) -> bool {
    let Separator::Byte(byte) = best.separator else {
        return false;
    };
    // One more number in a row may be no more than a label such as `type 2`.
    let margin = if byte == b'\t' { best.rows.len().min(TIE_ROWS) } else { 0 };
    let is_more_even = spaces.misfits < best.misfits;
    let finds_numbers =
        || spaces.misfits == best.misfits && spaces.numbers() > best.numbers() + margin;
    (is_more_even || finds_numbers()) && !spaces.has_inside(byte)
}

/// Either columns aligned with spaces, or one column of labels that may hold spaces.
fn without_separator<'a>(
    cutter: Cutter<'a>,
    spaces: Option<Grid<'a>>,
    named_delimited: bool,
    target: Option<&Choice>,
) -> (Grid<'a>, Option<Note>) {
    let lines = cutter.grid(Separator::Byte(b','));
    let Some(spaces) = spaces.filter(|_| !lines.names_target(target)) else {
        return (lines, None);
    };
    let rows = spaces.rows.len().min(TIE_ROWS);
    let starts_with_numbers = spaces.rows.last().is_some_and(|row| is_number(row.cell(0)));
    let is_clear = spaces.numbers() > rows
        || (starts_with_numbers && !named_delimited)
        || (spaces.misfits == 0 && spaces.names_target(target));
    if is_clear {
        return (spaces, None);
    }
    let is_even = spaces.misfits == 0 && (spaces.width > 2 || !named_delimited);
    if is_even || (!named_delimited && 10 * spaces.misfits <= spaces.rows.len()) {
        (spaces, Some(Note::SplitAtSpaces))
    } else {
        (lines, Some(Note::WholeLines))
    }
}
