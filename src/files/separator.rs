//! Finds the separator of delimited text: the one that cuts its first rows most evenly.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashMap;
use memchr::memchr;

use super::cells::{Dialect, OPEN_QUOTE, Separator};
use super::columns::{Choice, names_target};
use super::text::{is_number, line_end};

const SAMPLE_ROWS: usize = 200;
/// Rows that are searched for numbers, to choose between two separators that both fit.
const TIE_ROWS: usize = 20;
/// In a tie the first wins: a comma is likelier to be inside a cell than a tab is.
const SEPARATORS: [u8; 4] = *b"\t;|,";

#[derive(Clone)]
pub struct Row<'a> {
    pub start: usize,
    /// The position of its line end.
    pub end: usize,
    pub cells: Vec<Cow<'a, [u8]>>,
    /// Whether an empty row lies above it.
    pub follows_gap: bool,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| cell)
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.cell(0), [b'#' | b'%'] | [b'#' | b'%', b' ', ..])
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The first rows that are not empty, as one separator cuts them.
pub struct Grid<'a> {
    pub separator: Separator,
    pub rows: Vec<Row<'a>>,
    /// The commonest number of cells in a row.
    pub width: usize,
    /// Rows of another width, and those that could not be split.
    misfits: usize,
    unsplit: usize,
    /// How many of the first rows are comments.
    comments: usize,
}

impl<'a> Grid<'a> {
    pub fn new(text: &'a [u8], separator: Separator) -> Self {
        let dialect = Dialect::csv(separator);
        let (mut rows, mut tokens) = (Vec::new(), Vec::new());
        let (mut start, mut unsplit, mut follows_gap) = (0, 0, false);
        while start < text.len() && rows.len() + unsplit < SAMPLE_ROWS {
            let end = match dialect.split(text, start, &mut tokens) {
                Ok(end) => {
                    let cells = tokens.iter().map(|&token| dialect.value(token)).collect();
                    let row = Row { start, end, cells, follows_gap };
                    follows_gap = row.filled() == 0;
                    rows.extend((!follows_gap).then_some(row));
                    end
                }
                // The sample may end inside a quoted cell.
                Err(flaw) if flaw.message == OPEN_QUOTE => break,
                Err(flaw) => {
                    unsplit += 1;
                    line_end(text, flaw.at)
                }
            };
            start = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        let mut rows_of_width = HashMap::<usize, usize>::default();
        let comments = rows.iter().take_while(|row| row.is_comment()).count();
        // A table may have a column of `#`.
        let comments = if comments == rows.len() { 0 } else { comments };
        for row in &rows[comments..] {
            *rows_of_width.entry(row.cells.len()).or_default() += 1;
        }
        let commonest = rows_of_width.into_iter().map(|(width, rows)| (rows, width));
        let (fitting, width) = commonest.max().unwrap_or((0, 1));
        Self {
            separator,
            misfits: rows.len() - comments + unsplit - fitting,
            comments,
            rows,
            width,
            unsplit,
        }
    }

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
    text: &'a [u8],
    named_delimited: bool,
    target: Option<&Choice>,
) -> (Grid<'a>, Option<String>) {
    let present = SEPARATORS.into_iter().filter(|&byte| memchr(byte, text).is_some());
    let mut grids: Vec<_> = present.map(|byte| Grid::new(text, Separator::Byte(byte))).collect();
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
        has_blanks.then(|| Grid::new(text, Separator::Spaces)).filter(Grid::is_table)
    };
    let Some(best) = grids.next() else {
        return without_separator(text, spaces(), named_delimited, target);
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
    let note = rival.map(|rival| {
        format!(
            "split at {}, though {} would fit too (--separator settles it)",
            name(best.separator),
            name(rival.separator)
        )
    });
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
    text: &'a [u8],
    spaces: Option<Grid<'a>>,
    named_delimited: bool,
    target: Option<&Choice>,
) -> (Grid<'a>, Option<String>) {
    let lines = Grid::new(text, Separator::Byte(b','));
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
        let note = "split at spaces (--separator , takes each line as one label)";
        (spaces, Some(note.to_owned()))
    } else {
        let note = "each line was taken as one label (--separator space splits it)";
        (lines, Some(note.to_owned()))
    }
}

pub fn name(separator: Separator) -> String {
    match separator {
        Separator::Spaces => "spaces".to_owned(),
        Separator::Byte(b'\t') => "tabs".to_owned(),
        Separator::Byte(byte) => format!("'{}'", char::from(byte)),
    }
}
