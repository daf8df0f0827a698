//! A Quint model as a TLA+ module and a TLC configuration. It needs only the standard modules.

mod expr;
mod names;

use crate::eval::Flags;
use crate::ir::{Behaviour, DefId, Expr, Kind, Model, Named};
use crate::source::Diagnostic;
use expr::{Writer, hang};

/// What the standard modules lack: any native operator that it stands for, its name, and the rest of its definition.
const HELPERS: [(&str, &str, &str); 9] = [
    (
        "",
        "SetAt",
        r#"(Map, Key, Value) ==
  IF Key \in DOMAIN Map THEN [Map EXCEPT ![Key] = Value] ELSE Assert(FALSE, <<"there is no such key", Key>>)"#,
    ),
    (
        "",
        "SetBy",
        r#"(Map, Key, Op(_)) ==
  IF Key \in DOMAIN Map THEN [Map EXCEPT ![Key] = Op(@)] ELSE Assert(FALSE, <<"there is no such key", Key>>)"#,
    ),
    (
        "Apalache!ApaFoldSet",
        "FoldSet",
        r"(Op(_, _), Base, Members) ==
  LET RECURSIVE Fold(_, _)
      Fold(Result, Rest) ==
        IF Rest = {} THEN Result
        ELSE LET Item == CHOOSE Item \in Rest : TRUE IN Fold(Op(Result, Item), Rest \ {Item})
  IN  Fold(Base, Members)",
    ),
    (
        "Apalache!ApaFoldSeqLeft",
        "FoldLeft",
        r"(Op(_, _), Base, Items) ==
  LET Fold[Count \in 0..Len(Items)] == IF Count = 0 THEN Base ELSE Op(Fold[Count - 1], Items[Count])
  IN  Fold[Len(Items)]",
    ),
    (
        "SequencesExt!FoldRight",
        "FoldRight",
        r"(Op(_, _), Items, Base) ==
  LET Fold[First \in 1..Len(Items) + 1] == IF First > Len(Items) THEN Base ELSE Op(Items[First], Fold[First + 1])
  IN  Fold[1]",
    ),
    (
        "Apalache!SetAsFun",
        "SetToMap",
        r"(Pairs) == [Key \in {Pair[1] : Pair \in Pairs} |-> (CHOOSE Pair \in Pairs : Pair[1] = Key)[2]]",
    ),
    ("Quint!Undefined", "Undefined", "(Message, Values) == Assert(FALSE, <<Message, Values>>)"),
    ("Quint!Assert", "Require", "(Condition) == Assert(Condition, \"the assertion failed\")"),
    ("Quint!Debug", "Debug", "(Message, Value) == Print(<<Message, Value>>, Value)"),
];

pub struct Export {
    name: String,
    pub module: String,
    pub config: String,
    /// Errors, if TLA+ cannot say something; warnings, if TLC cannot check it.
    pub diagnostics: Vec<Diagnostic>,
}

impl Export {
    /// TLC finds the configuration there when it is given the module as its `-config`.
    pub fn in_one_file(&self) -> String {
        format!("{}\n---- CONFIG {} ----\n{}====\n", self.module, self.name, self.config)
    }
}

/// The module is called `name`, if TLA+ allows that.
pub fn to_tla(model: &Model, name: &str) -> Export {
    let limits = Default::default();
    let runtime = crate::eval::Runtime::new(model, &limits, &());
    let mut writer = Writer::new(&runtime);
    let globals = (0..).map(DefId).zip(&model.defs).filter(|(_, def)| !def.nested).map(|(id, _)| id);
    let mut units: Vec<String> = globals.map(|id| documentation(model, id) + &writer.definition(id)).collect();

    let mut config = String::new();
    let mut section = |keyword: &str, fallback: &str, Named { expr, .. }: &Named| {
        let is_step = keyword == "INVARIANT" && runtime.flags_of(expr).contains(Flags::PRIME);
        let name = match &expr.kind {
            Kind::Call(def, arguments) if arguments.is_empty() && !is_step => writer.names.def(*def).to_owned(),
            _ => {
                let name = writer.names.reserve(fallback);
                let body = if is_step { writer.always_step(expr) } else { writer.text(expr) };
                units.push(writer.defined(&name, &body));
                name
            }
        };
        config += &format!("{} {name}\n", if is_step { "PROPERTY" } else { keyword });
    };
    if let Behaviour::InitNext(init, next) = &model.behaviour {
        section("INIT", "Init", init);
        section("NEXT", "Next", next);
    }
    model.invariants.iter().for_each(|invariant| section("INVARIANT", "Invariant", invariant));
    model.properties.iter().for_each(|property| section("PROPERTY", "Property", property));
    if !model.check_deadlock {
        config += "CHECK_DEADLOCK FALSE\n";
    }

    let name = names::spelling(name);
    let mut head = vec![format!("---- MODULE {name} ----\nEXTENDS Integers, Sequences, FiniteSets, TLC")];
    // These come first, so that the names inside them clash with none of the model's.
    let used = HELPERS.iter().filter(|(_, name, _)| writer.helpers.contains(name));
    head.extend(used.map(|(_, name, rest)| format!("{name}{rest}")));
    if !model.variables.is_empty() {
        head.push(hang(&["VARIABLES ", &writer.names.variables.join(",\n")]));
    }
    Export { name, module: [head, units].concat().join("\n\n") + "\n====\n", config, diagnostics: writer.diagnostics }
}

/// The `///` lines above a definition, as comments.
fn documentation(model: &Model, id: DefId) -> String {
    let span = model.def(id).span;
    let before = &model.sources.file(span.file).text[..span.start as usize];
    let above = before.rsplit('\n').skip(1).map_while(|line| line.trim().strip_prefix("///"));
    // SANY would end the comment at a carriage return.
    let lines: Vec<_> = above.map(|line| format!("\\*{}\n", line.replace(char::is_control, " "))).collect();
    lines.into_iter().rev().collect()
}

fn is_action(expr: &Expr, runtime: &crate::eval::Runtime) -> bool {
    runtime.flags_of(expr) & (Flags::PRIME | Flags::TEMPORAL) == Flags::PRIME
}
