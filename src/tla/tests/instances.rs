use super::{lowered, refuses, request};
use crate::tla::load;

const COUNTER: (&str, &str) = ("Counter", "CONSTANT Max  VARIABLE n  Step == n' = Max  Can == ENABLED Step");

#[test]
fn substituted_variables_are_mapped() {
    let request = request("VARIABLE x  I == INSTANCE Counter WITH n <- x, Max <- {1}", "", &[COUNTER]);
    let wanted = "Can; Can == Enabled(0)(Step); Step == Equal(Prime(Mapped0(x)), Max); Max == SetOf(1)";
    assert_eq!(lowered("I!Can", Some(&request)), wanted);
}

#[test]
fn parameters_of_instances_come_first() {
    let middle = ("Middle", "VARIABLE y  J(Max) == INSTANCE Counter WITH n <- y  Go(k) == J(k)!Step");
    let request = request("VARIABLE x  I(i) == INSTANCE Middle WITH y <- x[i]", "", &[COUNTER, middle]);
    let wanted = "Go(1, 2); Go(i, k) == Step(i, k); Step(i, Max) == Equal(Prime(Mapped1(Mapped0(y(i)))), Max); y(i) == Apply(x, i)";
    assert_eq!(lowered("I(1)!Go(2)", Some(&request)), wanted);
}

#[test]
fn an_instance_in_a_let_sees_the_locals_around_it() {
    let request = request(r"VARIABLE n  A == \E Max \in {} : LET I == INSTANCE Counter IN I!Step", "", &[COUNTER]);
    assert_eq!(
        lowered("A", Some(&request)),
        "A; A == Exists(Max)(SetOf, Let(Step == Equal(Prime(Mapped0(n)), Max))(Step))"
    );
}

#[test]
fn an_inner_module_shares_the_names_around_it() {
    let request = request(
        "VARIABLE x  Out == x\n---- MODULE In ---- CONSTANT c  D == <<c, Out>> ====\nINSTANCE In WITH c <- 1",
        "",
        &[],
    );
    assert_eq!(lowered("D", Some(&request)), "D; D == Tuple(c, Out); c == 1; Out == x");
}

#[test]
fn substitutions_must_be_complete() {
    refuses(&request("VARIABLE n  INSTANCE Counter", "", &[COUNTER]), "nothing stands for `Max` of Counter");
    refuses(&request("VARIABLE n  INSTANCE Counter WITH Mx <- 1", "", &[COUNTER]), "`Mx` is no constant or variable");
}

#[test]
fn diamonds_do_not_multiply() {
    let layer = |n: usize| {
        let below = n + 1;
        [
            (format!("M{n}"), format!("EXTENDS A{n}, B{n}  I{n} == INSTANCE M{below}  J{n} == INSTANCE M{below}")),
            (format!("A{n}"), format!("EXTENDS M{below}")),
            (format!("B{n}"), format!("EXTENDS M{below}")),
        ]
    };
    let texts: Vec<_> = (0..40).flat_map(layer).chain([("M40".into(), "CONSTANT c  ASSUME c".into())]).collect();
    let others: Vec<_> = texts.iter().map(|(name, body)| (name.as_str(), body.as_str())).collect();
    assert_eq!(load(&request("EXTENDS M0", "CONSTANT c = TRUE", &others)).unwrap().model.assumptions.len(), 1);
}

#[test]
fn only_extended_assumptions_are_checked() {
    let others = [("Base", "ASSUME First == TRUE  AXIOM FALSE"), ("Other", "ASSUME FALSE")];
    let loaded = load(&request("EXTENDS Base  I == INSTANCE Other  ASSUME Second == TRUE", "", &others)).unwrap();
    assert_eq!(loaded.model.assumptions.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["First", "Second"]);
    assert!(loaded.warnings[0].message.contains("assumptions of module Other are not checked"));
}
