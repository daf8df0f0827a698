//! Modules, declarations and definitions.

use super::Resolver;
use crate::ir::Binder;
use crate::source::Span;
use crate::tla::names::arguments;
use crate::tla::syntax::ast::{self, Unit};
use crate::tla::tree::*;
use std::mem::{replace, take};
use std::rc::Rc;

impl Resolver<'_> {
    pub(super) fn module(&mut self, module: &ast::Module, inner: bool) -> ModuleId {
        let (closure, parameters, entries, index, submodules, assumptions) = Default::default();
        let (ident, built_in) = (module.name, self.built_in);
        let id = self.tree.add(Module {
            ident,
            built_in,
            inner,
            closure,
            parameters,
            closed: false,
            entries,
            index,
            submodules,
            assumptions,
        });
        let (outer, visible) = (replace(&mut self.module, id), self.submodules.len());
        self.scoped(|this| {
            module.extends.iter().for_each(|&name| this.extend(name));
            this.tree[id].closure.push(id);
            this.units(&module.units);
        });
        let closed = !inner && self.tree[id].parameters.is_empty();
        let submodules = self.submodules.split_off(visible);
        (self.module, self.tree[id].closed, self.tree[id].submodules) = (outer, closed, submodules);
        id
    }

    pub(super) fn units(&mut self, units: &[Unit]) {
        let outer = take(&mut self.undefined);
        units.iter().for_each(|unit| self.unit(unit));
        for def in replace(&mut self.undefined, outer) {
            let Ident { name, span } = self.tree[def].ident;
            let body = self.error(span, format!("`{}` is declared RECURSIVE, but never defined", self.tree.text(name)));
            self.tree[def].body = Some(body);
        }
    }

    fn unit(&mut self, unit: &Unit) {
        match unit {
            Unit::Declare(level, declarations) => {
                self.require_no_open_recursion(declarations[0].ident.span, "a declaration");
                declarations.iter().for_each(|declaration| self.parameter(*declaration, *level));
            }
            Unit::Recursive(declarations) => declarations.iter().for_each(|&declaration| self.recursive(declaration)),
            Unit::Define(definition) => self.definition(definition),
            Unit::Instance(instance) => self.instance(instance),
            Unit::Assume { name, body, axiom } => {
                self.require_no_open_recursion(body.span, "an assumption");
                let body = self.fact(*name, body, |_, body| body);
                self.items.push(Item::Assumption(body.clone()));
                let assumption = (!axiom).then(|| (name.map(|ident| ident.name), body));
                self.tree[self.module].assumptions.extend(assumption);
            }
            Unit::Theorem { name, body, proof } => {
                self.require_no_open_recursion(body.span, "a theorem");
                self.theorem(*name, body, proof.as_ref());
            }
            Unit::Use(citation) => {
                self.require_no_open_recursion(citation.span, "USE or HIDE");
                self.citation(citation);
            }
            Unit::Module(module) => {
                self.require_no_open_recursion(module.name.span, "a module");
                let mut known = self.submodules.iter().chain(&self.tree[self.module].closure);
                if known.any(|&other| other != self.module && self.tree[other].ident.name == module.name.name) {
                    self.error(module.name.span, "another module in scope has this name");
                }
                let id = self.module(module, true);
                self.submodules.push(id);
            }
        }
    }

    fn require_no_open_recursion(&mut self, span: Span, what: &str) {
        if let Some(&def) = self.undefined.iter().min() {
            let name = self.tree.text(self.tree[def].ident.name);
            self.error(span, format!("{what} cannot stand between `RECURSIVE {name}` and its definition"));
        }
    }

    fn parameter(&mut self, ast::Declaration { ident, arity }: ast::Declaration, level: Level) {
        let parameter = self.tree.add(Parameter { ident, arity, level });
        if self.import(ident, Symbol::Operator(Ref::Parameter(parameter)), true) {
            self.tree[self.module].parameters.push(parameter);
        }
    }

    /// Adds a definition that has no body yet.
    pub(super) fn open_def(&mut self, ident: Ident, role: Role) -> DefId {
        let (module, nested) = (self.module, self.nested);
        self.tree.add(Def { ident, module, role, params: Vec::new(), body: None, recursive: false, nested })
    }

    fn recursive(&mut self, ast::Declaration { ident, arity }: ast::Declaration) {
        self.require_unused(ident);
        let def = self.open_def(ident, Role::Operator);
        self.tree[def].params = self.tree.fresh_params(&vec![0; arity], ident.span).0;
        self.tree[def].recursive = true;
        self.undefined.insert(def);
        self.introduce(ident.name, Symbol::Operator(def.into()), true);
    }

    /// The RECURSIVE declaration that a definition completes, if there is one.
    fn declared(&mut self, ast::Definition { ident, params, .. }: &ast::Definition) -> Option<DefId> {
        let &Symbol::Operator(Ref::Def(_, def)) = self.scope.get(&ident.name)? else { return None };
        let arity = self.tree[def].params.len();
        self.undefined.take(&def)?;
        if arity != params.len() {
            let (name, count) = (self.tree.text(ident.name), arguments(arity));
            self.error(
                ident.span,
                format!("`{name}` is declared RECURSIVE with {count}, but defined with {}", params.len()),
            );
        }
        Some(def)
    }

    fn definition(&mut self, definition: &ast::Definition) {
        let ast::Definition { local, ident, params, bounds, body } = definition;
        let declared = self.declared(definition);
        let def = declared.unwrap_or_else(|| {
            self.require_unused(*ident);
            self.open_def(*ident, Role::Operator)
        });
        let symbol = Symbol::Operator(def.into());
        self.tree[def].ident = *ident;
        let body = self.with_own_labels(|this| {
            this.scoped(|this| {
                this.tree[def].params = this.declare_params(params);
                if bounds.is_empty() {
                    return this.body(body);
                }
                this.tree[def].role = Role::Function;
                let bounds = this.bounds(bounds);
                this.bind(ident.name, symbol.clone());
                Kind::Bind(Binder::Function, bounds, this.expr(body)).at(ident.span.to(body.span))
            })
        });
        self.tree[def].body = Some(body);
        self.items.push(Item::Def(def));
        match declared {
            Some(_) => self.export(ident.name, !local),
            None => self.introduce(ident.name, symbol, !local),
        }
    }

    fn body(&mut self, body: &ast::Expr) -> Expr {
        match body.as_ident() {
            Some(word) if self.built_in && self.tree.text(word.name) == "NATIVE" => Kind::Native.at(word.span),
            Some(word) if self.built_in && self.tree.text(word.name) == "UNSTATED" => Kind::Unstated.at(word.span),
            _ => self.statement(body),
        }
    }

    pub(super) fn let_in(&mut self, units: &[Unit], body: &ast::Expr) -> Kind {
        let outer = (take(&mut self.items), replace(&mut self.nested, true));
        let (symbols, body) = self.scoped(|this| {
            let before = this.trail.len();
            this.units(units);
            let names = this.trail[before..].iter().map(|&(name, _)| name);
            (names.map(|name| (name, this.scope[&name].clone())).collect(), this.expr(body))
        });
        self.nested = outer.1;
        Kind::Let(Rc::new(Scope { items: replace(&mut self.items, outer.0), symbols }), body)
    }

    /// Resolves an assumption or a theorem's statement, and defines its name. `then` runs with its NEW names in scope.
    pub(super) fn fact<T>(
        &mut self,
        name: Option<Ident>,
        body: &ast::Expr,
        then: impl FnOnce(&mut Self, Expr) -> T,
    ) -> T {
        let Some(ident) = name else {
            return self.scoped(|this| {
                let body = this.statement(body);
                then(this, body)
            });
        };
        self.require_unused(ident);
        let def = self.open_def(ident, Role::Fact);
        let result = self.scoped(|this| {
            let body = this.with_own_labels(|this| this.body(body));
            this.tree[def].body = Some(body.clone());
            this.items.push(Item::Def(def));
            this.bind(ident.name, Symbol::Operator(def.into()));
            then(this, body)
        });
        self.introduce(ident.name, Symbol::Operator(def.into()), true);
        result
    }
}
