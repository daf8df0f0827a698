//! IOUtils: text files, binary files, the environment and commands.

use super::files::{self, Target};
use super::{READS, Table, WRITES, json, pure, template, with};
use crate::eval::Call;
use crate::value::{Result, Value, codec, fail, function, number};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

pub const NATIVES: Table = &[
    ("IOUtils!IOSerialize", with(WRITES, write_value)),
    ("IOUtils!IODeserialize", with(READS, read_value)),
    ("IOUtils!Serialize", with(WRITES, write_text)),
    ("IOUtils!Deserialize", with(READS, read_text)),
    ("IOUtils!IOEnvExec", with(WRITES, execute)),
    ("IOUtils!IOEnvExecTemplate", with(WRITES, execute_template)),
    ("IOUtils!IOEnv", pure(environment)),
    ("IOUtils!atoi", pure(parse_integer)),
];

/// Opens a binary file. A checksum and the value follow.
const MAGIC: &[u8] = b"kripke value 1\n";

fn write_value(call: &mut Call) -> Result<Value> {
    let (value, path, mut body) = (call.value(0)?, call.text(1)?, Vec::new());
    if codec::write::<true>(value, &mut body).is_none() {
        return value.expected("a finite value");
    }
    files::replace(call, path, &[MAGIC, &xxh3_64(&body).to_le_bytes(), &body].concat()).map(|()| Value::TRUE)
}

fn read_value(call: &mut Call) -> Result<Value> {
    let path = call.text(0)?;
    let bytes = files::explain("read", path, files::read(call, path))?;
    let Some((checksum, mut body)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
        return fail(format!("{path} was not written by kripke's IOSerialize; use JSON to exchange values with TLC"));
    };
    let is_intact = u64::from_le_bytes(*checksum) == xxh3_64(body);
    let value = is_intact.then(|| codec::read::<true>(&mut body, &call.machine.runtime.heap)).flatten();
    value.map_or_else(|| fail(format!("{path} is damaged")), Ok)
}

fn outcome(call: &Call, status: i32, stdout: &str, stderr: &str) -> Result<Value> {
    call.record(&[
        ("exitValue", Value::int(status.into())),
        ("stdout", call.string(stdout)),
        ("stderr", call.string(stderr)),
    ])
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    /// A byte for each character, up to this one.
    Bytes(u8),
}

impl Charset {
    fn of(call: &Call, options: Value) -> Result<io::Result<Charset>> {
        Ok(match &*call.field(options, "charset")?.to_text()?.to_ascii_uppercase() {
            "UTF-8" | "UTF8" => Ok(Charset::Utf8),
            "US-ASCII" | "ASCII" => Ok(Charset::Bytes(0x7f)),
            "ISO-8859-1" | "LATIN1" => Ok(Charset::Bytes(0xff)),
            other => Err(io::Error::other(format!("the charset {other} is not UTF-8, US-ASCII or ISO-8859-1"))),
        })
    }

    fn encode(self, text: &str) -> io::Result<Vec<u8>> {
        let Charset::Bytes(last) = self else { return Ok(text.into()) };
        let bytes = text.chars().map(|it| u8::try_from(it).ok().filter(|&byte| byte <= last));
        bytes.collect::<Option<_>>().ok_or_else(|| io::Error::other("the charset lacks a character of the text"))
    }

    fn decode(self, bytes: Vec<u8>) -> io::Result<String> {
        let text = match self {
            Charset::Utf8 => String::from_utf8(bytes).ok().map(|text| text.trim_start_matches('\u{feff}').to_owned()),
            Charset::Bytes(last) => bytes.into_iter().map(|byte| (byte <= last).then_some(char::from(byte))).collect(),
        };
        text.ok_or_else(|| io::Error::other("the file is not in that charset"))
    }
}

/// The names are those of Java's `StandardOpenOption`.
fn open_options(names: &[&str]) -> io::Result<OpenOptions> {
    let mut options = OpenOptions::new();
    options.write(true).create(names.is_empty()).truncate(names.is_empty());
    for &name in names {
        match name {
            "APPEND" => options.append(true),
            "CREATE" => options.create(true),
            "CREATE_NEW" => options.create_new(true),
            "TRUNCATE_EXISTING" => options.truncate(true),
            "WRITE" | "SPARSE" | "SYNC" | "DSYNC" => continue,
            _ => return Err(io::Error::other(format!("{name} is not an option for writing"))),
        };
    }
    Ok(options)
}

