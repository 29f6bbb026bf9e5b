//! Types whose layout is spelt out, as SPIR-V needs it. Offsets and strides equal DXC's.
//!
//! Only a matrix of floats with several rows and columns is a matrix here. Any other is the
//! vector, or the array of vectors, that `Numeric::path_order` makes of it.

use midend::interface::{DataType, DataTypeId, Field, StructType};
use midend::source::Span;
use midend::target::PathLayouts;

use super::number;
use crate::hlsl::lower::describe::component;
use crate::hlsl::lower::layout::{Form, StructLayout};
use crate::hlsl::lower::{Lowering, Result, error};
use crate::hlsl::tree::{AttributeKind, Modifiers};
use crate::hlsl::types::TypeId;
use crate::memory::{self, Order, ROW, TypeLayout, round_up};

/// How one buffer is laid out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LayoutRule {
    /// Not at all: it is a record, which no application sees.
    Unseen,
    /// Vectors are aligned to their size, and aggregates to a row.
    Std140 { is_relaxed: bool },
    /// Vectors are aligned to their size.
    Std430 { is_relaxed: bool },
    /// As in a constant buffer of Direct3D's.
    Rows,
    /// Everything is aligned to its widest scalar.
    Scalars,
}

impl LayoutRule {
    pub fn of_constant_buffers(layouts: PathLayouts) -> Self {
        match layouts {
            PathLayouts::Relaxed => Self::Std140 { is_relaxed: true },
            PathLayouts::OpenGl => Self::Std140 { is_relaxed: false },
            PathLayouts::Direct3D => Self::Rows,
            PathLayouts::Scalar => Self::Scalars,
        }
    }

    pub fn of_texture_buffers(layouts: PathLayouts) -> Self {
        match layouts {
            PathLayouts::Direct3D => Self::Rows,
            _ => Self::of_storage(layouts),
        }
    }

    /// For structured buffers, push constants and shader records.
    pub fn of_storage(layouts: PathLayouts) -> Self {
        match layouts {
            PathLayouts::Relaxed => Self::Std430 { is_relaxed: true },
            PathLayouts::OpenGl => Self::Std430 { is_relaxed: false },
            PathLayouts::Direct3D | PathLayouts::Scalar => Self::Scalars,
        }
    }

    /// The alignment of an aggregate whose parts need `align`.
    fn aggregate_align(self, align: u32) -> u32 {
        match self {
            Self::Std140 { .. } | Self::Rows => round_up(align, ROW),
            Self::Unseen | Self::Std430 { .. } | Self::Scalars => align,
        }
    }

    /// The alignment of `len` scalars of `size` bytes.
    fn vector_align(self, size: u32, len: u32) -> u32 {
        match self {
            Self::Std140 { .. } | Self::Std430 { .. } => size * len.next_power_of_two(),
            Self::Unseen | Self::Rows | Self::Scalars => size,
        }
    }

    /// Whether a vector may start at any of its scalars, as long as it does not straddle a row.
    fn packs_vectors(self) -> bool {
        match self {
            Self::Std140 { is_relaxed } | Self::Std430 { is_relaxed } => is_relaxed,
            Self::Rows => true,
            Self::Unseen | Self::Scalars => false,
        }
    }

    /// The first offset from `offset` on at which a member may start.
    fn start(self, offset: u32, member: LaidOut) -> u32 {
        if !member.is_vector || !self.packs_vectors() {
            return round_up(offset, member.align);
        }
        // DXC relaxes only vectors of scalars up to 32 bits.
        let align = if member.scalar_size <= 4 {
            member.scalar_size
        } else {
            member.align
        };
        let offset = round_up(offset, align);
        if offset % ROW + member.size > ROW {
            return round_up(offset, ROW);
        }
        offset
    }

    /// Whether Vulkan takes a member at an offset that the source chose.
    fn allows(self, offset: u32, member: LaidOut) -> bool {
        match self {
            Self::Std140 { .. } | Self::Std430 { .. } => self.start(offset, member) == offset,
            Self::Unseen | Self::Rows | Self::Scalars => offset.is_multiple_of(member.scalar_size),
        }
    }

    /// The stride and the size of `len` elements.
    fn repeat(self, element_size: u32, align: u32, len: u32) -> (u32, u32) {
        let stride = round_up(element_size.max(1), align);
        let size = match self {
            Self::Rows => stride
                .saturating_mul(len.saturating_sub(1))
                .saturating_add(element_size),
            _ => stride.saturating_mul(len),
        };
        (stride, size)
    }
}

