//! Types as they are written.

use super::Typer;
use crate::quint::tree::*;
use crate::source::Span;
use crate::tla::arguments;
use crate::types::{Head, Label, Term};
use std::collections::BTreeMap;

/// Aliases of aliases can double in size at each level, so after this many parts none is read twice.
const MAX_REREAD: usize = 50_000;

impl Typer<'_> {
    pub(super) fn alias(&mut self, id: EntityId, params: &[Text], body: Option<TypeId>) {
        let as_types: Vec<_> = params.iter().map(|_| self.fresh()).collect();
        self.bind_params(params, &as_types);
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
        self.annotation_parts += 1;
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
                return self.record(names.iter().cloned().zip(parts).collect(), rest, *span);
            }
            TypeKind::Named(name, alias) => return self.applied_alias(name, *alias, parts, *span),
        };
        self.types.unifier.build(head, parts)
    }

    /// An alias may have been given a whole record for `rest`, and that may repeat a field.
    fn record(&mut self, fields: Vec<(Label, Term)>, rest: &Option<Text>, span: Span) -> Term {
        let rest = rest.as_ref().map(|rest| self.variable(row_name(rest)));
        let (more, rest) = rest.map_or((Vec::new(), None), |rest| self.types.unifier.fields(rest));
        let mut all = BTreeMap::from_iter(fields);
        for (name, field) in more {
            let known = *all.entry(name).or_insert(field);
            self.equate(known, field, span);
        }
        self.types.unifier.with_row(Head::Record, all, rest)
    }

    fn applied_alias(&mut self, name: &str, alias: Option<EntityId>, given: Vec<Term>, span: Span) -> Term {
        let Some((alias, (params, meaning))) = alias.and_then(|alias| Some((alias, self.aliases.get(&alias)?.clone())))
        else {
            return self.fresh();
        };
        if !given.is_empty() && given.len() != params.len() {
            let (wanted, given) = (arguments(params.len()), given.len());
            return self.error(span, format!("the type `{name}` takes {wanted}, but is given {given}"));
        }
        let is_record = |&term: &Term| matches!(self.types.unifier.view(term), Some((Head::Record, _)));
        if let EntityKind::Type { params, body: Some(body) } = &self.tree[alias].kind
            && given.iter().any(is_record)
            && self.annotation_parts < MAX_REREAD
        {
            // Only reading the definition again merges the fields of records.
            let outer = std::mem::take(&mut self.variables);
            self.bind_params(params, &given);
            let meaning = self.annotated(*body);
            self.variables = outer;
            return meaning;
        }
        let mut copies = if given.is_empty() {
            self.types.unifier.renaming(&params)
        } else {
            params.into_iter().zip(given).collect()
        };
        self.types.unifier.substitute(meaning, &mut copies)
    }

    /// A parameter may stand for a type, or for the rest of a record.
    fn bind_params(&mut self, params: &[Text], terms: &[Term]) {
        for (param, &term) in params.iter().zip(terms) {
            self.variables.extend([(param.clone(), term), (row_name(param), term)]);
        }
    }
}

/// Keeps the variables for rows apart from those for types.
fn row_name(name: &str) -> Text {
    format!("|{name}").into()
}
