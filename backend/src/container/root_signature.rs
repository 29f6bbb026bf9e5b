//! Reads an `RTS0` part, and what a `PSV0` part asks of one.

use midend::interface::{
    DescriptorRange, ResourceClass, RootParameter, RootParameterKind, RootSignature,
    RootSignatureVersion, StaticSampler, Visibility,
};
use midend::source::Span;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable};

use super::records::pipeline_state::{self, BindingType};
use super::records::root_signature::{self as records, ParameterType};

// All the bits of `D3D12_ROOT_SIGNATURE_FLAGS`, of a range's flags and of a root descriptor's.
const SIGNATURE_FLAGS: u32 = 0xfff;
const RANGE_FLAGS: u32 = 0x1_000f;
const DESCRIPTOR_FLAGS: u32 = 0xe;

/// `None` if `part` is cut short, or has a number that Direct3D gives no meaning.
pub fn read(part: &[u8]) -> Option<RootSignature> {
    let header: records::Header = record(part, U32::ZERO)?;
    let versions = [RootSignatureVersion::V1_0, RootSignatureVersion::V1_1];
    let version = case(versions, |version| version as u32, header.version)?;
    let mut reader = Reader {
        part,
        version,
        ranges_left: part.len() / size_of::<records::Range>(),
    };
    let parameters = array(part, header.parameters_offset, header.parameter_count)?;
    let parameters = parameters.iter().map(|record| reader.parameter(record));
    let samplers = array(part, header.samplers_offset, header.sampler_count)?;
    Some(RootSignature {
        version,
        flags: flags(header.flags, SIGNATURE_FLAGS)?,
        parameters: parameters.collect::<Option<_>>()?,
        samplers: samplers.iter().map(sampler).collect::<Option<_>>()?,
        span: Span::NONE,
    })
}

struct Reader<'a> {
    part: &'a [u8],
    version: RootSignatureVersion,
    /// Tables that share their ranges could stand for far more than the part has room for.
    ranges_left: usize,
}

impl Reader<'_> {
    fn parameter(&mut self, parameter: &records::Parameter) -> Option<RootParameter> {
        use ParameterType::*;
        let offset = parameter.payload_offset;
        let types = [Table, Constants, Cbv, Srv, Uav];
        let kind = match case(types, |ty| ty as u32, parameter.ty)? {
            Table => RootParameterKind::Table(self.ranges(record(self.part, offset)?)?),
            Constants => {
                let constants: records::Constants = record(self.part, offset)?;
                RootParameterKind::Constants {
                    register: constants.register.get(),
                    space: constants.space.get(),
                    words: constants.words.get(),
                }
            }
            Cbv => self.descriptor(ResourceClass::CBuffer, offset)?,
            Srv => self.descriptor(ResourceClass::Srv, offset)?,
            Uav => self.descriptor(ResourceClass::Uav, offset)?,
        };
        let visibility = visibility(parameter.visibility)?;
        Some(RootParameter { kind, visibility })
    }

    fn descriptor(&self, class: ResourceClass, offset: U32) -> Option<RootParameterKind> {
        let records::Descriptor { register, space } = record(self.part, offset)?;
        let bits = match self.version {
            RootSignatureVersion::V1_0 => U32::ZERO,
            RootSignatureVersion::V1_1 => record::<records::Descriptor1>(self.part, offset)?.flags,
        };
        Some(RootParameterKind::Descriptor {
            class,
            register: register.get(),
            space: space.get(),
            flags: flags(bits, DESCRIPTOR_FLAGS)?,
        })
    }

    fn ranges(&mut self, table: records::Table) -> Option<Vec<DescriptorRange>> {
        let records::Table {
            ranges_offset: offset,
            range_count: count,
        } = table;
        self.ranges_left = self.ranges_left.checked_sub(count.get() as usize)?;
        match self.version {
            RootSignatureVersion::V1_0 => {
                let upgraded = |old: &records::Range| {
                    range(&records::Range1 {
                        class: old.class,
                        count: old.count,
                        register: old.register,
                        space: old.space,
                        flags: U32::ZERO,
                        offset: old.offset,
                    })
                };
                array(self.part, offset, count)?
                    .iter()
                    .map(upgraded)
                    .collect()
            }
            RootSignatureVersion::V1_1 => {
                array(self.part, offset, count)?.iter().map(range).collect()
            }
        }
    }
}

