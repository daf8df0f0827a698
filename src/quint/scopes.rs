//! The names that each module declares, imports and exports.

use super::order;
use super::tree::*;
use crate::source::{Diagnostic, Span};
use crate::tla::suggestion;
use hashbrown::HashMap;

/// Qualified exports can double the names at each level.
const MAX_NAMES: usize = 2_000_000;

#[derive(Clone)]
pub struct Binding {
    pub target: Target,
    /// What the name meant before an instance of the same module took it over.
    pub earlier: Option<Target>,
    /// Importers of the module see it.
    is_exported: bool,
}

pub type Scope = HashMap<Text, Binding>;

/// A scope for each module.
pub fn collect(tree: &mut Tree, errors: &mut Vec<Diagnostic>) -> Option<Vec<Scope>> {
    let scopes = vec![Scope::new(); tree.modules.len()];
    let mut collector = Collector { tree, errors, scopes, modules: HashMap::new(), room: MAX_NAMES };
    for (rank, module) in [BUILT_INS].into_iter().chain(collector.order()?).enumerate() {
        collector.tree[module].rank = rank;
        collector.module(module)?;
    }
    Some(collector.scopes)
}

/// Looks among the built-in operators too. Some of those are only for their own use.
pub fn find<'s>(scopes: &'s [Scope], module: ModuleId, name: &str) -> Option<&'s Binding> {
    scopes[module.0].get(name).or_else(|| scopes[BUILT_INS.0].get(name).filter(|_| !name.starts_with("ir::")))
}

pub fn unknown<'a>(message: String, name: &Ident, known: impl IntoIterator<Item = &'a Text>) -> Diagnostic {
    let mut error = Diagnostic::error(name.span, message);
    error.notes.extend(suggestion(&name.text, known.into_iter().map(|text| &**text)).map(|advice| (None, advice)));
    error
}

struct Collector<'a> {
    tree: &'a mut Tree,
    errors: &'a mut Vec<Diagnostic>,
    scopes: Vec<Scope>,
    modules: HashMap<Text, ModuleId>,
    room: usize,
}

