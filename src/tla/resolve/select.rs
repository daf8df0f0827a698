//! Names, and paths with `!` into instances and subexpressions.
//!
//! A selected subexpression becomes a definition whose parameters are all the names bound on the way down to it.

use super::{Resolver, placeholder};
use crate::source::{Diagnostic, Span};
use crate::tla::names::{Name, arguments, suggestion};
use crate::tla::syntax::ast::{Segment, Selector};
use crate::tla::tree::*;
use crate::value::Datum;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Value,
    Operator(usize),
    /// Something cited by BY, USE or HIDE.
    Fact,
    /// Something cited after DEF.
    Definition,
}

struct Selection {
    symbol: Symbol,
    /// The definition made for a subexpression of a nested one. It must be brought into scope where it is used.
    nested: Option<DefId>,
}

impl Selection {
    fn scope_around(&self, expr: Expr) -> Expr {
        let Some(def) = self.nested else { return expr };
        let span = expr.span;
        Kind::Let(Rc::new(Scope { items: vec![Item::Def(def)], symbols: Vec::new() }), expr).at(span)
    }
}

/// What lies around a subexpression.
#[derive(Default)]
struct Descent {
    params: Vec<LocalId>,
    scopes: Vec<Rc<Scope>>,
    /// NEW names of the sequents entered.
    declared: Vec<LocalId>,
}

type Selecting<T> = Result<T, Box<Diagnostic>>;

fn fail<T>(segment: &Segment, message: impl Into<String>) -> Selecting<T> {
    Err(Box::new(Diagnostic::error(segment.span, message)))
}

fn position(segment: &Segment, count: usize) -> Selecting<usize> {
    match segment.selector {
        Selector::Operand(number) if (1..=count).contains(&number) => Ok(number - 1),
        Selector::Right if (1..=2).contains(&count) => Ok(count - 1),
        _ => fail(segment, format!("there is no such operand: the expression has {count}")),
    }
}

fn new_names(parts: &[Expr]) -> impl Iterator<Item = LocalId> {
    parts.iter().filter_map(|part| if let Kind::New(local, ..) = part.kind { Some(local) } else { None })
}

