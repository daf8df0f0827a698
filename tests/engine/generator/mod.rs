//! Seeded random specs. They are typed, so they fail only where a trap was laid.

mod expressions;
mod types;

pub use expressions::Bias;
use expressions::{PRELUDE, Writer};
use std::fmt::Write;
use types::Type::{self, *};

/// A module, and a configuration from which lines can be dropped.
#[derive(Clone)]
pub struct Spec {
    pub module: String,
    pub config: Vec<String>,
}

impl Spec {
    /// Besides what its configuration uses, the module defines `Shown`, which is all that affects the future, and
    /// `Renamed(g)`, which is that with model values renamed. `Wide` may replace `Init`, and filters many states.
    pub fn random(seed: u64, bias: Bias, processes: usize) -> Spec {
        let writer = Writer::new(seed, bias);
        let mut author =
            Author { writer, variables: Vec::new(), spec: Spec { module: String::new(), config: Vec::new() } };
        author.constants(processes);
        author.variables();
        let actions = author.actions();
        author.safety(actions);
        author.liveness(actions);
        author.wide_init();
        author.spec
    }

    pub fn with(&self, definitions: &str, config: &str) -> Spec {
        Spec {
            module: format!("{}{definitions}\n", self.module),
            config: [&self.config[..], &[config.into()]].concat(),
        }
    }

    /// Without the lines of the configuration that contain one of the words.
    pub fn without(&self, words: &[&str]) -> Spec {
        let is_kept = |line: &&String| !line.split(' ').any(|word| words.contains(&word));
        Spec { module: self.module.clone(), config: self.config.iter().filter(is_kept).cloned().collect() }
    }
}

struct Author {
    writer: Writer,
    variables: Vec<(String, Type)>,
    spec: Spec,
}

/// Binds `self` and `hue`, if the formula uses them.
fn closed(quantifier: &str, names: &[&str], formula: String) -> String {
    let bind = |formula: String, (name, set): (&str, &str)| match names.contains(&name) && formula.contains(name) {
        true => format!("({quantifier} {name} \\in {set} : {formula})"),
        false => formula,
    };
    [("hue", "Colours"), ("self", "Processes")].into_iter().fold(formula, bind)
}

fn for_all(formula: String) -> String {
    closed("\\A", &["self", "hue"], formula)
}

fn for_some(formula: String) -> String {
    closed("\\E", &["self", "hue"], formula)
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}

impl Author {
    fn line(&mut self, text: &str) {
        writeln!(self.spec.module, "{text}").unwrap();
    }

    fn declare(&mut self, keyword: &str, name: &str, body: &str) {
        self.line(&format!("{name} == {body}"));
        self.spec.config.push(format!("{keyword} {name}"));
    }

    fn constants(&mut self, count: usize) {
        let processes = joined((1..=count).map(|number| format!("p{number}")), ", ");
        let names = format!("Nil, c1, c2, {processes}");
        self.line(&format!("CONSTANTS {names}\nProcesses == {{{processes}}}\nColours == {{c1, c2}}{PRELUDE}"));
        let ring = joined((1..=count).map(|number| format!("p{number} :> p{}", number % count + 1)), " @@ ");
        self.line(&format!("After == {ring}\nArmed == FALSE\nYes == TRUE"));
        self.spec.config.extend(names.split(", ").map(|name| format!("CONSTANT {name} = {name}")));
        self.spec.config.push("CONSTANT Armed <- Yes".into());
    }

