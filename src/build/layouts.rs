//! Rust structs with the layouts of buffers. All padding is spelled out, so they are plain data.

use std::fmt::{self, Write};

use super::names::{Scope, camel_case, identifier};
use super::structs::{Member, RustType, Struct};
use crate::failure::{Result, error};
use crate::reflection::{Binding, BitField, Class, Field, Type};

/// The structs of all shaders. Two with the same name and layout are one.
#[derive(Default)]
pub struct Layouts {
    structs: Vec<Struct>,
    /// The path of each that an earlier module has defined. Those come first.
    paths: Vec<String>,
    /// Those that the module in hand needs, in order of their first use.
    needed: Vec<Needed>,
}

struct Needed {
    number: usize,
    /// Whether only storage buffers of SPIR-V or WGSL hold it.
    is_only_stored: bool,
}

/// What may follow the last member of a struct, and still counts as a part of it.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    /// Nothing, as in a structured buffer.
    Tight,
    /// The rest of its last row, as in a constant buffer.
    Row,
    /// What rounds it up to its alignment, as in a storage buffer of SPIR-V or WGSL.
    Aligned,
}

impl Tail {
    fn padded_size(self, ty: &Type) -> u32 {
        let multiple = match self {
            Self::Tight => 1,
            Self::Row => ROW,
            Self::Aligned => storage_alignment(ty),
        };
        let padded = ty.size().checked_next_multiple_of(multiple);
        padded.unwrap_or(ty.size())
    }
}

/// By the rules of WGSL and std430.
fn storage_alignment(ty: &Type) -> u32 {
    match (ty, Repetition::of(ty)) {
        (_, Some(repetition)) => storage_alignment(&repetition.element),
        (Type::Vector { scalar, len }, _) => scalar.size() * len.next_power_of_two(),
        (Type::Struct { fields, .. }, _) => {
            let alignments = fields.iter().map(|field| storage_alignment(&field.ty));
            alignments.max().unwrap_or(1)
        }
        _ => ty.size(),
    }
}

