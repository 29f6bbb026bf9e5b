//! Explicit specialisations and instantiations, which declare no parameters.

use smallvec::SmallVec;

use super::{TemplateArg, TemplateKind};
use crate::hlsl::check::call::Callee;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeId};
use crate::hlsl::check::syntax::{Attributes, DeclaredIn, Header};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Function, FunctionId};
use crate::hlsl::types::TypeId;

impl Checker<'_> {
    /// What follows a bare `template`. The instance is checked as if it were used.
    pub(super) fn explicit_instantiation(&mut self) -> Checked<()> {
        let specifier = self.specifier()?;
        if self.cursor.at(Semicolon) {
            self.complete(specifier.ty, specifier.span)?;
            return self.semicolon();
        }
        let name = self.declarator()?;
        let explicit = self.explicit_template_arguments()?;
        if self.cursor.at(LeftParen) {
            let Header { function, home } =
                self.function_header(specifier, Attributes::new(), name)?;
            let Some(id) = self.specialised_function(home, &function, &explicit) else {
                return fail!(
                    self,
                    name.span,
                    "this instantiates no template called '{}'",
                    self.text(name.symbol)
                );
            };
            self.want_body(id, name.span);
        }
        self.semicolon()
    }

    /// What follows `template<>`.
    pub(super) fn specialisation(&mut self, declared_in: DeclaredIn) -> Checked<()> {
        if matches!(
            self.cursor.token.symbol,
            sym::STRUCT | sym::CLASS | sym::TEMPLATE
        ) {
            return self.declaration(declared_in);
        }
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        let start = self.cursor;
        if let Some(Binding::Template(template)) = self.lookup(start.token.symbol)
            && matches!(
                self.templates.table[template].kind,
                TemplateKind::Plain { .. }
            )
        {
            return self.specialise_variable(template, specifier);
        }
        let name = self.declarator()?;
        let explicit = self.explicit_template_arguments()?;
        if !self.cursor.at(LeftParen) {
            self.rewind(start);
            return self.declarators(specifier, attributes, declared_in);
        }
        let Header { function, home } = self.function_header(specifier, attributes, name)?;
        let Some(id) = self.specialised_function(home, &function, &explicit) else {
            return fail!(
                self,
                name.span,
                "this specialises no template called '{}'",
                self.text(name.symbol)
            );
        };
        if self.cursor.at(LeftBrace) && self.callables[id].body.take().is_some() {
            self.callables[id].is_defined = false;
        }
        self.redeclare(id, function)?;
        if self.function_definition(id, home)? {
            Ok(())
        } else {
            self.semicolon()
        }
    }

    /// The instance, or the method of an instance, that has the parameters of `function`.
    fn specialised_function(
        &mut self,
        home: ScopeId,
        function: &Function,
        explicit: &[TemplateArg],
    ) -> Option<FunctionId> {
        let Binding::Functions(overloads) = self.lookup_in(home, function.name)? else {
            return None;
        };
        let params = self.program.declared_params(function);
        let types: SmallVec<[TypeId; 8]> =
            params.iter().map(|&param| self.program[param].ty).collect();
        let mut best = None;
        let mut best_template = None;
        for callee in self.overloads[overloads].callees.clone() {
            let found = match callee {
                Callee::Function(id) if self.program[id].is_instance => Some(id),
                Callee::Function(_) => None,
                Callee::Template(template) => {
                    self.deduce_signature(template, explicit, &types, function.result)
                }
            };
            let Some(id) = found else { continue };
            let instance = &self.program[id];
            if instance.result != function.result
                || !self.program.have_same_params(instance, function)
            {
                continue;
            }
            let template = match callee {
                Callee::Function(_) => None,
                Callee::Template(template) => Some(template),
            };
            let is_better = match (template, best_template) {
                (Some(own), Some(rival)) => self.is_more_specialised(own, rival),
                _ => best.is_none(),
            };
            if is_better {
                best = Some(id);
                best_template = template;
            }
        }
        best
    }
}
