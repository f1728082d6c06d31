//! Stored values as text, and the form in which two labels are the same or not.

use std::borrow::Cow;
use std::io::Write;

use arrow_array::timezone::Tz;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, TimeUnit};
use caseless::Caseless;
use chrono::{DateTime, NaiveTime};
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::columns::{Types, label_field};
use super::text::is_gap;
use crate::nested::json_text::{member, unquoted};
use crate::text::decode;
use lrid_tally::column::{Chunk, Column};
use lrid_tally::{Value, Values, numbered};

const SECONDS_A_DAY: i64 = 86_400;

/// How a spelled value compares with others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Nature {
    /// Trimmed, and in Unicode NFC.
    Text,
    /// A number or a truth value, which is equal to others by its [`Exact`] value.
    Typed,
    /// Byte for byte.
    Binary,
}

/// The exact value of a typed label: 1, 1.0 and true are one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exact {
    Whole(i128),
    Float(u64),
}

impl Exact {
    pub fn of(spelled: &[u8]) -> Option<Self> {
        let text = str::from_utf8(spelled).ok()?;
        if let Some(truth) = ["false", "true"].iter().position(|it| it.eq_ignore_ascii_case(text)) {
            return Some(Self::Whole(truth as i128));
        }
        let whole = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|it| it == b'0'));
        let whole = whole.map_or(text, |(whole, _)| whole);
        // Digits too many for an integer would round to a float that others share.
        if whole.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit()) {
            return whole.parse().ok().map(Self::Whole);
        }
        let float: f64 = text.parse().ok().filter(|float: &f64| !float.is_nan())?;
        let is_whole = float.fract() == 0.0 && float.abs() < i128::MAX as f64;
        Some(if is_whole { Self::Whole(float as i128) } else { Self::Float(float.to_bits()) })
    }
}

/// Trimmed, in NFC and, with `fold`, without case. Bytes that are not UTF-8 stay as they are.
pub fn compared(text: &[u8], nature: Nature, fold: bool) -> Cow<'_, [u8]> {
    // There may be a million keys, and most are as plain as this.
    if !fold && text.iter().all(u8::is_ascii_graphic) {
        return text.into();
    }
    let is_padding =
        |c: char| nature != Nature::Binary && (c.is_whitespace() || matches!(c, '\x1c'..='\x1f'));
    let start = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = &text[start.len() - start.trim_start_matches(is_padding).len()..];
    let last = text.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let end = last.map_or("", |chunk| chunk.valid());
    let text = &text[..text.len() - (end.len() - end.trim_end_matches(is_padding).len())];
    if !fold && (text.is_ascii() || nature == Nature::Binary) {
        return text.into();
    }
    let mut form = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let composed = chunk.valid().nfc();
        let valid: String =
            if fold { composed.default_case_fold().nfc().collect() } else { composed.collect() };
        form.extend([valid.as_bytes(), chunk.invalid()].concat());
    }
    form.into()
}

/// A label without what does not change its meaning: case, runs of spaces, quotes and a last stop.
pub fn bare(label: &[u8]) -> Vec<u8> {
    let is_invisible = |c: &char| matches!(c, '\0' | '\u{200b}'..='\u{200d}' | '\u{feff}');
    let text = decode(label).replace('\u{2019}', "'");
    let text = text.strip_prefix(['\'', '"']).unwrap_or(&text).trim_end_matches(['\'', '"', '.']);
    // A terminal's colours, as in `ESC[31m`.
    let mut parts = text.split("\x1b[");
    let first = parts.next().into_iter();
    let text = first.chain(parts.map(|it| it.split_once('m').map_or(it, |(_, rest)| rest)));
    let plain = text.flat_map(str::chars).filter(|c| !is_invisible(c)).nfkc().default_case_fold();
    let plain = plain.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    // Marks alone, as among parts of speech, are all that there is to such a label.
    if plain.is_empty() { label.to_vec() } else { plain.into_bytes() }
}

/// A value as text. `None` is a null.
pub type Spelled<'a> = Option<(Nature, &'a [u8])>;

/// Visits the spelling of each distinct value of a column.
pub fn spell(values: &Values, types: &Types, column: usize, mut visit: impl FnMut(Spelled)) {
    match types {
        Types::Json => spell_json(values, visit),
        Types::Colours { depth } => values.iter().for_each(|value| match value {
            Value::Integer(rgba) => visit(Some((Nature::Text, colour(rgba, *depth).as_bytes()))),
            Value::Null | Value::Bytes(_) => visit(None),
        }),
        Types::Arrow(fields) if column < fields.len() => {
            spell_arrow(values, label_field(&fields[column]), visit);
        }
        _ => {
            values.iter().for_each(|value| visit(bytes_of(value).map(|text| (Nature::Text, text))));
        }
    }
}

