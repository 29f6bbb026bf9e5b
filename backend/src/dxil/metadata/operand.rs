//! Makes metadata nodes of plain values.

use midend::ir::Type;

use crate::bitcode::{FunctionId, MetadataId, Operands, Value};
use crate::dxil::types::Llvm;

/// Something that can be an operand of a node.
pub trait ToMetadata {
    fn make(self, llvm: &mut Llvm) -> Option<MetadataId>;
}

macro_rules! operands {
    ($($ty:ty => |$this:ident, $llvm:tt| $make:expr;)*) => {
        $(impl ToMetadata for $ty {
            fn make(self, $llvm: &mut Llvm) -> Option<MetadataId> {
                let $this = self;
                $make
            }
        })*
    };
}

operands! {
    Option<MetadataId> => |id, _| id;
    MetadataId => |id, _| Some(id);
    Value => |value, llvm| Some(llvm.meta_value(value));
    FunctionId => |function, llvm| Value::Function(function).make(llvm);
    bool => |value, llvm| llvm.bits(Type::I1, value.into()).make(llvm);
    u8 => |value, llvm| llvm.bits(Type::I8, value.into()).make(llvm);
    u32 => |value, llvm| Some(llvm.meta_u32(value));
    u64 => |value, llvm| llvm.bits(Type::I64, value).make(llvm);
    f32 => |value, llvm| llvm.bits(Type::F32, value.to_bits().into()).make(llvm);
    &'static str => |text, llvm| Some(llvm.meta_string(text));
    String => |text, llvm| Some(llvm.meta_string(text));
    &[u32] => |numbers, llvm| {
        let operands = numbers.iter().map(|&number| number.make(llvm)).collect();
        Some(llvm.meta_node(operands))
    };
    // An empty list is written as null.
    Operands => |list, llvm| (!list.is_empty()).then(|| llvm.meta_node(list));
}

/// A list of operands.
macro_rules! list {
    ($llvm:expr $(, $operand:expr)* $(,)?) => {
        crate::bitcode::Operands::from_slice(&[$({
            let operand = $operand;
            crate::dxil::metadata::ToMetadata::make(operand, $llvm)
        }),*])
    };
}

/// A node with these operands.
macro_rules! node {
    ($llvm:expr $(, $operand:expr)* $(,)?) => {{
        let operands = crate::dxil::metadata::list!($llvm $(, $operand)*);
        $llvm.meta_node(operands)
    }};
}

pub(in crate::dxil) use {list, node};
