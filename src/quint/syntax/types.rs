//! Types, and their definitions.

use super::{Parser, Parsing, all_distinct, error, is_name};
use crate::quint::tree::*;
use crate::source::Span;

fn is_type_variable(name: &str) -> bool {
    !name.contains("::") && !name.starts_with(|c: char| c.is_ascii_uppercase())
}

impl Parser<'_> {
    pub(super) fn type_node(&mut self, kind: TypeKind, parts: Vec<TypeId>, start: Span) -> TypeId {
        let span = self.since(start);
        self.tree.types.push(TypeExpr { kind, parts, span });
        TypeId(self.tree.types.len() - 1)
    }

    pub(super) fn type_expr(&mut self) -> Parsing<TypeId> {
        let (start, param) = (self.peek().span, self.map_type()?);
        if self.is("=>") { self.operator_type(vec![param], start) } else { Ok(param) }
    }

    fn operator_type(&mut self, mut parts: Vec<TypeId>, start: Span) -> Parsing<TypeId> {
        self.expect("=>")?;
        parts.push(self.deeper(Self::type_expr)?);
        Ok(self.type_node(TypeKind::Operator, parts, start))
    }

    fn map_type(&mut self) -> Parsing<TypeId> {
        let (start, key) = (self.peek().span, self.deeper(Self::simple_type)?);
        if !self.eat("->") {
            return Ok(key);
        }
        let value = self.deeper(Self::map_type)?;
        Ok(self.type_node(TypeKind::Map, vec![key, value], start))
    }

    fn simple_type(&mut self) -> Parsing<TypeId> {
        let start = self.peek().span;
        let (kind, parts) = match self.peek().text {
            _ if self.eat("int") => (TypeKind::Int, Vec::new()),
            _ if self.eat("str") => (TypeKind::Str, Vec::new()),
            _ if self.eat("bool") => (TypeKind::Bool, Vec::new()),
            "(" => match self.list(["(", ")"], Self::type_expr)? {
                params if self.is("=>") => return self.operator_type(params, start),
                items if items.len() == 1 => return Ok(items[0]),
                items => (TypeKind::Tuple, items),
            },
            "{" => self.record_type()?,
            _ if is_name(self.peek()) => self.named_type()?,
            _ => return self.expected("a type"),
        };
        Ok(self.type_node(kind, parts, start))
    }

    fn named_type(&mut self) -> Parsing<(TypeKind, Vec<TypeId>)> {
        let Ident { text, span } = self.name()?;
        if self.is("(") && !self.peek().starts_line {
            return error(self.peek().span, format!("the arguments of a type stand in square brackets: {text}[…]"));
        }
        let arguments = if self.is("[") { self.list(["[", "]"], Self::type_expr)? } else { Vec::new() };
        let kind = match (&*text, arguments.len()) {
            ("Set", 1) => TypeKind::Set,
            ("List", 1) => TypeKind::List,
            ("Set" | "List", _) => {
                return error(self.since(span), format!("`{text}` takes one type, as in {text}[int]"));
            }
            ("Map", 2) => return error(self.since(span), "the type of a map is written `key -> value`"),
            (name, 0) if is_type_variable(name) => TypeKind::Variable(text),
            _ => TypeKind::Named(text, None),
        };
        Ok((kind, arguments))
    }

    fn record_type(&mut self) -> Parsing<(TypeKind, Vec<TypeId>)> {
        self.expect("{")?;
        let (mut names, mut parts) = (Vec::new(), Vec::new());
        while !self.is("}") && !self.is("|") {
            names.push(self.simple_name()?);
            self.expect(":")?;
            parts.push(self.type_expr()?);
            if !self.eat(",") {
                break;
            }
        }
        let rest = self.eat("|").then(|| self.simple_name()).transpose()?.map(|rest| rest.text);
        self.expect("}")?;
        all_distinct(&names, "field")?;
        Ok((TypeKind::Record(names.into_iter().map(|name| name.text).collect(), rest), parts))
    }

    /// The type, then the constructors of a sum.
    pub(super) fn type_definition(&mut self) -> Parsing<Vec<EntityId>> {
        self.expect("type")?;
        let name = self.name()?;
        if name.text.rsplit("::").next().is_some_and(|last| last.starts_with(|c: char| c.is_ascii_lowercase())) {
            return error(name.span, format!("the name of the type `{}` must start with a capital letter", name.text));
        }
        let params = if self.is("[") { self.list(["[", "]"], Self::simple_name)? } else { Vec::new() };
        all_distinct(&params, "parameter")?;
        if let Some(param) = params.iter().find(|param| !is_type_variable(&param.text)) {
            return error(param.span, "a parameter of a type must start with a small letter");
        }
        let params: Vec<Text> = params.into_iter().map(|param| param.text).collect();
        let (first, mut declared) = (self.tree.types.len(), Vec::new());
        let mut body = None;
        if self.is("=") || !params.is_empty() {
            self.expect("=")?;
            let is_sum = self.eat("|") || is_name(self.peek()) && matches!(self.ahead(1).text, "|" | "(");
            body = Some(if is_sum { self.sum(&name, &params, &mut declared)? } else { self.type_expr()? });
        }
        for part in &self.tree.types[first..] {
            if let TypeKind::Variable(variable) | TypeKind::Record(_, Some(variable)) = &part.kind
                && !params.contains(variable)
            {
                let message = format!("the type variable `{variable}` must be a parameter: {}[{variable}]", name.text);
                return error(part.span, message);
            }
        }
        declared.insert(0, self.declare(name, EntityKind::Type { params, body }, false));
        Ok(declared)
    }

    fn sum(&mut self, name: &Ident, params: &[Text], constructors: &mut Vec<EntityId>) -> Parsing<TypeId> {
        let start = self.peek().span;
        let variants = self.separated("|", |parser| {
            let (tag, payload) = (parser.simple_name()?, parser.payload_type()?);
            constructors.push(parser.constructor(&tag, payload, name, params)?);
            Ok((tag, payload))
        })?;
        all_distinct(variants.iter().map(|(tag, _)| tag), "variant")?;
        let (tags, parts) = variants.into_iter().map(|(tag, payload)| (tag.text, payload)).unzip();
        Ok(self.type_node(TypeKind::Sum(tags), parts, start))
    }

    fn payload_type(&mut self) -> Parsing<TypeId> {
        if !self.eat("(") {
            return Ok(self.type_node(TypeKind::Tuple, Vec::new(), self.tokens[self.at - 1].span));
        }
        let payload = self.type_expr()?;
        self.expect(")").map(|()| payload)
    }

    fn constructor(&mut self, tag: &Ident, payload: TypeId, sum: &Ident, params: &[Text]) -> Parsing<EntityId> {
        let variable = |param: &Text| self.type_node(TypeKind::Variable(param.clone()), Vec::new(), tag.span);
        let arguments = params.iter().map(variable).collect();
        let mut annotation = self.type_node(TypeKind::Named(sum.text.clone(), None), arguments, tag.span);
        let param = Ident { text: "payload".into(), span: tag.span };
        let is_bare = self.tree[payload].is_unit();
        let value = if is_bare { self.call("Tup", Vec::new(), tag.span)? } else { self.mention(&param) };
        let label = self.label(tag);
        let mut body = self.call("variant", vec![label, value], tag.span)?;
        if !is_bare {
            body = self.lambda(vec![param], body, tag.span)?;
            annotation = self.type_node(TypeKind::Operator, vec![payload, annotation], tag.span);
        }
        let (qualifier, annotation) = (Qualifier::Constructor, Some(annotation));
        Ok(self.declare(tag.clone(), EntityKind::Definition { qualifier, annotation, body: Some(body) }, false))
    }
}
