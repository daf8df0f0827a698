//! Translates one step into an action.

use super::Result;
use super::expression::{Changed, Context, operand};
use super::layout::{Doc, row};
use super::names::{DEFAULT_VALUE, VariableId};
use super::steps::{Step, head};
use super::syntax::*;
use super::token::Token;
use crate::source::{Diagnostic, Span};
use std::collections::BTreeMap;

/// The conjuncts of an action so far, and the variables that they give new values.
#[derive(Default)]
struct Action<'t> {
    conjuncts: Vec<Doc<'t>>,
    changed: Changed,
}

impl Action<'_> {
    /// An empty action that goes on from this one.
    fn branch(&self) -> Self {
        Action { conjuncts: Vec::new(), changed: self.changed.clone() }
    }
}

/// A new value for a variable, or for the part of it at `path`.
struct Update<'t> {
    variable: VariableId,
    path: Vec<Doc<'t>>,
    value: Doc<'t>,
}

fn whole(variable: VariableId, value: Doc) -> Update {
    Update { variable, path: Vec::new(), value }
}

fn is_true(test: &Expr) -> bool {
    let texts = test.0.iter().map(|term| term.token.text);
    texts.clone().eq(["TRUE"]) || texts.eq(["(", "TRUE", ")"])
}

fn place(token: Token) -> String {
    format!("line {}, column {}", token.line, token.column + 1)
}

