//! Rewrites the user's expressions: a variable gets its name in the translation, a prime once the step has assigned
//! it, and a subscript if each process has its own.

use super::layout::{Doc, row};
use super::names::VariableId;
use super::program::Program;
use super::syntax::*;
use super::token::Kind;
use std::collections::BTreeSet;

pub type Changed = BTreeSet<VariableId>;

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub struct Context<'t, 'a> {
    pub program: &'t Program<'t, 'a>,
    /// Whose variables the names mean.
    pub routine: usize,
    /// In a single process, its identifier. Elsewhere `self` is a parameter.
    pub process: Option<&'t Expr<'a>>,
    /// The name `self` means something that the user declared.
    pub self_is_shadowed: bool,
}

/// The expression as it stands.
pub fn verbatim<'t>(expr: &Expr<'t>) -> Doc<'t> {
    Doc::Source(expr.0.iter().map(|term| (term.token, None)).collect())
}

/// Wraps the text of `expr` in parentheses, unless all its operators bind more tightly than `=`.
pub fn operand<'t>(expr: &Expr, doc: Doc<'t>) -> Doc<'t> {
    let mut depth = 0;
    let is_tight = expr.0.iter().all(|Term { token, .. }| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        let is_tight_operator = matches!(token.text, "." | ".." | "+" | "-" | "*" | "%" | "\\o" | "\\cup" | "\\");
        depth > 0 || token.ends_operand() || is_tight_operator
    });
    if is_tight { doc } else { row!["(", doc, ")"] }
}

/// Whether the expression introduces a name `self` of its own.
fn binds_self(expr: &Expr) -> bool {
    // For each open bracket: whether a name that comes next, before `\in`, is being bound.
    let mut binding = vec![false];
    expr.0.iter().enumerate().any(|(index, Term { token, .. })| {
        let (before, after) = (expr.text(index.wrapping_sub(1)), expr.text(index + 1));
        let innermost = binding.len() - 1;
        match token.text {
            "self" => {
                let is_listed = binding[innermost] && matches!(before, "," | ":") && after == "\\in";
                let is_first = index > 0 && expr.0[index - 1].token.is_quantifier() || before == "LAMBDA";
                return is_listed || is_first || after == "==" || matches!(before, "[" | "{") && after == "\\in";
            }
            ":" => binding[innermost] = !binding[innermost],
            "|->" => binding[innermost] = false,
            "\\in" if matches!(expr.text(index.wrapping_sub(2)), "[" | "{") => binding[innermost] = true,
            _ if token.is_quantifier() => binding[innermost] = true,
            _ if token.opens() => binding.push(false),
            _ if token.closes() && innermost > 0 => _ = binding.pop(),
            _ => {}
        }
        false
    })
}

impl<'t, 'a> Context<'t, 'a> {
    pub fn new(program: &'t Program<'t, 'a>, routine: usize) -> Self {
        let id = program.algorithm.routines[routine].process_id();
        let process = id.filter(|id| !id.from_set).map(|id| &id.value);
        Context { program, routine, process, self_is_shadowed: program.self_is_declared }
    }

    /// The identifier of the process that takes the step.
    pub fn process_id(&self) -> Doc<'t> {
        self.program.budget.charge(self.process.map_or(1, |id| id.0.len()));
        match self.process {
            Some(id) if !self.program.budget.is_spent() => verbatim(id),
            _ => "self".into(),
        }
    }

    /// `[self]`, if the variable needs it.
    pub fn subscript(&self, variable: VariableId) -> Option<Doc<'t>> {
        self.program.names.variables[variable].per_process.then(|| row!["[", self.process_id(), "]"])
    }

    /// The variable's value before the step, for the process that takes it.
    pub fn current(&self, variable: VariableId) -> Doc<'t> {
        let name = self.program.names.variables[variable].name.as_str();
        Doc::Row([name.into()].into_iter().chain(self.subscript(variable)).collect())
    }

    pub fn expression(&self, expr: &Expr<'a>, changed: &Changed) -> Doc<'t> {
        self.program.budget.charge(expr.0.len());
        if self.program.budget.is_spent() {
            return "".into();
        }
        let own_id = self.process.filter(|_| !self.self_is_shadowed && !binds_self(expr));
        let terms = expr.0.iter().enumerate().map(|(index, Term { token, argument })| {
            let replacement = match (argument, expr.reference(index), own_id) {
                (Some(argument), ..) => Some(row!["(", self.expression(argument, changed), ")"]),
                (_, Some("self"), Some(id)) if id.0.len() == 1 => Some(self.process_id()),
                (_, Some("self"), Some(_)) => Some(row!["(", self.process_id(), ")"]),
                (_, Some(name), _) => self.variable(name, changed),
                _ => None,
            };
            (*token, replacement)
        });
        Doc::Source(terms.collect())
    }

    fn variable(&self, name: &str, changed: &Changed) -> Option<Doc<'t>> {
        let names = &self.program.names;
        let variable = names.resolve(self.routine, name)?;
        let mut parts = vec![names.variables[variable].name.as_str().into()];
        parts.extend(changed.contains(&variable).then(|| "'".into()));
        // Users write the subscripts of `pc` and `stack` themselves.
        if variable >= names.global_count {
            parts.extend(self.subscript(variable));
        }
        Some(Doc::Row(parts))
    }

    /// Whether the expression's value can differ between processes.
    pub fn depends_on_process(&self, expr: &Expr) -> bool {
        let names = &self.program.names;
        let is_own = |name| names.resolve(self.routine, name).is_some_and(|id| names.variables[id].per_process);
        let mut words = expr.0.iter().map(|term| term.token).filter(|token| token.kind == Kind::Word);
        words.any(|word| word.text == "self" || is_own(word.text))
    }
}
