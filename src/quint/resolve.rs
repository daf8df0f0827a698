//! Finds what each name means, and an order of the declarations in which each follows those that it uses.

use super::order;
use super::scopes::{self, Scope};
use super::tree::*;
use crate::source::{Diagnostic, Span};
use hashbrown::HashMap;

/// The top-level entities in that order.
pub fn resolve(tree: &mut Tree, scopes: &[Scope], errors: &mut Vec<Diagnostic>) -> Vec<EntityId> {
    let overrides = tree
        .imports
        .iter()
        .enumerate()
        .flat_map(|(id, import)| import.overrides.iter().map(move |each| (each.value, ImportId(id))));
    let instances = overrides.collect();
    let mut resolver =
        Resolver { tree, scopes, errors, instances, user: EntityId(0), locals: Vec::new(), needs: Vec::new() };
    for entity in (0..resolver.tree.entities.len()).map(EntityId) {
        if !resolver.tree[entity].is_nested {
            resolver.user = entity;
            resolver.entity(entity);
        }
    }
    let needs = resolver.needs;
    let order = order::sorted(tree.entities.len(), &needs).unwrap_or_else(|cycles| {
        errors.extend(
            cycles.iter().map(|cycle| recursion(cycle.iter().map(|&entity| &tree.entities[entity].name).collect())),
        );
        Vec::new()
    });
    let mut order: Vec<_> = order.into_iter().map(EntityId).filter(|&entity| !tree[entity].is_nested).collect();
    // A module is finished before its users, which may narrow the types of its constants and variables.
    order.sort_by_key(|&entity| tree[tree[entity].module].rank);
    order
}

fn recursion(cycle: Vec<&Ident>) -> Diagnostic {
    let error = Diagnostic::error(cycle[0].span, format!("`{}` is defined in terms of itself", cycle[0].text));
    let error = cycle
        .iter()
        .skip(1)
        .take(8)
        .fold(error, |error, name| error.with_note(name.span, format!("by way of `{}`", name.text)));
    error.with_note(None, "Quint has no recursion; use `fold` or `foldl`")
}

struct Resolver<'a> {
    tree: &'a mut Tree,
    scopes: &'a [Scope],
    errors: &'a mut Vec<Diagnostic>,
    /// The instance that each override belongs to.
    instances: HashMap<EntityId, ImportId>,
    /// The top-level entity being resolved.
    user: EntityId,
    /// Innermost last, and whether its own definition is still being resolved.
    locals: Vec<(EntityId, bool)>,
    needs: Vec<(usize, usize)>,
}

