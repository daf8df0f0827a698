//! Small well-typed specifications, drawn from a grammar that reaches every kind of value.

use kripke::eval::Dice;

/// For each sort: its letter, its atoms, and its productions. `$X` is an expression of sort `X`, and `#` a new name,
/// which `$x` may use as an integer.
const GRAMMAR: &[(char, &[&str], &[&str])] = &[
    (
        'I',
        &["n", "n", "f[1]", "r.count", "0", "1", "2", "-1", "w"],
        &[
            "$I + $I",
            "$I - $I",
            "$I * $I",
            "$I % 3",
            "$I \\div 2",
            "$I \\div -2",
            "(($I % 3) + 1) ^ 2",
            "f[($I % 2) + 1]",
            "Cardinality($S)",
            "Len($Q)",
            "Cardinality($M)",
            "Cardinality(DOMAIN $P)",
            "IF $B THEN $I ELSE $I",
            "Total($S)",
            "CHOOSE # \\in $S \\cup {5} : # = 5 \\/ $b",
            "CASE $B -> $I [] $B -> $I [] OTHER -> $I",
            "LET # == $I IN $i + #",
            "ApaFoldSet(LAMBDA #s, # : #s + $i, 0, $S)",
            "FoldLeft(LAMBDA #s, # : 2 * #s - #, $I, $Q)",
            "Max($S \\cup {0})",
            "CopiesIn($I, $G)",
            "SelectInSeq($Q, LAMBDA # : $b)",
            "Weight[$S \\cap (0..2)]",
            "BagCardinality($G)",
            "(CHOOSE #m \\in $M \\cup {[kind |-> \"get\", key |-> $I]} : TRUE).key",
            "Head($Q \\o <<$I>>)",
            "Last(<<$I>> \\o $Q)",
        ],
    ),
    (
        'B',
        &["flag", "n < 2", "s = {}", "owner = None", "q # <<>>", "TRUE"],
        &[
            "$B /\\ $B",
            "$B \\/ $B",
            "~$B",
            "$B => $B",
            "$B <=> $B",
            "$I = $I",
            "$I < $I",
            "$I >= $I",
            "$I \\in $S",
            "$S = $S",
            "$S \\subseteq $S",
            "$Q = $Q",
            "$P = $P",
            "$R \\in $M",
            "$M \\subseteq $M",
            "$O = $O",
            "\\E # \\in $S : $b",
            "\\A # \\in $S : $b",
            "$Q \\in Seq($S)",
            "$P \\in [$S -> Int]",
            "$S \\in SUBSET (0..2)",
            "IsPrefix($Q, $Q)",
            "\\E #t \\in SUBSET ($S \\cap (0..3)) : Cardinality(#t) = $I",
            "$R \\in [kind : {\"get\"}, key : Nat]",
            "IsInjective($Q)",
            "\\E #m \\in $M : #m.kind = \"put\" /\\ #m.data = $Q",
            "$G \\sqsubseteq $G",
            "IsSuffix($Q, $Q)",
            "{$S, $S} = {$S}",
        ],
    ),
    (
        'S',
        &["s", "s", "{}", "{1, 2}", "{n}", "DOMAIN q"],
        &[
            "$S \\cup $S",
            "$S \\cap $S",
            "$S \\ $S",
            "{$I, $I}",
            "($I % 3)..($I % 4)",
            "{# \\in $S : $b}",
            "{$i : # \\in $S}",
            "DOMAIN $P",
            "UNION {$S, $S}",
            "IF $B THEN $S ELSE $S",
            "{#m.key : #m \\in $M}",
            "Range($Q)",
            "BagToSet($G)",
            "CHOOSE #t \\in {$S \\cap (0..3), $S \\cap (0..3)} : TRUE",
            "{#p[1] + #p[2] : #p \\in $S \\X {0, 1}}",
        ],
    ),
    (
        'Q',
        &["q", "q", "<<>>", "<<n, 1>>"],
        &[
            "Append($Q, $I)",
            "$Q \\o $Q",
            "Tail(<<$I>> \\o $Q)",
            "SelectSeq($Q, LAMBDA # : $b)",
            "IF $B THEN $Q ELSE $Q",
            "[$Q EXCEPT ![$I] = @ + 1]",
            "Reverse($Q)",
            "SetToSeq($S)",
            "SortSeq($Q, LAMBDA #a, #b : #a > #b)",
            "SubSeq($Q \\o <<1, 2>>, 1 + ($I % 2), $I % 3)",
            "[# \\in 1..($I % 3) |-> $i]",
        ],
    ),
    (
        'P',
        &["p", "p", "f", "<<>>"],
        &["[# \\in $S |-> $i]", "($I :> $I) @@ $P", "[$P EXCEPT ![$I] = $I]", "IF $B THEN $P ELSE $P"],
    ),
    ('G', &["bag", "EmptyBag"], &["SetToBag($S)", "$G (+) $G", "$G (-) $G"]),
    (
        'R',
        &["[kind |-> \"get\", key |-> n]"],
        &[
            "[kind |-> \"get\", key |-> $I]",
            "[kind |-> \"put\", key |-> $I, data |-> $Q]",
            "IF $B THEN $R ELSE $R",
            "[$R EXCEPT !.key = $I]",
        ],
    ),
    (
        'M',
        &["mail", "mail", "{}"],
        &["$M \\cup {$R}", "$M \\ {$R}", "{#m \\in $M : #m.key # $I}", "[kind : {\"get\"}, key : $S]"],
    ),
    ('O', &["owner", "None", "Alice"], &["IF $B THEN $O ELSE $O", "CHOOSE #o \\in {Alice, None} : #o # $O"]),
    (
        'U',
        &["flag"],
        &["q[$I] = 0", "Head($Q) > 0", "6 \\div $I > 0", "$P[$I] > 0", "$R.data = <<>>", "(CHOOSE # \\in $S : $b) > 0"],
    ),
];

