//! From expressions to closures.

mod abstraction;
mod action;
mod binder;
mod branch;
mod call;
mod guard;
mod memo;
mod primed;
mod sieve;
mod update;
mod value;

pub use binder::Target;
pub use branch::Branch;

use super::code::{Action, Code, Site, Slot, action};
use super::scope::{self, CACHE_SLOTS, Delayed, Meaning};
use super::{Flags, Machine, Runtime, Scope};
use crate::ir::{DefId, Expr, Kind, MappedId, Model, Op};
use crate::source::Span;
use crate::value::{Cause, Error, Result, Value};
use hashbrown::HashMap;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Code that is compiled on demand may take this many slots.
const SLOT_LIMIT: usize = 1 << 22;

/// What an action is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its variables are assigned as if primed. It gives share `part` of `parts` of its solutions.
    Init {
        part: usize,
        parts: usize,
    },
    Next,
    /// As `Next`, and the machine knows the named action that it is in.
    NamedNext,
}

/// A definition that is one of the disjuncts of the next-state action, or a formula whose cost is measured.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: Arc<str>,
    pub module: Arc<str>,
    pub span: Span,
    pub is_action: bool,
    /// It has no named disjuncts of its own.
    pub is_innermost: bool,
    pub evaluations: u64,
    pub time: Duration,
}

impl Label {
    fn new(name: Arc<str>, module: Arc<str>, span: Span, is_action: bool) -> Label {
        Label { name, module, span, is_action, is_innermost: true, evaluations: 0, time: Duration::ZERO }
    }
}

/// Code that is shared among its uses.
#[derive(Default)]
pub struct Units {
    /// Definitions without parameters, by whether they are primed. `None` while being compiled.
    definitions: HashMap<(DefId, bool), Option<Rc<Code>>>,
    /// What is substituted for a variable, likewise, with its cache.
    mappings: HashMap<(MappedId, bool), (Rc<Code>, Slot)>,
    procedures: Vec<Rc<call::Procedure>>,
    /// For each definition, the nodes that inlining it has cost.
    inlined: HashMap<DefId, usize>,
    nodes: usize,
    /// How many expressions have been given a memo.
    sites: u128,
    /// The slots in which recursive functions find themselves.
    recursive_functions: Vec<Slot>,
    /// How many named actions have been compiled.
    labelled: usize,
}

struct Compiler<'a, 'r> {
    m: &'a mut Machine<'r>,
    runtime: &'r Runtime<'r>,
    model: &'r Model,
}

impl<'r> Machine<'r> {
    fn compiler(&mut self) -> Compiler<'_, 'r> {
        // The caches of definitions come first, where no procedure saves and restores them.
        let reserved = self.runtime.model.defs.len() * 2 * CACHE_SLOTS;
        self.slots.resize(reserved.max(self.slots.len()), Value::NONE);
        Compiler { runtime: self.runtime, model: self.runtime.model, m: self }
    }

    /// An expression without free locals.
    pub fn compile(&mut self, expr: &Expr) -> Code {
        self.compile_in(expr, &Scope::default())
    }

    pub fn compile_in(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.compiler().value(expr, scope)
    }

    /// A formula whose conjuncts a specialised search may learn apart.
    pub fn compile_check(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.compiler().check::<false>(expr, scope)
    }

    /// As [`Machine::compile_check`], with the disjuncts of a formula on steps apart too.
    pub fn compile_split_check(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.compiler().check::<true>(expr, scope)
    }

    /// The conjunction of these formulas, as [`Machine::compile_check`] gives one.
    pub fn compile_checks(&mut self, conjuncts: &[(Expr, Scope)]) -> Code {
        let parts: Vec<Code> = conjuncts.iter().map(|(expr, scope)| self.compile_check(expr, scope)).collect();
        Code::new(move |m| m.fork(parts.len(), |m, at| parts[at].truth(m)).map(Value::bool))
    }

    /// The same code, with a label that adds up its cost.
    pub fn timed(&mut self, code: Code, name: &str, span: Span) -> Code {
        let number = self.add_label(Label::new(name.into(), "".into(), span, false));
        Code::new(move |m| m.charging(number, |m| code.lazy(m)))
    }

    fn add_label(&mut self, label: Label) -> usize {
        self.labels
            .iter()
            .position(|known| (known.span, known.is_action) == (label.span, label.is_action))
            .unwrap_or_else(|| {
                self.labels.push(label);
                self.labels.len() - 1
            })
    }

    fn charging<T>(&mut self, label: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = work(self);
        self.labels[label].evaluations += 1;
        self.labels[label].time += start.elapsed();
        result
    }

    /// The conjunction of these formulas, for [`Machine::solve`].
    pub fn compile_action(&mut self, conjuncts: &[(Expr, Scope)], role: Role) -> Action {
        let (mut compiler, mode) = (self.compiler(), action::Mode::of(role));
        conjuncts.iter().rev().fold(action(|m| m.emit()), |then, (expr, scope)| {
            let scope = scope.primed(matches!(role, Role::Init { .. }));
            compiler.action(expr, &scope, mode.clone(), then)
        })
    }
}

