//! Stands in for `java`, for editors and scripts that can only launch the TLA+ tools through it.

use super::process::{self, keep};
use super::tlc::{self, WRONG_CALL, with_suffix};
use super::translate::{Translated, translate_file};
use crate::report::stream::Stream;
use crate::report::tlc::{Console, OTHER_FAILURE, sany};
use crate::source::Sources;
use crate::tla::{self, Request};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Editors read the quoted number, and want a Java at least that new.
const VERSION: &str = concat!("openjdk version \"21\" (not Java: kripke ", env!("CARGO_PKG_VERSION"), " stands in)\n");

/// Set for the program that a call is passed on to, in case that is a stand-in too.
const PASSED_ON: &str = "KRIPKE_JAVA_PASSED_ON";

/// A call of the Java launcher.
#[derive(Debug, Default, PartialEq)]
struct Launch {
    version: bool,
    /// Searched for modules.
    folders: Vec<PathBuf>,
    /// In seconds.
    stop_after: Option<String>,
    class: Option<String>,
    arguments: Vec<OsString>,
}

impl Launch {
    fn parse(arguments: &[OsString]) -> Launch {
        let (mut launch, mut class_path, mut rest) = (Launch::default(), env::var_os("CLASSPATH"), arguments.iter());
        while launch.class.is_none()
            && let Some(word) = rest.next()
        {
            let word = word.to_string_lossy();
            match word.split_once('=').unwrap_or((&word, "")) {
                ("-version" | "--version", _) => launch.version = true,
                ("-cp" | "-classpath" | "--class-path", "") => class_path = rest.next().cloned(),
                ("--class-path", value) => class_path = Some(value.into()),
                ("--add-opens" | "--add-exports" | "--add-modules" | "--module-path" | "-p", "") => drop(rest.next()),
                ("-DTLA-Library", value) => launch.folders.extend(env::split_paths(value)),
                ("-Dtlc2.TLC.stopAfter", value) => launch.stop_after = Some(value.into()),
                ("-jar", _) => {
                    let jar = rest.next().map(|jar| jar.to_string_lossy()).unwrap_or_default();
                    let is_tlc =
                        Path::new(&*jar).file_name().is_some_and(|name| name.to_string_lossy().contains("tla2tools"));
                    launch.class = Some(if is_tlc { "tlc2.TLC".into() } else { jar.into_owned() });
                }
                _ if word.starts_with('-') => {}
                _ => launch.class = Some(word.into_owned()),
            }
        }
        launch.folders.extend(class_path.iter().flat_map(env::split_paths));
        launch.folders.retain(|folder| folder.is_dir());
        Launch { arguments: rest.cloned().collect(), ..launch }
    }
}

pub fn main(arguments: Vec<OsString>) -> ! {
    let launch = Launch::parse(&arguments);
    if launch.class.as_deref() == Some("tlc2.TLC") && !launch.version {
        let libs = launch.folders.into_iter().flat_map(|folder| ["--lib".into(), folder.into()]);
        let limit = launch.stop_after.into_iter().flat_map(|seconds| ["--time-limit".into(), seconds.into()]);
        tlc::main(libs.chain(limit).chain(launch.arguments).collect())
    }
    let command = move || {
        let each = |tool, known, run: &dyn Fn(PathBuf) -> u8| match modules(tool, &launch.arguments, known) {
            Ok(modules) => modules.into_iter().map(run).fold(0, u8::max),
            Err(message) => complain(&message),
        };
        match launch.class.as_deref() {
            _ if launch.version => {
                Stream::Err.verbatim(VERSION);
                0
            }
            Some(tool @ "tla2sany.SANY") => each(tool, "-error-codes", &|path| analyse(path, &launch.folders)),
            Some(tool @ "pcal.trans") => each(tool, "-nocfg", &translate),
            class => pass_on(&arguments, class.unwrap_or("that")),
        }
    };
    process::run(command, OTHER_FAILURE, |outcome| {
        Console::new(Default::default()).diagnostics(&outcome.diagnostics, &Sources::default())
    })
}

fn complain(message: &str) -> u8 {
    Stream::Err.verbatim(&format!("error: {message}\n"));
    WRONG_CALL
}

/// The modules among a tool's arguments. Its only known option changes nothing for us.
fn modules(tool: &str, arguments: &[OsString], known: &str) -> Result<Vec<PathBuf>, String> {
    let module = |word: &OsString| match word.to_string_lossy().starts_with('-') {
        true => Err(format!("kripke does not support the option {} of {tool}", word.display())),
        false => Ok(with_suffix(word.into(), "tla")),
    };
    let modules = arguments.iter().filter(|&word| word != known).map(module).collect::<Result<Vec<_>, _>>()?;
    if modules.is_empty() { Err(format!("{tool} needs a module")) } else { Ok(modules) }
}

fn analyse(path: PathBuf, libs: &[PathBuf]) -> u8 {
    let request = Request { path, libs: libs.to_vec(), ..Request::default() };
    let (sources, diagnostics, code) = match keep(tla::parse(&request)) {
        Ok(parsed) => (&parsed.sources, &parsed.warnings, 0),
        Err(failure) => (&failure.sources, &failure.diagnostics, OTHER_FAILURE),
    };
    Stream::Out.verbatim(&sany::modules(&request.path, sources, diagnostics));
    code
}

fn translate(path: PathBuf) -> u8 {
    // Editors translate every module, and take this very wording for no error.
    const NO_ALGORITHM: &str = "Unrecoverable error:\n -- Beginning of algorithm string --algorithm not found.\n";
    let (text, code) = match translate_file(&path, &path) {
        Ok(Translated::Written | Translated::UpToDate) => ("Translation completed.\n".into(), 0),
        Ok(Translated::NoAlgorithm) => (NO_ALGORITHM.into(), OTHER_FAILURE),
        Err(failure) => (sany::translation(&failure.sources, &failure.diagnostics), OTHER_FAILURE),
    };
    Stream::Out.verbatim(&text);
    code
}

/// Runs the first other `java` on the search path.
fn pass_on(arguments: &[OsString], class: &str) -> u8 {
    let own = env::current_exe().and_then(|path| path.canonicalize()).ok();
    let search_path = env::var_os("PATH").filter(|_| env::var_os(PASSED_ON).is_none());
    let folders = search_path.iter().flat_map(env::split_paths).filter(|folder| folder.is_absolute());
    let mut programs = folders.map(|folder| folder.join("java").with_extension(env::consts::EXE_EXTENSION));
    let Some(java) = programs.find(|program| program.is_file() && program.canonicalize().ok() != own) else {
        return complain(&format!("kripke does not stand in for {class}, and found no Java on the PATH"));
    };
    let mut command = Command::new(&java);
    command.args(arguments).env(PASSED_ON, "1");
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(OTHER_FAILURE.into())),
        Err(error) => error,
    };
    complain(&format!("cannot run {}: {error}", java.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_end_at_the_class() {
        let line = "-cp tools.jar:src -XX:+UseParallelGC -DTLA-Library=tests tlc2.TLC A.tla -version";
        let launch = Launch::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
        let expected = Launch {
            folders: vec!["tests".into(), "src".into()],
            class: Some("tlc2.TLC".into()),
            arguments: vec!["A.tla".into(), "-version".into()],
            ..Launch::default()
        };
        assert_eq!(launch, expected);
    }
}
