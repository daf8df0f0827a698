//! Enforces the rules on where labels must and must not stand, and adds missing ones where that is allowed.

use super::options::Options;
use super::syntax::*;
use super::{Budget, Result};
use crate::source::Diagnostic;
use std::collections::HashSet;

pub fn complete(algorithm: &mut Algorithm, options: &Options, budget: &Budget) -> Result<()> {
    let labels = algorithm.routines.iter().flat_map(Routine::labels);
    let taken: HashSet<_> = labels.map(|label| label.name.clone()).collect();
    let (has_processes, procedure_count) = (algorithm.has_processes(), algorithm.procedure_count());
    let (procedures, others) = algorithm.routines.split_at_mut(procedure_count);
    let mut labeller = Labeller {
        may_add: options.add_labels || taken.is_empty() && !has_processes,
        root: options.label_root,
        count: 0,
        taken,
        procedure_variables: procedures.iter().flat_map(Routine::declarations).map(|each| each.name.text).collect(),
        procedure: None,
        budget,
    };
    // The order decides the numbers of added labels, which invariants and configurations mention.
    let (first, second) = if has_processes { (others, procedures) } else { (procedures, others) };
    for routine in first.iter_mut().chain(second) {
        labeller.procedure = routine.is_procedure().then_some(routine.name.text);
        labeller.require(&mut routine.body[0], "it is the first of its body")?;
        labeller.block(&mut routine.body, &mut Assigned::new(), false)?;
    }
    Ok(())
}

/// The variables that the current step may have assigned so far.
type Assigned<'a> = HashSet<&'a str>;

const ASSIGNED_TWICE: &str = "it assigns a variable that the same step has already assigned";

struct Labeller<'a, 'o> {
    may_add: bool,
    root: &'o str,
    count: usize,
    taken: HashSet<String>,
    procedure_variables: Assigned<'a>,
    /// The procedure being labelled.
    procedure: Option<&'a str>,
    budget: &'o Budget,
}

fn misplaced(statement: &Statement, message: String) -> Diagnostic {
    let error = Diagnostic::error(statement.first.span, message);
    match statement.macro_call {
        Some(call) => error.with_note(call.span, "in the macro called here"),
        None => error,
    }
}

impl<'a> Labeller<'a, '_> {
    fn require(&mut self, statement: &mut Statement, reason: &str) -> Result<()> {
        while statement.label.is_none() {
            if !self.may_add {
                return Err(misplaced(statement, format!("this statement needs a label: {reason}")));
            }
            self.count += 1;
            let name = format!("{}{}", self.root, self.count);
            if !self.taken.contains(&name) {
                statement.label = Some(Label { name, span: statement.first.span, fairness: None });
            }
        }
        Ok(())
    }

    /// Returns whether a step can end inside the block, so that what follows the block needs a label.
    fn block(&mut self, block: &mut Block<'a>, assigned: &mut Assigned<'a>, in_with: bool) -> Result<bool> {
        let on_entry = assigned.clone();
        let (mut has_label, mut step_ended) = (false, false);
        for statement in block {
            let mut writes = self.writes(statement);
            self.budget.spend(writes.len() + assigned.len() * statement.blocks().len(), statement.first.span)?;
            let mut ends_step = matches!(statement.command, Command::Call(..) | Command::Return | Command::Goto(_));
            let mut conflicts = false;
            if let Command::With(_, _, body) = &mut statement.command {
                ends_step = self.block(body, &mut writes, true)?;
                // The reference translator also adds a label for what the block's first step assigned.
                conflicts = self.may_add && !in_with && !writes.is_disjoint(&on_entry);
            }
            let reason = if matches!(statement.command, Command::While(..)) {
                Some("every `while` has one")
            } else if step_ended {
                Some("it follows a `call`, `return` or `goto`, or a statement that holds one of these or a label")
            } else {
                (conflicts || !writes.is_disjoint(assigned)).then_some(ASSIGNED_TWICE)
            };
            match (&statement.label, reason) {
                (Some(label), _) if in_with => {
                    return Err(Diagnostic::error(label.span, "a `with` statement cannot contain a label"));
                }
                (None, Some(reason)) if in_with => {
                    let message = format!("this statement needs a label, which `with` cannot contain: {reason}");
                    return Err(misplaced(statement, message));
                }
                (_, Some(reason)) => self.require(statement, reason)?,
                (_, None) => {}
            }
            if statement.label.is_some() {
                has_label = true;
                assigned.clear();
            }
            assigned.extend(writes);
            match &mut statement.command {
                Command::While(_, body) => _ = self.block(body, &mut Assigned::new(), false)?,
                Command::With(..) => {}
                _ => ends_step |= self.branches(statement.blocks_mut(), assigned, in_with)?,
            }
            step_ended = ends_step;
        }
        Ok(has_label || step_ended)
    }

    fn branches(&mut self, branches: &mut [Block<'a>], assigned: &mut Assigned<'a>, in_with: bool) -> Result<bool> {
        let mut ends_step = false;
        if !branches.is_empty() {
            let before = std::mem::take(assigned);
            for branch in branches {
                let mut in_branch = before.clone();
                ends_step |= self.block(branch, &mut in_branch, in_with)?;
                assigned.extend(in_branch);
            }
        }
        Ok(ends_step)
    }

    /// What the statement assigns, leaving aside the statements inside it.
    fn writes(&self, statement: &Statement<'a>) -> Assigned<'a> {
        let leaves_frame = match &statement.command {
            Command::Assign(assignments) => return assignments.iter().map(|each| each.variable.text).collect(),
            Command::Call(callee, ..) => statement.returns() || self.procedure == Some(callee.text),
            Command::Return => true,
            _ => return Assigned::new(),
        };
        let mut writes = if leaves_frame { self.procedure_variables.clone() } else { Assigned::new() };
        writes.insert("stack");
        writes
    }
}
