//! Views and patches, as values.
//!
//! A view's first item tells its shape. Then comes the cell of a leaf, the number of a collection, or the domain of a
//! fixed function followed by a view for each key. A patch's entry is `NONE` for a key that it removes, and `TRUE` for
//! a member that it adds to a set.

use crate::value::set::Items;
use crate::value::{Form, Value};

pub(super) const LEAF: Value = Value::index(0);
pub(super) const FIXED: Value = Value::index(1);
pub(super) const SET: Value = Value::index(2);
pub(super) const MAP: Value = Value::index(3);

#[inline(always)]
pub fn is_view(value: Value) -> bool {
    value.is_lazy() && value.form() >= Form::View
}

/// The view beneath any patches.
#[inline]
pub(super) fn root(mut view: Value) -> Value {
    while !view.is(Form::View) {
        view = view.items()[0];
    }
    view
}

#[inline]
pub(super) fn shape(view: Value) -> Value {
    root(view).items()[0]
}

/// The cell or collection of a view without patches.
#[inline]
pub(super) fn number(view: Value) -> u32 {
    (view.items()[1].bits() >> 1) as u32
}

/// Does a view stand for a set?
#[inline]
pub fn is_set(view: Value) -> bool {
    view.is(Form::Keys) || shape(view) == SET
}

/// Does a view stand for a function with a fixed domain?
pub fn is_fixed(view: Value) -> bool {
    shape(view) == FIXED
}

/// Is it a view of a collection?
#[inline]
pub fn is_sparse(value: Value) -> bool {
    is_view(value) && shape(value) != FIXED
}

#[inline]
pub fn patch(view: Value, key: Value, entry: Value) -> Value {
    Value::object(Form::Patch, &[view, key, entry])
}

/// Keys and entries, the latest first.
pub(super) fn patches(view: Value) -> impl Iterator<Item = (Value, Value)> {
    let layers = std::iter::successors(Some(view), |layer| layer.items().first().copied());
    layers.take_while(|layer| layer.is(Form::Patch)).map(|layer| (layer.items()[1], layer.items()[2]))
}

/// If two values are versions of one view: the only keys at which they can differ.
pub fn patched_keys(left: Value, right: Value) -> Option<Items> {
    let is_version = |value: Value| value.is(Form::View) || value.is(Form::Patch);
    let are_versions = is_version(left) && is_version(right) && root(left) == root(right);
    are_versions.then(|| patches(left).chain(patches(right)).map(|(key, _)| key).collect())
}
