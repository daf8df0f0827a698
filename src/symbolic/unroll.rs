//! A symbolic behaviour, one state after another, and the questions that each state raises.

use super::encode::{Encoder, Env, Label, State, Step, Witness};
use super::fault::Fault;
use super::prune::{Pruner, exclusions, packed};
use super::task::{Formula, Task};
use crate::eval::Scope;
use crate::plan::{Plan, Term};
use crate::solver::Lit;
use crate::value::{Datum, Value};
use std::rc::Rc;

/// An invariant is asked about in at most this many pieces.
const MOST_PIECES: usize = 8;

pub struct Frame {
    pub state: State,
    /// Of the step that led here. Exactly one is taken.
    pub ways: Vec<(Lit, Option<Rc<Label>>)>,
    pub witnesses: Vec<Witness>,
    /// The atoms of temporal formulas: those of the state, and those of the step that led here.
    pub atoms: [Vec<Lit>; 2],
    pub atom_witnesses: [Vec<Witness>; 2],
}

/// Where an operation is undefined.
#[derive(Clone, Copy)]
pub enum Site {
    Constants,
    Init,
    Next,
    Formula(Formula),
}

pub enum Aim {
    Fault(Fault, Site),
    Violation(Formula),
    Deadlock,
    /// For each state the condition that it follows the last. With none the behaviour stutters in the last.
    Lasso {
        property: usize,
        starts: Vec<Lit>,
    },
}

/// What it means if a goal can be met.
pub struct Question {
    /// Of the behaviour that shows it.
    pub states: usize,
    pub aim: Aim,
    pub witnesses: Vec<Witness>,
}

/// Can the goal be met, given the first so many facts? It counts only if no earlier goal can.
#[derive(Clone, Copy)]
pub struct Query {
    pub facts: usize,
    pub goal: Lit,
    pub question: usize,
}

pub struct Unroller<'r> {
    pub encoder: Encoder<'r>,
    pub plan: Plan,
    pub task: Task,
    /// The most steps.
    pub length: usize,
    pub frames: Vec<Frame>,
    pub constant_witnesses: Vec<Witness>,
    pub questions: Vec<Question>,
    pub queries: Vec<Query>,
    /// For each frame, how many facts say that the behaviour gets there, and how many that it stays within the constraints.
    pub marks: Vec<[usize; 2]>,
    /// What a query has ruled out becomes a fact.
    pub learns: bool,
    /// The states that the behaviour must begin with.
    pub guide: Vec<Vec<Datum>>,
    pruner: Pruner,
}

impl<'r> Unroller<'r> {
    pub fn new(encoder: Encoder<'r>, plan: Plan, task: Task, length: usize) -> Self {
        let length = if plan.next.is_some() { length } else { 0 };
        let (frames, constant_witnesses, questions, queries, marks, guide, pruner) = Default::default();
        Unroller {
            encoder,
            plan,
            task,
            length,
            frames,
            constant_witnesses,
            questions,
            queries,
            marks,
            learns: true,
            guide,
            pruner,
        }
    }

    pub fn fact(&mut self, lit: Lit) {
        self.encoder.facts.extend((lit != Lit::TRUE).then_some(lit));
    }

    /// No behaviour is longer than those that have been unrolled, or none longer is wanted.
    pub fn is_complete(&self) -> bool {
        self.frames.len() > self.length || self.encoder.facts.contains(&Lit::FALSE)
    }

    /// Tells whether the encoder got to the end.
    pub fn unroll_all(&mut self) -> bool {
        while !self.is_complete() && self.encoder.halt.is_none() {
            self.advance();
        }
        self.encoder.halt.is_none()
    }

    /// For each number, the conjunction of so many facts.
    pub fn prefixes(&mut self) -> Vec<Lit> {
        let Encoder { facts, terms, .. } = &mut self.encoder;
        let extend = |prefix: &mut Lit, &fact| {
            *prefix = terms.and(*prefix, fact);
            Some(*prefix)
        };
        [Lit::TRUE].into_iter().chain(facts.iter().scan(Lit::TRUE, extend)).collect()
    }