/// Each variable, with the ways to give it a value.
const VARIABLES: &[(&str, &[&str])] = &[
    ("n", &["n' = $I % 7", "n' \\in $S", "n' = n + 1"]),
    ("w", &["w' = $I * 1000003", "w' = w - $I"]),
    ("flag", &["flag' = $B", "flag' \\in BOOLEAN"]),
    ("s", &["s' = $S", "s' \\in SUBSET ($S \\cap (0..1))"]),
    ("q", &["q' = $Q", "q' = Append(q, $I)"]),
    ("f", &["f' = [f EXCEPT ![1] = $I, ![2] = @ + 1]", "f' \\in [1..2 -> {$I, 0}]"]),
    ("p", &["p' = $P"]),
    ("bag", &["bag' = $G"]),
    ("r", &["r' = [r EXCEPT !.count = $I, !.seen = @ \\cup $S]"]),
    ("mail", &["mail' = $M", "mail' = mail \\cup {$R}"]),
    ("owner", &["owner' = $O"]),
];

const PRELUDE: &str = r#"EXTENDS Integers, Sequences, FiniteSets, TLC, Bags, SequencesExt, Apalache
CONSTANTS Alice, None
VARIABLES n, w, flag, s, q, f, p, bag, r, mail, owner
vars == <<n, w, flag, s, q, f, p, bag, r, mail, owner>>
RECURSIVE Total(_)
Total(S) == IF S = {} THEN 0 ELSE LET x == CHOOSE x \in S : TRUE IN x + Total(S \ {x})
Weight[S \in SUBSET (0..2)] == IF S = {} THEN 1 ELSE 2 * Weight[S \ {CHOOSE x \in S : TRUE}]
Init == /\ n \in 0..1 /\ w \in {k * k * 1001 : k \in 1..70} /\ w < 5000 /\ flag = FALSE /\ s \in {{}, {0, 2}} /\ q = <<>>
        /\ f = <<0, 1>> /\ p = (2 :> 1) /\ bag = EmptyBag /\ r = [count |-> 0, seen |-> {}] /\ mail = {} /\ owner = None
