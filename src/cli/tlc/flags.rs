//! TLC's flags. They have one dash and optional operands, which `clap` cannot express.

use crate::cli::{options, tlc_simulate};
use crate::engine::Limits;
use crate::report::tlc::{Style, dump, trace_file};
use crate::simulate::Simulation;
use crate::tla::Request;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const USAGE: &str = "Usage: kripke tlc [-help] [-option] inputfile";

pub const HELP: &str = "\
  -config FILE              the configuration; default: the module's name with .cfg
  -workers N|auto           threads to search with
  -deadlock                 do not report deadlocks
  -inv EXPR, -invlevel N    one more invariant; that no state lies at level N
  -postCondition MODULE!OP  one more postcondition
  -continue                 go on after a violation
  -simulate [num=N]         check random behaviors: N for each of -workers, or until stopped
  -depth N                  the steps of each; default: 100
  -seed N                   for a simulation, and for the spec's random choices
  -tool                     frame messages for an editor
  -difftrace                show only what a step changed
  -nowarning                show no warnings
  -suppressMessages CODES   leave out these messages
  -userFile FILE            where Print goes
  -coverage MINUTES         count the steps of each action, for at most this long; 0: no limit
  -dump [dot[,...]] FILE    write all states, or the graph (actionlabels, colorize)
  -dumpTrace FORMAT FILE    write the counterexample: json, tlc, itf, tla, tlcplain, tlcaction or dot
  -loadTrace FORMAT FILE    search only along a counterexample: json or tlc
  -metadir DIR              where spill files and checkpoints go
  -checkpoint MINUTES       the time between checkpoints; 0: none
  -recover DIR              continue from the checkpoint there

As for `kripke check`: --lib, --memory, --time-limit, --allow-exec, --no-specialise.
Flags that only tune TLC itself, such as -fp and -cleanup, are accepted and have no effect.";

#[derive(Default)]
pub struct Flags {
    pub help: bool,
    pub request: Request,
    pub limits: Limits,
    pub style: Style,
    pub keep_going: bool,
    pub no_specialise: bool,
    /// How long counting may take. Zero is no limit.
    pub coverage: Option<Duration>,
    pub dump: Option<(dump::Format, PathBuf)>,
    pub trace_files: Vec<(trace_file::Format, PathBuf)>,
    pub replay: Option<(trace_file::Format, PathBuf)>,
    pub user_file: Option<PathBuf>,
    pub warnings: Vec<String>,
    /// The folder of this run, inside the one given.
    pub metadir: Option<PathBuf>,
    pub simulation: Option<Simulation>,
    depth: Option<u32>,
    seed: Option<u64>,
    /// Module and operator.
    postconditions: Vec<(String, String)>,
}

/// What follows a flag.
struct Operands<'a> {
    flag: &'a str,
    rest: &'a mut std::vec::IntoIter<OsString>,
}