/// Caches that must be emptied before some code runs, as their definitions have come into scope anew.
struct Stale(Vec<Slot>);

impl Stale {
    fn before_code(self, code: Code) -> Code {
        match self.0[..] {
            [] => code,
            _ => Code::new(move |m| {
                self.0.iter().for_each(|&stamp| m.slots[stamp] = Value::NONE);
                code.lazy(m)
            }),
        }
    }

    fn before_action(self, then: Action) -> Action {
        match self.0[..] {
            [] => then,
            _ => action(move |m| {
                self.0.iter().for_each(|&stamp| m.slots[stamp] = Value::NONE);
                then(m)
            }),
        }
    }
}

/// Code that is compiled when it is first reached.
struct OnDemand<T> {
    site: Site,
    compile: Box<dyn Fn(&mut Compiler) -> T>,
    compiled: OnceCell<(T, std::ops::Range<Slot>)>,
}

impl<T> OnDemand<T> {
    fn new(site: Site, compile: impl Fn(&mut Compiler) -> T + 'static) -> Self {
        OnDemand { site, compile: Box::new(compile), compiled: OnceCell::new() }
    }

    /// Its slots lie outside any procedure around it, so it saves them itself.
    fn run<R>(&self, m: &mut Machine, run: impl FnOnce(&T, &mut Machine) -> Result<R>) -> Result<R> {
        m.descend().map_err(|error| self.site.locate(error))?;
        if self.compiled.get().is_none() && m.slots.len() > SLOT_LIMIT {
            return Err(self
                .site
                .locate(Error::new(Cause::Limit, "the recursion is too deep; does it reach a base case?")));
        }
        let (code, own) = self.compiled.get_or_init(|| {
            let first = m.slots.len();
            let code = (self.compile)(&mut m.compiler());
            (code, first..m.slots.len())
        });
        m.preserving(own.clone(), |m| run(code, m))
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn preserving<T>(&mut self, slots: std::ops::Range<Slot>, work: impl FnOnce(&mut Self) -> T) -> T {
        let base = self.saved.len();
        self.saved.extend_from_slice(&self.slots[slots.clone()]);
        let result = work(self);
        self.slots[slots].copy_from_slice(&self.saved[base..]);
        self.saved.truncate(base);
        result
    }
}

/// Is evaluating it again as cheap as a cache?
fn is_cheap(expr: &Expr, scope: &Scope) -> bool {
    match &expr.kind {
        Kind::Literal(_) | Kind::Variable(_) => true,
        Kind::Local(local, arguments) => arguments.is_empty() && !matches!(scope.local(*local), Meaning::Operator(..)),
        Kind::Op(Op::Prime, inner) => matches!(inner[0].kind, Kind::Variable(_)),
        _ => false,
    }
}

impl Compiler<'_, '_> {
    fn slots(&mut self, count: usize) -> Slot {
        let first = self.m.slots.len();
        self.m.slots.resize(first + count, Value::NONE);
        first
    }

    fn flags(&self, expr: &Expr, scope: &Scope) -> Flags {
        scope.flags(expr, self.runtime)
    }

    /// Compiles what a name or LET stands for. `None` if `expr` is neither.
    fn opened<T>(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        compile: impl FnOnce(&mut Self, &Expr, &Scope) -> T,
    ) -> Option<(T, Stale)> {
        let (runtime, mut fresh) = (self.runtime, Vec::<Rc<Delayed>>::new());
        let mut delay = |expr: &Expr, scope: &Scope, flags: Flags| {
            let is_cached = !flags.is_constant() && !is_cheap(expr, scope);
            let meaning = scope::delayed(expr, scope, flags, is_cached.then(|| self.slots(2 * CACHE_SLOTS)));
            if let Meaning::Delayed(delayed) = &meaning {
                fresh.push(delayed.clone());
            }
            meaning
        };
        let (inner, inner_scope) = scope.step(expr, runtime, &mut delay)?;
        let nodes = self.m.units.nodes;
        let compiled = compile(self, &inner, &inner_scope);
        if let Kind::Call(def, _) = expr.kind {
            *self.m.units.inlined.entry(def).or_default() += self.m.units.nodes - nodes;
        }
        let mut stale = Vec::new();
        for delayed in fresh {
            delayed.is_sealed.set(true);
            let used = (0..2).filter(|&variant| delayed.code[variant].get().is_some());
            stale.extend(used.filter_map(|variant| Some(delayed.cache? + variant * CACHE_SLOTS + 1)));
        }
        Some((compiled, Stale(stale)))
    }

    /// As [`Compiler::opened`], unless that would inline a recursive or much-used definition.
    fn opened_code(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        compile: impl FnOnce(&mut Self, &Expr, &Scope) -> Code,
    ) -> Option<Code> {
        if !self.is_inlined(expr, scope) {
            return None;
        }
        self.opened(expr, scope, compile).map(|(code, stale)| stale.before_code(code))
    }
}
