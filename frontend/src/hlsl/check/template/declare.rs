//! Declarations of templates and of their partial specialisations.

use midend::source::Span;
use smallvec::SmallVec;

use super::{
    Definition, Parameter, Pattern, Template, TemplateArg, TemplateArgs, TemplateId, TemplateKind,
};
use crate::hlsl::check::call::Callee;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeKind};
use crate::hlsl::check::syntax::{DeclaredIn, Header, Specifier};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;

/// What a template's declaration turns out to declare.
enum Declared {
    Struct {
        name: Symbol,
        span: Span,
    },
    /// The definition of a struct template that another scope has declared.
    Qualified {
        template: TemplateId,
        span: Span,
    },
    Partial(TemplateId),
    /// A member of a struct template, defined outside it.
    Member(TemplateId),
    Function {
        header: Header,
        is_qualified: bool,
    },
    Plain {
        name: Symbol,
        span: Span,
    },
}

impl Checker<'_> {
    pub(in crate::hlsl::check) fn template_declaration(
        &mut self,
        declared_in: DeclaredIn,
    ) -> Checked<()> {
        let start = self.cursor.position();
        let keyword = self.cursor.advance().span();
        if !self.is_hlsl_2021() {
            return fail!(self, keyword, "a template needs HLSL 2021");
        }
        if !self.cursor.eat(Less) {
            return self.explicit_instantiation();
        }
        if self.cursor.eat(Greater) {
            return self.specialisation(declared_in);
        }
        let scope = self.context.scope;
        let mut definition = Definition {
            params: SmallVec::new(),
            scope,
            position: 0,
            pattern: TemplateArgs::new(),
            pattern_position: 0,
        };
        let parameters = self.scopes.open(Some(scope), ScopeKind::Other, sym::EMPTY);
        let was_pattern = std::mem::replace(&mut self.context.is_pattern, true);
        let declared = self.in_scope(parameters, |this| {
            this.template_parameters(&mut definition)?;
            this.templated_head(&mut definition)
        });
        self.context.is_pattern = was_pattern;
        let declared = declared?;
        let sees_only_its_scope = match declared {
            Declared::Struct { .. } | Declared::Partial(_) => true,
            Declared::Function { is_qualified, .. } => !is_qualified,
            Declared::Qualified { .. } | Declared::Member(_) | Declared::Plain { .. } => false,
        };
        self.add_template(declared, definition)?;
        self.cursor.skip_item();
        if sees_only_its_scope && declared_in == DeclaredIn::Namespace {
            self.check_template_names(start);
        }
        Ok(())
    }

    /// Records a declaration whose head has been read.
    fn add_template(&mut self, declared: Declared, mut definition: Definition) -> Checked<()> {
        let is_defined = matches!(self.cursor.token.kind, LeftBrace | Colon);
        match declared {
            Declared::Struct { name, span } => {
                self.declare_struct_template(name, span, definition, is_defined)?
            }
            Declared::Qualified { template, span } => {
                definition.scope = self.reopen(self.templates.table[template].primary.scope);
                if !self.redeclare_struct_template(template, &definition, is_defined) {
                    let earlier = &self.templates.table[template];
                    return self.redefinition(earlier.name, span, earlier.span);
                }
            }
            found @ (Declared::Partial(template) | Declared::Member(template)) => {
                match (&mut self.templates.table[template].kind, found) {
                    (TemplateKind::Struct { members, .. }, Declared::Member(_)) => {
                        members.push(definition)
                    }
                    (TemplateKind::Struct { partials, .. }, _) if is_defined => {
                        partials.push(definition)
                    }
                    (TemplateKind::Plain { partials }, _) => partials.push(definition),
                    _ => {}
                }
            }
            Declared::Function {
                header,
                is_qualified,
            } => self.declare_function_template(header, is_qualified, definition)?,
            Declared::Plain { name, span } => {
                let template = self.templates.table.push(Template {
                    name,
                    span,
                    primary: definition,
                    kind: TemplateKind::Plain {
                        partials: Vec::new(),
                    },
                });
                self.declare(name, span, Binding::Template(template))?;
            }
        }

        Ok(())
    }

    /// What follows `template<`.
    fn template_parameters(&mut self, definition: &mut Definition) -> Checked<()> {
        loop {
            let param = self.template_parameter()?;
            let open = self.intern_pattern(Pattern::Parameter(definition.params.len()));
            if param.name != sym::EMPTY {
                if definition
                    .params
                    .iter()
                    .any(|earlier| earlier.name == param.name)
                {
                    return self.redefinition(
                        param.name,
                        self.cursor.previous().span(),
                        Span::NONE,
                    );
                }
                let binding = match param.value_type {
                    Some(_) => Binding::Dependent(open),
                    None => Binding::of_type(open),
                };
                self.scopes.bind(self.context.scope, param.name, binding);
            }
            definition.pattern.push(TemplateArg::Type(open));
            definition.params.push(param);
            if !self.cursor.eat(Comma) {
                return self.close_angles();
            }
        }
    }

    fn template_parameter(&mut self) -> Checked<Parameter> {
        let is_template = self.cursor.eat_word(sym::TEMPLATE);
        if is_template {
            self.cursor.skip_to(&[Greater]);
            self.expect(Greater)?;
        }
        let position = self.cursor.position();
        // `typename T::U` is the type of a value.
        let is_qualified = self.cursor.ahead(1).kind == Identifier
            && matches!(self.cursor.ahead(2).kind, ColonColon | Less);
        let is_type =
            matches!(self.cursor.token.symbol, sym::TYPENAME | sym::CLASS) && !is_qualified;
        let specifier = if is_type {
            self.cursor.advance();
            None
        } else {
            Some(self.specifier()?)
        };
        if self.cursor.at(Ellipsis) {
            return fail!(self, self.cursor.span(), "HLSL has no variadic templates");
        }
        if let Some(Specifier { ty, span, .. }) = specifier
            && !self.types().is_single_integer(ty)
            && !self.is_pattern(ty)
        {
            let found = self.type_name(ty);
            return fail!(
                self,
                span,
                "a template's value must be an integer, not '{found}'"
            );
        }
        let name = if self.cursor.at_name() {
            self.cursor.advance().symbol
        } else {
            sym::EMPTY
        };
        let mut default = None;
        if self.cursor.eat(Equal) {
            default = Some(self.cursor.position());
            self.in_angles(true, Self::skip_argument);
        }
        Ok(Parameter {
            name,
            position,
            is_template,
            value_type: specifier.map(|specifier| specifier.ty),
            default,
        })
    }

    /// Reads as much of the declaration as tells what it is.
    fn templated_head(&mut self, definition: &mut Definition) -> Checked<Declared> {
        definition.position = self.cursor.position();
        if self.cursor.eat_word(sym::USING) {
            let name = self.identifier()?;
            return Ok(Declared::Plain {
                name: name.symbol,
                span: name.span(),
            });
        }
        if self.cursor.eat_word(sym::TEMPLATE) {
            // A member template of a struct template: its own parameters only have to parse.
            self.expect(Less)?;
            self.template_parameters(&mut definition.clone())?;
        }
        if self.cursor.eat_word(sym::STRUCT) || self.cursor.eat_word(sym::CLASS) {
            self.attributes()?;
            let declared = match self.applied_template(definition)? {
                Some(template) if self.cursor.at(ColonColon) => {
                    return Ok(Declared::Member(template));
                }
                Some(template) => Declared::Partial(template),
                None if matches!(self.cursor.ahead(1).kind, ColonColon | Less) => {
                    let name = self.name()?;
                    let Some(Binding::Template(template)) = name.binding else {
                        return self.unknown(name, "struct template");
                    };
                    Declared::Qualified {
                        template,
                        span: name.span,
                    }
                }
                None => {
                    let name = self.identifier()?;
                    Declared::Struct {
                        name: name.symbol,
                        span: name.span(),
                    }
                }
            };
            definition.position = self.cursor.position();
            return Ok(declared);
        }
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        if let Some(template) = self.applied_template(definition)? {
            return Ok(Declared::Member(template));
        }
        let name = self.declarator()?;
        if !self.cursor.at(LeftParen) {
            return Ok(Declared::Plain {
                name: name.symbol,
                span: name.span,
            });
        }
        let header = self.function_header(specifier, attributes, name)?;
        Ok(Declared::Function {
            header,
            is_qualified: name.qualifier.is_some(),
        })
    }

    /// Reads `a::b<patterns>` if that is a struct template with open arguments.
    fn applied_template(&mut self, definition: &mut Definition) -> Checked<Option<TemplateId>> {
        let start = self.cursor;
        let mut binding = if self.cursor.at_name() {
            self.lookup_type(self.cursor.token.symbol)
        } else {
            None
        };
        self.cursor.advance();
        while let Some(Binding::Namespace(scope)) = binding
            && self.cursor.eat(ColonColon)
        {
            binding = self.lookup_in(scope, self.cursor.token.symbol);
            self.cursor.advance();
        }
        if let Some(Binding::Template(template)) = binding
            && self.cursor.at(Less)
        {
            let position = self.cursor.position();
            let (args, _) = self.template_arguments()?;
            if args.iter().any(|&arg| self.is_dependent(arg)) {
                definition.pattern = args;
                definition.pattern_position = position;
                return Ok(Some(template));
            }
        }
        self.rewind(start);
        Ok(None)
    }

    fn declare_struct_template(
        &mut self,
        name: Symbol,
        span: Span,
        primary: Definition,
        is_defined: bool,
    ) -> Checked<()> {
        if let Some(Binding::Template(id)) = self.declared_here(name)
            && self.redeclare_struct_template(id, &primary, is_defined)
        {
            return Ok(());
        }
        let kind = TemplateKind::Struct {
            is_defined,
            partials: Vec::new(),
            members: Vec::new(),
        };
        let template = self.templates.table.push(Template {
            name,
            span,
            primary,
            kind,
        });
        self.declare(name, span, Binding::Template(template))
    }

    /// Merges a later declaration into the template `id`, and tells whether that is allowed.
    fn redeclare_struct_template(
        &mut self,
        id: TemplateId,
        later: &Definition,
        is_defined: bool,
    ) -> bool {
        let Template { primary, kind, .. } = &mut self.templates.table[id];
        let TemplateKind::Struct {
            is_defined: was_defined,
            ..
        } = kind
        else {
            return false;
        };
        if !is_defined || *was_defined {
            return !is_defined;
        }
        let earlier = std::mem::replace(primary, later.clone());
        inherit_defaults(primary, &earlier);
        *was_defined = true;
        true
    }

    fn declare_function_template(
        &mut self,
        header: Header,
        is_qualified: bool,
        primary: Definition,
    ) -> Checked<()> {
        let Header { function, home } = header;
        let is_defined = self.cursor.at(LeftBrace);
        let name = function.name;
        let span = function.span;
        let overloads = self.overloads_in(home, name, span)?;
        // Opaque patterns all look alike, so a twin that has a body is taken for another overload.
        let earlier = self.overloads[overloads]
            .callees
            .iter()
            .find_map(|&callee| {
                let Callee::Template(id) = callee else {
                    return None;
                };
                let earlier = &self.templates.table[id];
                let TemplateKind::Function {
                    signature,
                    definition,
                } = &earlier.kind
                else {
                    return None;
                };
                let is_twin = earlier.primary.params.len() == primary.params.len()
                    && signature.result == function.result
                    && self.program.have_same_params(signature, &function);
                (is_twin && !(is_defined && definition.is_some())).then_some(id)
            });
        match earlier {
            Some(id) => {
                if let TemplateKind::Function { definition, .. } =
                    &mut self.templates.table[id].kind
                    && is_defined
                {
                    *definition = Some(primary);
                }
            }
            None if is_qualified => {
                return fail!(
                    self,
                    span,
                    "no template '{}{}' was declared with these parameters",
                    function.qualifier,
                    self.text(name)
                );
            }
            None => {
                let kind = TemplateKind::Function {
                    signature: Box::new(function),
                    definition: is_defined.then(|| primary.clone()),
                };
                let template = self.templates.table.push(Template {
                    name,
                    span,
                    primary,
                    kind,
                });
                self.overloads[overloads]
                    .callees
                    .push(Callee::Template(template));
            }
        }
        Ok(())
    }
}

fn inherit_defaults(later: &mut Definition, earlier: &Definition) {
    for (later, earlier) in later.params.iter_mut().zip(&earlier.params) {
        later.default = later.default.or(earlier.default);
    }
}
