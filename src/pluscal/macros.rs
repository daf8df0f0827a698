//! Replaces macro calls by the macros' bodies.
//!
//! A macro's own calls are expanded where it is defined. So it can call only earlier macros, and its parameters also
//! replace the free names of those.

use super::syntax::*;
use super::token::Token;
use super::{Budget, Result, too_deep};
use crate::source::Diagnostic;
use std::collections::HashMap;

pub fn expand(algorithm: &mut Algorithm, budget: &Budget) -> Result<()> {
    let mut expander = Expander { macros: HashMap::new(), budget };
    for mut definition in std::mem::take(&mut algorithm.macros) {
        if let Some(label) = all_statements(&definition.body).find_map(|statement| statement.label.as_ref()) {
            return Err(Diagnostic::error(label.span, "a macro cannot contain a label"));
        }
        expander.block(&mut definition.body, 0)?;
        let name = definition.name;
        if let Some(earlier) = expander.macros.insert(name.text, definition) {
            return Err(super::defined_twice("macro", name.text, name.span, earlier.name.span));
        }
    }
    algorithm.routines.iter_mut().try_for_each(|routine| expander.block(&mut routine.body, 0))
}

struct Expander<'a, 'b> {
    macros: HashMap<&'a str, Macro<'a>>,
    budget: &'b Budget,
}

impl<'a> Expander<'a, '_> {
    fn block(&mut self, block: &mut Block<'a>, depth: usize) -> Result<()> {
        for mut statement in std::mem::take(block) {
            let Command::Macro(arguments) = &statement.command else {
                statement.blocks_mut().iter_mut().try_for_each(|inner| self.block(inner, depth + 1))?;
                block.push(statement);
                continue;
            };
            let call = statement.first;
            let Some(definition) = self.macros.get(call.text) else {
                let message = format!("no macro `{}` is defined before this point", call.text);
                return Err(Diagnostic::error(call.span, message).with_note(None, "a procedure needs the word `call`"));
            };
            super::check_arity(call, definition.parameters.len(), arguments.len())?;
            let arguments = definition.parameters.iter().map(|parameter| parameter.text).zip(arguments).collect();
            let mut body = definition.body.clone();
            Substitution { call, arguments, budget: self.budget }.block(&mut body, depth)?;
            body[0].label = statement.label;
            block.append(&mut body);
        }
        Ok(())
    }
}

struct Substitution<'a, 'b> {
    call: Token<'a>,
    arguments: HashMap<&'a str, &'b Expr<'a>>,
    budget: &'b Budget,
}

impl<'a> Substitution<'a, '_> {
    fn block(&mut self, block: &mut Block<'a>, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(too_deep(self.call.span));
        }
        for statement in block {
            self.budget.spend(size_of::<Statement>() / size_of::<Term>(), self.call.span)?;
            statement.macro_call = Some(self.call);
            match &mut statement.command {
                Command::Assign(assignments) => assignments.iter_mut().try_for_each(|each| self.assignment(each))?,
                Command::If(expr, _)
                | Command::While(expr, _)
                | Command::With(_, Choice { value: expr, .. }, _)
                | Command::Await(expr)
                | Command::Print(expr)
                | Command::Assert(expr) => self.expression(expr, 0)?,
                Command::Call(_, arguments, _) | Command::Macro(arguments) => {
                    arguments.iter_mut().try_for_each(|argument| self.expression(argument, 0))?;
                }
                Command::Either(_) | Command::Skip | Command::Return | Command::Goto(_) => {}
            }
            statement.blocks_mut().iter_mut().try_for_each(|inner| self.block(inner, depth + 1))?;
        }
        Ok(())
    }

    fn assignment(&mut self, assignment: &mut Assignment<'a>) -> Result<()> {
        self.expression(&mut assignment.value, 0)?;
        assignment.path.iter_mut().try_for_each(|piece| self.expression(piece, 0))?;
        let Some(argument) = self.arguments.get(assignment.variable.text) else { return Ok(()) };
        let (variable, path) = (argument.0[0].token, &argument.0[1..]);
        if !variable.is_name() || !matches!(argument.text(1), "" | "[" | ".") {
            let error = Diagnostic::error(variable.span, "this argument must be a variable, or a part of one");
            return Err(error.with_note(assignment.variable.span, "the macro assigns to it here"));
        }
        assignment.variable = variable;
        if !path.is_empty() {
            assignment.path.insert(0, Expr(path.to_vec()));
        }
        self.budget.spend(path.len(), self.call.span)
    }

    fn expression(&mut self, expr: &mut Expr<'a>, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(too_deep(self.call.span));
        }
        self.budget.spend(expr.0.len(), self.call.span)?;
        for index in 0..expr.0.len() {
            if let Some(inner) = &mut expr.0[index].argument {
                self.expression(inner, depth + 1)?;
            } else if let Some(&argument) = expr.reference(index).and_then(|name| self.arguments.get(name)) {
                self.budget.spend(argument.0.len(), self.call.span)?;
                if expr.0.len() == 1 {
                    *expr = argument.clone();
                } else if let Some(Token { kind, text, span, .. }) = argument.single() {
                    expr.0[index].token = Token { kind, text, span, ..expr.0[index].token };
                } else {
                    expr.0[index].argument = Some(argument.clone());
                }
            }
        }
        Ok(())
    }
}
