//! `cargo hpc cache`: what the store holds, and cleaning it.

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use hpc_store::store::{Item, Removal, Store};
use std::io::{IsTerminal, Write, stdin, stdout};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// A Cargo setting, or a file of them, that names the store
    #[arg(long, value_name = "KEY=VALUE|PATH", global = true)]
    config: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List every entry with its size and last use (the default)
    List,
    /// Remove the entries that have not been used for a time
    Clean {
        /// Such as 12h, 30d or "2 weeks"; 0 means everything
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = age)]
        older_than: Duration,
        /// Remove downloaded archives too; without a network, no build can get them back
        #[arg(long)]
        archives: bool,
        /// Only list what would be removed
        #[arg(long)]
        dry_run: bool,
        /// Do not ask, even on a terminal
        #[arg(short, long)]
        yes: bool,
    },
}

pub fn run(args: &Args) -> Result<()> {
    let store = Store::locate()?;
    let mut items = store.items()?;
    items.sort_by_key(|item| std::cmp::Reverse(item.last_used));
    let Some(Action::Clean { older_than, archives, dry_run, yes }) = args.action else {
        return list(&store, &items);
    };
    items.retain(|item| archives || !item.is_archive());
    items.retain(|item| item.last_used.elapsed().unwrap_or_default() >= older_than);
    list(&store, &items)?;
    if items.is_empty() {
        return Ok(());
    }
    println!(
        "Programs linked with `shared` or `cuda` will need a rebuild, and the output of `cargo hpc \
         env` must be made again.\nProjects rebuild by themselves. Static programs, bundles and \
         Python environments keep running."
    );
    if dry_run || (!yes && stdin().is_terminal() && !is_confirmed()?) {
        return Ok(());
    }
    let mut freed = 0;
    for item in &items {
        match store.remove(item)? {
            Removal::Removed => freed += item.bytes,
            Removal::InUse => println!("kept {}: a running build needs it", item.name),
        }
    }
    println!("freed {}", ByteSize(freed));
    Ok(())
}

fn list(store: &Store, items: &[Item]) -> Result<()> {
    let mut table = format!("{:>10}  {:<20}  entry\n", "size", "last use");
    for Item { name, bytes, last_used, .. } in items {
        let time = humantime::format_rfc3339_seconds(*last_used);
        table += &format!("{:>10}  {time}  {name}\n", ByteSize(*bytes).to_string());
    }
    let total = ByteSize(items.iter().map(|item| item.bytes).sum()).to_string();
    table += &format!("{total:>10}  in {}\n", store.root().display());
    Ok(stdout().write_all(table.as_bytes())?)
}

fn is_confirmed() -> Result<bool> {
    print!("Remove them? [y/N] ");
    stdout().flush()?;
    let answer = stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn age(typed: &str) -> Result<Duration> {
    let text = typed.trim().to_lowercase();
    if text.strip_suffix('m').is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        bail!("`m` could be minutes or months; write `min` or `months`");
    }
    humantime::parse_duration(&text).ok().context("write a number and a unit, such as 30d or 12h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_means_the_same_however_it_is_typed() {
        let mut random = fastrand::Rng::with_seed(7);
        let units = [("h", 1), ("Hours", 1), ("d", 24), ("D", 24), ("days", 24), ("weeks", 168)];
        for _ in 0..200 {
            let (count, (unit, hours)) = (random.u64(1..999), random.choice(units).unwrap());
            let space = random.choice(["", " "]).unwrap();
            let typed = format!("{space}{count}{space}{unit}{space}");
            assert_eq!(age(&typed).unwrap().as_secs(), count * hours * 3600, "{typed}");
            assert!(age(&format!("{count}{space}M")).is_err() && age(&count.to_string()).is_err());
        }
        assert_eq!(age("0").unwrap(), Duration::ZERO);
    }
}
