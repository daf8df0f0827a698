//! The user's modules, coloured by what the run reached.

use super::Text;
use crate::engine::{Outcome, Reach};
use crate::report::coverage::gaps;
use crate::source::{FileId, Sources, Span};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

pub struct Listing<'a> {
    pub outcome: &'a Outcome,
    pub sources: &'a Sources,
}

fn class(reach: Reach) -> &'static str {
    match reach {
        Reach::Covered => "covered",
        Reach::NeverTrue => "never-true",
        Reach::Unreached => "unreached",
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Listing { outcome, sources } = self;
        let fired =
            outcome.actions.iter().filter(|action| action.has_fired).map(|action| (action.span, Reach::Covered));
        let covered = outcome.coverage.iter().copied().filter(|(_, reach)| *reach == Reach::Covered);
        // For each byte of each file. What is painted later lies on top.
        let mut paint = BTreeMap::<FileId, Vec<Option<Reach>>>::new();
        for (span, reach) in fired.chain(covered).chain(gaps(&outcome.coverage)) {
            let Span { file, start, end } = sources.original(span);
            let bytes = paint.entry(file).or_insert_with(|| vec![None; sources.file(file).text.len()]);
            bytes.iter_mut().take(end as usize).skip(start as usize).for_each(|byte| *byte = Some(reach));
        }
        let legend =
            [(Reach::Covered, "reached"), (Reach::NeverTrue, "never true"), (Reach::Unreached, "never reached")];
        write!(f, "<p class=\"legend\">")?;
        legend
            .iter()
            .try_for_each(|&(reach, meaning)| write!(f, "<span class=\"{}\">{meaning}</span> ", class(reach)))?;
        writeln!(f, "</p>")?;
        for (file, paint) in
            paint.iter().map(|(&file, paint)| (sources.file(file), paint)).filter(|(file, _)| !file.built_in)
        {
            write!(f, "<details open><summary>{}</summary><pre class=\"source\">", Text(file.path.display()))?;
            let mut offset = 0;
            for line in file.text.split_terminator('\n') {
                write!(f, "<span class=\"line\">")?;
                let indent = line.len() - line.trim_start().len();
                let colour = |at: usize| paint[offset + at].filter(|_| at >= indent);
                let starts: Vec<usize> = line.char_indices().map(|(at, _)| at).collect();
                let mut runs = starts.chunk_by(|&a, &b| colour(a) == colour(b)).map(|run| run[0]).peekable();
                while let Some(start) = runs.next() {
                    let text = Text(&line[start..runs.peek().copied().unwrap_or(line.len())]);
                    match colour(start) {
                        Some(reach) => write!(f, "<span class=\"{}\">{text}</span>", class(reach))?,
                        None => text.fmt(f)?,
                    }
                }
                writeln!(f, "</span>")?;
                offset += line.len() + 1;
            }
            writeln!(f, "</pre></details>")?;
        }
        Ok(())
    }
}
