//! Syntax trees to the resolved [`Tree`]: scopes, arities, imports and proofs.

mod expr;
mod instance;
mod proof;
mod select;
mod unit;

use super::modules;
use super::names::{Name, suggestion};
use super::syntax::ast;
use super::tree::*;
use crate::ir::Op;
use crate::source::{Diagnostic, Span};
use crate::value::Datum;
use hashbrown::{HashMap, HashSet};

/// Searching for a suggestion costs a pass over the scope, so a flood of errors gets none.
const MAX_SUGGESTIONS: usize = 50;

const PRIMITIVES: [(&str, Primitive); 29] = [
    ("TRUE", Primitive::Bool(true)),
    ("FALSE", Primitive::Bool(false)),
    ("BOOLEAN", Primitive::Booleans),
    ("STRING", Primitive::Op(Op::Strings)),
    ("=", Primitive::Op(Op::Equal)),
    ("/=", Primitive::Op(Op::NotEqual)),
    (r"\lnot", Primitive::Op(Op::Not)),
    (r"\land", Primitive::Op(Op::And)),
    (r"\lor", Primitive::Op(Op::Or)),
    (r"\equiv", Primitive::Op(Op::Equivalent)),
    ("=>", Primitive::Op(Op::Implies)),
    (r"\in", Primitive::Op(Op::In)),
    (r"\notin", Primitive::Op(Op::NotIn)),
    (r"\subseteq", Primitive::Op(Op::SubsetEq)),
    (r"\union", Primitive::Op(Op::Union)),
    (r"\intersect", Primitive::Op(Op::Intersection)),
    (r"\", Primitive::Op(Op::Difference)),
    (r"\times", Primitive::Op(Op::Product)),
    ("SUBSET", Primitive::Op(Op::Powerset)),
    ("UNION", Primitive::Op(Op::Flatten)),
    ("DOMAIN", Primitive::Op(Op::Domain)),
    ("'", Primitive::Op(Op::Prime)),
    ("UNCHANGED", Primitive::Op(Op::Unchanged)),
    ("ENABLED", Primitive::Enabled),
    (r"\cdot", Primitive::Op(Op::Compose)),
    ("[]", Primitive::Op(Op::Always)),
    ("<>", Primitive::Op(Op::Eventually)),
    ("~>", Primitive::Op(Op::LeadsTo)),
    ("-+->", Primitive::Op(Op::WhilePlus)),
];

/// The operator of the language that has this name.
pub fn primitive(name: &str) -> Option<Symbol> {
    PRIMITIVES.iter().find(|(known, _)| *known == name).map(|&(_, it)| Symbol::Operator(Ref::Primitive(it)))
}

/// The labels of one definition or label.
#[derive(Default)]
struct Labels {
    /// Names bound since it began. A label must list exactly these.
    bound: Vec<LocalId>,
    seen: HashSet<Name>,
}

pub struct Resolver<'a> {
    pub tree: &'a mut Tree,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    /// The modules of other files.
    files: &'a HashMap<Name, ModuleId>,
    built_in: bool,
    module: ModuleId,
    scope: HashMap<Name, Symbol>,
    /// Each binding made in `scope`, and the one that it hid.
    trail: Vec<(Name, Option<Symbol>)>,
    submodules: Vec<ModuleId>,
    /// For the innermost module or LET.
    items: Vec<Item>,
    /// Declared RECURSIVE in the innermost module or LET, and not yet defined.
    undefined: HashSet<DefId>,
    nested: bool,
    in_proof: bool,
    /// What `@` stands for.
    old: Option<LocalId>,
    labels: Option<Labels>,
    /// After a NEW in an ASSUME/PROVE that is itself an assumption.
    under_inner_new: bool,
    /// A module is missing, so unknown names are no news.
    incomplete: bool,
    /// If present, unknown names are model values, and are listed here.
    model_values: Option<Vec<Name>>,
}

impl<'a> Resolver<'a> {
    pub fn new(tree: &'a mut Tree, files: &'a HashMap<Name, ModuleId>, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let primitives = PRIMITIVES.map(|(name, it)| (tree.names.intern(name), Symbol::Operator(Ref::Primitive(it))));
        Resolver {
            tree,
            diagnostics,
            files,
            built_in: false,
            module: ModuleId(0),
            scope: primitives.into_iter().collect(),
            trail: Vec::new(),
            submodules: Vec::new(),
            items: Vec::new(),
            undefined: HashSet::new(),
            nested: false,
            in_proof: false,
            old: None,
            labels: None,
            under_inner_new: false,
            incomplete: false,
            model_values: None,
        }
    }

    /// Resolves the module of a file. Also returns what is to be level-checked.
    pub fn file(mut self, module: &ast::Module, built_in: bool) -> (ModuleId, Vec<Item>) {
        self.built_in = built_in;
        (self.module(module, false), self.items)
    }

