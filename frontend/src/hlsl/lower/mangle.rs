//! The symbols by which libraries link, in Microsoft's C++ scheme as DXC applies it to HLSL.

use std::fmt::Write;

use super::Lowering;
use crate::hlsl::tree::{FunctionId, Modifiers};
use crate::hlsl::types::{Numeric, Object, ObjectKind, Scalar, Shape, Type, TypeId, Types};

/// A digit can refer back to each of the first ten names, and to each of the first ten parameter types.
const BACK_REFERENCES: usize = 10;

struct Mangler<'a> {
    types: &'a Types,
    text: String,
    names: Vec<String>,
}

fn scalar_code(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_N",
        Scalar::Int => "H",
        Scalar::Uint => "I",
        Scalar::Float => "M",
        Scalar::Int16 => "F",
        Scalar::Uint16 => "G",
        Scalar::Int64 | Scalar::LiteralInt => "_J",
        Scalar::Uint64 => "_K",
        Scalar::Double | Scalar::LiteralFloat => "N",
        Scalar::Float16 => "$f16@",
        Scalar::Half => "$halff@",
        Scalar::Min16Float | Scalar::Min16FloatAs16 => "$min16f@",
        Scalar::Min10Float | Scalar::Min10FloatAs16 => "$min10f@",
        Scalar::Min16Int | Scalar::Min16IntAs16 => "$min16i@",
        Scalar::Min12Int | Scalar::Min12IntAs16 => "$min12i@",
        Scalar::Min16Uint | Scalar::Min16UintAs16 => "$min16ui@",
        Scalar::PackedInt8 => "$i8_4pk@",
        Scalar::PackedUint8 => "$ui8_4pk@",
    }
}

fn number(value: u32) -> String {
    match value {
        1..=10 => (value - 1).to_string(),
        _ => {
            let digit = |digit: char| char::from(b'A' + digit.to_digit(16).unwrap_or(0) as u8);
            format!("{value:x}")
                .chars()
                .map(digit)
                .chain(['@'])
                .collect()
        }
    }
}

impl<'a> Mangler<'a> {
    fn new(types: &'a Types) -> Self {
        Self {
            types,
            text: String::new(),
            names: Vec::new(),
        }
    }

    fn name(&mut self, name: &str) {
        match self
            .names
            .iter()
            .take(BACK_REFERENCES)
            .position(|known| known == name)
        {
            Some(index) => _ = write!(self.text, "{index}"),
            None => {
                _ = write!(self.text, "{name}@");
                self.names.push(name.to_owned());
            }
        }
    }

    /// A name such as `a::b::c`, innermost first.
    fn qualified(&mut self, name: &str) {
        name.rsplit("::").for_each(|part| self.name(part));
        self.text.push('@');
    }

    /// A built-in template, whose arguments have back references of their own.
    fn template(&mut self, name: &str, element: TypeId, sizes: &[u32]) {
        let mut inner = Mangler::new(self.types);
        inner.text += "?$";
        inner.name(name);
        inner.ty(element);
        sizes
            .iter()
            .for_each(|&size| _ = write!(inner.text, "$0{}", number(size)));
        self.text.push('V');
        self.name(&inner.text);
        self.text.push('@');
    }

    fn array(&mut self, ty: TypeId, qualifiers: &str) {
        let level = |&ty: &TypeId| {
            if let Type::Array(element, len) = self.types.get(ty) {
                Some((element, len))
            } else {
                None
            }
        };
        let lengths: Vec<_> =
            std::iter::successors(level(&ty), |(element, _)| level(element)).collect();
        _ = write!(self.text, "Y{}", number(lengths.len() as u32));
        lengths
            .iter()
            .for_each(|&(_, len)| self.text += &number(len));
        self.text += qualifiers;
        self.ty(self.types.innermost(ty));
    }

    fn ty(&mut self, ty: TypeId) {
        match self.types.get(ty) {
            Type::Numeric(Numeric { scalar, shape }) => match (shape, TypeId::scalar(scalar)) {
                (Shape::Scalar, _) => self.text += scalar_code(scalar),
                (Shape::Vector(len), element) => self.template("vector", element, &[len.into()]),
                (Shape::Matrix(rows, columns), element) => {
                    self.template("matrix", element, &[rows.into(), columns.into()])
                }
            },
            Type::Array(..) => self.array(ty, ""),
            Type::Struct(id) => {
                self.text.push('U');
                self.qualified(&self.types[id].name);
            }
            Type::Enum(id) => {
                self.text += "W4";
                self.qualified(&self.types.enums[id].name);
            }
            Type::Object(Object {
                kind: ObjectKind::InputPatch,
                element,
                count,
                ..
            }) => self.template("InputPatch", element, &[count]),
            Type::Object(Object {
                kind: ObjectKind::OutputPatch,
                element,
                count,
                ..
            }) => self.template("OutputPatch", element, &[count]),
            // No function that is linked can take any other object.
            Type::Void | Type::Object(_) | Type::String | Type::Transient(_) => self.text.push('X'),
        }
    }
}

impl Lowering<'_> {
    /// The symbol of a function, under the name `name`.
    pub(super) fn mangle(&self, id: FunctionId, name: &str) -> String {
        let function = &self.program[id];
        let types = &self.program.types;
        let is_scalar = |ty: TypeId| {
            ty == TypeId::VOID
                || ty
                    .as_numeric()
                    .is_some_and(|numeric| numeric.shape == Shape::Scalar)
        };
        let is_array = |ty| matches!(types.get(ty), Type::Array(..));
        let mut mangler = Mangler::new(types);
        mangler.text += "\u{1}?";
        mangler.qualified(&[&function.qualifier, name].concat());
        mangler.text += if function.has_this { "QAA" } else { "YA" };
        if !is_scalar(function.result) {
            mangler.text += if is_array(function.result) {
                "$$B"
            } else {
                "?A"
            };
        }
        mangler.ty(function.result);

        let params = &self.program[function.params][usize::from(function.has_this)..];
        let mut earlier = Vec::new();
        for param in params.iter().map(|&param| &self.program[param]) {
            let key = (
                param.ty,
                param.modifiers.contains(Modifiers::OUT),
                param.modifiers.contains(Modifiers::CONST),
            );
            if let Some(index) = earlier
                .iter()
                .take(BACK_REFERENCES)
                .position(|&other| other == key)
            {
                _ = write!(mangler.text, "{index}");
                continue;
            }
            let start = mangler.text.len();
            match key {
                (ty, true, _) if is_array(ty) => mangler.array(ty, "$$CA"),
                (ty, _, true) if is_array(ty) => mangler.array(ty, "$$CB"),
                (ty, is_output, _) => {
                    mangler.text += if is_output && types.numeric(ty).is_some() {
                        "AIA"
                    } else {
                        ""
                    };
                    mangler.ty(ty);
                }
            }
            earlier.extend((mangler.text.len() > start + 1).then_some(key));
        }
        mangler.text + if params.is_empty() { "XZ" } else { "@Z" }
    }
}
