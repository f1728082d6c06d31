//! Paths as text, with `/` between their names on every system.
//!
//! A byte that is not UTF-8 is written as one of the last 128 characters of Unicode, which are
//! private or unassigned. So are the bytes of those characters, and therefore nothing is lost.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// Standard input.
pub const STDIN: &str = "-";

const ESCAPES: u32 = 0x10_ff00;
/// The first byte of every escape in UTF-8.
const ESCAPE_START: u8 = 0xf4;

fn escaped_byte(character: char) -> Option<u8> {
    (u32::from(character) >= ESCAPES + 0x80).then_some(character as u8)
}

fn may_have_escapes(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE_START, bytes).is_some()
}

pub fn from_bytes(bytes: &[u8]) -> String {
    if let (Ok(text), false) = (str::from_utf8(bytes), may_have_escapes(bytes)) {
        return text.to_owned();
    }
    let escape = |byte: &u8| char::from_u32(ESCAPES + u32::from(*byte));
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn to_bytes(path: &str) -> Cow<'_, [u8]> {
    if !may_have_escapes(path.as_bytes()) {
        return path.as_bytes().into();
    }
    let mut bytes = Vec::new();
    for character in path.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

pub fn from_os(path: impl AsRef<OsStr>) -> String {
    let text = from_bytes(path.as_ref().as_encoded_bytes());
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

pub fn to_os(path: &str) -> Cow<'_, Path> {
    match to_bytes(path) {
        // Windows takes no forward slash in a path that is marked as verbatim.
        _ if cfg!(windows) && path.starts_with("//?/") => {
            PathBuf::from(os_string(to_bytes(&path.replace('/', "\\")).into_owned())).into()
        }
        Cow::Borrowed(_) => Path::new(path).into(),
        Cow::Owned(bytes) => PathBuf::from(os_string(bytes)).into(),
    }
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

/// A lone surrogate has come as three bytes that are not UTF-8.
#[cfg(windows)]
#[expect(clippy::needless_pass_by_value, reason = "as on Unix")]
fn os_string(bytes: Vec<u8>) -> OsString {
    let (mut wide, mut invalid) = (Vec::new(), Vec::new());
    for chunk in bytes.utf8_chunks() {
        wide.extend(chunk.valid().encode_utf16());
        invalid.extend(chunk.invalid().iter().map(|byte| u16::from(byte & 0x3f)));
        if let [_, high, low] = invalid[..] {
            wide.push(0xd000 | high << 6 | low);
            invalid.clear();
        }
    }
    std::os::windows::ffi::OsStringExt::from_wide(&wide)
}

/// With the bytes that are not UTF-8 spelled out, as in `caf\xe9`.
pub fn printable(path: &str) -> Cow<'_, str> {
    match to_bytes(path) {
        Cow::Borrowed(_) => path.into(),
        Cow::Owned(bytes) => decode(&bytes).into(),
    }
}

/// Bytes as text. Those that are not UTF-8 are spelled out.
pub fn decode(text: &[u8]) -> String {
    let mut decoded = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        decoded.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(decoded, "\\x{byte:02x}");
        }
    }
    decoded
}

/// Whether the name has one of these after a dot, as `a.csv.gz` has `csv`.
pub fn has_extension(path: &str, any: &[&str]) -> bool {
    let mut parts = crate::tree::parent_and_name(path).1.split('.').skip(1);
    parts.any(|part| any.iter().any(|wanted| part.eq_ignore_ascii_case(wanted)))
}

/// The `s3` of `s3://bucket/key`. One letter is a drive.
pub fn scheme(path: &str) -> Option<&str> {
    let length = path.bytes().position(|it| !it.is_ascii_alphanumeric() && it != b'+')?;
    (length > 1 && path[length..].starts_with("://")).then(|| &path[..length])
}

/// As the path of a folder, which ends in `/` unless it is the current one.
pub fn as_folder(path: &str) -> String {
    if path.is_empty() || path.ends_with('/') { path.to_owned() } else { format!("{path}/") }
}

/// With one `/` for several, but for those that start a URL or a network path.
pub(crate) fn tidied(path: &str) -> String {
    let start = scheme(path).map_or(1, |scheme| scheme.len() + 3);
    let is_needed = |&(at, character): &(usize, char)| {
        character != '/' || at <= start || path.as_bytes()[at - 1] != b'/'
    };
    path.char_indices().filter(is_needed).map(|(_, character)| character).collect()
}
