//! Actions: formulas that are solved for the primed variables, left to right as in TLC.
//!
//! Each part is compiled together with what follows it, and calls that once for each of its solutions.

use super::binder::Loop;
use super::guard::{combine, to_ways};
use super::sieve::Wanted;
use super::{Compiler, Label, OnDemand, Role};
use crate::eval::code::{Action, Code, Slot, action};
use crate::eval::lazy::all;
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Scope};
use crate::ir::{Binder, Expr, Kind, MappedId, Op};
use crate::value::set::Items;
use crate::value::{Form, Result, Value, codec, function};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// How many definitions deep a guard is searched for disjunctions.
pub const BRANCH_DEPTH: usize = 12;

#[derive(Clone, Default)]
pub struct Mode {
    /// Only whether there is a solution matters.
    is_probe: bool,
    /// The formula is one of the disjuncts of the next-state action, and those are to be named.
    pub is_named: bool,
    /// What is left of the way to the only disjunct that is wanted. With it, choices may be sampled.
    pub branch: Option<Rc<super::Branch>>,
    share: Option<Rc<Share>>,
}

/// Deals out the complete assignments of Init among threads, all of which meet them in the same order.
struct Share {
    part: usize,
    parts: usize,
    turn: Cell<usize>,
}

impl Mode {
    pub fn of(role: Role) -> Mode {
        let share = match role {
            Role::Init { part, parts } if parts > 1 => Some(Rc::new(Share { part, parts, turn: Cell::new(0) })),
            _ => None,
        };
        Mode { is_probe: false, is_named: role == Role::NamedNext, branch: None, share }
    }

    pub fn unnamed(&self) -> Mode {
        Mode { is_named: false, ..self.clone() }
    }

    /// What follows an assignment.
    fn after_assignment(&self, then: &Action) -> Action {
        let (Some(share), then) = (self.share.clone(), then.clone()) else { return then.clone() };
        action(move |m| {
            let is_ours = m.unassigned > 0 || share.turn.replace((share.turn.get() + 1) % share.parts) == share.part;
            if is_ours { then(m) } else { Ok(true) }
        })
    }
}

impl Compiler<'_, '_> {
    pub(super) fn action(&mut self, expr: &Expr, scope: &Scope, mode: Mode, then: Action) -> Action {
        // Being enabled is not being taken.
        match (mode.is_probe, self.runtime) {
            (true, _) => self.unprobed_action(expr, scope, mode, then),
            (_, runtime) => {
                runtime.probes.around_action(expr.span, then, |then| self.unprobed_action(expr, scope, mode, then))
            }
        }
    }

