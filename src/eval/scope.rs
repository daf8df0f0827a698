//! What names mean while an expression is compiled.

use super::Runtime;
use super::code::{Calls, Code, Site, Slot};
use super::flags::{self, Flags, Name};
use crate::ir::{Bound, DefId, Expr, Kind, LocalId, MappedId, Model, Op};
use crate::value::Value;
use hashbrown::HashSet;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

#[derive(Clone)]
pub enum Meaning {
    /// A bound variable.
    Slot(Slot),
    /// A parameter of a procedure: a value or a thunk.
    Parameter(Slot),
    /// A bound variable of a quantifier that was unrolled. The value is permanent.
    Fixed(Value),
    /// An argument, or a LET definition without parameters.
    Delayed(Rc<Delayed>),
    Operator(DefId, Names, Flags),
}

/// A [`Meaning`], for an engine that goes on from a scope in its own way.
pub enum Binding {
    Value(Value),
    Expression(Expr, Scope),
    Operator(DefId, Scope),
}

/// An expression that is passed by name.
pub struct Delayed {
    pub expr: Expr,
    pub scope: Scope,
    pub flags: Flags,
    /// The first slot of its two caches, unprimed and primed; none if it is evaluated at every use.
    pub cache: Option<Slot>,
    pub code: [OnceCell<Rc<Code>>; 2],
    /// The code that empties its caches has been built, so no further one can come into use.
    pub is_sealed: Cell<bool>,
}

/// Slots in the cache of a delayed value: the value, when it was computed, and what that read.
pub const CACHE_SLOTS: usize = 3;

enum Entry {
    Local(LocalId, Meaning),
    Def(DefId, Meaning),
    /// Definitions that may call each other.
    Recursive(Vec<DefId>, Flags),
}

#[derive(Clone, Default)]
pub struct Names(Option<Rc<(Entry, Names)>>);

impl Names {
    fn with(&self, entry: Entry) -> Names {
        Names(Some(Rc::new((entry, self.clone()))))
    }

    /// Tells apart the scopes in which one definition may stand, as long as they live.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |node| Rc::as_ptr(node) as usize)
    }

    fn find(&self, name: &Name) -> Option<Meaning> {
        let mut names = self;
        while let Some(node) = &names.0 {
            match (&node.0, name) {
                (Entry::Local(local, meaning), Name::Local(wanted)) if local == wanted => return Some(meaning.clone()),
                (Entry::Def(def, meaning), Name::Def(wanted)) if def == wanted => return Some(meaning.clone()),
                (Entry::Recursive(defs, flags), Name::Def(wanted)) if defs.contains(wanted) => {
                    return Some(Meaning::Operator(*wanted, names.clone(), *flags));
                }
                _ => names = &node.1,
            }
        }
        None
    }
}

#[derive(Clone, Default)]
pub struct Scope {
    pub(super) names: Names,
    pub(super) is_primed: bool,
    /// The variables of an instantiated module that an enclosing ENABLED binds.
    pub(super) mapped: Option<Rc<[MappedId]>>,
    pub(super) calls: Option<Rc<Calls>>,
    /// The code runs once at most, so nothing in it is worth folding.
    pub(super) runs_once: bool,
}

/// Makes the meaning of an expression that is passed by name from a scope.
pub type Delay<'a> = dyn FnMut(&Expr, &Scope, Flags) -> Meaning + 'a;

pub fn uncached(expr: &Expr, scope: &Scope, flags: Flags) -> Meaning {
    delayed(expr, scope, flags, None)
}

pub fn delayed(expr: &Expr, scope: &Scope, flags: Flags, cache: Option<Slot>) -> Meaning {
    let (expr, scope) = (expr.clone(), scope.clone());
    Meaning::Delayed(Rc::new(Delayed {
        expr,
        scope,
        flags,
        cache,
        code: Default::default(),
        is_sealed: Cell::new(false),
    }))
}

