//! Which routine calls which procedures.

use super::syntax::*;
use super::{Result, check_arity};
use crate::source::Diagnostic;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

struct Call {
    callee: usize,
    /// Followed by `return`: the callee takes the place of its caller on the stack.
    is_tail: bool,
}

/// Routines are known by their index in the algorithm.
pub struct CallGraph<'a> {
    procedures: HashMap<&'a str, usize>,
    calls: Vec<Vec<Call>>,
    reentered: Vec<OnceCell<bool>>,
}

impl<'a> CallGraph<'a> {
    /// Refuses calls that fit no procedure, and returns from anything else.
    pub fn new(algorithm: &Algorithm<'a>) -> Result<Self> {
        let procedures = &algorithm.routines[..algorithm.procedure_count()];
        let procedures = procedures.iter().map(|procedure| procedure.name.text).zip(0..).collect();
        let reentered = vec![OnceCell::new(); algorithm.procedure_count()];
        let mut graph = CallGraph { procedures, calls: Vec::new(), reentered };
        for routine in &algorithm.routines {
            let mut calls = Vec::new();
            for statement in all_statements(&routine.body) {
                if statement.returns() && !routine.is_procedure() {
                    return Err(Diagnostic::error(statement.first.span, "`return` is allowed only in a procedure"));
                }
                let Command::Call(name, arguments, _) = &statement.command else { continue };
                let Some(&callee) = graph.procedures.get(name.text) else {
                    return Err(Diagnostic::error(name.span, format!("there is no procedure `{}`", name.text)));
                };
                check_arity(*name, algorithm.routines[callee].parameters.len(), arguments.len())?;
                calls.push(Call { callee, is_tail: statement.returns() });
            }
            graph.calls.push(calls);
        }
        Ok(graph)
    }

    /// The procedure named in a call.
    pub fn callee(&self, name: &str) -> usize {
        self.procedures[name]
    }

    /// The procedures that a routine calls, then those that they call in turn.
    pub fn reachable(&self, routine: usize) -> Vec<usize> {
        self.closure(self.calls[routine].iter())
    }

    /// Whether the procedure can be entered while an earlier call of it is waiting to go on.
    pub fn is_reentered(&self, procedure: usize) -> bool {
        let awaited = self.calls[procedure].iter().filter(|call| !call.is_tail);
        *self.reentered[procedure].get_or_init(|| self.closure(awaited).contains(&procedure))
    }

    fn closure<'c>(&self, first: impl Iterator<Item = &'c Call>) -> Vec<usize> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = first.map(|call| call.callee).filter(|&callee| seen.insert(callee)).collect();
        let mut explored = 0;
        while let Some(&caller) = found.get(explored) {
            found.extend(self.calls[caller].iter().map(|call| call.callee).filter(|&callee| seen.insert(callee)));
            explored += 1;
        }
        found
    }
}
