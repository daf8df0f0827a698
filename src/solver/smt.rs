//! Incremental questions to an SMT solver.

use super::graph::{Graph, Lit};
use super::process::{Process, Program};
use super::smtlib::Script;
use super::{Answer, Assignment, Failure, Stop};
use hashbrown::HashMap;
use num_bigint::BigInt;

const Z3_LINEAR: &str =
    "(set-option :smt.arith.solver 2)\n(set-option :smt.arith.propagate_eqs false)\n(set-option :smt.relevancy 0)\n";

/// After any [`Failure`] it is out of step with its process, and answers nothing more.
pub struct Smt {
    graph: Graph,
    process: Process,
    script: Script,
    outer: Vec<Script>,
    unsent: String,
    failure: Option<Failure>,
}

impl Smt {
    pub fn start(program: Program, graph: &Graph) -> Result<Smt, Failure> {
        let (process, script) = (Process::start(program)?, Script::new(graph));
        let unsent = "(set-option :produce-models true)\n(set-logic ALL)\n".to_owned();
        Ok(Smt { graph: graph.clone(), process, script, outer: Vec::new(), unsent, failure: None })
    }

    /// For linear arithmetic without quantifiers, on which Z3's older simplex solver is much the faster.
    pub(super) fn start_linear(program: Program, graph: &Graph) -> Result<Smt, Failure> {
        let mut smt = Smt::start(program, graph)?;
        if program == Program::Z3 {
            smt.unsent.insert_str(0, Z3_LINEAR);
        }
        Ok(smt)
    }

    pub fn assert(&mut self, lit: Lit) {
        self.script.assert(lit, &mut self.unsent);
    }

    pub fn push(&mut self) {
        self.outer.push(self.script.clone());
        self.unsent += "(push 1)\n";
    }

    /// Withdraws what was asserted since the matching [`Smt::push`].
    pub fn pop(&mut self) {
        self.script = self.outer.pop().expect("a pop has its push");
        self.unsent += "(pop 1)\n";
    }

    /// Can the assertions and these assumptions all hold?
    pub fn check(&mut self, assumptions: &[Lit], stop: Stop) -> Answer {
        self.ask(assumptions);
        self.answer(stop)
    }

    pub(super) fn ask(&mut self, assumptions: &[Lit]) {
        let names: Vec<_> = assumptions.iter().map(|&lit| self.script.declare(lit, &mut self.unsent)).collect();
        self.unsent += &match names.is_empty() {
            true => "(check-sat)\n".to_owned(),
            false => format!("(check-sat-assuming ({}))\n", names.join(" ")),
        };
        self.process.send(std::mem::take(&mut self.unsent));
    }

    pub(super) fn has_answer(&self) -> bool {
        self.process.has_reply()
    }

    pub(super) fn answer(&mut self, stop: Stop) -> Answer {
        let answer = self.failure.clone().map_or_else(|| self.read_answer(stop), Err);
        self.failure = answer.as_ref().err().cloned();
        answer
    }

    fn read_answer(&mut self, stop: Stop) -> Answer {
        match self.process.reply(stop)?.as_str() {
            "unsat" => Ok(None),
            "sat" => self.assignment(stop).map(Some),
            _ if stop() => Err(Failure::Stopped),
            "unknown" => {
                self.process.send("(get-info :reason-unknown)\n".into());
                let reply = self.process.reply(stop).unwrap_or_default();
                let reason = reply.trim_start_matches("(:reason-unknown").trim_matches([' ', '"', '(', ')']);
                Err(Failure::Unknown(if reason.is_empty() { "no reason given" } else { reason }.into()))
            }
            other => Err(Failure::Crashed(format!("it replied {other}"))),
        }
    }

    fn assignment(&mut self, stop: Stop) -> Result<Assignment, Failure> {
        let (mut true_nodes, mut numbers) = (Vec::new(), HashMap::new());
        if !self.script.variables.is_empty() {
            let names: Vec<_> = self.script.variables.iter().map(|node| format!("n{node}")).collect();
            self.process.send(format!("(get-value ({}))\n", names.join(" ")));
            let reply = self.process.reply(stop)?;
            let malformed = || Failure::Crashed(format!("it replied {}", &reply[..reply.floor_char_boundary(200)]));
            let mut words = reply.split(['(', ')', ' ']).filter(|word| !word.is_empty());
            for (&node, name) in self.script.variables.iter().zip(&names) {
                let (Some(_), Some(word)) = (words.next().filter(|word| word == name), words.next()) else {
                    return Err(malformed());
                };
                match word {
                    "true" => true_nodes.push(node),
                    "false" => {}
                    _ => {
                        let (sign, digits) = if word == "-" { (-1, words.next().unwrap_or("")) } else { (1, word) };
                        numbers.insert(node, digits.parse::<BigInt>().map_err(|_| malformed())? * sign);
                    }
                }
            }
        }
        Ok(Assignment::new(&self.graph, true_nodes, numbers))
    }
}
