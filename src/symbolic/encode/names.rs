//! What names mean. Arguments and definitions are encoded at their first use, and again only in another state.

use super::{Encoder, State};
use crate::eval::{Binding, Flags, Scope};
use crate::ir::{DefId, Expr, Kind, LocalId, MappedId};
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Identity};
use crate::symbolic::fault::Fault;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Recursion goes this deep where each level may be the last, and this deep otherwise.
const MOST_GUARDED_CALLS: usize = 100;
const MOST_CALLS: usize = 20_000;
/// The effort of showing that a recursion has ended.
const RECURSION_CONFLICTS: i32 = 300;

bitflags::bitflags! {
    /// What a result has depended on.
    #[derive(Clone, Copy)]
    pub struct Reads: u8 {
        const CURRENT = 1;
        const NEXT = 1 << 1;
        const PATH = 1 << 2;
        const WITNESSES = 1 << 3;
    }
}

/// The step in which an expression stands.
#[derive(Clone)]
pub struct Context {
    pub current: State,
    pub next: State,
    pub is_primed: bool,
    pub mapped: Rc<[MappedId]>,
}

struct Cached {
    cell: Cell,
    fault: Option<Fault>,
    reads: Reads,
    context: Context,
    path: Vec<Lit>,
    epoch: usize,
}

/// The latest results, unprimed and primed.
#[derive(Default)]
pub struct Cache(RefCell<[Option<Cached>; 2]>);

#[derive(Clone)]
pub enum Meaning {
    Value(Cell),
    Delayed(Expr, Env, Rc<Cache>),
    Operator(DefId, Env),
}

enum Link {
    Local(LocalId, Meaning, Env),
    Let(Vec<(DefId, Rc<Cache>)>, Env),
    /// What the planner had opened.
    Outer(Scope),
}

#[derive(Clone, Default)]
pub struct Env(Option<Rc<Link>>);

impl Env {
    pub fn of(scope: &Scope) -> Env {
        Env(Some(Rc::new(Link::Outer(scope.clone()))))
    }

    fn with(&self, local: LocalId, meaning: Meaning) -> Env {
        Env(Some(Rc::new(Link::Local(local, meaning, self.clone()))))
    }

    pub fn bind(&self, local: LocalId, cell: Cell) -> Env {
        self.with(local, Meaning::Value(cell))
    }

    pub fn define(&self, defs: &[DefId]) -> Env {
        Env(Some(Rc::new(Link::Let(defs.iter().map(|&def| (def, Rc::default())).collect(), self.clone()))))
    }
}

type Rule = dyn Fn(&mut Encoder, &Cell, &Cell) -> Cell;

/// The rule of a lazy set or function. It is given that set or function, and an argument.
pub struct Closure {
    rule: Box<Rule>,
    context: Context,
    /// Each with its argument, which keeps the identity from being reused.
    results: RefCell<HashMap<Identity, (Cell, Rc<Cache>)>>,
}

