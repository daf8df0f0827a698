//! The state graph as a file: a list of states, or a Graphviz graph.

use super::conjunction;
use crate::engine::ActionLabel;
use crate::report::call;
use crate::value::Datum;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    States,
    Dot { labels: bool, colours: bool },
}

pub struct Dump<W> {
    out: W,
    format: Format,
    /// Names of actions, in the order of their colours.
    legend: Vec<String>,
}

/// Of Graphviz's scheme `paired12`, without its palest.
fn colour(index: usize) -> usize {
    index % 11 + 2
}

impl<W: Write> Dump<W> {
    pub fn begin(mut out: W, format: Format) -> io::Result<Self> {
        if format != Format::States {
            out.write_all(b"digraph DiskGraph {\nnode [shape=box,style=rounded]\nedge [colorscheme=\"paired12\"]\n")?;
        }
        Ok(Dump { out, format, legend: Vec::new() })
    }

    /// States are numbered from 0.
    pub fn state(&mut self, number: u64, state: &[(String, Datum)], is_initial: bool) -> io::Result<()> {
        let (number, text) = (number + 1, conjunction(state, |_| true));
        if self.format == Format::States {
            return writeln!(self.out, "State {number}:\n{text}");
        }
        // Readers of TLC's graphs tell initial states by this very spelling.
        let end = if is_initial { ",style = filled]" } else { "];" };
        writeln!(self.out, "{number} [label={}{end}", quoted(text.trim_end()))
    }

    pub fn step(&mut self, from: u64, to: u64, action: &ActionLabel) -> io::Result<()> {
        let Format::Dot { labels, colours } = self.format else { return Ok(()) };
        let label = quoted(&if labels { call(action, ",") } else { String::new() });
        write!(self.out, "{} -> {} [label={label}", from + 1, to + 1)?;
        if colours {
            let index = self.legend.iter().position(|name| *name == action.name).unwrap_or_else(|| {
                self.legend.push(action.name.clone());
                self.legend.len() - 1
            });
            write!(self.out, ",color=\"{0}\",fontcolor=\"{0}\"", colour(index))?;
        }
        writeln!(self.out, "];")
    }

    pub fn end(mut self) -> io::Result<()> {
        if !self.legend.is_empty() {
            writeln!(self.out, "subgraph cluster_legend {{\nlabel=\"Next State Actions\"")?;
            writeln!(self.out, "node [colorscheme=\"paired12\",style=filled]")?;
            for (index, name) in self.legend.iter().enumerate() {
                writeln!(self.out, "action{index} [label={},fillcolor={}]", quoted(name), colour(index))?;
            }
            writeln!(self.out, "}}")?;
        }
        if self.format != Format::States {
            writeln!(self.out, "}}")?;
        }
        self.out.flush()
    }
}

/// A Graphviz string that shows exactly `text`.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('&', "&amp;"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_stays_inside_its_label() {
        let mut text = Vec::new();
        let mut dump = Dump::begin(&mut text, Format::Dot { labels: false, colours: false }).unwrap();
        dump.state(0, &[("s".into(), Datum::String("\"]; &lt;".into()))], false).unwrap();
        assert!(String::from_utf8(text).unwrap().contains(r#"1 [label="s = \"\\\"]; &amp;lt;\""];"#));
    }
}
