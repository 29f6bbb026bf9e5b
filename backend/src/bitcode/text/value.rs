//! Types, constants and references to values.

use std::fmt::{self, Display};

use super::instruction::{comparison, keywords};
use super::{Printer, commas, name, quoted, when};
use crate::bitcode::*;

/// Decimal where seven digits are exact, else the bits of the equal double.
fn real(f: &mut fmt::Formatter, value: f64) -> fmt::Result {
    let short = format!("{value:.6e}");
    match short.split_once('e') {
        Some((digits, exponent)) if short.parse() == Ok(value) => {
            write!(
                f,
                "{digits}e{:+03}",
                exponent.parse::<i32>().map_err(|_| fmt::Error)?
            )
        }
        _ => write!(f, "0x{:X}", value.to_bits()),
    }
}

/// Widens without quieting a signalling NaN.
fn widen(bits: u32) -> f64 {
    match f32::from_bits(bits) {
        value if value.is_nan() => {
            f64::from_bits(u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits << 9) << 20)
        }
        value => value.into(),
    }
}

/// The members of a struct, or of a constant of one.
fn braced(members: impl Display, count: usize, packed: bool) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str(when(packed, "<"))?;
        match count {
            0 => f.write_str("{}")?,
            _ => write!(f, "{{ {members} }}")?,
        }
        f.write_str(when(packed, ">"))
    })
}

impl Printer<'_> {
    pub(super) fn ty(&self, id: TypeId) -> impl Display {
        fmt::from_fn(move |f| self.write_type(f, id))
    }

    pub(super) fn types(&self, ids: &[TypeId]) -> impl Display {
        commas(ids.iter().map(|&id| self.ty(id)))
    }

    pub(super) fn struct_body(&self, fields: &[TypeId], packed: bool) -> impl Display {
        braced(self.types(fields), fields.len(), packed)
    }

    fn write_type(&self, f: &mut fmt::Formatter, id: TypeId) -> fmt::Result {
        match &self.module.types[id] {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Half => f.write_str("half"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Pointer { to, space: 0 } => write!(f, "{}*", self.ty(*to)),
            Type::Pointer { to, space } => write!(f, "{} addrspace({space})*", self.ty(*to)),
            Type::Array { element, len } => write!(f, "[{len} x {}]", self.ty(*element)),
            Type::Vector { element, len } => write!(f, "<{len} x {}>", self.ty(*element)),
            Type::Struct {
                name,
                fields,
                packed,
            } if name.is_empty() => self.struct_body(fields, *packed).fmt(f),
            Type::Struct { name: text, .. } | Type::Opaque { name: text } => {
                write!(f, "%{}", name(text))
            }
            Type::Function { result, parameters } => {
                write!(f, "{} ({})", self.ty(*result), self.types(parameters))
            }
        }
    }

    pub(super) fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match value {
            Value::Variable(id) => self.symbol(value, &self.module.variables[id].name, f),
            Value::Function(id) => self.symbol(value, &self.module.functions[id].name, f),
            Value::Local(index) => self.local(index).fmt(f),
            Value::Metadata(id) => match self.module.metadata[id] {
                Metadata::Local(local) => self.write_typed(f, local),
                _ => self.operand(Some(id)).fmt(f),
            },
            Value::Constant(id) => {
                self.write_constant(f, self.module.constants[id].0, &self.module.constants[id].1)
            }
        })
    }

    pub(super) fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| self.write_typed(f, value))
    }

    fn write_typed(&self, f: &mut fmt::Formatter, value: Value) -> fmt::Result {
        let ty = self.module.type_of(value, &self.body.locals);
        write!(f, "{} {}", self.ty(ty), self.value(value))
    }

    pub(super) fn values(&self, values: &[Value]) -> impl Display {
        commas(values.iter().map(|&value| self.typed(value)))
    }

    pub(super) fn address(&self, operands: &[Value]) -> impl Display {
        let (base, _) = self
            .module
            .pointee(self.module.type_of(operands[0], &self.body.locals));
        fmt::from_fn(move |f| write!(f, "{}, {}", self.ty(base), self.values(operands)))
    }

    fn write_constant(
        &self,
        f: &mut fmt::Formatter,
        ty: TypeId,
        constant: &Constant,
    ) -> fmt::Result {
        match (constant, &self.module.types[ty]) {
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Number(bits), Type::Int(1)) => write!(f, "{}", *bits != 0),
            (Constant::Number(bits), Type::Int(width)) => {
                write!(f, "{}", sign_extend(*bits, *width))
            }
            (Constant::Number(bits), Type::Half) => write!(f, "0xH{bits:04X}"),
            (Constant::Number(bits), Type::Float) => real(f, widen(*bits as u32)),
            (Constant::Number(bits), _) => real(f, f64::from_bits(*bits)),
            (Constant::Null, Type::Pointer { .. }) => f.write_str("null"),
            (Constant::Null, _) => f.write_str("zeroinitializer"),
            (Constant::Data(_) | Constant::Aggregate(_), _) if self.module.is_zero(constant) => {
                f.write_str("zeroinitializer")
            }
            (Constant::Data(numbers), Type::Array { element, .. })
                if self.module.types[*element] == Type::Int(8) =>
            {
                let bytes: Vec<u8> = numbers.iter().map(|&byte| byte as u8).collect();
                write!(f, "c{}", quoted(&bytes))
            }
            (Constant::Data(numbers), shape) => {
                let element = self.module.member(ty, 0);
                let number = |&bits| {
                    fmt::from_fn(move |f| {
                        write!(f, "{} ", self.ty(element))?;
                        self.write_constant(f, element, &Constant::Number(bits))
                    })
                };
                write_members(f, shape, commas(numbers.iter().map(number)))
            }
            (Constant::Aggregate(members), shape) => write_members(f, shape, self.values(members)),
            (Constant::Cast { operator, value }, _) => {
                write!(
                    f,
                    "{} ({} to {})",
                    operator.name,
                    self.typed(*value),
                    self.ty(ty)
                )
            }
            (
                Constant::Address {
                    operands,
                    in_bounds,
                },
                _,
            ) => {
                let promise = when(*in_bounds, " inbounds");
                write!(f, "getelementptr{promise} ({})", self.address(operands))
            }
            (
                Constant::Binary {
                    operator,
                    operands,
                    promises,
                },
                _,
            ) => {
                write!(
                    f,
                    "{}{} ({})",
                    operator.name,
                    keywords(*promises),
                    self.values(operands)
                )
            }
            (
                Constant::Compare {
                    predicate,
                    operands,
                },
                _,
            ) => {
                write!(
                    f,
                    "{} {} ({})",
                    comparison(*predicate),
                    predicate.name,
                    self.values(operands)
                )
            }
            (Constant::Select(operands), _) => write!(f, "select ({})", self.values(operands)),
            (Constant::ExtractElement(operands), _) => {
                write!(f, "extractelement ({})", self.values(operands))
            }
        }
    }
}

fn write_members(f: &mut fmt::Formatter, ty: &Type, members: impl Display) -> fmt::Result {
    match ty {
        Type::Struct { fields, packed, .. } => braced(members, fields.len(), *packed).fmt(f),
        Type::Vector { .. } => write!(f, "<{members}>"),
        _ => write!(f, "[{members}]"),
    }
}
