//! The rules that each stage sets for the attributes and parameters of its entry points.

use midend::diagnostic::Warning;
use midend::interface::Stage;
use midend::source::Span;

use super::call_graph::Visit;
use super::entry::unqualified;
use super::report::fail;
use super::scope::ScopeId;
use super::{Checked, Checker};
use crate::hlsl::tree::{
    Argument, AttributeKind, ExprId, ExprKind, Function, FunctionId, Modifiers, Storage, Var,
};
use crate::hlsl::types::{ObjectKind, Scalar, Type, TypeId};

/// The most vertices, and the most primitives, that a mesh shader outputs.
const MESH_OUTPUTS: u32 = 256;

pub fn required_attributes(stage: Stage) -> &'static [AttributeKind] {
    use AttributeKind::*;
    match stage {
        Stage::Compute | Stage::Amplification => &[NumThreads],
        Stage::Mesh => &[NumThreads, OutputTopology],
        Stage::Geometry => &[MaxVertexCount],
        Stage::Hull => &[PatchConstantFunc, OutputTopology, OutputControlPoints],
        _ => &[],
    }
}

/// Whether the attribute may stand on an entry point for `stage`.
fn suits(kind: AttributeKind, stage: Stage) -> bool {
    use AttributeKind::*;
    match kind {
        NumThreads => stage.has_groups(),
        WaveSize => stage == Stage::Compute,
        MaxVertexCount | Instance => stage == Stage::Geometry,
        PatchConstantFunc | OutputControlPoints | MaxTessFactor => stage == Stage::Hull,
        Domain => matches!(stage, Stage::Hull | Stage::Domain),
        EarlyDepthStencil | Mode(_) => stage == Stage::Pixel,
        ClipPlanes
        | NoDiscard
        | NoInline
        | OutputTopology
        | Partitioning
        | RootSignature
        | Shader
        | WaveOpsIncludeHelperLanes => true,
        // Where these may stand does not depend on the stage.
        Binding | BlendIndex | BuiltIn | CombinedImageSampler | ConstantId | CounterBinding
        | ImageFormat | InputAttachmentIndex | Location | Offset | PushConstant | ShaderRecord => {
            true
        }
    }
}

