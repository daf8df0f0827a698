//! The states at each depth, as bars.

use crate::report::{counted, grouped};
use std::fmt::{self, Display, Formatter};

/// Beyond so many levels, a bar stands for several, and shows the widest.
const MOST_BARS: usize = 200;

/// The left and top edges of the bars' area, its width and its height.
const AREA: [f64; 4] = [90.0, 12.0, 900.0, 150.0];

pub struct Chart<'a>(pub &'a [u64]);

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ([left, top, width, height], group) = (AREA, self.0.len().div_ceil(MOST_BARS));
        let (most, bars) = (self.0.iter().copied().max().unwrap_or(0).max(1), self.0.len().div_ceil(group));
        let (pitch, base) = ((width / bars as f64).min(60.0), top + height);
        writeln!(f, "<svg class=\"chart\" viewBox=\"0 0 1000 190\" role=\"img\" aria-label=\"States per level\">")?;
        for (y, count) in [(top, most), (base, 0)] {
            write!(f, "<line x1=\"{left}\" x2=\"{}\" y1=\"{y}\" y2=\"{y}\"/>", left + width)?;
            writeln!(f, "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}</text>", left - 8.0, y + 4.0, grouped(count))?;
        }
        for (bar, levels) in self.0.chunks(group).enumerate() {
            let (offset, &states) = levels.iter().enumerate().max_by_key(|level| level.1).unwrap_or((0, &0));
            let (x, size) = (left + pitch * bar as f64, (height * states as f64 / most as f64).max(1.0));
            write!(
                f,
                "<rect x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{size:.1}\">",
                x + 0.1 * pitch,
                base - size,
                0.8 * pitch
            )?;
            writeln!(f, "<title>level {}: {}</title></rect>", bar * group + offset + 1, counted(states, "state"))?;
            if bar % bars.div_ceil(20) == 0 {
                writeln!(
                    f,
                    "<text x=\"{:.1}\" y=\"{}\" text-anchor=\"middle\">{}</text>",
                    x + pitch / 2.0,
                    base + 18.0,
                    bar * group + 1
                )?;
            }
        }
        writeln!(f, "</svg>")
    }
}