impl Collector<'_> {
    /// Each module after those that it imports.
    fn order(&mut self) -> Option<Vec<ModuleId>> {
        let known_errors = self.errors.len();
        for (number, Module { name, .. }) in self.tree.modules.iter().enumerate().skip(1) {
            if let Some(other) = self.modules.insert(name.text.clone(), ModuleId(number)) {
                let error = Diagnostic::error(name.span, format!("there are two modules named `{}`", name.text));
                self.errors.push(error.with_note(self.tree[other].name.span, "the other one"));
            }
        }
        let mut needs = Vec::new();
        for import in &self.tree.imports {
            let is_alias =
                |&other: &ImportId| !self.tree[other].is_export && *self.tree[other].alias() == import.module.text;
            match self.modules.get(&import.module.text) {
                _ if import.is_export && self.tree[import.host].imports.iter().any(is_alias) => {}
                Some(module) => needs.push((import.host.0, module.0)),
                None => {
                    let message = format!("there is no module `{}`", import.module.text);
                    self.errors.push(unknown(message, &import.module, self.modules.keys()));
                }
            }
        }
        let order = order::sorted(self.tree.modules.len(), &needs).unwrap_or_else(|cycles| {
            for cycle in cycles {
                let names: Vec<_> = cycle.iter().map(|&module| &*self.tree.modules[module].name.text).collect();
                let closes = |import: &&Import| import.host.0 == cycle[0] && names.contains(&&*import.module.text);
                let span = self.tree.imports.iter().find(closes).map(|import| import.module.span);
                self.errors.push(Diagnostic::error(span, format!("the imports of {} form a cycle", names.join(", "))));
            }
            Vec::new()
        });
        (self.errors.len() == known_errors)
            .then(|| order.into_iter().filter(|&module| module != 0).map(ModuleId).collect())
    }

    fn module(&mut self, module: ModuleId) -> Option<()> {
        let (mut imports, mut aliases) = (self.tree[module].imports.clone(), HashMap::new());
        imports.sort_by_key(|&import| self.tree[import].is_export);
        for id in imports {
            let import = &self.tree[id];
            let known = aliases.get(&import.module.text).filter(|_| import.is_export).cloned();
            let instance = if import.overrides.is_empty() { Path::default() } else { [id].into() };
            let (source, path) = known.unwrap_or_else(|| (self.modules[&import.module.text], instance));
            if !import.is_export {
                aliases.insert(import.alias().clone(), (source, path.clone()));
            }
            self.connect_overrides(id, source);
            self.import(id, source, &path)?;
        }
        for entity in self.tree[module].entities.clone() {
            let Ident { text, span } = self.tree[entity].name.clone();
            if &*text != "_" {
                self.add(module, text, Binding { target: entity.into(), earlier: None, is_exported: true }, span);
            }
        }
        Some(())
    }

    fn connect_overrides(&mut self, instance: ImportId, source: ModuleId) {
        for index in 0..self.tree[instance].overrides.len() {
            let (name, scope) = (&self.tree[self.tree[instance].overrides[index].value].name, &self.scopes[source.0]);
            let is_constant = |&entity: &EntityId| matches!(self.tree[entity].kind, EntityKind::Constant(_));
            let constant = scope.get(&name.text).map(|binding| binding.target.entity).filter(is_constant);
            if constant.is_none() {
                let message = format!("`{}` is not a constant of `{}`", name.text, self.tree[source].name.text);
                self.errors.push(unknown(message, name, scope.keys()));
            }
            self.tree[instance].overrides[index].constant = constant;
        }
    }

    fn import(&mut self, id: ImportId, source: ModuleId, path: &Path) -> Option<()> {
        let (import, scope) = (&self.tree[id], &self.scopes[source.0]);
        let (host, span, is_exported) = (import.host, import.module.span, import.is_export);
        let is_visible = |(_, binding): &(&Text, &Binding)| {
            binding.is_exported || matches!(self.tree[binding.target.entity].kind, EntityKind::Constant(_))
        };
        let select = |(name, binding): (&Text, &Binding)| {
            let name = match &import.selection {
                Selection::All => name.clone(),
                Selection::One(wanted) => (wanted.text == *name).then(|| name.clone())?,
                Selection::Qualified(qualifier) => format!("{}::{name}", qualifier.text).into(),
            };
            Some((name, Binding { target: binding.target.within(path), earlier: None, is_exported }))
        };
        let mut selected: Vec<_> = scope.iter().filter(is_visible).filter_map(select).collect();
        selected.sort_by(|a, b| a.0.cmp(&b.0));
        if let (Selection::One(wanted), []) = (&import.selection, &selected[..]) {
            let message = format!("`{}` exports nothing named `{}`", import.module.text, wanted.text);
            self.errors.push(unknown(message, wanted, scope.keys()));
        }
        let Some(room) = self.room.checked_sub(selected.len()) else {
            self.errors.push(Diagnostic::error(span, format!("the modules import more than {MAX_NAMES} names in all")));
            return None;
        };
        self.room = room;
        selected.into_iter().for_each(|(name, binding)| self.add(host, name, binding, span));
        Some(())
    }

    fn add(&mut self, module: ModuleId, name: Text, mut binding: Binding, span: Span) {
        match find(&self.scopes, module, &name) {
            Some(old) if old.target.entity == binding.target.entity => {
                binding.is_exported |= old.is_exported;
                binding.earlier =
                    if old.target == binding.target { old.earlier.clone() } else { Some(old.target.clone()) };
            }
            Some(old) => return self.errors.push(clash(self.tree, &name, span, old.target.entity)),
            None => {}
        }
        self.scopes[module.0].insert(name, binding);
    }
}

pub fn clash(tree: &Tree, name: &str, span: Span, other: EntityId) -> Diagnostic {
    match tree[other].module {
        BUILT_INS => Diagnostic::error(span, format!("`{name}` is built in, and cannot be redefined")),
        _ => Diagnostic::error(span, format!("`{name}` is already defined"))
            .with_note(tree[other].name.span, "the other definition"),
    }
}