/// Visits the text of each row, empty for a null, and returns whether the array has one for each.
pub fn spell_rows(array: &ArrayRef, field: &Field, mut visit: impl FnMut(&[u8])) -> bool {
    let data = array.to_data();
    let Some(chunk) = Chunk::of_arrow(&data) else {
        return false;
    };
    let ((values, codes), mut texts) = (numbered(&Column::new(vec![chunk])), Vec::new());
    spell_arrow(&values, field, |text| texts.push(text.map_or(Vec::new(), |it| it.1.to_vec())));
    for code in codes {
        visit(&texts[code as usize]);
    }
    true
}

/// As CSS writes it: the opacity follows only where it is not full.
fn colour(rgba: i64, depth: usize) -> String {
    let text = format!("#{rgba:0depth$x}");
    text.strip_suffix(&"f".repeat(depth / 4)).unwrap_or(&text).to_owned()
}

fn bytes_of(value: Value<'_>) -> Option<&[u8]> {
    match value {
        Value::Bytes(bytes) => Some(bytes),
        Value::Null | Value::Integer(_) => None,
    }
}

/// A column has one type, as a table library reads it: beside text, a number is text too. Without
/// text, values that are equal take the shortest of their spellings.
fn spell_json(values: &Values, mut visit: impl FnMut(Spelled)) {
    let written = || values.iter().map(|value| bytes_of(value).filter(|json| *json != b"NaN"));
    let is_string = |json: &[u8]| json.starts_with(b"\"");
    let has_text = written().flatten().any(|json| is_string(json) && !is_gap(&unquoted(json)));
    let mut shortest = HashMap::<Exact, &[u8]>::default();
    for json in written().flatten().filter(|_| !has_text) {
        if let Some(known) = Exact::of(json).map(|exact| shortest.entry(exact).or_insert(json)) {
            *known = (known.len(), *known).min((json.len(), json)).1;
        }
    }
    for json in written() {
        let typed = json.and_then(Exact::of).and_then(|exact| shortest.get(&exact));
        match (json, typed) {
            (_, Some(spelling)) => visit(Some((Nature::Typed, spelling))),
            (Some(json), None) => visit(Some((Nature::Text, &unquoted(json)))),
            (None, None) => visit(None),
        }
    }
}

/// As polars casts them to text.
fn spell_arrow(values: &Values, field: &Field, mut visit: impl FnMut(Spelled)) {
    let kind = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    };
    let (period, mut text) = (period_of(field), Vec::new());
    let zone = match kind {
        DataType::Timestamp(_, Some(zone)) => zone.parse().or_else(|_| "+00:00".parse()).ok(),
        _ => None,
    };
    for value in values.iter() {
        text.clear();
        let nature = match value {
            Value::Null => None,
            Value::Bytes(bytes)
                if matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View) =>
            {
                visit(Some((Nature::Text, bytes)));
                continue;
            }
            Value::Bytes(bytes) => {
                let Some(decimal) = wide_decimal(bytes, kind) else {
                    visit(Some((Nature::Binary, bytes)));
                    continue;
                };
                text.extend(decimal.bytes());
                Some(Nature::Typed)
            }
            Value::Integer(stored) => match time(stored, kind, zone, period) {
                Some(time) => {
                    text.extend(time.bytes());
                    Some(Nature::Text)
                }
                None => number(stored, kind, &mut text),
            },
        };
        visit(nature.map(|nature| (nature, &text[..])));
    }
}

fn wide_decimal(bytes: &[u8], kind: &DataType) -> Option<String> {
    let (digits, scale) = match kind {
        DataType::Decimal128(_, scale) => {
            (i128::from_ne_bytes(bytes.try_into().ok()?).to_string(), scale)
        }
        DataType::Decimal256(_, scale) => {
            (arrow_buffer::i256::from_le_bytes(bytes.try_into().ok()?).to_string(), scale)
        }
        _ => return None,
    };
    Some(arrow_data::decimal::format_decimal_str(&digits, digits.len(), *scale))
}

