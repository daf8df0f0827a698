//! Both engines on one model. They share the front end and the evaluation of constants, and little else, so where they
//! agree both are very likely right.

use crate::engine::{Engine, Limits, Observer, Outcome, Stage, Verdict};
use crate::eval::{Flags, Machine, Runtime, on_large_stack};
use crate::explicit::engine::{Ended, ended};
use crate::explicit::{Sight, walk};
use crate::ir::Model;
use crate::plan::{Plan, Subject};
use crate::source::{Diagnostic, Severity};
use crate::symbolic::{DEFAULT_LENGTH, Mismatch, Symbolic};
use crate::value::Datum;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The sets of states are compared for as many steps as stay within this many states.
const MOST_STATES: usize = 500;
/// Unless a length or a time is given, the length is what the symbolic engine gets through in this time.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub struct Comparison {
    /// The common verdict, or else a disagreement with its witness, or why there is no answer.
    pub outcome: Outcome,
    /// `None` if an engine gave no answer.
    pub agree: Option<bool>,
    /// The most steps.
    pub length: u32,
    /// An engine that found nothing within the length is `Ok` here.
    pub explicit: Outcome,
    pub symbolic: Outcome,
    /// Whether the symbolic engine confirms the explicit one's trace. Its own have all passed the evaluator.
    pub is_trace_confirmed: Option<bool>,
    /// The number of steps and states for which both reach the same states.
    pub same_states: Option<(usize, usize)>,
}

fn is_answer(outcome: &Outcome) -> bool {
    !matches!(outcome.verdict, Verdict::Incomplete | Verdict::SystemError | Verdict::ConfigError)
}

/// The steps that must be taken to see the error.
fn steps(outcome: &Outcome) -> usize {
    let Some(trace) = &outcome.trace else { return 0 };
    let closes_loop = trace.loop_start.is_some_and(|start| start + 1 < trace.steps.len());
    let fails_in_step = outcome.stage == Some(Stage::Next) && outcome.verdict != Verdict::Deadlock;
    trace.steps.len() - 1 + usize::from(closes_loop || fails_in_step)
}

fn is_temporal(outcome: &Outcome) -> bool {
    outcome.stage == Some(Stage::TemporalProperty)
}

/// For each number of steps, the states that need so many.
fn levels(model: &Model, limits: &Limits) -> Vec<Vec<Vec<Datum>>> {
    let (mut levels, mut depths, mut from) = (vec![Vec::new()], hashbrown::HashMap::new(), 0);
    let is_whole = walk(model, limits, &mut |sight| {
        match sight {
            Sight::State { number, .. } if number as usize >= MOST_STATES => {
                from = depths.get(&number).copied().unwrap_or(0);
                return ControlFlow::Break(());
            }
            Sight::State { number, variables, .. } => {
                from = depths.get(&number).copied().unwrap_or(0);
                levels.resize(levels.len().max(from + 1), Vec::new());
                levels[from].push(variables().into_iter().map(|(_, value)| value).collect());
            }
            Sight::Step { to, is_new: true, .. } => _ = depths.insert(to, from + 1),
            _ => {}
        }
        ControlFlow::Continue(())
    });
    match is_whole {
        // That the next step finds nothing new is worth comparing too.
        true if levels.len() <= limits.length.unwrap_or(0) as usize => levels.push(Vec::new()),
        true => {}
        false => levels.truncate(from),
    }
    levels
}

struct Run<'a> {
    model: &'a Model,
    limits: &'a Limits,
    observer: &'a dyn Observer,
    engines: (&'a dyn Engine, Symbolic),
    start: Instant,
    result: Comparison,
}

