//! Entry points, with their signatures and the properties of their stages.

use midend::interface::{Properties, Stage, WaveSize};
use midend::ir::FuncId;

use super::{Describer, ToMetadata, list, node, property};
use crate::bitcode::{FunctionId, MetadataId, Operands};
use crate::dxil::Entry;
use crate::dxil::flags::Flags;
use crate::dxil::geometry::{primitive_code, stream_mask, topology_code};
use crate::dxil::keys::element as tag;
use crate::dxil::signature::{BySide, Packed};
use crate::dxil::types::Llvm;

impl Describer<'_, '_> {
    fn function(&self, id: FuncId) -> FunctionId {
        self.functions[id].expect("entry points are declared")
    }

    pub(super) fn entry(&mut self, entry: &Entry, resources: Option<MetadataId>) -> MetadataId {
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

    fn properties(&mut self, entry: &Entry) -> Operands {
        let in_library = self.program.interface.is_library();
        let mut flags = if in_library {
            Flags::empty()
        } else {
            self.program.flags
        };
        let is_early = matches!(
            entry.point.properties,
            Properties::Pixel {
                early_depth_stencil: true,
                ..
            }
        );
        flags.set(Flags::EARLY_DEPTH_STENCIL, is_early);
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
                let state = node!(
                    llvm,
                    function,
                    inputs,
                    outputs,
                    domain,
                    partitioning,
                    output,
                    hull.max_tess_factor
                );
                list!(llvm, property::HULL, state)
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
