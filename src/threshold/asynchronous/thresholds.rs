//! The comparisons in guards, each of which changes at most once, and the guards as sets of them.

use crate::solver::{Lit, Program, Stop};
use crate::threshold::automaton::{Automaton, Role};
use crate::threshold::formula::{Formula, Linear};
use crate::threshold::query::{Query, Undecided};

/// A set of thresholds, by index.
pub type Mask = u128;

/// Of one guard in disjunctive normal form.
const MAX_CASES: usize = 4096;

pub fn members(mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

/// One case of a guard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub reached: Mask,
    pub unreached: Mask,
}

impl Needs {
    pub fn implies(self, other: Needs) -> bool {
        other.reached & !self.reached == 0 && other.unreached & !self.unreached == 0
    }

    pub fn is_possible(self) -> bool {
        self.reached & self.unreached == 0
    }
}

pub struct Thresholds {
    /// Constraints that can become true, but not false.
    pub all: Vec<Linear>,
    /// For each, those that hold whenever it does, for parameters that meet the assumptions.
    implied: Vec<Mask>,
    always: Mask,
    never: Mask,
    /// All but the constant ones, and but one of several that are equivalent.
    kept: Mask,
}

impl Thresholds {
    /// Those of the guards, and of some further constraints.
    pub fn new(automaton: &Automaton, more: &[&Linear], program: Program, stop: Stop) -> Result<Self, Undecided> {
        let mut all = Vec::new();
        let constraints = automaton.rules.iter().flat_map(|rule| rule.guard.constraints()).chain(more.iter().copied());
        for (rising, _) in constraints.filter_map(|linear| automaton.as_rising(linear)) {
            if !all.contains(&rising) {
                all.push(rising);
            }
            if all.len() > Mask::BITS as usize {
                return Err(Undecided::Limit(format!("there are more than {} different thresholds", Mask::BITS)));
            }
        }
        let shared = |linear: &Linear| -> Vec<_> {
            linear.parts.iter().map(|part| part.0).filter(|&it| automaton.symbols[it].role == Role::Shared).collect()
        };
        let mask = |test: &dyn Fn(&Linear) -> bool| (0..all.len()).filter(|&at| test(&all[at])).map(|at| 1 << at).sum();
        let candidates = |premise| mask(&|other| shared(premise).iter().all(|&symbol| other.factor(symbol) != 0));
        let (implied, every) = (all.iter().map(candidates).collect(), mask(&|_| true));
        let mut this = Thresholds { all, implied, always: every, never: every, kept: 0 };
        this.refute_candidates(automaton, program, stop)?;
        let is_first = |&at: &usize| members(this.implied[at]).all(|it| it >= at || this.implied[it] >> at & 1 == 0);
        this.kept = members(every & !this.always & !this.never).filter(is_first).map(|at| 1 << at).sum();
        Ok(this)
    }

    /// Drops the supposed implications that a configuration refutes, until none can.
    fn refute_candidates(&mut self, automaton: &Automaton, program: Program, stop: Stop) -> Result<(), Undecided> {
        let mut query = Query::new(automaton, program);
        let values = query.configuration(&vec![false; automaton.symbols.len()]);
        let lits: Vec<Lit> = self.all.iter().map(|linear| query.holds(linear, &values)).collect();
        loop {
            let mut refutations: Vec<_> = members(self.always).map(|at| !lits[at]).collect();
            refutations.extend(members(self.never).map(|at| lits[at]));
            for (&premise, &implied) in lits.iter().zip(&self.implied) {
                let conclusion = query.terms.all(members(implied).map(|at| lits[at]));
                refutations.push(query.terms.and(premise, !conclusion));
            }
            let refuted = query.terms.any(refutations);
            let Some(mut solution) = query.solve(&[refuted], stop)? else { return Ok(()) };
            let reached: Mask = (0..lits.len()).filter(|&at| solution.truth(lits[at])).map(|at| 1 << at).sum();
            (self.always, self.never) = (self.always & reached, self.never & !reached);
            members(reached).for_each(|at| self.implied[at] &= reached);
        }
    }

