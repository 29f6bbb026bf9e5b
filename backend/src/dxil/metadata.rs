//! The named metadata that describes a module to drivers. The keys and the order of fields are those of DXC's `include/dxc/DXIL/DxilMetadataHelper.h`.

use midend::entity::Table;
use midend::interface::{
    Component, Contents, DataType, Properties, ResourceClass, ResourceFlags, ResourceKind, Stage,
    WaveSize,
};
use midend::ir::{FuncId, Type};

use super::flags::Flags;
use super::geometry::{primitive_code, stream_mask, topology_code};
use super::signature::{BySide, Packed};
use super::types::{Llvm, Use, texel_component};
use super::{Binding, Entry, Program};
use crate::bitcode::{Constant, FunctionId, MetadataId, Operands, Value};

pub const PRODUCER: &str = concat!("shaderc-rs ", env!("CARGO_PKG_VERSION"));

/// Something that can be an operand of a node.
pub trait ToMetadata {
    fn make(self, llvm: &mut Llvm) -> Option<MetadataId>;
}

macro_rules! operands {
    ($($ty:ty => |$this:ident, $llvm:tt| $make:expr;)*) => {
        $(impl ToMetadata for $ty {
            fn make(self, $llvm: &mut Llvm) -> Option<MetadataId> {
                let $this = self;
                $make
            }
        })*
    };
}

operands! {
    Option<MetadataId> => |id, _| id;
    MetadataId => |id, _| Some(id);
    Value => |value, llvm| Some(llvm.meta_value(value));
    FunctionId => |function, llvm| Value::Function(function).make(llvm);
    bool => |value, llvm| llvm.bits(Type::I1, value.into()).make(llvm);
    u8 => |value, llvm| llvm.bits(Type::I8, value.into()).make(llvm);
    u32 => |value, llvm| Some(llvm.meta_u32(value));
    u64 => |value, llvm| llvm.bits(Type::I64, value).make(llvm);
    f32 => |value, llvm| llvm.bits(Type::F32, value.to_bits().into()).make(llvm);
    &'static str => |text, llvm| Some(llvm.meta_string(text));
    String => |text, llvm| Some(llvm.meta_string(text));
    &[u32] => |numbers, llvm| {
        let operands = numbers.iter().map(|&number| number.make(llvm)).collect();
        Some(llvm.meta_node(operands))
    };
    // An empty list is written as null.
    Operands => |list, llvm| (!list.is_empty()).then(|| llvm.meta_node(list));
}

/// A list of operands.
macro_rules! list {
    ($llvm:expr $(, $operand:expr)* $(,)?) => {
        crate::bitcode::Operands::from_slice(&[$({
            let operand = $operand;
            crate::dxil::metadata::ToMetadata::make(operand, $llvm)
        }),*])
    };
}

/// A node with these operands.
macro_rules! node {
    ($llvm:expr $(, $operand:expr)* $(,)?) => {{
        let operands = crate::dxil::metadata::list!($llvm $(, $operand)*);
        $llvm.meta_node(operands)
    }};
}

pub(super) use {list, node};

/// The keys of an entry point's properties.
mod property {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const AUTOMATIC_SPACE: u32 = 5;
    pub const PAYLOAD_SIZE: u32 = 6;
    pub const ATTRIBUTES_SIZE: u32 = 7;
    pub const STAGE: u32 = 8;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const WAVE_SIZE_RANGE: u32 = 23;
}

/// The keys of the optional properties of resources and of signature elements.
mod tag {
    pub const TEXEL_COMPONENT: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const FEEDBACK: u32 = 2;
    pub const ATOMIC64: u32 = 3;
    pub const STREAM: u32 = 0;
    pub const INDEXED_COLUMNS: u32 = 2;
    pub const USED_COLUMNS: u32 = 3;
}

/// Writes the metadata of one of a container's modules.
pub struct Describer<'m, 'a> {
    pub llvm: &'m mut Llvm<'a>,
    pub program: &'m Program<'a>,
    pub functions: &'m Table<FuncId, Option<FunctionId>>,
    /// Empty unless the module is a library's code.
    pub resource_globals: &'m [Value],
    /// Whether resources keep their names.
    pub named: bool,
}

