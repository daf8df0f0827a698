//! Types as they are written.

use super::Typer;
use crate::quint::tree::*;
use crate::tla::arguments;
use crate::types::{Head, Term};

impl Typer<'_> {
    pub(super) fn alias(&mut self, id: EntityId, params: &[Text], body: Option<TypeId>) {
        let as_types: Vec<_> = params.iter().map(|param| self.variable(param.clone())).collect();
        // A parameter may stand for the rest of a record, too.
        params.iter().zip(&as_types).for_each(|(param, &term)| self.variables.push((row_name(param), term)));
        let meaning = match body {
            Some(body) => self.annotated(body),
            None => self.build(Head::Named(self.tree[id].name.text.clone()), []),
        };
        self.aliases.insert(id, (as_types, meaning));
    }

    fn variable(&mut self, name: Text) -> Term {
        if let Some(&(_, term)) = self.variables.iter().rfind(|(known, _)| *known == name) {
            return term;
        }
        let term = self.fresh();
        self.variables.push((name, term));
        term
    }

    pub(super) fn annotated(&mut self, id: TypeId) -> Term {
        let TypeExpr { kind, parts, span } = &self.tree[id];
        let parts: Vec<Term> = parts.iter().map(|&part| self.annotated(part)).collect();
        let head = match kind {
            TypeKind::Bool => Head::Bool,
            TypeKind::Int => Head::Int,
            TypeKind::Str => Head::Str,
            TypeKind::Set => Head::Set,
            TypeKind::List => Head::Seq,
            TypeKind::Map => Head::Function,
            TypeKind::Operator if parts.len() == 1 => return parts[0],
            TypeKind::Operator => Head::Operator,
            TypeKind::Variable(name) => return self.variable(name.clone()),
            TypeKind::Tuple => return self.types.unifier.tuple(parts),
            TypeKind::Sum(tags) => {
                return self.types.unifier.with_row(Head::Variant, tags.iter().cloned().zip(parts), None);
            }
            TypeKind::Record(names, rest) => {
                let rest = rest.as_ref().map(|rest| self.variable(row_name(rest)));
                return self.types.unifier.with_row(Head::Record, names.iter().cloned().zip(parts), rest);
            }
            TypeKind::Named(name, alias) => {
                let Some((params, meaning)) = alias.and_then(|alias| self.aliases.get(&alias)).cloned() else {
                    return self.fresh();
                };
                let mut copies = match parts.len() {
                    0 => self.types.unifier.renaming(&params),
                    given if given == params.len() => params.into_iter().zip(parts).collect(),
                    given => {
                        return self.error(
                            *span,
                            format!("the type `{name}` takes {}, but is given {given}", arguments(params.len())),
                        );
                    }
                };
                return self.types.unifier.substitute(meaning, &mut copies);
            }
        };
        self.types.unifier.build(head, parts)
    }
}

/// Keeps the variables for rows apart from those for types.
fn row_name(name: &str) -> Text {
    format!("|{name}").into()
}
