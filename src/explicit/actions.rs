//! The named actions of a model, and what a run saw of them.

use crate::engine::ActionCount;
use crate::eval::{Branch, Runtime};
use crate::plan::Plan;

/// Each once. `taken` has the steps of each branch, or is empty if they were not counted.
pub fn action_counts(branches: &[Branch], taken: &[u64]) -> Vec<ActionCount> {
    let mut counts = Vec::<ActionCount>::new();
    for (number, branch) in branches.iter().enumerate() {
        let Some((name, span)) = branch.names.last() else { continue };
        let at = counts.iter().position(|count| count.span == *span).unwrap_or(counts.len());
        if at == counts.len() {
            counts.push(ActionCount { name: name.to_string(), span: *span, has_fired: false, steps: None });
        }
        if let Some(&steps) = taken.get(number) {
            *counts[at].steps.get_or_insert(0) += steps;
            counts[at].has_fired |= steps > 0;
        }
    }
    counts
}

/// Puts a probe on each action. The result reads them, after the search.
pub fn watch(plan: &Plan, runtime: &Runtime) -> impl FnOnce(&Runtime) -> Vec<ActionCount> + use<> {
    // What fired before a checkpoint is not known.
    let next = plan.next.iter().filter(|_| !runtime.limits.resume);
    let actions = action_counts(&next.flat_map(|next| Branch::all(next, runtime)).collect::<Vec<_>>(), &[]);
    actions.iter().for_each(|action| runtime.probes.add_action(action.span));
    |runtime| {
        actions
            .into_iter()
            .map(|action| ActionCount { has_fired: runtime.probes.has_held(action.span), ..action })
            .collect()
    }
}
