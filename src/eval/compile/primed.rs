//! A primed definition keeps its value while an action tries out values for variables that it does not mention.

use super::Compiler;
use crate::eval::code::Code;
use crate::eval::flags;
use crate::ir::{DefId, Expr, Kind, Model};
use crate::layout::Reads;
use crate::value::Value;
use crate::value::set::Items;
use hashbrown::HashSet;
use std::cell::RefCell;

fn gather_variables(expr: &Expr, model: &Model, visited: &mut HashSet<DefId>, variables: &mut HashSet<usize>) {
    match expr.kind {
        Kind::Variable(id) => _ = variables.insert(id.0 as usize),
        Kind::Call(def, _) | Kind::Operator(def) if !model.def(def).nested && visited.insert(def) => {
            gather_variables(&model.def(def).body, model, visited, variables)
        }
        _ => {}
    }
    flags::for_each_part(expr, model, |part| gather_variables(part, model, visited, variables));
}

struct Kept {
    epoch: usize,
    operands: Items,
    value: Value,
    reads: Reads,
}

impl Compiler<'_, '_> {
    /// `code` is that of `body`, primed.
    pub(super) fn kept_while_unchanged(&self, code: Code, body: &Expr) -> Code {
        let mut variables = HashSet::new();
        gather_variables(body, self.model, &mut HashSet::new(), &mut variables);
        let (variables, kept) = (Vec::from_iter(variables), RefCell::new(None::<Kept>));
        Code::new(move |m| {
            let is_valid = |kept: &&Kept| {
                kept.epoch == m.epoch() && variables.iter().zip(&kept.operands).all(|(&at, &old)| m.next[at] == old)
            };
            if let Some(&Kept { value, reads, .. }) = kept.borrow().as_ref().filter(is_valid) {
                m.frame.log.repeat(reads);
                return Ok(value);
            }
            let start = m.frame.log.position();
            let value = code.lazy(m)?;
            let (operands, reads) = (variables.iter().map(|&at| m.next[at]).collect(), m.frame.log.reads_since(start));
            kept.replace(Some(Kept { epoch: m.epoch(), operands, value, reads }));
            Ok(value)
        })
    }
}
