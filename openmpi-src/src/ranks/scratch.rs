//! A job's temporary directory, and a process that cleans up if the caller is killed.

use std::io::{self, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

/// Its input ends when the caller dies. Its output is another pipe to read, which ends when the
/// launcher has gone too. A signal handler would replace the program's own, and miss SIGKILL.
const CLEANER: &str = r#"
trap '' HUP INT TERM
read -r launcher && { read -r end; kill "$launcher"; }
read -r end <&1
command -p rm -rf -- "$1"
"#;

pub struct Scratch {
    dir: PathBuf,
    cleaner: Child,
    held_by_caller: PipeWriter,
    held_by_launcher: PipeWriter,
}

impl Scratch {
    pub fn create() -> io::Result<Self> {
        let ((caller, held_by_caller), (launcher, held_by_launcher)) = (io::pipe()?, io::pipe()?);
        let dir = create_dir()?;
        let mut cleaner = Command::new("/bin/sh");
        cleaner.args(["-c", CLEANER, "sh"]).arg(&dir).env_clear();
        // In a group of its own, it outlives a signal to the caller's.
        cleaner.stdin(caller).stdout(launcher).stderr(Stdio::null()).process_group(0);
        let cleaner = cleaner.spawn().inspect_err(|_| _ = fs::remove_dir(&dir))?;
        Ok(Self { dir, cleaner, held_by_caller, held_by_launcher })
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Starts a launcher that is told to end if this process dies.
    pub fn spawn(&self, launcher: &mut Command) -> io::Result<Child> {
        let pipe = self.held_by_launcher.as_raw_fd();
        // SAFETY: `fcntl` may be called after a fork.
        unsafe {
            launcher.pre_exec(move || match libc::fcntl(pipe, libc::F_SETFD, 0) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            });
        }
        let launcher = launcher.spawn()?;
        _ = (&self.held_by_caller).write_all(format!("{}\n", launcher.id()).as_bytes());
        Ok(launcher)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.dir);
        _ = self.cleaner.kill();
        _ = self.cleaner.wait();
    }
}

fn create_dir() -> io::Result<PathBuf> {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    loop {
        let name = format!("ranks-{}-{}", process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        // A rank may change its directory.
        let dir = path::absolute(env::temp_dir().join(name))?;
        match fs::DirBuilder::new().mode(0o700).create(&dir) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.map(|()| dir),
        }
    }
}
