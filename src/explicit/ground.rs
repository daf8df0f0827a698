//! Taking one step at a time, for whatever follows a behaviour instead of searching a graph.

use super::plain::{self, Finding, Found, Program};
use super::replay::current_action;
use super::space::{Batch, Fault};
use crate::engine::ActionLabel;
use crate::eval::{Flags, Machine};
use crate::value::set::Items;
use crate::value::{Datum, Value};

/// What steps are evaluated with. The labels of a behaviour's states and steps collect in the batch.
pub struct Context<'r> {
    pub m: Machine<'r>,
    pub program: Program<'r>,
    pub batch: Batch,
}

/// Holds a state, and moves it along the program's branches. All grounds give the same results, but not in the same order.
pub trait Ground {
    type Trouble;

    /// Checks and labels the state.
    fn check(&mut self, context: &mut Context) -> Result<(), Self::Trouble>;

    /// Finds the candidates for the next step, and counts them.
    fn solve(&mut self, context: &mut Context, branch: usize, seed: u64) -> Result<usize, Self::Trouble>;

    /// What a candidate adds to the fingerprint.
    fn change(&mut self, context: &Context, candidate: usize) -> u128;

    /// Checks, labels and takes a step, unless a constraint refuses it. Gives its change, if the program has atoms.
    fn take(&mut self, context: &mut Context, candidate: usize) -> Result<Option<u128>, Self::Trouble>;
}

/// A step, with what it takes to find it again.
#[derive(Clone, Debug)]
pub struct Move {
    pub branch: usize,
    pub seed: u64,
    pub width: f64,
    pub change: u128,
    pub action: Option<ActionLabel>,
    pub draws: Vec<Datum>,
    /// A plain record.
    pub state: Vec<u8>,
}

/// The machine's own state, on the plain evaluator.
#[derive(Default)]
pub struct Plain {
    /// If it is there, it gets every step that is taken or fails its checks.
    pub trail: Option<Vec<Move>>,
    /// The candidates' variables, one after the other.
    values: Vec<Value>,
    /// The candidates' actions, if there is a trail.
    pub actions: Vec<Option<ActionLabel>>,
    /// What they drew from large sets, if there is a trail.
    draws: Vec<Vec<Datum>>,
    /// The last branch, and its seed.
    pub solved: (usize, u64),
}

impl Plain {
    pub fn new(has_trail: bool) -> Plain {
        Plain { trail: has_trail.then(Vec::new), ..Plain::default() }
    }

    fn candidate(&self, m: &Machine, number: usize) -> &[Value] {
        &self.values[number * m.current().len()..][..m.current().len()]
    }

    pub fn enter(m: &mut Machine, flags: Flags, state: &[Value]) {
        m.set_current(state);
        if flags.contains(Flags::HISTORY) {
            m.history.push(state.iter().map(|&value| m.runtime.heap.keep(value)).collect());
        }
    }

    /// Needs a trail.
    pub fn describe(&mut self, context: &Context, candidate: usize) -> Move {
        let (mut state, (branch, seed)) = (Vec::new(), self.solved);
        plain::encode(self.candidate(&context.m, candidate), &mut state);
        let (change, action) = (self.change(context, candidate), self.actions[candidate].clone());
        Move {
            branch,
            seed,
            width: context.m.sampler.width,
            change,
            action,
            draws: self.draws[candidate].clone(),
            state,
        }
    }

    /// As [`Ground::take`], but stays in the state.
    pub fn admit(&mut self, Context { m, program, batch }: &mut Context, candidate: usize) -> Found<Option<u128>> {
        let atoms = program.state_atoms.len() + program.step_atoms.len();
        if atoms + program.constraints.len() + program.action_constraints.len() + program.step_checks.len() == 0 {
            return Ok(Some(0));
        }
        let (old, new) = (Items::from(m.current()), self.candidate(m, candidate));
        m.set_next(new);
        let found = program.step(m, (&old, &[0].into()), new, batch, &mut |_, _| 0);
        m.clear_next();
        let change = batch.successors.pop().map(|successor| successor.fingerprint);
        found.map(|()| change).map_err(|finding| finding.at(m.runtime, new))
    }
}

impl Ground for Plain {
    type Trouble = Box<Finding>;

    #[inline]
    fn check(&mut self, Context { m, program, batch }: &mut Context) -> Found {
        program.check_state(m).and_then(|()| program.label_state(m, batch))
    }

    #[inline]
    fn solve(&mut self, Context { m, program, .. }: &mut Context, branch: usize, seed: u64) -> Found<usize> {
        self.values.clear();
        self.actions.clear();
        self.draws.clear();
        m.sampler.begin(seed);
        (self.solved, m.local.random) = ((branch, seed), seed);
        let mut count = 0;
        let solved = m.keeping_temporaries(|m| {
            m.solve(&program.branches[branch], &mut |m| {
                self.values.extend_from_slice(&plain::next_state(m, "the next-state action")?);
                self.actions.extend(self.trail.is_some().then(|| current_action(m)));
                self.draws.extend(self.trail.is_some().then(|| m.sampler.draws()));
                count += 1;
                Ok(true)
            })
        });
        solved.map(|_| count).map_err(|error| plain::finding(Fault::Next, error))
    }

    #[inline]
    fn change(&mut self, Context { m, program, .. }: &Context, candidate: usize) -> u128 {
        let mut sum = [0];
        program.fingerprinter.update(&mut sum, m.current(), self.candidate(m, candidate));
        sum[0]
    }

    #[inline]
    fn take(&mut self, context: &mut Context, candidate: usize) -> Found<Option<u128>> {
        let admitted = self.admit(context, candidate);
        if self.trail.is_some() && !matches!(admitted, Ok(None)) {
            let step = self.describe(context, candidate);
            context.m.local.action.clone_from(&step.action);
            self.trail.iter_mut().for_each(|trail| trail.push(step.clone()));
        }
        if let Ok(Some(_)) = admitted {
            let Context { m, program, .. } = context;
            Plain::enter(m, program.flags, self.candidate(m, candidate));
            m.level += 1;
        }
        admitted
    }
}
