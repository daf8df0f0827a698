//! Reads the notation of `@type` comments.

use crate::types::{Label, Row, Type};
use hashbrown::HashMap;

const MAX_NESTING: u32 = 200;

type Parsing<T> = Result<T, String>;

/// What is shared by the types of one specification.
#[derive(Default)]
pub struct Notation {
    /// By name; one of the newer kind begins with `$`.
    aliases: HashMap<String, Alias>,
    variables: HashMap<String, u32>,
    /// Some record was written `[f: T]`.
    pub has_old_records: bool,
}

enum Alias {
    Unread(String),
    Reading,
    Read(Parsing<Type>),
}

impl Notation {
    pub fn parse(&mut self, text: &str) -> Parsing<Type> {
        self.parse_within(text, 0)
    }

    fn parse_within(&mut self, text: &str, nesting: u32) -> Parsing<Type> {
        let mut parser = Parser { notation: self, rest: text, nesting };
        let parsed = parser.any()?;
        if parser.peek().is_empty() { Ok(parsed) } else { parser.expected("the end of the type") }
    }

    /// Takes in `name = T`, and returns the name. Aliases may use each other in any order.
    pub fn declare(&mut self, text: &str) -> Parsing<String> {
        let mut parser = Parser { notation: self, rest: text, nesting: 0 };
        let name = parser.word("the name of the alias")?;
        parser.expect("=")?;
        let body = parser.rest;
        let name = if is_upper_case(name) { name.to_owned() } else { format!("${name}") };
        match self.aliases.entry(name.clone()).or_insert_with(|| Alias::Unread(body.to_owned())) {
            Alias::Unread(first) if first.split_whitespace().eq(body.split_whitespace()) => Ok(name),
            _ => Err(format!("the alias `{name}` is defined twice")),
        }
    }

    fn alias(&mut self, name: &str, nesting: u32) -> Option<Parsing<Type>> {
        let found = match std::mem::replace(self.aliases.get_mut(name)?, Alias::Reading) {
            Alias::Unread(text) => self.parse_within(&text, nesting),
            Alias::Reading => return Some(Err(format!("the alias `{name}` is defined by itself"))),
            Alias::Read(found) => found,
        };
        self.aliases.insert(name.to_owned(), Alias::Read(found.clone()));
        Some(found)
    }

    fn variable(&mut self, name: &str) -> u32 {
        let next = self.variables.len() as u32;
        *self.variables.entry_ref(name).or_insert(next)
    }
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_upper_case(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_digit()) && !word.contains(char::is_lowercase)
}

/// One small letter, perhaps with a number.
fn is_variable(word: &str) -> bool {
    word.strip_prefix(|first: char| first.is_ascii_lowercase()).is_some_and(|rest| rest.chars().all(char::is_numeric))
}

struct Parser<'a, 'n> {
    notation: &'n mut Notation,
    rest: &'a str,
    nesting: u32,
}