    pub(super) fn unprobed_action(&mut self, expr: &Expr, scope: &Scope, mode: Mode, then: Action) -> Action {
        self.m.units.nodes += 1;
        if let Some(routed) = self.on_route(expr, scope, &mode, &then) {
            return routed;
        }
        let is_call = matches!(scope.referent(expr, self.runtime), Some((Meaning::Operator(..), _)));
        if !(scope.reads_next(self.flags(expr, scope)) || mode.is_named && is_call) {
            return self.guard(expr, scope, &mode, then);
        }
        let plain = mode.unnamed();
        match &expr.kind {
            Kind::Op(Op::And, parts) => {
                parts.iter().rev().fold(then, |then, part| self.action(part, scope, plain.clone(), then))
            }
            Kind::Op(Op::Or, parts) => {
                let branches: Vec<Action> =
                    parts.iter().map(|part| self.action(part, scope, mode.clone(), then.clone())).collect();
                self.branching(expr, scope, &mode, then, move |m| m.fork(branches.len(), |m, at| branches[at](m)))
            }
            Kind::Bind(Binder::Exists, bounds, body) => {
                let (loops, inner) = self.forked_loops(expr, bounds, Wanted::Where(body, true), scope);
                let site = scope.site(expr);
                let solve = loops.into_iter().fold(
                    self.action(body, &inner, mode.clone(), then.clone()),
                    |body, (each, filter)| {
                        site.clone()
                            .action(move |m| each.fork(m, |m| if filter.truth(m)? { body(m) } else { Ok(true) }))
                    },
                );
                self.branching(expr, scope, &mode, then, move |m| solve(m))
            }
            Kind::Bind(Binder::Forall, bounds, body) => {
                let lowest = self.m.slots.len();
                let (mut loops, inner) = self.loops(expr, bounds, Wanted::All, scope);
                let solve = self.for_all(&mut loops, lowest, body, &inner, &plain, then.clone());
                self.branching(expr, scope, &mode, then, move |m| solve(m))
            }
            Kind::Op(Op::If | Op::Implies, operands) => {
                let condition = self.condition(&operands[0], scope);
                let chosen = self.action(&operands[1], scope, plain.clone(), then.clone());
                let otherwise =
                    operands.get(2).map_or(then.clone(), |operand| self.action(operand, scope, plain, then));
                action(move |m| if condition.holds(m)? { chosen(m) } else { otherwise(m) })
            }
            Kind::Case(arms, other) => {
                let case = self.case(expr, arms, other, scope, |compiler, arm, scope| {
                    compiler.action(arm, scope, plain.clone(), then.clone())
                });
                action(move |m| case.choose(m)?(m))
            }
            Kind::Op(op @ (Op::Equal | Op::In | Op::SubsetEq), operands)
                if let Some(target) = scope.assignable(&operands[0], self.runtime) =>
            {
                self.assignment(expr, (*op, target, &operands[1]), scope, &mode, then)
            }
            Kind::Op(Op::Unchanged, operands) if !scope.is_primed => self.keep(&operands[0], scope, then),
            Kind::Op(Op::BoxAction, operands) => {
                let either =
                    vec![operands[0].clone(), Kind::Op(Op::Unchanged, vec![operands[1].clone()]).at(expr.span)];
                self.action(&Kind::Op(Op::Or, either).at(expr.span), scope, mode, then)
            }
            Kind::Op(Op::AngleAction, operands) => {
                let changed = self.changed(&operands[1], scope, mode.is_probe);
                let then = action(move |m| if changed.truth(m)? { then(m) } else { Ok(true) });
                self.action(&operands[0], scope, mode, then)
            }
            Kind::Op(Op::Apply, operands) if self.is_constructor(&operands[0], scope) => {
                let (key, slot) = (self.value(&operands[1], scope), self.slots(1));
                let entry = self.entry_action(&operands[0], slot, scope, &plain, &then);
                action(move |m| {
                    m.slots[slot] = key.built(m)?;
                    entry(m)
                })
            }
            Kind::Op(Op::Compose, operands) => self.composition(expr, operands, scope, &plain, then),
            _ if scope.is_recursive_call(expr, self.runtime) => {
                let (expr, scope) = (expr.clone(), scope.clone());
                let call = OnDemand::new(scope.site(&expr), move |compiler| {
                    compiler.inlined_action(&expr, &scope, &plain, &then).expect("it is a call")
                });
                action(move |m| call.run(m, |call, m| call(m)))
            }
            _ => match self.inlined_action(expr, scope, &mode, &then) {
                Some(inlined) => inlined,
                None => self.test(expr, scope, then),
            },
        }
    }

    fn inlined_action(&mut self, expr: &Expr, scope: &Scope, mode: &Mode, then: &Action) -> Option<Action> {
        let labelled = self.m.units.labelled;
        let (body, stale) = self
            .opened(expr, scope, |compiler, inner, scope| compiler.action(inner, scope, mode.clone(), then.clone()))?;
        let body = stale.before_action(body);
        let (true, Some((Meaning::Operator(def, ..), arguments))) = (mode.is_named, scope.referent(expr, self.runtime))
        else {
            return Some(body);
        };
        let def = self.model.def(def);
        let is_value = |&(&param, argument): &(_, &Expr)| {
            self.model.local(param).arity == 0 && !self.flags(argument, scope).intersects(Flags::PRIME | Flags::EFFECTS)
        };
        let arguments: Vec<Expr> =
            def.params.iter().zip(arguments).filter(is_value).map(|(_, argument)| argument.clone()).collect();
        let arguments = self.values(&arguments, scope);
        let is_innermost = labelled == self.m.units.labelled;
        self.m.units.labelled += 1;
        let number = self
            .m
            .add_label(Label { is_innermost, ..Label::new(def.name.clone(), def.module.clone(), def.body.span, true) });
        Some(action(move |m| {
            let values = arguments
                .iter()
                .filter_map(|argument| m.attempt(|m| argument.built(m)).transpose())
                .collect::<Result<_>>()?;
            let outer = m.label.replace((number, values));
            let goes_on = m.charging(number, |m| body(m))?;
            m.label = outer;
            Ok(goes_on)
        }))
    }

