//! Expanding a specialised state. It mirrors [`Program::expand`]; `None` hands the state over to that.

use super::generation::{Generation, Generations, crowded};
use super::hashes::Hashes;
use super::learn::{Solution, bit};
use super::record;
use super::task::{Changes, Job, Runner};
use super::tries::{Address, Link, Tries};
use crate::eval::{Action, Code, Machine, Role};
use crate::explicit::plain::{self, PLAIN, Program, set_bit};
use crate::explicit::space::{Batch, Successor};
use crate::layout::{Frame, Source, Write};
use crate::value::Value;
use crate::value::digest::mix;
use crate::value::set::Items;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// In one state of so many, tasks count their visits and misses.
const SAMPLING_PERIOD: u64 = 31;

/// A thread that has evaluated plainly for so long specialises, however few states that was.
const SLOW: Duration = Duration::from_millis(2);

/// So many states that were expanded plainly are kept for the next guess.
const WITNESSES: usize = 16;

/// A successor in the open batch.
struct Pending {
    /// Where its parent lies, if that had to be converted.
    converted: Range<usize>,
    writes: Range<usize>,
    changed: u64,
    sum: u128,
}

/// How a thread has fared since it last judged the layout.
#[derive(Default)]
struct Window {
    expanded: u64,
    plain: u64,
    /// The window closes after this many states.
    length: u64,
    witnesses: Vec<Vec<Value>>,
    start: Option<Instant>,
    /// The layout fits too few states, and no better one was found.
    is_hopeless: bool,
}

/// What the search of one state needs to know of it.
struct Parent {
    converted: Range<usize>,
    /// Its checks were run by this generation's tries, so their masks cover it.
    is_covered: bool,
}

pub struct Specialised<'r> {
    generations: &'r Generations,
    present: Option<(Arc<Generation>, Hashes)>,
    /// For reading the records of other generations, by their number.
    readers: Vec<Option<Frame<'r>>>,
    runner: Runner,
    window: Window,
    expanded: u64,
    /// For each fairness condition, its action; unless that turned out to leave variables free.
    fair_actions: Vec<Option<Action>>,
    /// For each state and step atom: is it found by solving a fairness condition's action?
    solved_atoms: [Vec<bool>; 2],
    /// What each step of those actions adds to the sum, and its atom.
    fair_steps: Vec<(u128, usize)>,
    sums: Vec<u128>,
    successor_sums: Vec<u128>,
    undo: Vec<Write>,
    pending: Vec<Pending>,
    converted: Vec<u8>,
}

/// The root tasks come in this order.
#[derive(Clone, Copy)]
enum Root {
    Next,
    StateCheck,
    Constraint,
    StateAtom,
    Fairness,
    End,
}

#[inline(always)]
fn roots_before(program: &Program, kind: Root) -> usize {
    let counts = [
        1,
        program.state_checks.len(),
        program.constraints.len(),
        program.state_atoms.len(),
        program.plan.fairness.len(),
    ];
    counts[..kind as usize].iter().sum()
}

#[inline(always)]
fn root(program: &Program, kind: Root, number: usize) -> Address {
    Tries::root(roots_before(program, kind) + number)
}

impl<'r> Specialised<'r> {
    pub fn new(generations: &'r Generations) -> Self {
        Specialised {
            generations,
            present: None,
            readers: Vec::new(),
            runner: Runner::default(),
            window: Window { length: generations.tuning.patience, ..Window::default() },
            expanded: 0,
            fair_actions: Vec::new(),
            solved_atoms: Default::default(),
            fair_steps: Vec::new(),
            sums: Vec::new(),
            successor_sums: Vec::new(),
            undo: Vec::new(),
            pending: Vec::new(),
            converted: Vec::new(),
        }
    }

