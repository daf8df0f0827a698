//! A walk over the state graph that shows each state and step to a visitor. It checks nothing, uses one thread and the
//! plain evaluator, and keeps its states in memory.

use super::engine::{check_constants, set_symmetry};
use super::expander::{ModelExpander, ModelSpace};
use super::plain::{self, Program, Settings};
use super::replay::current_action;
use super::space::{Batch, Fingerprint};
use crate::engine::{ActionLabel, Limits, Stage};
use crate::eval::{Machine, Runtime, on_large_stack};
use crate::ir::{Expr, Kind, Model};
use crate::plan::Subject;
use crate::source::Span;
use crate::value::Datum;
use hashbrown::HashMap;
use std::collections::VecDeque;
use std::ops::ControlFlow;

/// States are numbered from 0, in breadth-first order.
pub enum Sight<'a> {
    /// The initial predicate, with the states that it generated, and how many of those were kept.
    Init {
        label: &'a ActionLabel,
        generated: u64,
        distinct: u64,
    },
    /// An action has generated successors, within the constraints or not. Every action is first seen with none.
    Taken {
        label: &'a ActionLabel,
        times: u64,
    },
    State {
        number: u64,
        is_initial: bool,
        variables: &'a dyn Fn() -> Vec<(String, Datum)>,
    },
    /// A step within the constraints.
    Step {
        from: u64,
        label: &'a ActionLabel,
        to: u64,
        is_new: bool,
    },
}

pub type Visitor<'a> = dyn FnMut(Sight<'_>) -> ControlFlow<()> + Send + 'a;

/// Tells whether it saw all that lies within `limits.length`. An error, a time limit or the visitor may end it sooner.
pub fn walk(model: &Model, limits: &Limits, visit: &mut Visitor<'_>) -> bool {
    on_large_stack(|| {
        let runtime = Runtime::new(model, limits, &());
        // Assumptions may set registers.
        check_constants(&runtime, &model.assumptions, Stage::Assumption).and_then(|()| set_symmetry(&runtime)).ok()?;
        let settings = Settings { subject: Subject::Safety, names_actions: true, keeps_going: true };
        let program = Program::new(&mut Machine::new(&runtime, 0), settings).ok()?;
        let space = ModelSpace::new(&runtime, &program, settings, None);
        let mut expander = space.model_expander(0);
        expander.program.state_checks.clear();
        expander.program.step_checks.clear();
        let mut walk = Walk { expander, found: Found::default(), visit };
        walk.initial_states().and_then(|()| walk.levels(limits.length.unwrap_or(u32::MAX)))
    })
    .is_some()
}

#[derive(Default)]
struct Found {
    numbers: HashMap<Fingerprint, u64>,
    /// Records and their levels, in the order of their numbers.
    queue: VecDeque<(Vec<u8>, u32)>,
}

impl Found {
    /// The state's number, and whether it is new.
    fn add(&mut self, fingerprint: Fingerprint, record: Vec<u8>, level: u32) -> (u64, bool) {
        let unused = self.numbers.len() as u64;
        let number = *self.numbers.entry(fingerprint).or_insert(unused);
        self.queue.extend((number == unused).then_some((record, level)));
        (number, number == unused)
    }
}

/// Its methods give `None` to end the walk.
struct Walk<'r, 'v> {
    expander: ModelExpander<'r>,
    found: Found,
    visit: &'r mut Visitor<'v>,
}

impl Walk<'_, '_> {
    fn show(&mut self, sight: Sight<'_>) -> Option<()> {
        (self.visit)(sight).continue_value()
    }

    fn initial_states(&mut self) -> Option<()> {
        let ModelExpander { m, program, .. } = &mut self.expander;
        let generated = program.initial(m, (0, 1), &mut |_, fingerprint, state| {
            let mut record = Vec::new();
            plain::encode(state, &mut record);
            self.found.add(fingerprint, record, 1);
            ControlFlow::Continue(())
        });
        let (generated, distinct) = (generated.ok()?, self.found.queue.len() as u64);
        let actions = m.labels.iter().filter(|label| label.is_action && label.is_innermost);
        let actions: Vec<_> = actions.map(|label| named(&label.name, &label.module, label.span)).collect();
        if let Some(label) = &program.plan.init.first().map(|(init, _)| whole(init, "Init", m.runtime.model)) {
            self.show(Sight::Init { label, generated, distinct })?;
        }
        actions.iter().try_for_each(|label| self.show(Sight::Taken { label, times: 0 }))
    }

    fn levels(&mut self, length: u32) -> Option<()> {
        let runtime = self.expander.m.runtime;
        let next = self.expander.program.plan.next.as_ref().map(|(next, _)| whole(next, "Next", runtime.model));
        let mut number = 0;
        while let Some((record, level)) = self.found.queue.pop_front() {
            runtime.check_running().ok()?;
            self.expander.enter(&record, level);
            let (names, values) = (runtime.model.variables.iter(), self.expander.m.current());
            let variables = || {
                names
                    .clone()
                    .zip(values)
                    .map(|(variable, value)| (variable.name.to_string(), value.to_datum()))
                    .collect()
            };
            (self.visit)(Sight::State { number, is_initial: level == 1, variables: &variables }).continue_value()?;
            if let Some(next) = next.as_ref().filter(|_| level <= length) {
                self.steps(number, &record, level, next)?;
            }
            number += 1;
        }
        Some(())
    }

    /// Those from the machine's state. A step of no named action counts for `next`.
    fn steps(&mut self, from: u64, record: &[u8], level: u32, next: &ActionLabel) -> Option<()> {
        let history = if self.expander.needs_history() { record } else { &[] };
        let ModelExpander { m, program, .. } = &mut self.expander;
        let action = |m: &Machine| (current_action(m).unwrap_or_else(|| next.clone()), m.weight);
        let (mut batch, mut steps, mut generated) = (Batch::default(), Vec::new(), Vec::new());
        let found = program.expand(m, true, &mut batch, &mut |m, state| {
            let mut record = Vec::new();
            plain::encode(state, &mut record);
            record.extend_from_slice(history);
            steps.push((action(m), record));
            0
        });
        if found.is_err_and(|finding| finding.error.is_some()) {
            return None;
        }
        // Only going through the action again tells whose steps the constraints refused.
        let are_some_refused = steps.iter().map(|((_, times), _)| times).sum::<u64>() < batch.generated;
        if are_some_refused {
            plain::seed(m, program.flags);
            let note = &mut |m: &mut Machine| {
                generated.push(action(m));
                Ok(true)
            };
            m.solve(&program.next, note).ok()?;
        }
        m.printed.clear();
        for (successor, ((label, times), record)) in batch.successors.iter().zip(steps) {
            let (to, is_new) = self.found.add(successor.fingerprint, record, level + 1);
            self.show(Sight::Step { from, label: &label, to, is_new })?;
            generated.extend((!are_some_refused).then_some((label, times)));
        }
        generated.iter().try_for_each(|(label, times)| self.show(Sight::Taken { label, times: *times }))
    }
}

fn named(name: &str, module: &str, span: Span) -> ActionLabel {
    ActionLabel { name: name.into(), arguments: Vec::new(), module: module.into(), span }
}

/// The label of a whole initial predicate or next-state action, which need not be a definition.
fn whole(formula: &Expr, default_name: &str, model: &Model) -> ActionLabel {
    match formula.kind {
        Kind::Call(def, _) => named(&model.def(def).name, &model.def(def).module, model.def(def).body.span),
        _ => named(default_name, &model.name, formula.span),
    }
}
