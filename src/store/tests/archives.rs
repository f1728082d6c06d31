use lrid_core::seeded::Seeded;
use lrid_store::Stores;

use crate::{Files, contents, files, gzipped, paths, picture, sound, tar_builder, tarred, zipped};

fn pets() -> Files {
    files(&[("pets/test.csv", "label\ncat\n"), ("pets/train.csv", "label\ncat\ndog\n\n")])
}

fn only_error(name: &str, bytes: Vec<u8>) -> String {
    let found = contents(&Stores::in_memory([(name, bytes)]), name);
    assert_eq!(found.len(), 1);
    found.into_values().next().unwrap().unwrap_err()
}

#[test]
fn a_folder_and_its_archives_hold_the_same_files() {
    for seed in 1..20 {
        let mut random = Seeded(seed);
        let file = |nth: u64| {
            let folder = ["", "a/", "a/é b/", &"long/".repeat(30)][random.below(4)].to_owned();
            let bytes = picture([3, 4, 131, 515, 3000][random.below(5)], nth);
            (format!("{folder}{nth}.bin"), bytes[random.below(2) * 3..].to_vec())
        };
        let own: Files = (0..12).map(file).collect();
        let archives = [
            ("d.zip", zipped(&own)),
            ("d.tar", tarred(&own)),
            ("d.tgz", gzipped(&tarred(&own))),
            ("padded.tgz", [gzipped(&tarred(&own)), vec![0; 999]].concat()),
            ("d.tar.zst", zstd::encode_all(&tarred(&own)[..], 1).unwrap()),
            ("download", gzipped(&zipped(&own))),
        ];
        let stores = Stores::in_memory(archives.clone());
        for (name, _) in archives {
            assert_eq!(contents(&stores, name), sound(&own), "{name}");
            for (path, bytes) in &own {
                let path = format!("{name}/{path}");
                assert_eq!(stores.head(&path, 200).unwrap(), bytes[..bytes.len().min(200)]);
                assert_eq!(stores.tail(&path, 9).unwrap(), bytes[bytes.len().saturating_sub(9)..]);
            }
        }
    }
}

#[test]
fn a_member_opens_with_no_walk() {
    for name in ["a/data.zip", "a/download"] {
        let stores = Stores::in_memory([(name, zipped(&pets()))]);
        assert_eq!(stores.head(&format!("{name}/pets/test.csv"), 99).unwrap(), b"label\ncat\n");
        assert!(stores.stat(&format!("{name}/pets/none.csv")).is_err());
    }
}

#[test]
fn a_version_follows_the_archive_and_the_member() {
    let version = |own: &Files, name: &str| {
        let stores = Stores::in_memory([("a.zip", zipped(own))]);
        stores.stat(&format!("a.zip/pets/{name}")).unwrap().version
    };
    assert_eq!(version(&pets(), "test.csv"), version(&pets(), "test.csv"));
    assert_ne!(version(&pets(), "test.csv"), version(&pets(), "train.csv"));
    assert_ne!(version(&pets(), "test.csv"), version(&pets()[..1].to_vec(), "test.csv"));
}

#[test]
fn patterns_lead_into_archives_that_they_spell() {
    let stores = Stores::in_memory([("d/a.zip", zipped(&pets())), ("d/b.tar", tarred(&pets()))]);
    assert_eq!(paths(&stores, "d/*.zip/**/tr*"), ["d/a.zip/pets/train.csv"]);
    assert_eq!(paths(&stores, "d/b.tar/*/test.csv"), ["d/b.tar/pets/test.csv"]);
    assert_eq!(paths(&stores, "d/**/*.csv"), [""; 0]);
    assert_eq!(paths(&stores, "d/*").len(), 4);
    assert_eq!(paths(&stores, "d").len(), 4);
}

#[test]
fn documents_in_zips_and_false_names_are_files() {
    let workbook = zipped(&files(&[("[Content_Types].xml", ""), ("xl/workbook.xml", "")]));
    let arrays = zipped(&files(&[("y.npy", "")]));
    let stores =
        Stores::in_memory([("d/a.zip", workbook), ("d/b.npz", arrays), ("d/c.tar", b"x".into())]);
    assert_eq!(paths(&stores, "d"), ["d/a.zip", "d/b.npz", "d/c.tar"]);
    assert_eq!(paths(&stores, "d/b.npz"), ["d/b.npz"]);
}

