//! Rust structs with the layouts of buffers. All padding is spelled out, so they are plain data.

use std::fmt::{self, Write};

use super::names::{Scope, camel_case, identifier};
use crate::failure::{Result, error};
use crate::reflection::{Binding, Class, Field, Scalar, Type};

#[derive(Clone, PartialEq)]
enum RustType {
    Number(Scalar),
    Bytes(u32),
    Array(Box<RustType>, u32),
    /// An index into [`Layouts::structs`].
    Struct(usize),
}

#[derive(PartialEq)]
struct Member {
    name: String,
    offset: u32,
    ty: RustType,
}

#[derive(PartialEq)]
struct Struct {
    name: String,
    members: Vec<Member>,
    size: u32,
}

/// The structs of one shader, through all its permutations.
#[derive(Default)]
pub struct Layouts {
    structs: Vec<Struct>,
}

/// The size of a constant buffer's row, in bytes.
pub const ROW: u32 = 16;

/// An array or a matrix.
pub struct Repetition {
    pub element: Type,
    pub len: u32,
    pub stride: u32,
}

impl Repetition {
    pub fn of(ty: &Type) -> Option<Self> {
        match *ty {
            Type::Array {
                ref element,
                len,
                stride,
            } => Some(Self {
                element: Type::clone(element),
                len,
                stride,
            }),
            Type::Matrix {
                scalar,
                rows,
                columns,
                row_major,
                stride,
            } => {
                let (vectors, len) = if row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                Some(Self {
                    element: Type::Vector { scalar, len },
                    len: vectors,
                    stride,
                })
            }
            Type::Scalar { .. } | Type::Vector { .. } | Type::Struct { .. } => None,
        }
    }

    /// With the padding after its last element.
    fn padded_size(&self) -> u32 {
        self.len * self.stride
    }
}

/// The members of a struct, while they are being added in order.
#[derive(Default)]
struct Members {
    list: Vec<Member>,
    scope: Scope,
    /// Where the last one ends.
    end: u32,
}

impl Members {
    fn add(&mut self, name: String, ty: RustType, size: u32) {
        self.list.push(Member {
            name: self.scope.claim(name),
            offset: self.end,
            ty,
        });
        self.end += size;
    }

    fn pad_to(&mut self, offset: u32) {
        if self.end < offset {
            let size = offset - self.end;
            self.add(format!("_pad{}", self.end), RustType::Bytes(size), size);
        }
    }
}

/// The struct of a constant buffer or a texture buffer. That of a `ConstantBuffer<T>` is `T`.
pub fn constants_of(binding: &Binding) -> Option<&Type> {
    if binding.class != Class::Cbv && binding.kind != "TextureBuffer" {
        return None;
    }
    let contents = binding.contents.as_ref()?;
    if let Type::Struct { fields, .. } = contents
        && let [only] = &fields[..]
        && only.name == binding.name
        && only.offset == 0
        && matches!(only.ty, Type::Struct { .. })
    {
        return Some(&only.ty);
    }
    Some(contents)
}

impl Layouts {
    /// The number of the struct for what `binding` holds, if that is one.
    pub fn add(&mut self, binding: &Binding) -> Result<Option<usize>> {
        let Some(size) = binding.size else {
            return Ok(None);
        };
        if let Some(constants) = constants_of(binding) {
            return self.add_constants(constants, size);
        }
        let Some(Type::Struct { name, fields, .. }) = &binding.contents else {
            return Ok(None);
        };
        self.structure(name, fields, size, false).map(Some)
    }

    /// Likewise for `size` bytes of constants.
    pub fn add_constants(&mut self, constants: &Type, size: u32) -> Result<Option<usize>> {
        let Type::Struct { name, fields, .. } = constants else {
            return Ok(None);
        };
        self.structure(name, fields, size.next_multiple_of(ROW), true)
            .map(Some)
    }

    fn structure(
        &mut self,
        name: &str,
        fields: &[Field],
        size: u32,
        has_rows: bool,
    ) -> Result<usize> {
        let mut fields: Vec<_> = fields.iter().filter(|field| field.ty.size() > 0).collect();
        fields.sort_by_key(|field| field.offset);
        let mut members = Members::default();
        for (position, field) in fields.iter().enumerate() {
            let limit = fields.get(position + 1).map_or(size, |next| next.offset);
            if field.offset.saturating_add(field.ty.size()) > limit {
                return Err(error(format!(
                    "'{}' overlaps the next member of '{name}', so no Rust struct has its layout",
                    field.name
                )));
            }
            members.pad_to(field.offset);
            self.add_field(&mut members, field, limit, has_rows)?;
        }
        members.pad_to(size);

        let new = Struct {
            name: camel_case(name),
            members: members.list,
            size,
        };
        if let Some(known) = self.structs.iter().position(|known| *known == new) {
            return Ok(known);
        }
        self.structs.push(new);
        Ok(self.structs.len() - 1)
    }

