//! The grammar of expressions.

use super::ast::*;
use super::lexer::{Tok, Token};
use super::operators::{Fixity, NEGATION, Operator};
use super::parser::{Parser, Parsing, fail};
use crate::ir::{Binder, Op};
use crate::source::Span;

fn op(op: Op, operands: Vec<Expr>) -> Kind {
    Kind::Primitive(Primitive::Op(op), operands)
}

fn application(head: Ident, args: Vec<Expr>) -> Kind {
    Kind::Path(vec![Segment { selector: Selector::Name(head.name), span: head.span, args }])
}

/// Whether `right` takes the operand that lies between the two. `None` if their ranges overlap.
fn binds_tighter(left: &Operator, right: &Operator) -> Option<bool> {
    let left_first = left.low > right.high || left.name == right.name && left.fixity == Fixity::Left;
    (left_first || left.high < right.low).then_some(!left_first)
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Parsing<Expr> {
        self.operand_of(None)
    }

    /// An expression, or an operator passed as an argument.
    pub fn argument(&mut self) -> Parsing<Expr> {
        match self.peek() {
            Tok::Symbol(_) if !self.sees_expr(1) || self.sees(2, "==") => {
                let symbol = self.operator_name()?;
                Ok(Expr { kind: application(symbol, Vec::new()), span: symbol.span })
            }
            _ => self.expr(),
        }
    }

    /// Whether an expression can start that far ahead.
    pub(super) fn sees_expr(&self, distance: usize) -> bool {
        match self.ahead(distance).kind {
            Tok::Mark("(" | "[" | "{" | "<<" | "@" | "IF" | "CASE" | "LET" | "CHOOSE" | "LAMBDA" | "WF_" | "SF_") => {
                true
            }
            Tok::Mark(mark) => mark.starts_with('\\'),
            Tok::Step | Tok::End => false,
            _ => true,
        }
    }

    fn finish(&self, start: Span, kind: Kind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// The longest expression that can be the right operand of `left`.
    fn operand_of(&mut self, left: Option<&Operator>) -> Parsing<Expr> {
        self.nested(|p| {
            let mut expr = p.prefixed(left)?;
            while let Tok::Symbol(right) = p.peek()
                && right.is_infix()
            {
                match left.map_or(Some(true), |left| binds_tighter(left, right)) {
                    Some(true) => expr = p.infix(expr, right)?,
                    Some(false) => break,
                    None => return p.conflict(left.unwrap_or(right)),
                }
            }
            Ok(expr)
        })
    }

    fn conflict<T>(&self, left: &Operator) -> Parsing<T> {
        let span = self.token().span;
        let left = match left.name {
            r"\land" | r"\lor" | r"\times" => left.synonyms[0],
            name => name,
        };
        fail(span, format!("`{left}` and `{}` need parentheses to say which applies first", self.spelling(span)))
    }

    fn infix(&mut self, left: Expr, operator: &Operator) -> Parsing<Expr> {
        let (start, symbol) = (left.span, self.operator_name()?);
        self.grow()?;
        let mut operands = vec![left, self.operand_of(Some(operator))?];
        let flat = match operator.name {
            r"\land" => Primitive::Chain(Op::And),
            r"\lor" => Primitive::Chain(Op::Or),
            r"\times" => Primitive::Op(Op::Product),
            _ => return Ok(self.finish(start, application(symbol, operands))),
        };
        while self.eat(operator.name) {
            operands.push(self.operand_of(Some(operator))?);
        }
        Ok(self.finish(start, Kind::Primitive(flat, operands)))
    }

    fn prefixed(&mut self, left: Option<&Operator>) -> Parsing<Expr> {
        let start = self.token().span;
        let operator = match self.peek() {
            Tok::Symbol(operator) if operator.fixity == Fixity::Prefix => operator,
            Tok::Symbol(operator) if operator.name == "-" => &NEGATION,
            _ => {
                let primary = self.primary()?;
                let expr = self.postfixed(Expr { kind: primary, span: self.since(start) })?;
                return if self.peek() == Tok::Mark("::") { self.labelled(expr, left) } else { Ok(expr) };
            }
        };
        let symbol = Ident { name: self.names.intern(operator.name), span: self.bump().span };
        let operand = self.operand_of(Some(operator))?;
        Ok(self.finish(start, application(symbol, vec![operand])))
    }

    fn labelled(&mut self, label: Expr, left: Option<&Operator>) -> Parsing<Expr> {
        let parts = label
            .as_application()
            .and_then(|(name, args)| Some((name, args.iter().map(Expr::as_ident).collect::<Option<Vec<_>>>()?)));
        let Some((name, params)) = parts else { return fail(self.token().span, "`::` must follow a label") };
        self.bump();
        let body = self.operand_of(left)?;
        if left.is_some() && matches!(self.peek(), Tok::Symbol(right) if right.is_infix()) {
            return fail(label.span, "this label would change how the expression is read; add parentheses");
        }
        Ok(self.finish(label.span, Kind::Label(name, params, Box::new(body))))
    }

    fn postfixed(&mut self, mut expr: Expr) -> Parsing<Expr> {
        loop {
            let start = expr.span;
            let kind = match self.peek() {
                Tok::Symbol(operator) if operator.fixity == Fixity::Postfix => {
                    application(self.operator_name()?, vec![expr])
                }
                Tok::Mark("." | "[") => op(Op::Apply, vec![expr, self.key()?]),
                _ => return Ok(expr),
            };
            self.grow()?;
            expr = self.finish(start, kind);
        }
    }

    /// `.field`, `[a]` or `[a, b]`.
    fn key(&mut self) -> Parsing<Expr> {
        let opener = self.token().span;
        if self.eat(".") {
            let field = self.word()?;
            return Ok(Expr { kind: Kind::Field(field.name), span: field.span });
        }
        self.expect("[")?;
        let mut args = self.commas(Self::expr)?;
        self.close("]", opener)?;
        Ok(if args.len() == 1 { args.remove(0) } else { self.finish(opener, op(Op::Tuple, args)) })
    }

    fn primary(&mut self) -> Parsing<Kind> {
        match self.peek() {
            Tok::Number => self.number().map(Kind::Number),
            Tok::Decimal => self.leaf(Kind::Decimal(self.spelling(self.token().span).to_owned())),
            Tok::Text(text) => self.leaf(Kind::Text(text)),
            Tok::Mark("@") => self.leaf(Kind::At),
            Tok::Symbol(operator) if operator.name == r"\land" => self.list(Op::And),
            Tok::Symbol(operator) if operator.name == r"\lor" => self.list(Op::Or),
            Tok::Word(_) | Tok::Step => self.path().map(Kind::Path),
            Tok::Symbol(_) if self.sees(1, "(") => self.path().map(Kind::Path),
            Tok::Mark("(") => self.parenthesised(),
            Tok::Mark("{") => self.braces(),
            Tok::Mark("[") => self.brackets(),
            Tok::Mark("<<") => self.angles(),
            Tok::Mark("IF") => self.conditional(),
            Tok::Mark("CASE") => self.case(),
            Tok::Mark("LET") => self.let_in(),
            Tok::Mark("LAMBDA") => self.lambda(),
            Tok::Mark("CHOOSE") => self.quantified(Binder::Choose),
            Tok::Mark(r"\A") => self.quantified(Binder::Forall),
            Tok::Mark(r"\E") => self.quantified(Binder::Exists),
            Tok::Mark(r"\AA") => self.quantified(Binder::TemporalForall),
            Tok::Mark(r"\EE") => self.quantified(Binder::TemporalExists),
            Tok::Mark(keyword @ ("WF_" | "SF_")) => self.fairness(keyword == "SF_"),
            _ => self.expected("an expression"),
        }
    }

    fn leaf(&mut self, kind: Kind) -> Parsing<Kind> {
        self.bump();
        Ok(kind)
    }

    fn list(&mut self, junction: Op) -> Parsing<Kind> {
        let Token { kind: bullet, column, .. } = self.token();
        let outer = std::mem::replace(&mut self.fence, column);
        let mut items = Vec::new();
        while self.unfenced(0).column == column && self.unfenced(0).kind == bullet {
            self.at += 1;
            items.push(self.expr()?);
        }
        self.fence = outer;
        Ok(op(junction, items))
    }

    fn path(&mut self) -> Parsing<Vec<Segment>> {
        let head = match self.peek() {
            Tok::Step => match self.step_name() {
                Some(name) if !self.proof_levels.is_empty() => Ident { name, span: self.bump().span },
                _ => return self.expected("an expression"),
            },
            _ => self.operator_name()?,
        };
        let mut path = vec![Segment { selector: Selector::Name(head.name), span: head.span, args: self.arguments()? }];
        while self.peek() == Tok::Mark("!") {
            self.bump();
            self.grow()?;
            let span = self.token().span;
            let selector = match self.peek() {
                Tok::Mark("(") => Selector::Body,
                Tok::Number => Selector::Operand(self.number()?.try_into().unwrap_or(usize::MAX)),
                _ if self.eat("@") => Selector::Body,
                _ if self.eat("<<") => Selector::Operand(1),
                _ if self.eat(">>") => Selector::Right,
                _ if self.eat(":") => Selector::Whole,
                _ => Selector::Name(self.operator_name()?.name),
            };
            let takes_args = matches!(selector, Selector::Name(_) | Selector::Body);
            path.push(Segment { selector, span, args: if takes_args { self.arguments()? } else { Vec::new() } });
        }
        Ok(path)
    }

    fn arguments(&mut self) -> Parsing<Vec<Expr>> {
        if self.peek() != Tok::Mark("(") {
            return Ok(Vec::new());
        }
        let opener = self.bump().span;
        let args = self.commas(Self::argument)?;
        self.close(")", opener).map(|()| args)
    }

    fn parenthesised(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let inner = Box::new(self.expr()?);
        self.close(")", opener).map(|()| Kind::Parenthesised(inner))
    }

    /// Reads `x \in S` or `<<x, y>> \in S` as a binding, once what follows it has shown that it is one.
    fn as_bounds(&self, expr: Expr) -> Result<Bounds, Expr> {
        let membership =
            expr.as_application().filter(|(head, args)| &*self.names[head.name] == r"\in" && args.len() == 2);
        let pattern = membership.and_then(|(_, args)| match &args[0].kind {
            Kind::Primitive(Primitive::Op(Op::Tuple), items) if !items.is_empty() => {
                Some((items.iter().map(Expr::as_ident).collect::<Option<_>>()?, true))
            }
            _ => Some((vec![args[0].as_ident()?], false)),
        });
        match (pattern, expr.kind) {
            (Some((names, tuple)), Kind::Path(mut path)) => Ok(Bounds { names, tuple, domain: path[0].args.pop() }),
            (_, kind) => Err(Expr { kind, span: expr.span }),
        }
    }

    fn braces(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let mut members = if self.sees(0, "}") { Vec::new() } else { self.commas(Self::expr)? };
        let kind = match members.len() == 1 && self.eat(":") {
            false => op(Op::SetOf, members),
            true => match self.as_bounds(members.remove(0)) {
                Ok(bounds) => Kind::Bind(Binder::Filter, vec![bounds], Box::new(self.expr()?)),
                Err(body) => Kind::Bind(Binder::Map, self.commas(Self::bounds_with_domain)?, Box::new(body)),
            },
        };
        self.close("}", opener).map(|()| kind)
    }

    fn brackets(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let kind = if self.sees_word(0) && (self.sees(1, "|->") || self.sees(1, ":")) {
            self.record()?
        } else if self.sees_word(0) && self.sees(1, ",") {
            self.function(Vec::new())?
        } else {
            let first = self.expr()?;
            if self.eat("]_") {
                return Ok(op(Op::BoxAction, vec![first, self.subscript()?]));
            } else if self.eat("->") {
                op(Op::FunctionSet, vec![first, self.expr()?])
            } else if self.eat("EXCEPT") {
                Kind::Except(Box::new(first), self.commas(Self::update)?)
            } else if let Ok(bounds) = self.as_bounds(first) {
                self.function(vec![bounds])?
            } else {
                return self.expected("`->`, `EXCEPT` or `]_`");
            }
        };
        self.close("]", opener).map(|()| kind)
    }

    fn record(&mut self) -> Parsing<Kind> {
        let set = self.sees(1, ":");
        let fields = self.commas(|p| {
            let field = p.word()?;
            p.expect(if set { ":" } else { "|->" })?;
            Ok((field, p.expr()?))
        })?;
        Ok(Kind::Record { set, fields })
    }

    fn function(&mut self, mut bounds: Vec<Bounds>) -> Parsing<Kind> {
        if bounds.is_empty() || self.eat(",") {
            bounds.extend(self.commas(Self::bounds_with_domain)?);
        }
        self.expect("|->")?;
        Ok(Kind::Bind(Binder::Function, bounds, Box::new(self.expr()?)))
    }

    fn update(&mut self) -> Parsing<(Vec<Expr>, Expr)> {
        self.expect("!")?;
        let mut path = vec![self.key()?];
        while self.sees(0, ".") || self.sees(0, "[") {
            path.push(self.key()?);
        }
        self.expect("=")?;
        Ok((path, self.expr()?))
    }

    fn angles(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let mut items = if self.sees(0, ">>") { Vec::new() } else { self.commas(Self::expr)? };
        if items.len() == 1 && self.eat(">>_") {
            items.push(self.subscript()?);
            return Ok(op(Op::AngleAction, items));
        }
        self.close(">>", opener).map(|()| op(Op::Tuple, items))
    }

    fn subscript(&mut self) -> Parsing<Expr> {
        let start = self.token().span;
        let kind = self.nested(Self::primary)?;
        Ok(self.finish(start, kind))
    }

    fn fairness(&mut self, strong: bool) -> Parsing<Kind> {
        self.bump();
        let mut subscript = self.subscript()?;
        // In `WF_v(A)` the action has been read as an argument of `v`.
        let swallowed = match &mut subscript.kind {
            Kind::Path(path) if self.peek() != Tok::Mark("(") => path.last_mut().filter(|last| last.args.len() == 1),
            _ => None,
        };
        let action = match swallowed {
            Some(last) => {
                subscript.span.end = last.span.end;
                last.args.remove(0)
            }
            None => {
                let opener = self.token().span;
                self.expect("(")?;
                let action = self.expr()?;
                self.close(")", opener).map(|()| action)?
            }
        };
        Ok(Kind::Primitive(Primitive::Fairness { strong }, vec![subscript, action]))
    }

    fn conditional(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let mut parts = vec![self.expr()?];
        for keyword in ["THEN", "ELSE"] {
            self.close(keyword, opener)?;
            parts.push(self.expr()?);
        }
        Ok(op(Op::If, parts))
    }

    fn case(&mut self) -> Parsing<Kind> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.sees(0, "[]") {
            self.bump();
            if !arms.is_empty() && self.eat("OTHER") {
                self.expect("->")?;
                return Ok(Kind::Case(arms, Some(Box::new(self.expr()?))));
            }
            let guard = self.expr()?;
            self.expect("->")?;
            arms.push((guard, self.expr()?));
        }
        Ok(Kind::Case(arms, None))
    }

    fn let_in(&mut self) -> Parsing<Kind> {
        let opener = self.bump().span;
        let mut units = vec![self.defining_unit()?];
        while matches!(self.peek(), Tok::Word(_) | Tok::Mark("RECURSIVE")) || self.sees_definition(0) {
            units.push(self.defining_unit()?);
        }
        self.close("IN", opener)?;
        Ok(Kind::Let(units, Box::new(self.expr()?)))
    }

    fn lambda(&mut self) -> Parsing<Kind> {
        self.bump();
        let params = self.commas(Self::ident)?;
        self.expect(":")?;
        Ok(Kind::Lambda(params, Box::new(self.expr()?)))
    }

    fn quantified(&mut self, binder: Binder) -> Parsing<Kind> {
        let keyword = self.bump().span;
        let bounds = self.bounds()?;
        match (binder, &bounds[..]) {
            (Binder::Choose, [only]) if only.tuple || only.names.len() == 1 => {}
            (Binder::Choose, _) => return fail(self.since(keyword), "CHOOSE binds one name or one tuple"),
            (Binder::TemporalForall | Binder::TemporalExists, [first, ..]) if first.domain.is_some() => {
                return fail(self.since(keyword), "a temporal quantifier takes no set");
            }
            _ => {}
        }
        self.expect(":")?;
        Ok(Kind::Bind(binder, bounds, Box::new(self.expr()?)))
    }

    /// Names that all have domains, or of which none has.
    pub(super) fn bounds(&mut self) -> Parsing<Vec<Bounds>> {
        let mut bounds = vec![self.one_bounds()?];
        if bounds[0].domain.is_some() && self.eat(",") {
            bounds.extend(self.commas(Self::bounds_with_domain)?);
        }
        Ok(bounds)
    }

    pub(super) fn bounds_with_domain(&mut self) -> Parsing<Bounds> {
        let bounds = self.one_bounds()?;
        if bounds.domain.is_some() { Ok(bounds) } else { self.expected(r"`\in`") }
    }

    fn one_bounds(&mut self) -> Parsing<Bounds> {
        let (opener, tuple) = (self.token().span, self.eat("<<"));
        let names = self.commas(Self::ident)?;
        if tuple {
            self.close(">>", opener)?;
        }
        Ok(Bounds { names, tuple, domain: self.eat(r"\in").then(|| self.expr()).transpose()? })
    }
}
