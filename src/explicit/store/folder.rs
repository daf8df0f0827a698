//! The folder for spill files and checkpoints.

use parking_lot::Mutex;
use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Nothing is created until it is needed.
pub struct Folder {
    path: PathBuf,
    is_default: bool,
    opened: Mutex<bool>,
    notices: Mutex<Vec<String>>,
}

impl Folder {
    /// The default is in the user's cache folder, since the temporary one is often held in memory.
    pub fn new(path: Option<&Path>) -> Folder {
        let (is_default, path) = (path.is_none(), path.map_or_else(default_path, Path::to_owned));
        Folder { path, is_default, opened: Mutex::new(false), notices: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Creates the folder, for its owner alone, unless it exists.
    pub fn open(&self) -> io::Result<&Path> {
        let mut opened = self.opened.lock();
        if !*opened {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
            if is_in_memory(&self.path) {
                self.notify(format!(
                    "{} is held in memory, so what is written there uses memory and is lost with a restart; \
                     choose a folder on a disk with --state-dir",
                    self.path.display()
                ));
            }
            *opened = true;
        }
        Ok(&self.path)
    }

    /// A file without a name: however the process ends, it leaves nothing behind.
    pub(super) fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.open()?)
    }

    /// A sentence for the user. Errors straight from the system come from files here.
    pub fn describe(&self, error: &io::Error) -> String {
        match error.raw_os_error() {
            Some(_) => format!("cannot keep the search's files in {}: {error}", self.path.display()),
            None if error.kind() == io::ErrorKind::OutOfMemory => "out of memory; try a lower --memory".to_owned(),
            None => error.to_string(),
        }
    }

    pub fn notify(&self, notice: String) {
        self.notices.lock().push(notice);
    }

    /// What the user should be told, once.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }
}

fn default_path() -> PathBuf {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    match configured.or_else(|| Some(std::env::home_dir().filter(|home| home.is_dir())?.join(".cache"))) {
        Some(cache) => cache.join("kripke"),
        None => PathBuf::from(".kripke"),
    }
}

#[cfg(target_os = "linux")]
fn is_in_memory(path: &Path) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    rustix::fs::statfs(path).is_ok_and(|status| matches!(status.f_type as u32, TMPFS | RAMFS))
}

#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}
