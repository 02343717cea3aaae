//! Host lists and host files as people write them, as the one file that any mpirun reads alike.

use super::host_names::{self, MOST_HOSTS};
use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

/// One mention of a host.
#[derive(Clone)]
struct Mention {
    name: String,
    user: Option<String>,
    /// By mpirun's names: `slots`, `max_slots` and `port`.
    numbers: BTreeMap<&'static str, u32>,
}

pub struct Hosts(Vec<Mention>);

impl Hosts {
    pub fn from_list(typed: &str) -> Result<Self> {
        let mut hosts = Self(Vec::new());
        hosts.add(typed, true).context("--hosts")?;
        ensure!(!hosts.0.is_empty(), "--hosts names no host");
        Ok(hosts)
    }

    pub fn from_file(file: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
        Self::from_lines(&text).with_context(|| file.display().to_string())
    }

    fn from_lines(typed: &str) -> Result<Self> {
        let mut hosts = Self(Vec::new());
        for (index, line) in typed.lines().enumerate() {
            let line = line.split('#').next().unwrap_or_default();
            hosts.add(line, false).with_context(|| format!("line {}", index + 1))?;
        }
        ensure!(!hosts.0.is_empty(), "it names no host");
        Ok(hosts)
    }

    /// In a file, a word after a space is more likely a mistake than a second host.
    fn add(&mut self, typed: &str, spaces_part_hosts: bool) -> Result<()> {
        let typed = typed.trim_start_matches('\u{feff}');
        for part in split_outside_brackets(typed, |c| ",;\n".contains(c)) {
            let mut latest = None;
            for word in words(part) {
                let is_setting = word.contains('=') || word.bytes().all(|c| c.is_ascii_digit());
                match latest {
                    Some(first) if is_setting => {
                        self.0[first..].iter_mut().try_for_each(|mention| mention.set(&word))
                    }
                    Some(_) if !spaces_part_hosts => {
                        bail!("`{word}` follows the host; write a line as `name slots=4`")
                    }
                    _ => {
                        latest = Some(self.0.len());
                        self.add_word(&word)
                    }
                }
                .with_context(|| format!("`{word}`"))?;
            }
        }
        Ok(())
    }

    fn add_word(&mut self, word: &str) -> Result<()> {
        let typed = host_names::parse(word)?;
        ensure!(self.0.len() + typed.names.len() <= MOST_HOSTS, "more than {MOST_HOSTS} hosts");
        for name in typed.names {
            let mut mention =
                Mention { name, user: typed.user.map(Into::into), numbers: BTreeMap::new() };
            typed.slots.map(|slots| mention.set(slots)).transpose()?;
            self.0.push(mention);
        }
        Ok(())
    }

    /// Whether no host says how many ranks it takes, so that each has a slot for each core.
    pub fn lack_slots(&self) -> Result<bool> {
        Ok(self.merged()?.iter().all(|host| host.slots().is_none()))
    }

    /// Each host once. One that is repeated has the sum of its slots, or one for each bare mention.
    fn merged(&self) -> Result<Vec<Mention>> {
        let (mut hosts, mut places) = (Vec::<Mention>::new(), HashMap::new());
        for mention in &self.0 {
            let place = *places.entry(mention.name.to_lowercase()).or_insert(hosts.len());
            let Some(host) = hosts.get_mut(place) else {
                hosts.push(mention.clone());
                continue;
            };
            ensure!(
                (&host.user, host.numbers.get("port"))
                    == (&mention.user, mention.numbers.get("port")),
                "`{}` is named twice, with different users or ports",
                host.name
            );
            let both = [&*host, mention];
            let slots = both.map(|one| one.slots().unwrap_or(1));
            let limits = both.map(|one| one.numbers.get("max_slots").copied());
            host.numbers.insert("slots", slots[0].saturating_add(slots[1]));
            if limits != [None, None] {
                let most = limits[0].unwrap_or(slots[0]);
                host.numbers
                    .insert("max_slots", most.saturating_add(limits[1].unwrap_or(slots[1])));
            }
        }
        Ok(hosts)
    }

    fn text(&self) -> Result<String> {
        let merged = self.merged()?;
        // mpirun counts bare lines itself, and its `seq` mapper needs their order.
        let is_bare = self.0.iter().all(|mention| mention.numbers.is_empty());
        Ok(if is_bare { &self.0 } else { &merged }.iter().map(Mention::line).collect())
    }

    /// Writes the file for mpirun. Like hosts share one, since nothing of ours is left running to
    /// remove it.
    pub fn write(&self) -> Result<PathBuf> {
        let text = self.text()?;
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let dir = hpc_store::scratch::private_dir()?;
        let path = dir.join(format!("hosts-{:016x}", hasher.finish()));
        let mut copy = tempfile::NamedTempFile::new_in(dir)?;
        copy.write_all(text.as_bytes())?;
        copy.persist(&path)?;
        Ok(path)
    }
}

impl Mention {
    fn slots(&self) -> Option<u32> {
        self.numbers.get("slots").or(self.numbers.get("max_slots")).copied()
    }

