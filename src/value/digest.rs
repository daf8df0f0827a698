//! Hashes of 128 bits that depend on content alone: not on addresses, order or how a value was built.
//!
//! Collections hash to a sum over their entries, so a hash can be updated entry by entry, and renaming model values
//! needs no sorting. Checkpoints hold these hashes: a change here needs a new checkpoint format.

use super::{Form, Value, function};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

const SPREAD: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const SCALAR: u128 = 0x6a09_e667_f3bc_c908_bb67_ae85_84ca_a73b;
const SET: u128 = 0x3c6e_f372_fe94_f82b_a54f_f53a_5f1d_36f1;
const FUNCTION: u128 = 0x510e_527f_ade6_82d1_9b05_688c_2b3e_6c1f;
const KEY: u128 = 0x1f83_d9ab_fb41_bd6b_5be0_cd19_137e_2179;

#[inline(always)]
pub fn mix(word: u128) -> u128 {
    xxh3_128(&word.to_le_bytes())
}

#[inline(always)]
pub fn pair(first: u128, second: u128) -> u128 {
    mix(first.wrapping_mul(SPREAD).wrapping_add(second))
}

pub(super) fn of_text(text: &str, is_model_value: bool) -> u128 {
    xxh3_128_with_seed(text.as_bytes(), u64::from(is_model_value))
}

/// Equal for equal values that are built. That of an integer or Boolean is not mixed.
#[inline]
pub fn digest(value: Value) -> u128 {
    match value.as_symbol() {
        Some(symbol) => symbol.digest,
        None if value.is_object() => value.cached_digest(|| of_object(value, &Identity)),
        None => SCALAR ^ u128::from(value.bits()),
    }
}

/// Replaces model values while a value is hashed.
pub trait Renaming {
    /// The digest that a symbol counts as.
    fn symbol(&self, symbol: Value) -> u128;

    fn digest(&self, value: Value) -> u128
    where
        Self: Sized,
    {
        match value.as_symbol() {
            Some(_) => self.symbol(value),
            None if value.is_object() => of_object(value, self),
            None => digest(value),
        }
    }
}

pub struct Identity;

impl Renaming for Identity {
    fn symbol(&self, symbol: Value) -> u128 {
        digest(symbol)
    }

    #[inline(always)]
    fn digest(&self, value: Value) -> u128 {
        digest(value)
    }
}

fn of_object(value: Value, names: &impl Renaming) -> u128 {
    match value.form() {
        Form::Set => value.items().iter().fold(SET, |sum, &member| sum.wrapping_add(pair(SET, names.digest(member)))),
        Form::Tuple | Form::Function => function::entries(value)
            .fold(FUNCTION, |sum, (key, result)| sum.wrapping_add(pair(names.digest(key), names.digest(result)))),
        form => value.items().iter().fold(mix(form as u128), |hash, &item| pair(hash, names.digest(item))),
    }
}

/// A place in a state: a variable, and then keys. A state hashes to the sum over what lies at its places, so the
/// hash is the same however the state is cut up.
#[derive(Clone, Copy, Debug)]
pub struct Place(u128);

impl Place {
    pub fn root(index: usize) -> Place {
        Place(mix(KEY ^ index as u128))
    }

    #[inline]
    pub fn at(self, key_digest: u128) -> Place {
        Place(pair(self.0 ^ KEY, key_digest))
    }

    /// What a member adds to the set that lies here.
    #[inline]
    pub fn member(self, member_digest: u128) -> u128 {
        pair(self.0 ^ SET, member_digest)
    }

    /// The hash of `value` lying here: that of the empty set or function, plus a term for each entry.
    pub fn hash(self, value: Value, names: &impl Renaming) -> u128 {
        match value.form() {
            Form::Set => (value.items().iter())
                .fold(pair(self.0, SET), |sum, &member| sum.wrapping_add(self.member(names.digest(member)))),
            Form::Tuple | Form::Function => function::entries(value)
                .fold(pair(self.0, FUNCTION), |sum, (key, result)| {
                    sum.wrapping_add(self.at(names.digest(key)).hash(result, names))
                }),
            _ => pair(self.0, names.digest(value)),
        }
    }
}
