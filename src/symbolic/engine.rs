//! A whole run of the symbolic engine.

use super::encode::{Encoder, Halt, Strategy};
use super::finding::{failed, refusal};
use super::rewrite::reaches;
use super::schedule::Schedule;
use super::task::Task;
use super::unroll::Unroller;
use crate::engine::{Engine, Limits, Observer, Outcome, Stage, Statistics, Verdict};
use crate::eval::{Runtime, on_large_stack};
use crate::explicit::engine::{Ended, check_constants};
use crate::ir::{Behaviour, Expr, Kind, Model};
use crate::solver::{Program, Solver, Stop};
use crate::source::{Diagnostic, Severity};
use std::borrow::Cow;
use std::time::{Duration, Instant};

pub const DEFAULT_LENGTH: u32 = 10;

/// The least time that goes into finding out whether there is an initial state.
const VACUITY_TIME: Duration = Duration::from_millis(500);

/// The engine that asks a solver about all behaviours up to a length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbolic {
    /// For what the embedded solver cannot decide.
    pub program: Program,
    /// `Guess` takes the least member, as in the explicit engine.
    pub guesses_least: bool,
}

/// Does it depend on a constant that has no value yet?
pub(super) fn is_open(expr: &Expr, model: &Model) -> bool {
    let is_constant = |expr: &Expr| matches!(&expr.kind, Kind::Call(def, _) if model.open_constants.contains(def));
    !model.open_constants.is_empty() && reaches([expr], model, is_constant)
}

pub(super) fn workers(limits: &Limits) -> usize {
    limits.workers.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// The most steps that the limits allow.
pub(super) fn length(limits: &Limits) -> usize {
    limits.length.unwrap_or(DEFAULT_LENGTH) as usize
}

impl Engine for Symbolic {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        self.session(model, limits, observer, |runtime| self.bounded(runtime, Task::All, length(limits)))
            .unwrap_or_else(|outcome| *outcome)
    }
}

impl Symbolic {
    fn encoder<'r>(&self, runtime: &'r Runtime, strategy: Strategy, stop: Stop<'r>) -> Encoder<'r> {
        let mut encoder = Encoder::new(runtime, strategy, stop);
        encoder.guesses_least = self.guesses_least;
        encoder
    }

