//! Expressions.
//!
//! Nothing separates a local definition from the expression after it, so in `val a = b (c, d)` the bracket may call
//! `b` or begin the body. A bracket that starts a line and is not indented begins the body. Any other continues the
//! value, unless that would leave no body.

use super::lexer::{Class, Token};
use super::{Parser, Parsing, all_distinct, error, is_name};
use crate::quint::tree::*;
use crate::source::Span;
use num_bigint::BigInt;

/// Loosest first. All group to the left, but for `^`.
const INFIX: [&[(&str, &str)]; 10] = [
    &[("->", "Tup")],
    &[("implies", "implies")],
    &[("leadsTo", "leadsTo")],
    &[("iff", "iff")],
    &[("or", "or")],
    &[("and", "and")],
    &[("==", "eq"), ("!=", "neq"), ("<", "ilt"), (">", "igt"), ("<=", "ilte"), (">=", "igte")],
    &[("+", "iadd"), ("-", "isub")],
    &[("*", "imul"), ("/", "idiv"), ("%", "imod")],
    &[("^", "ipow")],
];
const COMPARISON: usize = 6;
const POWER: usize = 9;
const CONNECTIVES: [&str; 5] = ["and", "or", "iff", "implies", "leadsTo"];
/// Converting a literal takes time quadratic in its length.
const MAX_DIGITS: usize = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    indent: usize,
    /// The token at which the body is known to begin.
    fence: Option<usize>,
    /// The last token that continued the value, but could have begun the body.
    doubt: Option<usize>,
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parsing<ExprId> {
        let expr = self.operand(0)?;
        if self.is("=") {
            error(self.peek().span, "to compare, write `==`; to assign, `name' = …`")
        } else {
            Ok(expr)
        }
    }

    /// Reads what some later token closes.
    pub(super) fn enclosed<T>(&mut self, grammar: impl FnOnce(&mut Self) -> Parsing<T>) -> Parsing<T> {
        let outer = self.binding.take();
        let parsed = grammar(self);
        self.binding = outer;
        parsed
    }

    fn closed_by(&mut self, close: &str) -> Parsing<ExprId> {
        let inner = self.enclosed(Self::expr)?;
        self.expect(close).map(|()| inner)
    }

    /// Is the next token this one, and no beginning of the body of a local definition?
    fn continues_with(&mut self, text: &str) -> bool {
        let (token, next) = (self.peek(), self.ahead(1));
        let Some(binding) = self.binding.as_mut().filter(|_| token.text == text) else { return token.text == text };
        let is_prefix =
            matches!(text, "(" | "[") || token.span.end == next.span.start || text != "-" && next.text == "{";
        if binding.fence == Some(self.at) || is_prefix && token.starts_line && token.indent <= binding.indent {
            return false;
        }
        binding.doubt = Some(self.at);
        true
    }

    /// `indent` is that of a local definition.
    pub(super) fn value_of_definition(&mut self, indent: Option<usize>) -> Parsing<ExprId> {
        let (start, outer) = (self.at, self.binding);
        self.binding = indent.map(|indent| Binding { indent, fence: None, doubt: None });
        let mut value = self.expr();
        let has_body = value.is_ok() && (self.eat(";") || self.starts_expr());
        if let Some(Binding { indent, doubt: fence @ Some(_), .. }) = self.binding.filter(|_| !has_body)
            && let Some(patience) = self.patience.checked_sub(self.at - start)
        {
            let end = std::mem::replace(&mut self.at, start);
            (self.patience, self.binding) = (patience, Some(Binding { indent, fence, doubt: None }));
            match self.expr() {
                // A mistake inside a call is likelier than a body on the line of its definition.
                Ok(shorter) if value.is_ok() || self.peek().starts_line || self.ahead(1).text == "{" => {
                    value = Ok(shorter)
                }
                _ => self.at = end,
            }
        }
        self.binding = outer;
        value
    }

    fn starts_expr(&self) -> bool {
        let token = self.peek();
        matches!(token.class, Class::Number | Class::String)
            || is_name(token)
            || self.starts_definition()
            || CONNECTIVES.contains(&token.text)
            || matches!(token.text, "(" | "[" | "{" | "-" | "if" | "match" | "all" | "any" | "true" | "false")
    }

    /// An expression whose infix operators are of level `lowest` or tighter.
    fn operand(&mut self, lowest: usize) -> Parsing<ExprId> {
        self.deeper(|parser| {
            let start = parser.peek().span;
            let mut left = parser.primary()?;
            left = parser.suffixes(left, start)?;
            while let Some((level, operator)) = parser.infix(lowest) {
                parser.advance();
                let right = parser.operand(if level == POWER { level } else { level + 1 })?;
                left = parser.call(operator, vec![left, right], start)?;
            }
            Ok(left)
        })
    }

    fn infix(&mut self, lowest: usize) -> Option<(usize, &'static str)> {
        let text = self.peek().text;
        let found = |level: usize| Some((level, INFIX[level].iter().find(|(symbol, _)| *symbol == text)?.1));
        let infix = (lowest..INFIX.len()).find_map(found)?;
        let is_call = CONNECTIVES.contains(&text) && matches!(self.ahead(1).text, "(" | "{");
        (text != "-" && !is_call || self.continues_with(text)).then_some(infix)
    }

    fn suffixes(&mut self, mut left: ExprId, start: Span) -> Parsing<ExprId> {
        loop {
            left = if self.eat(".") {
                self.selection(left, start)?
            } else if self.continues_with("[") {
                self.advance();
                let index = self.closed_by("]")?;
                self.call("nth", vec![left, index], start)?
            } else {
                return Ok(left);
            };
        }
    }

    fn operator_name(&mut self) -> Parsing<Ident> {
        if CONNECTIVES.contains(&self.peek().text) { Ok(self.word()) } else { self.name() }
    }

    /// What follows a dot.
    fn selection(&mut self, subject: ExprId, start: Span) -> Parsing<ExprId> {
        let name = self.operator_name()?;
        if self.continues_with("(") {
            return self.application(name, vec![subject], start);
        }
        let digits = name.text.strip_prefix('_').filter(|digits| digits.len() <= 2 && !digits.starts_with('0'));
        let (operator, selector) = match digits.and_then(|digits| digits.parse::<u8>().ok()) {
            Some(position) => ("item", self.tree.add(ExprKind::Int(position.into()), name.span)),
            None => ("field", self.label(&name)),
        };
        self.call(operator, vec![subject, selector], start)
    }

    fn application(&mut self, name: Ident, mut arguments: Vec<ExprId>, start: Span) -> Parsing<ExprId> {
        arguments.extend(self.list(["(", ")"], Self::expr)?);
        if let ("q::debug", &[only]) = (&*name.text, &arguments[..]) {
            let span = self.tree[only].span;
            arguments.insert(0, self.label(&Ident { text: self.source(span).into(), span }));
        }
        self.node(ExprKind::Use(name, Some(arguments.into())), self.since(start))
    }

    fn primary(&mut self) -> Parsing<ExprId> {
        let Token { class, text, span: start, .. } = self.peek();
        let (operator, arguments) = match text {
            _ if class == Class::Number => return self.number(),
            _ if class == Class::String => {
                let text = self.string().text;
                return self.node(ExprKind::Str(text), start);
            }
            _ if self.eat("true") || self.eat("false") => return self.node(ExprKind::Bool(text == "true"), start),
            _ if self.starts_definition() => return self.local_definition(),
            _ if self.starts_lambda() => return self.anonymous_operator(),
            _ if self.eat("-") => ("iuminus", vec![self.operand(POWER)?]),
            _ if self.eat("if") => {
                self.expect("(")?;
                ("ite", vec![self.closed_by(")")?, self.closed_by("else")?, self.operand(0)?])
            }
            _ if self.eat("match") => ("matchVariant", self.cases()?),
            "all" => ("actionAll", self.block()?),
            "any" => ("actionAny", self.block()?),
            "and" | "or" if self.ahead(1).text == "{" => (text, self.block()?),
            "[" => ("List", self.list(["[", "]"], Self::expr)?),
            "(" => match self.list(["(", ")"], Self::expr)? {
                items if items.len() == 1 => return Ok(items[0]),
                items => ("Tup", items),
            },
            "{" if self.ahead(1).text == "..." || self.ahead(2).text == ":" => return self.record(),
            _ if self.eat("{") => return self.closed_by("}"),
            _ if is_name(self.peek()) || CONNECTIVES.contains(&text) && self.ahead(1).text == "(" => {
                let name = self.operator_name()?;
                if self.continues_with("(") {
                    return self.application(name, Vec::new(), start);
                }
                let mention = self.mention(&name);
                if !self.eat("'") {
                    return Ok(mention);
                }
                self.expect("=")?;
                ("assign", vec![mention, self.operand(COMPARISON)?])
            }
            _ => return self.expected("an expression"),
        };
        self.call(operator, arguments, start)
    }

    pub(super) fn string(&mut self) -> Ident {
        let Token { text, span, .. } = self.advance();
        Ident { text: text[1..text.len() - 1].into(), span }
    }

    fn number(&mut self) -> Parsing<ExprId> {
        let Token { text, span, .. } = self.advance();
        if text.len() > MAX_DIGITS {
            return error(span, format!("this number has more than {MAX_DIGITS} digits"));
        }
        let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
        let is_padded = radix == 10 && digits.len() > 1 && digits.starts_with('0');
        match BigInt::parse_bytes(digits.as_bytes(), radix)
            .filter(|_| !is_padded && !digits.split('_').any(str::is_empty))
        {
            Some(number) => self.node(ExprKind::Int(number), span),
            None => error(span, format!("`{text:.40}` is not a number")),
        }
    }

    /// A keyword, and at least one expression in braces.
    fn block(&mut self) -> Parsing<Vec<ExprId>> {
        let keyword = self.advance();
        match self.list(["{", "}"], Self::expr)? {
            parts if parts.is_empty() => {
                error(self.since(keyword.span), format!("`{}` needs an expression", keyword.text))
            }
            parts => Ok(parts),
        }
    }

    fn local_definition(&mut self) -> Parsing<ExprId> {
        let (start, locals) = (self.peek().span, self.definition(true)?);
        if !self.starts_expr() {
            return self.expected("an expression after the local definition");
        }
        let body = self.operand(0)?;
        self.within(locals, body, start)
    }

    fn within(&mut self, locals: Vec<EntityId>, body: ExprId, start: Span) -> Parsing<ExprId> {
        locals.into_iter().try_rfold(body, |body, local| self.node(ExprKind::Let(local, body), self.since(start)))
    }

    fn starts_lambda(&self) -> bool {
        let brackets = (0..2).take_while(|&at| self.ahead(at).text == "(").count();
        let is_inside = |token: Token| is_name(token) || token.text == "_" || brackets > 0 && token.text == ",";
        let names = (brackets..).take_while(|&at| is_inside(self.ahead(at)) && (brackets > 0 || at == 0)).count();
        let end = brackets + names;
        names > 0
            && (end..end + brackets).all(|at| self.ahead(at).text == ")")
            && self.ahead(end + brackets).text == "=>"
    }

    fn anonymous_operator(&mut self) -> Parsing<ExprId> {
        let start = self.peek().span;
        let (params, locals) = if self.ahead(1).text == "(" {
            self.advance();
            let pattern = self.pattern()?;
            self.expect(")")?;
            let whole = self.hidden_name(self.since(start));
            (vec![whole.clone()], self.parts(&whole, pattern, true)?)
        } else if self.is("(") {
            (self.list(["(", ")"], Self::name_or_hole)?, Vec::new())
        } else {
            (vec![self.name_or_hole()?], Vec::new())
        };
        all_distinct(&params, "parameter")?;
        self.expect("=>")?;
        let body = self.operand(0)?;
        let body = self.within(locals, body, start)?;
        self.lambda(params, body, start)
    }

    /// The subject, then a tag and a lambda for each case.
    fn cases(&mut self) -> Parsing<Vec<ExprId>> {
        let mut arguments = vec![self.closed_by("{")?];
        self.eat("|");
        let case = |parser: &mut Self| {
            let tag = if parser.is("_") { parser.word() } else { parser.simple_name()? };
            let mut param = Ident { text: "_".into(), span: tag.span };
            if &*tag.text != "_" && parser.eat("(") {
                param = parser.name_or_hole()?;
                parser.expect(")")?;
            }
            parser.expect("=>")?;
            let body = parser.enclosed(Self::expr)?;
            Ok([parser.label(&tag), parser.lambda(vec![param], body, tag.span)?])
        };
        arguments.extend(self.separated("|", case)?.into_iter().flatten());
        if self.eat("}") { Ok(arguments) } else { self.expected("`|` or `}`") }
    }

    fn record(&mut self) -> Parsing<ExprId> {
        let (start, mut base, mut fields) = (self.peek().span, None, Vec::new());
        self.list(["{", "}"], |parser| {
            let dots = parser.peek().span;
            if !parser.eat("...") {
                let name = parser.simple_name()?;
                parser.expect(":")?;
                fields.push((name, parser.expr()?));
            } else if base.replace(parser.expr()?).is_some() {
                return error(dots, "a record can spread only one other");
            }
            Ok(())
        })?;
        all_distinct(fields.iter().map(|(name, _)| name), "field")?;
        let fields: Vec<_> = fields.iter().map(|(name, value)| [self.label(name), *value]).collect();
        match base {
            Some(base) => {
                fields.iter().try_fold(base, |base, &[name, value]| self.call("with", vec![base, name, value], start))
            }
            None => self.call("Rec", fields.concat(), start),
        }
    }
}
