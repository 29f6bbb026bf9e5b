//! Rust structs with the layouts of buffers. All padding is spelled out, so they are plain data.

use std::fmt::{self, Write};

use super::names::{Scope, camel_case, identifier};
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

/// The repeated part of an array or a matrix, how often it comes, and its stride.
fn repetition(ty: &Type) -> Option<(Type, u32, u32)> {
    match *ty {
        Type::Array {
            ref element,
            len,
            stride,
        } => Some((Type::clone(element), len, stride)),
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
            Some((Type::Vector { scalar, len }, vectors, stride))
        }
        _ => None,
    }
}

impl Layouts {
    /// The number of the struct for what `binding` holds, if that is one.
    pub fn add(&mut self, binding: &Binding) -> Result<Option<usize>, String> {
        let (Some(Type::Struct { name, fields, .. }), Some(size)) =
            (&binding.contents, binding.size)
        else {
            return Ok(None);
        };
        let is_constant = binding.class == Class::Cbv || binding.kind == "TextureBuffer";
        let (name, fields) = match &fields[..] {
            // A `ConstantBuffer<T>` is a `T`.
            [
                Field {
                    name: only,
                    ty: Type::Struct { name, fields, .. },
                    offset: 0,
                },
            ] if is_constant && *only == binding.name => (name, fields),
            _ => (if is_constant { &binding.name } else { name }, fields),
        };
        let size = if is_constant {
            size.next_multiple_of(16)
        } else {
            size
        };
        self.structure(name, fields, size, is_constant).map(Some)
    }

    fn structure(
        &mut self,
        name: &str,
        fields: &[Field],
        size: u32,
        has_rows: bool,
    ) -> Result<usize, String> {
        let mut fields: Vec<_> = fields.iter().filter(|field| field.ty.size() > 0).collect();
        fields.sort_by_key(|field| field.offset);
        let mut members = Vec::new();
        let mut scope = Scope::default();
        let mut end = 0;
        let mut add = |name: String, offset, ty| {
            members.push(Member {
                name: scope.claim(name),
                offset,
                ty,
            })
        };

        for (position, field) in fields.iter().enumerate() {
            let limit = fields.get(position + 1).map_or(size, |next| next.offset);
            if field.offset.saturating_add(field.ty.size()) > limit {
                return Err(format!(
                    "'{}' overlaps the next member of '{name}', so no Rust struct has its layout",
                    field.name
                ));
            }
            if end < field.offset {
                add(
                    format!("_pad{end}"),
                    end,
                    RustType::Bytes(field.offset - end),
                );
            }
            let mut ty = field.ty.clone();
            let mut offset = field.offset;
            let mut name = match &ty {
                _ if !field.name.is_empty() => identifier(&field.name),
                Type::Struct { .. } => "base".into(),
                _ => "bits".into(),
            };
            // The next field may lie in the padding of an array's last element, which then stands alone.
            while let Some((element, len, stride)) =
                repetition(&ty).filter(|(_, len, stride)| offset + len * stride > limit)
            {
                if len > 1 {
                    add(
                        name.clone(),
                        offset,
                        RustType::Array(
                            Box::new(self.rust_type(&element, stride, has_rows)?),
                            len - 1,
                        ),
                    );
                    name += "_last";
                }
                (ty, offset) = (element, offset + (len - 1) * stride);
            }
            let size = match (&ty, repetition(&ty)) {
                (_, Some((_, len, stride))) => len * stride,
                (Type::Struct { size, .. }, _) if has_rows => {
                    size.next_multiple_of(16).min(limit - offset)
                }
                _ => ty.size(),
            };
            add(name, offset, self.rust_type(&ty, size, has_rows)?);
            end = offset + size;
        }
        if end < size {
            add(format!("_pad{end}"), end, RustType::Bytes(size - end));
        }

        let new = Struct {
            name: camel_case(name),
            members,
            size,
        };
        Ok(self
            .structs
            .iter()
            .position(|known| *known == new)
            .unwrap_or_else(|| {
                self.structs.push(new);
                self.structs.len() - 1
            }))
    }

