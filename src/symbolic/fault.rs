//! Operations without a value. Each is noted with the condition under which it is reached, and the solver is asked.

use super::cell::Cell;
use super::encode::Encoder;
use crate::solver::{Assignment, Lit};
use crate::source::Span;
use std::borrow::Cow;
use std::rc::Rc;

#[derive(Clone)]
pub struct Fault {
    pub occurs: Lit,
    cause: Cause,
}

#[derive(Clone)]
enum Cause {
    Here(Rc<Problem>),
    /// That of the first of these that occurs; and whether any is a refusal.
    Among(Rc<[Fault]>, bool),
}

#[derive(Clone)]
pub struct Problem {
    pub span: Option<Span>,
    /// What this engine cannot encode. Without it the operation is undefined, and the evaluator will say why.
    pub refusal: Option<Cow<'static, str>>,
}

impl Fault {
    pub fn may_refuse(&self) -> bool {
        match &self.cause {
            Cause::Here(problem) => problem.refusal.is_some(),
            Cause::Among(_, may_refuse) => *may_refuse,
        }
    }

    pub fn problem(&self, solution: &mut Assignment) -> Option<Problem> {
        match &self.cause {
            _ if !solution.truth(self.occurs) => None,
            Cause::Here(problem) => Some(Problem::clone(problem)),
            Cause::Among(faults, _) => faults.iter().find_map(|fault| fault.problem(solution)),
        }
    }
}

impl Encoder<'_> {
    fn note(&mut self, condition: Lit, cause: impl FnOnce(Option<Span>) -> Cause) {
        if condition != Lit::FALSE {
            let occurs = self.terms.all(self.path[self.path_base..].iter().copied().chain([condition]));
            self.faults.extend((occurs != Lit::FALSE).then(|| Fault { occurs, cause: cause(self.span) }));
        }
    }

    pub fn fail_if(&mut self, condition: Lit) {
        if !self.is_lenient {
            self.note(condition, |span| Cause::Here(Rc::new(Problem { span, refusal: None })));
        }
    }

    /// Runs a comparison in which values of different sorts are no fault. Refusals still are.
    pub fn leniently<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_lenient, true);
        let result = work(self);
        self.is_lenient = outer;
        result
    }

    pub fn fail(&mut self) -> Cell {
        self.fail_if(Lit::TRUE);
        Cell::undefined()
    }

    /// It matters only if a behaviour gets here.
    pub fn refuse(&mut self, construct: impl Into<Cow<'static, str>>) -> Cell {
        self.note(Lit::TRUE, |span| Cause::Here(Rc::new(Problem { span, refusal: Some(construct.into()) })));
        Cell::undefined()
    }

    /// For an operand of the wrong sort.
    pub fn reject(&mut self, operand: &Cell) -> Cell {
        if operand.is_undefined() { operand.clone() } else { self.fail() }
    }

    pub fn raise(&mut self, fault: &Option<Fault>) {
        if let Some(fault) = fault {
            self.note(fault.occurs, |_| fault.cause.clone());
        }
    }

    /// Runs `work`, and gives its faults as if it were reached unconditionally.
    pub fn catching<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Option<Fault>) {
        let outer = (std::mem::replace(&mut self.path_base, self.path.len()), std::mem::take(&mut self.faults));
        let result = work(self);
        let mut faults = std::mem::replace(&mut self.faults, outer.1);
        self.path_base = outer.0;
        if faults.len() > 1 {
            let occurs = self.terms.any(faults.iter().map(|fault| fault.occurs));
            let may_refuse = faults.iter().any(Fault::may_refuse);
            return (result, Some(Fault { occurs, cause: Cause::Among(faults.into(), may_refuse) }));
        }
        (result, faults.pop())
    }

    /// What follows is reached only if this holds, until the enclosing [`Encoder::under`] ends.
    pub fn assume(&mut self, condition: Lit) {
        self.path.extend((condition != Lit::TRUE).then_some(condition));
    }

    /// Runs `work`, which is reached only if the condition holds.
    pub fn under<T>(&mut self, condition: Lit, work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.len();
        self.assume(condition);
        let result = work(self);
        self.path.truncate(length);
        result
    }

    /// The conjunction of the tests, each reached only if those before it hold.
    pub fn every<T>(&mut self, items: impl IntoIterator<Item = T>, mut test: impl FnMut(&mut Self, T) -> Lit) -> Lit {
        let length = self.path.len();
        for item in items {
            let holds = test(self, item);
            self.assume(holds);
            if holds == Lit::FALSE {
                break;
            }
        }
        self.terms.all(self.path.drain(length..))
    }

    /// The disjunction of the tests, each reached only if those before it do not hold.
    pub fn some<T>(&mut self, items: impl IntoIterator<Item = T>, mut test: impl FnMut(&mut Self, T) -> Lit) -> Lit {
        !self.every(items, |encoder, item| !test(encoder, item))
    }

    /// `guard /\ test`
    pub fn both(&mut self, guard: Lit, test: impl FnOnce(&mut Self) -> Lit) -> Lit {
        let holds = if guard == Lit::FALSE { guard } else { self.under(guard, test) };
        self.terms.and(guard, holds)
    }
}
