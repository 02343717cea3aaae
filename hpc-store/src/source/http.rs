//! Downloading one file, within limits of time and size.

use crate::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error};

const ATTEMPTS: u32 = 3;
const MAX_BYTES: u64 = 4 << 30;

/// A server must send [`LEAST_BYTES`] in each such period, or it counts as stalled.
const PATIENCE: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 20 });
const LEAST_BYTES: u64 = 32 << 10;

/// Writes `url` to `path`. `login` is `user:password`, and follows redirects on the same host.
pub fn download(url: &str, login: Option<&str>, path: &Path) -> Result {
    if let Some(original) = url.strip_prefix("file://") {
        let original = percent_encoding::percent_decode_str(original).decode_utf8_lossy();
        return crate::files::copy(original.trim_start_matches("localhost").as_ref(), path);
    }
    let (agent, mut attempts) = (agent(), 1);
    loop {
        match attempt(&agent, url, login, path) {
            Err(error) if attempts < ATTEMPTS && may_pass(&error) => {
                std::thread::sleep(Duration::from_millis(500) * attempts);
                attempts += 1;
            }
            result => return result.context(url),
        }
    }
}

#[allow(
    deprecated,
    reason = "the other provider takes minutes to compile, and archives are pinned"
)]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent("hpc-src")
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .build()
        .into()
}

fn attempt(agent: &Agent, url: &str, login: Option<&str>, path: &Path) -> Result<(), Error> {
    let mut request = agent.get(url);
    if let Some(login) = login {
        let token =
            BASE64_STANDARD.encode(Vec::from_iter(percent_encoding::percent_decode_str(login)));
        request = request.header("Authorization", format!("Basic {token}"));
    }
    let body = request.call()?.into_body().into_with_config().limit(MAX_BYTES).reader();
    let mut paced = Paced { body, since: Instant::now(), bytes: 0 };
    Ok(io::copy(&mut paced, &mut File::create(path)?).map(drop)?)
}

/// A server that has kept us waiting is not asked again: the next origin may be quick.
fn may_pass(error: &Error) -> bool {
    match error {
        Error::StatusCode(code) => matches!(code, 408 | 429 | 500..),
        Error::Io(error) => matches!(
            error.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::ConnectionRefused
        ),
        _ => false,
    }
}

/// Ends a download that drips, which no limit on a single read would.
struct Paced<R> {
    body: R,
    since: Instant,
    bytes: u64,
}

impl<R: Read> Read for Paced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.body.read(buffer)?;
        self.bytes += count as u64;
        if self.bytes >= LEAST_BYTES {
            (self.since, self.bytes) = (Instant::now(), 0);
        } else if count > 0 && self.since.elapsed() > PATIENCE {
            let cause = format!("timeout: under {} KiB came in {PATIENCE:?}", LEAST_BYTES >> 10);
            return Err(io::Error::new(ErrorKind::TimedOut, cause));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;
    use std::net::TcpListener;

    #[test]
    fn a_server_that_stalls_or_drips_is_given_up() {
        let head = "HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n";
        for (first, drip) in [("", ""), ("HTTP/1.1 200 OK\r\nX: ", "x"), (head, ""), (head, "x")] {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let url = format!("http://{}/file", listener.local_addr().unwrap());
            std::thread::spawn(move || -> io::Result<()> {
                let mut stream = listener.accept()?.0;
                stream.write_all(first.as_bytes())?;
                loop {
                    stream.write_all(drip.as_bytes())?;
                    std::thread::sleep(Duration::from_millis(100));
                }
            });
            let file = tempfile::NamedTempFile::new().unwrap();
            let error = download(&url, None, file.path()).unwrap_err().to_string();
            assert!(error.contains("timeout"), "{first:?} {drip:?}: {error}");
        }
    }
}
