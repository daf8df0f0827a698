//! Unification with rows, and polymorphism by ranks (Rémy): a variable remembers the outermost definition that can
//! see it, so generalising needs no look at the environment. Knows no language.

use super::shape::{Label, Row, Type, positions};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use std::sync::Arc;

/// A type, or a row, of one [`Unifier`]. What it stands for sharpens as equations are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

/// The outermost part of a term that is no variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    Bool,
    Int,
    Str,
    Named(Arc<str>),
    Set,
    Seq,
    /// Key, value.
    Function,
    /// Parameters, then the result.
    Operator,
    /// This and the next two have one part, a row.
    Tuple,
    Record,
    Variant,
    /// A part for each label, then the rest of the row.
    Fields(Arc<[Label]>),
    /// The end of a closed row.
    End,
}

type Parts = SmallVec<Term, 2>;

#[derive(Clone, Debug)]
enum Node {
    Variable { rank: u32 },
    Link(Term),
    Built(Head, Parts),
}

/// Why two terms cannot be equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The innermost parts that differ, from the first term and the second.
    Different(Term, Term),
    /// A closed row lacks this label.
    Missing(Label),
    /// The type would have to contain itself.
    Infinite,
}

/// A polymorphic type: each use may choose its own types for the generic variables.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub term: Term,
    pub generic: Arc<[Term]>,
}