impl Checker<'_> {
    /// The arguments of `WaveSize`: a size, or else a range and perhaps a favourite in it.
    pub(super) fn check_wave_sizes(&mut self, args: &[Argument], span: Span) -> Checked<()> {
        let size = |index| match args.get(index) {
            Some(&Argument::Int(size)) => Some(size),
            _ => None,
        };
        let is_valid = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
        match [0, 1, 2].map(size) {
            sizes if !sizes.into_iter().flatten().all(is_valid) => {
                fail!(
                    self,
                    span,
                    "a wave size must be a power of two from 4 to 128"
                )
            }
            [Some(least), Some(most), _] if least > most => {
                fail!(
                    self,
                    span,
                    "the least wave size, {least}, is above the greatest, {most}"
                )
            }
            [Some(least), Some(most), Some(preferred)] if !(least..=most).contains(&preferred) => {
                fail!(
                    self,
                    span,
                    "the preferred wave size, {preferred}, is not between {least} and {most}"
                )
            }
            [Some(least), Some(most), _] if least == most => {
                self.warn(
                    Warning::WaveSizeRange,
                    span,
                    "the least and the greatest wave size are equal; give just one",
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// An argument of `clipplanes`, which names a `float4` that the application supplies.
    pub(super) fn clip_plane(&mut self, plane: ExprId) -> Checked<ExprId> {
        let mut part = plane;
        let is_uniform = loop {
            let kind = self.program[part].kind;
            part = match kind {
                ExprKind::Var(var) => break self.program[var].storage != Storage::Local,
                ExprKind::Field(whole, _) | ExprKind::Contents(whole) => whole,
                ExprKind::Index(whole, index) if self.scalar_constant(index).is_some() => whole,
                _ => break false,
            };
        };
        if is_uniform && self.type_of(plane) == TypeId::vector(Scalar::Float, 4) {
            return Ok(plane);
        }
        fail!(
            self,
            self.span_of(plane),
            "a clip plane must be a global 'float4', or a field or fixed element that is one"
        )
    }

    /// What belongs to a stage goes one way, in any function that it is passed to.
    #[inline]
    pub(super) fn check_direction(
        &mut self,
        ty: TypeId,
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<()> {
        use ObjectKind::*;
        let (what, wanted, words) = match self.types().object(ty).map(|object| object.kind) {
            Some(InputPatch | OutputPatch) if modifiers.contains(Modifiers::OUT) => {
                ("a patch", Modifiers::IN, "in")
            }
            Some(PointStream | LineStream | TriangleStream) => {
                ("a stream", Modifiers::DIRECTION, "inout")
            }
            _ if modifiers.contains(Modifiers::PAYLOAD) => {
                ("a mesh shader's payload", Modifiers::IN, "in")
            }
            _ if modifiers.intersects(Modifiers::MESH) => {
                ("a mesh shader's output", Modifiers::OUT, "out")
            }
            _ => return Ok(()),
        };
        if modifiers & Modifiers::DIRECTION == wanted {
            Ok(())
        } else {
            fail!(self, span, "{what} must be an '{words}' parameter")
        }
    }

    /// There is at most one patch of each kind, arrays have a length, and that of mesh outputs is
    /// bounded.
    fn check_stage_parameters(&mut self, id: FunctionId, is_patch_function: bool) -> Checked<()> {
        const INTERFACE: &str = "a stage's interface";
        self.refuse_long_vectors(self.program[id].result, INTERFACE, self.program[id].span)?;
        let mut patches = Vec::new();
        let params = self.program[self.program[id].params].to_vec();
        for param in params {
            let Var {
                name,
                ty,
                span,
                modifiers,
                ..
            } = self.program[param];
            self.refuse_long_vectors(ty, INTERFACE, span)?;
            let is_mesh_output = modifiers.intersects(Modifiers::MESH - Modifiers::PAYLOAD);
            match self.get(ty) {
                Type::Object(object) if object.kind.is_patch() => {
                    if patches.contains(&object.kind) {
                        return fail!(
                            self,
                            span,
                            "a function takes at most one input patch and one output patch"
                        );
                    }
                    patches.push(object.kind);
                }
                Type::Array(_, 0) => {
                    let name = self.text(name);
                    return fail!(
                        self,
                        span,
                        "'{name}' needs a length, as it is part of a stage's interface"
                    );
                }
                Type::Array(_, len) if is_mesh_output && len > MESH_OUTPUTS => {
                    return fail!(
                        self,
                        span,
                        "a mesh shader outputs at most {MESH_OUTPUTS} vertices and {MESH_OUTPUTS} \
                         primitives, not {len}"
                    );
                }
                _ if is_patch_function && modifiers.contains(Modifiers::DIRECTION) => {
                    return fail!(
                        self,
                        span,
                        "a patch constant function cannot have an 'inout' parameter"
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn check_entry(&mut self, id: FunctionId, stage: Stage) -> Checked<()> {
        self.check_entry_attributes(id, stage)?;
        self.check_stage_parameters(id, false)?;
        match stage {
            Stage::Hull => self.resolve_patch_function(id),
            _ if stage.is_ray_tracing() => self.check_ray_shader(id, stage),
            _ => Ok(()),
        }
    }

    fn check_entry_attributes(&mut self, id: FunctionId, stage: Stage) -> Checked<()> {
        let function = &self.program[id];
        let profile = self.profile;
        for (index, attribute) in function.attributes.iter().enumerate() {
            let mut later = function.attributes[index..].iter();
            if later.any(|later| later.kind == attribute.kind && later.args != attribute.args) {
                let name = attribute.kind.name();
                return fail!(self, attribute.span, "this conflicts with a later '{name}'");
            }
        }
        if let Some(attribute) = function.attribute(AttributeKind::Shader)
            && let Some(declared) = self.declared_stage(id)
            && declared != stage
        {
            return fail!(
                self,
                attribute.span,
                "this is a {declared} shader, but the profile is {profile}"
            );
        }
        for &kind in required_attributes(stage) {
            if function.attribute(kind).is_none() {
                let name = kind.name();
                return fail!(
                    self,
                    function.span,
                    "a {stage} shader needs the attribute '{name}'"
                );
            }
        }
        if let Some(attribute) = function.attribute(AttributeKind::WaveSize) {
            let is_range = attribute.args.len() > 1;
            let needed = if is_range { 8 } else { 6 };
            if profile.model < needed {
                return fail!(
                    self,
                    attribute.span,
                    "this form of 'wavesize' needs shader model 6.{needed}"
                );
            }
        }
        for attribute in &function.attributes {
            let is_judged =
                profile.stage != Stage::Library || attribute.kind == AttributeKind::WaveSize;
            if is_judged && !suits(attribute.kind, stage) {
                let name = attribute.kind.name();
                return fail!(
                    self,
                    attribute.span,
                    "the attribute '{name}' does not apply to a {stage} shader"
                );
            }
        }
        Ok(())
    }

    /// The function that `patchconstantfunc` means by `name`. Of several, the last one that writes
    /// factors is best, then one that has just that qualified name, then a global one.
    fn find_patch_function(&self, name: &str) -> Option<FunctionId> {
        const FACTORS: &[&str] = &["sv_tessfactor", "sv_insidetessfactor"];
        let writes_factors = |function: &Function| {
            let mut params = self.program.params(function);
            params.any(|param| self.has_semantic(param.ty, param.semantic, FACTORS))
                || self.has_semantic(function.result, function.semantic, FACTORS)
        };
        let symbol = self.names.get(unqualified(name))?;
        let named = self
            .plain_functions()
            .filter(|(_, function)| function.name == symbol);
        let (best, _) = named.max_by_key(|&(id, function)| {
            let is_global = self.callables[id].home == ScopeId::GLOBAL;
            (
                writes_factors(function),
                self.function_name(id) == name,
                is_global,
            )
        })?;
        Some(best)
    }

    /// Puts the function in place of its name, in the attribute of a hull shader.
    fn resolve_patch_function(&mut self, entry: FunctionId) -> Checked<()> {
        let attributes = &self.program[entry].attributes;
        let index = attributes
            .iter()
            .position(|attribute| attribute.kind == AttributeKind::PatchConstantFunc);
        let index = index.expect("a hull shader's attributes have been checked");
        let span = attributes[index].span;
        let Argument::String(name) = attributes[index].args[0] else {
            return Ok(());
        };
        let name = self.text(name);
        let Some(patch) = self.find_patch_function(name) else {
            return fail!(
                self,
                span,
                "the patch constant function '{name}' is not defined"
            );
        };
        self.program.functions[entry].attributes[index].args[0] = Argument::Function(patch);
        self.check_stage_parameters(patch, true)?;
        for (from, to) in [(entry, patch), (patch, entry)] {
            if self.check_calls(&[from])?[to] != Visit::New {
                let caller = self.function_name(from);
                let callee = self.function_name(to);
                return fail!(
                    self,
                    self.program[to].span,
                    "'{caller}' calls '{callee}', but a hull shader and its patch constant \
                     function must not call each other"
                );
            }
        }
        Ok(())
    }

    fn check_ray_shader(&mut self, id: FunctionId, stage: Stage) -> Checked<()> {
        let function = &self.program[id];
        let (wanted, description): (&[Modifiers], _) = match stage {
            Stage::AnyHit | Stage::ClosestHit => (
                &[Modifiers::DIRECTION, Modifiers::IN],
                "an inout payload and the hit's attributes",
            ),
            Stage::Miss | Stage::Callable => (&[Modifiers::DIRECTION], "one inout struct"),
            _ => (&[], "no parameters"),
        };
        if function.result != TypeId::VOID {
            return fail!(self, function.span, "a {stage} shader must return void");
        }
        if let Some(attribute) = function.attribute(AttributeKind::RootSignature) {
            return fail!(
                self,
                attribute.span,
                "a ray-tracing shader takes its root signature from a subobject, not from an \
                 attribute"
            );
        }
        let types = self.types();
        let params = &self.program[function.params];
        for (&param, &direction) in params.iter().zip(wanted) {
            let param = &self.program[param];
            let is_plain_struct =
                types.struct_id(param.ty).is_some() && !types.has_objects(param.ty);
            if !is_plain_struct || param.modifiers & Modifiers::DIRECTION != direction {
                return fail!(self, param.span, "a {stage} shader takes {description}");
            }
        }
        if params.len() != wanted.len() {
            return fail!(self, function.span, "a {stage} shader takes {description}");
        }
        let Some(&payload) = params.first() else {
            return Ok(());
        };
        let Var { ty, span, .. } = self.program[payload];
        if types.leaves(ty) == 0 {
            return fail!(
                self,
                span,
                "the payload of a {stage} shader cannot be empty"
            );
        }
        if stage != Stage::Callable {
            self.check_payload_type(ty, span)?;
        }
        Ok(())
    }
}