    /// The model, with a value for each open constant that can have only one. The evaluator can then fold its uses.
    pub fn with_fixed_constants<'m>(&self, model: &'m Model, limits: &Limits) -> Cow<'m, Model> {
        if model.open_constants.is_empty() {
            return Cow::Borrowed(model);
        }
        on_large_stack(|| {
            let runtime = Runtime::new(model, limits, &());
            let stop = || runtime.check_running().is_err();
            let mut unroller =
                Unroller::new(self.encoder(&runtime, Strategy::ALL[0], &stop), Default::default(), Task::All, 0);
            unroller.choose_constants();
            let (mut fixed, encoder) = (Model { open_constants: Vec::new(), ..model.clone() }, unroller.encoder);
            for (&def, cell) in model.open_constants.iter().zip(encoder.constants.iter().flat_map(|cells| cells.iter()))
            {
                match cell.as_ref().and_then(|cell| cell.known()).filter(|_| encoder.halt.is_none()) {
                    Some(value) => {
                        fixed.defs[def.0 as usize].body = Kind::Literal(value.to_datum()).at(model.def(def).span)
                    }
                    None => fixed.open_constants.push(def),
                }
            }
            Cow::Owned(fixed)
        })
    }

    /// Runs `work` once the assumptions are known to hold.
    pub(super) fn session<T: Send>(
        &self,
        model: &Model,
        limits: &Limits,
        observer: &dyn Observer,
        work: impl FnOnce(&Runtime) -> Ended<T> + Send,
    ) -> Ended<T> {
        let model = self.with_fixed_constants(model, limits);
        on_large_stack(|| {
            let runtime = Runtime::new(&model, limits, observer);
            let closed: Vec<_> = model.assumptions.iter().filter(|it| !is_open(&it.expr, &model)).cloned().collect();
            check_constants(&runtime, &closed, Stage::Assumption)?;
            work(&runtime)
        })
    }

    /// Runs `work` with each strategy in turn, until it gives a result or the encoding has not grown too large.
    pub(super) fn unrolling<T>(
        &self,
        runtime: &Runtime,
        (task, length): (Task, usize),
        stop: Stop,
        mut work: impl FnMut(&mut Unroller) -> Ended<Option<T>>,
    ) -> Ended<T> {
        let mut place = None;
        for strategy in Strategy::ALL {
            let mut encoder = self.encoder(runtime, strategy, stop);
            let plan = task.plan(&mut encoder.machine)?;
            let mut unroller = Unroller::new(encoder, plan, task, length);
            match (work(&mut unroller)?, unroller.encoder.halt) {
                (Some(result), _) => return Ok(result),
                (_, Some(Halt::TooLarge(span))) => place = span,
                _ => return Err(Box::default()),
            }
        }
        Err(Box::new(refusal(place, "this within the memory budget")))
    }

    pub(super) fn bounded(&self, runtime: &Runtime, task: Task, length: usize) -> Ended<Outcome> {
        let schedule = Schedule::default();
        let is_over = || runtime.check_running().is_err();
        let stop = || is_over() || schedule.has_hit();
        let mut statistics = Statistics::default();
        let result = self.unrolling(runtime, (task, length), &stop, |unroller| {
            schedule.reset();
            self.search(unroller, &schedule, &is_over, &mut statistics)
        });
        let mut outcome = result.unwrap_or_else(|outcome| *outcome);
        outcome.statistics = Statistics { elapsed: runtime.start.elapsed(), ..statistics };
        if !runtime.model.postconditions.is_empty() && outcome.verdict == Verdict::Ok {
            let message = "the symbolic engine does not check postconditions, which are about an explicit search";
            outcome.diagnostics.push(Diagnostic::new(
                Severity::Warning,
                runtime.model.postconditions[0].expr.span,
                message,
            ));
        }
        Ok(outcome)
    }

    /// `None` if the encoder has halted.
    fn search(
        &self,
        unroller: &mut Unroller,
        schedule: &Schedule,
        is_over: &(dyn Fn() -> bool + Sync),
        statistics: &mut Statistics,
    ) -> Ended<Option<Outcome>> {
        let (runtime, graph) = (unroller.encoder.runtime, unroller.encoder.terms.graph().clone());
        // For each state, the number of queries up to its last.
        let mut ends = Vec::new();
        let progress = |ends: &[usize]| {
            let refuted = schedule.refuted();
            let checked_states = Some(ends.partition_point(|&end| end <= refuted) as u64);
            Statistics { checked_states, elapsed: runtime.start.elapsed(), ..Statistics::default() }
        };
        let hit = std::thread::scope(|scope| {
            let mut started = 0;
            while !unroller.is_complete() && !(unroller.encoder.stop)() {
                unroller.advance();
                if unroller.encoder.halt.is_some() {
                    break;
                }
                ends.push(unroller.queries.len());
                schedule.publish(&unroller.encoder.facts, &unroller.queries);
                while started < workers(runtime.limits).min(unroller.queries.len()) {
                    scope.spawn(|| schedule.work(self.program, &graph, is_over));
                    started += 1;
                }
                schedule.wait_for_demand(|| runtime.observer.progress(&progress(&ends)));
            }
            schedule.finish(|| runtime.observer.progress(&progress(&ends)))
        });
        *statistics = progress(&ends);
        Ok(Some(match hit {
            Some((query, Ok(solution))) => unroller.outcome(query.question, solution),
            Some((_, Err(failure))) => failed(&failure),
            None if unroller.encoder.halt.is_some() || !unroller.is_complete() => return Ok(None),
            None => {
                let has_behaviours = !matches!(runtime.model.behaviour, Behaviour::None);
                statistics.checked_states = has_behaviours.then_some(unroller.length as u64 + 1);
                let warnings = std::mem::take(&mut unroller.plan.warnings).into_iter().chain(self.vacuity(unroller));
                Outcome { verdict: Verdict::Ok, diagnostics: warnings.collect(), ..Outcome::default() }
            }
        }))
    }

    pub(super) fn vacuity(&self, unroller: &Unroller) -> Option<Diagnostic> {
        let Encoder { runtime, terms, facts, .. } = &unroller.encoder;
        let deadline = Instant::now() + VACUITY_TIME.max(runtime.start.elapsed() / 4);
        let stop = || Instant::now() > deadline || runtime.check_running().is_err();
        let answer = Solver::new(self.program, terms.graph()).check(&facts[..unroller.marks[0][0]], &stop);
        matches!(answer, Ok(None))
            .then(|| Diagnostic::warning(None, "the result is vacuous: the model has no initial state"))
    }
}
