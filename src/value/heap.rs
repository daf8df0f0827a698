//! Values that last as long as a run, shared by all threads. Equal values are stored once.

use super::digest::{digest, of_text};
use super::word::{LAST_ID, Store};
use super::{Symbol, Value};
use hashbrown::{HashMap, HashTable};
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
struct Objects {
    store: Store,
    table: HashTable<Value>,
}

pub struct Heap {
    ranks: HashMap<Arc<str>, u32>,
    /// Strings, then model values.
    texts: [RwLock<HashTable<Value>>; 2],
    symbols: boxcar::Vec<Symbol>,
    objects: Mutex<Objects>,
    by_id: boxcar::Vec<Value>,
    bytes: AtomicUsize,
}

impl Heap {
    /// `order` lists texts in the order that their symbols take.
    pub fn new(order: &[Arc<str>]) -> Heap {
        Heap {
            ranks: order.iter().cloned().zip(0..).collect(),
            texts: Default::default(),
            symbols: boxcar::Vec::new(),
            objects: Mutex::default(),
            by_id: boxcar::vec![Value::NONE],
            bytes: AtomicUsize::new(0),
        }
    }

    pub fn string(&self, text: &str) -> Value {
        self.symbol(text, false)
    }

    pub fn model_value(&self, name: &str) -> Value {
        self.symbol(name, true)
    }

    fn symbol(&self, text: &str, is_model_value: bool) -> Value {
        let wanted = of_text(text, is_model_value);
        let table = &self.texts[usize::from(is_model_value)];
        let is_wanted = |&value: &Value| digest(value) == wanted;
        if let Some(&known) = table.read().find(wanted as u64, is_wanted) {
            return known;
        }
        let create = || {
            let mut letters = text.chars();
            let model_type = letters.next().filter(|_| is_model_value && letters.next() == Some('_') && text.len() > 2);
            let rank = self.ranks.get(text).copied().unwrap_or(u32::MAX);
            self.bytes.fetch_add(size_of::<Symbol>() + text.len() + 32, Relaxed);
            let id = self.by_id.push_with(|id| {
                let symbol =
                    Symbol { text: text.into(), is_model_value, model_type, rank, id: id as u32, digest: wanted };
                Value::of_symbol(&self.symbols[self.symbols.push(symbol)])
            });
            self.by_id[id]
        };
        *table.write().entry(wanted as u64, is_wanted, |&value| digest(value) as u64).or_insert_with(create).get()
    }

    /// A permanent value equal to `value`.
    #[inline]
    pub fn keep(&self, value: Value) -> Value {
        if value.is_permanent() { value } else { self.copy(&mut self.objects.lock(), value) }
    }

    fn copy(&self, objects: &mut Objects, value: Value) -> Value {
        if value.is_permanent() {
            return value;
        }
        let wanted = digest(value);
        // A closure caches what it computes, so no two threads may share one.
        let shareable = !value.is_lazy();
        if shareable && let Some(&known) = objects.table.find(wanted as u64, |&known| digest(known) == wanted) {
            return known;
        }
        let items: SmallVec<Value, 16> = value.items().iter().map(|&item| self.copy(objects, item)).collect();
        self.bytes.fetch_add(size_of_val(&items[..]) + 48, Relaxed);
        let add = |id: usize| objects.store.add(value.form(), id.min(LAST_ID as usize) as u32, &items, wanted);
        let kept = self.by_id[self.by_id.push_with(add)];
        if shareable {
            objects.table.insert_unique(wanted as u64, kept, |&known| digest(known) as u64);
        }
        kept
    }

    pub(super) fn get(&self, id: usize) -> Option<Value> {
        self.by_id.get(id).copied()
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}