    pub fn begin_batch(&mut self, m: &mut Machine<'r>, program: &Program) {
        self.runner.solutions.clear();
        self.runner.writes.clear();
        self.pending.clear();
        self.converted.clear();
        let is_slow = self.present.is_none() && self.window.start.is_some_and(|start| start.elapsed() > SLOW);
        if self.window.expanded >= self.window.length || is_slow && self.window.expanded >= self.window.length / 10 {
            self.judge_layout(m, program);
        }
        if self.generations.count() > self.present.as_ref().map_or(0, |present| present.0.number.into()) {
            self.adopt(m, program);
        }
    }

    fn judge_layout(&mut self, m: &mut Machine<'r>, program: &Program) {
        let window = std::mem::take(&mut self.window);
        let present = self.present.as_ref().map(|present| &*present.0);
        let is_misfit = window.plain * 50 > window.expanded;
        if is_misfit && !window.witnesses.is_empty() || crowded(&m.frame.dictionary).next().is_some() {
            self.generations.renew(m, program, present, &window.witnesses, roots_before(program, Root::End));
        }
        // Judging grows rarer while it changes nothing. Converting states that will not fit only costs time.
        self.window.length = (2 * window.length).min(1 << 16);
        self.window.is_hopeless = present.is_some() && !window.is_hopeless && window.plain * 10 > window.expanded * 9;
        self.window.length <<= if self.window.is_hopeless { 3 } else { 0 };
        self.window.length = if window.is_hopeless { 1 << 12 } else { self.window.length };
    }

    fn adopt(&mut self, m: &mut Machine<'r>, program: &Program) {
        let Some(generation) = self.generations.latest() else { return };
        let old = std::mem::replace(&mut m.frame, Frame::of(generation.layout.clone(), &m.runtime.heap));
        self.readers.resize_with(generation.number.into(), || None);
        match &self.present {
            Some((previous, _)) => self.readers[usize::from(previous.number)] = Some(old),
            None => self.prepare(m, program),
        }
        self.window = Window { length: self.generations.tuning.patience.min(64), ..Window::default() };
        self.present = Some((generation, Hashes::new(&m.frame.dictionary, &program.fingerprinter)));
    }

    fn prepare(&mut self, m: &mut Machine, program: &Program) {
        self.runner.step_tasks =
            program.action_constraints.len() + program.step_checks.len() + program.step_atoms.len();
        self.runner.orders = program.fingerprinter.permutations.clone();
        self.solved_atoms = [vec![false; program.state_atoms.len()], vec![false; program.step_atoms.len()]];
        // Steps are matched by their sums, which under a view do not tell them apart.
        for fairness in program.plan.fairness.iter().filter(|_| m.runtime.model.view.is_none()) {
            self.fair_actions.push(Some(m.compile_action(std::slice::from_ref(&fairness.action), Role::Next)));
            (self.solved_atoms[0][fairness.enabled as usize], self.solved_atoms[1][fairness.taken as usize]) =
                (true, true);
        }
    }

    /// The machine has just expanded its state plainly.
    pub fn note_plain(&mut self, m: &Machine) {
        let window = &mut self.window;
        window.start.get_or_insert_with(Instant::now);
        window.plain += 1;
        if window.plain.is_power_of_two() || window.witnesses.len() < WITNESSES / 2 && self.present.is_some() {
            window.witnesses.push(m.current().iter().map(|&value| m.runtime.heap.keep(value)).collect());
        }
    }

    /// The variables of a specialised record, as temporaries.
    pub fn decode(&mut self, m: &mut Machine<'r>, record: &[u8]) -> Items {
        let number = usize::from(record[0]);
        let frame = match &self.present {
            Some((generation, _)) if generation.number == record[0] => &mut m.frame,
            _ => {
                self.readers.resize_with(self.readers.len().max(number + 1), || None);
                self.readers[number]
                    .get_or_insert_with(|| Frame::of(self.generations.layout(record[0]), &m.runtime.heap))
            }
        };
        frame.dictionary.catch_up();
        record::load(record, frame, &mut Changes::default());
        frame.state()
    }

