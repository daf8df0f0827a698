//! Expanding a specialised state. It mirrors [`Program::expand`]; `None` hands the state over to that.

pub mod stroll;

use super::gauge::Gauge;
use super::generation::Generation;
use super::hashes::Hashes;
use super::labels::Labeller;
use super::learn::Solution;
use super::record;
use super::task::{Job, Runner};
use super::tries::{Address, Link, MASK, TASK_WORDS, Tries, Words};
use crate::eval::{Code, Flags, Machine};
use crate::explicit::plain::Program;
use crate::explicit::space::{Batch, Successor};
use crate::layout::Write;
use crate::value::set::Items;
use std::ops::Range;
use std::sync::Arc;

/// In one state of so many, tasks count their visits and misses.
const SAMPLING_PERIOD: u64 = 31;

/// Where the root tasks of each kind begin.
#[derive(Clone, Copy)]
pub struct Roots {
    pub next: Address,
    pub init: Address,
    pub state_checks: Address,
    pub constraints: Address,
    pub state_atoms: Address,
    pub fairness: Address,
    pub branches: Address,
    pub count: usize,
}

impl Roots {
    pub fn of(program: &Program) -> Roots {
        let mut count = 0;
        let mut take = |more: usize| {
            count += more;
            Tries::root(count - more)
        };
        Roots {
            next: take(1),
            init: take(1),
            state_checks: take(program.state_checks.len()),
            constraints: take(program.constraints.len()),
            state_atoms: take(program.state_atoms.len()),
            fairness: take(program.plan.fairness.len()),
            branches: take(program.branches.len()),
            count,
        }
    }
}

/// A successor in the open batch.
#[derive(Clone, Copy)]
pub struct Pending {
    pub solution: Solution,
    /// The mask of what the step changes.
    pub changed: u64,
    /// What it adds to the sum, if there is just one.
    pub change: u128,
}

/// A state of the open batch.
struct Parent {
    sum: u128,
    /// Where its record lies, if it had to be converted.
    converted: Range<usize>,
}

/// What runs tasks on the frame's state.
pub struct Tasks {
    pub runner: Runner,
    pub hashes: Hashes,
    pub roots: Roots,
    /// For the formulas on steps, in the order of a step's tasks.
    step_gauges: Vec<Gauge>,
}

pub struct Stepper {
    pub generation: Arc<Generation>,
    pub tasks: Tasks,
    labeller: Option<Labeller>,
    gauge: Gauge,
    expanded: u64,
    /// No formula is evaluated on each step, and the fingerprint is the sum.
    is_simple: bool,
    pub sums: Vec<u128>,
    successor_sums: Vec<u128>,
    undo: Vec<Write>,
    pending: Vec<Pending>,
    parents: Vec<Parent>,
    converted: Vec<u8>,
}

impl Tasks {
    #[inline(always)]
    pub fn effect(&self, m: &Machine, words: Words, solution: Solution) -> Pending {
        let (changed, change) = self.hashes.effect(m.frame.codes(), solution.writes(words, &self.runner.writes));
        Pending { solution, changed, change }
    }

    /// A formula on a step has one of the step's own tasks.
    #[inline]
    pub fn holds_on(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        solution: &mut Solution,
        (task, formula): (usize, &Code),
    ) -> Option<bool> {
        let job = Job::CheckStep(formula, *solution);
        self.runner.gauged(m, tries, (&mut self.step_gauges[task], job), |runner, m| {
            if solution.step == Link::UNKNOWN && !tries.is_full() {
                let writes = solution.writes(tries.words(), &runner.writes);
                solution.step = tries.writer().step(writes, runner.step_tasks).unwrap_or(Link::UNKNOWN);
            }
            match solution.step {
                Link::UNKNOWN => runner.run_directly(m, tries, job),
                step => runner.check(m, tries, tries.words().step_task(step, task), job, false),
            }
        })
    }

    fn all_hold_on(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        solution: &mut Solution,
        (first, formulas): (usize, &[Code]),
    ) -> Option<bool> {
        (first..)
            .zip(formulas)
            .try_fold(true, |holds, formula| Some(holds && self.holds_on(m, tries, solution, formula)?))
    }

    #[inline]
    fn all_hold(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        (first, formulas): (Address, &[Code]),
        skips: bool,
    ) -> Option<bool> {
        for (number, formula) in formulas.iter().enumerate() {
            if !self.runner.check(m, tries, first + number * TASK_WORDS, Job::Check(formula), skips)? {
                return Some(false);
            }
        }
        Some(true)
    }