impl<'t, 'a> Context<'t, 'a> {
    pub fn action(&self, step: Step<'t, 'a>) -> Result<Doc<'t>> {
        let mut action = Action::default();
        if let Some(pc) = self.program.names.find("pc") {
            action.conjuncts.push(row![self.current(pc), " = ", self.label(&step.label.name)]);
        }
        let next = |label: &'t str| self.program.has_pc.then_some(label);
        match &step.statements[0].command {
            Command::While(test, body) if is_true(test) => self.block(body, next(&step.label.name), &mut action)?,
            Command::While(test, body) => {
                let branches = [(&body[..], next(&step.label.name)), (&step.statements[1..], next(step.next))];
                let conditional = self.conditional(test, branches, &mut action)?;
                action.conjuncts.push(conditional.at(step.statements[0].first.span));
            }
            _ => self.sequence(step.statements, next(step.next), &mut action)?,
        }
        Ok(self.framed(action, 0..self.program.names.variables.len()))
    }

    fn label(&self, label: &str) -> Doc<'t> {
        self.program.quoted_label(self.routine, label).into()
    }

    fn name(&self, variable: VariableId) -> &'t str {
        &self.program.names.variables[variable].name
    }

    /// Completes an action by leaving unchanged those of `variables` that it does not assign.
    fn framed(&self, mut action: Action<'t>, variables: impl Iterator<Item = VariableId>) -> Doc<'t> {
        let unchanged = variables.filter(|variable| !action.changed.contains(variable));
        let names: Vec<_> = unchanged.map(|variable| self.name(variable).into()).collect();
        self.program.budget.charge(names.len());
        match names.len() {
            0 => {}
            1 => action.conjuncts.push(row!["UNCHANGED ", Doc::Fill(names, "")]),
            _ => action.conjuncts.push(row!["UNCHANGED << ", Doc::Fill(names, ", "), " >>"]),
        }
        Doc::conjunction(action.conjuncts)
    }

    /// The block up to its first label. `next` is where control goes after the block, if the step ends with it.
    fn block(&self, block: &'t [Statement<'a>], next: Option<&'t str>, action: &mut Action<'t>) -> Result<()> {
        let (statements, next) = next.map_or((block, None), |next| {
            let (statements, next) = head(block, next);
            (statements, Some(next))
        });
        self.sequence(statements, next, action)
    }

    fn sequence(&self, statements: &'t [Statement<'a>], next: Option<&'t str>, action: &mut Action<'t>) -> Result<()> {
        let transfers = next.is_some() && statements.last().is_some_and(Statement::transfers_control);
        for (index, statement) in statements.iter().enumerate() {
            let first_new = action.conjuncts.len();
            self.statement(statement, next.filter(|_| transfers && index + 1 == statements.len()), action)?;
            let new: Vec<_> = action.conjuncts.drain(first_new..).map(|doc| doc.at(statement.first.span)).collect();
            action.conjuncts.extend(new);
            self.program.budget.spend(1, statement.first.span)?;
        }
        match next {
            Some(next) if !transfers => self.jump(self.label(next), action),
            None if statements.is_empty() => action.conjuncts.push("TRUE".into()),
            _ => {}
        }
        Ok(())
    }

    /// `next` is given if the statement must set `pc`.
    fn statement(&self, statement: &'t Statement<'a>, next: Option<&'t str>, action: &mut Action<'t>) -> Result<()> {
        let conjunct = match &statement.command {
            Command::If(test, [then, otherwise]) => {
                self.conditional(test, [(then, next), (otherwise, next)], action)?
            }
            Command::Either(branches) => {
                Doc::bullets("\\/ ", self.alternatives(branches.iter().map(|branch| (&branch[..], next)), action)?)
            }
            Command::With(name, choice, body) => self.with(*name, choice, body, next, action)?,
            _ => return self.simple_statement(statement, next, action),
        };
        action.conjuncts.push(conjunct);
        Ok(())
    }

    fn simple_statement(&self, statement: &Statement<'a>, next: Option<&str>, action: &mut Action<'t>) -> Result<()> {
        let span = statement.first.span;
        let expression = |expr| self.expression(expr, &action.changed);
        let conjunct = match &statement.command {
            Command::Await(condition) => expression(condition),
            Command::Print(value) => row!["PrintT(", expression(value), ")"],
            Command::Assert(condition) => {
                let call = statement.macro_call.map(|call| format!(" of macro called at {}", place(call)));
                let message =
                    format!("\"Failure of assertion at {}{}.\")", place(statement.first), call.unwrap_or_default());
                row!["Assert(", Doc::Lines(vec![row![expression(condition), ","], message.into()])]
            }
            Command::Skip => "TRUE".into(),
            Command::Assign(assignments) => {
                let updates = assignments.iter().map(|assignment| self.assignment(assignment, &action.changed));
                return self.update(updates.collect::<Result<_>>()?, span, action);
            }
            Command::Goto(target) => {
                self.jump(self.label(target.text), action);
                return Ok(());
            }
            Command::Return => return self.leave(span, action),
            Command::Call(callee, arguments, after) => {
                let resume = match after {
                    AfterCall::Continue => next,
                    AfterCall::Goto(target) => Some(target.text),
                    AfterCall::Return => None,
                };
                return self.call(*callee, arguments, resume, action);
            }
            _ => unreachable!("macros are expanded, a `while` begins its step, and the caller handles branches"),
        };
        action.conjuncts.push(conjunct);
        Ok(())
    }

    /// Translates branches so that they all give values to the same variables.
    fn alternatives(
        &self,
        branches: impl IntoIterator<Item = (&'t [Statement<'a>], Option<&'t str>)>,
        action: &mut Action<'t>,
    ) -> Result<Vec<Doc<'t>>> {
        let mut translated = Vec::new();
        for (block, next) in branches {
            let mut branch = action.branch();
            self.program.budget.charge(branch.changed.len());
            self.block(block, next, &mut branch)?;
            translated.push(branch);
        }
        action.changed.extend(translated.iter().flat_map(|branch| &branch.changed));
        let affordable = translated.into_iter().take_while(|_| !self.program.budget.is_spent());
        Ok(affordable.map(|branch| self.framed(branch, action.changed.iter().copied())).collect())
    }

    fn conditional(
        &self,
        test: &Expr<'a>,
        branches: [(&'t [Statement<'a>], Option<&'t str>); 2],
        action: &mut Action<'t>,
    ) -> Result<Doc<'t>> {
        let test = row!["IF ", self.expression(test, &action.changed)];
        let branches = ["   THEN ", "   ELSE "].into_iter().zip(self.alternatives(branches, action)?);
        Ok(Doc::Lines([test].into_iter().chain(branches.map(|(keyword, branch)| row![keyword, branch])).collect()))
    }

    fn with(
        &self,
        name: Token<'a>,
        choice: &Choice<'a>,
        body: &'t [Statement<'a>],
        next: Option<&'t str>,
        action: &mut Action<'t>,
    ) -> Result<Doc<'t>> {
        let (bound, value) = (Doc::from(name.text).at(name.span), self.expression(&choice.value, &action.changed));
        let binding = match choice.from_set {
            true => row!["\\E ", bound, " \\in ", value, ":"],
            false => row!["LET ", bound, " == ", value, " IN"],
        };
        let mut inner = Action { conjuncts: Vec::new(), changed: std::mem::take(&mut action.changed) };
        let self_is_shadowed = self.self_is_shadowed || name.text == "self";
        Context { self_is_shadowed, ..*self }.block(body, next, &mut inner)?;
        action.changed = inner.changed;
        Ok(Doc::Lines(vec![binding, row!["  ", Doc::conjunction(inner.conjuncts)]]))
    }

    fn assignment(&self, assignment: &Assignment<'a>, changed: &Changed) -> Result<Update<'t>> {
        let Assignment { variable: name, path, value } = assignment;
        let variable = self.program.names.resolve(self.routine, name.text).filter(|_| name.text != "pc");
        let Some(variable) = variable else {
            let message = format!("`{}` cannot be assigned: the algorithm declares no such variable", name.text);
            return Err(Diagnostic::error(name.span, message));
        };
        let path: Vec<_> = path.iter().map(|piece| self.expression(piece, changed)).collect();
        let is_except = !path.is_empty() || self.program.names.variables[variable].per_process;
        let text = self.expression(value, changed);
        Ok(Update { variable, path, value: if is_except { text } else { operand(value, text) } })
    }

    /// Performs updates simultaneously.
    fn update(&self, updates: Vec<Update<'t>>, span: Span, action: &mut Action<'t>) -> Result<()> {
        let mut by_variable: BTreeMap<&str, Vec<Update>> = BTreeMap::new();
        for update in updates {
            by_variable.entry(self.name(update.variable)).or_default().push(update);
        }
        for (name, parts) in by_variable {
            let overlap = parts.len() > 1 && parts.iter().any(|part| part.path.is_empty());
            if overlap || action.changed.contains(&parts[0].variable) {
                return Err(Diagnostic::error(span, format!("`{name}` is assigned twice in one step")));
            }
            self.set(parts, action);
        }
        Ok(())
    }

    /// Gives a new value to one variable, or to one or more parts of it.
    fn set(&self, mut parts: Vec<Update<'t>>, action: &mut Action<'t>) {
        let (variable, count) = (parts[0].variable, parts.len());
        let name = self.name(variable);
        self.program.budget.charge(count);
        parts.iter_mut().for_each(|part| _ = part.path.splice(..0, self.subscript(variable)));
        let value = if parts[0].path.is_empty() {
            parts.swap_remove(0).value
        } else {
            let clauses = parts.into_iter().enumerate().map(|(index, Update { path, value, .. })| {
                row!["!", Doc::Row(path), " = ", value, if index + 1 < count { "," } else { "]" }]
            });
            row!["[", name, " EXCEPT ", Doc::Lines(clauses.collect())]
        };
        action.conjuncts.push(row![name, "' = ", value]);
        action.changed.insert(variable);
    }

    fn jump(&self, label: Doc<'t>, action: &mut Action<'t>) {
        let pc = self.program.names.find("pc").expect("only a program with `pc` jumps");
        self.set(vec![whole(pc, label)], action);
    }

    fn stack(&self) -> VariableId {
        self.program.names.find("stack").expect("an algorithm with procedures has a stack")
    }

    /// A field of the topmost stack frame.
    fn saved(&self, field: &'t str) -> Doc<'t> {
        row!["Head(", self.current(self.stack()), ").", field]
    }

    fn restore(&self, variable: VariableId) -> Update<'t> {
        whole(variable, self.saved(self.name(variable)))
    }

    fn popped(&self) -> Doc<'t> {
        row!["Tail(", self.current(self.stack()), ")"]
    }

    fn leave(&self, span: Span, action: &mut Action<'t>) -> Result<()> {
        let scope = &self.program.names.scopes[self.routine];
        self.jump(self.saved("pc"), action);
        for variable in scope.locals.clone().chain(scope.parameters.clone()) {
            self.update(vec![self.restore(variable)], span, action)?;
        }
        self.update(vec![whole(self.stack(), self.popped())], span, action)
    }

    /// Pushes onto `below` a frame with the present values of the callee's variables.
    fn push(&self, callee: usize, resume: Doc<'t>, below: Doc<'t>) -> Update<'t> {
        let scope = &self.program.names.scopes[callee];
        let mut fields = vec![row!["procedure |-> \"", scope.name.as_str(), "\""], row!["pc |-> ", resume]];
        let variables = scope.locals.clone().chain(scope.parameters.clone());
        fields.extend(variables.map(|variable| row![self.name(variable), " |-> ", self.current(variable)]));
        let count = fields.len();
        let fields =
            fields.into_iter().enumerate().map(|(at, field)| row![field, if at + 1 < count { "," } else { "" }]);
        whole(self.stack(), row!["<< [", Doc::Lines(fields.collect()), "] >> \\o ", below])
    }

    /// A call that returns to the label `resume`, or else straight to the caller's caller.
    fn call(&self, name: Token, arguments: &[Expr<'a>], resume: Option<&str>, action: &mut Action<'t>) -> Result<()> {
        let callee = self.program.calls.callee(name.text);
        let (own, scope) = (&self.program.names.scopes[self.routine], &self.program.names.scopes[callee]);
        let value = |context: &Self, expr, changed: &_| operand(expr, context.expression(expr, changed));
        let values = arguments.iter().map(|argument| value(self, argument, &action.changed));
        let mut updates: Vec<_> = scope.parameters.clone().zip(values).map(|(id, value)| whole(id, value)).collect();
        if let Some(resume) = resume {
            updates.push(self.push(callee, self.label(resume), self.current(self.stack())));
        } else if callee != self.routine {
            updates.push(self.push(callee, self.saved("pc"), self.popped()));
            updates.extend(own.locals.clone().map(|variable| self.restore(variable)));
            // The reference translator never restores the parameters. We follow it, and so count the same states,
            // unless a waiting call of this procedure would see the wrong values.
            if !own.parameters.is_empty() && self.program.calls.is_reentered(self.routine) {
                updates.extend(own.parameters.clone().map(|variable| self.restore(variable)));
            }
        }
        self.update(updates, name.span, action)?;
        let inside = Context { routine: callee, ..*self };
        for (variable, local) in scope.locals.clone().zip(&self.program.algorithm.routines[callee].locals) {
            let initial = local.initial.as_ref().map(|initial| value(&inside, &initial.value, &action.changed));
            self.update(vec![whole(variable, initial.unwrap_or(DEFAULT_VALUE.into()))], name.span, action)?;
        }
        self.jump(self.program.entry(callee).into(), action);
        Ok(())
    }
}
