//! A specification together with its configuration.

use super::{DefId, Expr, LocalId};
use crate::source::{Sources, Span};
use std::path::PathBuf;
use std::sync::Arc;

/// Constants have become definitions, and the configuration's overrides are applied.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Of the root module.
    pub name: String,
    /// Where the root module's file lies.
    pub folder: PathBuf,
    pub sources: Sources,
    pub variables: Vec<Variable>,
    pub defs: Vec<Def>,
    pub locals: Vec<Local>,
    /// Texts in the order that strings, field names and model values take; none twice. Others follow, by text.
    pub symbols: Vec<Arc<str>>,
    /// Names of all model values.
    pub model_values: Vec<Arc<str>>,
    /// How its values are written, unless that is as in TLA+.
    pub notation: Option<Arc<dyn super::Notation>>,

    /// Constants whose definitions have no value, and the predicate that says which values they may have.
    pub open_constants: Vec<DefId>,
    pub constant_predicate: Option<Named>,
    pub assumptions: Vec<Named>,
    pub behaviour: Behaviour,
    pub invariants: Vec<Named>,
    pub properties: Vec<Named>,
    pub constraints: Vec<Named>,
    pub action_constraints: Vec<Named>,
    pub postconditions: Vec<Named>,
    pub view: Option<Named>,
    pub symmetry: Option<Named>,
    pub alias: Option<Named>,
    pub check_deadlock: bool,
}

impl Model {
    pub fn def(&self, id: DefId) -> &Def {
        &self.defs[id.0 as usize]
    }

    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Arc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Arc<str>,
    /// More than 0 for an operator parameter.
    pub arity: u32,
}

#[derive(Clone, Debug)]
pub struct Def {
    pub name: Arc<str>,
    /// The module whose text holds it.
    pub module: Arc<str>,
    /// Of the name.
    pub span: Span,
    /// Those of enclosing parameterised instances come first.
    pub params: Vec<LocalId>,
    pub body: Expr,
    /// Declared RECURSIVE. Every cycle of calls passes through such a definition.
    pub recursive: bool,
    /// Introduced by a `Let`. Any other definition uses no locals but its own.
    pub nested: bool,
}

/// A formula without free locals, and what to call it.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: Arc<str>,
    pub expr: Expr,
}

#[derive(Clone, Debug, Default)]
pub enum Behaviour {
    /// Only assumptions are checked.
    #[default]
    None,
    InitNext(Named, Named),
    Spec(Named),
}
