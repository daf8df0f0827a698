//! Quantifiers, CHOOSE, and the constructors of sets and functions.

use super::Compiler;
use super::sieve::{Domain, Wanted};
use crate::eval::closure::Body;
use crate::eval::code::{Code, Site, Slot};
use crate::eval::lazy::Flow;
use crate::eval::scope::{self, Meaning};
use crate::eval::{Machine, Scope};
use crate::ir::{Binder, Bound, Expr, Kind, LocalId, Pattern};
use crate::value::set::{self, Items};
use crate::value::{Form, Result, Value, fail, function};

/// A function or filter on a lazy set is built at once if the set is a range or product of at most this size.
const EAGER_SIZE: f64 = 4096.0;

/// A smaller function is not worth a closure.
const SPARED_SIZE: f64 = 16.0;

/// Where a member goes.
#[derive(Clone)]
pub enum Target {
    Slot(Slot),
    Tuple(Vec<Target>),
    Both(Box<[Target; 2]>),
}

impl Target {
    #[inline(always)]
    pub fn bind(&self, m: &mut Machine, member: Value) -> Result<()> {
        match self {
            Target::Slot(slot) => m.slots[*slot] = member,
            compound => compound.bind_compound(m, member)?,
        }
        Ok(())
    }

    fn bind_compound(&self, m: &mut Machine, member: Value) -> Result<()> {
        match self {
            Target::Slot(_) => self.bind(m, member),
            Target::Both(targets) => targets.iter().try_for_each(|target| target.bind(m, member)),
            Target::Tuple(parts) if member.is(Form::Tuple) && member.items().len() == parts.len() => {
                parts.iter().zip(member.items()).try_for_each(|(part, &item)| part.bind(m, item))
            }
            Target::Tuple(parts) => member.expected(&format!("a tuple of {} elements", parts.len())),
        }
    }
}

/// One bound of a binder.
pub struct Loop {
    pub domain: Domain,
    pub target: Target,
    pub site: Site,
}

impl Loop {
    #[inline(always)]
    pub fn each(&self, m: &mut Machine, mut round: impl FnMut(&mut Machine) -> Result<Flow>) -> Result<bool> {
        let set = self.domain.sifted(m)?;
        m.each_member(set, |m, member| self.target.bind(m, member).and_then(|()| round(m)))
            .map_err(|error| self.site.locate(error))
    }

    /// As [`Machine::fork`].
    #[inline(always)]
    pub fn fork(&self, m: &mut Machine, mut round: impl FnMut(&mut Machine) -> Result<bool>) -> Result<bool> {
        let set = if m.frame.log.is_forking() { self.domain.whole.lazy(m)? } else { self.domain.sifted(m)? };
        m.fork_members(set, |m, member| self.target.bind(m, member).and_then(|()| round(m)))
            .map_err(|error| self.site.locate(error))
    }

    /// As [`Machine::fork_either`].
    pub fn fork_either(&self, m: &mut Machine, mut round: impl FnMut(&mut Machine) -> Result<bool>) -> Result<bool> {
        let set = self.domain.whole.lazy(m)?;
        let mut round = |m: &mut Machine, member| self.target.bind(m, member).and_then(|()| round(m));
        match set.is(Form::Set) {
            true => m.fork_either(set.items().len(), |m, at| round(m, set.items()[at])),
            false => {
                m.unforked(|m| m.each_member(set, |m, member| Ok(Flow::go_on(!round(m, member)?)))).map(|ended| !ended)
            }
        }
        .map_err(|error| self.site.locate(error))
    }
}

fn collect(m: &mut Machine, loops: &[Loop], body: &Code, results: &mut Items) -> Result<bool> {
    let [inner @ .., outer] = loops else {
        results.push(body.built(m)?);
        return set::check_size(results.len()).map(|()| true);
    };
    outer.each(m, |m| collect(m, inner, body, results).map(|_| Flow::Keep))
}

impl Compiler<'_, '_> {
    fn target(&mut self, pattern: &Pattern, scope: &mut Scope) -> Target {
        let mut slot = |&local: &LocalId| {
            let slot = self.slots(1);
            *scope = scope.bind(local, Meaning::Slot(slot));
            Target::Slot(slot)
        };
        match pattern {
            Pattern::Name(local) => slot(local),
            Pattern::Tuple(locals) => Target::Tuple(locals.iter().map(slot).collect()),
        }
    }

    fn domain_of(&mut self, expr: &Expr, bound: &Bound, scope: &Scope) -> Code {
        match &bound.domain {
            Some(domain) => self.value(domain, scope),
            None => scope
                .site(expr)
                .failure("an unbounded quantifier or CHOOSE cannot be evaluated; give it a set, as in x \\in S"),
        }
    }

