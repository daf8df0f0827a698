//! A value in one word, and the memory that it points to.
//!
//! Values carry no lifetime, so that they are `Copy` and cost nothing to drop. Two rules keep them valid: a temporary
//! stays on its thread and is not used after [`scratch::release`], and a permanent one is not used after its
//! [`Heap`](super::Heap) is dropped. Only a `Datum` leaves an engine.

use std::cell::Cell;
use std::ptr::NonNull;

/// The low bits tell: `xx1` a 63-bit integer, `010` a Boolean, `110` a symbol, `000` an object, `100` a lazy object.
/// `==` compares the words; TLA+ equality is [`equal`](super::equal).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

const TAG: u64 = 7;
const BOOL: u64 = 2;
const LAZY: u64 = 4;
const SYMBOL: u64 = 6;

/// What a value is, and for an object what its items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Form {
    Bool,
    Int,
    String,
    ModelValue,
    /// The sign, then 32-bit digits. Never a number that fits a word.
    BigInt,
    /// The members, in order.
    Set,
    /// A function on `1..n`.
    Tuple,
    /// Any other function: the domain as a `Set`, then the results in its order.
    Function,

    // From here on objects are lazy: they stand for a value that has not been built.
    /// The bounds.
    Range,
    Nat,
    Integers,
    Strings,
    /// TLC's `Any`, which has every value as a member.
    Anything,
    /// `Seq(S)`
    Sequences,
    Powerset,
    /// `[S -> T]`
    FunctionSet,
    /// A record set or product: one item, the function from each key to its set.
    Product,
    Union,
    Intersection,
    Difference,
    /// `UNION S`
    Flatten,
    /// `{x \in S : P}`, as a closure of the evaluator.
    Filter,
    /// `[x \in S |-> e]`, as a closure of the evaluator.
    Lambda,
    /// The domain, a `Lambda` or `Override` that cannot be listed, a key, and the key's new result.
    Override,
    /// An argument that has not been evaluated, as a closure of the evaluator.
    Thunk,
    /// A part of a specialised state.
    View,
    /// A `View` or `Patch`, a key, and the key's new entry.
    Patch,
    /// The domain of a `View` or `Patch`.
    Keys,
}

/// A string or model value. Its heap holds one for each text, so equal symbols are equal words.
#[derive(Debug)]
#[repr(align(8))]
pub struct Symbol {
    pub text: Box<str>,
    pub is_model_value: bool,
    /// The `A` of a model value named like `A_x`.
    pub model_type: Option<char>,
    /// Its place in the spec's order, or `u32::MAX` if it was built at run time.
    pub rank: u32,
    /// Its number in the heap.
    pub id: u32,
    pub digest: u128,
}

/// The items follow it.
#[repr(C)]
struct Header {
    form: Form,
    /// Its number in the heap, in three bytes; 0 for a temporary.
    id: [u8; 3],
    len: u32,
    /// Zero until computed, and for ever in a listed value that holds a lazy one. That of a permanent object is set
    /// before the object is shared.
    digest: Cell<[u64; 2]>,
}

const HEADER_WORDS: usize = size_of::<Header>() / 8;

/// Permanent objects beyond this number all share it.
pub(super) const LAST_ID: u32 = (1 << 24) - 1;

impl Value {
    /// No value: an unassigned variable, an empty cache or an absent entry. Its form is `Bool`.
    pub const NONE: Value = Value(16 | BOOL);
    pub const FALSE: Value = Value(BOOL);
    pub const TRUE: Value = Value(8 | BOOL);

    #[inline(always)]
    pub const fn bool(truth: bool) -> Value {
        Value((truth as u64) << 3 | BOOL)
    }

    #[inline(always)]
    pub fn int(number: i64) -> Value {
        match number.checked_mul(2) {
            Some(doubled) => Value(doubled as u64 | 1),
            None => super::number::from_big(&number.into()),
        }
    }

    #[inline(always)]
    pub const fn index(number: usize) -> Value {
        Value((number as u64) << 1 | 1)
    }

    pub(super) fn of_symbol(symbol: &Symbol) -> Value {
        Value(std::ptr::from_ref(symbol).expose_provenance() as u64 | SYMBOL)
    }

