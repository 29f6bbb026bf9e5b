//! What each of the IR's ops is in DXIL: an instruction of LLVM's, or a call of an operation.

mod table;

use midend::ir::{Op, Type};

pub use self::table::*;
use super::flags::Flags;
use super::stages::Stages;
use crate::bitcode::{Attribute, Operator};

/// How an op is written.
#[derive(Clone, Copy)]
pub enum Encoding {
    Binary(Operator),
    Compare(Operator),
    Cast(Operator),
    Select,
    /// Nothing by itself: a pointer is worked out where it is used.
    Address,
    /// A load, a store or an atomic instruction.
    Memory,
    /// A call of a function of the module.
    Function,
    /// A call of an operation.
    Call(&'static Operation),
    /// The passes remove it, or DXIL has no such thing.
    Unsupported,
}

bitflags::bitflags! {
    /// The types that an operation comes in. Empty if its name has no suffix.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Overloads: u8 {
        const I1 = 1;
        const I16 = 1 << 1;
        const I32 = 1 << 2;
        const I64 = 1 << 3;
        const F16 = 1 << 4;
        const F32 = 1 << 5;
        const F64 = 1 << 6;
        /// Any struct.
        const RECORD = 1 << 7;
    }
}

impl Overloads {
    fn of(ty: Type) -> Option<Self> {
        Some(match ty {
            Type::I1 => Self::I1,
            Type::I16 => Self::I16,
            Type::I32 => Self::I32,
            Type::I64 => Self::I64,
            Type::F16 => Self::F16,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            Type::Void | Type::I8 | Type::Ptr | Type::Handle | Type::Hit => return None,
        })
    }
}

/// One DXIL operation: a call of `dx.op.<class>.<overload>` with `code` as its first argument.
pub struct Operation {
    /// What HLSL calls it, for messages.
    pub source_name: &'static str,
    pub code: u32,
    pub class: &'static str,
    pub overloads: Overloads,
    pub attribute: Option<Attribute>,
    /// The `i8` arguments that follow the operands: which variant it is, then whether unsigned.
    pub variant: &'static [u8],
    /// The `x` of the first shader model 6.x that has it.
    pub model: u8,
    /// Whether DXC's linker can rewrite it for older models, so that a library need not ask for
    /// `model`.
    pub is_linked_down: bool,
    pub stages: Stages,
    pub flags: Flags,
}

impl Operation {
    /// The operation for `op`, which has one.
    pub fn of(op: Op) -> &'static Self {
        match encoding(op) {
            Encoding::Call(operation) => operation,
            _ => panic!("{op:?} is not an operation"),
        }
    }

    /// Whether it has an overload for an instruction whose own is `ty`.
    pub fn accepts(&self, ty: Type) -> bool {
        ty == Type::Void || Overloads::of(ty).is_some_and(|ty| self.overloads.contains(ty))
    }

    /// Whether model 6.9 also has it for vectors, by appendix 1 of the proposal "DXIL Vectors".
    pub fn is_elementwise(&self) -> bool {
        matches!(self.code, 6..=40 | 46..=49 | 83..=86 | 115 | 117..=123 | 166)
    }

    /// The scalar in its name, for an instruction whose overload is `ty`. `Void` if there is none.
    pub fn overload(&self, ty: Type) -> Type {
        match (self.overloads, ty) {
            (Overloads::I1, Type::Void) => Type::I1,
            (Overloads::I32, Type::Void) => Type::I32,
            (Overloads::F32, Type::Void) => Type::F32,
            (Overloads::F64, Type::Void) => Type::F64,
            _ => ty,
        }
    }
}

/// The op and the overload that carry out an access of `ty` to a resource in `model`.
///
/// 64-bit values travel as pairs of words, but for raw buffers from model 6.3 on. Before 6.2, raw
/// buffers share the operations of typed ones.
pub fn encoded_access(op: Op, ty: Type, model: u8) -> (Op, Type) {
    let in_words = if ty.bits() == 64 { Type::I32 } else { ty };
    match op {
        Op::RawLoad if model < 2 => (Op::BufferLoad, in_words),
        Op::RawStore if model < 2 => (Op::BufferStore, in_words),
        Op::RawLoad | Op::RawStore if model < 3 => (op, in_words),
        Op::BufferLoad
        | Op::BufferStore
        | Op::TextureLoad
        | Op::TextureStore
        | Op::TextureStoreSample => (op, in_words),
        _ => (op, ty),
    }
}

/// An operation that may write memory.
const fn writes(code: u32, class: &'static str, overloads: Overloads) -> Operation {
    Operation {
        source_name: "",
        code,
        class,
        overloads,
        attribute: None,
        variant: &[],
        model: 0,
        is_linked_down: false,
        stages: Stages::all(),
        flags: Flags::empty(),
    }
}

const fn pure(code: u32, class: &'static str, overloads: Overloads) -> Operation {
    writes(code, class, overloads).with(Attribute::READ_NONE)
}

const fn reads(code: u32, class: &'static str, overloads: Overloads) -> Operation {
    writes(code, class, overloads).with(Attribute::READ_ONLY)
}

const fn wave(code: u32, class: &'static str, overloads: Overloads) -> Operation {
    writes(code, class, overloads).needs(Flags::WAVE_OPS)
}

// What a row of the table can add.
impl Operation {
    const fn named(self, source_name: &'static str) -> Self {
        Self {
            source_name,
            ..self
        }
    }

    const fn with(self, attribute: Attribute) -> Self {
        Self {
            attribute: Some(attribute),
            ..self
        }
    }

    const fn variant(self, variant: &'static [u8]) -> Self {
        Self { variant, ..self }
    }

    const fn since(self, model: u8) -> Self {
        Self { model, ..self }
    }

    const fn linked_down(self) -> Self {
        Self {
            is_linked_down: true,
            ..self
        }
    }

    const fn only(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    const fn needs(self, flags: Flags) -> Self {
        Self {
            flags: self.flags.union(flags),
            ..self
        }
    }

    const fn derivative(self) -> Self {
        self.only(Stages::QUADS).needs(Flags::DERIVATIVES)
    }
}

#[cfg(test)]
mod tests {
    use midend::ir::OpClass;

    use super::*;

    /// A row cannot say `Unsupported` by mistake, or take a type that its operation does not name.
    #[test]
    fn each_op_that_reaches_the_back_end_has_an_encoding() {
        for op in Op::examples() {
            let info = op.info();
            let is_removed = info.class == OpClass::Control
                || matches!(op, Op::Precise | Op::NonUniform | Op::Reinterpolate(_));
            assert_eq!(
                matches!(encoding(op), Encoding::Unsupported),
                is_removed || op.is_for_vulkan(),
                "{op:?}"
            );
            if let Encoding::Call(operation) = encoding(op) {
                let has_overload = info.overload_operand.is_some()
                    || info.results.iter().any(|result| result.is_overload());
                let is_scalar =
                    !operation.overloads.is_empty() && operation.overloads != Overloads::RECORD;
                let is_implied = operation.overload(Type::Void) != Type::Void;
                assert_eq!(is_scalar, has_overload || is_implied, "{op:?}");
            }
        }
    }
}