    /// `ghost` is never read, and holds values of changing shapes, without model values.
    fn variables(&mut self) {
        let w = &mut self.writer;
        let (message, mut init) = (Type::message(&mut w.rng), vec!["ghost = [a |-> Nil, b |-> {}]".to_string()]);
        for number in 0..w.rng.u8(2..6) {
            let depth = w.one_of(&[0, 1, 1, 1, 2, 2, 3]);
            let (name, ty) = (format!("v{number}"), Type::random(&mut w.rng, depth, &message));
            let is_small = matches!(&ty, Function(_, part) | Set(part) if part.is_scalar()) || ty.is_scalar();
            init.push(match is_small && number < 3 && w.one_in(3) {
                true if w.rng.bool() => w.fill(&[&format!("{name} \\in {{` \\in ;0 : ?B \\/ ?B}}")], &[&ty], 1),
                true => w.with(&name, &ty, |w| w.fill(&[&format!("{name} \\in ;0 /\\ ($B \\/ $B)")], &[&ty], 1)),
                false => format!("{name} = {}", w.constant(&ty)),
            });
            w.scope.push((name.clone(), ty.clone()));
            self.variables.push((name, ty));
        }
        let names = joined(self.variables.iter().map(|(name, _)| name.clone()), ", ");
        let renamed = joined(self.variables.iter().map(|(name, ty)| ty.renamed(name, 0)), ", ");
        self.line(&format!("VARIABLES {names}, ghost\nShown == <<{names}>>\nvars == <<Shown, ghost>>"));
        self.line(&format!("Renamed(g) == <<{renamed}>>\nInit == {}", for_some(init.join(" /\\ "))));
        // Shared definitions are in scope like variables.
        for number in 0..self.writer.rng.u8(..3) {
            let (name, (_, ty)) = (format!("vDerived{number}(self, hue)"), self.writer.place(|_| true).unwrap());
            let body = self.writer.expression(&ty, 2);
            self.line(&format!("{name} == {body}"));
            self.writer.scope.insert(0, (name, ty));
        }
    }

    fn wide_init(&mut self) {
        let (mut conjuncts, mut size) = (vec!["ghost = Nil".to_string()], 1);
        for (name, ty) in &self.variables {
            let (set, count) = self.writer.sample(ty);
            size *= count;
            conjuncts.push(match size < 2500 {
                true => format!("{name} \\in {set}"),
                false => format!("{name} = {}", self.writer.constant(ty)),
            });
        }
        let rare = self.rare();
        let filters =
            ["TypeOK", "Inv0 \\/ Inv1", "$B \\/ $B", "$B => ENABLED Next", &format!("Armed /\\ {rare} => Trap(0)")];
        let filters: Vec<_> = (0..3).map(|_| for_all(self.writer.fill(&filters, &[], 1))).collect();
        let assignments = joined(conjuncts, " /\\ ").replace("self", "p1").replace("hue", "c1");
        self.line(&format!("Wide == {assignments} /\\ {}", joined(filters, " /\\ ")));
    }

    /// A formula that few states satisfy.
    fn rare(&mut self) -> String {
        self.writer.fill(&["$B /\\ $B /\\ $B", "$B /\\ $B /\\ $B /\\ $B /\\ $B"], &[], 1)
    }

    fn actions(&mut self) -> usize {
        let count = self.writer.rng.usize(3..7);
        for number in 0..count {
            let body = closed("\\E", &["hue"], self.action(number, 3));
            self.line(&format!("A{number}(self) == {body}"));
        }
        let next = joined((0..count).map(|number| format!("A{number}(self)")), " \\/ ");
        self.line(&format!("Next == \\E self \\in Processes : {next}"));
        count
    }

