//! The modules of a Quint specification. All syntax but names, calls, lambdas and local definitions has become calls
//! of built-in operators.

use crate::source::Span;
use num_bigint::BigInt;
use std::sync::Arc;

pub type Text = Arc<str>;

#[derive(Clone, Debug)]
pub struct Ident {
    pub text: Text,
    pub span: Span,
}

/// Declares typed indices, and lets them index the tree.
macro_rules! indices {
    ($($id:ident in $list:ident: $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub usize);

        impl std::ops::Index<$id> for Tree {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }

        impl std::ops::IndexMut<$id> for Tree {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0]
            }
        }
    )*};
}

indices!(ExprId in exprs: Node, TypeId in types: TypeExpr, EntityId in entities: Entity);
indices!(ModuleId in modules: Module, ImportId in imports: Import);

#[derive(Default)]
pub struct Tree {
    pub exprs: Vec<Node>,
    pub types: Vec<TypeExpr>,
    pub entities: Vec<Entity>,
    pub imports: Vec<Import>,
    /// The built-in operators come first.
    pub modules: Vec<Module>,
}

pub const BUILT_INS: ModuleId = ModuleId(0);

pub struct Module {
    pub name: Ident,
    pub entities: Vec<EntityId>,
    pub imports: Vec<ImportId>,
    /// Higher than that of each module that it imports, once scopes are collected.
    pub rank: usize,
}

/// An import, an instance or an export.
pub struct Import {
    pub is_export: bool,
    pub host: ModuleId,
    pub module: Ident,
    pub selection: Selection,
    /// The file, without its extension.
    pub source: Option<Ident>,
    /// An import with overrides is an instance.
    pub overrides: Vec<Override>,
}

pub enum Selection {
    All,
    One(Ident),
    /// All, with this qualifier.
    Qualified(Ident),
}

impl Import {
    /// What an export, or the name of a variable, calls it.
    pub fn alias(&self) -> &Text {
        match &self.selection {
            Selection::Qualified(alias) => &alias.text,
            _ => &self.module.text,
        }
    }
}

pub struct Override {
    /// A definition with the name of the constant.
    pub value: EntityId,
    /// Known once names are resolved.
    pub constant: Option<EntityId>,
}

/// Whatever has a name.
pub struct Entity {
    pub name: Ident,
    pub module: ModuleId,
    pub is_nested: bool,
    pub kind: EntityKind,
}

#[derive(Clone)]
pub enum EntityKind {
    Constant(TypeId),
    Variable(TypeId),
    Parameter,
    /// With parameters, its body is a lambda. Only a built-in operator has no body.
    Definition {
        qualifier: Qualifier,
        annotation: Option<TypeId>,
        body: Option<ExprId>,
    },
    /// Without a body it is uninterpreted.
    Type {
        params: Vec<Text>,
        body: Option<TypeId>,
    },
}

impl Entity {
    pub fn qualifier(&self) -> Option<Qualifier> {
        if let EntityKind::Definition { qualifier, .. } = self.kind { Some(qualifier) } else { None }
    }

    pub fn body(&self) -> Option<ExprId> {
        if let EntityKind::Definition { body, .. } = self.kind { body } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    PureVal,
    PureDef,
    Val,
    Def,
    Invariant,
    Observation,
    Nondet,
    Action,
    Temporal,
    Run,
    Assume,
    /// The value of a constant.
    Override,
    /// Makes a variant of a sum type.
    Constructor,
    /// A Boolean on the command line, of any mode.
    Formula,
    /// A part of a pattern, or an expression on the command line, of any type and mode.
    Unchecked,
}

impl Qualifier {
    pub const KEYWORDS: [(&'static str, Qualifier); 11] = [
        ("pure val", Qualifier::PureVal),
        ("pure def", Qualifier::PureDef),
        ("val", Qualifier::Val),
        ("def", Qualifier::Def),
        ("invariant", Qualifier::Invariant),
        ("observation", Qualifier::Observation),
        ("nondet", Qualifier::Nondet),
        ("action", Qualifier::Action),
        ("temporal", Qualifier::Temporal),
        ("run", Qualifier::Run),
        ("assume", Qualifier::Assume),
    ];

    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS.iter().find(|(_, known)| *known == self).map_or("value", |(keyword, _)| keyword)
    }
}

pub struct Node {
    pub kind: ExprKind,
    pub span: Span,
    /// Of the tree below it.
    pub depth: u32,
    /// What the name of a `Use` means, once that is resolved.
    pub target: Option<Target>,
}

#[derive(Clone)]
pub enum ExprKind {
    Bool(bool),
    Int(BigInt),
    Str(Text),
    /// A name, or with arguments a call.
    Use(Ident, Option<Arc<[ExprId]>>),
    Lambda(Arc<[EntityId]>, ExprId),
    Let(EntityId, ExprId),
}

/// The instances through which something is reached, outermost first. Each has constants and variables of its own.
pub type Path = Arc<[ImportId]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub path: Path,
    pub entity: EntityId,
}

