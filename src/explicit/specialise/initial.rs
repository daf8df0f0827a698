//! Initial states by the hundred thousand, as when an inductive invariant is the initial predicate.
//!
//! The conjuncts that assign the variables run on a machine of their own. Each candidate goes into the frame, changing
//! only what differs from the last one, and the remaining conjuncts are a check like any other.

use super::Specialised;
use super::record;
use super::step::Stepper;
use super::task::Job;
use crate::eval::{Code, Flags, Machine, Role, Scope};
use crate::explicit::plain::{self, Program};
use crate::explicit::space::Fingerprint;
use crate::ir::{Expr, Kind, Op};
use crate::layout::Write;
use crate::plan::Term;
use crate::value::{Result, Value};
use hashbrown::HashMap;
use std::ops::ControlFlow;

/// Candidates between chances to change the generation.
const BATCH: u64 = 256;

/// The writes of at most so many values are remembered.
const KNOWN_VALUES: usize = 1 << 12;

fn flatten((expr, scope): &Term, m: &Machine, conjuncts: &mut Vec<Term>) {
    let mut inner = (expr.clone(), scope.clone());
    // Only what has no arguments is opened, since nothing would cache those.
    while matches!(&inner.0.kind, Kind::Call(def, arguments) if arguments.is_empty() && !m.runtime.model.def(*def).recursive)
    {
        let Some(opened) = inner.1.open(&inner.0, m.runtime) else { break };
        inner = opened;
    }
    match &inner.0.kind {
        Kind::Op(Op::And, parts) if inner.1.flags(&inner.0, m.runtime).contains(Flags::STATE) => {
            parts.iter().for_each(|part| flatten(&(part.clone(), inner.1.clone()), m, conjuncts))
        }
        _ => conjuncts.push((expr.clone(), scope.clone())),
    }
}

fn assigned(expr: &Expr, scope: &Scope, m: &Machine) -> Option<usize> {
    let (expr, scope) = scope.unfold(expr, m.runtime);
    let Kind::Op(Op::Equal | Op::In | Op::SubsetEq, operands) = &expr.kind else { return None };
    if let Kind::Variable(id) = scope.unfold(&operands[0], m.runtime).0.kind { Some(id.0 as usize) } else { None }
}

/// The conjuncts up to the one that surely completes the state, and the rest.
fn split(program: &Program, m: &Machine) -> (Vec<Term>, Vec<Term>) {
    let (mut conjuncts, mut is_open) = (Vec::new(), vec![true; m.runtime.model.variables.len()]);
    program.plan.init.iter().for_each(|term| flatten(term, m, &mut conjuncts));
    let completes = |(expr, scope): &Term| {
        assigned(expr, scope, m).into_iter().for_each(|variable| is_open[variable] = false);
        !is_open.contains(&true)
    };
    let count = conjuncts.iter().position(completes).map_or(conjuncts.len(), |last| last + 1);
    let rest = conjuncts.split_off(count);
    (conjuncts, rest)
}

/// The candidate that the frame holds.
#[derive(Default)]
struct Loaded {
    /// The permanent ones among its values.
    values: Vec<Value>,
    /// What has changed since a candidate passed the filter, if one has and no member was added.
    since_passed: Option<u64>,
    writes: Vec<Write>,
    /// The writes that give a variable without collections a permanent value.
    known: HashMap<(usize, Value), Box<[Write]>>,
}

