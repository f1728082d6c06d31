//! The sample submission of a competition is no data set, but its header names the target.

use std::sync::LazyLock;

use lrid_core::error::Result;
use lrid_core::isa::Isa;
use lrid_read::fault::guarded;
use lrid_read::request::Request;
use lrid_store::tree::FileType;
use regex::Regex;

use super::Declared;
use super::extensions::{stem_of, without_archive};
use crate::finder::Finder;
use crate::kinds::{has_word, whole};
use crate::scan::job::Job;

const ROLE: &str = "a sample submission, whose header names the target";

pub fn find(finder: &mut Finder, files: &[usize], declared: &mut Declared) -> Result<()> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        whole(
            r".*(sample|example|gender)[-_ ]?submi(ssion|t).* | .*submi(ssion|t)[-_ ]?(sample|example|format|template).*",
        )
    });
    let tree = finder.tree;
    let is_sample = |file: &usize| {
        let name = &tree.files[*file].name;
        name.len() > "submit.csv".len() && finder.is_free(*file) && NAME.is_match(stem_of(name))
    };
    let samples: Vec<_> = files.iter().copied().filter(is_sample).collect();
    let (stores, stop) = (finder.stores, finder.stop);
    let header = |file: &usize| {
        let job = Job { path: tree.path(*file), ..Job::default() };
        let isa =
            Isa::available().next().filter(|_| tree.files[*file].kind == FileType::Regular)?;
        let table = guarded("file's", || job.open(stores, &Request::default(), isa, stop)).ok()?;
        Some(table.columns.names[..table.columns.own].to_vec())
    };
    let headers = stores.map(&samples, finder.threads.min(samples.len()), stop, header)?;
    for (&file, names) in samples.iter().zip(headers) {
        let names = names.into_iter().flatten();
        let mut columns: Vec<_> = names.map(|name| (name, None)).collect();
        // The ID is named as one, or else it is the first of several.
        let id = columns.iter().position(|(name, _)| has_word(name, &["id"]));
        if let Some(id) = id.or((columns.len() > 1).then_some(0)) {
            columns.remove(id);
        }
        columns.retain(|(name, _)| !name.is_empty());
        let own = &tree.folders[tree.files[file].folder];
        let is_packed = without_archive(own.name()) != own.name() && NAME.is_match(own.name());
        let folder = own.parent.filter(|_| is_packed).map_or(own, |parent| &tree.folders[parent]);
        declared.entry(folder.path.clone()).or_insert((file, ROLE, columns));
    }
    for file in samples.into_iter().filter(|file| !tree.files[*file].is_named) {
        finder.skip(file, "it is a sample submission");
    }
    Ok(())
}
