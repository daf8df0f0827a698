//! Memory straight from the kernel: anonymous pages and mapped files.

use memmap2::{Advice, Mmap, MmapMut, MmapOptions, UncheckedAdvice};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

const HUGE_PAGE: usize = 2 << 20;

/// A multiple of every common page size.
const PAGE: usize = 64 << 10;

/// Zeroed, and in huge pages where the kernel gives them: random access is otherwise bound by the TLB.
pub fn anonymous(bytes: usize) -> io::Result<MmapMut> {
    let mut options = MmapOptions::new();
    let map = match bytes {
        ..HUGE_PAGE => options.len(bytes.max(1)).populate().map_anon(),
        _ => options.len(bytes.next_multiple_of(HUGE_PAGE)).map_anon(),
    };
    let map = map.map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
    #[cfg(target_os = "linux")]
    if bytes >= HUGE_PAGE {
        // Only a hint.
        let _ = map.advise(Advice::HugePage);
    }
    Ok(map)
}

/// One cache line.
pub type Line = [AtomicU64; 8];

/// Cache lines, zeroed at first, that threads share.
pub struct Lines {
    map: memmap2::MmapRaw,
    count: usize,
}

impl Lines {
    pub fn new(count: usize) -> io::Result<Lines> {
        Ok(Lines { map: anonymous(count * size_of::<Line>())?.into(), count })
    }

    #[inline(always)]
    pub fn all(&self) -> &[Line] {
        // SAFETY: the mapping is aligned, large enough, owned by `self`, and only ever reached through atomics.
        unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.count) }
    }

    /// Gives the whole pages among these lines back to the kernel. Their content is lost.
    pub fn release(&self, lines: Range<usize>) {
        let start = (lines.start * size_of::<Line>()).next_multiple_of(PAGE);
        let end = lines.end.min(self.count) * size_of::<Line>() / PAGE * PAGE;
        if start < end {
            // SAFETY: the range is within the mapping, and atomics may change under a shared reference.
            let _ = unsafe { self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, end - start) };
        }
    }
}

/// A scratch file that will not be written again.
pub struct Mapped(Mmap);

impl Mapped {
    pub fn new(file: &File) -> io::Result<Mapped> {
        // SAFETY: the file has no name, so only this process could change it, and it has finished writing.
        unsafe { Mmap::map(file) }.map(Mapped)
    }

    /// Reads the range in first, so that a failing disk gives an error here, not SIGBUS later.
    pub fn read(&self, range: Range<usize>) -> io::Result<&[u8]> {
        #[cfg(target_os = "linux")]
        match self.0.advise_range(Advice::PopulateRead, range.start, range.len()) {
            // Kernels before 5.14 do not know this advice.
            Err(error) if error.kind() != io::ErrorKind::InvalidInput => {
                return Err(io::Error::other(format!("a spill file cannot be read ({error})")));
            }
            _ => {}
        }
        Ok(&self.0[range])
    }
}

/// Bytes that can grow: on the heap while they are few, then in pages of their own or in a file.
pub struct Region {
    start: NonNull<u8>,
    size: usize,
    backing: Backing,
}

enum Backing {
    Heap(#[expect(dead_code, reason = "it owns what `start` points to")] Vec<u128>),
    Anonymous(MmapMut),
    File(File, MmapMut),
}

// SAFETY: `start` points into `backing`, which is owned, and `Send` and `Sync`.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Default for Region {
    fn default() -> Region {
        Region::on_heap(0)
    }
}

impl Region {
    fn on_heap(bytes: usize) -> Region {
        let mut words = vec![0u128; bytes.div_ceil(size_of::<u128>())];
        let start = NonNull::new(words.as_mut_ptr().cast()).expect("a vector's pointer");
        Region { start, size: size_of_val(&words[..]), backing: Backing::Heap(words) }
    }

    fn mapped(mut map: MmapMut, file: Option<File>) -> Region {
        let (start, size) = (NonNull::new(map.as_mut_ptr()).expect("a mapping's address"), map.len());
        let backing = match file {
            Some(file) => Backing::File(file, map),
            None => Backing::Anonymous(map),
        };
        Region { start, size, backing }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_in_file(&self) -> bool {
        matches!(self.backing, Backing::File(..))
    }

    /// Mappings grow without a copy, so they can afford small steps.
    pub fn next_size(&self) -> usize {
        if self.size < 4 * HUGE_PAGE { (2 * self.size).max(256) } else { self.size + self.size / 4 }
    }

    /// Aligned, and valid if they fit.
    #[inline(always)]
    pub fn elements<T>(&self, len: usize) -> NonNull<[T]> {
        const { assert!(align_of::<T>() <= align_of::<u128>()) };
        NonNull::slice_from_raw_parts(self.start.cast(), len)
    }

    fn move_to(&mut self, larger: Region, used: usize) {
        // SAFETY: the regions are distinct, and the count is within both.
        unsafe { larger.start.copy_from_nonoverlapping(self.start, used.min(self.size).min(larger.size)) };
        *self = larger;
    }

    /// Keeps the first `used` bytes.
    pub fn grow_in_memory(&mut self, bytes: usize, used: usize) {
        if bytes < HUGE_PAGE {
            return self.move_to(Region::on_heap(bytes), used);
        }
        if matches!(self.backing, Backing::Anonymous(_)) && self.stretch(bytes.next_multiple_of(HUGE_PAGE)) {
            return;
        }
        // If there are no pages, the allocator reports it in the usual way.
        self.move_to(anonymous(bytes).map_or_else(|_| Region::on_heap(bytes), |map| Region::mapped(map, None)), used);
    }

    /// Keeps the first `used` bytes. After an error the region is as it was.
    pub fn grow_in_file(&mut self, bytes: usize, used: usize, create: impl Fn() -> io::Result<File>) -> io::Result<()> {
        let bytes = bytes.next_multiple_of(PAGE);
        if let Backing::File(file, _) = &self.backing {
            allocate(file, self.size..bytes)?;
            if self.stretch(bytes) {
                return Ok(());
            }
        }
        let file = create()?;
        allocate(&file, 0..bytes)?;
        // SAFETY: the file has no name, so only this mapping changes it.
        let map = unsafe { MmapMut::map_mut(&file) }?;
        self.move_to(Region::mapped(map, Some(file)), used);
        Ok(())
    }

    /// Enlarges a mapping without copying it, if the system can.
    fn stretch(&mut self, bytes: usize) -> bool {
        #[cfg(target_os = "linux")]
        if let Backing::Anonymous(map) | Backing::File(_, map) = &mut self.backing
            // SAFETY: a file behind the mapping has been extended, and `&mut self` rules out references into it.
            && unsafe { map.remap(bytes, memmap2::RemapOptions::new().may_move(true)) }.is_ok()
        {
            (self.start, self.size) = (NonNull::new(map.as_mut_ptr()).expect("a mapping's address"), bytes);
            return true;
        }
        false
    }
}

/// Takes the disk space now: writing to a hole through a mapping raises SIGBUS when the disk is full.
fn allocate(file: &File, range: Range<usize>) -> io::Result<()> {
    use rustix::fs::{FallocateFlags, fallocate};
    match fallocate(file, FallocateFlags::empty(), range.start as u64, range.len() as u64) {
        Err(rustix::io::Errno::NOTSUP) => {
            let zeros = vec![0; PAGE];
            range.step_by(PAGE).try_for_each(|offset| file.write_all_at(&zeros, offset as u64))
        }
        result => Ok(result?),
    }
}