    /// A type of exactly `size` bytes that starts with a `ty`.
    fn rust_type(&mut self, ty: &Type, size: u32, has_rows: bool) -> Result<RustType, String> {
        Ok(match (ty, repetition(ty)) {
            (_, Some((element, len, stride))) => {
                RustType::Array(Box::new(self.rust_type(&element, stride, has_rows)?), len)
            }
            (Type::Struct { name, fields, .. }, _) => {
                RustType::Struct(self.structure(name, fields, size, has_rows)?)
            }
            (&Type::Scalar { scalar }, _) if size == scalar.size() => RustType::Number(scalar),
            (&(Type::Scalar { scalar } | Type::Vector { scalar, .. }), _) => {
                RustType::Array(Box::new(RustType::Number(scalar)), size / scalar.size())
            }
            (Type::Array { .. } | Type::Matrix { .. }, None) => unreachable!("these repeat"),
        })
    }

    /// A name for each struct. Where one name has several layouts all get a number, so that none is taken for granted.
    pub fn names(&self, scope: &mut Scope) -> Vec<String> {
        let name = |(position, Struct { name, .. }): (usize, &Struct)| {
            let namesakes =
                |structs: &[Struct]| structs.iter().filter(|other| other.name == *name).count();
            scope.claim(match namesakes(&self.structs) {
                1 => name.clone(),
                _ => format!("{name}{}", namesakes(&self.structs[..position])),
            })
        };
        self.structs.iter().enumerate().map(name).collect()
    }

    pub fn write(&self, names: &[String], derives: &[String], out: &mut String) -> fmt::Result {
        let derives: String = derives.iter().map(|name| format!(", {name}")).collect();
        for (Struct { members, size, .. }, name) in self.structs.iter().zip(names) {
            let aligned =
                |member: &Member| (member.offset | size).is_multiple_of(self.alignment(&member.ty));
            let packed = if members.iter().all(aligned) {
                ""
            } else {
                ", packed"
            };
            writeln!(
                out,
                "\n    #[repr(C{packed})]\n    #[derive(Clone, Copy, Debug, PartialEq{derives})]\n    pub struct {name} {{"
            )?;
            for member in members {
                writeln!(
                    out,
                    "        pub {}: {},",
                    member.name,
                    spell(&member.ty, names).0
                )?;
            }
            writeln!(
                out,
                "    }}\n\n    impl {name} {{\n        pub const ZERO: Self = Self {{"
            )?;
            for member in members {
                writeln!(
                    out,
                    "            {}: {},",
                    member.name,
                    spell(&member.ty, names).1
                )?;
            }
            writeln!(
                out,
                "        }};\n    }}\n\n    const _: () = {{\n        assert!(::core::mem::size_of::<{name}>() == {size});"
            )?;
            for Member {
                name: member,
                offset,
                ..
            } in members
            {
                writeln!(
                    out,
                    "        assert!(::core::mem::offset_of!({name}, {member}) == {offset});"
                )?;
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

/// The text of a type, and of its zero.
fn spell(ty: &RustType, names: &[String]) -> (String, String) {
    let array = |(ty, zero), len| (format!("[{ty}; {len}]"), format!("[{zero}; {len}]"));
    match ty {
        RustType::Number(scalar) => {
            let name = match scalar {
                Scalar::Bool => "u32".into(),
                // Rust has no stable `f16`, so a half is its bits.
                Scalar::F16 => "u16".into(),
                _ => format!("{scalar:?}").to_lowercase(),
            };
            (name.clone(), format!("0{name}"))
        }
        RustType::Bytes(len) => array(("u8".into(), "0".into()), len),
        RustType::Array(element, len) => array(spell(element, names), len),
        RustType::Struct(index) => (names[*index].clone(), format!("{}::ZERO", names[*index])),
    }
}
