//! The implementation of `Lru.tla`.

use std::collections::HashMap;

pub struct Cache {
    capacity: usize,
    /// When each key was last used.
    used: HashMap<String, u64>,
    clock: u64,
    /// The planted bug: putting a key that is there already does not count as using it.
    has_bug: bool,
}

impl Cache {
    pub fn new(capacity: usize, has_bug: bool) -> Cache {
        Cache { capacity, used: HashMap::new(), clock: 0, has_bug }
    }

    /// Tells whether it is a hit.
    pub fn get(&mut self, key: &str) -> bool {
        self.clock += 1;
        self.used.get_mut(key).map(|used| *used = self.clock).is_some()
    }

    /// Gives the key that had to go.
    pub fn put(&mut self, key: &str) -> Option<String> {
        self.clock += 1;
        if self.has_bug && self.used.contains_key(key) {
            return None;
        }
        self.used.insert(key.into(), self.clock);
        let oldest = self.keys().into_iter().next().filter(|_| self.used.len() > self.capacity)?;
        self.used.remove(&oldest);
        Some(oldest)
    }

    /// The least recently used first.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.used.keys().cloned().collect();
        keys.sort_by_key(|key| self.used[key]);
        keys
    }
}
