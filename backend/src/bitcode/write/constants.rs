//! The blocks of constants.

use super::{Writer, foreign, id, signed};
use crate::bitcode::code::{self, block};
use crate::bitcode::{Constant, Type, sign_extend};

impl Writer<'_> {
    /// Writes the constants that were numbered last: the module's, or a function's.
    pub(super) fn constants(&mut self) {
        let module = self.module;
        if self.numbering.latest().is_empty() {
            return;
        }
        self.out.enter(block::CONSTANTS);
        let mut current = None;
        for &constant in self.numbering.latest() {
            let (ty, constant) = &module.constants[constant];
            if current.replace(*ty) != Some(*ty) {
                self.out.record(code::constant::SET_TYPE, &[id(*ty)]);
            }
            let type_of = |value| module.type_of(value, &[]);
            match constant {
                Constant::Undef => self.out.begin(code::constant::UNDEF, 0),
                Constant::Null => self.out.begin(code::constant::NULL, 0),
                _ if module.is_zero(constant) => self.out.begin(code::constant::NULL, 0),
                Constant::Number(bits) => match module.types[*ty] {
                    Type::Int(width) => self.out.record(
                        code::constant::INTEGER,
                        &[signed(sign_extend(*bits, width))],
                    ),
                    _ => self.out.record(code::constant::REAL, &[*bits]),
                },
                Constant::Data(numbers) => self.out.record(code::constant::DATA, numbers),
                Constant::Aggregate(members) => {
                    self.out.begin(code::constant::AGGREGATE, members.len());
                    for &member in members {
                        self.out.field(self.numbering.number(member));
                    }
                }
                Constant::Cast { operator, value } => {
                    let fields = [
                        operator.code.into(),
                        id(type_of(*value)),
                        self.numbering.number(*value),
                    ];
                    self.out.record(code::constant::CAST, &fields);
                }
                Constant::Address {
                    in_bounds: false, ..
                }
                | Constant::Binary { .. }
                | Constant::Compare { .. }
                | Constant::Select(_)
                | Constant::ExtractElement(_) => foreign(constant),
                Constant::Address {
                    operands,
                    in_bounds: true,
                } => {
                    self.out
                        .begin(code::constant::IN_BOUNDS_ADDRESS, 1 + 2 * operands.len());
                    self.out.field(id(module.pointee(type_of(operands[0])).0));
                    for &operand in operands {
                        self.out.field(id(type_of(operand)));
                        self.out.field(self.numbering.number(operand));
                    }
                }
            }
        }
        self.out.end();
    }
}
