//! What `calamine` does not see to in a workbook: checksums, sizes and the totals of tables.

use std::io::{self, BufReader, Read};
use std::ops::RangeInclusive;

use foldhash::HashMap;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use crate::fault::{Fault, Limit, Result};
use crate::formats::zip::Part;
use crate::limits::{MAX_CELL_BYTES, MAX_SHEET_BYTES, MAX_WORKBOOK_SETTINGS};
use crate::source::Stream;
use lrid_core::parallel::Stop;
use lrid_store::problem::Problem;

pub const NAME: &str = "workbook";
/// What a string takes in memory, beside its text.
const STRING_BYTES: usize = 56;
/// The shortest element, `<a/>`.
const ELEMENT_BYTES: usize = 4;
const WINDOW_BYTES: u64 = 1 << 16;
const EVENTS_BETWEEN_CHECKS: usize = 1 << 14;

/// Rows and columns, from 0.
pub type Area = [RangeInclusive<u32>; 2];

type Attributes = HashMap<String, String>;

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase()
}

/// Whether this is the part that lists the sheets.
fn is_index(part: &Part) -> bool {
    lrid_store::archive::zip::is_workbook_index(&part.name)
}

fn fault(error: quick_xml::Error) -> Fault {
    let inner = match &error {
        quick_xml::Error::Io(error) => error.get_ref().and_then(|it| it.downcast_ref::<Problem>()),
        _ => None,
    };
    inner.cloned().map_or_else(|| Fault::damaged(NAME, error), Fault::from)
}

/// Reads every part to its checksum, and returns whether any may have merged cells. A part that is
/// large enough to pass a limit is measured.
pub fn check(parts: &[Part], stop: &Stop) -> Result<bool> {
    let mut may_merge = false;
    for part in parts {
        let name = file_name(&part.name);
        let extension = name.rsplit('.').next();
        let is_settings = is_index(part) || name == "styles.xml" || extension == Some("rels");
        let safe = if is_settings { MAX_WORKBOOK_SETTINGS * ELEMENT_BYTES } else { MAX_CELL_BYTES };
        let mut stream = part.stream()?;
        if part.size > safe as u64 && (is_settings || !part.name.contains("/media/")) {
            (stream, may_merge) = (measured(stream, is_settings, stop)?, true);
        }
        may_merge |= has_word(stream, b"mergeCells", stop)?;
    }
    Ok(may_merge)
}

/// Reads a stream to its end.
fn has_word(mut stream: Stream, word: &[u8], stop: &Stop) -> Result<bool> {
    let (mut window, mut is_found) = (Vec::new(), false);
    while stream.by_ref().take(WINDOW_BYTES).read_to_end(&mut window)? > 0 {
        stop.check()?;
        is_found = is_found || memchr::memmem::find(&window, word).is_some();
        window.drain(..window.len().saturating_sub(word.len()));
    }
    Ok(is_found)
}

