//! Linear temporal formulas over numbered predicates. Nothing here knows what a predicate says.

/// True or false of a behaviour, from some position on. A position is a state and the step taken from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    True,
    False,
    /// The state predicate with this number.
    State(u32),
    /// The action predicate with this number.
    Step(u32),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    /// `WF_v(A)` or `SF_v(A)`: `enabled` is the state predicate `ENABLED <<A>>_v`, `taken` the action `<<A>>_v`.
    Fair {
        strong: bool,
        enabled: u32,
        taken: u32,
    },
}

impl Formula {
    pub fn always(self) -> Formula {
        Formula::Always(Box::new(self))
    }

    pub fn eventually(self) -> Formula {
        Formula::Eventually(Box::new(self))
    }

    pub fn implies(self, consequence: Formula) -> Formula {
        Formula::Or(vec![!self, consequence])
    }

    pub fn leads_to(self, goal: Formula) -> Formula {
        self.implies(goal.eventually()).always()
    }
}

impl std::ops::Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        Formula::Not(Box::new(self))
    }
}

/// Does every behaviour that satisfies all the assumptions satisfy each property?
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// The specification's temporal conjuncts.
    pub assumptions: Vec<Formula>,
    pub properties: Vec<Formula>,
}
