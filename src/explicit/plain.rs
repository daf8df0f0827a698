//! Expanding a state with the evaluator alone. This defines what a model means: whatever the specialised search
//! cannot handle, or finds wrong, comes here.

use super::fingerprint::{Fingerprinter, Sums};
use super::space::{Atoms, Batch, Fault, Fingerprint, Successor};
use crate::eval::{Action, Code, Flags, Machine, Role, Runtime};
use crate::plan::{Check, Component, Plan, Refusal, Subject, Term};
use crate::value::digest::{digest, pair};
use crate::value::set::Items;
use crate::value::{Error, Result, Value, codec, fail, function};
use std::ops::{ControlFlow, Range};

/// The first byte of a record that holds its variables as encoded values.
pub const PLAIN: u8 = 0;

/// A plan, compiled.
pub struct Program<'r> {
    pub plan: Plan,
    pub flags: Flags,
    pub next: Action,
    /// The disjuncts of `next`, for taking one step at a time. A search has none.
    pub branches: Vec<Action>,
    /// The initial checks, then the state checks.
    pub state_checks: Vec<Code>,
    pub step_checks: Vec<Code>,
    pub constraints: Vec<Code>,
    pub action_constraints: Vec<Code>,
    pub state_atoms: Vec<Code>,
    pub step_atoms: Vec<Code>,
    pub view: Vec<Code>,
    pub fingerprinter: Fingerprinter<'r>,
    /// The step atoms on a stuttering step.
    pub stuttering: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub subject: Subject,
    pub names_actions: bool,
    /// A state that breaks a check is expanded all the same.
    pub keeps_going: bool,
}

/// A fault, and what is needed to report it.
#[derive(Clone)]
pub struct Finding {
    pub fault: Fault,
    /// `None` if a check is false.
    pub error: Option<Box<Error>>,
    /// The state beyond the expanded one, if there is one and it matters. Its values are permanent.
    pub successor: Option<Vec<Value>>,
}

/// Takes an initial state, and tells whether to go on.
pub type InitialSink<'a> = dyn FnMut(&mut Machine, Fingerprint, &[Value]) -> ControlFlow<()> + 'a;

pub type Found<T = ()> = std::result::Result<T, Box<Finding>>;

/// The number that a fault has if it lies in no check, but in a constraint, atom or view.
pub const NO_CHECK: u32 = u32::MAX;

pub fn finding(fault: Fault, error: impl Into<Option<Box<Error>>>) -> Box<Finding> {
    Box::new(Finding { fault, error: error.into(), successor: None })
}

pub fn set_bit(words: &mut [u64], bit: usize, truth: bool) {
    words[bit / 64] |= u64::from(truth) << (bit % 64);
}

impl<'r> Program<'r> {
    pub fn new(m: &mut Machine<'r>, settings: Settings) -> std::result::Result<Self, Box<Refusal>> {
        let (plan, runtime) = (Plan::new(m, settings.subject)?, m.runtime);
        let flags = plan.flags(runtime);
        let role = if settings.names_actions || flags.contains(Flags::HISTORY) { Role::NamedNext } else { Role::Next };
        let next = m.compile_action(plan.next.as_slice(), role);
        let computed =
            plan.view.iter().filter_map(|part| if let Component::Computed(term) = part { Some(term) } else { None });
        let view = computed.map(|(expr, scope)| m.compile_in(expr, scope)).collect();
        let mut compile = |terms: &mut dyn Iterator<Item = (&str, &Term)>| {
            let compile = |(name, (expr, scope)): (&str, &Term)| match m.compile_check(expr, scope) {
                code if settings.names_actions => m.timed(code, name, scope.unfold(expr, runtime).0.span),
                code => code,
            };
            terms.map(compile).collect()
        };
        let mut stuttering = vec![0; plan.step_atoms.len().div_ceil(64)];
        plan.step_atoms.iter().enumerate().for_each(|(bit, atom)| set_bit(&mut stuttering, bit, atom.1));
        Ok(Program {
            state_checks: compile(
                &mut plan.initial_checks.iter().chain(&plan.state_checks).map(|check| (&*check.name, &check.term)),
            ),
            step_checks: compile(&mut plan.step_checks.iter().map(|check| (&*check.name, &check.term))),
            constraints: compile(&mut plan.constraints.iter().map(|term| ("constraint", term))),
            action_constraints: compile(&mut plan.action_constraints.iter().map(|term| ("action constraint", term))),
            state_atoms: compile(&mut plan.state_atoms.iter().map(|term| ("temporal formula", term))),
            step_atoms: compile(&mut plan.step_atoms.iter().map(|atom| ("temporal formula", &atom.0))),
            fingerprinter: Fingerprinter::new(&plan, runtime.model.variables.len(), runtime.symmetry.get()),
            plan,
            flags,
            next,
            branches: Vec::new(),
            view,
            stuttering,
        })
    }

