//! A run as a few stretches, each a count of firings per move (Balasubramanian, Esparza and Lazić, 2020).
//!
//! A stretch forgets the order of its firings. That is exact for a threshold which does not change within it, and for
//! the others only necessary conditions are stated. So `unsat` is a proof, if there are stretches enough to cut any run
//! wherever a *tracked* threshold changes.

use super::Problem;
use super::moves::Move;
use super::thresholds::{Mask, members};
use crate::solver::{Int, Lit};
use crate::threshold::automaton::Role;
use crate::threshold::formula::{Formula, Linear, Symbol};
use crate::threshold::query::{Configuration, Query};

/// Something that is true of every stretch of a run, but that flow equations do not say.
#[derive(Clone, Debug)]
pub enum Lemma {
    /// No flow circles in these locations unless a process gets there.
    Island(Vec<Symbol>),
    /// These thresholds cannot all be waiting for each other: one is reached by moves that need none of them.
    Knot(Mask),
}

/// What an encoding is exact about.
#[derive(Clone, Default)]
pub struct Precision {
    pub tracked: Mask,
    pub lemmas: Vec<Lemma>,
    /// A process may leave a set that must stay occupied only while another is there.
    pub follows_occupation: bool,
    /// What `[]` demands is met in whatever order a stretch fires. Then `unsat` proves nothing.
    pub is_cautious: bool,
}

pub struct Stretch {
    /// By move.
    pub counts: Vec<Int>,
    /// Formulas that `[]` may demand of it, each with the condition under which it does.
    pub demands: Vec<(Lit, Formula)>,
    is_single: Lit,
}

pub struct Flows<'a> {
    pub query: Query<'a>,
    pub points: Vec<Configuration>,
    pub stretches: Vec<Stretch>,
    /// The stretches from this one on, if there are any, form a cycle.
    pub loop_start: usize,
}

impl<'a> Flows<'a> {
    /// The runs that reach the goal, with so many stretches before any cycle.
    pub fn new(problem: &Problem<'a>, precision: &Precision, length: usize) -> Self {
        let mut query = Query::new(problem.automaton, problem.program);
        let (mut points, mut stretches) = (vec![query.initial(problem.violation)], Vec::new());
        let turn = if precision.is_cautious && problem.turn > 0 { problem.turn.max(length) } else { problem.turn };
        for index in 0..length + turn {
            let counts: Vec<_> = problem.moves.all.iter().map(|_| query.natural()).collect();
            let total = query.terms.sum(counts.iter().copied());
            let stretch = Stretch { counts, demands: Vec::new(), is_single: !query.at_least(total, 2) };
            let end = after(&mut query, problem, &points[index], &stretch.counts);
            let encoder = Encoder { problem, precision, start: &points[index], end: &end, stretch: &stretch };
            encoder.guards(&mut query);
            precision.lemmas.iter().for_each(|lemma| encoder.lemma(&mut query, lemma));
            points.push(end);
            stretches.push(stretch);
        }
        if turn > 0 {
            close_cycle(&mut query, problem, &points[length], &points[length + turn]);
        }
        let reached = query.reached(problem.goal, (&points, length), &mut |query, formula, index, condition| {
            let stretch = &stretches[index];
            let encoder = Encoder { problem, precision, start: &points[index], end: &points[index + 1], stretch };
            let kept = match precision.is_cautious {
                true => {
                    let is_safe = encoder.surely_throughout(query, formula);
                    query.terms.or(is_safe, stretch.is_single)
                }
                false => encoder.possibly_throughout(query, formula),
            };
            stretches[index].demands.push((query.terms.and(condition, kept), formula.clone()));
            kept
        });
        query.require(reached[0]);
        Flows { query, points, stretches, loop_start: length }
    }

    pub fn learn(&mut self, problem: &Problem, precision: &mut Precision, lemma: Lemma) {
        for (ends, stretch) in self.points.windows(2).zip(&self.stretches) {
            Encoder { problem, precision, start: &ends[0], end: &ends[1], stretch }.lemma(&mut self.query, &lemma);
        }
        precision.lemmas.push(lemma);
    }
}

