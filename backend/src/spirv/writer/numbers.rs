//! Numeric types, their constants, and short ways to compute with them.
//!
//! The IR's integers have no sign, and are unsigned here. Only what the application sees may be
//! signed, and is cast on its way in and out.

use midend::ir::{ByType, Const, Type};
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op as Spv};
use rustc_hash::FxHashMap;

use super::{Id, Words, Writer};

/// A scalar type of SPIR-V's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub ty: Type,
    pub is_signed: bool,
}

pub const UINT: Scalar = Scalar::plain(Type::I32);

impl Scalar {
    /// The type of the IR's values of `ty`.
    pub const fn plain(ty: Type) -> Self {
        Self {
            ty,
            is_signed: false,
        }
    }
}

/// What has been declared so far. A type is 0 until then.
#[derive(Default)]
pub struct Numbers {
    plain_types: ByType<Id>,
    constants: FxHashMap<Const, Id>,
}

impl Writer<'_> {
    /// The type of the IR's values of `ty`.
    #[inline]
    pub fn value_type(&mut self, ty: Type) -> Id {
        if self.numbers.plain_types[ty] == 0 {
            self.numbers.plain_types[ty] = self.declare_scalar(Scalar::plain(ty));
        }
        self.numbers.plain_types[ty]
    }

    fn declare_scalar(&mut self, Scalar { ty, is_signed }: Scalar) -> Id {
        match ty {
            // Only the index of a component or a vertex has this type, and it needs no feature as a
            // word.
            Type::I8 => return self.value_type(Type::I32),
            Type::I16 => self.require(Capability::Int16),
            Type::I64 => self.require(Capability::Int64),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            Type::Void | Type::I1 | Type::I32 | Type::F32 => {}
            Type::Ptr | Type::Handle | Type::Hit => {
                self.refuse("SPIR-V cannot choose among resources or records at run time");
            }
        }
        match ty {
            Type::Void | Type::Ptr | Type::Handle | Type::Hit => self.ty(Spv::TypeVoid, &[]),
            Type::I1 => self.ty(Spv::TypeBool, &[]),
            _ if ty.is_float() => self.ty(Spv::TypeFloat, &[ty.bits()]),
            _ => self.ty(Spv::TypeInt, &[ty.bits(), is_signed.into()]),
        }
    }

    /// A vector, or for a `len` of 1 the scalar.
    pub fn vector_type(&mut self, scalar: Scalar, len: usize) -> Id {
        let scalar = if scalar.is_signed {
            self.declare_scalar(scalar)
        } else {
            self.value_type(scalar.ty)
        };
        match len {
            1 => scalar,
            _ => self.ty(Spv::TypeVector, &[scalar, len as u32]),
        }
    }

    pub fn scalar_type(&mut self, scalar: Scalar) -> Id {
        self.vector_type(scalar, 1)
    }

    pub fn constant(&mut self, mut constant: Const) -> Id {
        if constant.ty == Type::I8 {
            constant.ty = Type::I32;
        }
        if let Some(&known) = self.numbers.constants.get(&constant) {
            return known;
        }
        let ops = [Spv::ConstantFalse, Spv::ConstantTrue, Spv::Constant];
        let id = self.new_constant(ops, Scalar::plain(constant.ty), constant.bits);
        self.numbers.constants.insert(constant, id);
        id
    }

    /// A constant that the application may replace.
    pub fn spec_constant(&mut self, scalar: Scalar, default: u64) -> Id {
        self.new_constant(
            [
                Spv::SpecConstantFalse,
                Spv::SpecConstantTrue,
                Spv::SpecConstant,
            ],
            scalar,
            default,
        )
    }

    fn new_constant(&mut self, [no, yes, number]: [Spv; 3], scalar: Scalar, mut bits: u64) -> Id {
        if scalar.is_signed {
            bits = Const::new(scalar.ty, bits).signed().cast_unsigned();
        }
        let head = [self.scalar_type(scalar), self.new_id()];
        let words = [bits as u32, (bits >> 32) as u32];
        let (op, operands) = match scalar.ty.bits() {
            1 if bits == 0 => (no, &[][..]),
            1 => (yes, &[][..]),
            64 => (number, &words[..]),
            _ => (number, &words[..1]),
        };
        self.declarations.push_parts(op, &head, operands);
        head[1]
    }

    /// A vector of signed words, or the only one.
    pub fn signed_constant(&mut self, components: &[i32]) -> Id {
        let scalar = Scalar {
            ty: Type::I32,
            is_signed: true,
        };
        let ty = self.vector_type(scalar, components.len());
        if let &[only] = components {
            return self.constant_of(Spv::Constant, ty, &[only.cast_unsigned()]);
        }
        let components: Words = components
            .iter()
            .map(|&one| self.signed_constant(&[one]))
            .collect();
        self.constant_of(Spv::ConstantComposite, ty, &components)
    }

    /// The constant of type `ty` with the low bits of `bits`.
    pub fn int(&mut self, ty: Type, bits: u64) -> Id {
        self.constant(Const::new(ty, bits))
    }

    pub fn uint(&mut self, value: u32) -> Id {
        self.int(Type::I32, value.into())
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Id {
        self.constant(Const::float(ty, value))
    }

    pub fn undefined(&mut self, ty: Type) -> Id {
        let ty = self.value_type(ty);
        self.constant_of(Spv::Undef, ty, &[])
    }

    /// An op whose result is a scalar.
    #[inline]
    pub fn compute(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Id {
        let ty = self.value_type(ty);
        self.op(op, ty, operands)
    }

    /// An op on an integer and a constant, both of the result's type.
    pub fn with_constant(&mut self, op: Spv, ty: Type, value: Id, bits: u64) -> Id {
        let constant = self.int(ty, bits);
        self.compute(op, ty, &[value, constant])
    }

    /// Compares an integer of type `ty` with a constant.
    pub fn compare(&mut self, op: Spv, ty: Type, value: Id, bits: u64) -> Id {
        let constant = self.int(ty, bits);
        self.compute(op, Type::I1, &[value, constant])
    }

    pub fn select(&mut self, ty: Type, condition: Id, yes: Id, no: Id) -> Id {
        self.compute(Spv::Select, ty, &[condition, yes, no])
    }

    /// A function of `GLSL.std.450` whose result is a scalar.
    pub fn glsl(&mut self, function: Glsl, ty: Type, operands: &[Id]) -> Id {
        let ty = self.value_type(ty);
        self.glsl_as(function, ty, operands)
    }

    pub fn glsl_as(&mut self, function: Glsl, ty: Id, operands: &[Id]) -> Id {
        let set = match self.glsl {
            Some(set) => set,
            None => self.new_id(),
        };
        self.glsl = Some(set);
        let id = self.new_id();
        self.code
            .push_parts(Spv::ExtInst, &[ty, id, set, function as u32], operands);
        id
    }

    /// A vector of values of type `ty`, or the only one.
    pub fn vector(&mut self, ty: Type, components: &[Id]) -> Id {
        if let &[only] = components {
            return only;
        }
        let ty = self.vector_type(Scalar::plain(ty), components.len());
        self.op(Spv::CompositeConstruct, ty, components)
    }

    /// One of the `len` components of a vector of `ty`. A scalar is its own component.
    pub fn component(&mut self, ty: Type, vector: Id, len: usize, index: usize) -> Id {
        match len {
            1 => vector,
            _ => self.compute(Spv::CompositeExtract, ty, &[vector, index as u32]),
        }
    }

    /// Converts `len` scalars between the type that the application sees and the IR's, either way.
    pub fn convert(&mut self, mut value: Id, from: Scalar, to: Scalar, len: usize) -> Id {
        if from == to {
            return value;
        }
        let result = self.vector_type(to, len);
        if to.ty == Type::I1 {
            let source = self.vector_type(from, len);
            let zero = self.constant_of(Spv::ConstantNull, source, &[]);
            return self.op(Spv::INotEqual, result, &[value, zero]);
        }
        if from.ty == Type::I1 {
            let plain = self.vector_type(Scalar::plain(to.ty), len);
            let one = self.int(to.ty, 1);
            let ones = match len {
                1 => one,
                _ => self.constant_of(Spv::ConstantComposite, plain, &[one; 4][..len]),
            };
            let zeros = self.constant_of(Spv::ConstantNull, plain, &[]);
            value = self.op(Spv::Select, plain, &[value, ones, zeros]);
            return self.convert(value, Scalar::plain(to.ty), to, len);
        }
        let op = if from.ty.bits() == to.ty.bits() {
            Spv::Bitcast
        } else if to.ty.is_float() {
            Spv::FConvert
        } else if from.is_signed || to.is_signed {
            Spv::SConvert
        } else {
            Spv::UConvert
        };
        self.op(op, result, &[value])
    }
}