impl Describer<'_, '_> {
    pub fn run(mut self) {
        let Program {
            interface, options, ..
        } = *self.program;
        let stage = interface.profile.stage;
        let model = u32::from(interface.profile.model);
        let mut named = vec![
            ("llvm.ident", vec![node!(self.llvm, PRODUCER)]),
            ("dx.version", vec![node!(self.llvm, 1u32, model)]),
            (
                "dx.valver",
                vec![node!(self.llvm, 1u32, u32::from(options.validator))],
            ),
            (
                "dx.shaderModel",
                vec![node!(self.llvm, stage.prefix(), 6u32, model)],
            ),
        ];
        let resources = self.resources();
        if let Some(resources) = resources {
            named.push(("dx.resources", vec![resources]));
        }

        let mut entries = Vec::new();
        if stage == Stage::Library {
            let mut properties = self.flags(self.program.flags);
            if let Some(space) = options.automatic_space {
                properties.extend(list!(self.llvm, property::AUTOMATIC_SPACE, &[space][..]));
            }
            entries.push(node!(self.llvm, None, "", None, resources, properties));
            if let Some(qualifiers) = self.payload_qualifiers() {
                named.push(("dx.dxrPayloadAnnotations", vec![qualifiers]));
            }
        } else if let Some(entry) = self.program.only_entry() {
            let words =
                self.program
                    .dependence
                    .serialize(stage, &entry.signatures, entry.reads_view_id);
            if words.iter().any(|&word| word != 0) {
                let ty = self
                    .llvm
                    .module
                    .array(self.llvm.module.i32, words.len() as u32);
                let array = self.llvm.constant(
                    ty,
                    Constant::Data(words.into_iter().map(u64::from).collect()),
                );
                named.push(("dx.viewIdState", vec![node!(self.llvm, array)]));
            }
        }
        for entry in self.program.entries {
            entries.push(self.entry(entry, resources.filter(|_| stage != Stage::Library)));
        }
        named.push(("dx.entryPoints", entries));
        self.llvm.named_metadata.extend(named);
    }

    fn function(&self, id: FuncId) -> FunctionId {
        self.functions[id].expect("entry points are declared")
    }

    fn resources(&mut self) -> Option<MetadataId> {
        if self.program.bindings.is_empty() {
            return None;
        }
        let mut srvs = Operands::new();
        let mut uavs = Operands::new();
        let mut constants = Operands::new();
        let mut samplers = Operands::new();
        for (position, binding) in self.program.bindings.iter().enumerate() {
            let list = match self.program.interface.resources[binding.resource].ty.class {
                ResourceClass::Srv => &mut srvs,
                ResourceClass::Uav => &mut uavs,
                ResourceClass::CBuffer => &mut constants,
                ResourceClass::Sampler => &mut samplers,
            };
            let global = self.resource_globals.get(position).copied();
            list.push(Some(self.resource(binding, global)));
        }
        Some(node!(self.llvm, srvs, uavs, constants, samplers))
    }

