//! The lock-free protocol of one bucket, which is one cache line.
//!
//! A slot changes once, from 0 to a key, and a key goes to the first slot that its thread sees empty. So two threads
//! with the same key meet at the same slot, and exactly one wins. Nothing else is published through a slot, which
//! is why relaxed ordering is enough.
//!
//! A plain bucket has eight keys. A numbered one has five, and then their states' numbers, two to a word. A number
//! follows its key by a few instructions; a thread that meets the key in between waits for it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An atomic word. Tests substitute loom's.
pub trait Word: Sized {
    fn get(&self) -> u64;
    /// Changes the word from 0, if it is.
    fn claim(&self, value: u64) -> bool;
    fn or(&self, bits: u64);
    fn wait();

    /// Bit `2 * i` tells whether word `i` has this value.
    #[inline(always)]
    fn matches(bucket: &[Self; 8], value: u64) -> u32 {
        (0..8).fold(0, |bits, index| bits | u32::from(bucket[index].get() == value) << (2 * index))
    }
}

impl Word for AtomicU64 {
    #[inline(always)]
    fn get(&self) -> u64 {
        self.load(Relaxed)
    }

    #[inline(always)]
    fn claim(&self, value: u64) -> bool {
        self.compare_exchange(0, value, Relaxed, Relaxed).is_ok()
    }

    #[inline(always)]
    fn or(&self, bits: u64) {
        self.fetch_or(bits, Relaxed);
    }

