//! Modules with their names resolved. Instances are not yet expanded, and no configuration is applied.

use super::names::{Name, Names};
pub use super::syntax::ast::{Ident, Level, Primitive};
use crate::ir::{Binder, Op};
use crate::source::Span;
use crate::value::Datum;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

macro_rules! tables {
    ($($field:ident: $id:ident => $item:ty),*) => {
        #[derive(Default)]
        pub struct Tree {
            pub names: Names,
            /// String literals, in the order that SANY would meet them.
            pub literals: Vec<Name>,
            /// From the name of what is defined twice to that of its first definition.
            pub repeats: HashMap<Span, Span>,
            $(pub $field: Vec<$item>),*
        }
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(pub u32);

            impl std::ops::Index<$id> for Tree {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.$field[id.0 as usize]
                }
            }

            impl std::ops::IndexMut<$id> for Tree {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.$field[id.0 as usize]
                }
            }

            impl Add<$item> for Tree {
                type Id = $id;

                fn add(&mut self, item: $item) -> $id {
                    self.$field.push(item);
                    $id(self.$field.len() as u32 - 1)
                }
            }
        )*
    };
}

pub trait Add<Item> {
    type Id;

    fn add(&mut self, item: Item) -> Self::Id;
}

tables! {
    modules: ModuleId => Module,
    parameters: ParameterId => Parameter,
    defs: DefId => Def,
    locals: LocalId => Local,
    instances: InstanceId => Instance
}

pub struct Module {
    pub ident: Ident,
    pub built_in: bool,
    /// Written inside another module, whose names it may use.
    pub inner: bool,
    /// Itself and all that it extends, each after what it extends.
    pub closure: Vec<ModuleId>,
    /// Its constants and variables, inherited ones first.
    pub parameters: Vec<ParameterId>,
    /// Its definitions mean the same wherever it is instantiated.
    pub closed: bool,
    /// Everything in scope at its end, bar the names of surrounding modules.
    pub entries: Vec<Entry>,
    pub index: HashMap<Name, usize>,
    pub submodules: Vec<ModuleId>,
    /// Its own, without axioms.
    pub assumptions: Vec<(Option<Name>, Expr)>,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    pub symbol: Symbol,
    pub exported: bool,
}

impl Module {
    pub fn entry(&self, name: Name) -> Option<&Entry> {
        self.index.get(&name).map(|&at| &self.entries[at])
    }
}

/// A declared constant or variable.
pub struct Parameter {
    pub ident: Ident,
    pub arity: usize,
    pub level: Level,
}

/// A formal parameter, a bound name, an `@`, or a NEW name of a proof.
pub struct Local {
    pub ident: Ident,
    pub arity: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Operator,
    /// `f[x \in S] == …`, whose body may use `f`.
    Function,
    /// A named theorem, assumption or proof step.
    Fact,
    /// A named proof step that asserts no formula, such as a CASE or a PICK.
    Directive,
}

pub struct Def {
    pub ident: Ident,
    pub module: ModuleId,
    pub role: Role,
    pub params: Vec<LocalId>,
    /// Missing between a RECURSIVE declaration and the end of the definition.
    pub body: Option<Expr>,
    pub recursive: bool,
    /// Belongs to a `Let`, a `Lambda` or a proof.
    pub nested: bool,
}

pub struct Instance {
    /// Of the instantiated module's name.
    pub span: Span,
    /// Where it is written.
    pub owner: ModuleId,
    pub module: ModuleId,
    pub params: Vec<LocalId>,
    /// What stands for each parameter of the module; sorted.
    pub with: Vec<(ParameterId, DefId)>,
}

impl Instance {
    pub fn substitute(&self, parameter: ParameterId) -> Option<DefId> {
        self.with.binary_search_by_key(&parameter, |&(replaced, _)| replaced).ok().map(|at| self.with[at].1)
    }
}

/// The instances through which a definition is reached, outermost first.
pub type Via = SmallVec<InstanceId, 2>;

/// What can be applied to arguments. Those of the instances come before a definition's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    Primitive(Primitive),
    Parameter(ParameterId),
    Local(LocalId),
    Def(Via, DefId),
}

impl From<DefId> for Ref {
    fn from(def: DefId) -> Ref {
        Ref::Def(Via::new(), def)
    }
}