    /// The entry of a function of actions, for the key in a slot.
    fn entry_action(&mut self, function: &Expr, key: Slot, scope: &Scope, mode: &Mode, then: &Action) -> Action {
        let Kind::Bind(_, bounds, body) = &function.kind else {
            let open =
                |compiler: &mut Self, inner: &Expr, scope: &Scope| compiler.entry_action(inner, key, scope, mode, then);
            let (entry, stale) = self.opened(function, scope, open).expect("it unfolds to a constructor");
            return stale.before_action(entry);
        };
        let (enter, inner) = self.enter_key(function, bounds, key, scope);
        let body = self.action(body, &inner, mode.clone(), then.clone());
        action(move |m| enter.lazy(m).and_then(|_| body(m)))
    }

    pub(super) fn test(&mut self, expr: &Expr, scope: &Scope, then: Action) -> Action {
        let condition = self.condition(expr, scope);
        action(move |m| if condition.holds(m)? { then(m) } else { Ok(true) })
    }

    fn guard(&mut self, expr: &Expr, scope: &Scope, mode: &Mode, then: Action) -> Action {
        if mode.is_probe || !self.branches(expr, scope, BRANCH_DEPTH) {
            return self.test(expr, scope, then);
        }
        let (ways, rest) = (self.ways(expr, scope), then.clone());
        self.branching(expr, scope, mode, then, move |m| {
            let outer = m.weight;
            let ways = to_ways(ways.lazy(m)?)?;
            let result = if combine(&mut m.weight, ways, true) { rest(m) } else { Ok(true) };
            m.weight = outer;
            result
        })
    }

    /// Once every variable has a value, TLC no longer branches: the formula is a plain Boolean.
    pub(super) fn branching(
        &mut self,
        expr: &Expr,
        scope: &Scope,
        mode: &Mode,
        then: Action,
        solve: impl Fn(&mut Machine) -> Result<bool> + 'static,
    ) -> Action {
        if mode.is_probe {
            return action(solve);
        }
        let (site, expr, scope) = (scope.site(expr), expr.clone(), scope.clone());
        let test = Self::on_demand(site.clone(), move |compiler| compiler.value(&expr, &scope));
        site.action(move |m| {
            if m.unassigned > 0 {
                return solve(m);
            }
            if test.truth(m)? { then(m) } else { Ok(true) }
        })
    }

    /// A conjunction over a set: what follows the body is the body again, for the next member.
    fn for_all(
        &mut self,
        loops: &mut Vec<Loop>,
        lowest: Slot,
        body: &Expr,
        inner: &Scope,
        mode: &Mode,
        then: Action,
    ) -> Action {
        let Some(each) = loops.pop() else { return self.action(body, inner, mode.clone(), then) };
        let first = self.slots(2);
        let [members, position]: [Slot; 2] = [first, first + 1];
        let round = Rc::new(OnceCell::<(Action, std::ops::Range<Slot>)>::new());
        let (later, target, site) = (Rc::downgrade(&round), each.target.clone(), each.site.clone());
        let advance = site.clone().action(move |m| {
            let at = m.slots[position].to_int()? as usize;
            let Some(&member) = m.slots[members].items().get(at) else { return then(m) };
            let round = later.upgrade().expect("the loop holds its body");
            let (body, own) = round.get().expect("it was compiled before anything ran");
            m.descend()?;
            m.preserving(own.clone(), |m| {
                m.slots[position] = Value::index(at + 1);
                target.bind(m, member).and_then(|()| body(m))
            })
        });
        let body = self.for_all(loops, lowest, body, inner, mode, advance.clone());
        _ = round.set((body, lowest..self.m.slots.len()));
        site.action(move |m| {
            let _ = &round;
            let set = each.domain.whole.lazy(m)?;
            (m.slots[members], m.slots[position]) = (m.listed(set)?, Value::index(0));
            advance(m)
        })
    }

