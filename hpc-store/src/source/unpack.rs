//! Unpacking an archive without letting it write outside its directory or fill the disk.

use crate::{Context, Result, bail, files, settings};
use rawzip::CompressionMethod;
use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use tar::EntryType;

const MAX_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: usize = 200_000;

/// Magic numbers, and the programs that decode them. Rust decoders of these, compiled unoptimised
/// as build dependencies are, would take longer than some of the builds.
const DECODERS: [(&[u8], &str); 2] = [(b"\xfd7zXZ", "xz"), (b"BZh", "bzip2")];
const GZIP: &[u8] = b"\x1f\x8b";

/// Which part of an archive to unpack, as paths below its top directory.
#[derive(Default)]
pub struct Selection<'a> {
    pub subdir: &'a str,
    pub skip: &'a [String],
}

impl Selection<'_> {
    fn wants(&self, path: &Path) -> bool {
        let mut parts = path.components();
        parts.next();
        let inside = parts.as_path().strip_prefix(self.subdir);
        inside.is_ok_and(|inside| !self.skip.iter().any(|dir| inside.starts_with(dir)))
    }
}

/// Unpacks `archive` into `dir` and returns the root of the source tree. Every file gets the same
/// time, so that make finds no generated file stale.
pub fn unpack(archive: &Path, selection: &Selection, dir: &Path) -> Result<PathBuf> {
    files::create_dir(dir)?;
    if archive.extension().is_some_and(|end| end == "whl") {
        return unpack_wheel(archive, dir).cannot("unpack", archive).map(|()| dir.to_owned());
    }
    decompressed(archive, |stream| extract(stream, selection, dir)).cannot("unpack", archive)?;
    Ok(match &files::list(dir)?[..] {
        [top] if top.is_dir() => files::normalize(&top.join(selection.subdir)),
        _ => dir.to_owned(),
    })
}

fn unpack_wheel(wheel: &Path, dir: &Path) -> Result {
    const DAMAGED: &str = "damaged wheel";
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let file = File::open(wheel).cannot("open", wheel)?;
    let wheel = rawzip::ZipArchive::from_file(file, &mut buffer).context(DAMAGED)?;
    let mut entries = wheel.entries(&mut buffer);
    while let Some(entry) = entries.next_entry().context(DAMAGED)? {
        let path = dir.join(entry.file_path().try_normalize().context(DAMAGED)?.as_str());
        let executable = entry.mode().permissions() & 0o100 != 0;
        let mut data = wheel.get_entry(entry.wayfinder()).context(DAMAGED)?.reader();
        match entry.compression_method() {
            _ if entry.is_dir() => {}
            CompressionMethod::STORE => write_file(&mut data, &path, executable)?,
            _ => write_file(&mut flate2::read::DeflateDecoder::new(data), &path, executable)?,
        }
    }
    Ok(())
}

fn decompressed(archive: &Path, read: impl FnOnce(&mut dyn Read) -> Result) -> Result {
    let open = || File::open(archive).cannot("open", archive);
    let mut magic = Vec::new();
    open()?.take(5).read_to_end(&mut magic).cannot("read", archive)?;
    // Padding follows the last entry; a decoder checks its checksum only after that.
    let read_to_end = |stream: &mut dyn Read| {
        let mut stream = BufReader::with_capacity(1 << 16, stream);
        read(&mut stream)?;
        io::copy(&mut stream.take(MAX_BYTES), &mut io::sink()).context("damaged archive").map(drop)
    };
    if magic.starts_with(GZIP) {
        return read_to_end(&mut flate2::read::MultiGzDecoder::new(open()?));
    }
    let Some((_, program)) = DECODERS.iter().find(|(start, _)| magic.starts_with(start)) else {
        return read_to_end(&mut open()?)
            .context("not a .tar, .tar.gz, .tar.xz or .tar.bz2 that can be used");
    };
    settings::require_programs(&[program.into()])?;
    let mut decoder = Command::new(program);
    decoder.arg("-dc").stdin(open()?).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = decoder.spawn().context(program)?;
    let result = read_to_end(&mut child.stdout.take().context("no pipe")?);
    let output = child.wait_with_output().context(program)?;
    result?;
    crate::process::succeeded(&decoder, &output).map(drop)
}

fn extract(stream: &mut dyn Read, selection: &Selection, dir: &Path) -> Result {
    let mut archive = tar::Archive::new(stream);
    let (mut bytes, mut symlinks) = (0u64, Vec::new());
    for (count, entry) in archive.entries().context("damaged archive")?.enumerate() {
        let mut entry = entry.context("damaged archive")?;
        let name = contained(&entry.path().context("damaged archive")?)?;
        let target = entry.link_name().context("damaged archive")?.unwrap_or_default().into_owned();
        let (kind, path) = (entry.header().entry_type(), dir.join(&name));
        bytes = bytes.saturating_add(entry.size());
        if bytes > MAX_BYTES || count >= MAX_ENTRIES {
            bail!("it unpacks to more than {} GiB or {MAX_ENTRIES} files", MAX_BYTES >> 30);
        }
        match kind {
            _ if !selection.wants(&name) => {}
            EntryType::Directory => files::create_dir(&path)?,
            EntryType::Regular => {
                let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                write_file(&mut entry, &path, executable)?;
            }
            EntryType::Link => {
                files::create_parent(&path)?;
                std::fs::hard_link(dir.join(contained(&target)?), &path).cannot("create", &path)?;
            }
            EntryType::Symlink => symlinks.push((name, target)),
            EntryType::XGlobalHeader => {}
            other => bail!("{} is of an unsupported kind ({other:?})", name.display()),
        }
    }
    create_symlinks(&symlinks, dir)
}

fn write_file(contents: &mut dyn Read, path: &Path, executable: bool) -> Result {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(true).mode(if executable { 0o755 } else { 0o644 });
    let mut file = match options.open(path) {
        Ok(file) => file,
        Err(_) => {
            files::create_parent(path).and_then(|()| options.open(path).cannot("create", path))?
        }
    };
    io::copy(&mut BufReader::with_capacity(1 << 16, contents), &mut file).cannot("write", path)?;
    files::backdate(path)
}

/// Links come last, so nothing is ever written through one.
fn create_symlinks(links: &[(PathBuf, PathBuf)], dir: &Path) -> Result {
    for (name, target) in links {
        let path = dir.join(name);
        let through_link =
            path.ancestors().skip(1).take_while(|up| *up != dir).any(Path::is_symlink);
        // `..` after a name could climb out of wherever another link leads.
        let climbs = target.components().take_while(|part| *part == Component::ParentDir).count();
        let descent: PathBuf = target.components().skip(climbs).collect();
        if through_link || climbs >= name.components().count() || contained(&descent).is_err() {
            bail!("the link {} -> {} leaves the archive's tree", name.display(), target.display());
        }
        files::symlink(target, &path)?;
    }
    Ok(())
}

fn contained(path: &Path) -> Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    if parts.clone().any(|part| !matches!(part, Component::Normal(_))) {
        bail!("the path {} leaves the archive's tree", path.display());
    }
    Ok(parts.collect())
}
