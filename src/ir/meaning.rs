//! A hash of what a model says. Comments, layout, paths, bound names and unused definitions are no part of it.

use super::{Behaviour, Binder, DefId, Expr, Kind, LocalId, MappedId, Model, Named, Node, Pattern};
use hashbrown::HashMap;
use std::fmt::{Debug, Write};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

pub struct Meaning {
    pub hash: u128,
    /// The model writes registers, which are state that a search does not hold.
    pub sets_registers: bool,
}

impl Meaning {
    /// It recurses as deep as the expressions nest.
    pub fn of(model: &Model) -> Meaning {
        let mut walk = Walk::default();
        let variables: Vec<_> = model.variables.iter().map(|variable| &variable.name).collect();
        let mut text = format!("{:?}", (variables, &model.symbols, &model.model_values, model.check_deadlock));
        let behaviour: Vec<&Named> = match &model.behaviour {
            Behaviour::None => vec![],
            Behaviour::InitNext(init, next) => vec![init, next],
            Behaviour::Spec(spec) => vec![spec],
        };
        let Model { assumptions, invariants, properties, constraints, action_constraints, postconditions, .. } = model;
        let lists = [assumptions, invariants, properties, constraints, action_constraints, postconditions];
        let options = [&model.view, &model.symmetry].map(|option| option.iter().collect());
        for formulas in lists.map(|list| list.iter().collect()).into_iter().chain(options).chain([behaviour]) {
            put(&mut text, formulas.iter().map(|formula| walk.hash(&formula.expr)).collect::<Vec<_>>());
        }
        let mut done = 0;
        while let Some(def) = walk.defs.get(done).map(|&id| model.def(id)) {
            put(&mut text, (walk.locals(&def.params), walk.hash(&def.body)));
            done += 1;
        }
        Meaning { hash: xxh3_128(text.as_bytes()), sets_registers: walk.sets_registers }
    }
}

fn put(text: &mut String, item: impl Debug) {
    write!(text, "{item:?};").expect("a string takes any text");
}

#[derive(PartialEq, Eq, Hash)]
enum Name {
    Def(DefId),
    Local(LocalId),
    Mapped(MappedId),
}

#[derive(Default)]
struct Walk {
    /// In order of first use.
    numbers: HashMap<Name, usize>,
    defs: Vec<DefId>,
    /// Instantiation shares nodes, and a walk of them as a tree could take exponential time.
    shared: HashMap<*const Node, u128>,
    sets_registers: bool,
}

impl Walk {
    fn number(&mut self, name: Name) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(name).or_insert_with_key(|name| {
            if let Name::Def(id) = name {
                self.defs.push(*id);
            }
            next
        })
    }

    fn locals(&mut self, ids: &[LocalId]) -> Vec<usize> {
        ids.iter().map(|&id| self.number(Name::Local(id))).collect()
    }

    fn mapped(&mut self, ids: &[MappedId]) -> Vec<usize> {
        ids.iter().map(|&id| self.number(Name::Mapped(id))).collect()
    }

    fn hash(&mut self, expr: &Expr) -> u128 {
        let is_shared = Arc::strong_count(expr) > 1;
        if is_shared && let Some(&hash) = self.shared.get(&Arc::as_ptr(expr)) {
            return hash;
        }
        let mut text = String::new();
        self.describe(&expr.kind, &mut text);
        let mut bytes = text.into_bytes();
        expr.for_each_child(|child| bytes.extend(self.hash(child).to_le_bytes()));
        let hash = xxh3_128(&bytes);
        if is_shared {
            self.shared.insert(Arc::as_ptr(expr), hash);
        }
        hash
    }

    /// All of a node but its operands.
    fn describe(&mut self, kind: &Kind, text: &mut String) {
        let names = |fields: &[(Arc<str>, Expr)]| fields.iter().map(|field| field.0.clone()).collect::<Vec<_>>();
        match kind {
            Kind::Literal(datum) => put(text, datum),
            Kind::Variable(id) => put(text, ("variable", id.0)),
            Kind::Mapped(id, _) => put(text, ("mapped", self.number(Name::Mapped(*id)))),
            Kind::Local(id, _) => put(text, ("local", self.number(Name::Local(*id)))),
            Kind::Call(id, _) => put(text, ("call", self.number(Name::Def(*id)))),
            Kind::Operator(id) => put(text, ("operator", self.number(Name::Def(*id)))),
            Kind::Let(ids, _) => {
                put(text, ("let", ids.iter().map(|&id| self.number(Name::Def(id))).collect::<Vec<_>>()))
            }
            Kind::Op(op, _) => put(text, op),
            Kind::Native(name, _) => {
                self.sets_registers |= &**name == "TLC!TLCSet";
                put(text, ("native", name));
            }
            Kind::Bind(binder, bounds, _) => {
                match binder {
                    Binder::RecursiveFunction(id) => put(text, ("recursive", self.number(Name::Local(*id)))),
                    _ => put(text, binder),
                }
                for bound in bounds {
                    let is_tuple = matches!(bound.pattern, Pattern::Tuple(_));
                    put(text, (is_tuple, self.locals(bound.pattern.locals()), bound.domain.is_some()));
                }
            }
            Kind::Record(fields) => put(text, ("record", names(fields))),
            Kind::RecordSet(fields) => put(text, ("records", names(fields))),
            Kind::Except(_, updates) => {
                let shapes = updates.iter().map(|update| (update.path.len(), self.number(Name::Local(update.old))));
                put(text, ("except", shapes.collect::<Vec<_>>()));
            }
            Kind::Case(arms, _) => put(text, ("case", arms.len())),
            Kind::Enabled(_, mapped) => put(text, ("enabled", self.mapped(mapped))),
            Kind::Fairness { strong, mapped, .. } => put(text, ("fairness", strong, self.mapped(mapped))),
        }
    }
}