    #[inline]
    fn check_state(&mut self, m: &mut Machine, program: &Program, tries: &Tries, skips: bool) -> Option<()> {
        let checks = program.checks_at(m.level);
        let first = self.roots.state_checks + checks.start * TASK_WORDS;
        self.all_hold(m, tries, (first, &program.state_checks[checks]), skips)?.then_some(())
    }
}

impl Stepper {
    pub fn new(generation: Arc<Generation>, m: &mut Machine, program: &Program) -> Stepper {
        let step_tasks = program.action_constraints.len() + program.step_checks.len() + program.step_atoms.len();
        // Which state stands for a view depends on the order of the search, and with one worker that is TLC's.
        let keeps_order = m.runtime.model.view.is_some() && m.runtime.limits.workers == Some(1);
        let runner = Runner::new(step_tasks, program.fingerprinter.permutations.clone(), keeps_order);
        let hashes = Hashes::new(&m.frame.dictionary, &program.fingerprinter);
        Stepper {
            generation,
            is_simple: step_tasks + program.constraints.len() + program.view.len() == 0
                && program.fingerprinter.group.is_none(),
            tasks: Tasks { runner, hashes, roots: Roots::of(program), step_gauges: vec![Gauge::default(); step_tasks] },
            labeller: (program.state_atoms.len() + program.step_atoms.len() > 0).then(|| Labeller::new(m, program)),
            gauge: Gauge::default(),
            expanded: 0,
            sums: Vec::new(),
            successor_sums: Vec::new(),
            undo: Vec::new(),
            pending: Vec::new(),
            parents: Vec::new(),
            converted: Vec::new(),
        }
    }

    pub fn begin_batch(&mut self) {
        self.tasks.runner.writes.clear();
        self.pending.clear();
        self.parents.clear();
        self.converted.clear();
    }

    /// The frame holds another state.
    #[inline]
    pub fn note_state(&mut self) {
        self.expanded += 1;
        let runner = &mut self.tasks.runner;
        (runner.walker.is_sampled, runner.is_stale) = (self.expanded.is_multiple_of(SAMPLING_PERIOD), true);
    }

    #[inline]
    pub fn write(&self, m: &Machine, parent: &[u8], step: usize, out: &mut Vec<u8>) {
        let (Pending { solution, changed, change }, from) =
            (self.pending[step as u32 as usize], &self.parents[step >> 32]);
        let parent = if from.converted.is_empty() { parent } else { &self.converted[from.converted.clone()] };
        let writes = solution.writes(self.generation.tries.words(), &self.tasks.runner.writes);
        record::write(parent, m.frame.leaf_codes().len(), writes, (changed, from.sum.wrapping_add(change)), out);
    }

    /// Without a record, the state is in the frame already.
    #[inline]
    pub fn expand(
        &mut self,
        m: &mut Machine,
        program: &Program,
        record: Option<&[u8]>,
        batch: &mut Batch,
    ) -> Option<()> {
        self.note_state();
        let (Tasks { runner, hashes, .. }, start) = (&mut self.tasks, self.converted.len());
        hashes.catch_up(&mut m.frame, &program.fingerprinter);
        let mut sum = record.map(|record| record::load(record, &mut m.frame, &mut runner.walker.changes));
        if sum.is_none() {
            record::save(&m.frame, (self.generation.number, 0), &mut self.converted);
        }
        if sum.is_none() || !self.is_simple {
            self.sums.clear();
            match sum.filter(|_| hashes.lanes == 1) {
                Some(sum) => self.sums.push(sum),
                None => hashes.sums(&m.frame, &mut self.sums),
            }
            sum = self.sums.first().copied();
        }
        let (sum, parent) = (sum.unwrap_or(0), (self.parents.len() as u64) << 32);
        self.parents.push(Parent { sum, converted: start..self.converted.len() });

        // The masks cover a state's parent only if this generation's tries checked that.
        let (tries, is_covered) = (&self.generation.tries, record.is_some() && m.level > 1);
        self.tasks.check_state(m, program, tries, is_covered)?;
        let (runner, root) = (&mut self.tasks.runner, self.tasks.roots.next);
        runner.solutions.clear();
        runner.solve(m, tries, (&mut self.gauge, root), &program.next)?;
        let count = runner.solutions.len();
        if count == 0 && m.runtime.model.check_deadlock {
            return None;
        }
        self.tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
        let (words, first) = (tries.words(), self.pending.len());
        self.pending.extend(self.tasks.runner.solutions.iter().map(|&solution| self.tasks.effect(m, words, solution)));
        let steps = &self.pending[first..];
        batch.generated = steps.iter().fold(batch.generated, |sum, step| sum.saturating_add(step.solution.weight));
        if let Some(labeller) = &mut self.labeller {
            labeller.label_state(
                m,
                program,
                (tries, &mut self.tasks),
                steps.iter().any(|step| step.changed != 0),
                batch,
            )?;
        }
        if self.is_simple {
            let successor =
                |(step, pending): (u64, &Pending)| Successor { fingerprint: sum.wrapping_add(pending.change), step };
            batch.successors.extend((parent + first as u64..).zip(steps).map(successor));
            return Some(());
        }
        for index in first..first + count {
            if let Some(fingerprint) = self.step(m, program, (index, is_covered), batch)? {
                batch.successors.push(Successor { fingerprint, step: parent + index as u64 });
            }
        }
        Some(())
    }

