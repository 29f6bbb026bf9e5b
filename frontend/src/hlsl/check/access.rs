//! Reaching into values: members, swizzles and subscripts, and which of them can be written.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::call_graph::GlobalWrite;
use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{Expr, ExprId, ExprKind, Modifiers, Storage, VarId};
use crate::hlsl::types::{Numeric, Object, ObjectKind, Scalar, Shape, StructId, Type, TypeId};

/// The components that a swizzle picks.
#[derive(Default)]
struct Swizzle {
    picks: [u8; 4],
    len: u8,
}

impl Swizzle {
    fn push(&mut self, pick: u8) -> Result<(), &'static str> {
        let Some(slot) = self.picks.get_mut(usize::from(self.len)) else {
            return Err("it has more than four components");
        };
        *slot = pick;
        self.len += 1;
        Ok(())
    }
}

/// The swizzle that `text` spells on a vector of `len`, or else why it is none.
fn vector_swizzle(text: &[u8], len: u8) -> Result<Swizzle, &'static str> {
    let mut swizzle = Swizzle::default();
    let letters = if b"rgba".contains(&text[0]) {
        b"rgba"
    } else {
        b"xyzw"
    };
    for letter in text {
        let pick = match letters.iter().position(|known| known == letter) {
            Some(pick) => pick as u8,
            None if b"xyzwrgba".contains(letter) => return Err("it mixes 'xyzw' with 'rgba'"),
            None => return Err("components are called 'xyzw' or 'rgba'"),
        };
        swizzle.push(pick)?;
    }
    if swizzle.picks.iter().any(|&pick| pick >= len) {
        return Err("a component is out of range");
    }
    Ok(swizzle)
}

/// The same for a matrix, whose components are `_m00` to `_m33` or `_11` to `_44`.
fn matrix_swizzle(mut text: &[u8], rows: u8, columns: u8) -> Result<Swizzle, &'static str> {
    let (prefix, first): (&[u8], u8) = if text.starts_with(b"_m") {
        (b"_m", b'0')
    } else {
        (b"_", b'1')
    };
    let mut swizzle = Swizzle::default();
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
        swizzle.push(row * columns + column)?;
        text = rest;
    }
    Ok(swizzle)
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
        let text = self.text(name);
        let parsed = match numeric.shape {
            Shape::Scalar => vector_swizzle(text.as_bytes(), 1),
            Shape::Vector(_) if numeric.shape.is_long() => Err("a long vector has only subscripts"),
            Shape::Vector(len) => vector_swizzle(text.as_bytes(), len as u8),
            Shape::Matrix(rows, columns) => {
                matrix_swizzle(text.as_bytes(), rows as u8, columns as u8)
            }
        };
        let Swizzle { picks, len } = match parsed {
            Ok(swizzle) => swizzle,
            Err(why) => {
                let owner = self.type_name_of(whole);
                return fail!(self, span, "'{owner}' has no member '{text}': {why}");
            }
        };
        let (whole, picks) = self
            .picks_through_cast(whole, picks)
            .unwrap_or((whole, picks));
        let ty = TypeId::of(numeric.scalar, Shape::of_len(len.into()));
        Ok(self.add(ExprKind::Swizzle(whole, picks), ty, span))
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
            Type::Object(patch) if patch.kind.is_patch() => (patch.element, patch.count),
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

    /// An error where DXC has one. It lets pass fields of length 1, patches, HLSL 2016 and anything
    /// ahead of a dot.
    fn out_of_bounds(&mut self, whole: ExprId, index: i64, span: Span) -> Checked<()> {
        let message = format!("index {index} is outside '{}'", self.type_name_of(whole));
        match (self.get(self.type_of(whole)), self.program[whole].kind) {
            (Type::Array(_, 1), ExprKind::Field(..)) | (Type::Object(_), _) => {}
            (Type::Array(..), _) if self.dialect.language_version == 2016 => {
                self.warn(Warning::ArrayBounds, span, message)
            }
            _ if self.cursor.at(TokenKind::Dot) => self.warn(Warning::IndexBounds, span, message),
            _ => return fail!(self, span, "{message}"),
        }
        Ok(())
    }

    /// An integer scalar to index with.
    pub(super) fn index(&mut self, index: ExprId) -> Checked<ExprId> {
        if let Some(Numeric { scalar, shape }) = self.types().numeric(self.concrete_type(index))
            && shape.components() == 1
            && !self.types().is_scoped_enum(self.type_of(index))
        {
            let scalar = if scalar.is_integer() {
                scalar
            } else {
                Scalar::Uint
            };
            return Ok(self.coerce(index, TypeId::scalar(scalar)));
        }
        let found = self.type_name_of(index);
        fail!(
            self,
            self.span_of(index),
            "an index must be a scalar, not '{found}'"
        )
    }

    /// `resource[index]`, at a mip level or sample if there is one.
    pub(super) fn resource_element(
        &mut self,
        resource: ExprId,
        index: ExprId,
        level: Option<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let resource = self.concretize(resource)?;
        let object = self.types().object(self.type_of(resource));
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
        let index = self.convert(index, TypeId::of(Scalar::Uint, Shape::of_len(coordinates)))?;
        let level = match level {
            Some(level) => Some(self.convert(level, TypeId::UINT)?),
            None => None,
        };
        let kind = ExprKind::Element {
            resource,
            index,
            level,
        };
        Ok(self.add(kind, element, span))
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
                    let field = self.types().field(self.type_of(whole), index);
                    if field.is_some_and(|field| field.modifiers.contains(Modifiers::CONST)) {
                        return fail!(self, span, "cannot write to a const field");
                    }
                    whole
                }
                ExprKind::Swizzle(whole, picks) => {
                    let picks = &picks[..self.types().leaves(ty) as usize];
                    if (1..picks.len()).any(|index| picks[..index].contains(&picks[index])) {
                        return fail!(
                            self,
                            span,
                            "cannot write to a swizzle that repeats a component"
                        );
                    }
                    whole
                }
                ExprKind::Index(whole, _) if self.types().object(self.type_of(whole)).is_some() => {
                    return fail!(self, span, "cannot write to a patch");
                }
                ExprKind::Index(whole, _) | ExprKind::Comma(_, whole) => whole,
                ExprKind::Assign(..)
                | ExprKind::Update {
                    yields_old: false, ..
                } => return Ok(()),
                ExprKind::Element { resource, .. } => {
                    let object = self.types().object(self.type_of(resource));
                    if object.is_some_and(|object| !object.kind.is_writable()) {
                        let name = self.type_name_of(resource);
                        return fail!(self, span, "cannot write to a '{name}', which is read-only");
                    }
                    return Ok(());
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
        let is_resource = self.types().has_objects(var.ty);
        if matches!(var.storage, Storage::Uniform(_))
            && !self.dialect.backward_compatible
            && !is_resource
        {
            return fail!(
                self,
                span,
                "cannot write to '{}': a global is a constant input unless it is 'static' or \
                 'groupshared'",
                self.text(var.name)
            );
        }
        self.note_write(id);
        Ok(())
    }

    pub(super) fn note_write(&mut self, id: VarId) {
        let var = &mut self.program.vars[id];
        match (var.storage, self.context.function) {
            (Storage::Local | Storage::Parameter, _) | (_, None) => var.is_written = true,
            (_, Some(writer)) => self.global_writes.push(GlobalWrite { writer, var: id }),
        }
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
