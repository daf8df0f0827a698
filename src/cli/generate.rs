//! `kripke generate`.

use super::options::Allowance;
use super::output::{Output, page, print_diagnostics, print_json};
use super::subject::{self, System};
use crate::engine::{Limits, Trace, Verdict};
use crate::report::stream::Stream;
use crate::report::{json, text, without_search};
use crate::simulate::generate::{Target, generate};
use crate::source::Diagnostic;
use crate::tla::Request;
use clap::builder::RangedU64ValueParser;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Cover {
    Actions,
    Transitions,
}

#[derive(clap::Args)]
pub struct Generate {
    #[command(flatten)]
    system: System,
    /// The folder for the traces, which are named trace-0001.itf.json and so on
    #[arg(long, value_name = "DIR", help_heading = "Traces")]
    output: PathBuf,
    /// What the traces are to cover
    #[arg(long, value_enum, default_value = "actions", help_heading = "Traces")]
    cover: Cover,
    /// Instead, write a shortest trace that ends in such a state, or with such a step
    #[arg(long, value_name = "FORMULA", conflicts_with_all = ["cover", "max_states"], help_heading = "Traces")]
    reach: Option<String>,
    /// Remove the traces that the folder has from an earlier call
    #[arg(long, help_heading = "Traces")]
    replace: bool,
    #[command(flatten)]
    allowance: Allowance,
    /// No trace has more steps
    #[arg(long, value_name = "STEPS")]
    length: Option<u32>,
    /// Look at no more states
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    max_states: usize,
}

const NAME: [&str; 2] = ["trace-", ".itf.json"];

fn earlier_traces(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_trace = |path: &PathBuf| {
        let number = path.file_name().and_then(|name| name.to_str()?.strip_prefix(NAME[0])?.strip_suffix(NAME[1]));
        number.is_some_and(|number| number.parse::<u64>().is_ok())
    };
    fs::create_dir_all(folder)?;
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(is_trace).collect())
}

impl Generate {
    pub fn run(self, output: Output) -> Verdict {
        let limits = Limits { length: self.length, ..self.allowance.limits() };
        // The goal is resolved as an invariant is, and comes after those of the configuration.
        let invariants = self.reach.iter().map(|goal| format!("({goal})")).collect();
        let loaded = match subject::load(&Request { invariants, ..self.system.request() }, output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };
        let (model, folder) = (&loaded.model, &self.output);
        let target = match (model.invariants.last().filter(|_| self.reach.is_some()), self.cover) {
            (Some(goal), _) => Target::Goal(goal.clone()),
            (None, Cover::Actions) => Target::Actions,
            (None, Cover::Transitions) => Target::Transitions,
        };
        let earlier = earlier_traces(folder).map_err(|error| format!("cannot write to {}: {error}", folder.display()));
        let mut earlier = match earlier {
            Ok(earlier) if earlier.is_empty() || self.replace => earlier,
            refusal => {
                let message =
                    refusal.err().unwrap_or(format!("{} has traces already; --replace removes them", folder.display()));
                return output.plain(
                    &without_search(Verdict::SystemError, vec![Diagnostic::error(None, message)]),
                    &model.sources,
                );
            }
        };

        let (mut files, mut steps) = (Vec::<PathBuf>::new(), 0);
        let mut write = |mut trace: Trace| {
            trace.annotate(model);
            trace.restate(model);
            let path = folder.join(format!("{}{:04}{}", NAME[0], files.len() + 1, NAME[1]));
            let text = format!("{}\n", json::trace(&trace, &model.sources));
            // The old traces go only once there is a new one.
            let written = earlier
                .drain(..)
                .try_for_each(fs::remove_file)
                .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
            written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            steps += trace.steps.len() as u64 - 1;
            files.push(path);
            Ok(())
        };
        let mut outcome = generate(model, (&target, self.max_states), &limits, &output.progress(), &mut write);
        output.restate(&mut outcome, model);

        if output.json {
            outcome.diagnostics.append(&mut loaded.warnings);
            let mut result = json::search_result(&outcome, &model.sources);
            result["files"] = files.iter().map(|path| path.to_string_lossy()).collect();
            result["steps"] = steps.into();
            print_json(&result);
        } else {
            let page = page(Stream::Out, &model.sources);
            Stream::Out.styled(&(page.violation(&outcome) + &page.idle_actions(&outcome)));
            print_diagnostics(&outcome.diagnostics, &model.sources);
            Stream::Out.styled(&text::generation(&outcome, (files.len() as u64, steps), folder));
        }
        outcome.verdict
    }
}
