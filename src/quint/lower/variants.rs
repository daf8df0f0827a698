//! Sum types. A variant is a record with one field, its tag. In a sum without payloads it is the tag alone, a string.

use super::{Lowerer, op, within};
use crate::ir::{Expr, Kind, Op};
use crate::quint::tree::*;
use crate::source::Span;
use hashbrown::HashSet;

/// The tags that are strings. Types are structural, so a tag must be the same kind of value in every sum that has it.
pub fn plain_tags(tree: &Tree) -> HashSet<Text> {
    let constructors = tree.entities.iter().filter(|entity| entity.qualifier() == Some(Qualifier::Constructor));
    let variants = (0..tree.exprs.len()).filter(|&id| tree.primitive(ExprId(id)) == Some("variant"));
    if variants.count() > constructors.count() {
        // A direct call of `variant` can make any sum.
        return HashSet::new();
    }
    let is_bare = |sum: &TypeExpr| sum.parts.iter().all(|&payload| tree[payload].is_unit());
    let sums = tree
        .types
        .iter()
        .filter_map(|sum| if let TypeKind::Sum(tags) = &sum.kind { Some((tags, is_bare(sum))) } else { None });
    let (mut plain, mut others): (Vec<_>, Vec<_>) = sums.partition(|&(_, is_bare)| is_bare);
    while !others.is_empty() {
        let tagged: HashSet<_> = others.iter().flat_map(|(tags, _)| *tags).collect();
        others = plain.extract_if(.., |(tags, _)| tags.iter().any(|tag| tagged.contains(tag))).collect();
    }
    plain.into_iter().flat_map(|(tags, _)| tags.iter().cloned()).collect()
}

impl Lowerer<'_> {
    pub(super) fn variant(&mut self, tag: &Text, payload: Option<Expr>, span: Span) -> Expr {
        let name = self.string(tag, span);
        if self.plain_tags.contains(tag) {
            return name;
        }
        Kind::Record(vec![(tag.clone(), payload.unwrap_or_else(|| op(Op::Tuple, [], span)))]).at(span)
    }

    pub(super) fn cases(&mut self, id: ExprId) -> Expr {
        let (given, span, mut defs) = (self.tree.arguments(id), self.tree[id].span, Vec::new());
        let subject = self.expr(given[0]);
        let subject = self.named(&Ident { text: "matched".into(), span }, subject, &mut defs);
        let subject = self.use_of(subject, Vec::new(), self.tree[given[0]].span);
        let mut arms = Vec::new();
        for &[label, case] in given[1..].as_chunks().0 {
            let (tag, at) = (self.expr(label), self.tree[label].span);
            let (test, payload) = match self.tree.string(label).is_some_and(|tag| self.plain_tags.contains(tag)) {
                true => (op(Op::Equal, [subject.clone(), tag], at), op(Op::Tuple, [], at)),
                false => {
                    let tags = op(Op::Domain, [subject.clone()], at);
                    (op(Op::In, [tag.clone(), tags], at), op(Op::Apply, [subject.clone(), tag], at))
                }
            };
            let arm = self.applied(case, vec![payload]);
            arms.push((test, self.guard(id, case, arm)));
        }
        // The cases are exhaustive, so the last needs no test.
        let (_, last) = arms.pop().expect("the type checker demands a case");
        let chosen = match &arms[..] {
            [] => last,
            [(test, arm)] => op(Op::If, [test.clone(), arm.clone(), last], span),
            // A CASE of TLA+ may take any arm whose test holds.
            _ if has_repeats(self.tree, given) => {
                arms.into_iter().rfold(last, |rest, (test, arm)| op(Op::If, [test, arm, rest], span))
            }
            _ => Kind::Case(arms, Some(last)).at(span),
        };
        within(defs, chosen)
    }
}

fn has_repeats(tree: &Tree, given: &[ExprId]) -> bool {
    let mut seen = HashSet::new();
    given[1..].iter().step_by(2).any(|&label| !seen.insert(tree.string(label)))
}
