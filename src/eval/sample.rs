//! Actions that choose from sets too wide to go through: a few members stand for all.
//!
//! Whether a choice is sampled, and what is drawn, depends on the state and the seed alone. So the plain and the
//! specialised evaluator give the same solutions, in whatever order they meet the choices.

use super::Machine;
use super::lazy::Flow;
use crate::layout::{self, Source};
use crate::source::Span;
use crate::value::{Datum, Form, Result, SIZE_LIMIT, Value, function, number, set};
use num_bigint::BigInt;
use num_integer::Integer;
use std::rc::Rc;

/// Of a set up to this size, every member is tried before a sampled choice fails.
const SMALL: usize = 64;

/// How many members of larger sets one choice tries, together with the choices inside it.
const ATTEMPTS: u32 = 64;

/// The combinations of the choices around it share those attempts, but each gets so many.
const FEWEST_ATTEMPTS: u32 = 4;

/// A generator of random numbers: SplitMix64.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dice(pub u64);

impl Dice {
    /// One of many unrelated generators for a seed.
    #[inline]
    pub fn of(seed: u64, stream: u64) -> Dice {
        Dice(Dice(Dice(seed).roll() ^ stream).roll())
    }

    #[inline(always)]
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    }

    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.roll()) * bound as u128) >> 64) as usize
    }

    /// In `0.0..1.0`.
    #[inline(always)]
    pub fn fraction(&mut self) -> f64 {
        (self.roll() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn bits(&mut self, count: u64) -> BigInt {
        let words = count.div_ceil(64);
        (0..words).fold(BigInt::ZERO, |number, _| number << 64 | BigInt::from(self.roll())) >> (words * 64 - count)
    }

    /// All of `0..count`, from a random start and by a random stride.
    #[inline]
    pub fn shuffled(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let (mut at, mut dice, mut stride) = (self.below(count), Dice(self.roll()), 0);
        (0..count).map(move |turn| {
            while turn == 1 && stride.gcd(&count) != 1 {
                stride = dice.below(count);
            }
            at = if at + stride < count { at + stride } else { at + stride - count };
            at
        })
    }
}

/// Follows the solving of a branch that was compiled to be watched.
pub trait Watcher {
    /// False drops the solutions in which the variable has this value.
    fn allows(&self, _variable: usize, _value: Value) -> bool {
        true
    }

    /// So many guards had held on the way to this one.
    fn guard_fails(&self, _m: &Machine, _guard: Span, _held: usize) {}
}

/// What an action that was compiled for sampling does at a choice.
#[derive(Default)]
pub struct Sampler {
    /// A choice is sampled if it makes more combinations than this, together with the choices around it.
    /// At 0 every choice is, and an action gives one solution.
    pub width: f64,
    pub seed: u64,
    /// Where the attempts run out, go through the whole set if it can be listed.
    pub is_thorough: bool,
    /// Tried in place of random members, every one of them.
    pub hints: Option<Vec<Value>>,
    pub watcher: Option<Rc<dyn Watcher>>,
    pub is_past_landmark: bool,
    /// What the choices around this place have drawn from large sets.
    drawn: Vec<Value>,
    pub(super) guards_held: usize,
    /// Some solutions may have been left out.
    pub has_sampled: bool,
    /// A choice found no solution, but did not try every member.
    pub has_given_up: bool,
    /// The combinations of the choices around this one, less one.
    breadth: f64,
    is_inside: bool,
    /// A choice around this one draws again if this one fails.
    is_redrawn: bool,
    /// The number of the part of a branch that is being solved.
    pub(super) part: Option<u32>,
    attempts: u32,
    dice: Dice,
    pub(super) solutions: u64,
}

impl Sampler {
    pub fn draws(&self) -> Vec<Datum> {
        self.drawn.iter().map(|member| member.to_datum()).collect()
    }

    /// Before an action is solved.
    #[inline]
    pub fn begin(&mut self, seed: u64) {
        (self.seed, self.dice, self.attempts) = (seed, Dice(seed), ATTEMPTS);
        (self.breadth, self.is_inside) = (0.0, self.width == 0.0);
    }
}

/// A choice in the text.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub number: u64,
    /// The set does not depend on the state.
    pub is_fixed: bool,
    /// If each part of the branch has one member of it: after how many parts the next member comes.
    pub stride: Option<u32>,
}

