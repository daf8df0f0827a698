//! The ways to see a result beyond the verdict: coverage, the HTML report and the Graphviz file.

use super::output::{Output, page};
use super::tlc::{spare_sources, unwritable};
use crate::engine::{Engine, Limits, Observer, Outcome, Phase, Statistics, Trace, Verdict};
use crate::explicit::{Sight, walk};
use crate::ir::Model;
use crate::report::html::{Graph, Report};
use crate::report::stream::Stream;
use crate::report::tlc::dump::{Dump, Format};
use crate::report::tlc::trace_file;
use crate::report::without_search;
use crate::source::{Diagnostic, Span};
use crate::tla::Loaded;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Steps are counted, and `--dot` is written, in a second walk over the graph, which sees at most so many states.
const WALKED_STATES: u64 = 100_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Show {
    /// Show every variable in every state of a counterexample, not only what changed
    #[arg(long)]
    pub full_states: bool,
    /// List the steps of each action, and the subexpressions that were never reached or never true
    #[arg(long)]
    pub coverage: bool,
    #[command(flatten)]
    pub files: Files,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Files {
    /// Write a page for a browser, with the result, the counterexample and coverage
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write the state graph for Graphviz; where no graph is searched, the counterexample or the threshold automaton
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
}

/// Passes on the news of a run, and keeps the number of states up to each depth.
struct Recorder<'a> {
    inner: &'a dyn Observer,
    totals: &'a Mutex<Vec<u64>>,
}

impl Observer for Recorder<'_> {
    fn progress(&self, statistics: &Statistics) {
        self.inner.progress(statistics);
    }

    fn phase(&self, phase: Phase, statistics: &Statistics) {
        self.inner.phase(phase, statistics);
    }

    fn notice(&self, message: &str) {
        self.inner.notice(message);
    }

    fn print(&self, line: &str) {
        self.inner.print(line);
    }

    fn level(&self, statistics: &Statistics) {
        // A second search starts afresh, and a resumed one has no levels to show.
        let (totals, before) = (&mut *self.totals.lock(), statistics.depth.saturating_sub(1) as usize);
        totals.truncate(before);
        totals.extend((totals.len() == before && statistics.depth > 0).then_some(statistics.distinct));
    }
}

/// One or more engines at work on a model, for one report.
pub struct Session<'a> {
    files: &'a Files,
    output: Output,
    pub limits: Limits,
    totals: Mutex<Vec<u64>>,
}

impl Show {
    /// Runs an engine, and shows what it finds.
    pub fn run(
        &self,
        (name, engine): (&str, &dyn Engine),
        loaded: &mut Loaded,
        limits: Limits,
        output: Output,
    ) -> Verdict {
        let session = match self.files.begin(&loaded.model, Limits { tracks_coverage: self.coverage, ..limits }, output)
        {
            Ok(session) => session,
            Err(verdict) => return verdict,
        };
        let model = &loaded.model;
        let outcome = super::process::keep(session.observe(|observer| engine.check(model, &session.limits, observer)));
        session.write(model, (name, outcome), &mut []);
        if !self.coverage {
            outcome.coverage.clear();
        } else if !output.json {
            Stream::Out.styled(&page(Stream::Out, &loaded.model.sources).coverage(outcome));
        }
        output.search(outcome, loaded, self.full_states)
    }
}

impl Files {
    /// Fails now, not after a long search, if a file cannot be written.
    pub fn begin(&self, model: &Model, limits: Limits, output: Output) -> Result<Session<'_>, Verdict> {
        for path in self.report.iter().chain(&self.dot) {
            let open =
                |()| File::options().create(true).append(true).open(path).map_err(|error| unwritable(path, &error));
            let refuse = |message| without_search(Verdict::SystemError, vec![Diagnostic::error(None, message)]);
            spare_sources(path, &model.sources)
                .and_then(open)
                .map_err(|message| output.plain(&refuse(message), &model.sources))?;
        }
        let limits = Limits { tracks_coverage: limits.tracks_coverage || self.report.is_some(), ..limits };
        Ok(Session { files: self, output, limits, totals: Mutex::default() })
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Diagnostic {
    move |error| Diagnostic::error(None, unwritable(path, &error))
}

impl Session<'_> {
    pub fn observe<T>(&self, work: impl FnOnce(&dyn Observer) -> T) -> T {
        let progress = self.output.progress();
        match self.files.report {
            Some(_) => work(&Recorder { inner: &progress, totals: &self.totals }),
            None => work(&progress),
        }
    }

    /// Writes the files that were asked for, about a result and the runs that it sums up. Each has a name.
    pub fn write(&self, model: &Model, (name, outcome): (&str, &mut Outcome), parts: &mut [(&str, &mut Outcome)]) {
        let parts = parts.iter_mut().map(|(name, outcome)| (*name, &mut **outcome));
        if let Err(error) = self.try_write(model, &mut Vec::from_iter([(name, &mut *outcome)].into_iter().chain(parts)))
        {
            outcome.diagnostics.push(error);
            outcome.verdict = if outcome.verdict == Verdict::Ok { Verdict::SystemError } else { outcome.verdict };
        }
    }

