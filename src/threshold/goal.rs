//! What a violating run must do, in a form that speaks of few configurations.
//!
//! Any configuration may last for ever, so it suffices to look at runs that end in one. The exception is a goal that
//! wants several things infinitely often, of an automaton that can keep moving: that needs runs which end in a cycle.

use super::automaton::{Automaton, Role};
use super::formula::{Formula, Linear};

#[derive(Debug)]
pub enum Goal {
    Now(Formula),
    /// In the configuration that lasts.
    Finally(Formula),
    All(Vec<Goal>),
    Any(Vec<Goal>),
    Always(Box<Goal>),
    Eventually(Box<Goal>),
    Next(Box<Goal>),
}

/// Joins "these locations are empty" under `&&`, and "one is occupied" under `||`. Drops temporal operators.
fn condensed(formula: &Formula, automaton: &Automaton) -> Formula {
    let (parts, is_all) = match formula {
        Formula::Holds(_) => return formula.clone(),
        Formula::All(parts) => (parts, true),
        Formula::Any(parts) => (parts, false),
        _ => return condensed(&formula.children()[0], automaton),
    };
    let (mut joined, mut others) = (Vec::new(), Vec::new());
    for part in parts.iter().map(|part| condensed(part, automaton)) {
        match &part {
            Formula::Holds(linear)
                if (if is_all { linear.says_empty() } else { linear.says_occupied() })
                    && linear.parts.iter().all(|part| automaton.symbols[part.0].role == Role::Location) =>
            {
                joined.extend(linear.parts.iter().map(|part| part.0));
            }
            _ => others.push(part),
        }
    }
    let empty = Formula::not_negative(Linear::new(joined.into_iter().map(|location| (location, -1)), 0));
    others.push(if is_all { empty } else { empty.negated() });
    if is_all { Formula::all(others) } else { Formula::any(others) }
}

impl Goal {
    /// For runs that come to rest.
    pub fn new(formula: &Formula, automaton: &Automaton) -> Goal {
        Goal::of(formula, automaton, true)
    }

    /// For runs that end in a cycle.
    pub fn circling(formula: &Formula, automaton: &Automaton) -> Goal {
        Goal::of(formula, automaton, false)
    }

    fn of(formula: &Formula, automaton: &Automaton, rests: bool) -> Goal {
        if !formula.is_temporal() {
            return Goal::Now(condensed(formula, automaton));
        }
        let inner = |body: &Formula| Box::new(Goal::of(body, automaton, rests));
        let parts = |join: fn(Vec<Formula>) -> Formula| {
            let (temporal, plain): (Vec<_>, Vec<_>) =
                formula.children().iter().cloned().partition(Formula::is_temporal);
            let plain = (!plain.is_empty()).then(|| join(plain));
            plain.iter().chain(&temporal).map(|part| Goal::of(part, automaton, rests)).collect()
        };
        match (formula, &formula.children()[0]) {
            (Formula::Always(_), Formula::Eventually(body)) | (Formula::Eventually(_), Formula::Always(body))
                if rests =>
            {
                Goal::Finally(condensed(body, automaton))
            }
            (Formula::Always(_), body @ Formula::All(parts)) if body.is_temporal() => {
                *inner(&Formula::all(parts.iter().map(|part| Formula::Always(part.clone().into()))))
            }
            (Formula::Always(body), _) => Goal::Always(inner(body)),
            (Formula::Eventually(body), _) => Goal::Eventually(inner(body)),
            (Formula::Next(body), _) => Goal::Next(inner(body)),
            (Formula::Any(_), _) => Goal::Any(parts(Formula::any)),
            _ => Goal::All(parts(Formula::all)),
        }
    }

    /// How many operators of a kind one violating run may depend on.
    pub fn needs(&self, is_counted: fn(&Goal) -> bool) -> usize {
        self.count(is_counted, false)
    }

    fn count(&self, is_counted: fn(&Goal) -> bool, is_repeated: bool) -> usize {
        let counts = |parts: &[Goal]| parts.iter().map(|part| part.count(is_counted, is_repeated)).collect::<Vec<_>>();
        usize::from(is_counted(self))
            + match self {
                Goal::Now(_) | Goal::Finally(_) => 0,
                Goal::Any(parts) if !is_repeated => counts(parts).into_iter().max().unwrap_or(0),
                Goal::All(parts) | Goal::Any(parts) => counts(parts).into_iter().sum(),
                Goal::Always(body) => body.count(is_counted, true),
                Goal::Eventually(body) | Goal::Next(body) => body.count(is_counted, is_repeated),
            }
    }

    /// The configurations, other than the first and the last, that a violating run must visit. Under `[]`, the last
    /// witness of a `<>` serves all that come before it.
    pub fn waypoints(&self) -> usize {
        self.needs(|goal| matches!(goal, Goal::Eventually(_)))
    }

    /// It matters what a run does after its last waypoint.
    pub fn is_lasting(&self) -> bool {
        self.needs(|goal| matches!(goal, Goal::Always(_) | Goal::Finally(_))) > 0
    }

    /// The constraints that matter between waypoints.
    pub fn watched(&self) -> Vec<&Linear> {
        let (mut found, mut pending) = (Vec::new(), vec![(self, false)]);
        while let Some((goal, is_watched)) = pending.pop() {
            match goal {
                Goal::Now(formula) if is_watched => found.extend(formula.constraints()),
                Goal::Now(_) | Goal::Finally(_) => {}
                Goal::All(parts) | Goal::Any(parts) => pending.extend(parts.iter().map(|part| (part, is_watched))),
                Goal::Always(body) => pending.push((body, true)),
                Goal::Eventually(body) | Goal::Next(body) => pending.push((body, is_watched)),
            }
        }
        found
    }
}

/// How many things a formula may want infinitely often.
pub fn recurrences(formula: &Formula) -> usize {
    match formula {
        Formula::Always(body) => body.descendants().filter(|part| matches!(part, Formula::Eventually(_))).count(),
        Formula::Any(parts) => parts.iter().map(recurrences).max().unwrap_or(0),
        _ => formula.children().iter().map(recurrences).sum(),
    }
}