    #[inline]
    pub fn write(&self, m: &Machine, parent: &[u8], step: usize, out: &mut Vec<u8>) {
        let Pending { converted, writes, changed, sum } = &self.pending[step];
        let parent = if converted.is_empty() { parent } else { &self.converted[converted.clone()] };
        record::write(parent, m.frame.leaf_codes().len(), &self.runner.writes[writes.clone()], (*changed, *sum), out);
    }

    #[inline]
    pub fn expand(
        &mut self,
        m: &mut Machine<'r>,
        program: &Program,
        record: &[u8],
        level: u32,
        batch: &mut Batch,
    ) -> Option<()> {
        self.window.expanded += 1;
        let number = self.present.as_ref()?.0.number;
        if record[0] != number {
            self.convert(m, record)?;
        }
        let mut present = self.present.take()?;
        let (Generation { tries, .. }, hashes) = (&*present.0, &mut present.1);
        hashes.catch_up(&mut m.frame.dictionary, &program.fingerprinter);
        let parent = self.load(m, hashes, record, number);
        self.expanded += 1;
        (self.runner.is_sampled, self.runner.is_stale, m.level) =
            (self.expanded.is_multiple_of(SAMPLING_PERIOD), true, level);
        let result = self.successors(m, program, (tries, hashes), &parent, batch);
        self.present = Some(present);
        result
    }

    /// Puts a record of another generation into the frame.
    fn convert(&mut self, m: &mut Machine<'r>, record: &[u8]) -> Option<()> {
        if self.window.is_hopeless {
            return None;
        }
        m.reset();
        let state = if record[0] == PLAIN { plain::decode(record, m.runtime).next()? } else { self.decode(m, record) };
        m.frame.load_values(&state, &mut self.undo).ok()
    }