    fn try_write(&self, model: &Model, runs: &mut [(&str, &mut Outcome)]) -> Result<(), Diagnostic> {
        let searched = runs.iter_mut().rfind(|(_, outcome)| outcome.statistics.distinct > 0);
        let mut totals = self.totals.lock().clone();
        let graph = match (searched, &self.files.dot) {
            (Some((_, outcome)), _) => {
                let Statistics { distinct, depth, .. } = outcome.statistics;
                totals.extend((totals.len() as u64 + 1 == depth).then_some(distinct));
                self.survey(model, outcome)?
            }
            (None, Some(path)) => {
                let trace = runs.iter().find_map(|(_, outcome)| restated(outcome, model).trace).unwrap_or_default();
                File::create(path)
                    .and_then(|file| trace_file::Format::Dot.write(BufWriter::new(file), "", &trace, model))
                    .map_err(failure(path))?;
                None
            }
            (None, None) => None,
        };
        let Some(path) = &self.files.report else { return Ok(()) };
        let levels: Vec<u64> =
            totals.iter().zip([0].iter().chain(&totals)).map(|(total, before)| total.saturating_sub(*before)).collect();
        let outcomes: Vec<Outcome> = runs.iter().map(|(_, outcome)| restated(outcome, model)).collect();
        let runs: Vec<(&str, &Outcome)> = runs.iter().map(|run| run.0).zip(&outcomes).collect();
        fs::write(path, Report { model, runs: &runs, levels: &levels, graph: graph.as_ref() }.to_string())
            .map_err(failure(path))
    }

    /// Walks over what a search has covered: for the steps of each action, for `--dot`, and for the report's graph.
    fn survey(&self, model: &Model, outcome: &mut Outcome) -> Result<Option<Graph>, Diagnostic> {
        let Statistics { distinct, depth, .. } = outcome.statistics;
        let is_counted =
            self.limits.tracks_coverage && distinct <= WALKED_STATES && outcome.verdict != Verdict::Incomplete;
        if !is_counted && self.files.dot.is_none() {
            return Ok(None);
        }
        // Past a violation the graph may well be infinite.
        let length = match &outcome.trace {
            _ if outcome.verdict == Verdict::Ok => None,
            Some(Trace { loop_start: Some(_), .. }) => Some(depth as u32),
            Some(trace) => Some(trace.steps.len().saturating_sub(1) as u32),
            None => Some(depth.saturating_sub(1) as u32),
        };
        let length = length.into_iter().chain(self.limits.length).min();
        let limits = Limits { length, tracks_coverage: false, ..self.limits.clone() };
        let format = Format::Dot { labels: true, colours: true };
        let begin = |path: &PathBuf| File::create(path).and_then(|file| Dump::begin(BufWriter::new(file), format));
        let (mut dump, mut graph) =
            (self.files.dot.as_ref().map(begin), self.files.report.as_ref().map(|_| Graph::default()));
        let mut steps = HashMap::<Span, u64>::new();
        let is_whole = walk_restated(model, &limits, |sight| {
            match sight {
                Sight::State { number: WALKED_STATES, .. } => return ControlFlow::Break(()),
                Sight::State { number: Graph::MOST_STATES, .. } => graph = None,
                Sight::Taken { label, times } => *steps.entry(label.span).or_default() += times,
                _ => {}
            }
            graph.iter_mut().for_each(|graph| graph.note(&sight));
            if let Some(Err(error)) = dump.iter_mut().flatten().map(|dump| add(dump, &sight)).next() {
                dump = Some(Err(error));
            }
            ControlFlow::Continue(())
        });
        if let Some((dump, path)) = dump.zip(self.files.dot.as_ref()) {
            dump.and_then(Dump::end).map_err(failure(path))?;
            let warning = format!(
                "{} holds only a part of the graph: at most {WALKED_STATES} states, and none beyond an error",
                path.display()
            );
            outcome.diagnostics.extend((!is_whole).then(|| Diagnostic::warning(None, warning)));
        }
        for action in outcome.actions.iter_mut().filter(|_| is_whole && is_counted) {
            action.steps = steps.get(&action.span).copied().filter(|&steps| steps > 0);
        }
        for graph in graph.iter_mut() {
            let Trace { steps, unaliased, .. } = restated(outcome, model).trace.unwrap_or_default();
            graph.marked = steps.into_iter().map(|step| step.state).chain(unaliased).collect();
        }
        Ok(graph.filter(|_| is_whole))
    }
}

fn add(dump: &mut Dump<impl Write>, sight: &Sight<'_>) -> io::Result<()> {
    match *sight {
        Sight::State { number, is_initial, variables } => dump.state(number, &variables(), is_initial),
        Sight::Step { from, label, to, .. } if to < WALKED_STATES => dump.step(from, to, label),
        _ => Ok(()),
    }
}

fn restated(outcome: &Outcome, model: &Model) -> Outcome {
    let mut outcome = outcome.clone();
    outcome.restate(model);
    outcome
}

/// As [`walk`], with values in the notation of the model's language.
fn walk_restated(model: &Model, limits: &Limits, mut visit: impl FnMut(Sight<'_>) -> ControlFlow<()> + Send) -> bool {
    walk(model, limits, &mut |sight| match (sight, &model.notation) {
        (Sight::State { number, is_initial, variables }, Some(notation)) => {
            let restate = |(name, value): &(String, _)| (name.clone(), notation.variable(name, value));
            visit(Sight::State { number, is_initial, variables: &|| variables().iter().map(restate).collect() })
        }
        (Sight::Step { from, label, to, is_new }, Some(_)) => {
            let mut label = label.clone();
            label.restate(model);
            visit(Sight::Step { from, label: &label, to, is_new })
        }
        (sight, _) => visit(sight),
    })
}
