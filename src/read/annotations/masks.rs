//! A PNG mask, row by row. The class of a pixel is its grey value, its palette index or its colour.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use arrow_array::UInt8Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt8Type};
use arrow_schema::DataType;
use foldhash::HashSet;
use png::{ColorType, DecodeOptions, Decoder, DecodingError, Info};

use super::{Codes, Opening, Summary, push_array, table, typed};
use crate::columns::Types;
use crate::fault::{AnnotationError, Fault, Note, Result};
use crate::limits::{MAX_MASK_PIXELS, MAX_MASK_SIDE, MAX_MASK_VALUES};
use crate::sniff::refused;
use crate::source::Source;
use crate::{Batch, Sink, Table};
use lrid_core::parallel::Stop;
use lrid_store::paths::to_bytes;
use lrid_store::stored::StoredReader;
use lrid_store::tree::parent_and_name;

const BATCH_PIXELS: usize = 1 << 16;
const READ_BYTES: usize = 1 << 15;
/// The first column and row of each pass of an interlaced picture, and the steps across and down.
const PASSES: [[usize; 4]; 7] = [
    [0, 0, 8, 8],
    [4, 0, 8, 8],
    [0, 4, 4, 8],
    [2, 0, 4, 4],
    [0, 2, 2, 4],
    [1, 0, 2, 2],
    [0, 1, 1, 2],
];

type Png = png::Reader<BufReader<StoredReader>>;

#[expect(clippy::needless_pass_by_value, reason = "for map_err")]
fn damaged(error: DecodingError) -> Fault {
    Fault::damaged("PNG", &error)
}

/// The mask of one class, which its folder names. Only the pixels that are set count.
///
/// A picture has a mask in each such folder, and only the first of them `is_item`.
pub fn open_for_class(opening: &Opening, is_item: bool) -> Result<Table> {
    let mut table = open_png(opening, Some(is_item))?;
    let class = parent_and_name(parent_and_name(opening.path).0).1;
    table.columns.add_constant("class", Some(to_bytes(class).to_vec()));
    (table.columns.output, table.columns.variant) = (Some(1), String::new());
    Ok(table)
}

/// Passes on a row for each pixel that is not black.
struct SetPixels<'a> {
    sink: &'a mut dyn Sink,
    /// The bits of a colour that hold its opacity.
    opacity_bits: usize,
}

impl Sink for SetPixels<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        let Batch::Arrow { arrays: [array], .. } = batch else { return Ok(()) };
        let set = if let Some(narrow) = array.as_primitive_opt::<UInt8Type>() {
            narrow.values().iter().filter(|it| **it != 0).count()
        } else {
            let wide = array.as_primitive::<Int64Type>().values();
            wide.iter().filter(|it| **it >> self.opacity_bits != 0).count()
        };
        push_array(array.slice(0, set), self.sink)
    }
}

pub fn open(opening: &Opening) -> Result<Table> {
    open_png(opening, None)
}

/// `of_class` is what [`open_for_class`] is told.
fn open_png(opening: &Opening, of_class: Option<bool>) -> Result<Table> {
    let stored =
        Source::open(opening.stores, opening.path, true, opening.stop)?.stored(opening.stop)?;
    let (bytes, mut file) = (stored.size(), BufReader::with_capacity(READ_BYTES, stored.reader(0)));
    let head = file.fill_buf()?;
    if head.len() >= 4 && !head.starts_with(b"\x89PNG") {
        return refused::check_signature(head).and(Err(AnnotationError::NotPng.into()));
    }
    let mut options = DecodeOptions::default();
    options.set_ignore_checksums(false);
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    let mut decoder = Decoder::new_with_options(file, options);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if width.max(height) > MAX_MASK_SIDE || u64::from(width) * u64::from(height) > MAX_MASK_PIXELS {
        return Err(AnnotationError::LargeMask { width, height }.into());
    }
    let mut png = decoder.read_info().map_err(damaged)?;

    let (kind, depth) = (png.info().color_type, png.info().bit_depth as usize);
    let is_narrow = kind.samples() == 1 && depth <= 8;
    let (target, types) = match kind {
        ColorType::Rgb | ColorType::Rgba => ("colour", Types::Colours { depth }),
        _ => ("value", typed(if is_narrow { DataType::UInt8 } else { DataType::Int64 })),
    };
    let variant = variant_of(png.info());
    let mut table = table(target, types, move |sink, stop| {
        let read = if is_narrow { read_narrow } else { read_wide };
        let opacity_bits = if kind.samples() >= 3 { depth } else { 0 };
        let notes = match of_class {
            Some(_) => read(&mut png, &mut SetPixels { sink, opacity_bits }, stop)?,
            None => read(&mut png, sink, stop)?,
        };
        png.finish().map_err(damaged)?;
        Ok(Summary {
            pictures: of_class.unwrap_or(true).into(),
            bytes,
            notes,
            ..Summary::default()
        })
    });
    table.columns.variant = variant;
    Ok(table)
}