/// The slots that an expression reads from outside.
#[derive(Default)]
pub struct FreeSlots {
    pub values: Vec<Slot>,
    pub caches: Vec<Slot>,
    visited: HashSet<(usize, Option<DefId>)>,
}

impl Scope {
    pub(super) fn site(&self, expr: &Expr) -> Site {
        Site { span: expr.span, calls: self.calls.clone() }
    }

    pub(super) fn bind(&self, local: LocalId, meaning: Meaning) -> Scope {
        Scope { names: self.names.with(Entry::Local(local, meaning)), runs_once: false, ..self.clone() }
    }

    /// This scope, with a bound variable that has a permanent value.
    pub fn with_value(&self, local: LocalId, value: Value) -> Scope {
        self.bind(local, Meaning::Fixed(value))
    }

    /// This scope, for looking at the body of a binder without compiling it.
    pub fn with_unknown(&self, bounds: &[Bound]) -> Scope {
        bounds
            .iter()
            .flat_map(|bound| bound.pattern.locals())
            .fold(self.clone(), |scope, &local| scope.with_value(local, Value::NONE))
    }

    pub(super) fn primed(&self, is_primed: bool) -> Scope {
        Scope { is_primed, ..self.clone() }
    }

    pub(super) fn local(&self, local: LocalId) -> Meaning {
        self.names.find(&Name::Local(local)).expect("the front end resolves every local")
    }

    pub(super) fn definition(&self, def: DefId, runtime: &Runtime) -> Meaning {
        let nested = runtime.model.def(def).nested.then(|| self.names.find(&Name::Def(def))).flatten();
        nested.unwrap_or_else(|| Meaning::Operator(def, Names::default(), runtime.flags[def.0 as usize]))
    }

