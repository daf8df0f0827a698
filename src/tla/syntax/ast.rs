//! Syntax trees.

use crate::ir::{Binder, Op};
use crate::source::Span;
use crate::tla::names::Name;
use num_bigint::BigInt;

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Constant,
    State,
    Action,
    Temporal,
}

#[derive(Debug)]
pub struct Module {
    pub name: Ident,
    pub extends: Vec<Ident>,
    pub units: Vec<Unit>,
}

/// `x`, `F(_, _)` or `_ + _`.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub ident: Ident,
    pub arity: usize,
}

#[derive(Debug)]
pub enum Unit {
    /// Constants, or at state level variables.
    Declare(Level, Vec<Declaration>),
    Recursive(Vec<Declaration>),
    Define(Definition),
    Instance(Instance),
    Assume {
        name: Option<Ident>,
        body: Expr,
        axiom: bool,
    },
    Theorem {
        name: Option<Ident>,
        body: Expr,
        proof: Option<Proof>,
    },
    Use(Citation),
    Module(Module),
}

#[derive(Debug)]
pub struct Definition {
    pub local: bool,
    pub ident: Ident,
    pub params: Vec<Declaration>,
    /// Of a function definition, `f[x \in S] == …`.
    pub bounds: Vec<Bounds>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Instance {
    pub local: bool,
    pub name: Option<Ident>,
    pub params: Vec<Declaration>,
    pub module: Ident,
    pub with: Vec<(Ident, Expr)>,
}

/// What follows BY, USE or HIDE.
#[derive(Debug)]
pub struct Citation {
    pub span: Span,
    pub hide: bool,
    pub facts: Vec<Expr>,
    pub definitions: Vec<Expr>,
}

#[derive(Debug)]
pub enum Proof {
    /// OBVIOUS or OMITTED.
    Bare,
    By(Citation),
    Steps(Vec<Step>),
}

#[derive(Debug)]
pub struct Step {
    pub span: Span,
    pub name: Option<Name>,
    /// Its level is written as `*` or `+`.
    pub implicit: bool,
    pub kind: StepKind,
    pub proof: Option<Proof>,
}

#[derive(Debug)]
pub enum StepKind {
    Units(Vec<Unit>),
    Assert(Expr),
    Suffices(Expr),
    Case(Expr),
    /// HAVE or WITNESS.
    Supply(Vec<Expr>),
    Take(Vec<Bounds>),
    Pick(Vec<Bounds>, Expr),
    Qed,
}

/// An operator of the language itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Op(Op),
    /// `a /\ b /\ c` or `a \/ b \/ c`: held flat, though a selector sees it nested to the left.
    Chain(Op),
    Enabled,
    /// Subscript, then action.
    Fairness {
        strong: bool,
    },
    Bool(bool),
    Booleans,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Number(BigInt),
    Decimal(String),
    Text(Name),
    /// The `a` of `r.a`.
    Field(Name),
    /// A name or operator symbol with its arguments, and whatever follows each `!`.
    Path(Vec<Segment>),
    Parenthesised(Box<Expr>),
    Primitive(Primitive, Vec<Expr>),
    Bind(Binder, Vec<Bounds>, Box<Expr>),
    Record {
        set: bool,
        fields: Vec<(Ident, Expr)>,
    },
    Except(Box<Expr>, Vec<(Vec<Expr>, Expr)>),
    At,
    Case(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Let(Vec<Unit>, Box<Expr>),
    Lambda(Vec<Ident>, Box<Expr>),
    Label(Ident, Vec<Ident>, Box<Expr>),
    /// `ASSUME … PROVE …`: the assumptions, then the goal.
    Sequent(Vec<Expr>),
    New(Level, Declaration, Option<Box<Expr>>),
}

#[derive(Debug)]
pub struct Segment {
    pub selector: Selector,
    pub span: Span,
    pub args: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    Name(Name),
    /// From 1; `<<` is the first.
    Operand(usize),
    /// `>>`
    Right,
    /// `@` or `(a, b)`: the body of a binder.
    Body,
    /// `:`
    Whole,
}

/// `x, y \in S` or `<<x, y>> \in S`.
#[derive(Debug)]
pub struct Bounds {
    pub names: Vec<Ident>,
    pub tuple: bool,
    pub domain: Option<Expr>,
}

impl Expr {
    /// The name, if this is nothing more.
    pub fn as_ident(&self) -> Option<Ident> {
        self.as_application().filter(|(_, args)| args.is_empty()).map(|(ident, _)| ident)
    }

    /// The name or symbol and its arguments, if there is no `!`.
    pub fn as_application(&self) -> Option<(Ident, &[Expr])> {
        let Kind::Path(path) = &self.kind else { return None };
        let [Segment { selector: Selector::Name(name), span, args }] = &path[..] else { return None };
        Some((Ident { name: *name, span: *span }, args))
    }
}
