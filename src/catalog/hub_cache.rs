//! The cache of the Hugging Face hub's client, which holds each file of a repository several times.

use lrid_core::parallel::Stop;
use lrid_store::tree::{FolderId, Tree};
use lrid_store::{Stores, waiting};

use crate::finder::Claim;

const COMMIT_BYTES: usize = 64;

/// Of a data set, only the snapshot that its main branch points to is left, if it has such a one.
pub fn skip_copies(tree: &Tree, stores: &Stores, claims: &mut [Claim], stop: &Stop) {
    let mut skip = |top: FolderId, reason| {
        let files = tree.below(top).flat_map(|folder| tree.folders[folder].files.clone());
        files
            .filter(|it| !tree.files[*it].is_named)
            .for_each(|it| claims[it] = Claim::Skipped(reason));
    };
    for repository in tree.folders.iter().filter(|it| it.is_walked && it.name().contains("--")) {
        let path = &repository.path;
        let Some(snapshots) = tree.folder_at(&format!("{path}snapshots/")) else { continue };
        for &folder in &repository.folders {
            if folder != snapshots {
                skip(folder, "it is the bookkeeping of the hub's cache");
            } else if !repository.name().starts_with("datasets--") {
                skip(folder, "it is part of a model or a space in the hub's cache");
            }
        }
        let main = waiting::within(stop, || stores.head(&format!("{path}refs/main"), COMMIT_BYTES));
        let main = main.ok().and_then(|commit| {
            tree.folder_at(&format!("{path}snapshots/{}/", String::from_utf8_lossy(&commit).trim()))
        });
        for &folder in tree.folders[snapshots]
            .folders
            .iter()
            .filter(|it| main.is_some_and(|main| main != **it))
        {
            skip(folder, "it is of another revision than the main branch");
        }
    }
}
