//! `TLCGet` and `TLCSet`: registers, and questions about the run.

use super::{Table, reflection, with};
use crate::eval::{Call, Flags};
use crate::value::{Heap, Result, Value, codec, fail, function};
use crossbeam::utils::CachePadded;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

pub const NATIVES: Table = &[
    ("TLC!TLCGet", with(Flags::VOLATILE, get)),
    ("TLC!TLCSet", with(Flags::MUTATES, set)),
    ("TLCExt!TLCGetOrDefault", with(Flags::VOLATILE, get_or_default)),
];

/// In seconds since 1970.
const MATCHED_REVISION: i64 = 1_777_481_289;

/// Opens the name of a register that is not a number.
const NAMED: &str = "s:";
/// Opens the name of a property of TLC's virtual machine.
const PROPERTY: &str = "-D";

/// What was written is copied, not kept in the heap, or a register that grows would hold on to all its past values.
#[derive(Clone)]
enum Contents {
    Permanent(Value),
    Encoded(Vec<u8>),
}

impl Contents {
    fn new(value: Value, heap: &Heap) -> Contents {
        let mut bytes = Vec::new();
        match !value.is_permanent() && codec::write::<false>(value, &mut bytes).is_some() {
            true => Contents::Encoded(bytes),
            false => Contents::Permanent(heap.keep(value)),
        }
    }

    fn value(&self, heap: &Heap) -> Value {
        match self {
            Contents::Permanent(value) => *value,
            Contents::Encoded(bytes) => codec::read::<false>(&mut &bytes[..], heap).expect("it was written here"),
        }
    }
}

/// Keys are small integers and strings, which are equal when their words are.
type Bank = CachePadded<Mutex<HashMap<Value, Contents>>>;

/// A bank for each worker. Outside the search, writing goes to all of them, and reading to the first.
#[derive(Default)]
pub struct Registers(OnceLock<Vec<Bank>>);

fn banks<'r>(call: &Call<'_, 'r>) -> &'r [Bank] {
    let runtime = call.machine.runtime;
    runtime.shared.registers.0.get_or_init(|| {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        (0..runtime.limits.workers.unwrap_or_else(cores).max(1)).map(|_| Bank::default()).collect()
    })
}

fn own_banks<'r>(call: &Call<'_, 'r>) -> &'r [Bank] {
    let all = banks(call);
    if call.machine.level == 0 { all } else { std::slice::from_ref(&all[call.machine.worker % all.len()]) }
}

fn read(call: &Call, bank: &Bank, key: Value) -> Option<Value> {
    bank.lock().get(&key).map(|contents| contents.value(&call.machine.runtime.heap))
}

fn is_numbered(key: Value) -> bool {
    key.as_int().is_some_and(|number| number >= 0)
}

fn is_named(key: Value) -> bool {
    key.as_text().is_some_and(|name| name.starts_with(NAMED))
}

fn get_or_default(call: &mut Call) -> Result<Value> {
    let key = call.value(0)?;
    read(call, &own_banks(call)[0], key).map_or_else(|| call.value(1), Ok)
}

fn get(call: &mut Call) -> Result<Value> {
    let key = call.value(0)?;
    match key.as_text() {
        Some("level") => Ok(Value::index(call.machine.level as usize)),
        _ if is_numbered(key) || is_named(key) => {
            read(call, &own_banks(call)[0], key).map_or_else(|| fail(format!("register {key} has not been set")), Ok)
        }
        Some("all") => all_registers(call, is_numbered),
        Some("all:named") => all_registers(call, is_named),
        Some("stats") => call.record(&statistics(call)),
        Some("config") => configuration(call),
        Some("revision") => revision(call),
        Some("spec") => reflection::specification(call),
        Some("action") => reflection::action(call, call.machine.local.action.as_ref()),
        // TLC needs this switch for action composition, which is always on here.
        Some("-Dtlc2.tool.impl.Tool.cdot") => Ok(call.string("true")),
        Some(name) if name.starts_with(PROPERTY) => Ok(read(call, &banks(call)[0], key).unwrap_or(key)),
        name => match statistics(call).iter().find(|(known, _)| Some(*known) == name) {
            Some(&(_, value)) => Ok(value),
            None => key.expected("a natural number, a name that starts with \"s:\", or a key such as \"level\""),
        },
    }
}

