//! An array that is described, and not yet read.

use std::sync::Arc;

use arrow_array::ArrayRef;

use super::element::Element;
use crate::fault::{Cause, Fault, Result, Unread};
use crate::source::Stream;
use crate::text::shown;
use lrid_core::parallel::Stop;
use lrid_store::stored::Stored;

#[derive(Clone)]
pub struct Array {
    /// Empty where the array is the whole file.
    pub name: String,
    pub shape: Vec<usize>,
    /// Whether the first axis runs fastest.
    pub is_by_columns: bool,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Plain(Element, Data),
    /// The fields of a record, and its size.
    Records(Vec<Field>, usize, Data),
    /// Text of any length, which is read at once.
    Texts(Load<ArrayRef>),
    Unread(Unread),
}

pub type Load<T> = Arc<dyn Fn(&Stop) -> Result<T> + Send + Sync>;

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub element: Element,
    /// How many elements stand in a row.
    pub count: usize,
}

/// Where the values are.
#[derive(Clone)]
pub enum Data {
    At(Stored, u64),
    /// A stream is read to its end, where its checksum is.
    Packed(Load<Stream>),
}

impl Array {
    /// The lengths of its axes, but for those of 1.
    pub fn axes(&self) -> Vec<usize> {
        self.shape.iter().copied().filter(|length| *length != 1).collect()
    }

    pub fn rows(&self) -> usize {
        self.axes().first().copied().unwrap_or(1)
    }

    /// The values in a row.
    pub fn width(&self) -> usize {
        self.axes().into_iter().skip(1).fold(1, usize::saturating_mul)
    }

    pub fn is_vector(&self) -> bool {
        !self.shape.is_empty() && self.axes().len() <= 1
    }

    pub fn is_matrix(&self) -> bool {
        self.axes().len() == 2 && matches!(self.content, Content::Plain(..))
    }

    pub fn element(&self) -> Option<Element> {
        if let Content::Plain(element, _) = self.content { Some(element) } else { None }
    }

    /// The same values, with `rows` along the first axis. MATLAB often has a column for each sample.
    pub fn turned_to(&self, rows: usize) -> Option<Self> {
        if self.rows() == rows && !self.shape.is_empty() {
            return Some(self.clone());
        }
        let shape: Vec<_> = self.axes().into_iter().rev().collect();
        (shape.first() == Some(&rows)).then(|| Self {
            shape,
            is_by_columns: !self.is_by_columns,
            ..self.clone()
        })
    }

    /// Why it is not one label in each row.
    pub fn refusal(&self) -> Fault {
        let name = (!self.name.is_empty()).then(|| shown(&self.name));
        match self.content {
            Content::Unread(kind) => {
                Cause::UnreadArray { name, kind, is_scalar: self.shape.is_empty() }.into()
            }
            _ => Cause::ArrayShape { name, shape: self.shape.clone() }.into(),
        }
    }
}
