//! Memory straight from the kernel. All of the store's `unsafe` is here.

use memmap2::{Advice, Mmap, MmapMut, MmapOptions, UncheckedAdvice};
use std::fs::File;
use std::io;
use std::ops::Range;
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

    #[inline(always)]
    pub fn prefetch(&self, line: usize) {
        let address = self.map.as_ptr().wrapping_add(line * size_of::<Line>());
        // SAFETY: a prefetch has no effect but on the cache, whatever the address.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        }
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        let _ = address;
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
