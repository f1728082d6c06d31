//! Data files, and files that are the splits or the shards of one.
//!
//! What a publisher declares comes first: a table's log, a saved data set's state, a card. The other
//! files are grouped by their names. Whether their columns agree shows once they are read.

mod cards;
mod doubts;
pub mod extensions;
mod groups;
mod hive;
mod logged;
mod merges;
mod names;
mod patterns;
mod saved;
mod shards;
mod submissions;
mod wholes;

use std::io::ErrorKind;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::nested::card::Target;
use lrid_read::splits::split_named;
use lrid_store::problem::Problem;
use lrid_store::tree::{FileId, FileType};
use lrid_store::waiting;

pub use self::hive::Hive;
pub use self::logged::{DeltaReader, LiveFiles, skip_dead};
use self::names::Name;
pub use self::shards::{has_shards, may_be_blank};
use crate::dataset::{Content, Evidence, Part, Partitions, Split, TableFile};
use crate::finder::Finder;
use crate::kinds::Kind;
use crate::sift::sift;

/// By the folder of the tables that it speaks of: a file, what it is, and the targets that it names.
type Declared = HashMap<String, (FileId, &'static str, Vec<Target>)>;

/// Takes every file that is left, and that may be a table.
pub fn find(finder: &mut Finder, _is_named: bool) -> Result<()> {
    let (tree, hive) = (finder.tree, Hive::new(finder.tree));
    let may_be_table = |id: &FileId| {
        let file = &tree.files[*id];
        let is_data = finder.kinds[*id] == Kind::Data && file.kind != FileType::Unentered;
        (is_data || file.is_named) && finder.is_free(*id)
    };
    let mut files: Vec<_> = (0..tree.files.len()).filter(may_be_table).collect();
    let mut declared = Declared::default();
    logged::find(finder, &files)?;
    saved::find(finder)?;
    cards::find(finder, &hive, &mut declared)?;
    submissions::find(finder, &files, &mut declared)?;
    sift(finder, &files)?;
    files.retain(|file| finder.is_free(*file));

    let table = |file| TableFile { file, partitions: hive.partitions(file), target: None };
    let mut names: Vec<_> =
        files.into_iter().map(|file| Name::new(tree, table(file), true)).collect();
    groups::settle_weak_words(tree, &mut names);
    shards::settle_numbers(&mut names);
    shards::settle_other_splits(&mut names);
    groups::skip_features(finder, &names);
    names.retain(|name| finder.is_free(name.table.file) && !is_stray_link(finder, name));
    let mut groups = merges::merge(tree, groups::groups_of(tree, &names));
    let published = finder.datasets.iter().filter(|it| it.layout == "table");
    let published: HashSet<_> = published.map(|it| &*it.name).collect();
    for group in groups.iter_mut().filter(|it| published.contains(&*it.dataset.name)) {
        group.dataset.name = group.names[0].pattern();
    }
    groups::mark_twins(&mut groups);
    let labels = doubts::LabelFiles::new(&names);
    for mut group in groups {
        let (dataset, names) = (&mut group.dataset, &group.names);
        let speaker = declared
            .get(names[0].folder)
            .filter(|_| dataset.evidence == Evidence::Names || names[0].split.is_some());
        if let Some((file, role, targets)) = speaker {
            dataset.declared_targets.clone_from(targets);
            dataset.used.extend((!tree.files[*file].is_named).then_some((*file, *role)));
        }
        if names.iter().any(|name| matches!(tree.files[name.table.file].kind, FileType::Broken(_)))
        {
            // What cannot be listed or opened may hide any data.
            dataset.evidence = dataset.evidence.max(Evidence::Layout);
        }
        group.dataset.doubt = doubts::doubt(tree, &group, &labels);
        finder.add(group.dataset);
    }
    Ok(())
}

fn table_part(split: Split, file: FileId, partitions: Partitions) -> Part {
    Part::new(split, Content::Table(TableFile { file, partitions, target: None }))
}

/// Whether it is a link to nothing, or a loop, and its name makes it no part of a data set.
fn is_stray_link(finder: &Finder, name: &Name) -> bool {
    let file = &finder.tree.files[name.table.file];
    let FileType::Broken(reason) = &file.kind else { return false };
    let is_table = extensions::format_of(&file.name) >= extensions::Format::General;
    let is_part =
        name.is_shard || split_named(&file.name).is_some() || (name.split.is_some() && is_table);
    let leads_nowhere = || {
        let meta =
            waiting::within(finder.stop, || finder.stores.stat(&finder.tree.path(name.table.file)));
        // The system's error for a loop of links has no kind of its own yet.
        meta.is_err_and(|it| {
            it.kind() == ErrorKind::NotFound
                || (it.raw_os_error().is_some() && it.kind() != ErrorKind::PermissionDenied)
        })
    };
    !file.is_named && !is_part && (**reason == Problem::LinkLoop.to_string() || leads_nowhere())
}
