//! Reaching into values: members, swizzles and subscripts, and which of them can be written.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{Expr, ExprId, ExprKind, Modifiers, Storage, VarId};
use crate::hlsl::types::{
    Access, Numeric, Object, ObjectKind, Scalar, Shape, StructId, Type, TypeId,
};

/// The components that a swizzle of a vector of `len` picks, and how many.
fn vector_picks(text: &[u8], len: u8) -> Result<([u8; 4], u8), &'static str> {
    let mut picks = [0; 4];
    let letters = if b"rgba".contains(&text[0]) {
        b"rgba"
    } else {
        b"xyzw"
    };
    for (index, letter) in text.iter().enumerate() {
        let pick = match letters.iter().position(|known| known == letter) {
            Some(pick) => pick as u8,
            None if b"xyzwrgba".contains(letter) => return Err("it mixes 'xyzw' with 'rgba'"),
            None => return Err("components are called 'xyzw' or 'rgba'"),
        };
        *picks
            .get_mut(index)
            .ok_or("it has more than four components")? = pick;
    }
    if picks.iter().any(|&pick| pick >= len) {
        Err("a component is out of range")
    } else {
        Ok((picks, text.len() as u8))
    }
}

/// The same for a matrix, whose components are `_m00` to `_m33` or `_11` to `_44`.
fn matrix_picks(mut text: &[u8], rows: u8, columns: u8) -> Result<([u8; 4], u8), &'static str> {
    let (prefix, first): (&[u8], u8) = if text.starts_with(b"_m") {
        (b"_m", b'0')
    } else {
        (b"_", b'1')
    };
    let mut picks = [0; 4];
    let mut count = 0;
    while !text.is_empty() {
        let Some([row @ b'0'..=b'9', column @ b'0'..=b'9', rest @ ..]) = text.strip_prefix(prefix)
        else {
            return Err("components are called '_m00' to '_m33', or else '_11' to '_44'");
        };
        let row = row.wrapping_sub(first);
        let column = column.wrapping_sub(first);
        if row >= rows || column >= columns {
            return Err("a component is out of range");
        }
        *picks
            .get_mut(count)
            .ok_or("it has more than four components")? = row * columns + column;
        (text, count) = (rest, count + 1);
    }
    Ok((picks, count as u8))
}

