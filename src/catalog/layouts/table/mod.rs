//! Data files, and files that are the splits or the shards of one.
//!
//! Here their names are weighed. Whether their columns agree shows once they are read.

mod groups;
mod hive;
mod names;
mod shards;

use foldhash::HashSet;
use lrid_core::error::Result;

pub use self::hive::Hive;
use self::names::Name;
pub use self::shards::has_shards;
use crate::dataset::TableFile;
use crate::finder::{Finder, TWICE};
use crate::kinds::Kind;
use crate::sift::sift;

/// Takes every file that is left, and that may be a table.
pub fn find(finder: &mut Finder, _is_named: bool) -> Result<()> {
    let tree = finder.tree;
    let may_be_table =
        |file: &usize| finder.kinds[*file] == Kind::Data || tree.files[*file].is_named;
    let mut files: Vec<_> = (0..tree.files.len()).filter(may_be_table).collect();
    sift(finder, &files)?;
    for &id in &files {
        let file = &tree.files[id];
        // `datasets` keeps what `map` and `filter` have made beside the data.
        let is_cache = file.name.starts_with("cache-") && !file.is_named;
        if is_cache && tree.file_in(file.folder, "state.json").is_some() {
            finder.skip(id, TWICE);
        }
    }
    files.retain(|file| finder.is_free(*file));

    let saved = tree.files.iter().filter(|file| &*file.name == "dataset_dict.json");
    let of_splits: HashSet<_> = saved.map(|file| &*tree.folders[file.folder].path).collect();
    let hive = Hive::new(tree);
    let table = |file| TableFile { file, partitions: hive.partitions(file), target: None };
    let mut names: Vec<_> =
        files.into_iter().map(|file| Name::new(tree, table(file), &of_splits)).collect();
    shards::settle_numbers(&mut names);
    shards::settle_other_splits(&mut names);
    groups::add_datasets(finder, &names);
    Ok(())
}
