//! What all threads of one run share.

use super::flags::{self, Flags};
use crate::engine::{Limits, Observer, Statistics};
use crate::ir::{DefId, Expr, Kind, Model};
use crate::source::{Diagnostic, Span};
use crate::value::group::Group;
use crate::value::{Cause, Error, Heap, Result, Value};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

/// What a thread needs to evaluate. Address space, not memory: only deep recursion in a spec touches it.
pub const STACK_BYTES: usize = 1 << 30;

/// A longer call stack is shown with its middle left out.
const CALLS_SHOWN: usize = 24;

pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub struct Runtime<'m> {
    pub model: &'m Model,
    pub limits: &'m Limits,
    pub observer: &'m dyn Observer,
    pub heap: Heap,
    pub start: Instant,
    /// As of the start of the current level.
    pub statistics: Mutex<Statistics>,
    /// Set before any code but the group's own is compiled.
    pub symmetry: OnceLock<Group>,
    /// The spec has asked for the run to end.
    pub exit: AtomicBool,
    /// What the built-in modules remember.
    pub shared: super::modules::Shared,
    pub probes: super::probe::Probes,
    /// For each definition, what it may do whatever its arguments.
    pub(super) flags: Vec<Flags>,
    /// For each constant definition, its value once a thread has computed it.
    pub(super) constants: Vec<Mutex<Option<Value>>>,
    warnings: Mutex<Vec<Diagnostic>>,
}

impl<'m> Runtime<'m> {
    pub fn new(model: &'m Model, limits: &'m Limits, observer: &'m dyn Observer) -> Self {
        Runtime {
            model,
            limits,
            observer,
            heap: Heap::new(&model.symbols),
            start: Instant::now(),
            statistics: Mutex::default(),
            symmetry: OnceLock::new(),
            exit: AtomicBool::new(false),
            shared: Default::default(),
            probes: super::probe::Probes::new(model, limits.tracks_coverage),
            flags: flags::of_definitions(model),
            constants: model.defs.iter().map(|_| Mutex::new(None)).collect(),
            warnings: Mutex::default(),
        }
    }

    /// What an expression without free locals may do.
    pub fn flags_of(&self, expr: &Expr) -> Flags {
        super::Scope::default().flags(expr, self)
    }

    /// Can evaluating a definition come back to it?
    pub(super) fn is_cyclic(&self, start: DefId) -> bool {
        let (mut pending, mut seen) = (vec![&self.model.def(start).body], hashbrown::HashSet::new());
        while let Some(expr) = pending.pop() {
            if let Kind::Call(def, _) | Kind::Operator(def) = expr.kind
                && seen.insert(def)
            {
                pending.push(&self.model.def(def).body);
            }
            expr.for_each_child(|child| pending.push(child));
        }
        seen.contains(&start)
    }

    pub fn check_running(&self) -> Result<()> {
        let is_late = self.limits.time.is_some_and(|limit| self.start.elapsed() > limit);
        match is_late || self.limits.cancel.load(Relaxed) {
            true => Err(Error::new(Cause::Stopped, "the evaluation was stopped")),
            false => Ok(()),
        }
    }

    /// Only the first warning for a place counts.
    pub fn warn(&self, span: Span, message: impl FnOnce() -> String) {
        let mut warnings = self.warnings.lock();
        if warnings.iter().all(|warning| warning.span != Some(span)) {
            warnings.push(Diagnostic::warning(span, message()));
        }
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock())
    }

    /// An error inside a built-in module is shown at the user's call.
    pub fn diagnose(&self, error: &Error) -> Diagnostic {
        let is_users = |span: &Span| !self.model.sources.file(span.file).built_in;
        let calls: Vec<_> = error.calls.iter().filter(|(span, _)| is_users(span)).collect();
        let is_moved = !error.span.as_ref().is_some_and(is_users) && !calls.is_empty();
        let reworded = self.model.notation.as_ref().and_then(|notation| notation.reworded(error));
        let message = reworded.unwrap_or_else(|| error.message.clone());
        let mut diagnostic = match is_moved {
            true => Diagnostic::error(calls[0].0, format!("in {}: {message}", calls[0].1)),
            false => Diagnostic::error(error.span, message),
        };
        let left_out = CALLS_SHOWN / 2..calls.len().saturating_sub(CALLS_SHOWN / 2);
        for (index, (span, name)) in calls.iter().enumerate().skip(usize::from(is_moved)) {
            if !left_out.contains(&index) {
                diagnostic.notes.push((Some(*span), format!("in {name}, called here")));
            } else if index == left_out.start {
                diagnostic.notes.push((None, format!("and in {} more calls", left_out.len())));
            }
        }
        diagnostic
    }
}