#[test]
fn inner_archives_are_read_to_a_limit() {
    let wrapped = |bytes| zipped(&vec![("in.zip".to_owned(), bytes)]);
    let stores = Stores::in_memory([("a.zip", wrapped(wrapped(zipped(&pets()))))]);
    assert_eq!(
        contents(&stores, "a.zip")["in.zip/in.zip/pets/test.csv"],
        Ok(b"label\ncat\n".into())
    );
    assert!(only_error("a.zip", wrapped(wrapped(wrapped(zipped(&pets()))))).contains("limit of 3"));
}

#[test]
fn links_in_a_tar_are_followed() {
    let mut archive = tar_builder(&files(&[("blobs/1", "x")]));
    let (soft, hard) = (tar::EntryType::Symlink, tar::EntryType::Link);
    let links = [
        (soft, "set/a.csv", "../blobs/1"),
        (hard, "set/b.csv", "blobs/1"),
        (soft, "set/c.csv", "../../outside"),
        (soft, "set/d.csv", "d.csv"),
        (soft, "set/up", "."),
    ];
    for (kind, name, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        archive.append_link(&mut header, name, target).unwrap();
    }
    let found =
        contents(&Stores::in_memory([("a.tar", archive.into_inner().unwrap())]), "a.tar/set");
    assert_eq!([&found["a.csv"], &found["b.csv"]], [&Ok(b"x".to_vec()); 2]);
    for (name, words) in [("c.csv", "no file"), ("d.csv", "no file"), ("up", "leads back")] {
        assert!(found[name].as_ref().unwrap_err().contains(words), "{name}");
    }
}

/// Damage may go unseen where it changes nothing. Otherwise some file must fail.
fn check_damage(name: &str, bytes: Vec<u8>, own: &Files) {
    let found = contents(&Stores::in_memory([(name, bytes)]), name);
    let is_no_archive = found.contains_key("");
    assert!(
        is_no_archive || found == sound(own) || found.values().any(Result::is_err),
        "{found:?}"
    );
}

#[test]
fn damage_to_a_zip_never_drops_a_member() {
    let own = files(&[("a.csv", "1\n"), ("b.csv", "22\n"), ("c.csv", "3\n")]);
    let whole = zipped(&own);
    let patches: [&[u8]; 8] =
        [b"a", b"b", b"/", b"\x02", b"\xa1", &[0; 4], &[255; 4], &[2, 0, 2, 0]];
    for at in 0..whole.len() {
        for patch in patches {
            let mut bytes = whole.clone();
            bytes[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = *new);
            check_damage("a.zip", bytes, &own);
        }
    }
}

#[test]
fn a_later_member_replaces_one_of_the_same_name() {
    let own = files(&[("a.csv", "old\n"), ("b.csv", "new\n")]);
    let mut bytes = zipped(&own);
    while let Some(at) = bytes.windows(5).position(|name| name == b"b.csv") {
        bytes[at] = b'a';
    }
    let stores = Stores::in_memory([
        ("d.zip", bytes),
        ("d.tar", tarred(&files(&[("a.csv", "old\n"), ("a.csv", "new\n")]))),
    ]);
    for name in ["d.zip", "d.tar"] {
        assert_eq!(contents(&stores, name), sound(&files(&[("a.csv", "new\n")])));
    }
}

#[test]
fn a_tar_that_is_cut_or_wiped_fails() {
    let whole = tarred(&pets());
    for length in (512..=2048).step_by(256) {
        assert!(only_error("a.tar", whole[..length].to_vec()).contains("cut off"), "{length}");
        assert!(only_error("a.tgz", gzipped(&whole[..length])).contains("cut off"), "{length}");
    }
    let mut wiped = whole.clone();
    wiped[1024..1536].fill(0);
    assert!(only_error("a.tar", wiped).contains("damaged"));
    let packed = gzipped(&whole);
    for at in 0..packed.len() {
        let mut bytes = packed.clone();
        bytes[at] ^= 4;
        check_damage("a.tgz", bytes, &pets());
    }
}

#[test]
fn a_tar_that_claims_too_much_is_refused_at_once() {
    let mut header = tar::Header::new_gnu();
    header.set_path("huge.csv").unwrap();
    header.set_size(1 << 40);
    header.set_cksum();
    assert!(only_error("a.tgz", gzipped(header.as_bytes())).contains("limit of 2 GiB"));
}
