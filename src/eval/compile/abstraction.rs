//! A formula on steps that sees the state only through a refinement mapping is remembered by the mapped values.
//! Many concrete steps are the same abstract one.

use crate::eval::code::Code;
use crate::eval::{Flags, Machine, Scope, flags};
use crate::ir::{DefId, Expr, Kind, LocalId, MappedId, Op};
use crate::value::digest::{digest, pair};
use crate::value::{Result, Value};
use hashbrown::{HashMap, HashSet};
use std::cell::RefCell;

/// So many results are kept. If they have not been used as often by then, none are any more.
const CAPACITY: usize = 1 << 15;

struct Survey<'a> {
    m: &'a Machine<'a>,
    scope: &'a Scope,
    visited: HashSet<DefId>,
    mappings: Vec<(MappedId, Expr)>,
}

impl Survey<'_> {
    /// Collects the mapped variables. False if the expression may see the state in another way.
    fn visit(&mut self, expr: &Expr) -> bool {
        let model = self.m.runtime.model;
        let mut is_abstract = match &expr.kind {
            Kind::Variable(_) | Kind::Enabled(..) | Kind::Op(Op::Compose, _) => false,
            Kind::Mapped(id, inner) => {
                if self.mappings.iter().all(|known| known.0 != *id) {
                    self.mappings.push((*id, expr.clone()));
                }
                return self.is_closed(inner, &mut Vec::new(), &mut Vec::new());
            }
            Kind::Local(local, _) => {
                !self.scope.flags(&Kind::Local(*local, Vec::new()).at(expr.span), self.m.runtime).contains(Flags::STATE)
            }
            Kind::Call(def, _) | Kind::Operator(def) => !self.visited.insert(*def) || self.visit(&model.def(*def).body),
            _ => true,
        };
        expr.for_each_child(|part| is_abstract = is_abstract && self.visit(part));
        is_abstract
    }

    /// Does it use only top-level names, and those that it introduces itself?
    fn is_closed(&self, expr: &Expr, locals: &mut Vec<LocalId>, defs: &mut Vec<DefId>) -> bool {
        let model = self.m.runtime.model;
        match &expr.kind {
            Kind::Local(local, _) if !locals.contains(local) => return false,
            Kind::Call(def, _) | Kind::Operator(def) if model.def(*def).nested && !defs.contains(def) => return false,
            Kind::Bind(_, bounds, _) => locals.extend(bounds.iter().flat_map(|bound| bound.pattern.locals())),
            Kind::Except(_, updates) => locals.extend(updates.iter().map(|update| update.old)),
            Kind::Let(own, _) => {
                defs.extend(own);
                locals.extend(own.iter().flat_map(|&def| &model.def(def).params));
            }
            _ => {}
        }
        let mut is_closed = true;
        flags::for_each_part(expr, model, |part| is_closed = is_closed && self.is_closed(part, locals, defs));
        is_closed
    }
}

#[derive(Default)]
struct Results {
    known: HashMap<u128, Value>,
    hits: usize,
    is_futile: bool,
}

/// `None` if a mapped value is undefined or infinite. The formula may not need it.
fn abstract_step(m: &mut Machine, mappings: &[Code]) -> Result<Option<u128>> {
    let mut key = 0;
    for mapping in mappings {
        let Some(value) = m.attempt(|m| mapping.built(m))?.filter(|value| value.is_built()) else { return Ok(None) };
        key = pair(key, digest(value));
    }
    Ok(Some(key))
}

impl Machine<'_> {
    /// As [`Machine::compile_check`], for a formula on steps that is evaluated whole, and without symmetry.
    pub fn compile_abstract_check(&mut self, expr: &Expr, scope: &Scope) -> Code {
        let code = self.compile_check(expr, scope);
        let mut survey = Survey { m: self, scope, visited: HashSet::new(), mappings: Vec::new() };
        if scope.flags(expr, self.runtime).intersects(Flags::EFFECTS | Flags::RECURSIVE) || !survey.visit(expr) {
            return code;
        }
        let mappings = survey.mappings;
        let both = mappings.iter().flat_map(|(_, mapped)| [(mapped, false), (mapped, true)]);
        let mappings: Vec<Code> =
            both.map(|(mapped, is_primed)| self.compile_in(mapped, &Scope::default().primed(is_primed))).collect();
        let results = RefCell::new(Results::default());
        Code::new(move |m| {
            let Results { known, hits, is_futile } = &mut *results.borrow_mut();
            let Some(key) = (if *is_futile { None } else { abstract_step(m, &mappings)? }) else { return code.lazy(m) };
            if let Some(&truth) = known.get(&key) {
                *hits += 1;
                return Ok(truth);
            }
            if known.len() == CAPACITY {
                (*is_futile, *known) = (std::mem::take(hits) < CAPACITY, HashMap::new());
            }
            let truth = Value::bool(code.truth(m)?);
            known.insert(key, truth);
            Ok(truth)
        })
    }
}
