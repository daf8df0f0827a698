//! Between cells and the evaluator's values.

use super::MOST_CASES;
use crate::ir::{Expr, Kind};
use crate::solver::{Assignment, Lit};
use crate::source::Span;
use crate::symbolic::cell::{Cell, Guarded, Lazy};
use crate::symbolic::encode::Encoder;
use crate::value::{self, Cause, Datum, Form, Value, function, number, set};
use num_traits::ToPrimitive;

/// The evaluator is given at most this many combinations of arguments for one operation.
const MOST_COMBINATIONS: f64 = 8192.0;

type Possible<T> = Vec<(Lit, T)>;

impl Encoder<'_> {
    pub fn keep(&self, value: Value) -> Cell {
        Cell::Known(self.runtime.heap.keep(value))
    }

    pub fn string(&self, text: &str) -> Cell {
        Cell::Known(self.runtime.heap.string(text))
    }

    pub fn computed(&mut self, result: value::Result<Value>) -> Cell {
        match result {
            Ok(value) => self.of_value(value).unwrap_or_else(|| self.refuse("a value of this form")),
            Err(error) if error.cause == Cause::Limit => self.refuse(format!("this: {}", error.message)),
            Err(_) => self.fail(),
        }
    }

    /// `None` if it holds a closure of the evaluator's that cannot be listed.
    pub fn of_value(&mut self, value: Value) -> Option<Cell> {
        if value.is_built() {
            return Some(self.keep(value));
        }
        let mut part = |at: usize| self.of_value(value.items()[at]);
        Some(match value.form() {
            Form::Nat => Cell::lazy(Lazy::Range(Some(Cell::index(0)), None)),
            Form::Integers => Cell::lazy(Lazy::Range(None, None)),
            Form::Strings => Cell::lazy(Lazy::Strings),
            Form::Sequences => Cell::lazy(Lazy::Sequences(part(0)?)),
            Form::Powerset => Cell::lazy(Lazy::Powerset(part(0)?)),
            Form::FunctionSet => Cell::lazy(Lazy::Functions(part(0)?, part(1)?)),
            form @ (Form::Range | Form::Union | Form::Intersection | Form::Difference) => {
                let (left, right) = (part(0)?, part(1)?);
                match form {
                    Form::Range => self.range(left, right),
                    Form::Union => self.union(vec![(Lit::TRUE, left), (Lit::TRUE, right)]),
                    _ => self.restrict(&left, right, form == Form::Intersection),
                }
            }
            Form::Product => {
                let factor = |(key, set)| Some((self.keep(key), self.of_value(set)?));
                Cell::lazy(Lazy::Product(function::entries(value.items()[0]).map(factor).collect::<Option<_>>()?))
            }
            Form::Flatten => {
                let sets = part(0)?;
                self.flatten(&sets)
            }
            Form::Set => {
                let members = value.items().iter().map(|&item| Some((Lit::TRUE, self.of_value(item)?)));
                let members = members.collect::<Option<_>>()?;
                self.set(members)
            }
            Form::Tuple | Form::Function => {
                let pairs =
                    function::entries(value).map(|(key, image)| Some((self.of_value(key)?, self.of_value(image)?)));
                let pairs = pairs.collect::<Option<Vec<_>>>()?;
                self.record(pairs)
            }
            _ => self.machine.build(value).ok().filter(|built| built.is_built()).map(|built| self.keep(built))?,
        })
    }

    /// At least the number of values that it may have.
    pub fn count(&self, cell: &Cell) -> f64 {
        let optional = |guard: Lit, count: f64| count + f64::from(guard != Lit::TRUE);
        match cell {
            Cell::Known(_) => 1.0,
            Cell::Bool(_) => 2.0,
            Cell::Int(int) => {
                let count = self.terms.bounds(*int).both().and_then(|(low, high)| (high - low + 1u8).to_f64());
                count.filter(|&count| count <= MOST_CASES as f64).unwrap_or(f64::INFINITY)
            }
            Cell::Cases(cases) => cases.iter().map(|case| self.count(&case.1)).sum(),
            Cell::Set(set) => set.members.iter().map(|(guard, member)| optional(*guard, self.count(member))).product(),
            Cell::Map(map) if map.is_sequence => map
                .entries
                .iter()
                .rev()
                .fold(1.0, |rest, entry| optional(entry.is_present, rest * self.count(&entry.value))),
            Cell::Map(map) => (map.entries.iter())
                .map(|entry| optional(entry.is_present, self.count(&entry.key) * self.count(&entry.value)))
                .product(),
            Cell::Lazy(_) => f64::INFINITY,
        }
    }

    /// Each way to take one option from every list, where an option may add nothing.
    pub fn combinations<T: Clone>(&mut self, lists: Vec<Possible<Option<T>>>) -> Possible<Vec<T>> {
        lists.into_iter().fold(vec![(Lit::TRUE, Vec::new())], |starts, options| {
            let mut longer = Vec::with_capacity(starts.len() * options.len());
            for (so_far, start) in &starts {
                for (guard, option) in &options {
                    let guard = self.terms.and(*so_far, *guard);
                    longer
                        .extend((guard != Lit::FALSE).then(|| (guard, start.iter().chain(option).cloned().collect())));
                }
            }
            longer
        })
    }

    /// The options of something that may be absent.
    pub fn optional<T>(&mut self, is_present: Lit, options: Possible<T>) -> Possible<Option<T>> {
        let present = options.into_iter().map(|(guard, option)| (self.terms.and(is_present, guard), Some(option)));
        [(!is_present, None)].into_iter().chain(present).filter(|option| option.0 != Lit::FALSE).collect()
    }

    fn joint_values(&mut self, cells: &[Cell]) -> Possible<Vec<Value>> {
        let options = |cell| self.values(cell).into_iter().map(|(guard, value)| (guard, Some(value))).collect();
        let lists = cells.iter().map(options).collect();
        self.combinations(lists)
    }

    /// The values that it may have, whose [count](Encoder::count) must be small. One may appear several times.
    pub fn values(&mut self, cell: &Cell) -> Possible<Value> {
        let heap = &self.runtime.heap;
        let kept = |guard, value: value::Result<Value>| Some((guard, heap.keep(value.ok()?)));
        match cell {
            Cell::Known(value) => vec![(Lit::TRUE, *value)],
            Cell::Bool(lit) => vec![(!*lit, Value::FALSE), (*lit, Value::TRUE)],
            Cell::Int(int) => {
                let low = self.terms.bounds(*int).low.clone().expect("it has few values");
                let count = self.count(cell) as usize;
                let possibility = |offset| {
                    let number = self.terms.number(&low + offset);
                    (self.terms.equal(*int, number), heap.keep(number::from_big(&(&low + offset))))
                };
                (0..count).map(possibility).collect()
            }
            Cell::Cases(cases) => {
                let mut all = Vec::new();
                for (outer, case) in cases.iter() {
                    all.extend(
                        self.values(case).into_iter().map(|(guard, value)| (self.terms.and(*outer, guard), value)),
                    );
                }
                all
            }
            Cell::Set(set) => {
                let options = |(is_member, member): &Guarded| {
                    let values = self.values(member);
                    self.optional(*is_member, values)
                };
                let lists = set.members.iter().map(options).collect();
                self.combinations(lists)
                    .into_iter()
                    .filter_map(|(guard, mut it)| kept(guard, set::of(&mut it)))
                    .collect()
            }
            Cell::Map(map) if map.is_sequence => {
                let items: Vec<Cell> = map.entries.iter().map(|entry| entry.value.clone()).collect();
                let mut all = Vec::new();
                for (outer, length) in
                    self.lengths(&map.entries.iter().map(|entry| entry.is_present).collect::<Vec<_>>())
                {
                    for (guard, values) in self.joint_values(&items[..length]) {
                        all.push((self.terms.and(outer, guard), heap.keep(function::tuple(&values))));
                    }
                }
                all
            }
            Cell::Map(map) => {
                let mut lists = Vec::new();
                for entry in &map.entries {
                    let pairs = self.joint_values(&[entry.key.clone(), entry.value.clone()]).into_iter();
                    lists.push(
                        self.optional(entry.is_present, pairs.map(|(guard, it)| (guard, (it[0], it[1]))).collect()),
                    );
                }
                let functions = self.combinations(lists).into_iter();
                functions.filter_map(|(guard, mut entries)| kept(guard, function::of(&mut entries))).collect()
            }
            Cell::Lazy(_) => unreachable!("its count is infinite"),
        }
    }

    /// Has the evaluator do an operation, for each combination of values that the operands may have.
    pub fn by_cases(
        &mut self,
        name: &str,
        span: Span,
        operands: &[Cell],
        operation: impl Fn(Vec<Expr>) -> Kind,
    ) -> Cell {
        let operands: Vec<Cell> = operands.iter().map(|operand| self.listed(operand)).collect();
        if operands.iter().map(|operand| self.count(operand)).product::<f64>() > MOST_COMBINATIONS {
            return self.refuse(format!("{name} of arguments with so many possible values"));
        }
        let combinations = self.joint_values(&operands);
        let evaluate = |(guard, values): (Lit, Vec<Value>)| {
            let literals = values.iter().map(|value| Kind::Literal(value.to_datum()).at(span)).collect();
            let result = self.machine.compile(&operation(literals).at(span)).lazy(&mut self.machine);
            (guard, self.under(guard, |it| it.computed(result)))
        };
        let results = combinations.into_iter().map(evaluate).collect();
        self.merge(results)
    }

    pub fn has_values(&mut self, state: &[Option<Cell>], values: &[Datum]) -> Lit {
        let has_value = |it: &mut Self, (cell, datum)| {
            let wanted = it.computed(Value::from_datum(datum, &it.runtime.heap));
            it.same(cell, &wanted)
        };
        self.catching(|it| it.every(state.iter().flatten().zip(values), has_value)).0
    }

    /// Its value in a solution, as a temporary.
    pub fn decode(&self, cell: &Cell, solution: &mut Assignment) -> Option<Value> {
        match cell {
            Cell::Known(value) => Some(*value),
            Cell::Bool(lit) => Some(Value::bool(solution.truth(*lit))),
            Cell::Int(int) => Some(number::from_big(&solution.number(*int))),
            Cell::Cases(cases) => self.decode(&cases.iter().find(|case| solution.truth(case.0))?.1, solution),
            Cell::Set(set) => {
                let members: Vec<_> = set.members.iter().filter(|member| solution.truth(member.0)).collect();
                let members = members.into_iter().map(|member| self.decode(&member.1, solution));
                set::of(&mut members.collect::<Option<Vec<_>>>()?).ok()
            }
            Cell::Map(map) => {
                let entries: Vec<_> = map.entries.iter().filter(|entry| solution.truth(entry.is_present)).collect();
                let pairs =
                    entries.iter().map(|it| Some((self.decode(&it.key, solution)?, self.decode(&it.value, solution)?)));
                function::of(&mut pairs.collect::<Option<Vec<_>>>()?).ok()
            }
            // Nothing has depended on its members.
            Cell::Lazy(lazy) if matches!(**lazy, Lazy::Subset(_)) => Some(set::of_sorted(&[])),
            Cell::Lazy(lazy) if let (Lazy::Union(parts), true) = (&**lazy, cell.is_opaque()) => {
                let mut members = Vec::new();
                for (guard, part) in parts {
                    if solution.truth(*guard) {
                        members.extend(self.decode(part, solution)?.items());
                    }
                }
                set::of(&mut members).ok()
            }
            Cell::Lazy(_) => None,
        }
    }
}