    pub fn atoms(&self) -> Atoms {
        Atoms { state: self.state_atoms.len(), step: self.step_atoms.len() }
    }

    /// The state checks that apply at a level.
    pub fn checks_at(&self, level: u32) -> Range<usize> {
        (if level <= 1 { 0 } else { self.plan.initial_checks.len() })..self.state_checks.len()
    }

    /// The check that a fault names, and whether it concerns the successor alone.
    pub fn check_of(&self, fault: Fault) -> Option<(&Check, bool)> {
        let state_checks = || self.plan.initial_checks.iter().chain(&self.plan.state_checks);
        match fault {
            Fault::State(number) => Some((state_checks().nth(number as usize)?, false)),
            Fault::Step(number) => {
                let check = self.plan.step_checks.iter().chain(state_checks()).nth(number as usize)?;
                Some((check, number as usize >= self.step_checks.len()))
            }
            _ => None,
        }
    }

    pub fn check_state(&self, m: &mut Machine) -> Found {
        first_failure(m, &self.state_checks, self.checks_at(m.level))
            .map_or(Ok(()), |(number, error)| Err(finding(Fault::State(number), error)))
    }

    pub fn computed_view(&self, m: &mut Machine) -> Result<Items> {
        self.view.iter().map(|code| code.built(m).and_then(finite)).collect()
    }

    /// Emits a share of the initial states that lie within the constraints, and counts all that it generates.
    pub fn initial(&self, m: &mut Machine, (part, parts): (usize, usize), emit: &mut InitialSink) -> Found<u64> {
        let has_effects =
            self.plan.init.iter().any(|(expr, scope)| scope.flags(expr, m.runtime).intersects(Flags::EFFECTS));
        if has_effects && part > 0 {
            return Ok(0);
        }
        let init = m.compile_action(&self.plan.init, Role::Init { part, parts: if has_effects { 1 } else { parts } });
        self.initial_by(m, (&init, m.runtime.limits.seed), emit)
    }

    /// As [`Program::initial`], by a compiled initial predicate and a seed for its random choices.
    pub fn initial_by(&self, m: &mut Machine, (init, seed): (&Action, u64), emit: &mut InitialSink) -> Found<u64> {
        m.reset();
        (m.level, m.local.random) = (0, seed);
        let (mut generated, mut found) = (0u64, None);
        let needs_state = !self.constraints.is_empty() || !self.view.is_empty();
        let result = m.solve(init, &mut |m| {
            let state = next_state(m, "the initial predicate")?;
            generated = generated.saturating_add(m.weight);
            let admitted =
                if needs_state { m.in_state(&state, |m| self.admit_initial(m)) } else { Ok(Some(Items::new())) };
            match admitted {
                Ok(Some(computed)) => {
                    let fingerprint = self.fingerprinter.finish(&self.fingerprinter.sums(&state), &state, &computed);
                    return Ok(emit(m, fingerprint, &state).is_continue());
                }
                Ok(None) => {}
                Err(finding) => found = Some(finding.at(m.runtime, &state)),
            }
            Ok(found.is_none())
        });
        result.map_err(|error| finding(Fault::Next, error))?;
        found.map_or(Ok(generated), Err)
    }

