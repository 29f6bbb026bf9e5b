//! The block of types, and what the types of results are worked out with.

use midend::entity::Entity;

use super::{MAX_DEPTH, ReadError, Reader, Record, Result};
use crate::bitcode::code::ty::*;
use crate::bitcode::{Type, TypeId, Types};

impl Reader<'_> {
    /// A type may only be made of earlier ones, since no HLSL type holds a pointer to itself.
    pub(super) fn type_table(&mut self) -> Result {
        let mut record = Record::default();
        let mut name = String::new();
        while self.stream.next_record(&mut record)? {
            match record.code {
                COUNT => {}
                STRUCT_NAME => name = record.take_text(),
                _ => {
                    let ty = self.type_record(&mut record, &mut name)?;
                    let id = self.intern_type(ty)?;
                    self.types.push(id);
                }
            }
        }
        Ok(())
    }

    /// Takes `name` if the type is one that has a name.
    fn type_record(&self, record: &mut Record, name: &mut String) -> Result<Type> {
        // In the model, only its name tells a struct from an equal one.
        let mut take_name = || match std::mem::take(name) {
            name if name.is_empty() => format!("unnamed.{}", self.types.len()).into(),
            name => name.into(),
        };
        Ok(match record.code {
            VOID => Type::Void,
            HALF => Type::Half,
            FLOAT => Type::Float,
            DOUBLE => Type::Double,
            LABEL => Type::Label,
            METADATA => Type::Metadata,
            INT => match record.take()? {
                0 => return Err(ReadError::Damaged("an integer has no bits")),
                bits => Type::Int(bits),
            },
            POINTER => Type::Pointer {
                to: self.take_type(record)?,
                space: record.take_or_zero()?,
            },
            ARRAY => Type::Array {
                len: record.take()?,
                element: self.take_type(record)?,
            },
            VECTOR => Type::Vector {
                len: record.take()?,
                element: self.take_type(record)?,
            },
            OPAQUE => Type::Opaque { name: take_name() },
            LITERAL_STRUCT => Type::Struct {
                name: "".into(),
                packed: record.take_flag()?,
                fields: self.take_types(record)?,
            },
            NAMED_STRUCT => Type::Struct {
                name: take_name(),
                packed: record.take_flag()?,
                fields: self.take_types(record)?,
            },
            FUNCTION => {
                if record.take_flag()? {
                    return Err(ReadError::Unsupported("a variadic function"));
                }
                Type::Function {
                    result: self.take_type(record)?,
                    parameters: self.take_types(record)?,
                }
            }
            _ => return Err(ReadError::Unsupported("a kind of type")),
        })
    }

    fn take_types(&self, record: &mut Record) -> Result<Types> {
        (0..record.remaining())
            .map(|_| self.take_type(record))
            .collect()
    }

    pub(super) fn intern_type(&mut self, ty: Type) -> Result<TypeId> {
        self.type_depths.resize(self.module.types.len(), 1);
        let deepest = ty.parts().map(|part| self.type_depths[part.index()]).max();
        let depth = 1 + deepest.unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(ReadError::TooDeep);
        }
        let id = self.module.ty(ty);
        self.type_depths.resize(self.module.types.len(), depth);
        Ok(id)
    }

    pub(super) fn pointer(&mut self, to: TypeId, space: u32) -> Result<TypeId> {
        self.intern_type(Type::Pointer { to, space })
    }

    /// What `pointer` points to, and in which address space.
    pub(super) fn pointee(&self, pointer: TypeId) -> Result<(TypeId, u32)> {
        match self.module.types[pointer] {
            Type::Pointer { to, space } => Ok((to, space)),
            _ => Err(ReadError::Damaged("an address is not a pointer")),
        }
    }

    /// `index` is `None` if it is not a constant.
    pub(super) fn member(&self, aggregate: TypeId, index: Option<u64>) -> Result<TypeId> {
        let member = match &self.module.types[aggregate] {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
            Type::Struct { fields, .. } => index.and_then(|index| fields.get(index as usize)),
            _ => None,
        };
        let member = member.copied();
        member.ok_or(ReadError::Damaged("an index selects no member"))
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    pub(super) fn shaped_like(&mut self, shape: TypeId, scalar: TypeId) -> Result<TypeId> {
        match self.module.types[shape] {
            Type::Vector { len, .. } => self.intern_type(Type::Vector {
                element: scalar,
                len,
            }),
            _ => Ok(scalar),
        }
    }

    /// Whether `ty` is a float or a vector of them.
    pub(super) fn holds_floats(&self, ty: TypeId) -> bool {
        let scalar = match self.module.types[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        };
        matches!(
            self.module.types[scalar],
            Type::Half | Type::Float | Type::Double
        )
    }
}
