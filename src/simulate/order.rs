//! The order in which a step tries the branches of the next-state action.

use crate::eval::Dice;

/// Draws branches without putting them back, each in proportion to its weight.
#[derive(Clone)]
pub struct Order {
    weights: Vec<f64>,
    is_uniform: bool,
    /// If rare steps are favoured: how often each branch has followed each branch, or the start, in earlier runs.
    seen: Vec<u32>,
    /// Indices into `seen`, for this run.
    pairs: Vec<usize>,
    last: usize,
    left: Vec<usize>,
}

impl Order {
    pub fn new(weights: Vec<f64>, favours_rare: bool) -> Order {
        let count = weights.len();
        Order {
            is_uniform: !favours_rare && weights.iter().all(|&weight| weight == weights[0]),
            seen: vec![0; if favours_rare { count * (count + 1) } else { 0 }],
            weights,
            pairs: Vec::new(),
            last: count,
            left: Vec::new(),
        }
    }

    /// Forgets the earlier runs.
    pub fn reset(&mut self) {
        self.pairs.clear();
        self.seen.fill(0);
    }

    /// Learns from the last run. What a run does thus depends on no step of its own, and it can be repeated.
    pub fn learn(&mut self) {
        self.pairs.drain(..).for_each(|pair| self.seen[pair] = self.seen[pair].saturating_add(1));
    }

    pub fn begin_run(&mut self) {
        self.pairs.clear();
        self.last = self.weights.len();
    }

    #[inline]
    pub fn begin_step(&mut self) {
        self.left.clear();
        self.left.extend(0..self.weights.len());
    }

    #[inline]
    pub fn next(&mut self, dice: &mut Dice) -> Option<usize> {
        let at = match self.left.len() {
            0 => return None,
            count if self.is_uniform => dice.below(count),
            count => {
                let mut rest = dice.fraction() * self.left.iter().map(|&branch| self.weight(branch)).sum::<f64>();
                let is_reached = |&branch: &usize| {
                    rest -= self.weight(branch);
                    rest < 0.0
                };
                self.left.iter().position(is_reached).unwrap_or(count - 1)
            }
        };
        Some(self.left.swap_remove(at))
    }

    fn weight(&self, branch: usize) -> f64 {
        let seen = self.seen.get(self.last * self.weights.len() + branch).copied().unwrap_or(0);
        self.weights[branch] / (1.0 + f64::from(seen))
    }

    #[inline]
    pub fn note_taken(&mut self, branch: usize) {
        if !self.seen.is_empty() {
            self.pairs.push(std::mem::replace(&mut self.last, branch) * self.weights.len() + branch);
        }
    }
}