    /// Prepares for expressions outside any module. They see all of `root`, and where it is silent, the `others`.
    pub fn enter(&mut self, root: ModuleId, others: &[ModuleId]) {
        self.module = root;
        for &module in [root].iter().chain(others) {
            for entry in self.tree[module].entries.iter().filter(|entry| entry.exported || module == root) {
                self.scope.entry(entry.name).or_insert_with(|| entry.symbol.clone());
            }
        }
        // Such an expression has no earlier parts for bound names to be confused with.
        self.in_proof = true;
    }

    /// From now on, a name is a model value if it is unknown, or is that of the constant being given a value.
    pub fn allow_model_values(&mut self, constant: Name) {
        self.model_values = Some(Vec::new());
        self.scope.remove(&constant);
    }

    /// What is to be level-checked, and the model values met.
    pub fn finish(self) -> (Vec<Item>, Vec<Name>) {
        (self.items, self.model_values.unwrap_or_default())
    }

    /// Reports an error, and returns something to stand in the place of the faulty expression.
    fn report(&mut self, error: Diagnostic, span: Span) -> Expr {
        self.diagnostics.push(error);
        placeholder(span)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(span, message), span)
    }

    fn unknown(&mut self, ident: Ident) -> Expr {
        if self.incomplete {
            return placeholder(ident.span);
        }
        let name = self.tree.text(ident.name);
        let mut error = Diagnostic::error(ident.span, format!("`{name}` is not defined"));
        if self.diagnostics.len() < MAX_SUGGESTIONS {
            let advice =
                modules::defining(name).map(|module| format!("it is defined in {module}; add that to EXTENDS"));
            let advice = advice.or_else(|| suggestion(name, self.scope.keys().map(|&name| self.tree.text(name))));
            error.notes.extend(advice.map(|advice| (None, advice)));
        }
        self.report(error, ident.span)
    }

    fn bind(&mut self, name: Name, symbol: Symbol) {
        self.trail.push((name, self.scope.insert(name, symbol)));
    }

    fn unbind_to(&mut self, length: usize) {
        for (name, hidden) in self.trail.drain(length..).rev() {
            match hidden {
                Some(symbol) => self.scope.insert(name, symbol),
                None => self.scope.remove(&name),
            };
        }
    }

    /// Runs `resolve`, then forgets the names that it bound.
    fn scoped<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let (bindings, bound) = (self.trail.len(), self.labels.as_ref().map_or(0, |labels| labels.bound.len()));
        let resolved = resolve(self);
        self.unbind_to(bindings);
        if let Some(labels) = &mut self.labels {
            labels.bound.truncate(bound);
        }
        resolved
    }

    /// Runs `resolve` on a body that has labels of its own.
    fn with_own_labels<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.labels.replace(Labels::default());
        let resolved = resolve(self);
        self.labels = outer;
        resolved
    }

    /// Reports that `ident` is taken, if it is.
    fn require_unused(&mut self, ident: Ident) {
        let Some(earlier) = self.scope.get(&ident.name).filter(|_| !self.in_proof) else { return };
        let name = self.tree.text(ident.name);
        self.diagnostics.push(match self.tree.origin(earlier) {
            Some(origin) => Diagnostic::error(ident.span, format!("`{name}` is already defined or declared"))
                .with_note(origin, "the first one is here"),
            None => Diagnostic::error(ident.span, format!("`{name}` is part of TLA+, and cannot be redefined")),
        });
    }

    fn declare_local(&mut self, ident: Ident, arity: usize) -> LocalId {
        self.require_unused(ident);
        let local = self.tree.add(Local { ident, arity });
        self.bind(ident.name, Symbol::Operator(Ref::Local(local)));
        local
    }

    fn declare_params(&mut self, params: &[ast::Declaration]) -> Vec<LocalId> {
        params.iter().map(|param| self.declare_local(param.ident, param.arity)).collect()
    }

    /// Binds a name of the current module, LET or proof.
    fn introduce(&mut self, name: Name, symbol: Symbol, exported: bool) {
        if !self.nested {
            let module = &mut self.tree[self.module];
            module.index.insert(name, module.entries.len());
            module.entries.push(Entry { name, symbol: symbol.clone(), exported });
        }
        self.bind(name, symbol);
    }

    fn export(&mut self, name: Name, exported: bool) {
        let module = &mut self.tree[self.module];
        if let Some(&at) = module.index.get(&name).filter(|_| !self.nested) {
            module.entries[at].exported = exported;
        }
    }
}

fn placeholder(span: Span) -> Expr {
    Kind::Literal(Datum::Bool(true)).at(span)
}