    /// A temporary object.
    #[inline(always)]
    pub fn object(form: Form, items: &[Value]) -> Value {
        Value::build(form, items.len(), |index| items[index])
    }

    /// A temporary object, with the items that `item` gives in order.
    #[inline(always)]
    pub fn build(form: Form, len: usize, item: impl FnMut(usize) -> Value) -> Value {
        // SAFETY: the memory is fresh and has room for the header and items.
        unsafe { Value::place(scratch::allocate(HEADER_WORDS + len), form, 0, len, item) }
    }

    /// As [`Value::build`], ending at the first error.
    #[inline(always)]
    pub fn try_build<E>(form: Form, len: usize, mut item: impl FnMut(usize) -> Result<Value, E>) -> Result<Value, E> {
        let object = Value::build(form, len, |_| Value::NONE);
        for index in 0..len {
            object.overwrite(index, item(index)?);
        }
        Ok(object)
    }

    #[inline(always)]
    unsafe fn place(at: *mut u64, form: Form, id: u32, len: usize, mut item: impl FnMut(usize) -> Value) -> Value {
        let [low, middle, high, _] = id.to_le_bytes();
        let header = Header { form, id: [low, middle, high], len: len as u32, digest: Cell::new([0; 2]) };
        // SAFETY: the caller provides the room.
        unsafe {
            at.cast::<Header>().write(header);
            for index in 0..len {
                at.add(HEADER_WORDS + index).write(item(index).0);
            }
        }
        Value(at.expose_provenance() as u64 | if form >= Form::Range { LAZY } else { 0 })
    }

    /// Changes an object that is being built, or a closure of this thread. No slice of its items may be alive.
    #[inline(always)]
    pub fn overwrite(self, index: usize, item: Value) {
        assert!(index < self.items().len());
        // SAFETY: the index is in bounds, and no other thread has the object.
        unsafe { self.address().add(HEADER_WORDS + index).write(item.0) }
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self == Value::NONE
    }

    #[inline(always)]
    pub fn is_lazy(self) -> bool {
        self.0 & TAG == LAZY
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.0 & 3 == 0
    }

    /// The integer, if it is one that fits a word.
    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        (self.0 & 1 == 1).then_some(self.0 as i64 >> 1)
    }

    #[inline(always)]
    pub fn as_symbol<'a>(self) -> Option<&'a Symbol> {
        // SAFETY: the word was made from a symbol, which its heap keeps.
        (self.0 & TAG == SYMBOL).then(|| unsafe { &*self.address().cast::<Symbol>() })
    }

    #[inline(always)]
    fn address(self) -> *mut u64 {
        std::ptr::with_exposed_provenance_mut((self.0 & !TAG) as usize)
    }

    #[inline(always)]
    fn header<'a>(self) -> Option<&'a Header> {
        // SAFETY: the word was made by `place`, and the module's rules keep the memory.
        self.is_object().then(|| unsafe { &*self.address().cast::<Header>() })
    }

    #[inline(always)]
    pub fn form(self) -> Form {
        match (self.header(), self.as_symbol()) {
            (Some(header), _) => header.form,
            (_, Some(symbol)) if symbol.is_model_value => Form::ModelValue,
            (_, Some(_)) => Form::String,
            _ if self.0 & 1 == 1 => Form::Int,
            _ => Form::Bool,
        }
    }

    /// Is it an object of this form?
    #[inline(always)]
    pub fn is(self, form: Form) -> bool {
        self.header().is_some_and(|header| header.form == form)
    }

    /// Empty unless it is an object.
    #[inline(always)]
    pub fn items<'a>(self) -> &'a [Value] {
        // SAFETY: `len` items follow the header.
        self.header().map_or(&[], |header| unsafe {
            std::slice::from_raw_parts(self.address().add(HEADER_WORDS).cast(), header.len as usize)
        })
    }

    #[inline(always)]
    pub fn is_permanent(self) -> bool {
        self.header().is_none_or(|header| header.id != [0; 3])
    }

    /// The number by which the heap finds this object or symbol.
    #[inline(always)]
    pub(super) fn id(self) -> Option<u32> {
        let of_object = |header: &Header| u32::from_le_bytes([header.id[0], header.id[1], header.id[2], 0]);
        let object = self.header().map(of_object).filter(|&id| id != 0 && id != LAST_ID);
        object.or(self.as_symbol().map(|symbol| symbol.id))
    }

    /// An object's digest, computed at most once.
    #[inline(always)]
    pub(super) fn cached_digest(self, compute: impl FnOnce() -> u128) -> u128 {
        let cell = &self.header().expect("only objects cache a digest").digest;
        let [low, high] = cell.get();
        if low | high != 0 {
            return u128::from(low) | u128::from(high) << 64;
        }
        let digest = compute();
        if self.is_lazy() || self.items().iter().all(|item| !item.is_object() || !item.is_lazy() && item.has_digest()) {
            cell.set([digest as u64, (digest >> 64) as u64]);
        }
        digest
    }

    #[inline(always)]
    pub(super) fn has_digest(self) -> bool {
        self.header().is_some_and(|header| header.digest.get() != [0; 2])
    }
}

