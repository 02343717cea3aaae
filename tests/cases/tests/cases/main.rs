//! Each case is a bash script that must succeed. In it, `./name` is the program `c/name.c`, and
//! `prelude.sh` defines the helpers.

#[macro_use]
mod script;

mod collectives;
mod datatypes;
mod files;
mod hosts;
mod launcher;
mod messages;

#[test]
fn the_manual_lists_every_patch() {
    let checkout = hpc_src_tests::project::checkout();
    let manual = std::fs::read_to_string(checkout.join("docs/faults.md")).unwrap();
    for dir in ["deps/libmpi-src", "deps/prrte-src", "deps/pmix-src", "ucx-src"] {
        for patch in std::fs::read_dir(checkout.join(dir).join("patches")).unwrap() {
            let name = format!("`{}`", patch.unwrap().path().file_stem().unwrap().display());
            assert!(manual.contains(&name), "docs/faults.md does not list {name}");
        }
    }
}
