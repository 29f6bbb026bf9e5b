//! Places, and how to reach a part of one. Nothing here reads or writes memory.

use midend::interface::{DataTypeId, ResourceId};
use midend::ir::{Op, Type, Value};

use super::layout::{BitRange, Form, Member, ROW};
use super::{Lowering, Result};
use crate::hlsl::tree::{Modifiers, VarId};
use crate::hlsl::types::{Numeric, Shape, TypeId};

/// Something that can be read, and perhaps written. All its indices have been evaluated.
#[derive(Clone, Copy)]
pub struct Place {
    pub ty: TypeId,
    pub root: Root,
    /// Set when the place is only some components of the vector or matrix at `root`.
    pub part: Option<Part>,
    /// Set when the place is only some bits of the integer at `root`.
    pub bits: Option<BitRange>,
    /// How the storage orders a matrix here.
    pub row_major: bool,
    pub precise: bool,
    /// Whether it is declared `globallycoherent`, which a handle from a heap becomes by being here.
    pub coherent: bool,
}

/// The storage, and the position in it. Each `first` is an index in an arena of the function's `Body`.
#[derive(Clone, Copy)]
pub enum Root {
    /// Leaves that never change. `constant` is known only for types with arrays.
    Values { first: u32, constant: bool },
    /// One array for each column; `index` counts over all enclosing array levels.
    Arrays {
        first: u32,
        index: Offset,
        owner: Owner,
    },
    /// One signature element or system value for each column.
    Signature {
        first: u32,
        index: Offset,
        vertex: Vertex,
    },
    /// Bytes of a raw buffer, or of an element of a structured one.
    Buffer {
        handle: Value,
        element: Option<Value>,
        offset: Offset,
        writable: bool,
        owner: Owner,
    },
    /// A constant buffer. The dynamic part of `offset` counts rows, and the constant part bytes.
    /// Resources inside a global are found by their leaf in that variable.
    Constants {
        handle: Value,
        offset: Offset,
        resources: Option<(VarId, Offset)>,
    },
    /// A resource or an array of them.
    Range { resource: ResourceId, index: Offset },
    /// From this leaf on in an element of a texture or typed buffer.
    Texel { texel: u32, leaf: u32 },
    /// A member of a record, by a path of `len` indices.
    Record {
        pointer: Value,
        ty: DataTypeId,
        first: u32,
        len: u32,
        owner: Owner,
    },
}

/// Who can change some memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// No one, any more.
    Frozen,
    /// Only code that has been given this local variable.
    Local(u32),
    /// Any function of the lane.
    Static,
    /// Any lane of the group.
    Group,
}

/// Which vertex, control point or primitive of a signature is meant.
#[derive(Clone, Copy)]
pub enum Vertex {
    Only,
    /// The next array index says.
    Unchosen,
    At(Value),
}

/// Storage for one column.
#[derive(Clone, Copy)]
pub struct Array {
    pub pointer: Value,
    pub ty: Type,
}

/// A sum whose constant term is kept apart, so that an address costs at most one addition for it.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub dynamic: Option<Value>,
    pub constant: u32,
}

impl Offset {
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(constant: u32) -> Self {
        Self {
            dynamic: None,
            constant,
        }
    }

    pub fn plus(self, constant: u32) -> Self {
        Self {
            constant: self.constant.wrapping_add(constant),
            ..self
        }
    }
}

/// Up to four components of `whole`, each moved by the same dynamic number of rows and columns.
#[derive(Clone, Copy)]
pub struct Part {
    pub whole: Numeric,
    pub components: [u8; 4],
    pub row: Option<Value>,
    pub column: Option<Value>,
}

impl Place {
    pub fn new(ty: TypeId, root: Root) -> Self {
        Self {
            ty,
            root,
            part: None,
            bits: None,
            row_major: true,
            precise: false,
            coherent: false,
        }
    }

    /// The same place, with the orientation and the qualifiers of its declaration.
    pub fn declared(self, modifiers: Modifiers) -> Self {
        let by_rows = matches!(
            self.root,
            Root::Values { .. } | Root::Arrays { .. } | Root::Texel { .. }
        );
        let row_major = by_rows || modifiers.contains(Modifiers::ROW_MAJOR);
        Self {
            row_major,
            ..self.qualified(modifiers)
        }
    }

    /// The same storage under a name that has these modifiers.
    pub fn qualified(self, modifiers: Modifiers) -> Self {
        Self {
            precise: self.precise || modifiers.contains(Modifiers::PRECISE),
            coherent: self.coherent || modifiers.contains(Modifiers::GLOBALLY_COHERENT),
            ..self
        }
    }

