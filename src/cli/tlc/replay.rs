//! `-loadTrace`: narrows a model to the states and steps of a saved counterexample.

use crate::ir::{Expr, Kind, Model, Named, Op, VariableId};
use crate::report::tlc::trace_file::Format;
use crate::value::Datum;
use serde_json::Value;
use std::collections::HashSet;
use std::path::Path;

/// Gives the number of distinct states in the trace. Variables that the trace does not name stay free.
pub fn confine(model: &mut Model, format: Format, path: &Path) -> Result<u64, String> {
    let wrong = |cause: &str| format!("cannot load the trace {}: {cause}", path.display());
    let bytes = std::fs::read(path).map_err(|error| wrong(&error.to_string()))?;
    let file: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|error| wrong(&format!("it is not JSON ({error}), and TLC's binary traces cannot be read")))?;
    let list = |name| file["counterexample"][name].as_array().ok_or_else(|| wrong("it holds no counterexample"));
    let (nodes, edges) = (list("state")?, list("action")?);

    let is_named = |name: &str| nodes.first().is_some_and(|node| node[1].get(name).is_some());
    let variables: Vec<_> = (0..).zip(&model.variables).filter(|(_, variable)| is_named(&variable.name)).collect();
    let span = variables.first().ok_or_else(|| wrong("it names no variable of this model"))?.1.span;
    let texts = |node: &Value| {
        let text = |name: &str| match (format, node[1].get(name)) {
            (Format::Exact, Some(Value::String(text))) => Ok(text.clone()),
            (Format::Json, Some(value)) => Ok(value.to_string()),
            _ => Err(wrong(&format!("a state has no value for {name} in this format"))),
        };
        variables.iter().map(|(_, variable)| text(&variable.name)).collect::<Result<Vec<_>, _>>()
    };

    // Texts are compared, not values: JSON does not tell a set from a tuple, nor a string from a model value.
    let writer = if format == Format::Json { "Json!ToJson" } else { "TLC!ToString" };
    let op = |op, operands: Vec<Expr>| Kind::Op(op, operands).at(span);
    let written =
        |&(index, _): &(u32, _)| Kind::Native(writer.into(), vec![Kind::Variable(VariableId(index)).at(span)]).at(span);
    let current = op(Op::Tuple, variables.iter().map(written).collect());
    let literal = |texts: Vec<String>| {
        op(Op::Tuple, texts.into_iter().map(|text| Kind::Literal(Datum::String(text)).at(span)).collect())
    };
    let among = |member, set| Named { name: "-loadTrace".into(), expr: op(Op::In, vec![member, op(Op::SetOf, set)]) };

    let states = nodes.iter().map(texts).collect::<Result<Vec<_>, _>>()?;
    let steps = edges.iter().map(|edge| Ok(op(Op::Tuple, vec![literal(texts(&edge[0])?), literal(texts(&edge[2])?)])));
    let steps = steps.collect::<Result<_, String>>()?;
    let distinct = states.iter().collect::<HashSet<_>>().len() as u64;

    model.constraints.push(among(current.clone(), states.into_iter().map(literal).collect()));
    model.action_constraints.push(among(op(Op::Tuple, vec![current.clone(), op(Op::Prime, vec![current])]), steps));
    // Either could merge states of the trace.
    (model.view, model.symmetry) = (None, None);
    Ok(distinct)
}
