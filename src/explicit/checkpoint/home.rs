//! The folder that holds a run's checkpoint, and the rules that keep runs out of each other's way.
//!
//! A folder that the user names is the run's alone. The default folder is shared, so there each run that writes a
//! checkpoint makes a folder of its own, named after the model.

use super::file::{Reader, Writer, partial_path};
use super::manifest::Manifest;
use crate::explicit::store::Folder;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "kripke.checkpoint";

/// Holds the folder's lock, which the system releases however the process ends.
pub struct Home {
    path: PathBuf,
    lock: File,
    model: u128,
    /// The folder was made for this run, and is removed if it is left empty.
    disposable: bool,
}

impl Home {
    /// For a new run. Unless it `writes` none, a checkpoint that is already there is an error.
    pub fn claim(folder: &Folder, model: u128, writes: bool) -> io::Result<Home> {
        let is_new = !folder.path().exists();
        let root = folder.open()?;
        if folder.is_default() {
            let run = tempfile::Builder::new().prefix(&prefix(model)).tempdir_in(root)?;
            return Home::lock(folder, run.keep(), model);
        }
        let mut home = Home::lock(folder, root.to_owned(), model)?;
        home.disposable = is_new;
        if writes && fs::symlink_metadata(home.file()).is_ok() {
            return Err(io::Error::other(format!(
                "{} is the checkpoint of an earlier run; continue it with --resume, delete it, or choose another \
                 --state-dir",
                home.file().display()
            )));
        }
        Ok(home)
    }

    /// In the default folder, this takes the model's newest checkpoint.
    pub fn resume(folder: &Folder, model: u128) -> io::Result<Home> {
        let written = |path: PathBuf| Some((fs::metadata(path.join(FILE_NAME)).ok()?.modified().ok()?, path));
        let newest = if folder.is_default() {
            let runs = fs::read_dir(folder.path()).into_iter().flatten().flatten();
            let of_model = runs.filter(|run| run.file_name().to_string_lossy().starts_with(&prefix(model)));
            of_model.filter_map(|run| written(run.path())).max()
        } else {
            written(folder.path().to_owned())
        };
        let Some((_, path)) = newest else {
            let whose = if folder.is_default() { " of this model, as it is now," } else { "" };
            let message = format!("cannot resume: there is no checkpoint{whose} in {}", folder.path().display());
            return Err(io::Error::other(message));
        };
        folder.open()?;
        Home::lock(folder, path, model)
    }

    fn lock(folder: &Folder, path: PathBuf, model: u128) -> io::Result<Home> {
        let lock = File::open(&path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other(format!("another run is using {}", path.display())));
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let home = Home { path, lock, model, disposable: folder.is_default() };
        // Left by a run that was killed.
        remove_if_present(&partial_path(&home.file()))?;
        Ok(home)
    }

    pub fn file(&self) -> PathBuf {
        self.path.join(FILE_NAME)
    }

    pub fn open(&self) -> io::Result<(Reader, Manifest)> {
        let (reader, manifest) = Reader::open(self.file())?;
        if manifest.model == self.model { Ok((reader, manifest)) } else { Err(reader.foreign()) }
    }

    pub fn create(&self) -> io::Result<Writer> {
        Writer::create(self.file())
    }

    pub fn discard(&self) -> io::Result<()> {
        remove_if_present(&self.file())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if self.disposable {
            // This fails, as it should, while there is a checkpoint in it.
            let _ = fs::remove_dir(&self.path);
        }
        // A child process that is being started shares the file, so closing it would not be enough.
        let _ = self.lock.unlock();
    }
}

fn prefix(model: u128) -> String {
    format!("{model:032x}-")
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
