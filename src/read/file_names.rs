//! Cells that are the names of files.

/// The extensions of pictures, sounds and videos.
#[rustfmt::skip]
pub const MEDIA: [&str; 30] = [
    "png", "jpg", "jpeg", "jfif", "gif", "bmp", "tif", "tiff", "webp", "heic", "avif", "dcm",
    "pbm", "pgm", "ppm", "wav", "mp3", "flac", "ogg", "m4a", "opus", "au", "aiff",
    "mp4", "avi", "mov", "mkv", "webm", "mpg", "mpeg",
];
/// Other files that often hold one sample each.
const SAMPLES: [&str; 13] =
    ["txt", "npy", "npz", "pdf", "nii", "gz", "json", "xml", "csv", "mat", "pt", "ply", "edf"];
const LONGEST_EXTENSION: usize = 4;

/// Whether a cell is the name or the path of a file that could be a sample.
pub fn names_file(cell: &[u8]) -> bool {
    let mut tail = cell.iter().rev().take(LONGEST_EXTENSION + 1);
    tail.position(|byte| *byte == b'.').is_some_and(|length| {
        let extension = &cell[cell.len() - length..];
        let is_it = |known: &&str| known.as_bytes().eq_ignore_ascii_case(extension);
        cell.len() > length + 1 && MEDIA.iter().chain(&SAMPLES).any(is_it)
    })
}
