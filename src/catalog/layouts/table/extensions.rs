//! What the extensions of a file say about whether it is a table.

/// From the weakest sign of a table to the surest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Format {
    Unknown,
    /// It may hold any objects, and none is read: a pickle, HDF5, a database.
    Container,
    /// Tables are one of its many uses.
    General,
    Table,
}

const PACKED: [&str; 4] = ["gz", "bz2", "xz", "zst"];
const ARCHIVES: [&str; 7] = [".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"];
/// DVC leaves a file with this ending in the place of one that it stores.
pub const DVC: &str = ".dvc";

/// `None` for an extension that is part of the name. Codecs and the like are `Unknown`.
#[rustfmt::skip]
fn known(extension: &str) -> Option<Format> {
    let mut buffer = [0; 9];
    let lowered = buffer.get_mut(..extension.len())?;
    lowered.copy_from_slice(extension.as_bytes());
    lowered.make_ascii_lowercase();
    Some(match &*lowered {
        b"csv" | b"tsv" | b"parquet" | b"pq" | b"arrow" | b"arrows" | b"feather" | b"ipc" | b"jsonl"
        | b"ndjson" | b"arff" | b"xlsx" | b"svm" | b"libsvm" | b"conll" | b"conllu"
        | b"xls" | b"xlsb" | b"ods" | b"orc" | b"avro" | b"dta" | b"sas7bdat" => Format::Table,
        b"txt" | b"dat" | b"data" | b"json" | b"tab" | b"ts" | b"npy" | b"npz" | b"mat" | b"ft"
        | b"sav" => Format::General,
        b"pkl" | b"pickle" | b"joblib" | b"h5" | b"hdf5" | b"pt" | b"pth" | b"tfrecord"
        | b"tfrecords" | b"rds" | b"db" | b"sqlite" => Format::Container,
        // Spark numbers the files of a task `c000`, and so on.
        [b'c', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']
        | b"snappy" | b"zstd" | b"zst" | b"gzip" | b"gz" | b"lz4" | b"br" | b"bz2" | b"xz"
        | b"dvc" => Format::Unknown,
        _ => return None,
    })
}

/// The name without the extensions of tables.
pub fn stem_of(mut name: &str) -> &str {
    while let Some((stem, _)) = name.rsplit_once('.').filter(|it| known(it.1).is_some()) {
        name = stem;
    }
    name
}

pub fn format_of(name: &str) -> Format {
    let mut formats = name[stem_of(name).len()..].rsplit('.').filter_map(known);
    formats.find(|format| *format != Format::Unknown).unwrap_or(Format::Unknown)
}

/// The last extension, and the one before it where the file is packed. Spark names the codec
/// before `.parquet`, and that may differ from part to part.
pub fn extension_of(name: &str) -> String {
    let all = name[stem_of(name).len()..].to_ascii_lowercase();
    let all = all.strip_suffix(DVC).unwrap_or(&all);
    let (before, last) = all.rsplit_once('.').unwrap_or_default();
    let start = if PACKED.contains(&last) { before.rfind('.').unwrap_or(0) } else { before.len() };
    all[start..].to_owned()
}

/// The name of a folder, and of an archive as if it were unpacked.
pub fn without_archive(name: &str) -> &str {
    ARCHIVES.iter().find_map(|ending| without_ending(name, ending)).unwrap_or(name)
}

pub fn without_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (before, own) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    own.eq_ignore_ascii_case(ending).then_some(before)
}
