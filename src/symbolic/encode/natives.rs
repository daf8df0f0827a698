//! The native operators of the built-in modules. One without a rule here is left to the evaluator, for each
//! combination of values that its arguments may have.

use super::names::{Meaning, Reads};
use super::{Encoder, Env, Role};
use crate::eval::modules;
use crate::ir::{Expr, Kind, Model, Op};
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Guarded, Sort};
use crate::symbolic::rewrite::reaches;
use crate::value::{Datum, Value};

const GUESSES: [&str; 2] = ["Apalache!Guess", "TLC!RandomElement"];

fn is_native(expr: &Expr, names: &[&str]) -> bool {
    matches!(&expr.kind, Kind::Native(name, _) if names.contains(&&**name))
}

pub fn may_guess(expr: &Expr, model: &Model) -> bool {
    reaches([expr], model, |expr| is_native(expr, &GUESSES))
}

pub fn has_draws(model: &Model) -> bool {
    reaches(model.defs.iter().map(|def| &def.body), model, |it| {
        is_native(it, &GUESSES) || is_native(it, &["Apalache!Gen"])
    })
}

impl Encoder<'_> {
    fn is_operator(&self, argument: &Expr) -> bool {
        match &argument.kind {
            Kind::Let(_, body) => self.is_operator(body),
            Kind::Local(local, arguments) => arguments.is_empty() && self.model.local(*local).arity > 0,
            kind => matches!(kind, Kind::Operator(_)),
        }
    }

    pub(super) fn native(&mut self, expr: &Expr, name: &str, arguments: &[Expr], env: &Env) -> Cell {
        match (name, arguments) {
            ("TLC!Assert", [condition, _]) => {
                let holds = self.holds(condition, env);
                self.fail_if(!holds);
                return Cell::bool(Lit::TRUE);
            }
            ("TLC!PrintT", _) => return Cell::bool(Lit::TRUE),
            ("TLC!Print" | "TLC!TLCEval" | "Quint!Debug", [.., value]) => return self.value(value, env),
            ("Quint!Undefined", _) => return self.fail(),
            ("TLC!TLCGet", [what]) if matches!(&what.kind, Kind::Literal(Datum::String(it)) if it == "level") => {
                self.reads |= Reads::CURRENT;
                return Cell::index(self.level + usize::from(self.is_primed && self.level > 0));
            }
            _ => {}
        }
        let (operators, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(|argument| self.is_operator(argument));
        let cells: Vec<Cell> = operands.iter().map(|operand| self.value(operand, env)).collect();
        let short = name.rsplit_once('!').map_or(name, |parts| parts.1);
        let is_pure = modules::find(name).is_some_and(|native| native.flags.is_constant());
        let is_draw = GUESSES.contains(&name) && !(self.guesses_least && is_pure);
        let result = match (&operators[..], &cells[..]) {
            _ if cells.iter().any(Cell::is_undefined) => Some(Cell::undefined()),
            ([], [size]) if name == "Apalache!Gen" => Some(self.generate(expr, size)),
            ([], [set]) if is_draw => Some(self.guess(operands[0], set)),
            ([], _) if is_pure && cells.iter().all(|cell| cell.known().is_some()) => None,
            ([], _) => self.first_order(name, &cells),
            ([operator], _) => {
                let operator = self.meaning(operator, env);
                self.higher_order(name, &operator, &cells)
            }
            _ => None,
        };
        result.unwrap_or_else(|| match is_pure && operators.is_empty() {
            true => self.by_cases(short, expr.span, &cells, |literals| Kind::Native(name.into(), literals)),
            false => self.refuse(format!("the operator {short}")),
        })
    }

    fn guess(&mut self, expr: &Expr, set: &Cell) -> Cell {
        self.draws += 1;
        let (is_member, member) = self.pick(set);
        let member = match is_member {
            Lit::TRUE => member,
            // Not every choice gives a member, and a value cannot say so: another takes its place.
            _ => {
                let members = self.members(set);
                let least = self.least(&members);
                self.either(is_member, member, least)
            }
        };
        self.witness(expr, Role::Member, (Lit::TRUE, &member));
        member
    }

    fn images(&mut self, function: &Cell, keys: Vec<Guarded>) -> Vec<Guarded> {
        keys.into_iter().map(|(guard, key)| (guard, self.under(guard, |it| it.apply(function, &key)))).collect()
    }

    fn results(&mut self, function: &Cell) -> Vec<Guarded> {
        self.entries(function).into_iter().map(|entry| (entry.is_present, entry.value)).collect()
    }

    fn first_order(&mut self, name: &str, cells: &[Cell]) -> Option<Cell> {
        Some(match (name, cells) {
            ("Apalache!Guess" | "FiniteSetsExt!Min" | "FiniteSetsExt!Max", [set]) => {
                let mut members = self.members(set);
                if name.ends_with("Max") {
                    members.iter_mut().for_each(|it| it.1 = self.arithmetic(Op::Subtract, &Cell::index(0), &it.1));
                    let negated = self.set(members);
                    let least = self.first_order("FiniteSetsExt!Min", &[negated])?;
                    return Some(self.arithmetic(Op::Subtract, &Cell::index(0), &least));
                }
                self.least(&members)
            }
            ("FiniteSetsExt!SumSet", [set]) => {
                let members = self.distinct_members(set);
                self.total(&members)
            }
            ("FiniteSetsExt!ProductSet", [set]) => {
                let members = self.distinct_members(set);
                self.fold(members, Cell::index(1), |it, product, factor| it.arithmetic(Op::Multiply, product, factor))
            }
            ("FiniteSetsExt!CanListSubsets", _) => Cell::bool(Lit::FALSE),
            ("Functions!SumFunction" | "Bags!BagCardinality", [function]) => {
                let results = self.results(function);
                self.total(&results)
            }
            ("Functions!SumFunctionOnSet", [function, keys]) => {
                let keys = self.distinct_members(keys);
                let images = self.images(function, keys);
                self.total(&images)
            }
            ("Functions!IsInjective", [function]) if function.sort() != Sort::Set => {
                let results = self.results(function);
                let pairs = results.iter().enumerate().flat_map(|(at, a)| results[..at].iter().map(move |b| (a, b)));
                Cell::bool(self.every(pairs, |it, (a, b)| !it.both(a.0, |it| it.both(b.0, |it| it.same(&a.1, &b.1)))))
            }
            ("Apalache!SetAsFun", [pairs]) => {
                let pairs = self.members(pairs);
                let keys = pairs.iter().map(|(guard, pair)| (*guard, self.lookup(pair, &Cell::index(1)).1)).collect();
                let keys = self.set(keys);
                self.function_on(&keys, |it, key| {
                    let has_key = |(guard, pair): &Guarded| {
                        let first = it.lookup(pair, &Cell::index(1)).1;
                        (it.both(*guard, |it| it.same(&first, key)), pair.clone())
                    };
                    let candidates: Vec<_> = pairs.iter().map(has_key).filter(|pair| pair.0 != Lit::FALSE).collect();
                    let pair = it.leniently(|it| it.least(&candidates));
                    it.apply(&pair, &Cell::index(2))
                })
            }
            ("SequencesExt!SetToSeq", [set]) => {
                let members = self.ordered_members(set);
                self.compact(members)
            }
            ("SequencesExt!Contains", [sequence, wanted]) => {
                let items = self.items(sequence);
                Cell::bool(self.some(items, |it, (guard, item)| it.both(guard, |it| it.equal(&item, wanted))))
            }
            ("SequencesExt!IsPrefix", [short, long]) if short.sort() == Sort::Function => {
                Cell::bool(self.is_prefix(short, long))
            }
            ("SequencesExt!IsSuffix", [short, long]) if short.sort() == Sort::Function => {
                Cell::bool(self.is_suffix(short, long))
            }
            ("SequencesExt!FlattenSeq", [parts]) if self.count(parts) > 64.0 => {
                let (parts, empty) = (self.items(parts), self.sequence([]));
                self.fold(parts, empty, |it, start, part| it.concatenate(start, part))
            }
            ("Bags!IsABag", [bag]) => {
                let counts = self.results(bag);
                Cell::bool(
                    self.every(counts, |it, (guard, count)| !it.both(guard, |it| it.less_eq(&count, &Cell::index(0)))),
                )
            }
            ("Bags!\\oplus", [left, right]) => self.combine_bags(Op::Add, left, right),
            ("Bags!\\ominus", [left, right]) => self.combine_bags(Op::Subtract, left, right),
            _ => return None,
        })
    }

    fn combine_bags(&mut self, op: Op, left: &Cell, right: &Cell) -> Cell {
        let all = if op == Op::Add { self.override_with(left, right) } else { left.clone() };
        let mut entries = self.entries(&all);
        for entry in &mut entries {
            let [a, b] = [left, right].map(|bag| {
                let (is_present, count) = self.lookup(bag, &entry.key);
                self.either(is_present, count, Cell::index(0))
            });
            entry.value = self.under(entry.is_present, |it| it.arithmetic(op, &a, &b));
            entry.is_present = self.both(entry.is_present, |it| !it.less_eq(&entry.value, &Cell::index(0)));
            // Counts that are too low are never seen.
            if let Cell::Cases(cases) = &entry.value {
                let is_positive =
                    |case: &&Guarded| case.1.known().and_then(Value::as_int).is_none_or(|count| count > 0);
                entry.value = self.merge(cases.iter().filter(is_positive).cloned().collect());
            }
        }
        self.map(entries, false)
    }

    /// Over the items whose guards hold.
    fn fold(&mut self, items: Vec<Guarded>, base: Cell, mut step: impl FnMut(&mut Self, &Cell, &Cell) -> Cell) -> Cell {
        items.into_iter().filter(|item| item.0 != Lit::FALSE).fold(base, |result, (guard, item)| {
            let next = self.under(guard, |it| step(it, &result, &item));
            self.either(guard, next, result)
        })
    }

    /// The members to fold over. Sorting symbolic ones is costly, and done only where a sequence may record the order.
    fn folded_members(&mut self, set: &Cell, base: &Cell) -> Vec<Guarded> {
        match base.sort() {
            Sort::Int | Sort::Bool | Sort::Set => self.distinct_members(set),
            _ => self.ordered_members(set),
        }
    }

    fn satisfying(&mut self, test: &Meaning, items: Vec<Guarded>) -> Vec<Guarded> {
        let tested = |(guard, item): Guarded| {
            let passes = |it: &mut Self| {
                let result = it.invoke(test, &[&item]);
                it.truth(&result)
            };
            (self.both(guard, passes), item)
        };
        items.into_iter().map(tested).collect()
    }

    fn higher_order(&mut self, name: &str, operator: &Meaning, cells: &[Cell]) -> Option<Cell> {
        let (items, base, is_left) = match (name, cells) {
            ("Apalache!ApaFoldSet", [base, set]) => (self.folded_members(set, base), base, true),
            ("FiniteSetsExt!FoldSet", [base, set]) => (self.folded_members(set, base), base, false),
            ("Apalache!ApaFoldSeqLeft" | "SequencesExt!FoldLeft", [base, items]) => (self.items(items), base, true),
            ("SequencesExt!FoldRight", [items, base]) => (self.items(items).into_iter().rev().collect(), base, false),
            ("Functions!FoldFunction" | "Functions!FoldFunctionOnSet", [base, function, keys @ ..]) => {
                let keys = keys.first().cloned().unwrap_or_else(|| self.domain(function));
                let keys = self.folded_members(&keys, base);
                (self.images(function, keys), base, false)
            }
            _ => return self.searching(name, operator, cells),
        };
        Some(self.fold(items, base.clone(), |it, result, item| {
            it.invoke(operator, &if is_left { [result, item] } else { [item, result] })
        }))
    }

    fn searching(&mut self, name: &str, operator: &Meaning, cells: &[Cell]) -> Option<Cell> {
        Some(match (name, cells) {
            ("FiniteSetsExt!MapThenSumSet", [set]) => {
                let members = self.distinct_members(set);
                self.fold(members, Cell::index(0), |it, sum, member| {
                    let part = it.invoke(operator, &[member]);
                    it.arithmetic(Op::Add, sum, &part)
                })
            }
            ("FiniteSetsExt!ChooseUnique", [set]) => {
                let members = self.distinct_members(set);
                let members = self.satisfying(operator, members);
                let are_several = self.terms.at_least(&members.iter().map(|it| it.0).collect::<Vec<_>>(), 2);
                self.fail_if(are_several);
                self.least(&members)
            }
            ("Sequences!SelectSeq", [sequence]) => {
                let items = self.items(sequence);
                let items = self.satisfying(operator, items);
                self.compact(items)
            }
            ("SequencesExt!SelectInSubSeq" | "SequencesExt!SelectLastInSubSeq", [sequence, first, last]) => {
                let part = self.slice(sequence, first, last);
                let items = self.items(&part);
                let mut hits: Vec<(usize, Guarded)> =
                    self.satisfying(operator, items).into_iter().enumerate().collect();
                if !name.contains("Last") {
                    hits.reverse();
                }
                hits.into_iter().fold(Cell::index(0), |found, (offset, (is_hit, _))| {
                    let index = self.arithmetic(Op::Add, first, &Cell::index(offset));
                    self.either(is_hit, index, found)
                })
            }
            ("TLC!SortSeq", [sequence]) => {
                let items = self.items(sequence);
                // Either a strict order or one that admits equals may be given.
                let sorted = self.sorted(&items, |it, a, b| {
                    let [is_before, is_after] = [[a, b], [b, a]].map(|pair| {
                        let result = it.invoke(operator, &pair);
                        it.truth(&result)
                    });
                    it.terms.and(is_before, !is_after)
                });
                self.sequence(sorted)
            }
            _ => return None,
        })
    }
}
