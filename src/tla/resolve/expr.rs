//! Expressions, arguments and labels.

use super::Resolver;
use super::select::Wanted;
use crate::ir::{Binder, Op};
use crate::source::Span;
use crate::tla::names::arguments;
use crate::tla::syntax::ast;
use crate::tla::tree::*;
use crate::value::Datum;
use hashbrown::HashSet;

impl Resolver<'_> {
    pub fn expr(&mut self, expr: &ast::Expr) -> Expr {
        let span = expr.span;
        let kind = match &expr.kind {
            ast::Kind::Number(number) => Kind::Literal(Datum::Int(number.clone())),
            ast::Kind::Decimal(text) => Kind::Literal(Datum::Symbolic(text.clone())),
            ast::Kind::Text(text) | ast::Kind::Field(text) => {
                if !self.built_in {
                    self.tree.literals.push(*text);
                }
                Kind::Literal(Datum::String(self.tree.text(*text).to_owned()))
            }
            ast::Kind::Path(path) => return self.path(path, span, Wanted::Value),
            ast::Kind::Parenthesised(inner) => return self.expr(inner),
            ast::Kind::Primitive(primitive, operands) => self.primitive(*primitive, operands, span),
            ast::Kind::Bind(binder, bounds, body) => self.binding(*binder, bounds, body),
            ast::Kind::Record { set, fields } => self.record(*set, fields),
            ast::Kind::Except(base, updates) => self.except(base, updates),
            ast::Kind::At => match self.old {
                Some(old) => Kind::Apply(Ref::Local(old), Vec::new()),
                None => return self.error(span, "`@` means something only in the new value of an EXCEPT clause"),
            },
            ast::Kind::Case(arms, other) => Kind::Case(
                arms.iter().map(|(guard, arm)| (self.expr(guard), self.expr(arm))).collect(),
                other.as_ref().map(|other| self.expr(other)),
            ),
            ast::Kind::Let(units, body) => self.let_in(units, body),
            ast::Kind::Lambda(..) => return self.error(span, "LAMBDA can stand only where an operator is expected"),
            ast::Kind::Label(label, params, body) => self.label(*label, params, body),
            ast::Kind::Sequent(parts) => self.inner_sequent(parts),
            ast::Kind::New(level, declaration, domain) => {
                let domain = domain.as_ref().map(|domain| self.expr(domain));
                Kind::New(self.declare_local(declaration.ident, declaration.arity), *level, domain)
            }
        };
        kind.at(span)
    }

    pub(super) fn exprs(&mut self, exprs: &[ast::Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression or a sequent, whose NEW names stay in scope.
    pub(super) fn statement(&mut self, statement: &ast::Expr) -> Expr {
        match &statement.kind {
            ast::Kind::Sequent(parts) => Kind::Sequent(self.exprs(parts)).at(statement.span),
            _ => self.expr(statement),
        }
    }

    fn inner_sequent(&mut self, parts: &[ast::Expr]) -> Kind {
        let outer = self.under_inner_new;
        let resolve = |this: &mut Self, part: &ast::Expr| {
            let resolved = this.expr(part);
            this.under_inner_new |= matches!(resolved.kind, Kind::New(..));
            resolved
        };
        let parts = self.scoped(|this| parts.iter().map(|part| resolve(this, part)).collect());
        self.under_inner_new = outer;
        Kind::Sequent(parts)
    }

    /// What is passed for a parameter of this arity.
    pub(super) fn argument(&mut self, argument: &ast::Expr, arity: usize) -> Expr {
        match &argument.kind {
            _ if arity == 0 => self.expr(argument),
            ast::Kind::Path(path) if path.iter().all(|segment| segment.args.is_empty()) => {
                self.path(path, argument.span, Wanted::Operator(arity))
            }
            ast::Kind::Lambda(params, body) if params.len() == arity => {
                let (params, body) =
                    self.scoped(|this| (params.iter().map(|&param| this.bound_name(param)).collect(), this.expr(body)));
                let ident = Ident { name: self.tree.names.intern("LAMBDA"), span: argument.span };
                Kind::Lambda(self.tree.define(ident, self.module, params, body, true)).at(argument.span)
            }
            _ => self.error(argument.span, format!("expected an operator that takes {}", arguments(arity))),
        }
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[ast::Expr], span: Span) -> Kind {
        let resolved = self.exprs(operands);
        // `f[a, b]` and its key end at the same bracket, unlike `f[<<a, b>>]`.
        if primitive == Primitive::Op(Op::Apply)
            && resolved[1].span.end == span.end
            && let (Kind::Apply(Ref::Def(via, def), _), Kind::Apply(_, keys)) = (&resolved[0].kind, &resolved[1].kind)
            && let Def { role: Role::Function, body: Some(body), ident, .. } = &self.tree[*def]
            && let Kind::Bind(_, bounds, _) = &body.kind
            && via.is_empty()
            && bounds.len() != keys.len()
            && !bounds.iter().any(|bound| bound.tuple)
        {
            let (name, count) = (self.tree.text(ident.name), arguments(bounds.len()));
            self.error(span, format!("the function `{name}` takes {count}, not {}", keys.len()));
        }
        Kind::Apply(Ref::Primitive(primitive), resolved)
    }

    fn binding(&mut self, binder: Binder, bounds: &[ast::Bounds], body: &ast::Expr) -> Kind {
        self.scoped(|this| Kind::Bind(binder, this.bounds(bounds), this.expr(body)))
    }

    fn bound_name(&mut self, ident: Ident) -> LocalId {
        let local = self.declare_local(ident, 0);
        if let Some(labels) = &mut self.labels {
            labels.bound.push(local);
        }
        local
    }

    /// Resolves the domains, then brings the names into scope.
    pub(super) fn bounds(&mut self, groups: &[ast::Bounds]) -> Vec<Bound> {
        let domains: Vec<_> =
            groups.iter().map(|group| group.domain.as_ref().map(|domain| self.expr(domain))).collect();
        let mut bounds = Vec::new();
        for (&ast::Bounds { ref names, tuple, .. }, domain) in groups.iter().zip(domains) {
            let names = names.iter().map(|&ident| self.bound_name(ident));
            match tuple {
                true => bounds.push(Bound { names: names.collect(), tuple, domain }),
                false => {
                    bounds.extend(names.map(|name| Bound { names: [name][..].into(), tuple, domain: domain.clone() }))
                }
            }
        }
        bounds
    }

    fn record(&mut self, set: bool, fields: &[(Ident, ast::Expr)]) -> Kind {
        let mut seen = HashSet::with_capacity(fields.len());
        let fields = fields.iter().map(|(field, value)| {
            if !seen.insert(field.name) {
                self.error(field.span, format!("the field `{}` is given twice", self.tree.text(field.name)));
            }
            (field.name, self.expr(value))
        });
        Kind::Record { set, fields: fields.collect() }
    }

    /// Runs `resolve` with a new meaning for `@`.
    pub(super) fn with_old<T>(&mut self, span: Span, resolve: impl FnOnce(&mut Self, LocalId) -> T) -> T {
        let ident = Ident { name: self.tree.names.intern("@"), span };
        let old = self.tree.add(Local { ident, arity: 0 });
        let outer = self.old.replace(old);
        let resolved = resolve(self, old);
        self.old = outer;
        resolved
    }

    fn except(&mut self, base: &ast::Expr, updates: &[(Vec<ast::Expr>, ast::Expr)]) -> Kind {
        let base = self.expr(base);
        let updates = updates.iter().map(|(path, value)| {
            let path = self.exprs(path);
            self.with_old(value.span, |this, old| Update { path, old, value: this.expr(value) })
        });
        Kind::Except(base, updates.collect())
    }

    fn label(&mut self, label: Ident, params: &[Ident], body: &ast::Expr) -> Kind {
        let tree = &*self.tree;
        let name = tree.text(label.name);
        let mut locals = Vec::new();
        let fault = match &mut self.labels {
            None => Some(format!("the label `{name}` is outside any definition, so nothing can refer to it")),
            Some(_) if self.under_inner_new => Some("a label cannot follow a NEW in an inner ASSUME/PROVE".into()),
            Some(labels) => {
                let named = |param: &Ident| labels.bound.iter().find(|&&local| tree[local].ident.name == param.name);
                locals.extend(params.iter().filter_map(named));
                if params.len() != labels.bound.len() || !labels.bound.iter().all(|local| locals.contains(local)) {
                    let bound: Vec<_> = labels.bound.iter().map(|&local| tree.text(tree[local].ident.name)).collect();
                    let list = if bound.is_empty() { String::new() } else { format!("({})", bound.join(", ")) };
                    Some(format!("a label lists exactly the names bound around it: write `{name}{list}`"))
                } else {
                    (!labels.seen.insert(label.name)).then(|| format!("the label `{name}` is used twice"))
                }
            }
        };
        if let Some(fault) = fault.filter(|_| !self.in_proof) {
            self.error(label.span, fault);
        }
        Kind::Label(label.name, locals, self.with_own_labels(|this| this.expr(body)))
    }
}