"#;

struct Writer {
    dice: Dice,
    names: usize,
}

impl Writer {
    fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.dice.below(options.len())]
    }

    fn expression(&mut self, sort: char, depth: usize, bound: &[String]) -> String {
        let &(_, atoms, productions) = GRAMMAR.iter().find(|rule| rule.0 == sort).expect("a sort");
        match self.dice.below(4) {
            0 | 1 if sort == 'I' && depth == 0 && !bound.is_empty() => bound[self.dice.below(bound.len())].clone(),
            roll if depth == 0 || roll == 0 => format!("({})", self.one_of(atoms)),
            _ => {
                let production = self.one_of(productions);
                format!("({})", self.fill(production, depth - 1, bound))
            }
        }
    }

    fn fill(&mut self, template: &str, depth: usize, bound: &[String]) -> String {
        self.names += 1;
        let name = format!("x{}", self.names);
        // Between spaces and before an operand, `#` is "differs".
        let template = template.replace(" # $", " /= $").replace('#', &name);
        let (inner, mut parts) = ([bound, &[name]].concat(), template.split('$'));
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let sort = part.chars().next().expect("a sort follows");
            text +=
                &self.expression(sort.to_ascii_uppercase(), depth, if sort.is_lowercase() { &inner } else { bound });
            text += &part[1..];
        }
        text
    }

    fn action(&mut self) -> String {
        let guard = self.one_of(&["TRUE", "TRUE", "$B", "$B", "$B", "$B", "$B", "$B \\/ $U"]);
        let (mut conjuncts, mut kept) = (vec![format!("({guard}) = TRUE")], Vec::new());
        for &(variable, assignments) in VARIABLES {
            match self.dice.below(8) {
                0 | 1 => conjuncts.push(self.one_of(assignments).into()),
                2 => conjuncts.push(format!("(IF $B THEN {} ELSE UNCHANGED {variable})", self.one_of(assignments))),
                _ => kept.push(variable),
            }
        }
        let body = format!("{} /\\ UNCHANGED <<{}>>", conjuncts.join(" /\\ "), kept.join(", "));
        match self.dice.below(2) {
            0 => self.fill(&body, 2, &[]),
            _ => format!("\\E k \\in {} : {}", self.fill("$S \\cup {1}", 1, &[]), self.fill(&body, 2, &["k".into()])),
        }
    }
}

/// The module `R`, and its configuration.
pub fn random_spec(seed: u64) -> (String, String) {
    let mut writer = Writer { dice: Dice::of(seed, 0), names: 0 };
    let (a, b) = (writer.action(), writer.action());
    let fairness = writer.one_of(&["TRUE", "WF_vars(A)", "SF_vars(B) /\\ WF_n(A)"]);
    let (keyword, claim) = writer.one_of(&[
        ("INVARIANT", "n = n"),
        ("INVARIANT", "$B \\/ $B \\/ $B"),
        ("INVARIANT", "$B \\/ $B \\/ (ENABLED A)"),
        ("INVARIANT", "$B \\/ $U \\/ TRUE"),
        ("PROPERTY", "[][$B \\/ n' >= n]_vars"),
        ("PROPERTY", "($B /\\ n = n) ~> ($B /\\ n = n)"),
        ("CONSTRAINT", "$B \\/ $B"),
    ]);
    let claim = writer.fill(claim, 2, &[]);
    let module = format!(
        "---- MODULE R ----\n{PRELUDE}A == {a}\nB == {b}\nSpec == Init /\\ [][A \\/ B]_vars /\\ {fairness}\nClaim == {claim}\n====\n"
    );
    (module, format!("CONSTANTS Alice = Alice None = None\nSPECIFICATION Spec\n{keyword} Claim\n"))
}