impl Checker<'_> {
    /// What a `ConstantBuffer<T>` or `TextureBuffer<T>` holds; any other value as it is.
    pub(super) fn contents(&mut self, expr: ExprId) -> ExprId {
        match self.get(self.type_of(expr)) {
            Type::Object(Object {
                kind: ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer,
                element,
                ..
            }) => self.add(ExprKind::Contents(expr), element, self.span_of(expr)),
            _ => expr,
        }
    }

    /// A field of `owner`, which is the object's type or one of its bases.
    pub(super) fn field(
        &mut self,
        object: ExprId,
        owner: StructId,
        index: u32,
        span: Span,
    ) -> Checked<ExprId> {
        let Some(object) = self.upcast(object, owner) else {
            return fail!(
                self,
                span,
                "this is a member of '{}', not of '{}'",
                self.program.types[owner].name,
                self.type_name_of(object)
            );
        };
        let ty = self.program.types[owner].fields[index as usize].ty;
        Ok(self.add(ExprKind::Field(object, index), ty, span))
    }

    pub(super) fn swizzle(
        &mut self,
        whole: ExprId,
        numeric: Numeric,
        name: Symbol,
        span: Span,
    ) -> Checked<ExprId> {
        let text = self.text(name).as_bytes();
        let picks = match numeric.shape {
            Shape::Matrix(rows, columns) => matrix_picks(text, rows, columns),
            shape => vector_picks(text, shape.extent().1),
        };
        match picks {
            Ok((picks, count)) => {
                let shape = if count == 1 {
                    Shape::Scalar
                } else {
                    Shape::Vector(count)
                };
                let (whole, picks) = self
                    .picks_through_cast(whole, picks)
                    .unwrap_or((whole, picks));
                Ok(self.add(
                    ExprKind::Swizzle(whole, picks),
                    TypeId::of(numeric.scalar, shape),
                    span,
                ))
            }
            Err(why) => {
                fail!(
                    self,
                    span,
                    "'{}' has no member '{}': {why}",
                    self.type_name_of(whole),
                    self.text(name)
                )
            }
        }
    }

    /// `whole[index]`.
    pub(super) fn subscript(
        &mut self,
        whole: ExprId,
        index: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let (element, len) = match self.get(self.type_of(whole)) {
            Type::Array(element, len) => (element, len),
            Type::Numeric(Numeric {
                scalar,
                shape: Shape::Vector(len),
            }) => (TypeId::scalar(scalar), len.into()),
            Type::Numeric(Numeric {
                scalar,
                shape: Shape::Matrix(rows, columns),
            }) => (TypeId::vector(scalar, columns), rows.into()),
            Type::Object(Object {
                kind: ObjectKind::InputPatch | ObjectKind::OutputPatch,
                element,
                count,
                ..
            }) => (element, count),
            Type::Struct(_) => return self.call_operator("[]", whole, &[index], span),
            _ => return self.resource_element(whole, index, None, span),
        };
        let index = self.index(index)?;
        if let ExprKind::Literal(value) = self.program[index].kind
            && len != 0
            && value >= len.into()
            && self.context.flow.is_reachable
        {
            self.out_of_bounds(whole, value as i64, self.span_of(index))?;
        }
        let row = self.row_through_cast(whole, index, element, span);
        Ok(row.unwrap_or_else(|| self.add(ExprKind::Index(whole, index), element, span)))
    }

    /// An error where DXC has one. It spares fields of length 1, patches, HLSL 2016 and anything ahead of a dot.
    fn out_of_bounds(&mut self, whole: ExprId, index: i64, span: Span) -> Checked<()> {
        let message = format!("index {index} is outside '{}'", self.type_name_of(whole));
        match (self.get(self.type_of(whole)), self.program[whole].kind) {
            (Type::Array(_, 1), ExprKind::Field(..)) | (Type::Object(_), _) => {}
            (Type::Array(..), _) if self.options.language_version == 2016 => {
                self.warn(Warning::ArrayBounds, span, message)
            }
            _ if self.cursor.at(TokenKind::Dot) => self.warn(Warning::IndexBounds, span, message),
            _ => return fail!(self, span, "{message}"),
        }
        Ok(())
    }

    /// An integer scalar to index with.
    pub(super) fn index(&mut self, index: ExprId) -> Checked<ExprId> {
        match self.program.types.numeric(self.settled_type(index)) {
            Some(Numeric { scalar, shape })
                if shape.components() == 1 && !self.is_scoped_enum(self.type_of(index)) =>
            {
                Ok(self.coerce(
                    index,
                    if scalar.is_integer() {
                        TypeId::scalar(scalar)
                    } else {
                        TypeId::UINT
                    },
                ))
            }
            _ => fail!(
                self,
                self.span_of(index),
                "an index must be a scalar, not '{}'",
                self.type_name_of(index)
            ),
        }
    }

    /// `resource[index]`, at a mip level or sample if there is one.
    pub(super) fn resource_element(
        &mut self,
        resource: ExprId,
        index: ExprId,
        level: Option<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let resource = self.settle(resource)?;
        let object = self.program.types.object(self.type_of(resource));
        let (element, coordinates) = match object.map(|object| (object.element, object.kind)) {
            Some((element, ObjectKind::Buffer(_) | ObjectKind::StructuredBuffer(_))) => {
                (element, 1)
            }
            Some((element, ObjectKind::Texture(dimension, _))) if !dimension.is_cube() => {
                (element, dimension.coordinates())
            }
            _ => {
                return fail!(
                    self,
                    span,
                    "'{}' cannot be indexed",
                    self.type_name_of(resource)
                );
            }
        };
        let index = self.convert(
            index,
            if coordinates == 1 {
                TypeId::UINT
            } else {
                TypeId::vector(Scalar::Uint, coordinates)
            },
        )?;
        let level = level
            .map(|level| self.convert(level, TypeId::UINT))
            .transpose()?;
        Ok(self.add(
            ExprKind::Element {
                resource,
                index,
                level,
            },
            element,
            span,
        ))
    }

    /// The variable that `place` is, or is a part of.
    pub(super) fn root_variable(&self, mut place: ExprId) -> Option<VarId> {
        loop {
            place = match self.program[place].kind {
                ExprKind::Var(var) => return Some(var),
                ExprKind::Field(whole, _)
                | ExprKind::Index(whole, _)
                | ExprKind::Swizzle(whole, _) => whole,
                _ => return None,
            }
        }
    }

    /// Checks that `place` can be written, and notes that it is.
    pub(super) fn write_to(&mut self, place: ExprId) -> Checked<()> {
        let span = self.span_of(place);
        let mut part = place;
        loop {
            let Expr { kind, ty, .. } = self.program[part];
            part = match kind {
                ExprKind::Var(var) => return self.write_to_variable(var, span),
                ExprKind::Field(whole, index) => {
                    let types = &self.program.types;
                    let field = types
                        .struct_id(self.type_of(whole))
                        .map(|id| &types[id].fields[index as usize]);
                    if field.is_some_and(|field| field.modifiers.contains(Modifiers::CONST)) {
                        return fail!(self, span, "cannot write to a const field");
                    }
                    whole
                }
                ExprKind::Swizzle(whole, picks) => {
                    let picks = &picks[..self.program.types.leaves(ty) as usize];
                    if (1..picks.len()).any(|index| picks[..index].contains(&picks[index])) {
                        return fail!(
                            self,
                            span,
                            "cannot write to a swizzle that repeats a component"
                        );
                    }
                    whole
                }
                ExprKind::Index(whole, _)
                    if self.program.types.object(self.type_of(whole)).is_some() =>
                {
                    return fail!(self, span, "cannot write to a patch");
                }
                ExprKind::Index(whole, _) | ExprKind::Comma(_, whole) => whole,
                ExprKind::Assign(..)
                | ExprKind::Update {
                    yields_old: false, ..
                } => return Ok(()),
                ExprKind::Element { resource, .. } => {
                    return match self
                        .program
                        .types
                        .object(self.type_of(resource))
                        .map(|object| object.kind)
                    {
                        Some(
                            ObjectKind::Texture(_, Access::Read)
                            | ObjectKind::Buffer(Access::Read)
                            | ObjectKind::StructuredBuffer(Access::Read),
                        ) => {
                            fail!(
                                self,
                                span,
                                "cannot write to a '{}', which is read-only",
                                self.type_name_of(resource)
                            )
                        }
                        _ => Ok(()),
                    };
                }
                ExprKind::Contents(_) => {
                    return fail!(self, span, "cannot write to a constant buffer");
                }
                ExprKind::Convert(_) => {
                    return fail!(self, span, "cannot write to the result of a cast");
                }
                _ => return fail!(self, span, "cannot write to a temporary value"),
            }
        }
    }

    fn write_to_variable(&mut self, id: VarId, span: Span) -> Checked<()> {
        let var = &self.program[id];
        if var.modifiers.contains(Modifiers::CONST) {
            return fail!(
                self,
                span,
                "cannot write to '{}', which is const",
                self.text(var.name)
            );
        }
        let is_resource = self.program.types.has_objects(var.ty);
        if matches!(var.storage, Storage::Uniform(_))
            && !self.options.backward_compatible
            && !is_resource
        {
            return fail!(
                self,
                span,
                "cannot write to '{}': a global is a constant input unless it is 'static' or 'groupshared'",
                self.text(var.name)
            );
        }
        self.note_write(id);
        Ok(())
    }

    /// A body that never runs changes no global.
    pub(super) fn note_write(&mut self, id: VarId) {
        let var = &mut self.program.vars[id];
        var.is_written |=
            !self.context.is_spare || matches!(var.storage, Storage::Local | Storage::Parameter);
    }

    /// The argument for an `out` or `inout` parameter of type `ty`.
    pub(super) fn out_argument(
        &mut self,
        mut place: ExprId,
        ty: TypeId,
        copies_in: bool,
    ) -> Checked<ExprId> {
        // A cast that keeps every leaf only restates the conversion that the call makes anyway.
        let types = &self.program.types;
        if let ExprKind::Convert(inner) = self.program[place].kind
            && types.leaves(self.type_of(inner)) == types.leaves(self.type_of(place))
        {
            place = inner;
        }
        if let Some(base) = types.struct_id(ty) {
            place = self.upcast(place, base).unwrap_or(place);
        }
        self.write_to(place)?;
        Ok(self.add(ExprKind::Out { place, copies_in }, ty, self.span_of(place)))
    }
}
