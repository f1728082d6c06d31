//! Stores and walks, over files in memory, on disk and behind a made-up remote client.

mod archives;
mod remote;
mod walks;

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use lrid_core::parallel::Stop;
use lrid_store::Stores;
use lrid_store::tree::{FileType, Tree};

type Files = Vec<(String, Vec<u8>)>;
/// By the path below the given one: the content, or else why it cannot be read.
type Contents = BTreeMap<String, Result<Vec<u8>, String>>;

fn files(pairs: &[(&str, &str)]) -> Files {
    pairs.iter().map(|(name, text)| ((*name).to_owned(), text.as_bytes().to_vec())).collect()
}

fn walked(stores: &Stores, given: &[&str]) -> Tree {
    let given: Vec<_> = given.iter().map(|path| (*path).to_owned()).collect();
    let enters = |name: &str| !name.starts_with('.');
    lrid_store::walk(stores, &given, &enters, 2, &Stop::new(&|| false)).unwrap()
}

fn paths(stores: &Stores, given: &str) -> Vec<String> {
    let tree = walked(stores, &[given]);
    tree.given[0].files.iter().map(|file| tree.path(*file)).collect()
}

fn contents(stores: &Stores, given: &str) -> Contents {
    let tree = walked(stores, &[given]);
    let content = |&file: &usize| {
        let path = tree.path(file);
        let content = match &tree.files[file].kind {
            FileType::Broken(reason) => Err(reason.to_string()),
            _ => stores.head(&path, usize::MAX).map_err(|error| error.to_string()),
        };
        (path.strip_prefix(given).unwrap().trim_start_matches('/').to_owned(), content)
    };
    tree.given[0].files.iter().map(content).collect()
}

fn sound(files: &Files) -> Contents {
    files.iter().map(|(name, bytes)| (name.clone(), Ok(bytes.clone()))).collect()
}

fn zipped(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let methods = [zip::CompressionMethod::Stored, zip::CompressionMethod::Deflated];
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(name, options.compression_method(methods[bytes.len() % 2])).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_builder(files: &Files) -> tar::Builder<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive
}

fn tarred(files: &Files) -> Vec<u8> {
    tar_builder(files).into_inner().unwrap()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

/// Bytes that do not pack, after those that show a picture.
fn picture(length: usize, seed: u64) -> Vec<u8> {
    let mut random = lrid_core::seeded::Seeded(seed);
    let noise = std::iter::repeat_with(|| random.below(256) as u8);
    b"\xff\xd8\xff".iter().copied().chain(noise).take(length).collect()
}