/// Returns what is left of a part that is not XML after all.
fn measured(stream: Stream, is_settings: bool, stop: &Stop) -> Result<Stream> {
    let mut xml = Reader::from_reader(BufReader::new(stream.take(MAX_CELL_BYTES as u64)));
    xml.config_mut().check_end_names = false;
    xml.config_mut().allow_unmatched_ends = true;
    let (mut buffer, mut elements, mut shared) = (Vec::new(), 0, 0);
    let (mut is_in_cell, mut is_in_shared) = (false, false);
    for seen in 0.. {
        if seen % EVENTS_BETWEEN_CHECKS == 0 {
            stop.check()?;
        }
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        if xml.get_ref().get_ref().limit() == 0 {
            return Err(Limit::CellBytes.into());
        }
        elements += usize::from(matches!(event, Ok(Event::Start(_) | Event::Empty(_))));
        match event {
            Ok(Event::Start(tag)) if tag.local_name().as_ref() == "c" => is_in_cell = true,
            Ok(Event::End(tag)) if tag.local_name().as_ref() == "c" => is_in_cell = false,
            Ok(Event::Start(tag)) if tag.local_name().as_ref() == "si" => {
                (is_in_shared, shared) = (true, shared + STRING_BYTES);
            }
            Ok(Event::Empty(tag)) if tag.local_name().as_ref() == "si" => shared += STRING_BYTES,
            Ok(Event::End(tag)) if tag.local_name().as_ref() == "si" => is_in_shared = false,
            Ok(Event::Text(_) | Event::CData(_)) if is_in_shared => shared += buffer.len(),
            Ok(Event::GeneralRef(_)) if is_in_shared => shared += 1,
            Err(error @ quick_xml::Error::Io(_)) => return Err(fault(error)),
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
        if shared > MAX_SHEET_BYTES {
            return Err(Limit::SheetBytes.into());
        }
        if is_settings && elements > MAX_WORKBOOK_SETTINGS {
            return Err(Limit::WorkbookSettings.into());
        }
        if !is_in_cell && !is_in_shared && !is_settings {
            xml.get_mut().get_mut().set_limit(MAX_CELL_BYTES as u64);
        }
    }
    Ok(xml.into_inner().into_inner().into_inner())
}

/// The attributes of the first elements named `tag`.
fn elements(part: &Part, tag: &str, most: usize) -> Result<Vec<Attributes>> {
    let mut xml = Reader::from_reader(io::BufReader::new(part.stream()?));
    let (mut buffer, mut found) = (Vec::new(), Vec::new());
    while found.len() < most {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(fault)? {
            Event::Start(it) | Event::Empty(it) if it.local_name().as_ref() == tag => {
                let mut attributes = it.attributes();
                let pairs = attributes.with_checks(false).flatten().filter_map(|attribute| {
                    let value = attribute.normalized_value(XmlVersion::Explicit1_0).ok()?;
                    Some((attribute.key.local_name().as_ref().to_owned(), value.into_owned()))
                });
                found.push(pairs.collect());
            }
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(found)
}

/// For each sheet's name, the cells that its tables declare as totals.
pub fn totals(parts: &[Part]) -> Result<HashMap<String, Vec<Area>>> {
    let mut tables = HashMap::default();
    for part in parts.iter().filter(|part| part.name.contains("tables/")) {
        let area = elements(part, "table", 1)?.first().and_then(totals_of);
        tables.extend(area.map(|area| (file_name(&part.name), area)));
    }
    let mut totals = HashMap::default();
    let Some(index) = parts.iter().find(|part| is_index(part)).filter(|_| !tables.is_empty())
    else {
        return Ok(totals);
    };
    let named: HashMap<_, _> = parts.iter().map(|part| (file_name(&part.name), part)).collect();
    let links = |from: &str| -> Result<HashMap<String, String>> {
        let part = named.get(&format!("{from}.rels"));
        let links = part.map(|part| elements(part, "Relationship", usize::MAX)).transpose()?;
        let link = |it: &Attributes| Some((it.get("Id")?.clone(), file_name(it.get("Target")?)));
        Ok(links.iter().flatten().filter_map(link).collect())
    };
    let files = links(&file_name(&index.name))?;
    for sheet in elements(index, "sheet", usize::MAX)? {
        if let (Some(name), Some(file)) =
            (sheet.get("name"), sheet.get("id").and_then(|id| files.get(id)))
        {
            let areas = links(file)?.values().filter_map(|it| tables.remove(it)).collect();
            totals.insert(name.clone(), areas);
        }
    }
    Ok(totals)
}

fn totals_of(table: &Attributes) -> Option<Area> {
    let above = table.get("totalsRowCount")?.parse::<u32>().ok()?.checked_sub(1)?;
    let (first, last) = table.get("ref")?.split_once(':')?;
    let ((_, left), (bottom, right)) = (position(first)?, position(last)?);
    Some([bottom.checked_sub(above)?..=bottom, left..=right])
}

/// The row and the column of `B7`.
fn position(cell: &str) -> Option<(u32, u32)> {
    let cell = cell.replace('$', "");
    let (letters, digits) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    let add = |sum: u32, letter: char| {
        sum.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
    };
    let column = letters.chars().try_fold(0, add)?;
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

/// `B7`, from a row and a column that count from 0.
pub fn cell_name(row: u32, column: u32) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<_> = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), u64::from(row) + 1)
}