    /// Checks and labels a step. Gives the successor's fingerprint, unless a constraint refuses it.
    #[inline]
    fn step(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (index, is_covered): (usize, bool),
        batch: &mut Batch,
    ) -> Option<Option<u128>> {
        let Stepper { generation, tasks, undo, .. } = self;
        let (tries, mut step) = (&generation.tries, self.pending[index]);
        let is_untouched = |number: usize| {
            tries.words().double(tasks.roots.constraints + number * TASK_WORDS + MASK) & step.changed == 0
        };
        let is_within = program.constraints.is_empty()
            || is_covered
                && !program.flags.intersects(Flags::EFFECTS)
                && (0..program.constraints.len()).all(is_untouched)
            || beyond(m, (tries, tasks), (step, undo), |m, tasks| {
                let skips = is_covered && !program.flags.intersects(Flags::EFFECTS);
                tasks.all_hold(m, tries, (tasks.roots.constraints, &program.constraints), skips)
            })?;
        let is_kept = is_within && tasks.all_hold_on(m, tries, &mut step.solution, (0, &program.action_constraints))?;
        if !is_kept {
            beyond(m, (tries, tasks), (step, undo), |m, tasks| tasks.check_state(m, program, tries, true))?;
        }
        tasks
            .all_hold_on(m, tries, &mut step.solution, (program.action_constraints.len(), &program.step_checks))?
            .then_some(())?;
        if !is_kept {
            return Some(None);
        }
        if let Some(labeller) = &self.labeller {
            labeller.label_step(m, program, (tries, tasks), step, batch)?;
        }
        let (fingerprinter, lanes) = (&program.fingerprinter, tasks.hashes.lanes);
        if lanes == 1 && program.view.is_empty() {
            return Some(Some(fingerprinter.finish(&[self.sums[0].wrapping_add(step.change)], &[], &[])));
        }
        self.successor_sums.clone_from(&self.sums);
        for &Write { cell, code } in step.solution.writes(tries.words(), &tasks.runner.writes) {
            tasks.hashes.update(&mut self.successor_sums, cell, m.frame.code(cell), code);
        }
        if lanes > 0 && program.view.is_empty() {
            return Some(Some(fingerprinter.finish(&self.successor_sums, &[], &[])));
        }
        beyond(m, (tries, tasks), (step, undo), |m, tasks| {
            tasks.runner.enter(m, false);
            let computed = program.computed_view(m).ok().filter(|_| !m.is_tied)?;
            let state = if lanes == 0 { m.frame.state() } else { Items::new() };
            Some(Some(fingerprinter.finish(&self.successor_sums, &state, &computed)))
        })
    }
}

/// Runs `work` with a step applied to the frame.
#[inline]
fn beyond<T>(
    m: &mut Machine,
    (tries, tasks): (&Tries, &mut Tasks),
    (step, undo): (Pending, &mut Vec<Write>),
    work: impl FnOnce(&mut Machine, &mut Tasks) -> T,
) -> T {
    let changes = &mut tasks.runner.walker.changes;
    changes.mask = step.changed;
    changes.new_members.clear();
    undo.clear();
    for &write in step.solution.writes(tries.words(), &tasks.runner.writes) {
        let old = m.frame.set(write);
        changes.new_members.extend((old == 0).then_some(write.cell));
        undo.push(Write { cell: write.cell, code: old });
    }
    (m.level, tasks.runner.is_stale) = (m.level + 1, true);
    let result = work(m, tasks);
    (m.level, tasks.runner.is_stale) = (m.level - 1, true);
    undo.iter().rev().for_each(|&write| _ = m.frame.set(write));
    result
}
