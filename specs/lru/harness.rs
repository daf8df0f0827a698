//! Ties the cache to its spec, in both directions.

#[path = "cache.rs"]
mod cache;

use cache::Cache;
use serde_json::{Value, json};

/// As in `Lru.cfg`.
const KEYS: [&str; 3] = ["a", "b", "c"];
const CAPACITY: usize = 2;

/// Calls the cache, and gives what happened as a log entry. The order of the keys is private, and is not in it.
fn call(cache: &mut Cache, is_put: bool, key: &str) -> Value {
    let (action, evicted) = match is_put {
        true => ("Put", cache.put(key)),
        false => (if cache.get(key) { "Hit" } else { "Miss" }, None),
    };
    json!({"action": action, "args": [key], "evicted": Vec::from_iter(evicted)})
}

/// Makes the calls of an ITF trace, and compares the cache with each of its states.
pub fn replay(trace: &Value, has_bug: bool) -> Result<(), String> {
    let mut cache = Cache::new(CAPACITY, has_bug);
    for (index, state) in trace["states"].as_array().ok_or("this is no trace")?.iter().enumerate().skip(1) {
        let meta = |field: &str| state["#meta"][field].as_str().ok_or("a step has no action");
        let name = meta("action")?;
        let [key]: [String; 1] = serde_json::from_str(meta("arguments")?).map_err(|error| error.to_string())?;
        let entry = call(&mut cache, name == "Put", &key);
        let (found, expected) = (
            json!([entry["action"], entry["evicted"], cache.keys()]),
            json!([name, state["evicted"]["#set"], state["order"]]),
        );
        if found != expected {
            return Err(format!("step {index}, {name}({key}): the cache has {found}, but the spec has {expected}"));
        }
    }
    Ok(())
}

/// The log of so many arbitrary calls.
pub fn log(calls: usize, has_bug: bool) -> impl Iterator<Item = Value> {
    let (mut cache, mut noise) = (Cache::new(CAPACITY, has_bug), 1u32);
    (0..calls).map(move |_| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        call(&mut cache, noise >> 31 == 1, KEYS[(noise >> 16) as usize % KEYS.len()])
    })
}
