//! Host lists and host files as people write them, in the form that mpirun reads.

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;

/// `a:4,b:4`, from the same with any spaces, commas or semicolons between the hosts.
pub fn list(typed: &str) -> Result<String> {
    let tight = without_spaces_around(':', typed);
    let words = tight.split([',', ';', ' ']).filter(|word| !word.is_empty());
    let hosts: Vec<&str> = words.map(|word| host(word).map(|_| word)).collect::<Result<_>>()?;
    ensure!(!hosts.is_empty(), "--hosts names no host");
    Ok(hosts.join(","))
}

/// The path of a copy of a host file in mpirun's own dialect. Like files share one copy, since
/// nothing of ours is left running to remove it.
pub fn clean_copy(file: &Path) -> Result<String> {
    let text = hostfile(&fs::read_to_string(file)?).with_context(|| file.display().to_string())?;
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let dir = hpc_build::store::private_dir()?;
    let path = dir.join(format!("hosts-{:016x}", hasher.finish()));
    let mut copy = tempfile::NamedTempFile::new_in(dir)?;
    copy.write_all(text.as_bytes())?;
    copy.persist(&path)?;
    Ok(path.display().to_string())
}

fn hostfile(typed: &str) -> Result<String> {
    let mut clean = String::new();
    for (index, line) in typed.trim_start_matches('\u{feff}').lines().enumerate() {
        let line = line.split('#').next().unwrap_or_default();
        let line = without_spaces_around('=', &without_spaces_around(':', line));
        if !line.is_empty() {
            clean += &hostfile_line(&line).with_context(|| format!("line {}", index + 1))?;
        }
    }
    ensure!(!clean.is_empty(), "it names no host");
    Ok(clean)
}

fn hostfile_line(line: &str) -> Result<String> {
    let mut words = line.split(' ');
    let (name, slots) = host(words.next().unwrap_or_default())?;
    let mut clean = vec![name.to_owned()];
    clean.extend(slots.map(|slots| format!("slots={slots}")));
    for word in words {
        clean.push(match word.split_once('=') {
            Some((key, value)) if key.eq_ignore_ascii_case("slots") => {
                format!("slots={}", count(value)?)
            }
            Some((key, value)) => format!("{}={value}", key.to_lowercase()),
            None => {
                bail!("`{word}` follows the host; write one host on a line, as `{name} slots=4`")
            }
        });
    }
    Ok(clean.join(" ") + "\n")
}

fn host(word: &str) -> Result<(&str, Option<NonZeroU32>)> {
    let (name, slots) = match word.split_once(':') {
        Some((name, slots)) => (name, Some(count(slots).with_context(|| format!("`{word}`"))?)),
        None => (word, None),
    };
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c));
    if name.is_empty() || name.starts_with('-') || !is_plain {
        bail!("`{name}` is not a host name or IPv4 address");
    }
    Ok((name, slots))
}

fn count(text: &str) -> Result<NonZeroU32> {
    text.parse().ok().with_context(|| format!("the slots must be a number above 0, not `{text}`"))
}

/// Also makes every other run of white space one space.
fn without_spaces_around(separator: char, text: &str) -> String {
    let tidy = |part: &str| part.split_whitespace().collect::<Vec<_>>().join(" ");
    text.split(separator).map(tidy).collect::<Vec<_>>().join(&separator.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_mean_the_same_however_they_are_typed() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let (mut typed_list, mut typed_file) = (String::new(), String::new());
            let (mut clean_list, mut clean_file) = (Vec::new(), String::new());
            typed_file += random.choice(["", "\u{feff}", "# nodes\r\n\r\n"]).unwrap();
            for node in 0..random.usize(1..5) {
                let slots = random.u32(1..200);
                let mut any = |choices: &[&'static str]| *random.choice(choices).unwrap();
                let (colon, between) = (any(&[":", " : "]), any(&[",", ", ", " ", ";", "\n"]));
                typed_list += &format!("n{node}{colon}{slots}{between}");
                let key = any(&[":", " slots=", "\tSlots = "]);
                typed_file +=
                    &format!(" n{node}{key}{slots}{}", any(&["\n", "\r\n", " # gpu\n\n"]));
                clean_list.push(format!("n{node}:{slots}"));
                clean_file += &format!("n{node} slots={slots}\n");
            }
            assert_eq!(list(&typed_list).unwrap(), clean_list.join(","), "{typed_list:?}");
            assert_eq!(hostfile(&typed_file).unwrap(), clean_file, "{typed_file:?}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (typed, cause) in [
            ("a:0", "`0`"),
            ("a:four", "`four`"),
            ("n[1-4]", "`n[1-4]`"),
            ("-x", "`-x`"),
            (",", "no host"),
        ] {
            assert!(format!("{:#}", list(typed).unwrap_err()).contains(cause), "{typed}");
        }
        assert!(format!("{:#}", hostfile("a\nb 4\n").unwrap_err()).starts_with("line 2: `4`"));
    }
}
