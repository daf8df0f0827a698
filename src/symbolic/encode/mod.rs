//! Expressions to cells, in a symbolic state or step.

mod action;
mod binder;
mod expression;
mod generate;
mod names;
mod natives;

pub use action::{Label, Step};
pub use names::{Closure, Env};

use super::arena::MOST_CASES;
use super::cell::Cell;
use super::fault::Fault;
use crate::eval::{Machine, Runtime};
use crate::ir::{Expr, MappedId, Model};
use crate::solver::{Lit, Sat, Stop, Terms};
use crate::source::Span;
use crate::types::Typing;
use names::{Cache, Reads};
use std::cell::OnceCell;
use std::rc::Rc;

/// By variable. An unassigned one is `None`.
pub type State = Rc<Vec<Option<Cell>>>;

/// The memory that a term takes here and in one solver, roughly.
const TERM_BYTES: u64 = 500;
const DEFAULT_MEMORY: u64 = 8 << 30;
/// The oracle ignores wider integers.
const ORACLE_BITS: usize = 16;

/// How far to go in replacing the symbolic by its possible values. Any choice gives the same answers.
#[derive(Clone, Copy)]
pub struct Strategy {
    /// A member of a set with at most this many possible values is replaced by them.
    pub most_values: f64,
    /// An integer with more possible values is a term, and not a case for each.
    pub most_cases: usize,
    /// Quantifiers in actions are unrolled into at most this many instances.
    pub most_instances: f64,
    /// Beyond these the next strategy is tried.
    pub most_members: usize,
    pub most_terms_per_step: usize,
}

impl Strategy {
    /// In the order in which they are tried. The first makes a propositional problem of finite data; the last keeps
    /// large data symbolic, with a new cell for each new member.
    pub const ALL: [Strategy; 2] = [
        Strategy {
            most_values: 512.0,
            most_cases: MOST_CASES,
            most_instances: 4096.0,
            most_members: 1200,
            most_terms_per_step: 600_000,
        },
        Strategy {
            most_values: 16.0,
            most_cases: 12,
            most_instances: 32.0,
            most_members: usize::MAX,
            most_terms_per_step: usize::MAX,
        },
    ];
}

/// Why encoding has ended. Whatever was encoded since is meaningless.
#[derive(Clone, Copy, Debug)]
pub enum Halt {
    Stopped,
    TooLarge(Option<Span>),
}

/// What the evaluator cannot find by itself, when it replays a behaviour.
#[derive(Clone)]
pub struct Witness {
    pub expr: Expr,
    pub role: Role,
    /// It is void otherwise.
    pub is_made: Lit,
    pub cell: Cell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The expression is a set, and this member was picked.
    Member,
    /// The same set was gone through elsewhere, and had these members.
    Members,
    /// The expression is the set of `x' \in S`, and this member was picked.
    Option,
    /// The expression is `Gen`, and gave this.
    Result,
    /// The expression is an assignment, and arbitrary choices made this of its right side.
    Assigned,
}

pub struct Encoder<'r> {
    pub runtime: &'r Runtime<'r>,
    pub model: &'r Model,
    pub machine: Machine<'r>,
    pub terms: Terms,
    pub strategy: Strategy,
    /// What holds of the behaviour so far.
    pub facts: Vec<Lit>,
    /// With the number of facts that it has.
    oracle: (Sat, usize),
    pub stop: Stop<'r>,
    pub halt: Option<Halt>,
    /// `Guess` takes the least member, as in the explicit engine.
    pub guesses_least: bool,
    /// The model makes arbitrary choices inside expressions.
    pub has_draws: bool,

    pub current: State,
    pub next: State,
    /// The values of the open constants. Without them, they are what `next` is to be solved for.
    pub constants: Option<State>,
    /// Of the current state, from 1.
    pub level: usize,
    witnesses: Vec<Witness>,
    /// How often the witnesses were taken.
    epoch: usize,

    /// The user's innermost expression.
    pub span: Option<Span>,
    /// What holds wherever this point is reached. Faults are noted relative to the part from `path_base` on.
    pub path: Vec<Lit>,
    pub path_base: usize,
    pub faults: Vec<Fault>,
    pub is_lenient: bool,

    is_primed: bool,
    /// Only whether the action has a solution matters, so choices are better unrolled than made by variables.
    is_probe: bool,
    /// The variables of an instantiated module that an enclosing ENABLED binds. They follow the others in `next`.
    mapped: Rc<[MappedId]>,
    /// How many instances the enclosing quantifiers have together.
    instances: f64,
    /// For each recursive call that is open, the length of the path at it, and how many of those had a longer one.
    recursion: Vec<(usize, usize)>,
    reads: Reads,
    draws: usize,
    definitions: Vec<Rc<Cache>>,
    typing: Rc<OnceCell<Typing>>,
    /// Strings that `Gen` has made up.
    invented: Vec<String>,
    work: usize,
    most_terms: usize,
    step_start: usize,
}

