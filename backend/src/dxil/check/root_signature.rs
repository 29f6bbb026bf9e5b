//! The rules that a root signature must keep, by itself and towards its shader.

use midend::diagnostic::Diagnostic;
use midend::interface::*;
use midend::source::Span;

use zerocopy::FromBytes;

use crate::Result;
use crate::container::records::ProgramHeader;
use crate::container::root_signature::{self as part, Demand};
use crate::container::{Container, Part};
use crate::dxil::bindings::{Binding, register_name};

// `D3D12_DESCRIPTOR_RANGE_FLAGS`.
const DESCRIPTORS_VOLATILE: u32 = 0x1;
const DATA_STATIC: u32 = 0x8;
const DATA_FLAGS: u32 = 0xe;

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

/// Registers that one entry of the signature feeds.
struct Registers {
    class: ResourceClass,
    space: u32,
    first: u32,
    last: u32,
    visibility: Visibility,
    /// Whether it is a bare address, which carries no format and no counter.
    is_address: bool,
}

fn registers(signature: &RootSignature) -> Vec<Registers> {
    let mut all = Vec::new();
    let mut add = |class, space, first: u32, count: u32, visibility, is_address| {
        let last = if count == u32::MAX {
            u32::MAX
        } else {
            first.saturating_add(count.saturating_sub(1))
        };
        all.push(Registers {
            class,
            space,
            first,
            last,
            visibility,
            is_address,
        });
    };
    for parameter in &signature.parameters {
        let visibility = parameter.visibility;
        match parameter.kind {
            RootParameterKind::Table(ref ranges) => {
                for range in ranges {
                    add(
                        range.class,
                        range.space,
                        range.register,
                        range.count,
                        visibility,
                        false,
                    );
                }
            }
            RootParameterKind::Constants {
                register, space, ..
            } => add(
                ResourceClass::CBuffer,
                space,
                register,
                1,
                visibility,
                false,
            ),
            RootParameterKind::Descriptor {
                class,
                register,
                space,
                ..
            } => add(class, space, register, 1, visibility, true),
        }
    }
    for sampler in &signature.samplers {
        add(
            ResourceClass::Sampler,
            sampler.space,
            sampler.register,
            1,
            sampler.visibility,
            false,
        );
    }
    all
}

/// Checks any root signature but a ray-tracing shader's local one.
pub fn check_global(signature: &RootSignature) -> Result {
    ensure!(
        signature.flags & RootSignature::LOCAL == 0,
        signature.span,
        "only a local root signature can have the flag LOCAL_ROOT_SIGNATURE"
    );
    check(signature)
}

pub fn check(signature: &RootSignature) -> Result {
    let span = signature.span;
    for parameter in &signature.parameters {
        match parameter.kind {
            RootParameterKind::Table(ref ranges) => check_table(ranges, span)?,
            RootParameterKind::Descriptor { flags, .. } => {
                ensure!(
                    flags.count_ones() <= 1,
                    span,
                    "a root descriptor takes at most one DATA_ flag"
                )
            }
            RootParameterKind::Constants { .. } => {}
        }
    }
    for sampler in &signature.samplers {
        ensure!(
            (-16.0..=15.99).contains(&sampler.mip_lod_bias),
            span,
            "a static sampler's mipLODBias must be from -16 to 15.99"
        );
        ensure!(
            sampler.max_anisotropy <= 16,
            span,
            "a static sampler's maxAnisotropy must be at most 16"
        );
    }

    let mut all = registers(signature);
    all.sort_by_key(|registers| (registers.class, registers.space, registers.first));
    for (position, earlier) in all.iter().enumerate() {
        let letter = earlier.class.letter();
        let space = earlier.space;
        ensure!(
            space < FIRST_RESERVED_SPACE,
            span,
            "the register spaces from {FIRST_RESERVED_SPACE} on are reserved"
        );
        let overlaps = |later: &&Registers| {
            (later.class, later.space) == (earlier.class, space) && later.first <= earlier.last
        };
        for later in all[position + 1..].iter().take_while(overlaps) {
            let apart = earlier.visibility != later.visibility
                && ![earlier.visibility, later.visibility].contains(&Visibility::All);
            ensure!(
                apart,
                span,
                "the root signature binds register {letter}{}, space{space} twice",
                later.first
            );
        }
    }
    Ok(())
}

