//! The grammar of PlusCal, in its P-syntax (`begin … end`) and its C-syntax (braces).

use super::Result;
use super::cursor::Cursor;
use super::syntax::*;
use super::token::Token;
use crate::source::Diagnostic;

/// What may follow a list of variables.
const SECTIONS: [&str; 7] = ["begin", "{", "define", "macro", "procedure", "process", "fair"];

/// What ends a list of statements.
const BLOCK_ENDS: [&str; 5] = ["end", "else", "elsif", "or", "}"];

/// Parses the tokens that follow `--`. Also returns those that the algorithm consists of.
pub fn parse<'t, 'a>(tokens: &'t [Token<'a>]) -> Result<(Algorithm<'a>, &'t [Token<'a>])> {
    let mut parser = Parser { input: Cursor::new(tokens), braces: false, depth: 0 };
    Ok((parser.algorithm()?, parser.input.consumed()))
}

struct Parser<'t, 'a> {
    input: Cursor<'t, 'a>,
    /// The algorithm is in C-syntax.
    braces: bool,
    depth: usize,
}

impl<'a> Parser<'_, 'a> {
    fn algorithm(&mut self) -> Result<Algorithm<'a>> {
        let fair = self.input.eat("fair");
        self.input.expect("algorithm")?;
        let name = self.input.take();
        self.braces = self.input.eat("{");
        let globals = self.variables()?;
        let definitions = self.define()?;
        let mut macros = Vec::new();
        while self.input.eat("macro") {
            macros.push(self.macro_definition()?);
        }
        let mut routines = Vec::new();
        while self.input.eat("procedure") {
            routines.push(self.procedure()?);
        }
        // Version 1.5 of the language put `fair` before the main body.
        let fair_body = self.input.at(&["fair"]) && matches!(self.input.ahead(1).text, "begin" | "{");
        if fair_body || !self.input.at(&["fair", "process"]) {
            self.input.eat("fair");
            let body = self.body("algorithm")?;
            routines.push(Routine { role: Role::Main, name, parameters: Vec::new(), locals: Vec::new(), body });
            self.in_braces_expect("}")?;
        } else {
            while self.input.at(&["fair", "process"]) {
                routines.push(self.process()?);
            }
            self.close("algorithm")?;
        }
        Ok(Algorithm { fair: fair || fair_body, globals, definitions, macros, routines })
    }

    fn in_braces_expect(&mut self, text: &str) -> Result<()> {
        if self.braces { self.input.expect(text) } else { Ok(()) }
    }

    fn close(&mut self, construct: &str) -> Result<()> {
        if self.braces {
            return self.input.expect("}");
        }
        match self.input.eat("end") && self.input.eat(construct) {
            true => Ok(()),
            false => Err(self.input.expected(&format!("`end {construct}`"))),
        }
    }

    /// A semicolon, which may be left out where a keyword or a brace shows the end anyway.
    fn semicolon(&mut self) -> Result<()> {
        if self.input.at(&SECTIONS) || self.input.at(&BLOCK_ENDS) || self.input.at(&["do"]) {
            return Ok(());
        }
        self.input.expect(";")
    }

    fn separator(&mut self) -> Result<()> {
        if self.input.eat(",") { Ok(()) } else { self.semicolon() }
    }

    fn variables(&mut self) -> Result<Vec<Declaration<'a>>> {
        let mut declarations = Vec::new();
        if self.input.eat("variables") || self.input.eat("variable") {
            while !self.input.at(&SECTIONS) {
                declarations.push(self.declaration()?);
                self.separator()?;
            }
        }
        Ok(declarations)
    }

    fn declaration(&mut self) -> Result<Declaration<'a>> {
        let name = self.input.name("a variable's name")?;
        let initial = if self.input.at(&["=", "\\in"]) { Some(self.choice()?) } else { None };
        Ok(Declaration { name, initial })
    }

    fn choice(&mut self) -> Result<Choice<'a>> {
        let from_set = self.input.eat("\\in");
        if !from_set && !self.input.eat("=") {
            return Err(self.input.expected("`=` or `\\in`"));
        }
        Ok(Choice { from_set, value: self.input.expression()? })
    }

    fn define(&mut self) -> Result<Option<Expr<'a>>> {
        if !self.input.eat("define") {
            return Ok(None);
        }
        self.in_braces_expect("{")?;
        let definitions = self.input.definitions()?;
        self.close("define")?;
        self.semicolon()?;
        Ok(definitions)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.input.expect("(")?;
        let mut items = Vec::new();
        while !self.input.eat(")") {
            if !items.is_empty() && !self.input.eat(",") {
                return Err(self.input.expected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn macro_definition(&mut self) -> Result<Macro<'a>> {
        let name = self.input.name("the macro's name")?;
        let parameters = self.list(|parser| parser.input.name("a parameter's name"))?;
        let body = self.body("macro")?;
        self.input.eat(";");
        Ok(Macro { name, parameters, body })
    }

    fn procedure(&mut self) -> Result<Routine<'a>> {
        let name = self.input.name("the procedure's name")?;
        let parameters = self.list(Self::declaration)?;
        let procedure = self.routine(Role::Procedure, name, parameters, "procedure")?;
        let is_chosen = |declared: &&Declaration| declared.initial.as_ref().is_some_and(|initial| initial.from_set);
        if let Some(Declaration { name, .. }) = procedure.declarations().find(is_chosen) {
            return Err(Diagnostic::error(name.span, "a procedure's variable is initialised with `=`, not `\\in`"));
        }
        Ok(procedure)
    }

    fn process(&mut self) -> Result<Routine<'a>> {
        let fairness = match self.input.eat("fair") {
            true if self.input.eat("+") => Fairness::Strong,
            true => Fairness::Weak,
            false => Fairness::Unfair,
        };
        self.input.expect("process")?;
        self.in_braces_expect("(")?;
        let name = self.input.name("the process's name")?;
        let id = self.choice()?;
        self.in_braces_expect(")")?;
        self.routine(Role::Process { id, fairness }, name, Vec::new(), "process")
    }

    fn routine(
        &mut self,
        role: Role<'a>,
        name: Token<'a>,
        parameters: Vec<Declaration<'a>>,
        construct: &str,
    ) -> Result<Routine<'a>> {
        let locals = self.variables()?;
        let body = self.body(construct)?;
        self.input.eat(";");
        Ok(Routine { role, name, parameters, locals, body })
    }

    fn body(&mut self, construct: &str) -> Result<Block<'a>> {
        self.input.expect(if self.braces { "{" } else { "begin" })?;
        let body = self.statements()?;
        self.close(construct)?;
        Ok(body)
    }

    /// One or more statements, up to the end of the block.
    fn statements(&mut self) -> Result<Block<'a>> {
        let mut block = self.labelled()?;
        while !self.input.at(&BLOCK_ENDS) {
            block.append(&mut self.labelled()?);
        }
        Ok(block)
    }

    /// The statements that an `if`, `either`, `while` or `with` controls.
    fn branch(&mut self) -> Result<Block<'a>> {
        if self.braces { self.labelled() } else { self.statements() }
    }

    /// Ends a statement that has branches. In C-syntax its last branch has done so.
    fn end(&mut self, construct: &str) -> Result<()> {
        if self.braces { Ok(()) } else { self.close(construct).and_then(|()| self.semicolon()) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(super::too_deep(self.input.peek().span));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// A statement, or the statements between a pair of braces, with any label before it.
    fn labelled(&mut self) -> Result<Block<'a>> {
        let label = self.label()?;
        let mut block = if self.braces && self.input.eat("{") {
            let block = self.nested(Self::statements)?;
            self.input.expect("}")?;
            self.semicolon()?;
            block
        } else {
            self.statement(Self::command)?
        };
        if let Some(second) = label.and_then(|label| block[0].label.replace(label)) {
            return Err(Diagnostic::error(second.span, "this statement already has a label"));
        }
        Ok(block)
    }

    fn label(&mut self) -> Result<Option<Label>> {
        if !self.input.at_name() || self.input.ahead(1).text != ":" {
            return Ok(None);
        }
        let Token { text, span, .. } = self.input.name("a label")?;
        if matches!(text, "Done" | "Error") {
            return Err(Diagnostic::error(span, format!("`{text}` is reserved, and cannot be a label")));
        }
        self.input.take();
        let fairness = match self.input.eat("+") {
            true => Some(Fairness::Strong),
            false => self.input.eat("-").then_some(Fairness::Unfair),
        };
        Ok(Some(Label { name: text.to_owned(), span, fairness }))
    }

    fn statement(&mut self, command: fn(&mut Self) -> Result<Command<'a>>) -> Result<Block<'a>> {
        let first = self.input.peek();
        Ok(vec![Statement { label: None, first, macro_call: None, command: self.nested(command)? }])
    }

    fn command(&mut self) -> Result<Command<'a>> {
        match self.input.peek().text {
            "if" => {
                let command = self.conditional()?;
                self.end("if").map(|()| command)
            }
            "either" => self.either(),
            "while" => self.while_loop(),
            "with" => {
                self.input.take();
                self.in_braces_expect("(")?;
                self.with()
            }
            "call" => self.call(),
            _ => self.simple_command(),
        }
    }

    fn simple_command(&mut self) -> Result<Command<'a>> {
        let command = if self.input.eat("await") || self.input.eat("when") {
            Command::Await(self.input.expression()?)
        } else if self.input.eat("print") {
            Command::Print(self.input.expression()?)
        } else if self.input.eat("assert") {
            Command::Assert(self.input.expression()?)
        } else if self.input.eat("skip") {
            Command::Skip
        } else if self.input.eat("return") {
            Command::Return
        } else if self.input.eat("goto") {
            Command::Goto(self.goto_target()?)
        } else if !self.input.at_name() {
            return Err(self.input.expected("a statement"));
        } else if self.input.ahead(1).text == "(" {
            self.input.take();
            Command::Macro(self.list(|parser| parser.input.expression())?)
        } else {
            let mut assignments = vec![self.assignment()?];
            while self.input.eat("||") {
                assignments.push(self.assignment()?);
            }
            Command::Assign(assignments)
        };
        self.semicolon().map(|()| command)
    }

    fn goto_target(&mut self) -> Result<Token<'a>> {
        match self.input.at(&["\"Done\""]) {
            true => Ok(Token { text: "Done", ..self.input.take() }),
            false => self.input.name("a label"),
        }
    }

    fn assignment(&mut self) -> Result<Assignment<'a>> {
        let variable = self.input.name("a variable's name")?;
        let path = if self.input.at(&["[", "."]) { vec![self.input.expression()?] } else { Vec::new() };
        self.input.expect(":=")?;
        Ok(Assignment { variable, path, value: self.input.expression()? })
    }

    /// The keyword and the test of an `if` or a `while`, which in P-syntax ends with the word `then`.
    fn test(&mut self, then: &str) -> Result<Expr<'a>> {
        self.input.take();
        self.in_braces_expect("(")?;
        let test = self.input.expression()?;
        self.input.expect(if self.braces { ")" } else { then })?;
        Ok(test)
    }

    /// From `if` or `elsif` up to `end if`. In P-syntax one of the two branches may be empty.
    fn conditional(&mut self) -> Result<Command<'a>> {
        let test = self.test("then")?;
        let then = if !self.braces && self.input.at(&["else", "elsif"]) { Vec::new() } else { self.branch()? };
        let otherwise = if !self.braces && self.input.at(&["elsif"]) {
            self.statement(Self::conditional)?
        } else if self.input.eat("else") && (then.is_empty() || !self.input.at(&["end"])) {
            self.branch()?
        } else {
            Vec::new()
        };
        Ok(Command::If(test, [then, otherwise]))
    }

    fn either(&mut self) -> Result<Command<'a>> {
        self.input.take();
        let mut branches = vec![self.branch()?];
        while branches.len() == 1 || self.input.at(&["or"]) {
            self.input.expect("or")?;
            branches.push(self.branch()?);
        }
        self.end("either").map(|()| Command::Either(branches))
    }

    fn while_loop(&mut self) -> Result<Command<'a>> {
        let command = Command::While(self.test("do")?, self.branch()?);
        self.end("while").map(|()| command)
    }

    /// From a bound name on. Each further name makes a `with` of its own.
    fn with(&mut self) -> Result<Command<'a>> {
        let name = self.input.name("a name")?;
        let choice = self.choice()?;
        if !self.input.at(&[")"]) {
            self.separator()?;
        }
        if !self.input.eat(if self.braces { ")" } else { "do" }) {
            return Ok(Command::With(name, choice, self.statement(Self::with)?));
        }
        let body = self.branch()?;
        self.end("with").map(|()| Command::With(name, choice, body))
    }

    fn call(&mut self) -> Result<Command<'a>> {
        self.input.take();
        let procedure = self.input.name("a procedure's name")?;
        let arguments = self.list(|parser| parser.input.expression())?;
        self.semicolon()?;
        let after = if self.input.eat("return") {
            AfterCall::Return
        } else if self.input.eat("goto") {
            AfterCall::Goto(self.goto_target()?)
        } else {
            return Ok(Command::Call(procedure, arguments, AfterCall::Continue));
        };
        self.semicolon().map(|()| Command::Call(procedure, arguments, after))
    }
}
