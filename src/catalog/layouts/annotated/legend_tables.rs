//! Legends with a row for each class: its name, and its code, its colour or both, in any order.
//!
//! CVAT's `labelmap.txt`, Roboflow's `_classes.csv` and CamVid's `class_dict.csv` are such files.

use super::lists::{lines, media_path};
use crate::dataset::{COLOUR, ClassNames};

#[derive(Debug, Clone, Default)]
pub struct LegendTable {
    /// A row with no code has its position.
    pub codes: ClassNames,
    /// Each code is [`COLOUR`] with a red, green and blue. Empty unless every row has one.
    pub colours: ClassNames,
}

struct Row {
    name: String,
    code: Option<i64>,
    colour: Option<i64>,
}

fn row(line: &str) -> Option<Row> {
    let marks = [',', ':', ';', '\t'];
    let cells: Vec<_> =
        if line.contains(marks) { line.split(marks).collect() } else { line.split(' ').collect() };
    let cells = cells
        .into_iter()
        .map(|cell| cell.trim().trim_matches([' ', '"', '\'', '(', ')', '[', ']']));
    let (mut numbers, mut words, mut colour) = (Vec::new(), Vec::new(), None);
    for cell in cells.filter(|cell| !cell.is_empty()) {
        let hex = cell.strip_prefix('#').filter(|hex| hex.len() == 6);
        if let Some(rgb) = hex.and_then(|hex| i64::from_str_radix(hex, 16).ok()) {
            colour = Some(rgb);
        } else if let Ok(own) =
            cell.split_whitespace().map(str::parse::<u16>).collect::<Result<Vec<_>, _>>()
        {
            numbers.extend(own.into_iter().map(i64::from));
        } else {
            words.push(cell);
        }
    }
    let (code, channels) = match numbers[..] {
        [] => (None, None),
        [code] => (Some(code), None),
        [red, green, blue] => (None, Some([red, green, blue])),
        [code, red, green, blue] => (Some(code), Some([red, green, blue])),
        _ => return None,
    };
    let rgb =
        channels.filter(|it| it.iter().all(|it| *it < 256)).map(|[r, g, b]| r << 16 | g << 8 | b);
    let name = if line.contains(marks) { (*words.first()?).to_owned() } else { words.join(" ") };
    (!name.is_empty() && media_path(line).is_none()).then_some(Row {
        name,
        code,
        colour: colour.or(rgb),
    })
}

/// `None` unless each row but a header has a code or a colour of its own.
pub fn legend_table(text: &str) -> Option<LegendTable> {
    let mut rows = lines(text).map(row).collect::<Option<Vec<_>>>()?;
    let is_bare = |row: &Row| row.code.is_none() && row.colour.is_none();
    if rows.first().is_some_and(is_bare) {
        rows.remove(0);
    }
    if rows.is_empty() || rows.iter().any(is_bare) {
        return None;
    }
    let sorted = |mut names: Vec<(i64, String)>| {
        names.sort_unstable();
        names.is_sorted_by(|one, next| one.0 < next.0).then(|| ClassNames::from(names))
    };
    let codes = rows.iter().zip(0..).map(|(row, nth)| (row.code.unwrap_or(nth), row.name.clone()));
    let colours = rows.iter().map(|row| Some((COLOUR | row.colour?, row.name.clone())));
    let colours = colours.collect::<Option<_>>().and_then(sorted).unwrap_or_default();
    Some(LegendTable { codes: sorted(codes.collect())?, colours })
}
