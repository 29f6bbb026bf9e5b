//! Structs.

use midend::source::Span;

use super::declaration::Declarator;
use super::{Place, Specifier};
use crate::hlsl::check::report::{Limit, Reported, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::template::Instance;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Field, Numeric, Shape, Struct, StructId, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Declared,
    Open,
    Complete,
}

/// What the checker keeps about a struct beside its type.
pub struct Record {
    pub scope: ScopeId,
    state: State,
    is_interface: bool,
    /// Whether it is an instance or is inside one, and so is completed by its first use.
    pub is_from_template: bool,
    /// The first leaf of each field.
    pub field_starts: Vec<u64>,
    /// Its leaves, with empty structs and arrays of objects as one each; and its depth.
    bulk: (u64, u32),
    /// For a member of an instance, where its body waits and the scope round it.
    pub postponed: Option<(usize, ScopeId)>,
    /// What it is an instance of, if it comes from a template.
    pub instance: Option<Instance>,
}

impl Record {
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn is_declared_only(&self) -> bool {
        self.state == State::Declared
    }

    pub fn finish(&mut self) {
        self.state = State::Complete;
    }
}

impl Checker<'_> {
    pub(in crate::hlsl::check) fn new_struct(
        &mut self,
        name: Symbol,
        span: Span,
        parent: ScopeId,
    ) -> (StructId, TypeId) {
        let qualified = if name == sym::EMPTY {
            Default::default()
        } else {
            self.qualifier(parent) + self.text(name)
        };
        let id = self.program.types.structs.push(Struct {
            name: qualified,
            span,
            ..Struct::default()
        });
        let scope = self.scopes.open(Some(parent), ScopeKind::Struct(id), name);
        let field_starts = Vec::new();
        self.records.push(Record {
            scope,
            state: State::Declared,
            is_interface: false,
            is_from_template: self.context.is_instance,
            field_starts,
            bulk: (1, 0),
            postponed: None,
            instance: None,
        });
        (id, self.program.types.intern(Type::Struct(id)))
    }

    /// A measure of the work in walking a type: a size, and a depth.
    pub(super) fn bulk(&self, ty: TypeId) -> (u64, u32) {
        match self.get(ty) {
            Type::Struct(id) => self.records[id].bulk,
            Type::Array(element, len) => {
                let (size, depth) = self.bulk(element);
                (size.saturating_mul(len.max(1).into()), depth + 1)
            }
            _ => (self.program.types.leaves(ty), 0),
        }
    }

    pub(in crate::hlsl::check) fn push_field(&mut self, id: StructId, field: Field) {
        let (size, depth) = self.bulk(field.ty);
        let types = &mut self.program.types;
        let leaves = types.leaves(field.ty);
        let has_objects = types.has_objects(field.ty);
        let record = &mut self.records[id];
        let definition = &mut types.structs[id];
        record.bulk = (
            record.bulk.0.saturating_add(size),
            record.bulk.1.max(depth + 1),
        );
        record.field_starts.push(definition.leaves);
        definition.leaves = definition.leaves.saturating_add(leaves);
        definition.has_objects |= has_objects;
        definition.fields.push(field);
    }

    /// Makes sure that values of the type can exist, instantiating it if it comes from a template.
    #[inline]
    pub(in crate::hlsl::check) fn complete(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        match self.get(ty) {
            Type::Void => fail!(self, span, "there are no values of type 'void'"),
            Type::Struct(id) => {
                let record = &self.records[id];
                self.templates.uses += usize::from(record.is_from_template);
                if record.state == State::Complete {
                    Ok(())
                } else {
                    self.complete_struct(id, span)
                }
            }
            _ => Ok(()),
        }
    }

    /// Refuses an array without a length where nothing could give it one.
    pub(in crate::hlsl::check) fn require_length(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        if self.program.types.is_unsized(ty) {
            return fail!(self, span, "'{}' needs a length here", self.type_name(ty));
        }
        Ok(())
    }

    fn complete_struct(&mut self, id: StructId, span: Span) -> Checked<()> {
        if self.records[id].is_declared_only() {
            self.instantiate_struct(id, span)?;
        }
        match self.records[id].state {
            State::Complete => Ok(()),
            State::Open => {
                fail!(
                    self,
                    span,
                    "'{}' is used inside its own definition",
                    self.program.types[id].name
                )
            }
            State::Declared => {
                fail!(
                    self,
                    span,
                    "'{}' is declared but not defined",
                    self.program.types[id].name
                )
            }
        }
    }

    pub(super) fn struct_specifier(&mut self) -> Checked<TypeId> {
        let keyword = self.cursor.advance();
        let is_ray_payload = self.struct_attributes()?;
        let (id, ty) = match (self.cursor.at_name(), self.cursor.ahead(1).kind) {
            (false, _) if matches!(self.cursor.token.kind, LeftBrace | Colon) => {
                let parent = self.struct_parent();
                self.new_struct(sym::EMPTY, keyword.span(), parent)
            }
            (_, ColonColon | Less) => {
                let name = self.name()?;
                match name.binding.and_then(|binding| self.bound_struct(binding)) {
                    Some((id, ty)) => {
                        // A definition outside its template has names of its own for the parameters.
                        if let Some(home) = name.qualifier.filter(|_| {
                            self.context.is_instance && self.records[id].is_declared_only()
                        }) {
                            let parent = self.reopen(home);
                            self.scopes.table[self.records[id].scope].parent = Some(parent);
                        }
                        (id, ty)
                    }
                    None => return self.unknown(name, "struct"),
                }
            }
            (_, next) => {
                let name = self.identifier()?;
                let is_declaration = matches!(next, LeftBrace | Colon | Semicolon);
                let earlier = if is_declaration {
                    self.declared_here(name.symbol)
                } else {
                    self.lookup_type(name.symbol)
                };
                match earlier.map(|binding| (binding, self.bound_struct(binding))) {
                    Some((_, Some(found))) => found,
                    Some((Binding::Type(ty, _), _)) if self.is_pattern(ty) => return Ok(ty),
                    Some((Binding::Type(..), _)) => {
                        return fail!(
                            self,
                            name.span(),
                            "'{}' is not a struct",
                            self.text(name.symbol)
                        );
                    }
                    _ => {
                        let parent = self.struct_parent();
                        let (id, ty) = self.new_struct(name.symbol, name.span(), parent);
                        self.declare(name.symbol, name.span(), Binding::of_type(ty))?;
                        (id, ty)
                    }
                }
            }
        };
        self.program.types.structs[id].is_ray_payload |= is_ray_payload;
        self.program.types.structs[id].is_class = keyword.symbol == sym::CLASS;
        if matches!(self.cursor.token.kind, LeftBrace | Colon) {
            self.records[id].is_interface = keyword.symbol == sym::INTERFACE;
            if !self.postpone_member_struct(id) {
                self.struct_body(id)?;
            }
        }
        Ok(ty)
    }

    /// Skips the body of a struct that an instance defines and no declarator uses, until something does.
    fn postpone_member_struct(&mut self, id: StructId) -> bool {
        let is_member = self.context.is_instance
            && self.context.waiting_methods.is_some()
            && self.context.function.is_none();
        let record = &mut self.records[id];
        let is_new = record.is_declared_only() && record.postponed.is_none();
        if !is_member || !is_new || self.program.types[id].name.is_empty() {
            return false;
        }
        let mut end = self.cursor;
        end.skip_to(&[LeftBrace]);
        end.skip_group();
        if !end.at(Semicolon) {
            return false;
        }
        record.postponed = Some((self.cursor.position(), self.context.scope));
        self.cursor = end;
        true
    }

    fn bound_struct(&self, binding: Binding) -> Option<(StructId, TypeId)> {
        let Binding::Type(ty, _) = binding else {
            return None;
        };
        Some((self.program.types.struct_id(ty)?, ty))
    }

    fn struct_parent(&mut self) -> ScopeId {
        if self.context.function.is_some() {
            // Each local is copied into a hash table.
            self.spend(8 * self.scopes.local_count() as u64);
            self.scopes.capture_locals(self.context.scope)
        } else {
            self.context.scope
        }
    }

    /// The bases and the braces. The bodies of methods are checked once the outermost struct closes.
    pub(in crate::hlsl::check) fn struct_body(&mut self, id: StructId) -> Checked<()> {
        let scope = self.records[id].scope;
        let span = self.cursor.previous().span();
        let name = self.scopes.table[scope].name;
        if !self.records[id].is_declared_only() {
            return self.redefinition(name, span, self.program.types[id].span);
        }
        self.records[id].state = State::Open;
        if name != sym::EMPTY {
            let ty = self.program.types.intern(Type::Struct(id));
            self.scopes.bind(scope, name, Binding::of_type(ty));
        }
        let is_outermost = self.context.waiting_methods.is_none();
        self.context.waiting_methods.get_or_insert_default();
        let locals = self.scopes.hide_locals();
        let outer = (
            std::mem::replace(&mut self.context.scope, scope),
            self.context.function.take(),
            self.context.buffer.take(),
        );
        let parsed = self
            .bases(id)
            .and_then(|()| self.declarations(Place::Member(id)));
        (
            self.context.scope,
            self.context.function,
            self.context.buffer,
        ) = outer;
        self.scopes.reveal_locals(locals);
        self.records[id].finish();
        if is_outermost {
            for method in self.context.waiting_methods.take().unwrap_or_default() {
                self.check_waiting_body(method);
            }
        }
        match self.records[id].bulk {
            (size, _) if size > Limit::TYPE_SIZE.most.into() => self.exceed(Limit::TYPE_SIZE, span),
            (_, depth) if depth > Limit::TYPE_DEPTH.most => self.exceed(Limit::TYPE_DEPTH, span),
            _ => parsed.and_then(|()| self.check_payload_struct(id)),
        }
    }

    fn bases(&mut self, id: StructId) -> Checked<()> {
        let mut separator = Colon;
        while self.cursor.eat(std::mem::replace(&mut separator, Comma)) {
            let Specifier { ty, span, .. } = self.specifier()?;
            let Some(base) = self.program.types.struct_id(ty) else {
                return fail!(
                    self,
                    span,
                    "'{}' is not a struct, so it cannot be a base",
                    self.type_name(ty)
                );
            };
            if self.records[id].is_interface {
                return fail!(self, span, "an interface cannot have a base");
            }
            self.complete(ty, span)?;
            self.scopes.table[self.records[id].scope]
                .imports
                .push(self.records[base].scope);
            if self.records[base].is_interface {
                continue;
            }
            if std::mem::replace(&mut self.program.types.structs[id].has_base, true) {
                return fail!(
                    self,
                    span,
                    "a struct can have only one base that is not an interface"
                );
            }
            self.push_field(id, Field::new(None, ty, span));
        }
        Ok(())
    }

    /// `struct { ... };` inside a struct lends its members to the outer one.
    pub(super) fn anonymous_member(
        &mut self,
        owner: StructId,
        specifier: Specifier,
    ) -> Checked<()> {
        if let Some(id) = self
            .program
            .types
            .struct_id(specifier.ty)
            .filter(|&id| self.program.types[id].name.is_empty())
        {
            self.scopes.table[self.records[owner].scope]
                .imports
                .push(self.records[id].scope);
            self.push_field(owner, Field::new(None, specifier.ty, specifier.span));
        }
        Ok(())
    }

    pub(super) fn field_declaration(
        &mut self,
        owner: StructId,
        specifier: Specifier,
        name: Declarator,
    ) -> Checked<()> {
        let Ok(field) = self.field_head(specifier, name) else {
            return self
                .declare(name.symbol, name.span, Binding::Broken)
                .and(Err(Reported));
        };
        if self.records[owner].is_interface {
            return fail!(self, name.span, "an interface cannot have fields");
        }
        if name.symbol != sym::EMPTY {
            let index = self.program.types[owner].fields.len() as u32;
            // A field may take its struct's name.
            if self.scopes.table[self.context.scope].name == name.symbol {
                self.rebind(name.symbol, Binding::Broken);
            }
            self.declare(name.symbol, name.span, Binding::Field(owner, index))?;
        }
        self.push_field(owner, field);
        if self.cursor.at(Equal) {
            fail!(
                self,
                self.cursor.span(),
                "a field cannot have a default value"
            )
        } else {
            Ok(())
        }
    }

    fn field_head(&mut self, specifier: Specifier, name: Declarator) -> Checked<Field> {
        self.allow_modifiers(specifier, Modifiers::INTERPOLATION, "a field")?;
        let ty = self.dimensions(specifier.ty)?;
        self.complete(ty, name.span)?;
        if let Type::Array(_, 0) | Type::String = self.get(ty) {
            return fail!(
                self,
                name.span,
                "a field must have a fixed size, which '{}' lacks",
                self.type_name(ty)
            );
        }
        let bit_width = if self.at_bit_width() {
            Some(self.bit_width(ty, name)?)
        } else {
            None
        };
        let annotations = self.annotations()?;
        self.refuse_offset(annotations.placement.as_deref())?;
        if bit_width.is_some() && annotations.semantic.is_some() {
            return fail!(self, name.span, "a bit-field cannot have a semantic");
        }
        self.check_payload_access(annotations.payload_access, name.span)?;
        Ok(Field {
            modifiers: self.oriented(specifier.modifiers),
            semantic: annotations.semantic,
            bit_width,
            payload_access: annotations.payload_access,
            ..Field::new(
                Some(name.symbol).filter(|&symbol| symbol != sym::EMPTY),
                ty,
                name.span,
            )
        })
    }

    /// Whether the `:` at the cursor leads to a width and not to a semantic.
    fn at_bit_width(&mut self) -> bool {
        let next = self.cursor.ahead(1);
        self.cursor.at(Colon)
            && match (next.kind, self.lookup(next.symbol)) {
                (Identifier, Some(Binding::Constant(..))) => self.is_hlsl_2021(),
                (Identifier, Some(Binding::Var(var))) => {
                    let var = &self.program[var];
                    let is_integer = var
                        .ty
                        .as_numeric()
                        .is_some_and(|numeric| numeric.scalar.is_integer());
                    self.is_hlsl_2021()
                        && is_integer
                        && var.modifiers.contains(Modifiers::STATIC | Modifiers::CONST)
                }
                (Identifier, _) => {
                    next.symbol == sym::SIZEOF || self.cursor.ahead(2).kind == ColonColon
                }
                _ => true,
            }
    }

    fn bit_width(&mut self, ty: TypeId, name: Declarator) -> Checked<u8> {
        let span = self.cursor.advance().span();
        if !self.is_hlsl_2021() {
            return fail!(self, span, "a bit-field needs HLSL 2021");
        }
        let width = self.assignment_expression()?;
        let width = self.integer_constant(width, "a bit-field's width")?;
        let least = u64::from(name.symbol != sym::EMPTY);
        match self.program.types.numeric(ty) {
            Some(Numeric {
                scalar,
                shape: Shape::Scalar,
            }) if !scalar.is_float() => match scalar.bits().into() {
                most if (least..=most).contains(&width) => Ok(width as u8),
                most => fail!(
                    self,
                    name.span,
                    "the width must be from {least} to {most}, not {}",
                    width as i64
                ),
            },
            _ => fail!(
                self,
                name.span,
                "a bit-field must be an integer, not '{}'",
                self.type_name(ty)
            ),
        }
    }

    /// Size and alignment in bytes, as `sizeof` counts them.
    pub(super) fn natural_layout(&self, ty: TypeId) -> Option<(u64, u64)> {
        let types = &self.program.types;
        match (self.get(ty), types.numeric(ty)) {
            (_, Some(Numeric { scalar, shape })) if !scalar.is_literal() => {
                let bytes = u64::from(scalar.bits() / 8);
                Some((bytes * u64::from(shape.components()), bytes))
            }
            (Type::Array(element, len @ 1..), _) => self
                .natural_layout(element)
                .map(|(size, alignment)| (size * u64::from(len), alignment)),
            (Type::Struct(id), _) => {
                // The size of the last unit of bit-fields, and the bits still free in it.
                let mut end = 0u64;
                let mut widest = 1;
                let mut unit = (0, 0);
                for field in &types[id].fields {
                    let (size, alignment) = self.natural_layout(field.ty)?;
                    match field.bit_width.map(u64::from) {
                        Some(0) => unit = (0, 0),
                        Some(width) if unit.0 == size && width <= unit.1 => unit.1 -= width,
                        width => {
                            unit = width.map_or((0, 0), |width| (size, size * 8 - width));
                            (end, widest) = (
                                end.next_multiple_of(alignment) + size,
                                widest.max(alignment),
                            );
                        }
                    }
                }
                Some((end.next_multiple_of(widest), widest))
            }
            _ => None,
        }
    }
}
