//! Cycles of calls.

use crate::ir;
use std::sync::Arc;

/// Marks a definition on every cycle of calls as recursive. An override can close a cycle that no module declares.
pub fn mark_cycles(model: &mut ir::Model) {
    fn callees(expr: &ir::Node, found: &mut Vec<usize>) {
        if let ir::Kind::Call(def, _) | ir::Kind::Operator(def) = expr.kind {
            found.push(def.0 as usize);
        }
        let mut last: Option<&ir::Expr> = None;
        expr.for_each_child(|child| {
            if !last.replace(child).is_some_and(|last| Arc::ptr_eq(last, child)) {
                callees(child, found);
            }
        });
    }
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unseen,
        Open,
        Done,
    }
    let mut visits: Vec<_> =
        model.defs.iter().map(|def| if def.recursive { Visit::Done } else { Visit::Unseen }).collect();
    let mut path = vec![(None, (0..visits.len()).collect::<Vec<_>>())];
    while let Some((caller, remaining)) = path.last_mut() {
        match remaining.pop() {
            Some(def) if visits[def] == Visit::Unseen => {
                visits[def] = Visit::Open;
                let mut found = Vec::new();
                callees(&model.defs[def].body, &mut found);
                path.push((Some(def), found));
            }
            Some(def) => model.defs[def].recursive |= visits[def] == Visit::Open,
            None => {
                if let Some(caller) = *caller {
                    visits[caller] = Visit::Done;
                }
                path.pop();
            }
        }
    }
}
