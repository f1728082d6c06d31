//! Why a path cannot be listed or read. A [`Problem`] travels inside an [`io::Error`].

use std::{fmt, io};

use crate::limits::{
    MAX_ARCHIVE_DEPTH, MAX_HELD_BYTES, MAX_MEMBERS, MAX_REPEATED_FILES, MAX_REPEATED_FOLDERS,
    MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO,
};

/// A library's reason may quote a whole file.
const REASON_CHARACTERS: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub enum Problem {
    /// The caller asked to stop.
    Stopped,
    /// In the words of the system, or of a remote store.
    System(String),
    Damaged {
        format: &'static str,
        reason: String,
    },
    Changed,
    LinkLoop,
    RepeatedByLinks,
    LinkOutOfArchive,
    TooManyMembers,
    UnpacksTooFar,
    NestedTooDeep,
    HoldsTooMuch,
    TooManyPasses,
    EncryptedMember,
    SparseMember,
    ZipMethod(u16),
}

impl Problem {
    /// The one in the error, or else the system's words without its error number.
    pub fn of(error: &io::Error) -> Self {
        let own = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>());
        own.cloned().unwrap_or_else(|| {
            let text = error.to_string();
            Self::System(text.split(" (os error").next().unwrap_or(&text).to_owned())
        })
    }
}

/// With a library's own words for the reason.
pub(crate) fn damaged(format: &'static str, reason: impl fmt::Display) -> io::Error {
    Problem::Damaged { format, reason: reason.to_string() }.into()
}

/// Blames the format for an error, unless that has come from the store below it.
pub fn blame(format: &'static str, error: io::Error) -> io::Error {
    let is_known = matches!(error.get_ref(), Some(inner) if inner.is::<Problem>());
    if is_known || error.raw_os_error().is_some() { error } else { damaged(format, error) }
}

pub(crate) fn not_found() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "No such file or directory")
}

pub(crate) fn is_folder() -> io::Error {
    io::Error::new(io::ErrorKind::IsADirectory, "Is a directory")
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::other(problem)
    }
}

impl std::error::Error for Problem {}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = match self {
            Self::Stopped => "the run was stopped",
            Self::System(words) => words,
            Self::Damaged { format, reason } => {
                let line = reason.lines().next().unwrap_or_default();
                let reason: String = line.chars().take(REASON_CHARACTERS).collect();
                &format!(
                    "the {format} data is cut off or damaged ({reason}): download or save the \
                     file again"
                )
            }
            Self::Changed => "the file changed while it was read: run again",
            Self::LinkLoop => "this link leads back to a folder that holds it: remove the link",
            Self::RepeatedByLinks => &format!(
                "the links in this folder repeat more than the limit of {MAX_REPEATED_FOLDERS} \
                 folders or {MAX_REPEATED_FILES} files: name the folders that they lead to"
            ),
            Self::LinkOutOfArchive => {
                "this link leads to no file in its archive: pack the file itself, with tar -h"
            }
            Self::TooManyMembers => &format!(
                "the archive has more than the limit of {MAX_MEMBERS} members: unpack it first"
            ),
            Self::UnpacksTooFar => &format!(
                "the archive unpacks to more than the limit of {} GiB plus {MAX_UNPACKED_RATIO} \
                 times its size: if you trust it, unpack it or save it without compression",
                MAX_UNPACKED_BYTES >> 30
            ),
            Self::NestedTooDeep => &format!(
                "archives lie inside each other more than the limit of {MAX_ARCHIVE_DEPTH} deep: \
                 unpack the outer one first"
            ),
            Self::HoldsTooMuch => &format!(
                "archives that are piped or inside another are held in memory, up to a limit of \
                 {} GiB in all: save this archive as a file of its own",
                MAX_HELD_BYTES >> 30
            ),
            Self::TooManyPasses => &format!(
                "the packed tar archive would have to be unpacked more than the limit of \
                 {MAX_UNPACKED_RATIO} times over: unpack it first, or use a plain tar or a zip"
            ),
            Self::EncryptedMember => {
                "this member of the zip archive is encrypted: unpack it with its password"
            }
            Self::SparseMember => {
                "this member of the tar archive is a sparse file, which is not read: unpack it first"
            }
            Self::ZipMethod(method) => &format!(
                "this member of the zip archive is packed with method {method}{}, which is not \
                 read: unpack it first",
                match method {
                    1 => " (Shrink)",
                    2..=5 => " (Reduce)",
                    6 => " (Implode)",
                    98 => " (PPMd)",
                    _ => "",
                }
            ),
        };
        out.write_str(words)
    }
}
