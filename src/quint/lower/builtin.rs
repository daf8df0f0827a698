//! The built-in operators that have no body.

use super::{Lowerer, Mode, native, number, op, truth, within};
use crate::ir::{Binder, Bound, Expr, Kind, LocalId, Op, Pattern, Update};
use crate::quint::tree::*;
use crate::source::Span;
use crate::value::Datum;

/// The operation that takes the same operands in the same order.
fn counterpart(name: &str) -> Option<Op> {
    Some(match name {
        "eq" => Op::Equal,
        "neq" => Op::NotEqual,
        "not" => Op::Not,
        "iff" => Op::Equivalent,
        "implies" => Op::Implies,
        "Int" => Op::Int,
        "Nat" => Op::Nat,
        "iadd" => Op::Add,
        "isub" => Op::Subtract,
        "imul" => Op::Multiply,
        "ipow" => Op::Power,
        "iuminus" => Op::Negate,
        "ir::quotient" => Op::Divide,
        "ir::remainder" => Op::Modulo,
        "ilt" => Op::Less,
        "igt" => Op::Greater,
        "ilte" => Op::LessEq,
        "igte" => Op::GreaterEq,
        "to" => Op::Range,
        "Set" => Op::SetOf,
        "in" => Op::In,
        "union" => Op::Union,
        "intersect" => Op::Intersection,
        "exclude" => Op::Difference,
        "subseteq" => Op::SubsetEq,
        "powerset" => Op::Powerset,
        "flatten" => Op::Flatten,
        "allLists" => Op::Seq,
        "isFinite" => Op::IsFiniteSet,
        "size" => Op::Cardinality,
        "tuples" => Op::Product,
        "setOfMaps" => Op::FunctionSet,
        "List" | "Tup" => Op::Tuple,
        "get" | "item" | "field" => Op::Apply,
        "keys" | "fieldNames" => Op::Domain,
        "append" => Op::Append,
        "concat" => Op::Concat,
        "head" => Op::Head,
        "tail" => Op::Tail,
        "length" => Op::Len,
        "ir::subSeq" => Op::SubSeq,
        "always" => Op::Always,
        "eventually" => Op::Eventually,
        "leadsTo" => Op::LeadsTo,
        "next" => Op::Prime,
        "orKeep" => Op::BoxAction,
        "mustChange" => Op::AngleAction,
        _ => return None,
    })
}

/// The native operator, and which argument goes in each of its places.
fn native_counterpart(name: &str) -> Option<(&'static str, &'static [usize])> {
    Some(match name {
        "fold" => ("Apalache!ApaFoldSet", &[2, 1, 0]),
        "foldl" => ("Apalache!ApaFoldSeqLeft", &[2, 1, 0]),
        "foldr" => ("SequencesExt!FoldRight", &[2, 0, 1]),
        "select" => ("Sequences!SelectSeq", &[0, 1]),
        "setToMap" => ("Apalache!SetAsFun", &[0]),
        "assert" => ("Quint!Assert", &[0]),
        "q::debug" => ("Quint!Debug", &[0, 1]),
        "ir::undefined" => ("Quint!Undefined", &[0, 1]),
        _ => return None,
    })
}

fn failure(name: &str) -> Option<&'static str> {
    Some(match name {
        "head" => "an empty list has no head",
        "tail" => "an empty list has no tail",
        "chooseSome" => "`chooseSome` needs a set that can be listed, and is not empty",
        _ => return None,
    })
}

fn binder(name: &str) -> Option<Binder> {
    Some(match name {
        "exists" => Binder::Exists,
        "forall" => Binder::Forall,
        "filter" => Binder::Filter,
        "map" => Binder::Map,
        "mapBy" => Binder::Function,
        _ => return None,
    })
}

