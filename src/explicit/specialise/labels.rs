//! The atoms of temporal formulas, in a specialised search.
//!
//! A fairness condition is enabled if its action has a step that changes something, and is taken by those steps of the
//! next-state action that are among them. Solving it once is much less work than trying it on every step.

use super::gauge::Gauge;
use super::step::{Pending, Tasks};
use super::task::Job;
use super::tries::{TASK_WORDS, Tries};
use crate::eval::{Action, Machine, Role};
use crate::explicit::plain::{Program, set_bit};
use crate::explicit::space::Batch;

pub struct Labeller {
    /// The fairness conditions that are solved, by number, with their actions.
    pub solved: Vec<(usize, Action, Gauge)>,
    /// The state atoms that are evaluated instead, by number.
    pub state_atoms: Vec<(usize, Gauge)>,
    pub step_atoms: Vec<usize>,
    /// The step atoms that every step takes.
    pub always_taken: Vec<u64>,
    /// The state atoms that say that the next-state action is enabled.
    pub next_enabled: Vec<usize>,
    /// For each step of the solved actions, what it adds to the sum, and its atom.
    fair_steps: Vec<(u128, usize)>,
}

impl Labeller {
    pub fn new(m: &mut Machine, program: &Program) -> Labeller {
        // Steps are matched by their sums, which under a view do not tell them apart.
        let fairness = if m.runtime.model.view.is_none() { &program.plan.fairness[..] } else { &[] };
        let mut always_taken = vec![0; program.stuttering.len()];
        let mut solved = Vec::new();
        for (number, condition) in fairness.iter().enumerate() {
            set_bit(&mut always_taken, condition.taken as usize, condition.is_next);
            if !condition.is_next {
                solved.push((
                    number,
                    m.compile_action(std::slice::from_ref(&condition.action), Role::Next),
                    Gauge::default(),
                ));
            }
        }
        let state_atoms =
            (0..program.state_atoms.len()).filter(|&atom| fairness.iter().all(|fair| fair.enabled as usize != atom));
        let step_atoms =
            (0..program.step_atoms.len()).filter(|&atom| fairness.iter().all(|fair| fair.taken as usize != atom));
        let state_atoms = state_atoms.map(|atom| (atom, Gauge::default())).collect();
        let next_enabled = fairness.iter().filter(|fair| fair.is_next).map(|fair| fair.enabled as usize).collect();
        Labeller {
            next_enabled,
            solved,
            state_atoms,
            step_atoms: step_atoms.collect(),
            always_taken,
            fair_steps: Vec::new(),
        }
    }

    /// `can_move`: the next-state action has a step that changes something.
    pub fn label_state(
        &mut self,
        m: &mut Machine,
        program: &Program,
        (tries, tasks): (&Tries, &mut Tasks),
        can_move: bool,
        batch: &mut Batch,
    ) -> Option<()> {
        let start = batch.state_labels.len();
        batch.state_labels.extend(std::iter::repeat_n(0, program.atoms().state_words()));
        let labels = &mut batch.state_labels[start..];
        self.next_enabled.iter().for_each(|&atom| set_bit(labels, atom, can_move));
        self.fair_steps.clear();
        for (at, (number, action, gauge)) in self.solved.iter_mut().enumerate() {
            let fairness = &program.plan.fairness[*number];
            tasks.runner.solutions.clear();
            if tasks.runner.solve(m, tries, (gauge, tasks.roots.fairness + *number * TASK_WORDS), action).is_none() {
                // It may leave variables free, so from now on it is evaluated like any other atom.
                self.state_atoms.push((fairness.enabled as usize, Gauge::default()));
                self.step_atoms.push(fairness.taken as usize);
                self.solved.remove(at);
                return None;
            }
            tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
            for &solution in &tasks.runner.solutions {
                let Pending { changed, change, .. } = tasks.effect(m, tries.words(), solution);
                set_bit(labels, fairness.enabled as usize, changed != 0);
                self.fair_steps.push((change, fairness.taken as usize));
            }
        }
        for (atom, gauge) in &mut self.state_atoms {
            let (root, job) = (tasks.roots.state_atoms + *atom * TASK_WORDS, Job::Check(&program.state_atoms[*atom]));
            let truth =
                tasks.runner.gauged(m, tries, (gauge, job), |runner, m| runner.check(m, tries, root, job, false))?;
            set_bit(labels, *atom, truth);
        }
        batch.state_labels.extend(program.stuttering.iter().copied());
        Some(())
    }

    #[inline]
    pub fn label_step(
        &self,
        m: &mut Machine,
        program: &Program,
        (tries, tasks): (&Tries, &mut Tasks),
        mut step: Pending,
        batch: &mut Batch,
    ) -> Option<()> {
        let start = batch.step_labels.len();
        (if step.changed == 0 { &program.stuttering } else { &self.always_taken })
            .iter()
            .for_each(|&word| batch.step_labels.push(word));
        if step.changed == 0 {
            return Some(());
        }
        let labels = &mut batch.step_labels[start..];
        self.fair_steps.iter().for_each(|&(change, atom)| set_bit(labels, atom, change == step.change));
        let first = program.action_constraints.len() + program.step_checks.len();
        for &atom in &self.step_atoms {
            set_bit(
                labels,
                atom,
                tasks.holds_on(m, tries, &mut step.solution, (first + atom, &program.step_atoms[atom]))?,
            );
        }
        Some(())
    }
}
