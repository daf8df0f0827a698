//! Function constructors that change another function. On a view they give a patch, and read only what they change.

use super::{Compiler, OnDemand};
use crate::eval::code::{Code, Slot};
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Scope};
use crate::ir::Op::{Apply, Difference, Domain, If};
use crate::ir::{Bound, Expr, Kind, LocalId, Pattern, VariableId};
use crate::layout;
use crate::value::{Form, Result, Value};

/// A larger function is built, as patches are searched one by one.
const MOST_KEYS: usize = 32;

/// `[x \in S |-> IF c THEN e ELSE v[x]]` for a variable `v`.
pub struct Update {
    variable: usize,
    /// Where the key goes, and the body, which gives `NONE` for an entry that it copies.
    entry: OnDemand<(Slot, Code)>,
}

impl Update {
    /// `None` unless the variable is a view with this domain, and every entry is defined.
    pub fn apply(&self, m: &mut Machine, domain: Value) -> Result<Option<Value>> {
        let view = m.current[self.variable];
        if !view.is(Form::View) || !layout::is_fixed(view) {
            return Ok(None);
        }
        let keys = m.frame.domain(view);
        if keys.items().len() > MOST_KEYS || m.attempt(|m| m.equal(keys, domain))? != Some(true) {
            return Ok(None);
        }
        self.entry.run(m, |(slot, body), m| {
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

/// The variable that a branch of `body` applies to the key.
fn copied(body: &Expr, key: LocalId) -> Option<VariableId> {
    match &body.kind {
        Kind::Op(If, parts) => parts[1..].iter().find_map(|part| copied(part, key)),
        Kind::Case(arms, other) => arms.iter().map(|arm| &arm.1).chain(other).find_map(|arm| copied(arm, key)),
        Kind::Op(Apply, parts) if matches!(parts[1].kind, Kind::Local(local, _) if local == key) => {
            let mut function = &parts[0];
            while let Kind::Mapped(_, inner) = &function.kind {
                function = inner;
            }
            if let Kind::Variable(variable) = function.kind { Some(variable) } else { None }
        }
        _ => None,
    }
}

impl Compiler<'_, '_> {
    pub(super) fn update(&mut self, bounds: &[Bound], body: &Expr, scope: &Scope) -> Option<Update> {
        let [Bound { pattern: Pattern::Name(key), .. }] = *bounds else { return None };
        let variable =
            copied(body, key).filter(|_| !scope.is_primed && !self.flags(body, scope).intersects(Flags::EFFECTS))?;
        let (site, body, scope) = (scope.site(body), body.clone(), scope.clone());
        let entry = OnDemand::new(site, move |compiler| {
            let slot = compiler.slots(1);
            (slot, compiler.changed_entry(&body, (key, variable), &scope.bind(key, Meaning::Slot(slot))))
        });
        Some(Update { variable: variable.0 as usize, entry })
    }

    fn changed_entry(&mut self, body: &Expr, copy: (LocalId, VariableId), scope: &Scope) -> Code {
        let (arms, other) = match &body.kind {
            Kind::Op(If, parts) => (vec![(parts[0].clone(), parts[1].clone())], Some(parts[2].clone())),
            Kind::Case(arms, other) => (arms.clone(), other.clone()),
            _ if copied(body, copy.0) == Some(copy.1) => return Code::Literal(Value::NONE),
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
        let is_same = match (&owner[0].kind, &applied[0].kind) {
            (Kind::Variable(a), Kind::Variable(b)) => a == b,
            (Kind::Local(a, x), Kind::Local(b, y)) => a == b && x.is_empty() && y.is_empty(),
            _ => false,
        };
        if !is_same || !matches!(applied[1].kind, Kind::Local(local, _) if local == *key) {
            return None;
        }
        let (function, removed) = (self.value(&owner[0], scope), self.value(&sets[1], scope));
        Some(scope.site(expr).code(move |m| {
            let (function, removed) = (function.lazy(m)?, removed.lazy(m)?);
            m.without_keys(function, removed)
        }))
    }
}