    /// The loops, innermost first, and the scope of the body. As in TLC, the first variable changes fastest.
    pub(super) fn loops(&mut self, expr: &Expr, bounds: &[Bound], wanted: Wanted, scope: &Scope) -> (Vec<Loop>, Scope) {
        let mut inner = scope.clone();
        let targets: Vec<Target> = bounds.iter().rev().map(|bound| self.target(&bound.pattern, &mut inner)).collect();
        let outer = &Scope { runs_once: scope.runs_once && bounds.len() == 1, ..scope.clone() };
        let make = |(bound, target): (&Bound, Target)| {
            let whole = self.domain_of(expr, bound, outer);
            let domain = self.sieve(whole, bound, &target, wanted, &inner);
            Loop { domain, target, site: scope.site(bound.domain.as_ref().unwrap_or(expr)) }
        };
        (bounds.iter().zip(targets.into_iter().rev()).map(make).collect(), inner)
    }

    /// The domain of a function, and where its keys go.
    fn keys(&mut self, expr: &Expr, bounds: &[Bound], scope: &Scope) -> (Code, Target, Scope) {
        let mut domains: Vec<Code> = bounds.iter().map(|bound| self.domain_of(expr, bound, scope)).collect();
        let mut inner = scope.clone();
        let mut targets: Vec<Target> = bounds.iter().map(|bound| self.target(&bound.pattern, &mut inner)).collect();
        match bounds {
            [_] => (domains.remove(0), targets.remove(0), inner),
            _ => (super::value::product(scope.site(expr), domains), Target::Tuple(targets), inner),
        }
    }

    /// The entry of a function, for the key in a slot.
    pub(super) fn entry_of(&mut self, function: &Expr, key: Slot, scope: &Scope) -> Code {
        if let Some(code) =
            self.opened_code(function, scope, |compiler, inner, scope| compiler.entry_of(inner, key, scope))
        {
            return code;
        }
        let site = scope.site(function);
        let Kind::Bind(_, bounds, body) = &function.kind else {
            let function = self.value(function, scope);
            return site.code(move |m| function.lazy(m).and_then(|function| m.apply(function, m.slots[key])));
        };
        let (enter, inner) = self.enter_key(function, bounds, key, scope);
        let body = self.value(body, &inner);
        Code::new(move |m| enter.lazy(m).and_then(|_| body.lazy(m)))
    }

    /// Does it stand for a function that is written out, and does not refer to itself?
    pub(super) fn is_constructor(&self, function: &Expr, scope: &Scope) -> bool {
        match &scope.unfold(function, self.runtime).0.kind {
            Kind::Bind(Binder::RecursiveFunction(itself), _, body) => !scope::uses(body, *itself, self.model),
            kind => matches!(kind, Kind::Bind(Binder::Function, ..)),
        }
    }

    /// Code that binds a function's variables to the key in a slot, and the scope of the function's body.
    pub(super) fn enter_key(&mut self, function: &Expr, bounds: &[Bound], key: Slot, scope: &Scope) -> (Code, Scope) {
        let (domain, target, inner) = self.keys(function, bounds, scope);
        let enter = scope.site(function).code(move |m| {
            let (domain, key) = (domain.lazy(m)?, m.slots[key]);
            if !m.contains(domain, key)? {
                return fail(format!("{} is not in the domain {} of this function", key.brief(), domain.brief()));
            }
            target.bind(m, key).map(|()| key)
        });
        (enter, inner)
    }

    pub(super) fn binder(&mut self, expr: &Expr, binder: Binder, bounds: &[Bound], body: &Expr, scope: &Scope) -> Code {
        let site = scope.site(expr);
        match binder {
            Binder::Forall | Binder::Exists => {
                let usual = binder == Binder::Forall;
                let (loops, inner) = self.loops(expr, bounds, Wanted::Where(body, !usual), scope);
                let site = inner.site(body);
                loops.into_iter().fold(self.value(body, &inner), |body, each| {
                    site.clone().test(move |m| Ok(each.each(m, |m| Ok(Flow::go_on(body.truth(m)? == usual)))? == usual))
                })
            }
            Binder::Choose => {
                let (mut loops, inner) = self.loops(expr, bounds, Wanted::Where(body, true), scope);
                let (each, body) = (loops.remove(0), self.value(body, &inner));
                site.code(move |m| choose(m, &each, &body))
            }
            Binder::Map => {
                let (loops, inner) = self.loops(expr, bounds, Wanted::All, scope);
                let body = self.value(body, &inner);
                site.code(move |m| {
                    let mut members = Items::new();
                    collect(m, &loops, &body, &mut members)?;
                    set::of(&mut members)
                })
            }
            Binder::Filter => self.filter(expr, bounds, body, scope),
            Binder::Function => self.function(expr, (None, false), bounds, body, scope),
            Binder::RecursiveFunction(itself) => self.function(
                expr,
                (scope::uses(body, itself, self.model).then_some(itself), false),
                bounds,
                body,
                scope,
            ),
            Binder::TemporalForall | Binder::TemporalExists => site.failure("\\AA and \\EE cannot be checked"),
        }
    }

