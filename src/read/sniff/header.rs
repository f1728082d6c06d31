//! Finds where a table of delimited text starts, and whether its first row is a header.

use foldhash::HashSet;

use super::grid::{Grid, Row};
use super::profile::names_id;
use crate::columnar::index::stored_index;
use crate::columns::Columns;
use crate::fault::Note;
use crate::request::Choice;
use crate::target::{hints_at_labels, names_labels, names_target};
use crate::text::blocks::Sample;
use crate::text::cells::Separator;
use crate::text::{decode, is_gap, looks_numeric, shown};

/// Rows that decide whether a column is numeric.
const KIND_ROWS: usize = 30;
/// A cell of so many bytes is a text. Only a wide table, such as a survey, has such names.
const LONG_TEXT: usize = 60;
const NARROW_COLUMNS: usize = 4;

pub struct Layout {
    pub columns: Columns,
    pub has_header: bool,
    /// The position of the first row of data.
    pub start: usize,
    pub notes: Vec<Note>,
}

#[derive(Default)]
struct Verdict {
    is_header: bool,
    is_thin: bool,
}

/// What the rows under a possible header look like.
struct Body<'a> {
    rows: &'a [Row<'a>],
    numeric: Vec<bool>,
}

impl<'a> Body<'a> {
    fn new(rows: &'a [Row<'a>], width: usize) -> Self {
        let is_numeric = |column| {
            let (mut numbers, mut words) = (0, 0);
            for (at, row) in rows.iter().take(KIND_ROWS).enumerate() {
                let cell = row.cell(column);
                if looks_numeric(cell) {
                    numbers += 1;
                // The first may be a row of units.
                } else if !is_gap(cell) && (at > 0 || rows.len() < 4) {
                    words += 1;
                }
            }
            numbers > 4 * words
        };
        Self { rows, numeric: (0..width).map(is_numeric).collect() }
    }

    /// Whether the cell of `row` comes again in its column, other than in a copy of the row.
    fn repeats(&self, row: &Row, column: usize) -> bool {
        let cell = row.cell(column);
        let mut same = self.rows.iter().filter(|below| below.cell(column) == cell);
        same.any(|below| below.cells != row.cells || row.cells.len() == 1)
    }

    fn is_named_by(&self, row: &Row, target: Option<&Choice>) -> bool {
        // `target` and `nontarget` are labels too.
        let has_numbers = || row.cells.iter().any(|cell| looks_numeric(cell));
        let is_label =
            |column| self.repeats(row, column) && (has_numbers() || row.cells.len() == 1);
        (0..row.cells.len())
            .any(|column| names_target(row.cell(column), target) && !is_label(column))
    }

    /// How many numeric columns have a word in `row`, and how many a number.
    fn words_and_numbers(&self, row: &Row) -> (usize, usize) {
        let (mut words, mut numbers) = (0, 0);
        for column in (0..self.numeric.len()).filter(|&column| self.numeric[column]) {
            if looks_numeric(row.cell(column)) {
                numbers += 1;
            } else if !is_gap(row.cell(column)) && !self.repeats(row, column) {
                words += 1;
            }
        }
        (words, numbers)
    }

    fn judge(&self, row: &Row, target: Option<&Choice>) -> Verdict {
        let verdict = |is_header, is_thin| Verdict { is_header, is_thin };
        let (words, numbers) = self.words_and_numbers(row);
        if self.is_named_by(row, target) {
            return verdict(true, words == 0 && numbers > 0 && !numbers_columns(row));
        }
        if words > 0 {
            return verdict(true, numbers >= words);
        }
        if row.cells.iter().any(|cell| looks_numeric(cell)) {
            let is_indexed = row.cell(0).is_empty() && row.cells.len() > 2;
            let is_numbered = numbers_columns(row);
            if is_numbered && is_indexed {
                return verdict(true, false);
            }
            // A row of data seldom counts up this far, or above columns without an integer.
            let columns = || 0..row.cells.len().min(self.numeric.len());
            let is_unlike = || {
                columns().all(|column| self.has_no_integers(column))
                    || columns().any(|it| !self.numeric[it] && self.has_no_integers(it))
            };
            if is_numbered
                && (row.cells.len() > 3 || is_unlike())
                && self.rows.iter().all(|it| it.cells != row.cells)
            {
                return verdict(true, true);
            }
            if let Some(verdict) = self.judge_series(row) {
                return verdict;
            }
            // As in `400,402,404,kind`.
            let last = row.cells.len() - 1;
            let is_word = !looks_numeric(row.cell(last)) && !is_gap(row.cell(last));
            let is_stray = is_word && self.is_categorical(last) && !self.repeats(row, last);
            return verdict(false, is_numbered || is_stray);
        }
        let columns = || (0..row.cells.len()).filter(|&column| !row.cell(column).is_empty());
        let is_shared = |&column: &usize| {
            (self.rows.iter()).any(|below| below.cell(column) == row.cell(column))
        };
        let categorical = columns().filter(|&column| self.is_categorical(column));
        let above_texts = columns().find(|&it| self.holds_texts(it)).map(|it| row.cell(it));
        match columns().filter(is_shared).count() {
            0 if row.cells.len() <= NARROW_COLUMNS
                && above_texts.is_some_and(|cell| cell.len() >= LONG_TEXT) =>
            {
                verdict(false, true)
            }
            0 if above_texts.is_some_and(is_name) => verdict(true, false),
            0 => {
                let is_hinted = || {
                    row.cells
                        .iter()
                        .map(|cell| decode(cell))
                        .any(|it| hints_at_labels(&it) || names_labels(&it))
                };
                // R and pandas leave the name of their row numbers empty.
                let is_indexed = row.cell(0).is_empty() && self.numeric[0];
                verdict(true, categorical.take(2).count() < 2 && !is_indexed && !is_hinted())
            }
            shared => verdict(false, 2 * shared < row.filled()),
        }
    }

    /// A pandas Series without a name is saved under the header `0`, after its index or alone.
    fn judge_series(&self, row: &Row) -> Option<Verdict> {
        let last = row.cells.len() - 1;
        if last > 2 || row.cell(last) != b"0" || self.rows.is_empty() {
            return None;
        }
        let comes_again = self.repeats(row, last);
        if last == 2 || row.filled() > 1 {
            // The index has a name, or two levels.
            let has_digit = |row: &Row| row.cell(0).iter().any(u8::is_ascii_digit);
            let is_header = row.cells[..last].iter().all(|cell| !looks_numeric(cell))
                && (self.has_no_integers(last)
                    || names_id(&decode(row.cell(0)))
                    || (last == 1 && !has_digit(row) && self.rows.iter().all(has_digit)));
            return is_header.then_some(Verdict { is_header, is_thin: row.filled() > 1 });
        }
        if last == 1 {
            let has_index = self.rows.iter().all(|below| !below.cell(0).is_empty());
            let is_thin = comes_again && self.rows[0].cell(0) != b"0" && self.is_categorical(0);
            return has_index.then_some(Verdict { is_header: true, is_thin });
        }
        // Above numbers it may as well be the first label.
        let is_header = (!self.numeric[0] && !comes_again) || self.has_no_integers(0);
        Some(Verdict { is_header, is_thin: true })
    }

    fn has_no_integers(&self, column: usize) -> bool {
        let is_integer =
            |row: &Row| row.cell(column).iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
        self.rows.len() > 2 && !self.rows.iter().any(is_integer)
    }

    fn holds_texts(&self, column: usize) -> bool {
        let long = self.rows.iter().filter(|row| row.cell(column).len() >= LONG_TEXT).count();
        long >= KIND_ROWS / 3 && 2 * long > self.rows.len()
    }

    /// Whether a column has so few values that a row of data would hardly bring a new one.
    fn is_categorical(&self, column: usize) -> bool {
        let values: HashSet<_> = self.rows.iter().map(|row| row.cell(column)).collect();
        5 * values.len().max(1) <= self.rows.len()
    }
}

