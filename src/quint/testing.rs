//! Executes the runs of a module as tests.

use super::lower::{Lowerer, Mode};
use super::{Need, Specification, run};
use crate::engine::{ActionLabel, Limits, Observer, Step, Trace};
use crate::eval::{Machine, Runtime, on_large_stack};
use crate::ir::{Expr, Model};
use crate::source::{Diagnostic, Sources, Span};
use crate::tla::{Failure, Parsed, Request};
use crate::types::Type;
use crate::value::{Cause, Error};

pub struct Test {
    /// As the main module calls it.
    pub name: String,
    span: Span,
    /// `None` for a definition that is no Boolean. The model has no sources.
    code: Option<Result<(Model, Expr), Diagnostic>>,
}

pub enum Status {
    /// After so many runs.
    Passed(u64),
    Failed(Box<Refutation>),
    Ignored,
    /// By the time limit or a signal.
    Stopped,
}

pub struct Refutation {
    pub error: Diagnostic,
    /// With it, the first run fails in the same way.
    pub seed: u64,
    pub trace: Trace,
}

/// The definitions of the main module, and those that it imports, whose names are wanted.
pub fn load(request: &Request, is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<(Vec<Test>, Parsed), Failure> {
    run(request, |loader| {
        let spec = loader.specification(Need::Main)?;
        let wanted = spec.visible().filter(|(name, target)| {
            let entity = &spec.tree[target.entity];
            entity.body().is_some() && !name.contains('#') && (is_wanted(name) || is_wanted(&entity.name.text))
        });
        Ok(wanted.map(|(name, target)| Test::new(&spec, name, target)).collect())
    })
}

impl Test {
    fn new(spec: &Specification, name: &str, target: &super::Target) -> Test {
        let code = (spec.types.of_entity(target.entity) == Type::Bool).then(|| {
            let mut lowerer = Lowerer::new(spec);
            let expr = lowerer.body_of(target, Mode::Run);
            lowerer.errors.pop().map_or_else(|| Ok((lowerer.finish(), expr)), Err)
        });
        Test { name: name.into(), span: spec.tree[target.entity].name.span, code }
    }

    pub fn is_runnable(&self) -> bool {
        self.code.is_some()
    }

    /// One that makes a random choice is repeated, up to `runs` times, with the seeds that follow that of `limits`.
    pub fn execute(self, sources: &Sources, runs: u64, limits: &Limits, observer: &dyn Observer) -> Status {
        let failed = |error, seed, trace| Status::Failed(Box::new(Refutation { error, seed, trace }));
        let (model, expr) = match self.code {
            Some(Ok((model, expr))) => (Model { sources: sources.clone(), ..model }, expr),
            Some(Err(error)) => return failed(error, limits.seed, Trace::default()),
            None => return Status::Ignored,
        };
        on_large_stack(|| {
            let runtime = Runtime::new(&model, limits, observer);
            let mut machine = Machine::new(&runtime, 0);
            let code = machine.compile(&expr);
            for run in 0..runs {
                let seed = limits.seed.wrapping_add(run);
                machine.begin_run(seed);
                let result = runtime.check_running().and_then(|()| code.truth(&mut machine));
                machine.flush_printed();
                match result {
                    Ok(true) if machine.local.run.has_drawn => {}
                    Ok(true) => return Status::Passed(1),
                    Ok(false) => return failed(falsehood(&self.name, self.span, &machine), seed, trace(&machine)),
                    Err(error) if error.cause == Cause::Stopped => return Status::Stopped,
                    Err(error) => return failed(diagnose(&runtime, error, self.span), seed, trace(&machine)),
                }
            }
            Status::Passed(runs)
        })
    }
}

fn diagnose(runtime: &Runtime, mut error: Box<Error>, test: Span) -> Diagnostic {
    error.span.get_or_insert(test);
    runtime.diagnose(&error)
}

fn falsehood(name: &str, test: Span, machine: &Machine) -> Diagnostic {
    let error = Diagnostic::error(test, format!("{name} is false"));
    match machine.local.run.step {
        Some(step) => error.with_note(step, "the last step tried"),
        None => error,
    }
}

fn trace(machine: &Machine) -> Trace {
    let mut trace = Trace { steps: states(machine), ..Trace::default() };
    trace.annotate(machine.runtime.model);
    trace.restate(machine.runtime.model);
    trace
}

/// The states that a run has been in.
pub(super) fn states(machine: &Machine) -> Vec<Step> {
    let model = machine.runtime.model;
    let label = |span: Span| {
        let text = model.sources.text(span);
        let name = text.lines().next().unwrap_or(text).to_owned() + if text.contains('\n') { " …" } else { "" };
        ActionLabel { name, arguments: Vec::new(), module: model.name.clone(), span }
    };
    let step = |(span, values): &(Option<Span>, Vec<_>)| {
        let assigned =
            model.variables.iter().zip(values).filter(|(_, value): &(_, &crate::value::Value)| !value.is_none());
        Step {
            action: span.map(label),
            state: assigned.map(|(variable, value)| (variable.name.to_string(), value.to_datum())).collect(),
        }
    };
    machine.local.run.states.iter().map(step).collect()
}
