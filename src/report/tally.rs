//! The results of Quint's tests, for people and for programs.

use super::counterexample::Counterexample;
use super::text::{BOLD, DIM, Page, colour};
use super::{counted, json, printable};
use crate::engine::Verdict;
use crate::quint::testing::{Refutation, Status};
use crate::source::Sources;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Tally {
    pub results: Vec<(String, Status)>,
}

fn described(status: &Status) -> (&'static str, Verdict) {
    match status {
        Status::Passed(_) => ("passed", Verdict::Ok),
        Status::Failed(_) => ("failed", Verdict::Assertion),
        Status::Ignored => ("ignored", Verdict::Incomplete),
        Status::Stopped => ("stopped", Verdict::Incomplete),
    }
}

/// Shown as soon as the test has ended.
pub fn line(name: &str, status: &Status) -> String {
    let remark = match status {
        Status::Passed(runs @ 2..) => format!("  {DIM}{}{DIM:#}", counted(*runs, "run")),
        Status::Ignored => format!("  {DIM}not a Boolean{DIM:#}"),
        _ => String::new(),
    };
    let (word, verdict) = described(status);
    format!("{0}{word:>8}{0:#}  {name}{remark}\n", colour(verdict))
}

impl Tally {
    fn count(&self, word: &str) -> usize {
        self.results.iter().filter(|(_, status)| described(status).0 == word).count()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, &Refutation)> {
        self.results
            .iter()
            .filter_map(|(name, status)| if let Status::Failed(why) = status { Some((&**name, &**why)) } else { None })
    }

    pub fn verdict(&self) -> Verdict {
        match (self.count("failed"), self.count("stopped")) {
            (0, 0) => Verdict::Ok,
            (0, _) => Verdict::Incomplete,
            _ => Verdict::Assertion,
        }
    }

    /// Each failure in full, then the totals. `repeat` gives the command for a test and a seed.
    pub fn text(&self, page: Page, repeat: impl Fn(&str, u64) -> String) -> String {
        let mut text = String::from("\n");
        for (name, Refutation { error, seed, trace }) in self.failures() {
            text += &format!(
                "{BOLD}{name} failed with seed {seed}:{BOLD:#}\n{}",
                Counterexample { trace, page, skipped: 0 }
            );
            text += &page.diagnostics(std::slice::from_ref(error));
            text += &format!("To repeat it: {}\n\n", printable(&repeat(name, *seed)));
        }
        let counts = ["passed", "failed", "ignored", "stopped"].map(|word| (self.count(word), word));
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
        text + &format!("{0}{1}:{0:#} {2}\n", colour(self.verdict()), self.verdict().name(), counts.join(", "))
    }

    /// Adds the counts and each test to `result`.
    pub fn json(&self, mut result: Value, sources: &Sources, repeat: impl Fn(&str, u64) -> String) -> Value {
        let test = |(name, status): &(String, Status)| {
            let mut test = json!({"name": name, "status": described(status).0});
            match status {
                Status::Passed(runs) => test["runs"] = (*runs).into(),
                Status::Failed(why) => {
                    test["message"] = why.error.message.as_str().into();
                    test["seed"] = why.seed.into();
                    test["command"] = repeat(name, why.seed).into();
                    test["trace"] = json::trace(&why.trace, sources);
                }
                Status::Ignored | Status::Stopped => {}
            }
            test
        };
        ["passed", "failed", "ignored"].into_iter().for_each(|word| result[word] = self.count(word).into());
        result["tests"] = self.results.iter().map(test).collect();
        result
    }
}
