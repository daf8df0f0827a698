//! The syntax tree of an algorithm, the same for both syntaxes.

use super::token::{Kind, Token};
use crate::source::Span;

/// How deep statements, and macro arguments within each other, may nest. Every pass recurses over them.
pub const MAX_NESTING: usize = 200;

/// A TLA+ expression, as tokens. Never empty.
#[derive(Clone, Debug)]
pub struct Expr<'a>(pub Vec<Term<'a>>);

#[derive(Clone, Debug)]
pub struct Term<'a> {
    pub token: Token<'a>,
    /// Where the token is a macro's parameter: the argument, to be written in parentheses in its place.
    pub argument: Option<Expr<'a>>,
}

impl<'a> Expr<'a> {
    pub fn from_tokens(tokens: &[Token<'a>]) -> Self {
        Expr(tokens.iter().map(|&token| Term { token, argument: None }).collect())
    }

    /// The token, if the expression is no more than that.
    pub fn single(&self) -> Option<Token<'a>> {
        match self.0.as_slice() {
            [Term { token, argument: None }] => Some(*token),
            _ => None,
        }
    }

    /// The text at `index`, or none outside the expression.
    pub fn text(&self, index: usize) -> &'a str {
        self.0.get(index).map_or("", |term| term.token.text)
    }

    /// The word at `index`, unless it names a record's field or an instance's definition.
    pub fn reference(&self, index: usize) -> Option<&'a str> {
        let Term { token, argument } = &self.0[index];
        let is_field = match self.text(index.wrapping_sub(1)) {
            "." | "!" => true,
            "[" | "," => matches!(self.text(index + 1), ":" | "|->"),
            _ => false,
        };
        (token.kind == Kind::Word && argument.is_none() && !is_field).then_some(token.text)
    }
}

/// `= value` or `\in value`.
#[derive(Clone, Debug)]
pub struct Choice<'a> {
    pub from_set: bool,
    pub value: Expr<'a>,
}

#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    pub name: Token<'a>,
    pub initial: Option<Choice<'a>>,
}

#[derive(Clone, Debug)]
pub struct Assignment<'a> {
    pub variable: Token<'a>,
    /// Subscripts and fields. Macros make several pieces of them.
    pub path: Vec<Expr<'a>>,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fairness {
    Unfair,
    Weak,
    Strong,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub span: Span,
    /// `Strong` for `:+`, `Unfair` for `:-`.
    pub fairness: Option<Fairness>,
}

pub type Block<'a> = Vec<Statement<'a>>;

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub label: Option<Label>,
    pub first: Token<'a>,
    /// The outermost macro call that put the statement here.
    pub macro_call: Option<Token<'a>>,
    pub command: Command<'a>,
}

/// What follows a call in the same step.
#[derive(Clone, Copy, Debug)]
pub enum AfterCall<'a> {
    Continue,
    Return,
    Goto(Token<'a>),
}

#[derive(Clone, Debug)]
pub enum Command<'a> {
    Assign(Vec<Assignment<'a>>),
    If(Expr<'a>, [Block<'a>; 2]),
    Either(Vec<Block<'a>>),
    While(Expr<'a>, Block<'a>),
    With(Token<'a>, Choice<'a>, Block<'a>),
    Await(Expr<'a>),
    Print(Expr<'a>),
    Assert(Expr<'a>),
    Skip,
    Call(Token<'a>, Vec<Expr<'a>>, AfterCall<'a>),
    Return,
    Goto(Token<'a>),
    /// Named by the statement's first token. None is left after expansion.
    Macro(Vec<Expr<'a>>),
}

impl<'a> Statement<'a> {
    pub fn blocks(&self) -> &[Block<'a>] {
        match &self.command {
            Command::If(_, branches) => branches,
            Command::Either(branches) => branches,
            Command::While(_, body) | Command::With(_, _, body) => std::slice::from_ref(body),
            _ => &[],
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Block<'a>] {
        match &mut self.command {
            Command::If(_, branches) => branches,
            Command::Either(branches) => branches,
            Command::While(_, body) | Command::With(_, _, body) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    pub fn goto_target(&self) -> Option<Token<'a>> {
        match self.command {
            Command::Goto(target) | Command::Call(_, _, AfterCall::Goto(target)) => Some(target),
            _ => None,
        }
    }

    pub fn returns(&self) -> bool {
        matches!(self.command, Command::Return | Command::Call(_, _, AfterCall::Return))
    }

    /// Whether the statement may set `pc` itself: it is or holds a jump, or holds a label.
    pub fn transfers_control(&self) -> bool {
        matches!(self.command, Command::Goto(_) | Command::Call(..) | Command::Return | Command::While(..))
            || self.blocks().iter().flatten().any(|inner| inner.label.is_some() || inner.transfers_control())
    }
}

/// The statements of a block at every depth, in the order of the text.
pub fn all_statements<'t, 'a>(block: &'t [Statement<'a>]) -> impl Iterator<Item = &'t Statement<'a>> {
    let mut pending: Vec<_> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let statement = pending.pop()?;
        pending.extend(statement.blocks().iter().flatten().rev());
        Some(statement)
    })
}

#[derive(Debug)]
pub struct Macro<'a> {
    pub name: Token<'a>,
    pub parameters: Vec<Token<'a>>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub enum Role<'a> {
    Procedure,
    Process {
        id: Choice<'a>,
        fairness: Fairness,
    },
    /// The body of an algorithm without processes.
    Main,
}

#[derive(Debug)]
pub struct Routine<'a> {
    pub role: Role<'a>,
    pub name: Token<'a>,
    pub parameters: Vec<Declaration<'a>>,
    pub locals: Vec<Declaration<'a>>,
    pub body: Block<'a>,
}

impl<'a> Routine<'a> {
    pub fn is_procedure(&self) -> bool {
        matches!(self.role, Role::Procedure)
    }

    pub fn process_id(&self) -> Option<&Choice<'a>> {
        match &self.role {
            Role::Process { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration<'a>> {
        self.parameters.iter().chain(&self.locals)
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        all_statements(&self.body).filter_map(|statement| statement.label.as_ref())
    }
}

#[derive(Debug)]
pub struct Algorithm<'a> {
    /// Begun with `--fair algorithm`.
    pub fair: bool,
    pub globals: Vec<Declaration<'a>>,
    pub definitions: Option<Expr<'a>>,
    pub macros: Vec<Macro<'a>>,
    /// The procedures, then either the processes or the main body.
    pub routines: Vec<Routine<'a>>,
}

impl<'a> Algorithm<'a> {
    pub fn has_processes(&self) -> bool {
        self.routines.last().is_some_and(|routine| routine.process_id().is_some())
    }

    pub fn procedure_count(&self) -> usize {
        self.routines.partition_point(Routine::is_procedure)
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement<'a>> {
        self.routines.iter().flat_map(|routine| all_statements(&routine.body))
    }
}