impl From<Op> for Ref {
    fn from(op: Op) -> Ref {
        Ref::Primitive(Primitive::Op(op))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbol {
    Operator(Ref),
    Instance(Via),
}

pub type Expr = Rc<Node>;

pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

pub enum Kind {
    Literal(Datum),
    /// The body of a definition that is written in Rust.
    Native,
    /// The body of a built-in theorem or definition of which only the name is known.
    Unstated,
    Apply(Ref, Vec<Expr>),
    /// An operator passed as an argument.
    Operator(Ref),
    Lambda(DefId),
    Let(Rc<Scope>, Expr),
    Bind(Binder, Vec<Bound>, Expr),
    Record {
        set: bool,
        fields: Vec<(Name, Expr)>,
    },
    Except(Expr, Vec<Update>),
    Case(Vec<(Expr, Expr)>, Option<Expr>),
    Label(Name, Vec<LocalId>, Expr),
    /// `ASSUME … PROVE …`: the assumptions, then the goal.
    Sequent(Vec<Expr>),
    New(LocalId, Level, Option<Expr>),
}

impl Kind {
    pub fn at(self, span: Span) -> Expr {
        Rc::new(Node { kind: self, span })
    }
}

/// What one LET introduces.
#[derive(Default)]
pub struct Scope {
    pub items: Vec<Item>,
    pub symbols: Vec<(Name, Symbol)>,
}

/// Something whose levels are to be checked, in the order written.
pub enum Item {
    Def(DefId),
    Instance(InstanceId),
    Formula(Expr),
    Assumption(Expr),
    /// A part of a proof that must be constant if `goal` is temporal.
    Premise {
        goal: Expr,
        part: Expr,
    },
}

pub struct Bound {
    pub names: SmallVec<LocalId, 2>,
    pub tuple: bool,
    pub domain: Option<Expr>,
}

pub struct Update {
    pub path: Vec<Expr>,
    pub old: LocalId,
    pub value: Expr,
}

impl Tree {
    pub fn text(&self, name: Name) -> &str {
        &self.names[name]
    }

    /// The formal parameters of a definition as reached through instances.
    pub fn formals<'a>(&'a self, via: &'a [InstanceId], def: DefId) -> impl Iterator<Item = LocalId> + 'a {
        via.iter().flat_map(|&instance| &self[instance].params).chain(&self[def].params).copied()
    }

    /// The arity of each parameter.
    pub fn signature(&self, target: &Ref) -> SmallVec<usize, 4> {
        let arity = match *target {
            Ref::Def(ref via, def) => return self.formals(via, def).map(|formal| self[formal].arity).collect(),
            Ref::Parameter(parameter) => self[parameter].arity,
            Ref::Local(local) => self[local].arity,
            Ref::Primitive(Primitive::Bool(_) | Primitive::Booleans | Primitive::Op(Op::Strings)) => 0,
            Ref::Primitive(Primitive::Enabled)
            | Ref::Primitive(Primitive::Op(
                Op::Not
                | Op::Powerset
                | Op::Flatten
                | Op::Domain
                | Op::Prime
                | Op::Unchanged
                | Op::Always
                | Op::Eventually,
            )) => 1,
            Ref::Primitive(_) => 2,
        };
        smallvec::from_elem(0, arity)
    }

    /// Where a symbol is declared or defined.
    pub fn origin(&self, symbol: &Symbol) -> Option<Span> {
        match *symbol {
            Symbol::Operator(Ref::Primitive(_)) => None,
            Symbol::Operator(Ref::Parameter(parameter)) => Some(self[parameter].ident.span),
            Symbol::Operator(Ref::Local(local)) => Some(self[local].ident.span),
            Symbol::Operator(Ref::Def(_, def)) => Some(self[def].ident.span),
            Symbol::Instance(ref via) => via.last().map(|&instance| self[instance].span),
        }
    }

    /// What `I!name` stands for, where `via` leads to `I`.
    pub fn member(&self, via: &[InstanceId], name: Name) -> Option<Symbol> {
        self[self[*via.last()?].module].entry(name).filter(|entry| entry.exported)?.symbol.through(via)
    }

    /// Adds a plain definition.
    pub fn define(&mut self, ident: Ident, module: ModuleId, params: Vec<LocalId>, body: Expr, nested: bool) -> DefId {
        self.add(Def { ident, module, role: Role::Operator, params, body: Some(body), recursive: false, nested })
    }

    /// Adds parameters of these arities. Returns them, and the arguments that pass them on.
    pub fn fresh_params(&mut self, arities: &[usize], span: Span) -> (Vec<LocalId>, Vec<Expr>) {
        let fresh = arities.iter().enumerate().map(|(index, &arity)| {
            let name = self.names.intern(&format!("arg{}", index + 1));
            let local = self.add(Local { ident: Ident { name, span }, arity });
            let passed =
                if arity == 0 { Kind::Apply(Ref::Local(local), Vec::new()) } else { Kind::Operator(Ref::Local(local)) };
            (local, passed.at(span))
        });
        fresh.unzip()
    }
}

impl Symbol {
    /// As seen from outside these instances. Constants and variables are not seen.
    pub fn through(&self, outer: &[InstanceId]) -> Option<Symbol> {
        let joined = |inner: &Via| outer.iter().chain(inner).copied().collect();
        match self {
            Symbol::Operator(Ref::Def(inner, def)) => Some(Symbol::Operator(Ref::Def(joined(inner), *def))),
            Symbol::Instance(inner) => Some(Symbol::Instance(joined(inner))),
            Symbol::Operator(_) => None,
        }
    }
}