    /// `x' = e`, `x' \in S` or `x' \subseteq S`. If `x'` has a value, it is a test.
    fn assignment(
        &mut self,
        expr: &Expr,
        (op, target, source): (Op, usize, &Expr),
        scope: &Scope,
        mode: &Mode,
        then: Action,
    ) -> Action {
        let (unfolded, at) = scope.unfold(source, self.runtime);
        if op == Op::Equal && !at.is_primed && matches!(unfolded.kind, Kind::Variable(id) if id.0 as usize == target) {
            return self.keep(source, scope, then);
        }
        let place = mode.branch.as_ref().map(|_| self.place(source, scope));
        let (source, assigned) = (self.value(source, scope), mode.after_assignment(&then));
        let assigned = mode.branch.iter().fold(assigned, |then, branch| branch.after_assignment(target, then));
        scope.site(expr).action(move |m| {
            let source = source.lazy(m)?;
            if !m.next[target].is_none() {
                let present = m.frame.open(m.next[target]);
                let holds = match op {
                    Op::Equal => m.equal(present, source)?,
                    Op::In => m.contains(source, present)?,
                    _ => m.is_subset(present, source)?,
                };
                return if holds { then(m) } else { Ok(true) };
            }
            let choices = match op {
                Op::Equal => return m.settle(source).and_then(|value| m.assign(target, value, |m| assigned(m))),
                Op::In => source,
                _ => Value::object(Form::Powerset, &[m.set_operand(source)?]),
            };
            let mut assign = |m: &mut Machine, member| m.assign(target, member, |m| assigned(m));
            match place {
                Some(place) => m.choose_member(choices, place, &mut assign),
                None => m.fork_members(choices, assign),
            }
        })
    }

    /// The parts of a subscript, with tuples and definitions opened. Their scopes are primed.
    pub(super) fn components(&self, expr: &Expr, scope: &Scope, parts: &mut Vec<(Expr, Scope)>) {
        let (expr, scope) = scope.primed(true).unfold(expr, self.runtime);
        match &expr.kind {
            Kind::Op(Op::Tuple, items) => items.iter().for_each(|item| self.components(item, &scope, parts)),
            _ => parts.push((expr, scope)),
        }
    }

    /// UNCHANGED
    fn keep(&mut self, expr: &Expr, scope: &Scope, then: Action) -> Action {
        let mut parts = Vec::new();
        self.components(expr, scope, &mut parts);
        let is_variable = |(part, _): &(Expr, Scope)| matches!(part.kind, Kind::Variable(_));
        parts
            .chunk_by(|a, b| is_variable(a) && is_variable(b))
            .flat_map(|run| run.chunks(64))
            .rev()
            .collect::<Vec<_>>()
            .into_iter()
            .fold(then, |then, run| {
                let (part, scope) = &run[0];
                if is_variable(&run[0]) {
                    let variables: Vec<usize> =
                        run.iter().flat_map(|(part, scope)| scope.assignable(part, self.runtime)).collect();
                    return scope.site(part).action(move |m| m.keep(&variables, &then));
                }
                let (holds, target) = (self.unchanged(part, scope), scope.assignable(part, self.runtime));
                let old = target.map(|target| (target, self.value(part, &scope.primed(false))));
                action(move |m| match &old {
                    Some((target, old)) if m.next[*target].is_none() => {
                        let old = old.lazy(m).and_then(|old| m.settle(old))?;
                        m.assign(*target, old, |m| then(m))
                    }
                    _ if holds.truth(m)? => then(m),
                    _ => Ok(true),
                })
            })
    }

    /// `v' # v`. In a probe, a variable that is still free can be changed.
    fn changed(&mut self, subscript: &Expr, scope: &Scope, is_probe: bool) -> Code {
        let mut parts = Vec::new();
        self.components(subscript, scope, &mut parts);
        let compile = |(part, scope): &(Expr, Scope)| {
            (scope.assignable(part, self.runtime).filter(|_| is_probe), self.unchanged(part, scope))
        };
        let parts: Vec<(Option<usize>, Code)> = parts.iter().map(compile).collect();
        scope.site(subscript).test(move |m| {
            let is_free = |m: &Machine, target: Option<usize>| target.is_some_and(|target| m.next[target].is_none());
            Ok(!all(&parts, |(target, unchanged)| Ok(!is_free(m, *target) && unchanged.truth(m)?))?)
        })
    }

