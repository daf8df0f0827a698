//! When to look for a lasso: at the end, and before that whenever the graph has grown many times over.

use super::coordinator::Search;
use super::frontier::BlockReader;
use super::{Cut, Ending, Stop};
use crate::engine::Phase;
use crate::explicit::checkpoint::{GraphImage, Reader, Writer};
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
                let mut states = BlockReader::copy_of(block)?;
                while let Some((id, _)) = states.next() {
                    graph.add_initial(id as Node);
                }
            }
        }
        Ok(())
    }

    /// Edges that lead to a duplicate are to lead to its original.
    pub(super) fn redirect_edges(&mut self, verdicts: &Verdicts) {
        if let Some(graph) = &mut self.shared.graph {
            graph.get_mut().redirect(|node| verdicts.original(node));
        }
    }

    fn atoms(&self) -> (u64, u64) {
        (self.space.atoms().state as u64, self.space.atoms().step as u64)
    }

    pub(super) fn save_graph(&mut self, writer: &Writer) -> io::Result<Option<GraphImage>> {
        const PIECE_BYTES: usize = 1 << 20;
        let (Some(temporal), Some(graph)) = (&self.temporal, &self.shared.graph) else { return Ok(None) };
        let graph = graph.lock();
        let mut image = GraphImage {
            atoms: self.atoms(),
            edges: graph.edge_count(),
            labels: graph.label_count() as u64,
            sections: Default::default(),
            schedule: (temporal.next_check, temporal.last_level),
        };
        for (extents, bytes) in image.sections.iter_mut().zip(graph.sections()) {
            *extents = self.pool.map(&bytes.chunks(PIECE_BYTES).collect::<Vec<_>>(), &|_, piece| writer.put(piece))?;
        }
        Ok(Some(image))
    }

    pub(super) fn restore_graph(&mut self, reader: &Reader, image: Option<GraphImage>) -> io::Result<()> {
        let atoms = self.atoms();
        let (temporal, graph, image) = match (&mut self.temporal, &mut self.shared.graph, image) {
            (None, None, None) => return Ok(()),
            (Some(temporal), Some(graph), Some(image)) if image.atoms == atoms => (temporal, graph.get_mut(), image),
            _ => return Err(reader.foreign()),
        };
        let mut bytes = Vec::new();
        for (section, extents) in image.sections.iter().enumerate() {
            for &extent in extents {
                reader.read(extent, &mut bytes)?;
                graph.restore_section(section, &bytes);
                self.shared.store.check()?;
            }
        }
        graph.restore_counts(image.edges, image.labels as usize);
        (temporal.next_check, temporal.last_level) = image.schedule;
        Ok(())
    }

    /// Depends on the counts alone, so it is the same for any number of workers.
    pub(super) fn check_liveness_if_due(&mut self) -> Result<(), Stop> {
        let Some(&Temporal { mut next_check, last_level, .. }) = self.temporal.as_ref() else { return Ok(()) };
        let counts = &self.shared.gauges.counts;
        let expanded = counts.through_level.load(Relaxed);
        let queued = counts.distinct.load(Relaxed) - expanded;
        // Shrinking levels suggest that the last check is near.
        let patience = if queued < last_level { GROWTH } else { 1 };
        if queued > 0 && expanded >= next_check * patience {
            self.check_liveness()?;
            next_check = expanded * GROWTH;
        }
        // Only now: a check that was interrupted is due again when the search resumes.
        if let Some(temporal) = &mut self.temporal {
            (temporal.next_check, temporal.last_level) = (next_check, queued);
        }
        Ok(())
    }

    fn should_stop(&self) -> impl Fn() -> bool + Sync {
        let (gauges, store) = (self.shared.gauges, self.shared.store);
        move || gauges.interruption().is_some() || store.has_failed()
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
        let finding = temporal.checker.check(&graph.lock(), self.pool.size(), &self.should_stop());
        self.announce(Phase::LivenessEnd);
        self.shared.store.check()?;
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
        let vacuous = temporal.checker.is_vacuous(&graph.lock(), &self.should_stop());
        self.shared.store.check()?;
        match (vacuous, gauges.interruption()) {
            (None, Some(cut)) => Err(Ending::CutShort(cut).into()),
            _ => Ok(vacuous == Some(true)),
        }
    }
}
