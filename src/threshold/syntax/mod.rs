//! Reads ByMC's `.ta` format, and our extension of it to synchronous automata. Refuses what is no threshold automaton.

mod expr;
mod lexer;

pub use expr::MAX_NUMBER;

use super::automaton::{Automaton, Declaration, Role, Rule, Specification};
use super::formula::{Formula, Linear, Symbol};
use crate::source::{Diagnostic, FileId, Span};
use expr::Value;
use hashbrown::HashMap;
use lexer::{Cursor, Parsing, fail};
use std::collections::BTreeMap;

const HEADERS: [&str; 4] = ["skel", "thresholdAutomaton", "threshAuto", "ta"];
const MAX_PHASE: usize = 100;
/// So that what a rule adds to a term fits a word.
const MAX_INCREMENT: i64 = 10_000;

struct Parser<'a> {
    cursor: Cursor<'a>,
    automaton: Automaton,
    names: HashMap<&'a str, Value>,
    warnings: Vec<Diagnostic>,
    nesting: u32,
    expanded: usize,
}

/// The automaton, and any warnings.
pub fn parse(file: FileId, text: &str) -> Parsing<(Automaton, Vec<Diagnostic>)> {
    let mut cursor = Cursor::new(file, text)?;
    let is_synchronous = cursor.eat("synchronous")?;
    if HEADERS.contains(&cursor.peek()) {
        cursor.advance()?;
    } else if !is_synchronous {
        return cursor.expected("`skel`, `thresholdAutomaton` or `synchronous`");
    }
    let automaton = Automaton {
        name: cursor.name()?.to_owned(),
        span: cursor.previous,
        symbols: Vec::new(),
        assumptions: Formula::TRUE,
        inits: Formula::TRUE,
        rules: Vec::new(),
        specifications: Vec::new(),
        phase: is_synchronous.then_some(1),
        environment: Formula::TRUE,
    };
    let mut parser = Parser { cursor, automaton, names: HashMap::new(), warnings: Vec::new(), nesting: 0, expanded: 0 };
    parser.block(Parser::section)?;
    if !parser.cursor.peek().is_empty() {
        return parser.cursor.expected("the end of the file");
    }
    Ok((parser.automaton, parser.warnings))
}

