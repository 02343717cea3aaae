//! Archives that try to leave their directory or fill the disk.

use crate::fixture::Fixture;
use tar::{EntryType, Header};

/// Name, kind, link target and claimed size.
type Entry<'a> = (&'a str, EntryType, &'a str, u64);

fn refused(entries: &[Entry], reason: &str) {
    let fixture = Fixture::new();
    let mut bytes = Vec::new();
    for (name, kind, target, size) in entries {
        // By hand, because the tar crate refuses to write such names.
        let mut header = Header::new_old();
        let name = name.replace("ROOT", fixture.path("").to_str().unwrap());
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(*size);
        header.set_cksum();
        bytes.extend(header.as_bytes());
    }
    std::fs::write(fixture.path("bad.tar"), bytes).unwrap();
    fixture.script().set("TINY_SRC_SOURCE", fixture.path("bad.tar")).fails(&[reason]);
    assert_eq!(fixture.sh("find . -name escaped"), "");
}

#[test]
fn paths_that_leave_the_tree_are_refused() {
    refused(&[("top/../../../../escaped", EntryType::Regular, "", 0)], "leaves the archive's tree");
    refused(&[("ROOTescaped", EntryType::Regular, "", 0)], "leaves the archive's tree");
}

#[test]
fn links_that_leave_the_tree_are_refused() {
    let link = |name, target| (name, EntryType::Symlink, target, 0);
    refused(&[link("top/out", "/tmp")], "leaves");
    refused(
        &[link("top/out", "../../../.."), ("top/out/escaped", EntryType::Regular, "", 0)],
        "leaves",
    );
    refused(&[link("top/a/up", ".."), link("top/a/up/out", "../../..")], "leaves");
    refused(&[link("top/here", "."), link("top/out", "here/../../..")], "leaves");
    refused(&[("top/hard", EntryType::Link, "../../../../crate/pin.toml", 0)], "leaves");
}

#[test]
fn a_huge_entry_is_refused_before_it_is_read() {
    refused(&[("top/huge", EntryType::Regular, "", 3 << 30)], "2 GiB");
}

#[test]
fn devices_are_refused() {
    refused(&[("top/device", EntryType::Block, "", 0)], "unsupported kind");
}
