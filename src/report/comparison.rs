//! Two engines side by side.

use super::text::{BOLD, duration};
use super::{counted, json, printable, violated_name};
use crate::compare::Comparison;
use crate::engine::{Outcome, Verdict};
use crate::source::Sources;
use serde_json::{Value, json};

pub fn table(comparison: &Comparison) -> String {
    let Comparison { explicit, symbolic, is_trace_confirmed, same_states, length, agree, .. } = comparison;
    let both = |cell: &dyn Fn(&Outcome) -> String| [cell(explicit), cell(symbolic)];
    let trace =
        |outcome: &Outcome| outcome.trace.as_ref().map_or("none".into(), |it| counted(it.steps.len() as u64, "state"));
    let replayed = |is_confirmed: Option<bool>| {
        is_confirmed.map_or("-", |it| if it { "confirmed" } else { "REJECTED" }).to_owned()
    };
    let rows = [
        ("", ["explicit".to_owned(), "symbolic".to_owned()]),
        ("verdict", both(&|it| printable(&format!("{}{}", it.verdict.name(), violated_name(it))))),
        ("counterexample", both(&trace)),
        ("replayed in the other", [*is_trace_confirmed, symbolic.trace.as_ref().map(|_| true)].map(replayed)),
        ("time", both(&|it| duration(it.statistics.elapsed))),
    ];
    let width = rows.iter().map(|row| row.1[0].chars().count()).max().unwrap_or(0);
    let mut text: String =
        rows.iter().map(|(title, [a, b])| format!("{BOLD}{title:<22}{BOLD:#} {a:<width$}  {b}\n")).collect();
    if let Some((steps, states)) = *same_states {
        let (states, steps) = (counted(states as u64, "state"), counted(steps as u64, "step"));
        text += &format!("Both reach the same {states} in up to {steps}.\n");
    }
    let length = counted(u64::from(*length), "step");
    text + &match agree {
        Some(true) if comparison.outcome.verdict == Verdict::Ok => {
            format!("The engines agree on behaviours of up to {length}; longer ones were not compared.\n")
        }
        Some(true) => "The engines agree.\n".to_owned(),
        Some(false) => String::new(),
        None => "The engines could not be compared.\n".to_owned(),
    }
}

pub fn result(comparison: &Comparison, sources: &Sources) -> Value {
    let mut result = json::result(&comparison.outcome, sources);
    let found = json::search_result(&comparison.outcome, sources);
    for key in ["violated", "explanation", "trace"].into_iter().filter(|&key| found.get(key).is_some()) {
        result[key] = found[key].clone();
    }
    result["agree"] = comparison.agree.into();
    result["length"] = comparison.length.into();
    result["same_states"] =
        comparison.same_states.map(|(steps, states)| json!({"steps": steps, "states": states})).into();
    result["explicit"] = json::search_result(&comparison.explicit, sources);
    result["symbolic"] = json::search_result(&comparison.symbolic, sources);
    result
}