    pub fn owner(&self) -> Owner {
        match self.root {
            Root::Arrays { owner, .. }
            | Root::Record { owner, .. }
            | Root::Buffer { owner, .. } => owner,
            Root::Texel { .. } => Owner::Group,
            _ => Owner::Frozen,
        }
    }

    /// The same place, once nothing can write to it any more.
    pub fn frozen(mut self) -> Self {
        if let Root::Arrays { owner, .. } | Root::Record { owner, .. } = &mut self.root {
            *owner = Owner::Frozen;
        }
        self
    }
}

impl Lowering<'_> {
    pub(super) fn offset(&self, value: Value) -> Offset {
        match self.b.as_const(value) {
            Some(constant) => Offset::constant(constant.bits as u32),
            None => Offset {
                dynamic: Some(value),
                constant: 0,
            },
        }
    }

    pub(super) fn offset_value(&mut self, offset: Offset) -> Value {
        match offset {
            Offset {
                dynamic: None,
                constant,
            } => self.b.i32(constant),
            Offset {
                dynamic: Some(dynamic),
                constant: 0,
            } => dynamic,
            Offset {
                dynamic: Some(dynamic),
                constant,
            } => self.b.op_imm(Op::Add, dynamic, constant.into()),
        }
    }

    /// `index * stride + rest`.
    pub(super) fn stride_offset(&mut self, index: Offset, stride: u32, rest: Offset) -> Offset {
        let scaled = index
            .dynamic
            .map(|dynamic| self.b.op_imm(Op::Mul, dynamic, stride.into()));
        let dynamic = match (scaled, rest.dynamic) {
            (Some(scaled), Some(rest)) => Some(self.b.op(Op::Add, &[scaled, rest])),
            (scaled, rest) => scaled.or(rest),
        };
        Offset {
            dynamic,
            constant: index
                .constant
                .wrapping_mul(stride)
                .wrapping_add(rest.constant),
        }
    }

    /// A field by its index in the source.
    pub(super) fn field(&mut self, place: Place, field: usize, ty: TypeId) -> Place {
        let Form::Struct(layout) = self.layouts.form(place.ty) else {
            unreachable!("only a struct has fields")
        };
        let (index, bits) = layout.fields[field];
        Place {
            ty,
            bits,
            ..self.member(place, index, &layout.members[index])
        }
    }

    pub(super) fn member(&mut self, place: Place, index: usize, member: &Member) -> Place {
        let mut root = place.root;
        match &mut root {
            Root::Values { first, .. } | Root::Texel { leaf: first, .. } => {
                *first += member.first_leaf
            }
            Root::Arrays { first, .. } | Root::Signature { first, .. } => {
                *first += member.first_column
            }
            Root::Buffer { offset, .. } => *offset = offset.plus(member.offset),
            Root::Constants {
                offset, resources, ..
            } => {
                *offset = offset.plus(member.constant_offset);
                *resources = resources.map(|(var, leaf)| (var, leaf.plus(member.first_leaf)));
            }
            Root::Record { first, len, .. } => {
                self.extend_path(first, len, Offset::constant(index as u32))
            }
            Root::Range { .. } => unreachable!("a range holds no structs"),
        }
        Place {
            ty: member.ty,
            root,
            ..place
        }
        .declared(member.modifiers)
    }

    /// An element of an array or vector, or a row of a matrix.
    pub(super) fn index(&mut self, place: Place, index: Offset) -> Result<Place> {
        match self.layouts.form(place.ty) {
            Form::Array(element, len) => self.element(place, element, len, index),
            Form::Numeric(numeric) => Ok(self.numeric_element(place, numeric, index)),
            _ => self.fail("this cannot be indexed"),
        }
    }

    pub(super) fn element(
        &mut self,
        mut place: Place,
        ty: TypeId,
        len: u32,
        mut at: Offset,
    ) -> Result<Place> {
        if at.dynamic.is_some() && matches!(place.root, Root::Values { .. } | Root::Texel { .. }) {
            place = self.spill(place)?;
        }
        // An index may be out of range in code that never runs.
        let is_external = matches!(
            place.root,
            Root::Buffer { .. } | Root::Constants { .. } | Root::Range { .. }
        );
        if at.dynamic.is_none() && !is_external && self.b.target().refuses_constants_out_of_range {
            at.constant = at.constant.min(len.saturating_sub(1));
        }
        let mut root = place.root;
        let layouts = self.layouts;
        match &mut root {
            Root::Values { first, .. } | Root::Texel { leaf: first, .. } => {
                *first += at.constant * layouts.leaves(ty)
            }
            Root::Signature {
                vertex: vertex @ Vertex::Unchosen,
                ..
            } => *vertex = Vertex::At(self.offset_value(at)),
            Root::Arrays { index, .. }
            | Root::Signature { index, .. }
            | Root::Range { index, .. } => {
                *index = self.stride_offset(*index, len, at);
            }
            Root::Buffer { offset, .. } => {
                *offset = self.stride_offset(at, layouts.size(ty), *offset)
            }
            Root::Constants {
                offset, resources, ..
            } => {
                *offset = self.constant_stride_offset(
                    at,
                    layouts.constant_stride(ty, place.row_major),
                    *offset,
                );
                if let Some((_, leaf)) = resources {
                    *leaf = self.stride_offset(at, layouts.leaves(ty), *leaf);
                }
            }
            Root::Record { first, len, .. } => self.extend_path(first, len, at),
        }
        Ok(Place { ty, root, ..place })
    }

    /// `index * stride + rest` in a constant buffer, where `stride` is whole rows.
    pub(super) fn constant_stride_offset(
        &mut self,
        index: Offset,
        stride: u32,
        rest: Offset,
    ) -> Offset {
        let rows = self.stride_offset(
            Offset {
                constant: 0,
                ..index
            },
            stride / ROW,
            rest,
        );
        rows.plus(index.constant.wrapping_mul(stride))
    }

    fn extend_path(&mut self, first: &mut u32, len: &mut u32, step: Offset) {
        let step = self.offset_value(step);
        let start = self.body.values.len() as u32;
        self.body
            .values
            .extend_from_within(*first as usize..(*first + *len) as usize);
        self.body.values.push(step);
        (*first, *len) = (start, *len + 1);
    }

    /// Some components of a numeric place, by their numbers in it.
    pub(super) fn swizzle(&self, place: Place, ty: TypeId, components: [u8; 4]) -> Place {
        let part = match place.part {
            Some(part) => Part {
                components: components.map(|index| part.components[index as usize % 4]),
                ..part
            },
            None => Part {
                whole: self.numeric(place.ty),
                components,
                row: None,
                column: None,
            },
        };
        Place {
            ty,
            part: Some(part),
            ..place
        }
    }

    fn numeric_element(
        &mut self,
        place: Place,
        Numeric { scalar, shape }: Numeric,
        index: Offset,
    ) -> Place {
        let (rows, columns) = shape.extent();
        if let Shape::Matrix(..) = shape {
            let first = index.constant.min(u32::from(rows) - 1) as u8 * columns;
            let mut row = self.swizzle(
                place,
                TypeId::vector(scalar, columns),
                [0, 1, 2, 3].map(|step| first + step),
            );
            row.part = row.part.map(|part| Part {
                row: index.dynamic,
                ..part
            });
            return row;
        }
        let first = index.constant.min(u32::from(columns) - 1) as u8;
        let mut component = self.swizzle(place, TypeId::scalar(scalar), [first; 4]);
        if let (Some(index), Some(part)) = (index.dynamic, &mut component.part) {
            let width = part.whole.shape.extent().1;
            let choices =
                &place.part.map_or([0, 1, 2, 3], |part| part.components)[..columns as usize];
            let is_run = choices
                .windows(2)
                .all(|pair| pair[1] == pair[0] + 1 && pair[1] % width != 0);
            if is_run {
                part.column = self.add_optional(part.column, index);
            } else {
                let row = self.look_up(choices.iter().map(|choice| choice / width), index);
                let column = self.look_up(choices.iter().map(|choice| choice % width), index);
                part.components = [0; 4];
                part.row = if part.whole.shape.extent().0 > 1 {
                    self.add_optional(part.row, row)
                } else {
                    None
                };
                part.column = self.add_optional(part.column, column);
            }
        }
        component
    }

    fn add_optional(&mut self, sum: Option<Value>, term: Value) -> Option<Value> {
        Some(sum.map_or(term, |sum| self.b.op(Op::Add, &[sum, term])))
    }

    /// Entry `index` of a few numbers below 4, packed into one constant.
    fn look_up(&mut self, entries: impl DoubleEndedIterator<Item = u8>, index: Value) -> Value {
        let table = self.b.i32(
            entries
                .rev()
                .fold(0, |table, entry| table << 2 | u32::from(entry)),
        );
        let shift = self.b.op_imm(Op::Shl, index, 1);
        let shifted = self.b.op(Op::LShr, &[table, shift]);
        self.b.op_imm(Op::And, shifted, 3)
    }

    /// The scalar and shape of a type that is known to have them.
    pub(super) fn numeric(&self, ty: TypeId) -> Numeric {
        self.program
            .types
            .numeric(ty)
            .expect("the checker made this numeric")
    }
}
