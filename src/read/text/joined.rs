//! Cells that join several labels, as in `a;b` or `['a', 'b']`.

use crate::text::trim;

/// How the cells of a column join several labels.
#[derive(Debug, Clone, Copy)]
pub struct Joined {
    pub column: usize,
    pub separator: u8,
    /// Whether the format itself says so. An empty cell then has no labels, and is not missing.
    pub is_format: bool,
}

impl Joined {
    /// The labels of a format that has them in its first column.
    pub fn first(separator: u8) -> Self {
        Self { column: 0, separator, is_format: true }
    }

    /// Visits the labels of a cell, which a program may have printed as a list: `['a', 'b']`.
    pub fn split<'a>(self, cell: &'a [u8], mut visit: impl FnMut(&'a [u8])) {
        let inner = bracketed(cell).filter(|_| !self.is_format);
        let mut rest = trim(inner.unwrap_or(cell));
        while !rest.is_empty() {
            let (label, after) = inner.and_then(|_| quoted(rest)).unwrap_or_else(|| {
                let end = rest.iter().position(|byte| *byte == self.separator);
                end.map_or((rest, &[]), |end| (&rest[..end], &rest[end + 1..]))
            });
            if !trim(label).is_empty() {
                visit(trim(label));
            }
            rest = trim(after);
        }
    }
}

/// What is between the brackets of a printed list, set or tuple. `(a)|(b)` is none.
pub fn bracketed(cell: &[u8]) -> Option<&[u8]> {
    let ([b'[', inner @ .., close @ b']']
    | [b'{', inner @ .., close @ b'}']
    | [b'(', inner @ .., close @ b')']) = trim(cell)
    else {
        return None;
    };
    (quoted(trim(inner)).is_some() || !inner.contains(close)).then_some(inner)
}

/// What is between the quotes that `text` starts with, and what follows them.
pub fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let [quote @ (b'"' | b'\''), rest @ ..] = text else {
        return None;
    };
    let mut is_escaped = false;
    let end = rest.iter().position(|byte| {
        let ends = byte == quote && !is_escaped;
        is_escaped = !is_escaped && *byte == b'\\';
        ends
    })?;
    Some((&rest[..end], &rest[end + 1..]))
}
