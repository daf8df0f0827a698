//! Configurations and goals as solver terms: what the asynchronous and the synchronous check have in common.

use super::automaton::{Automaton, Role};
use super::formula::{Formula, Linear};
use super::goal::Goal;
use super::run::{Run, joined_with_later};
use crate::solver::{Assignment, Bounds, Failure, Int, Lit, Program, Smt, Stop, Terms};
use num_bigint::BigInt;
use std::time::{Duration, Instant};

/// Values in a counterexample stay below this, so that replaying it cannot overflow.
const MAX_VALUE: i64 = 1 << 32;
/// The most time that is spent on making a counterexample smaller.
const MINIMISING: Duration = Duration::from_millis(500);

/// Why a specification is neither proved nor refuted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undecided {
    Solver(Failure),
    /// The reason, for the user.
    Limit(String),
}

impl From<Failure> for Undecided {
    fn from(failure: Failure) -> Self {
        Undecided::Solver(failure)
    }
}

/// A term for each symbol.
pub type Configuration = Vec<Int>;

pub struct Query<'a> {
    pub automaton: &'a Automaton,
    pub terms: Terms,
    /// Not yet sent to the solver.
    facts: Vec<Lit>,
    program: Program,
    smt: Option<Smt>,
}

impl<'a> Query<'a> {
    pub fn new(automaton: &'a Automaton, program: Program) -> Self {
        Query { automaton, terms: Terms::default(), facts: Vec::new(), program, smt: None }
    }

    pub fn require(&mut self, fact: Lit) {
        self.facts.push(fact);
    }

    pub fn require_if(&mut self, premise: Lit, conclusion: Lit) {
        let fact = self.terms.implies(premise, conclusion);
        self.require(fact);
    }

    pub fn solve(&mut self, assumptions: &[Lit], stop: Stop) -> Result<Option<Assignment>, Failure> {
        if stop() {
            return Err(Failure::Stopped);
        }
        let smt = match &mut self.smt {
            Some(smt) => smt,
            none => {
                let smt = none.insert(Smt::start(self.program, self.terms.graph())?);
                // This keeps Z3 from its tactics for single queries, which take many times longer over flows.
                if !self.terms.has_quantifiers() {
                    smt.push();
                }
                smt
            }
        };
        self.facts.drain(..).for_each(|fact| smt.assert(fact));
        smt.check(assumptions, stop)
    }

    pub fn natural(&mut self) -> Int {
        self.terms.unknown(Bounds { low: Some(BigInt::ZERO), high: None })
    }

    /// Any configuration whose parameters meet the assumptions, and in which some symbols are 0.
    pub fn configuration(&mut self, is_zero: &[bool]) -> Configuration {
        let values: Vec<_> =
            is_zero.iter().map(|&zero| if zero { self.terms.number(0) } else { self.natural() }).collect();
        let assumed = self.truth(&self.automaton.assumptions, &values);
        self.require(assumed);
        values
    }

    /// Any initial configuration. `condition` must be required of it by the caller.
    pub fn initial(&mut self, condition: &Formula) -> Configuration {
        let values = self.configuration(&self.automaton.starts_at_zero(condition));
        for formula in [&self.automaton.inits, &self.automaton.environment] {
            let holds = self.truth(formula, &values);
            self.require(holds);
        }
        values
    }

    pub fn weighted(&mut self, parts: impl IntoIterator<Item = (Int, i64)>) -> Int {
        self.terms.linear(parts.into_iter().filter(|part| part.1 != 0).map(|(int, factor)| (int, factor.into())))
    }

    pub fn value(&mut self, linear: &Linear, values: &[Int]) -> Int {
        let one = self.terms.number(1);
        let parts = linear.parts.iter().map(|&(symbol, factor)| (values[symbol], factor));
        self.weighted(parts.chain([(one, linear.constant)]))
    }

    pub fn at_least(&mut self, value: Int, bound: i64) -> Lit {
        let bound = self.terms.number(bound);
        self.terms.less_eq(bound, value)
    }

    pub fn holds(&mut self, linear: &Linear, values: &[Int]) -> Lit {
        let value = self.value(linear, values);
        self.at_least(value, 0)
    }

