//! What can go wrong, as a kind and a place. Python, which knows the labels, words it for users.

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// A negative, NaN or infinite count.
    Count { row: usize, class: usize, value: f64 },
    /// Whole counts that add up to 2^53 or more, or weights that add up to infinity.
    Total { row: usize, total: f64 },
    /// Arrays that do not fit together. The text is the whole message.
    Shape(String),
    /// The caller asked to stop.
    Stopped,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn shape(message: impl Into<String>) -> Self {
        Self::Shape(message.into())
    }

    /// Of several errors, the one with the lowest row is reported.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Count { row, .. } | Self::Total { row, .. } => Some(*row),
            Self::Shape(_) | Self::Stopped => None,
        }
    }
}