    fn filter(&mut self, expr: &Expr, bounds: &[Bound], body: &Expr, scope: &Scope) -> Code {
        let (first, free) = (self.m.slots.len(), scope.free_slots(body, self.model));
        let (mut loops, inner) = self.loops(expr, bounds, Wanted::Where(body, true), scope);
        let (Loop { domain, target, .. }, code) = (loops.remove(0), self.value(body, &inner));
        let own = first..self.m.slots.len();
        let number = self.m.closures.add(Body {
            code,
            target: Some(target.clone()),
            itself: None,
            own,
            free,
            is_remembered: false,
        });
        let body = self.m.closures.body(number);
        scope.site(expr).code(move |m| {
            let set = domain.sifted(m)?;
            match m.listed_if_small(set)? {
                set if set.is_lazy() => Ok(m.close(Form::Filter, set, number)),
                set => {
                    m.spend(set.items().len())?;
                    set::filter(set, |member| target.bind(m, member).and_then(|()| body.code.truth(m)))
                }
            }
        })
    }

    /// A function that is written out, for a user who may need only a few of its entries.
    pub(super) fn sparing_function(&mut self, function: &Expr, scope: &Scope) -> Code {
        self.opened_code(function, scope, Self::sparing_function).unwrap_or_else(|| match &function.kind {
            Kind::Bind(_, bounds, body) => self.function(function, (None, true), bounds, body, scope),
            _ => self.value(function, scope),
        })
    }

    fn function(
        &mut self,
        expr: &Expr,
        (itself, is_sparing): (Option<LocalId>, bool),
        bounds: &[Bound],
        body: &Expr,
        scope: &Scope,
    ) -> Code {
        if let Some(code) = self.restriction(expr, bounds, body, scope) {
            return code;
        }
        let update = if itself.is_none() { self.update(bounds, body, scope) } else { None };
        let (first, free) = (self.m.slots.len(), scope.free_slots(body, self.model));
        let (domain, target, mut inner) = self.keys(expr, bounds, scope);
        let itself = itself.map(|local| {
            let slot = self.slots(1);
            inner = inner.bind(local, Meaning::Slot(slot));
            self.m.units.recursive_functions.push(slot);
            slot
        });
        // Within a recursive function, one entry may be defined by another of the same inner function.
        let is_eager =
            itself.is_none() && free.values.iter().all(|slot| !self.m.units.recursive_functions.contains(slot));
        let code = self.value(body, &inner);
        let own = first..self.m.slots.len();
        let number =
            self.m.closures.add(Body { code, target: Some(target.clone()), itself, own, free, is_remembered: true });
        let body = self.m.closures.body(number);
        scope.site(expr).code(move |m| {
            let domain = domain.lazy(m)?;
            if let Some(patched) = update.as_ref().map(|update| update.apply(m, domain)).transpose()?.flatten() {
                return Ok(patched);
            }
            let domain = m.set_operand(domain)?;
            let is_small =
                |m: &Machine| (domain.is(Form::Range) || domain.is(Form::Product)) && m.estimate(domain) <= EAGER_SIZE;
            // In a specialised state, each entry that is left out is something less to depend on.
            let is_spared = is_sparing && m.sees_frame[0] && m.estimate(domain) > SPARED_SIZE;
            if is_eager && !is_spared && (!domain.is_lazy() || is_small(m)) {
                let keys = m.listed(domain)?;
                m.spend(keys.items().len())?;
                let entry =
                    |m: &mut Machine, at: usize| target.bind(m, keys.items()[at]).and_then(|()| body.code.built(m));
                // An entry that is undefined is an error only if it is used.
                if let Some(function) = m.attempt(|m| function::try_on(keys, |at| entry(m, at)))? {
                    return Ok(function);
                }
            }
            Ok(m.close(Form::Lambda, domain, number))
        })
    }
}

/// Under symmetry, it matters whether other members would do as well.
fn choose(m: &mut Machine, each: &Loop, body: &Code) -> Result<Value> {
    let set = each.domain.sifted(m)?;
    let set = m.set_operand(set)?;
    let may_tie = m.runtime.symmetry.get().is_some_and(|group| group.occurs_in(set));
    let mut found = Items::new();
    m.each_member(set, |m, member| {
        each.target.bind(m, member)?;
        // A member that is undefined after the first is a candidate: in another order it would be reached.
        let holds = if found.is_empty() { body.truth(m)? } else { m.attempt(|m| body.truth(m))?.unwrap_or(true) };
        found.extend(holds.then_some(member));
        Ok(if !holds {
            Flow::Drop
        } else if may_tie {
            Flow::Keep
        } else {
            Flow::Stop
        })
    })?;
    m.reorder(&mut found)?;
    found
        .first()
        .map_or_else(|| fail(format!("no member of {} satisfies this CHOOSE", set.brief())), |&least| Ok(least))
}
