//! Stepping by hand: what can follow a behaviour.

use super::tracker::{Flaw, LISTED_WIDTH, Path, SETTINGS, Tracker};
use crate::engine::{Limits, Observer, Outcome, Step, Verdict};
use crate::eval::{Dice, Machine, Runtime};
use crate::explicit::engine::{Ended, ended, refused, with_runtime};
use crate::explicit::expander::ModelSpace;
use crate::explicit::ground::{Ground, Plain};
use crate::explicit::plain::{self, Found};
use crate::explicit::replay::{named, verdict_of};
use crate::ir::{Expr, Model};
use crate::source::Diagnostic;
use crate::value::{Datum, Value};

/// So many initial states are drawn where they cannot be listed.
const DRAWN_STARTS: u64 = 10;

/// What can follow a behaviour.
#[derive(Default)]
pub struct Choices {
    /// The initial states, if the behaviour is empty. None twice.
    pub steps: Vec<Step>,
    /// A set was sampled, so there may be more.
    pub is_partial: bool,
    /// `Ok` unless the last state breaks an invariant, or its steps are undefined.
    pub outcome: Outcome,
}

/// Puts the machine at the end of a behaviour, whose states may come from an earlier load of the spec.
fn enter(m: &mut Machine, behaviour: &[Step]) -> Ended {
    let runtime = m.runtime;
    for step in behaviour {
        let value = |name: &str| {
            let datum = step.state.iter().find(|(own, _)| own == name).map(|(_, datum)| datum);
            let value = datum.and_then(|datum| Value::from_datum(datum, &runtime.heap).ok());
            value.ok_or_else(|| {
                Box::new(ended(
                    Verdict::EvalError,
                    Diagnostic::error(None, format!("the state has no value for {name}")),
                ))
            })
        };
        let state =
            runtime.model.variables.iter().map(|variable| value(&variable.name)).collect::<Result<Vec<_>, _>>()?;
        Plain::enter(m, crate::eval::Flags::HISTORY, &state);
        m.level += 1;
    }
    Ok(())
}

/// The value of an expression at the end of a behaviour, which may be empty.
pub fn evaluate(
    model: &Model,
    expr: &Expr,
    behaviour: &[Step],
    limits: &Limits,
    observer: &dyn Observer,
) -> Ended<Datum> {
    crate::eval::on_large_stack(|| {
        let runtime = Runtime::new(model, limits, observer);
        let mut m = Machine::new(&runtime, 0);
        m.local.random = limits.seed;
        enter(&mut m, behaviour)?;
        let value = m.compile(expr).built(&mut m);
        m.flush_printed();
        value.map(Value::to_datum).map_err(|error| Box::new(ended(verdict_of(&error), runtime.diagnose(&error))))
    })
}

pub fn choices(model: &Model, behaviour: &[Step], limits: &Limits, observer: &dyn Observer) -> Choices {
    let model = Model { view: None, postconditions: Vec::new(), ..model.clone() };
    let mut choices = Choices::default();
    let explore = |runtime: &mut Runtime| {
        let mut tracker = Tracker::new(runtime, 0, true).map_err(refused)?;
        let space = ModelSpace::new(runtime, &tracker.context.program, SETTINGS, None);
        enter(&mut tracker.context.m, behaviour)?;
        let path = if behaviour.is_empty() { Path::default() } else { Path::of(tracker.context.m.current()) };
        let found = match behaviour {
            [] => initial(&mut tracker, &mut choices.steps),
            _ => tracker.plain.check(&mut tracker.context).and(successors(&mut tracker, &mut choices.steps)),
        };
        choices.is_partial = tracker.context.m.sampler.has_sampled;
        let report = |finding| Outcome { trace: None, ..path.report(Flaw::Finding(finding), &space) };
        Ok(found.map_or_else(report, |()| Outcome { verdict: Verdict::Ok, ..Outcome::default() }))
    };
    let outcome = with_runtime((&model, limits, observer), |_| {}, explore);
    let mut seen = hashbrown::HashSet::new();
    choices.steps.retain(|step| seen.insert((step.action.clone(), step.state.clone())));
    Choices { outcome, ..choices }
}

fn initial(tracker: &mut Tracker, steps: &mut Vec<Step>) -> Found {
    let runtime = tracker.context.m.runtime;
    let step = |state: &[Value]| Step { action: None, state: named(runtime.model, state) };
    if let Some(listed) = tracker.list_starts()? {
        steps.extend(listed.iter().map(|state| step(state)));
        return Ok(());
    }
    for draw in 0..DRAWN_STARTS {
        if tracker.begin_anywhere(Dice::of(runtime.limits.seed, draw).roll())? {
            steps.push(step(tracker.context.m.current()));
        }
    }
    Ok(())
}

/// Constraints and step checks are left aside: the user may go where a search would not.
fn successors(Tracker { context, plain, branches, .. }: &mut Tracker, steps: &mut Vec<Step>) -> Found {
    let runtime = context.m.runtime;
    context.m.sampler.width = LISTED_WIDTH;
    for branch in 0..branches.len() {
        for candidate in 0..plain.solve(context, branch, runtime.limits.seed)? {
            let step = plain.describe(context, candidate);
            steps.push(Step { action: step.action, state: named(runtime.model, &plain::first(&step.state, runtime)) });
        }
    }
    Ok(())
}