    /// What a `Local`, `Call` or `Operator` refers to, and its arguments.
    pub(super) fn referent<'e>(&self, expr: &'e Expr, runtime: &Runtime) -> Option<(Meaning, &'e [Expr])> {
        match &expr.kind {
            Kind::Local(local, arguments) => Some((self.local(*local), arguments)),
            Kind::Call(def, arguments) => Some((self.definition(*def, runtime), arguments)),
            Kind::Operator(def) => Some((self.definition(*def, runtime), &[])),
            _ => None,
        }
    }

    /// What a name refers to, in a scope that was opened but not compiled.
    pub fn binding(&self, name: &Expr, runtime: &Runtime) -> Binding {
        match self.referent(name, runtime).expect("it is a name").0 {
            Meaning::Fixed(value) => Binding::Value(value),
            Meaning::Delayed(delayed) => Binding::Expression(delayed.expr.clone(), delayed.scope.clone()),
            Meaning::Operator(def, names, _) => Binding::Operator(def, Scope { names, ..Scope::default() }),
            _ => unreachable!("only compiling makes slots"),
        }
    }

    pub fn flags(&self, expr: &Expr, runtime: &Runtime) -> Flags {
        flags::of_expression(expr, runtime.model, &mut |name| match name {
            Name::Def(def) if !runtime.model.def(def).nested => runtime.flags[def.0 as usize],
            name => match self.names.find(&name) {
                Some(Meaning::Slot(_) | Meaning::Parameter(_) | Meaning::Fixed(_)) => Flags::BOUND,
                Some(Meaning::Delayed(delayed)) => delayed.flags,
                Some(Meaning::Operator(.., flags)) => flags - Flags::PARAMETER,
                None => Flags::empty(),
            },
        })
    }

    /// Does the expression mean the same in every scope?
    pub(super) fn is_closed(&self, expr: &Expr, model: &Model) -> bool {
        let of_name = &mut |name| self.names.find(&name).map_or(Flags::empty(), |_| Flags::BOUND);
        !flags::of_expression(expr, model, of_name).contains(Flags::BOUND)
    }

    /// Does an expression with these flags look at the next state here?
    pub(super) fn reads_next(&self, flags: Flags) -> bool {
        flags.contains(Flags::PRIME) || self.is_primed && flags.contains(Flags::STATE)
    }

    /// Where a delayed expression stands when it is used from here.
    pub(super) fn resume(&self, delayed: &Delayed) -> Scope {
        Scope { is_primed: self.is_primed, runs_once: self.runs_once, ..delayed.scope.clone() }
    }

    /// The scope of the body of a LET.
    pub(super) fn define(&self, defs: &[DefId], runtime: &Runtime, delay: &mut Delay) -> Scope {
        let (model, mut scope) = (runtime.model, self.clone());
        let mut rest = defs;
        while let [first, later @ ..] = rest {
            // Before a recursive definition is given, those that precede it may call it already.
            let is_tangled = model.def(*first).recursive
                || later.iter().any(|&def| model.def(def).recursive && mentions(&model.def(*first).body, def, model));
            let count =
                if is_tangled { rest.iter().rposition(|&def| model.def(def).recursive).unwrap_or(0) + 1 } else { 1 };
            let flags = rest[..count].iter().map(|&def| scope.flags(&model.def(def).body, runtime)).collect();
            let entry = match model.def(*first) {
                _ if is_tangled => Entry::Recursive(rest[..count].to_vec(), flags | Flags::RECURSIVE),
                def if def.params.is_empty() => Entry::Def(*first, delay(&def.body, &scope, flags)),
                _ => Entry::Def(*first, Meaning::Operator(*first, scope.names.clone(), flags)),
            };
            scope.names = scope.names.with(entry);
            rest = &rest[count..];
        }
        scope
    }

    /// What is passed for an operator parameter.
    pub(super) fn operator(&self, argument: &Expr, runtime: &Runtime) -> Meaning {
        match &argument.kind {
            Kind::Let(defs, body) => self.define(defs, runtime, &mut uncached).operator(body, runtime),
            _ => self.referent(argument, runtime).expect("an operator argument names an operator").0,
        }
    }

    /// The scope of the body of a definition that stands in `names`, when `call` is inlined here.
    pub(super) fn enter(
        &self,
        call: &Expr,
        (def, names): (DefId, &Names),
        arguments: &[Expr],
        runtime: &Runtime,
        delay: &mut Delay,
    ) -> Scope {
        let (def, mut names) = (runtime.model.def(def), names.clone());
        for (&param, argument) in def.params.iter().zip(arguments) {
            let meaning = match &argument.kind {
                _ if runtime.model.local(param).arity > 0 => self.operator(argument, runtime),
                Kind::Local(local, inner) if inner.is_empty() => self.local(*local),
                _ => delay(argument, self, self.flags(argument, runtime)),
            };
            names = names.with(Entry::Local(param, meaning));
        }
        let calls = Some(Rc::new(Calls { span: call.span, name: def.name.clone(), outer: self.calls.clone() }));
        Scope { names, calls, ..self.clone() }
    }

    /// What a name, LET or substituted variable stands for. A recursive definition is opened too.
    pub(super) fn step(&self, expr: &Expr, runtime: &Runtime, delay: &mut Delay) -> Option<(Expr, Scope)> {
        match &expr.kind {
            Kind::Let(defs, body) => Some((body.clone(), self.define(defs, runtime, delay))),
            Kind::Mapped(id, inner) if self.binds(*id).is_none() => Some((inner.clone(), self.clone())),
            _ => match self.referent(expr, runtime)? {
                (Meaning::Delayed(delayed), _) => Some((delayed.expr.clone(), self.resume(&delayed))),
                (Meaning::Operator(def, names, _), arguments) => {
                    let scope = self.enter(expr, (def, &names), arguments, runtime, delay);
                    Some((runtime.model.def(def).body.clone(), scope))
                }
                _ => None,
            },
        }
    }

    /// Opens one name or LET, a recursive definition included.
    pub fn open(&self, expr: &Expr, runtime: &Runtime) -> Option<(Expr, Scope)> {
        self.step(expr, runtime, &mut uncached)
    }

    pub(super) fn is_recursive_call(&self, expr: &Expr, runtime: &Runtime) -> bool {
        matches!(self.referent(expr, runtime), Some((Meaning::Operator(def, ..), _)) if runtime.model.def(def).recursive)
    }

    /// Looks through names and LETs, to see the shape of an expression.
    pub fn unfold(&self, expr: &Expr, runtime: &Runtime) -> (Expr, Scope) {
        let (mut expr, mut scope) = (expr.clone(), self.clone());
        while !scope.is_recursive_call(&expr, runtime)
            && let Some(next) = scope.open(&expr, runtime)
        {
            (expr, scope) = next;
        }
        (expr, scope)
    }

    /// The place among the next values of a substituted variable that an ENABLED binds, if it is primed here.
    pub(super) fn binds(&self, id: MappedId) -> Option<usize> {
        self.mapped.as_ref().filter(|_| self.is_primed)?.iter().position(|&bound| bound == id)
    }

    /// Which of the next values `expr` is, if it is a primed variable.
    pub(super) fn assignable(&self, expr: &Expr, runtime: &Runtime) -> Option<usize> {
        let (expr, scope) = self.unfold(expr, runtime);
        match &expr.kind {
            Kind::Op(Op::Prime, inner) if !scope.is_primed => scope.primed(true).assignable(&inner[0], runtime),
            Kind::Variable(variable) if scope.is_primed => Some(variable.0 as usize),
            Kind::Mapped(id, _) => Some(runtime.model.variables.len() + scope.binds(*id)?),
            _ => None,
        }
    }

    pub(super) fn free_slots(&self, expr: &Expr, model: &Model) -> FreeSlots {
        let mut free = FreeSlots::default();
        free.collect(expr, &self.names, model);
        free
    }
}