    fn resource(&mut self, binding: &Binding, global: Option<Value>) -> MetadataId {
        let llvm = &mut *self.llvm;
        let resource = &self.program.interface.resources[binding.resource];
        let element = llvm.resource(resource);
        let contents = llvm.per_register(element, resource);
        let pointer = llvm.pointer(contents, 0);
        let symbol = match global {
            Some(global) if llvm.type_of(global, &[]) == pointer => global,
            Some(global) => llvm.constant(pointer, Constant::Bitcast(global)),
            None => llvm.undef(pointer),
        };
        let name = if self.named {
            resource.name.clone()
        } else {
            String::new()
        };
        let mut fields = list!(
            llvm,
            binding.id,
            symbol,
            name,
            binding.space,
            binding.first,
            resource.count
        );

        let ty = resource.ty;
        let mut extras = match ty.contents {
            Contents::Texels { component, .. } => {
                list!(
                    llvm,
                    tag::TEXEL_COMPONENT,
                    texel_component(component) as u32
                )
            }
            Contents::Elements { stride, .. } => list!(llvm, tag::STRIDE, stride),
            Contents::Feedback(kind) => list!(llvm, tag::FEEDBACK, u32::from(kind)),
            _ if ty.kind == ResourceKind::TBuffer => {
                list!(llvm, tag::TEXEL_COMPONENT, Component::U32 as u32)
            }
            _ if ty.kind == ResourceKind::AccelerationStructure => {
                list!(llvm, tag::TEXEL_COMPONENT, Component::I32 as u32)
            }
            _ => list!(llvm),
        };
        if binding.has_atomic64 {
            extras.extend(list!(llvm, tag::ATOMIC64, 1u32));
        }
        let has = |flag| ty.flags.contains(flag);
        fields.extend(match (ty.class, ty.contents) {
            (ResourceClass::Srv, Contents::Texels { samples, .. }) => {
                list!(llvm, ty.kind as u32, samples, extras)
            }
            (ResourceClass::Srv, _) => list!(llvm, ty.kind as u32, 0u32, extras),
            (ResourceClass::Uav, _) => {
                let coherent = has(ResourceFlags::GLOBALLY_COHERENT);
                let ordered = has(ResourceFlags::RASTERIZER_ORDERED);
                list!(
                    llvm,
                    ty.kind as u32,
                    coherent,
                    binding.has_counter,
                    ordered,
                    extras
                )
            }
            (_, Contents::Constants { size, .. }) => list!(llvm, size, extras),
            _ => list!(
                llvm,
                u32::from(has(ResourceFlags::COMPARISON_SAMPLER)),
                extras
            ),
        });
        llvm.meta_node(fields)
    }

    fn entry(&mut self, entry: &Entry, resources: Option<MetadataId>) -> MetadataId {
        let BySide {
            inputs,
            outputs,
            patch,
        } = BySide::from_fn(|side| {
            let numbered = entry.signatures[side].iter().zip(0..);
            numbered
                .map(|(packed, id)| Some(element(self.llvm, packed, id)))
                .collect::<Operands>()
        });
        let has_signatures = entry.signatures.all().next().is_some();
        let signatures = has_signatures.then(|| node!(self.llvm, inputs, outputs, patch));
        let function = self.function(entry.point.function);
        let properties = self.properties(entry);
        node!(
            self.llvm,
            function,
            entry.point.symbol.clone(),
            signatures,
            resources,
            properties
        )
    }

    fn flags(&mut self, flags: Flags) -> Operands {
        if flags.is_empty() {
            list!(self.llvm)
        } else {
            list!(self.llvm, property::FLAGS, flags.bits())
        }
    }