    #[inline]
    fn load(&mut self, m: &mut Machine, hashes: &Hashes, record: &[u8], number: u8) -> Parent {
        let (start, is_covered) = (self.converted.len(), record[0] == number);
        if is_covered {
            self.sums.clear();
            self.sums.push(record::load(record, &mut m.frame, &mut self.runner.changes));
        } else {
            record::save(&m.frame, number, &mut self.converted);
        }
        if !is_covered || hashes.lanes != 1 {
            hashes.sums(&m.frame, &mut self.sums);
        }
        Parent { converted: start..self.converted.len(), is_covered }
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
            if !self.runner.check(m, tries, first + number * super::tries::TASK_WORDS, Job::Check(formula), skips)? {
                return Some(false);
            }
        }
        Some(true)
    }

    #[inline]
    fn check_state(&mut self, m: &mut Machine, program: &Program, tries: &Tries, skips: bool) -> Option<()> {
        let checks = program.checks_at(m.level);
        self.all_hold(m, tries, (root(program, Root::StateCheck, checks.start), &program.state_checks[checks]), skips)?
            .then_some(())
    }

    #[inline]
    fn successors(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (tries, hashes): (&Tries, &mut Hashes),
        parent: &Parent,
        batch: &mut Batch,
    ) -> Option<()> {
        self.check_state(m, program, tries, parent.is_covered)?;
        let first = self.runner.solutions.len();
        self.runner.solve(m, tries, root(program, Root::Next, 0), &program.next)?;
        let steps = first..self.runner.solutions.len();
        if steps.is_empty() && m.runtime.model.check_deadlock {
            return None;
        }
        hashes.catch_up(&mut m.frame.dictionary, &program.fingerprinter);
        if !program.state_atoms.is_empty() || !program.step_atoms.is_empty() {
            self.label_state(m, program, (tries, hashes), steps.clone(), batch)?;
        }
        let is_simple = hashes.lanes == 1 && program.view.is_empty();
        for index in steps {
            let Solution { writes, weight, .. } = self.runner.solutions[index].clone();
            batch.generated = batch.generated.saturating_add(weight);
            let (changed, change) = self.effect(m, hashes, writes.clone());
            let is_within = program.constraints.is_empty()
                || self.is_within(m, program, tries, (index, changed), parent.is_covered)?;
            let is_kept = is_within
                && (program.action_constraints.is_empty()
                    || self.all_hold_on(m, tries, index, (0, &program.action_constraints))?);
            if !is_kept {
                self.beyond(m, (index, changed), |this, m| this.check_state(m, program, tries, true))?;
            }
            if !program.step_checks.is_empty() {
                self.all_hold_on(m, tries, index, (program.action_constraints.len(), &program.step_checks))?
                    .then_some(())?;
            }
            if is_kept {
                let sum = self.sums.first().map_or(0, |sum| sum.wrapping_add(change));
                let fingerprint = if is_simple { mix(sum) } else { self.fingerprint(m, program, hashes, index)? };
                if !program.step_atoms.is_empty() {
                    self.label_step(m, program, tries, (index, changed, change), batch)?;
                }
                batch.successors.push(Successor { fingerprint, step: self.pending.len() as u64 });
                self.pending.push(Pending { converted: parent.converted.clone(), writes, changed, sum });
            }
        }
        Some(())
    }

    /// The mask of what a step changes, and what it adds to the sum if there is just one.
    #[inline(always)]
    fn effect(&self, m: &Machine, hashes: &Hashes, writes: Range<usize>) -> (u64, u128) {
        let (mut changed, mut change) = (0, 0u128);
        for &Write { cell, code } in &self.runner.writes[writes] {
            let old = m.frame.code(cell);
            changed |= if old == code { 0 } else { bit(&m.frame, Source::Cell(cell)) };
            if hashes.lanes == 1 {
                change = change.wrapping_add(hashes.change(cell, old, code));
            }
        }
        (changed, change)
    }

    /// Runs `work` with a step applied to the frame.
    #[inline]
    fn beyond<T>(
        &mut self,
        m: &mut Machine,
        (index, changed): (usize, u64),
        work: impl FnOnce(&mut Self, &mut Machine) -> T,
    ) -> T {
        let Runner { changes, writes, solutions, .. } = &mut self.runner;
        changes.mask = changed;
        changes.new_members.clear();
        self.undo.clear();
        for &write in &writes[solutions[index].writes.clone()] {
            let old = m.frame.set(write);
            changes.new_members.extend((old == 0).then_some(write.cell));
            self.undo.push(Write { cell: write.cell, code: old });
        }
        (m.level, self.runner.is_stale) = (m.level + 1, true);
        let result = work(self, m);
        (m.level, self.runner.is_stale) = (m.level - 1, true);
        self.undo.iter().rev().for_each(|&write| _ = m.frame.set(write));
        result
    }

    #[inline]
    fn is_within(
        &mut self,
        m: &mut Machine,
        program: &Program,
        tries: &Tries,
        step: (usize, u64),
        skips: bool,
    ) -> Option<bool> {
        let is_untouched = |number| {
            tries.double(root(program, Root::Constraint, number) + super::tries::MASK) & step.1 == 0
                && !program.flags.intersects(crate::eval::Flags::EFFECTS)
        };
        if skips && (0..program.constraints.len()).all(is_untouched) {
            return Some(true);
        }
        self.beyond(m, step, |this, m| {
            this.all_hold(m, tries, (root(program, Root::Constraint, 0), &program.constraints), skips)
        })
    }

    /// A formula on a step has one of the step's own tasks.
    #[inline]
    fn holds_on(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        index: usize,
        (task, formula): (usize, &Code),
    ) -> Option<bool> {
        let Runner { solutions, writes, step_tasks, .. } = &mut self.runner;
        let solution = &mut solutions[index];
        if solution.step == Link::UNKNOWN && !tries.is_full() {
            solution.step = tries.writer().step(&writes[solution.writes.clone()], *step_tasks).unwrap_or(Link::UNKNOWN);
        }
        let job = Job::CheckStep(formula, solution.writes.start, solution.writes.end);
        match solution.step {
            Link::UNKNOWN => self.runner.check_directly(m, job),
            step => self.runner.check(m, tries, tries.step_task(step, task), job, false),
        }
    }

    fn all_hold_on(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        index: usize,
        (first, formulas): (usize, &[Code]),
    ) -> Option<bool> {
        (first..).zip(formulas).try_fold(true, |holds, formula| Some(holds && self.holds_on(m, tries, index, formula)?))
    }

    fn fingerprint(&mut self, m: &mut Machine, program: &Program, hashes: &Hashes, index: usize) -> Option<u128> {
        self.successor_sums.clone_from(&self.sums);
        for &Write { cell, code } in &self.runner.writes[self.runner.solutions[index].writes.clone()] {
            hashes.update(&mut self.successor_sums, cell, m.frame.code(cell), code);
        }
        if hashes.lanes > 0 && program.view.is_empty() {
            return Some(program.fingerprinter.finish(&self.successor_sums, &[], &[]));
        }
        self.beyond(m, (index, 0), |this, m| {
            this.runner.enter(m, false);
            let computed = program.computed_view(m).ok().filter(|_| !m.is_tied)?;
            let state = if hashes.lanes == 0 { m.frame.state() } else { Items::new() };
            Some(program.fingerprinter.finish(&this.successor_sums, &state, &computed))
        })
    }

    /// A fairness condition is enabled if its action has a step that changes something, and is taken by the steps of
    /// the next-state action that are among those. That is much less work than trying each condition on each step.
    fn label_state(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (tries, hashes): (&Tries, &mut Hashes),
        next: Range<usize>,
        batch: &mut Batch,
    ) -> Option<()> {
        let start = batch.state_labels.len();
        batch.state_labels.resize(start + program.atoms().state_words(), 0);
        self.fair_steps.clear();
        for (number, fairness) in program.plan.fairness.iter().enumerate() {
            let Some(Some(action)) = self.fair_actions.get(number) else { continue };
            let first = self.runner.solutions.len();
            if !fairness.is_next && self.runner.solve(m, tries, root(program, Root::Fairness, number), action).is_none()
            {
                self.fair_actions[number] = None;
                (self.solved_atoms[0][fairness.enabled as usize], self.solved_atoms[1][fairness.taken as usize]) =
                    (false, false);
                return None;
            }
            hashes.catch_up(&mut m.frame.dictionary, &program.fingerprinter);
            for index in if fairness.is_next { next.clone() } else { first..self.runner.solutions.len() } {
                if let (1.., change) = self.effect(m, hashes, self.runner.solutions[index].writes.clone()) {
                    set_bit(&mut batch.state_labels[start..], fairness.enabled as usize, true);
                    if fairness.is_next {
                        break;
                    }
                    self.fair_steps.push((change, fairness.taken as usize));
                }
            }
            if fairness.is_next {
                self.fair_steps.push((0, fairness.taken as usize));
            }
        }
        for (number, atom) in program.state_atoms.iter().enumerate() {
            if !self.solved_atoms[0][number] {
                let truth =
                    self.runner.check(m, tries, root(program, Root::StateAtom, number), Job::Check(atom), false)?;
                set_bit(&mut batch.state_labels[start..], number, truth);
            }
        }
        batch.state_labels.extend_from_slice(&program.stuttering);
        Some(())
    }

    #[inline]
    fn label_step(
        &mut self,
        m: &mut Machine,
        program: &Program,
        tries: &Tries,
        (index, changed, change): (usize, u64, u128),
        batch: &mut Batch,
    ) -> Option<()> {
        let start = batch.step_labels.len();
        if changed == 0 {
            batch.step_labels.extend_from_slice(&program.stuttering);
            return Some(());
        }
        batch.step_labels.resize(start + program.stuttering.len(), 0);
        // A change of 0 stands for every step.
        for &(fair, atom) in &self.fair_steps {
            set_bit(&mut batch.step_labels[start..], atom, fair == change || fair == 0);
        }
        let first = program.action_constraints.len() + program.step_checks.len();
        for (number, atom) in program.step_atoms.iter().enumerate() {
            if !self.solved_atoms[1][number] {
                let truth = self.holds_on(m, tries, index, (first + number, atom))?;
                set_bit(&mut batch.step_labels[start..], number, truth);
            }
        }
        Some(())
    }
}
