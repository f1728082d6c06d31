//! The form in which jobs and their counts travel, to a cache or between processes.
//!
//! A number takes seven bits a byte, and a list starts with its length.

use lrid_read::text::varint;

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut number = number.into();
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.number(bytes.as_ref().len() as u64);
        self.0.extend(bytes.as_ref());
    }

    /// An `Option` is a list too.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        write: impl Fn(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.number(items.len() as u64);
        items.for_each(|item| write(self, item));
    }
}

/// Each method gives `None` where the bytes are not what a [`Writer`] wrote.
pub struct Parser<'a>(pub &'a [u8]);

impl<'a> Parser<'a> {
    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        varint(&mut self.0)?.try_into().ok()
    }

    pub fn signed(&mut self) -> Option<i64> {
        self.number().map(u64::cast_signed)
    }

    pub fn flag(&mut self) -> Option<bool> {
        Some(self.number::<u8>()? != 0)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?.to_vec()).ok()
    }

    /// Each item takes a byte or more, so a false length soon runs out of them.
    pub fn list<T, List: FromIterator<T>>(
        &mut self,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<List> {
        (0..self.number::<usize>()?).map(|_| read(self)).collect()
    }

    #[expect(clippy::option_option, reason = "the outer one is for damage, as everywhere here")]
    pub fn option<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Option<T>> {
        Some(self.list::<_, Vec<_>>(read)?.pop())
    }
}
