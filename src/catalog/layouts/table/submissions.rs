//! The sample submission of a competition is no data set, but its header names the target.

use std::sync::LazyLock;

use lrid_core::error::Result;
use regex::Regex;

use super::Declared;
use super::extensions::{stem_of, without_archive};
use crate::finder::Finder;
use crate::kinds::whole;

const HEADER_BYTES: usize = 1 << 14;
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
    finder.each_head(&samples, HEADER_BYTES, |file, head| {
        let head = head.unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&head).0;
        let header = text.lines().next().unwrap_or_default().split([',', ';', '\t']);
        let mut columns: Vec<_> =
            header.map(|name| (name.trim().trim_matches('"').to_owned(), None)).collect();
        // The first of several is the ID.
        columns.drain(..usize::from(columns.len() > 1));
        let own = &tree.folders[tree.files[file].folder];
        let is_packed = without_archive(own.name()) != own.name() && NAME.is_match(own.name());
        let folder = own.parent.filter(|_| is_packed).map_or(own, |parent| &tree.folders[parent]);
        declared.entry(folder.path.clone()).or_insert((file, ROLE, columns));
    })?;
    for file in samples.into_iter().filter(|file| !tree.files[*file].is_named) {
        finder.skip(file, "it is a sample submission");
    }
    Ok(())
}