/// A type under one rule.
#[derive(Clone, Copy)]
pub struct LaidOut {
    pub id: DataTypeId,
    pub size: u32,
    align: u32,
    /// That of its widest scalar.
    scalar_size: u32,
    is_vector: bool,
}

impl LaidOut {
    /// From one element of a structured buffer to the next.
    pub fn stride(self) -> u32 {
        round_up(self.size.max(1), self.align)
    }
}

/// A field of a struct, or a variable of a constant buffer.
pub struct Part {
    /// All but its type and its offset.
    pub field: Field,
    pub laid_out: LaidOut,
    pub offset: Wish,
    pub span: Span,
}

/// Where a part asks to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    /// After the part before it.
    Next,
    /// Here, and the next part follows it: `[[vk::offset]]`.
    At(u32),
    /// Here, ahead of all that ask for nothing: `packoffset` or a `c` register.
    Reserved(u32),
}

impl Lowering<'_> {
    /// `order` applies to a matrix that is in no struct.
    pub(in crate::hlsl::lower) fn lay_out(
        &mut self,
        ty: TypeId,
        order: Order,
        rule: LayoutRule,
    ) -> Result<LaidOut> {
        let key = (ty, order, rule);
        if let Some(&known) = self.descriptions.laid_out.get(&key) {
            return Ok(known);
        }
        let laid_out = match self.layouts.form(ty) {
            _ if !self.has_data(ty) => self.placeholder(),
            Form::Numeric(numeric) => self.lay_out_numeric(ty, numeric.into(), order, rule),
            Form::Array(element, len) => {
                let element = self.lay_out(element, order, rule)?;
                self.lay_out_array(element, len, rule)
            }
            Form::Struct(layout) => {
                let parts = self.parts_of_struct(ty, layout, rule)?;
                self.lay_out_parts(self.struct_name(ty).to_owned(), parts, rule)?
            }
            Form::Opaque(_) | Form::Void => self.placeholder(),
        };
        self.descriptions.laid_out.insert(key, laid_out);
        Ok(laid_out)
    }

    /// What DXC calls a struct in a module.
    pub(super) fn struct_name(&self, ty: TypeId) -> &str {
        let types = &self.program.types;
        types.struct_id(ty).map_or("", |id| types[id].bare_name())
    }

    /// Stands for a member that holds only resources, so that paths can count it.
    fn placeholder(&mut self) -> LaidOut {
        let empty = StructType {
            has_resources: true,
            ..StructType::default()
        };
        LaidOut {
            id: self.module.interface.types.push(DataType::Struct(empty)),
            size: 0,
            align: 1,
            scalar_size: 1,
            is_vector: false,
        }
    }

    fn lay_out_numeric(
        &mut self,
        ty: TypeId,
        numeric: memory::Numeric,
        declared: Order,
        rule: LayoutRule,
    ) -> LaidOut {
        let component = component(self.declared_scalar(ty), Modifiers::empty());
        let scalar_size = numeric.scalar.size();
        let declared = match rule {
            LayoutRule::Unseen => Order::ByRows,
            _ => declared,
        };
        let order = numeric.path_order(declared, rule == LayoutRule::Rows);
        let count = numeric.vector_count(order);
        let len = numeric.vector_len(order);
        let types = &mut self.module.interface.types;
        if numeric.is_float_matrix() {
            let stored_len = numeric.vector_len(declared);
            let align = rule.aggregate_align(rule.vector_align(scalar_size, stored_len));
            let (stride, size) = rule.repeat(
                scalar_size * stored_len,
                align,
                numeric.vector_count(declared),
            );
            let matrix = DataType::Matrix {
                component,
                rows: numeric.rows,
                columns: numeric.columns,
                row_major: declared == Order::ByRows,
                stride: (rule != LayoutRule::Unseen).then_some(stride),
            };
            return LaidOut {
                id: types.push(matrix),
                size,
                align,
                scalar_size,
                is_vector: false,
            };
        }
        let vector = LaidOut {
            id: types.push(match len {
                1 => DataType::Scalar(component),
                _ => DataType::Vector(component, len as u16),
            }),
            size: scalar_size * len,
            align: rule.vector_align(scalar_size, len),
            scalar_size,
            is_vector: len > 1,
        };
        if count == 1 {
            return vector;
        }
        self.lay_out_array(vector, count, rule)
    }

    fn lay_out_array(&mut self, element: LaidOut, len: u32, rule: LayoutRule) -> LaidOut {
        let align = rule.aggregate_align(element.align);
        let (stride, size) = rule.repeat(element.size, align, len);
        let array = DataType::Array {
            element: element.id,
            len,
            stride: (rule != LayoutRule::Unseen).then_some(stride),
        };
        LaidOut {
            id: self.module.interface.types.push(array),
            size,
            align,
            scalar_size: element.scalar_size,
            is_vector: false,
        }
    }

    pub(super) fn parts_of_struct(
        &mut self,
        ty: TypeId,
        layout: &StructLayout,
        rule: LayoutRule,
    ) -> Result<Vec<Part>> {
        let mut parts = Vec::with_capacity(layout.members.len());
        for (index, member) in layout.members.iter().enumerate() {
            let declared = &self.fields(ty)[member.notes.field];
            let laid_out = self.lay_out(member.ty, member.matrix.order, rule)?;
            let mut field = Field::new("", laid_out.id, 0);
            field.bit_fields = self.bit_fields(ty, layout, index);
            if field.bit_fields.is_empty() {
                field.name = self.field_name(declared);
            }
            let attributes = self.program.attributes_at(declared.span);
            let offset = match number(attributes, AttributeKind::Offset) {
                Some(offset) if rule != LayoutRule::Unseen => Wish::At(offset),
                _ => Wish::Next,
            };
            parts.push(Part {
                field,
                laid_out,
                offset,
                span: declared.span,
            });
        }
        Ok(parts)
    }

    /// Makes a struct of `parts`.
    pub(super) fn lay_out_parts(
        &mut self,
        name: String,
        mut parts: Vec<Part>,
        rule: LayoutRule,
    ) -> Result<LaidOut> {
        let end_of_reserved = |part: &Part| match part.offset {
            Wish::Reserved(offset) => offset.saturating_add(part.laid_out.size),
            Wish::Next | Wish::At(_) => 0,
        };
        let mut next = parts.iter().map(end_of_reserved).max().unwrap_or(0);
        let mut end = next;
        let mut align = 1;
        let mut scalar_size = 1;
        for part in &mut parts {
            part.field.offset = match part.offset {
                Wish::Next => rule.start(next, part.laid_out),
                Wish::At(offset) | Wish::Reserved(offset) => offset,
            };
            if !matches!(part.offset, Wish::Reserved(_)) {
                next = part.field.offset.saturating_add(part.laid_out.size);
            }
            if next == u32::MAX {
                return error(part.span, "this ends more than 4 GiB into its buffer");
            }
            end = end.max(next);
            align = align.max(part.laid_out.align);
            scalar_size = scalar_size.max(part.laid_out.scalar_size);
        }
        if parts.iter().any(|part| part.offset != Wish::Next) {
            check_chosen_offsets(&parts, rule)?;
        }
        let align = rule.aggregate_align(align);
        let size = match rule {
            LayoutRule::Rows => end,
            _ => round_up(end, align),
        };
        let described = StructType {
            name,
            fields: parts.into_iter().map(|part| part.field).collect(),
            size,
            ..StructType::default()
        };
        Ok(LaidOut {
            id: self
                .module
                .interface
                .types
                .push(DataType::Struct(described)),
            size,
            align,
            scalar_size,
            is_vector: false,
        })
    }
}

fn check_chosen_offsets(parts: &[Part], rule: LayoutRule) -> Result {
    let mut sorted: Vec<&Part> = parts.iter().filter(|part| part.laid_out.size > 0).collect();
    sorted.sort_by_key(|part| part.field.offset);
    for part in &sorted {
        let offset = part.field.offset;
        if !rule.allows(offset, part.laid_out) {
            let message = format!(
                "Vulkan's layout rules do not let this start at byte {offset}; \
                 -fvk-use-dx-layout and -fvk-use-scalar-layout have looser ones"
            );
            return error(part.span, message);
        }
    }
    for [earlier, later] in sorted.array_windows() {
        if later.field.offset < earlier.field.offset.saturating_add(earlier.laid_out.size) {
            let name = &earlier.field.name;
            return error(later.span, format!("this would overlap '{name}'"));
        }
    }
    Ok(())
}
