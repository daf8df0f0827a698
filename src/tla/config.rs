//! The grammar of TLC's configuration files.

use super::names::{Name, suggestion};
use super::syntax::lexer::Tok;
use super::syntax::{Parser, Parsing, fail};
use super::tree::{Expr, Ident, Kind};
use crate::ir::Op;
use crate::source::Diagnostic;
use crate::value::Datum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Init,
    Next,
    Specification,
    View,
    Symmetry,
    Alias,
    Invariant,
    Property,
    Constraint,
    ActionConstraint,
    Postcondition,
    Constant,
    CheckDeadlock,
    Experimental,
}

const KEYWORDS: [(&str, Section); 22] = [
    ("INIT", Section::Init),
    ("NEXT", Section::Next),
    ("SPECIFICATION", Section::Specification),
    ("VIEW", Section::View),
    ("SYMMETRY", Section::Symmetry),
    ("ALIAS", Section::Alias),
    ("INVARIANT", Section::Invariant),
    ("INVARIANTS", Section::Invariant),
    ("PROPERTY", Section::Property),
    ("PROPERTIES", Section::Property),
    ("CONSTRAINT", Section::Constraint),
    ("CONSTRAINTS", Section::Constraint),
    ("ACTION_CONSTRAINT", Section::ActionConstraint),
    ("ACTION_CONSTRAINTS", Section::ActionConstraint),
    ("POSTCONDITION", Section::Postcondition),
    ("POSTCONDITIONS", Section::Postcondition),
    ("CONSTANT", Section::Constant),
    ("CONSTANTS", Section::Constant),
    ("CHECK_DEADLOCK", Section::CheckDeadlock),
    ("_PERIODIC", Section::Experimental),
    ("_RL_REWARD", Section::Experimental),
    ("_POSSIBLE", Section::Experimental),
];

impl Section {
    pub fn keyword(self) -> &'static str {
        KEYWORDS.iter().find(|(_, section)| *section == self).map_or("", |(keyword, _)| keyword)
    }
}

/// Advice, if a word looks like a keyword.
pub fn keyword_suggestion(word: &str) -> Option<String> {
    suggestion(word, KEYWORDS.map(|(keyword, _)| keyword))
}

/// `name` or `Instance!name`.
pub type Path = Vec<Ident>;

pub struct Assignment {
    pub target: Path,
    /// The `[Module]` in which the target is to be found.
    pub module: Option<Ident>,
    pub source: Source,
}

pub enum Source {
    /// `F(args) = value`; a plain constant has no arguments.
    Value { args: Vec<Expr>, value: Expr },
    /// `<- Def`
    Definition(Path),
}

#[derive(Default)]
pub struct Config {
    pub formulas: Vec<(Section, Path)>,
    pub assignments: Vec<Assignment>,
    pub check_deadlock: Option<bool>,
    /// Strings and model values, as written.
    pub symbols: Vec<Name>,
    pub model_values: Vec<Name>,
}

fn section(parser: &Parser) -> Option<Section> {
    let word = parser.spelling(parser.token().span);
    KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, section)| section)
}

fn section_goes_on(parser: &Parser) -> bool {
    parser.peek() != Tok::End && section(parser).is_none()
}

pub fn path(parser: &mut Parser) -> Parsing<Path> {
    let mut path = vec![parser.operator_name()?];
    while parser.eat("!") {
        path.push(parser.operator_name()?);
    }
    Ok(path)
}

impl Config {
    pub fn parse(parser: &mut Parser) -> Parsing<Config> {
        let mut config = Config::default();
        while parser.peek() != Tok::End {
            let Some(section) = section(parser) else {
                return parser.expected("a keyword, such as SPECIFICATION or INVARIANT").map_err(|mut error| {
                    error.notes.extend(keyword_suggestion(parser.spelling(parser.token().span)).map(|it| (None, it)));
                    error
                });
            };
            config.section(parser, section)?;
        }
        Ok(config)
    }