impl Loaded {
    /// Gives the fingerprint and record of a candidate that passes. `None` leaves it to the plain evaluator.
    fn try_next(
        &mut self,
        m: &mut Machine,
        (program, stepper, filter): (&Program, &mut Stepper, &Code),
        state: &[Value],
        record: &mut Vec<u8>,
    ) -> Option<Option<Fingerprint>> {
        self.values.resize(state.len(), Value::NONE);
        self.writes.clear();
        for (variable, (&value, loaded)) in
            state.iter().zip(&mut self.values).enumerate().filter(|(_, (new, old))| *new != *old)
        {
            if let Some(writes) = self.known.get(&(variable, value)).filter(|_| value.is_permanent()) {
                self.writes.extend(writes.iter().filter(|write| m.frame.code(write.cell) != write.code));
            } else {
                let first = self.writes.len();
                m.frame.writes(m.frame.dictionary.layout.views[variable], value, &mut self.writes).ok()?;
                let has_collection =
                    m.frame.dictionary.layout.collections.iter().any(|collection| collection.path.variable == variable);
                if value.is_permanent() && !has_collection && self.known.len() < KNOWN_VALUES {
                    self.known.insert((variable, value), self.writes[first..].into());
                }
            }
            *loaded = if value.is_permanent() { value } else { Value::NONE };
        }
        stepper.note_state();
        let tasks = &mut stepper.tasks;
        tasks.hashes.catch_up(&mut m.frame, &program.fingerprinter);
        let (changed, _) = tasks.hashes.effect(m.frame.codes(), &self.writes);
        let adds = self.writes.iter().fold(false, |adds, &write| (m.frame.set(write) == 0) | adds);
        self.since_passed = self.since_passed.filter(|_| !adds).map(|mask| mask | changed);
        tasks.runner.changes.mask = self.since_passed.unwrap_or(0);
        tasks.runner.changes.new_members.clear();
        if !tasks.runner.check(
            m,
            &stepper.generation.tries,
            tasks.roots.init,
            Job::Check(filter),
            self.since_passed.is_some(),
        )? {
            return Some(None);
        }
        self.since_passed = Some(0);
        tasks.hashes.sums(&m.frame, &mut stepper.sums);
        record::save(&m.frame, (stepper.generation.number, stepper.sums.first().copied().unwrap_or(0)), record);
        Some(Some(program.fingerprinter.finish(&stepper.sums, state, &[])))
    }
}

impl<'r> Specialised<'r> {
    /// Whether [`Specialised::initial`] applies.
    pub fn handles_init(m: &Machine, program: &Program) -> bool {
        let has_effects =
            program.plan.init.iter().any(|(expr, scope)| scope.flags(expr, m.runtime).intersects(Flags::EFFECTS));
        !has_effects
            && program.constraints.is_empty()
            && program.view.is_empty()
            && program.fingerprinter.group.is_none()
    }

    /// As [`Program::initial`].
    pub fn initial(
        &mut self,
        m: &mut Machine<'r>,
        program: &Program,
        (part, parts): (usize, usize),
        emit: &mut dyn FnMut(Fingerprint, &[u8]) -> ControlFlow<()>,
    ) -> Result<u64> {
        m.reset();
        let (mut source, (assigning, rest)) = (Machine::new(m.runtime, m.worker), split(program, m));
        let (candidates, filter) =
            (source.compile_action(&assigning, Role::Init { part, parts }), m.compile_checks(&rest));
        let (mut seen, mut generated, mut loaded, mut record) = (0u64, 0u64, Loaded::default(), Vec::new());
        source.solve(&candidates, &mut |source| {
            let state = plain::next_state(source, "the initial predicate")?;
            seen += 1;
            record.clear();
            let fingerprint = m.above_temporaries(|m| {
                if seen.is_multiple_of(BATCH) {
                    let generation = self.generation();
                    self.begin_batch(m, program);
                    let known = if self.generation() == generation {
                        std::mem::take(&mut loaded.known)
                    } else {
                        HashMap::new()
                    };
                    loaded = Loaded { known, ..Loaded::default() };
                }
                m.level = 0;
                let tried = self
                    .stepper_for_values()
                    .and_then(|stepper| loaded.try_next(m, (program, stepper, &filter), &state, &mut record));
                if let Some(fingerprint) = tried {
                    return Ok(fingerprint);
                }
                loaded = Loaded::default();
                m.set_current(&state);
                if !filter.truth(m)? {
                    return Ok(None);
                }
                self.note_plain(m);
                plain::encode(&state, &mut record);
                Result::Ok(Some(program.fingerprinter.finish(&program.fingerprinter.sums(&state), &state, &[])))
            })?;
            generated = generated.saturating_add(if fingerprint.is_some() { source.weight } else { 0 });
            Ok(fingerprint.is_none_or(|fingerprint| emit(fingerprint, &record).is_continue()))
        })?;
        Ok(generated)
    }
}
