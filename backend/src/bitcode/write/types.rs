//! The block of types.

use super::{Writer, foreign, id};
use crate::bitcode::code::{self, block};
use crate::bitcode::stream::Stream;
use crate::bitcode::{Type, TypeId};

impl Writer<'_> {
    pub(super) fn types(&mut self) {
        let out = &mut self.out;
        out.enter(block::TYPES);
        let struct_name = out.abbreviate_text(code::ty::STRUCT_NAME);
        // Nothing refers to these by number.
        let has_branches = self.module.bodies().any(|body| body.blocks > 1);
        let mut unnumbered = smallvec::SmallVec::<[u32; 2]>::new();
        let lacks = |wanted| !self.module.types.iter().any(|ty| *ty == wanted);
        if lacks(Type::Metadata) {
            unnumbered.push(code::ty::METADATA);
        }
        if has_branches && lacks(Type::Label) {
            unnumbered.push(code::ty::LABEL);
        }
        out.record(
            code::ty::COUNT,
            &[(self.module.types.len() + unnumbered.len()) as u32],
        );
        // The leading 0 says that a struct is not packed, or a function not variadic.
        let list = |out: &mut Stream, code, first: Option<TypeId>, rest: &[TypeId]| {
            out.begin(code, 1 + first.iter().len() + rest.len());
            out.field(0u32);
            for &ty in first.iter().chain(rest) {
                out.field(id(ty));
            }
        };
        for ty in self.module.types.iter() {
            match ty {
                Type::Void => out.begin(code::ty::VOID, 0),
                Type::Half => out.begin(code::ty::HALF, 0),
                Type::Float => out.begin(code::ty::FLOAT, 0),
                Type::Double => out.begin(code::ty::DOUBLE, 0),
                Type::Label => out.begin(code::ty::LABEL, 0),
                Type::Metadata => out.begin(code::ty::METADATA, 0),
                Type::Opaque { .. } | Type::Struct { packed: true, .. } => foreign(ty),
                Type::Int(bits) => out.record(code::ty::INT, &[*bits]),
                Type::Pointer { to, space } => out.record(code::ty::POINTER, &[id(*to), *space]),
                Type::Array { element, len } => out.record(code::ty::ARRAY, &[*len, id(*element)]),
                Type::Vector { element, len } => {
                    out.record(code::ty::VECTOR, &[*len, id(*element)])
                }
                Type::Struct { name, fields, .. } if name.is_empty() => {
                    list(out, code::ty::LITERAL_STRUCT, None, fields)
                }
                Type::Struct { name, fields, .. } => {
                    out.text(struct_name, None, name.as_bytes());
                    list(out, code::ty::NAMED_STRUCT, None, fields);
                }
                Type::Function { result, parameters } => {
                    list(out, code::ty::FUNCTION, Some(*result), parameters)
                }
            }
        }
        for code in unnumbered {
            out.begin(code, 0);
        }
        out.end();
    }
}