/// `None` for NaN, which is missing.
fn number(stored: i64, kind: &DataType, text: &mut Vec<u8>) -> Option<Nature> {
    // Adding zero makes -0.0 into 0.0.
    let single =
        |float: f32| (!float.is_nan()).then(|| zmij::Buffer::new().format(float + 0.0).to_owned());
    let width = kind.primitive_width().unwrap_or(8).min(8);
    // Writing to memory cannot fail.
    let _ = match kind {
        DataType::Boolean => write!(text, "{}", stored != 0),
        DataType::Float16 => {
            write!(text, "{}", single(half::f16::from_bits(stored as u16).into())?)
        }
        DataType::Float32 => write!(text, "{}", single(f32::from_bits(stored as u32))?),
        DataType::Float64 => {
            let float = Some(f64::from_bits(stored as u64)).filter(|float| !float.is_nan())?;
            text.write_all(zmij::Buffer::new().format(float + 0.0).as_bytes())
        }
        DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) => {
            write!(text, "{}", arrow_data::decimal::format_decimal(stored, *scale))
        }
        DataType::FixedSizeBinary(width) => {
            text.extend(stored.to_le_bytes().iter().take(*width as usize));
            return Some(Nature::Binary);
        }
        _ if kind.is_unsigned_integer() => {
            write!(text, "{}", stored as u64 & u64::MAX >> (64 - 8 * width))
        }
        _ => write!(text, "{stored}"),
    };
    Some(Nature::Typed)
}

/// The letter of the frequency of a pandas Period, if its periods follow the calendar.
fn period_of(field: &Field) -> Option<u8> {
    field.extension_type_name().filter(|name| *name == "pandas.period")?;
    match &*unquoted(member(field.extension_type_metadata()?.as_bytes(), &["freq"])?) {
        frequency @ (b"D" | b"M" | b"Q-DEC" | b"Y-DEC" | b"A-DEC") => Some(frequency[0]),
        _ => None,
    }
}

/// `None` for what is no time, or lies outside the calendar.
fn time(stored: i64, kind: &DataType, zone: Option<Tz>, period: Option<u8>) -> Option<String> {
    let day = |days: i64| {
        Some(
            DateTime::from_timestamp(days.checked_mul(SECONDS_A_DAY)?, 0)?.date_naive().to_string(),
        )
    };
    let digits = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    };
    let split = |ticks: i64, digits: u32| {
        let second = 10_i64.pow(digits);
        (ticks.div_euclid(second), (ticks.rem_euclid(second) * 10_i64.pow(9 - digits)) as u32)
    };
    let moment = |digits: u32| {
        let (seconds, nanos) = split(stored, digits);
        let (utc, digits) = (DateTime::from_timestamp(seconds, nanos)?, digits.max(3));
        let pattern = format!("%Y-%m-%d %H:%M:%S%.{digits}f");
        Some(match zone {
            Some(zone) => utc.with_timezone(&zone).format(&(pattern + "%:z")).to_string(),
            None => utc.format(&pattern).to_string(),
        })
    };
    let year = |each: i64| stored.div_euclid(each).saturating_add(1970);
    match (kind, period) {
        (DataType::Date32, _) | (_, Some(b'D')) => day(stored),
        (_, Some(b'M')) => Some(format!("{}-{:02}", year(12), stored.rem_euclid(12) + 1)),
        (_, Some(b'Q')) => Some(format!("{}Q{}", year(4), stored.rem_euclid(4) + 1)),
        (_, Some(_)) => Some(year(1).to_string()),
        (DataType::Date64, _) => moment(3),
        (DataType::Timestamp(unit, _), _) => moment(digits(unit)),
        (DataType::Time32(unit) | DataType::Time64(unit), _) => {
            let (seconds, nanos) = split(stored, digits(unit));
            Some(
                NaiveTime::from_num_seconds_from_midnight_opt(seconds.try_into().ok()?, nanos)?
                    .to_string(),
            )
        }
        (DataType::Duration(unit), _) => {
            let (seconds, nanos) = split(stored.checked_abs()?, digits(unit));
            Some(duration(stored < 0, seconds, nanos))
        }
        _ => None,
    }
}

/// In the form of ISO 8601: `P2DT1H1.5S`.
fn duration(is_negative: bool, seconds: i64, nanos: u32) -> String {
    let part = |count: i64, unit| if count > 0 { format!("{count}{unit}") } else { String::new() };
    let days = part(seconds / SECONDS_A_DAY, "D");
    let mut time = part(seconds / 3600 % 24, "H") + &part(seconds / 60 % 60, "M");
    if seconds % 60 > 0 || nanos > 0 || seconds == 0 {
        let number = format!("{}.{nanos:09}", seconds % 60);
        time = time + number.trim_end_matches('0').trim_end_matches('.') + "S";
    }
    let (sign, mark) = (if is_negative { "-" } else { "" }, if time.is_empty() { "" } else { "T" });
    format!("{sign}P{days}{mark}{time}")
}