    /// Adds the members for `field`, which may take the bytes up to `limit`.
    fn add_field(
        &mut self,
        members: &mut Members,
        field: &Field,
        limit: u32,
        has_rows: bool,
    ) -> Result {
        let mut ty = field.ty.clone();
        let mut name = match &ty {
            _ if !field.name.is_empty() => identifier(&field.name),
            Type::Struct { .. } => "base".into(),
            _ => "bits".into(),
        };
        // The next field may lie in the padding of the last element, which then stands alone.
        while let Some(repetition) = Repetition::of(&ty)
            && members.end + repetition.padded_size() > limit
        {
            let Repetition {
                element,
                len,
                stride,
            } = repetition;
            if len > 1 {
                let padded = self.rust_type(&element, stride, has_rows)?;
                let all_but_last = RustType::Array(Box::new(padded), len - 1);
                members.add(name.clone(), all_but_last, (len - 1) * stride);
                name += "_last";
            }
            ty = element;
        }
        let size = match Repetition::of(&ty) {
            Some(repetition) => repetition.padded_size(),
            None if has_rows && matches!(ty, Type::Struct { .. }) => {
                ty.size().next_multiple_of(ROW).min(limit - members.end)
            }
            None => ty.size(),
        };
        members.add(name, self.rust_type(&ty, size, has_rows)?, size);
        Ok(())
    }

    /// A type of exactly `size` bytes that starts with a `ty`.
    fn rust_type(&mut self, ty: &Type, size: u32, has_rows: bool) -> Result<RustType> {
        Ok(match *ty {
            Type::Scalar { scalar } if size == scalar.size() => RustType::Number(scalar),
            Type::Scalar { scalar } | Type::Vector { scalar, .. } => {
                RustType::Array(Box::new(RustType::Number(scalar)), size / scalar.size())
            }
            Type::Array { .. } | Type::Matrix { .. } => {
                let repetition = Repetition::of(ty).expect("these repeat");
                let element = self.rust_type(&repetition.element, repetition.stride, has_rows)?;
                RustType::Array(Box::new(element), repetition.len)
            }
            Type::Struct {
                ref name,
                ref fields,
                ..
            } => RustType::Struct(self.structure(name, fields, size, has_rows)?),
        })
    }

    /// A name for each struct. Where one name has several layouts all get a number, so that none is
    /// taken for granted.
    pub fn names(&self, scope: &mut Scope) -> Vec<String> {
        let mut names = Vec::new();
        for (position, Struct { name, .. }) in self.structs.iter().enumerate() {
            let namesakes =
                |structs: &[Struct]| structs.iter().filter(|other| other.name == *name).count();
            names.push(scope.claim(match namesakes(&self.structs) {
                1 => name.clone(),
                _ => format!("{name}{}", namesakes(&self.structs[..position])),
            }));
        }
        names
    }

    pub fn write(&self, names: &[String], derives: &[String], out: &mut String) -> fmt::Result {
        let derives: String = derives.iter().map(|name| format!(", {name}")).collect();
        for (Struct { members, size, .. }, name) in self.structs.iter().zip(names) {
            let is_aligned =
                |member: &Member| (member.offset | size).is_multiple_of(self.alignment(&member.ty));
            let repr = if members.iter().all(is_aligned) {
                "C"
            } else {
                "C, packed"
            };
            writeln!(out, "\n    #[repr({repr})]")?;
            writeln!(out, "    #[derive(Clone, Copy, Debug, PartialEq{derives})]")?;
            writeln!(out, "    pub struct {name} {{")?;
            for member in members {
                writeln!(
                    out,
                    "        pub {}: {},",
                    member.name,
                    member.ty.text(names)
                )?;
            }
            writeln!(out, "    }}\n")?;

            writeln!(out, "    impl {name} {{")?;
            writeln!(out, "        pub const ZERO: Self = Self {{")?;
            for member in members {
                writeln!(
                    out,
                    "            {}: {},",
                    member.name,
                    member.ty.zero(names)
                )?;
            }
            writeln!(out, "        }};\n    }}\n")?;

            writeln!(out, "    const _: () = {{")?;
            writeln!(
                out,
                "        assert!(::core::mem::size_of::<{name}>() == {size});"
            )?;
            for member in members {
                let offset = format!("::core::mem::offset_of!({name}, {})", member.name);
                writeln!(out, "        assert!({offset} == {});", member.offset)?;
            }
            writeln!(out, "    }};")?;
        }
        Ok(())
    }

    fn alignment(&self, ty: &RustType) -> u32 {
        match ty {
            RustType::Number(scalar) => scalar.size(),
            RustType::Bytes(_) => 1,
            RustType::Array(element, _) => self.alignment(element),
            RustType::Struct(index) => self.structs[*index]
                .members
                .iter()
                .map(|member| self.alignment(&member.ty))
                .max()
                .unwrap_or(1),
        }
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

fn number_type(scalar: Scalar) -> &'static str {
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