    fn section(&mut self, parser: &mut Parser, section: Section) -> Parsing<()> {
        use Section::*;
        let span = parser.bump().span;
        let keyword = parser.spelling(span);
        let twice = || fail(span, format!("{keyword} is given twice"));
        match section {
            Experimental => return fail(span, format!("TLC's experimental keyword {keyword} is not supported")),
            CheckDeadlock if self.check_deadlock.is_some() => return twice(),
            CheckDeadlock => {
                let Ok(check) = ["FALSE", "TRUE"].binary_search(&parser.spelling(parser.token().span)) else {
                    return parser.expected("TRUE or FALSE");
                };
                parser.bump();
                self.check_deadlock = Some(check == 1);
            }
            Init | Next | Specification | View | Symmetry | Alias => {
                if self.formulas.iter().any(|(earlier, _)| *earlier == section) {
                    return twice();
                }
                self.formulas.push((section, path(parser)?));
            }
            Constant => {
                while section_goes_on(parser) {
                    let assignment = self.assignment(parser)?;
                    self.assignments.push(assignment);
                    parser.eat(",");
                }
            }
            Invariant | Property | Constraint | ActionConstraint | Postcondition => {
                while section_goes_on(parser) {
                    self.formulas.push((section, path(parser)?));
                    parser.eat(",");
                }
            }
        }
        Ok(())
    }

    fn assignment(&mut self, parser: &mut Parser) -> Parsing<Assignment> {
        let (start, target, mut args) = (parser.token().span, path(parser)?, Vec::new());
        if parser.eat("(") {
            args = parser.commas(|parser| self.value(parser))?;
            parser.expect(")")?;
        }
        let replaces = args.is_empty() && parser.eat("<-");
        if !replaces && !parser.eat("=") {
            let name = parser.spelling(start);
            return match keyword_suggestion(name) {
                Some(advice) => {
                    Err(Box::new(Diagnostic::error(start, format!("`{name}` is no keyword")).with_note(None, advice)))
                }
                None => parser.expected(&format!("`=` or `<-` after `{name}`")),
            };
        }
        let mut module = None;
        if parser.sees(0, "[") && parser.sees(2, "]") {
            parser.bump();
            module = Some(parser.word()?);
            parser.bump();
        }
        let source = if replaces {
            Source::Definition(path(parser)?)
        } else {
            Source::Value { args, value: self.value(parser)? }
        };
        Ok(Assignment { target, module, source })
    }

    fn value(&mut self, parser: &mut Parser) -> Parsing<Expr> {
        let start = parser.token().span;
        let datum = match parser.peek() {
            Tok::Mark("{") => {
                parser.bump();
                let members =
                    if parser.sees(0, "}") { Vec::new() } else { parser.commas(|p| p.nested(|p| self.value(p)))? };
                parser.close("}", start)?;
                return Ok(Kind::Apply(Op::SetOf.into(), members).at(parser.since(start)));
            }
            Tok::Number => Datum::Int(parser.number()?),
            _ if parser.eat("-") => Datum::Int(-parser.number()?),
            Tok::Text(_) => {
                // TLC reads no escapes here.
                let quoted = parser.spelling(start);
                let text = &quoted[1..quoted.len() - 1];
                parser.bump();
                self.symbols.push(parser.names.intern(text));
                Datum::String(text.to_owned())
            }
            _ if parser.sees_word(0) && section_goes_on(parser) => {
                let name = parser.word()?.name;
                match &*parser.names[name] {
                    truth @ ("TRUE" | "FALSE") => Datum::Bool(truth == "TRUE"),
                    text => {
                        self.symbols.push(name);
                        self.model_values.push(name);
                        Datum::ModelValue(text.to_owned())
                    }
                }
            }
            _ => {
                let advice = "for any other value, define it in a module and write `constant <- Definition`";
                return parser
                    .expected("a number, a string, TRUE, FALSE, a model value or a set of those")
                    .map_err(|error| Box::new(error.with_note(None, advice)));
            }
        };
        Ok(Kind::Literal(datum).at(parser.since(start)))
    }
}