impl Operands<'_> {
    fn path(&mut self) -> Result<PathBuf, String> {
        self.rest.next().map(PathBuf::from).ok_or_else(|| format!("{} lacks a value", self.flag))
    }

    fn parsed<T>(&mut self, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T, String> {
        let text = self.path()?.to_string_lossy().into_owned();
        parse(&text).map_err(|expected| format!("{} {text}: {expected}", self.flag))
    }

    fn text(&mut self) -> Result<String, String> {
        self.parsed(|text| Ok(text.into()))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T, String> {
        self.parsed(|text| text.parse().map_err(|_| "expected a number".into()))
    }

    fn minutes(&mut self) -> Result<Duration, String> {
        Ok(Duration::from_secs(60 * u64::from(self.number::<u32>()?)))
    }

    fn peek(&self, ahead: usize) -> Option<&str> {
        self.rest.as_slice().get(ahead).map(|word| word.to_str().unwrap_or_default())
    }
}

impl Flags {
    pub fn parse(arguments: Vec<OsString>) -> Result<Flags, String> {
        let (mut flags, mut module, mut rest) = (Flags::default(), None, arguments.into_iter());
        while let Some(word) = rest.next() {
            match word.to_str().filter(|word| word.starts_with('-')) {
                Some(flag) => flags.take(Operands { flag, rest: &mut rest })?,
                None => {
                    if let Some(first) = module.replace(PathBuf::from(&word)) {
                        return Err(format!("more than one input file: {} and {}", first.display(), word.display()));
                    }
                }
            }
        }
        if let Some(simulation) = &mut flags.simulation {
            let workers = flags.limits.workers.unwrap_or(1) as u64;
            simulation.runs = simulation.runs.map(|each| each.saturating_mul(workers).min(1 << 62));
            flags.limits.skips_initial_properties = true;
            (flags.limits.length, flags.seed) = (flags.depth, flags.seed.or_else(|| Some(options::fresh_seed())));
            if flags.keep_going || flags.dump.is_some() || flags.replay.is_some() || flags.limits.resume {
                return Err("-simulate does not go with -continue, -dump, -loadTrace or -recover".into());
            }
        }
        flags.limits.seed = flags.seed.unwrap_or(0);
        match module {
            Some(module) => flags.choose(module),
            None if flags.help => {}
            None => return Err("Missing input TLA+ module.".into()),
        }
        Ok(flags)
    }

    fn take(&mut self, mut operands: Operands<'_>) -> Result<(), String> {
        let Flags { request, limits, style, .. } = self;
        let flag = operands.flag;
        match flag.to_ascii_lowercase().as_str() {
            "-help" | "-h" | "--help" => self.help = true,
            "-config" => request.config = Some(operands.path()?),
            "-deadlock" => request.no_deadlock = true,
            "-inv" => request.invariants.push(operands.text()?),
            "-invlevel" => request.invariants.push(format!(
                "LET _T == INSTANCE TLC _N == INSTANCE Naturals IN _N!<(_T!TLCGet(\"level\"), {})",
                operands.number::<u32>()?
            )),
            "-postcondition" => self.postconditions.push(operands.parsed(qualified_name)?),
            "-workers" => limits.workers = Some(operands.parsed(options::workers)?),
            "-seed" => self.seed = Some(operands.number::<i64>()?.cast_unsigned()),
            // TLC's -1 is no limit.
            "-depth" => self.depth = Some(u32::try_from(operands.number::<i32>()?).unwrap_or(i32::MAX as u32)),
            "-simulate" => {
                let settings = operands.peek(0).is_some_and(|word| word.contains('=')).then(|| operands.text());
                self.simulation = Some(tlc_simulate::simulation(settings.transpose()?.as_deref())?);
            }
            "-continue" => self.keep_going = true,

            "-tool" => style.tool = true,
            "-difftrace" => style.differences = true,
            "-nowarning" => style.no_warnings = true,
            "-suppressmessages" => style.suppressed.extend(operands.parsed(codes)?),
            "-userfile" => self.user_file = Some(operands.path()?),
            "-coverage" => self.coverage = Some(operands.minutes()?),
            "-dump" => self.dump = Some(dump_target(operands)?),
            "-dumptrace" => self.trace_files.push((operands.parsed(trace_format)?, operands.path()?)),
            "-loadtrace" => self.replay = Some((operands.parsed(loadable_format)?, operands.path()?)),

            "-metadir" => self.metadir = Some(operands.path()?),
            "-checkpoint" => limits.checkpoint_every = Some(operands.minutes()?),
            "-recover" => (limits.state_dir, limits.resume) = (Some(folder_of(operands.path()?)), true),

            "--lib" => request.libs.push(operands.path()?),
            "--memory" => limits.memory = Some(operands.parsed(options::size)?),
            "--time-limit" => limits.time = Some(operands.parsed(options::seconds)?),
            "--allow-exec" => limits.allow_exec = true,
            "--no-specialise" => self.no_specialise = true,

            "-modelcheck" | "-gzip" | "-cleanup" | "-terse" | "-view" | "-debug" => {}
            "-nogeneratespecte" | "-note" | "-nogeneratespectebin" | "-notebin" => {}
            "-lncheck" | "-tespecoutdir" => drop(operands.path()?),
            "-fp" | "-fpmem" | "-fpbits" | "-maxsetsize" | "-aril" => {
                operands.number::<f64>()?;
            }
            "-generatespecte" => {
                if operands.peek(0) == Some("nomonolith") {
                    operands.rest.next();
                }
                self.warnings.push("kripke writes no trace exploration spec; -dumpTrace saves a counterexample".into());
            }
            "-generate" | "-dfid" | "-debugger" | "-messagesaserrors" => {
                return Err(format!("kripke does not support {flag}"));
            }
            _ => return Err(format!("unrecognized option: {flag}")),
        }
        Ok(())
    }

    /// Settles what depends on the root module.
    fn choose(&mut self, module: PathBuf) {
        let request = &mut self.request;
        request.path = with_suffix(module, "tla");
        // A missing configuration is an error here: without it, next to nothing would be checked.
        request.config = Some(match request.config.take() {
            Some(config) => {
                let config = if has_suffix(&config, "tla") { config } else { with_suffix(config, "cfg") };
                let beside = request.path.with_file_name("").join(&config);
                if !config.exists() && beside.exists() { beside } else { config }
            }
            None => request.path.with_extension("cfg"),
        });
        for (module, operator) in self.postconditions.drain(..) {
            request.postconditions.push(match request.path.file_stem() == Some(module.as_ref()) {
                true => operator,
                false => format!("LET _M == INSTANCE {module} IN _M!{operator}"),
            });
        }
        // Scripts give many runs one folder, so each takes its own inside it.
        let own = || format!("{}-{}", chrono::Local::now().format("%y-%m-%d-%H-%M-%S"), std::process::id());
        self.metadir = self.metadir.take().map(|folder| folder.join(own()));
        self.limits.state_dir = self.limits.state_dir.take().or(self.metadir.clone());
    }
}

/// A checkpoint may be named by its file, as notices do.
fn folder_of(path: PathBuf) -> PathBuf {
    if path.is_file() { Path::new(".").join(path).with_file_name("") } else { path }
}

fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|extension| extension == suffix)
}

