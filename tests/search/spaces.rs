//! State graphs whose answers are known, without a language in between.

use kripke::explicit::space::{Atoms, Batch, Expander, Fault, Fingerprint, Space, Successor};
use std::ops::ControlFlow;

/// A graph over integers.
pub trait Rules: Sync {
    fn initial(&self) -> Vec<u64> {
        vec![0]
    }

    fn successors(&self, state: u64, emit: impl FnMut(u64));

    fn fault(&self, _state: u64) -> Option<Fault> {
        None
    }

    /// Bytes in the record besides the state.
    fn padding(&self, state: u64) -> usize {
        (state % 16) as usize
    }

    /// State predicate 0, in a graph that is labelled. Action predicate 0 says that the state changes, and state
    /// predicate 1 that it can.
    fn is_goal(&self, _state: u64) -> bool {
        false
    }
}

pub struct Synthetic<R> {
    pub rules: R,
    pub labelled: bool,
    /// A faulty state is expanded all the same.
    pub keep_going: bool,
    /// Records are masked with this, as real ones differ from process to process.
    pub mask: u64,
}

impl<R> Synthetic<R> {
    pub fn new(rules: R) -> Self {
        Synthetic { rules, labelled: false, keep_going: false, mask: 0 }
    }

    pub fn state(&self, record: &[u8]) -> u64 {
        u64::from_le_bytes(*record.first_chunk().unwrap()) ^ self.mask
    }
}

#[inline]
pub fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

#[inline]
pub fn fingerprint(state: u64) -> Fingerprint {
    let low = mix(state.wrapping_add(0x9e37_79b9_7f4a_7c15));
    u128::from(low.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 32) << 64 | u128::from(low)
}

impl<R: Rules> Space for Synthetic<R> {
    fn expander(&self, _worker: usize) -> Box<dyn Expander + '_> {
        Box::new(self)
    }

    fn atoms(&self) -> Atoms {
        if self.labelled { Atoms { state: 2, step: 1 } } else { Atoms::default() }
    }
}

impl<R: Rules> Expander for &Synthetic<R> {
    fn initial(
        &mut self,
        part: usize,
        parts: usize,
        emit: &mut dyn FnMut(Fingerprint, &[u8]) -> ControlFlow<()>,
    ) -> Result<u64, Fault> {
        let (mut record, mut generated) = (Vec::new(), 0);
        for state in self.rules.initial().into_iter().skip(part).step_by(parts) {
            if state == u64::MAX {
                return Err(Fault::Next);
            }
            record.clear();
            self.write(&[], state, &mut record);
            generated += 1;
            if emit(fingerprint(state), &record).is_break() {
                break;
            }
        }
        Ok(generated)
    }

    fn begin_batch(&mut self) {}

    fn expand(&mut self, record: &[u8], level: u32, batch: &mut Batch) -> Result<(), Fault> {
        let checked = self.check(record, level);
        if !self.keep_going || checked == Err(Fault::Abandon) {
            checked?;
        }
        let (state, first) = (self.state(record), batch.successors.len());
        self.rules.successors(state, |step| batch.successors.push(Successor { fingerprint: fingerprint(step), step }));
        let successors = &batch.successors[first..];
        batch.generated += successors.len() as u64;
        if self.labelled {
            let enabled = successors.iter().any(|successor| successor.step != state);
            batch.state_labels.extend([u64::from(self.rules.is_goal(state)) | u64::from(enabled) << 1, 0]);
            batch.step_labels.extend(successors.iter().map(|successor| u64::from(successor.step != state)));
        }
        checked
    }

    fn check(&mut self, record: &[u8], _level: u32) -> Result<(), Fault> {
        let state = self.state(record);
        assert_eq!(record.len(), 8 + self.rules.padding(state));
        self.rules.fault(state).map_or(Ok(()), Err)
    }

    fn write(&mut self, _parent: &[u8], step: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(&(step ^ self.mask).to_le_bytes());
        out.resize(out.len() + self.rules.padding(step), 0xff);
    }

    fn export(&mut self, record: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(&self.state(record).to_le_bytes());
    }

    fn import(&mut self, exported: &[u8], out: &mut Vec<u8>) -> Option<()> {
        self.write(&[], u64::from_le_bytes(*exported.as_array()?), out);
        Some(())
    }
}

/// So many dials, each turned from 0 to 4: a power of five of states. The goal is the last state.
#[derive(Clone, Copy)]
pub struct Dials(pub u32);

impl Rules for Dials {
    #[inline]
    fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
        let mut turnable = !state & (0o444_444_444_444_444_444_444 >> (63 - 3 * self.0));
        while turnable != 0 {
            emit(state + (1 << (turnable.trailing_zeros() - 2)));
            turnable &= turnable - 1;
        }
    }

    fn is_goal(&self, state: u64) -> bool {
        state == 0o444_444_444_444_444_444_444 >> (63 - 3 * self.0)
    }
}

/// Edges that lead anywhere, so a duplicate may be of any age. Some records are long.
#[derive(Clone, Default)]
pub struct Random {
    pub seed: u64,
    pub states: u64,
    pub initial: u64,
    /// One state in so many is faulty, and one in so many a goal; 0 for none.
    pub fault_rarity: u64,
    pub goal_rarity: u64,
}

impl Random {
    pub fn new(seed: u64, states: u64) -> Random {
        Random { seed, states, initial: 3, ..Random::default() }
    }

    fn hash(&self, state: u64, salt: u64) -> u64 {
        mix(mix(self.seed + 1).wrapping_add(state << 8 | salt))
    }
}

impl Rules for Random {
    fn initial(&self) -> Vec<u64> {
        (0..self.initial).map(|index| self.hash(index, 255) % self.states).collect()
    }

    fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
        let degree = 1 + self.hash(state, 254) % 5;
        (0..degree).for_each(|edge| emit(self.hash(state, edge) % self.states));
    }

    fn fault(&self, state: u64) -> Option<Fault> {
        let faulty = self.hash(state, 253).checked_rem(self.fault_rarity) == Some(0);
        faulty.then(|| [Fault::State(0), Fault::State(1), Fault::Deadlock, Fault::Step(0)][state as usize % 4])
    }

    fn padding(&self, state: u64) -> usize {
        match state % 1024 {
            0 => 17_000,
            small @ ..16 => 112 + small as usize,
            other => other as usize % 8,
        }
    }

    fn is_goal(&self, state: u64) -> bool {
        self.hash(state, 252).checked_rem(self.goal_rarity) == Some(0)
    }
}

/// The graph that a function gives.
pub struct Edges<F>(pub F);

impl<F: Fn(u64) -> Vec<u64> + Sync> Rules for Edges<F> {
    fn successors(&self, state: u64, emit: impl FnMut(u64)) {
        self.0(state).into_iter().for_each(emit);
    }
}
