//! The behaviour, and the formulas to check.

use super::{Configurer, Formula};
use crate::source::Diagnostic;
use crate::tla::config::Section;
use crate::tla::levels;
use crate::tla::names::arguments;
use crate::tla::tree::*;
use std::sync::Arc;

impl Configurer<'_, '_> {
    fn add_formula(&mut self, section: Section, name: Arc<str>, expr: Expr, from_option: bool) {
        let (level, keyword) = (self.level(&expr), section.keyword());
        let advice = match (section, level) {
            (Section::Invariant, Level::Action) if !from_option => "check `[][A]_vars` as a PROPERTY instead",
            (Section::Invariant, Level::Temporal) => "check it as a PROPERTY instead",
            (Section::Specification, Level::State | Level::Action) => {
                "it should have the form `Init /\\ [][Next]_vars`"
            }
            (Section::Property, Level::Action) => "write it as `[][A]_vars`",

            _ => return self.formulas.push(Formula { section, name, expr }),
        };
        let message = format!("`{name}` is {}, which {keyword} cannot take", levels::describe(level));
        self.loader.diagnostics.push(Diagnostic::error(expr.span, message).with_note(None, advice));
    }

    fn named_formula(&mut self, section: Section, path: &[Ident]) -> Option<()> {
        let (target, (name, span)) = (self.require(self.root, path)?, self.spelling(path));
        match self.tree().signature(&target).len() {
            0 => self.add_formula(section, name.into(), Kind::Apply(target, Vec::new()).at(span), false),
            arity => {
                return self.loader.error(
                    span,
                    format!("`{name}` takes {}, so {} cannot name it", arguments(arity), section.keyword()),
                );
            }
        }
        Some(())
    }

    pub(super) fn collect_formulas(&mut self) {
        let request = self.loader.request;
        let steps_given = request.init.is_some() || request.next.is_some();
        for (section, path) in std::mem::take(&mut self.config.formulas) {
            let replaced = match section {
                Section::Init => request.init.is_some() || request.spec.is_some(),
                Section::Next => request.next.is_some() || request.spec.is_some(),
                Section::Specification => steps_given || request.spec.is_some(),
                _ => false,
            };
            if !replaced {
                self.named_formula(section, &path);
            }
        }
        let options = [
            (Section::Init, "--init", request.init.as_slice()),
            (Section::Next, "--next", request.next.as_slice()),
            (Section::Specification, "--spec", request.spec.as_slice()),
            (Section::Invariant, "--inv", &request.invariants),
            (Section::Property, "--property", &request.properties),
            (Section::Postcondition, "--postcondition", &request.postconditions),
        ];
        for (section, option, texts) in options {
            for text in texts {
                for (name, expr) in self.option(option, text).unwrap_or_default() {
                    if matches!(section, Section::Init | Section::Next | Section::Specification) && self.has(section) {
                        self.loader.error::<()>(expr.span, format!("{option} takes one formula"));
                    }
                    self.add_formula(section, name, expr, true);
                }
            }
        }
        if (steps_given || !self.has_config) && !self.has(Section::Specification) {
            self.default_behaviour(steps_given);
        }
    }

    fn has(&self, section: Section) -> bool {
        self.formulas.iter().any(|formula| formula.section == section)
    }

    fn default_behaviour(&mut self, steps_given: bool) {
        let [init, next, spec] = ["Init", "Next", "Spec"].map(|name| {
            let name = self.tree().names.find(name)?;
            Some(Ident { name, span: self.tree().origin(&self.tree()[self.root].entry(name)?.symbol)? })
        });
        // Only Spec can hold the fairness that a property may need.
        let prefers_spec = !steps_given && spec.is_some() && (init.and(next).is_none() || self.has(Section::Property));
        let defaults = if prefers_spec {
            &[(Section::Specification, spec)][..]
        } else {
            &[(Section::Init, init), (Section::Next, next)]
        };
        for &(section, ident) in defaults {
            if let Some(ident) = ident.filter(|_| !self.has(section)) {
                self.named_formula(section, &[ident]);
            }
        }
    }

    pub(super) fn check_behaviour(&mut self) {
        let [init, next, spec] =
            [Section::Init, Section::Next, Section::Specification].map(|section| self.has(section));
        let has_variables = self.tree()[self.root].parameters.iter().any(|&it| self.tree()[it].level == Level::State);
        let message = match (init, next, spec) {
            (true, true, false) | (false, false, true) => return,
            (_, _, true) => "give either SPECIFICATION, or INIT and NEXT, but not both",
            (true, false, _) => "the model has no next-state action; name one with NEXT or --next",
            (false, true, _) => "the model has no initial predicate; name one with INIT or --init",
            _ if !has_variables && !self.has(Section::Invariant) && !self.has(Section::Property) => return,
            _ => "the model has no behaviour; name one with SPECIFICATION, with INIT and NEXT, or with --spec",
        };
        let named = self.formulas.iter().find(|it| matches!(it.section, Section::Init | Section::Next));
        self.loader.error::<()>(named.map_or(self.tree()[self.root].ident.span, |it| it.expr.span), message);
    }
}