impl Resolver<'_> {
    fn entity(&mut self, id: EntityId) {
        let (annotation, body) = match self.tree[id].kind {
            EntityKind::Constant(annotation) | EntityKind::Variable(annotation) => (Some(annotation), None),
            EntityKind::Parameter => (None, None),
            EntityKind::Definition { annotation, body, .. } => (annotation, body),
            EntityKind::Type { body, .. } => (body, None),
        };
        annotation.into_iter().for_each(|annotation| self.type_expr(annotation));
        body.into_iter().for_each(|body| self.expr(body));
    }

    /// A name of the module, which must be a type or must not be one.
    fn global(&mut self, name: &Ident, is_type: bool) -> Option<Target> {
        let module = self.tree[self.user].module;
        let Some(binding) = scopes::find(self.scopes, module, &name.text) else {
            let locals = self.locals.iter().map(|&(local, _)| &self.tree[local].name.text);
            let known = self.scopes[module.0].keys().chain(self.scopes[BUILT_INS.0].keys()).chain(locals);
            let message = format!("{}`{}` is not defined", if is_type { "the type " } else { "" }, name.text);
            // Advice for every one of very many errors would take long.
            let error =
                scopes::unknown(message, name, known.take(if self.errors.len() < 100 { usize::MAX } else { 0 }));
            self.errors.push(error);
            return None;
        };
        // In `import M(N = N).*`, the value is the `N` from before the instance.
        let is_from_own_instance =
            self.instances.get(&self.user).is_some_and(|own| binding.target.path.first() == Some(own));
        let target = binding.earlier.as_ref().filter(|_| is_from_own_instance).unwrap_or(&binding.target);
        if is_type != matches!(self.tree[target.entity].kind, EntityKind::Type { .. }) {
            let problem = if is_type { "is not a type" } else { "is a type, not a value" };
            self.errors.push(Diagnostic::error(name.span, format!("`{}` {problem}", name.text)));
            return None;
        }
        self.needs.push((self.user.0, target.entity.0));
        Some(target.clone())
    }

    fn type_expr(&mut self, id: TypeId) {
        if let TypeKind::Named(text, _) = self.tree[id].kind.clone() {
            let target = self.global(&Ident { text: text.clone(), span: self.tree[id].span }, true);
            self.tree[id].kind = TypeKind::Named(text, target.map(|target| target.entity));
        }
        self.tree[id].parts.clone().into_iter().for_each(|part| self.type_expr(part));
    }

    fn bind(&mut self, local: EntityId, is_open: bool) {
        let name = &self.tree[local].name;
        if let Some(built_in) = self.scopes[BUILT_INS.0].get(&name.text) {
            self.errors.push(scopes::clash(self.tree, &name.text, name.span, built_in.target.entity));
        }
        self.locals.push((local, is_open));
    }

    fn expr(&mut self, id: ExprId) {
        let outer = self.locals.len();
        match self.tree[id].kind.clone() {
            ExprKind::Use(name, arguments) => {
                self.tree[id].target =
                    match self.locals.iter().rfind(|&&(local, _)| self.tree[local].name.text == name.text) {
                        Some(&(local, is_open)) => {
                            self.errors.extend(is_open.then(|| recursion(vec![&self.tree[local].name])));
                            Some(local.into())
                        }
                        None => self.global(&name, false),
                    };
                match arguments {
                    Some(arguments) => arguments.iter().for_each(|&argument| self.expr(argument)),
                    None => self.expand_primitive(id, name),
                }
            }
            ExprKind::Lambda(params, body) => {
                params.iter().for_each(|&param| self.bind(param, false));
                self.expr(body);
            }
            ExprKind::Let(local, body) => {
                self.bind(local, true);
                self.entity(local);
                self.locals[outer].1 = false;
                self.expr(body);
            }
            ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_) => {}
        }
        self.locals.truncate(outer);
    }

    /// Turns a built-in operator that is passed by name into a lambda that calls it.
    fn expand_primitive(&mut self, id: ExprId, name: Ident) {
        let Some(target) = self.tree[id].target.clone().filter(|_| self.tree.primitive(id).is_some()) else { return };
        let arity = match self.tree[target.entity].kind {
            EntityKind::Definition { annotation: Some(annotation), .. } => match self.tree[annotation].kind {
                TypeKind::Operator => self.tree[annotation].parts.len() - 1,
                _ => return,
            },
            _ => 2,
        };
        let (params, arguments): (Vec<_>, Vec<_>) = (0..arity).map(|_| self.parameter(name.span)).unzip();
        let call = self.tree.add(ExprKind::Use(name, Some(arguments.into())), self.tree[id].span);
        self.tree[call].target = self.tree[id].target.take();
        self.tree[id].kind = ExprKind::Lambda(params.into(), call);
    }

    /// A new parameter, and a use of it.
    fn parameter(&mut self, span: Span) -> (EntityId, ExprId) {
        let (name, module) = (Ident { text: "operand".into(), span }, self.tree[self.user].module);
        let param =
            self.tree.declare(Entity { name: name.clone(), module, is_nested: true, kind: EntityKind::Parameter });
        let mention = self.tree.add(ExprKind::Use(name, None), span);
        self.tree[mention].target = Some(param.into());
        (param, mention)
    }
}
