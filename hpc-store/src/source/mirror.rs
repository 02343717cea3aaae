//! `HPC_SRC_MIRROR`: a URL, and a login that must reach no message and no file.

use crate::{Error, Result, bail};

const VARIABLE: &str = "HPC_SRC_MIRROR";

pub struct Mirror {
    /// Without the login, or a slash at its end.
    base: String,
    /// `user:password`, as typed.
    pub login: Option<String>,
}

impl Mirror {
    /// Cargo is not told to watch the variable, as it would keep the value in `target`. No
    /// result depends on it.
    pub fn from_env() -> Result<Option<Self>> {
        let typed = std::env::var_os(VARIABLE).unwrap_or_default().into_string();
        let typed = typed.map_err(|_| Error::new(format!("{VARIABLE} is not UTF-8")))?;
        Some(typed.trim()).filter(|url| !url.is_empty()).map(Self::parse).transpose()
    }

    fn parse(typed: &str) -> Result<Self> {
        let (scheme, rest) = typed.split_once("://").unwrap_or_default();
        let scheme = scheme.to_lowercase();
        if !["https", "http", "file"].contains(&scheme.as_str()) {
            bail!(
                "{VARIABLE} must start with https://, http:// or file://; for a directory, use \
                 HPC_SRC_VENDOR"
            );
        }
        let (login, place) = match rest.rsplit_once('@').filter(|_| scheme != "file") {
            Some((before, after)) if is_login(before)? => (Some(before.to_owned()), after),
            _ => (None, rest),
        };
        Ok(Self { base: format!("{scheme}://{}", place.trim_end_matches('/')), login })
    }

    pub fn url_of(&self, file: &str) -> String {
        format!("{}/{}", self.base, file.replace('+', "%2B"))
    }
}

/// Whether the text before a URL's last `@` is a login, and not a host and the start of a path.
/// People do not escape their passwords.
fn is_login(text: &str) -> Result<bool> {
    let Some((head, _)) = text.split_once('/') else { return Ok(true) };
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    match head.split_once(':') {
        None if !text.contains(':') && !head.contains('@') => Ok(false),
        Some((_, secret)) if !is_port(secret) && !secret.contains('@') => Ok(true),
        _ => bail!(
            "{VARIABLE} is ambiguous: its last `@` could end a login or be part of the path. \
             Write a `/` in the login as %2F, or an `@` in the path as %40."
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_reaches_only_the_login() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(8), 0);
        for _ in 0..2000 {
            let pieces = ["/", "#", "?", "@", ":", "%", " ", "80", "é", "[", "x"];
            let mut some = || -> String {
                (0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()).collect()
            };
            let login = format!("me:{}SECRET{}", some(), some());
            match Mirror::parse(&format!("HTTPS://{login}@mirror.example:8443/a/")) {
                Ok(mirror) => {
                    assert_eq!(mirror.url_of("b+c"), "https://mirror.example:8443/a/b%2Bc");
                    assert_eq!(mirror.login, Some(login));
                    accepted += 1;
                }
                Err(error) => assert!(login.contains('/') && !error.to_string().contains("SECRET")),
            }
        }
        assert!(accepted > 1800, "{accepted}");
    }

    #[test]
    fn an_at_sign_in_the_path_is_no_login() {
        for url in ["https://mirror.example/v@1", "file:///home/me@lab"] {
            let mirror = Mirror::parse(url).unwrap();
            assert_eq!((mirror.base.as_str(), mirror.login), (url, None));
        }
        assert!(Mirror::parse("https://me:secret@mirror.example/v@1").is_err());
    }
}