impl Encoder<'_> {
    pub(super) fn context(&self) -> Context {
        let (current, next, mapped) = (self.current.clone(), self.next.clone(), self.mapped.clone());
        Context { current, next, is_primed: self.is_primed, mapped }
    }

    pub(super) fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context();
        Context { current: self.current, next: self.next, is_primed: self.is_primed, mapped: self.mapped } = context;
        let result = work(self);
        Context { current: self.current, next: self.next, is_primed: self.is_primed, mapped: self.mapped } = outer;
        result
    }

    pub fn closure(&mut self, rule: impl Fn(&mut Encoder, &Cell, &Cell) -> Cell + 'static) -> Closure {
        self.reads |= Reads::CURRENT | Reads::NEXT;
        Closure { rule: Box::new(rule), context: self.context(), results: RefCell::default() }
    }

    pub fn call(&mut self, closure: &Closure, itself: &Cell, argument: &Cell) -> Cell {
        let fresh = || (argument.clone(), Rc::default());
        let cache = closure.results.borrow_mut().entry(argument.identity()).or_insert_with(fresh).1.clone();
        let was_lenient = std::mem::take(&mut self.is_lenient);
        let run =
            |it: &mut Self| it.recursing(|it| (closure.rule)(it, itself, argument)).unwrap_or_else(Cell::undefined);
        let result = self.within(closure.context.clone(), |it| it.cached(&cache, run));
        self.is_lenient = was_lenient;
        result
    }

    /// Runs one more level of a recursion, unless it is too deep or cannot be reached. That is then a refusal, so the
    /// solver proves that it is never reached.
    pub(super) fn recursing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (outer_length, guarded) = self.recursion.last().copied().unwrap_or((self.path.len(), 0));
        let is_guarded = self.path.len() > outer_length;
        let is_unreachable = is_guarded && guarded > 1 && {
            let (path, stop) = (self.path.clone(), self.stop);
            matches!(self.oracle().check(&path, Some(RECURSION_CONFLICTS), stop), Ok(None))
        };
        if is_unreachable || guarded > MOST_GUARDED_CALLS || self.recursion.len() > MOST_CALLS {
            self.reads |= Reads::PATH;
            self.refuse(format!("a recursion that may go more than {} calls deep", self.recursion.len() - 1));
            return None;
        }
        self.recursion.push((self.path.len(), guarded + usize::from(is_guarded)));
        let result = work(self);
        self.recursion.pop();
        Some(result)
    }

    fn is_valid(&self, cached: &Cached) -> bool {
        (!cached.reads.contains(Reads::CURRENT) || Rc::ptr_eq(&cached.context.current, &self.current))
            && (!cached.reads.contains(Reads::NEXT) || Rc::ptr_eq(&cached.context.next, &self.next))
            && (!cached.reads.intersects(Reads::CURRENT | Reads::NEXT) || cached.context.is_primed == self.is_primed)
            && (!cached.reads.contains(Reads::WITNESSES) || cached.epoch == self.epoch)
            && self.path.starts_with(&cached.path)
    }

    fn cached(&mut self, cache: &Cache, work: impl FnOnce(&mut Self) -> Cell) -> Cell {
        let known = |cached: &Cached| (cached.cell.clone(), cached.fault.clone(), cached.reads);
        let known = cache.0.borrow().iter().flatten().find(|cached| self.is_valid(cached)).map(known);
        let (cell, fault, reads) = known.unwrap_or_else(|| {
            let outer = std::mem::replace(&mut self.reads, Reads::empty());
            let (cell, fault) = self.catching(work);
            let reads = std::mem::replace(&mut self.reads, outer);
            let path = if reads.contains(Reads::PATH) { self.path.clone() } else { Vec::new() };
            let cached = Cached {
                cell: cell.clone(),
                fault: fault.clone(),
                reads,
                context: self.context(),
                path,
                epoch: self.epoch,
            };
            cache.0.borrow_mut()[usize::from(self.is_primed)] = Some(cached);
            (cell, fault, reads)
        });
        self.reads |= reads;
        self.raise(&fault);
        cell
    }

    fn of_definition(&self, def: DefId, env: &Env, cache: &Rc<Cache>) -> Meaning {
        match self.model.def(def) {
            found if found.params.is_empty() && !found.recursive => {
                Meaning::Delayed(found.body.clone(), env.clone(), cache.clone())
            }
            _ => Meaning::Operator(def, env.clone()),
        }
    }

    /// What a `Local`, `Call` or `Operator` refers to. A `Let` must end in one.
    pub(super) fn meaning(&self, expr: &Expr, mut env: &Env) -> Meaning {
        match &expr.kind {
            Kind::Let(defs, body) => return self.meaning(body, &env.define(defs)),
            Kind::Call(def, _) | Kind::Operator(def) if !self.model.def(*def).nested => {
                return self.of_definition(*def, &Env::default(), &self.definitions[def.0 as usize]);
            }
            _ => {}
        }
        loop {
            match (env.0.as_deref().expect("the front end resolves every name"), &expr.kind) {
                (Link::Local(local, meaning, _), Kind::Local(wanted, _)) if local == wanted => return meaning.clone(),
                (Link::Let(defs, _), Kind::Call(wanted, _) | Kind::Operator(wanted))
                    if let Some((def, cache)) = defs.iter().find(|def| def.0 == *wanted) =>
                {
                    return self.of_definition(*def, env, cache);
                }
                (Link::Local(.., outer) | Link::Let(_, outer), _) => env = outer,
                (Link::Outer(scope), _) => {
                    return match scope.binding(expr, self.runtime) {
                        Binding::Value(value) if value.is_built() => Meaning::Value(Cell::Known(value)),
                        Binding::Value(value) => Meaning::Delayed(
                            Kind::Literal(value.to_datum()).at(expr.span),
                            Env::default(),
                            Rc::default(),
                        ),
                        Binding::Expression(expr, scope) => Meaning::Delayed(expr, Env::of(&scope), Rc::default()),
                        Binding::Operator(def, scope) => Meaning::Operator(def, Env::of(&scope)),
                    };
                }
            }
        }
    }

    /// The meanings of the arguments of a call.
    pub(super) fn arguments(&self, def: DefId, arguments: &[Expr], env: &Env) -> Vec<Meaning> {
        let meaning = |(&param, argument): (&LocalId, &Expr)| match &argument.kind {
            Kind::Local(_, inner) if inner.is_empty() => self.meaning(argument, env),
            _ if self.model.local(param).arity > 0 => self.meaning(argument, env),
            _ => Meaning::Delayed(argument.clone(), env.clone(), Rc::default()),
        };
        self.model.def(def).params.iter().zip(arguments).map(meaning).collect()
    }

    /// Runs `work` on the body of a definition. `None` if a recursion ends here.
    pub(super) fn enter<T>(
        &mut self,
        (def, env): (DefId, Env),
        arguments: Vec<Meaning>,
        work: impl FnOnce(&mut Self, &Expr, &Env) -> T,
    ) -> Option<T> {
        let def = self.model.def(def);
        let env = def.params.iter().zip(arguments).fold(env, |env, (&param, meaning)| env.with(param, meaning));
        if def.recursive { self.recursing(|it| work(it, &def.body, &env)) } else { Some(work(self, &def.body, &env)) }
    }

    /// Applies an operator argument.
    pub(super) fn invoke(&mut self, operator: &Meaning, arguments: &[&Cell]) -> Cell {
        let Meaning::Operator(def, env) = operator else { return self.fail() };
        let arguments = arguments.iter().map(|&cell| Meaning::Value(cell.clone())).collect();
        self.enter((*def, env.clone()), arguments, Self::value).unwrap_or_else(Cell::undefined)
    }

    pub(super) fn force(&mut self, meaning: &Meaning) -> Cell {
        match meaning {
            Meaning::Value(cell) => cell.clone(),
            Meaning::Delayed(expr, env, cache) => self.cached(cache, |it| it.value(expr, env)),
            Meaning::Operator(..) => self.invoke(meaning, &[]),
        }
    }

    pub(super) fn reference(&mut self, expr: &Expr, arguments: &[Expr], env: &Env) -> Cell {
        match (self.meaning(expr, env), &expr.kind) {
            (Meaning::Operator(def, inner), _) => {
                let arguments = self.arguments(def, arguments, env);
                self.enter((def, inner), arguments, Self::value).unwrap_or_else(Cell::undefined)
            }
            (Meaning::Delayed(body, inner, cache), &Kind::Call(def, _)) if !self.model.def(def).nested => {
                if let Some(place) = self.model.open_constants.iter().position(|&open| open == def) {
                    self.reads |= if self.constants.is_none() { Reads::NEXT } else { Reads::empty() };
                    return self.constants.as_ref().unwrap_or(&self.next)[place].clone().unwrap_or_else(|| self.fail());
                }
                let draws = self.draws;
                let cell = self.cached(&cache, |it| it.folded(expr).unwrap_or_else(|| it.value(&body, &inner)));
                // Each use of `Gen` is a choice of its own.
                if self.draws > draws {
                    cache.0.take();
                }
                cell
            }
            (meaning, _) => self.force(&meaning),
        }
    }

    /// The evaluator's value for a constant definition, if it has one.
    fn folded(&mut self, call: &Expr) -> Option<Cell> {
        let ignored = if self.has_draws { Flags::empty() } else { Flags::PRINTS };
        let is_constant = (self.runtime.flags_of(call) - ignored).is_constant();
        if !is_constant || self.has_draws && !self.guesses_least && super::natives::may_guess(call, self.model) {
            return None;
        }
        let value = self.machine.compile(call).lazy(&mut self.machine).ok()?;
        self.machine.printed.clear();
        self.of_value(value)
    }

    /// Looks through names and LETs, to see the shape of an expression. Recursion is not opened.
    pub(super) fn unfold(&self, expr: &Expr, env: &Env) -> (Expr, Env) {
        match &expr.kind {
            Kind::Let(defs, body) => self.unfold(body, &env.define(defs)),
            Kind::Mapped(id, inner) if self.mapped_place(*id).is_none() => self.unfold(inner, env),
            Kind::Call(def, _) if self.model.open_constants.contains(def) => (expr.clone(), env.clone()),
            Kind::Local(_, arguments) | Kind::Call(_, arguments) => match self.meaning(expr, env) {
                Meaning::Delayed(expr, env, _) => self.unfold(&expr, &env),
                Meaning::Operator(def, inner) if !self.model.def(def).recursive => {
                    let pairs = self.model.def(def).params.iter().zip(self.arguments(def, arguments, env));
                    self.unfold(&self.model.def(def).body, &pairs.fold(inner, |env, (&param, it)| env.with(param, it)))
                }
                _ => (expr.clone(), env.clone()),
            },
            _ => (expr.clone(), env.clone()),
        }
    }

    /// The place in `next` of a substituted variable that an ENABLED binds, if it is primed here.
    pub(super) fn mapped_place(&self, id: MappedId) -> Option<usize> {
        Some(self.model.variables.len() + self.mapped.iter().position(|&bound| bound == id && self.is_primed)?)
    }
}
