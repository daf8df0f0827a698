//! All the definitions of a specification in the IR, with no configuration: what a type checker reads.

use super::lower::Lowering;
use super::overrides::Overrides;
use super::tree::*;
use crate::ir;
use crate::source::Span;
use crate::value::Datum;
use hashbrown::{HashMap, HashSet};

#[derive(Debug)]
pub struct Definitions {
    /// Has assumptions, but no behaviour, and is not fit for evaluation.
    pub model: ir::Model,
    /// The definitions that stand for the root module's constants. Their bodies mean nothing.
    pub constants: Vec<ir::DefId>,
    /// By the span of its name, how many parameters a definition has apart from those of instances.
    pub arities: HashMap<Span, usize>,
    /// Leads from the name of a definition that a module imports to that of its own copy, which counts there.
    /// That is how a module annotates the definitions of another.
    pub repeats: HashMap<Span, Span>,
}

pub(super) fn lower_all(tree: &mut Tree, root: ModuleId) -> Definitions {
    let (mut overrides, mut constants) = (Overrides::default(), Vec::new());
    for constant in tree[root].parameters.clone() {
        let Parameter { ident, arity, level: Level::Constant } = tree[constant] else { continue };
        let (params, _) = tree.fresh_params(&vec![0; arity], ident.span);
        let def = tree.define(ident, root, params, Kind::Literal(Datum::Bool(true)).at(ident.span), false);
        overrides.exact.insert(Ref::Parameter(constant), def.into());
        constants.push(Kind::Operator(def.into()).at(ident.span));
    }

    let tree = &*tree;
    let mut lowering = Lowering::new(tree, root, &overrides);
    lowering.keeps_unused = true;
    let constants = constants.iter().filter_map(|constant| match lowering.formula(constant).kind {
        ir::Kind::Operator(def) => Some(def),
        _ => None,
    });
    let constants = constants.collect();

    let mut symbols: Vec<_> = tree[root].entries.iter().rev().map(|entry| entry.symbol.clone()).collect();
    let mut entered = HashSet::new();
    while let Some(symbol) = symbols.pop() {
        match symbol {
            Symbol::Operator(ref target @ Ref::Def(_, def))
                if matches!(tree[def].role, Role::Operator | Role::Function) && !tree[tree[def].module].built_in =>
            {
                lowering.formula(&Kind::Operator(target.clone()).at(tree[def].ident.span));
            }
            Symbol::Instance(via) if entered.insert(via[via.len() - 1]) => {
                let entries = &tree[tree[via[via.len() - 1]].module].entries;
                symbols.extend(entries.iter().rev().filter_map(|entry| tree.member(&via, entry.name)));
            }
            _ => {}
        }
    }
    lowering.assumptions();
    let arities = tree.defs.iter().map(|def| (def.ident.span, def.params.len())).collect();
    Definitions { model: lowering.model, constants, arities, repeats: tree.repeats.clone() }
}
