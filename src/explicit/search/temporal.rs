//! When to look for a lasso: at the end, and before that whenever the graph has grown many times over.

use super::coordinator::Search;
use super::{Cut, Ending, Stop};
use crate::engine::Phase;
use crate::explicit::liveness::{Checker, Finding, Node};
use crate::explicit::store::{Id, Verdicts};
use crate::ir::temporal::Problem;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

const FIRST_CHECK: u64 = 1 << 12;

/// The checks before the last one then cost a seventh of it, together.
const GROWTH: u64 = 8;

pub struct Temporal {
    checker: Checker,
    /// In expanded states.
    next_check: u64,
    /// The states in the level that was expanded last.
    last_level: u64,
}

impl Temporal {
    pub fn new(problem: &Problem) -> Temporal {
        Temporal { checker: Checker::new(problem), next_check: FIRST_CHECK, last_level: 0 }
    }
}

impl Search<'_, '_, '_> {
    /// The queue holds the initial states.
    pub(super) fn mark_initial_nodes(&mut self) -> io::Result<()> {
        if let Some(graph) = &self.shared.graph {
            let mut graph = graph.lock();
            for block in self.shared.next.lock().iter() {
                block.ids().for_each(|id| graph.add_initial(id as Node));
            }
        }
        Ok(())
    }

    /// Edges that lead to a duplicate are to lead to its original.
    pub(super) fn redirect_edges(&mut self, verdicts: &Verdicts) -> io::Result<()> {
        if let Some(graph) = &mut self.shared.graph {
            graph.get_mut().redirect(|node| verdicts.original(node));
        }
        Ok(())
    }

    /// Depends on the counts alone, so it is the same for any number of workers.
    pub(super) fn check_liveness_if_due(&mut self) -> Result<(), Stop> {
        let Some(temporal) = &mut self.temporal else { return Ok(()) };
        let counts = &self.shared.gauges.counts;
        let expanded = counts.through_level.load(Relaxed);
        let queued = counts.distinct.load(Relaxed) - expanded;
        // Shrinking levels suggest that the last check is near.
        let patience = if queued < std::mem::replace(&mut temporal.last_level, queued) { GROWTH } else { 1 };
        if queued == 0 || expanded < temporal.next_check * patience {
            return Ok(());
        }
        temporal.next_check = expanded * GROWTH;
        self.check_liveness()
    }

    /// Between levels.
    pub(super) fn check_liveness(&mut self) -> Result<(), Stop> {
        if self.temporal.is_none() {
            return Ok(());
        }
        self.close()?;
        self.announce(Phase::LivenessBegin);
        let (Some(temporal), Some(graph)) = (&self.temporal, &self.shared.graph) else { return Ok(()) };
        let gauges = self.shared.gauges;
        let finding = temporal.checker.check(&graph.lock(), self.pool.size(), &|| gauges.interruption().is_some());
        self.announce(Phase::LivenessEnd);
        match finding {
            Finding::Holds => Ok(()),
            Finding::Cancelled => Err(Ending::CutShort(gauges.interruption().unwrap_or(Cut::Cancelled)).into()),
            Finding::TooLarge(reason) => Err(io::Error::other(reason).into()),
            Finding::Violated(lasso) => Err(Stop::Ended(Ending::Lasso {
                property: lasso.property,
                path: self.path_through(&lasso.nodes.iter().map(|&node| Id::from(node)).collect::<Vec<_>>())?,
                loop_start: lasso.loop_start,
                refuting_prefix: lasso.refuting_prefix,
            })),
        }
    }

    /// On the complete graph, in which every property holds.
    pub(super) fn is_vacuous(&mut self) -> Result<bool, Stop> {
        let (Some(temporal), Some(graph)) = (&self.temporal, &self.shared.graph) else { return Ok(false) };
        let gauges = self.shared.gauges;
        let vacuous = temporal.checker.is_vacuous(&graph.lock(), &|| gauges.interruption().is_some());
        match (vacuous, gauges.interruption()) {
            (None, Some(cut)) => Err(Ending::CutShort(cut).into()),
            _ => Ok(vacuous == Some(true)),
        }
    }
}
