//! The stated limits. A failed allocation cannot be caught, so a size is checked before it is used.

/// The files of an archive, with those of the archives in it, or the variables of a MATLAB file.
pub const MAX_MEMBERS: usize = 500_000;
/// An archive may unpack to this many bytes, and this many times its size besides.
pub const MAX_UNPACKED_BYTES: u64 = 2 << 30;
pub const MAX_UNPACKED_RATIO: u64 = 100;
/// The name of a member, or the target of a link in an archive.
pub const MAX_NAME_BYTES: usize = 4096;
/// An archive in an archive has the depth 2.
pub const MAX_ARCHIVE_DEPTH: usize = 3;
/// All the archives of a run that are piped or inside another, and so are held in memory.
pub const MAX_HELD_BYTES: u64 = 2 << 30;
/// What a run keeps of the members of packed tar archives, to spare another pass over them.
pub const MAX_KEPT_BYTES: u64 = 256 << 20;
/// The folders and files below one given path that links lead to for a second time.
pub const MAX_REPEATED_FOLDERS: usize = 50_000;
pub const MAX_REPEATED_FILES: usize = 10_000_000;
pub const MAX_REQUESTS_IN_FLIGHT: usize = 256;
/// No further remote file is opened while those that are open may hold this much.
pub const MAX_BYTES_IN_FLIGHT: u64 = 256 << 20;
/// What a run keeps of small remote reads, which are often repeated.
pub const MAX_RECENT_BYTES: usize = 32 << 20;