type Round<'a, 'r, T> = dyn FnMut(&mut Machine<'r>, T) -> Result<bool> + 'a;

impl<'r> Machine<'r> {
    /// As [`Machine::fork`].
    #[inline]
    pub(super) fn choose_branch(&mut self, count: usize, branch: &mut Round<'_, 'r, usize>) -> Result<bool> {
        if !self.sampler.is_inside {
            return self.fork(count, branch);
        }
        self.sampler.has_sampled = true;
        let before = self.sampler.solutions;
        for index in self.sampler.dice.shuffled(count) {
            if !branch(self, index)? {
                return Ok(false);
            } else if self.sampler.solutions != before {
                break;
            }
        }
        Ok(true)
    }

    /// As [`Machine::fork_members`].
    #[inline]
    pub(super) fn choose_member(&mut self, set: Value, place: Place, round: &mut Round<'_, 'r, Value>) -> Result<bool> {
        if self.sampler.is_inside {
            return self.sample(set, round);
        }
        if let Some((part, stride)) = self.sampler.part.zip(place.stride) {
            let (outer, size) = (self.sampler.breadth, set.items().len() as u32);
            self.sampler.breadth = (outer + 1.0) * f64::from(size) - 1.0;
            let result = round(self, set.items()[(part / stride % size) as usize]);
            self.sampler.breadth = outer;
            return result;
        }
        // What is stored in the state is listed already, and a specialised search does not know its size.
        if !place.is_fixed && (!set.is_lazy() || layout::is_view(set)) {
            return self.fork_members(set, round);
        }
        let (outer, size) = (self.sampler.breadth, self.estimate(set));
        if size <= 1.0 || (outer + 1.0) * size <= self.sampler.width {
            self.sampler.breadth = (outer + 1.0) * size - 1.0;
            let result = self.fork_members(set, round);
            self.sampler.breadth = outer;
            return result;
        }
        if self.sampler.hints.is_some() {
            return self.try_hints(set, round);
        }
        self.frame.log.read(Source::Effect);
        let sampler = &mut self.sampler;
        let attempts = (ATTEMPTS / (outer + 1.0) as u32).max(FEWEST_ATTEMPTS);
        (sampler.is_inside, sampler.attempts, sampler.dice) = (true, attempts, Dice::of(sampler.seed, place.number));
        let result = self.unforked(|m| m.sample(set, round));
        (self.sampler.is_inside, self.sampler.is_redrawn) = (false, false);
        result
    }

    fn try_hints(&mut self, set: Value, round: &mut Round<'_, 'r, Value>) -> Result<bool> {
        if self.estimate(set) <= SMALL as f64 {
            return self.fork_members(set, round);
        }
        self.sampler.has_sampled = true;
        // A choice that does not matter needs some member.
        let any = self.attempt(|m| m.draw(set, &mut Dice(0), false))?.flatten();
        super::lazy::all(self.sampler.hints.clone().into_iter().flatten().chain(any), |hint| {
            self.spend(1)?;
            if self.attempt(|m| m.contains(set, hint))? == Some(true) { round(self, hint) } else { Ok(true) }
        })
    }

    /// Tries members in random order, until one gives a solution.
    fn sample(&mut self, set: Value, round: &mut Round<'_, 'r, Value>) -> Result<bool> {
        self.sampler.has_sampled = true;
        let (before, size) = (self.sampler.solutions, self.estimate(set));
        let mut goes_on = true;
        let mut is_over = |m: &mut Self, member: Value| {
            m.spend(1)?;
            let outer = m.sampler.drawn.len();
            m.sampler.drawn.extend((size > SMALL as f64).then_some(member));
            let result = round(m, member);
            m.sampler.drawn.truncate(outer);
            goes_on = result?;
            Result::Ok(!goes_on || m.sampler.solutions != before)
        };
        // Going through the subsets of each of several sets would take the product of their numbers.
        if self.sampler.is_redrawn && size <= SMALL as f64 && set.is(Form::Powerset) {
            let mut dice = Dice(self.sampler.dice.roll());
            let subset = self.draw(set, &mut dice, true)?.expect("a powerset is not empty");
            let is_found = is_over(self, subset)?;
            self.sampler.has_given_up |= !is_found;
            return Ok(goes_on);
        }
        if size <= SMALL as f64 || !set.is_lazy() {
            let members = self.members(set)?;
            for index in self.sampler.dice.shuffled(members.len()) {
                if members.len() > SMALL && !self.sampler.is_thorough && !self.take_attempt() {
                    self.sampler.has_given_up = true;
                    break;
                }
                if is_over(self, members[index])? {
                    break;
                }
            }
            return Ok(goes_on);
        }
        // The first draw is uniform. Guards often ask for a small amount or an extreme one, so every other retry is not.
        let mut is_skewed = false;
        loop {
            self.sampler.is_redrawn = self.sampler.width > 0.0 && !self.sampler.is_thorough;
            let mut dice = Dice(self.sampler.dice.roll());
            if let Some(member) = self.draw(set, &mut dice, is_skewed)?
                && is_over(self, member)?
            {
                return Ok(goes_on);
            } else if !self.take_attempt() {
                break;
            }
            is_skewed = !is_skewed;
        }
        if self.sampler.is_thorough && size <= SIZE_LIMIT as f64 {
            self.each_member(set, |m, member| Ok(Flow::go_on(!is_over(m, member)?)))?;
        } else {
            self.sampler.has_given_up = true;
        }
        Ok(goes_on)
    }

    fn take_attempt(&mut self) -> bool {
        self.sampler.attempts = self.sampler.attempts.saturating_sub(1);
        self.sampler.attempts > 0
    }

    /// A random member of a set, which is not built for that. `None` if the set is empty, or if it is a part of
    /// another and the draw missed it. An unbounded integer has up to 256 bits.
    pub fn draw(&mut self, set: Value, dice: &mut Dice, is_skewed: bool) -> Result<Option<Value>> {
        self.spend(1)?;
        let items = set.items();
        let parts = |m: &mut Self, dice: &mut Dice, domain: Value, factor: &dyn Fn(usize) -> Value| {
            let part = |at| m.draw(factor(at), dice, is_skewed).transpose();
            let parts = (0..domain.items().len()).map(part).collect::<Option<Result<set::Items>>>().transpose()?;
            Ok(parts.map(|parts| function::on(domain, &parts)))
        };
        match set.form() {
            Form::Range => between(items[0], items[1], dice, is_skewed),
            Form::Nat | Form::Integers => {
                let most_bits = [8, 8, 61, 256][dice.below(4)];
                let count = 1 + dice.below(most_bits) as u64;
                let is_negative = set.is(Form::Integers) && dice.below(2) == 0;
                if count < 62 {
                    let size = (dice.roll() >> (64 - count)) as i64;
                    return Ok(Some(Value::int(if is_negative { -size } else { size })));
                }
                let size = dice.bits(count);
                Ok(Some(number::from_big(&if is_negative { -size } else { size })))
            }
            Form::Powerset => {
                let density = if is_skewed { dice.fraction() } else { 0.5 };
                set::filter(self.listed(items[0])?, |_| Ok(dice.fraction() < density)).map(Some)
            }
            Form::FunctionSet => self.listed(items[0]).and_then(|domain| parts(self, dice, domain, &|_| items[1])),
            Form::Product => parts(self, dice, function::domain(items[0]), &|at| function::results(items[0])[at]),
            Form::Sequences => {
                let positions = set::range(1, dice.below(5) as i64)?;
                parts(self, dice, positions, &|_| items[0])
            }
            Form::Union => {
                let [left, right] = [0, 1].map(|side| self.estimate(items[side]).min(1e18));
                let is_left = dice.fraction() < if is_skewed { 0.5 } else { left / (left + right) };
                self.draw(items[usize::from(!is_left)], dice, is_skewed)
            }
            Form::Filter | Form::Difference | Form::Intersection => {
                let is_swapped = set.is(Form::Intersection) && self.estimate(items[1]) < self.estimate(items[0]);
                let Some(member) = self.draw(items[usize::from(is_swapped)], dice, is_skewed)? else { return Ok(None) };
                Ok(self.contains(set, member)?.then_some(member))
            }
            Form::Flatten => {
                self.draw(items[0], dice, false)?.map_or(Ok(None), |part| self.draw(part, dice, is_skewed))
            }
            _ => self.members(set).map(|members| members.get(dice.below(members.len())).copied()),
        }
    }
}

/// A skewed draw lies near one end, at a distance of few digits or of any number of them.
fn between(low: Value, high: Value, dice: &mut Dice, is_skewed: bool) -> Result<Option<Value>> {
    if let (Some(low), Some(high), false) = (low.as_int(), high.as_int(), is_skewed) {
        return Ok((low <= high).then(|| Value::int(low + dice.below((high - low) as usize + 1) as i64)));
    }
    let (low, high) = (number::big(low)?, number::big(high)?);
    if low > high {
        return Ok(None);
    }
    let size: BigInt = &high - &low + 1;
    let most_bits = size.bits().min([16, u64::MAX][dice.below(2)]);
    let count = if is_skewed { dice.below(most_bits as usize + 1) as u64 } else { size.bits() + 64 };
    let distance = dice.bits(count) % size;
    Ok(Some(number::from_big(&if is_skewed && dice.below(4) == 0 { high - distance } else { low + distance })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffle_leaves_nothing_out() {
        for count in 0..40 {
            let mut order: Vec<usize> = Dice::of(1, count as u64).shuffled(count).collect();
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..count));
        }
    }
}