impl<'a> Parser<'a> {
    /// `(count) { item; item; }`. The count means nothing, and may be missing.
    fn block<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsing<T>) -> Parsing<Vec<T>> {
        if self.cursor.eat("(")? {
            self.cursor.word("a number")?;
            self.cursor.expect(")")?;
        }
        self.cursor.expect("{")?;
        let mut items = Vec::new();
        while !self.cursor.eat("}")? {
            items.push(item(self)?);
            if !self.cursor.eat(";")? && self.cursor.peek() != "}" && self.cursor.passed() != "}" {
                return self.cursor.expected("`;`");
            }
        }
        Ok(items)
    }

    fn commas(&mut self, mut item: impl FnMut(&mut Self) -> Parsing<()>) -> Parsing<()> {
        item(self)?;
        while self.cursor.eat(",")? {
            item(self)?;
        }
        Ok(())
    }

    fn section(&mut self) -> Parsing<()> {
        let (span, is_synchronous) = (self.cursor.span, self.automaton.phase.is_some());
        match self.cursor.word("a declaration or a block")? {
            "shared" if is_synchronous => fail(span, "a synchronous automaton has no shared variables"),
            "phase" | "environment" if !is_synchronous => fail(span, "only a synchronous automaton has this"),
            "unknowns" => fail(span, "synthesis is not supported: give the unknowns values with `define`"),
            "local" => self.commas(|this| this.cursor.name().map(drop)),
            "shared" => self.commas(|this| this.declare(Role::Shared)),
            "parameters" => self.commas(|this| this.declare(Role::Parameter)),
            "define" => self.definition(),
            "locations" => self.block(Self::location).map(drop),
            "assumptions" | "assume" => self.conditions(true, |automaton| &mut automaton.assumptions),
            "inits" => self.conditions(false, |automaton| &mut automaton.inits),
            "environment" => self.conditions(false, |automaton| &mut automaton.environment),
            "rules" => self.block(Self::rule).map(|rules| self.automaton.rules.extend(rules)),
            "specifications" => self.block(Self::specification).map(drop),
            "phase" => match self.cursor.advance()?.parse() {
                Ok(rounds @ 1..=MAX_PHASE) => {
                    self.automaton.phase = Some(rounds);
                    Ok(())
                }
                _ => fail(self.cursor.previous, format!("expected a number of rounds, from 1 to {MAX_PHASE}")),
            },
            other => fail(span, format!("`{other}` begins no declaration or block")),
        }
    }

    fn new_name(&mut self) -> Parsing<&'a str> {
        let name = self.cursor.name()?;
        if self.names.contains_key(name) {
            fail(self.cursor.previous, format!("`{name}` is declared twice"))
        } else {
            Ok(name)
        }
    }

    fn declare(&mut self, role: Role) -> Parsing<()> {
        let name = self.new_name()?;
        self.names.insert(name, Value::Number(Linear::new([(self.automaton.symbols.len(), 1)], 0)));
        self.automaton.symbols.push(Declaration { name: name.to_owned(), role, span: self.cursor.previous });
        Ok(())
    }

    fn definition(&mut self) -> Parsing<()> {
        let name = self.new_name()?;
        self.cursor.expect("==")?;
        let value = self.expression()?.0;
        self.names.insert(name, value);
        Ok(())
    }

    /// The values of the local variables, after the colon, mean nothing here.
    fn location(&mut self) -> Parsing<()> {
        self.declare(Role::Location)?;
        if self.cursor.eat(":")? && !self.cursor.eat("[]")? {
            self.cursor.expect("[")?;
            while !self.cursor.eat("]")? {
                if !self.cursor.eat(";")? && !self.cursor.eat(",")? && !self.cursor.eat("-")? {
                    self.cursor.word("a number or `]`")?;
                }
            }
        }
        Ok(())
    }

    fn condition(&mut self) -> Parsing<(Formula, Span)> {
        let operand = self.expression()?;
        let (span, formula) = (operand.1, operand.truth()?);
        if formula.is_temporal() { fail(span, "only a specification may be temporal") } else { Ok((formula, span)) }
    }

    fn conditions(&mut self, is_constant: bool, field: fn(&mut Automaton) -> &mut Formula) -> Parsing<()> {
        let parts = self.block(|this| {
            let (formula, span) = this.condition()?;
            let varies =
                |linear| [Role::Shared, Role::Location].iter().any(|&role| this.automaton.mentions(linear, role));
            match is_constant && formula.constraints().any(varies) {
                true => fail(span, "an assumption may speak only of parameters"),
                false => Ok(formula),
            }
        })?;
        let known = field(&mut self.automaton);
        *known = Formula::all([known.clone()].into_iter().chain(parts));
        Ok(())
    }

    fn symbol(&mut self, role: Role, what: &str) -> Parsing<Symbol> {
        let name = self.cursor.word(what)?;
        let symbol = match self.names.get(name) {
            Some(Value::Number(linear)) => linear.parts.first().map(|part| part.0),
            _ => None,
        };
        match symbol.map(|symbol| (symbol, &self.automaton.symbols[symbol])) {
            Some((symbol, declared)) if declared.role == role && declared.name == name => Ok(symbol),
            _ => fail(self.cursor.previous, format!("`{name}` is not {what}")),
        }
    }

    fn rule(&mut self) -> Parsing<Rule> {
        let (first, number) = (self.cursor.span, self.cursor.word("the number of a rule")?.to_owned());
        self.cursor.expect(":")?;
        let from = self.symbol(Role::Location, "a location")?;
        self.cursor.expect("->")?;
        let to = self.symbol(Role::Location, "a location")?;
        let span = first.to(self.cursor.previous);
        self.cursor.expect("when")?;
        let in_rule = |mut error: Box<Diagnostic>| {
            error.message = format!("in the guard of rule {number}: {}", error.message);
            error
        };
        let (guard, guard_span) = self.condition().map_err(in_rule)?;
        let unfit = guard.constraints().find(|linear| self.automaton.as_rising(linear).is_none());
        if let Some(linear) = unfit.filter(|_| self.automaton.phase.is_none()) {
            let reason = match self.automaton.mentions(linear, Role::Location) {
                true => "counts locations, which only a synchronous automaton may do",
                false => "subtracts one shared variable from another, so it can change more than once",
            };
            return fail(guard_span, format!("the guard of rule {number} {reason}"));
        }
        let mut increments = BTreeMap::new();
        if self.cursor.eat("do")? {
            self.block(|this| this.update(&number, &mut increments))?;
        }
        let increments = increments.into_iter().filter(|&(_, amount)| amount > 0).collect();
        Ok(Rule { number, span, from, to, guard, guard_span, increments })
    }

    fn update(&mut self, rule: &str, increments: &mut BTreeMap<Symbol, i64>) -> Parsing<()> {
        const SHARED: &str = "a shared variable";
        let first = self.cursor.span;
        if self.cursor.eat("unchanged")? {
            self.cursor.expect("(")?;
            self.commas(|this| {
                let variable = this.symbol(Role::Shared, SHARED)?;
                this.increment(variable, 0, this.cursor.previous, increments)
            })?;
            return self.cursor.expect(")");
        } else if self.cursor.peek() == "reset" && !self.names.contains_key("reset") {
            return fail(first, format!("rule {rule} resets a shared variable, but those may only grow"));
        }
        let variable = self.symbol(Role::Shared, SHARED)?;
        self.cursor.expect("'")?;
        if !self.cursor.eat(":=")? && !self.cursor.eat("=")? {
            self.cursor.expect("==")?;
        }
        let (value, span) = (self.sum()?.number()?, first.to(self.cursor.previous));
        let fault = match value.parts[..] {
            _ if value.constant > MAX_INCREMENT => {
                return fail(span, format!("increments above {MAX_INCREMENT} are not supported"));
            }
            [(symbol, 1)] if symbol == variable && value.constant >= 0 => {
                return self.increment(variable, value.constant, span, increments);
            }
            [(symbol, 1)] if symbol == variable => "decrements",
            [] => "resets",
            _ => "adds no number to",
        };
        let name = &self.automaton.symbols[variable].name;
        fail(span, format!("rule {rule} {fault} `{name}`, but a shared variable may only grow by a number"))
    }

    fn increment(
        &mut self,
        variable: Symbol,
        amount: i64,
        span: Span,
        known: &mut BTreeMap<Symbol, i64>,
    ) -> Parsing<()> {
        let (earlier, name) = (*known.entry(variable).or_insert(amount), &self.automaton.symbols[variable].name);
        if earlier != amount {
            if earlier.min(amount) > 0 {
                return fail(span, format!("this rule has given `{name}` another value already"));
            }
            let message = format!("`{name}` is both incremented and unchanged; the increment counts");
            self.warnings.push(Diagnostic::warning(span, message));
            known.insert(variable, earlier.max(amount));
        }
        Ok(())
    }

    fn specification(&mut self) -> Parsing<()> {
        let (name, span) = (self.cursor.name()?.to_owned(), self.cursor.previous);
        if self.automaton.specifications.iter().any(|known| known.name == name) {
            return fail(span, format!("there are two specifications called `{name}`"));
        }
        self.cursor.expect(":")?;
        let formula = self.expression()?.truth()?;
        self.automaton.specifications.push(Specification { name, span, formula });
        Ok(())
    }
}