fn is_name(cell: &[u8]) -> bool {
    cell.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

/// `0,1,2`, as pandas names columns, with or without an index before or a name after them.
fn numbers_columns(row: &Row) -> bool {
    let cells = || row.cells.iter().skip(usize::from(row.cell(0).is_empty()));
    let counted = cells().zip(0..).take_while(|(cell, n)| ***cell == *n.to_string().as_bytes());
    let count = counted.count();
    count >= 2 && cells().skip(count).all(|cell| names_target(cell, None))
}

/// That of a table that leaves nothing to work out: its first row is all words and names the
/// target, and the rows under it are full and have numbers in the same columns.
pub fn plain(grid: &Grid, target: Option<&Choice>) -> Option<Layout> {
    let [head, first, rest @ ..] = &grid.rows[..] else {
        return None;
    };
    let is_like = |(column, model): (usize, &std::borrow::Cow<[u8]>)| {
        let mut cells = rest.iter().map(|row| row.cell(column));
        if looks_numeric(model) {
            cells.all(looks_numeric)
        } else {
            !is_gap(model) && cells.all(|cell| !is_gap(cell) && !looks_numeric(cell))
        }
    };
    let is_plain = grid.misfits == 0
        && grid.width > 1
        && grid.separator != Separator::Spaces
        && grid.rows.iter().all(|row| !row.follows_gap && !row.is_comment())
        && head.cells.iter().all(|name| !name.is_empty() && !looks_numeric(name))
        && head.cells.iter().rev().any(|name| names_target(name, target))
        && first.cells.iter().any(|cell| looks_numeric(cell))
        && first.cells.iter().enumerate().all(is_like);
    is_plain.then(|| {
        let columns = columns_of(head.cells.iter().map(|name| decode(name)).collect(), grid);
        Layout { columns, has_header: true, start: head.end, notes: Vec::new() }
    })
}

fn columns_of(names: Vec<String>, grid: &Grid) -> Columns {
    let (index, has_decimal_commas) =
        (stored_index(&names, None), grid.separator == Separator::Byte(b';'));
    Columns { index, has_decimal_commas, ..Columns::new(names) }
}

/// `header` is the user's word on it.
pub fn find(
    sample: Sample,
    mut grid: Grid,
    header: Option<bool>,
    target: Option<&Choice>,
) -> Layout {
    let mut notes = Vec::new();
    let (titles, verdict) = first_row(&mut grid, header, target);
    let (titles, rows) = grid.rows.split_at(titles);
    let has_header = header.unwrap_or(verdict.is_header);
    if header.is_none() && verdict.is_thin {
        notes.push(if has_header { Note::TakenAsHeader } else { Note::TakenAsData });
    }
    let is_plain = |row: &Row| row.is_comment() || (has_header && row.filled() == 1);
    if let Some(title) = titles.iter().find(|row| !is_plain(row))
        && let Some(first) = rows.first()
    {
        let title = title.cells.iter().find(|cell| !cell.is_empty()).map_or(&[][..], |cell| cell);
        notes.push(Note::StartsBelow { line: sample.line(first.start), title: shown(title) });
    }
    let (head, body) = rows.split_at(usize::from(has_header).min(rows.len()));
    let mut names: Vec<_> = head.iter().flat_map(|row| &row.cells).map(|c| decode(c)).collect();
    let is_unused = |column| body.iter().all(|row| row.cell(column).is_empty());
    if has_header && !body.is_empty() {
        line_up(&mut names, body, grid.width, is_unused, &mut notes);
        let second = second_header(body, names.len());
        notes.extend(second.map(|row| Note::SecondHeader { line: sample.line(row.start) }));
    } else if !has_header {
        names.resize(grid.width, String::new());
    }

    let mut columns = columns_of(names, &grid);
    // A few cells may have spilled past the last name, which pandas then makes up.
    let is_spill = |column: usize| {
        let filled = body.iter().filter(|row| !row.cell(column).is_empty()).count();
        has_header && 10 * filled < body.len()
    };
    let is_used = |&column: &usize| match &*columns.names[column] {
        "" => !is_unused(column) && !is_spill(column),
        name => !name.starts_with("Unnamed: ") || !is_spill(column),
    };
    // A sheet may have a short summary beside its table, past an empty column.
    let width = columns.names.len();
    let is_edge =
        |&column: &usize| has_header && columns.names[column].is_empty() && is_unused(column);
    let is_short = |&edge: &usize| {
        let ends = |row: &Row| (edge..width).all(|column| row.cell(column).is_empty());
        body.len() > KIND_ROWS && body.iter().rev().take(KIND_ROWS).all(ends)
    };
    let edge = (2..width).find(is_edge).filter(is_short).unwrap_or(width);
    columns.last = (0..edge).rfind(is_used).unwrap_or(0);
    // pandas and R write an index with no name.
    if has_header && columns.last > 0 && columns.names[0].is_empty() {
        columns.index.push(0);
    }
    if !has_header && target.is_none() && columns.last + 1 < grid.width {
        notes.push(Note::EmptyLastColumn);
    }
    Layout {
        columns,
        has_header,
        // Rows that could not be split are not in the grid, and must still be read.
        start: head.first().or(titles.last()).map_or(0, |row| row.end),
        notes,
    }
}

/// The number of title rows, and the verdict on the row under them.
fn first_row(grid: &mut Grid, header: Option<bool>, target: Option<&Choice>) -> (usize, Verdict) {
    let width = grid.width;
    let titles = possible_titles(grid);
    let body = Body::new(grid.rows.get(titles + 1..).unwrap_or_default(), width);
    if header != Some(false)
        && let Some(row) = grid.rows.get(titles)
    {
        let verdict = body.judge(row, target);
        let is_clear = !verdict.is_thin || titles == 0 || row.follows_gap;
        if verdict.is_header && (is_clear || body.is_named_by(row, target)) {
            return (titles, verdict);
        }
        // A header may look like a title: it may be a comment, lack names or be one cell short.
        for at in (0..titles).rev() {
            let row = uncommented(&grid.rows[at], grid.separator);
            let verdict = body.judge(&row, target);
            let is_wide = row.cells.len() + 1 >= width && (row.cells.len() > 1 || width == 1);
            let is_full = at + 1 == titles && row.cells.len() == width && row.filled() == width;
            if (is_wide && body.is_named_by(&row, target))
                || (is_full && verdict.is_header && !verdict.is_thin)
            {
                grid.rows[at] = row;
                return (at, verdict);
            }
        }
    }
    // With no header under them, rows are passed over only if they cannot be damaged data.
    let is_title = |&at: &usize| {
        let (row, below) = (&grid.rows[at], &grid.rows[at + 1]);
        let is_lone_word =
            row.filled() == 1 && !row.cell(0).is_empty() && !looks_numeric(row.cell(0));
        let is_out_of_place = row.cells.len() == 1 || (width > 2 && body.numeric[0]);
        let is_prose = below.follows_gap && body.words_and_numbers(row).1 == 0;
        let is_comment = row.is_comment() && (row.cells.len() != width || width == 1);
        is_comment || (is_lone_word && is_out_of_place) || is_prose
    };
    let titles = (0..titles).take_while(is_title).count();
    let judge = |(row, rest)| Body::new(rest, width).judge(row, target);
    let verdict = grid.rows[titles..].split_first().map(judge);
    (titles, verdict.unwrap_or_default())
}

/// How many of the first rows do not look like the rest. At least one row is left.
fn possible_titles(grid: &Grid) -> usize {
    let rows = &grid.rows;
    let Some(full) = rows.iter().rev().take(KIND_ROWS).map(Row::filled).max() else {
        return 0;
    };
    let is_odd = |row: &Row| {
        let is_key_and_value =
            full.min(grid.width) > 2 && row.cells.iter().skip(2).all(|cell| cell.is_empty());
        row.cells.len() != grid.width
            || 2 * row.filled() <= full
            || is_key_and_value
            || row.is_comment()
    };
    let is_words = |row: &Row| !looks_numeric(row.cell(0));
    // A few lines such as `Exported,2025-01-31`, set off by an empty row.
    let set_off = (1..rows.len().min(10)).find(|&at| rows[at].follows_gap).filter(|&at| {
        let is_double_spaced = rows.get(at + 1).is_none_or(|row| row.follows_gap);
        !is_double_spaced
            && rows[..at].iter().all(is_words)
            && is_words(&rows[at])
            && rows[..at].iter().all(|row| row.filled() <= 2 || is_odd(row))
            && (full > 2 || rows[at].cells.iter().any(|cell| names_target(cell, None)))
    });
    let first = set_off.unwrap_or(0);
    let odd = rows[first..].iter().take_while(|row| is_odd(row)).count();
    if first + odd < rows.len() { first + odd } else { 0 }
}

/// A header as `numpy.savetxt` writes it, after `# `.
fn uncommented<'a>(row: &Row<'a>, separator: Separator) -> Row<'a> {
    let mut row = row.clone();
    if separator == Separator::Spaces && row.cell(0) == b"#" {
        row.cells.remove(0);
    } else if let Some(name) = row.cell(0).strip_prefix(b"# ") {
        row.cells[0] = name.to_vec().into();
    }
    row
}

/// Fits the names to rows that all have another width, where the reason is plain.
fn line_up(
    names: &mut Vec<String>,
    body: &[Row],
    width: usize,
    is_unused: impl Fn(usize) -> bool,
    notes: &mut Vec<Note>,
) {
    let given = names.len();
    if given == width {
        return;
    }
    let has_row_names = || {
        let first: HashSet<_> = body.iter().map(|row| row.cell(0)).collect();
        first.len() == body.len() && body.iter().all(|row| row.cells.len() == width)
    };
    if names.iter().skip(width).all(String::is_empty) && (given..width).all(is_unused) {
        // A separator at the end of the header, or of every row.
        names.resize(width, String::new());
    } else if given + 1 == width && given > 1 && body.len() > 1 && has_row_names() {
        names.insert(0, String::new());
        notes.push(Note::RowNames);
    }
}

/// A row of units or of types under the header.
fn second_header<'a>(body: &'a [Row<'a>], width: usize) -> Option<&'a Row<'a>> {
    let (first, rest) = body.split_first()?;
    let (words, numbers) = Body::new(rest, width).words_and_numbers(first);
    (words > 0 && numbers == 0 && rest.len() > 1).then_some(first)
}
