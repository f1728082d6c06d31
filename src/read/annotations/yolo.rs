//! YOLO: a file for each picture, with a line for each object. A line is the code of a class, and
//! then the numbers of a box, a polygon, a pose or an oriented box.

use arrow_schema::DataType;

use super::bundle::Bundle;
use super::{Codes, Opening, Summary, table, typed, whole_number};
use crate::Table;
use crate::fault::{Fault, Misfit, Result};
use crate::text::{lines, shown};

const BOX_NUMBERS: usize = 4;

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(opening: &Opening) -> Result<Table> {
    let bundle = Bundle::new(opening);
    Ok(table("class", typed(DataType::Int64), move |sink, stop| -> Result<Summary> {
        let (mut codes, declared) = (Codes::new(sink), bundle.annotated.codes.as_deref());
        let summary = bundle.read(stop, |text| {
            for (at, line) in lines(text) {
                codes.push(class_of(line, declared).map_err(|it| Fault::on_line(text, at, it))?)?;
            }
            Ok(())
        })?;
        codes.flush().map(|()| summary)
    }))
}

fn class_of(line: &[u8], declared: Option<&[i64]>) -> std::result::Result<i64, Misfit> {
    let (class, shape) = line.split_at(line.iter().position(|&it| is_blank(it)).unwrap_or(0));
    let code = whole_number(class).filter(|code| *code >= 0 && is_shape(shape));
    let code = code.ok_or_else(|| Misfit::NotObject(shown(line)))?;
    match declared {
        // Nearly always they count from 0.
        Some(all) if all.get(code as usize) != Some(&code) && all.binary_search(&code).is_err() => {
            Err(Misfit::UnnamedClass { code, declared: all.len() })
        }
        _ => Ok(code),
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

/// Whether this has enough words, and only the characters of numbers. Their values do not matter.
fn is_shape(text: &[u8]) -> bool {
    let fits = |byte: u8| {
        let is_mark = (byte == b'.') | (byte == b'-') | (byte == b'+') | (byte | 0x20 == b'e');
        byte.is_ascii_digit() | is_mark | is_blank(byte)
    };
    let starts = text.iter().zip(text.get(1..).unwrap_or_default());
    let words = starts.fold(0_u32, |sum, (&a, &b)| sum + u32::from(is_blank(a) & !is_blank(b)));
    words as usize >= BOX_NUMBERS && text.iter().fold(true, |all, &byte| all & fits(byte))
}
