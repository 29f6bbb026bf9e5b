//! The symbols by which libraries link, in Microsoft's C++ scheme as DXC applies it to HLSL.
//!
//! The scheme is that of `tools/clang/lib/AST/MicrosoftMangle.cpp` in DXC.

use super::Lowering;
use crate::hlsl::tree::{FunctionId, Modifiers};
use crate::hlsl::types::{Numeric, Scalar, Shape, Type, TypeId, Types, object_name};

/// A digit can refer back to each of the first ten names, and to each of the first ten parameter
/// types.
const BACK_REFERENCES: usize = 10;

struct Mangler<'a> {
    types: &'a Types,
    text: String,
    names: Vec<String>,
}

/// All that the symbol says about a parameter.
#[derive(Clone, Copy, PartialEq)]
struct MangledParam {
    ty: TypeId,
    is_output: bool,
    is_const: bool,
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

/// One decimal digit, less one; or else hexadecimal in the letters `A` to `P`.
fn number(value: u32) -> String {
    if (1..=10).contains(&value) {
        return (value - 1).to_string();
    }
    let mut text = String::new();
    for digit in format!("{value:x}")
        .chars()
        .filter_map(|digit| digit.to_digit(16))
    {
        text.push(char::from(b'A' + digit as u8));
    }
    text + "@"
}

/// The digit that refers back to `item`, if there is one.
fn back_reference<T: PartialEq<Item>, Item>(earlier: &[T], item: Item) -> Option<String> {
    let mut known = earlier.iter().take(BACK_REFERENCES);
    Some(known.position(|other| *other == item)?.to_string())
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
        if let Some(digit) = back_reference(&self.names, name) {
            self.text += &digit;
        } else {
            self.text += name;
            self.text.push('@');
            self.names.push(name.to_owned());
        }
    }

    /// A name such as `a::b::c`, innermost first.
    fn qualified(&mut self, name: &str) {
        for part in name.rsplit("::") {
            self.name(part);
        }
        self.text.push('@');
    }

    /// A built-in template, whose arguments have back references of their own.
    fn template(&mut self, name: &str, element: TypeId, sizes: &[u32]) {
        let mut inner = Mangler::new(self.types);
        inner.text += "?$";
        inner.name(name);
        inner.ty(element);
        for &size in sizes {
            inner.text += "$0";
            inner.text += &number(size);
        }
        self.text.push('V');
        self.name(&inner.text);
        self.text.push('@');
    }

    fn array(&mut self, ty: TypeId, qualifiers: &str) {
        let mut lengths = Vec::new();
        let mut element = ty;
        while let Type::Array(inner, len) = self.types.get(element) {
            lengths.push(len);
            element = inner;
        }
        self.text.push('Y');
        self.text += &number(lengths.len() as u32);
        for len in lengths {
            self.text += &number(len);
        }
        self.text += qualifiers;
        self.ty(element);
    }

    fn param(&mut self, param: MangledParam) {
        let is_array = matches!(self.types.get(param.ty), Type::Array(..));
        if is_array && param.is_output {
            self.array(param.ty, "$$CA");
        } else if is_array && param.is_const {
            self.array(param.ty, "$$CB");
        } else {
            if param.is_output && self.types.numeric(param.ty).is_some() {
                self.text += "AIA";
            }
            self.ty(param.ty);
        }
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
            Type::Object(patch) if patch.kind.is_patch() => {
                self.template(object_name(patch.kind), patch.element, &[patch.count])
            }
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

        let params = self.program.declared_params(function);
        let mut earlier = Vec::<MangledParam>::new();
        for &param in params {
            let var = &self.program[param];
            let param = MangledParam {
                ty: var.ty,
                is_output: var.modifiers.contains(Modifiers::OUT),
                is_const: var.modifiers.contains(Modifiers::CONST),
            };
            if let Some(digit) = back_reference(&earlier, param) {
                mangler.text += &digit;
                continue;
            }
            let start = mangler.text.len();
            mangler.param(param);
            // A digit would be no shorter than a single letter.
            if mangler.text.len() > start + 1 {
                earlier.push(param);
            }
        }
        mangler.text + if params.is_empty() { "XZ" } else { "@Z" }
    }
}
