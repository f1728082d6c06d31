//! Labels and keys in the one form that all formats share: text, with marks of its nature.
//!
//! A file's distinct values are spelled when it is whole. Those of a run are compared and sorted
//! once, when a batch of files is done.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::dataset::COLOUR;
use lrid_read::columns::{Columns, Declared, Types};
use lrid_read::fault::{Cause, Result};
use lrid_read::request::Request;
use lrid_read::spelling::{Exact, Nature, compared, spell};
use lrid_read::text::{number_of, shown};
use lrid_tally::{Value, Values};

/// A number or a truth value, which is found by its value as well as by its text.
pub const TYPED: u8 = 1;
pub const BINARY: u8 = 2;
/// Its file declares it.
pub const DECLARED: u8 = 4;
/// A code, whose name follows it after [`NAME_MARK`].
const NAMED: u8 = 8;
pub const NOT_UTF8: u8 = 16;
/// Text from a place that has a null of its own, so that `NA` is a label like any other.
pub const VERBATIM: u8 = 32;
const NAME_MARK: u8 = b'=';

/// Spells values, each after a byte of marks.
#[derive(Default)]
struct Speller {
    values: Values,
    buffer: Vec<u8>,
}

impl Speller {
    fn push(&mut self, marks: u8, text: &[u8], name: Option<&str>) {
        self.buffer.clear();
        self.buffer.push(marks | name.map_or(0, |_| NAMED | DECLARED));
        self.buffer.extend(text);
        if let Some(name) = name {
            self.buffer.push(NAME_MARK);
            self.buffer.extend(name.bytes());
        }
        self.values.push(Value::Bytes(&self.buffer), 0);
    }
}

fn marks_of(nature: Nature) -> u8 {
    match nature {
        Nature::Text => 0,
        Nature::Typed => TYPED,
        Nature::Binary => BINARY,
    }
}

/// The distinct values of a column of a file, spelled.
pub(super) fn spelled(
    values: &Values,
    columns: &Columns,
    column: usize,
    is_label: bool,
    request: &Request,
) -> Result<Values> {
    let declared = columns.declared.get(&column).filter(|_| is_label);
    let form = |text| compared(text, Nature::Text, request.ignore_case);
    let levels: HashSet<_> = match declared {
        Some(Declared::Labels(levels)) => levels.iter().map(|level| form(level)).collect(),
        _ => HashSet::default(),
    };
    let (mut speller, mut lossy) = (Speller::default(), None);
    let types = if columns.constant.contains_key(&column) { &Types::Text } else { &columns.types };
    spell(values, types, column, |spelled| match (spelled, declared) {
        (None, _) | (Some((_, [b'-', ..])), Some(Declared::Names(_))) => {
            speller.values.push(Value::Null, 0);
        }
        (Some((_, code)), Some(Declared::Names(names))) => {
            let name = number_of(code)
                .filter(|code| *code >= 0.0)
                .and_then(|code| names.get(code as usize));
            speller.push(TYPED, code, name.map(String::as_str));
        }
        (Some((_, code)), Some(Declared::Codes(names))) => {
            let number = str::from_utf8(code).ok().and_then(|code| code.parse::<i64>().ok());
            let at = number.and_then(|code| names.binary_search_by_key(&code, |it| it.0).ok());
            speller.push(TYPED, code, at.map(|at| names[at].1.as_str()));
        }
        (Some((nature, text)), _) => {
            let is_declared = !levels.is_empty()
                && levels.contains(&*compared(text, Nature::Text, request.ignore_case));
            if request.encoding.is_some()
                && memchr::memmem::find(text, "\u{fffd}".as_bytes()).is_some()
            {
                lossy.get_or_insert_with(|| shown(text));
            }
            let is_verbatim = is_label && nature == Nature::Text && !matches!(types, Types::Text);
            let marks = if is_declared { DECLARED } else { VERBATIM * u8::from(is_verbatim) };
            speller.push(marks_of(nature) | marks, text, None);
        }
    });
    match (lossy, request.encoding) {
        (Some(text), Some(encoding)) => {
            Err(Cause::WrongEncoding { text, encoding: encoding.name() }.into())
        }
        _ => Ok(speller.values),
    }
}

/// The classes that a file declares for a column, spelled as its labels are.
pub(super) fn spelled_levels(columns: &Columns, column: usize) -> Option<Values> {
    let mut speller = Speller::default();
    match columns.declared.get(&column)? {
        Declared::Labels(levels) => {
            let marks = if columns.is_typed(column) { TYPED } else { 0 };
            for level in levels {
                speller.push(marks | DECLARED, level, None);
            }
        }
        Declared::Names(names) => return Some(named_codes((0..).zip(names))),
        Declared::Codes(names) => return Some(named_codes(names.iter().map(|it| (it.0, &it.1)))),
    }
    Some(speller.values)
}

/// Codes, each with its name.
pub(super) fn named_codes<'a>(names: impl Iterator<Item = (i64, &'a String)>) -> Values {
    let mut speller = Speller::default();
    for (code, name) in names {
        if code >> 24 == COLOUR >> 24 {
            speller.push(0, format!("#{:06x}", code ^ COLOUR).as_bytes(), Some(name));
        } else {
            speller.push(TYPED, code.to_string().as_bytes(), Some(name));
        }
    }
    speller.values
}

/// The same values, with its name in place of each code that has one.
pub(super) fn by_names(values: &Values) -> Values {
    let mut speller = Speller::default();
    for value in values.iter() {
        match Spelling::of(value, false).and_then(|label| label.name) {
            Some(name) => speller.push(DECLARED, name, None),
            None => drop(speller.values.push(value, 0)),
        }
    }
    speller.values
}

