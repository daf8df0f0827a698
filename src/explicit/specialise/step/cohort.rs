//! Expanding many states at once, as far as the tries know. It mirrors [`Stepper::expand`], which does the rest.

use super::{COHORT_STEP, Pending, SAMPLING_PERIOD, Stepper};
use crate::eval::{Flags, Machine};
use crate::explicit::plain::{Program, set_bit};
use crate::explicit::space::{Batch, Successor};
use crate::explicit::specialise::columns::{ALL, Columns, Mask, Together, WIDTH, all_if, each_state};
use crate::explicit::specialise::gauge::Gauge;
use crate::explicit::specialise::hashes::Hashes;
use crate::explicit::specialise::learn::Solution;
use crate::explicit::specialise::pace::Pace;
use crate::explicit::specialise::tries::{Address, TASK_WORDS};
use crate::explicit::specialise::{record, walk};
use crate::layout::Write;
use std::ops::Range;

/// Fewer states are not worth turning sideways.
const LEAST_STATES: usize = 6;

/// A step, in the states to which it does the same.
#[derive(Clone)]
struct Effect {
    step: Pending,
    states: Mask,
    /// The states in which the tries cannot tell what becomes of the step.
    open: Mask,
    /// Where the cohort lists its atoms.
    atoms: Range<u32>,
}

#[derive(Default)]
pub struct Cohort {
    columns: Columns,
    pace: Pace,
    /// How many evaluations there had been before the last cohort.
    evaluations: u64,
    /// The states that are known to pass their checks, those whose steps and labels are known, and those of them
    /// that have an open step.
    checked: Mask,
    solved: Mask,
    open: Mask,
    effects: Vec<Effect>,
    /// With several lanes: the sums of each state, and what each effect adds to them.
    sums: Vec<u128>,
    changes: Vec<u128>,
    /// For each state, its effects that are open or give a successor, and TLC's count of the others.
    steps: Vec<Vec<u32>>,
    unlisted: Vec<u64>,
    /// Atoms, and the states in which they hold.
    state_atoms: Vec<(usize, Mask)>,
    step_atoms: Vec<(usize, Mask)>,
    /// What the steps of fairness conditions add to the sum, in order, with their atoms.
    fair_steps: Vec<(u128, usize, Mask)>,
    solutions: Vec<(Solution, Mask)>,
}

impl Together<'_, '_> {
    /// The states in which every task holds. For the others it may be open.
    fn holds(&mut self, (first, count): (Address, usize), among: Mask, dirty: Mask) -> Mask {
        let tasks = (0..count).map(|number| first + number * TASK_WORDS);
        tasks.fold(among, |rest, task| rest & !walk::run::<true, _>(self.words, self, task, rest, dirty))
    }

    /// Runs `work` on the states for which a formula's gauge allows it, and leaves the rest open.
    fn gauged(&mut self, gauge: &mut Gauge, among: Mask, work: impl FnOnce(&mut Self) -> Mask) -> Mask {
        if !gauge.uses_tries() || among == 0 {
            self.open |= among;
            return 0;
        }
        if self.has_symmetry {
            return work(self);
        }
        let (start, result) = (gauge.begin(true), work(self));
        gauge.end((true, start), (among & !self.open).count_ones(), 0);
        result
    }

    fn solve(&mut self, gauge: &mut Gauge, root: Address, among: Mask) {
        self.solutions.clear();
        self.gauged(gauge, among, |states| walk::run::<false, _>(states.words, states, root, among, ALL));
    }

    /// As [`Together::holds`], in the states that a step leads to.
    fn holds_beyond(
        &mut self,
        (writes, changed): (&[Write], u64),
        tasks: (Address, usize),
        among: Mask,
        dirty: Mask,
    ) -> Mask {
        if tasks.1 == 0 || among == 0 {
            return among;
        }
        self.columns.lay_over(self.frame, writes, changed);
        let holding = self.holds(tasks, among, dirty);
        self.columns.withdraw(writes);
        holding
    }

