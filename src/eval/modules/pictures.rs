//! SVG and GraphViz.

use super::graphs::{Edges, Graph};
use super::{Table, pure};
use crate::eval::Call;
use crate::value::{Result, Value, fail, function};
use std::fmt::Write;

pub const NATIVES: Table = &[
    ("SVG!SVGElemToString", pure(svg_text)),
    ("SVG!NodeOfRingNetwork", pure(point_on_ring)),
    ("SVG!PointOnLine", pure(point_on_line)),
    ("SVG!NodesOfDirectedMultiGraph", pure(layout)),
    ("GraphViz!DotDiGraph", pure(dot)),
];

fn svg_text(call: &mut Call) -> Result<Value> {
    let (element, mut text) = (call.value(0)?, String::new());
    let element = call.machine.renamed(element)?;
    write_element(call, element, &mut text)?;
    Ok(call.string(&text))
}

fn write_element(call: &Call, element: Value, out: &mut String) -> Result<()> {
    let entries = |name| match call.field(element, name)? {
        function if function::is_function(function) => Ok(function::entries(function)),
        other => other.expected("a record or sequence"),
    };
    let tag = markup_name(call.field(element, "name")?)?;
    _ = write!(out, "<{tag}");
    for (name, value) in entries("attrs")? {
        let value = escaped(value.to_text()?).replace('\'', "&apos;");
        _ = write!(out, " {}='{value}'", markup_name(name)?.replace('_', "-"));
    }
    _ = write!(out, ">{}", escaped(call.field(element, "innerText")?.to_text()?));
    entries("children")?.try_for_each(|(_, child)| write_element(call, child, out))?;
    _ = write!(out, "</{tag}>");
    Ok(())
}

fn markup_name<'a>(name: Value) -> Result<&'a str> {
    let text = name.to_text()?;
    let is_name = !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_-:.".contains(it));
    if is_name { Ok(text) } else { name.expected("the name of an SVG element or attribute") }
}

/// References such as `&#9733;` are kept: they are how a spec writes characters beyond ASCII.
fn escaped(text: &str) -> String {
    let is_reference = |rest: &str| {
        let name = rest.strip_prefix('#').unwrap_or(rest);
        let after = name.trim_start_matches(|it: char| it.is_ascii_alphanumeric());
        after.len() < name.len() && after.starts_with(';')
    };
    let mut parts = text.split('&');
    let mut result = parts.next().unwrap_or_default().to_owned();
    parts.for_each(|part| result.extend([if is_reference(part) { "&" } else { "&amp;" }, part]));
    result.replace('<', "&lt;").replace(">>", "&gt;&gt;").replace("]]>", "]]&gt;")
}

fn point(call: &Call, x: f64, y: f64) -> Result<Value> {
    call.record(&[("x", Value::int(x as i64)), ("y", Value::int(y as i64))])
}

fn divisor(call: &mut Call, index: usize) -> Result<f64> {
    match call.int(index)? {
        0 => fail("division by zero"),
        number => Ok(number as f64),
    }
}

fn point_on_ring(call: &mut Call) -> Result<Value> {
    let (x, y, radius) = (call.int(0)? as f64, call.int(1)? as f64, call.int(2)? as f64);
    let angle = std::f64::consts::TAU / divisor(call, 4)? * call.int(3)? as f64;
    point(call, x + radius * angle.cos(), y + radius * angle.sin())
}

fn point_on_line(call: &mut Call) -> Result<Value> {
    let (from, to, parts) = (call.value(0)?, call.value(1)?, divisor(call, 2)?);
    let along = |axis| -> Result<f64> {
        let (from, to) = (call.field(from, axis)?.to_int()? as f64, call.field(to, axis)?.to_int()? as f64);
        Ok(from + (to - from) / parts)
    };
    point(call, along("x")?, along("y")?)
}

/// Rows by distance from the nodes without predecessors, spread evenly over the view.
fn layout(call: &mut Call) -> Result<Value> {
    let (nodes, options) = (call.value(0)?, call.value(2)?);
    let graph = Graph::new(call.machine.members(nodes)?, call.members(1)?, Edges::Pairs)?;
    call.machine.renamed(nodes)?;
    let (width, height) = (call.field(options, "view_width")?.to_int()?, call.field(options, "view_height")?.to_int()?);
    let degrees = graph.in_degrees();
    let mut starts: Vec<_> = (0..degrees.len()).collect();
    starts.sort_by_key(|&node| degrees[node] > 0);

    let (mut rows, mut is_placed) = (Vec::<Vec<usize>>::new(), vec![false; starts.len()]);
    for start in starts {
        let (mut level, mut depth) = (vec![start], 0);
        loop {
            level.retain(|&node| !std::mem::replace(&mut is_placed[node], true));
            if level.is_empty() {
                break;
            }
            rows.resize(rows.len().max(depth + 1), Vec::new());
            rows[depth].extend(&level);
            (level, depth) = (level.iter().flat_map(|&node| &graph.successors[node]).copied().collect(), depth + 1);
        }
    }
    let spread = |size: i64, index: usize, count: usize| size as f64 * (index as f64 + 0.5) / count as f64;
    let mut points = vec![Value::NONE; graph.nodes.len()];
    for (depth, row) in rows.iter().enumerate() {
        for (column, &node) in row.iter().enumerate() {
            points[node] = point(call, spread(width, column, row.len()), spread(height, depth, rows.len()))?;
        }
    }
    Ok(function::on(nodes, &points))
}

fn dot(call: &mut Call) -> Result<Value> {
    let graph = Graph::argument(call, 0, Edges::Pairs)?;
    let mut label = |operator, argument| -> Result<String> {
        let label = call.apply(operator, &[argument])?;
        call.machine.renamed(argument)?;
        let label = call.machine.renamed(label)?;
        let text = label.as_text().map_or_else(|| label.to_string(), str::to_owned);
        Ok(text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let mut text = "digraph MyGraph {".to_owned();
    for (index, &node) in graph.nodes.iter().enumerate() {
        _ = write!(text, "{index}[label=\"{}\"];", label(1, node)?);
    }
    for (from, to) in graph.successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)))
    {
        let edge = function::tuple(&[graph.nodes[from], graph.nodes[to]]);
        _ = write!(text, "{from}->{to}[label=\"{}\"];", label(2, edge)?);
    }
    Ok(call.string(&(text + "}")))
}
