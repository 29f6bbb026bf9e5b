//! Types, constants and references to values.

use std::fmt::{self, Display};

use super::{Printer, commas, name};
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
        _ => write!(f, "0x{:016X}", value.to_bits()),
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

impl Printer<'_> {
    pub(super) fn ty(&self, id: TypeId) -> impl Display {
        fmt::from_fn(move |f| self.write_type(f, id))
    }

    pub(super) fn types(&self, ids: &[TypeId]) -> impl Display {
        commas(ids.iter().map(|&id| self.ty(id)))
    }

    fn write_type(&self, f: &mut fmt::Formatter, id: TypeId) -> fmt::Result {
        match &self.module.types[id] {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Half => f.write_str("half"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Pointer { to, space: 0 } => write!(f, "{}*", self.ty(*to)),
            Type::Pointer { to, space } => write!(f, "{} addrspace({space})*", self.ty(*to)),
            Type::Array { element, len } => write!(f, "[{len} x {}]", self.ty(*element)),
            Type::Vector { element, len } => write!(f, "<{len} x {}>", self.ty(*element)),
            Type::Struct { name, fields } if name.is_empty() => {
                write!(f, "{{ {} }}", self.types(fields))
            }
            Type::Struct { name: text, .. } => name('%', text).fmt(f),
            Type::Function { result, parameters } => {
                write!(f, "{} ({})", self.ty(*result), self.types(parameters))
            }
        }
    }

    pub(super) fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match value {
            Value::Variable(id) => name('@', &self.module.variables[id].name).fmt(f),
            Value::Function(id) => name('@', &self.module.functions[id].name).fmt(f),
            Value::Local(index) => write!(f, "%{}", self.slots[index as usize]),
            Value::Constant(id) => {
                self.write_constant(f, self.module.constants[id].0, &self.module.constants[id].1)
            }
        })
    }

    pub(super) fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            write!(
                f,
                "{} {}",
                self.ty(self.module.type_of(value, self.locals)),
                self.value(value)
            )
        })
    }

    pub(super) fn values(&self, values: &[Value]) -> impl Display {
        commas(values.iter().map(|&value| self.typed(value)))
    }

    pub(super) fn address(&self, operands: &[Value]) -> String {
        let (base, _) = self
            .module
            .pointee(self.module.type_of(operands[0], self.locals));
        format!("{}, {}", self.ty(base), self.values(operands))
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
            (Constant::Data(numbers), _) if numbers.iter().all(|&bits| bits == 0) => {
                f.write_str("zeroinitializer")
            }
            (Constant::Data(numbers), _) => {
                let element = self.module.member(ty, 0);
                let number = |&bits| {
                    fmt::from_fn(move |f| {
                        write!(f, "{} ", self.ty(element))?;
                        self.write_constant(f, element, &Constant::Number(bits))
                    })
                };
                write!(f, "[{}]", commas(numbers.iter().map(number)))
            }
            (Constant::Aggregate(members), Type::Struct { .. }) => {
                write!(f, "{{ {} }}", self.values(members))
            }
            (Constant::Aggregate(members), _) => write!(f, "[{}]", self.values(members)),
            (Constant::Bitcast(value), _) => {
                write!(f, "bitcast ({} to {})", self.typed(*value), self.ty(ty))
            }
            (Constant::Address(operands), _) => {
                write!(f, "getelementptr inbounds ({})", self.address(operands))
            }
        }
    }
}
