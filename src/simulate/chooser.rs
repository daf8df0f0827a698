//! The choice of one step. It is the same on every ground.

use super::order::Order;
use crate::eval::Dice;
use crate::explicit::ground::{Context, Ground};
use std::ops::Range;

/// How a state was left.
pub enum Advance {
    Taken {
        branch: usize,
        change: u128,
    },
    /// The run has its length.
    Ended,
    /// The constraints refuse every step that was found.
    Refused,
    Stuck,
}

pub struct Chooser {
    pub order: Order,
    parts: Vec<Range<usize>>,
    /// For each branch: positive if its parts have lately been disabled more often than not.
    idleness: Vec<i8>,
    /// A random rank for each candidate, with its number.
    ranks: Vec<(u64, usize)>,
}

impl Chooser {
    pub fn new(order: Order, parts: &[Range<usize>]) -> Chooser {
        Chooser { order, parts: parts.into(), idleness: vec![0; parts.len()], ranks: Vec::new() }
    }

    /// Checks the state. With a seed, takes a step: by a random one of the enabled branches, by a random one of its
    /// enabled parts, to a random one of the states that this leads to.
    ///
    /// With `HAS_TRIES` a whole branch is dismissed faster than its parts are, so one that is mostly idle is asked first.
    #[inline]
    pub fn advance<const HAS_TRIES: bool, G: Ground>(
        &mut self,
        ground: &mut G,
        context: &mut Context,
        seed: Option<u64>,
    ) -> Result<Advance, G::Trouble> {
        ground.check(context)?;
        let Some(seed) = seed else { return Ok(Advance::Ended) };
        let (mut dice, mut failure) = (Dice(!seed), Advance::Stuck);
        self.order.begin_step();
        while let Some(branch) = self.order.next(&mut dice) {
            let parts = self.parts[branch].clone();
            if parts.is_empty() || HAS_TRIES && self.idleness[branch] > 0 {
                let (printed, count) = (context.m.printed.len(), ground.solve(context, branch, seed)?);
                // Only the parts that are tried may print.
                if count <= 1 && context.m.printed.len() == printed || parts.is_empty() {
                    self.note_idleness(branch, 1);
                    match self.take(ground, context, (count, seed), &mut failure)? {
                        Some(change) => return Ok(Advance::Taken { branch, change }),
                        None => continue,
                    }
                }
                context.m.printed.truncate(printed);
            }
            for (idle, part) in Dice::of(seed, branch as u64).shuffled(parts.len()).enumerate() {
                let count = ground.solve(context, parts.start + part, seed)?;
                if let Some(change) = self.take(ground, context, (count, seed), &mut failure)? {
                    self.note_idleness(branch, if idle > 1 { 0 } else { -2 });
                    return Ok(Advance::Taken { branch, change });
                }
            }
            self.note_idleness(branch, 1);
        }
        Ok(failure)
    }

    #[inline(always)]
    fn note_idleness(&mut self, branch: usize, more: i8) {
        self.idleness[branch] = self.idleness[branch].saturating_add(more);
    }

    /// Takes one of `count` candidates. They are ranked by their content, so the order they come in does not matter.
    #[inline(always)]
    fn take<G: Ground>(
        &mut self,
        ground: &mut G,
        context: &mut Context,
        (count, seed): (usize, u64),
        failure: &mut Advance,
    ) -> Result<Option<u128>, G::Trouble> {
        if count == 0 {
            return Ok(None);
        }
        *failure = Advance::Refused;
        if count == 1 {
            return ground.take(context, 0);
        }
        self.ranks.clear();
        for candidate in 0..count {
            self.ranks.push((Dice(ground.change(context, candidate) as u64 ^ seed).roll(), candidate));
        }
        while let Some(&(rank, candidate)) = self.ranks.iter().min_by_key(|ranked| ranked.0) {
            if let Some(change) = ground.take(context, candidate)? {
                return Ok(Some(change));
            }
            self.ranks.retain(|ranked| ranked.0 != rank);
        }
        Ok(None)
    }
}
