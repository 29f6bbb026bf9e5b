//! Finds the entry points of SPIR-V modules, and what a test binds for each of their variables.
//! The modules themselves are only read.

use crate::gpu::program::{Code, Element, Program, Slot, Stage, UNBOUNDED, View, fill};
use crate::spirv::registers::register_at;
use crate::spirv::{self, declaration};
use anyhow::{Context, Result, bail};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Dim, ExecutionModel, Op, StorageClass, Word};
use std::ffi::CString;
use testcase::{BindPoint, Binding, Class, Kind, Pipeline};

/// What the names of a buffer's counter start with.
const COUNTER: &str = "counter.var.";
const HEAPS: [&str; 2] = ["ResourceDescriptorHeap", "SamplerDescriptorHeap"];

pub fn program(pipeline: &Pipeline, shaders: &[&[u8]]) -> Result<Program> {
    let mut stages = Vec::new();
    let mut slots = Vec::new();
    for &bytes in shaders {
        let module = spirv::load(bytes)?;
        let names = match &pipeline.rays {
            Some(rays) => rays.shaders().into_iter().map(Some).collect(),
            None => vec![None],
        };
        for name in names {
            stages.push(entry_point(&module, bytes, name)?);
        }
        let variables = Variable::all_in(&module)?;
        for variable in variables.iter().filter(|variable| variable.is_used) {
            slots.push(variable.slot(&variables, pipeline)?);
        }
    }
    slots.sort_by_key(|slot| (slot.set, slot.binding));
    slots.dedup();
    Ok(Program { stages, slots })
}

/// The one called `name`, or else the first.
fn entry_point(module: &Module, bytes: &[u8], name: Option<&str>) -> Result<(Stage, Code)> {
    let mut entries = module.entry_points.iter().map(|entry| {
        let model = entry.operands[0].unwrap_execution_model();
        (model, entry.operands[2].unwrap_literal_string())
    });
    let (model, entry) = entries
        .find(|&(_, own)| name.is_none_or(|name| name == own))
        .with_context(|| format!("the module has no `{}`", name.unwrap_or("entry point")))?;
    let code = Code::Spirv {
        words: bytemuck::pod_collect_to_vec(bytes),
        entry: CString::new(entry)?,
    };
    Ok((stage_of(model)?, code))
}

fn stage_of(model: ExecutionModel) -> Result<Stage> {
    Ok(match model {
        ExecutionModel::GLCompute => Stage::Compute,
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::TessellationControl => Stage::Hull,
        ExecutionModel::TessellationEvaluation => Stage::Domain,
        ExecutionModel::Geometry => Stage::Geometry,
        ExecutionModel::Fragment => Stage::Pixel,
        ExecutionModel::TaskEXT => Stage::Amplification,
        ExecutionModel::MeshEXT => Stage::Mesh,
        ExecutionModel::RayGenerationKHR => Stage::RayGeneration,
        ExecutionModel::IntersectionKHR => Stage::Intersection,
        ExecutionModel::AnyHitKHR => Stage::AnyHit,
        ExecutionModel::ClosestHitKHR => Stage::ClosestHit,
        ExecutionModel::MissKHR => Stage::Miss,
        ExecutionModel::CallableKHR => Stage::Callable,
        _ => bail!("no pipeline here takes a {model:?} shader"),
    })
}

/// A variable that needs descriptors.
struct Variable<'a> {
    name: &'a str,
    set: u32,
    binding: u32,
    class: Class,
    view: View,
    /// Whether its image comes with a sampler.
    is_combined: bool,
    /// DXC often leaves unused ones in a module, and those need no descriptors.
    is_used: bool,
    /// Of its array.
    len: Option<u32>,
}

