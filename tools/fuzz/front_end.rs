//! Coverage-guided fuzzing of the TLA+, PlusCal and configuration parsers. Start it with `run`, beside this file.

#![no_main]

#[path = "../../tests/robustness/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    exercise::front_end(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});
