//! Notation with several types: `<<a, b>>` is a tuple or a sequence, and `f[x]` reads a function, a sequence, a tuple
//! or a record. Each use waits until only one reading fits.

use super::definitions::Inference;
use crate::source::{Diagnostic, Span};
use crate::types::{Head, Label, Mismatch, Term, Type, Unifier};
use hashbrown::{HashMap, HashSet};

#[derive(Clone)]
pub enum Use {
    /// `<<…>>`; the terms are the whole and its items.
    Listing,
    /// `f[x]` or `![x]`; the terms are `f`, `x` and the result. The label is `x`, if that is a literal.
    Access(Option<(Head, Label)>),
    /// The terms are `f` and a member of `DOMAIN f`.
    Domain,
    /// `[x \in S |-> e]` or `<<>>` where it may be a function or a sequence; the terms are as for `Access`.
    Mapping,
}

#[derive(Clone)]
pub struct Overload {
    pub used: Use,
    pub span: Span,
    pub terms: Vec<Term>,
}

impl Overload {
    pub fn subject(&self) -> Term {
        self.terms[0]
    }

    /// What the subject may be. The first is taken where nothing decides.
    fn readings(&self) -> &'static [Head] {
        match self.used {
            Use::Listing => &[Head::Tuple, Head::Seq],
            Use::Access(Some((Head::Record, _))) => &[Head::Record, Head::Function],
            Use::Access(Some(_)) => &[Head::Function, Head::Seq, Head::Tuple],
            Use::Access(None) | Use::Mapping => &[Head::Function, Head::Seq],
            Use::Domain => &[Head::Function, Head::Seq, Head::Record, Head::Tuple],
        }
    }

    /// Adds the equations of one reading, or changes nothing.
    fn read_as(&self, head: &Head, unifier: &mut Unifier) -> Result<(), Mismatch> {
        let (subject, others) = (self.subject(), &self.terms[1..]);
        let mut equations = Vec::new();
        let shape = match (&self.used, head) {
            (Use::Listing, Head::Tuple) => unifier.tuple(others.iter().copied()),
            (Use::Listing, _) => {
                let item = unifier.fresh();
                equations.extend(others.iter().map(|&other| (item, other)));
                unifier.build(Head::Seq, [item])
            }
            _ => {
                let (key, value) = (others[0], others.get(1).copied().unwrap_or_else(|| unifier.fresh()));
                if *head != Head::Function {
                    equations.push((unifier.build(if *head == Head::Record { Head::Str } else { Head::Int }, []), key));
                }
                match (&self.used, head) {
                    (_, Head::Function) => unifier.build(Head::Function, [key, value]),
                    (_, Head::Seq) => unifier.build(Head::Seq, [value]),
                    (used, _) => {
                        let field = if let Use::Access(Some((_, label))) = used { Some(label.clone()) } else { None };
                        let rest = unifier.fresh();
                        unifier.with_row(head.clone(), field.map(|label| (label, value)), Some(rest))
                    }
                }
            }
        };
        equations.insert(0, (subject, shape));
        unifier.attempt(|unifier| equations.into_iter().try_for_each(|(left, right)| unifier.unify(left, right)))
    }

    fn fitting(&self, unifier: &mut Unifier) -> Vec<&'static Head> {
        let known = unifier.view(self.subject()).map(|(head, _)| head.clone());
        let candidates = self.readings().iter().filter(|&head| known.as_ref().is_none_or(|known| known == head));
        candidates.filter(|head| unifier.would_succeed(|unifier| self.read_as(head, unifier).is_ok())).collect()
    }

    fn misfit(&self, unifier: &mut Unifier) -> String {
        let known = unifier.view(self.subject()).map(|(head, _)| head.clone());
        let mismatch = known.filter(|head| self.readings().contains(head)).map(|head| self.read_as(&head, unifier));
        let types: Vec<_> = self.terms.iter().map(|&term| unifier.resolve(term)).collect();
        let texts = Type::texts(&types);
        let subject = &texts[0];
        match (&self.used, mismatch) {
            (Use::Listing, _) => format!("expected `{subject}`, found `<<{}>>`", texts[1..].join(", ")),
            (Use::Mapping, _) => format!("expected `{subject}`, found `{} -> {}`", texts[1], texts[2]),
            (Use::Domain, None) => format!("`{subject}` has no DOMAIN"),
            (Use::Domain, _) => format!("the DOMAIN of `{subject}` is no `Set({})`", texts[1]),
            (Use::Access(Some((head, label))), None | Some(Err(Mismatch::Missing(_)))) => {
                format!("`{subject}` has no {} `{label}`", if *head == Head::Record { "field" } else { "item" })
            }
            (Use::Access(_), None) => format!("`{subject}` cannot be applied to an argument of type `{}`", texts[1]),
            (Use::Access(_), _) => format!("`{subject}` does not map `{}` to `{}`", texts[1], texts[2]),
        }
    }

    pub fn ambiguity(&self, unifier: &mut Unifier) -> String {
        let noun = |head: &Head| match head {
            Head::Tuple => "a tuple",
            Head::Seq => "a sequence",
            Head::Record => "a record",
            _ => "a function",
        };
        let nouns: Vec<_> = self.fitting(unifier).into_iter().map(noun).collect();
        let verb = if matches!(self.used, Use::Listing) { "be" } else { "read" };
        format!("an annotation is needed: this could {verb} {}", nouns.join(" or "))
    }
}

