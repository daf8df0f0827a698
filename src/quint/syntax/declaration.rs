//! Modules and what they declare.

use super::lexer::Class;
use super::{Parser, Parsing, all_distinct, error, is_name};
use crate::quint::tree::*;
use crate::source::Span;

const DECLARATION_KEYWORDS: [&str; 7] = ["const", "var", "type", "import", "export", "assume", "module"];

/// What a value is taken apart into.
pub(super) enum Pattern {
    Tuple(Vec<Ident>),
    Record(Vec<Ident>),
}

impl Parser<'_> {
    /// Adds the modules of a file to the tree.
    pub fn modules(&mut self) {
        loop {
            if let Err(error) = self.module() {
                self.errors.push(*error);
                while !self.is("module") && self.advance().class != Class::End {}
            }
            if self.peek().class == Class::End {
                return;
            }
        }
    }

    fn module(&mut self) -> Parsing<()> {
        let header_indent = self.peek().indent;
        self.expect("module")?;
        let name = self.name()?;
        self.expect("{")?;
        self.module = ModuleId(self.tree.modules.len());
        self.tree.modules.push(Module { name, entities: Vec::new(), imports: Vec::new(), rank: 0 });
        let known_errors = self.errors.len();
        while !self.eat("}") {
            if self.is("module") || self.peek().class == Class::End {
                // After an error the closing brace may have been skipped.
                return if self.errors.len() > known_errors { Ok(()) } else { self.expected("`}`") };
            }
            let start = self.at;
            if let Err(error) = self.declaration() {
                self.errors.push(*error);
                self.skip_declaration(start, header_indent);
            }
        }
        Ok(())
    }

    /// Brackets cannot be trusted after an error, so this goes by indentation.
    fn skip_declaration(&mut self, start: usize, header_indent: usize) {
        let indent = self.tokens[start].indent;
        self.at = self.at.max(start + 1);
        loop {
            let token = self.peek();
            let resumes = match token.text {
                "}" => token.indent <= header_indent && token.indent < indent,
                _ => token.indent <= indent && self.starts_declaration(),
            };
            if token.class == Class::End || token.starts_line && resumes {
                return;
            }
            self.advance();
        }
    }

    pub(super) fn starts_declaration(&self) -> bool {
        DECLARATION_KEYWORDS.contains(&self.peek().text) || self.starts_definition() || self.starts_property()
    }

    pub(super) fn starts_definition(&self) -> bool {
        matches!(self.peek().text, "pure" | "val" | "def" | "action" | "run" | "temporal" | "nondet")
    }

    /// These two qualifiers are also names.
    fn starts_property(&self) -> bool {
        matches!(self.peek().text, "invariant" | "observation") && is_name(self.ahead(1))
    }

    pub(super) fn declaration(&mut self) -> Parsing<()> {
        let declared = match self.peek().text {
            keyword @ ("const" | "var") => {
                self.advance();
                let name = self.name()?;
                self.expect(":")?;
                let kind =
                    if keyword == "var" { EntityKind::Variable } else { EntityKind::Constant }(self.type_expr()?);
                vec![self.declare(name, kind, false)]
            }
            "assume" => {
                self.advance();
                let name = self.name_or_hole()?;
                self.expect("=")?;
                let body = self.expr()?;
                vec![self.define(name, Qualifier::Assume, body, false)]
            }
            "type" => self.type_definition()?,
            "import" | "export" => return self.import(),
            _ if self.starts_definition() || self.starts_property() => self.definition(false)?,
            _ => return self.expected("a declaration"),
        };
        self.tree[self.module].entities.extend(declared);
        Ok(())
    }

    fn import(&mut self) -> Parsing<()> {
        let is_export = self.advance().text == "export";
        let module = self.name()?;
        let is_instance = !is_export && self.is("(");
        let overrides = if is_instance { self.overrides()? } else { Vec::new() };
        let selection = match () {
            _ if self.eat("as") => Selection::Qualified(self.name()?),
            _ if self.is(".") && self.ahead(1).text == "*" => {
                self.at += 2;
                Selection::All
            }
            _ if is_instance => return self.expected("`.*` or `as`"),
            _ if self.eat(".") => Selection::One(self.name()?),
            _ => Selection::Qualified(module.clone()),
        };
        let source = match !is_export && self.eat("from") {
            true if self.peek().class == Class::String => Some(self.string()),
            true => return self.expected("the name of a file, in quotes"),
            false => None,
        };
        let id = ImportId(self.tree.imports.len());
        self.tree.imports.push(Import { is_export, host: self.module, module, selection, source, overrides });
        self.tree[self.module].imports.push(id);
        Ok(())
    }

    fn overrides(&mut self) -> Parsing<Vec<Override>> {
        let start = self.peek().span;
        let overrides = self.list(["(", ")"], |parser| {
            let name = parser.name()?;
            parser.expect("=")?;
            let body = parser.expr()?;
            Ok(Override { value: parser.define(name, Qualifier::Override, body, false), constant: None })
        })?;
        all_distinct(overrides.iter().map(|each| &self.tree[each.value].name), "constant")?;
        if overrides.is_empty() {
            error(self.since(start), "an instance needs a value for a constant")
        } else {
            Ok(overrides)
        }
    }

    fn qualifier(&mut self) -> Parsing<Qualifier> {
        let prefix = if self.eat("pure") { "pure " } else { "" };
        let spelt = [prefix, self.peek().text].concat();
        let Some(&(_, qualifier)) = Qualifier::KEYWORDS.iter().find(|(keyword, _)| *keyword == spelt) else {
            return self.expected("`val` or `def`");
        };
        self.advance();
        Ok(qualifier)
    }

    /// A pattern makes several definitions, each of which sees those before it.
    pub(super) fn definition(&mut self, is_nested: bool) -> Parsing<Vec<EntityId>> {
        let (first, qualifier) = (self.peek(), self.qualifier()?);
        let indent = is_nested.then_some(first.indent);
        if matches!(qualifier, Qualifier::Val | Qualifier::PureVal) && (self.is("(") || self.is("{")) {
            let (start, pattern) = (self.peek().span, self.pattern()?);
            let whole = self.hidden_name(self.since(start));
            self.expect("=")?;
            let body = self.value_of_definition(indent)?;
            let mut defined = vec![self.define(whole.clone(), qualifier, body, is_nested)];
            defined.extend(self.parts(&whole, pattern, is_nested)?);
            return Ok(defined);
        }
        let is_built_in = self.module == BUILT_INS;
        let name = if is_built_in && !is_name(self.peek()) { self.word() } else { self.name()? };
        let (params, annotation) = self.signature()?;
        let body = match self.eat("=") {
            true => Some(self.value_of_definition(indent)?),
            false if is_built_in => None,
            false if is_nested || !self.starts_declaration() && !self.is("}") && !self.is(";") => {
                return self.expected("`=`");
            }
            false => {
                self.eat(";");
                Some(self.tree.add(ExprKind::Bool(true), name.span))
            }
        };
        let body = match body {
            Some(body) if !params.is_empty() => Some(self.lambda(params, body, name.span)?),
            body => body,
        };
        Ok(vec![self.declare(name, EntityKind::Definition { qualifier, annotation, body }, is_nested)])
    }

    /// The parameters, and the type of the whole definition.
    fn signature(&mut self) -> Parsing<(Vec<Ident>, Option<TypeId>)> {
        let start = self.peek().span;
        let param = |parser: &mut Self| Ok((parser.name_or_hole()?, parser.annotation()?));
        let params = if self.is("(") { self.list(["(", ")"], param)? } else { Vec::new() };
        all_distinct(params.iter().map(|(name, _)| name), "parameter")?;
        let mut annotation = self.annotation()?;
        if params.iter().any(|(_, annotation)| annotation.is_some()) {
            if let Some((name, _)) = params.iter().find(|(_, annotation)| annotation.is_none()) {
                return error(name.span, format!("`{}` needs a type, as the other parameters have one", name.text));
            }
            if annotation.is_none() {
                return self.expected("`:` and the type of the result, as the parameters have types");
            }
            let parts = params.iter().flat_map(|(_, annotation)| *annotation).chain(annotation).collect();
            annotation = Some(self.type_node(TypeKind::Operator, parts, start));
        }
        Ok((params.into_iter().map(|(name, _)| name).collect(), annotation))
    }

    fn annotation(&mut self) -> Parsing<Option<TypeId>> {
        self.eat(":").then(|| self.type_expr()).transpose()
    }

    pub(super) fn pattern(&mut self) -> Parsing<Pattern> {
        let start = self.peek().span;
        let pattern = match self.is("(") {
            true => Pattern::Tuple(self.list(["(", ")"], Self::name_or_hole)?),
            false => Pattern::Record(self.list(["{", "}"], Self::simple_name)?),
        };
        match &pattern {
            Pattern::Tuple(names) if names.len() < 2 => error(self.since(start), "a tuple has at least two items"),
            Pattern::Tuple(names) | Pattern::Record(names) => all_distinct(names, "name").map(|()| pattern),
        }
    }

    /// A name that no text can spell.
    pub(super) fn hidden_name(&self, span: Span) -> Ident {
        Ident { text: format!("parts#{}#{}", span.file.0, span.start).into(), span }
    }

    /// A definition for each name in a pattern.
    pub(super) fn parts(&mut self, whole: &Ident, pattern: Pattern, is_nested: bool) -> Parsing<Vec<EntityId>> {
        let (Pattern::Tuple(names) | Pattern::Record(names)) = &pattern;
        let part = |(position, name): (u32, &Ident)| {
            let (operator, selector) = match pattern {
                Pattern::Tuple(_) => ("item", self.tree.add(ExprKind::Int(position.into()), name.span)),
                Pattern::Record(_) => ("field", self.label(name)),
            };
            let arguments = [self.mention(whole), selector].into();
            let body =
                self.node(ExprKind::Use(Ident { text: operator.into(), span: name.span }, Some(arguments)), name.span)?;
            Ok(self.define(name.clone(), Qualifier::Unchecked, body, is_nested))
        };
        (1..).zip(names).filter(|(_, name)| &*name.text != "_").map(part).collect()
    }
}
