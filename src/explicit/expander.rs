//! A model as a [`Space`].

use super::plain::{self, Finding, Found, PLAIN, Program, Settings};
use super::space::{Atoms, Batch, Expander, Fault, Fingerprint, Space};
use super::specialise::{Generations, Specialised, Tuning};
use crate::engine::{Cost, Statistics};
use crate::eval::{Flags, Machine, Runtime};
use crate::value::digest::digest;
use crate::value::set::Items;
use crate::value::{Cause, Value, codec, function};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub struct ModelSpace<'r> {
    pub runtime: &'r Runtime<'r>,
    pub settings: Settings,
    pub generations: Option<Generations>,
    atoms: Atoms,
    has_pure_checks: bool,
    /// The first finding for each fault, for those that evaluating again does not bring back.
    pub findings: Mutex<HashMap<Fault, Box<Finding>>>,
    /// Symmetric states were seen to behave differently.
    pub is_asymmetric: AtomicBool,
    pub costs: Mutex<Vec<Cost>>,
    /// The level that the search has reached. Earlier states are expanded only to find a path, and print nothing.
    level: AtomicU32,
}

impl<'r> ModelSpace<'r> {
    pub fn new(runtime: &'r Runtime<'r>, program: &Program, settings: Settings, tuning: Option<Tuning>) -> Self {
        let is_repeatable = !program.flags.intersects(Flags::RANDOM | Flags::MUTATES | Flags::HISTORY);
        ModelSpace {
            runtime,
            settings,
            generations: tuning.filter(|_| is_repeatable).map(|tuning| Generations::new(tuning, runtime.limits)),
            atoms: program.atoms(),
            has_pure_checks: !program.flags.intersects(Flags::EFFECTS),
            findings: Mutex::default(),
            is_asymmetric: AtomicBool::new(false),
            costs: Mutex::default(),
            level: AtomicU32::new(0),
        }
    }

    /// Silences `Print`.
    pub fn mute(&self) {
        self.level.store(u32::MAX, Relaxed);
    }

    pub fn model_expander(&self, worker: usize) -> ModelExpander<'_> {
        let mut m = Machine::new(self.runtime, worker);
        let program = Program::new(&mut m, self.settings).ok().expect("the same plan has been made before");
        m.printed.clear();
        let specialised = self.generations.as_ref().map(Specialised::new);
        ModelExpander {
            space: self,
            m,
            program,
            specialised,
            bytes: Vec::new(),
            records: Vec::new(),
            expansions: 0,
            is_costed: self.settings.names_actions,
        }
    }
}

impl Space for ModelSpace<'_> {
    fn expander(&self, worker: usize) -> Box<dyn Expander + '_> {
        Box::new(self.model_expander(worker))
    }

    fn atoms(&self) -> Atoms {
        self.atoms
    }

    fn has_pure_checks(&self) -> bool {
        self.has_pure_checks
    }

    fn bytes_used(&self) -> usize {
        self.runtime.heap.bytes() + self.generations.as_ref().map_or(0, Generations::bytes)
    }

    fn level_begins(&self, statistics: &Statistics) {
        self.level.fetch_max(statistics.depth as u32, Relaxed);
        *self.runtime.statistics.lock() = statistics.clone();
        self.runtime.observer.level(statistics);
    }
}

/// Marks a step that is the number of one of the batch's plain records.
const PLAIN_STEP: u64 = 1 << 63;

pub struct ModelExpander<'r> {
    space: &'r ModelSpace<'r>,
    pub m: Machine<'r>,
    pub program: Program<'r>,
    specialised: Option<Specialised<'r>>,
    /// The plain records of the batch's successors.
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
    expansions: u64,
    /// Its costs are added to the profile.
    pub is_costed: bool,
}

/// How much a batch held.
struct Filled([usize; 3], u64);

impl Filled {
    fn of(batch: &Batch) -> Filled {
        Filled([batch.successors.len(), batch.state_labels.len(), batch.step_labels.len()], batch.generated)
    }

    fn restore(&self, batch: &mut Batch) {
        batch.successors.truncate(self.0[0]);
        batch.state_labels.truncate(self.0[1]);
        batch.step_labels.truncate(self.0[2]);
        batch.generated = self.1;
    }
}