impl Inference<'_> {
    /// Settles an overload if it can, or else leaves it waiting.
    pub(super) fn require(&mut self, overload: Overload) {
        match overload.fitting(&mut self.unifier)[..] {
            [] => {
                let message = overload.misfit(&mut self.unifier);
                self.report(Diagnostic::error(overload.span, message));
            }
            [head] => drop(overload.read_as(head, &mut self.unifier)),
            _ => self.waiting.push(overload),
        }
    }

    /// Settles what it can of the overloads that wait, from an index on.
    pub(super) fn settle(&mut self, from: usize) {
        loop {
            let before = self.waiting.len();
            self.waiting.split_off(from).into_iter().for_each(|overload| self.require(overload));
            if self.waiting.len() == before {
                return;
            }
        }
    }

    /// Gives each subject that still waits the first reading which suits all its uses.
    pub(super) fn choose_readings(&mut self, from: usize) {
        self.settle(from);
        while self.waiting.len() > from {
            let waiting = self.waiting.split_off(from);
            let mut by_subject: HashMap<Term, Vec<&Overload>> = HashMap::new();
            for overload in &waiting {
                by_subject.entry(self.unifier.find(overload.subject())).or_default().push(overload);
            }
            // A choice may merge subjects, and so shed light on them: those wait for the next round.
            let mut touched = HashSet::new();
            let subjects: Vec<_> = waiting.iter().map(|overload| self.unifier.find(overload.subject())).collect();
            for subject in subjects {
                let Some(uses) = by_subject.remove(&subject) else { continue };
                if touched.contains(&subject) || self.unifier.view(subject).is_some() {
                    self.waiting.extend(uses.into_iter().cloned());
                    continue;
                }
                let terms: Vec<_> = uses.iter().flat_map(|overload| overload.terms.iter().copied()).collect();
                touched.extend(self.unifier.variables(&terms));
                let read_all = |head| {
                    let suits = |overload: &&Overload| overload.readings().contains(head);
                    let read = |unifier: &mut Unifier| uses.iter().try_for_each(|it| it.read_as(head, unifier));
                    uses.iter().all(suits) && self.unifier.attempt(read).is_ok()
                };
                if !uses[0].readings().iter().any(read_all) {
                    let _ = uses[0].read_as(&uses[0].readings()[0], &mut self.unifier);
                    self.waiting.extend(uses[1..].iter().copied().cloned());
                }
            }
            self.settle(from);
        }
    }
}
