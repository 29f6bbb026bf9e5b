//! One buffer or texture of a dispatch: what it is, and what it has been given.

use midend::interface::{ResourceClass, ResourceFlags, ResourceKind, ResourceType};
use midend::interpret::{BindPoint, Buffer, Encoding};

use super::layout::{self, Leaf};
use super::number::{Number, is_float, is_signed};
use crate::reflection::{Binding, Scalar, Type};

/// The most that one resource may hold.
pub const MAX_BYTES: u64 = 1 << 30;

pub type Result<T = ()> = std::result::Result<T, String>;

/// What the words of a byte-address buffer stand for, which its declaration does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Words {
    /// Unsigned integers.
    #[default]
    Uint,
    /// Signed integers.
    Int,
    /// 32-bit floats.
    Float,
    /// Unsigned integers, printed in hexadecimal.
    Hex,
}

#[derive(Clone, Debug)]
pub struct Resource {
    /// With its index, if it is in an array.
    pub name: String,
    /// HLSL's name for its type.
    pub kind: String,
    pub ty: ResourceType,
    pub point: BindPoint,
    pub has_counter: bool,
    /// An element, a texel, or all the constants. `None` for a byte-address buffer.
    contents: Option<Type>,
    /// From one of those to the next.
    pub stride: usize,
    pub words: Words,
    /// What it starts with. That is repeated to fill `size`.
    pub bytes: Vec<u8>,
    /// In elements or texels.
    pub size: Option<[u32; 3]>,
}

impl Resource {
    /// The element `index` of `binding`.
    pub fn new(binding: &Binding, ty: ResourceType, index: u32) -> Self {
        let (contents, stride) = contents_of(binding, ty);
        Self {
            name: match binding.count {
                Some(1) => binding.name.clone(),
                _ => format!("{}[{index}]", binding.name),
            },
            kind: binding.kind.clone(),
            ty,
            point: bind_point(binding, index),
            has_counter: binding.has_counter,
            contents,
            stride: stride.max(1) as usize,
            words: Words::default(),
            bytes: Vec::new(),
            size: None,
        }
    }

    pub fn is_raw(&self) -> bool {
        self.contents.is_none()
    }

    pub fn is_texture(&self) -> bool {
        self.ty.kind.is_typed() && self.ty.kind != ResourceKind::TypedBuffer
    }

    pub fn holds_constants(&self) -> bool {
        matches!(self.ty.kind, ResourceKind::CBuffer | ResourceKind::TBuffer)
    }

    pub fn is_writable(&self) -> bool {
        self.ty.class == ResourceClass::Uav
    }

    pub fn element(&self) -> Type {
        let scalar = match self.words {
            Words::Uint | Words::Hex => Scalar::U32,
            Words::Int => Scalar::I32,
            Words::Float => Scalar::F32,
        };
        self.contents.clone().unwrap_or(Type::Scalar { scalar })
    }

    /// Whether it is the constant buffer that gives SPIR-V and WGSL their number of workgroups.
    pub fn holds_group_counts(&self) -> bool {
        let has_words = |ty| layout::part(ty, "words").is_some();
        self.name == "workgroup_count" && self.contents.as_ref().is_some_and(has_words)
    }

    /// The type of a texel's channels, and how many it has.
    pub fn channels(&self) -> (Scalar, usize) {
        let leaves = layout::leaves(&self.element());
        (
            leaves.first().map_or(Scalar::U32, |leaf| leaf.scalar),
            leaves.len(),
        )
    }

    /// How many numbers its size has.
    pub fn axes(&self) -> usize {
        use ResourceKind::*;
        match self.ty.kind {
            Texture2D | Texture2DMS | Texture1DArray => 2,
            Texture3D | Texture2DArray | Texture2DMSArray | TextureCube | TextureCubeArray => 3,
            _ => 1,
        }
    }

    pub fn set_numbers(&mut self, numbers: &[Number]) -> Result {
        let leaves = layout::leaves(&self.element());
        if self.holds_constants() {
            return self.set_constant(0, &leaves, numbers);
        }
        if numbers.is_empty() || !numbers.len().is_multiple_of(leaves.len()) {
            return Err(format!(
                "it takes {} for each element, but is given {}",
                count(leaves.len(), "number"),
                numbers.len()
            ));
        }
        let elements = numbers.chunks(leaves.len());
        self.bytes = vec![0; self.size_in_bytes([elements.len() as u64])?];
        let is_typed = !self.is_raw() || self.words == Words::Float;
        for (element, bytes) in elements.zip(self.bytes.chunks_mut(self.stride)) {
            for (number, leaf) in element.iter().zip(&leaves) {
                let scalar = if is_typed { leaf.scalar } else { number.word() };
                number.write(scalar, &mut bytes[leaf.offset..])?;
            }
        }
        Ok(())
    }

    /// Sets the part of a constant buffer that starts at `start` and has these `leaves`.
    pub fn set_constant(&mut self, start: usize, leaves: &[Leaf], numbers: &[Number]) -> Result {
        if numbers.len() != leaves.len() {
            let wanted = count(leaves.len(), "number");
            return Err(format!("it takes {wanted}, but is given {}", numbers.len()));
        }
        self.bytes.resize(self.stride.max(self.bytes.len()), 0);
        for (number, leaf) in numbers.iter().zip(leaves) {
            number.write(leaf.scalar, &mut self.bytes[start + leaf.offset..])?;
        }
        Ok(())
    }