    /// The threshold of a constraint, as the one among its equivalents that guards are made of.
    pub fn of(&self, automaton: &Automaton, linear: &Linear) -> Mask {
        let Some((rising, _)) = automaton.as_rising(linear) else { return 0 };
        let Some(at) = self.all.iter().position(|known| *known == rising) else { return 0 };
        members(self.implied[at] & self.kept).filter(|&it| self.implied[it] >> at & 1 == 1).map(|it| 1 << it).sum()
    }

    pub fn reached(&self, values: &[i64]) -> Mask {
        members(self.kept).filter(|&at| self.all[at].value(values) >= 0).map(|at| 1 << at).sum()
    }

    /// A guard as a disjunction, with all that each case implies. None if there are too many cases.
    pub fn cases(&self, automaton: &Automaton, guard: &Formula) -> Option<Vec<Needs>> {
        let mut cases = match guard {
            Formula::Holds(linear) => {
                let (rising, is_rising) = automaton.as_rising(linear)?;
                return Some(
                    self.literal(self.all.iter().position(|known| *known == rising)?, is_rising).into_iter().collect(),
                );
            }
            Formula::Any(_) => Vec::new(),
            _ => vec![Needs::default()],
        };
        for part in guard.children() {
            let more = self.cases(automaton, part)?;
            if let Formula::Any(_) = guard {
                cases.extend(more);
            } else {
                let both = |a: &Needs, b: &Needs| Needs {
                    reached: a.reached | b.reached,
                    unreached: a.unreached | b.unreached,
                };
                cases = cases
                    .iter()
                    .flat_map(|a| more.iter().map(move |b| both(a, b)))
                    .filter(|it| it.is_possible())
                    .collect();
            }
            if cases.len() > MAX_CASES {
                return None;
            }
            cases = self.joined(cases);
        }
        Some(cases)
    }

    fn literal(&self, at: usize, is_reached: bool) -> Option<Needs> {
        let (impossible, certain) = if is_reached { (self.never, self.always) } else { (self.always, self.never) };
        match is_reached {
            _ if impossible >> at & 1 == 1 => None,
            _ if certain >> at & 1 == 1 => Some(Needs::default()),
            true => Some(self.closed(Needs { reached: 1 << at, unreached: 0 })),
            false => Some(self.closed(Needs { reached: 0, unreached: 1 << at })),
        }
    }

    /// With all that it implies.
    fn closed(&self, needs: Needs) -> Needs {
        let reached = members(needs.reached).fold(0, |mask, at| mask | self.implied[at]) & self.kept;
        let stronger = members(self.kept).filter(|&at| self.implied[at] & needs.unreached != 0);
        Needs { reached, unreached: stronger.map(|at| 1 << at).sum() }
    }

    /// From `t && p` and `!t && q`, the case `p && q`, if that makes one of them needless.
    fn resolvent(&self, one: Needs, other: Needs) -> Option<Needs> {
        let resolve = |at: usize| {
            let pivot = self.closed(Needs { reached: 1 << at, unreached: 1 << at });
            let reached = one.reached & !pivot.reached | other.reached;
            self.closed(Needs { reached, unreached: one.unreached | other.unreached & !pivot.unreached })
        };
        members(one.reached & other.unreached).map(resolve).find(|&both| one.implies(both) || other.implies(both))
    }

    /// The same disjunction, with fewer and weaker cases.
    fn joined(&self, mut cases: Vec<Needs>) -> Vec<Needs> {
        let mut done: Vec<Needs> = Vec::new();
        while let Some(case) = cases.pop() {
            if !done.iter().any(|&known| case.implies(known)) {
                done.retain(|known| !known.implies(case));
                cases.extend(
                    done.iter().filter_map(|&known| self.resolvent(case, known).or(self.resolvent(known, case))),
                );
                done.push(case);
            }
        }
        done
    }
}
