//! The one way by which a spec reads and writes files. A spec is untrusted, so it writes only where it is allowed to.

use crate::eval::Call;
use crate::value::{Cause, Error, Result, fail};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: u32 = 40;

/// A refusal is no mere failure of an expression: the spec cannot catch it.
pub fn require_permission(call: &Call, deed: impl FnOnce() -> String) -> Result<()> {
    match call.machine.runtime.limits.allow_exec {
        true => Ok(()),
        false => {
            Err(Error::new(Cause::Limit, format!("the spec wants to {}; if you trust it, pass --allow-exec", deed())))
        }
    }
}

/// Extends `resolved` by `path`, following links as the kernel would, also to what does not exist yet.
fn resolve(resolved: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if let Ok(target) = resolved.read_link() {
                    *links += 1;
                    if *links > MOST_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    resolved.pop();
                    resolve(resolved, &target, links)?;
                }
            }
        }
    }
    Ok(())
}

/// Where a path leads, and whether that is within the working directory or the spec's folder.
fn locate(path: &Path, working: &Path, folder: &Path) -> io::Result<(PathBuf, bool)> {
    let real = |path: &Path| {
        let mut resolved = PathBuf::new();
        resolve(&mut resolved, &working.join(path), &mut 0).map(|()| resolved)
    };
    let target = real(path)?;
    let is_within = target.starts_with(real(working)?) || target.starts_with(real(folder)?);
    Ok((target, is_within))
}

/// A place where the spec may write.
pub struct Target(PathBuf);

impl Target {
    pub fn new(call: &Call, path: &str) -> Result<Target> {
        let folder = &call.machine.runtime.model.folder;
        let located = std::env::current_dir().and_then(|working| locate(Path::new(path), &working, folder));
        let (target, is_within) = explain("write", path, located)?;
        if is_within {
            return Ok(Target(target));
        }
        require_permission(call, || {
            format!("write {}, outside its folder and the working directory", target.display())
        })?;
        Ok(Target(path.into()))
    }

    /// Missing folders are made. Workers take turns, so their texts do not mix.
    pub fn write(&self, options: &OpenOptions, bytes: &[u8]) -> io::Result<()> {
        static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _turn = TURN.lock();
        self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
        options.open(&self.0)?.write_all(bytes)
    }
}

pub fn explain<T>(verb: &str, path: &str, result: io::Result<T>) -> Result<T> {
    result.or_else(|error| fail(format!("cannot {verb} {path}: {error}")))
}

pub fn replace(call: &Call, path: &str, bytes: &[u8]) -> Result<()> {
    explain(
        "write",
        path,
        Target::new(call, path)?.write(OpenOptions::new().write(true).create(true).truncate(true), bytes),
    )
}

pub fn append(call: &Call, path: &str, bytes: &[u8]) -> Result<()> {
    explain("write", path, Target::new(call, path)?.write(OpenOptions::new().append(true).create(true), bytes))
}

/// From the working directory, as in TLC, or else from the spec's folder.
pub fn read(call: &Call, path: &str) -> io::Result<Vec<u8>> {
    let mut places = [PathBuf::from(path), call.machine.runtime.model.folder.join(path)].into_iter();
    let place = places.find(|place| place.exists()).unwrap_or(path.into());
    match fs::metadata(&place)?.file_type() {
        // A device such as /dev/zero has no end.
        kind if kind.is_file() || kind.is_dir() => fs::read(place),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

pub fn read_text(call: &Call, path: &str) -> io::Result<String> {
    read(call, path).map(|bytes| crate::source::decode(&bytes))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn no_path_leaves_the_allowed_folders_unnoticed() {
        let root = tempfile::tempdir().unwrap();
        let [work, spec, other] = ["work", "spec", "work-other"].map(|name| root.path().join(name));
        [&work, &spec, &other].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        symlink(&other, work.join("away")).unwrap();
        symlink("../work-other/new", work.join("dangling")).unwrap();
        symlink("../spec", work.join("near")).unwrap();
        symlink("loop", work.join("loop")).unwrap();
        let is_within = |path: &str| locate(Path::new(path), &work, Path::new("../spec")).map(|found| found.1).ok();
        for path in ["a", "new/deep/a", "./x/../a", "../spec/a", "near/a", "away/../work/a"] {
            assert_eq!(is_within(path), Some(true), "{path}");
        }
        for path in ["../a", "../work-other/a", "away/a", "dangling", "new/../../a", "near/../a", "new/../away/a", "/a"]
        {
            assert_eq!(is_within(path), Some(false), "{path}");
        }
        assert_eq!(is_within("loop/a"), None);
    }
}
