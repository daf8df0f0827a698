//! Function constructors that change another function. On a view they give a patch, and read only what they change.

use super::sieve::{self, Wanted};
use super::{Compiler, OnDemand, Target};
use crate::eval::code::{Code, Slot};
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Scope};
use crate::ir::Op::{And, Apply, Difference, Domain, If, Not, Or};
use crate::ir::{Bound, Expr, Kind, LocalId, Pattern};
use crate::layout;
use crate::value::{Datum, Form, Result, Value};

/// With more keys to look at, the function is built, as patches are searched one by one.
const MOST_KEYS: usize = 32;

/// `[x \in S |-> IF c THEN e ELSE f[x]]`
pub struct Update {
    original: Code,
    entries: OnDemand<Entries>,
}

struct Entries {
    key: Slot,
    /// It gives `NONE` for an entry that it copies.
    body: Code,
    /// Holds every key whose entry is not copied.
    changing: sieve::Domain,
}

impl Update {
    /// `None` unless the original is a view with this domain, few entries may change, and all of those are defined.
    pub fn apply(&self, m: &mut Machine, domain: Value) -> Result<Option<Value>> {
        let view = if m.sees_frame[0] { m.attempt(|m| self.original.lazy(m))? } else { None };
        let Some(view) = view.filter(|&view| layout::is_view(view) && !layout::is_set(view)) else { return Ok(None) };
        let is_own_domain = domain.is(Form::Keys) && domain.items()[0] == view;
        if !is_own_domain
            && (!layout::is_fixed(view) || m.attempt(|m| m.equal(m.frame.domain(view), domain))? != Some(true))
        {
            return Ok(None);
        }
        self.entries.run(m, |Entries { key: slot, body, changing }, m| {
            let keys = match is_own_domain {
                true if changing.is_selective() => changing.sift(m, m.frame.domain(view))?,
                true => return Ok(None),
                false => m.frame.domain(view),
            };
            if keys.items().len() > MOST_KEYS {
                return Ok(None);
            }
            m.attempt(|m| {
                keys.items().iter().try_fold(view, |patched, &key| {
                    m.slots[*slot] = key;
                    let entry = body.lazy(m)?;
                    Ok(if entry.is_none() { patched } else { layout::patch(patched, key, m.settle(entry)?) })
                })
            })
        })
    }
}

fn unmapped(mut expr: &Expr) -> &Expr {
    while let Kind::Mapped(_, inner) = &expr.kind {
        expr = inner;
    }
    expr
}

/// Are both the same variable or local?
fn is_same_name(left: &Expr, right: &Expr) -> bool {
    match (&unmapped(left).kind, &unmapped(right).kind) {
        (Kind::Variable(a), Kind::Variable(b)) => a == b,
        (Kind::Local(a, x), Kind::Local(b, y)) => a == b && x.is_empty() && y.is_empty(),
        _ => false,
    }
}

/// The name that a branch of `body` applies to the key.
fn copied(body: &Expr, key: LocalId) -> Option<&Expr> {
    match &body.kind {
        Kind::Op(If, parts) => parts[1..].iter().find_map(|part| copied(part, key)),
        Kind::Case(arms, other) => arms.iter().map(|arm| &arm.1).chain(other).find_map(|arm| copied(arm, key)),
        Kind::Op(Apply, parts) if matches!(parts[1].kind, Kind::Local(local, _) if local == key) => Some(&parts[0])
            .filter(|name| is_same_name(name, name) && !matches!(name.kind, Kind::Local(local, _) if local == key)),
        _ => None,
    }
}

fn is_copy(body: &Expr, (key, original): (LocalId, &Expr)) -> bool {
    matches!(body.kind, Kind::Op(Apply, _)) && copied(body, key).is_some_and(|name| is_same_name(name, original))
}

/// A formula that holds wherever `body` does more than copy; `None` if it never does.
fn changes(body: &Expr, copy: (LocalId, &Expr)) -> Option<Expr> {
    let of = |op, parts| Kind::Op(op, parts).at(body.span);
    let Kind::Op(If, parts) = &body.kind else {
        return (!is_copy(body, copy)).then(|| Kind::Literal(Datum::Bool(true)).at(body.span));
    };
    let condition = parts[0].clone();
    Some(match (changes(&parts[1], copy), changes(&parts[2], copy)) {
        (Some(then), None) => of(And, vec![condition, then]),
        (None, Some(otherwise)) => of(And, vec![of(Not, vec![condition]), otherwise]),
        (Some(_), Some(otherwise)) => of(Or, vec![condition, otherwise]),
        // The condition may still be undefined.
        (None, None) => condition,
    })
}

impl Compiler<'_, '_> {
    pub(super) fn update(&mut self, bounds: &[Bound], body: &Expr, scope: &Scope) -> Option<Update> {
        let [Bound { pattern: Pattern::Name(key), .. }] = *bounds else { return None };
        let is_repeatable = !self.flags(body, scope).intersects(Flags::EFFECTS);
        let name = copied(body, key).filter(|_| !scope.is_primed && is_repeatable)?.clone();
        let (original, site, body, scope) = (self.value(&name, scope), scope.site(body), body.clone(), scope.clone());
        let entries = OnDemand::new(site, move |compiler| {
            let slot = compiler.slots(1);
            let (inner, formula) = (scope.bind(key, Meaning::Slot(slot)), changes(&body, (key, &name)));
            let wanted = formula.as_ref().map_or(Wanted::All, |formula| Wanted::Where(formula, true));
            let changing = compiler.sieve_of(Code::Literal(Value::NONE), &Target::Slot(slot), wanted, &inner);
            Entries { key: slot, body: compiler.changed_entry(&body, (key, &name), &inner), changing }
        });
        Some(Update { original, entries })
    }

    fn changed_entry(&mut self, body: &Expr, copy: (LocalId, &Expr), scope: &Scope) -> Code {
        let (arms, other) = match &body.kind {
            Kind::Op(If, parts) => (vec![(parts[0].clone(), parts[1].clone())], Some(parts[2].clone())),
            Kind::Case(arms, other) => (arms.clone(), other.clone()),
            _ if is_copy(body, copy) => return Code::Literal(Value::NONE),
            _ => return self.value(body, scope),
        };
        let case =
            self.case(body, &arms, &other, scope, |compiler, arm, scope| compiler.changed_entry(arm, copy, scope));
        Code::new(move |m| case.choose(m)?.lazy(m))
    }

    /// `[x \in DOMAIN f \ S |-> f[x]]`, the way to take a message out of a bag, needs no loop over `f`.
    pub(super) fn restriction(&mut self, expr: &Expr, bounds: &[Bound], body: &Expr, scope: &Scope) -> Option<Code> {
        let [Bound { pattern: Pattern::Name(key), domain: Some(domain) }] = bounds else { return None };
        let (Kind::Op(Apply, applied), Kind::Op(Difference, sets)) = (&body.kind, &domain.kind) else { return None };
        let Kind::Op(Domain, owner) = &sets[0].kind else { return None };
        if !is_same_name(&owner[0], &applied[0]) || !matches!(applied[1].kind, Kind::Local(local, _) if local == *key) {
            return None;
        }
        let (function, removed) = (self.value(&owner[0], scope), self.value(&sets[1], scope));
        Some(scope.site(expr).code(move |m| {
            let (function, removed) = (function.lazy(m)?, removed.lazy(m)?);
            m.without_keys(function, removed)
        }))
    }
}
