//! Apalache's `Gen`: any value of a type. It is the one place where this engine needs types.

use super::{Encoder, Role};
use crate::ir::Expr;
use crate::solver::{Bounds, Lit};
use crate::symbolic::cell::{Cell, Guarded};
use crate::types::{self, Type};

/// The most scalars in one generated value.
const MOST_LEAVES: f64 = 100_000.0;

fn leaves(shape: &Type, width: f64) -> f64 {
    match shape {
        Type::Set(item) | Type::Seq(item) => width * leaves(item, width),
        Type::Function(key, image) => width * (leaves(key, width) + leaves(image, width)),
        Type::Tuple(row) | Type::Record(row) | Type::Variant(row) => {
            row.fields.iter().map(|it| leaves(&it.1, width)).sum()
        }
        _ => 1.0,
    }
}

impl Encoder<'_> {
    pub(super) fn generate(&mut self, expr: &Expr, width: &Cell) -> Cell {
        let typing = self.typing.clone();
        let shape = typing.get_or_init(|| types::infer(self.model)).generated(expr).unwrap_or(&Type::Variable(0));
        let Some(width) = width.known().and_then(|width| usize::try_from(width.as_int()?).ok()) else {
            return self.refuse("Gen of a width that is not a constant natural number");
        };
        if leaves(shape, width as f64) > MOST_LEAVES {
            return self.refuse("Gen of so large a value");
        }
        self.draws += 1;
        let cell = self.any_value(shape, width);
        self.witness(expr, Role::Result, (Lit::TRUE, &cell));
        cell
    }

    /// Up to `width` values, none present without the one before.
    fn any_items(&mut self, shape: &Type, width: usize) -> Vec<Guarded> {
        let mut is_present = Lit::TRUE;
        let item = |_| {
            let goes_on = self.terms.flag();
            is_present = self.terms.and(is_present, goes_on);
            (is_present, self.any_value(shape, width))
        };
        (0..width).map(item).collect()
    }

    /// One that the specification names, one made up before, or a new one. Any other would behave like the new one.
    fn any_text(&mut self, sort: Option<&str>) -> Cell {
        let suffix = sort.map_or(String::new(), |sort| format!("_OF_{sort}"));
        let fits = |text: &&str| if sort.is_some() { text.ends_with(&suffix) } else { !text.contains("_OF_") };
        self.invented.push(format!("fresh{}{suffix}", self.invented.len() + 1));
        let named = crate::symbolic::rewrite::strings(self.model);
        let texts = named.iter().chain(&self.invented).map(String::as_str).filter(fits);
        let model_values = self.model.model_values.iter().filter(|_| sort.is_some());
        let model_values = model_values.map(|name| Cell::Known(self.runtime.heap.model_value(name)));
        let options = texts.map(|text| self.string(text)).chain(model_values).map(|cell| (Lit::TRUE, cell)).collect();
        self.pick_among(options).1
    }

    fn any_value(&mut self, shape: &Type, width: usize) -> Cell {
        match shape {
            Type::Bool => Cell::Bool(self.terms.flag()),
            Type::Int => Cell::Int(self.terms.unknown(Bounds::default())),
            Type::Str => self.any_text(None),
            Type::Named(sort) if &**sort == "UNIT" => self.string("U_OF_UNIT"),
            Type::Named(sort) => self.any_text(Some(sort)),
            Type::Set(member) => {
                let members = self.any_items(member, width);
                self.set(members)
            }
            Type::Seq(item) => {
                let items = self.any_items(item, width);
                self.sequence(items)
            }
            Type::Function(key, image) => {
                let domain = self.any_value(&Type::Set(key.clone()), width);
                self.function_on(&domain, |it, _| it.any_value(image, width))
            }
            Type::Tuple(row) if row.rest.is_none() => {
                let items: Vec<_> =
                    row.fields.iter().map(|(_, item)| (Lit::TRUE, self.any_value(item, width))).collect();
                self.sequence(items)
            }
            Type::Record(row) => {
                let pairs =
                    row.fields.iter().map(|(name, field)| (self.string(name), self.any_value(field, width))).collect();
                self.record(pairs)
            }
            Type::Variant(row) => {
                let option = |(tag, payload): &(types::Label, Type)| {
                    let pair = (self.string(tag), self.any_value(payload, width));
                    (Lit::TRUE, self.record(vec![pair]))
                };
                let options = row.fields.iter().map(option).collect();
                self.pick_among(options).1
            }
            _ => self.refuse("Gen of a value whose type is not known; give the variable or constant a @type"),
        }
    }
}