impl ModelExpander<'_> {
    /// The variables of a record, as temporaries.
    pub fn state(&mut self, record: &[u8]) -> Items {
        match &mut self.specialised {
            Some(specialised) if record[0] != PLAIN => specialised.decode(&mut self.m, record),
            _ => plain::decode(record, self.space.runtime).next().expect("a record holds a state"),
        }
    }

    pub fn needs_history(&self) -> bool {
        self.program.flags.contains(Flags::HISTORY)
    }

    /// Makes it the machine's state.
    pub fn enter(&mut self, record: &[u8], level: u32) {
        self.m.reset();
        let state = self.state(record);
        self.m.set_current(&state);
        self.m.level = level;
        if self.program.flags.contains(Flags::HISTORY) {
            self.m.history = plain::decode(record, self.space.runtime).map(Items::into_vec).collect();
            self.m.history.reverse();
        }
    }

    fn expand_plainly(&mut self, record: &[u8], level: u32, batch: &mut Batch) -> Found {
        self.enter(record, level);
        self.m.is_tied = false;
        let ModelExpander { m, program, bytes, records, .. } = self;
        let history = if program.flags.contains(Flags::HISTORY) { record } else { &[] };
        let first = batch.successors.len();
        program.expand(m, self.space.settings.keeps_going, batch, &mut |_, state| {
            let start = bytes.len();
            plain::encode(state, bytes);
            bytes.extend_from_slice(history);
            records.push(start..bytes.len());
            PLAIN_STEP | (records.len() as u64 - 1)
        })?;
        if self.m.is_tied
            && !self.images_agree(&batch.successors[first..].iter().map(|successor| successor.fingerprint).collect())
        {
            self.space.is_asymmetric.store(true, Relaxed);
            return Err(Box::new(Finding { fault: Fault::Abandon, error: None, successor: None }));
        }
        Ok(())
    }

    /// Does every state in the orbit of the machine's pass the checks, and lead to the same orbits?
    fn images_agree(&mut self, successors: &HashSet<Fingerprint>) -> bool {
        let runtime = self.space.runtime;
        let Some(group) = runtime.symmetry.get() else { return true };
        let (printed, state) = (self.m.printed.len(), function::tuple(self.m.current()));
        let (mut seen, mut pending) = (HashSet::<u128>::from([digest(state)]), vec![(state, true)]);
        while let Some((state, is_known)) = pending.pop() {
            for generator in group.generators() {
                let Ok(image) = group.with(generator).image(state) else { return false };
                pending.extend(seen.insert(digest(image)).then_some((image, false)));
            }
            if !is_known {
                let mut batch = Batch::default();
                let found = self.m.sweeping(|m| {
                    m.set_current(state.items());
                    self.program.expand(m, false, &mut batch, &mut |_, _| 0)
                });
                self.m.printed.truncate(printed);
                if found.is_err()
                    || batch.successors.iter().map(|successor| successor.fingerprint).collect::<HashSet<_>>()
                        != *successors
                {
                    return false;
                }
            }
        }
        true
    }

    /// Passes on what was printed, and turns a finding into the search's fault.
    fn conclude<T>(&mut self, found: Found<T>, level: u32) -> Result<T, Fault> {
        if !self.m.printed.is_empty() && level >= self.space.level.load(Relaxed) {
            self.m.flush_printed();
        }
        self.m.printed.clear();
        let finding = match found {
            Ok(_) if self.space.runtime.exit.load(Relaxed) => return Err(Fault::Abandon),
            Ok(result) => return Ok(result),
            Err(finding) if finding.error.as_ref().is_some_and(|error| error.cause == Cause::Stopped) => {
                return Err(Fault::Abandon);
            }
            Err(finding) => finding,
        };
        Err(self.space.findings.lock().entry(finding.fault).or_insert(finding).fault)
    }
}