    /// It may use the actions before `number`.
    fn action(&mut self, number: usize, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.assignments(number) };
        let (w, name) = (&mut self.writer, format!("y{depth}"));
        let inner = |this: &mut Self, bound: Option<Type>| {
            let outer = this.writer.scope.len();
            this.writer.scope.extend(bound.map(|ty| (name.clone(), ty)));
            let action = this.action(number, depth);
            this.writer.scope.truncate(outer);
            action
        };
        let text = match w.rng.u8(..16) {
            0..3 => format!("{} /\\ {}", w.expression(&Bool, 2), inner(self, None)),
            3..7 => {
                let (set, member) = w.domain(1);
                let first = if w.rng.bool() { w.leading_test(&name, &member) } else { "TRUE".into() };
                format!("\\E {name} \\in {set} : {first} /\\ {}", inner(self, Some(member)))
            }
            7 => format!("{} \\/ {}", inner(self, None), inner(self, None)),
            8 => format!("IF {} THEN {} ELSE {}", w.formula(1), inner(self, None), inner(self, None)),
            9 => format!("CASE {} -> {} [] OTHER -> {}", w.formula(1), inner(self, None), inner(self, None)),
            10 | 11 => {
                let (_, ty) = w.place(|_| true).unwrap();
                let value = w.expression(&ty, 2);
                format!("LET {name} == {value} IN {} \\/ {}", inner(self, Some(ty.clone())), inner(self, Some(ty)))
            }
            12 if number > 0 && w.rng.bool() => {
                let enabled = format!("{}ENABLED A{}(self)", w.one_of(&["", "~"]), w.rng.usize(..number));
                format!("({enabled}) /\\ {}", inner(self, None))
            }
            13 if w.one_in(3) => {
                let kind = w.rng.u8(..3);
                format!("((Armed /\\ {}) => Trap({kind})) /\\ {}", self.rare(), inner(self, None))
            }
            14 if w.rng.bool() => format!("Both({}, {})", w.formula(1), inner(self, None)),
            _ => inner(self, None),
        };
        format!("({text})")
    }

    fn assignments(&mut self, number: usize) -> String {
        let (mut conjuncts, mut unchanged, outer) = (Vec::new(), Vec::new(), self.writer.scope.len());
        for (at, (name, ty)) in self.variables.iter().enumerate() {
            let w = &mut self.writer;
            if at != number % self.variables.len() && !w.one_in(3) {
                unchanged.push(name.clone());
                continue;
            }
            let depth = w.one_of(&[0, 0, 1, 2]);
            let new = w.update(name, ty, depth);
            conjuncts.push(match w.rng.u8(..12) {
                0 => format!("{name}' \\in {{{new}, {}}}", w.update(name, ty, 0)),
                1 => format!("Becomes({name}, {new})"),
                2 => format!("({name}' = {new} \\/ UNCHANGED {name})"),
                3 => format!("{name}' = {}", w.expression(ty, 2)),
                _ => format!("{name}' = {new}"),
            });
            if w.one_in(4) {
                w.scope.push((format!("({name}')"), ty.clone()));
            }
        }
        self.writer.scope.truncate(outer);
        if self.writer.one_in(8) {
            let (rare, (value, _)) = (self.rare(), self.writer.place(Type::is_rigid).unwrap_or(("1".into(), Number)));
            // A field of its own keeps it comparable with the other shapes.
            let value = format!("[{} |-> {value}]", self.writer.fresh());
            let shapes = [
                format!("[a |-> {value}, b |-> {{}}]"),
                format!("[a |-> Nil, b |-> {{{value}}}]"),
                "Nil".into(),
                value,
            ];
            conjuncts.push(format!("ghost' = (IF {rare} THEN {} ELSE ghost)", self.writer.one_of(&shapes)));
        } else {
            unchanged.push("ghost".into());
        }
        let at = self.writer.one_of(&[0, conjuncts.len()]);
        conjuncts.insert(at, format!("UNCHANGED <<{}>>", unchanged.join(", ")));
        if self.writer.one_in(8) {
            conjuncts.push(self.step_formula());
        }
        format!("({})", conjuncts.join(" /\\ "))
    }

    /// A formula on steps that mostly holds.
    fn step_formula(&mut self) -> String {
        let (name, ty) = self.writer.one_of(&self.variables);
        let templates =
            [&*format!("UNCHANGED {name} \\/ $B \\/ $B'"), "$B \\/ $B' \\/ $B'", &format!("{name}' # $0 \\/ $B")];
        self.writer.fill(&templates, &[&ty], 1)
    }

    fn safety(&mut self, actions: usize) {
        let types = joined(self.variables.iter().map(|(name, ty)| ty.holds(name, 0)), " /\\ ");
        self.declare("INVARIANT", "TypeOK", &types);
        for number in 0..4 {
            let (set, member) = self.writer.domain(1);
            let (first, action) = (self.writer.leading_test("`", &member), self.writer.rng.usize(..actions));
            let templates = [
                &*format!("\\A ` \\in {set} : {first} => (?B \\/ ?B)"),
                &format!("$B \\/ \\A ` \\in {set} : (?B \\/ ?B) /\\ (?B \\/ $B)"),
                &format!("\\A `b \\in {set} : \\A ` \\in {set} : ` = `b \\/ ?B \\/ $B"),
                &format!("LET `s == {set} IN (`s = {{}} \\/ $B) \\/ \\A ` \\in `s : ?B"),
                &format!("$B \\/ $B \\/ ENABLED A{action}(self)"),
                "IF $B THEN ($B \\/ $B) /\\ ($B \\/ $B) ELSE TRUE",
                "$B \\/ $B \\/ $B \\/ $B",
                "$B \\/ $B \\/ TLCGet(\"level\") # 4 + $N",
                "($B /\\ $B /\\ $B) => Trap($N)",
            ];
            let body = for_all(self.writer.fill(&templates, &[&member], 1));
            self.declare("INVARIANT", &format!("Inv{number}"), &body);
        }
        if self.writer.rng.bool() {
            let (set, member) = self.writer.domain(0);
            let templates = [
                &*format!("\\A ` \\in {set} : ?B \\/ ?B \\/ $B"),
                &format!("Cardinality({set}) < 4"),
                "$B \\/ $B \\/ $B",
            ];
            let body = for_all(self.writer.fill(&templates, &[&member], 1));
            self.declare("CONSTRAINT", "Bound", &body);
        }
        if self.writer.one_in(4) {
            let body = for_some(self.step_formula());
            self.declare("ACTION_CONSTRAINT", "Allowed", &body);
        }
        if self.writer.one_in(3) {
            let body = for_all(format!("({} \\/ {})", self.step_formula(), self.step_formula()));
            self.declare("PROPERTY", "Steps", &format!("[][{body}]_Shown"));
        }
        if self.writer.one_in(4) {
            self.refinement();
        }
        if self.writer.one_in(4) {
            let view = self.writer.one_of(&["Shown", "<<Shown, {Shown}>>", "[all |-> Shown]"]);
            self.declare("VIEW", "View", view);
        }
    }

    /// The abstract counter may do anything but fall from 2 to 0.
    fn refinement(&mut self) {
        let mapping = for_some(self.writer.formula(1));
        let other = for_all(self.writer.formula(1));
        self.line("---- MODULE Counter ----\nVARIABLE n\nMove == n' \\in 0..2 /\\ n' >= n - 1");
        self.line("Safe == n \\in 0..2 /\\ [][Move]_n\nLive == WF_n(n = 1 /\\ Move)\n====");
        self.line(&format!(
            "C == INSTANCE Counter WITH n <- (IF {mapping} THEN 1 ELSE 0) + (IF {other} THEN 1 ELSE 0)"
        ));
        self.declare("PROPERTY", "Refines", "C!Safe");
        if self.writer.one_in(3) {
            self.declare("PROPERTY", "RefinesFairly", "C!Live");
        }
    }

    fn liveness(&mut self, actions: usize) {
        let mut conjuncts = vec!["Init /\\ [][Next]_vars".to_string()];
        if self.writer.one_in(3) {
            for number in 0..actions {
                let (kind, (name, _)) = (self.writer.one_of(&["WF", "SF"]), self.writer.one_of(&self.variables));
                conjuncts.push(match self.writer.rng.u8(..5) {
                    0 => "WF_Shown(Next)".into(),
                    1 => format!("{kind}_{name}(\\E self \\in Processes : A{number}(self))"),
                    _ => format!("(\\A self \\in Processes : {kind}_vars(A{number}(self)))"),
                });
            }
            for number in 0..2 {
                let templates =
                    ["$B ~> $B", "[]<>($B \\/ $B)", "<>[]$B \\/ []<>$B", "<>$B", "[]<><<A0(self)>>_Shown \\/ <>[]$B"];
                let body = for_all(self.writer.fill(&templates, &[], 1));
                self.declare("PROPERTY", &format!("Live{number}"), &body);
            }
        }
        self.declare("SPECIFICATION", "Spec", &conjuncts.join(" /\\ "));
    }
}