impl Target {
    /// As seen from outside the instances `outer`.
    pub fn within(&self, outer: &Path) -> Target {
        let path = if self.path.is_empty() { outer.clone() } else { [&**outer, &*self.path].concat().into() };
        Target { path, entity: self.entity }
    }
}

impl From<EntityId> for Target {
    fn from(entity: EntityId) -> Target {
        Target { entity, path: Arc::default() }
    }
}

pub struct TypeExpr {
    pub kind: TypeKind,
    pub parts: Vec<TypeId>,
    pub span: Span,
}

impl TypeExpr {
    pub fn is_unit(&self) -> bool {
        matches!(self.kind, TypeKind::Tuple) && self.parts.is_empty()
    }
}

#[derive(Clone)]
pub enum TypeKind {
    Bool,
    Int,
    Str,
    Variable(Text),
    /// Its parts are the arguments.
    Named(Text, Option<EntityId>),
    Set,
    List,
    Map,
    /// Parameters, then the result.
    Operator,
    Tuple,
    /// The name of each part, and the variable for further fields.
    Record(Vec<Text>, Option<Text>),
    /// The tag of each part.
    Sum(Vec<Text>),
}

impl Tree {
    pub fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        let id = ExprId(self.exprs.len());
        self.exprs.push(Node { kind, span, depth: 0, target: None });
        self[id].depth = 1 + self.children(id).map(|child| self[child].depth).max().unwrap_or(0);
        id
    }

    pub fn declare(&mut self, entity: Entity) -> EntityId {
        self.entities.push(entity);
        EntityId(self.entities.len() - 1)
    }

    /// The body of a local definition is among them.
    pub fn children(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        let (first, last) = match self[id].kind {
            ExprKind::Lambda(_, body) => (None, Some(body)),
            ExprKind::Let(local, body) => (self[local].body(), Some(body)),
            _ => (None, None),
        };
        first.into_iter().chain(self.arguments(id).iter().copied()).chain(last)
    }

    pub fn arguments(&self, id: ExprId) -> &[ExprId] {
        if let ExprKind::Use(_, Some(arguments)) = &self[id].kind { arguments } else { &[] }
    }

    /// The name of the operator that is used here, if it is built in and has no body.
    pub fn primitive(&self, id: ExprId) -> Option<&str> {
        let entity = &self[self[id].target.as_ref()?.entity];
        (entity.qualifier().is_some() && entity.body().is_none()).then_some(&entity.name.text)
    }

    /// With the qualifiers that its instances give it.
    pub fn qualified_name(&self, target: &Target) -> String {
        let is_qualified = |import: &&Import| matches!(import.selection, Selection::Qualified(_));
        let qualifiers =
            target.path.iter().map(|&import| &self[import]).filter(is_qualified).map(|import| &**import.alias());
        qualifiers.chain([&*self[target.entity].name.text]).collect::<Vec<_>>().join("::")
    }

    pub fn string(&self, id: ExprId) -> Option<&Text> {
        if let ExprKind::Str(text) = &self[id].kind { Some(text) } else { None }
    }

    /// The parameters of a lambda and its body. Any other expression is its own body.
    pub fn opened(&self, id: ExprId) -> (&[EntityId], ExprId) {
        if let ExprKind::Lambda(params, body) = &self[id].kind { (params, *body) } else { (&[], id) }
    }
}
