//! Chooses a solver for each question.
//!
//! CaDiCaL tries first. Its "no" always holds, so many questions on unbounded integers need no SMT solver. Where
//! arithmetic makes it slow, the two race.

use super::graph::{Graph, Lit};
use super::{Answer, Failure, Program, Sat, Smt, Stop};

/// Wider integers are the SMT solver's.
const USUAL_BITS: usize = 40;
/// The widest that CaDiCaL takes if there is no SMT solver.
const MOST_BITS: usize = 1024;
/// CaDiCaL's head start.
const FIRST_CONFLICTS: i32 = 1000;

pub struct Solver {
    graph: Graph,
    program: Program,
    assertions: Vec<Lit>,
    sat: Sat,
    /// With the number of assertions that it has.
    smt: Option<(Smt, usize)>,
    is_smt_missing: bool,
    is_linear: bool,
}

impl Solver {
    pub fn new(program: Program, graph: &Graph) -> Solver {
        let sat = Sat::new(graph, USUAL_BITS);
        Solver {
            graph: graph.clone(),
            program,
            assertions: Vec::new(),
            sat,
            smt: None,
            is_smt_missing: false,
            is_linear: true,
        }
    }

    pub fn assert(&mut self, lit: Lit) {
        self.assertions.push(lit);
        self.sat.assert(lit);
    }

    /// Can the assertions and these assumptions all hold?
    pub fn check(&mut self, assumptions: &[Lit], stop: Stop) -> Answer {
        let first = self.embedded(assumptions, Some(FIRST_CONFLICTS), stop);
        match first {
            Ok(_) => return first,
            _ if stop() => return Err(Failure::Stopped),
            _ if !self.sat.has_arithmetic && self.sat.is_exact || self.is_smt_missing => {
                return self.embedded(assumptions, None, stop);
            }
            _ => {}
        }
        let (mut smt, told) = match self.process() {
            Ok(started) => started,
            Err(Failure::Missing(_)) => {
                (self.is_smt_missing, self.sat) = (true, Sat::new(&self.graph, MOST_BITS));
                self.assertions.iter().for_each(|&lit| self.sat.assert(lit));
                return self.embedded(assumptions, None, stop);
            }
            Err(failure) => return Err(failure),
        };
        self.assertions[told..].iter().for_each(|&lit| smt.assert(lit));
        smt.ask(assumptions);
        let may_decide = matches!(first, Err(Failure::Stopped));
        if may_decide && let Ok(answer) = self.embedded(assumptions, None, &|| stop() || smt.has_answer()) {
            return Ok(answer);
        }
        match smt.answer(stop) {
            Ok(answer) => {
                self.smt = Some((smt, self.assertions.len()));
                Ok(answer)
            }
            Err(Failure::Unknown(_)) if self.sat.is_exact => self.embedded(assumptions, None, stop),
            failure => failure,
        }
    }

    /// One that suits the terms so far, with the number of assertions that it has.
    fn process(&mut self) -> Result<(Smt, usize), Failure> {
        let was_linear = std::mem::replace(&mut self.is_linear, self.sat.is_linear());
        let start = if self.is_linear { Smt::start_linear } else { Smt::start };
        match self.smt.take() {
            Some(running) if was_linear == self.is_linear => Ok(running),
            _ => Ok((start(self.program, &self.graph)?, 0)),
        }
    }

    /// `Missing` if CaDiCaL's solution does not hold for the integers that it left out.
    fn embedded(&mut self, assumptions: &[Lit], conflicts: Option<i32>, stop: Stop) -> Answer {
        let Some(mut guess) = self.sat.check(assumptions, conflicts, stop)? else { return Ok(None) };
        let holds = self.sat.is_exact
            || !self.sat.has_universal() && self.assertions.iter().chain(assumptions).all(|&lit| guess.truth(lit));
        if holds { Ok(Some(guess)) } else { Err(Failure::Missing(self.program)) }
    }
}
