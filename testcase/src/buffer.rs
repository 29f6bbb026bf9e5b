//! Buffers and textures: typed bytes on the host.

use crate::Result;
use crate::yaml::{Node, keywords};

const MAX_BYTES: u64 = 1 << 30;

keywords! {
    /// How a buffer's values are written, compared and, for typed views, converted.
    Format: Hex8 Hex16 Hex32 Hex64 UInt16 UInt32 UInt64 Int16 Int32 Int64
        Float16 Float32 Float64 Bool Depth32
}

impl Format {
    /// The size of one value in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Hex8 => 1,
            Self::Hex16 | Self::UInt16 | Self::Int16 | Self::Float16 => 2,
            Self::Hex32
            | Self::UInt32
            | Self::Int32
            | Self::Float32
            | Self::Bool
            | Self::Depth32 => 4,
            Self::Hex64 | Self::UInt64 | Self::Int64 | Self::Float64 => 8,
        }
    }

    /// Whether values are two's complement integers.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// Whether values are floating-point numbers.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::Float16 | Self::Float32 | Self::Float64 | Self::Depth32
        )
    }

    /// The bit pattern of each value in `bytes`.
    pub fn values(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks(self.size()).map(|value| {
            value
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        })
    }

    /// The number that `bits` stands for in a floating-point format.
    pub fn to_float(self, bits: u64) -> f64 {
        match self.size() {
            2 => half::f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// A value as a test would write it, with nothing lost.
    pub fn show(self, bits: u64) -> String {
        let unused = 64 - 8 * self.size();
        match self {
            Self::Hex8 | Self::Hex16 | Self::Hex32 | Self::Hex64 | Self::Float16 => {
                format!("{bits:#X}")
            }
            Self::UInt16 | Self::UInt32 | Self::UInt64 | Self::Bool => bits.to_string(),
            Self::Int16 | Self::Int32 | Self::Int64 => {
                ((bits << unused) as i64 >> unused).to_string()
            }
            Self::Float32 | Self::Depth32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Float64 => format!("{:?}", f64::from_bits(bits)),
        }
    }

    /// Halves are written as their bit patterns, wider floats in decimal or C's hexadecimal
    /// notation.
    fn read(self, node: &Node) -> Result<impl Iterator<Item = u8> + Clone + use<>> {
        let text = node.text()?;
        let bits = match self {
            Self::Float32 | Self::Depth32 => {
                float(text).map(|value| (value as f32).to_bits().into())
            }
            Self::Float64 => float(text).map(f64::to_bits),
            _ => {
                let width = 8 * self.size();
                integer(text)
                    .filter(|value| (-1 << (width - 1)..1 << width).contains(value))
                    .map(|v| v as u64)
            }
        };
        let bits = bits.ok_or_else(|| node.error(format!("`{text}` is not a {self:?} value")))?;
        Ok(bits.to_le_bytes().into_iter().take(self.size()))
    }
}

fn float(text: &str) -> Option<f64> {
    let hexadecimal = || hexf_parse::parse_hexf64(text, false).ok();
    text.parse()
        .ok()
        .or_else(hexadecimal)
        .or_else(|| integer(text).map(|value| value as f64))
}

fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2),
        _ => digits.parse(),
    };
    Some(sign * i128::from(magnitude.ok()?))
}

/// The size of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Width, height, and depth or layer count, in texels of the largest level.
    pub size: [u32; 3],
    /// The number of levels, stored one after another from the largest.
    pub mip_levels: u32,
}

/// A buffer or texture, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// What bindings and results call it.
    pub name: String,
    /// The type of its values.
    pub format: Format,
    /// Values in each element of a typed view.
    pub channels: u32,
    /// Bytes in each element of a structured view; 0 if the test does not say.
    pub stride: u32,
    /// The bytes of each resource in the array.
    pub contents: Vec<Vec<u8>>,
    /// The hidden counter of each resource in the array; empty unless a binding asks for them.
    pub counters: Vec<u32>,
    /// Present for textures.
    pub extent: Option<Extent>,
}

impl Buffer {
    /// Bytes in each element of a typed view.
    pub fn texel_size(&self) -> usize {
        self.format.size() * self.channels as usize
    }

    /// Bytes in each element of a structured view or each vertex.
    pub fn element_size(&self) -> usize {
        if self.stride == 0 {
            self.texel_size()
        } else {
            self.stride as usize
        }
    }

    pub(crate) fn read(node: &Node) -> Result<Self> {
        const KEYS: &[&str] = &[
            "Name",
            "Format",
            "Channels",
            "Stride",
            "ArraySize",
            "Data",
            "FillSize",
            "FillValue",
            "OutputProps",
        ];
        node.allow_only(KEYS)?;
        let format = node.field("Format")?.choice(Format::NAMES)?;
        let buffer = Self {
            name: node.field("Name")?.text()?.to_owned(),
            format,
            channels: read_channels(node)?,
            stride: node.number_or("Stride", 0)?,
            contents: read_contents(node, format)?,
            counters: Vec::new(),
            extent: node.read_optional("OutputProps", read_extent)?,
        };
        if buffer.contents.is_empty() || buffer.contents.iter().any(Vec::is_empty) {
            return Err(node.error(format!("`{}` is empty", buffer.name)));
        }
        Ok(buffer)
    }
}

pub fn read_channels(node: &Node) -> Result<u32> {
    node.choice_or("Channels", &[("1", 1), ("2", 2), ("3", 3), ("4", 4)], 1)
}

fn read_contents(node: &Node, format: Format) -> Result<Vec<Vec<u8>>> {
    if let Some(data) = node.get("Data") {
        let items = data.list()?;
        if items.first().is_some_and(Node::is_list) {
            return items
                .iter()
                .map(|item| read_bytes(item.list()?, format))
                .collect();
        }
        return Ok(vec![read_bytes(items, format)?]);
    }
    let Some(size) = node.read_optional("FillSize", Node::number::<u32>)? else {
        return Err(node.error("give `Data` or `FillSize`"));
    };
    let count: u16 = node.number_or("ArraySize", 1)?;
    if u64::from(size) * u64::from(count) > MAX_BYTES {
        return Err(node.error("a buffer may hold at most 1 GiB"));
    }
    let filled = match node.get("FillValue") {
        Some(value) => format.read(value)?.cycle().take(size as usize).collect(),
        None => vec![0; size as usize],
    };
    Ok(vec![filled; count.into()])
}

pub fn read_bytes(values: &[Node], format: Format) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for value in values {
        bytes.extend(format.read(value)?);
    }
    Ok(bytes)
}

fn read_extent(node: &Node) -> Result<Extent> {
    let size = |key| {
        node.number_or(key, std::num::NonZeroU16::MIN)
            .map(|size| u32::from(size.get()))
    };
    let extent = Extent {
        size: [size("Width")?, size("Height")?, size("Depth")?],
        mip_levels: size("MipLevels")?,
    };
    if extent.mip_levels > 16 {
        return Err(node.error("a texture has at most 16 levels"));
    }
    Ok(extent)
}