    /// Visits the parts of `among` to which the writes do the same. With several lanes, appends what they add.
    #[inline(always)]
    fn split(
        &self,
        (hashes, changes): (&Hashes, &mut Vec<u128>),
        (solution, mut among): (Solution, Mask),
        mut visit: impl FnMut(Pending, Mask),
    ) {
        let writes = self.words.writes(solution.step);
        while among != 0 {
            let (mut step, mut part, first) = (Pending { solution, changed: 0, change: 0 }, among, changes.len());
            if hashes.lanes > 1 {
                changes.resize(first + hashes.lanes, 0);
            }
            for &write in writes {
                let (old, same) = self.columns.code(write.cell, among);
                let (changed, change) = hashes.effect_of(write, old);
                (part, step.changed, step.change) =
                    (part & same, step.changed | changed, step.change.wrapping_add(change));
                if hashes.lanes > 1 {
                    hashes.update(&mut changes[first..], write.cell, old, write.code);
                }
            }
            visit(step, part);
            among &= !part;
        }
    }
}

impl Cohort {
    pub fn step(&self, effect: usize) -> Pending {
        self.effects[effect].step
    }

    fn load(&mut self, m: &Machine, hashes: &Hashes, records: &[&[u8]], native: Mask) {
        let (sums, lanes, count) = (&mut self.sums, hashes.lanes, records.len());
        let records = records.iter().enumerate().map(|(state, &record)| (native >> state & 1 == 1).then_some(record));
        if lanes <= 1 {
            return self.columns.load(&m.frame, records, |_, _, _| {});
        }
        sums.clear();
        sums.resize(count * lanes, 0);
        sums[..lanes].copy_from_slice(&hashes.base);
        self.columns.load(&m.frame, records, |state, Write { cell, code }, comes| {
            let (old, new) = if comes { (0, code) } else { (code, 0) };
            hashes.update(&mut sums[state * lanes..], cell, old, new)
        });
        (lanes..sums.len()).for_each(|at| sums[at] = sums[at].wrapping_add(sums[at - lanes]));
    }
}