/// An endless run returns to the same counters again and again, and in the end stops nearing what it will never reach.
fn close_cycle(query: &mut Query, problem: &Problem, start: &[Int], end: &[Int]) {
    for location in problem.automaton.with_role(Role::Location) {
        let returns = query.terms.equal(start[location], end[location]);
        query.require(returns);
    }
    let of_goal = problem.violation.constraints().filter_map(|linear| Some(problem.automaton.as_rising(linear)?.0));
    for threshold in of_goal.chain(problem.thresholds.all.iter().cloned()) {
        let [before, after] = [start, end].map(|values| query.value(&threshold, values));
        let (is_reached, stays) = (query.at_least(before, 0), query.terms.equal(before, after));
        query.require_if(!is_reached, stays);
    }
}

/// The configuration that some firings lead to, which must have no negative counter.
fn after(query: &mut Query, problem: &Problem, start: &[Int], counts: &[Int]) -> Configuration {
    let mut changes = vec![Vec::new(); start.len()];
    for (it, &count) in problem.moves.all.iter().zip(counts) {
        it.rule.effect().for_each(|(symbol, amount)| changes[symbol].push((count, amount)));
    }
    let changed = |(&old, changes): (&Int, Vec<_>)| {
        if changes.is_empty() {
            return old;
        }
        let (new, sum) = (query.natural(), query.weighted(changes.into_iter().chain([(old, 1)])));
        let is_sum = query.terms.equal(new, sum);
        query.require(is_sum);
        new
    };
    start.iter().zip(changes).map(changed).collect()
}

struct Encoder<'e> {
    problem: &'e Problem<'e>,
    precision: &'e Precision,
    start: &'e [Int],
    end: &'e [Int],
    stretch: &'e Stretch,
}