    pub(super) fn enabled(&mut self, formula: &Expr, mapped: &[MappedId], scope: &Scope) -> Code {
        let places = self.model.variables.len() + mapped.len();
        self.m.next.resize(places.max(self.m.next.len()), Value::NONE);
        let inner = Scope { is_primed: false, mapped: (!mapped.is_empty()).then(|| mapped.into()), ..scope.clone() };
        let probe = self.action(formula, &inner, Mode { is_probe: true, ..Mode::default() }, action(|_| Ok(false)));
        let is_primed = scope.is_primed;
        scope.site(formula).test(move |m| {
            let run = |m: &mut Machine| m.unforked(|m| probe(m));
            Ok(!if is_primed { m.in_state(&Items::from(m.next()), run) } else { m.without_next(run) }?)
        })
    }

    /// Gives the tuple of the states that `first` leads to, each a tuple.
    fn midpoints(&mut self, first: &Expr, scope: &Scope) -> Code {
        let solve = self.action(first, scope, Mode::default(), action(|m| m.emit()));
        scope.site(first).code(move |m| {
            // Bytes outlast the temporaries of the enumeration.
            let (mut found, variables) = (Vec::new(), m.current.len());
            let mut keep = |m: &mut Machine| {
                // A variable that is left free is a tuple of no values, and may not be read.
                let part = |at: usize| match m.next[at] {
                    Value::NONE => Ok(function::tuple(&[])),
                    value => m.build(value).map(|value| function::tuple(&[value])),
                };
                let state = Value::try_build(Form::Tuple, variables, part)?;
                codec::write::<false>(state, &mut found).map_or_else(|| state.expected("finite values"), |()| Ok(true))
            };
            m.without_next(|m| m.unforked(|m| m.solve(&solve, &mut keep)))?;
            let mut rest = &found[..];
            let unwrapped = |state: Value| {
                Value::build(Form::Tuple, variables, |at| *state.items()[at].items().first().unwrap_or(&Value::NONE))
            };
            let states = std::iter::from_fn(|| codec::read::<false>(&mut rest, &m.runtime.heap));
            Ok(function::tuple(&states.map(unwrapped).collect::<Vec<_>>()))
        })
    }

    fn composition(&mut self, expr: &Expr, operands: &[Expr], scope: &Scope, mode: &Mode, then: Action) -> Action {
        let (midpoints, origin) = (self.midpoints(&operands[0], scope), self.slots(1));
        let back = action(move |m| m.with_current(m.slots[origin].items(), |m| then(m)));
        let second = self.action(&operands[1], scope, mode.clone(), back);
        scope.site(expr).action(move |m| {
            m.slots[origin] = function::tuple(&m.current);
            all(midpoints.lazy(m)?.items(), |state| m.with_current(state.items(), |m| m.unforked(|m| second(m))))
        })
    }

    pub(super) fn composition_holds(&mut self, expr: &Expr, scope: &Scope) -> Code {
        let Kind::Op(_, operands) = &expr.kind else { unreachable!("it is a composition") };
        let (midpoints, second) = (self.midpoints(&operands[0], scope), self.condition(&operands[1], scope));
        scope.site(expr).test(move |m| {
            Ok(!all(midpoints.lazy(m)?.items(), |state| m.with_current(state.items(), |m| Ok(!second.holds(m)?)))?)
        })
    }
}

impl Machine<'_> {
    /// Leaves up to 64 variables unchanged while `then` runs. Those that have a value are tested.
    fn keep(&mut self, variables: &[usize], then: &Action) -> Result<bool> {
        let mut fresh = 0u64;
        let holds = all(variables.iter().enumerate(), |(bit, &variable)| {
            let (old, new) = (self.current[variable], self.next[variable]);
            if new.is_none() {
                self.next[variable] = old;
                fresh |= 1 << bit;
            } else if old != new {
                let (old, new) = (self.frame.open(old), self.frame.open(new));
                return self.equal(old, new);
            }
            Ok(true)
        });
        self.unassigned -= fresh.count_ones() as usize;
        let result = holds.and_then(|holds| if holds { then(self) } else { Ok(true) });
        self.unassigned += fresh.count_ones() as usize;
        for (_, &variable) in variables.iter().enumerate().filter(|(bit, _)| fresh >> bit & 1 == 1) {
            self.next[variable] = Value::NONE;
        }
        self.note_retraction();
        result
    }
}
