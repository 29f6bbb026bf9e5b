//! Types as debuggers see them, under the names that DXC gives them.

use midend::debug::{self, Axis, DebugType, DebugTypeId, Encoding, Member, Slot, VariableId};
use midend::source::Span;

use crate::hlsl::lower::Lowering;
use crate::hlsl::lower::layout::Form;
use crate::hlsl::types::{Class, Numeric, Scalar, Shape, StructId, Type, TypeId};
use crate::memory::{self, TypeLayout};

/// The name that C++ has for a scalar, where HLSL's is only a `typedef`.
fn name_in_cpp(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::Uint => "unsigned int",
        Scalar::Int16 => "short",
        Scalar::Uint16 => "unsigned short",
        Scalar::Int64 => "long long",
        Scalar::Uint64 => "unsigned long long",
        _ => return None,
    })
}

impl Lowering<'_> {
    fn bits_of(&self, ty: TypeId) -> u32 {
        self.layouts.size(ty).saturating_mul(8)
    }

    pub(super) fn debug_type(&mut self, ty: TypeId) -> DebugTypeId {
        if let Some(&known) = self.noted.types.get(&ty) {
            return known;
        }
        let mut name = self.program.types.name(ty);
        let form = match (self.program.types.get(ty), self.layouts.form(ty)) {
            (Type::Struct(id), _) => {
                debug::Form::Struct(self.program.types[id].span, self.debug_members(ty, id))
            }
            (Type::Enum(_), Form::Numeric(numeric)) => {
                debug::Form::Alias(self.debug_type(TypeId::scalar(numeric.scalar)))
            }
            (_, Form::Numeric(numeric)) => self.numeric_form(numeric, self.bits_of(ty)),
            (_, Form::Array(element, len)) => {
                name.clear();
                debug::Form::Array(self.debug_type(element), len)
            }
            (_, Form::Struct(_) | Form::Opaque(_) | Form::Void) => {
                debug::Form::Struct(Span::NONE, Vec::new())
            }
        };
        let id = self.add_type(name, self.bits_of(ty), form);
        self.noted.types.insert(ty, id);
        id
    }

    fn add_type(&mut self, name: String, bits: u32, form: debug::Form) -> DebugTypeId {
        let types = &mut self.module.interface.debug.types;
        let align = match form {
            debug::Form::Scalar { .. } => bits,
            debug::Form::Alias(part)
            | debug::Form::Vector(part, _)
            | debug::Form::Matrix(part, ..)
            | debug::Form::Array(part, _) => types[part].align,
            debug::Form::Struct(_, ref members) => {
                let aligns = members.iter().map(|member| types[member.ty].align);
                aligns.max().unwrap_or(8)
            }
        };
        types.push(DebugType {
            name,
            bits,
            align,
            form,
        })
    }

    fn numeric_form(&mut self, Numeric { scalar, shape }: Numeric, bits: u32) -> debug::Form {
        let form = debug::Form::Scalar {
            encoding: match scalar.class() {
                Class::Bool => Encoding::Bool,
                Class::Signed => Encoding::Signed,
                Class::Unsigned => Encoding::Unsigned,
                Class::Float => Encoding::Float,
            },
            width: scalar.bits(),
        };
        if shape == Shape::Scalar && name_in_cpp(scalar).is_none() {
            return form;
        }
        let name = name_in_cpp(scalar).unwrap_or(scalar.name());
        let element = self.add_type(name.to_owned(), self.bits_of(TypeId::scalar(scalar)), form);
        let (rows, columns) = shape.extent();
        debug::Form::Alias(match shape {
            Shape::Scalar => element,
            Shape::Vector(_) => self.add_type(
                format!("vector<{name}, {columns}>"),
                bits,
                debug::Form::Vector(element, columns.into()),
            ),
            Shape::Matrix(..) => self.add_type(
                format!("matrix<{name}, {rows}, {columns}>"),
                bits,
                debug::Form::Matrix(element, rows.into(), columns.into()),
            ),
        })
    }

    fn debug_members(&mut self, ty: TypeId, id: StructId) -> Vec<Member> {
        let Form::Struct(layout) = self.layouts.form(ty) else {
            unreachable!("this is a struct")
        };
        let mut members = Vec::new();
        for (field, &(member, bits)) in self.program.types[id].fields.iter().zip(&layout.fields) {
            if field.name.is_none() && bits.is_some() {
                continue;
            }
            let offset = layout.members[member].offset.raw * 8;
            members.push(Member {
                name: field.name.map_or("", |name| self.text(name)).to_owned(),
                span: field.span,
                ty: self.debug_type(field.ty),
                offset: offset + bits.map_or(0, |bits| bits.shift.into()),
                bits: bits.map_or(self.bits_of(field.ty), |bits| bits.width.into()),
            });
        }
        members
    }

    /// Adds the slots of a `ty` that is at `offset` in the first element of the arrays `outer`. The
    /// slot of an object has no bits.
    pub(super) fn add_slots(
        &mut self,
        variable: VariableId,
        ty: TypeId,
        offset: u32,
        outer: &[Axis],
    ) {
        let (len, bits) = match self.layouts.form(ty) {
            Form::Numeric(numeric) => {
                let numeric = memory::Numeric::from(numeric);
                (numeric.leaves(), numeric.scalar.size() * 8)
            }
            Form::Opaque(_) => (1, 0),
            Form::Array(_, 0) | Form::Void => return,
            Form::Struct(layout) if layout.slots == 0 => return,
            Form::Array(element, len) => {
                let stride = self.bits_of(element);
                let axes = [outer, &[Axis { len, stride }]].concat();
                return self.add_slots(variable, element, offset, &axes);
            }
            Form::Struct(layout) => {
                for member in &layout.members {
                    self.add_slots(variable, member.ty, offset + member.offset.raw * 8, outer);
                }
                return;
            }
        };
        let components = Axis { len, stride: bits };
        self.module.interface.debug.slots.push(Slot {
            variable,
            offset,
            bits,
            axes: outer.iter().copied().chain([components]).collect(),
        });
    }
}
