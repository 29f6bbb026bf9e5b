//! One look at all the code, for what declarations must know in advance.

use indexmap::IndexMap;

use midend::interface::{Interface, ResourceId, ResourceType, ResourceTypeId, Stage};
use midend::ir::{
    BarrierMode, BarrierSemantics, Convergence, Def, Dfg, GlobalId, Inst, Module, Op, OpClass,
    Operand, RayProperty, Storage, Value,
};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::Result;

/// What a handle is one of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Resource(ResourceId),
    Heap(ResourceTypeId),
}

impl Source {
    /// With the index of the handle.
    pub fn of(dfg: &Dfg, handle: Value) -> Option<(Self, Value)> {
        match dfg.view(handle)? {
            (Op::Handle(id), &[index]) => Some((Self::Resource(id), index)),
            (Op::HeapHandle(id), &[index]) => Some((Self::Heap(id), index)),
            _ => None,
        }
    }

    pub fn ty(self, interface: &Interface) -> ResourceType {
        match self {
            Self::Resource(id) => interface.resources[id].ty,
            Self::Heap(id) => interface.resource_types[id],
        }
    }
}

/// What the code does with a [`Source`].
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub has_atomics: bool,
    pub has_wide_atomics: bool,
    /// Whether an index into it is known only at run time.
    pub is_indexed: bool,
}

pub struct Survey {
    pub sources: IndexMap<Source, Usage, FxBuildHasher>,
    /// The buffers whose counters are used, in order of first use.
    pub counted: Vec<Source>,
    /// The arrays that atomic ops work on, which must hold integers.
    pub atomic_globals: FxHashSet<GlobalId>,
    pub has_queries: bool,
}

impl Survey {
    pub fn of(module: &Module) -> Result<Self> {
        let mut survey = Self {
            sources: IndexMap::default(),
            counted: Vec::new(),
            atomic_globals: FxHashSet::default(),
            has_queries: false,
        };
        for entry in &module.interface.entries {
            for function in entry.functions() {
                let Some(tree) = &module.functions[function].body else {
                    unreachable!("an entry point has a body")
                };
                let mut verdict = Ok(());
                tree.walk(tree.body, |inst| {
                    if verdict.is_ok() && tree.liveness().needs(inst) {
                        verdict = check_stage(module, &tree.dfg, inst, entry.stage());
                        survey.note(&tree.dfg, inst);
                    }
                });
                verdict?;
            }
        }

        Ok(survey)
    }

    /// The declared resources that the code uses.
    pub fn resources(&self) -> impl Iterator<Item = ResourceId> {
        self.sources.keys().filter_map(|source| match *source {
            Source::Resource(id) => Some(id),
            Source::Heap(_) => None,
        })
    }

    pub fn usage(&self, source: Source) -> Usage {
        self.sources.get(&source).copied().unwrap_or_default()
    }

    fn note(&mut self, dfg: &Dfg, inst: Inst) {
        let data = &dfg[inst];
        let handle = match data.op {
            Op::Handle(_) | Op::HeapHandle(_) => dfg.result(inst),
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange | Op::UpdateCounter => {
                dfg.named(inst)[Operand::Resource]
            }
            Op::Atomic(_) | Op::CompareExchange => {
                if let Def::Global(global) = dfg.def(dfg.named(inst)[Operand::Pointer]) {
                    self.atomic_globals.insert(global);
                }
                return;
            }
            op => {
                self.has_queries |= op.info().class == OpClass::Ray;
                return;
            }
        };
        let Some((source, index)) = Source::of(dfg, handle) else {
            return;
        };
        let usage = self.sources.entry(source).or_default();
        usage.is_indexed |= dfg.as_bits(index).is_none();
        match data.op {
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => {
                usage.has_atomics = true;
                usage.has_wide_atomics |= data.ty.bits() == 64;
            }
            Op::UpdateCounter if !self.counted.contains(&source) => self.counted.push(source),
            _ => {}
        }
    }
}

fn check_stage(module: &Module, dfg: &Dfg, inst: Inst, stage: Stage) -> Result {
    use Stage::*;
    let data = &dfg[inst];
    let named = dfg.named(inst);
    let bits = |role| dfg.as_bits(named[role]).unwrap_or(0) as u32;
    let (is_available, what) = match data.op {
        _ if data.convergence() == Convergence::Derivative => {
            (stage == Pixel || stage.has_groups(), "a derivative")
        }
        Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange => {
            let root = dfg.def(dfg.pointer_root(named[Operand::Pointer]));
            let is_shared = matches!(root, Def::Global(id) if module.globals[id].storage == Storage::GroupShared);
            (!is_shared || stage.has_groups(), "groupshared memory")
        }
        Op::Barrier | Op::Fence => {
            let mode = BarrierMode::from_bits_retain(bits(Operand::BarrierMode));
            let needs_group = mode.contains(BarrierMode::SYNC_GROUP);
            (!needs_group || stage.has_groups(), "a group's barrier")
        }
        Op::BarrierByType | Op::BarrierByHandle => {
            let semantics = BarrierSemantics::from_bits_retain(bits(Operand::BarrierSemantics));
            let needs_group = semantics.contains(BarrierSemantics::SYNC_GROUP);
            (!needs_group || stage.has_groups(), "a group's barrier")
        }
        Op::Discard => (stage == Pixel, "discarding"),
        Op::EvalSnapped | Op::EvalSampleIndex | Op::EvalCentroid | Op::AttributeAtVertex => {
            (stage == Pixel, "interpolation")
        }
        Op::SetMeshOutputCounts => (stage == Mesh, "'SetMeshOutputCounts'"),
        Op::DispatchMesh(_) => (stage == Amplification, "'DispatchMesh'"),
        Op::TraceRay(_) => (
            matches!(stage, RayGeneration | ClosestHit | Miss),
            "'TraceRay'",
        ),
        Op::CallShader(_) => (
            matches!(stage, RayGeneration | ClosestHit | Miss | Callable),
            "'CallShader'",
        ),
        Op::ReportHit(_) => (stage == Intersection, "'ReportHit'"),
        Op::IgnoreHit | Op::AcceptHitAndEndSearch => (stage == AnyHit, "ending a hit"),
        Op::RayValue(property) => (has_ray_property(stage, property), "this property of a ray"),
        _ => return Ok(()),
    };
    ensure!(
        is_available,
        data.span,
        "{what} is not available in {stage} shaders"
    );
    Ok(())
}

fn has_ray_property(stage: Stage, property: RayProperty) -> bool {
    use RayProperty::*;
    let has_hit = matches!(stage, Stage::AnyHit | Stage::ClosestHit);
    let has_object = has_hit || stage == Stage::Intersection;
    match property {
        DispatchIndex | DispatchDimensions => stage.is_ray_tracing(),
        Flags | TMin | T | WorldOrigin | WorldDirection => has_object || stage == Stage::Miss,
        ObjectOrigin | ObjectDirection | ObjectToWorld | WorldToObject | InstanceId
        | InstanceIndex | GeometryIndex | PrimitiveIndex => has_object,
        HitKind => has_hit,
        InstanceContribution | Status | ProceduralNonOpaque | FrontFace | Barycentrics => false,
        IsHit | IsMiss | IsNothing | Shader => false,
    }
}
