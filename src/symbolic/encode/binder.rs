//! Quantifiers, CHOOSE, and the constructors of sets and functions.

use super::{Encoder, Env, Role};
use crate::ir::{Binder, Bound, Expr, LocalId, Pattern};
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Guarded, Lazy};

/// A lazy set is unrolled while the enclosing quantifiers have at most this many instances with it. Beyond that, the
/// quantifier goes to the solver.
const MOST_INSTANCES: f64 = 20_000.0;
const MOST_UNROLLED: f64 = 1024.0;
/// A function on a larger domain is not listed unless it must be.
const MOST_ENTRIES: f64 = 4096.0;

impl Encoder<'_> {
    pub(super) fn domain_of(&mut self, bound: &Bound, env: &Env) -> Cell {
        match &bound.domain {
            Some(domain) => self.value(domain, env),
            None => self.fail(),
        }
    }

    pub(super) fn bound(&mut self, pattern: &Pattern, member: &Cell, env: &Env) -> Env {
        match pattern {
            Pattern::Name(local) => env.bind(*local, member.clone()),
            Pattern::Tuple(locals) => {
                let length = self.each(member, Self::length);
                let fits = self.equal(&length, &Cell::index(locals.len()));
                self.fail_if(!fits);
                let item = |env: Env, (at, &local)| env.bind(local, self.lookup(member, &Cell::index(at)).1);
                (1..).zip(locals).fold(env.clone(), item)
            }
        }
    }

    /// Is a quantifier over this set unrolled, where the alternative is one for the solver?
    pub(super) fn is_unrolled(&mut self, domain: &Cell) -> bool {
        let size = self.size(domain);
        domain.is_listed() || size <= 4.0 || size <= MOST_UNROLLED && size * self.instances <= MOST_INSTANCES
    }

    /// Runs `work` on the members of a set, as one of as many instances.
    pub(super) fn unrolling<T>(&mut self, domain: &Cell, work: impl FnOnce(&mut Self, Vec<Guarded>) -> T) -> T {
        let (members, outer) = (self.members(domain), self.instances);
        self.instances *= members.len().max(1) as f64;
        let result = work(self, members);
        self.instances = outer;
        result
    }

    /// Any member of a quantifier's domain.
    pub(super) fn skolem(&mut self, bound: &Bound, domain: &Cell) -> Guarded {
        let (is_member, member) = self.pick(domain);
        bound.domain.iter().for_each(|expr| self.witness(expr, Role::Member, (is_member, &member)));
        (is_member, member)
    }

    /// Does the body have this truth for some values of the bound variables?
    pub(super) fn is_ever(&mut self, truth: bool, bounds: &[Bound], body: &Expr, (outer, env): (&Env, &Env)) -> Lit {
        let [bound, rest @ ..] = bounds else { return self.holds(body, env).is(truth) };
        let domain = self.domain_of(bound, outer);
        let instance = |it: &mut Self, (guard, member): Guarded| {
            it.both(guard, |it| {
                let env = it.bound(&bound.pattern, &member, env);
                it.is_ever(truth, rest, body, (outer, &env))
            })
        };
        if self.is_unrolled(&domain) {
            if let (Some(expr), false) = (&bound.domain, domain.is_listed()) {
                self.witness(expr, Role::Members, (Lit::TRUE, &domain));
            }
            return self.unrolling(&domain, |it, members| it.some(members, instance));
        }
        let size = self.terms.size();
        let member = self.skolem(bound, &domain);
        let holds = instance(self, member);
        self.terms.exists(size, holds)
    }

    /// The domain of a function with these bounds.
    pub(super) fn joint_domain(&mut self, bounds: &[Bound], env: &Env) -> Cell {
        let mut domains: Vec<Cell> = bounds.iter().map(|bound| self.domain_of(bound, env)).collect();
        if domains.len() == 1 { domains.remove(0) } else { self.product((1..).map(Cell::index).zip(domains).collect()) }
    }

    /// The body, for a member of the joint domain.
    fn image(&mut self, bounds: &[Bound], body: &Expr, key: &Cell, env: &Env) -> Cell {
        let bind = |env: Env, (at, bound): (usize, &Bound)| {
            let part = if bounds.len() == 1 { key.clone() } else { self.lookup(key, &Cell::index(at)).1 };
            self.bound(&bound.pattern, &part, &env)
        };
        let env = (1..).zip(bounds).fold(env.clone(), bind);
        self.value(body, &env)
    }

    pub(super) fn lazy_function(
        &mut self,
        name: Option<LocalId>,
        domain: Cell,
        bounds: &[Bound],
        body: &Expr,
        env: &Env,
    ) -> Cell {
        let (bounds, body, env) = (bounds.to_vec(), body.clone(), env.clone());
        let rule = self.closure(move |it, itself, key| {
            it.image(&bounds, &body, key, &name.map_or_else(|| env.clone(), |name| env.bind(name, itself.clone())))
        });
        Cell::lazy(Lazy::Function(domain, rule))
    }

    pub(super) fn binder(&mut self, binder: Binder, bounds: &[Bound], body: &Expr, env: &Env) -> Cell {
        if let Binder::Forall | Binder::Exists = binder {
            let truth = binder == Binder::Exists;
            return Cell::bool(self.is_ever(truth, bounds, body, (env, env)).is(truth));
        }
        let domain = self.joint_domain(bounds, env);
        match binder {
            _ if domain.is_undefined() => domain,
            Binder::Choose => {
                let members = self.members(&domain);
                let (mut candidates, are_ordered) =
                    (Vec::new(), members.iter().all(|member| member.1.known().is_some()));
                // The search ends at the first that will do.
                self.some(members, |it, (guard, member)| {
                    let fits = it.both(guard, |it| {
                        let holds = it.image(bounds, body, &member, env);
                        it.truth(&holds)
                    });
                    candidates.extend((fits != Lit::FALSE).then_some((fits, member)));
                    if are_ordered { fits } else { Lit::FALSE }
                });
                self.least(&candidates)
            }
            Binder::Filter => {
                let (bounds, body, env) = (bounds.to_vec(), body.clone(), env.clone());
                self.filter(&domain, move |it, member| {
                    let holds = it.image(&bounds, &body, member, &env);
                    it.truth(&holds)
                })
            }
            Binder::Map => self.unrolling(&domain, |it, members| {
                let image = |(guard, key): Guarded| (guard, it.under(guard, |it| it.image(bounds, body, &key, env)));
                let images = members.into_iter().map(image).collect();
                it.set(images)
            }),
            Binder::Function if self.size(&domain) <= MOST_ENTRIES => {
                self.function_on(&domain, |it, key| it.image(bounds, body, key, env))
            }
            Binder::Function => self.lazy_function(None, domain, bounds, body, env),
            Binder::RecursiveFunction(name) => self.lazy_function(Some(name), domain, bounds, body, env),
            _ => self.fail(),
        }
    }
}
