use std::os::unix::fs::PermissionsExt;

use openclaw_sources::{SourceError, archive};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tar::EntryType;

use crate::support::{Home, gzip, read, tar, tgz, zip};

fn unpack(bytes: &[u8]) -> Result<(), SourceError> {
    archive::unpack(bytes, &Home::new().path("a/b"))
}

#[test]
fn archives_as_people_make_them_unpack_to_their_one_folder() {
    let files =
        [("./pkg/说明.md", "好"), ("pkg\\src\\a.js", "js"), ("__MACOSX/pkg/._a", ""), ("._pkg", ""), (".DS_Store", "")];
    let home = Home::new();
    home.write("pkg/说明.md", "好");
    home.write("pkg/src/a.js", "js");
    home.sh("tar --format=pax -cf made.tar ./pkg");
    for bytes in [zip(&files), tgz(&files), std::fs::read(home.path("made.tar")).unwrap()] {
        let home = Home::new();
        archive::unpack(&bytes, &home.path("out")).unwrap();
        let root = archive::root(&home.path("out")).unwrap();
        assert_eq!([read(&root, "说明.md"), read(&root, "src/a.js")], ["好", "js"]);
    }
}

#[test]
fn only_the_executable_bit_survives() {
    let home = Home::new();
    archive::unpack(&tgz(&[("run.sh", "")]), &home.path("out")).unwrap();
    assert_eq!(home.path("out/run.sh").metadata().unwrap().permissions().mode() & 0o7122, 0o100);
}

#[test]
fn entries_that_escape_are_refused() {
    for name in ["../x", "a/../../x", "..\\x", "/x", "C:\\x"] {
        for bytes in [zip(&[(name, "")]), tgz(&[(name, "")])] {
            assert!(unpack(&bytes).unwrap_err().to_string().contains("outside"), "{name}");
        }
    }
    unpack(&zip(&[("a/..x", "")])).unwrap();
}

#[test]
fn links_and_devices_are_refused() {
    let mut writer = ::zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    writer.add_symlink("a", "..", ::zip::write::SimpleFileOptions::default()).unwrap();
    let tars =
        [EntryType::Symlink, EntryType::Link, EntryType::Fifo, EntryType::Char].map(|kind| tar(&[("a", kind, b"")]));
    for bytes in tars.into_iter().chain([writer.finish().unwrap().into_inner()]) {
        assert!(unpack(&bytes).unwrap_err().to_string().contains("link"));
    }
}

#[test]
fn a_bomb_is_refused_before_it_is_written() {
    let megabytes = |count: usize| {
        let header = &tar(&[("zeros", EntryType::Regular, &vec![0; count << 20])])[..512];
        [gzip(header), gzip(&vec![0; 1 << 20]).repeat(count)].concat()
    };
    let home = Home::new();
    assert!(matches!(archive::unpack(&megabytes(100), &home.path("out")), Err(SourceError::TooLarge { .. })));
    assert!(!home.path("out/zeros").exists());
    unpack(&megabytes(2)).unwrap();
}

#[test]
fn endless_entries_and_cut_archives_are_refused() {
    assert!(
        unpack(&tar(&[("./", EntryType::Directory, b"")])[..512].repeat(50_001))
            .unwrap_err()
            .to_string()
            .contains("entries")
    );
    let whole = tar(&[("a", EntryType::Regular, &[7; 2000])]);
    for bytes in [&whole[..1000], &gzip(&whole)[..40], &zip(&[("a", "text")])[..40], b"<html>"] {
        assert!(matches!(unpack(bytes), Err(SourceError::Archive(_))));
    }
}

#[test]
fn a_wrong_checksum_is_damage_and_padding_is_not() {
    let mut bytes = tgz(&[("a", "text")]);
    for padding in [1, 9, 500] {
        unpack(&[&bytes[..], &vec![0; padding]].concat()).unwrap();
    }
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    assert!(unpack(&bytes).unwrap_err().to_string().contains("checksum"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

    #[test]
    fn no_name_puts_a_file_outside(name in r"((\.\.|\.|a|out)[/\\]{1,2}){0,3}x") {
        let home = Home::new();
        let unpacked = archive::unpack(&tgz(&[(&name, "")]), &home.path("1/2/3/out")).is_ok();
        let entries = walkdir::WalkDir::new(home.path("")).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let inside: Vec<bool> = files.map(|file| file.path().starts_with(home.path("1/2/3/out"))).collect();
        prop_assert_eq!(inside, vec![true; usize::from(unpacked)]);
    }
}