fn strings<'a>(sequence: Value) -> Result<Vec<&'a str>> {
    sequence.to_sequence()?.iter().map(|item| item.to_text()).collect()
}

fn write_text(call: &mut Call) -> Result<Value> {
    let (path, options) = (call.text(1)?, call.value(2)?);
    let (format, names) = (call.field(options, "format")?, strings(call.field(options, "openOptions")?)?);
    let (text, is_json) = match format.to_text()? {
        "TXT" => (call.text(0)?.to_owned(), false),
        "NDJSON" => (json::lines(call.sequence(0)?)?, true),
        _ => return format.expected("the format \"TXT\" or \"NDJSON\""),
    };
    let target = Target::new(call, path)?;
    match Charset::of(call, options)?.and_then(|charset| target.write(&open_options(&names)?, &charset.encode(&text)?))
    {
        written if is_json => files::explain("write", path, written).map(|()| Value::TRUE),
        // Specs compare this sentence with TLC's.
        Ok(()) => outcome(call, 0, "Finish writing to the file with success!", ""),
        Err(error) => outcome(call, 1, "", &format!("cannot write {path}: {error}")),
    }
}

fn read_text(call: &mut Call) -> Result<Value> {
    let (path, options) = (call.text(0)?, call.value(1)?);
    let format = call.field(options, "format")?;
    if format.to_text()? != "TXT" {
        return format.expected("the format \"TXT\"");
    }
    match Charset::of(call, options)?.and_then(|charset| charset.decode(files::read(call, path)?)) {
        Ok(text) => outcome(call, 0, &text, ""),
        Err(error) => outcome(call, 1, "", &format!("cannot read {path}: {error}")),
    }
}

fn environment(call: &mut Call) -> Result<Value> {
    let string = |text: std::ffi::OsString| call.string(&text.to_string_lossy());
    function::of(&mut std::env::vars_os().map(|(name, value)| (string(name), string(value))).collect::<Vec<_>>())
}

fn parse_integer(call: &mut Call) -> Result<Value> {
    let text = call.value(0)?;
    let parsed = text.as_text().filter(|text| !text.contains('_')).and_then(|text| text.parse().ok());
    parsed.map_or_else(|| text.expected("a string of digits"), |parsed| Ok(number::from_big(&parsed)))
}

fn execute(call: &mut Call) -> Result<Value> {
    let words = strings(call.value(1)?)?;
    run(call, &words)
}

fn execute_template(call: &mut Call) -> Result<Value> {
    let (templates, parameters) = (strings(call.value(1)?)?, strings(call.value(2)?)?);
    let words = templates.iter().map(|word| template::fill(word, &parameters)).collect::<Result<Vec<_>>>()?;
    run(call, &words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Argument 0 adds to the environment. Output goes to files, so no pipe fills up or outlives the command.
fn run(call: &mut Call, words: &[&str]) -> Result<Value> {
    let [program, arguments @ ..] = words else { return fail("the command is empty") };
    files::require_permission(call, || format!("run the command {words:?}"))?;
    let mut command = Command::new(program);
    for (name, value) in function::entries(call.function(0)?) {
        command.env(name.to_text()?, value.as_text().map_or_else(|| value.to_string(), str::to_owned));
    }
    let mut start = || {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.args(arguments).stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        Ok((command.spawn()?, stdout, stderr))
    };
    let (mut child, stdout, stderr) = files::explain("run", program, start())?;
    let status = wait(call, program, &mut child).inspect_err(|_| _ = child.kill().and_then(|()| child.wait()))?;
    let text = |mut file: File| {
        let mut bytes = Vec::new();
        files::explain("read the output of", program, file.rewind().and_then(|()| file.read_to_end(&mut bytes)))?;
        Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    outcome(call, exit_value(status), &text(stdout)?, &text(stderr)?)
}

fn wait(call: &Call, program: &str, child: &mut Child) -> Result<ExitStatus> {
    let mut pause = Duration::from_micros(100);
    loop {
        if let Some(status) = files::explain("wait for", program, child.try_wait())? {
            return Ok(status);
        }
        call.machine.runtime.check_running()?;
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}

/// As a shell gives it.
fn exit_value(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
