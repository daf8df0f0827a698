//! `kripke translate`.

use super::output::Output;
use crate::engine::Verdict;
use crate::pluscal::{self, Edit};
use crate::report::stream::Stream;
use crate::report::without_search;
use crate::source::{self, Diagnostic, Sources};
use crate::tla::Failure;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Translate {
    /// The module that holds the algorithm, a .tla file
    file: PathBuf,
    /// Write the translated module here, and leave the input alone
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Translate {
    pub fn run(self, output: Output) -> Verdict {
        let target = self.output.as_ref().unwrap_or(&self.file);
        let written = match translate_file(&self.file, target) {
            Ok(Translated::Written) => "wrote the translation to",
            Ok(Translated::UpToDate) => "the translation is up to date in",
            Ok(Translated::NoAlgorithm) => {
                let message = format!(
                    "{} holds no PlusCal algorithm: one begins with `--algorithm` or `--fair algorithm`",
                    self.file.display()
                );
                return output.failure(failure(Verdict::ParseError, message));
            }
            Err(failure) => return output.failure(failure),
        };
        if !output.json {
            Stream::Out.verbatim(&format!("ok: {written} {}\n", target.display()));
        }
        output.plain(&without_search(Verdict::Ok, Vec::new()), &Sources::default())
    }
}

pub enum Translated {
    Written,
    /// The target already held what would have been written.
    UpToDate,
    NoAlgorithm,
}

fn failure(verdict: Verdict, message: String) -> Failure {
    Failure { verdict, sources: Sources::default(), diagnostics: vec![Diagnostic::error(None, message)] }
}

/// Writes the module at `input`, with a fresh translation in it, to `target`. Prints nothing.
pub fn translate_file(input: &Path, target: &Path) -> Result<Translated, Failure> {
    let bytes = source::read_bytes(input)
        .map_err(|error| failure(Verdict::ParseError, format!("cannot read {}: {error}", input.display())))?;
    let mut sources = Sources::default();
    let file = sources.add(input.to_owned(), source::decode(&bytes), false);
    let text = &sources.file(file).text;
    let translated = match pluscal::translate(file, text) {
        Ok(Some(edit)) => apply(&edit, text, &bytes),
        Ok(None) => return Ok(Translated::NoAlgorithm),
        Err(error) => return Err(Failure { verdict: Verdict::ParseError, sources, diagnostics: vec![error] }),
    };
    if target == input && translated == bytes {
        return Ok(Translated::UpToDate);
    }
    replace(target, &translated)
        .map_err(|error| failure(Verdict::SystemError, format!("cannot write {}: {error}", target.display())))?;
    Ok(Translated::Written)
}

/// Makes an edit of `text` in the bytes that it was decoded from. Other lines are left exactly as they were, and the
/// new ones take the encoding of the file and the ending of the line before them.
fn apply(edit: &Edit, text: &str, bytes: &[u8]) -> Vec<u8> {
    let encode = |text: &str| -> Vec<u8> {
        match bytes {
            [0xff, 0xfe, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    };
    let endings = ["\r\n", "\n", "\r"].map(|ending| (ending, encode(ending)));
    let unit = encode(" ").len();
    // Where each line starts, and how the one before it ends.
    let (mut lines, mut at) = (vec![(0, "\n")], 0);
    while at < bytes.len() {
        let found = endings.iter().find(|(_, encoded)| bytes[at..].starts_with(encoded));
        at += found.map_or(unit, |(_, encoded)| encoded.len());
        lines.extend(found.map(|&(ending, _)| (at, ending)));
    }
    let line_at = |offset: usize| lines[text[..offset].matches('\n').count()];
    let ((start, ending), (end, _)) = (line_at(edit.range.start), line_at(edit.range.end));
    [&bytes[..start], &encode(&edit.text.replace('\n', ending)), &bytes[end..]].concat()
}

/// Replaces a file's contents all at once. It keeps its permissions and owner, and a symbolic link to it stays one.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if old.is_file() => old,
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        // A new file, a pipe or a device has nothing to lose.
        _ => return fs::write(path, contents),
    };
    // Renaming would get round a file's being read-only.
    OpenOptions::new().append(true).open(path)?;
    let path = fs::canonicalize(path)?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(contents)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away; anyone else can still keep its group.
        let give = |owner| fchown(draft.as_file(), owner, Some(old.gid()));
        _ = give(Some(old.uid())).or_else(|_| give(None));
    }
    draft.as_file().set_permissions(old.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