/// Plain text, as a value of a run's tally.
pub(super) fn spelled_text(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&[0], text.as_ref()].concat()
}

/// One label or key, as it is compared.
#[derive(Clone, PartialEq)]
pub struct Spelling<'a> {
    pub text: Cow<'a, [u8]>,
    pub marks: u8,
    pub name: Option<&'a [u8]>,
}

impl<'a> Spelling<'a> {
    /// The text that it shares with the same label of another file: a typed 1.0 or true is `1`.
    pub fn identity(&self) -> Cow<'_, [u8]> {
        match (self.marks & TYPED != 0).then(|| Exact::of(&self.text)).flatten() {
            Some(Exact::Whole(whole)) => whole.to_string().into_bytes().into(),
            Some(Exact::Float(bits)) => f64::from_bits(bits).to_string().into_bytes().into(),
            None => Cow::Borrowed(&self.text),
        }
    }

    /// `None` for a null.
    pub(super) fn of(value: Value<'a>, fold: bool) -> Option<Self> {
        let Value::Bytes(&[marks, ref text @ ..]) = value else {
            return None;
        };
        let mark = (marks & NAMED != 0).then(|| memchr::memchr(NAME_MARK, text)).flatten();
        let (text, name) = mark.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
        if marks & TYPED != 0 {
            return Some(Self { text: text.into(), marks, name });
        }
        let nature = if marks & BINARY == 0 { Nature::Text } else { Nature::Binary };
        let is_utf8 = nature == Nature::Binary || str::from_utf8(text).is_ok();
        let marks = marks | if is_utf8 { 0 } else { NOT_UTF8 };
        Some(Self { text: compared(text, nature, fold), marks, name })
    }
}

/// The distinct labels or keys of a batch of files: numbers by their value, and then text.
pub struct Spellings {
    fold: bool,
    /// For each, a value of the tally that spells it.
    pub codes: Vec<u32>,
    /// For each, its value; infinite for text.
    pub numbers: Vec<f64>,
    /// For each value of the tally, its position here. A null comes after them all.
    pub positions: Vec<u32>,
}

impl Spellings {
    pub(super) fn of_labels(values: &Values, fold: bool) -> Self {
        Self::sorted(
            &values.iter().map(|value| Spelling::of(value, fold)).collect::<Vec<_>>(),
            fold,
        )
    }

    /// Keys are told apart by their text alone, and an empty one is null.
    pub(super) fn of_keys(values: &Values) -> Self {
        let key = |value| Spelling::of(value, false).filter(|key| !key.text.is_empty());
        let keys: Vec<_> =
            values.iter().map(|it| Some(Spelling { marks: 0, ..key(it)? })).collect();
        Self::sorted(&keys, false)
    }

    fn sorted(spellings: &[Option<Spelling>], fold: bool) -> Self {
        // Most comparisons are settled by the number and the first bytes, without a look at the text.
        let rank = |(spelling, code): (&Option<Spelling>, u32)| {
            let (text, mut start) = (&spelling.as_ref()?.text, [0; 8]);
            start.iter_mut().zip(text.iter()).for_each(|(slot, byte)| *slot = *byte);
            Some((number_of(text).unwrap_or(f64::INFINITY) + 0.0, u64::from_be_bytes(start), code))
        };
        let mut order: Vec<_> = spellings.iter().zip(0..).filter_map(rank).collect();
        let whole =
            |code: u32| spellings[code as usize].as_ref().map(|it| (&it.text, it.marks, it.name));
        let compare = |one: &(f64, u64, u32), other: &(f64, u64, u32)| {
            one.0
                .total_cmp(&other.0)
                .then(one.1.cmp(&other.1))
                .then_with(|| whole(one.2).cmp(&whole(other.2)))
        };
        order.sort_unstable_by(compare);
        let (mut codes, mut numbers) = (Vec::new(), Vec::new());
        let mut positions = vec![u32::MAX; spellings.len()];
        for same in order.chunk_by(|one, other| compare(one, other).is_eq()) {
            for (.., code) in same {
                positions[*code as usize] = codes.len() as u32;
            }
            codes.push(same[0].2);
            numbers.push(same[0].0);
        }
        for position in &mut positions {
            *position = (*position).min(codes.len() as u32);
        }
        Self { fold, codes, numbers, positions }
    }

    /// `values` are those that these were made from.
    pub fn iter<'a>(&'a self, values: &'a Values) -> impl Iterator<Item = Spelling<'a>> {
        // The values lie in another order, and many reads at once wait for memory only once.
        let fetch = |codes: &[u32]| codes.iter().map(|code| values.get(*code)).collect::<Vec<_>>();
        self.codes.chunks(256).flat_map(fetch).filter_map(|value| Spelling::of(value, self.fold))
    }

    /// For each, the position of the first of `wanted` that it is: by its text, else by its value,
    /// else by its name. `wanted` must be in their compared form.
    pub fn find(&self, values: &Values, wanted: &[Vec<u8>]) -> Vec<i64> {
        let numbered =
            || wanted.iter().enumerate().map(|(nth, text)| (&text[..], nth as i64)).rev();
        let texts: HashMap<_, _> = numbered().collect();
        let exacts: HashMap<_, _> =
            numbered().filter_map(|(text, nth)| Some((Exact::of(text)?, nth))).collect();
        let find = |label: Spelling| {
            let is_typed = label.marks & TYPED != 0 && !exacts.is_empty();
            let by_value = || exacts.get(&is_typed.then(|| Exact::of(&label.text))??);
            let by_name = || texts.get(&*compared(label.name?, Nature::Text, self.fold));
            *texts.get(&*label.text).or_else(by_value).or_else(by_name).unwrap_or(&-1)
        };
        self.iter(values).map(find).collect()
    }
}