    pub(super) fn ask(&mut self, goals: &[Lit], aim: Aim, witnesses: Vec<Witness>) {
        let (facts, question) = (self.encoder.facts.len(), self.questions.len());
        self.queries.extend(goals.iter().filter(|&&goal| goal != Lit::FALSE).map(|&goal| Query {
            facts,
            goal,
            question,
        }));
        self.questions.push(Question { states: self.frames.len(), aim, witnesses });
    }

    /// Encodes something, and asks about its faults.
    fn encode<T>(&mut self, site: Site, work: impl FnOnce(&mut Encoder<'r>, &Plan) -> T) -> (T, Vec<Witness>) {
        let (result, fault) = self.encoder.catching(|encoder| work(encoder, &self.plan));
        let witnesses = self.encoder.take_witnesses();
        if let Some(fault) = fault {
            self.ask(&[fault.occurs], Aim::Fault(fault, site), witnesses.clone());
        }
        (result, witnesses)
    }

    fn formula(&mut self, formula: Formula) -> (Lit, Vec<Witness>) {
        let last = self.frames.len() - 1;
        let (state, unassigned) = (self.frames[last].state.clone(), self.encoder.unassigned());
        (self.encoder.level, self.encoder.current, self.encoder.next) = match formula.is_action() {
            true => (last, self.frames[last - 1].state.clone(), state),
            false => (last + 1, state, unassigned),
        };
        self.encode(Site::Formula(formula), |encoder, plan| {
            let (expr, scope) = formula.term(plan);
            encoder.holds(expr, &Env::of(scope))
        })
    }

    fn check(&mut self, formula: Formula) {
        let (holds, witnesses) = self.formula(formula);
        let parts = self.encoder.terms.split(holds);
        let pieces = parts.chunks(parts.len().div_ceil(MOST_PIECES));
        let goals: Vec<Lit> = pieces.map(|piece| !self.encoder.terms.all(piece.iter().copied())).collect();
        self.ask(&goals, Aim::Violation(formula), witnesses);
        if self.learns && !self.encoder.terms.has_quantifiers() {
            self.fact(holds);
        }
    }

    /// Chooses the open constants.
    pub fn choose_constants(&mut self) {
        let model = self.encoder.model;
        let closed = |named: &crate::ir::Named| (named.expr.clone(), Scope::default());
        let predicate: Vec<Term> = model.constant_predicate.iter().map(closed).collect();
        let open = Rc::new(vec![None; model.open_constants.len()]);
        let (step, witnesses) = self.encode(Site::Constants, |encoder, _| encoder.step(&predicate, false, open));
        (self.encoder.constants, self.constant_witnesses) = (Some(step.next), witnesses);
        self.fact(step.holds);
    }

    /// The assumptions that depend on open constants narrow them. The others have been checked.
    fn narrow_constants(&mut self) {
        let model = self.encoder.model;
        for assumption in model.assumptions.iter().filter(|it| super::engine::is_open(&it.expr, model)) {
            let (holds, witnesses) =
                self.encode(Site::Constants, |encoder, _| encoder.holds(&assumption.expr, &Env::default()));
            self.constant_witnesses.extend(witnesses);
            self.fact(holds);
        }
    }

    fn step(&mut self) -> (Step, Vec<Witness>) {
        let unassigned = self.encoder.unassigned();
        self.encoder.level = self.frames.len();
        let Some(last) = self.frames.last() else {
            self.choose_constants();
            self.narrow_constants();
            return self.encode(Site::Init, |encoder, plan| encoder.step(&plan.init, true, unassigned));
        };
        self.encoder.current = last.state.clone();
        self.encode(Site::Next, |encoder, plan| encoder.step(plan.next.as_slice(), false, unassigned))
    }

    /// Adds a state. If the encoder halts, the queries that it added are withdrawn.
    pub fn advance(&mut self) {
        let asked = self.queries.len();
        self.encoder.begin_step();
        let (Step { holds, next: mut state, ways }, witnesses) = self.step();
        self.fact(holds);
        let depth = self.frames.len();
        if let Some(values) = self.guide.get(depth) {
            let is_followed = self.encoder.has_values(&state, values);
            let known = |datum| Some(self.encoder.computed(Value::from_datum(datum, &self.encoder.runtime.heap)));
            state = Rc::new(values.iter().map(known).collect());
            self.fact(is_followed);
        } else if depth < self.length && depth > 0 && self.encoder.halt.is_none() {
            let proven;
            (state, proven) = self.pruner.prune(&mut self.encoder, &state);
            self.fact(proven);
            state = Rc::new(state.iter().map(|cell| Some(packed(&mut self.encoder, cell.as_ref()?))).collect());
        }
        // That is so only if no behaviour gets here.
        if state.iter().any(|cell| cell.as_ref().is_none_or(|cell| cell.is_undefined())) {
            self.fact(Lit::FALSE);
        }
        let mut rules = Vec::new();
        state.iter().flatten().for_each(|cell| exclusions(&mut self.encoder, cell, &mut rules));
        let rules = self.encoder.terms.all(rules);
        self.fact(rules);
        let arrival = self.encoder.facts.len();
        self.frames.push(Frame {
            state,
            ways,
            witnesses,
            atoms: Default::default(),
            atom_witnesses: Default::default(),
        });
        self.marks.push([arrival; 2]);
        if !self.encoder.facts.contains(&Lit::FALSE) {
            self.examine(depth);
        }
        if self.encoder.halt.is_some() {
            self.queries.truncate(asked);
        }
    }

    fn examine(&mut self, depth: usize) {
        let plan = &self.plan;
        let all = |count: usize, is_due: bool, formula: fn(usize) -> Formula| {
            (0..if is_due { count } else { 0 }).map(formula)
        };
        let is_given = depth == 0 && matches!(self.task, Task::Step(_));
        let checks = (all(plan.step_checks.len(), depth > 0, Formula::StepCheck))
            .chain(all(plan.state_checks.len(), !is_given, Formula::StateCheck))
            .chain(all(plan.initial_checks.len(), depth == 0, Formula::InitialCheck));
        let constraints = all(plan.constraints.len(), true, Formula::Constraint).chain(all(
            plan.action_constraints.len(),
            depth > 0,
            Formula::ActionConstraint,
        ));
        let atoms = all(plan.state_atoms.len(), true, Formula::StateAtom).chain(all(
            plan.step_atoms.len(),
            depth > 0,
            Formula::StepAtom,
        ));
        checks.for_each(|formula| self.check(formula));
        for formula in constraints {
            let (holds, witnesses) = self.formula(formula);
            self.frames[depth].witnesses.extend(witnesses);
            self.fact(holds);
        }
        self.marks[depth][1] = self.encoder.facts.len();
        if self.encoder.model.check_deadlock && matches!(self.task, Task::All | Task::Safety) {
            self.ask_deadlock(depth);
        }
        for formula in atoms {
            let (holds, witnesses) = self.formula(formula);
            self.frames[depth].atoms[usize::from(formula.is_action())].push(holds);
            self.frames[depth].atom_witnesses[usize::from(formula.is_action())].extend(witnesses);
        }
        self.ask_lassos();
    }

    fn ask_deadlock(&mut self, depth: usize) {
        let Some((next, scope)) = &self.plan.next else { return };
        let encoder = &mut self.encoder;
        (encoder.level, encoder.current) = (depth + 1, self.frames[depth].state.clone());
        let (is_enabled, fault) = encoder.catching(|encoder| encoder.enabled(next, &[], &Env::of(scope)));
        let witnesses = encoder.take_witnesses();
        // A fault matters here only where it could be mistaken for a deadlock. The next step asks about the others.
        if let Some(fault) = fault {
            let goal = self.encoder.terms.and(!is_enabled, fault.occurs);
            self.ask(&[goal], Aim::Fault(fault, Site::Next), witnesses.clone());
        }
        self.ask(&[!is_enabled], Aim::Deadlock, witnesses);
    }
}
