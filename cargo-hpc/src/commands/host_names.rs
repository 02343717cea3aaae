//! One word of a host list, such as `me@node[01-04]:2` or `[::1]:4`.

use anyhow::{Context, Result, ensure};
use std::net::Ipv6Addr;

/// More than any machine has, and few enough to refuse a mistyped range at once.
pub const MOST_HOSTS: usize = 65_536;

const BAD_RANGE: &str = "write a range as `node[01-04,7]`";

pub struct Word<'a> {
    pub user: Option<&'a str>,
    pub names: Vec<String>,
    pub slots: Option<&'a str>,
}

pub fn parse(word: &str) -> Result<Word<'_>> {
    let (user, host) = match word.rsplit_once('@') {
        Some((name, host)) => (Some(user(name)?), host),
        None => (None, word),
    };
    let (host, slots) = match host.rsplit_once(':') {
        Some((name, slots)) if ipv6(host).is_none() => (name, Some(slots)),
        _ => (host, None),
    };
    let names = match ipv6(host) {
        Some(address) => vec![address],
        None => expand(host)?.into_iter().map(checked).collect::<Result<_>>()?,
    };
    Ok(Word { user, names, slots })
}

pub fn user(name: &str) -> Result<&str> {
    ensure!(name.split('@').all(is_plain), "`{name}` is not a user name");
    Ok(name)
}

/// ssh would take a leading dash for an option.
fn is_plain(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    !name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed)
}

/// A small number is a count that has lost its host. A long one may be a container's name.
fn checked(name: String) -> Result<String> {
    let is_count = name.len() < 6 && name.parse::<u32>().is_ok();
    ensure!(is_plain(&name) && !is_count, "`{name}` is not a host name or address");
    Ok(name)
}

/// The address in its one standard spelling, with any zone.
fn ipv6(text: &str) -> Option<String> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let (address, zone) = bare.split_at(bare.find('%').unwrap_or(bare.len()));
    let address = address.parse::<Ipv6Addr>().ok()?;
    zone.strip_prefix('%').is_none_or(is_plain).then(|| format!("{address}{zone}"))
}

fn expand(pattern: &str) -> Result<Vec<String>> {
    let Some((before, rest)) = pattern.split_once('[') else { return Ok(vec![pattern.into()]) };
    let (ranges, after) = rest.split_once(']').context(BAD_RANGE)?;
    let (endings, mut names) = (expand(after)?, Vec::new());
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (width, number) = (first.len(), |text: &str| text.parse::<u64>().context(BAD_RANGE));
        let numbers = number(first)?..=number(last)?;
        ensure!(!numbers.is_empty(), BAD_RANGE);
        for number in numbers {
            ensure!(names.len() + endings.len() <= MOST_HOSTS, "more than {MOST_HOSTS} hosts");
            names.extend(endings.iter().map(|ending| format!("{before}{number:0width$}{ending}")));
        }
    }
    Ok(names)
}
