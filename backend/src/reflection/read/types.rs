//! `dx.typeAnnotations`, which tell what LLVM's types leave out: names, signs, matrices, and the
//! offsets in constant buffers.

use midend::interface::Component;
use rustc_hash::FxHashMap;

use super::llvm_layout::{Sizes, deeper};
use super::metadata::{Operand, in_pairs};
use super::{Reader, Result};
use crate::bitcode::{self, TypeId};
use crate::dxil::keys::field as key;
use crate::reflection::{BitField, Field, Matrix, Number, Packing, Struct, Type};

pub struct Types<'r, 'm> {
    pub reader: &'r Reader<'m>,
    pub sizes: Sizes<'m>,
    /// For each struct, its size in a constant buffer and then a list for each field.
    annotations: FxHashMap<TypeId, Operand<'m>>,
}

/// Where a type stands.
#[derive(Clone, Copy)]
struct Context {
    packing: Packing,
    depth: u32,
}

impl Context {
    fn inner(self) -> Result<Self> {
        Ok(Self {
            depth: deeper(self.depth)?,
            ..self
        })
    }
}

impl<'r, 'm> Types<'r, 'm> {
    pub fn new(reader: &'r Reader<'m>) -> Result<Self> {
        let mut annotations = FxHashMap::default();
        for list in reader.named("dx.typeAnnotations") {
            if list.get(0).number::<u32>()? != key::OF_STRUCTS {
                continue;
            }
            for (instance, annotation) in in_pairs(list.items()?.skip(1)) {
                annotations.insert(reader.module.type_of(instance.value()?, &[]), annotation);
            }
        }
        Ok(Self {
            reader,
            sizes: Sizes::new(reader.module, reader.budget),
            annotations,
        })
    }

    /// The name of `ty`, if it is a struct.
    pub fn symbol(&self, ty: TypeId) -> &'m str {
        match &self.reader.module.types[ty] {
            bitcode::Type::Struct { name, .. } => name,
            _ => "",
        }
    }

    /// The fields of `ty`, if it is a struct.
    pub fn fields(&self, ty: TypeId) -> &'m [TypeId] {
        match &self.reader.module.types[ty] {
            bitcode::Type::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// The variables of the constant buffer whose type is `buffer`.
    pub fn constants(&self, buffer: TypeId) -> Result<Option<Struct>> {
        if !self.annotations.contains_key(&buffer) {
            return Ok(None);
        }
        let context = Context {
            packing: Packing::Rows,
            depth: 0,
        };
        self.structure(buffer, context).map(Some)
    }

    /// The element of the structured buffer whose type is `buffer`.
    pub fn element(&self, buffer: TypeId) -> Result<Option<Type>> {
        let (Some(annotation), Some(&element)) =
            (self.annotations.get(&buffer), self.fields(buffer).first())
        else {
            return Ok(None);
        };
        let context = Context {
            packing: Packing::Tight,
            depth: 0,
        };
        self.ty(element, annotation.get(1), context).map(Some)
    }

    fn structure(&self, ty: TypeId, context: Context) -> Result<Struct> {
        let symbol = self.symbol(ty);
        let mut structure = Struct {
            name: self.reader.budget.copy(source_name(symbol))?,
            symbol: self.reader.budget.copy(symbol)?,
            fields: Vec::new(),
            size: 0,
        };
        if context.packing == Packing::Tight {
            structure.size = self.sizes.of(ty)?.size;
        }
        // A struct that holds no data has a byte in LLVM, and a size of 0 or no annotation at all.
        let Some(&annotation) = self.annotations.get(&ty) else {
            return Ok(structure);
        };
        let size_in_rows = annotation.get(0).number()?;
        if size_in_rows == 0 {
            return Ok(structure);
        }
        if context.packing == Packing::Rows {
            structure.size = size_in_rows;
        }

        let fields = self.fields(ty);
        let tight_offsets = self.sizes.offsets(fields)?;
        let annotations = annotation.items()?.skip(1);
        for ((&field, tight_offset), annotation) in
            fields.iter().zip(tight_offsets).zip(annotations)
        {
            if self.is_resource(field, annotation)? {
                continue;
            }
            let offset = match context.packing {
                Packing::Rows => annotation.number_for(key::OFFSET)?,
                Packing::Tight | Packing::Stride(_) => tight_offset,
            };
            let field = self.field(field, annotation, offset, context)?;
            structure.fields.push(field);
        }
        Ok(structure)
    }

    fn is_resource(&self, mut ty: TypeId, annotation: Operand) -> Result<bool> {
        let mut depth = 0;
        while let bitcode::Type::Array { element, .. } = self.reader.module.types[ty] {
            depth = deeper(depth)?;
            ty = element;
        }
        Ok(annotation.property(key::RESOURCE)?.is_some() || names_a_resource(self.symbol(ty)))
    }

    fn field(&self, ty: TypeId, annotation: Operand, offset: u32, at: Context) -> Result<Field> {
        self.reader.budget.spend(size_of::<Field>())?;
        let mut bit_fields = Vec::new();
        if let Some(list) = annotation.property(key::BIT_FIELDS)? {
            for bits in list.items()? {
                bit_fields.push(BitField {
                    name: name(bits)?,
                    width: bits.number_for(key::WIDTH)?,
                    is_signed: self
                        .number(ty, bits)
                        .is_ok_and(|number| number.component.is_signed()),
                });
            }
        }
        let is_used = annotation.number_for::<u64>(key::USED)? != 0;
        Ok(Field {
            name: name(annotation)?,
            offset,
            ty: self.ty(ty, annotation, at.inner()?)?,
            is_used: self.reader.records_use.then_some(is_used),
            bit_fields,
        })
    }

    /// `annotation` describes what is left of `ty` without the dimensions of its array.
    fn ty(&self, ty: TypeId, annotation: Operand, context: Context) -> Result<Type> {
        self.reader.budget.spend(size_of::<Type>())?;
        let llvm = &self.reader.module.types[ty];
        let shaped = self.shaped(ty, annotation, context.packing)?;
        if let bitcode::Type::Array { element, len } = *llvm
            && !shaped
                .as_ref()
                .is_some_and(|shaped| self.spells(ty, shaped))
        {
            let element = self.ty(element, annotation, context.inner()?)?;
            return Ok(Type::Array {
                element: Box::new(element),
                len,
                packing: context.packing,
            });
        }
        Ok(match (shaped, llvm) {
            (Some(shaped), _) => shaped,
            (None, bitcode::Type::Struct { .. }) => Type::Struct(self.structure(ty, context)?),
            (None, &bitcode::Type::Vector { len, .. }) => Type::Vector {
                number: self.number(ty, annotation)?,
                len,
            },
            (None, _) => Type::Scalar(self.number(ty, annotation)?),
        })
    }

    /// The matrix or the vector that `annotation` describes.
    fn shaped(&self, ty: TypeId, annotation: Operand, packing: Packing) -> Result<Option<Type>> {
        if let Some(matrix) = annotation.property(key::MATRIX)? {
            return Ok(Some(Type::Matrix(Matrix {
                number: self.number(ty, annotation)?,
                rows: matrix.get(0).number()?,
                columns: matrix.get(1).number()?,
                row_major: matrix.get(2).number::<u32>()? == key::ROW_MAJOR,
                packing,
            })));
        }
        Ok(match annotation.number_for(key::VECTOR_SIZE)? {
            0 => None,
            len => Some(Type::Vector {
                number: self.number(ty, annotation)?,
                len,
            }),
        })
    }

    /// Whether `array` is just how LLVM writes `shaped`. A vector may be an array of its scalars,
    /// and a matrix one of its scalars or of its vectors.
    fn spells(&self, array: TypeId, shaped: &Type) -> bool {
        let (scalars, most_levels) = match *shaped {
            Type::Vector { len, .. } => (len, 1),
            Type::Matrix(matrix) => {
                let scalars = u32::from(matrix.rows) * u32::from(matrix.columns);
                (scalars, matrix.vectors().min(2))
            }
            Type::Scalar(_) | Type::Array { .. } | Type::Struct(_) => return false,
        };
        let mut ty = array;
        let mut count = 1u32;
        for _ in 0..=most_levels {
            match self.reader.module.types[ty] {
                bitcode::Type::Array { element, len } | bitcode::Type::Vector { element, len } => {
                    count = count.saturating_mul(len);
                    ty = element;
                }
                bitcode::Type::Struct { .. } => return false,
                _ => return count == scalars,
            }
        }
        false
    }

    fn number(&self, ty: TypeId, annotation: Operand) -> Result<Number> {
        if let Some(component) = annotation.case_for(key::COMPONENT)? {
            return Ok(self.reader.number(component));
        }
        let scalar = self.sizes.of(ty)?.first.unwrap_or(ty);
        Ok(self.reader.number(match self.reader.module.types[scalar] {
            bitcode::Type::Half => Component::F16,
            bitcode::Type::Float => Component::F32,
            bitcode::Type::Double => Component::F64,
            bitcode::Type::Int(16) => Component::I16,
            bitcode::Type::Int(64) => Component::I64,
            _ => Component::I32,
        }))
    }
}

