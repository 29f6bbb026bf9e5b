//! `-spirv` and its flags. As in dxc, most of them are ignored without it.

use backend::spirv::{self, RegisterBinding, Shift, Slot};
use midend::interface::ResourceClass;
use midend::target::PathLayouts;

use super::Role::{Plain, Recorded};
use super::{Flag, choose, dxc, expected};
use crate::arguments::Result;
use crate::arguments::draft::Draft;

/// What these flags have said, until it is known whether `-spirv` is among them.
#[derive(Default)]
pub struct SpirvFlags {
    pub options: spirv::Options,
    pub environment: Option<String>,
    pub layouts: PathLayouts,
    pub raw_matrices_by_rows: bool,
    /// All that `-fspv-debug` has asked for.
    pub debug: Option<DebugRequest>,
}

#[derive(Clone, Copy, Default)]
pub struct DebugRequest {
    pub files: bool,
    pub sources: bool,
    pub lines: bool,
    pub arguments: bool,
}

pub const FLAGS: &[Flag] = &[
    SPIRV,
    dxc(&["fspv-target-env"], Recorded)
        .help("vulkan1.0 [default] to vulkan1.4, or vulkan1.1spirv1.4")
        .text("VERSION", |d, name| d.spirv.environment = Some(name.into())),
    dxc(&["fspv-extension"], Recorded)
        .help("Allow an extension, or with KHR all of those [default: any that is needed]")
        .text("NAME", |d, name| {
            d.spirv.options.extensions.0.push(name.into())
        }),
    dxc(&["fspv-entrypoint-name"], Recorded)
        .help("The entry point's name in the module")
        .text("NAME", |d, name| {
            d.spirv.options.entry_name = Some(name.into())
        }),
    dxc(&["fspv-enable-maximal-reconvergence"], Recorded)
        .help("Make the driver keep the lanes of every wave op")
        .switch(|d| d.spirv.options.reconverges_maximally = true),
    B_SHIFT,
    S_SHIFT,
    T_SHIFT,
    U_SHIFT,
    dxc(&["fvk-auto-shift-bindings"], Recorded)
        .help("Shift the resources that have no register too")
        .switch(|d| d.spirv.options.shifts_automatic_bindings = true),
    BIND_REGISTER,
    dxc(&["fvk-bind-globals"], Recorded)
        .help("Where $Globals is")
        .several(SLOT, |d, words| {
            set_slot(&mut d.spirv.options.globals, words)
        }),
    RESOURCE_HEAP,
    SAMPLER_HEAP,
    COUNTER_HEAP,
    FLATTEN_ARRAYS,
    dxc(&["fspv-preserve-bindings"], Recorded)
        .help("Declare unused resources too")
        .switch(|d| d.spirv.options.keeps_unused_resources = true),
    dxc(&["fspv-preserve-interface"], Recorded)
        .help("Declare unused inputs too")
        .switch(|d| d.spirv.options.keeps_unused_inputs = true),
    dxc(&["fvk-stage-io-order"], Recorded)
        .help("Number locations in the order decl [default] or alpha")
        .parsed("ORDER", |d, value| {
            d.spirv.options.sorts_locations = choose(value, &[("alpha", true), ("decl", false)])?;
            Ok(())
        }),
    dxc(&["fvk-use-dx-layout"], Recorded)
        .help("Lay buffers out as Direct3D does")
        .switch(|d| d.spirv.layouts = PathLayouts::Direct3D),
    dxc(&["fvk-use-gl-layout"], Recorded)
        .help("Lay them out by std140 and std430 [default: those, with relaxed vectors]")
        .switch(|d| d.spirv.layouts = PathLayouts::OpenGl),
    dxc(&["fvk-use-scalar-layout"], Recorded)
        .help("Align everything in them only to its scalars")
        .switch(|d| d.spirv.layouts = PathLayouts::Scalar),
    dxc(&["fspv-use-legacy-buffer-matrix-order"], Recorded)
        .help("Byte-address buffers hold matrices by rows")
        .switch(|d| d.spirv.raw_matrices_by_rows = true),
    dxc(&["fspv-use-unknown-image-format"], Recorded)
        .help("Infer no format from the type of a texel")
        .switch(|d| d.spirv.options.leaves_formats_unknown = true),
    dxc(&["fvk-invert-y"], Recorded)
        .help("Negate the y of the position that is output")
        .switch(|d| d.spirv.options.inverts_y = true),
    dxc(&["fvk-use-dx-position-w"], Recorded)
        .help("Give a pixel's position the w that Direct3D does")
        .switch(|d| d.spirv.options.inverts_position_w = true),
    dxc(&["fvk-support-nonzero-base-vertex"], Recorded)
        .help("Count SV_VertexID from the draw's first vertex")
        .switch(|d| d.spirv.options.subtracts_base_vertex = true),
    dxc(&["fvk-support-nonzero-base-instance"], Recorded)
        .help("Count SV_InstanceID from the draw's first instance")
        .switch(|d| d.spirv.options.subtracts_base_instance = true),
    dxc(&["fspv-reflect"], Recorded)
        .help("Record semantics, counters and the types of resources")
        .switch(|d| d.spirv.options.reflects = true),
    dxc(&["fspv-debug"], Plain)
        .help("Record file, source, line or tool; without -spirv, the same as -Zi")
        .parsed("KIND", request_debug),
];

