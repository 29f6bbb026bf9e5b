//! A Rust struct with the layout of a buffer, and its text.

use std::fmt::{self, Write};

use super::names::{Scope, identifier};
use crate::reflection::{BitField, Scalar};

#[derive(Clone, PartialEq)]
pub enum RustType {
    Number(Scalar),
    Bytes(u32),
    Array(Box<RustType>, u32),
    /// The number of a struct in [`Layouts`](super::layouts::Layouts).
    Struct(usize),
}

#[derive(PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub ty: RustType,
    pub bit_fields: Vec<BitField>,
}

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    pub members: Vec<Member>,
    pub size: u32,
    /// Whether some member is not where Rust would align it.
    pub is_packed: bool,
}

impl Struct {
    /// `names` has what the module calls each struct, and `name` is this one's.
    pub fn write(
        &self,
        name: &str,
        names: &[String],
        derives: &[String],
        out: &mut String,
    ) -> fmt::Result {
        let repr = if self.is_packed { "C, packed" } else { "C" };
        let more: String = derives.iter().map(|name| format!(", {name}")).collect();
        writeln!(out, "\n    #[repr({repr})]")?;
        writeln!(out, "    #[derive(Clone, Copy, Debug, PartialEq{more})]")?;
        writeln!(out, "    pub struct {name} {{")?;
        for Member { name, ty, .. } in &self.members {
            writeln!(out, "        pub {name}: {},", ty.text(names))?;
        }
        writeln!(out, "    }}\n")?;

        writeln!(out, "    impl {name} {{")?;
        writeln!(out, "        pub const ZERO: Self = Self {{")?;
        for Member { name, ty, .. } in &self.members {
            writeln!(out, "            {name}: {},", ty.zero(names))?;
        }
        writeln!(out, "        }};")?;
        let mut methods = Scope::default();
        methods.claim("ZERO".into());
        for member in &self.members {
            member.write_accessors(&mut methods, out)?;
        }
        writeln!(out, "    }}\n")?;

        // Deriving it would fail for an array of more than 32 elements.
        let is_default = |path: &String| path.rsplit("::").next() == Some("Default");
        if !derives.iter().any(is_default) {
            writeln!(out, "    impl ::core::default::Default for {name} {{")?;
            writeln!(
                out,
                "        fn default() -> Self {{ Self::ZERO }}\n    }}\n"
            )?;
        }
        self.write_assertions(name, out)
    }

    fn write_assertions(&self, name: &str, out: &mut String) -> fmt::Result {
        let size = self.size;
        writeln!(out, "    const _: () = {{")?;
        writeln!(
            out,
            "        assert!(::core::mem::size_of::<{name}>() == {size});"
        )?;
        for member in &self.members {
            let offset = format!("::core::mem::offset_of!({name}, {})", member.name);
            writeln!(out, "        assert!({offset} == {});", member.offset)?;
        }
        writeln!(out, "    }};")
    }
}

impl Member {
    /// A getter and a setter for each of its bit-fields.
    fn write_accessors(&self, methods: &mut Scope, out: &mut String) -> fmt::Result {
        let RustType::Number(word) = self.ty else {
            return Ok(());
        };
        let member = &self.name;
        let word_type = number_type(word);
        let word_bits = 8 * word.size();
        for bits in &self.bit_fields {
            let getter = methods.claim(identifier(&bits.name));
            let setter = methods.claim(identifier(&format!("set_{}", bits.name)));
            let ty = format!("{}{word_bits}", if bits.is_signed { 'i' } else { 'u' });
            let first = bits.first_bit;
            let spare = word_bits - bits.width;
            let above = spare - first;
            let mask = u64::MAX >> (64 - bits.width) << first;
            writeln!(
                out,
                "        pub const fn {getter}(&self) -> {ty} {{
            (self.{member} as {ty}) << {above} >> {spare}
        }}
        pub const fn {setter}(&mut self, value: {ty}) {{
            let others = self.{member} as u64 & !{mask:#x};
            self.{member} = (others | (value as u64) << {first} & {mask:#x}) as {word_type};
        }}"
            )?;
        }
        Ok(())
    }
}

impl RustType {
    fn text(&self, names: &[String]) -> String {
        match self {
            Self::Number(scalar) => number_type(*scalar).to_owned(),
            Self::Bytes(len) => format!("[u8; {len}]"),
            Self::Array(element, len) => format!("[{}; {len}]", element.text(names)),
            Self::Struct(index) => names[*index].clone(),
        }
    }

    fn zero(&self, names: &[String]) -> String {
        match self {
            Self::Number(scalar) => format!("0{}", number_type(*scalar)),
            Self::Bytes(len) => format!("[0; {len}]"),
            Self::Array(element, len) => format!("[{}; {len}]", element.zero(names)),
            Self::Struct(index) => format!("{}::ZERO", names[*index]),
        }
    }
}

pub fn number_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I16 => "i16",
        // Rust has no stable `f16`, so a half is its bits.
        Scalar::U16 | Scalar::F16 => "u16",
        Scalar::I32 => "i32",
        Scalar::U32 | Scalar::Bool => "u32",
        Scalar::I64 => "i64",
        Scalar::U64 => "u64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}
