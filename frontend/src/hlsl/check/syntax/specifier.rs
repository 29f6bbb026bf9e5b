//! Types as they are written: modifiers, a type's name and array dimensions.

use std::convert::Infallible;

use midend::diagnostic::Warning;
use midend::source::Span;
use smallvec::SmallVec;

use super::Cursor;
use super::modifier::spelling;
use super::structure::Complexity;
use crate::hlsl::check::report::{Limit, Reported, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::template::TemplateArg;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Class, Scalar, Shape, Transient, Type, TypeId};

/// What the declarators of one declaration share.
#[derive(Clone, Copy)]
pub struct Specifier {
    pub ty: TypeId,
    pub modifiers: Modifiers,
    pub span: Span,
    /// Whether it holds the body of a struct or enum.
    pub is_definition: bool,
    pub is_oriented_by_pragma: bool,
}

impl Checker<'_> {
    #[inline]
    fn at_type_keyword(&self) -> bool {
        use sym::*;
        matches!(
            self.cursor.token.symbol,
            STRUCT | CLASS | INTERFACE | ENUM | UNSIGNED | TYPENAME | DECLTYPE | AUTO
        )
    }

    /// Reads a specifier if one starts here. Otherwise the cursor stays.
    pub(in crate::hlsl::check) fn try_specifier(&mut self) -> Checked<Option<Specifier>> {
        let start = self.cursor;
        if self.at_type_keyword() || self.modifier_here().is_some() {
            return self.specifier().map(Some);
        }
        if !start.at_name() && !start.at(ColonColon) {
            return Ok(None);
        }
        let name = self.name()?;
        if let Some(Binding::Type(ty, modifiers)) = name.binding {
            return self.finish_specifier(ty, modifiers, start, false).map(Some);
        }
        self.backtrack(start)?;
        Ok(None)
    }

    pub(in crate::hlsl::check) fn specifier(&mut self) -> Checked<Specifier> {
        let start = self.cursor;
        let mut modifiers = self.modifiers()?;
        if self.cursor.at(LeftBracket) {
            self.inner_attributes = self.attributes()?;
            modifiers |= self.modifiers()?;
        }
        let word = self.cursor.token.symbol;
        let ty = match word {
            sym::STRUCT | sym::CLASS | sym::INTERFACE => self.struct_specifier()?,
            sym::ENUM => self.enum_specifier()?,
            sym::UNSIGNED => self.unsigned_type()?,
            sym::DECLTYPE => self.declared_type()?,
            sym::AUTO => self.auto_type()?,
            _ => {
                self.cursor.eat_word(sym::TYPENAME);
                let (ty, carried) = self.named_type()?;
                modifiers |= if modifiers.intersects(Modifiers::ORIENTATION) {
                    carried - Modifiers::ORIENTATION
                } else {
                    carried
                };
                ty
            }
        };
        let is_definition = self.cursor.previous().kind == RightBrace;
        self.finish_specifier(ty, modifiers, start, is_definition)
    }

    /// A type's name, and the modifiers that it carries.
    fn named_type(&mut self) -> Checked<(TypeId, Modifiers)> {
        if !self.cursor.at_name() && !self.cursor.at(ColonColon) {
            return self.expected("a type");
        }
        let name = self.name()?;
        match name.binding {
            Some(Binding::Type(ty, modifiers)) => Ok((ty, modifiers)),
            _ => {
                let Err(Reported) = self.unknown::<Infallible>(name, "type");
                self.abandon_declarator()
            }
        }
    }

    /// Silences later uses of the name that an unusable declaration was about to declare.
    pub(super) fn abandon_declarator<T>(&mut self) -> Checked<T> {
        let is_parameter = matches!(self.cursor.ahead(1).kind, Comma | RightParen);
        if self.cursor.at_name() && !is_parameter && !self.context.is_tentative {
            self.declare(
                self.cursor.token.symbol,
                self.cursor.span(),
                Binding::Broken,
            )?;
        }
        Err(Reported)
    }

    /// `auto`, which must be on its way to `name = value`.
    fn auto_type(&mut self) -> Checked<TypeId> {
        let span = self.cursor.advance().span();
        let name = usize::from(self.cursor.token.symbol == sym::CONST);
        if self.cursor.ahead(name).kind != Identifier || self.cursor.ahead(name + 1).kind != Equal {
            return fail!(
                self,
                span,
                "'auto' is only for a variable with an initialiser"
            );
        }
        Ok(self.program.types.intern(Type::Transient(Transient::Auto)))
    }

    /// `__decltype(expression)`.
    fn declared_type(&mut self) -> Checked<TypeId> {
        self.cursor.advance();
        self.expect(LeftParen)?;
        let ty = if self.context.is_pattern {
            self.opaque_argument()
        } else {
            let operand = self.unevaluated(|this| this.in_angles(false, Self::expression))?;
            self.type_of(operand)
        };
        self.expect(RightParen)?;
        Ok(ty)
    }

    fn unsigned_type(&mut self) -> Checked<TypeId> {
        let span = self.cursor.advance().span();
        let is_type = |binding| matches!(binding, Some(Binding::Type(..) | Binding::Generic(_)));
        if !self.cursor.at_name() || !is_type(self.lookup(self.cursor.token.symbol)) {
            return Ok(TypeId::UINT);
        }
        let (ty, _) = self.named_type()?;
        let scalar = match ty.as_scalar() {
            Some(Scalar::Int) => Scalar::Uint,
            Some(Scalar::Int16) => Scalar::Uint16,
            Some(Scalar::Int64) => Scalar::Uint64,
            Some(Scalar::Min16Int) => Scalar::Min16Uint,
            Some(Scalar::Min16IntAs16) => Scalar::Min16UintAs16,
            Some(scalar) if scalar.class() == Class::Unsigned => scalar,
            _ => return fail!(self, span, "'{}' cannot be unsigned", self.type_name(ty)),
        };
        Ok(TypeId::of(
            scalar,
            ty.as_numeric()
                .map_or(Shape::Scalar, |numeric| numeric.shape),
        ))
    }

    fn finish_specifier(
        &mut self,
        ty: TypeId,
        mut modifiers: Modifiers,
        start: Cursor,
        is_definition: bool,
    ) -> Checked<Specifier> {
        let trailing = self.modifiers()?;
        modifiers |= trailing;
        let span = self.cursor.span_from(start.span());
        let misplaced =
            trailing & (Modifiers::ORIENTATION | Modifiers::NORMALISED | Modifiers::INTERPOLATION);
        if !misplaced.is_empty() {
            return fail!(
                self,
                span,
                "'{}' must stand ahead of the type",
                spelling(misplaced)
            );
        }
        if !(Modifiers::CONST | Modifiers::STATIC | Modifiers::INLINE | Modifiers::DIRECTION)
            .contains(modifiers)
        {
            self.check_type_modifiers(ty, modifiers, span)?;
        }
        if let Some(scalar @ (Scalar::Min10Float | Scalar::Min12Int)) = ty.as_scalar() {
            self.warn(
                Warning::Conversion,
                span,
                format!("'{}' is widened to 16 bits", scalar.name()),
            );
        }
        let by_pragma = self.orientation_by_pragma();
        let is_oriented_by_pragma = by_pragma.is_some()
            && !modifiers.intersects(Modifiers::ORIENTATION)
            && self.takes_pragma(ty, start.position());
        if is_oriented_by_pragma {
            modifiers |= by_pragma.unwrap_or_default();
        }
        Ok(Specifier {
            ty,
            modifiers,
            span,
            is_definition,
            is_oriented_by_pragma,
        })
    }

    /// Reads any `[n]` after a type or name.
    #[inline]
    pub(in crate::hlsl::check) fn dimensions(&mut self, element: TypeId) -> Checked<TypeId> {
        if self.cursor.at(LeftBracket) {
            self.array_dimensions(element)
        } else {
            Ok(element)
        }
    }

    /// What stands between `[` and `]`. No length is 0.
    fn array_length(&mut self) -> Checked<TemplateArg> {
        if self.cursor.at(RightBracket) {
            return Ok(TemplateArg::Value(0));
        }
        let span = self.cursor.span();
        let len = self.in_angles(false, |this| this.constant_argument("an array's length"))?;
        if let TemplateArg::Value(bits) = len
            && let len @ ..=0 = bits as i64
        {
            return fail!(self, span, "an array's length must be positive, not {len}");
        }
        Ok(len)
    }

    fn array_dimensions(&mut self, mut ty: TypeId) -> Checked<TypeId> {
        let start = self.cursor.span();
        let mut lengths = SmallVec::<[TemplateArg; 4]>::new();
        while self.cursor.ahead(1).kind != LeftBracket && self.cursor.eat(LeftBracket) {
            lengths.push(self.array_length()?);
            self.expect(RightBracket)?;
        }
        for len in lengths.into_iter().rev() {
            ty = match len {
                TemplateArg::Value(len) if !self.is_pattern(ty) => {
                    self.array_type(ty, len, self.cursor.span_from(start))?
                }
                _ => self.array_pattern(ty, len),
            };
        }
        Ok(ty)
    }

    pub(in crate::hlsl::check) fn array_type(
        &mut self,
        element: TypeId,
        len: u64,
        span: Span,
    ) -> Checked<TypeId> {
        self.complete(element, span)?;
        if let Type::Array(_, 0) | Type::String = self.get(element) {
            return fail!(
                self,
                span,
                "'{}' cannot be the element of an array",
                self.type_name(element)
            );
        }
        let types = &self.program.types;
        let is_of_objects = types.object(types.innermost(element)).is_some();
        let most = if is_of_objects {
            u32::MAX
        } else {
            Limit::TYPE_SIZE.most
        };
        let Complexity { size, depth } = self.complexity(element);
        if size.saturating_mul(len) > most.into() {
            return self.exceed(Limit::TYPE_SIZE, span);
        }
        if depth >= Limit::TYPE_DEPTH.most {
            return self.exceed(Limit::TYPE_DEPTH, span);
        }
        Ok(self.program.types.intern(Type::Array(element, len as u32)))
    }
}
