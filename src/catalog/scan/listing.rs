//! Lists a folder. Pictures and the like are only counted, unless their names are asked for.

use std::ffi::OsString;
use std::io;
use std::path::Path;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<OsString>,
    /// Folders, links, pipes and whatever else needs a closer look.
    pub others: Vec<OsString>,
    /// Files and links with one of the extensions that were given, unless they are hidden.
    pub media: Vec<OsString>,
}

pub fn list(folder: &Path, media_extensions: &[String]) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type().ok());
        let extension =
            Path::new(&name).extension().filter(|_| !name.as_encoded_bytes().starts_with(b"."));
        let is_media = extension
            .is_some_and(|it| media_extensions.iter().any(|known| it.eq_ignore_ascii_case(known)));
        match kind {
            Some(kind) if is_media && !kind.is_dir() => listing.media.push(name),
            Some(kind) if kind.is_file() => listing.files.push(name),
            _ => listing.others.push(name),
        }
    }
    Ok(listing)
}
