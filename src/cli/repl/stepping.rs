//! The REPL's behaviour: steps forth and back, and showing and saving it.

use super::language::Language;
use super::session::{Session, Told};
use crate::cli::output::page;
use crate::cli::tlc::unwritable;
use crate::engine::{ActionLabel, Limits, Outcome, Step, Trace, Verdict};
use crate::eval::Dice;
use crate::ir::{Behaviour, Model, Named};
use crate::quint::entry;
use crate::report::json;
use crate::report::stream::Stream;
use crate::report::text::Page;
use crate::simulate::explore::{self, Choices};
use crate::source::Sources;
use std::io::Write;
use std::path::Path;

/// `:actions` lists no more.
const LISTED: usize = 100;

fn restated(step: &Step, model: &Model) -> Step {
    let mut trace = Trace { steps: vec![step.clone()], ..Trace::default() };
    trace.restate(model);
    trace.steps.swap_remove(0)
}

/// A variable that a step leaves out keeps its value.
fn completed(Step { action, state: changes }: Step, before: Option<&Step>) -> Step {
    let mut state = before.map_or(Vec::new(), |before| before.state.clone());
    for (name, value) in changes {
        match state.iter_mut().find(|(own, _)| *own == name) {
            Some(variable) => variable.1 = value,
            None => state.push((name, value)),
        }
    }
    Step { action: action.filter(|_| before.is_some()), state }
}

fn unchecked(model: &Model) -> Model {
    Model { invariants: Vec::new(), properties: Vec::new(), ..model.clone() }
}

impl Session {
    /// The same for as long as the behaviour is, so that the numbers of `:actions` hold.
    fn choices(&self, model: &Model) -> Choices {
        let limits =
            Limits { seed: Dice::of(self.limits.seed, self.behaviour.len() as u64).roll(), ..self.limits.clone() };
        explore::choices(model, &self.behaviour, &limits, &())
    }

    fn tell(&mut self, mut outcome: Outcome, model: &Model) -> Result<(), Told> {
        outcome.restate(model);
        Stream::Out.styled(&page(Stream::Out, &model.sources).cause(&outcome));
        match outcome.verdict {
            Verdict::Ok => Ok(()),
            verdict => Err(self.fail(verdict, &outcome.diagnostics, &model.sources)),
        }
    }

    pub fn list(&mut self) -> Result<(), Told> {
        let model = unchecked(&self.model()?);
        let Choices { steps, is_partial, outcome } = self.choices(&model);
        let page = page(Stream::Out, &model.sources);
        for (number, step) in steps.iter().enumerate().take(LISTED) {
            let step = completed(restated(step, &model), self.shown.last());
            Stream::Out.styled(&page.step(number + 1, self.shown.last(), &step));
        }
        Stream::Out.verbatim(&match steps.len() {
            0 if outcome.verdict == Verdict::Ok && !is_partial => "No step is enabled.\n".into(),
            count if count > LISTED => format!("There are {} more.\n", count - LISTED),
            _ if is_partial => "A wide set was sampled: there may be more.\n".into(),
            _ => String::new(),
        });
        self.tell(outcome, &model)
    }

    fn push(&mut self, step: Step, model: &Model) -> Result<(), Told> {
        self.shown.push(completed(restated(&step, model), self.shown.last()));
        self.behaviour.push(completed(step, self.behaviour.last()));
        self.show(self.shown.len() - 1, false)
    }