const SLOT: &[&str] = &["BINDING", "SET"];
const SHIFT: &[&str] = &["COUNT", "SPACE"];

pub const SPIRV: Flag = dxc(&["spirv"], Recorded)
    .help("Write SPIR-V for Vulkan instead of DXIL")
    .switch(|d| d.pending.writes_spirv = true);

pub const B_SHIFT: Flag = dxc(&["fvk-b-shift"], Recorded)
    .help("Add to the b registers of a space, or of all, to make their bindings")
    .several(SHIFT, |d, words| {
        add_shift(d, ResourceClass::CBuffer, words)
    });

pub const S_SHIFT: Flag = dxc(&["fvk-s-shift"], Recorded)
    .help("Likewise for s")
    .several(SHIFT, |d, words| {
        add_shift(d, ResourceClass::Sampler, words)
    });

pub const T_SHIFT: Flag = dxc(&["fvk-t-shift"], Recorded)
    .help("Likewise for t")
    .several(SHIFT, |d, words| add_shift(d, ResourceClass::Srv, words));

pub const U_SHIFT: Flag = dxc(&["fvk-u-shift"], Recorded)
    .help("Likewise for u")
    .several(SHIFT, |d, words| add_shift(d, ResourceClass::Uav, words));

pub const FLATTEN_ARRAYS: Flag = dxc(&["fspv-flatten-resource-arrays"], Recorded)
    .help("Give each element of an array of resources a binding")
    .switch(|d| d.spirv.options.flattens_resource_arrays = true);

pub const BIND_REGISTER: Flag = dxc(&["fvk-bind-register", "vkbr"], Recorded)
    .help("Where one register is; every resource then needs this")
    .several(&["REGISTER", "SPACE", "BINDING", "SET"], bind_register);

pub const RESOURCE_HEAP: Flag = dxc(&["fvk-bind-resource-heap"], Recorded)
    .help("Where ResourceDescriptorHeap is")
    .several(SLOT, |d, words| {
        set_slot(&mut d.spirv.options.heaps.resources, words)
    });

pub const SAMPLER_HEAP: Flag = dxc(&["fvk-bind-sampler-heap"], Recorded)
    .help("Where SamplerDescriptorHeap is")
    .several(SLOT, |d, words| {
        set_slot(&mut d.spirv.options.heaps.samplers, words)
    });

pub const COUNTER_HEAP: Flag = dxc(&["fvk-bind-counter-heap"], Recorded)
    .help("Where the counters of the heap's buffers are")
    .several(SLOT, |d, words| {
        set_slot(&mut d.spirv.options.heaps.counters, words)
    });

fn number(word: &str) -> Result<u32> {
    word.parse().map_err(|_| expected("a number", word))
}

fn slot(words: &[&str]) -> Result<Slot> {
    Ok(Slot {
        binding: number(words[0])?,
        set: number(words[1])?,
    })
}

fn set_slot(target: &mut Option<Slot>, words: &[&str]) -> Result {
    *target = Some(slot(words)?);
    Ok(())
}

fn add_shift(draft: &mut Draft, class: ResourceClass, words: &[&str]) -> Result {
    let space = match words[1] {
        "all" => None,
        space => Some(number(space)?),
    };
    draft.spirv.options.shifts.push(Shift {
        class,
        by: number(words[0])?,
        space,
    });
    Ok(())
}

fn bind_register(draft: &mut Draft, words: &[&str]) -> Result {
    use ResourceClass::*;
    let with_number =
        |class: ResourceClass| Some((class, words[0].strip_prefix(class.letter())?.parse().ok()?));
    let Some((class, register)) = [CBuffer, Sampler, Srv, Uav]
        .into_iter()
        .find_map(with_number)
    else {
        return Err(expected("a register such as t3", words[0]));
    };
    let binding = RegisterBinding {
        class,
        register,
        space: number(words[1])?,
        slot: slot(&words[2..])?,
    };
    draft.spirv.options.registers.push(binding);
    Ok(())
}

fn request_debug(draft: &mut Draft, kind: &str) -> Result {
    /// With whether each wants files, sources, lines and arguments.
    const KINDS: &[(&str, [bool; 4])] = &[
        ("file", [true, false, false, false]),
        ("source", [true, true, false, false]),
        ("line", [true, true, true, false]),
        ("tool", [false, false, false, true]),
        ("rich", [true, false, true, false]),
        ("rich-with-source", [true, true, true, false]),
        ("vulkan", [true, false, true, false]),
        ("vulkan-with-source", [true, true, true, false]),
    ];
    let [files, sources, lines, arguments] = choose(kind, KINDS)?;
    let request = draft.spirv.debug.get_or_insert_default();
    request.files |= files;
    request.sources |= sources;
    request.lines |= lines;
    request.arguments |= arguments;
    draft.pending.debug.full = true;
    Ok(())
}