fn range(record: &records::Range1) -> Option<DescriptorRange> {
    use ResourceClass::*;
    let classes = [Srv, Uav, CBuffer, Sampler];
    Some(DescriptorRange {
        class: case(classes, |class| class as u32, record.class)?,
        count: record.count.get(),
        register: record.register.get(),
        space: record.space.get(),
        flags: flags(record.flags, RANGE_FLAGS)?,
        offset: record.offset.get(),
    })
}

fn sampler(record: &records::StaticSampler) -> Option<StaticSampler> {
    // A `D3D12_FILTER` is one of these, with a reduction from bit 7.
    const FILTERS: [u32; 9] = [0x0, 0x1, 0x4, 0x5, 0x10, 0x11, 0x14, 0x15, 0x55];
    const REDUCTION: u32 = 0x180;
    const COMPARING: u32 = 0x80;
    let sampler = StaticSampler {
        filter: record.filter.get(),
        address: record.address.map(U32::get),
        mip_lod_bias: record.mip_lod_bias.get(),
        max_anisotropy: record.max_anisotropy.get(),
        comparison: record.comparison.get(),
        border_color: record.border_color.get(),
        min_lod: record.min_lod.get(),
        max_lod: record.max_lod.get(),
        register: record.register.get(),
        space: record.space.get(),
        visibility: visibility(record.visibility)?,
    };
    let is_meaningful = FILTERS.contains(&(sampler.filter & !REDUCTION))
        && sampler.address.iter().all(|mode| (1..=5).contains(mode))
        && (sampler.filter & REDUCTION != COMPARING || (1..=8).contains(&sampler.comparison))
        && !sampler.min_lod.is_nan()
        && !sampler.max_lod.is_nan();
    is_meaningful.then_some(sampler)
}

fn visibility(number: U32) -> Option<Visibility> {
    use Visibility::*;
    let all = [
        All,
        Vertex,
        Hull,
        Domain,
        Geometry,
        Pixel,
        Amplification,
        Mesh,
    ];
    case(all, |visibility| visibility as u32, number)
}

/// Registers that a shader uses, and so its root signature must feed.
pub struct Demand {
    pub class: ResourceClass,
    pub space: u32,
    pub first: u32,
    /// All ones for an unbounded array.
    pub last: u32,
    /// Whether a bare address will not do, as it carries no format and no counter.
    pub needs_view: bool,
}

/// The bindings in a `PSV0` part.
pub fn demands(mut part: &[u8]) -> Option<Vec<Demand>> {
    let word =
        |rest: &mut &[u8]| Some(record::<U32>(rest.split_off(..4)?, U32::ZERO)?.get() as usize);
    let info_size = word(&mut part)?;
    part = part.get(info_size..)?;
    let count = word(&mut part)?;
    let size = if count == 0 { 0 } else { word(&mut part)? };
    (0..count)
        .map(|_| demand(part.split_off(..size)?))
        .collect()
}

fn demand(bytes: &[u8]) -> Option<Demand> {
    use BindingType::*;
    // Every version of the record starts with these.
    let [ty, space, first, last]: [U32; 4] = record(bytes, U32::ZERO)?;
    let ty = case(pipeline_state::BINDING_TYPES, |ty| ty as u32, ty)?;
    Some(Demand {
        class: match ty {
            Sampler => ResourceClass::Sampler,
            Cbv => ResourceClass::CBuffer,
            TypedSrv | RawSrv | StructuredSrv => ResourceClass::Srv,
            TypedUav | RawUav | StructuredUav | StructuredUavWithCounter => ResourceClass::Uav,
        },
        space: space.get(),
        first: first.get(),
        last: last.get(),
        needs_view: matches!(ty, TypedSrv | TypedUav | StructuredUavWithCounter),
    })
}

fn record<T: FromBytes>(part: &[u8], offset: U32) -> Option<T> {
    let (record, _) = T::read_from_prefix(part.get(offset.get() as usize..)?).ok()?;
    Some(record)
}

fn array<T: FromBytes + Immutable>(part: &[u8], offset: U32, count: U32) -> Option<&[T]> {
    if count == 0 {
        return Some(&[]);
    }
    let start = part.get(offset.get() as usize..)?;
    let (records, _) = <[T]>::ref_from_prefix_with_elems(start, count.get() as usize).ok()?;
    Some(records)
}

/// The one of `cases` that has `number`.
fn case<T: Copy, const N: usize>(cases: [T; N], number_of: fn(T) -> u32, number: U32) -> Option<T> {
    cases.into_iter().find(|&case| number == number_of(case))
}

fn flags(bits: U32, known: u32) -> Option<u32> {
    Some(bits.get()).filter(|bits| bits & !known == 0)
}
