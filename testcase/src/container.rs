//! The little that a test runner must read from a DXIL container, read without the compiler's help.

use crate::{Address, BindPoint, Class, Comparison, Filter, Sampler};
use std::ops::RangeInclusive;

/// The bytes of a compiled shader.
#[derive(Clone, Copy)]
pub struct Container<'a>(pub &'a [u8]);

/// The kind of program in a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say all")]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
    Library,
    Mesh,
    Amplification,
}

/// A range of registers that a shader declares.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// The family of the registers.
    pub class: Class,
    /// Their space.
    pub space: u32,
    /// The first of them.
    pub register: u32,
    /// How many there are, unless the range is unbounded.
    pub count: Option<u32>,
}

/// One row of a signature.
#[derive(Clone, Debug)]
pub struct SignatureRow {
    /// The semantic's name.
    pub semantic: String,
    /// The semantic's index.
    pub index: u32,
    /// The register that holds it.
    pub register: u32,
    /// The first of its components there.
    pub component: u32,
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

impl<'a> Container<'a> {
    /// The bytes from the header of each part on.
    fn parts(self) -> impl Iterator<Item = &'a [u8]> {
        const PART_COUNT: usize = 28;
        let count = word(self.0, PART_COUNT).unwrap_or(0) as usize;
        let offsets = (1..=count).map_while(move |n| word(self.0, PART_COUNT + 4 * n));
        offsets.filter_map(move |offset| self.0.get(offset as usize..))
    }

    /// The digest that signs it, which is all zeros if it is unsigned.
    pub fn digest(self) -> Option<[u8; 16]> {
        self.0.get(4..)?.first_chunk().copied()
    }

    /// The names of the parts, in order.
    pub fn part_names(self) -> impl Iterator<Item = &'a str> {
        self.parts()
            .filter_map(|part| str::from_utf8(part.get(..4)?).ok())
    }

    /// The contents of the part called `name`.
    pub fn part(self, name: &str) -> Option<&'a [u8]> {
        let part = self
            .parts()
            .find(|part| part.starts_with(name.as_bytes()))?;
        part.get(8..)?.get(..word(part, 4)? as usize)
    }

    /// The kind of program that it holds.
    pub fn stage(self) -> Option<Stage> {
        Some(match word(self.part("DXIL")?, 0)? >> 16 {
            0 => Stage::Pixel,
            1 => Stage::Vertex,
            2 => Stage::Geometry,
            3 => Stage::Hull,
            4 => Stage::Domain,
            5 => Stage::Compute,
            6 => Stage::Library,
            13 => Stage::Mesh,
            14 => Stage::Amplification,
            _ => return None,
        })
    }

    /// Its shader model, with the major version in the upper four bits: `0x65` is 6.5.
    pub fn model(self) -> Option<u32> {
        Some(word(self.part("DXIL")?, 0)? & 0xff)
    }

    /// Whether it asks the device for true 16-bit types.
    pub fn needs_16_bits(self) -> bool {
        const NATIVE_LOW_PRECISION: u32 = 0x4_0000;
        self.part("SFI0")
            .and_then(|part| word(part, 0))
            .is_some_and(|flags| flags & NATIVE_LOW_PRECISION != 0)
    }

    /// The registers that a root signature must cover for this shader.
    pub fn declarations(self) -> Option<Vec<Declaration>> {
        let part = self.part("PSV0")?;
        // After the stage's own record come the count, the size of one entry, and the entries.
        let table = part.get(4 + word(part, 0)? as usize..)?;
        let entry =
            |index: u32| declaration(table.get(8 + index as usize * word(table, 4)? as usize..)?);
        (0..word(table, 0)?).map(entry).collect()
    }

    /// The rows of the signature in the part called `name`.
    pub fn signature(self, name: &str) -> Option<Vec<SignatureRow>> {
        const ROW_SIZE: usize = 32;
        let part = self.part(name)?;
        let row = |row: &[u8]| {
            let name =
                std::ffi::CStr::from_bytes_until_nul(part.get(word(row, 4)? as usize..)?).ok()?;
            Some(SignatureRow {
                semantic: name.to_str().ok()?.to_owned(),
                index: word(row, 8)?,
                register: word(row, 20)?,
                component: row[24].trailing_zeros(),
            })
        };
        let rows = part.get(word(part, 4)? as usize..)?.chunks_exact(ROW_SIZE);
        rows.take(word(part, 0)? as usize).map(row).collect()
    }

    /// The wave sizes that the shader's `WaveSize` attribute admits.
    pub(crate) fn wave_sizes(self) -> RangeInclusive<u32> {
        // They follow the record's size and 16 bytes that depend on the stage.
        let declared = self
            .part("PSV0")
            .and_then(|part| Some(word(part, 20)?..=word(part, 24)?));
        declared.unwrap_or(0..=u32::MAX)
    }

    /// The register of a root constant or root descriptor.
    pub(crate) fn root_parameter(self, index: usize) -> Option<BindPoint> {
        const TABLE: u32 = 0;
        let part = self.part("RTS0")?;
        let parameter = word(part, 8)? as usize + 12 * index;
        if index >= word(part, 4)? as usize || word(part, parameter)? == TABLE {
            return None;
        }
        let payload = word(part, parameter + 8)? as usize;
        Some(BindPoint::Register {
            register: word(part, payload)?,
            space: word(part, payload + 4)?,
        })
    }

    /// The samplers that the root signature defines.
    pub(crate) fn static_samplers(self) -> impl Iterator<Item = (BindPoint, Sampler)> {
        const SIZE: usize = 52;
        let part = self.part("RTS0").unwrap_or_default();
        let indices = 0..word(part, 12).unwrap_or(0) as usize;
        indices.map_while(move |index| {
            static_sampler(part.get(word(part, 16)? as usize + SIZE * index..)?)
        })
    }
}