    pub fn step(&mut self, which: &str) -> Result<(), Told> {
        let number = which.parse::<usize>().ok();
        let is_action = number.is_none() && !which.is_empty();
        if is_action && self.language == Language::Quint {
            return if self.execute(which)? { Ok(()) } else { Err(self.refuse("no such step is enabled")) };
        }
        let whole = self.model()?;
        let mut model = unchecked(&whole);
        if is_action {
            let (own, expr) = self.expression(which)?;
            let formula = Named { name: which.into(), expr };
            model = Model { behaviour: Behaviour::InitNext(formula.clone(), formula), ..own };
        }
        let Choices { mut steps, outcome, .. } = self.choices(&model);
        self.tell(outcome, &model)?;
        let step = match number.map_or(Some(self.dice.below(steps.len())), |number| number.checked_sub(1)) {
            Some(index) if index < steps.len() => steps.swap_remove(index),
            _ if steps.is_empty() => return Err(self.refuse("no such step is enabled")),
            _ => return Err(self.refuse(format!("the steps are numbered from 1 to {}", steps.len()))),
        };
        self.push(step, &model)?;
        self.tell(self.choices(&whole).outcome, &whole)
    }

    /// In Quint an action or a run has a value too. Tells whether it took a step.
    pub fn execute(&mut self, text: &str) -> Result<bool, Told> {
        let (model, expr) = self.expression(text)?;
        let limits = Limits { seed: self.dice.roll(), ..self.limits.clone() };
        let state = self.behaviour.last().map_or(&[][..], |last| &last.state);
        let result = entry::execute(&model, &expr, state, &limits, &self.output.progress());
        let (value, steps) = result.map_err(|error| self.fail(Verdict::EvalError, &[error], &model.sources))?;
        Stream::Out.verbatim(&page(Stream::Out, &model.sources).value(&value));
        let has_moved = !steps.is_empty();
        for step in steps {
            let init = self.request.init.as_deref().unwrap_or("init");
            if step.action.as_ref().is_some_and(|action| action.name == init) {
                self.truncate(0);
            }
            self.push(step, &model)?;
        }
        // A module can be stepped through without being a whole model, and a state can lack variables.
        if has_moved && let Ok(whole) = self.language.load_model(&self.request) {
            let outcome = self.choices(&whole.model).outcome;
            if outcome.verdict == Verdict::Invariant {
                self.tell(outcome, &whole.model)?;
            }
        }
        Ok(has_moved)
    }

    fn truncate(&mut self, length: usize) {
        self.behaviour.truncate(length);
        self.shown.truncate(length);
    }

    pub fn back(&mut self, count: &str) -> Result<(), Told> {
        let count = if count.is_empty() { Some(1) } else { count.parse().ok() };
        let Some(length) = count.and_then(|count| self.behaviour.len().checked_sub(count)) else {
            return Err(self.refuse(format!("expected a number of steps up to {}", self.behaviour.len())));
        };
        self.truncate(length);
        if length == 0 { Ok(()) } else { self.show(length - 1, true) }
    }

    fn require_state(&mut self) -> Result<(), Told> {
        if self.behaviour.is_empty() {
            Err(self.refuse("there is no state yet; :step enters an initial one"))
        } else {
            Ok(())
        }
    }

    /// The behaviour from a state on.
    pub fn show(&mut self, first: usize, full_states: bool) -> Result<(), Told> {
        self.require_state()?;
        let sources = Sources::default();
        let page = Page { full_states, ..page(Stream::Out, &sources) };
        for (index, step) in self.shown.iter().enumerate().skip(first) {
            Stream::Out.styled(&page.step(index + 1, index.checked_sub(1).map(|before| &self.shown[before]), step));
        }
        Ok(())
    }

    pub fn save(&mut self, path: &Path) -> Result<(), Told> {
        self.require_state()?;
        let (model, mut trace) = (self.model()?, Trace { steps: self.behaviour.clone(), ..Trace::default() });
        // Each action's place is in the texts that were loaded for its step.
        for step in &mut trace.steps {
            step.action = step.action.take().and_then(|action| {
                let def = model.defs.iter().find(|def| *def.name == *action.name && *def.module == *action.module)?;
                Some(ActionLabel { span: def.body.span, ..action })
            });
        }
        trace.annotate(&model);
        trace.restate(&model);
        let text = format!("{}\n", json::trace(&trace, &model.sources));
        let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| self.refuse(unwritable(path, &error)))
    }
}
