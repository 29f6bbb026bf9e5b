//! Structs.

use midend::source::Span;

use super::{DeclaredIn, Specifier};
use crate::hlsl::check::report::{Limit, fail};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::template::{Deferred, Instance};
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::types::{Field, Struct, StructId, Transient, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
enum Completeness {
    Declared,
    Open,
    Complete,
}

/// What the checker keeps about a struct beside its type.
#[derive(Clone)]
pub struct StructInfo {
    pub scope: ScopeId,
    state: Completeness,
    pub is_interface: bool,
    complexity: Complexity,
    /// For a member of an instance, where its body waits.
    pub postponed: Option<Deferred>,
    /// What it is an instance of, if it comes from a template.
    pub instance: Option<Instance>,
}

/// A measure of the work in walking a type.
#[derive(Clone, Copy)]
pub struct Complexity {
    /// Its leaves, with each empty struct and each array without a length as one element.
    pub size: u64,
    /// Its levels of arrays and structs.
    pub depth: u32,
}

impl StructInfo {
    pub fn is_open(&self) -> bool {
        self.state == Completeness::Open
    }

    pub fn is_declared_only(&self) -> bool {
        self.state == Completeness::Declared
    }

    pub fn finish(&mut self) {
        self.state = Completeness::Complete;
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
            std::string::String::new()
        } else {
            self.qualifier(parent) + self.text(name)
        };
        let id = self.program.types.structs.push(Struct {
            name: qualified,
            span,
            ..Struct::default()
        });
        let scope = self.scopes.open(Some(parent), ScopeKind::Struct(id), name);
        self.struct_infos.push(StructInfo {
            scope,
            state: Completeness::Declared,
            is_interface: false,
            complexity: Complexity { size: 1, depth: 0 },
            postponed: None,
            instance: None,
        });
        (id, self.program.types.intern(Type::Struct(id)))
    }

    pub(super) fn complexity(&self, ty: TypeId) -> Complexity {
        match self.get(ty) {
            Type::Struct(id) => self.struct_infos[id].complexity,
            Type::Array(element, len) => {
                let Complexity { size, depth } = self.complexity(element);
                Complexity {
                    size: size.saturating_mul(len.max(1).into()),
                    depth: depth + 1,
                }
            }
            _ => Complexity {
                size: self.types().leaves(ty),
                depth: 0,
            },
        }
    }

    pub(in crate::hlsl::check) fn push_field(&mut self, id: StructId, field: Field) {
        let added = self.complexity(field.ty);
        let total = &mut self.struct_infos[id].complexity;
        total.size = total.size.saturating_add(added.size);
        total.depth = total.depth.max(added.depth + 1);
        let types = &mut self.program.types;
        let leaves = types.leaves(field.ty);
        let has_objects = types.has_objects(field.ty);
        let has_long_vectors = types.has_long_vectors(field.ty);
        let definition = &mut types.structs[id];
        definition.field_starts.push(definition.leaves);
        definition.leaves = definition.leaves.saturating_add(leaves);
        definition.has_objects |= has_objects;
        definition.has_long_vectors |= has_long_vectors;
        definition.fields.push(field);
    }

    /// Makes sure that values of the type can exist, instantiating it if it comes from a template.
    #[inline]
    pub(in crate::hlsl::check) fn complete(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        match self.get(ty) {
            Type::Void => fail!(self, span, "there are no values of type 'void'"),
            Type::Transient(Transient::Auto) => fail!(
                self,
                span,
                "'auto' is only for a variable with an initialiser"
            ),
            Type::Struct(id) => {
                let info = &self.struct_infos[id];
                if info.state == Completeness::Complete {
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
        if self.types().is_unsized(ty) {
            return fail!(self, span, "'{}' needs a length here", self.type_name(ty));
        }
        Ok(())
    }

    fn complete_struct(&mut self, id: StructId, span: Span) -> Checked<()> {
        if self.struct_infos[id].is_declared_only() {
            self.instantiate_struct(id, span)?;
        }
        match self.struct_infos[id].state {
            Completeness::Complete => Ok(()),
            Completeness::Open => {
                fail!(
                    self,
                    span,
                    "'{}' is used inside its own definition",
                    self.program.types[id].name
                )
            }
            Completeness::Declared => {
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
        let attributes = self.struct_attributes()?;
        let is_unnamed = matches!(self.cursor.token.kind, LeftBrace | Colon);
        let ty = match self.cursor.ahead(1).kind {
            _ if is_unnamed => {
                let parent = self.struct_parent();
                let (_, ty) = self.new_struct(sym::EMPTY, keyword.span(), parent);
                ty
            }
            ColonColon | Less => self.qualified_struct()?,
            _ => self.named_struct()?,
        };
        let Some(id) = self.types().struct_id(ty) else {
            // A template's parameter.
            return Ok(ty);
        };
        let definition = &mut self.program.types.structs[id];
        definition.is_ray_payload |= attributes.is_ray_payload;
        definition.is_no_discard |= attributes.is_no_discard;
        definition.is_class = keyword.symbol == sym::CLASS;
        if matches!(self.cursor.token.kind, LeftBrace | Colon) {
            self.struct_infos[id].is_interface = keyword.symbol == sym::INTERFACE;
            if !self.postpone_member_struct(id) {
                self.struct_body(id)?;
            }
        }
        Ok(ty)
    }

    /// Skips the body of a struct that an instance defines and no declarator uses, until something
    /// does.
    fn postpone_member_struct(&mut self, id: StructId) -> bool {
        let is_member = self.context.is_instance
            && self.context.waiting_methods.is_some()
            && self.context.function.is_none();
        let info = &mut self.struct_infos[id];
        let is_new = info.is_declared_only() && info.postponed.is_none();
        if !is_member || !is_new || self.program.types[id].name.is_empty() {
            return false;
        }
        let mut end = self.cursor;
        end.skip_to(&[LeftBrace]);
        end.skip_group();
        if !end.at(Semicolon) {
            return false;
        }
        info.postponed = Some(Deferred {
            position: self.cursor.position(),
            scope: self.context.scope,
        });
        self.cursor = end;
        true
    }

    /// The struct that a name with `::` or `<` stands for, which is declared already.
    fn qualified_struct(&mut self) -> Checked<TypeId> {
        let name = self.name()?;
        let Some(Binding::Type(ty, _)) = name.binding else {
            return self.unknown(name, "struct");
        };
        let Some(id) = self.types().struct_id(ty) else {
            return self.unknown(name, "struct");
        };
        // A definition outside its template has names of its own for the parameters.
        if let Some(home) = name.qualifier
            && self.context.is_instance
            && self.struct_infos[id].is_declared_only()
        {
            let parent = self.reopen(home);
            self.scopes.table[self.struct_infos[id].scope].parent = Some(parent);
        }
        Ok(ty)
    }

    /// The struct that a plain name stands for, which this declares if need be.
    fn named_struct(&mut self) -> Checked<TypeId> {
        let name = self.identifier()?;
        let is_declaration = matches!(self.cursor.token.kind, LeftBrace | Colon | Semicolon);
        let earlier = if is_declaration {
            self.declared_here(name.symbol)
        } else {
            self.lookup_type(name.symbol)
        };
        if let Some(Binding::Type(ty, _)) = earlier {
            self.note_name(name, earlier, None);
            if self.types().struct_id(ty).is_none() && !self.is_pattern(ty) {
                let text = self.text(name.symbol);
                return fail!(self, name.span(), "'{text}' is not a struct");
            }
            return Ok(ty);
        }
        let parent = self.struct_parent();
        let (_, ty) = self.new_struct(name.symbol, name.span(), parent);
        self.declare(name.symbol, name.span(), Binding::of_type(ty))?;
        Ok(ty)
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

    /// The bases and the braces. The bodies of methods are checked once the outermost struct
    /// closes.
    pub(in crate::hlsl::check) fn struct_body(&mut self, id: StructId) -> Checked<()> {
        let scope = self.struct_infos[id].scope;
        let span = self.cursor.previous().span();
        let name = self.scopes.table[scope].name;
        if !self.struct_infos[id].is_declared_only() {
            return self.redefinition(name, span, self.program.types[id].span);
        }
        self.struct_infos[id].state = Completeness::Open;
        if name != sym::EMPTY {
            let ty = self.program.types.intern(Type::Struct(id));
            self.scopes.bind(scope, name, Binding::of_type(ty));
        }
        let is_outermost = self.context.waiting_methods.is_none();
        self.context.waiting_methods.get_or_insert_default();
        let locals = self.scopes.hide_locals();
        let members = |this: &mut Self| {
            this.bases(id)?;
            this.declarations(DeclaredIn::Struct(id))
        };
        let parsed = self.in_scope(scope, |this| this.in_function(None, members));
        self.scopes.reveal_locals(locals);
        self.struct_infos[id].finish();
        if is_outermost {
            for method in self.context.waiting_methods.take().unwrap_or_default() {
                self.check_waiting_body(method);
            }
        }
        let Complexity { size, depth } = self.struct_infos[id].complexity;
        if size > Limit::TYPE_SIZE.most.into() {
            return self.exceed(Limit::TYPE_SIZE, span);
        }
        if depth > Limit::TYPE_DEPTH.most {
            return self.exceed(Limit::TYPE_DEPTH, span);
        }
        parsed?;
        self.check_payload_struct(id)
    }

    fn bases(&mut self, id: StructId) -> Checked<()> {
        let mut separator = Colon;
        while self.cursor.eat(separator) {
            separator = Comma;
            let Specifier { ty, span, .. } = self.specifier()?;
            let Some(base) = self.types().struct_id(ty) else {
                return fail!(
                    self,
                    span,
                    "'{}' is not a struct, so it cannot be a base",
                    self.type_name(ty)
                );
            };
            if self.struct_infos[id].is_interface {
                return fail!(self, span, "an interface cannot have a base");
            }
            self.complete(ty, span)?;
            self.scopes.table[self.struct_infos[id].scope]
                .imports
                .push(self.struct_infos[base].scope);
            if self.struct_infos[base].is_interface {
                continue;
            }
            if self.types()[id].has_base {
                return fail!(
                    self,
                    span,
                    "a struct can have only one base that is not an interface"
                );
            }
            self.program.types.structs[id].has_base = true;
            self.push_field(id, Field::new(None, ty, span));
        }
        Ok(())
    }
}