impl Expander for ModelExpander<'_> {
    fn initial(
        &mut self,
        part: usize,
        parts: usize,
        emit: &mut dyn FnMut(Fingerprint, &[u8]) -> ControlFlow<()>,
    ) -> Result<u64, Fault> {
        if let Some(specialised) =
            self.specialised.as_mut().filter(|_| Specialised::handles_init(&self.m, &self.program))
        {
            let generated = specialised.initial(&mut self.m, &self.program, (part, parts), emit);
            return self.conclude(generated.map_err(|error| plain::finding(Fault::Next, error)), 0);
        }
        let mut record = Vec::new();
        let found = self.program.initial(&mut self.m, (part, parts), &mut |_, fingerprint, state| {
            record.clear();
            plain::encode(state, &mut record);
            emit(fingerprint, &record)
        });
        self.conclude(found, 0)
    }

    fn begin_batch(&mut self) {
        self.bytes.clear();
        self.records.clear();
        if let Some(specialised) = &mut self.specialised {
            specialised.begin_batch(&mut self.m, &self.program);
        }
    }

    fn preview(&mut self, records: &[&[u8]], level: u32) {
        if let Some(specialised) = &mut self.specialised {
            specialised.preview(&mut self.m, &self.program, records, level);
        }
    }

    fn expand(&mut self, record: &[u8], level: u32, batch: &mut Batch) -> Result<(), Fault> {
        self.expand_previewed(usize::MAX, record, level, batch)
    }

    #[inline]
    fn expand_previewed(&mut self, index: usize, record: &[u8], level: u32, batch: &mut Batch) -> Result<(), Fault> {
        self.expansions += 1;
        let filled = Filled::of(batch);
        if let Some(specialised) = &mut self.specialised {
            if specialised.expand(&mut self.m, &self.program, (index, record), level, batch).is_some() {
                return self.conclude(Ok(()), level);
            }
            self.m.printed.clear();
            filled.restore(batch);
        }
        let found = self.expand_plainly(record, level, batch);
        match (&found, &mut self.specialised) {
            (Ok(()), Some(specialised)) => specialised.note_plain(&self.m),
            (Err(finding), _) if !self.space.settings.keeps_going || finding.error.is_some() => filled.restore(batch),
            _ => {}
        }
        self.conclude(found, level)
    }

    fn check(&mut self, record: &[u8], level: u32) -> Result<(), Fault> {
        if let Some(specialised) = &mut self.specialised {
            if specialised.check(&mut self.m, &self.program, record, level).is_some() {
                return self.conclude(Ok(()), level);
            }
            self.m.printed.clear();
        }
        self.enter(record, level);
        let found = self.program.check_state(&mut self.m);
        self.conclude(found, level)
    }

    #[inline]
    fn write(&mut self, parent: &[u8], step: u64, out: &mut Vec<u8>) {
        match &self.specialised {
            Some(specialised) if step & PLAIN_STEP == 0 => specialised.write(&self.m, parent, step as usize, out),
            _ => out.extend_from_slice(&self.bytes[self.records[(step & !PLAIN_STEP) as usize].clone()]),
        }
    }

    fn export(&mut self, record: &[u8], out: &mut Vec<u8>) {
        self.enter(record, 0);
        let earlier = self.m.history.iter().rev().skip(1).flatten();
        let mut values = self.m.current().iter().chain(earlier);
        values.try_for_each(|&value| codec::write::<true>(value, out)).expect("a state holds built values");
    }

    fn import(&mut self, mut exported: &[u8], out: &mut Vec<u8>) -> Option<()> {
        self.m.reset();
        let runtime = self.space.runtime;
        loop {
            let state = runtime.model.variables.iter().map(|_| codec::read::<true>(&mut exported, &runtime.heap));
            plain::encode(&state.collect::<Option<Vec<Value>>>()?, out);
            if exported.is_empty() || !self.program.flags.contains(Flags::HISTORY) {
                return exported.is_empty().then_some(());
            }
        }
    }
}

impl Drop for ModelExpander<'_> {
    fn drop(&mut self) {
        if self.is_costed {
            let mut costs = self.space.costs.lock();
            for label in self.m.labels.iter().filter(|label| label.is_innermost) {
                let at = costs.iter().position(|cost| cost.span == label.span).unwrap_or(costs.len());
                if at == costs.len() {
                    costs.push(Cost {
                        name: label.name.to_string(),
                        span: label.span,
                        uses: 0,
                        evaluations: 0,
                        time: Default::default(),
                    });
                }
                costs[at].uses += self.expansions;
                costs[at].evaluations += label.evaluations;
                costs[at].time += label.time;
            }
        }
    }
}
