//! The types of expressions.

use super::definitions::{Inference, Rules};
use super::notation::{is_upper_case, is_word_character};
use super::overload::{Overload, Use};
use super::{address, signatures};
use crate::ir::{Binder, Bound, DefId, Expr, Kind, LocalId, Op, Pattern, Update};
use crate::source::{Diagnostic, Span};
use crate::types::{Head, Label, Term};
use crate::value::Datum;

/// Of expressions, counted through the definitions that are inferred on the way.
const MAX_NESTING: u32 = 100_000;

/// The `T` of `"name_OF_T"`.
fn uninterpreted(text: &str) -> Option<&str> {
    let (name, kind) = text.rsplit_once("_OF_")?;
    (!name.is_empty() && !kind.is_empty() && text.chars().all(is_word_character) && is_upper_case(kind)).then_some(kind)
}

impl Inference<'_> {
    fn plain(&mut self, head: Head) -> Term {
        self.unifier.build(head, [])
    }

    fn set_of(&mut self, member: Term) -> Term {
        self.unifier.build(Head::Set, [member])
    }

    pub(super) fn bind(&mut self, local: LocalId) -> Term {
        let term = self.unknown(self.model.local(local).arity as usize);
        *self.locals[local.0 as usize].insert(term)
    }

    pub(super) fn expect(&mut self, expr: &Expr, expected: Term) {
        let found = self.infer(expr);
        self.agree(expr.span, expected, found);
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Term {
        let truth = self.plain(Head::Bool);
        self.expect(expr, truth);
        truth
    }

    fn member_of(&mut self, set: &Expr) -> Term {
        let member = self.unifier.fresh();
        let expected = self.set_of(member);
        self.expect(set, expected);
        member
    }

    fn infer(&mut self, expr: &Expr) -> Term {
        if self.nesting == MAX_NESTING {
            self.report(Diagnostic::error(None, format!("definitions use each other over {MAX_NESTING} levels deep")));
            return self.unifier.fresh();
        }
        self.nesting += 1;
        let term = self.by_kind(expr);
        self.nesting -= 1;
        term
    }

    fn by_kind(&mut self, expr: &Expr) -> Term {
        match &expr.kind {
            Kind::Literal(value) => self.literal(value),
            Kind::Variable(variable) => self.variables[variable.0 as usize],
            Kind::Mapped(_, inner) => self.infer(inner),
            Kind::Local(local, args) => {
                let term = self.locals[local.0 as usize].unwrap_or_else(|| self.bind(*local));
                self.applied(term, args)
            }
            Kind::Call(def, args) => self.call(*def, args, expr),
            Kind::Operator(def) => self.call(*def, &[], expr),
            Kind::Let(defs, body) => {
                // The parameters of a LAMBDA get their types from the operator that it is passed to.
                if let Kind::Operator(def) = body.kind
                    && defs[..] == [def]
                {
                    return self.lambda(def);
                }
                defs.iter().for_each(|&def| self.define(def));
                self.infer(body)
            }
            Kind::Op(op, args) => self.operation(*op, args, expr.span),
            Kind::Native(name, args) => {
                let (module, name) = name.split_once('!').unwrap_or_default();
                let term = self.library(module, name, args.len(), expr).unwrap_or_else(|| self.unknown(args.len()));
                self.applied(term, args)
            }
            Kind::Bind(binder, bounds, body) => self.binder(*binder, bounds, body, expr.span),
            Kind::Record(fields) => self.record(fields, Self::infer),
            Kind::RecordSet(fields) => {
                let record = self.record(fields, Self::member_of);
                self.set_of(record)
            }
            Kind::Except(base, updates) => self.except(base, updates),
            Kind::Case(arms, other) => {
                let result = self.unifier.fresh();
                for (guard, arm) in arms {
                    self.truth(guard);
                    self.expect(arm, result);
                }
                other.iter().for_each(|other| self.expect(other, result));
                result
            }
            Kind::Enabled(action, _) => self.truth(action),
            Kind::Fairness { subscript, action, .. } => {
                self.subscript(subscript);
                self.truth(action)
            }
        }
    }

    fn literal(&mut self, value: &Datum) -> Term {
        match value {
            Datum::Bool(_) => self.plain(Head::Bool),
            Datum::Int(_) => self.plain(Head::Int),
            Datum::String(text) => self.plain(uninterpreted(text).map_or(Head::Str, |kind| Head::Named(kind.into()))),
            Datum::Symbolic(_) => self.plain(Head::Named("Real".into())),
            _ => self.unifier.fresh(),
        }
    }

    fn applied(&mut self, operator: Term, args: &[Expr]) -> Term {
        match self.unifier.view(operator) {
            _ if args.is_empty() => operator,
            Some((Head::Operator, parts)) if parts.len() == args.len() + 1 => {
                let parts = parts.to_vec();
                args.iter().zip(&parts).for_each(|(arg, &param)| self.expect(arg, param));
                parts[args.len()]
            }
            // A configuration can replace an operator by a plain value.
            _ => self.unifier.fresh(),
        }
    }

    fn call(&mut self, id: DefId, args: &[Expr], expr: &Expr) -> Term {
        let def = self.model.def(id);
        let is_library = self.is_library(id) && !def.nested;
        let known = if is_library { self.library(&def.module, &def.name, def.params.len(), expr) } else { None };
        let term = known.unwrap_or_else(|| self.instance(id, expr.span));
        self.applied(term, args)
    }

    fn lambda(&mut self, id: DefId) -> Term {
        let def = self.model.def(id);
        let params: Vec<_> = def.params.iter().map(|&param| self.bind(param)).collect();
        let result = self.infer(&def.body);
        self.unifier.operator(params, result)
    }

    /// The type of one use of a built-in module's operator, if it has a signature.
    fn library(&mut self, module: &str, name: &str, arity: usize, expr: &Expr) -> Option<Term> {
        let text = signatures::of_library(module, name)?;
        let term = match text.contains("TAG") {
            true => self.tagged(text, expr)?,
            false => self.signature(text),
        };
        let parts = match self.unifier.view(term) {
            Some((Head::Operator, parts)) => parts.to_vec(),
            _ => vec![term],
        };
        if (module, name) == ("Apalache", "Gen") && self.rules == Rules::Untyped {
            // Whoever makes the value needs one type for it.
            self.unifier.fix(parts[1]);
            self.generated.push((address(expr), parts[1]));
        }
        (parts.len() == arity + 1).then_some(term)
    }

    /// A signature in which `TAG` stands for the first argument, a string.
    fn tagged(&mut self, text: &'static str, expr: &Expr) -> Option<Term> {
        let (Kind::Call(_, args) | Kind::Native(_, args)) = &expr.kind else { return None };
        let first = args.first()?;
        let Kind::Literal(Datum::String(tag)) = &first.kind else {
            self.report(Diagnostic::error(first.span, "a tag must be written out, as a string"));
            return Some(self.unknown(args.len()));
        };
        let term = self.signature(text);
        Some(self.relabelled(term, &Label::from(&**tag)))
    }

    fn relabelled(&mut self, term: Term, tag: &Label) -> Term {
        let Some((head, parts)) = self.unifier.view(term) else { return term };
        let head = if matches!(head, Head::Fields(_)) { Head::Fields([tag.clone()].into()) } else { head.clone() };
        let mut parts = parts.to_vec();
        parts.iter_mut().for_each(|part| *part = self.relabelled(*part, tag));
        self.unifier.build(head, parts)
    }

    fn overloaded(&mut self, used: Use, span: Span, others: impl IntoIterator<Item = Term>) -> Term {
        let subject = self.unifier.fresh();
        self.require(Overload { used, span, terms: [subject].into_iter().chain(others).collect() });
        subject
    }

    fn operation(&mut self, op: Op, args: &[Expr], span: Span) -> Term {
        if let Some(text) = signatures::of_operation(op) {
            let term = self.signature(text);
            return self.applied(term, args);
        }
        match (op, args) {
            (Op::And | Op::Or, _) => {
                let truth = self.plain(Head::Bool);
                args.iter().for_each(|arg| self.expect(arg, truth));
                truth
            }
            (Op::SetOf, _) => {
                let member = self.unifier.fresh();
                args.iter().for_each(|arg| self.expect(arg, member));
                self.set_of(member)
            }
            (Op::Product, _) => {
                let members: Vec<_> = args.iter().map(|arg| self.member_of(arg)).collect();
                let tuple = self.unifier.tuple(members);
                self.set_of(tuple)
            }
            (Op::Tuple, []) if self.rules == Rules::Untyped => {
                let parts = [(); 2].map(|()| self.unifier.fresh());
                self.overloaded(Use::Mapping, span, parts)
            }
            (Op::Tuple, []) => self.signature("Seq(a)"),
            (Op::Tuple, _) => {
                let items: Vec<_> = args.iter().map(|arg| self.infer(arg)).collect();
                self.overloaded(Use::Listing, span, items)
            }
            (Op::Apply, [function, key]) => {
                let function = self.infer(function);
                self.access(function, key, span)
            }
            (Op::Domain, [function]) => {
                let terms = vec![self.infer(function), self.unifier.fresh()];
                let domain = self.set_of(terms[1]);
                self.require(Overload { used: Use::Domain, span, terms });
                domain
            }
            (Op::Unchanged, [subscript]) => {
                self.subscript(subscript);
                self.plain(Head::Bool)
            }
            (Op::BoxAction | Op::AngleAction, [action, subscript]) => {
                self.subscript(subscript);
                self.truth(action)
            }
            _ => {
                args.iter().for_each(|arg| _ = self.infer(arg));
                self.unifier.fresh()
            }
        }
    }

    /// Here it does not matter whether `<<x, y>>` is a tuple or a sequence.
    fn subscript(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Op(Op::Tuple, items) => items.iter().for_each(|item| self.subscript(item)),
            _ => _ = self.infer(expr),
        }
    }

    fn access(&mut self, function: Term, key: &Expr, span: Span) -> Term {
        let label = match &key.kind {
            Kind::Literal(Datum::Int(position)) => Some((Head::Tuple, position.to_string().into())),
            Kind::Literal(Datum::String(name)) if uninterpreted(name).is_none() => {
                Some((Head::Record, (**name).into()))
            }
            _ => None,
        };
        let (key, result) = (self.infer(key), self.unifier.fresh());
        self.require(Overload { used: Use::Access(label), span, terms: vec![function, key, result] });
        result
    }

    fn except(&mut self, base: &Expr, updates: &[Update]) -> Term {
        let whole = self.infer(base);
        for Update { path, old, value, .. } in updates {
            let part = path.iter().fold(whole, |function, key| self.access(function, key, key.span));
            self.locals[old.0 as usize] = Some(part);
            self.expect(value, part);
        }
        whole
    }

    fn record(&mut self, fields: &[(Label, Expr)], field_type: fn(&mut Self, &Expr) -> Term) -> Term {
        let fields: Vec<_> = fields.iter().map(|(name, value)| (name.clone(), field_type(self, value))).collect();
        let rest = self.has_open_records().then(|| self.unifier.fresh());
        self.unifier.with_row(Head::Record, fields, rest)
    }

    /// The type of each bound's members.
    fn bounds(&mut self, bounds: &[Bound]) -> Vec<Term> {
        let (mut members, mut previous) = (Vec::new(), None);
        for Bound { pattern, domain } in bounds {
            let names: Vec<_> = pattern.locals().iter().map(|&local| self.bind(local)).collect();
            let member = if let Pattern::Tuple(_) = pattern { self.unifier.tuple(names) } else { names[0] };
            members.push(member);
            let Some(domain) = domain else { continue };
            // The names of `x, y \in S` share their domain.
            let found = match previous {
                Some((known, found)) if Expr::ptr_eq(known, domain) => found,
                _ => self.infer(domain),
            };
            previous = Some((domain, found));
            let set = self.set_of(member);
            self.agree(domain.span, set, found);
        }
        members
    }

    fn binder(&mut self, binder: Binder, bounds: &[Bound], body: &Expr, span: Span) -> Term {
        let members = self.bounds(bounds);
        let member = if let [only] = members[..] { only } else { self.unifier.tuple(members) };
        match binder {
            Binder::Forall | Binder::Exists | Binder::TemporalForall | Binder::TemporalExists => self.truth(body),
            Binder::Choose | Binder::Filter => {
                self.truth(body);
                if binder == Binder::Choose { member } else { self.set_of(member) }
            }
            Binder::Map => {
                let image = self.infer(body);
                self.set_of(image)
            }
            Binder::Function | Binder::RecursiveFunction(_) => {
                let value = self.unifier.fresh();
                let function = match self.rules {
                    Rules::Untyped => self.overloaded(Use::Mapping, span, [member, value]),
                    _ => self.unifier.build(Head::Function, [member, value]),
                };
                if let Binder::RecursiveFunction(itself) = binder {
                    self.locals[itself.0 as usize] = Some(function);
                }
                self.expect(body, value);
                function
            }
        }
    }
}