impl<'a> Variable<'a> {
    fn all_in(module: &'a Module) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (id, variable) in spirv::variables(module) {
            if let Some(place) = spirv::binding(module, id) {
                all.push(Self::read(module, id, variable, place)?);
            }
        }
        Ok(all)
    }

    fn read(
        module: &'a Module,
        id: Word,
        variable: &Instruction,
        (set, binding): (u32, u32),
    ) -> Result<Self> {
        let operand = |inst: &Instruction, index: usize| {
            declaration(module, inst.operands[index].unwrap_id_ref())
        };
        let mut ty = operand(declaration(module, variable.result_type.unwrap_or(0))?, 1)?;
        let len = match ty.class.opcode {
            Op::TypeArray => Some(operand(ty, 1)?.operands[0].unwrap_literal_bit32()),
            Op::TypeRuntimeArray => Some(UNBOUNDED),
            _ => None,
        };
        if len.is_some() {
            ty = operand(ty, 0)?;
        }
        let is_combined = ty.class.opcode == Op::TypeSampledImage;
        if is_combined {
            ty = operand(ty, 0)?;
        }
        let name = spirv::name(module, id).unwrap_or_default();
        let has = |member, decoration| {
            spirv::decoration(module, ty.result_id.unwrap_or(0), member, decoration).is_some()
        };
        let is_uniform = variable.operands[0] == Operand::StorageClass(StorageClass::Uniform)
            && has(None, Decoration::Block);
        let (class, view) = match ty.class.opcode {
            Op::TypeStruct if is_uniform => (Class::Cbv, View::Uniform),
            Op::TypeStruct if name.starts_with(COUNTER) => (Class::Uav, View::Counter),
            Op::TypeStruct if has(Some(0), Decoration::NonWritable) => (Class::Srv, View::Storage),
            Op::TypeStruct => (Class::Uav, View::Storage),
            Op::TypeSampler => (Class::Sampler, View::Sampler),
            Op::TypeAccelerationStructureKHR => (Class::Srv, View::Scene),
            Op::TypeImage => image_view(module, id, ty),
            other => bail!("no descriptor holds the Op{other:?} of `{name}`"),
        };
        Ok(Self {
            name,
            set,
            binding,
            class,
            view,
            is_combined,
            is_used: spirv::is_used(module, id),
            len,
        })
    }

    fn slot(&self, all: &[Self], pipeline: &Pipeline) -> Result<Slot> {
        let Self {
            name,
            set,
            binding,
            class,
            mut view,
            ..
        } = *self;
        let unbound = |view| {
            format!("nothing is bound for `{name}`, a {view:?} at binding {binding} of set {set}")
        };
        if self.is_combined {
            let sampler = self.described(pipeline, View::Sampler);
            view = View::Combined(sampler.with_context(|| unbound(View::Sampler))?.resource);
        }
        // A counter is found through its buffer.
        let owner = name.strip_prefix(COUNTER);
        let is_owner = |other: &&Self| Some(other.name) == owner && other.class == Class::Uav;
        let declared = all.iter().find(is_owner).unwrap_or(self);
        let find = |index: u32| {
            let whole = match self.described(pipeline, view) {
                Some(described) => described,
                None if declared.has_place_in_direct3d() => {
                    return declared.as_in_direct3d(pipeline, index);
                }
                None => named(pipeline, owner.unwrap_or(name), class)?,
            };
            // A test has no arrays of samplers, so one fills them.
            let index = if view == View::Sampler {
                0
            } else {
                index as usize
            };
            (index < pipeline.array_size(whole)).then_some((whole, index))
        };
        let elements = fill(pipeline, view, self.len.unwrap_or(1), find);
        Ok(Slot {
            set,
            binding,
            class,
            view,
            is_array: self.len.is_some(),
            elements: elements.with_context(|| unbound(view))?,
        })
    }

    /// What the test's `VulkanBinding` puts here for `view`.
    fn described(&self, pipeline: &Pipeline, view: View) -> Option<Binding> {
        let is_here = |bound: &Binding| {
            let BindPoint::Descriptor {
                set,
                binding,
                counter,
            } = bound.point
            else {
                return false;
            };
            let binding = if view == View::Counter {
                counter
            } else {
                Some(binding)
            };
            (set, binding) == (self.set, Some(self.binding)) && view.suits(*bound, pipeline)
        };
        pipeline.bindings.iter().copied().find(is_here)
    }

    fn has_place_in_direct3d(&self) -> bool {
        HEAPS.contains(&self.name) || register_at(self.set, self.binding).is_some()
    }

    /// What the test has at `index` of the heap or of the registers that this stands for.
    fn as_in_direct3d(&self, pipeline: &Pipeline, index: u32) -> Option<Element> {
        let (class, point) = if HEAPS.contains(&self.name) {
            (self.class, BindPoint::Heap(index))
        } else {
            register_at(self.set, self.binding + index)?
        };
        pipeline.find(class, point)
    }
}

/// What a test without `VulkanBinding` has for a variable without a register: its resource of the
/// same name.
fn named(pipeline: &Pipeline, name: &str, class: Class) -> Option<Binding> {
    let is_named = |bound: &Binding| {
        let own = match bound.kind {
            Kind::Sampler | Kind::SamplerComparison => &pipeline.samplers[bound.resource].name,
            Kind::AccelerationStructure => &pipeline.scenes[bound.resource].name,
            _ => &pipeline.buffers[bound.resource].name,
        };
        matches!(bound.point, BindPoint::Register { .. })
            && bound.kind.class() == class
            && own == name
    };
    pipeline.bindings.iter().copied().find(is_named)
}

fn image_view(module: &Module, variable: Word, image: &Instruction) -> (Class, View) {
    // The operands of `OpTypeImage`, from the SPIR-V specification.
    let is_storage = image.operands[5] == Operand::LiteralBit32(2);
    let view = match image.operands[1].unwrap_dim() {
        Dim::DimBuffer => View::Texels,
        Dim::DimSubpassData => {
            let index = spirv::number(module, variable, None, Decoration::InputAttachmentIndex);
            View::Attachment(index.unwrap_or(0))
        }
        _ => View::Image,
    };
    (if is_storage { Class::Uav } else { Class::Srv }, view)
}
