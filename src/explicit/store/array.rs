//! A vector that moves to a mapped file when it outgrows the budget: for the behaviour graph and its checker.

use super::budget::{Account, Lease, Store};
use super::pages::Region;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Arrays up to this size are not worth a file.
const UNCOUNTED: usize = 32 << 10;

/// Like `Vec`, it does not fail. If the disk does, it stays in memory and tells the store, which ends the search.
pub struct Array<T> {
    region: Region,
    len: usize,
    /// Without a store there is no budget.
    store: Option<Arc<Store>>,
    lease: Option<Lease>,
    element: PhantomData<T>,
}

impl<T: Copy> Array<T> {
    pub fn new(store: Option<Arc<Store>>) -> Self {
        Array { region: Region::default(), len: 0, store, lease: None, element: PhantomData }
    }

    /// Appends `len - self.len()` copies of `value`, if that is positive.
    pub fn fill_to(&mut self, len: usize, value: T) {
        let count = len.saturating_sub(self.len);
        self.spare(count).fill(MaybeUninit::new(value));
        self.len += count;
    }

    pub fn store(&self) -> Option<Arc<Store>> {
        self.store.clone()
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        self.spare(1)[0].write(value);
        self.len += 1;
    }

    #[inline]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.spare(values.len()).write_copy_of_slice(values);
        self.len += values.len();
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.pop_if(|_| true)
    }

    #[inline]
    pub fn pop_if(&mut self, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        let last = *self.last().filter(|last| wanted(last))?;
        self.len -= 1;
        Some(last)
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Room for so many more elements.
    #[inline(always)]
    fn spare(&mut self, count: usize) -> &mut [MaybeUninit<T>] {
        let end = self.len.strict_add(count);
        if end.strict_mul(size_of::<T>()) > self.region.size() {
            self.grow(end * size_of::<T>());
        }
        // SAFETY: the region is large enough, and borrowed exclusively.
        unsafe { &mut self.region.elements(end).as_mut()[self.len..] }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let (bytes, used) = (self.region.next_size().max(needed), self.len * size_of::<T>());
        self.lease = None;
        if let Some(store) = self.store.as_ref().filter(|_| bytes > UNCOUNTED) {
            if !self.region.is_in_file() {
                self.lease = store.lease(Account::Graph, bytes);
            }
            if self.lease.is_none() {
                match self.region.grow_in_file(bytes, used, || store.folder.scratch_file()) {
                    Ok(()) => return,
                    Err(error) => store.fail(error),
                }
            }
        }
        self.region.grow_in_memory(bytes, used);
    }
}

impl<T: Copy> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `len` is only raised over elements that were just written, and growing keeps them.
        unsafe { self.region.elements(self.len).as_ref() }
    }
}

impl<T: Copy> DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and the region is borrowed exclusively.
        unsafe { self.region.elements(self.len).as_mut() }
    }
}

impl<T: Copy> Extend<T> for Array<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explicit::store::Folder;

    fn count_up(store: &Arc<Store>) -> Array<u32> {
        let mut array = Array::new(Some(Arc::clone(store)));
        array.extend(0..1_500_000);
        assert!(array.iter().copied().eq(0..1_500_000));
        array
    }

    #[test]
    fn content_survives_every_move() {
        let folder = tempfile::tempdir().unwrap();
        for (budget, in_file) in [(1 << 20, true), (28 << 20, true), (1 << 30, false)] {
            let store = Store::new(Some(budget), true, Folder::new(Some(folder.path())));
            assert_eq!(count_up(&store).region.is_in_file(), in_file);
            assert!(store.check().is_ok());
        }
    }

    #[test]
    fn a_failing_disk_is_reported_to_the_store() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let store = Store::new(Some(1 << 20), true, Folder::new(Some(not_a_folder.path())));
        assert!(!count_up(&store).region.is_in_file());
        assert!(store.has_failed() && store.check().is_err());
    }
}
