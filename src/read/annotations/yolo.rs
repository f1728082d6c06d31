//! YOLO: a file for each picture, with a line for each object. A line is the code of a class, and
//! then the numbers of a box, a polygon, a pose or an oriented box.
//!
//! As in Ultralytics' trainer, identical lines are one object, and a picture with coordinates
//! outside itself is left out.

use std::ops::Range;

use arrow_schema::DataType;
use foldhash::HashSet;

use super::bundle::Bundle;
use super::{Codes, Opening, Summary, table, typed, whole_number};
use crate::Table;
use crate::fault::{AnnotationError, Fault, Note, Result};
use crate::text::{lines, parse_number, shown};

const BOX_NUMBERS: usize = 4;
/// How far a coordinate may lie outside the picture.
const TOLERANCE: f32 = 0.01;

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(opening: &Opening) -> Result<Table> {
    let bundle = Bundle::new(opening);
    Ok(table("class", typed(DataType::Int64), move |sink, stop| -> Result<Summary> {
        let (mut codes, declared) = (Codes::new(sink), bundle.annotated.codes.as_deref());
        let (mut objects, mut has_repeats, mut left_out) = (Vec::new(), false, 0);
        let mut summary = bundle.read(stop, |name, text| {
            objects.clear();
            let mut is_inside = true;
            for (at, line) in lines(text) {
                let (code, shape) =
                    object_of(line, declared).map_err(|it| Fault::on_line(text, at, it))?;
                is_inside &= are_fractions(shape) || lies_inside(&numbers(shape));
                let start = shape.as_ptr().addr() - text.as_ptr().addr();
                let first = words(shape).next().map_or(0, |word| number(word).to_bits());
                objects.push(Object { code, first, shape: start..start + shape.len() });
            }
            if !is_inside {
                left_out += 1;
                return Ok(());
            }
            codes.start_item(name)?;
            objects.sort_unstable_by_key(|object| (object.code, object.first));
            for alike in objects.chunk_by(|a, b| (a.code, a.first) == (b.code, b.first)) {
                let distinct = if alike.len() == 1 { 1 } else { count_distinct(alike, text) };
                has_repeats |= distinct < alike.len();
                (0..distinct).try_for_each(|_| codes.push(alike[0].code))?;
            }
            Ok(())
        })?;
        summary.pictures -= left_out;
        summary.notes.extend(has_repeats.then_some(Note::RepeatedObjects));
        summary.notes.extend((left_out > 0).then_some(Note::OutsideThePicture));
        codes.flush().map(|()| summary)
    }))
}

/// Its first number tells nearly every object from the others, so the rest is seldom parsed.
struct Object {
    code: i64,
    first: u32,
    shape: Range<usize>,
}

fn count_distinct(objects: &[Object], text: &[u8]) -> usize {
    let bits =
        |it: &Object| words(&text[it.shape.clone()]).map(|it| number(it).to_bits()).collect();
    objects.iter().map(bits).collect::<HashSet<Vec<_>>>().len()
}

fn words(shape: &[u8]) -> impl Iterator<Item = &[u8]> {
    shape.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty())
}

/// In the precision that the trainer compares them in.
fn number(word: &[u8]) -> f32 {
    parse_number(word).unwrap_or(f64::NAN) as f32
}

fn numbers(shape: &[u8]) -> Vec<f32> {
    words(shape).map(number).collect()
}

/// Whether each number is written as `0.` and digits, as nearly all are.
fn are_fractions(shape: &[u8]) -> bool {
    let fits = |it: &[u8]| !is_blank(it[0]) | ((it[1] == b'0') & (it[2] == b'.'));
    shape.windows(3).fold(true, |all, it| all & fits(it))
        && !shape[shape.len() - 2..].iter().any(|&byte| is_blank(byte))
        && memchr::memchr2(b'e', b'E', shape).is_none()
}

/// The trainer's test: of a box, of a pose, or of the box around a polygon.
fn lies_inside(numbers: &[f32]) -> bool {
    let (first, points) = numbers.split_at(BOX_NUMBERS);
    let is_pose =
        points.len() % 3 == 0 && points.chunks(3).all(|it| [0.0, 1.0, 2.0].contains(&it[2]));
    let is_share = |it: &f32| (-TOLERANCE..=1.0 + TOLERANCE).contains(it);
    if is_pose || numbers.len() % 2 == 1 {
        let mut points = points.chunks_exact(3).flat_map(|point| &point[..2]);
        return first.iter().all(is_share) && first[2].min(first[3]) >= 0.0 && points.all(is_share);
    }
    (0..2).all(|axis| {
        let along = numbers[axis..].iter().step_by(2).copied();
        let (low, high) = (along.clone().fold(f32::MAX, f32::min), along.fold(f32::MIN, f32::max));
        is_share(&f32::midpoint(low, high)) && is_share(&(high - low))
    })
}

/// The code of its class, and the rest of the line.
fn object_of<'a>(
    line: &'a [u8],
    declared: Option<&[i64]>,
) -> std::result::Result<(i64, &'a [u8]), AnnotationError> {
    let (class, shape) = line.split_at(line.iter().position(|&it| is_blank(it)).unwrap_or(0));
    let code = whole_number(class).filter(|code| *code >= 0 && is_shape(shape));
    let code = code.ok_or_else(|| AnnotationError::NotObject(shown(line)))?;
    match declared {
        // Nearly always they count from 0.
        Some(all) if all.get(code as usize) != Some(&code) && all.binary_search(&code).is_err() => {
            Err(AnnotationError::UnnamedClass { code, declared: all.len() })
        }
        _ => Ok((code, shape)),
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

/// Whether this has enough words, and only the characters of numbers.
fn is_shape(text: &[u8]) -> bool {
    let fits = |byte: u8| {
        let is_mark = (byte == b'.') | (byte == b'-') | (byte == b'+') | (byte | 0x20 == b'e');
        byte.is_ascii_digit() | is_mark | is_blank(byte)
    };
    let starts = text.iter().zip(text.get(1..).unwrap_or_default());
    let words = starts.fold(0_u32, |sum, (&a, &b)| sum + u32::from(is_blank(a) & !is_blank(b)));
    words as usize >= BOX_NUMBERS && text.iter().fold(true, |all, &byte| all & fits(byte))
}
