//! What the name of a file says of it.

#[rustfmt::skip]
const MEDIA: [&str; 30] = [
    "png", "jpg", "jpeg", "jfif", "gif", "bmp", "tif", "tiff", "webp", "heic", "avif", "dcm",
    "pbm", "pgm", "ppm", "wav", "mp3", "flac", "ogg", "m4a", "opus", "au", "aiff",
    "mp4", "avi", "mov", "mkv", "webm", "mpg", "mpeg",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A picture, a sound or a video.
    Media,
    /// It may be a table.
    Data,
    /// It is no table, though a layout may use it: a README, code, settings.
    Other,
    /// A hidden file, or the bookkeeping of a system. No layout uses it.
    Hidden,
}

pub fn of_name(name: &str) -> Kind {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if name.starts_with('.') {
        Kind::Hidden
    } else if MEDIA.iter().any(|known| known.eq_ignore_ascii_case(extension)) {
        Kind::Media
    } else {
        Kind::Data
    }
}