    fn properties(&mut self, entry: &Entry) -> Operands {
        let in_library = self.program.interface.is_library();
        let mut flags = if in_library {
            Flags::empty()
        } else {
            self.program.flags
        };
        flags.set(
            Flags::EARLY_DEPTH_STENCIL,
            matches!(
                entry.point.properties,
                Properties::Pixel {
                    early_depth_stencil: true,
                    ..
                }
            ),
        );
        let mut all = self.flags(flags);
        if in_library {
            all.extend(list!(
                self.llvm,
                property::STAGE,
                entry.point.stage() as u32
            ));
        }
        let patch_function = entry.point.functions().nth(1).map(|id| self.function(id));
        let llvm = &mut *self.llvm;
        let payload = entry.payload_bytes;
        all.extend(match entry.point.properties {
            Properties::Compute { threads, .. } => list!(llvm, property::THREADS, &threads[..]),
            Properties::Geometry(geometry) => {
                let state = [
                    primitive_code(geometry.input),
                    geometry.max_vertices,
                    stream_mask(&geometry),
                    topology_code(&geometry),
                    geometry.instances,
                ];
                list!(llvm, property::GEOMETRY, &state[..])
            }
            Properties::Domain {
                domain,
                input_control_points,
            } => {
                list!(
                    llvm,
                    property::DOMAIN,
                    &[domain as u32, input_control_points][..]
                )
            }
            Properties::Hull(hull) => {
                let function = patch_function.and_then(|function| function.make(llvm));
                let inputs = hull.input_control_points;
                let outputs = hull.output_control_points;
                let domain = hull.domain as u32;
                let partitioning = hull.partitioning as u32;
                let output = hull.output as u32;
                list!(
                    llvm,
                    property::HULL,
                    node!(
                        llvm,
                        function,
                        inputs,
                        outputs,
                        domain,
                        partitioning,
                        output,
                        hull.max_tess_factor
                    )
                )
            }
            Properties::Mesh(mesh) => {
                let state = node!(
                    llvm,
                    &mesh.threads[..],
                    mesh.max_vertices,
                    mesh.max_primitives,
                    mesh.topology as u32,
                    payload
                );
                list!(llvm, property::MESH, state)
            }
            Properties::Amplification { threads, .. } => {
                list!(
                    llvm,
                    property::AMPLIFICATION,
                    node!(llvm, &threads[..], payload)
                )
            }
            Properties::Ray {
                stage: Stage::AnyHit | Stage::ClosestHit,
                ..
            } => {
                list!(
                    llvm,
                    property::PAYLOAD_SIZE,
                    payload,
                    property::ATTRIBUTES_SIZE,
                    entry.attribute_bytes
                )
            }
            Properties::Ray {
                stage: Stage::Miss | Stage::Callable,
                ..
            } => {
                list!(llvm, property::PAYLOAD_SIZE, payload)
            }
            Properties::Ray { .. } | Properties::Pixel { .. } | Properties::Vertex => list!(llvm),
        });
        if let Properties::Compute {
            wave_size:
                Some(WaveSize {
                    min,
                    max,
                    preferred,
                }),
            ..
        } = entry.point.properties
        {
            all.extend(match self.program.interface.profile.model {
                ..8 => list!(llvm, property::WAVE_SIZE, &[min][..]),
                _ if max <= min => list!(llvm, property::WAVE_SIZE_RANGE, &[min, 0, 0][..]),
                _ => list!(llvm, property::WAVE_SIZE_RANGE, &[min, max, preferred][..]),
            });
        }
        if in_library {
            all.extend(list!(llvm, property::AUTOMATIC_SPACE, &[0][..]));
        }
        all
    }

    fn payload_qualifiers(&mut self) -> Option<MetadataId> {
        const STRUCTS: u32 = 0;
        const ACCESS: u32 = 0;
        let llvm = &mut *self.llvm;
        let interface = self.program.interface;
        let mut all = list!(llvm, STRUCTS);
        let mut seen = Vec::new();
        for (id, ty) in interface.types.iter() {
            let DataType::Struct(payload) = ty else {
                continue;
            };
            if payload.fields.iter().all(|field| field.access.is_empty()) {
                continue;
            }
            let ty = llvm.data(id, Use::Record);
            if !seen.contains(&ty) {
                let fields: Operands = payload
                    .fields
                    .iter()
                    .map(|field| [ACCESS, field.access.bits()][..].make(llvm))
                    .collect();
                seen.push(ty);
                all.extend(list!(llvm, llvm.undef(ty), fields));
            }
        }
        (!seen.is_empty() && interface.profile.model >= 6).then(|| llvm.meta_node(all))
    }
}

fn element(llvm: &mut Llvm, packed: &Packed, id: u32) -> MetadataId {
    let element = packed.element;
    let mut extras = Operands::new();
    for (tag, value) in [
        (tag::STREAM, element.stream),
        (tag::INDEXED_COLUMNS, packed.usage.indexed),
        (tag::USED_COLUMNS, packed.usage.columns),
    ] {
        if value != 0 {
            extras.extend(list!(llvm, tag, u32::from(value)));
        }
    }
    let row = packed.start.map_or(u32::MAX, |start| start.row);
    let column = packed.start.map_or(u8::MAX, |start| start.column);
    let name = packed.name().to_owned();
    let component = packed.component as u8;
    let value = element.system_value as u8;
    node!(
        llvm,
        id,
        name,
        component,
        value,
        &element.indices[..],
        packed.interpolation as u8,
        element.rows(),
        element.columns,
        row,
        column,
        extras
    )
}
