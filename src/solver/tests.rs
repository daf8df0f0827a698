//! The embedded solver against plain arithmetic. The SMT processes are tested with the symbolic engine.

use super::*;
use num_integer::Integer;
use proptest::prelude::*;

const RANGE: std::ops::RangeInclusive<i64> = -5..=6;

/// Two operands from what has been built so far, an operation, and a constant.
type Instruction = (usize, usize, u8, i64);

fn build(terms: &mut Terms, mut ints: Vec<Int>, program: &[Instruction]) -> Int {
    for &(a, b, op, constant) in program {
        let (a, b, number) = (ints[a % ints.len()], ints[b % ints.len()], terms.number(constant));
        let (below, same) = (terms.less(a, number), terms.equal(a, b));
        ints.push(match op {
            0 => terms.add(a, b),
            1 => terms.linear([(a, constant.into()), (b, (-1).into())]),
            2 => terms.multiply(a, b),
            3 => terms.divide(a, b).0,
            4 => terms.divide(a, b).1,
            5 => terms.divide(a, number).0,
            6 => terms.either(below, a, b),
            7 => terms.bit(same),
            _ => terms.add(a, number),
        });
    }
    ints[ints.len() - 1]
}

fn run(mut values: Vec<i64>, program: &[Instruction]) -> i64 {
    for &(a, b, op, constant) in program {
        let (a, b) = (values[a % values.len()], values[b % values.len()]);
        values.push(match op {
            0 => a + b,
            1 => a * constant - b,
            2 => a * b,
            3 => Integer::div_floor(&a, &b.max(1)),
            4 => a.mod_floor(&b.max(1)),
            5 => Integer::div_floor(&a, &constant.max(1)),
            6 => {
                if a < constant {
                    a
                } else {
                    b
                }
            }
            7 => i64::from(a == b),
            _ => a + constant,
        });
    }
    values[values.len() - 1]
}

fn solve(terms: &Terms, lit: Lit) -> Option<Assignment> {
    Sat::new(terms.graph(), 200).check(&[lit], None, &|| false).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn circuits_compute_what_integers_do(
        program in prop::collection::vec((0..9usize, 0..9usize, 0..9u8, -4..9i64), 1..5),
        wanted in -3..4i64,
    ) {
        let mut terms = Terms::default();
        let [x, y] = [(); 2].map(|()| terms.unknown(Bounds::between(*RANGE.start(), *RANGE.end())));
        let (result, number) = (build(&mut terms, vec![x, y], &program), terms.number(wanted));
        let hits = terms.equal(result, number);
        let reaches = |x| RANGE.into_iter().any(|y| run(vec![x, y], &program) == wanted);
        let value = |solution: &mut Assignment, int| i64::try_from(solution.number(int)).unwrap();
        match solve(&terms, hits) {
            Some(mut found) => prop_assert_eq!(run(vec![value(&mut found, x), value(&mut found, y)], &program), wanted),
            None => prop_assert!(!RANGE.into_iter().any(reaches)),
        }

        let size = terms.size();
        let bound = terms.unknown(Bounds::between(*RANGE.start(), *RANGE.end()));
        let result = build(&mut terms, vec![x, bound], &program);
        let hits = terms.equal(result, number);
        let some = terms.exists(size, hits);
        match solve(&terms, !some) {
            Some(mut found) => prop_assert!(!reaches(value(&mut found, x))),
            None => prop_assert!(RANGE.into_iter().all(reaches)),
        }
    }

    #[test]
    fn rewriting_keeps_the_values_of_unbounded_terms(
        program in prop::collection::vec((0..9usize, 0..9usize, prop::sample::select(&[0, 1, 6, 6, 6, 7, 8][..]), -4..5i64), 1..7),
        values in prop::collection::vec(-3..4i64, 3),
    ) {
        let mut terms = Terms::default();
        let variables = [(); 3].map(|()| terms.unknown(Bounds::default()));
        let result = build(&mut terms, variables.into(), &program);
        let numbers = variables.iter().zip(&values).map(|(int, &value)| (int.0, value.into())).collect();
        prop_assert_eq!(Assignment::new(terms.graph(), [], numbers).number(result), run(values, &program).into());
    }

    #[test]
    fn counts_are_compared_exactly(truths in prop::collection::vec(any::<(bool, bool)>(), 1..12), bound in -6..8i64) {
        let mut terms = Terms::default();
        let flags: Vec<Lit> = truths.iter().map(|_| terms.flag()).collect();
        let factor = |is_added| if is_added { 1 } else { -1i64 };
        let parts: Vec<_> = flags.iter().zip(&truths).map(|(&flag, it)| (terms.bit(flag), factor(it.1).into())).collect();
        let (count, number) = (terms.linear(parts), terms.number(bound));
        let expected = truths.iter().filter(|it| it.0).map(|it| factor(it.1)).sum::<i64>() <= bound;
        let wrong = terms.less_eq(count, number).is(!expected);
        let query = terms.all(flags.iter().zip(&truths).map(|(flag, it)| flag.is(it.0)).chain([wrong]));
        prop_assert!(solve(&terms, query).is_none());
    }
}
