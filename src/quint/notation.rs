//! Values as Quint writes them. The evaluator does not tell a list from a tuple or a map, so this takes their types.

use super::retrace::Retracer;
use super::tree::Text;
use crate::engine::{Annotation, Trace};
use crate::ir::{Model, Notation};
use crate::source::Span;
use crate::types::{Row, Type};
use crate::value::{Cause, Datum, Error, Quint};
use hashbrown::{HashMap, HashSet};

const UNKNOWN: &Type = &Type::Variable(0);

#[derive(Debug, Default)]
pub struct Shapes {
    pub variables: HashMap<String, Type>,
    pub places: HashMap<Span, Type>,
    /// Where a list is indexed. The evaluator counts from 1.
    pub indexings: HashSet<Span>,
    /// What to say where an operator that can fail in one way only does so.
    pub failures: HashMap<Span, &'static str>,
    /// Of each action, by its body.
    pub arguments: HashMap<Span, Vec<Type>>,
    /// By where each is declared: its name, where it can be used, and its type.
    pub locals: HashMap<Span, (Text, Span, Type)>,
    /// If the model has a behaviour.
    pub retracer: Option<Retracer>,
}

impl Notation for Shapes {
    fn variable(&self, name: &str, value: &Datum) -> Datum {
        written(value, self.variables.get(name).unwrap_or(UNKNOWN))
    }

    fn at(&self, place: Span, value: &Datum) -> Datum {
        written(value, self.places.get(&place).unwrap_or(UNKNOWN))
    }

    fn reworded(&self, error: &Error) -> Option<String> {
        let place = error.span.filter(|_| error.cause == Cause::Undefined)?;
        Some(match &error.missing_key {
            Some(Datum::Int(position)) if self.indexings.contains(&place) => {
                format!("the list has no index {}", position - 1)
            }
            Some(key) => format!("the map has no key {}", self.at(place, key)),
            None => self.failures.get(&place)?.to_string(),
        })
    }

    fn arguments(&self, action: Span, values: &[Datum]) -> Vec<Datum> {
        let types = self.arguments.get(&action).filter(|types| types.len() == values.len());
        values.iter().enumerate().map(|(at, value)| written(value, types.map_or(UNKNOWN, |types| &types[at]))).collect()
    }

    fn local(&self, name: &str, place: Span, value: &Datum) -> Option<Datum> {
        let is_in_scope = |(own, scope, _): &&(Text, Span, Type)| {
            own.split('#').next() == Some(name)
                && scope.file == place.file
                && (scope.start..=scope.end).contains(&place.start)
        };
        self.locals
            .values()
            .filter(is_in_scope)
            .max_by_key(|(_, scope, _)| scope.start)
            .map(|(.., shape)| written(value, shape))
    }

    fn annotation(&self, model: &Model, trace: &Trace) -> Annotation {
        let names = model.variables.iter().map(|variable| &*variable.name);
        Annotation {
            types: names.filter_map(|name| Some((name.into(), self.variables.get(name)?.to_string()))).collect(),
            choices: self.retracer.as_ref().map(|retracer| retracer.choices(model, trace)).unwrap_or_default(),
        }
    }
}

fn entries(function: &Datum) -> Vec<(Datum, &Datum)> {
    match function {
        Datum::Tuple(items) => (1u64..).map(|key| Datum::Int(key.into())).zip(items).collect(),
        Datum::Record(fields) => fields.iter().map(|(key, value)| (Datum::String(key.clone()), value)).collect(),
        Datum::Function(pairs) => pairs.iter().map(|(key, value)| (key.clone(), value)).collect(),
        _ => Vec::new(),
    }
}

/// Where the type is a variable, the value's own form decides.
fn written(value: &Datum, shape: &Type) -> Datum {
    let all = |items: &[Datum], shape: &Type| items.iter().map(|item| written(item, shape)).collect();
    let part = |row: &Row, label: &str, value| written(value, row.get(label).unwrap_or(UNKNOWN));
    let map = |keys: &Type, values: &Type| {
        Quint::Map(entries(value).iter().map(|(key, value)| (written(key, keys), written(value, values))).collect())
    };
    Datum::Quint(match (value, shape) {
        (Datum::Bool(truth), _) => Quint::Bool(*truth),
        (Datum::String(tag), Type::Variant(_)) => {
            Quint::Variant(tag.clone(), Box::new(Datum::Quint(Quint::Tuple(Vec::new()))))
        }
        (Datum::String(text), _) => Quint::String(text.clone()),
        (Datum::Set(members), Type::Set(member)) => Quint::Set(all(members, member)),
        (Datum::Set(members), _) => Quint::Set(all(members, UNKNOWN)),
        (Datum::Tuple(_) | Datum::Record(_) | Datum::Function(_), Type::Function(keys, values)) => map(keys, values),
        (Datum::Function(_), _) => map(UNKNOWN, UNKNOWN),
        (Datum::Tuple(items), Type::Seq(item)) => Quint::List(all(items, item)),
        (Datum::Tuple(items), Type::Tuple(row)) => {
            Quint::Tuple((1u32..).zip(items).map(|(at, item)| part(row, &at.to_string(), item)).collect())
        }
        (Datum::Tuple(_), Type::Record(_)) => Quint::Record(Vec::new()),
        (Datum::Tuple(items), _) => Quint::Tuple(all(items, UNKNOWN)),
        (Datum::Record(fields), Type::Variant(row)) if let [(tag, payload)] = &fields[..] => {
            Quint::Variant(tag.clone(), Box::new(part(row, tag, payload)))
        }
        (Datum::Record(fields), Type::Record(row)) => {
            Quint::Record(fields.iter().map(|(name, field)| (name.clone(), part(row, name, field))).collect())
        }
        (Datum::Record(fields), _) => {
            Quint::Record(fields.iter().map(|(name, field)| (name.clone(), written(field, UNKNOWN))).collect())
        }
        (Datum::Symbolic(text), _) if let Some((low, high)) = text.split_once("..").filter(|_| !text.contains(' ')) => {
            return Datum::Symbolic(format!("({low}).to({high})"));
        }
        _ => return value.clone(),
    })
}
