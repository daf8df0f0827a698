//! Expressions as blocks of lines. A block keeps its shape wherever it is put, so bulleted lists stay aligned.

use super::names::{Names, is_identifier};
use super::{HELPERS, is_action};
use crate::eval::Runtime;
use crate::ir::{Binder, Bound, DefId, Expr, Kind, LocalId, Model, Op, Update};
use crate::source::Diagnostic;
use crate::value::Datum;
use hashbrown::HashSet;

/// A wider piece is broken into lines.
const WIDTH: usize = 72;

/// Joins blocks, each starting where the last one ends.
pub fn hang(blocks: &[&str]) -> String {
    let mut text = String::new();
    for block in blocks {
        let column = text.rsplit('\n').next().map_or(0, |line| line.chars().count());
        text += &if block.contains('\n') { block.replace('\n', &format!("\n{:column$}", "")) } else { (*block).into() };
    }
    text
}

fn fits<'a>(blocks: impl IntoIterator<Item = &'a String> + Clone) -> bool {
    blocks.clone().into_iter().all(|block| !block.contains('\n'))
        && blocks.into_iter().map(|block| block.len() + 2).sum::<usize>() <= WIDTH
}

fn listed(open: &str, items: &[String], close: &str) -> String {
    let is_terse = items.iter().all(|item| item.len() <= 12 && !item.contains('\n'));
    let lines: Vec<_> = items
        .chunks(if fits(items) {
            items.len().max(1)
        } else if is_terse {
            8
        } else {
            1
        })
        .map(|line| line.join(", "))
        .collect();
    hang(&[open, &lines.join(",\n"), close])
}

/// `body` follows `head`, or stands indented below it.
fn headed(head: String, body: &String) -> String {
    if fits([&head, body]) { format!("{head} {body}") } else { head + "\n" + &hang(&["  ", body]) }
}

/// The sign of an infix operator, and how tightly it binds. Operators of one level mix only if the sign is the same.
fn infix(op: Op) -> Option<(&'static str, u8)> {
    Some(match op {
        Op::Implies => ("=>", 1),
        Op::Equivalent => ("<=>", 1),
        Op::LeadsTo => ("~>", 1),
        Op::And => ("/\\", 2),
        Op::Or => ("\\/", 2),
        Op::Equal => ("=", 4),
        Op::NotEqual => ("#", 4),
        Op::Less => ("<", 4),
        Op::LessEq => ("<=", 4),
        Op::Greater => (">", 4),
        Op::GreaterEq => (">=", 4),
        Op::In => ("\\in", 4),
        Op::SubsetEq => ("\\subseteq", 4),
        Op::Merge => ("@@", 5),
        Op::Singleton => (":>", 5),
        Op::Union => ("\\cup", 5),
        Op::Intersection => ("\\cap", 5),
        Op::Difference => ("\\", 5),
        Op::Product => ("\\X", 5),
        Op::Concat => ("\\o", 5),
        Op::Range => ("..", 6),
        Op::Add => ("+", 7),
        Op::Subtract => ("-", 7),
        Op::Modulo => ("%", 7),
        Op::Multiply => ("*", 8),
        Op::Divide => ("\\div", 8),
        Op::Power => ("^", 9),
        _ => return None,
    })
}

const LOOSEST: u8 = 0;
const TIGHTEST: u8 = 10;

/// The sign of a prefix operator, and the level at which it may be an operand.
fn prefix(op: Op) -> Option<(&'static str, u8)> {
    Some(match op {
        Op::Not => ("~", 3),
        Op::Always => ("[]", 3),
        Op::Eventually => ("<>", 3),
        Op::Unchanged => ("UNCHANGED ", 3),
        Op::Negate => ("-", 5),
        Op::Powerset => ("SUBSET ", 5),
        Op::Flatten => ("UNION ", 5),
        Op::Domain => ("DOMAIN ", 5),
        _ => return None,
    })
}

fn level(expr: &Expr) -> u8 {
    match &expr.kind {
        Kind::Op(Op::If, _) | Kind::Let(..) | Kind::Case(..) | Kind::Enabled(..) => LOOSEST,
        Kind::Bind(Binder::Forall | Binder::Exists | Binder::Choose, ..) => LOOSEST,
        Kind::Fairness { .. } | Kind::Op(Op::BoxAction | Op::AngleAction, _) => 3,
        Kind::Record(fields) if fields.iter().any(|(name, _)| !is_identifier(name)) => 5,
        Kind::Op(op, _) => infix(*op).or(prefix(*op)).map_or(TIGHTEST, |(_, level)| level),
        _ => TIGHTEST,
    }
}