pub fn with_suffix(path: PathBuf, suffix: &str) -> PathBuf {
    if has_suffix(&path, suffix) { path } else { path.with_added_extension(suffix) }
}

fn qualified_name(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let parts = text.split_once('!').filter(|(module, operator)| is_name(module) && is_name(operator));
    parts.map(|(module, operator)| (module.into(), operator.into())).ok_or("expected Module!Operator".into())
}

fn codes(text: &str) -> Result<Vec<u32>, String> {
    text.split(',').map(|code| code.trim().parse().map_err(|_| "expected numbers between commas".into())).collect()
}

fn trace_format(name: &str) -> Result<trace_file::Format, String> {
    trace_file::Format::named(name).ok_or("expected json, tlc, itf, tla, tlcplain, tlcaction or dot".into())
}

fn loadable_format(name: &str) -> Result<trace_file::Format, String> {
    use trace_file::Format::{Exact, Json};
    trace_file::Format::named(name).filter(|format| matches!(format, Json | Exact)).ok_or("expected json or tlc".into())
}

fn dump_target(mut operands: Operands<'_>) -> Result<(dump::Format, PathBuf), String> {
    match operands.peek(0).and_then(|word| word.split(',').next()) {
        Some("class") => Err("kripke does not support -dump class".into()),
        Some("dot") if operands.peek(1).is_some() => {
            Ok((operands.parsed(dot_format)?, with_suffix(operands.path()?, "dot")))
        }
        _ => Ok((dump::Format::States, with_suffix(operands.path()?, "dump"))),
    }
}

fn dot_format(text: &str) -> Result<dump::Format, String> {
    let (mut labels, mut colours) = (false, false);
    for option in text.to_ascii_lowercase().split(',').skip(1) {
        match option {
            "actionlabels" => labels = true,
            "colorize" => colours = true,
            "snapshot" => {}
            _ => return Err(format!("kripke does not support {option}")),
        }
    }
    Ok(dump::Format::Dot { labels, colours })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, String> {
        Flags::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn suffixes_are_optional() {
        let Flags { request, dump, .. } = parse("-dump dot,colorize g.1 specs/A -config small.v2").unwrap();
        assert_eq!((request.path, request.config), ("specs/A.tla".into(), Some("small.v2.cfg".into())));
        assert_eq!(dump, Some((dump::Format::Dot { labels: false, colours: true }, "g.1.dot".into())));
        assert_eq!(parse("A.tla").unwrap().request.config, Some("A.cfg".into()));
        assert_eq!(parse("A -config A.tla").unwrap().request.config, Some("A.tla".into()));
    }

    #[test]
    fn a_checkpoint_is_named_by_its_folder_or_its_file() {
        for line in ["A -metadir other -recover ./src", "A -recover src/lib.rs"] {
            let Limits { state_dir, resume, .. } = parse(line).unwrap().limits;
            assert_eq!((state_dir, resume), (Some("./src".into()), true));
        }
    }

    #[test]
    fn nothing_is_skipped_in_silence() {
        for (line, complaint) in [
            ("A -fast", "unrecognized option: -fast"),
            ("A -simulate file=t,num=3", "kripke does not support -simulate file=t"),
            ("A -workers", "-workers lacks a value"),
            ("A -fp -tool", "-fp -tool: expected a number"),
            ("A B", "more than one input file: A and B"),
            ("A -loadTrace dot t", "-loadTrace dot: expected json or tlc"),
            ("-tool", "Missing input TLA+ module."),
        ] {
            assert_eq!(parse(line).err().as_deref(), Some(complaint));
        }
    }
}
