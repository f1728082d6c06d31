//! Why a file cannot be read.

use std::fmt;

use crate::error::Error;

#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// The message names the cause and the way out. Lines count from 1.
    Bad { line: Option<u64>, message: String },
    /// The caller asked to stop.
    Stopped,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self::Bad { line: None, message: message.into() }
    }

    /// Of several faults, the one that comes first in the file is reported.
    pub(super) fn place(&self) -> u64 {
        match self {
            Self::Bad { line, .. } => line.unwrap_or(u64::MAX),
            Self::Stopped => 0,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bad { line: Some(line), message } => write!(out, "line {line}: {message}"),
            Self::Bad { message, .. } => out.write_str(message),
            Self::Stopped => out.write_str("interrupted"),
        }
    }
}

/// The only error of [`crate::parallel::Stop`].
impl From<Error> for Fault {
    fn from(_: Error) -> Self {
        Self::Stopped
    }
}

/// A fault at a byte of a block. Lines are counted only once there is something to report.
#[derive(Debug)]
pub(super) struct Flaw {
    pub at: usize,
    pub message: String,
}

pub(super) type Parsed<T> = std::result::Result<T, Flaw>;

impl Flaw {
    #[cold]
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}
