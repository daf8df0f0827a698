//! Random expressions of a given type.
//!
//! They are made from templates over a list of types. `$1` is an expression of type number 1, `$B` a Boolean and `$N`
//! a number. A backquote is a fresh name, of type number 0, which is in scope in holes written `?1`, `?B` and `?N`.
//! `;1` is the set of all values of type number 1.

use super::types::{FIELDS, Type, Type::*, record};
use fastrand::Rng;

/// The operators that templates use.
pub const PRELUDE: &str = r#"
Tags == {"ask", "grant", "done"}
Max(S) == CHOOSE a \in S : \A b \in S : b <= a
Least(S, default) == IF S = {} THEN default ELSE CHOOSE a \in S : TRUE
Get(f, key, default) == IF key \in DOMAIN f THEN f[key] ELSE default
Without(f, key) == [k \in DOMAIN f \ {key} |-> f[k]]
Range(f) == {f[k] : k \in DOMAIN f}
FromPairs(S) == [k \in {pair[1] : pair \in S} |-> (CHOOSE pair \in S : pair[1] = k)[2]]
Push(s, item) == IF Len(s) < 3 THEN Append(s, item) ELSE s
Pop(s) == IF s = <<>> THEN s ELSE Tail(s)
Call(Op(_), argument) == Op(argument)
Becomes(variable, value) == variable' = value
Both(a, b) == a /\ b
Quorums == {Q \in SUBSET Processes : 2 * Cardinality(Q) > Cardinality(Processes)}
RECURSIVE Total(_, _), Count(_, _), Reverse(_)
Total(f, S) == IF S = {} THEN 0 ELSE LET k == CHOOSE a \in S : TRUE IN f[k] + Total(f, S \ {k})
Count(S, last) == IF last \in S THEN 1 + Count(S \ {last}, last) ELSE Cardinality(S)
Reverse(s) == IF s = <<>> THEN s ELSE Append(Reverse(Tail(s)), Head(s))
Trap(n) == CASE n = 0 -> 1 \div n = 1 [] n = 1 -> Assert(FALSE, "trapped")
"#;

/// How a spec treats processes and colours.
#[derive(Clone, Copy, PartialEq)]
pub enum Bias {
    /// All alike, though it may fold over them.
    None,
    /// Alike up to a rotation of the processes.
    Ring,
    /// It may name them and choose among them.
    Any,
}