    /// Takes `key=value`, or a number of slots.
    fn set(&mut self, word: &str) -> Result<()> {
        let (key, value) = word.split_once('=').unwrap_or(("slots", word));
        let key = match &*key.to_lowercase().replace('-', "_") {
            "slots" | "cpu" | "count" => "slots",
            "max_slots" | "slots_max" | "max_cpu" | "cpu_max" | "max_count" | "count_max" => {
                "max_slots"
            }
            "port" => "port",
            "username" | "user_name" => {
                self.user = Some(host_names::user(value)?.into());
                return Ok(());
            }
            _ => bail!("a host takes `slots`, `max_slots`, `username` and `port`, not `{key}`"),
        };
        let number = value.parse().ok().filter(|number| (1..1_000_000).contains(number));
        let number = number.with_context(|| {
            format!("the {key} must be a number from 1 to 999999, not `{value}`")
        })?;
        ensure!(self.numbers.insert(key, number).is_none(), "the host already has its {key}");
        let most = self.numbers.get("max_slots").copied();
        ensure!(most.is_none() || self.slots() <= most, "max_slots is less than slots");
        Ok(())
    }

    fn line(&self) -> String {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        // mpirun wants `slots` before `max_slots`.
        let numbers = self.numbers.iter().rev().map(|(key, number)| format!(" {key}={number}"));
        format!("{user}{}{}\n", self.name, numbers.collect::<String>())
    }
}

fn split_outside_brackets(text: &str, parts: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let pieces = text.split(move |c| {
        inside = c == '[' || (inside && c != ']');
        !inside && parts(c)
    });
    pieces.filter(|piece| !piece.is_empty())
}

/// Spaces around `=`, or around the colon before the slots, do not end a word.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for piece in split_outside_brackets(text, char::is_whitespace) {
        let continues = piece.starts_with(['=', ':']) && !piece.starts_with("::");
        match words.last_mut() {
            Some(word) if continues || (word.ends_with(['=', ':']) && !word.ends_with("::")) => {
                word.push_str(piece);
            }
            _ => words.push(piece.replace(char::is_whitespace, "")),
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [(&str, &[&str]); 9] = [
        ("a", &["a"]),
        ("gpu.rack1.example", &["gpu.rack1.example"]),
        ("gpu.rack2.example", &["gpu.rack2.example"]),
        ("jo.e@10.0.0.1", &["jo.e@10.0.0.1"]),
        ("node[08-10]", &["node08", "node09", "node10"]),
        ("n[1-2, 7]", &["n1", "n2", "n7"]),
        ("r[9-10]n[2]", &["r9n2", "r10n2"]),
        ("[::1]", &["::1"]),
        ("[2001:DB8:0::1]", &["2001:db8::1"]),
    ];

    #[test]
    fn hosts_mean_the_same_however_they_are_typed() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let mut list = String::new();
            let mut file = random.choice(["", "\u{feff}", "# nodes\r\n\r\n"]).unwrap().to_owned();
            let mut expected = Vec::<(&str, u32)>::new();
            for _ in 0..random.usize(1..7) {
                let ((typed, names), slots) = (random.choice(NAMES).unwrap(), random.u32(1..200));
                let mut any = |choices: &[&'static str]| *random.choice(choices).unwrap();
                let keys = [":", " : ", " ", " slots=", "\tSlots = "];
                list +=
                    &format!("{typed}{}{slots}{}", any(&keys), any(&[",", ", ", " ", ";", "\r\n"]));
                file += &format!(
                    " {typed}{}{slots}{}",
                    any(&keys),
                    any(&["\n", "\r\n", ",", " # gpu\n\n"])
                );
                for name in names {
                    match expected.iter_mut().find(|(known, _)| known == name) {
                        Some((_, sum)) => *sum += slots,
                        None => expected.push((name, slots)),
                    }
                }
            }
            let expected: String =
                expected.iter().map(|(name, slots)| format!("{name} slots={slots}\n")).collect();
            assert_eq!(Hosts::from_list(&list).unwrap().text().unwrap(), expected, "{list:?}");
            assert_eq!(Hosts::from_lines(&file).unwrap().text().unwrap(), expected, "{file:?}");
        }
    }

    #[test]
    fn a_bare_host_has_its_cores_unless_it_is_repeated() {
        for (typed, expected, lack_slots) in [
            ("a,::1,1::2:3", "a\n::1\n1::2:3\n", true),
            ("a,b,a", "a\nb\na\n", false),
            ("a,A:2,b", "a slots=3\nb\n", false),
            ("a max-slots=4 slots=2 username=me", "me@a slots=2 max_slots=4\n", false),
        ] {
            for hosts in [Hosts::from_list(typed), Hosts::from_lines(&typed.replace(',', "\n"))] {
                let hosts = hosts.unwrap();
                assert_eq!(hosts.text().unwrap(), expected);
                assert_eq!(hosts.lack_slots().unwrap(), lack_slots, "{typed}");
            }
        }
    }

    #[test]
    fn a_mistake_is_named() {
        let message = |hosts: Result<Hosts>| format!("{:#}", hosts.err().unwrap());
        for (typed, cause) in [
            ("a:0", "`0`"),
            ("a:four", "`four`"),
            ("a slot=3", "not `slot`"),
            ("a:2 4", "already"),
            ("a slots=4 max_slots=2", "less"),
            ("a,4", "`4`"),
            ("n[4-1]", "range"),
            ("n[1-4", "range"),
            ("n[1-4000000000]", "more than"),
            ("n[1-9999][1-9999][1-9999]", "more than"),
            ("-x", "`-x`"),
            ("-x@a", "user"),
        ] {
            assert!(message(Hosts::from_list(typed)).contains(cause), "{typed}");
            let in_file = message(Hosts::from_lines(&format!("b\n{typed}")));
            assert!(in_file.starts_with("line 2") && in_file.contains(cause), "{in_file}");
        }
        assert!(message(Hosts::from_list(",")).contains("no host"));
        assert!(message(Hosts::from_lines("a slots 4")).contains("`slots` follows"));
    }
}