impl<'a> Parser<'a, '_> {
    /// The next token; empty at the end.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
        }
        let length = match self.rest.find(|character| !is_word_character(character)).unwrap_or(self.rest.len()) {
            0 if ["->", "=>", "<<", ">>"].iter().any(|pair| self.rest.starts_with(pair)) => 2,
            0 => self.rest.chars().next().map_or(0, char::len_utf8),
            length => length,
        };
        &self.rest[..length]
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = &self.rest[token.len()..];
        }
        is_next
    }

    fn expected<T>(&mut self, what: &str) -> Parsing<T> {
        match self.peek() {
            "" => Err(format!("expected {what}, but the type ends")),
            found => Err(format!("expected {what}, found `{found}`")),
        }
    }

    fn expect(&mut self, token: &str) -> Parsing<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    fn word(&mut self, what: &str) -> Parsing<&'a str> {
        let word = self.peek();
        if word.starts_with(is_word_character) && self.eat(word) { Ok(word) } else { self.expected(what) }
    }

    /// Types between commas, up to and including `close`.
    fn list(&mut self, close: &str) -> Parsing<Vec<Type>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(self.any()?);
        }
        Ok(items)
    }

    fn any(&mut self) -> Parsing<Type> {
        if self.nesting == MAX_NESTING {
            return Err(format!("the type is nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let mut left = if self.eat("(") { self.list(")")? } else { vec![self.simple()?] };
        let parsed = match left.len() {
            _ if self.eat("=>") => Type::Operator(left.into(), self.any()?.into()),
            1 if self.eat("->") => Type::Function(left.remove(0).into(), self.any()?.into()),
            1 => left.remove(0),
            _ => return self.expected("`=>` after an operator's parameters (a tuple is written `<<a, b>>`)"),
        };
        self.nesting -= 1;
        Ok(parsed)
    }

    fn in_parentheses(&mut self) -> Parsing<Type> {
        self.expect("(")?;
        let inner = self.any()?;
        self.expect(")").map(|()| inner)
    }

    fn simple(&mut self) -> Parsing<Type> {
        if self.eat("<<") {
            return Ok(Type::Tuple(Row::positional(self.list(">>")?)));
        } else if self.eat("{") {
            return self.record("}", None);
        } else if self.eat("[") {
            self.notation.has_old_records = true;
            let further = self.notation.variable(&self.notation.variables.len().to_string());
            return self.record("]", Some(further));
        } else if self.eat("$") {
            let name = format!("${}", self.word("the name of an alias")?);
            return self.notation.alias(&name, self.nesting).unwrap_or(Err(format!("no @typeAlias defines `{name}`")));
        }
        Ok(match self.word("a type")? {
            "Bool" => Type::Bool,
            "Int" => Type::Int,
            "Str" => Type::Str,
            "Real" => Type::Named("Real".into()),
            "Set" => Type::Set(self.in_parentheses()?.into()),
            "Seq" => Type::Seq(self.in_parentheses()?.into()),
            "Variant" => match self.expect("(").and_then(|()| self.list(")"))?[..] {
                [] => Type::Variant(Row::named(Vec::new(), None)),
                [Type::Variable(rest)] => Type::Variant(Row::named(Vec::new(), Some(rest))),
                _ => return Err("`Variant(…)` takes a type variable".into()),
            },
            tag if self.peek() == "(" => self.variant(tag)?,
            name if is_variable(name) => Type::Variable(self.notation.variable(name)),
            name if is_upper_case(name) => {
                self.notation.alias(name, self.nesting).unwrap_or_else(|| Ok(Type::Named(name.into())))?
            }
            name => {
                return Err(format!(
                    "`{name}` is no type: an alias is used as `${name}`, and an uninterpreted type is in capitals"
                ));
            }
        })
    }

    fn record(&mut self, close: &str, mut rest: Option<u32>) -> Parsing<Type> {
        let mut fields = Vec::new();
        while !self.eat(close) {
            if !fields.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            let name = self.word("the name of a field")?;
            if is_variable(name) && self.eat(close) {
                rest = Some(self.notation.variable(name));
                break;
            }
            self.expect(":")?;
            fields.push((name.into(), self.any()?));
        }
        row(fields, rest).map(Type::Record)
    }

    fn variant(&mut self, first: &str) -> Parsing<Type> {
        let (mut options, mut rest) = (vec![(first.into(), self.in_parentheses()?)], None);
        while rest.is_none() && self.eat("|") {
            match self.word("a tag")? {
                name if is_variable(name) && self.peek() != "(" => rest = Some(self.notation.variable(name)),
                tag => options.push((tag.into(), self.in_parentheses()?)),
            }
        }
        row(options, rest).map(Type::Variant)
    }
}

fn row(fields: Vec<(Label, Type)>, rest: Option<u32>) -> Parsing<Row> {
    let row = Row::named(fields, rest);
    match row.fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(format!("`{}` comes twice", pair[0].0)),
        None => Ok(row),
    }
}
