//! The rules that each stage sets for the attributes and parameters of its entry points.

use midend::diagnostic::Warning;
use midend::interface::Stage;
use midend::source::Span;

use super::reach::Visit;
use super::report::fail;
use super::scope::ScopeId;
use super::{Checked, Checker};
use crate::hlsl::tree::{
    Argument, AttributeKind, ExprId, ExprKind, Function, FunctionId, Modifiers, Storage,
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
        EarlyDepthStencil => stage == Stage::Pixel,
        _ => true,
    }
}

impl Checker<'_> {
    /// The arguments of `WaveSize`: a size, or else a range and perhaps a favourite in it.
    pub(super) fn check_wave_sizes(&mut self, args: &[Argument], span: Span) -> Checked<()> {
        let size = |index| {
            if let Some(&Argument::Int(size)) = args.get(index) {
                Some(size)
            } else {
                None
            }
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
        let (what, wanted, words) = match self.program.types.object(ty).map(|object| object.kind) {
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

    /// There is at most one patch of each kind, arrays have a length, and that of mesh outputs is bounded.
    fn check_stage_parameters(&mut self, id: FunctionId, is_patch_function: bool) -> Checked<()> {
        let mut patches = Vec::new();
        for param in self.program[self.program[id].params]
            .iter()
            .map(|&param| &self.program[param])
        {
            let problem = match self.get(param.ty) {
                Type::Object(object)
                    if matches!(
                        object.kind,
                        ObjectKind::InputPatch | ObjectKind::OutputPatch
                    ) =>
                {
                    if !patches.contains(&object.kind) {
                        patches.push(object.kind);
                        continue;
                    }
                    "a function takes at most one input patch and one output patch".into()
                }
                Type::Array(_, 0) => {
                    format!(
                        "'{}' needs a length, as it is part of a stage's interface",
                        self.text(param.name)
                    )
                }
                Type::Array(_, len)
                    if len > MESH_OUTPUTS
                        && param
                            .modifiers
                            .intersects(Modifiers::MESH - Modifiers::PAYLOAD) =>
                {
                    format!(
                        "a mesh shader outputs at most {MESH_OUTPUTS} vertices and {MESH_OUTPUTS} primitives, not {len}"
                    )
                }
                _ if is_patch_function && param.modifiers.contains(Modifiers::DIRECTION) => {
                    "a patch constant function cannot have an 'inout' parameter".into()
                }
                _ => continue,
            };
            return fail!(self, param.span, "{problem}");
        }
        Ok(())
    }

    pub(super) fn check_entry(&mut self, id: FunctionId, stage: Stage) -> Checked<()> {
        let function = &self.program[id];
        for (index, attribute) in function.attributes.iter().enumerate() {
            if function.attributes[index..]
                .iter()
                .any(|later| later.kind == attribute.kind && later.args != attribute.args)
            {
                return fail!(
                    self,
                    attribute.span,
                    "this conflicts with a later '{}'",
                    attribute.kind.name()
                );
            }
        }
        if let Some(declared) = self
            .declared_stage(id)
            .filter(|&declared| declared != stage)
        {
            let span = function
                .attribute(AttributeKind::Shader)
                .map_or(function.span, |attribute| attribute.span);
            return fail!(
                self,
                span,
                "this is a {declared} shader, but the profile is {}",
                self.options.profile
            );
        }
        if let Some(missing) = required_attributes(stage)
            .iter()
            .find(|&&kind| function.attribute(kind).is_none())
        {
            return fail!(
                self,
                function.span,
                "a {stage} shader needs the attribute '{}'",
                missing.name()
            );
        }
        if let Some(attribute) = function.attribute(AttributeKind::WaveSize) {
            let needed = if attribute.args.len() > 1 { 8 } else { 6 };
            if self.options.profile.model < needed {
                return fail!(
                    self,
                    attribute.span,
                    "this form of 'wavesize' needs shader model 6.{needed}"
                );
            }
        }
        let is_library = self.options.profile.stage == Stage::Library;
        let mut judged = function
            .attributes
            .iter()
            .filter(|attribute| !is_library || attribute.kind == AttributeKind::WaveSize);
        if let Some(attribute) = judged.find(|attribute| !suits(attribute.kind, stage)) {
            return fail!(
                self,
                attribute.span,
                "the attribute '{}' does not apply to a {stage} shader",
                attribute.kind.name()
            );
        }
        self.check_stage_parameters(id, false)?;
        match stage {
            Stage::Hull => self.resolve_patch_function(id),
            _ if stage.is_ray_tracing() => self.check_ray_shader(id, stage),
            _ => Ok(()),
        }
    }

    fn resolve_patch_function(&mut self, entry: FunctionId) -> Checked<()> {
        let attributes = &self.program[entry].attributes;
        let Some(index) = attributes
            .iter()
            .position(|attribute| attribute.kind == AttributeKind::PatchConstantFunc)
        else {
            return Ok(());
        };
        let (Argument::String(name), span) = (attributes[index].args[0], attributes[index].span)
        else {
            return Ok(());
        };
        let last = self
            .names
            .get(self.text(name).rsplit(':').next().unwrap_or_default());
        let named = || {
            self.plain_functions()
                .rev()
                .filter(|(_, function)| Some(function.name) == last)
        };
        let writes_factors = |function: &Function| {
            let mut values = self.program[function.params]
                .iter()
                .map(|&param| (self.program[param].ty, self.program[param].semantic))
                .chain([(function.result, function.semantic)]);
            values.any(|(ty, semantic)| {
                self.has_semantic(ty, semantic, &["sv_tessfactor", "sv_insidetessfactor"])
            })
        };
        let is_global = |id| self.callables[id].home == ScopeId::GLOBAL;
        let best = named().min_by_key(|&(id, function)| {
            (
                !writes_factors(function),
                self.function_name(id) != self.text(name),
                !is_global(id),
            )
        });
        let Some((patch, _)) = best else {
            return fail!(
                self,
                span,
                "the patch constant function '{}' is not defined",
                self.text(name)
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
                    "'{caller}' calls '{callee}', but a hull shader and its patch constant function must not call each other"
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
                "a ray-tracing shader takes its root signature from a subobject, not from an attribute"
            );
        }
        let types = &self.program.types;
        let params = self.program[function.params]
            .iter()
            .map(|&param| &self.program[param]);
        let misfit = params.zip(wanted).find(|(param, wanted)| {
            param.modifiers & Modifiers::DIRECTION != **wanted
                || types.struct_id(param.ty).is_none()
                || types.has_objects(param.ty)
        });
        match misfit.map(|(param, _)| param.span) {
            None if function.params.len() == wanted.len() => {
                match self.program[function.params].first() {
                    Some(&payload) if types.leaves(self.program[payload].ty) == 0 => {
                        fail!(
                            self,
                            self.program[payload].span,
                            "the payload of a {stage} shader cannot be empty"
                        )
                    }
                    Some(&payload) if stage != Stage::Callable => self
                        .check_payload_type(self.program[payload].ty, self.program[payload].span),
                    _ => Ok(()),
                }
            }
            span => fail!(
                self,
                span.unwrap_or(function.span),
                "a {stage} shader takes {description}"
            ),
        }
    }
}