    /// The computed part of the view, if the state lies within the constraints. One that does not is checked here.
    fn admit_initial(&self, m: &mut Machine) -> Found<Option<Items>> {
        m.level = 1;
        m.history.clear();
        if self.flags.contains(Flags::HISTORY) {
            m.history.push(m.current().to_vec());
        }
        let undefined = |error| finding(Fault::State(NO_CHECK), error);
        let admitted = match all_hold(m, &self.constraints).map_err(undefined)? {
            true => Some(self.computed_view(m).map_err(undefined)?),
            false => self.check_state(m).map(|()| None)?,
        };
        m.level = 0;
        Ok(admitted)
    }

    /// Checks the machine's state, and appends its labels and successors. `emit` gives each successor its step.
    /// After a fault the batch may hold a part of them, or all if the search `keeps_going` and a check was false.
    pub fn expand(
        &self,
        m: &mut Machine,
        keeps_going: bool,
        batch: &mut Batch,
        emit: &mut dyn FnMut(&mut Machine, &[Value]) -> u64,
    ) -> Found {
        let mut first: Option<Box<Finding>> = None;
        // Tells whether to go on. An error takes the place of a false check that was passed over.
        let mut note = |found: Found| match found {
            Err(finding) if keeps_going && finding.error.is_none() => first.get_or_insert(finding).error.is_none(),
            Err(finding) => first.replace(finding).is_some_and(|_| false),
            Ok(()) => true,
        };
        if note(self.check_state(m)) && note(self.label_state(m, batch)) {
            let (old, mut is_stuck) = (Items::from(m.current()), true);
            let sums = self.fingerprinter.sums(&old);
            seed(m, self.flags);
            let solved = m.solve(&self.next, &mut |m| {
                let new = next_state(m, "the next-state action")?;
                (batch.generated, is_stuck) = (batch.generated.saturating_add(m.weight), false);
                let found = self.step(m, (&old, &sums), &new, batch, emit);
                Ok(note(found.map_err(|finding| finding.at(m.runtime, &new))))
            });
            match solved {
                Err(error) => _ = note(Err(finding(Fault::Next, error))),
                Ok(_) if is_stuck && m.runtime.model.check_deadlock => _ = note(Err(finding(Fault::Deadlock, None))),
                Ok(_) => {}
            }
        }
        first.map_or(Ok(()), Err)
    }

    pub fn label_state(&self, m: &mut Machine, batch: &mut Batch) -> Found {
        label(m, &self.state_atoms, &mut batch.state_labels).map_err(|error| finding(Fault::State(NO_CHECK), error))?;
        batch.state_labels.extend_from_slice(&self.stuttering);
        Ok(())
    }

    pub fn step(
        &self,
        m: &mut Machine,
        (old, sums): (&[Value], &Sums),
        new: &[Value],
        batch: &mut Batch,
        emit: &mut dyn FnMut(&mut Machine, &[Value]) -> u64,
    ) -> Found {
        let undefined = |error| finding(Fault::Step(NO_CHECK), error);
        let is_within =
            self.constraints.is_empty() || beyond(m, new, |m| all_hold(m, &self.constraints)).map_err(undefined)?;
        if is_within && all_hold(m, &self.action_constraints).map_err(undefined)? {
            let computed = if self.view.is_empty() {
                Items::new()
            } else {
                beyond(m, new, |m| self.computed_view(m)).map_err(undefined)?
            };
            let mut sums = sums.clone();
            self.fingerprinter.update(&mut sums, old, new);
            label(m, &self.step_atoms, &mut batch.step_labels).map_err(undefined)?;
            batch
                .successors
                .push(Successor { fingerprint: self.fingerprinter.finish(&sums, new, &computed), step: emit(m, new) });
        } else if let Some((number, error)) =
            beyond(m, new, |m| first_failure(m, &self.state_checks, self.checks_at(m.level)))
        {
            return Err(finding(Fault::Step(self.step_checks.len() as u32 + number), error));
        }
        first_failure(m, &self.step_checks, 0..self.step_checks.len())
            .map_or(Ok(()), |(number, error)| Err(finding(Fault::Step(number), error)))
    }
}

