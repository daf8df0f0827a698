//! Divides the memory budget among the structures that grow.

use super::Folder;
use parking_lot::Mutex;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// Set aside for the program, the model and the allocator.
const RESERVED: u64 = 16 << 20;

/// Left for what the model's data grows by between reviews.
const HEADROOM: u64 = 32 << 20;

/// Any machine has this much for an account, so small runs need not ask.
const TRIFLE: u64 = 2 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Account {
    Table,
    /// The frontier, and whatever else lives for a level or two.
    Queue,
    Log,
    /// The behaviour graph and its checker.
    Graph,
    /// The workers' buffers, all together.
    Scratch,
}

/// The budget, and the folder for what exceeds it.
pub struct Store {
    budget: OnceLock<u64>,
    has_graph: bool,
    /// What cannot spill: the program, and the model's dictionaries and caches.
    pinned: AtomicU64,
    leased: [AtomicU64; 5],
    failed: AtomicBool,
    failure: Mutex<Option<io::Error>>,
    pub folder: Folder,
}

impl Store {
    /// Without a `budget`, it is taken from the machine when first needed.
    pub fn new(budget: Option<u64>, has_graph: bool, folder: Folder) -> Arc<Store> {
        let budget = budget.map_or_else(OnceLock::new, OnceLock::from);
        let (leased, failed, failure) = Default::default();
        Arc::new(Store { budget, has_graph, pinned: RESERVED.into(), leased, failed, failure, folder })
    }

    /// Keeps an error that could not be returned, for [`Store::check`].
    pub(super) fn fail(&self, error: io::Error) {
        self.failure.lock().get_or_insert(error);
        self.failed.store(true, Relaxed);
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Relaxed)
    }

    pub fn check(&self) -> io::Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }

    pub fn budget(&self) -> u64 {
        *self.budget.get_or_init(machine_budget)
    }

    /// The table takes no lease, since it is one allocation that changes rarely.
    pub fn set_table_bytes(&self, bytes: usize) {
        self.leased[Account::Table as usize].store(bytes as u64, Relaxed);
    }

    /// Finds out how much memory cannot spill: what the model says that it uses, or more if the system says so.
    pub fn review(&self, model_bytes: usize) {
        let resident = anonymous_bytes().unwrap_or(0);
        let leased: u64 = self.leased.iter().map(|bytes| bytes.load(Relaxed)).sum();
        self.pinned.store(resident.saturating_sub(leased).max(RESERVED + model_bytes as u64), Relaxed);
        // The allocator keeps freed pages for a while, which is faster as long as there is room for them.
        let purge_delay = mimalloc::sys::mi_option_purge_delay;
        if resident > RESERVED && resident > self.budget() / 3 && mimalloc::option_get(purge_delay) != 0 {
            mimalloc::collect(true);
            mimalloc::option_set(purge_delay, 0);
        }
    }

    /// In bytes. The shares add up to less than the whole, since the allocator is slow to give memory back.
    pub fn allowance(&self, account: Account) -> usize {
        let percent = match (account, self.has_graph) {
            (Account::Table, false) => 56,
            (Account::Table, true) => 32,
            (Account::Queue, false) => 14,
            (Account::Queue, true) => 8,
            (Account::Log, _) => 4,
            (Account::Graph, false) => 0,
            (Account::Graph, true) => 32,
            (Account::Scratch, _) => 8,
        };
        let free = self.budget().saturating_sub(self.pinned.load(Relaxed) + HEADROOM.min(self.budget() / 8));
        usize::try_from(free.max(self.budget() / 8) / 100 * percent).unwrap_or(usize::MAX)
    }

    /// As much of `bytes` as the account allows.
    pub fn grant(&self, account: Account, bytes: usize) -> usize {
        if bytes as u64 <= TRIFLE && self.budget.get().is_none() { bytes } else { bytes.min(self.allowance(account)) }
    }

    /// `None` if the account cannot hold `bytes` more.
    pub(super) fn lease(self: &Arc<Self>, account: Account, bytes: usize) -> Option<Lease> {
        let total = self.leased[account as usize].fetch_add(bytes as u64, Relaxed) as usize + bytes;
        let lease = Lease { store: Arc::clone(self), account, bytes };
        (self.grant(account, total) == total).then_some(lease)
    }
}

/// Memory that is counted against an account until this is dropped.
pub(super) struct Lease {
    store: Arc<Store>,
    account: Account,
    bytes: usize,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.store.leased[self.account as usize].fetch_sub(self.bytes as u64, Relaxed);
    }
}

/// The process's resident memory that no file backs, where the system tells.
pub fn anonymous_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? << 10)
}

/// Most of what is free on the machine and allowed by the cgroup. The page cache needs the rest.
fn machine_budget() -> u64 {
    const UNKNOWN_MACHINE: u64 = 4 << 30;
    let Ok(mut system) = System::new() else { return UNKNOWN_MACHINE };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        Some(system.process(pid)?.cgroup_limits()?.total_memory)
    });
    let known = [Some(system.available_memory()), cgroup].into_iter().flatten().filter(|&bytes| bytes > 0);
    known.min().unwrap_or(UNKNOWN_MACHINE) / 10 * 9
}
