//! Getting the archive, on good networks and bad.

use crate::fixture::{ARCHIVE, Fixture, Script};
use crate::server::{Server, response};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

fn archive(fixture: &Fixture) -> Vec<u8> {
    std::fs::read(fixture.path("vendor").join(ARCHIVE)).unwrap()
}

fn whole(fixture: &Fixture) -> Vec<u8> {
    response(200, archive(fixture).len(), &archive(fixture))
}

fn from_mirror(fixture: &Fixture, url: &str) -> Script {
    fixture
        .script()
        .unset("HPC_SRC_VENDOR")
        .set("HPC_SRC_ORIGINS", " Mirror, ")
        .set("HPC_SRC_MIRROR", url)
}

#[test]
fn offline_the_error_says_what_to_get_and_where_to_put_it() {
    let fixture = Fixture::new();
    let place = fixture.path("cache/archives").join(ARCHIVE);
    let parts =
        ["https://example.invalid/tiny-1.0.tar.gz", &fixture.sha256(), place.to_str().unwrap()];
    fixture.script().unset("HPC_SRC_VENDOR").fails(&parts);
    fixture.sh(&format!("mkdir -p cache/archives; cp vendor/{ARCHIVE} cache/archives"));
    fixture.script().unset("HPC_SRC_VENDOR").succeeds();
}

