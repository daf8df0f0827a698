//! Finds the records of a path again, by expanding its states and following the log's hints.

use super::coordinator::Search;
use super::{Ending, Record, Stop};
use crate::explicit::space::{Batch, Fault};
use crate::explicit::store::{Hint, Id, Origin};
use std::io;
use std::ops::ControlFlow;

impl Search<'_, '_, '_> {
    /// The way by which the search first reached a state.
    pub(super) fn path_to(&mut self, id: Id) -> Result<Vec<Record>, Stop> {
        self.close()?;
        let entries = self.ancestry(id)?;
        self.follow(&entries, 1..)
    }

    /// The entries from an initial state to this one.
    fn ancestry(&mut self, id: Id) -> io::Result<Vec<(Origin, Hint)>> {
        let mut entries = vec![self.shared.log.get_mut().get(id)?];
        while let Some(&(Origin::Successor { parent }, _)) = entries.last() {
            entries.push(self.shared.log.get_mut().get(parent)?);
        }
        entries.reverse();
        Ok(entries)
    }

    /// The first state is initial, and each of the others is a successor of the one before, or the same.
    pub(super) fn path_through(&mut self, ids: &[Id]) -> Result<Vec<Record>, Stop> {
        let moves: Vec<&[Id]> = ids.chunk_by(|a, b| a == b).collect();
        let log = self.shared.log.get_mut();
        let entries = moves.iter().map(|same| log.get(same[0])).collect::<io::Result<Vec<_>>>()?;
        // The path need not be a shortest one, which matters only to a model that asks for its level.
        let records = self.follow(&entries, 1..).or_else(|stop| {
            if self.shared.gauges.interruption().is_some() {
                return Err(stop);
            }
            let levels = moves.iter().map(|same| Ok(self.ancestry(same[0])?.len() as u32));
            let levels = levels.collect::<io::Result<Vec<_>>>()?;
            self.follow(&entries, levels)
        })?;
        Ok(records.into_iter().zip(moves).flat_map(|(record, same)| std::iter::repeat_n(record, same.len())).collect())
    }

    fn follow(
        &mut self,
        entries: &[(Origin, Hint)],
        levels: impl IntoIterator<Item = u32>,
    ) -> Result<Vec<Record>, Stop> {
        let gauges = self.shared.gauges;
        let lost = |result: Result<(), Fault>| -> Stop {
            match (result, gauges.interruption()) {
                (_, Some(cut)) => Ending::CutShort(cut).into(),
                (Err(Fault::Abandon), _) => Ending::Abandoned.into(),
                _ => io::Error::other(
                    "a violation was found, but not the behaviour that leads to it: the model gave other states when \
                     it was evaluated again, as it can with registers, random choices or a VIEW that hides too much",
                )
                .into(),
            }
        };
        let expander = &mut self.pool.own.expander;
        let Some((&(Origin::Initial { part, parts }, hint), steps)) = entries.split_first() else {
            return Err(lost(Ok(())));
        };
        let mut path = Vec::new();
        let result = expander.initial(part as usize, parts as usize, &mut |fingerprint, record| {
            if path.is_empty() && hint.matches(fingerprint) {
                path.push(record.to_vec());
            }
            if path.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if path.is_empty() {
            return Err(lost(result.map(drop)));
        }
        for ((index, &(_, hint)), level) in steps.iter().enumerate().zip(levels) {
            let (mut batch, mut record) = (Batch::default(), Record::new());
            expander.begin_batch();
            let result = expander.expand(&path[index], level, &mut batch);
            let successor = batch.successors.iter().find(|successor| hint.matches(successor.fingerprint));
            expander.write(&path[index], successor.ok_or_else(|| lost(result))?.step, &mut record);
            path.push(record);
        }
        Ok(path)
    }
}