impl FreeSlots {
    fn collect(&mut self, expr: &Expr, names: &Names, model: &Model) {
        let meaning = match &expr.kind {
            Kind::Local(local, _) => names.find(&Name::Local(*local)),
            Kind::Call(def, _) | Kind::Operator(def) if model.def(*def).nested => names.find(&Name::Def(*def)),
            _ => None,
        };
        match meaning {
            Some(Meaning::Slot(slot) | Meaning::Parameter(slot)) if !self.values.contains(&slot) => {
                self.values.push(slot)
            }
            Some(Meaning::Delayed(delayed)) if self.visited.insert((Rc::as_ptr(&delayed) as usize, None)) => {
                self.caches.extend(delayed.cache.into_iter().flat_map(|cache| [cache, cache + CACHE_SLOTS]));
                self.collect(&delayed.expr, &delayed.scope.names, model);
            }
            Some(Meaning::Operator(def, names, _))
                if names.0.is_some() && self.visited.insert((names.identity(), Some(def))) =>
            {
                self.collect(&model.def(def).body, &names, model);
            }
            _ => {}
        }
        flags::for_each_part(expr, model, |part| self.collect(part, names, model));
    }
}

fn mentions(expr: &Expr, wanted: DefId, model: &Model) -> bool {
    occurs(expr, model, &|kind| matches!(kind, Kind::Call(def, _) | Kind::Operator(def) if *def == wanted))
}

pub fn uses(expr: &Expr, wanted: LocalId, model: &Model) -> bool {
    occurs(expr, model, &|kind| matches!(kind, Kind::Local(local, _) if *local == wanted))
}

pub fn occurs(expr: &Expr, model: &Model, is_wanted: &dyn Fn(&Kind) -> bool) -> bool {
    let mut found = is_wanted(&expr.kind);
    flags::for_each_part(expr, model, |part| found = found || occurs(part, model, is_wanted));
    found
}
