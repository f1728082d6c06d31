//! The counts of one file as bytes, to be kept, sent to another process, or added to others.
//!
//! A record holds the labels as the file has them, before any rule on classes. Numbers take seven
//! bits a byte, and a list starts with its length.

use lrid_read::text::varint;
use lrid_tally::{Value, Values};

#[derive(Default)]
pub struct Record {
    pub has_nulls: bool,
    pub labels: Values,
    pub declared: Option<Values>,
    /// For each key: its values, and the number of each group's.
    pub keys: Vec<(Values, Vec<u32>)>,
    /// For each group: its rows, files or pictures, where that is known.
    pub items: Vec<Option<u64>>,
    /// A group, a label and a count.
    pub pairs: Vec<(u32, u32, i64)>,
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, write: impl Fn(&mut Self, T)) {
        self.number(items.len() as u64);
        items.for_each(|item| write(self, item));
    }

    fn values(&mut self, values: &Values) {
        self.list(values.iter(), |out, value| match value {
            Value::Bytes(bytes) => {
                out.number(bytes.len() as u64 + 1);
                out.0.extend(bytes);
            }
            Value::Null | Value::Integer(_) => out.number(0),
        });
    }
}

struct Parser<'a>(&'a [u8]);

impl<'a> Parser<'a> {
    fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        varint(&mut self.0)?.try_into().ok()
    }

    /// Each item takes a byte or more, so a false length soon runs out of them.
    fn list<T, List: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<List> {
        (0..self.number::<usize>()?).map(|_| read(self)).collect()
    }

    fn values(&mut self) -> Option<Values> {
        self.list(|input| -> Option<Value<'a>> {
            Some(match input.number::<usize>()?.checked_sub(1) {
                Some(length) => Value::Bytes(input.0.split_off(..length)?),
                None => Value::Null,
            })
        })
    }
}

impl Record {
    /// From the rows of each group, and the `items` of the whole file where those are not its rows.
    pub(super) fn set_items(&mut self, rows: &[i64], items: Option<u64>) {
        self.items = match items {
            Some(_) if rows.len() > 1 => vec![None; rows.len()],
            Some(items) => vec![Some(items)],
            None => rows.iter().map(|sum| Some(*sum as u64)).collect(),
        };
        // A picture with no objects has no group of its own.
        for (values, codes) in self.keys.iter_mut().filter(|_| rows.is_empty()) {
            codes.push(values.push(Value::Null, 0));
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(Vec::with_capacity(64));
        out.number(self.has_nulls.into());
        out.values(&self.labels);
        out.list(self.declared.iter(), Writer::values);
        out.list(self.keys.iter(), |out, (values, codes)| {
            out.values(values);
            out.list(codes.iter(), |out, code| out.number((*code).into()));
        });
        out.list(self.items.iter(), |out, items| out.number(items.map_or(0, |items| items + 1)));
        out.list(self.pairs.iter(), |out, &(group, label, count)| {
            for number in [group.into(), label.into(), count as u64] {
                out.number(number);
            }
        });
        out.0
    }

    /// `None` if these are not the bytes of one.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut input = Parser(bytes);
        let record = Self {
            has_nulls: input.number::<u8>()? != 0,
            labels: input.values()?,
            declared: input.list::<_, Vec<_>>(Parser::values)?.pop(),
            keys: input.list(|input| Some((input.values()?, input.list(Parser::number)?)))?,
            items: input.list(|input| Some(input.number::<u64>()?.checked_sub(1)))?,
            pairs: input.list(|input| Some((input.number()?, input.number()?, input.number()?)))?,
        };
        input.0.is_empty().then_some(record)
    }
}