/// Two masks in which this differs may not mean the same by the same number.
fn variant_of(info: &Info) -> String {
    let mut checksum = flate2::Crc::new();
    match (info.color_type, &info.palette) {
        (ColorType::Indexed, Some(palette)) => {
            checksum.update(palette);
            format!("palette {:x}", checksum.sum())
        }
        (ColorType::Rgb | ColorType::Rgba, _) => format!("colour {}", info.bit_depth as u8),
        _ => format!("grey {}", info.bit_depth as u8),
    }
}

/// The pixels in each row as it is stored. A row of small ones is padded to a whole byte.
fn row_widths(info: &Info) -> impl Iterator<Item = usize> + use<> {
    let (width, height) = (info.width as usize, info.height as usize);
    let passes: &[_] = if info.interlaced { &PASSES } else { &[[0, 0, 1, 1]] };
    passes.iter().flat_map(move |&[left, top, across, down]| {
        let width = width.saturating_sub(left).div_ceil(across);
        let rows = if width == 0 { 0 } else { height.saturating_sub(top).div_ceil(down) };
        std::iter::repeat_n(width, rows)
    })
}

/// Pixels of a byte or less.
fn read_narrow(png: &mut Png, sink: &mut dyn Sink, stop: &Stop) -> Result<Vec<Note>> {
    let (depth, mut widths) = (png.info().bit_depth as usize, row_widths(png.info()));
    let room = BATCH_PIXELS + png.info().width as usize + 8;
    let mut pixels = Vec::with_capacity(room);
    while let Some(row) = png.next_row().map_err(damaged)? {
        let end = pixels.len() + widths.next().unwrap_or(0);
        match depth {
            1 => unpack::<8>(row.data(), &mut pixels),
            2 => unpack::<4>(row.data(), &mut pixels),
            4 => unpack::<2>(row.data(), &mut pixels),
            _ => pixels.extend_from_slice(row.data()),
        }
        pixels.truncate(end);
        if pixels.len() >= BATCH_PIXELS {
            let full = std::mem::replace(&mut pixels, Vec::with_capacity(room));
            push_array(Arc::new(UInt8Array::from(full)), sink)?;
            stop.check()?;
        }
    }
    push_array(Arc::new(UInt8Array::from(pixels)), sink).map(|()| Vec::new())
}

fn unpack<const IN_A_BYTE: usize>(row: &[u8], pixels: &mut Vec<u8>) {
    let depth = 8 / IN_A_BYTE;
    let of_byte = |&byte: &u8| -> [u8; IN_A_BYTE] {
        std::array::from_fn(|nth| byte << (nth * depth) >> (8 - depth))
    };
    pixels.extend(row.iter().flat_map(of_byte));
}

/// A colour becomes its four channels in one number. Grey loses its transparency.
fn read_wide(png: &mut Png, sink: &mut dyn Sink, stop: &Stop) -> Result<Vec<Note>> {
    let (kind, depth) = (png.info().color_type, png.info().bit_depth as usize);
    let (opaque, mut has_transparent_grey) = ((1_u64 << depth) - 1, false);
    let (mut codes, mut distinct, mut last) = (Codes::new(sink), HashSet::default(), None);
    while let Some(row) = png.next_row().map_err(damaged)? {
        for pixel in row.data().chunks_exact(kind.samples() * depth / 8) {
            let stored = pixel.iter().fold(0_u64, |sum, &byte| sum << 8 | u64::from(byte));
            let value = match kind {
                ColorType::Rgb => stored << depth | opaque,
                ColorType::GrayscaleAlpha => {
                    has_transparent_grey |= stored & opaque != opaque;
                    stored >> depth
                }
                _ => stored,
            };
            if last.replace(value) != Some(value)
                && distinct.insert(value)
                && distinct.len() > MAX_MASK_VALUES
            {
                return Err(AnnotationError::Photograph.into());
            }
            codes.push(value.cast_signed())?;
        }
        stop.check()?;
    }
    codes.flush()?;
    Ok(has_transparent_grey.then_some(Note::TransparentGrey).into_iter().collect())
}
