use super::*;
use hashbrown::HashMap;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn record(fields: &[(&str, Type)], rest: Option<u32>) -> Type {
    Type::Record(Row::named(fields.iter().map(|(label, field)| ((*label).into(), field.clone())).collect(), rest))
}

/// The texts of both types after an attempt to unify them.
fn unified(left: &Type, right: &Type) -> (Result<(), Mismatch>, Vec<String>) {
    let (mut unifier, mut variables) = (Unifier::default(), HashMap::new());
    let terms = [left, right].map(|given| unifier.import(given, &mut variables));
    let result = unifier.unify(terms[0], terms[1]);
    (result, Type::texts(&terms.map(|term| unifier.resolve(term))))
}

#[test]
fn open_rows_gain_each_others_fields() {
    let (result, texts) = unified(&record(&[("x", Type::Int)], Some(0)), &record(&[("y", Type::Str)], Some(1)));
    assert_eq!((result, texts), (Ok(()), vec!["{ x: Int, y: Str, a }".to_owned(); 2]));
}

#[test]
fn a_closed_row_gains_nothing() {
    let (result, _) = unified(&record(&[("x", Type::Int)], None), &record(&[("y", Type::Str)], Some(1)));
    assert_eq!(result, Err(Mismatch::Missing("y".into())));
}

#[test]
fn no_type_contains_itself() {
    assert_eq!(unified(&Type::Variable(0), &Type::Set(Type::Variable(0).into())).0, Err(Mismatch::Infinite));
    let (result, _) = unified(&record(&[("x", Type::Int)], Some(0)), &record(&[("y", Type::Int)], Some(0)));
    assert_eq!(result, Err(Mismatch::Infinite));
}

#[test]
fn only_a_definitions_own_variables_are_generic() {
    let mut unifier = Unifier::default();
    let outer = unifier.fresh();
    unifier.enter();
    let (own, captured) = (unifier.fresh(), unifier.fresh());
    let set = unifier.build(Head::Set, [captured]);
    unifier.unify(outer, set).unwrap();
    let term = unifier.operator([own], captured);
    unifier.leave();
    let scheme = unifier.generalise(term);
    let uses = [(); 2].map(|()| unifier.instantiate(&scheme));
    assert_eq!(Type::texts(&uses.map(|term| unifier.resolve(term))), ["(a) => b", "(c) => b"]);
}

#[test]
fn a_type_that_keeps_doubling_exhausts_the_unifier() {
    let mut unifier = Unifier::default();
    let param = unifier.fresh();
    let mut result = unifier.tuple([param, param]);
    for _ in 0..64 {
        result = unifier.substitute(result, &mut HashMap::from([(param, result)]));
    }
    assert!(unifier.is_exhausted());
}

fn any_type() -> impl Strategy<Value = Type> {
    let leaf = prop_oneof![Just(Type::Int), (0..4u32).prop_map(Type::Variable)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let fields = prop::collection::btree_map(prop::sample::select(vec!["x", "y", "z"]), inner.clone(), 0..3);
        let row = (fields, prop::option::of(0..2u32)).prop_map(|(fields, rest)| {
            // A row's variable goes with one set of labels.
            let labels: u32 = fields.keys().map(|label| 1 << (label.as_bytes()[0] - b'x')).sum();
            record(&Vec::from_iter(fields), rest.map(|rest| 8 * (rest + 1) + labels))
        });
        prop_oneof![row, (inner.clone(), inner).prop_map(|(key, value)| Type::Function(key.into(), value.into()))]
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn unifying_makes_equal_or_changes_nothing(left in any_type(), right in any_type()) {
        let (result, texts) = unified(&left, &right);
        prop_assert_eq!(result.is_ok(), unified(&right, &left).0.is_ok());
        match result {
            Ok(()) => prop_assert_eq!(&texts[0], &texts[1]),
            Err(_) => prop_assert_eq!(texts, Type::texts([&left, &right])),
        }
    }
}
