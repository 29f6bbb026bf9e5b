//! HLSL's types as storage sees them: an enum is its integer, a patch is an array, and bit-fields
//! are the words that they share.

use std::cell::OnceCell;

use midend::entity::Table;
use midend::ir;
use midend::target::Target;

use crate::hlsl::Options;
use crate::hlsl::arithmetic::{number, value_type};
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Numeric, ObjectKind, Scalar, Shape, StructId, Type, TypeId, Types};
use crate::memory::{
    self, BitRange, BufferKind, ByBuffer, MatrixLayout, Order, Packer, Qualifiers, TypeLayout,
};

pub type Form<'a> = memory::Form<'a, TypeId, Numeric, Declared>;
pub type StructLayout = memory::StructLayout<TypeId, Declared>;

/// Where a member of a struct comes from.
#[derive(Clone, Copy)]
pub struct Declared {
    /// The index of its first field.
    pub field: usize,
    pub modifiers: Modifiers,
}

impl From<Scalar> for memory::Scalar {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self {
            ty: value_type(scalar),
            number: number(scalar),
            is_min_precision: scalar.is_min_precision(),
        }
    }
}

impl From<Numeric> for memory::Numeric {
    #[inline]
    fn from(Numeric { scalar, shape }: Numeric) -> Self {
        let (rows, columns) = shape.extent();
        Self {
            scalar: scalar.into(),
            rows,
            columns,
            is_matrix: matches!(shape, Shape::Matrix(..)),
        }
    }
}

/// The checker has applied the default orientation to `modifiers`.
pub fn order(modifiers: Modifiers) -> Order {
    if modifiers.contains(Modifiers::ROW_MAJOR) {
        Order::ByRows
    } else {
        Order::ByColumns
    }
}

pub fn qualifiers(modifiers: Modifiers) -> Qualifiers {
    let mut qualifiers = Qualifiers::empty();
    qualifiers.set(Qualifiers::PRECISE, modifiers.contains(Modifiers::PRECISE));
    qualifiers.set(
        Qualifiers::GLOBALLY_COHERENT,
        modifiers.contains(Modifiers::GLOBALLY_COHERENT),
    );
    qualifiers.set(
        Qualifiers::REORDER_COHERENT,
        modifiers.contains(Modifiers::REORDER_COHERENT),
    );
    qualifiers
}

pub struct Layouts<'a> {
    types: &'a Types,
    target: Target,
    /// That of a matrix without a declaration of its own.
    pub default_order: Order,
    structs: Table<StructId, OnceCell<Box<StructLayout>>>,
}

