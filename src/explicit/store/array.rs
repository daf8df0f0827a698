//! A vector that moves to a mapped file when it outgrows the budget: for the behaviour graph and its checker.

use super::budget::{Account, Lease, Store};
use super::pages::Region;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Like `Vec`, it does not fail. If the disk does, it stays in memory and tells the store, which ends the search.
pub struct Array<T> {
    region: Region,
    len: usize,
    /// Without a store there is no budget.
    store: Option<Arc<Store>>,
    lease: Option<Lease>,
    element: PhantomData<T>,
}

impl<T: Pod> Array<T> {
    pub fn new(store: Option<Arc<Store>>) -> Self {
        Array { region: Region::default(), len: 0, store, lease: None, element: PhantomData }
    }

    /// An empty array on the same budget.
    pub fn sibling<U: Pod>(&self) -> Array<U> {
        Array::new(self.store.clone())
    }

    pub fn store(&self) -> Option<Arc<Store>> {
        self.store.clone()
    }

    /// Appends `len - self.len()` copies of `value`, if that is positive.
    pub fn fill_to(&mut self, len: usize, value: T) {
        self.extend_by(len.saturating_sub(self.len)).fill(value);
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        self.extend_by(1)[0] = value;
    }

    #[inline]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.extend_by(values.len()).copy_from_slice(values);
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

    /// Gives the new elements, whose values are arbitrary.
    #[inline(always)]
    pub fn extend_by(&mut self, count: usize) -> &mut [T] {
        let (start, end) = (self.len, self.len.strict_add(count));
        if end.strict_mul(size_of::<T>()) > self.region.size() {
            self.grow(end * size_of::<T>());
        }
        self.len = end;
        &mut self[start..]
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let (bytes, used) = (self.region.next_size().max(needed), self.len * size_of::<T>());
        self.lease = None;
        if let Some(store) = &self.store {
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

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `extend_by` makes the region large enough before it raises `len`, and a region never shrinks.
        unsafe { self.region.elements(self.len).as_ref() }
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and the region is borrowed exclusively.
        unsafe { self.region.elements(self.len).as_mut() }
    }
}

impl<T: Pod> Extend<T> for Array<T> {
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
