//! Coverage: which formulas a run has evaluated, and which it has found true.
//!
//! A specialised search evaluates each case once and then looks it up. So these facts are exact and cost next to
//! nothing, where counting evaluations would mean nothing.

use super::code::{Action, Code, action};
use super::flags::for_each_part;
use crate::engine::Reach;
use crate::ir::{Expr, Kind, Model, Op};
use crate::source::Span;
use crate::value::Value;
use hashbrown::HashMap;
use parking_lot::RwLock;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const COMPILED: u8 = 1;
const EVALUATED: u8 = 2;
const HELD: u8 = 3;

#[derive(Clone, Default)]
struct Probe {
    furthest: Arc<AtomicU8>,
    /// Being false is a result like any other, as for an arm of an IF.
    is_value: bool,
}

impl Probe {
    /// Writes only once, so that threads go on sharing the cache line.
    #[inline(always)]
    fn raise(&self, stage: u8) {
        if self.furthest.load(Relaxed) < stage {
            self.furthest.fetch_max(stage, Relaxed);
        }
    }
}

#[derive(Default)]
pub struct Probes {
    by_span: RwLock<HashMap<Span, Probe>>,
    /// They are on subexpressions too, not only on named actions.
    is_detailed: bool,
}

impl Probes {
    /// With `is_detailed`, on the operands of the user's conjunctions, disjunctions, implications, IFs and CASEs.
    pub fn new(model: &Model, is_detailed: bool) -> Probes {
        fn visit(expr: &Expr, model: &Model, probes: &mut HashMap<Span, Probe>) {
            let (operands, is_value): (Vec<&Expr>, bool) = match &expr.kind {
                Kind::Op(Op::And | Op::Or, parts) => (parts.iter().collect(), false),
                Kind::Op(Op::If | Op::Implies, parts) => (parts[1..].iter().collect(), true),
                Kind::Case(arms, other) => (arms.iter().map(|arm| &arm.1).chain(other).collect(), true),
                _ => (Vec::new(), false),
            };
            probes.extend(operands.iter().map(|operand| (operand.span, Probe { is_value, ..Probe::default() })));
            for_each_part(expr, model, |part| visit(part, model, probes));
        }
        let mut probes = HashMap::new();
        let own =
            model.defs.iter().filter(|def| is_detailed && !def.nested && !model.sources.file(def.span.file).built_in);
        own.for_each(|def| visit(&def.body, model, &mut probes));
        Probes { by_span: RwLock::new(probes), is_detailed }
    }

    /// Before the action is compiled.
    pub fn add_action(&self, body: Span) {
        self.by_span.write().entry(body).or_default().is_value = false;
    }

    fn at(&self, span: Span) -> Option<Probe> {
        self.by_span.read().get(&span).cloned().inspect(|probe| probe.raise(COMPILED))
    }

    pub fn has_held(&self, span: Span) -> bool {
        self.by_span.read().get(&span).is_some_and(|probe| probe.furthest.load(Relaxed) == HELD)
    }

    /// The formulas that are part of the model, in the order of the text. Empty unless it is detailed.
    pub fn coverage(&self) -> Vec<(Span, Reach)> {
        let reach = |(&span, probe): (&Span, &Probe)| match probe.furthest.load(Relaxed) {
            COMPILED => Some((span, Reach::Unreached)),
            EVALUATED if !probe.is_value => Some((span, Reach::NeverTrue)),
            EVALUATED | HELD => Some((span, Reach::Covered)),
            _ => None,
        };
        let mut coverage: Vec<_> = self.by_span.read().iter().filter(|_| self.is_detailed).filter_map(reach).collect();
        coverage.sort_by_key(|(span, _)| (span.file, span.start, std::cmp::Reverse(span.end)));
        coverage
    }

    /// `compile` gets what follows the action.
    pub(super) fn around_action(&self, span: Span, then: Action, compile: impl FnOnce(Action) -> Action) -> Action {
        let Some(probe) = self.at(span) else { return compile(then) };
        let after = probe.clone();
        let inner = compile(action(move |m| {
            after.raise(HELD);
            then(m)
        }));
        if !self.is_detailed {
            return inner;
        }
        action(move |m| {
            probe.raise(EVALUATED);
            inner(m)
        })
    }

    pub(super) fn around_value(&self, span: Span, code: Code) -> Code {
        let Some(probe) = self.is_detailed.then(|| self.at(span)).flatten() else { return code };
        Code::new(move |m| {
            probe.raise(EVALUATED);
            let value = code.lazy(m)?;
            // A guard may give the number of ways in which it holds.
            if value != Value::FALSE && value != Value::index(0) {
                probe.raise(HELD);
            }
            Ok(value)
        })
    }
}
