//! Expanding a specialised state. It mirrors [`Program::expand`]; `None` hands the state over to that.

mod cohort;
pub mod stroll;

use super::gauge::{Gauge, StepForm};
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
use crate::plan::Term;
use crate::value::set::Items;
use cohort::Cohort;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

/// In one state of so many, tasks count their visits and misses.
const SAMPLING_PERIOD: u64 = 31;

/// Marks a step that is the number of one of the cohort's effects.
const COHORT_STEP: u64 = 1 << 62;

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

    /// The first of the state checks that apply at a level, and their number.
    fn checks(self, program: &Program, level: u32) -> (Address, usize) {
        let checks = program.checks_at(level);
        (self.state_checks + checks.start * TASK_WORDS, checks.len())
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

/// The state in the frame.
#[derive(Clone, Copy)]
struct Entered {
    sum: u128,
    /// Its part in the number of a step.
    parent: u64,
    /// It came by a step from a state that this generation's tries have checked, so their masks cover that.
    is_covered: bool,
}

/// What runs tasks on the frame's state.
pub struct Tasks {
    pub runner: Runner,
    pub hashes: Hashes,
    pub roots: Roots,
    /// For the formulas on steps, in the order of a step's tasks.
    step_gauges: Vec<Gauge>,
    /// Each is compiled again when needed: split, and for use without tries.
    step_formulas: Vec<(Term, [OnceCell<Code>; 2])>,
}

pub struct Stepper {
    pub generation: Arc<Generation>,
    pub tasks: Tasks,
    labeller: Option<Labeller>,
    cohort: Cohort,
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
        let (gauge, ((expr, scope), [split, whole])) = (&mut self.step_gauges[task], &self.step_formulas[task]);
        let formula = match gauge.is_split {
            _ if !gauge.uses_tries() => whole.get_or_init(|| m.compile_abstract_check(expr, scope)),
            Some(true) => split.get_or_init(|| m.compile_split_check(expr, scope)),
            _ => formula,
        };
        let (job, task) = (Job::CheckStep(formula, *solution), gauge.step_task(task));
        self.runner.gauged(m, tries, (gauge, job), |runner, m| {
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
        // Even a stuttering step changes the level, and a task that asks for that has every bit in its mask.
        let mask = &mut self.runner.changes.mask;
        *mask = (*mask).max(1);
        let (checks, (first, _)) = (program.checks_at(m.level), self.roots.checks(program, m.level));
        self.all_hold(m, tries, (first, &program.state_checks[checks]), skips)?.then_some(())
    }
}

impl Stepper {
    pub fn new(generation: Arc<Generation>, m: &mut Machine, program: &Program) -> Stepper {
        let step_tasks = program.action_constraints.len() + program.step_checks.len() + program.step_atoms.len();
        // Which state stands for a view depends on the order of the search, and with one worker that is TLC's.
        let keeps_order = m.runtime.model.view.is_some() && m.runtime.limits.workers == Some(1);
        let runner = Runner::new(2 * step_tasks, program.fingerprinter.permutations.clone(), keeps_order);
        let hashes = Hashes::new(&m.frame.dictionary, &program.fingerprinter);
        let form = if program.fingerprinter.group.is_some() { StepForm::Whole } else { generation.first_form };
        let (plan, step_gauges) = (&program.plan, vec![Gauge::of_step_formula(form); step_tasks]);
        let terms = plan.action_constraints.iter().chain(plan.step_checks.iter().map(|check| &check.term));
        let terms = terms.chain(plan.step_atoms.iter().map(|atom| &atom.0));
        let step_formulas = terms.map(|term| (term.clone(), Default::default())).collect();
        Stepper {
            generation,
            is_simple: step_tasks + program.constraints.len() + program.view.len() == 0
                && program.fingerprinter.group.is_none(),
            tasks: Tasks { runner, hashes, roots: Roots::of(program), step_gauges, step_formulas },
            labeller: (program.state_atoms.len() + program.step_atoms.len() > 0).then(|| Labeller::new(m, program)),
            cohort: Cohort::default(),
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
        (runner.is_sampled, runner.is_stale) = (self.expanded.is_multiple_of(SAMPLING_PERIOD), true);
    }

    #[inline]
    pub fn write(&self, m: &Machine, parent: &[u8], step: usize, out: &mut Vec<u8>) {
        let (Pending { solution, changed, change }, parent, sum) = if step as u64 & COHORT_STEP != 0 {
            (self.cohort.step(step as u32 as usize), parent, record::sum(parent))
        } else {
            let Parent { sum, converted } = &self.parents[step >> 32];
            let parent = if converted.is_empty() { parent } else { &self.converted[converted.clone()] };
            (self.pending[step as u32 as usize], parent, *sum)
        };
        let writes = solution.writes(self.generation.tries.words(), &self.tasks.runner.writes);
        record::write(parent, m.frame.leaf_codes().len(), writes, (changed, sum.wrapping_add(change)), out);
    }

    pub fn check(&mut self, m: &mut Machine, program: &Program, record: &[u8]) -> Option<()> {
        let state = self.enter(m, program, Some(record));
        self.tasks.check_state(m, program, &self.generation.tries, state.is_covered)
    }

    /// Expands the state in the frame.
    pub fn expand(&mut self, m: &mut Machine, program: &Program, batch: &mut Batch) -> Option<()> {
        let state = self.enter(m, program, None);
        self.expand_entered(m, program, (state, false), batch)
    }

    /// Without a record, the state is in the frame already.
    fn enter(&mut self, m: &mut Machine, program: &Program, record: Option<&[u8]>) -> Entered {
        self.note_state();
        let (Tasks { runner, hashes, .. }, start) = (&mut self.tasks, self.converted.len());
        hashes.catch_up(&mut m.frame, &program.fingerprinter);
        let sum = record.map(|record| record::load(record, &mut m.frame, &mut runner.changes));
        if sum.is_none() {
            record::save(&m.frame, (self.generation.number, 0), &mut self.converted);
        }
        self.sums.clear();
        match sum.filter(|_| hashes.lanes == 1) {
            Some(sum) => self.sums.push(sum),
            None => hashes.sums(&m.frame, &mut self.sums),
        }
        let (sum, parent) = (self.sums.first().copied().unwrap_or(0), (self.parents.len() as u64) << 32);
        self.parents.push(Parent { sum, converted: start..self.converted.len() });
        Entered { sum, parent, is_covered: record.is_some() && m.level > 1 }
    }

    fn expand_entered(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (state, is_checked): (Entered, bool),
        batch: &mut Batch,
    ) -> Option<()> {
        let (tries, Entered { sum, parent, is_covered }) = (&self.generation.tries, state);
        if !is_checked {
            self.tasks.check_state(m, program, tries, is_covered)?;
        }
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
        if self.is_simple && self.labeller.is_none() {
            let successor =
                |(step, pending): (u64, &Pending)| Successor { fingerprint: sum.wrapping_add(pending.change), step };
            batch.successors.extend((parent + first as u64..).zip(steps).map(successor));
            return Some(());
        }
        (first..first + count).try_for_each(|index| self.take(m, program, (state, index), batch))
    }

    /// Adds the successor by a pending step to the batch.
    #[inline]
    fn take(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (state, index): (Entered, usize),
        batch: &mut Batch,
    ) -> Option<()> {
        let fingerprint = self.step(m, program, (index, state.is_covered), batch)?;
        batch
            .successors
            .extend(fingerprint.map(|fingerprint| Successor { fingerprint, step: state.parent + index as u64 }));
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
    let changes = &mut tasks.runner.changes;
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
