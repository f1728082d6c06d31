use lrid_store::paths::{from_bytes, to_bytes};
use lrid_store::tree::FileType;
use lrid_store::{Stores, printable};

use crate::{paths, walked};

fn stores(names: &[&str]) -> Stores {
    Stores::in_memory(names.iter().map(|name| (*name, "")))
}

#[test]
fn files_and_folders_come_together_in_order_of_name() {
    let stores = stores(&["d/c.csv", "d/b/x.csv", "d/a.csv", "d/.git/head", "d/.hidden", "d/e/"]);
    assert_eq!(paths(&stores, "d//"), ["d/.git", "d/.hidden", "d/a.csv", "d/b/x.csv", "d/c.csv"]);
    let tree = walked(&stores, &["d"]);
    assert_eq!(tree.files[tree.file_at("d/.git").unwrap()].kind, FileType::Unentered);
    assert!(tree.folders[tree.folder_at("d/e/").unwrap()].is_walked);
    assert_eq!(paths(&stores, "d/.git"), ["d/.git/head"]);
}

#[test]
fn a_parent_holds_only_what_was_given() {
    let stores = stores(&["d/train/a.csv", "d/test/a.csv", "d/other/a.csv", "d/x.csv", "d/y.csv"]);
    let tree = walked(&stores, &["d/train/", "d/test/", "d/x.csv", "d/none.csv", "d/x.csv"]);
    let parent = &tree.folders[tree.folder_at("d/").unwrap()];
    assert!(!parent.is_walked);
    let inner: Vec<_> = parent.folders.iter().map(|it| tree.folders[*it].name()).collect();
    assert_eq!(inner, ["test", "train"]);
    let [none, named] = &tree.files[parent.files.clone()] else { panic!("two files") };
    assert!(matches!(none.kind, FileType::Broken(_)) && none.is_named && named.is_named);
    assert_eq!(tree.given[2].files, tree.given[4].files);
}

#[test]
fn a_file_that_is_named_and_found_is_there_once() {
    let tree = walked(&stores(&["d/a.csv", "d/b.csv"]), &["d", "d/b.csv"]);
    let named: Vec<_> = tree.files.iter().map(|file| (&*file.name, file.is_named)).collect();
    assert_eq!(named, [("a.csv", false), ("b.csv", true)]);
}

#[test]
fn patterns_match_as_in_a_shell() {
    let stores = stores(&[
        "a.csv",
        "d/a1.csv",
        "d/b].csv",
        "d/.a.csv",
        "d/e/a2.csv",
        "d/.f/a3.csv",
        "x[1].csv",
    ]);
    let cases: [(&str, &[&str]); 11] = [
        ("*.csv", &["a.csv", "x[1].csv"]),
        ("x[1].csv", &["x[1].csv"]),
        ("d/?[0-9].csv", &["d/a1.csv"]),
        ("d/[!a][]].*", &["d/b].csv"]),
        ("d/.*.csv", &["d/.a.csv"]),
        ("**/a*.csv", &["a.csv", "d/a1.csv", "d/e/a2.csv"]),
        ("d/**/a2.csv", &["d/e/a2.csv"]),
        ("*/e/", &["d/e/a2.csv"]),
        ("d/e/**", &["d/e/a2.csv"]),
        ("d/**/[ae]*", &["d/a1.csv", "d/e/a2.csv"]),
        ("none/*.csv", &[]),
    ];
    for (pattern, expected) in cases {
        assert_eq!(paths(&stores, pattern), expected, "{pattern}");
    }
}

#[test]
fn any_bytes_are_a_name() {
    for bytes in [&b"caf\xe9"[..], "é\u{10ffe9}".as_bytes(), b"\xf4\x8f\xbf", b"plain"] {
        assert_eq!(to_bytes(&from_bytes(bytes)), bytes);
    }
    assert_eq!(printable(&from_bytes(b"caf\xe9")), r"caf\xe9");
}

#[cfg(unix)]
mod on_disk {
    use std::fs;
    use std::os::unix::fs::symlink;
    use std::path::PathBuf;

    use lrid_store::Stores;

    use crate::{contents, files, paths, tarred};

    struct Folder(PathBuf);

    impl Folder {
        fn new(test: &str) -> Self {
            let path = std::env::temp_dir().join(format!("lrid-{test}-{}", std::process::id()));
            fs::create_dir_all(path.join("d/train")).unwrap();
            fs::write(path.join("d/train/a.csv"), "x").unwrap();
            Self(path)
        }
    }

    impl Drop for Folder {
        fn drop(&mut self) {
            drop(fs::remove_dir_all(&self.0));
        }
    }

    #[test]
    fn a_shared_folder_is_under_both_paths_and_only_a_loop_is_cut() {
        let folder = Folder::new("links");
        for (target, link) in [("train", "d/val"), ("..", "d/train/up"), ("none", "d/gone.csv")] {
            symlink(target, folder.0.join(link)).unwrap();
        }
        let stores = Stores::default().relative_to(&folder.0);
        let found = contents(&stores, "d");
        let failed: Vec<_> = found.keys().filter(|path| found[*path].is_err()).collect();
        assert_eq!(failed, ["gone.csv", "train/up", "val/up"]);
        assert!(found["train/a.csv"].is_ok() && found["val/a.csv"].is_ok() && found.len() == 5);
        assert_eq!(paths(&stores, "d/**/a.csv"), ["d/train/a.csv", "d/val/a.csv"]);
    }

    #[test]
    fn diamonds_of_links_meet_a_limit() {
        let folder = Folder::new("diamonds");
        for level in 0..30 {
            fs::create_dir(folder.0.join(level.to_string())).unwrap();
            for name in ["a", "b"] {
                symlink(format!("../{}", level + 1), folder.0.join(format!("{level}/{name}")))
                    .unwrap();
            }
        }
        let found = contents(&Stores::default().relative_to(&folder.0), "0");
        assert_eq!(found.len(), 1);
        assert!(found[""].as_ref().unwrap_err().contains("limit of 50000 folders"));
    }

    #[test]
    fn an_archive_that_is_replaced_is_not_read_by_its_old_directory() {
        let folder = Folder::new("replaced");
        let write =
            |text: &str| fs::write(folder.0.join("a.tar"), tarred(&files(&[("a.csv", text)])));
        write("cat").unwrap();
        let stores = Stores::default().relative_to(&folder.0);
        assert_eq!(stores.head("a.tar/a.csv", 9).unwrap(), b"cat");
        write(&"dog".repeat(999)).unwrap();
        assert!(stores.head("a.tar/a.csv", 9).unwrap_err().to_string().contains("changed"));
    }
}