impl Finding {
    pub fn at(mut self: Box<Self>, runtime: &Runtime, successor: &[Value]) -> Box<Self> {
        self.successor = Some(successor.iter().map(|&value| runtime.heap.keep(value)).collect());
        self
    }
}

/// Runs `work` in a successor of the machine's state.
fn beyond<T>(m: &mut Machine, successor: &[Value], work: impl FnOnce(&mut Machine) -> T) -> T {
    let has_history = !m.history.is_empty();
    m.history.extend(has_history.then(|| successor.to_vec()));
    m.level += 1;
    let result = m.in_state(successor, work);
    m.level -= 1;
    m.history.pop();
    result
}

/// Makes random choices a function of the state.
pub fn seed(m: &mut Machine, flags: Flags) {
    if flags.contains(Flags::RANDOM) {
        m.local.random = pair(digest(function::tuple(m.current())), m.runtime.limits.seed.into()) as u64;
    }
}

fn all_hold(m: &mut Machine, formulas: &[Code]) -> Result<bool> {
    formulas.iter().try_fold(true, |holds, formula| Ok(holds && formula.truth(m)?))
}

fn first_failure(m: &mut Machine, checks: &[Code], mut numbers: Range<usize>) -> Option<(u32, Option<Box<Error>>)> {
    numbers.find_map(|number| match checks[number].truth(m) {
        Ok(true) => None,
        result => Some((number as u32, result.err())),
    })
}

pub fn label(m: &mut Machine, atoms: &[Code], labels: &mut Vec<u64>) -> Result<()> {
    let start = labels.len();
    labels.resize(start + atoms.len().div_ceil(64), 0);
    atoms
        .iter()
        .enumerate()
        .try_for_each(|(bit, atom)| atom.truth(m).map(|truth| set_bit(&mut labels[start..], bit, truth)))
}

fn finite(value: Value) -> Result<Value> {
    if value.is_built() {
        Ok(value)
    } else {
        fail(format!("a state cannot hold {}: it is infinite or too large", value.described()))
    }
}

/// The solution that an action has just found.
pub fn next_state(m: &mut Machine, action: &str) -> Result<Items> {
    let variables = &m.runtime.model.variables;
    if m.next().contains(&Value::NONE) {
        let missing: Vec<_> = variables
            .iter()
            .zip(m.next())
            .filter(|(_, value)| value.is_none())
            .map(|(variable, _)| &*variable.name)
            .collect();
        let label = m.label.as_ref().map(|(number, _)| &m.labels[*number]);
        let message = format!("{} gives no value to {}", label.map_or(action, |label| &label.name), missing.join(", "));
        return fail(message).map_err(|error| Box::new(Error { span: label.map(|label| label.span), ..*error }));
    }
    let value = |variable: usize| match m.next()[variable] {
        same if same == m.current()[variable] => Ok(same),
        value => m.build(value).and_then(finite),
    };
    (0..variables.len()).map(value).collect()
}

pub fn encode(state: &[Value], out: &mut Vec<u8>) {
    out.push(PLAIN);
    state.iter().try_for_each(|&value| codec::write::<false>(value, out)).expect("a state holds built values");
}

/// The state of a plain record.
pub fn first(record: &[u8], runtime: &Runtime) -> Items {
    decode(record, runtime).next().expect("a record holds a state")
}

/// The states of a plain record: its own, and then those before it if the model asks for its history.
pub fn decode<'a>(mut record: &'a [u8], runtime: &'a Runtime) -> impl Iterator<Item = Items> + 'a {
    std::iter::from_fn(move || {
        record.split_off_first()?;
        runtime.model.variables.iter().map(|_| codec::read::<false>(&mut record, &runtime.heap)).collect()
    })
}