impl<'r> Encoder<'r> {
    pub fn new(runtime: &'r Runtime<'r>, strategy: Strategy, stop: Stop<'r>) -> Self {
        let (model, terms) = (runtime.model, Terms::default());
        let unassigned = Rc::new(vec![None; model.variables.len()]);
        Encoder {
            runtime,
            model,
            machine: Machine::new(runtime, 0),
            facts: Vec::new(),
            oracle: (Sat::new(terms.graph(), ORACLE_BITS), 0),
            terms,
            strategy,
            stop,
            halt: None,
            guesses_least: false,
            has_draws: natives::has_draws(model),
            current: unassigned.clone(),
            next: unassigned,
            constants: None,
            level: 0,
            witnesses: Vec::new(),
            epoch: 0,
            span: None,
            path: Vec::new(),
            path_base: 0,
            faults: Vec::new(),
            is_lenient: false,
            is_primed: false,
            is_probe: false,
            mapped: Rc::new([]),
            instances: 1.0,
            recursion: Vec::new(),
            reads: Reads::empty(),
            draws: 0,
            definitions: model.defs.iter().map(|_| Rc::default()).collect(),
            typing: Rc::default(),
            invented: Vec::new(),
            work: 0,
            most_terms: (runtime.limits.memory.unwrap_or(DEFAULT_MEMORY) / TERM_BYTES) as usize,
            step_start: 0,
        }
    }

    pub fn unassigned(&self) -> State {
        Rc::new(vec![None; self.model.variables.len()])
    }

    /// Starts on the next state of the behaviour.
    pub fn begin_step(&mut self) {
        // Cells hold only permanent values.
        self.machine.reset();
        self.step_start = self.terms.size();
    }

    pub fn is_halted(&mut self) -> bool {
        self.work += 1;
        if self.work.is_multiple_of(256) && self.halt.is_none() {
            let size = self.terms.size();
            let is_large = size - self.step_start > self.strategy.most_terms_per_step
                || size + self.runtime.heap.bytes() / TERM_BYTES as usize > self.most_terms;
            self.halt = if (self.stop)() { Some(Halt::Stopped) } else { is_large.then_some(Halt::TooLarge(self.span)) };
        }
        self.halt.is_some()
    }

    /// Runs `work` with faults placed at this expression, unless it is in a built-in module.
    fn at<T>(&mut self, expr: &Expr, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.span;
        if !self.model.sources.file(expr.span.file).built_in {
            self.span = Some(expr.span);
        }
        let result = work(self);
        self.span = outer;
        result
    }

    fn witness(&mut self, expr: &Expr, role: Role, (is_made, cell): (Lit, &Cell)) {
        let cell = self.catching(|it| it.listed(cell)).0;
        self.reads |= if role == Role::Members { Reads::empty() } else { Reads::WITNESSES };
        self.witnesses.push(Witness { expr: expr.clone(), role, is_made, cell });
    }

    /// Those since the last call. What was encoded before is encoded again, if it has witnesses.
    pub fn take_witnesses(&mut self) -> Vec<Witness> {
        self.epoch += 1;
        std::mem::take(&mut self.witnesses)
    }

    /// It knows the facts, and rules out some of what cannot happen.
    pub fn oracle(&mut self) -> &mut Sat {
        let (oracle, known) = &mut self.oracle;
        self.facts[std::mem::replace(known, self.facts.len())..].iter().for_each(|&fact| oracle.assert(fact));
        oracle
    }
}