fn check_table(ranges: &[DescriptorRange], span: Span) -> Result {
    let is_sampler = |range: &DescriptorRange| range.class == ResourceClass::Sampler;
    ensure!(
        ranges.iter().all(is_sampler) || !ranges.iter().any(is_sampler),
        span,
        "a descriptor table cannot mix samplers with other resources"
    );
    // `None` after a range that has no end.
    let mut next = Some(0);
    for range in ranges {
        let data = range.flags & DATA_FLAGS;
        let count = range.count;
        ensure!(
            count > 0,
            span,
            "a descriptor range needs at least one descriptor"
        );
        ensure!(
            data == 0 || !is_sampler(range),
            span,
            "a range of samplers takes no DATA_ flag"
        );
        ensure!(
            data.count_ones() <= 1,
            span,
            "a descriptor range takes at most one DATA_ flag"
        );
        ensure!(
            data != DATA_STATIC || range.flags & DESCRIPTORS_VOLATILE == 0,
            span,
            "DATA_STATIC contradicts DESCRIPTORS_VOLATILE"
        );
        let start = if range.offset == u32::MAX {
            next
        } else {
            Some(range.offset)
        };
        let Some(start) = start else {
            refuse!(
                span,
                "a descriptor range that follows an unbounded one needs an offset"
            );
        };
        let fits = count == u32::MAX || start.max(range.register).checked_add(count - 1).is_some();
        ensure!(
            fits,
            span,
            "a descriptor range runs past the last register or the end of its table"
        );
        next = start.checked_add(count).filter(|_| count != u32::MAX);
    }
    Ok(())
}

/// Checks that `signature` feeds every resource that the shader uses.
pub fn check_coverage(
    signature: &RootSignature,
    interface: &Interface,
    bindings: &[Binding],
) -> Result {
    let all = registers(signature);
    for binding in bindings {
        use ResourceKind::*;
        let resource = &interface.resources[binding.resource];
        let demand = Demand {
            class: resource.ty.class,
            space: binding.space,
            first: binding.first,
            last: binding.last,
            needs_view: binding.has_counter
                || !matches!(
                    resource.ty.kind,
                    CBuffer | RawBuffer | StructuredBuffer | AccelerationStructure
                ),
        };
        if let Some(problem) = shortfall(signature, &all, interface.profile.stage, &demand) {
            let register = register_name(demand.class, demand.first, demand.space);
            let name = &resource.name;
            let message = format!("the root signature {problem} '{name}' (register {register})");
            let error = Diagnostic::error(resource.span, message);
            return Err(error.with_note(signature.span, "the root signature is here"));
        }
    }
    Ok(())
}

/// Checks the root signature in any compiler's container: by itself, and against the bindings of
/// the shader if there is one.
pub fn check_root_signature(container: &Container) -> Result {
    let Some(bytes) = container.get(Part::ROOT_SIGNATURE) else {
        refuse!(Span::NONE, "the container has no root signature");
    };
    let Some(signature) = part::read(bytes) else {
        refuse!(
            Span::NONE,
            "the root signature is damaged, or of a version after 1.1"
        );
    };
    check_global(&signature)?;
    let Some(program) = container.get(Part::PROGRAM) else {
        return Ok(());
    };
    let Some(state) = container.get(Part::PIPELINE_STATE) else {
        refuse!(
            Span::NONE,
            "only a shader can have a root signature, not a library"
        );
    };
    let (Some(stage), Some(demands)) = (stage_of(program), part::demands(state)) else {
        refuse!(Span::NONE, "the shader's list of bindings is damaged");
    };
    let all = registers(&signature);
    for demand in demands {
        if let Some(problem) = shortfall(&signature, &all, stage, &demand) {
            let register = register_name(demand.class, demand.first, demand.space);
            refuse!(
                Span::NONE,
                "the root signature {problem} register {register}"
            );
        }
    }
    Ok(())
}

fn stage_of(program: &[u8]) -> Option<Stage> {
    let (header, _) = ProgramHeader::ref_from_prefix(program).ok()?;
    let mut stages = Stage::ALL.iter().copied();
    stages.find(|&stage| stage as u32 == header.program_version.get() >> 16)
}

/// How `signature`, which feeds `all`, fails `demand`. The resource's name completes the words.
fn shortfall(
    signature: &RootSignature,
    all: &[Registers],
    stage: Stage,
    demand: &Demand,
) -> Option<String> {
    // The flags are the `DENY_*_SHADER_ROOT_ACCESS` of `D3D12_ROOT_SIGNATURE_FLAGS`.
    let (own, denying_flag) = match stage {
        Stage::Vertex => (Visibility::Vertex, 0x2),
        Stage::Hull => (Visibility::Hull, 0x4),
        Stage::Domain => (Visibility::Domain, 0x8),
        Stage::Geometry => (Visibility::Geometry, 0x10),
        Stage::Pixel => (Visibility::Pixel, 0x20),
        Stage::Amplification => (Visibility::Amplification, 0x100),
        Stage::Mesh => (Visibility::Mesh, 0x200),
        _ => (Visibility::All, 0),
    };
    // Of an unbounded array, only the start must be bound.
    let last = if demand.last == u32::MAX {
        demand.first
    } else {
        demand.last
    };
    let covers = |registers: &&Registers| {
        (registers.class, registers.space) == (demand.class, demand.space)
            && [own, Visibility::All].contains(&registers.visibility)
            && registers.first <= demand.first
            && last <= registers.last
    };
    Some(match all.iter().find(covers) {
        _ if signature.flags & denying_flag != 0 => format!("denies {stage} shaders access to"),
        None => format!("gives {stage} shaders no single range that covers"),
        Some(registers) if registers.is_address && demand.needs_view => {
            "needs a descriptor table, not a root descriptor, for".into()
        }
        Some(_) => return None,
    })
}
