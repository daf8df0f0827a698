//! The built-in operators that no signature describes: those with any number of arguments, and those with labels.

use super::{Typer, text};
use crate::quint::tree::*;
use crate::types::{Head, Label, Mismatch, Term};

impl Typer<'_> {
    pub(super) fn by_rule(&mut self, name: &Ident, given: &[ExprId]) -> Term {
        self.rule(name, given).unwrap_or_else(|| {
            let usage = match &*name.text {
                "Rec" => "distinct field names in quotes, each followed by its value",
                "item" => "a tuple, and a literal position from 1",
                "field" => "a record, and a field name in quotes",
                "fieldNames" => "a record",
                "with" => "a record, a field name in quotes, and a value",
                "variant" => "a tag in quotes, and a value",
                "matchVariant" => "a variant, then tags in quotes, each followed by a lambda",
                _ => "at least one argument",
            };
            self.error(name.span, format!("`{}` takes {usage}", name.text))
        })
    }

    fn rule(&mut self, name: &Ident, given: &[ExprId]) -> Option<Term> {
        Some(match (&*name.text, given) {
            ("Set" | "List", _) => {
                let member = self.fresh();
                self.check_all(given, member);
                self.build(if &*name.text == "Set" { Head::Set } else { Head::Seq }, [member])
            }
            ("Map", _) => {
                let parts = [self.fresh(), self.fresh()];
                let pair = self.types.unifier.tuple(parts);
                self.check_all(given, pair);
                self.build(Head::Function, parts)
            }
            ("and" | "or" | "actionAll" | "actionAny", _) => {
                let truth = self.build(Head::Bool, []);
                self.check_all(given, truth);
                truth
            }
            ("Tup", _) => {
                let items: Vec<_> = given.iter().map(|&item| self.infer(item, None)).collect();
                self.types.unifier.tuple(items)
            }
            ("tuples", [_, ..]) => {
                let members: Vec<_> = given.iter().map(|&set| self.member_of(set)).collect();
                let tuple = self.types.unifier.tuple(members);
                self.build(Head::Set, [tuple])
            }
            ("Rec", _) => {
                let fields = self.labelled(given)?;
                let names: hashbrown::HashSet<_> = fields.iter().map(|(name, _)| name).collect();
                (names.len() == fields.len()).then_some(())?;
                let fields: Vec<_> =
                    fields.iter().map(|(name, value)| (name.clone(), self.infer(*value, None))).collect();
                self.types.unifier.with_row(Head::Record, fields, None)
            }
            ("item", &[tuple, position]) => match &self.tree[position].kind {
                ExprKind::Int(position) if *position > 0.into() => {
                    self.part(tuple, Head::Tuple, position.to_string().into(), name).1
                }
                _ => return None,
            },
            ("field", &[record, field]) => self.part(record, Head::Record, self.tree.string(field)?.clone(), name).1,
            ("with", &[record, field, value]) => {
                let (whole, part) = self.part(record, Head::Record, self.tree.string(field)?.clone(), name);
                self.check(value, part);
                whole
            }
            ("fieldNames", &[record]) => {
                let (any, name) = (self.open_row(Head::Record, Vec::new()), self.build(Head::Str, []));
                self.check(record, any);
                self.build(Head::Set, [name])
            }
            ("variant", &[tag, payload]) => {
                let field = (self.tree.string(tag)?.clone(), self.infer(payload, None));
                self.open_row(Head::Variant, vec![field])
            }
            ("matchVariant", [subject, cases @ ..]) if !cases.is_empty() => self.cases(*subject, self.labelled(cases)?),
            _ => return None,
        })
    }

    fn check_all(&mut self, given: &[ExprId], expected: Term) {
        given.iter().for_each(|&each| self.check(each, expected));
    }

    fn member_of(&mut self, set: ExprId) -> Term {
        let member = self.fresh();
        let expected = self.build(Head::Set, [member]);
        self.check(set, expected);
        member
    }

    /// Arguments that come in pairs, the first of each a string.
    fn labelled(&self, given: &[ExprId]) -> Option<Vec<(Label, ExprId)>> {
        given.chunks(2).map(|pair| Some((self.tree.string(pair[0])?.clone(), *pair.get(1)?))).collect()
    }

    fn open_row(&mut self, head: Head, fields: Vec<(Label, Term)>) -> Term {
        let rest = self.fresh();
        self.types.unifier.with_row(head, fields, Some(rest))
    }

    /// The types of a record or tuple, and of one part of it.
    fn part(&mut self, whole: ExprId, head: Head, label: Label, operator: &Ident) -> (Term, Term) {
        let (found, part) = (self.infer(whole, None), self.fresh());
        let what = if head == Head::Tuple { format!("item {label}") } else { format!("field `{label}`") };
        let expected = self.open_row(head, vec![(label, part)]);
        if self.types.unifier.unify(expected, found).is_err() {
            self.error(operator.span, format!("`{}` has no {what}", text(&self.types.unifier.resolve(found))));
        }
        (found, part)
    }

    fn cases(&mut self, subject: ExprId, cases: Vec<(Label, ExprId)>) -> Term {
        let (found, result) = (self.infer(subject, None), self.fresh());
        let (mut payloads, mut rest) = (std::collections::BTreeMap::new(), None);
        for (tag, case) in &cases {
            if rest.is_some() {
                self.error(self.tree[*case].span, "no case may follow `_`");
            } else if &**tag == "_" {
                rest = Some(self.fresh());
            } else {
                payloads.entry(tag.clone()).or_insert_with(|| self.fresh());
            }
        }
        let expected = self.types.unifier.with_row(Head::Variant, payloads.clone(), rest);
        match self.types.unifier.unify(expected, found) {
            Ok(()) => {}
            Err(Mismatch::Missing(tag)) => match cases.iter().find(|(known, _)| *known == tag) {
                Some(&(_, case)) => {
                    let sum = text(&self.types.unifier.resolve(found));
                    self.error(self.tree[case].span, format!("`{sum}` has no variant `{tag}`"));
                }
                None => _ = self.error(self.tree[subject].span, format!("this `match` has no case for `{tag}`")),
            },
            Err(_) => self.equate(expected, found, self.tree[subject].span),
        }
        for (tag, case) in cases {
            let payload = payloads.get(&tag).copied().unwrap_or_else(|| self.fresh());
            let (own_result, body) = (self.fresh(), self.tree.opened(case).1);
            let operator = self.types.unifier.operator([payload], own_result);
            self.check(case, operator);
            self.equate(result, own_result, self.tree[body].span);
        }
        result
    }
}
