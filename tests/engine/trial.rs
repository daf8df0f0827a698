//! Running generated specs.

use crate::generator::{Bias, Spec};
use crate::{PLAIN, limits, run};
use fastrand::Rng;
use kripke::engine::{Observer, Outcome, Statistics, Verdict};
use kripke::explicit::Explicit;
use std::fmt;
use std::path::Path;

/// A spec, and how far to search it.
#[derive(Clone)]
pub struct Trial {
    pub spec: Spec,
    pub length: Option<u32>,
    pub seed: u64,
}

impl Trial {
    /// The first spec that can be searched to roughly so many states, in several levels and at a modest cost.
    pub fn sized(seed: u64, states: u64, make: impl Fn(u64) -> Spec) -> Trial {
        let mut rng = Rng::with_seed(seed);
        loop {
            let mut trial = Trial { spec: make(rng.u64(..)), length: Some(0), seed };
            let mut before = 1;
            while let Some(length) = trial.length {
                let outcome = trial.bare().check(&PLAIN, 1);
                let Statistics { distinct, generated, depth, .. } = outcome.statistics;
                assert_eq!(outcome.verdict, Verdict::Ok, "{trial}: {:?}", outcome.diagnostics);
                let is_whole = depth <= length.into();
                if is_whole || distinct > states || generated > 16 * states {
                    if depth >= 4 && (states / 4..4 * states).contains(&distinct) && generated < 32 * states {
                        return Trial { length: trial.length.filter(|_| !is_whole), ..trial };
                    }
                    break;
                }
                trial.length = Some(length + if 2 * distinct < 3 * before { 3 } else { 1 });
                before = distinct;
            }
        }
    }

    /// The first spec with enough initial states for their filter to be specialised, searched for one step.
    pub fn wide(seed: u64) -> Trial {
        let mut rng = Rng::with_seed(seed);
        loop {
            let spec = Spec::random(rng.u64(..), Bias::Any, 3).without(&["CONSTRAINT", "VIEW"]);
            let spec = spec.with("Few == A0(p1) \\/ A1(p2)", "CONSTANTS Init <- Wide Next <- Few");
            let trial = Trial { spec, length: Some(0), seed };
            let statistics = |trial: &Trial| trial.bare().check(&PLAIN, 1).statistics;
            if (300..1000).contains(&statistics(&trial).distinct)
                && statistics(&trial.clone().longer()).generated < 4000
            {
                return trial.longer();
            }
        }
    }

    pub fn with(&self, definitions: &str, config: &str) -> Trial {
        Trial { spec: self.spec.with(definitions, config), ..*self }
    }

    pub fn without(&self, words: &[&str]) -> Trial {
        Trial { spec: self.spec.without(words), ..*self }
    }

    pub fn longer(mut self) -> Trial {
        self.length = self.length.map(|length| length + 1);
        self
    }

    /// With nothing to check.
    pub fn bare(&self) -> Trial {
        self.without(&["INVARIANT", "PROPERTY", "Armed", "CHECK_DEADLOCK"]).with("", "CHECK_DEADLOCK FALSE")
    }

    pub fn observe(&self, engine: &Explicit, workers: usize, observer: &dyn Observer) -> Outcome {
        run(&self.spec.module, &self.spec.config.join("\n"), engine, &limits(workers, self.length), observer)
    }

    pub fn check(&self, engine: &Explicit, workers: usize) -> Outcome {
        self.observe(engine, workers, &())
    }

    /// The trial and its plain outcome, then the same without the cause of that fault, and so on until there is none.
    pub fn mendings(self) -> impl Iterator<Item = (Trial, Outcome)> {
        let mut next = Some(self);
        std::iter::from_fn(move || {
            let trial = next.take()?;
            let outcome = trial.check(&PLAIN, 1);
            next = match (outcome.verdict, &outcome.violated) {
                (Verdict::Ok | Verdict::Incomplete, _) => None,
                (Verdict::Deadlock, _) => Some(trial.with("", "CHECK_DEADLOCK FALSE")),
                (_, Some(name)) if name != "TypeOK" => Some(trial.without(&[name])),
                _ => Some(trial.without(&["Armed"])),
            };
            let is_stuck = next.as_ref().is_some_and(|next| next.spec.config == trial.spec.config);
            assert!(!is_stuck, "{trial}: {:?} {:?}", outcome.verdict, outcome.diagnostics);
            Some((trial, outcome))
        })
    }

    /// The trace, if there is one, must be a behaviour: a plain search that is held to it gets to its end.
    pub fn assert_behaviour(&self, outcome: &Outcome) {
        let Some(trace) = &outcome.trace else { return };
        let mut states: Vec<_> = trace.steps.iter().map(|step| &step.state).collect();
        let has_view = self.spec.config.iter().any(|line| line.starts_with("VIEW"));
        states.extend(trace.loop_start.filter(|_| !has_view).map(|start| &trace.steps[start].state));
        let shown = |state: &&Vec<(String, _)>| {
            let values: Vec<_> = state.iter().map(|(_, value)| format!("{value}")).collect();
            format!("{:?}", format!("<<{}>>", values.join(", ")))
        };
        let mut shown: Vec<_> = states.iter().map(shown).collect();
        shown.dedup();
        let names: Vec<_> = states[0].iter().map(|(name, _)| &**name).collect();
        let definitions = format!(
            "Expected == <<{}>>\nAt == TLCGet(\"level\")\nNumbered == <<At, vars>>\n\
             OnTrace == At <= Len(Expected) /\\ ToString(<<{}>>) = Expected[At]",
            shown.join(", "),
            names.join(", ")
        );
        let free = self.bare().without(&["CONSTRAINT", "ACTION_CONSTRAINT", "VIEW", "SYMMETRY"]);
        let held = Trial { length: None, ..free.with(&definitions, "CONSTRAINT OnTrace VIEW Numbered") };
        assert_eq!(held.check(&PLAIN, 1).statistics.depth, shown.len() as u64, "{held}");
    }
}

/// Leaves the model where it can be run by hand, and tells where.
impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("Seed{}", self.seed);
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name).with_extension("tla");
        std::fs::write(&path, crate::whole_module(&name, &self.spec.module)).unwrap();
        std::fs::write(path.with_extension("cfg"), self.spec.config.join("\n")).unwrap();
        write!(f, "{}, to length {:?}", path.display(), self.length)
    }
}
