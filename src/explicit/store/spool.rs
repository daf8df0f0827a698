//! Byte strings that are written once: to memory while their account lasts, and to a shared file after that.

use super::budget::{Account, Lease, Store};
use super::pages::Mapped;
use parking_lot::Mutex;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Makes blobs, from any thread. Its file lives as long as any of them, so they should die at about the same time.
pub struct Spool {
    store: Arc<Store>,
    account: Account,
    file: Mutex<Option<Arc<SpoolFile>>>,
}

struct SpoolFile {
    /// Until it is dropped.
    file: Option<File>,
    end: AtomicU64,
    mapped: OnceLock<Mapped>,
}

impl SpoolFile {
    fn file(&self) -> &File {
        self.file.as_ref().expect("it is open")
    }
}

impl Drop for SpoolFile {
    /// Closing a file frees its pages one by one, which no worker should wait for.
    fn drop(&mut self) {
        if *self.end.get_mut() >= 4 << 20 {
            let open = (self.mapped.take(), self.file.take());
            let _ = std::thread::Builder::new().spawn(|| drop(open));
        }
    }
}

pub struct Blob(Place);

enum Place {
    Memory { bytes: Box<[u8]>, _lease: Lease },
    Disk { file: Arc<SpoolFile>, offset: u64, len: usize },
}

impl Spool {
    pub fn new(store: &Arc<Store>, account: Account) -> Spool {
        Spool { store: Arc::clone(store), account, file: Mutex::new(None) }
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Blob> {
        match self.store.lease(self.account, bytes.len()) {
            Some(lease) => Ok(Blob(Place::Memory { bytes: bytes.into(), _lease: lease })),
            None => self.put_on_disk(bytes),
        }
    }

    /// Writes by system call, never through a mapping: a full disk is then an error, not SIGBUS.
    pub fn put_on_disk(&self, bytes: &[u8]) -> io::Result<Blob> {
        let file = match &mut *self.file.lock() {
            Some(file) => Arc::clone(file),
            none => {
                let file = Some(self.store.folder.scratch_file()?);
                Arc::clone(none.insert(Arc::new(SpoolFile { file, end: AtomicU64::new(0), mapped: OnceLock::new() })))
            }
        };
        let offset = file.end.fetch_add(bytes.len() as u64, Relaxed);
        file.file().write_all_at(bytes, offset)?;
        Ok(Blob(Place::Disk { file, offset, len: bytes.len() }))
    }

    /// Later blobs go to a new file.
    pub fn rotate(&mut self) {
        *self.file.get_mut() = None;
    }

    /// Ends the spool and maps its file, for [`Blob::view`].
    pub fn map(self) -> io::Result<()> {
        if let Some(file) = self.file.into_inner() {
            let mapped = Mapped::new(file.file())?;
            file.mapped.get_or_init(|| mapped);
        }
        Ok(())
    }
}

impl Blob {
    pub fn size(&self) -> usize {
        match &self.0 {
            Place::Memory { bytes, .. } => bytes.len(),
            Place::Disk { len, .. } => *len,
        }
    }

    /// Touches no more of the disk than `range`.
    pub fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        match &self.0 {
            Place::Memory { bytes, .. } => Ok(&bytes[range]),
            Place::Disk { file, offset, .. } => {
                if buffer.len() < range.len() {
                    buffer.resize(range.len(), 0);
                }
                let buffer = &mut buffer[..range.len()];
                file.file().read_exact_at(buffer, offset + range.start as u64)?;
                Ok(buffer)
            }
        }
    }

    /// All of it; without a copy if its spool was mapped.
    pub fn view<'a>(&'a self, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        match &self.0 {
            Place::Disk { file, offset, len } if let Some(mapped) = file.mapped.get() => {
                mapped.read(*offset as usize..*offset as usize + len)
            }
            _ => self.read(0..self.size(), buffer),
        }
    }

    /// Replaces the content of `buffer`.
    pub fn move_to(self, buffer: &mut Vec<u8>) -> io::Result<()> {
        match self.0 {
            Place::Memory { bytes, .. } => *buffer = bytes.into_vec(),
            Place::Disk { file, offset, len } => {
                buffer.resize(len, 0);
                file.file().read_exact_at(buffer, offset)?;
            }
        }
        Ok(())
    }
}