/// `explicit` is that engine, or in a test a faulty one.
pub fn compare(
    model: &Model,
    limits: &Limits,
    observer: &dyn Observer,
    explicit: &(dyn Engine + Sync),
    symbolic: Symbolic,
) -> Comparison {
    let symbolic = Symbolic { guesses_least: true, ..symbolic };
    // A view or an alias would hide what is to be compared, and postconditions are about one engine's search.
    let model = symbolic.with_fixed_constants(model, limits).into_owned();
    let model = &Model { view: None, alias: None, postconditions: Vec::new(), ..model };
    let result = Comparison { length: limits.length.unwrap_or(DEFAULT_LENGTH), ..Comparison::default() };
    on_large_stack(|| {
        let mut run = Run { model, limits, observer, engines: (explicit, symbolic), start: Instant::now(), result };
        let (outcome, agree) = match run.judge() {
            Ok(outcome) => (
                Outcome { statistics: Default::default(), ..outcome.clone() },
                Some(outcome.verdict != Verdict::Disagreement),
            ),
            Err(outcome) => (*outcome, None),
        };
        Comparison { outcome, agree, ..run.result }
    })
}

impl Run<'_> {
    /// With the time that is left.
    fn limits(&self, length: u32) -> Limits {
        let time = self.limits.time.map(|time| time.saturating_sub(self.start.elapsed()));
        Limits { length: Some(length), time, checkpoint_every: Some(Default::default()), ..self.limits.clone() }
    }

    fn refuse_incomparable(&self) -> Ended {
        let refuse = |span, message: &str| Err(Box::new(ended(Verdict::Incomplete, Diagnostic::error(span, message))));
        if let Some(&def) = self.model.open_constants.first() {
            return refuse(Some(self.model.def(def).span), "the explicit engine needs one value for this constant");
        }
        let runtime = Runtime::new(self.model, self.limits, &());
        let Ok(plan) = Plan::new(&mut Machine::new(&runtime, 0), Subject::Both) else { return Ok(()) };
        match plan
            .init
            .iter()
            .chain(&plan.next)
            .find(|(expr, scope)| scope.flags(expr, &runtime).contains(Flags::RANDOM))
        {
            Some((expr, _)) => {
                refuse(Some(expr.span), "this makes random choices, of which the explicit engine follows only one")
            }
            None => Ok(()),
        }
    }

    fn search_explicitly(&mut self, length: u32) {
        let limits = self.limits(length);
        let mut outcome = self.engines.0.check(self.model, &limits, self.observer);
        let is_stopped =
            limits.cancel.load(Relaxed) || limits.time.is_some_and(|time| outcome.statistics.elapsed >= time);
        if outcome.verdict == Verdict::Incomplete && !is_stopped && outcome.statistics.depth > u64::from(length) {
            (outcome.verdict, outcome.diagnostics) = (Verdict::Ok, Vec::new());
        }
        self.result.explicit = outcome;
    }

    fn search_symbolically(&mut self) {
        let may_shorten = self.limits.length.is_none() && self.limits.time.is_none();
        let mut limits = self.limits(self.result.length);
        limits.time = limits.time.or(may_shorten.then_some(PATIENCE));
        let mut outcome = self.engines.1.check(self.model, &limits, self.observer);
        let is_late = may_shorten && outcome.statistics.elapsed >= PATIENCE && !limits.cancel.load(Relaxed);
        if is_late && outcome.verdict == Verdict::Incomplete {
            let seconds = PATIENCE.as_secs();
            let message =
                format!("the symbolic engine got no further in {seconds} seconds; with --length it takes its time");
            if let Some(states @ 2..) = outcome.statistics.checked_states {
                (self.result.length, outcome.verdict) = (states as u32 - 1, Verdict::Ok);
                outcome.diagnostics = vec![Diagnostic::warning(None, message)];
            } else {
                outcome.diagnostics.push(Diagnostic::error(None, message));
            }
        }
        self.result.symbolic = outcome;
    }

    fn judge(&mut self) -> Ended<Outcome> {
        self.refuse_incomparable()?;
        self.search_symbolically();
        let length = self.result.length;
        // To see that the last state is stuck, or closes a loop, the explicit engine must take a step more.
        let is_at_edge = self.result.symbolic.trace.is_some() && steps(&self.result.symbolic) >= length as usize;
        self.search_explicitly(length + u32::from(is_at_edge));
        if let Some(silent) = [&self.result.explicit, &self.result.symbolic].into_iter().find(|it| !is_answer(it)) {
            return Err(Box::new(Outcome { statistics: Default::default(), ..silent.clone() }));
        }
        if self.result.explicit.trace.is_some() {
            self.result.is_trace_confirmed =
                Some(self.engines.1.confirms(self.model, &self.limits(length), &self.result.explicit)?);
        }
        if let Some((witness, message)) = self.difference() {
            let diagnostics =
                [Diagnostic::error(None, message)].into_iter().chain(witness.diagnostics.clone()).collect();
            return Ok(Outcome {
                verdict: Verdict::Disagreement,
                diagnostics,
                explanation: Vec::new(),
                ..witness.clone()
            });
        }
        if let Some(mismatch) = self.compare_states()? {
            return Ok(self.describe(mismatch));
        }
        let Comparison { explicit, symbolic, .. } = &self.result;
        let mut outcome = if explicit.verdict == Verdict::Ok { symbolic } else { explicit }.clone();
        if symbolic.verdict == Verdict::Ok && explicit.verdict != Verdict::Ok {
            let message =
                format!("the symbolic engine confirms this, but would need more than {length} steps to find it");
            outcome.diagnostics.push(Diagnostic::new(Severity::Note, None, message));
        }
        Ok(outcome)
    }

    /// The outcome that the other engine should have matched, and how it does not.
    fn difference(&self) -> Option<(&Outcome, &'static str)> {
        let Comparison { explicit, symbolic, length, is_trace_confirmed, .. } = &self.result;
        let is_within = steps(explicit) <= *length as usize
            && (!is_temporal(explicit) || explicit.trace.as_ref()?.loop_start.is_some());
        // Of errors in the same state or step, each engine may meet another first.
        let slack = usize::from((explicit.verdict, explicit.stage) != (symbolic.verdict, symbolic.stage));
        Some(match (explicit.verdict, symbolic.verdict) {
            _ if *is_trace_confirmed == Some(false) => {
                (explicit, "the symbolic engine does not confirm the explicit engine's counterexample")
            }
            (Verdict::Ok, Verdict::Ok) => return None,
            (Verdict::Ok, _) => (symbolic, "only the symbolic engine finds this error"),
            (_, Verdict::Ok) if is_within => (explicit, "only the explicit engine finds this error"),
            _ if symbolic.verdict == Verdict::Ok || is_temporal(explicit) || is_temporal(symbolic) => return None,
            _ if steps(explicit) + slack < steps(symbolic) => {
                (explicit, "the symbolic engine misses this shorter counterexample")
            }
            _ if steps(symbolic) + slack < steps(explicit) => {
                (symbolic, "the explicit engine misses this shorter counterexample")
            }
            _ => return None,
        })
    }

    fn compare_states(&mut self) -> Ended<Option<Mismatch>> {
        let Comparison { explicit, symbolic, length, .. } = &self.result;
        // Beyond an error the model may have no meaning.
        let sound = [explicit, symbolic].into_iter().filter(|it| it.verdict != Verdict::Ok).map(steps).min();
        let Some(length) = sound.map_or(Some(*length as usize), |steps| steps.checked_sub(1)) else { return Ok(None) };
        let (model, limits) = (Model { symmetry: None, ..self.model.clone() }, self.limits(length as u32));
        let levels = if model.variables.is_empty() { Vec::new() } else { levels(&model, &limits) };
        let Some(steps) = levels.len().checked_sub(1) else { return Ok(None) };
        let mismatch = self.engines.1.compare_states(&model, &limits, &levels)?;
        self.result.same_states = mismatch.is_none().then(|| (steps, levels.iter().map(Vec::len).sum()));
        Ok(mismatch)
    }

    fn describe(&self, Mismatch { steps, state, is_symbolic }: Mismatch) -> Outcome {
        let engine = if is_symbolic { "symbolic" } else { "explicit" };
        let values: Vec<_> =
            self.model.variables.iter().zip(state).map(|(it, value)| format!("{} = {value}", it.name)).collect();
        let message = format!("only the {engine} engine reaches this state in {steps} steps: {}", values.join(" /\\ "));
        ended(Verdict::Disagreement, Diagnostic::error(None, message))
    }
}