    /// Of a formula without temporal operators.
    pub fn truth(&mut self, formula: &Formula, values: &[Int]) -> Lit {
        let parts: Vec<_> = formula.children().iter().map(|part| self.truth(part, values)).collect();
        match formula {
            Formula::Holds(linear) => self.holds(linear, values),
            Formula::Any(_) => self.terms.any(parts),
            _ => self.terms.all(parts),
        }
    }

    /// The truth of a goal at each of a run's points, the last of which is like the one at `loop_start`. `between` gives
    /// what `[]` demands of a state formula after the point with some index and before the next, and hears under which
    /// condition it is demanded.
    pub fn reached(
        &mut self,
        goal: &Goal,
        (points, loop_start): (&[Configuration], usize),
        between: &mut impl FnMut(&mut Self, &Formula, usize, Lit) -> Lit,
    ) -> Vec<Lit> {
        let (last, lasso) = (points.len() - 1, (points, loop_start));
        match goal {
            Goal::Now(formula) => points.iter().map(|values| self.truth(formula, values)).collect(),
            Goal::Finally(formula) => vec![self.truth(formula, &points[last]); points.len()],
            Goal::All(parts) | Goal::Any(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.reached(part, lasso, between)).collect();
                let join = |point: usize| {
                    let lits = parts.iter().map(|part| part[point]);
                    if matches!(goal, Goal::All(_)) { self.terms.all(lits) } else { self.terms.any(lits) }
                };
                (0..=last).map(join).collect()
            }
            Goal::Next(body) => self.reached(body, lasso, between)[1..].iter().copied().chain([Lit::FALSE]).collect(),
            Goal::Eventually(body) => {
                joined_with_later(self.reached(body, lasso, between), loop_start, |a, b| self.terms.or(a, b))
            }
            Goal::Always(body) => {
                let (at_points, mut point) = (self.reached(body, lasso, between), last);
                joined_with_later(at_points, loop_start, |now, later| {
                    point -= 1;
                    let ends = self.terms.and(now, later);
                    let Goal::Now(formula) = &**body else { return ends };
                    let kept = between(self, formula, point, ends);
                    self.terms.and(ends, kept)
                })
            }
        }
    }

    /// Looks for a while for a violation with smaller numbers at its `start`. `realise` makes a run of a solution.
    pub fn minimised(
        &mut self,
        mut run: Run,
        start: &[Int],
        assumptions: &[Lit],
        stop: Stop,
        realise: impl Fn(&mut Assignment) -> Option<Run>,
    ) -> Run {
        let (began, size) = (Instant::now(), self.terms.sum(start.iter().copied()));
        let stop = &|| stop() || began.elapsed() > MINIMISING;
        let mut least = 0;
        while let known = run.initial.iter().sum::<i64>()
            && least < known
        {
            let middle = least.midpoint(known - 1);
            let is_small = !self.at_least(size, middle + 1);
            let Ok(solution) = self.solve(&[assumptions, &[is_small]].concat(), stop) else { break };
            match solution.and_then(|mut solution| realise(&mut solution)) {
                Some(smaller) => run = smaller,
                None => least = middle + 1,
            }
        }
        run
    }

    /// A solution with small parameters and few steps, if it is quickly found, and else the given one.
    pub fn shrunk(
        &mut self,
        mut found: Assignment,
        size: Int,
        assumptions: &[Lit],
        stop: Stop,
    ) -> Result<Assignment, Failure> {
        let mut bound = 64;
        while BigInt::from(2 * bound) < found.number(size) && bound < MAX_VALUE {
            let is_small = !self.at_least(size, bound);
            if let Some(smaller) = self.solve(&[assumptions, &[is_small]].concat(), stop)? {
                return Ok(smaller);
            }
            bound *= 4;
        }
        Ok(found)
    }

    /// The number of processes.
    pub fn population(&mut self, values: &[Int]) -> Int {
        self.terms.sum(self.automaton.with_role(Role::Location).map(|location| values[location]))
    }
}

pub fn numbers(solution: &mut Assignment, ints: &[Int]) -> Result<Vec<i64>, Undecided> {
    let small = |&int| i64::try_from(solution.number(int)).ok().filter(|&number| number < MAX_VALUE);
    ints.iter().map(small).collect::<Option<_>>().ok_or_else(too_large)
}

pub fn too_large() -> Undecided {
    Undecided::Limit("it may be violated, but only by a run too large to replay".into())
}