/// Reads a `PSVResourceBindInfo0`.
fn declaration(bytes: &[u8]) -> Option<Declaration> {
    let class = match word(bytes, 0)? {
        1 => Class::Sampler,
        2 => Class::Cbv,
        3..=5 => Class::Srv,
        6..=9 => Class::Uav,
        _ => return None,
    };
    let register = word(bytes, 8)?;
    let count = match word(bytes, 12)? {
        u32::MAX => None,
        last => Some(last.checked_sub(register)? + 1),
    };
    Some(Declaration {
        class,
        space: word(bytes, 4)?,
        register,
        count,
    })
}

/// Reads a `D3D12_STATIC_SAMPLER_DESC`, as `d3d12.h` has it.
fn static_sampler(bytes: &[u8]) -> Option<(BindPoint, Sampler)> {
    // The bits of a `D3D12_FILTER`.
    const MAG_LINEAR: u32 = 1 << 2;
    const MIN_LINEAR: u32 = 1 << 4;
    const REDUCTION_SHIFT: u32 = 7;
    const COMPARISON_REDUCTION: u32 = 1;

    let (words, _) = bytes.as_chunks();
    let [
        filters,
        u,
        v,
        w,
        lod_bias,
        _max_anisotropy,
        function,
        _border,
        min_lod,
        max_lod,
        register,
        space,
    ] = words.first_chunk()?.map(u32::from_le_bytes);
    let filter = |linear: u32| {
        if filters & linear == 0 {
            Filter::Nearest
        } else {
            Filter::Linear
        }
    };
    let compares = filters >> REDUCTION_SHIFT == COMPARISON_REDUCTION;
    let sampler = Sampler {
        name: String::new(),
        address: [address(u)?, address(v)?, address(w)?],
        min_filter: filter(MIN_LINEAR),
        mag_filter: filter(MAG_LINEAR),
        comparison: if compares { comparison(function) } else { None },
        lod_range: [min_lod, max_lod].map(f32::from_bits),
        lod_bias: f32::from_bits(lod_bias),
    };
    Some((BindPoint::Register { register, space }, sampler))
}

/// Reads a `D3D12_TEXTURE_ADDRESS_MODE`.
fn address(mode: u32) -> Option<Address> {
    Some(match mode {
        1 => Address::Repeat,
        2 => Address::Mirror,
        3 => Address::Clamp,
        4 => Address::Border,
        5 => Address::MirrorOnce,
        _ => return None,
    })
}

/// Reads a `D3D12_COMPARISON_FUNC`.
fn comparison(function: u32) -> Option<Comparison> {
    Some(match function {
        1 => Comparison::Never,
        2 => Comparison::Less,
        3 => Comparison::Equal,
        4 => Comparison::LessEqual,
        5 => Comparison::Greater,
        6 => Comparison::NotEqual,
        7 => Comparison::GreaterEqual,
        8 => Comparison::Always,
        _ => return None,
    })
}