impl TypeLayout for Layouts<'_> {
    type Id = TypeId;
    type Numeric = Numeric;
    type Notes = Declared;

    #[inline(always)]
    fn form(&self, ty: TypeId) -> Form<'_> {
        match ty.as_numeric() {
            Some(numeric) => Form::Numeric(self.as_computed(numeric)),
            None => self.declared_form(ty),
        }
    }

    fn numeric_element(&self, ty: TypeId) -> TypeId {
        let Form::Numeric(Numeric { scalar, shape }) = self.form(ty) else {
            unreachable!("this type is not numeric")
        };
        match shape {
            Shape::Matrix(_, columns) => TypeId::vector(scalar, columns),
            Shape::Vector(_) | Shape::Scalar => TypeId::scalar(scalar),
        }
    }

    fn array_stride(&self, array: TypeId, kind: BufferKind, matrix: MatrixLayout) -> u32 {
        let Form::Array(element, _) = self.form(array) else {
            unreachable!("this is no array")
        };
        self.packer(kind).stride(element, matrix.order)
    }

    #[inline]
    fn vector_stride(
        &self,
        numeric: memory::Numeric,
        kind: BufferKind,
        matrix: MatrixLayout,
    ) -> u32 {
        self.packer(kind).vector_stride(numeric, matrix.order)
    }
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a Types, options: &Options) -> Self {
        let default_order = if options.row_major {
            Order::ByRows
        } else {
            Order::ByColumns
        };
        let structs = types.structs.values().map(|_| OnceCell::new()).collect();
        Self {
            types,
            target: options.target(),
            default_order,
            structs,
        }
    }

    fn declared_form(&self, ty: TypeId) -> Form<'_> {
        match self.types.get(ty) {
            Type::Numeric(numeric) => Form::Numeric(self.as_computed(numeric)),
            Type::Enum(id) => Form::Numeric(self.as_computed(Numeric {
                scalar: self.types.enums[id].underlying,
                shape: Shape::Scalar,
            })),
            Type::Array(element, len) => Form::Array(element, len),
            Type::Struct(id) => {
                Form::Struct(self.structs[id].get_or_init(|| Box::new(self.lay_out(id))))
            }
            Type::Object(object) => match object.kind {
                ObjectKind::InputPatch | ObjectKind::OutputPatch => {
                    Form::Array(object.element, object.count)
                }
                kind if kind.register_class().is_some() => Form::Opaque(ir::Type::Handle),
                ObjectKind::HitObject => Form::Opaque(ir::Type::Hit),
                // The number of a ray query or a stream.
                _ => Form::Opaque(ir::Type::I32),
            },
            Type::String | Type::Transient(_) => Form::Opaque(ir::Type::I32),
            Type::Void => Form::Void,
        }
    }

    /// The type that the target computes a `numeric` in.
    #[inline]
    pub fn as_computed(&self, numeric: Numeric) -> Numeric {
        if !self.target.relaxes_precision || !numeric.scalar.is_min_precision() {
            return numeric;
        }
        let scalar = number(numeric.scalar).pick(Scalar::Float, Scalar::Int, Scalar::Uint);
        Numeric { scalar, ..numeric }
    }

    #[inline]
    pub fn packer(&self, kind: BufferKind) -> Packer<'_, Self> {
        let packing = match kind {
            BufferKind::Raw => self.target.raw_packing,
            BufferKind::Constants => self.target.constant_packing,
        };
        Packer {
            types: self,
            kind,
            packing,
            default_order: self.default_order,
        }
    }

    /// In a structured or raw buffer.
    pub fn size(&self, ty: TypeId) -> u32 {
        self.packer(BufferKind::Raw).size(ty, self.default_order)
    }

    fn lay_out(&self, id: StructId) -> StructLayout {
        let mut layout = StructLayout::new();
        let mut words = BitFieldWords::default();
        for (index, field) in self.types[id].fields.iter().enumerate() {
            let mut bits = None;
            match field.bit_width {
                Some(width) => {
                    let (range, is_new_word) = words.add(self.size(field.ty) as u8 * 8, width);
                    bits = Some(range);
                    if !is_new_word {
                        layout
                            .fields
                            .push((layout.members.len().saturating_sub(1), bits));
                        continue;
                    }
                }
                None => words = BitFieldWords::default(),
            }
            layout.fields.push((layout.members.len(), bits));
            let modifiers = field.modifiers;
            let matrix = MatrixLayout {
                order: order(modifiers),
                stride: 0,
            };
            let declared = Declared {
                field: index,
                modifiers,
            };
            layout.push(
                self,
                field.ty,
                ByBuffer::default(),
                matrix,
                qualifiers(modifiers),
                declared,
            );
        }
        for kind in [BufferKind::Raw, BufferKind::Constants] {
            self.packer(kind).lay_out(&mut layout);
        }
        layout
    }
}

/// Packs a run of bit-fields. They share a word while they fit and their types have one size.
#[derive(Default)]
struct BitFieldWords {
    /// The bits in the word that the next field may join, or 0 if there is none.
    size: u8,
    taken: u8,
}

impl BitFieldWords {
    /// Gives the bits of a field whose type has `size` bits, and whether it starts a word.
    /// A field of no width only ends the word before it.
    fn add(&mut self, size: u8, width: u8) -> (BitRange, bool) {
        let joins = self.size == size && self.taken + width <= size;
        let shift = if joins { self.taken } else { 0 };
        self.size = if width == 0 { 0 } else { size };
        self.taken = shift + width;
        (BitRange { shift, width }, !joins && width > 0)
    }
}
