//! The file: a preamble, then pieces in any order, then the manifest that lists them. Every byte is checked.
//!
//! The preamble is the magic text, the format (32 bits), and the manifest's offset, size and checksum (64 bits each).
//! All numbers are little-endian.

use super::manifest::{Extent, FORMAT, Manifest};
use crate::explicit::store::SHARDS;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 12] = b"kripke ckpt\n";
const PREAMBLE: usize = MAGIC.len() + 4 + 3 * 8;

/// Takes pieces from any thread. Unless it is committed, its file is removed.
pub struct Writer {
    file: File,
    end: AtomicU64,
    path: PathBuf,
}

/// Where a checkpoint is while it is written.
pub(super) fn partial_path(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

impl Writer {
    pub(super) fn create(path: PathBuf) -> io::Result<Writer> {
        Ok(Writer { file: File::create_new(partial_path(&path))?, end: AtomicU64::new(PREAMBLE as u64), path })
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Extent> {
        let offset = self.end.fetch_add(bytes.len() as u64, Relaxed);
        self.file.write_all_at(bytes, offset)?;
        Ok(Extent { offset, size: bytes.len() as u64, checksum: xxh3_64(bytes) })
    }

    /// Replaces the last checkpoint, but only once this one is safely on the disk.
    pub fn commit(self, manifest: &Manifest) -> io::Result<()> {
        let Extent { offset, size, checksum } = self.put(&manifest.to_bytes())?;
        let extent = [offset, size, checksum].map(u64::to_le_bytes);
        self.file.write_all_at(&[&MAGIC[..], &FORMAT.to_le_bytes(), extent.as_flattened()].concat(), 0)?;
        self.file.sync_all()?;
        std::fs::rename(partial_path(&self.path), &self.path)?;
        self.path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(partial_path(&self.path));
    }
}

pub struct Reader {
    file: File,
    size: u64,
    path: PathBuf,
}

impl Reader {
    pub(super) fn open(path: PathBuf) -> io::Result<(Reader, Manifest)> {
        let file = File::open(&path)?;
        let reader = Reader { size: file.metadata()?.len(), file, path };
        let mut preamble = [0; PREAMBLE];
        if reader.size < PREAMBLE as u64 {
            return Err(reader.refusal("is truncated"));
        }
        reader.file.read_exact_at(&mut preamble, 0)?;
        let Some((&format, extent)) = preamble.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
            return Err(reader.refusal("is corrupt, or not a checkpoint"));
        };
        let format = u32::from_le_bytes(format);
        if format != FORMAT {
            return Err(reader.refusal(&format!("has format {format}, and this version reads only format {FORMAT}")));
        }
        let [offset, size, checksum] = std::array::from_fn(|index| u64::from_le_bytes(extent.as_chunks().0[index]));
        if offset.saturating_add(size) > reader.size {
            return Err(reader.refusal("is truncated"));
        }
        let mut bytes = Vec::new();
        if offset + size == reader.size {
            reader.read(Extent { offset, size, checksum }, &mut bytes)?;
        }
        match Manifest::from_bytes(&bytes).filter(|manifest| manifest.keys.len() == SHARDS) {
            Some(manifest) => Ok((reader, manifest)),
            None => Err(reader.corrupt()),
        }
    }

    /// Replaces the content of `bytes`.
    pub fn read(&self, extent: Extent, bytes: &mut Vec<u8>) -> io::Result<()> {
        if extent.offset.saturating_add(extent.size) > self.size {
            return Err(self.corrupt());
        }
        bytes.resize(extent.size as usize, 0);
        self.file.read_exact_at(bytes, extent.offset)?;
        if xxh3_64(bytes) == extent.checksum { Ok(()) } else { Err(self.corrupt()) }
    }

    pub fn corrupt(&self) -> io::Error {
        self.refusal("is corrupt")
    }

    pub fn foreign(&self) -> io::Error {
        self.refusal("belongs to another model: the specification, a constant or what is checked has changed")
    }

    pub fn refusal(&self, reason: &str) -> io::Error {
        io::Error::other(format!("cannot resume: {} {reason}", self.path.display()))
    }
}