impl From<Term> for Scheme {
    fn from(term: Term) -> Scheme {
        Scheme { term, generic: Arc::new([]) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Unifier {
    nodes: Vec<Node>,
    rank: u32,
    /// What was overwritten since the outermost `attempt` began.
    trail: Vec<(Term, Node)>,
    attempts: u32,
    exhausted: bool,
}

impl Unifier {
    /// Each polymorphic definition can double the size of a type, so a short text can ask for any amount.
    pub const MAX_DEPTH: u32 = 200;
    pub const MAX_TERMS: usize = 8 << 20;

    /// A type passed a limit and was cut short, so that errors may have been missed. Ask before accepting anything.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    fn add(&mut self, node: Node) -> Term {
        self.nodes.push(node);
        Term(self.nodes.len() as u32 - 1)
    }

    fn overwrite(&mut self, term: Term, node: Node) {
        let old = std::mem::replace(&mut self.nodes[term.0 as usize], node);
        if self.attempts > 0 {
            self.trail.push((term, old));
        }
    }

    /// A variable, for a type or a row.
    pub fn fresh(&mut self) -> Term {
        self.add(Node::Variable { rank: self.rank })
    }

    pub fn build(&mut self, head: Head, parts: impl IntoIterator<Item = Term>) -> Term {
        self.add(Node::Built(head, parts.into_iter().collect()))
    }

    pub fn operator(&mut self, params: impl IntoIterator<Item = Term>, result: Term) -> Term {
        self.build(Head::Operator, params.into_iter().chain([result]))
    }

    /// A record, variant or tuple, which is closed unless there is a `rest`. No label may come twice.
    pub fn with_row(
        &mut self,
        head: Head,
        fields: impl IntoIterator<Item = (Label, Term)>,
        rest: Option<Term>,
    ) -> Term {
        let rest = rest.unwrap_or_else(|| self.build(Head::End, []));
        let row = self.extend(fields.into_iter().collect(), rest);
        self.build(head, [row])
    }

    pub fn tuple(&mut self, items: impl IntoIterator<Item = Term>) -> Term {
        self.with_row(Head::Tuple, positions(items), None)
    }

    fn extend(&mut self, fields: Vec<(Label, Term)>, rest: Term) -> Term {
        if fields.is_empty() {
            return rest;
        }
        let labels = fields.iter().map(|(label, _)| label.clone()).collect();
        self.build(Head::Fields(labels), fields.iter().map(|&(_, field)| field).chain([rest]))
    }

    /// The one term that stands for all that were made equal to this.
    pub fn find(&self, mut term: Term) -> Term {
        while let Node::Link(next) = self.nodes[term.0 as usize] {
            term = next;
        }
        term
    }

    /// What is known of a term; nothing, if it is still a variable.
    pub fn view(&self, term: Term) -> Option<(&Head, &[Term])> {
        match &self.nodes[self.find(term).0 as usize] {
            Node::Built(head, parts) => Some((head, parts)),
            _ => None,
        }
    }

    /// The fields of a row (or of a record, variant or tuple) by label, and its variable if it is open.
    pub fn fields(&self, mut row: Term) -> (Vec<(Label, Term)>, Option<Term>) {
        let mut fields = Vec::new();
        let rest = loop {
            match self.view(row) {
                Some((Head::Tuple | Head::Record | Head::Variant, parts)) => row = parts[0],
                Some((Head::Fields(labels), parts)) => {
                    fields.extend(labels.iter().cloned().zip(parts.iter().copied()));
                    row = parts[labels.len()];
                }
                Some(_) => break None,
                None => break Some(self.find(row)),
            }
        };
        fields.sort();
        (fields, rest)
    }

    /// The variables in some terms, each once, from left to right.
    pub fn variables(&self, terms: &[Term]) -> Vec<Term> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<_> = terms.iter().rev().copied().collect();
        while let Some(term) = pending.pop() {
            let term = self.find(term);
            match self.view(term) {
                Some((_, [])) => {}
                _ if !seen.insert(term) => {}
                Some((_, parts)) => pending.extend(parts.iter().rev()),
                None => found.push(term),
            }
        }
        found
    }

    /// Runs some steps, and undoes their equations if they fail. Terms made meanwhile stay usable.
    pub fn attempt<T, E>(&mut self, steps: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let mark = self.trail.len();
        self.attempts += 1;
        let result = steps(self);
        self.attempts -= 1;
        if result.is_err() {
            for (term, old) in self.trail.drain(mark..).rev() {
                self.nodes[term.0 as usize] = old;
            }
        } else if self.attempts == 0 {
            self.trail.truncate(mark);
        }
        result
    }

    /// Runs a test, and leaves no trace of it. No term that it makes may be kept.
    pub fn would_succeed(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let terms = self.nodes.len();
        let result = self.attempt(|unifier| Err::<(), _>(test(unifier)));
        self.nodes.truncate(terms);
        result == Err(true)
    }

    /// Makes two terms equal, or changes nothing.
    pub fn unify(&mut self, left: Term, right: Term) -> Result<(), Mismatch> {
        self.attempt(|unifier| unifier.equate(left, right, 0))
    }

    fn equate(&mut self, left: Term, right: Term, depth: u32) -> Result<(), Mismatch> {
        let (left, right) = (self.find(left), self.find(right));
        if left == right || self.is_past_limits(depth) {
            return Ok(());
        }
        // Links lead to the older term, which keeps their chains short.
        let (older, newer) = (left.min(right), left.max(right));
        let pairs = match (self.view(left), self.view(right)) {
            (None, None) => return self.bind(newer, older),
            (None, _) => return self.bind(left, right),
            (_, None) => return self.bind(right, left),
            (Some((Head::Fields(_) | Head::End, _)), Some((Head::Fields(_) | Head::End, _))) => {
                self.align(left, right)?
            }
            (Some((head, these)), Some((other, those))) if head == other && these.len() == those.len() => {
                these.iter().copied().zip(those.iter().copied()).collect()
            }
            _ => return Err(Mismatch::Different(left, right)),
        };
        pairs.into_iter().try_for_each(|(this, that)| self.equate(this, that, depth + 1))?;
        // Shared parts are then compared once.
        let (older, newer) = (self.find(older), self.find(newer));
        if older != newer && !self.exhausted {
            self.overwrite(newer, Node::Link(older));
        }
        Ok(())
    }

    /// Gives each of two rows the labels that only the other has. Returns the pairs of common fields.
    fn align(&mut self, left: Term, right: Term) -> Result<Vec<(Term, Term)>, Mismatch> {
        let ((these, this_rest), (mut those, that_rest)) = (self.fields(left), self.fields(right));
        let (mut common, mut only_left) = (Vec::new(), Vec::new());
        for (label, this) in these.into_iter().rev() {
            match those.binary_search_by(|(known, _)| known.cmp(&label)) {
                Ok(at) => common.push((this, those.remove(at).1)),
                Err(_) => only_left.push((label, this)),
            }
        }
        common.reverse();
        for (rest, extra) in [(this_rest, &those), (that_rest, &only_left)] {
            match extra.first() {
                Some((label, _)) if rest.is_none() => return Err(Mismatch::Missing(label.clone())),
                Some(_) if this_rest == that_rest => return Err(Mismatch::Infinite),
                _ => {}
            }
        }
        if this_rest != that_rest {
            let shared = match (this_rest, that_rest) {
                (Some(rest), Some(_)) if those.is_empty() => rest,
                (Some(_), Some(rest)) if only_left.is_empty() => rest,
                (Some(_), Some(_)) => self.fresh(),
                _ => self.build(Head::End, []),
            };
            for (rest, extra) in [(this_rest, those), (that_rest, only_left)] {
                if let Some(rest) = rest.filter(|&rest| rest != shared) {
                    let row = self.extend(extra, shared);
                    self.bind(rest, row)?;
                }
            }
        }
        Ok(common)
    }

    fn rank_of(&self, variable: Term) -> u32 {
        match self.nodes[variable.0 as usize] {
            Node::Variable { rank } => rank,
            _ => 0,
        }
    }

    fn bind(&mut self, variable: Term, term: Term) -> Result<(), Mismatch> {
        let inner = self.variables(&[term]);
        if inner.contains(&variable) {
            return Err(Mismatch::Infinite);
        }
        self.lower(inner, self.rank_of(variable));
        self.overwrite(variable, Node::Link(term));
        Ok(())
    }

    fn lower(&mut self, variables: Vec<Term>, rank: u32) {
        for variable in variables {
            if self.rank_of(variable) > rank {
                self.overwrite(variable, Node::Variable { rank });
            }
        }
    }

    /// Call before inferring a definition that may be polymorphic.
    pub fn enter(&mut self) {
        self.rank += 1;
    }

    /// Call after it, and before `generalise`.
    pub fn leave(&mut self) {
        self.rank -= 1;
    }

    /// Whether a variable belongs to a definition that has been left, and to nothing around that.
    pub fn is_generic(&self, variable: Term) -> bool {
        self.rank_of(self.find(variable)) > self.rank
    }

    /// Keeps the variables of a term from being generalised by the definition just left.
    pub fn share(&mut self, term: Term) {
        self.lower(self.variables(&[term]), self.rank);
    }

    /// Keeps the variables of a term from ever being generalised.
    pub fn fix(&mut self, term: Term) {
        self.lower(self.variables(&[term]), 0);
    }

    pub fn generalise(&self, term: Term) -> Scheme {
        Scheme { term, generic: self.variables(&[term]).into_iter().filter(|&found| self.is_generic(found)).collect() }
    }

    pub fn instantiate(&mut self, scheme: &Scheme) -> Term {
        let mut copies = self.renaming(&scheme.generic);
        self.substitute(scheme.term, &mut copies)
    }

    /// A fresh variable for each of these.
    pub fn renaming(&mut self, variables: &[Term]) -> HashMap<Term, Term> {
        variables.iter().map(|&variable| (self.find(variable), self.fresh())).collect()
    }

    /// A copy of a term, with replacements. Every part that is visited joins those.
    pub fn substitute(&mut self, term: Term, copies: &mut HashMap<Term, Term>) -> Term {
        if copies.is_empty() { term } else { self.copy(term, copies, 0) }
    }

    fn is_past_limits(&mut self, depth: u32) -> bool {
        self.exhausted |= depth > Self::MAX_DEPTH || self.nodes.len() > Self::MAX_TERMS;
        self.exhausted
    }

    fn copy(&mut self, term: Term, copies: &mut HashMap<Term, Term>, depth: u32) -> Term {
        let term = self.find(term);
        if let Some(&known) = copies.get(&term) {
            return known;
        }
        if self.is_past_limits(depth) {
            return self.fresh();
        }
        let Some((head, parts)) = self.view(term) else { return term };
        let (head, parts) = (head.clone(), Parts::from(parts));
        let mut copied = parts.clone();
        for (index, part) in copied.iter_mut().enumerate() {
            let is_rest = matches!(&head, Head::Fields(labels) if index == labels.len());
            *part = self.copy(*part, copies, depth + u32::from(!is_rest));
        }
        let is_same = parts.iter().zip(&copied).all(|(&old, &new)| self.find(old) == new);
        let copy = if is_same { term } else { self.build(head, copied) };
        copies.insert(term, copy);
        copy
    }

    /// A term for a type. Its variables are looked up by number, or else made and entered.
    pub fn import(&mut self, given: &Type, variables: &mut HashMap<u32, Term>) -> Term {
        if self.is_past_limits(0) {
            return self.fresh();
        }
        let (head, parts): (Head, SmallVec<&Type, 3>) = match given {
            Type::Variable(number) => return *variables.entry(*number).or_insert_with(|| self.fresh()),
            Type::Tuple(row) => return self.import_row(Head::Tuple, row, variables),
            Type::Record(row) => return self.import_row(Head::Record, row, variables),
            Type::Variant(row) => return self.import_row(Head::Variant, row, variables),
            Type::Bool => (Head::Bool, SmallVec::new()),
            Type::Int => (Head::Int, SmallVec::new()),
            Type::Str => (Head::Str, SmallVec::new()),
            Type::Named(name) => (Head::Named(name.clone()), SmallVec::new()),
            Type::Set(member) => (Head::Set, SmallVec::from(&[&**member])),
            Type::Seq(item) => (Head::Seq, SmallVec::from(&[&**item])),
            Type::Function(key, value) => (Head::Function, SmallVec::from(&[&**key, &**value])),
            Type::Operator(params, result) => (Head::Operator, params.iter().chain([&**result]).collect()),
        };
        let parts: Parts = parts.into_iter().map(|part| self.import(part, variables)).collect();
        self.build(head, parts)
    }

    fn import_row(&mut self, head: Head, row: &Row, variables: &mut HashMap<u32, Term>) -> Term {
        let fields = row.fields.iter().map(|(label, field)| (label.clone(), self.import(field, variables)));
        let fields: Vec<_> = fields.collect();
        let rest = row.rest.map(|number| self.import(&Type::Variable(number), variables));
        self.with_row(head, fields, rest)
    }

    /// The type that a term stands for by now. Parts beyond `MAX_DEPTH` appear as variables.
    pub fn resolve(&self, term: Term) -> Type {
        self.tree(term, &mut HashMap::new(), 0)
    }

    fn tree(&self, term: Term, known: &mut HashMap<Term, Type>, depth: u32) -> Type {
        let term = self.find(term);
        if let Some(found) = known.get(&term) {
            return found.clone();
        }
        let Some((head, parts)) = self.view(term).filter(|_| depth <= Self::MAX_DEPTH) else {
            return Type::Variable(term.0);
        };
        let mut inner = |part: Term| self.tree(part, known, depth + 1);
        let found = match head {
            Head::Bool => Type::Bool,
            Head::Int => Type::Int,
            Head::Str => Type::Str,
            Head::Named(name) => Type::Named(name.clone()),
            Head::Set => Type::Set(inner(parts[0]).into()),
            Head::Seq => Type::Seq(inner(parts[0]).into()),
            Head::Function => Type::Function(inner(parts[0]).into(), inner(parts[1]).into()),
            Head::Operator => {
                let last = parts.len() - 1;
                Type::Operator(parts[..last].iter().map(|&param| inner(param)).collect(), inner(parts[last]).into())
            }
            Head::Tuple | Head::Record | Head::Variant | Head::Fields(_) | Head::End => {
                let (mut fields, rest) = self.fields(term);
                if *head == Head::Tuple {
                    fields.sort_by_key(|(position, _)| position.len());
                }
                let fields = fields.into_iter().map(|(label, field)| (label, inner(field))).collect();
                let row = Row { fields, rest: rest.map(|rest| rest.0) };
                match head {
                    Head::Tuple => Type::Tuple(row),
                    Head::Variant => Type::Variant(row),
                    _ => Type::Record(row),
                }
            }
        };
        known.insert(term, found.clone());
        found
    }
}
