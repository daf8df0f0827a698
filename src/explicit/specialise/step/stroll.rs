//! One behaviour at a time in a specialised model: the state stays in the frame, and each step writes to it.

use super::{Pending, Stepper};
use crate::eval::Machine;
use crate::explicit::ground::{Context, Ground};
use crate::explicit::specialise::gauge::Gauge;
use crate::explicit::specialise::tries::TASK_WORDS;
use crate::explicit::specialise::{Generations, Specialised, record};
use crate::layout::Write;

/// A ground whose only trouble is that the step must be left to the plain evaluator. The state is then unchanged.
pub struct Stroller<'r> {
    specialised: Specialised<'r>,
    generation: u8,
    /// For each branch.
    gauges: Vec<Gauge>,
    /// For each branch that is known to be disabled, the mask of what made it so; otherwise 0.
    blockers: Vec<u64>,
    /// The state came by a step from one that this generation's tries have checked.
    is_covered: bool,
    /// The records of states that are entered again and again, by their number. Empty until known.
    starts: Vec<Vec<u8>>,
    writes: Vec<Write>,
}

impl<'r> Stroller<'r> {
    pub fn new(generations: &'r Generations) -> Self {
        let specialised = Specialised::new(generations);
        let (gauges, blockers, starts, writes) = Default::default();
        Stroller { specialised, generation: 0, gauges, blockers, is_covered: false, starts, writes }
    }

    /// Lets the generation change. The state is lost, in the machine and in the frame.
    pub fn pause(&mut self, Context { m, program, .. }: &mut Context<'r>) {
        m.sampler.begin(0);
        self.specialised.begin_batch(m, program);
        let generation = self.specialised.generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.gauges = vec![Gauge::default(); program.branches.len()];
            self.blockers = vec![0; program.branches.len()];
            self.starts.clear();
        }
    }

    pub fn has_generation(&self) -> bool {
        self.generation > 0
    }

    /// Counts a state, and tells whether it is worth trying here.
    #[inline]
    pub fn is_ready(&mut self) -> bool {
        self.specialised.stepper_for_values().is_some()
    }

    /// The machine's state had to be left to the plain evaluator.
    pub fn note_plain(&mut self, m: &Machine) {
        self.specialised.note_plain(m);
    }

    /// Takes over the machine's state, if it fits. With a number, it is remembered for the next time.
    #[inline]
    pub fn load(&mut self, m: &mut Machine, number: Option<usize>) -> bool {
        self.is_covered = false;
        self.blockers.fill(0);
        let Some(stepper) = &mut self.specialised.present else { return false };
        if let Some(known) = number.and_then(|number| self.starts.get(number)).filter(|known| !known.is_empty()) {
            record::load(known, &mut m.frame, &mut stepper.tasks.runner.changes);
            return true;
        }
        let state = crate::value::set::Items::from(m.current());
        let fits = m.frame.load_values(&state, &mut self.writes).is_ok();
        if let Some(number) = number.filter(|_| fits) {
            self.starts.resize(self.starts.len().max(number + 1), Vec::new());
            record::save(&m.frame, (self.generation, 0), &mut self.starts[number]);
        }
        fits
    }

    /// Gives the state back to the machine.
    pub fn unload(m: &mut Machine) {
        m.reset();
        let state = m.frame.state();
        m.set_current(&state);
    }

    #[inline(always)]
    fn stepper<'a>(specialised: &'a mut Specialised) -> &'a mut Stepper {
        specialised.present.as_deref_mut().expect("a state was loaded")
    }
}

impl Ground for Stroller<'_> {
    type Trouble = ();

    #[inline]
    fn check(&mut self, Context { m, program, batch }: &mut Context) -> Result<(), ()> {
        let stepper = Self::stepper(&mut self.specialised);
        stepper.begin_batch();
        stepper.note_state();
        let Stepper { generation, tasks, labeller, .. } = stepper;
        tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
        tasks.check_state(m, program, &generation.tries, self.is_covered).ok_or(())?;
        labeller.as_mut().map_or(Ok(()), |labeller| {
            labeller.label_state(m, program, (&generation.tries, tasks), false, batch).ok_or(())
        })
    }

    #[inline]
    fn solve(&mut self, Context { m, program, .. }: &mut Context, branch: usize, seed: u64) -> Result<usize, ()> {
        if self.blockers[branch] != 0 {
            return Ok(0);
        }
        let Stepper { generation, tasks, .. } = Self::stepper(&mut self.specialised);
        let root = (&mut self.gauges[branch], tasks.roots.branches + branch * TASK_WORDS);
        m.sampler.begin(seed);
        tasks.runner.solutions.clear();
        tasks.runner.reads = 0;
        let evaluations = tasks.runner.evaluations;
        tasks.runner.solve(m, &generation.tries, root, &program.branches[branch]).ok_or(())?;
        if !tasks.runner.solutions.is_empty() {
            tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
        } else if tasks.runner.evaluations == evaluations {
            self.blockers[branch] = tasks.runner.reads;
        }
        Ok(tasks.runner.solutions.len())
    }

    #[inline]
    fn change(&mut self, Context { m, .. }: &Context, candidate: usize) -> u128 {
        let Stepper { generation, tasks, .. } = Self::stepper(&mut self.specialised);
        tasks.effect(m, generation.tries.words(), tasks.runner.solutions[candidate]).change
    }

    #[inline]
    fn take(&mut self, Context { m, program, batch }: &mut Context, candidate: usize) -> Result<Option<u128>, ()> {
        let stepper = Self::stepper(&mut self.specialised);
        let solution = stepper.tasks.runner.solutions[candidate];
        let step @ Pending { changed, change, .. } =
            stepper.tasks.effect(m, stepper.generation.tries.words(), solution);
        if !stepper.is_simple {
            stepper.pending.push(step);
            stepper.sums.resize(1, 0);
            if stepper.step(m, program, (stepper.pending.len() - 1, self.is_covered), batch).ok_or(())?.is_none() {
                return Ok(None);
            }
        }
        let runner = &mut stepper.tasks.runner;
        let changes = &mut runner.changes;
        changes.mask = changed;
        changes.new_members.clear();
        for &write in solution.writes(stepper.generation.tries.words(), &runner.writes) {
            changes.new_members.extend((m.frame.set(write) == 0).then_some(write.cell));
        }
        self.blockers.iter_mut().for_each(|mask| *mask = if *mask & changed == 0 { *mask } else { 0 });
        (m.level, self.is_covered) = (m.level + 1, true);
        Ok(Some(change))
    }
}
