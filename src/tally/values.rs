//! A list of labels or keys that owns its bytes.

/// A value as it is stored. What it means depends on the type of its column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    Null,
    /// Any value of 1, 2, 4 or 8 bytes, extended by its sign; a boolean is 0 or 1.
    Integer(i64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy)]
enum Stored {
    Null,
    Integer(i64),
    Bytes { start: usize, end: usize },
}

#[derive(Clone, Default)]
pub struct Values {
    stored: Vec<Stored>,
    text: Vec<u8>,
    first_rows: Vec<usize>,
}

impl<'a> FromIterator<Value<'a>> for Values {
    fn from_iter<I: IntoIterator<Item = Value<'a>>>(iter: I) -> Self {
        let mut values = Self::default();
        for value in iter {
            values.push(value, 0);
        }
        values
    }
}

impl Values {
    /// Adds a value that first stands in `row`, and returns its number.
    pub fn push(&mut self, value: Value, row: usize) -> u32 {
        self.stored.push(match value {
            Value::Null => Stored::Null,
            Value::Integer(integer) => Stored::Integer(integer),
            Value::Bytes(bytes) => {
                self.text.extend_from_slice(bytes);
                Stored::Bytes { start: self.text.len() - bytes.len(), end: self.text.len() }
            }
        });
        self.first_rows.push(row);
        (self.stored.len() - 1) as u32
    }

    #[inline]
    pub fn get(&self, code: u32) -> Value<'_> {
        match self.stored.get(code as usize) {
            None | Some(Stored::Null) => Value::Null,
            Some(&Stored::Integer(integer)) => Value::Integer(integer),
            Some(&Stored::Bytes { start, end }) => Value::Bytes(&self.text[start..end]),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> + Clone {
        (0..self.len() as u32).map(|code| self.get(code))
    }

    pub fn len(&self) -> usize {
        self.stored.len()
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }

    /// Where each value first stood, in the column that it was pushed from.
    pub fn first_rows(&self) -> &[usize] {
        &self.first_rows
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }
}