/// Later entries win. The tree is balanced, as a literal may be long.
fn merged(entries: &[Expr], span: Span) -> Expr {
    match entries {
        [] => op(Op::Tuple, [], span),
        [only] => only.clone(),
        _ => {
            let (earlier, later) = entries.split_at(entries.len() / 2);
            op(Op::Merge, [merged(later, span), merged(earlier, span)], span)
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn primitive(&mut self, id: ExprId, name: &str) -> Expr {
        let (given, span) = (self.tree.arguments(id), self.tree[id].span);
        if let ("get" | "set" | "setBy" | "q::debug", &[_, shown, ..]) = (name, given) {
            self.shapes.places.insert(span, self.spec.types.of_expr(shown));
        }
        self.shapes.failures.extend(failure(name).map(|message| (span, message)));
        if let Some(op) = counterpart(name) {
            return Kind::Op(op, given.iter().map(|&operand| self.expr(operand)).collect()).at(span);
        }
        if let Some((name, places)) = native_counterpart(name) {
            return native(name, places.iter().map(|&place| self.argument(given[place])).collect(), span);
        }
        match (name, given) {
            (_, &[set, operator]) if let Some(binder) = binder(name) => {
                if let Some(lowered) = self.over_factors(binder, set, operator, span) {
                    return lowered;
                }
                let (set, (local, body)) = (self.expr(set), self.bound_body(operator));
                Kind::Bind(binder, vec![Bound { pattern: Pattern::Name(local), domain: Some(set) }], body).at(span)
            }
            ("chooseSome", &[set]) => {
                let bound = Bound { pattern: Pattern::Name(self.local("member", 0)), domain: Some(self.expr(set)) };
                Kind::Bind(Binder::Choose, vec![bound], truth(true, span)).at(span)
            }
            ("Bool", _) => op(Op::SetOf, [truth(false, span), truth(true, span)], span),
            ("and", _) => self.connected(Op::And, given, span),
            ("or", _) => self.connected(Op::Or, given, span),
            ("ite", &[condition, a, b]) => {
                op(Op::If, [self.expr(condition), self.operand(id, a), self.operand(id, b)], span)
            }
            ("contains", &[set, member]) => op(Op::In, [self.expr(member), self.expr(set)], span),
            ("ir::asList" | "ir::asLists", &[same]) => self.expr(same),

            ("Map", _) => merged(&given.iter().map(|&pair| self.entry(pair)).collect::<Vec<_>>(), span),
            ("put", &[map, key, value]) => {
                op(Op::Merge, [op(Op::Singleton, [self.expr(key), self.expr(value)], span), self.expr(map)], span)
            }
            ("nth", &[list, index]) => op(Op::Apply, [self.expr(list), self.position(index, span)], span),
            ("set" | "setBy" | "replaceAt", &[whole, key, change]) => {
                let key = if name == "replaceAt" { self.position(key, span) } else { self.expr(key) };
                let (old, value) =
                    if name == "setBy" { self.bound_body(change) } else { (self.local("@", 0), self.expr(change)) };
                Kind::Except(self.expr(whole), vec![Update { path: vec![key], old, value, is_strict: true }]).at(span)
            }
            ("Rec", [_, ..]) => Kind::Record(
                given.as_chunks().0.iter().map(|&[name, value]| (self.field(name), self.expr(value))).collect(),
            )
            .at(span),
            ("Rec", []) => op(Op::Tuple, [], span),
            ("with", &[record, name, value]) => {
                let (record, old) = (self.expr(record), self.local("@", 0));
                let update = Update { path: vec![self.expr(name)], old, value: self.expr(value), is_strict: false };
                match &record.kind {
                    Kind::Except(base, updates) => Kind::Except(base.clone(), [&updates[..], &[update]].concat()),
                    _ => Kind::Except(record, vec![update]),
                }
                .at(span)
            }
            ("variant", &[tag, payload]) => {
                let (tag, payload) = (self.field(tag), self.expr(payload));
                self.variant(&tag, Some(payload), span)
            }
            ("matchVariant", _) => self.cases(id),

            ("assign", &[variable, value]) => self.assignment(variable, value, span),
            ("actionAll", _) => self.combination(id, Op::And),
            ("actionAny", _) => self.combination(id, Op::Or),
            ("then" | "reps" | "expect" | "fail", _) => self.sequence(id, name),
            ("enabled", &[action]) => Kind::Enabled(self.as_step(action), Vec::new()).at(span),
            ("weakFair" | "strongFair", &[action, subscript]) => {
                let (action, subscript) = (self.as_step(action), self.expr(subscript));
                Kind::Fairness { strong: name == "strongFair", subscript, action, mapped: Vec::new() }.at(span)
            }
            _ => self.error(span, format!("`{name}` cannot stand here")),
        }
    }

    /// Where a sequence has the item that a list has at `index`.
    fn position(&mut self, index: ExprId, access: Span) -> Expr {
        self.shapes.indexings.insert(access);
        match &self.tree[index] {
            Node { kind: ExprKind::Int(index), span, .. } => Kind::Literal(Datum::Int(index + 1)).at(*span),
            Node { span, .. } => op(Op::Add, [self.expr(index), number(1, *span)], *span),
        }
    }

    /// `tuples(A, B).forall(((a, b)) => …)` needs no tuple: it is a loop in a loop.
    fn over_factors(&mut self, binder: Binder, set: ExprId, operator: ExprId, span: Span) -> Option<Expr> {
        let (tree, (params, mut body)) = (self.tree, self.tree.opened(operator));
        let is_pattern = matches!(params, &[whole] if tree[whole].name.text.contains('#'));
        if !is_pattern || tree.primitive(set) != Some("tuples") || matches!(binder, Binder::Filter | Binder::Function) {
            return None;
        }
        let mut items = vec![None; tree.arguments(set).len()];
        while let ExprKind::Let(item, rest) = tree[body].kind
            && let Some(&[whole, position]) = tree[item].body().map(|value| tree.arguments(value))
            && tree[whole].target.as_ref().is_some_and(|target| target.entity == params[0])
            && let ExprKind::Int(position) = &tree[position].kind
        {
            *items.get_mut(usize::try_from(position - 1).ok()?)? = Some(item);
            body = rest;
        }
        let bound = |(&factor, item): (&ExprId, Option<EntityId>)| {
            let local = if let Some(item) = item { self.bind(item, body) } else { self.local("_", 0) };
            Bound { pattern: Pattern::Name(local), domain: Some(self.expr(factor)) }
        };
        let bounds = tree.arguments(set).iter().zip(items).map(bound).collect();
        Some(Kind::Bind(binder, bounds, self.expr(body)).at(span))
    }

    fn as_step(&mut self, action: ExprId) -> Expr {
        let outer = std::mem::replace(&mut self.frame.mode, Mode::Step);
        let lowered = self.expr(action);
        self.frame.mode = outer;
        lowered
    }

    fn field(&mut self, name: ExprId) -> Text {
        let text = self.tree.string(name).expect("the type checker demands a string").clone();
        self.strings.insert(text.clone());
        text
    }

    /// The parameter and the body of an operator with one parameter.
    fn bound_body(&mut self, operator: ExprId) -> (LocalId, Expr) {
        let (params, body) = self.abstraction(operator);
        (params[0], body)
    }

    /// A chain of one connective becomes one list.
    fn connected(&mut self, connective: Op, given: &[ExprId], span: Span) -> Expr {
        let mut parts = Vec::new();
        for &operand in given {
            let part = self.expr(operand);
            match &part.kind {
                Kind::Op(inner, operands) if *inner == connective => parts.extend_from_slice(operands),
                _ => parts.push(part),
            }
        }
        Kind::Op(connective, parts).at(span)
    }

    /// The map that holds one pair.
    fn entry(&mut self, pair: ExprId) -> Expr {
        let (span, lowered) = (self.tree[pair].span, self.expr(pair));
        if let Kind::Op(Op::Tuple, parts) = &lowered.kind {
            return Kind::Op(Op::Singleton, parts.clone()).at(span);
        }
        let mut defs = Vec::new();
        let pair = self.named(&Ident { text: "pair".into(), span }, lowered, &mut defs);
        let pair = self.use_of(pair, Vec::new(), span);
        within(defs, op(Op::Singleton, [1, 2].map(|at| op(Op::Apply, [pair.clone(), number(at, span)], span)), span))
    }
}