pub struct Writer<'a> {
    runtime: &'a Runtime<'a>,
    model: &'a Model,
    pub names: Names,
    /// The names of those that are used.
    pub helpers: HashSet<&'static str>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Writer<'a> {
    pub fn new(runtime: &'a Runtime<'a>) -> Self {
        let model = runtime.model;
        Writer { runtime, model, names: Names::of(model), helpers: HashSet::new(), diagnostics: Vec::new() }
    }

    fn refuse(&mut self, expr: &Expr, what: &str) -> String {
        self.diagnostics.push(Diagnostic::error(expr.span, format!("{what} cannot be written in TLA+")));
        "FALSE".into()
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let scope = self.names.scope();
        let text = write(self);
        self.names.close(scope);
        text
    }

    pub fn defined(&self, head: &str, body: &String) -> String {
        headed(format!("{head} =="), body)
    }

    fn params(&mut self, params: &[LocalId]) -> Vec<String> {
        let param = |&param| match (self.names.bind(param, self.model), self.model.local(param).arity) {
            (name, 0) => name,
            (name, arity) => format!("{name}({})", vec!["_"; arity as usize].join(", ")),
        };
        params.iter().map(param).collect()
    }

    pub fn definition(&mut self, id: DefId) -> String {
        self.scoped(|writer| {
            let (def, params) = (writer.model.def(id), writer.params(&writer.model.def(id).params));
            let body = writer.text(&def.body);
            writer.defined(&call(writer.names.def(id), &params), &body)
        })
    }

    /// TLA+ allows `[]` only on an action that lets a step stutter.
    pub fn always_step(&mut self, action: &Expr) -> String {
        hang(&["[][", &self.text(action), "]_", &listed("<<", &self.names.variables, ">>")])
    }

    fn texts(&mut self, exprs: &[Expr]) -> Vec<String> {
        exprs.iter().map(|expr| self.text(expr)).collect()
    }

    fn call(&mut self, name: String, arguments: &[Expr]) -> String {
        call(&name, &self.texts(arguments))
    }

    /// In brackets unless it binds more tightly than `outer`.
    fn operand(&mut self, expr: &Expr, outer: u8) -> String {
        let text = self.text(expr);
        if level(expr) > outer.min(TIGHTEST - 1) && !text.starts_with(['/', '\\']) {
            text
        } else {
            hang(&["(", &text, ")"])
        }
    }

    /// In brackets if it could take in the arms that follow it.
    fn arm(&mut self, expr: &Expr) -> String {
        if level(expr) == LOOSEST { self.operand(expr, LOOSEST) } else { self.text(expr) }
    }

    pub fn text(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            Kind::Literal(Datum::Int(number)) if i32::try_from(number).is_err() => {
                self.diagnostics
                    .push(Diagnostic::warning(expr.span, "TLC cannot read an integer of more than 32 bits"));
                number.to_string()
            }
            Kind::Literal(datum) => datum.to_string(),
            Kind::Variable(id) => self.names.variables[id.0 as usize].clone(),
            Kind::Local(id, arguments) => self.call(self.names.local(*id).to_owned(), arguments),
            Kind::Call(id, arguments) => self.call(self.names.def(*id).to_owned(), arguments),
            Kind::Let(_, body) if let Kind::Operator(def) = body.kind => self.lambda(def),
            Kind::Let(..) => self.scoped(|writer| writer.local_definitions(expr)),
            Kind::Op(op, operands) => self.operation(expr, *op, operands),
            Kind::Native(name, arguments) if &**name == "Sequences!SelectSeq" => {
                call("SelectSeq", &self.texts(arguments))
            }
            Kind::Native(name, arguments)
                if let Some((_, name, _)) = HELPERS.iter().find(|helper| *helper.0 == **name) =>
            {
                self.helpers.insert(name);
                call(name, &self.texts(arguments))
            }
            Kind::Bind(binder, bounds, body) => self.scoped(|writer| writer.binder(*binder, bounds, body)),
            Kind::Record(fields) if level(expr) == TIGHTEST => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, value)| hang(&[name, " |-> ", &self.text(value)])).collect();
                listed("[", &fields, "]")
            }
            Kind::Record(fields) => {
                let entry = |(name, value): &(std::sync::Arc<str>, _)| {
                    hang(&["(", &Datum::String(name.to_string()).to_string(), " :> ", &self.operand(value, 5), ")"])
                };
                fields.iter().map(entry).collect::<Vec<_>>().join(" @@\n")
            }
            Kind::Except(base, updates) if let [update @ Update { is_strict: true, .. }] = &updates[..] => {
                self.strict_update(base, update)
            }
            Kind::Except(base, updates) => {
                let (base, updates): (_, Vec<_>) =
                    (self.arm(base), updates.iter().map(|update| self.update(update)).collect());
                hang(&["[", &base, " EXCEPT ", &listed("", &updates, "]")])
            }
            Kind::Case(arms, other) => {
                let mut lines: Vec<_> =
                    arms.iter().map(|(test, arm)| headed(self.operand(test, 1) + " ->", &self.arm(arm))).collect();
                lines.extend(other.iter().map(|other| headed("OTHER ->".into(), &self.arm(other))));
                let lines =
                    lines.iter().enumerate().map(|(at, line)| hang(&[if at == 0 { "CASE " } else { "  [] " }, line]));
                lines.collect::<Vec<_>>().join("\n")
            }
            Kind::Enabled(action, _) => hang(&["ENABLED ", &self.operand(action, TIGHTEST)]),
            Kind::Fairness { strong, subscript, action, .. } => {
                hang(&[if *strong { "SF_" } else { "WF_" }, &self.subscript(subscript), "(", &self.text(action), ")"])
            }
            _ => self.refuse(expr, "this"),
        }
    }

    fn subscript(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            Kind::Variable(_) | Kind::Op(Op::Tuple, _) => self.text(expr),
            _ => hang(&["<<", &self.text(expr), ">>"]),
        }
    }

    fn lambda(&mut self, id: DefId) -> String {
        let def = self.model.def(id);
        if def.params.iter().any(|&param| self.model.local(param).arity > 0) {
            return self.refuse(&def.body, "an operator argument that takes an operator");
        }
        self.scoped(|writer| {
            headed(format!("LAMBDA {} :", writer.params(&def.params).join(", ")), &writer.text(&def.body))
        })
    }

    fn local_definitions(&mut self, mut expr: &Expr) -> String {
        let mut definitions = Vec::new();
        while let Kind::Let(defs, body) = &expr.kind
            && !matches!(body.kind, Kind::Operator(_))
        {
            for &def in defs {
                self.names.bind_def(def, self.model);
                definitions.push(self.definition(def));
            }
            expr = body;
        }
        hang(&["LET ", &definitions.join("\n")]) + "\n" + &hang(&["IN  ", &self.text(expr)])
    }

    fn binder(&mut self, binder: Binder, bounds: &[Bound], body: &Expr) -> String {
        let bound = |bound: &Bound| {
            let name = self.names.bind(bound.pattern.locals()[0], self.model);
            hang(&[&name, " \\in ", &bound.domain.as_ref().map_or(String::new(), |set| self.operand(set, 4))])
        };
        let bounds: Vec<_> = bounds.iter().map(bound).collect();
        // As the first part of a set, `x \in S` would be read as a bound.
        let body = if binder == Binder::Map { self.operand(body, 4) } else { self.text(body) };
        let bound = |before: &str, after: &str| listed(before, &bounds, after);
        match binder {
            Binder::Forall => headed(bound("\\A ", " :"), &body),
            Binder::Exists => headed(bound("\\E ", " :"), &body),
            Binder::Filter => headed(bound("{", " :"), &body) + "}",
            Binder::Map => headed(hang(&["{", &body, " :"]), &bound("", "}")),
            Binder::Function => headed(bound("[", " |->"), &body) + "]",
            _ => headed(bound("CHOOSE ", " :"), &body),
        }
    }

    fn selector(&mut self, key: &Expr) -> String {
        match &key.kind {
            Kind::Literal(Datum::String(name)) if is_identifier(name) => format!(".{name}"),
            _ => hang(&["[", &self.text(key), "]"]),
        }
    }

    fn update(&mut self, Update { path, value, .. }: &Update) -> String {
        hang(&["!", &self.selector(&path[0]), " = ", &self.text(value)])
    }

    /// EXCEPT alone would pass over a missing key.
    fn strict_update(&mut self, base: &Expr, Update { path, old, value, .. }: &Update) -> String {
        let mut arguments = vec![self.text(base), self.text(&path[0])];
        let is_function = &*self.model.local(*old).name != "@";
        arguments.push(self.scoped(|writer| match is_function {
            true => headed(format!("LAMBDA {} :", writer.names.bind(*old, writer.model)), &writer.text(value)),
            false => writer.text(value),
        }));
        let name = if is_function { "SetBy" } else { "SetAt" };
        self.helpers.insert(name);
        call(name, &arguments)
    }

    fn junction(&mut self, op: Op, sign: &str, operands: &[Expr]) -> String {
        if operands.is_empty() {
            return Datum::Bool(op == Op::And).to_string();
        }
        let texts = self.texts(operands);
        if fits(&texts)
            && operands.iter().all(|operand| level(operand) > 2)
            && texts.iter().all(|text| !text.contains('\''))
        {
            return texts.join(&format!(" {sign} "));
        }
        texts.iter().map(|text| hang(&[sign, " ", text])).collect::<Vec<_>>().join("\n")
    }

    fn operation(&mut self, expr: &Expr, op: Op, operands: &[Expr]) -> String {
        match (op, operands) {
            (Op::If, [condition, then, otherwise]) => {
                let parts = [("IF ", condition), ("THEN ", then), ("ELSE ", otherwise)]
                    .map(|(word, part)| hang(&[word, &self.text(part)]));
                parts.join(if fits(&parts) { " " } else { "\n" })
            }
            (Op::Product, [only]) => self.scoped(|writer| {
                let name = writer.names.open("member");
                hang(&["{<<", &name, ">> : ", &name, " \\in ", &writer.operand(only, 4), "}"])
            }),
            (Op::Always, [action]) if is_action(action, self.runtime) && !self.is_subscripted(action) => {
                self.always_step(action)
            }
            (Op::Always | Op::Eventually, [action]) if self.is_subscripted(action) => self.subscripted(op, action),
            (Op::And | Op::Or, _) if let Some((sign, _)) = infix(op) => self.junction(op, sign, operands),
            _ if let Some((sign, level)) = infix(op) => {
                let is_chain = |operand: &Expr| {
                    matches!(op, Op::Add | Op::Union | Op::Merge)
                        && matches!(operand.kind, Kind::Op(inner, _) if inner == op)
                };
                let outer = if matches!(op, Op::Product | Op::Concat) { TIGHTEST } else { level };
                let texts: Vec<_> = operands
                    .iter()
                    .map(|operand| if is_chain(operand) { self.text(operand) } else { self.operand(operand, outer) })
                    .collect();
                texts.into_iter().reduce(|left, right| headed(format!("{left} {sign}"), &right)).unwrap_or_default()
            }
            (_, [operand]) if let Some((sign, _)) = prefix(op) => hang(&[sign, &self.operand(operand, TIGHTEST)]),
            (Op::Prime, [operand]) => self.operand(operand, TIGHTEST) + "'",
            (Op::Apply, [function, key]) => hang(&[&self.operand(function, TIGHTEST), &self.selector(key)]),
            (Op::BoxAction, [action, variables]) => hang(&["[", &self.arm(action), "]_", &self.subscript(variables)]),
            (Op::AngleAction, [action, variables]) => {
                hang(&["<<", &self.text(action), ">>_", &self.subscript(variables)])
            }
            (Op::FunctionSet, [keys, values]) => {
                hang(&["[", &self.operand(keys, 4), " -> ", &self.operand(values, 4), "]"])
            }
            (Op::SetOf, _) => {
                listed("{", &operands.iter().map(|member| self.operand(member, 4)).collect::<Vec<_>>(), "}")
            }
            (Op::Tuple, _) => {
                listed("<<", &operands.iter().map(|item| self.operand(item, 4)).collect::<Vec<_>>(), ">>")
            }
            (
                Op::Nat
                | Op::Int
                | Op::Seq
                | Op::Len
                | Op::Append
                | Op::Head
                | Op::Tail
                | Op::SubSeq
                | Op::Cardinality
                | Op::IsFiniteSet,
                _,
            ) => call(&format!("{op:?}"), &self.texts(operands)),
            _ => self.refuse(expr, "this"),
        }
    }

    fn is_subscripted(&self, expr: &Expr) -> bool {
        matches!(self.unfolded(expr).kind, Kind::Op(Op::BoxAction | Op::AngleAction, _))
    }

    /// Through top-level definitions without parameters.
    fn unfolded<'e>(&self, expr: &'e Expr) -> &'e Expr
    where
        'a: 'e,
    {
        match &expr.kind {
            Kind::Call(def, arguments) if arguments.is_empty() && !self.model.def(*def).nested => {
                self.unfolded(&self.model.def(*def).body)
            }
            _ => expr,
        }
    }

    /// SANY wants the subscripted action written out.
    fn subscripted(&mut self, op: Op, action: &Expr) -> String {
        hang(&[if op == Op::Always { "[]" } else { "<>" }, &self.text(self.unfolded(action))])
    }
}

fn call(name: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { name.into() } else { listed(&format!("{name}("), arguments, ")") }
}
