//! Splits the search for a behaviour that satisfies a formula into independent cases.
//!
//! Whatever depends only on the loop of a behaviour becomes a Streett pair. Of the remainder, the usual shapes need only
//! a restricted search of the graph itself; anything else is left to the tableau.

use super::ltl::{Condition, Ltl};

/// A conjunction of disjunctions is multiplied out only up to this many cases.
const MOST_DISTRIBUTED: usize = 256;

/// `[]<>request => []<>grant`.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub request: Condition,
    pub grant: Condition,
}

impl Pair {
    pub fn recurring(grant: Condition) -> Pair {
        Pair { request: Condition::TRUE, grant }
    }

    /// Recognises a disjunction of any number of `[]<>p` and at most one `<>[]q`.
    fn of(formula: &Ltl) -> Option<Pair> {
        let disjuncts = if let Ltl::Or(parts) = formula { parts } else { std::slice::from_ref(formula) };
        let (mut request, mut grants) = (None, Vec::new());
        for part in disjuncts {
            if let Some(inner) = part.as_always() {
                grants.push(inner.as_eventually()?.as_now()?.clone());
            } else if request.replace(part.as_eventually()?.as_always()?.as_now()?.negated()).is_some() {
                return None;
            }
        }
        Some(Pair { request: request.unwrap_or(Condition::TRUE), grant: Condition::any(grants) })
    }
}

/// Separates the conjuncts that are pairs from the others.
pub(super) fn extract_pairs(formula: Ltl) -> (Vec<Pair>, Ltl) {
    let (mut pairs, mut rest) = (Vec::new(), Vec::new());
    for part in formula.into_parts(true) {
        match Pair::of(&part) {
            Some(pair) => pairs.push(pair),
            None => rest.push(part),
        }
    }
    (pairs, Ltl::and(rest))
}

/// Asks for a behaviour that, from some state where `trigger` holds, satisfies `[]stay` and the pairs.
#[derive(Clone, Debug)]
pub(super) struct Query {
    /// That state must be the first.
    pub from_start: bool,
    /// Does not read the step.
    pub trigger: Condition,
    pub stay: Condition,
    pub pairs: Vec<Pair>,
}

impl Query {
    /// Asks only for a loop, which is reachable since every node is.
    pub fn for_loop(stay: Condition, pairs: Vec<Pair>) -> Query {
        let (never_granted, pairs): (Vec<_>, _) = pairs.into_iter().partition(|pair| pair.grant == Condition::FALSE);
        let stay = Condition::all(never_granted.iter().map(|pair| pair.request.negated()).chain([stay]));
        Query { from_start: false, trigger: Condition::TRUE, stay, pairs }
    }

    pub fn is_for_loop(&self) -> bool {
        !self.from_start && self.trigger == Condition::TRUE
    }

    /// Recognises `trigger /\ []stay`, alone or under `<>`.
    fn of(formula: &Ltl, pairs: &[Pair]) -> Option<Query> {
        let body = formula.as_eventually().unwrap_or(formula);
        let conjuncts = if let Ltl::And(parts) = body { parts } else { std::slice::from_ref(body) };
        let (mut trigger, mut stays) = (Condition::TRUE, Vec::new());
        for part in conjuncts {
            match part.as_now() {
                Some(condition) if !condition.reads_step() => trigger = condition.clone(),
                _ => stays.push(part.as_always()?.as_now()?.clone()),
            }
        }
        if trigger == Condition::TRUE && stays.is_empty() {
            return Some(Query::for_loop(Condition::TRUE, pairs.to_vec()));
        }
        let from_start = formula.as_eventually().is_none();
        Some(Query { from_start, trigger, stay: Condition::all(stays), pairs: pairs.to_vec() })
    }
}

#[derive(Debug)]
pub(super) struct Case {
    /// Finds the loop of every behaviour in the case, and perhaps others.
    pub loops: Query,
    pub shape: Shape,
}

#[derive(Debug)]
pub(super) enum Shape {
    Simple(Query),
    /// What must hold besides [`Case::loops`].
    General(Ltl),
}

/// A behaviour satisfies the formula exactly if it is in one of the cases.
pub(super) fn split(formula: Ltl) -> Vec<Case> {
    let mut cases = Vec::new();
    split_into(formula, Vec::new(), MOST_DISTRIBUTED, &mut cases);
    cases
}

fn split_into(formula: Ltl, mut pairs: Vec<Pair>, allowance: usize, cases: &mut Vec<Case>) {
    let (more, rest) = extract_pairs(formula);
    pairs.extend(more);
    if rest == Ltl::Now(Condition::FALSE) {
        return;
    }
    let mut conjuncts = rest.into_parts(true);
    let disjunctions = conjuncts.iter().filter(|part| matches!(part, Ltl::Or(_))).count();
    // A lone disjunction multiplies nothing, however wide it is.
    let fits =
        |part: &Ltl| matches!(part, Ltl::Or(parts) if parts.len() <= allowance || disjunctions == 1 && allowance > 1);
    if let Some(index) = conjuncts.iter().position(fits) {
        let disjuncts = conjuncts.remove(index).into_parts(false);
        let allowance = allowance / disjuncts.len();
        for disjunct in disjuncts {
            split_into(Ltl::and(conjuncts.iter().cloned().chain([disjunct])), pairs.clone(), allowance, cases);
        }
        return;
    }
    let rest = Ltl::and(conjuncts);
    let settled = rest.settles_to();
    let shape = Query::of(&rest, &pairs).map_or(Shape::General(rest), Shape::Simple);
    cases.push(Case { loops: Query::for_loop(settled, pairs), shape });
}