pub struct Writer {
    pub rng: Rng,
    pub bias: Bias,
    /// `self` and `hue` are always there: whoever uses an expression binds them.
    pub scope: Vec<(String, Type)>,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64, bias: Bias) -> Writer {
        let scope = vec![("self".into(), Process), ("hue".into(), Colour)];
        Writer { rng: Rng::with_seed(seed), bias, scope, names: 0 }
    }

    pub fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    pub fn with<T>(&mut self, name: &str, ty: &Type, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.push((name.into(), ty.clone()));
        let result = work(self);
        self.scope.pop();
        result
    }

    /// Fills in one of the templates.
    pub fn fill(&mut self, templates: &[&str], types: &[&Type], depth: u32) -> String {
        let (mut rest, name, mut text) = (self.one_of(templates).chars(), self.fresh(), String::new());
        while let Some(mark) = rest.next() {
            let mut ty = || match rest.next() {
                Some('B') => &Bool,
                Some('N') => &Number,
                digit => types[digit.and_then(|digit| digit.to_digit(10)).expect("a type's number") as usize],
            };
            text += &match mark {
                '`' => name.clone(),
                ';' => ty().universe(),
                '$' => self.expression(ty(), depth),
                '?' => self.with(&name, types[0], |this| this.expression(ty(), depth)),
                _ => mark.into(),
            };
        }
        format!("({text})")
    }

    /// The names in scope, and their parts.
    fn places(&mut self) -> Vec<(String, Type)> {
        let (mut places, mut at) = (self.scope.clone(), 0);
        while let Some((text, ty)) = places.get(at).cloned() {
            match ty {
                Record(fields) => places.extend(FIELDS.iter().map(|name| format!("{text}.{name}")).zip(fields)),
                Function(key, value) => places.push((format!("{text}[{}]", self.constant(&key)), *value)),
                _ => {}
            }
            at += 1;
        }
        places
    }

    /// The latest names are the likeliest.
    pub fn place(&mut self, fits: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let mut places = self.places();
        places.retain(|(_, ty)| fits(ty));
        let latest = self.scope.last()?.0.clone();
        if self.rng.bool() && places.iter().any(|(text, _)| text.starts_with(&latest)) {
            places.retain(|(text, _)| text.starts_with(&latest));
        }
        (!places.is_empty()).then(|| self.one_of(&places))
    }

    /// A set that the state holds, or a small constant one, and the type of its members.
    pub fn domain(&mut self, depth: u32) -> (String, Type) {
        let place = self.place(|ty| matches!(ty, Set(_) | Map(..) | Sequence(_))).filter(|_| !self.one_in(4));
        match place {
            Some((text, Set(member))) if self.one_in(5) => {
                (self.fill(&[&format!("{{` \\in {text} : ?B}}")], &[&member], depth), *member)
            }
            Some((text, Set(member))) => (text, *member),
            Some((text, Map(key, _))) => (format!("(DOMAIN {text})"), *key),
            Some((text, Sequence(item))) => (format!("Range({text})"), *item),
            _ => {
                let ty = Type::scalar(&mut self.rng);
                (if self.one_in(4) { self.expression(&ty.set(), depth) } else { ty.universe() }, ty)
            }
        }
    }

    /// A value that reads no variable.
    pub fn constant(&mut self, ty: &Type) -> String {
        let is_bound = |(name, bound): &&(String, Type)| bound == ty && !name.starts_with('v');
        let bound: Vec<String> = self.scope.iter().filter(is_bound).map(|(name, _)| name.clone()).collect();
        match ty {
            Process if self.bias == Bias::Any && self.one_in(5) => self.one_of(&["p1", "p2"]).into(),
            Process if self.bias == Bias::Ring && self.one_in(3) => format!("After[{}]", self.one_of(&bound)),
            Process | Colour => self.one_of(&bound),
            _ if !bound.is_empty() && self.rng.bool() => self.one_of(&bound),
            Bool => self.one_of(&["TRUE", "FALSE"]).into(),
            Number => self.rng.u8(..3).to_string(),
            Tag => self.one_of(&["\"ask\"", "\"grant\"", "\"done\""]).into(),
            Set(member) if self.one_in(4) => format!("{{{}}}", self.constant(member)),
            Set(_) => "{}".into(),
            Sequence(item) if self.one_in(3) => format!("<<{}>>", self.constant(item)),
            Map(key, value) if self.one_in(3) => format!("({} :> {})", self.constant(key), self.constant(value)),
            Sequence(_) | Map(..) => "<<>>".into(),
            Maybe(value) if self.rng.bool() => self.constant(value),
            Maybe(_) => "Nil".into(),
            Function(key, value) => format!("[{} \\in {} |-> {}]", self.fresh(), key.universe(), self.constant(value)),
            Record(fields) => record(fields.iter().map(|field| self.constant(field)), "|->"),
        }
    }

    /// A constant set of a few values, and how many that is at most.
    pub fn sample(&mut self, ty: &Type) -> (String, u32) {
        let mut some = |ty: &Type, count: usize| (0..count).map(|_| self.constant(ty)).collect::<Vec<_>>().join(", ");
        match ty {
            _ if ty.is_scalar() => (ty.universe(), 3),
            Set(member) if member.is_scalar() => (ty.universe(), 8),
            Set(member) => (format!("(SUBSET {{{}}})", some(member, 4)), 16),
            Function(key, value) if value.is_scalar() => (ty.universe(), if **key == Colour { 9 } else { 27 }),
            Function(key, value) => (format!("[{} -> {{{}}}]", key.universe(), some(value, 2)), 8),
            _ => (format!("{{{}}}", some(ty, 5)), 5),
        }
    }

    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| *ty == Bool || !self.one_in(3)) else {
            return match (self.place(|found| found == ty), ty) {
                (Some((text, _)), _) if *ty != Bool && !self.one_in(4) => text,
                (_, Bool) => self.test(0),
                (_, Record(fields)) => record(fields.iter().map(|field| self.expression(field, 0)), "|->"),
                _ => self.constant(ty),
            };
        };
        if self.one_in(4) { self.generic(ty, depth) } else { self.specific(ty, depth) }
    }

    /// The forms that every type has.
    fn generic(&mut self, ty: &Type, depth: u32) -> String {
        let holds_it =
            |found: &Type| matches!(found, Set(part) | Sequence(part) | Maybe(part) | Map(_, part) if **part == *ty);
        let may_choose = self.bias == Bias::Any || ty.is_rigid();
        match self.place(holds_it).filter(|_| !self.one_in(3)) {
            Some((s, Set(_))) if may_choose => {
                self.fill(&[&format!("Least({s}, $0)"), &format!("Least({{` \\in {s} : ?B}}, $0)")], &[ty], depth)
            }
            Some((s, Sequence(_))) => {
                let item = self.one_of(&[format!("Head({s})"), format!("{s}[Len({s})]")]);
                self.fill(&[&format!("IF Len({s}) > 0 THEN {item} ELSE $0")], &[ty], depth)
            }
            Some((s, Maybe(_))) => self.fill(&[&format!("IF {s} = Nil THEN $0 ELSE {s}")], &[ty], depth),
            Some((s, Map(key, _))) => self.fill(&[&format!("Get({s}, $0, $1)")], &[&key, ty], depth),
            _ if may_choose && ty.is_scalar() && self.one_in(3) => {
                self.fill(&["Least({` \\in ;0 : ?B}, $0)"], &[ty], depth)
            }
            _ => {
                let (_, other) = self.place(|_| true).expect("the scope is never empty");
                let key = Type::scalar(&mut self.rng);
                let templates = [
                    "IF $B THEN $1 ELSE $1",
                    "IF $B THEN $1 ELSE $1",
                    "CASE $B -> $1 [] $B -> $1 [] OTHER -> $1",
                    "LET ` == $0 IN ?1",
                    "LET ` == $0 IN IF ?B THEN ?1 ELSE ?1",
                    "Call(LAMBDA ` : ?1, $0)",
                    "<<$1, $0>>[1]",
                ];
                match self.one_in(6) {
                    true => self.fill(&["[` \\in ;0 |-> ?1][$0]"], &[&key, ty], depth),
                    false => self.fill(&templates, &[&other, ty], depth),
                }
            }
        }
    }

    fn specific(&mut self, ty: &Type, depth: u32) -> String {
        match ty {
            Bool => self.formula(depth),
            Number => {
                let (s, member) = self.domain(depth);
                let templates = [
                    "($N + $N) % 3",
                    &format!("Cardinality({s}) % 3"),
                    &format!("Cardinality({{` \\in {s} : ?B}}) % 3"),
                    &format!("Max({{0}} \\cup {{?N : ` \\in {s}}})"),
                    &format!("Total([` \\in {s} |-> ?N], {s}) % 3"),
                    "Total([`i \\in Nat |-> `i + $N], {$N, $N}) % 3",
                    &format!("Count({s}, $0) % 3"),
                    "LET `[`i \\in 0..2] == IF `i = 0 THEN $N ELSE (`[`i - 1] + $N) % 3 IN `[$N]",
                ];
                self.fill(&templates, &[&member], depth)
            }
            Set(member) if self.one_in(4) => {
                let (s, from) = self.domain(depth);
                self.fill(
                    &[&format!("{{?1 : ` \\in {s}}}"), &format!("UNION {{?2 : ` \\in {s}}}")],
                    &[&from, member, ty],
                    depth,
                )
            }
            Function(key, value) if self.rng.bool() => self.fill(&["[` \\in ;0 |-> ?1]"], &[key, value], depth),
            Tag | Process | Colour => self.expression(ty, 0),
            Record(fields) if self.rng.bool() => {
                record(fields.iter().map(|field| self.expression(field, depth)), "|->")
            }
            _ => {
                let old = self.expression(ty, depth);
                self.update(&old, ty, depth)
            }
        }
    }

    /// A comparison with a part of the state.
    fn test(&mut self, depth: u32) -> String {
        let (s, ty) = self.place(|_| true).expect("the scope is never empty");
        let (templates, part): (&[&str], &Type) = match &ty {
            Bool => (&["_", "~_"], &ty),
            Number => (&["_ < $N", "_ >= $N", "_ = $N", "_ # 0", "_ \\in {$N, 1}"], &ty),
            Set(member) => (&["$0 \\in _", "$0 \\notin _", "_ = {}", "_ \\subseteq $1", "Cardinality(_) < 2"], member),
            Sequence(item) => (&["Len(_) > $N", "_ # <<>>", "$0 \\in Range(_)"], item),
            Map(key, _) => (&["$0 \\in DOMAIN _", "$0 \\notin DOMAIN _", "DOMAIN _ = {}", "_ # $1"], key),
            Maybe(_) => (&["_ = Nil", "_ # Nil", "_ = $1"], &ty),
            _ => (&["_ = $0", "_ # $0"], &ty),
        };
        let template = self.one_of(templates).replace('_', &s);
        self.fill(&[&template], &[part, &ty], depth)
    }

    /// For a member `name` of a set of records: the test of a field that usually comes first.
    pub fn leading_test(&mut self, name: &str, ty: &Type) -> String {
        let Record(fields) = ty else { return "TRUE".into() };
        let tests: Vec<_> = (0..self.rng.usize(1..=fields.len()))
            .map(|at| format!("{name}.{} = {}", FIELDS[at], self.expression(&fields[at], 0)))
            .collect();
        format!("({})", tests.join(" /\\ "))
    }

    pub fn formula(&mut self, depth: u32) -> String {
        match self.rng.u8(..8) {
            0 | 1 => self.test(depth),
            2 | 3 => self.fill(&["$B /\\ $B", "$B \\/ $B", "$B => $B", "~$B", "$B <=> $B"], &[], depth),
            4 if self.one_in(3) => self.fill(&["\\E `q \\in Quorums : \\A ` \\in `q : ?B"], &[&Process], depth),
            _ => {
                let (s, member) = self.domain(depth);
                let first = self.leading_test("`", &member);
                let templates = [
                    &*format!("\\E ` \\in {s} : {first} /\\ ?B"),
                    &format!("\\A ` \\in {s} : {first} => ?B"),
                    &format!("~\\E ` \\in {s} : {first}"),
                    &format!("\\A ` \\in {s} : ?B"),
                    &format!("\\A `, `b \\in {s} : ` = `b \\/ ?B"),
                    &format!("{{` \\in {s} : {first} /\\ ?B}} = {{}}"),
                ];
                self.fill(&templates, &[&member], depth)
            }
        }
    }

    /// A value that is mostly a small change to `old`.
    pub fn update(&mut self, old: &str, ty: &Type, depth: u32) -> String {
        let (templates, types): (&[&str], Vec<&Type>) = match ty {
            Bool => (&["~_", "$B"], vec![]),
            Number => (&["(_ + 1) % 3", "$N"], vec![]),
            Set(member) => (
                &[
                    "_ \\cup {$0}",
                    "_ \\cup {$0}",
                    "_ \\cup {$0}",
                    "_ \\ {$0}",
                    "(_ \\ {$0}) \\cup {$0}",
                    "_ \\cup $1",
                    "_ \\cap $1",
                    "_ \\ $1",
                    "{` \\in _ : ?B}",
                ],
                vec![member, ty],
            ),
            Sequence(item) => (
                &[
                    "Push(_, $0)",
                    "Push(_, $0)",
                    "Push(_, $0)",
                    "Pop(_)",
                    "Reverse(_)",
                    "SelectSeq(_, LAMBDA ` : ?B)",
                    "SubSeq(<<$0>> \\o _, 1, Max({1, Len(_)}))",
                ],
                vec![item],
            ),
            Maybe(value) => (&["Nil", "$0", "$0"], vec![value]),
            Map(key, value) => {
                let changed = self.update("@", value, depth);
                let templates = [
                    &*format!(
                        "LET ` == $0 IN IF ` \\in DOMAIN {old} THEN [{old} EXCEPT ![`] = {changed}] ELSE {old} @@ (` :> $1)"
                    ),
                    &format!("($0 :> $1) @@ {old}"),
                    &format!("[{old} EXCEPT ![$0] = {changed}]"),
                    &format!("Without({old}, $0)"),
                ];
                return self.fill(&templates, &[key, value], depth);
            }
            Function(key, value) if self.one_in(3) => (
                &[
                    "[` \\in ;0 |-> IF ?B THEN ?1 ELSE _[`]]",
                    "[` \\in ;0 |-> IF ` # $0 THEN _[`] ELSE ?1]",
                    "[` \\in DOMAIN _ |-> CASE ` = $0 -> _[$0] [] ?B -> _[`] [] OTHER -> ?1]",
                ],
                vec![key, value],
            ),
            Function(..) | Record(_) => {
                let clauses: Vec<_> = (0..self.one_of(&[1, 1, 1, 2])).map(|_| self.clause(ty, depth)).collect();
                return format!("[{old} EXCEPT !{}]", clauses.join(", !"));
            }
            Tag | Process | Colour => return self.expression(ty, depth),
        };
        let template = self.one_of(templates).replace('_', old);
        self.fill(&[&template], &types, depth)
    }

    /// What follows the `!` of an EXCEPT.
    fn clause(&mut self, ty: &Type, depth: u32) -> String {
        let (step, part) = match ty {
            Function(key, value) => (format!("[{}]", self.expression(key, 0)), &**value),
            Record(fields) => {
                let at = self.rng.usize(..fields.len());
                (format!(".{}", FIELDS[at]), &fields[at])
            }
            _ => unreachable!("only functions and records have clauses"),
        };
        match part {
            Function(..) | Record(_) if !self.one_in(3) => step + &self.clause(part, depth),
            _ => format!("{step} = {}", self.update("@", part, depth)),
        }
    }
}
