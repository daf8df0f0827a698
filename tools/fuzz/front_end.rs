//! Coverage-guided fuzzing of the TLA+, PlusCal, configuration and Quint parsers. Start it with `run`, beside this file.

#![no_main]

#[path = "../../tests/robustness/exercise.rs"]
mod exercise;
#[path = "../../tests/robustness/mutations.rs"]
mod mutations;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    if input.starts_with(b"module") {
        return exercise::quint_front_end(input);
    }
    exercise::front_end(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});

// Most changes to single bytes get no further than the lexer, so half of all changes are to whole words.
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, max_length: usize, seed: u32| {
    if seed.is_multiple_of(2) {
        return libfuzzer_sys::fuzzer_mutate(buffer, length, max_length);
    }
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed.into()), ..Config::default() });
    let changes = mutations::mutations().new_tree(&mut runner).expect("no value is ever rejected").current();
    let mut mutated = mutations::mutated(&buffer[..length], &changes);
    mutated.truncate(max_length);
    buffer[..mutated.len()].copy_from_slice(&mutated);
    mutated.len()
});