fn name(annotation: Operand) -> Result<String> {
    let name = annotation.property(key::NAME)?;
    name.map_or(Ok(String::new()), Operand::text)
}

/// The name of a struct in LLVM, without what compilers put before it.
pub fn bare_name(mut symbol: &str) -> &str {
    for prefix in ["dx.alignment.legacy.", "hostlayout.", "struct.", "class."] {
        symbol = symbol.strip_prefix(prefix).unwrap_or(symbol);
    }
    symbol
}

/// Also without the number that LLVM tells namesakes apart by.
fn source_name(symbol: &str) -> &str {
    let name = bare_name(symbol);
    let unnumbered = match name.rsplit_once('.') {
        Some((stem, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => stem,
        _ => name,
    };
    if unnumbered == "anon" { "" } else { unnumbered }
}

/// Before version 1.7, nothing but its name tells that a struct is one of HLSL's resources.
fn names_a_resource(symbol: &str) -> bool {
    let class = bare_name(symbol).split('<').next().unwrap_or_default();
    let shape = ["RW", "RasterizerOrdered", "Append", "Consume", "Feedback"]
        .iter()
        .find_map(|prefix| class.strip_prefix(prefix))
        .unwrap_or(class);
    RESOURCE_SHAPES.contains(&shape)
}

const RESOURCE_SHAPES: &[&str] = &[
    "Buffer",
    "ByteAddressBuffer",
    "ConstantBuffer",
    "RaytracingAccelerationStructure",
    "SamplerComparisonState",
    "SamplerState",
    "StructuredBuffer",
    "Texture1D",
    "Texture1DArray",
    "Texture2D",
    "Texture2DArray",
    "Texture2DMS",
    "Texture2DMSArray",
    "Texture3D",
    "TextureBuffer",
    "TextureCube",
    "TextureCubeArray",
];
