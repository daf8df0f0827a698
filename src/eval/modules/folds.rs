//! Folds and sums over sets, functions, sequences and bags.
//!
//! A fold over a set or function may depend on the order of symmetric values, and says so; a sum cannot.

use super::{Table, bags, pure};
use crate::eval::Call;
use crate::eval::machine::Sweeper;
use crate::value::set::Items;
use crate::value::{Form, Result, Value, function, number};

pub const NATIVES: Table = &[
    ("Functions!FoldFunction", pure(fold_function)),
    ("Functions!FoldFunctionOnSet", pure(fold_function_on_set)),
    ("Functions!SumFunction", pure(|call| sum(function::results(call.function(0)?).iter().map(|&it| Ok(it))))),
    ("Functions!SumFunctionOnSet", pure(sum_function_on_set)),
    ("FiniteSetsExt!FoldSet", pure(|call| fold_set(call, Side::Right))),
    ("FiniteSetsExt!SumSet", pure(|call| sum(call.members(0)?.iter().map(|&it| Ok(it))))),
    ("FiniteSetsExt!ProductSet", pure(|call| product(call.members(0)?.iter().map(|&it| Ok(it))))),
    ("FiniteSetsExt!MapThenSumSet", pure(|call| sum(call.members(1)?.iter().map(|&it| call.apply(0, &[it]))))),
    ("SequencesExt!FoldLeft", pure(fold_left)),
    ("SequencesExt!FoldRight", pure(fold_right)),
    ("BagsExt!FoldBag", pure(fold_bag)),
    ("BagsExt!SumBag", pure(|call| sum(bags::counted(call, 0)?.map(|(it, copies)| number::multiply(it, copies))))),
    ("BagsExt!ProductBag", pure(|call| product(bags::counted(call, 0)?.map(|(it, copies)| number::power(it, copies))))),
    ("Apalache!ApaFoldSet", pure(|call| fold_set(call, Side::Left))),
    ("Apalache!ApaFoldSeqLeft", pure(fold_left)),
];

/// Which argument of the operator takes the result so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

/// The operator is argument 0, and the base is argument `base`. The items must have been made already.
fn fold(call: &mut Call, base: usize, side: Side, items: impl IntoIterator<Item = Value>) -> Result<Value> {
    let mut result = call.value(base)?;
    let mut sweeper = Sweeper::new();
    for item in items {
        result = call.apply(0, &if side == Side::Left { [result, item] } else { [item, result] })?;
        result = sweeper.carry(call.machine, result);
    }
    Ok(result)
}

fn fold_set(call: &mut Call, side: Side) -> Result<Value> {
    let members = call.ordered(2)?;
    fold(call, 1, side, members)
}

fn fold_left(call: &mut Call) -> Result<Value> {
    let items = call.sequence(2)?;
    fold(call, 1, Side::Left, items.iter().copied())
}

fn fold_right(call: &mut Call) -> Result<Value> {
    let items = call.sequence(1)?;
    fold(call, 2, Side::Right, items.iter().rev().copied())
}

/// The entries of a function, for a result that may depend on their order.
pub fn ordered_entries(call: &mut Call, function: Value) -> Result<impl Iterator<Item = (Value, Value)> + use<>> {
    let mut entries: smallvec::SmallVec<_, 16> = function::entries(function).collect();
    if function.is(Form::Function) && call.machine.runtime.symmetry.get().is_some() {
        let mut keys = Items::from(function::domain(function).items());
        call.machine.reorder(&mut keys)?;
        entries = keys.into_iter().map(|key| Ok((key, function::apply(function, key)?))).collect::<Result<_>>()?;
    }
    Ok(entries.into_iter())
}

fn fold_function(call: &mut Call) -> Result<Value> {
    let function = call.function(2)?;
    let entries = ordered_entries(call, function)?;
    fold(call, 1, Side::Right, entries.map(|(_, result)| result))
}

/// The results of argument `index` for these keys. The function may have an infinite domain.
fn results_at(call: &mut Call, index: usize, keys: &[Value]) -> Result<Items> {
    let function = call.lazy(index)?;
    call.machine.domain(function)?;
    let result = |&key| call.machine.apply(function, key).and_then(|result| call.machine.build(result));
    keys.iter().map(result).collect()
}

fn fold_function_on_set(call: &mut Call) -> Result<Value> {
    let keys = call.ordered(3)?;
    let results = results_at(call, 2, &keys)?;
    fold(call, 1, Side::Right, results)
}

fn sum_function_on_set(call: &mut Call) -> Result<Value> {
    let keys = call.members(1)?;
    sum(results_at(call, 0, keys)?.into_iter().map(Ok))
}

fn fold_bag(call: &mut Call) -> Result<Value> {
    let bag = bags::argument(call, 2)?;
    let counts = ordered_entries(call, bag)?.map(|(element, copies)| Ok((element, copies.to_int()? as usize)));
    let counts = counts.collect::<Result<Vec<_>>>()?;
    fold(call, 1, Side::Left, counts.into_iter().flat_map(|(element, copies)| std::iter::repeat_n(element, copies)))
}

pub fn sum(mut terms: impl Iterator<Item = Result<Value>>) -> Result<Value> {
    terms.try_fold(Value::index(0), |sum, term| number::add(sum, term?))
}

fn product(mut factors: impl Iterator<Item = Result<Value>>) -> Result<Value> {
    factors.try_fold(Value::index(1), |product, factor| number::multiply(product, factor?))
}
