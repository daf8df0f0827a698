//! A small state graph, in rows by the distance from an initial state.

use super::{Text, WIDTH};
use crate::explicit::Sight;
use crate::report::call;
use crate::report::layout::wrapped;
use crate::value::Datum;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

/// Between the centres of neighbours in a row, and of rows.
const PITCH: [f64; 2] = [44.0, 70.0];
const RADIUS: f64 = 13.0;

#[derive(Default)]
pub struct Graph {
    pub states: Vec<Vec<(String, Datum)>>,
    /// The states of a counterexample.
    pub marked: Vec<Vec<(String, Datum)>>,
    /// For each state that has been found, its row.
    rows: BTreeMap<u64, usize>,
    /// The actions between two states.
    edges: BTreeMap<(u64, u64), Vec<String>>,
}

impl Graph {
    /// No larger one is drawn.
    pub const MOST_STATES: u64 = 300;

    pub fn note(&mut self, sight: &Sight<'_>) {
        match *sight {
            Sight::State { number, variables, .. } => {
                self.rows.entry(number).or_insert(0);
                self.states.push(variables());
            }
            Sight::Step { from, label, to, is_new } => {
                self.rows.extend(is_new.then(|| (to, self.rows[&from] + 1)));
                self.edges.entry((from, to)).or_default().push(call(label, ", "));
            }
            Sight::Init { .. } | Sight::Taken { .. } => {}
        }
    }

    /// The centre of each state, and the size of the whole.
    fn layout(&self) -> (Vec<[f64; 2]>, [f64; 2]) {
        let rows: Vec<usize> = self.rows.values().copied().take(self.states.len()).collect();
        let widest = rows.chunk_by(usize::eq).map(<[usize]>::len).max().unwrap_or(0);
        let width = (PITCH[0] * (widest + 1) as f64).max(600.0);
        let centres = rows.chunk_by(usize::eq).flat_map(|row| {
            let pitch = (width / (row.len() + 1) as f64).min(3.0 * PITCH[0]);
            let first = (width - pitch * (row.len() - 1) as f64) / 2.0;
            (0..row.len()).map(move |at| [first + pitch * at as f64, PITCH[1] * (row[0] as f64 + 0.5)])
        });
        // The middle of each row is what a narrow window shows, so the counterexample goes there.
        let (mut centres, mut first): (Vec<_>, _) = (centres.collect(), 0);
        for length in rows.chunk_by(usize::eq).map(<[usize]>::len) {
            if let Some(marked) =
                self.states[first..first + length].iter().position(|state| self.marked.contains(state))
            {
                centres[first..first + length].rotate_left((length + length / 2 - marked) % length);
            }
            first += length;
        }
        (centres, [width, PITCH[1] * rows.last().map_or(1.0, |last| *last as f64 + 1.0)])
    }
}

/// A curve from rim to rim. Only steps to the next row are straight, so that opposite steps do not coincide.
fn curve([x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> String {
    let length = (x2 - x1).hypot(y2 - y1);
    if length == 0.0 {
        return format!("M{:.1} {:.1}c24 -22 24 22 2 12", x1 + RADIUS - 2.0, y1 - 7.0);
    }
    let bend = if y2 > y1 { 0.0 } else { (14.0 + length / 8.0).min(50.0) / length };
    let (x, y) = ((x1 + x2) / 2.0 + bend * (y2 - y1), (y1 + y2) / 2.0 - bend * (x2 - x1));
    let rim = |centre_x: f64, centre_y: f64| {
        let share = RADIUS / (x - centre_x).hypot(y - centre_y);
        format!("{:.1} {:.1}", centre_x + share * (x - centre_x), centre_y + share * (y - centre_y))
    };
    format!("M{}Q{x:.1} {y:.1} {}", rim(x1, y1), rim(x2, y2))
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (centres, [width, height]) = self.layout();
        writeln!(f, "<div class=\"graph\"><div class=\"canvas\"><svg width=\"{width}\" height=\"{height}\">")?;
        write!(
            f,
            "<marker id=\"tip\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"7\" markerHeight=\"7\" "
        )?;
        writeln!(f, "markerUnits=\"userSpaceOnUse\" orient=\"auto\"><path d=\"M0 0L8 4L0 8z\"/></marker>")?;
        for (&(from, to), actions) in &self.edges {
            if let (Some(&start), Some(&end)) = (centres.get(from as usize), centres.get(to as usize)) {
                write!(f, "<path class=\"edge\" data-from=\"{from}\" d=\"{}\">", curve(start, end))?;
                writeln!(f, "<title>{} → {}</title></path>", Text(actions.join(", ")), to + 1)?;
            }
        }
        for (number, (state, [x, y])) in self.states.iter().zip(centres).enumerate() {
            let initial = if self.rows[&(number as u64)] == 0 { " initial" } else { "" };
            let marked = if self.marked.contains(state) { " marked" } else { "" };
            let lines: Vec<String> =
                state.iter().map(|(name, value)| wrapped(&format!("{name} = "), value, 0, WIDTH / 2)).collect();
            write!(
                f,
                "<g class=\"node{initial}{marked}\" data-state=\"{number}\" tabindex=\"0\" transform=\"translate({x:.1} {y:.1})\">"
            )?;
            writeln!(
                f,
                "<title>{}</title><circle r=\"{RADIUS}\"/><text y=\"4\">{}</text></g>",
                Text(lines.join("\n")),
                number + 1
            )?;
        }
        writeln!(f, "</svg></div><pre>Choose a state to see its variables and steps.</pre></div>")
    }
}
