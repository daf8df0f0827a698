//! The result of a check.

use crate::source::{Diagnostic, Span};
use crate::value::Datum;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// The search that was asked for ran to its end.
    Ok,
    Assumption,
    Deadlock,
    Invariant,
    Property,
    Assertion,
    /// Of two engines.
    Disagreement,
    EvalError,
    TypeError,
    ParseError,
    ConfigError,
    #[default]
    Incomplete,
    SystemError,
}

/// What was being checked when the verdict fell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Assumption,
    Init,
    Next,
    /// An invariant, or `[]P` in a property.
    Invariant,
    /// A state predicate in a property.
    InitialProperty,
    ActionProperty,
    TemporalProperty,
    Postcondition,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub verdict: Verdict,
    pub stage: Option<Stage>,
    pub violated: Option<String>,
    /// The way down from the violated formula to the part that is false, outermost first.
    pub explanation: Vec<Reason>,
    pub trace: Option<Trace>,
    pub statistics: Statistics,
    /// Costs by action and invariant, if they were asked for.
    pub profile: Vec<Cost>,
    /// The named actions, if the run kept track of them.
    pub actions: Vec<ActionCount>,
    /// Subexpressions in the order of the text, outer ones first, if they were asked for.
    pub coverage: Vec<(Span, Reach)>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What a run saw of a subexpression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Unreached,
    /// A conjunct or disjunct that was evaluated, but was always false.
    NeverTrue,
    Covered,
}

/// What a run saw of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionCount {
    pub name: String,
    /// Of the action's body.
    pub span: Span,
    pub has_fired: bool,
    /// If they were counted.
    pub steps: Option<u64>,
}

/// How much a simulation has sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// Those that were completed.
    pub runs: u64,
    pub steps: u64,
    pub seed: u64,
}

/// A formula that is false, and the bound values for which it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub span: Span,
    pub bindings: Vec<(String, Datum)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    pub distinct: u64,
    pub generated: u64,
    /// Found, but not yet expanded.
    pub queued: u64,
    pub initial: u64,
    /// States on the longest shortest path.
    pub depth: u64,
    /// That two states shared a fingerprint, so that one was missed.
    pub collision_odds: f64,
    pub elapsed: Duration,
    /// Of a simulation, which counts no distinct states.
    pub sample: Option<Sample>,
    /// Of a symbolic search, which counts no states: all behaviours of up to this many have been checked.
    pub checked_states: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// For a lasso: the step that follows the last one. Where that is the last itself, the behaviour stutters.
    pub loop_start: Option<usize>,
    /// The action that closes the loop, unless it stutters.
    pub loop_action: Option<ActionLabel>,
    /// If the steps show an ALIAS: the variables of each.
    pub unaliased: Vec<Vec<(String, Datum)>>,
    /// In a simulation: what each step drew from large sets, which its state need not show. One more may close the loop.
    pub draws: Vec<Vec<Datum>>,
    pub annotation: Option<Annotation>,
}

/// What Quint's tools read in a trace besides its states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    /// Of each variable, in Apalache's notation.
    pub types: Vec<(String, String)>,
    /// For each step, unless they could not be found.
    pub choices: Vec<Option<Choices>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choices {
    pub action: String,
    /// An option for each `nondet` of the model.
    pub picks: Vec<(String, Datum)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What led here; none for an initial state.
    pub action: Option<ActionLabel>,
    /// The variables, or the fields of the ALIAS.
    pub state: Vec<(String, Datum)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ActionLabel {
    pub name: String,
    pub arguments: Vec<Datum>,
    pub module: String,
    /// Of the action's body.
    pub span: Span,
}

/// Where the time went, for one action or invariant.
#[derive(Clone, Debug)]
pub struct Cost {
    pub name: String,
    pub span: Span,
    /// How often its result was needed.
    pub uses: u64,
    /// How often that took an evaluation, not a look-up.
    pub evaluations: u64,
    pub time: Duration,
}