impl Encoder<'_> {
    /// The sum over all firings of a weight for their move.
    fn total(&self, query: &mut Query, weight: impl Fn(&Move) -> i64) -> Int {
        query.weighted(self.stretch.counts.iter().copied().zip(self.problem.moves.all.iter().map(weight)))
    }

    fn fires(&self, query: &mut Query, is_meant: impl Fn(&Move) -> bool) -> Lit {
        let count = self.total(query, |it| is_meant(it).into());
        query.at_least(count, 1)
    }

    /// A term's value at the start, plus a weight for each firing.
    fn shifted(&self, query: &mut Query, linear: &Linear, weight: impl Fn(&Move) -> i64) -> Int {
        let (before, change) = (query.value(linear, self.start), self.total(query, weight));
        query.terms.add(before, change)
    }

    fn guards(&self, query: &mut Query) {
        for (index, threshold) in self.problem.thresholds.all.iter().enumerate() {
            let has = |mask: Mask| mask >> index & 1 == 1;
            let is_tracked = has(self.precision.tracked);

            if is_tracked {
                let needs_reached = self.fires(query, |it| has(it.needs.reached));
                let is_reached = query.holds(threshold, self.start);
                query.require_if(needs_reached, is_reached);
            } else {
                self.knot(query, 1 << index);
            }

            // Before the last firing that needs it unreached, all the others that do have counted.
            let needs_unreached = self.fires(query, |it| has(it.needs.unreached));
            let own = |it: &Move| if has(it.needs.unreached) { it.rule.effect_on(threshold) } else { 0 };
            let (at_last, most) = (self.shifted(query, threshold, own), self.problem.moves.all.iter().map(own).max());
            let mut conditions = vec![!query.holds(threshold, self.start), !query.at_least(at_last, most.unwrap_or(0))];
            if is_tracked {
                let stays = !query.holds(threshold, self.end);
                conditions.push(query.terms.or(stays, self.stretch.is_single));
            }
            let was_unreached = query.terms.all(conditions);
            query.require_if(needs_unreached, was_unreached);
        }
    }

    fn lemma(&self, query: &mut Query, lemma: &Lemma) {
        match lemma {
            Lemma::Island(island) => self.island(query, island),
            Lemma::Knot(knot) => self.knot(query, *knot),
        }
    }

    /// Before the first firing that needs one of these thresholds, only other moves have counted towards it.
    fn knot(&self, query: &mut Query, knot: Mask) {
        let is_tied = |it: &Move| it.needs.reached & knot != 0;
        let mut loose_ends = vec![!self.fires(query, is_tied)];
        for threshold in members(knot).map(|at| &self.problem.thresholds.all[at]) {
            let at_first =
                self.shifted(query, threshold, |it| if is_tied(it) { 0 } else { it.rule.effect_on(threshold) });
            loose_ends.push(query.at_least(at_first, 0));
        }
        let is_loose = query.terms.any(loose_ends);
        query.require(is_loose);
    }

    fn island(&self, query: &mut Query, island: &[Symbol]) {
        let is_used = self.fires(query, |it| island.contains(&it.rule.from));
        let inhabitants = Linear::new(island.iter().map(|&location| (location, 1)), 0);
        let visitors = self.shifted(query, &inhabitants, |it| it.rule.effect_on(&inhabitants).max(0));
        let is_visited = query.at_least(visitors, 1);
        query.require_if(is_used, is_visited);
    }

    /// What follows if a formula holds all through the stretch, other than that it holds at both ends.
    fn possibly_throughout(&self, query: &mut Query, formula: &Formula) -> Lit {
        let (automaton, thresholds) = (self.problem.automaton, self.problem.thresholds);
        match formula {
            Formula::Holds(linear) if linear.says_empty() => !self.fires(query, |it| it.rule.effect_on(linear) < 0),
            Formula::Holds(linear) if linear.says_occupied() && self.precision.follows_occupation => {
                self.handed_over(query, linear)
            }
            Formula::All(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.possibly_throughout(query, part)).collect();
                query.terms.all(parts)
            }
            Formula::Any(parts) => {
                let is_monotone = |part: &&Formula| part.constraints().all(|it| automaton.as_rising(it).is_some());
                let (guards, rest): (Vec<_>, Vec<_>) = parts.iter().partition(is_monotone);
                let [rest] = rest[..] else { return Lit::TRUE };
                let mut ways = vec![self.possibly_throughout(query, rest)];
                for guard in guards {
                    ways.push(query.truth(guard, self.start));
                    for linear in guard.constraints() {
                        let [before, after] = [self.start, self.end].map(|values| query.holds(linear, values));
                        let changes = !query.terms.iff(before, after);
                        // Where a tracked threshold changes, the stretch is one firing, and has only its ends.
                        let is_tracked = thresholds.of(automaton, linear) & self.precision.tracked != 0;
                        ways.push(
                            query.terms.and(changes, if is_tracked { self.stretch.is_single } else { Lit::TRUE }),
                        );
                    }
                }
                query.terms.any(ways)
            }
            _ => Lit::TRUE,
        }
    }

    /// Either nobody leaves an occupied set, or a part of the flow leads to where two processes are in it.
    fn handed_over(&self, query: &mut Query, occupied: &Linear) -> Lit {
        let set = Linear::new(occupied.parts.iter().map(|part| (part.0, 1)), 0);
        if [Role::Shared, Role::Parameter].iter().any(|&role| self.problem.automaton.mentions(&set, role)) {
            return Lit::TRUE;
        }
        let is_left = self.fires(query, |it| it.rule.effect_on(&set) < 0);
        let part: Vec<_> = self.stretch.counts.iter().map(|_| query.natural()).collect();
        for (&some, &all) in part.iter().zip(&self.stretch.counts) {
            let is_within = query.terms.less_eq(some, all);
            query.require(is_within);
        }
        let midway = after(query, self.problem, self.start, &part);
        let inside = query.value(&set, &midway);
        let is_shared = query.at_least(inside, 2);
        query.terms.implies(is_left, is_shared)
    }

    /// A condition under which a formula holds all through the stretch, whatever the order of its firings.
    fn surely_throughout(&self, query: &mut Query, formula: &Formula) -> Lit {
        let mut ways: Vec<_> = formula.children().iter().map(|part| self.surely_throughout(query, part)).collect();
        if let Formula::Holds(linear) = formula {
            let worst = self.shifted(query, linear, |it| it.rule.effect_on(linear).min(0));
            ways.push(query.at_least(worst, 0));
            for &(location, _) in linear.parts.iter().filter(|_| linear.says_occupied()) {
                let one_stays = Linear::new([(location, 1)], -1);
                let worst = self.shifted(query, &one_stays, |it| it.rule.effect_on(&one_stays).min(0));
                ways.push(query.at_least(worst, 0));
            }
        }
        if let Formula::All(_) = formula { query.terms.all(ways) } else { query.terms.any(ways) }
    }
}

impl Precision {
    /// How many stretches any run can be cut into, so that this encoding admits it.
    pub fn sufficient_length(&self, problem: &Problem) -> usize {
        // The firing that changes a threshold stands alone, if it matters that the threshold was unreached before.
        let delicate = problem.moves.all.iter().fold(problem.watched, |mask, it| mask | it.needs.unreached);
        let cuts = members(self.tracked).count() + members(self.tracked & delicate).count();
        problem.goal.waypoints() + usize::from(problem.goal.is_lasting()) + cuts
    }
}
