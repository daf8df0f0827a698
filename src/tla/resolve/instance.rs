//! EXTENDS and INSTANCE.

use super::Resolver;
use crate::source::Diagnostic;
use crate::tla::modules;
use crate::tla::names::{arguments, suggestion};
use crate::tla::syntax::ast;
use crate::tla::tree::*;
use hashbrown::HashSet;

impl Resolver<'_> {
    fn find_module(&mut self, ident: Ident) -> Option<ModuleId> {
        let inner = self.submodules.iter().rfind(|&&module| self.tree[module].ident.name == ident.name);
        let found = inner.or(self.files.get(&ident.name)).copied();
        if found.is_none() {
            let name = self.tree.text(ident.name);
            let advice = suggestion(name, modules::names())
                .unwrap_or_else(|| format!("there is no {name}.tla beside the spec, or in a folder given with --lib"));
            self.diagnostics
                .push(Diagnostic::error(ident.span, format!("cannot find module `{name}`")).with_note(None, advice));
            self.incomplete = true;
        }
        found
    }

    pub(super) fn extend(&mut self, name: Ident) {
        let Some(extended) = self.find_module(name) else { return };
        for at in 0..self.tree[extended].entries.len() {
            let entry = self.tree[extended].entries[at].clone();
            if entry.exported
                && self.import(Ident { name: entry.name, ..name }, entry.symbol.clone(), true)
                && let Symbol::Operator(Ref::Parameter(parameter)) = entry.symbol
            {
                self.tree[self.module].parameters.push(parameter);
            }
        }
        let known: HashSet<_> = self.tree[self.module].closure.iter().chain(&self.submodules).copied().collect();
        let new = |modules: &[ModuleId]| modules.iter().copied().filter(|it| !known.contains(it)).collect::<Vec<_>>();
        let (closure, submodules) = (new(&self.tree[extended].closure), new(&self.tree[extended].submodules));
        self.tree[self.module].closure.extend(closure);
        self.submodules.extend(submodules);
    }

    /// Adds a name to the module. As in SANY, where a like symbol has the name already, that one stays.
    /// Returns whether the module gained `symbol`.
    pub(super) fn import(&mut self, ident: Ident, symbol: Symbol, exported: bool) -> bool {
        let Some(earlier) = self.scope.get(&ident.name) else {
            self.introduce(ident.name, symbol, exported);
            return true;
        };
        let tree = &*self.tree;
        let (same, alike) = match (earlier, &symbol) {
            (Symbol::Operator(first @ Ref::Def(_, one)), Symbol::Operator(second @ Ref::Def(_, other))) => (
                first == second || one == other && tree[tree[*one].module].closed,
                tree.signature(first).len() == tree.signature(second).len(),
            ),
            (&Symbol::Operator(Ref::Parameter(one)), &Symbol::Operator(Ref::Parameter(other))) => {
                (one == other, (tree[one].arity, tree[one].level) == (tree[other].arity, tree[other].level))
            }
            (Symbol::Instance(one), Symbol::Instance(other)) => (one.last() == other.last(), true),
            _ => (false, false),
        };
        if same {
            if !self.nested && tree[self.module].entry(ident.name).is_none() {
                self.introduce(ident.name, symbol, exported);
                return true;
            }
            if exported {
                self.export(ident.name, true);
            }
        } else if !alike {
            self.require_unused(ident);
        } else if !self.built_in && !self.in_proof {
            let message = format!("`{}` is defined or declared twice; the first one counts", tree.text(ident.name));
            let mut warning = Diagnostic::warning(ident.span, message).with_note(tree.origin(earlier), "the first");
            warning
                .notes
                .extend(tree.origin(&symbol).filter(|&it| it != ident.span).map(|it| (Some(it), "the second".into())));
            self.diagnostics.push(warning);
            let repeat = tree.origin(&symbol).zip(tree.origin(earlier));
            self.tree.repeats.extend(repeat);
        }
        false
    }

    pub(super) fn instance(&mut self, instance: &ast::Instance) {
        let Some(module) = self.find_module(instance.module) else { return };
        let (params, with) =
            self.scoped(|this| (this.declare_params(&instance.params), this.substitutions(instance, module)));
        let (span, owner) = (instance.module.span, self.module);
        let id = self.tree.add(Instance { span, owner, module, params, with });
        self.items.push(Item::Instance(id));
        if let Some(ident) = instance.name {
            self.require_unused(ident);
            return self.introduce(ident.name, Symbol::Instance([id].into()), !instance.local);
        }
        for at in 0..self.tree[module].entries.len() {
            let Entry { name, symbol, exported } = &self.tree[module].entries[at];
            let home = match symbol {
                Symbol::Operator(Ref::Def(via, def)) => {
                    via.first().map_or(self.tree[*def].module, |&it| self.tree[it].owner)
                }
                _ => module,
            };
            // A LOCAL copy is a definition of its own, which TLC does not override along with the original.
            let via = if self.tree[home].closed && !instance.local { &[][..] } else { &[id] };
            if let Some(symbol) = symbol.through(via).filter(|_| *exported) {
                self.import(Ident { name: *name, span }, symbol, !instance.local);
            }
        }
    }

    fn substitutions(&mut self, instance: &ast::Instance, module: ModuleId) -> Vec<(ParameterId, DefId)> {
        let module_name = self.tree.names[instance.module.name].clone();
        let (mut with, mut given) = (Vec::new(), HashSet::new());
        for (target, value) in &instance.with {
            let name = self.tree.names[target.name].clone();
            let Some(&Symbol::Operator(Ref::Parameter(parameter))) =
                self.tree[module].entry(target.name).map(|it| &it.symbol)
            else {
                let candidates =
                    self.tree[module].parameters.iter().map(|&it| self.tree.text(self.tree[it].ident.name));
                let mut error =
                    Diagnostic::error(target.span, format!("`{name}` is no constant or variable of {module_name}"));
                error.notes.extend(suggestion(&name, candidates).map(|advice| (None, advice)));
                self.diagnostics.push(error);
                continue;
            };
            if !given.insert(parameter) {
                self.error(target.span, format!("`{name}` is substituted twice"));
            }
            let value = self.argument(value, self.tree[parameter].arity);
            with.push(self.substitution(parameter, &value));
        }
        for parameter in self.tree[module].parameters.clone().into_iter().filter(|it| !given.contains(it)) {
            let (Parameter { ident, arity, .. }, span) = (&self.tree[parameter], instance.module.span);
            let name = self.tree.text(ident.name);
            let value = match self.scope.get(&ident.name) {
                Some(Symbol::Operator(target)) if self.tree.signature(target).len() == *arity => {
                    Kind::Operator(target.clone()).at(span)
                }
                Some(_) => {
                    self.error(span, format!("`{name}` takes {} in {module_name}, but not here", arguments(*arity)))
                }
                None if self.incomplete => continue,
                None => self.error(
                    span,
                    format!("nothing stands for `{name}` of {module_name}; define it, or add `WITH {name} <- …`"),
                ),
            };
            with.push(self.substitution(parameter, &value));
        }
        with.sort_unstable();
        with
    }

    fn substitution(&mut self, parameter: ParameterId, value: &Expr) -> (ParameterId, DefId) {
        let (params, body) = self.applied(value);
        let ident = Ident { span: value.span, ..self.tree[parameter].ident };
        (parameter, self.tree.define(ident, self.module, params, body, false))
    }
}