    pub fn set_bytes(&mut self, bytes: &[u8]) -> Result {
        let (stride, len) = (self.stride, bytes.len());
        if self.holds_constants() && len < stride {
            return Err(format!("it has {stride} bytes, but is given {len}"));
        }
        if !self.holds_constants() && (len == 0 || !len.is_multiple_of(stride)) {
            return Err(format!(
                "it takes {stride} bytes for each element, but is given {len}"
            ));
        }
        self.size_in_bytes([(len / stride) as u64])?;
        self.bytes = bytes.into();
        Ok(())
    }

    pub fn set_size(&mut self, size: &[u32]) -> Result {
        if self.holds_constants() {
            return Err("a constant buffer has the size that it is declared with".into());
        }
        if size.len() != self.axes() || size.contains(&0) {
            let numbers = count(self.axes(), "number");
            return Err(format!(
                "the size of a {} is {numbers} above zero",
                self.kind
            ));
        }
        let size = std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1));
        self.size_in_bytes(size.map(u64::from))?;
        self.size = Some(size);
        Ok(())
    }

    pub fn size_in_bytes(&self, size: impl IntoIterator<Item = u64>) -> Result<usize> {
        match size
            .into_iter()
            .fold(self.stride as u64, u64::saturating_mul)
        {
            bytes @ ..=MAX_BYTES => Ok(bytes as usize),
            _ => Err("it would be larger than the limit of 1 GiB".into()),
        }
    }

    /// It as the run starts. Unless it has a size, a texture gets `extent`, and a buffer that was
    /// given nothing grows as it is written, while it claims an element for each of `threads`.
    pub fn start(&self, extent: [u32; 3], threads: u64) -> Result<Buffer> {
        let (scalar, channels) = self.channels();
        let is_unset = self.bytes.is_empty() && self.size.is_none();
        let given = self.bytes.len() / self.stride;
        let size = match self.size {
            Some(size) => size,
            None if self.is_texture() => {
                std::array::from_fn(|axis| if axis < self.axes() { extent[axis] } else { 1 })
            }
            None if self.holds_constants() => [given.max(1) as u32, 1, 1],
            None => [given as u32, 1, 1],
        };
        let len = self.size_in_bytes(size.map(u64::from))?;
        let bytes = match self.bytes.len() {
            0 => vec![0; len],
            _ if self.holds_constants() => self.bytes.clone(),
            own if len.is_multiple_of(own) => self.bytes.repeat(len / own),
            _ => {
                let room = count(len / self.stride, "element");
                return Err(format!(
                    "it has {room}, which the {given} that it is given do not fill evenly"
                ));
            }
        };
        let claimed = threads.min(u64::from(u32::MAX) / self.stride as u64) as usize * self.stride;
        let is_consumed = self.ty.flags.contains(ResourceFlags::CONSUME);
        Ok(Buffer {
            bytes,
            counter: if is_consumed { size[0] } else { 0 },
            encoding: match scalar {
                _ if is_float(scalar) => Encoding::Float,
                _ if is_signed(scalar) => Encoding::Signed,
                _ => Encoding::Unsigned,
            },
            channel_size: scalar.size() as usize,
            channels,
            size,
            mip_levels: 1,
            is_unset,
            claimed_len: (len == 0).then_some(claimed),
        })
    }
}

/// What a resource repeats, and in how many bytes.
fn contents_of(binding: &Binding, ty: ResourceType) -> (Option<Type>, u32) {
    const WORDS: (Option<Type>, u32) = (None, 4);
    let is_raw = ty.kind == ResourceKind::RawBuffer;
    let declared = binding.contents.as_ref().filter(|_| !is_raw);
    let Some(contents) = binding.source_layout.as_ref().or(declared) else {
        return WORDS;
    };
    let contents = unwrapped(contents);
    // SPIR-V wraps a runtime array in a struct.
    let last = match contents {
        Type::Struct { fields, .. } => fields.last().map(|field| (field.offset, &field.ty)),
        _ => None,
    };
    match last.unwrap_or((0, contents)) {
        (
            0,
            Type::Array {
                element,
                len: 0,
                stride,
            },
        ) => (Some((**element).clone()), *stride),
        (_, Type::Array { len: 0, .. }) => WORDS,
        _ => (
            Some(contents.clone()),
            binding.size.unwrap_or(contents.size()),
        ),
    }
}

/// `ty` without the struct that WGSL's reader puts around a variable.
pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Struct { fields, .. } if fields.len() == 1 && fields[0].name == "_0" => &fields[0].ty,
        _ => ty,
    }
}

pub fn bind_point(binding: &Binding, index: u32) -> BindPoint {
    BindPoint::Register {
        space: binding.space.unwrap_or(0),
        register: binding.register.unwrap_or(0).wrapping_add(index),
    }
}

/// `number` of `noun`, such as "1 word" or "3 words".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