impl Resolver<'_> {
    pub(super) fn path(&mut self, path: &[Segment], span: Span, wanted: Wanted) -> Expr {
        let Selector::Name(head) = path[0].selector else { return self.error(span, "expected a name") };
        let args = path.iter().flat_map(|segment| &segment.args);
        let given = args.clone().count();
        let Some(symbol) = self.scope.get(&head).cloned() else {
            if let Some(model_values) = self.model_values.as_mut().filter(|_| given == 0 && path.len() == 1) {
                model_values.push(head);
                return Kind::Literal(Datum::ModelValue(self.tree.text(head).to_owned())).at(span);
            }
            return self.unknown(Ident { name: head, span: path[0].span });
        };
        if let (Symbol::Operator(Ref::Def(_, def)), [_, _, ..]) = (&symbol, path)
            && self.tree[*def].body.as_ref().is_some_and(|body| matches!(body.kind, Kind::Unstated))
        {
            return Kind::Unstated.at(span);
        }
        let selection = match self.select(symbol, &path[1..]) {
            Ok(selection) => selection,
            Err(error) => return self.report(*error, span),
        };
        let name = |tree: &Tree| {
            let parts =
                path.iter().map(|it| if let Selector::Name(name) = it.selector { tree.text(name) } else { "…" });
            parts.collect::<Vec<_>>().join("!")
        };
        let target = match (&selection.symbol, wanted) {
            (Symbol::Instance(_) | Symbol::Operator(Ref::Def(..)), Wanted::Definition) => return placeholder(span),
            (_, Wanted::Definition) => return self.error(span, format!("`{}` is not a definition", name(self.tree))),
            (Symbol::Instance(_), Wanted::Fact) => return placeholder(span),
            (Symbol::Instance(_), _) => {
                return self.error(
                    span,
                    format!("`{0}` is an instance; name something in it, as `{0}!Name`", name(self.tree)),
                );
            }
            (Symbol::Operator(target), _) => target.clone(),
        };
        if wanted != Wanted::Fact
            && let Ref::Def(_, def) = target
            && let Def { role, body: Some(body), .. } = &self.tree[def]
            && (*role == Role::Directive || matches!(body.kind, Kind::Sequent(_) | Kind::New(..)))
        {
            return self.error(span, format!("`{}` can be cited as a fact, but is not an expression", name(self.tree)));
        }
        let signature = self.tree.signature(&target);
        let takes = |tree: &Tree| format!("`{}` takes {}", name(tree), arguments(signature.len()));
        let kind = match wanted {
            Wanted::Operator(arity) if arity == signature.len() && signature.iter().all(|&it| it == 0) => {
                Kind::Operator(target)
            }
            Wanted::Operator(arity) if arity == signature.len() => {
                return self
                    .error(span, format!("`{}` takes an operator, so it cannot be passed as one", name(self.tree)));
            }
            Wanted::Operator(arity) => {
                return self.error(
                    span,
                    format!("expected an operator that takes {}, but {}", arguments(arity), takes(self.tree)),
                );
            }
            _ if given != signature.len() => {
                return self.error(span, format!("{}, but is given {given}", takes(self.tree)));
            }
            _ => Kind::Apply(target, args.zip(&signature).map(|(arg, &arity)| self.argument(arg, arity)).collect()),
        };
        selection.scope_around(kind.at(span))
    }

    fn select(&mut self, symbol: Symbol, rest: &[Segment]) -> Selecting<Selection> {
        let Some(next) = rest.first() else { return Ok(Selection { symbol, nested: None }) };
        match (symbol, next.selector) {
            (Symbol::Instance(via), Selector::Name(name)) => match self.tree.member(&via, name) {
                Some(member) => self.select(member, &rest[1..]),
                None => Err(Box::new(self.no_member(&via, Ident { name, span: next.span }))),
            },
            (Symbol::Instance(_), _) => fail(next, "expected the name of a definition of the instance"),
            (Symbol::Operator(Ref::Def(via, def)), _) => self.subexpression(via, def, rest),
            _ => fail(next, "only a definition has subexpressions"),
        }
    }

    fn no_member(&self, via: &[InstanceId], ident: Ident) -> Diagnostic {
        let module = &self.tree[self.tree[via[via.len() - 1]].module];
        let (name, module_name) = (self.tree.text(ident.name), self.tree.text(module.ident.name));
        let advice = match module.entry(ident.name) {
            Some(entry) if entry.exported => {
                Some("it is a constant or variable there, and has been substituted".into())
            }
            Some(_) => Some("it is LOCAL there".into()),
            None => suggestion(name, module.entries.iter().map(|entry| self.tree.text(entry.name))),
        };
        let mut error = Diagnostic::error(ident.span, format!("module {module_name} offers no definition `{name}`"));
        error.notes.extend(advice.map(|advice| (None, advice)));
        error
    }

    fn subexpression(&mut self, via: Via, def: DefId, mut rest: &[Segment]) -> Selecting<Selection> {
        let Def { ident, module, nested, ref params, ref body, .. } = self.tree[def];
        let first = &rest[0];
        let Some(mut node) = body.clone() else {
            return fail(first, "a definition has no subexpressions before it ends");
        };
        let mut descent = Descent { params: params.clone(), ..Descent::default() };
        let mut at_label = true;
        while let [segment, after @ ..] = rest {
            rest = after;
            if let (Selector::Name(name), true) = (segment.selector, at_label)
                && let Some(labelled) = self.find_label(&node, name, &mut descent)
            {
                node = labelled;
                continue;
            }
            at_label = false;
            while let Kind::Label(_, _, inner) = &node.kind {
                node = inner.clone();
            }
            node = match segment.selector {
                Selector::Whole => node,
                Selector::Name(name) => {
                    self.let_member(&node, name, segment, std::mem::take(&mut rest), &mut descent)?
                }
                _ => self.operand(&node, segment, &mut rest, &mut descent)?,
            };
        }
        let visible = |&local: &LocalId| {
            self.scope.get(&self.tree[local].ident.name) == Some(&Symbol::Operator(Ref::Local(local)))
        };
        if !descent.declared.iter().all(visible) {
            return fail(first, "this part lies under a NEW declaration that is not in scope here");
        }
        let (params, node) = self.applied(&node);
        descent.params.extend(params);
        let span = node.span;
        let body = descent.scopes.into_iter().rfold(node, |body, scope| Kind::Let(scope, body).at(span));
        let selected = self.tree.define(ident, module, descent.params, body, nested);
        self.items.extend((!nested).then_some(Item::Def(selected)));
        Ok(Selection { symbol: Symbol::Operator(Ref::Def(via, selected)), nested: nested.then_some(selected) })
    }

    /// An operator argument as parameters and a body. Any other expression stays as it is.
    pub(super) fn applied(&mut self, expr: &Expr) -> (Vec<LocalId>, Expr) {
        match &expr.kind {
            Kind::Operator(target) => {
                let (params, args) = self.tree.fresh_params(&self.tree.signature(target), expr.span);
                (params, Kind::Apply(target.clone(), args).at(expr.span))
            }
            &Kind::Lambda(def) => (self.tree[def].params.clone(), self.tree[def].body.clone().unwrap_or(expr.clone())),
            Kind::Let(scope, inner) if matches!(inner.kind, Kind::Operator(_)) => {
                let (params, body) = self.applied(inner);
                (params, Kind::Let(scope.clone(), body).at(expr.span))
            }
            _ => (Vec::new(), expr.clone()),
        }
    }

    fn let_member(
        &mut self,
        node: &Expr,
        name: Name,
        segment: &Segment,
        rest: &[Segment],
        descent: &mut Descent,
    ) -> Selecting<Expr> {
        let scope = if let Kind::Let(scope, _) = &node.kind { Some(scope) } else { None };
        let Some((_, symbol)) = scope.and_then(|scope| scope.symbols.iter().find(|(known, _)| *known == name)) else {
            return fail(segment, format!("there is no label or LET definition `{}` here", self.tree.text(name)));
        };
        descent.scopes.extend(scope.cloned());
        let selection = self.select(symbol.clone(), rest)?;
        let Symbol::Operator(target) = &selection.symbol else {
            return fail(segment, "this is an instance; name something in it");
        };
        Ok(selection.scope_around(Kind::Operator(target.clone()).at(segment.span)))
    }

    fn operand(&self, node: &Expr, segment: &Segment, rest: &mut &[Segment], descent: &mut Descent) -> Selecting<Expr> {
        let pick = |operands: &[Expr]| Ok(operands[position(segment, operands.len())?].clone());
        match (&node.kind, segment.selector) {
            (Kind::Bind(_, bounds, body), Selector::Body) => {
                descent.params.extend(bounds.iter().flat_map(|bound| &bound.names));
                Ok(body.clone())
            }
            (&Kind::Lambda(def), Selector::Body) => {
                descent.params.extend(&self.tree[def].params);
                Ok(self.tree[def].body.as_ref().unwrap_or(node).clone())
            }
            (_, Selector::Body) => fail(segment, "this expression binds no names"),
            (Kind::Bind(_, bounds, _), _) => {
                let mut domains: Vec<_> = bounds.iter().filter_map(|bound| bound.domain.clone()).collect();
                domains.dedup_by(|one, other| Rc::ptr_eq(one, other));
                pick(&domains)
            }
            (Kind::Apply(chain @ Ref::Primitive(Primitive::Chain(_)), operands), _) if operands.len() > 2 => {
                let (left, right) = operands.split_at(operands.len() - 1);
                let span = left[0].span.to(left[left.len() - 1].span);
                pick(&[Kind::Apply(chain.clone(), left.to_vec()).at(span), right[0].clone()])
            }
            (Kind::Apply(_, operands), _) => pick(operands),
            (Kind::Let(scope, body), _) => {
                descent.scopes.push(scope.clone());
                pick(std::slice::from_ref(body))
            }
            (Kind::Record { fields, .. }, _) => Ok(fields[position(segment, fields.len())?].1.clone()),
            (Kind::Except(base, _), Selector::Operand(1)) => Ok(base.clone()),
            (Kind::Except(..), _) => fail(segment, "only the function of an EXCEPT can be selected"),
            (Kind::Case(arms, other), _) => {
                let arm = arms.get(position(segment, arms.len() + other.iter().len())?);
                let Some(side) = rest.split_off_first() else {
                    return fail(segment, "select a part of a CASE as `!arm!side`");
                };
                let sides = arm.map_or([None, other.as_ref()], |(guard, value)| [Some(guard), Some(value)]);
                sides[position(side, 2)?].cloned().map_or_else(|| fail(side, "OTHER is not an expression"), Ok)
            }
            (Kind::Sequent(parts), _) => {
                descent.declared.extend(new_names(&parts[..position(segment, parts.len())?]));
                pick(parts)
            }
            _ => pick(&[]),
        }
    }

    /// The expression under a label that lies in `node`, and under no other label.
    fn find_label(&self, node: &Expr, name: Name, descent: &mut Descent) -> Option<Expr> {
        let children: Vec<&Expr> = match &node.kind {
            Kind::Label(label, params, body) if *label == name => {
                descent.params.extend(params);
                return Some(body.clone());
            }
            Kind::Let(scope, body) => {
                descent.scopes.push(scope.clone());
                return self.find_label(body, name, descent).or_else(|| descent.scopes.pop().and(None));
            }
            Kind::Sequent(parts) => {
                let (at, found) =
                    (0..parts.len()).find_map(|at| Some((at, self.find_label(&parts[at], name, descent)?)))?;
                descent.declared.extend(new_names(&parts[..at]));
                return Some(found);
            }
            Kind::Apply(_, operands) => operands.iter().collect(),
            Kind::Lambda(def) => self.tree[*def].body.iter().collect(),
            Kind::Bind(_, bounds, body) => bounds.iter().flat_map(|bound| &bound.domain).chain([body]).collect(),
            Kind::Record { fields, .. } => fields.iter().map(|(_, value)| value).collect(),
            Kind::Except(base, _) => vec![base],
            Kind::Case(arms, other) => arms.iter().flat_map(|(guard, arm)| [guard, arm]).chain(other).collect(),
            Kind::New(_, _, domain) => domain.iter().collect(),
            Kind::Label(..) | Kind::Literal(_) | Kind::Native | Kind::Unstated | Kind::Operator(_) => return None,
        };
        children.into_iter().find_map(|child| self.find_label(child, name, descent))
    }
}