/// In bytes. A larger storage buffer is not filled from one value, and its zeros would slow rustc.
const MAX_STORAGE_STRUCT: u32 = 1 << 20;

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
        self.len.saturating_mul(self.stride)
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
            bit_fields: Vec::new(),
        });
        self.end += size;
    }

    /// Those of the last member.
    fn set_bit_fields(&mut self, bit_fields: &[BitField]) {
        let last = self.list.last_mut().expect("a member has been added");
        last.bit_fields = bit_fields.to_vec();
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
        if let Some(source) = &binding.source_layout {
            // Such a buffer may have a layout that no struct has, and can still be used as bytes.
            return Ok(self.add_source_layout(binding, source).ok().flatten());
        }
        let Some(size) = binding.size else {
            return Ok(None);
        };
        if let Some(constants) = constants_of(binding) {
            return self.add_constants(constants, size);
        }
        let Some(Type::Struct { name, fields, .. }) = &binding.contents else {
            return Ok(None);
        };
        self.structure(name, fields, size, Tail::Tight).map(Some)
    }

    /// A buffer that ends in a runtime array has a struct for what comes ahead of it, and perhaps
    /// one for its elements.
    fn add_source_layout(&mut self, binding: &Binding, source: &Type) -> Result<Option<usize>> {
        let tail = match binding.class {
            Class::Cbv => Tail::Row,
            _ => Tail::Aligned,
        };
        let Type::Struct { name, fields, .. } = source else {
            if tail == Tail::Aligned {
                return self.add_elements(source);
            }
            let only = Field {
                name: "_0".into(),
                offset: 0,
                ty: source.clone(),
                bit_fields: Vec::new(),
            };
            let size = tail.padded_size(source);
            return self.structure(&binding.name, &[only], size, tail).map(Some);
        };
        let name = if name.is_empty() { &binding.name } else { name };
        if source.size() > MAX_STORAGE_STRUCT {
            for field in fields {
                self.add_elements(&field.ty)?;
            }
            return Ok(None);
        }
        let is_runtime = |field: &&Field| matches!(field.ty, Type::Array { len: 0, .. });
        let Some(array) = fields.iter().find(is_runtime) else {
            let size = tail.padded_size(source);
            return self.structure(name, fields, size, tail).map(Some);
        };
        let elements = self.add_elements(&array.ty)?;
        if array.offset == 0 {
            return Ok(elements);
        }
        self.structure(name, fields, array.offset, tail).map(Some)
    }

    fn add_elements(&mut self, array: &Type) -> Result<Option<usize>> {
        let Type::Array {
            element, stride, ..
        } = array
        else {
            return Ok(None);
        };
        match &**element {
            Type::Struct { name, fields, .. } => self
                .structure(name, fields, *stride, Tail::Aligned)
                .map(Some),
            inner => self.add_elements(inner),
        }
    }

    /// The number of the struct for `size` bytes of constants.
    pub fn add_constants(&mut self, constants: &Type, size: u32) -> Result<Option<usize>> {
        let Type::Struct { name, fields, .. } = constants else {
            return Ok(None);
        };
        self.structure(name, fields, size.next_multiple_of(ROW), Tail::Row)
            .map(Some)
    }

    fn structure(&mut self, name: &str, fields: &[Field], size: u32, tail: Tail) -> Result<usize> {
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
            self.add_field(&mut members, field, limit, tail)?;
        }
        members.pad_to(size);

        let is_aligned =
            |member: &Member| (member.offset | size).is_multiple_of(self.alignment(&member.ty));
        let new = Struct {
            name: camel_case(name),
            is_packed: !members.list.iter().all(is_aligned),
            members: members.list,
            size,
        };
        Ok(self.intern(new, tail == Tail::Aligned))
    }

    fn intern(&mut self, new: Struct, is_stored: bool) -> usize {
        let known = self.structs.iter().position(|known| *known == new);
        let number = known.unwrap_or_else(|| {
            self.structs.push(new);
            self.structs.len() - 1
        });
        match self
            .needed
            .iter_mut()
            .find(|needed| needed.number == number)
        {
            Some(needed) => needed.is_only_stored &= is_stored,
            None => self.needed.push(Needed {
                number,
                is_only_stored: is_stored,
            }),
        }
        number
    }

    /// Adds the members for `field`, which may take the bytes up to `limit`.
    fn add_field(
        &mut self,
        members: &mut Members,
        field: &Field,
        limit: u32,
        tail: Tail,
    ) -> Result {
        let mut ty = field.ty.clone();
        let mut name = match &ty {
            _ if !field.name.is_empty() => identifier(&field.name),
            Type::Struct { .. } => "base".into(),
            _ => "bits".into(),
        };
        // The next field may lie in the padding of the last element, which then stands alone.
        while let Some(repetition) = Repetition::of(&ty)
            && members.end.saturating_add(repetition.padded_size()) > limit
        {
            let Repetition {
                element,
                len,
                stride,
            } = repetition;
            if len > 1 {
                let padded = self.rust_type(&element, stride, tail)?;
                let all_but_last = RustType::Array(Box::new(padded), len - 1);
                members.add(name.clone(), all_but_last, (len - 1) * stride);
                name += "_last";
            }
            ty = element;
        }
        let size = match Repetition::of(&ty) {
            Some(repetition) => repetition.padded_size(),
            None if matches!(ty, Type::Struct { .. }) => {
                tail.padded_size(&ty).min(limit - members.end)
            }
            None => ty.size(),
        };
        members.add(name, self.rust_type(&ty, size, tail)?, size);
        members.set_bit_fields(&field.bit_fields);
        Ok(())
    }

    /// A type of exactly `size` bytes that starts with a `ty`.
    fn rust_type(&mut self, ty: &Type, size: u32, tail: Tail) -> Result<RustType> {
        // SPIR-V may have any stride.
        let odd_stride = || error("no Rust array has the stride of this buffer's");
        if let Type::Scalar { scalar } | Type::Vector { scalar, .. } = *ty
            && (size < ty.size() || !size.is_multiple_of(scalar.size()))
        {
            return Err(odd_stride());
        }
        Ok(match *ty {
            Type::Scalar { scalar } if size == scalar.size() => RustType::Number(scalar),
            Type::Scalar { scalar } | Type::Vector { scalar, .. } => {
                RustType::Array(Box::new(RustType::Number(scalar)), size / scalar.size())
            }
            Type::Array { .. } | Type::Matrix { .. } => {
                let repetition = Repetition::of(ty).expect("these repeat");
                if repetition.padded_size() != size {
                    return Err(odd_stride());
                }
                let element = self.rust_type(&repetition.element, repetition.stride, tail)?;
                RustType::Array(Box::new(element), repetition.len)
            }
            Type::Struct {
                ref name,
                ref fields,
                ..
            } => RustType::Struct(self.structure(name, fields, size, tail)?),
        })
    }

    /// Writes the structs that the shader in hand needs into its `module`. Gives what that calls
    /// each struct, by its number.
    pub fn write(
        &mut self,
        module: &str,
        scope: &mut Scope,
        derives: &[String],
        out: &mut String,
    ) -> std::result::Result<Vec<String>, fmt::Error> {
        let names = self.names(scope);
        for Needed { number, .. } in std::mem::take(&mut self.needed) {
            let name = &names[number];
            match self.paths.get(number) {
                Some(path) => writeln!(out, "\n    pub use {path} as {name};")?,
                None => self.structs[number].write(name, &names, derives, out)?,
            }
        }
        let new = &names[self.paths.len()..];
        self.paths
            .extend(new.iter().map(|name| format!("super::{module}::{name}")));
        Ok(names)
    }

    /// Where one name has several layouts all get a number, so that none is taken for granted.
    fn names(&self, scope: &mut Scope) -> Vec<String> {
        let stem = |needed: &Needed| {
            let name = &self.structs[needed.number].name;
            let mut uniform = self.needed.iter().filter(|other| !other.is_only_stored);
            if needed.is_only_stored
                && uniform.any(|other| self.structs[other.number].name == *name)
            {
                return format!("{name}Storage");
            }
            name.clone()
        };
        let stems = Vec::from_iter(self.needed.iter().map(stem));
        let mut names = vec![String::new(); self.structs.len()];
        for (position, (needed, stem)) in self.needed.iter().zip(&stems).enumerate() {
            let namesakes = |stems: &[String]| stems.iter().filter(|other| *other == stem).count();
            names[needed.number] = scope.claim(match namesakes(&stems) {
                1 => stem.clone(),
                _ => format!("{stem}{}", namesakes(&stems[..position])),
            });
        }
        names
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