impl Stepper {
    /// Does what can be done for all these states together, for [`Stepper::expand_previewed`].
    pub fn preview(&mut self, m: &mut Machine, program: &Program, records: &[&[u8]], level: u32) {
        let Stepper { generation, tasks, cohort, labeller, gauge, .. } = self;
        (cohort.checked, cohort.solved) = (0, 0);
        let is_native = |record: &&[u8]| Mask::from(record[0] == generation.number);
        let native = records.iter().take(WIDTH).rev().fold(0, |mask, record| mask << 1 | is_native(record));
        if (native.count_ones() as usize) < LEAST_STATES || !cohort.pace.begin(records.len()) {
            return;
        }
        tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
        cohort.load(m, &tasks.hashes, &records[..records.len().min(WIDTH)], native);
        let Cohort { columns, solutions, effects, changes, state_atoms, step_atoms, fair_steps, .. } = cohort;
        let (words, roots) = (generation.tries.words(), tasks.roots);
        let states = &mut Together {
            columns,
            frame: &mut m.frame,
            words,
            has_symmetry: program.fingerprinter.group.is_some(),
            open: !native,
            solutions,
        };
        // While tasks miss, the states that count their visits must go alone.
        if std::mem::replace(&mut cohort.evaluations, tasks.runner.evaluations) != tasks.runner.evaluations {
            let first = SAMPLING_PERIOD - 1 - self.expanded % SAMPLING_PERIOD;
            (first..WIDTH as u64).step_by(SAMPLING_PERIOD as usize).for_each(|state| states.open |= 1 << state);
        }

        let uncovered = all_if(level == 1);
        let absent = states.open;
        cohort.checked = states.holds(roots.checks(program, level), !absent, uncovered) & !states.open;
        states.open = absent;
        state_atoms.clear();
        fair_steps.clear();
        if let Some(labeller) = labeller {
            for (atom, gauge) in &mut labeller.state_atoms {
                let (root, among) = (roots.state_atoms + *atom * TASK_WORDS, !states.open);
                state_atoms.push((*atom, states.gauged(gauge, among, |states| states.holds((root, 1), among, ALL))));
            }
            for (number, _, gauge) in &mut labeller.solved {
                let (fairness, mut enabled) = (&program.plan.fairness[*number], 0);
                states.solve(gauge, roots.fairness + *number * TASK_WORDS, !states.open);
                tasks.hashes.catch_up(states.frame, &program.fingerprinter);
                for &solution in &*states.solutions {
                    states.split((&tasks.hashes, changes), solution, |step, part| {
                        enabled |= part & all_if(step.changed != 0);
                        fair_steps.push((step.change, fairness.taken as usize, part));
                    });
                }
                state_atoms.push((fairness.enabled as usize, enabled));
            }
            fair_steps.sort_unstable_by_key(|step| step.0);
        }
        states.solve(gauge, roots.next, !states.open);
        tasks.hashes.catch_up(states.frame, &program.fingerprinter);
        let solved = !states.open;

        effects.clear();
        changes.clear();
        step_atoms.clear();
        cohort.steps.resize(WIDTH, Vec::new());
        cohort.steps.iter_mut().for_each(Vec::clear);
        cohort.unlisted.clear();
        cohort.unlisted.resize(WIDTH, 0);
        let needs_state = tasks.hashes.lanes == 0 || !program.view.is_empty();
        let dirty = uncovered | all_if(program.flags.intersects(Flags::EFFECTS));
        let (mut stepping, mut moving, mut open) = (0, 0, 0);
        for index in 0..states.solutions.len() {
            let (solution, among) = (states.solutions[index].0, states.solutions[index].1 & solved);
            let (first, mut changed) = (effects.len(), 0);
            states.split((&tasks.hashes, changes), (solution, among), |step, part| {
                (changed, moving) = (changed | step.changed, moving | part & all_if(step.changed != 0));
                effects.push(Effect { step, states: part, open: 0, atoms: 0..0 });
            });
            (stepping, states.open) = (stepping | among, among & all_if(needs_state));
            let (mut kept, first_atom) = (among & !states.open, step_atoms.len());
            if !self.is_simple {
                let mut on_step = |states: &mut Together, tasks_of_step: Range<usize>, among: Mask| {
                    let holds = |rest: Mask, task: usize| {
                        let gauge = &mut tasks.step_gauges[task];
                        let root = (words.step_task(solution.step, gauge.step_task(task)), 1);
                        states.gauged(gauge, rest, |states| states.holds(root, rest, ALL))
                    };
                    tasks_of_step.fold(among, holds)
                };
                let (step, checks) = ((words.writes(solution.step), changed), program.action_constraints.len());
                let atoms = checks + program.step_checks.len();
                kept = states.holds_beyond(step, (roots.constraints, program.constraints.len()), kept, dirty);
                kept = on_step(states, 0..checks, kept);
                let refused = among & !kept & !states.open;
                let passing =
                    kept | states.holds_beyond(step, roots.checks(program, level + 1), refused, !cohort.checked);
                states.open |= among & !on_step(states, checks..atoms, passing);
                for &atom in labeller.iter().flat_map(|labeller| &labeller.step_atoms).filter(|_| changed != 0) {
                    let holding = on_step(states, atoms + atom..atoms + atom + 1, kept & !states.open);
                    step_atoms.extend((holding != 0).then_some((atom, holding)));
                }
            }
            open |= states.open;
            let evaluated = first_atom..step_atoms.len();
            for (number, effect) in effects.iter_mut().enumerate().skip(first) {
                // A stuttering step leads to nothing new, and the graph has it anyway.
                let listed = effect.states & (states.open | kept & all_if(effect.step.changed != 0));
                effect.open = states.open;
                each_state(listed, |state| cohort.steps[state].push(number as u32));
                each_state(effect.states & !listed, |state| {
                    cohort.unlisted[state] = cohort.unlisted[state].saturating_add(solution.weight)
                });
                if labeller.is_some() && listed != 0 {
                    let start = step_atoms.len() as u32;
                    step_atoms.extend_from_within(evaluated.clone());
                    let fair = fair_steps[fair_steps.partition_point(|step| step.0 < effect.step.change)..].iter();
                    let fair = fair.take_while(|step| step.0 == effect.step.change).filter(|step| step.2 & listed != 0);
                    step_atoms.extend(fair.map(|step| (step.1, step.2)));
                    effect.atoms = start..step_atoms.len() as u32;
                }
            }
        }
        state_atoms.extend(labeller.iter().flat_map(|labeller| &labeller.next_enabled).map(|&atom| (atom, moving)));
        (cohort.solved, cohort.open) = (solved & (stepping | all_if(!m.runtime.model.check_deadlock)), open);
    }