/// Uninitialised words, freed when dropped.
struct Chunk(NonNull<[std::mem::MaybeUninit<u64>]>);

// SAFETY: a chunk owns its memory like a `Box`.
unsafe impl Send for Chunk {}

impl Chunk {
    fn new(words: usize) -> Chunk {
        Chunk(NonNull::from(Box::leak(Box::new_uninit_slice(words))))
    }

    fn start(&self) -> *mut u64 {
        self.0.as_ptr().cast()
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a leaked `Box`.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

const CHUNK_WORDS: usize = 1 << 14;

/// Memory for permanent objects.
#[derive(Default)]
pub(super) struct Store {
    chunks: Vec<Chunk>,
    used: usize,
}

impl Store {
    pub(super) fn add(&mut self, form: Form, id: u32, items: &[Value], digest: u128) -> Value {
        let words = HEADER_WORDS + items.len();
        if self.chunks.last().is_none_or(|chunk| self.used + words > chunk.0.len()) {
            self.chunks.push(Chunk::new(words.max(CHUNK_WORDS)));
            self.used = 0;
        }
        let start = self.chunks[self.chunks.len() - 1].start();
        // SAFETY: the chunk has room for `words` more.
        let value = unsafe { Value::place(start.add(self.used), form, id, items.len(), |index| items[index]) };
        self.used += words;
        value.cached_digest(|| digest);
        value
    }
}

/// Each thread's stack of temporaries.
pub mod scratch {
    use super::{CHUNK_WORDS, Chunk};
    use std::cell::{Cell, RefCell};

    /// A height of the stack.
    #[derive(Clone, Copy)]
    pub struct Mark {
        next: *mut u64,
        room: usize,
        chunks_in_use: usize,
    }

    thread_local! {
        static TOP: Cell<Mark> = const { Cell::new(Mark { next: std::ptr::null_mut(), room: 0, chunks_in_use: 0 }) };
        static CHUNKS: RefCell<Vec<Chunk>> = const { RefCell::new(Vec::new()) };
    }

    #[inline(always)]
    pub(super) fn allocate(words: usize) -> *mut u64 {
        let mut top = TOP.get();
        if top.room < words {
            top = next_chunk(top.chunks_in_use, words);
        }
        TOP.set(Mark { next: top.next.wrapping_add(words), room: top.room - words, ..top });
        top.next
    }

    #[cold]
    fn next_chunk(index: usize, words: usize) -> Mark {
        CHUNKS.with_borrow_mut(|chunks| {
            if chunks.get(index).is_some_and(|chunk| chunk.0.len() < words) {
                chunks.truncate(index);
            }
            if index == chunks.len() {
                chunks.push(Chunk::new(words.max(CHUNK_WORDS)));
            }
            Mark { next: chunks[index].start(), room: chunks[index].0.len(), chunks_in_use: index + 1 }
        })
    }

    #[inline(always)]
    pub fn mark() -> Mark {
        TOP.get()
    }

    /// Are there several megabytes above the mark?
    #[inline(always)]
    pub fn has_grown(mark: Mark) -> bool {
        TOP.get().chunks_in_use > mark.chunks_in_use + 32
    }

    /// Frees the temporaries made since `mark`.
    ///
    /// # Safety
    /// None of them is used again, and nothing below the mark has been released since it was taken.
    #[inline(always)]
    pub unsafe fn release(mark: Mark) {
        TOP.set(mark);
    }
}
