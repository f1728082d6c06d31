//! Merged cells. A workbook stores the value in the first row only, and it holds for every row.

use std::collections::BTreeMap;
use std::rc::Rc;

use calamine::Dimensions;
use foldhash::HashMap;

use crate::target::names_labels;

/// A row and a column, from 0.
type Place = (u32, u32);

/// A sheet has no more rows than this.
const LAST_ROW: u32 = (1 << 20) - 1;

pub struct Merged {
    /// The last row of each area, by its first cell.
    ends: HashMap<Place, u32>,
    /// The next cell to fill of each open area, with its text and the area's last row.
    open: BTreeMap<Place, (Rc<[u8]>, u32)>,
}

impl Merged {
    /// Only the first column of an area is filled, so that a title across a table stays one cell.
    pub fn new(areas: &[Dimensions]) -> Self {
        let tall = areas.iter().filter(|area| area.end.0 > area.start.0);
        let ends = tall.map(|area| (area.start, area.end.0.min(LAST_ROW))).collect();
        Self { ends, open: BTreeMap::new() }
    }

    /// Takes the text of a cell that has a value, which may start an area.
    pub fn repeat(&mut self, (row, column): Place, text: &[u8]) {
        // A header of two rows often has its names merged, and they are no labels.
        if let Some(end) = self.ends.remove(&(row, column)).filter(|end| *end > row)
            && !str::from_utf8(text).is_ok_and(|name| name.len() > 3 && names_labels(name))
        {
            self.open.insert((row + 1, column), (text.into(), end));
        }
    }

    /// The next cell to fill, if it comes before `place`. A cell at `place` keeps its own value.
    pub fn next_before(&mut self, place: Place) -> Option<(Place, Rc<[u8]>)> {
        let next = self.open.first_entry().filter(|next| *next.key() <= place)?;
        let ((row, column), (text, end)) = next.remove_entry();
        if row < end {
            self.open.insert((row + 1, column), (Rc::clone(&text), end));
        }
        ((row, column) < place).then_some(((row, column), text))
    }
}