fn set(call: &mut Call) -> Result<Value> {
    let (key, value, runtime) = (call.value(0)?, call.value(1)?, call.machine.runtime);
    let write = |banks: &[Bank], value| {
        banks.iter().for_each(|bank| _ = bank.lock().insert(key, Contents::new(value, &runtime.heap)));
    };
    match key.as_text() {
        _ if is_numbered(key) || is_named(key) => write(own_banks(call), value),
        Some("exit") => _ = runtime.exit.fetch_or(value == Value::TRUE, Relaxed),
        Some("pause") if value == Value::TRUE => call.warn("the run goes on: it never waits for input".into()),
        Some("pause") => {}
        Some(name) if name.starts_with(PROPERTY) => write(banks(call), call.string(&value.to_string())),
        _ => return key.expected("a natural number, a name that starts with \"s:\", or \"exit\""),
    }
    Ok(Value::TRUE)
}

/// For each register, the sequence of its values in the workers that have set it.
fn all_registers(call: &Call, is_wanted: fn(Value) -> bool) -> Result<Value> {
    let keys = banks(call).iter().flat_map(|bank| bank.lock().keys().copied().collect::<Vec<_>>());
    let values =
        |key| function::tuple(&banks(call).iter().filter_map(|bank| read(call, bank, key)).collect::<Vec<_>>());
    function::of(&mut keys.filter(|&key| is_wanted(key)).map(|key| (key, values(key))).collect::<Vec<_>>())
}

fn statistics(call: &Call) -> Vec<(&'static str, Value)> {
    let runtime = call.machine.runtime;
    let statistics = runtime.statistics.lock().clone();
    [
        ("queue", statistics.queued),
        ("distinct", statistics.distinct),
        ("initial", statistics.initial),
        ("generated", statistics.generated),
        ("diameter", statistics.sample.map_or(statistics.depth, |sample| sample.runs + 1)),
        ("duration", runtime.start.elapsed().as_secs()),
        ("worker", call.machine.worker as u64),
    ]
    .into_iter()
    .chain(statistics.sample.map(|sample| ("traces", sample.runs + 1)))
    .map(|(name, count)| (name, Value::int(count as i64)))
    .collect()
}

fn configuration(call: &Call) -> Result<Value> {
    let program = std::env::current_exe().unwrap_or_default();
    let (runtime, sample) = (call.machine.runtime, call.machine.runtime.statistics.lock().sample);
    let depth = sample.and(runtime.limits.length).map(|length| ("depth", Value::int(length.into())));
    let fields = [
        ("mode", call.string(if sample.is_some() { "simulate" } else { "bfs" })),
        ("deadlock", Value::bool(call.machine.runtime.model.check_deadlock)),
        ("worker", Value::index(banks(call).len())),
        ("seed", call.string(&runtime.limits.seed.to_string())),
        ("fingerprint", call.string("0")),
        ("install", call.string(&program.to_string_lossy())),
    ];
    call.record(&Vec::from_iter(fields.into_iter().chain(depth)))
}

/// Specs compare `timestamp` with the date of a feature, so it is that of the TLC whose behaviour is matched.
fn revision(call: &Call) -> Result<Value> {
    let date = chrono::DateTime::from_timestamp(MATCHED_REVISION, 0).unwrap_or_default();
    call.record(&[
        ("count", Value::index(0)),
        ("timestamp", Value::int(MATCHED_REVISION)),
        ("date", call.string(&date.format("%Y-%m-%dT%H:%M:%S.0Z").to_string())),
        ("calver", call.string(&date.format("%Y.%m.%d.%H%M%S").to_string())),
        ("tag", call.string(concat!("kripke ", env!("CARGO_PKG_VERSION")))),
    ])
}