    fn wait() {
        std::thread::yield_now();
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn matches(bucket: &[Self; 8], value: u64) -> u32 {
        use std::arch::x86_64::*;
        // SAFETY: every x86-64 has SSE2. The loads are within the bucket, and being assembly they are no data race:
        // the processor reads each aligned word whole, as a relaxed load does.
        unsafe {
            let [a, b, c, d]: [__m128i; 4];
            std::arch::asm!(
                "movdqu {0}, [{4}]", "movdqu {1}, [{4} + 16]", "movdqu {2}, [{4} + 32]", "movdqu {3}, [{4} + 48]",
                out(xmm_reg) a, out(xmm_reg) b, out(xmm_reg) c, out(xmm_reg) d, in(reg) bucket.as_ptr(),
                options(nostack, readonly, preserves_flags),
            );
            let value = _mm_set1_epi64x(value as i64);
            let pair = |low, high| _mm_packs_epi32(_mm_cmpeq_epi32(low, value), _mm_cmpeq_epi32(high, value));
            let halves = _mm_movemask_epi8(_mm_packs_epi16(pair(a, b), pair(c, d))) as u32;
            halves & halves >> 1 & 0x5555
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Insertion {
    New,
    /// With the number that it was first given, in a numbered table.
    Present(u32),
    Full,
}

#[inline(always)]
pub const fn slots(numbered: bool) -> usize {
    if numbered { 5 } else { 8 }
}

/// The word and the shift of a slot's number. It is stored plus one, so that 0 means "not yet".
#[inline(always)]
pub const fn number_place(slot: usize) -> (usize, usize) {
    (slots(true) + slot / 2, slot % 2 * 32)
}

#[inline(always)]
pub fn stored_number<W: Word>(bucket: &[W; 8], slot: usize) -> u32 {
    let (word, shift) = number_place(slot);
    (bucket[word].get() >> shift) as u32
}

/// The first slot that holds `value`, or else the number of slots.
#[inline(always)]
fn position<const NUMBERED: bool, W: Word>(bucket: &[W; 8], value: u64) -> usize {
    (W::matches(bucket, value) | 1 << (2 * slots(NUMBERED))).trailing_zeros() as usize / 2
}

/// One more than the key's number (1 in a plain bucket), or 0 if only [`insert`] can tell. It has no branches.
#[inline(always)]
pub fn find<const NUMBERED: bool, W: Word>(bucket: &[W; 8], key: u64) -> u32 {
    if !NUMBERED {
        return u32::from(W::matches(bucket, key) != 0);
    }
    // The place after the last number stays 0.
    stored_number(bucket, position::<true, W>(bucket, key).min(slots(true)))
}

#[inline(always)]
pub fn insert<const NUMBERED: bool, W: Word>(bucket: &[W; 8], key: u64, number: u32) -> Insertion {
    loop {
        // In this order: the slots before `free` are final by the time they are searched.
        let free = position::<NUMBERED, W>(bucket, 0);
        let found = position::<NUMBERED, W>(bucket, key);
        if found < slots(NUMBERED) {
            return Insertion::Present(if NUMBERED { await_number(bucket, found) } else { 0 });
        }
        if free >= slots(NUMBERED) {
            return Insertion::Full;
        }
        if bucket[free].claim(key) {
            if NUMBERED {
                let (word, shift) = number_place(free);
                bucket[word].or((u64::from(number) + 1) << shift);
            }
            return Insertion::New;
        }
    }
}

#[inline(always)]
fn await_number<W: Word>(bucket: &[W; 8], slot: usize) -> u32 {
    loop {
        match stored_number(bucket, slot).checked_sub(1) {
            Some(number) => return number,
            None => W::wait(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use loom::sync::Arc;
    use loom::sync::atomic::AtomicU64 as LoomWord;

    impl Word for LoomWord {
        fn get(&self) -> u64 {
            self.load(Relaxed)
        }

        fn claim(&self, value: u64) -> bool {
            self.compare_exchange(0, value, Relaxed, Relaxed).is_ok()
        }

        fn or(&self, bits: u64) {
            self.fetch_or(bits, Relaxed);
        }

        fn wait() {
            loom::thread::yield_now();
        }
    }

    #[test]
    fn half_a_word_is_no_match() {
        let key = 7 << 32 | 7;
        let bucket = [7, key, 7 << 32, 7, 0, key + 1, 1 << 63 | key, key].map(AtomicU64::new);
        assert_eq!((Word::matches(&bucket, key), Word::matches(&bucket, 0)), (1 << 2 | 1 << 14, 1 << 8));
    }

    /// Two threads insert their keys, numbered by thread, into a bucket with two free slots.
    fn race<const NUMBERED: bool>(keys: [&'static [u64]; 2], check: fn([Vec<Insertion>; 2])) {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(3);
        model.check(move || {
            let taken = slots(NUMBERED) - 2;
            let bucket = Arc::new(std::array::from_fn(|slot| LoomWord::new(if slot < taken { 100 } else { 0 })));
            let work = move |bucket: &[LoomWord; 8], thread: usize| -> Vec<Insertion> {
                keys[thread].iter().map(|&key| insert::<NUMBERED, _>(bucket, key, thread as u32)).collect()
            };
            let shared = Arc::clone(&bucket);
            let other = loom::thread::spawn(move || work(&shared, 1));
            let results = [work(&bucket, 0), other.join().unwrap()];
            for (keys, results) in keys.iter().zip(&results) {
                for (&key, &result) in keys.iter().zip(results) {
                    assert_eq!(find::<NUMBERED, _>(&bucket, key) == 0, result == Insertion::Full);
                }
            }
            check(results);
        });
    }

    #[test]
    fn each_key_is_new_exactly_once() {
        race::<false>([&[1, 2], &[2, 1]], |[left, right]| {
            assert_ne!(left[0] == Insertion::New, right[1] == Insertion::New);
            assert_ne!(left[1] == Insertion::New, right[0] == Insertion::New);
        });
    }

    #[test]
    fn the_last_slot_goes_to_one_key() {
        race::<false>([&[1, 2], &[3]], |results| {
            assert_eq!(results.concat().iter().filter(|&&result| result == Insertion::Full).count(), 1);
        });
    }

    #[test]
    fn the_loser_learns_the_winners_number() {
        use Insertion::{New, Present};
        race::<true>([&[1], &[2, 1]], |[left, right]| {
            assert!(matches!((left[0], right[1]), (New, Present(0)) | (Present(1), New)));
        });
    }
}