#[test]
fn cargos_offline_setting_asks_nobody() {
    let fixture = Fixture::new();
    let server = Server::start(vec![whole(&fixture)]);
    from_mirror(&fixture, &server.url).set("CARGO_NET_OFFLINE", "true").fails(&["offline"]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_cut_off_download_is_retried() {
    let fixture = Fixture::new();
    let bytes = archive(&fixture);
    let server = Server::start(vec![
        response(200, bytes.len(), &bytes[..99]),
        response(503, 0, b""),
        whole(&fixture),
    ]);
    from_mirror(&fixture, &format!("{}/", server.url)).succeeds();
    assert!(server.requests().iter().all(|head| head.starts_with(&format!("GET /{ARCHIVE} "))));
}

#[test]
fn retries_are_bounded_and_a_password_is_not_shown() {
    let fixture = Fixture::new();
    let server = Server::start(vec![response(503, 0, b""); 9]);
    let report = from_mirror(&fixture, &server.url.replace("//", "//me:secret@")).fails(&["503"]);
    assert!(!report.contains("secret"));
    let requests = server.requests();
    assert!(requests.len() == 3 && requests[0].contains("uthorization: Basic bWU6c2VjcmV0"));
}

#[test]
fn an_unescaped_password_is_sent_and_reaches_no_message_nor_cargo() {
    let fixture = Fixture::new();
    let server = Server::start(vec![response(404, 0, b""), whole(&fixture)]);
    let url = server.url.replace("//", "//me:top/se#cr?et@");
    let report = from_mirror(&fixture, &url).fails(&["404", &server.url]);
    assert!(["top/", "se#", "?et"].iter().all(|part| !report.contains(part)), "{report}");
    // Cargo writes the value of each variable that it watches into `target`.
    assert!(!from_mirror(&fixture, &url).succeeds().directives.contains("HPC_SRC_MIRROR"));
    assert!(server.requests()[1].contains("Basic bWU6dG9wL3NlI2NyP2V0"));
    assert_eq!(fixture.sh("grep -rl 'se#cr' . || true"), "");

    let source = format!("git+{url}/tiny.git#main");
    let report = fixture.script().set("TINY_SRC_SOURCE", source).fails(&["credential helper"]);
    assert!(!report.contains("top/"), "{report}");
}

#[test]
fn a_login_follows_a_redirect_on_the_same_host_alone() {
    for (host, has_login) in [("127.0.0.1", true), ("localhost", false)] {
        let fixture = Fixture::new();
        let server = Server::start_with(|url| {
            let moved = url.replace("127.0.0.1", host);
            let redirect = format!(
                "HTTP/1.0 302 Moved\r\nLocation: {moved}/moved\r\nContent-Length: 0\r\n\r\n"
            );
            vec![redirect.into(), whole(&fixture)]
        });
        from_mirror(&fixture, &server.url.replace("//", "//me:secret@")).succeeds();
        assert_eq!(server.requests()[1].contains("Basic bWU6c2VjcmV0"), has_login);
    }
}

#[test]
fn an_error_page_is_never_kept_or_built() {
    let fixture = Fixture::new();
    let server = Server::start(vec![response(200, 18, b"<html>Login</html>")]);
    from_mirror(&fixture, &server.url).fails(&["SHA-256", &fixture.sha256()]);
    assert_eq!((fixture.list("cache/archives").len(), fixture.starts()), (0, 0));
}

#[test]
fn a_damaged_archive_is_replaced_in_the_cache_and_reported_in_a_vendor_directory() {
    let fixture = Fixture::new();
    let server = Server::start(vec![whole(&fixture)]);
    fixture.sh(&format!(
        "mkdir -p cache/archives; echo junk | tee cache/archives/{ARCHIVE} >vendor/{ARCHIVE}"
    ));
    from_mirror(&fixture, &server.url)
        .set("HPC_SRC_VENDOR", fixture.path("vendor"))
        .fails(&["HPC_SRC_VENDOR", "SHA-256"]);
    from_mirror(&fixture, &server.url).succeeds();
}

#[test]
fn a_proxy_is_used() {
    let fixture = Fixture::new();
    let proxy = Server::start(vec![whole(&fixture)]);
    let mirror = Server::start(Vec::new());
    from_mirror(&fixture, &mirror.url).set("http_proxy", &proxy.url).succeeds();
    assert!(proxy.requests()[0].starts_with(&format!("GET {}/{ARCHIVE}", mirror.url)));
}

#[test]
#[ignore = "needs the openssl program; `cargo xtask ci` runs it"]
fn a_private_authority_is_trusted_only_when_the_system_trusts_it() {
    let fixture = Fixture::new();
    fixture.sh("openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1");
    let mut server = Command::new("openssl");
    server
        .args("s_server -WWW -accept 127.0.0.1:0 -naccept 2 -key ../key -cert ../cert".split(' '));
    let mut server = server
        .current_dir(fixture.path("vendor"))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url =
        lines.find_map(|line| Some(format!("https://{}", line.strip_prefix("ACCEPT ")?))).unwrap();
    from_mirror(&fixture, &url).fails(&["certificate"]);
    from_mirror(&fixture, &url).set("SSL_CERT_FILE", fixture.path("cert")).succeeds();
    server.wait().unwrap();
}

#[test]
fn pypi_is_asked_through_pip_with_the_users_settings() {
    let fixture = Fixture::new();
    let wheel = "tiny-1.0-py3-none-any.whl";
    fixture.sh(&format!(
        "mkdir index tiny-1.0.dist-info
         printf 'Metadata-Version: 2.1\\nName: tiny\\nVersion: 1.0\\n' >tiny-1.0.dist-info/METADATA
         printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >tiny-1.0.dist-info/WHEEL
         python3 -m zipfile -c index/{wheel} tiny-1.0.dist-info; cp index/{wheel} vendor/{ARCHIVE}"
    ));
    fixture.pin("pypi", &format!("requirement = 'tiny==1.0'\nfile = '{wheel}'"));
    let script = fixture.script().set("HPC_SRC_ORIGINS", "pypi").set("PIP_NO_INDEX", "1");
    // The wheel has no source in it, so the build gets only as far as having verified it.
    script.set("PIP_FIND_LINKS", fixture.path("index")).fails(&["tiny 1.0"]);
    assert_eq!(fixture.list("cache/archives"), [fixture.path("cache/archives").join(wheel)]);
}

#[test]
fn a_wrong_setting_is_an_error_even_when_the_store_is_filled() {
    let fixture = Fixture::new();
    fixture.script().succeeds();
    fixture.script().set("HPC_SRC_ORIGINS", "debain").fails(&["HPC_SRC_ORIGINS", "debain"]);
    fixture.script().set("HPC_SRC_MIRROR", "/srv/mirror").fails(&["HPC_SRC_MIRROR"]);
    fixture.script().set("HPC_SRC_VENDOR", "/nonexistent").fails(&["HPC_SRC_VENDOR"]);
}