    /// As [`Stepper::expand`], for the previewed state with this index.
    #[inline]
    pub fn expand_previewed(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (state, record): (usize, &[u8]),
        batch: &mut Batch,
    ) -> Option<()> {
        let has = |mask: Mask| state < WIDTH && mask >> state & 1 == 1;
        let (is_checked, is_open) = (has(self.cohort.checked), has(self.cohort.open));
        if !has(self.cohort.solved) {
            let state = self.enter(m, program, Some(record));
            return self.expand_entered(m, program, (state, is_checked), batch);
        }
        let entered = (is_open || !is_checked).then(|| self.enter(m, program, Some(record)));
        match entered {
            Some(state) if !is_checked => {
                self.tasks.check_state(m, program, &self.generation.tries, state.is_covered)?
            }
            Some(_) => {}
            None => self.expanded += 1,
        }
        match &mut self.labeller {
            Some(labeller) if is_open => {
                let can_move = self.cohort.effects.iter().any(|effect| effect.step.changed != 0 && has(effect.states));
                labeller.label_state(m, program, (&self.generation.tries, &mut self.tasks), can_move, batch)?;
            }
            Some(_) => {
                let start = batch.state_labels.len();
                batch.state_labels.resize(start + program.atoms().state_words(), 0);
                self.cohort
                    .state_atoms
                    .iter()
                    .for_each(|&(atom, mask)| set_bit(&mut batch.state_labels[start..], atom, has(mask)));
                batch.state_labels.extend(program.stuttering.iter().copied());
            }
            None => {}
        }
        let (sum, lanes, mut generated) = (record::sum(record), self.tasks.hashes.lanes, self.cohort.unlisted[state]);
        if self.is_simple && self.labeller.is_none() {
            batch.successors.extend(self.cohort.steps[state].iter().map(|&number| {
                let step = &self.cohort.effects[number as usize].step;
                generated = generated.saturating_add(step.solution.weight);
                Successor { fingerprint: sum.wrapping_add(step.change), step: COHORT_STEP | u64::from(number) }
            }));
        } else {
            for at in 0..self.cohort.steps[state].len() {
                let Cohort { steps, effects, sums, changes, step_atoms, .. } = &self.cohort;
                let number = steps[state][at] as usize;
                let Effect { step, open, atoms, .. } = &effects[number];
                generated = generated.saturating_add(step.solution.weight);
                if let Some(entered) = entered.filter(|_| is_open && has(*open)) {
                    self.pending.push(*step);
                    self.take(m, program, (entered, self.pending.len() - 1), batch)?;
                    continue;
                }
                if let Some(labeller) = &self.labeller {
                    let start = batch.step_labels.len();
                    labeller.always_taken.iter().for_each(|&word| batch.step_labels.push(word));
                    for &(atom, mask) in &step_atoms[atoms.start as usize..atoms.end as usize] {
                        set_bit(&mut batch.step_labels[start..], atom, has(mask));
                    }
                }
                let fingerprint = match lanes {
                    1 => program.fingerprinter.finish(&[sum.wrapping_add(step.change)], &[], &[]),
                    _ => program.fingerprinter.least_of(&sums[state * lanes..][..lanes], &changes[number * lanes..]),
                };
                batch.successors.push(Successor { fingerprint, step: COHORT_STEP | number as u64 });
            }
        }
        batch.generated = batch.generated.saturating_add(generated);
        Some(())
    }
}
