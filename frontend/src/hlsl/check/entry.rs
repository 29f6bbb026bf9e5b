//! Finding the entry points, and the rules that their attributes and parameters must follow.

use midend::diagnostic::Diagnostic;
use midend::interface::Stage;

use super::reach::Visit;
use super::report::{fail, suggestion};
use super::scope::ScopeId;
use super::{Checked, Checker};
use crate::hlsl::tree::{Argument, AttributeKind, Function, FunctionId, Modifiers, Semantic};
use crate::hlsl::types::TypeId;

fn required_attributes(stage: Stage) -> &'static [AttributeKind] {
    use AttributeKind::*;
    match stage {
        Stage::Compute | Stage::Amplification => &[NumThreads],
        Stage::Mesh => &[NumThreads, OutputTopology],
        Stage::Geometry => &[MaxVertexCount],
        Stage::Hull => &[PatchConstantFunc, OutputTopology, OutputControlPoints],
        _ => &[],
    }
}

impl Checker<'_> {
    pub(super) fn check_entry_points(&mut self) {
        self.calls.sort_by_key(|call| call.0);
        let mut roots = self.called_by_globals();
        if self.options.profile.stage == Stage::Library {
            for id in self.program.functions.ids() {
                let (function, stage) = (&self.program[id], self.declared_stage(id));
                let is_external = self.options.external_linkage == Some(true)
                    && !function.modifiers.contains(Modifiers::STATIC);
                if function.body.is_some()
                    && (stage.is_some() || is_external || function.modifiers.contains(Modifiers::EXPORT))
                {
                    roots.push(id);
                    let _ = stage.map(|stage| self.check_entry(id, stage));
                }
            }
        } else if let Ok(id) = self.find_entry() {
            self.program.entry = Some(id);
            roots.push(id);
            let _ = self.check_entry(id, self.options.profile.stage);
        }
        if self.errors == 0 {
            let _ = self.check_calls(&roots);
        }
    }

    /// The stage in its `[shader]` attribute.
    fn declared_stage(&self, id: FunctionId) -> Option<Stage> {
        let &Argument::String(name) = self.program[id].attribute(AttributeKind::Shader)?.args.first()? else {
            return None;
        };
        Stage::from_name(self.text(name))
    }

    /// The defined functions that could be entry points at all.
    fn plain_functions(&self) -> impl DoubleEndedIterator<Item = (FunctionId, &Function)> {
        let is_plain = |(_, function): &(FunctionId, &Function)| {
            function.body.is_some() && !function.has_this && !function.is_instance
        };
        self.program.functions.iter().filter(is_plain)
    }

    fn find_entry(&mut self) -> Checked<FunctionId> {
        let wanted = self.options.entry.as_deref().unwrap_or("main");
        let (stage, symbol) =
            (self.options.profile.stage, self.names.get(wanted.rsplit(':').next().unwrap_or(wanted)));
        let is_named =
            |&id: &FunctionId| Some(self.program[id].name) == symbol && self.function_name(id) == wanted;
        let mut found: Vec<_> = self.plain_functions().map(|(id, _)| id).filter(is_named).collect();
        if found.is_empty() && self.options.entry.is_none() {
            found = self
                .plain_functions()
                .map(|(id, _)| id)
                .filter(|&id| self.looks_like_entry(id, stage))
                .collect();
        } else if found.len() > 1 && found.iter().any(|&id| self.looks_like_entry(id, stage)) {
            found.retain(|&id| self.looks_like_entry(id, stage));
        }
        match *found {
            [only] => Ok(only),
            [] => {
                let hint =
                    suggestion(wanted, self.plain_functions().map(|(_, function)| self.text(function.name)));
                let span = self.cursor.previous().span();
                fail!(self, span, "the file ends without defining the entry point '{wanted}'{hint}")
            }
            [first, ..] => {
                let error = Diagnostic::error(
                    self.program[first].span,
                    format!(
                        "several functions could be the {stage} shader; give one a name of its own and pass it to -E"
                    ),
                );
                let note = |error: Diagnostic, &id: &FunctionId| {
                    error.with_note(self.program[id].span, format!("'{}' could", self.function_name(id)))
                };
                let error = found.iter().take(16).fold(error, note);
                self.refuse(error)
            }
        }
    }

    /// Whether a function that nothing calls has the attributes or the outputs of an entry point for `stage`.
    fn looks_like_entry(&self, id: FunctionId, stage: Stage) -> bool {
        let function = &self.program[id];
        if let Some(declared) = self.declared_stage(id) {
            return declared == stage;
        }
        let has = |kind| function.attribute(kind).is_some();
        let writes = |prefixes: &[&str]| {
            let outputs = self.program[function.params]
                .iter()
                .map(|&param| &self.program[param])
                .filter(|param| param.modifiers.contains(Modifiers::OUT));
            let mut outputs =
                outputs.map(|param| (param.ty, param.semantic)).chain([(function.result, function.semantic)]);
            outputs.any(|(ty, semantic)| self.has_semantic(ty, semantic, prefixes))
        };
        let is_called = self.callables[id].is_used;
        match stage {
            Stage::Vertex => {
                !is_called
                    && writes(&["sv_position"])
                    && !has(AttributeKind::Domain)
                    && !has(AttributeKind::OutputTopology)
            }
            Stage::Pixel => !is_called && writes(&["sv_target", "sv_depth"]),
            Stage::Domain => has(AttributeKind::Domain) && !has(AttributeKind::PatchConstantFunc),
            Stage::Compute | Stage::Amplification => {
                has(AttributeKind::NumThreads) && !has(AttributeKind::OutputTopology)
            }
            _ => required_attributes(stage).iter().all(|&kind| has(kind)),
        }
    }

    /// Whether the value or a field in it has a semantic that starts with one of `prefixes`.
    fn has_semantic(&self, ty: TypeId, semantic: Option<Semantic>, prefixes: &[&str]) -> bool {
        let types = &self.program.types;
        let own = semantic.map(|semantic| self.text(semantic.name).to_lowercase());
        own.is_some_and(|own| prefixes.iter().any(|prefix| own.starts_with(prefix)))
            || types.struct_id(types.innermost(ty)).is_some_and(|id| {
                types[id].fields.iter().any(|field| self.has_semantic(field.ty, field.semantic, prefixes))
            })
    }

    fn check_entry(&mut self, id: FunctionId, stage: Stage) -> Checked<()> {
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
        if let Some(declared) = self.declared_stage(id).filter(|&declared| declared != stage) {
            let span =
                function.attribute(AttributeKind::Shader).map_or(function.span, |attribute| attribute.span);
            return fail!(
                self,
                span,
                "this is a {declared} shader, but the profile is {}",
                self.options.profile
            );
        }
        if let Some(missing) =
            required_attributes(stage).iter().find(|&&kind| function.attribute(kind).is_none())
        {
            return fail!(self, function.span, "a {stage} shader needs the attribute '{}'", missing.name());
        }
        if let Some(attribute) = function.attribute(AttributeKind::WaveSize) {
            let needed = if attribute.args.len() > 1 { 8 } else { 6 };
            if self.options.profile.model < needed {
                return fail!(self, attribute.span, "this form of 'wavesize' needs shader model 6.{needed}");
            }
        }
        match stage {
            Stage::Hull => self.resolve_patch_function(id),
            _ if stage.is_ray_tracing() => self.check_ray_shader(id, stage),
            _ => Ok(()),
        }
    }

    fn resolve_patch_function(&mut self, entry: FunctionId) -> Checked<()> {
        let attributes = &self.program[entry].attributes;
        let Some(index) =
            attributes.iter().position(|attribute| attribute.kind == AttributeKind::PatchConstantFunc)
        else {
            return Ok(());
        };
        let (Argument::String(name), span) = (attributes[index].args[0], attributes[index].span) else {
            return Ok(());
        };
        let last = self.names.get(self.text(name).rsplit(':').next().unwrap_or_default());
        let named = || self.plain_functions().rev().filter(|(_, function)| Some(function.name) == last);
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
            (!writes_factors(function), self.function_name(id) != self.text(name), !is_global(id))
        });
        let Some((patch, _)) = best else {
            return fail!(self, span, "the patch constant function '{}' is not defined", self.text(name));
        };
        self.program.functions[entry].attributes[index].args[0] = Argument::Function(patch);
        for (from, to) in [(entry, patch), (patch, entry)] {
            if self.check_calls(&[from])?[to] != Visit::New {
                let (caller, callee) = (self.function_name(from), self.function_name(to));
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
            Stage::AnyHit | Stage::ClosestHit => {
                (&[Modifiers::DIRECTION, Modifiers::IN], "an inout payload and the hit's attributes")
            }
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
        let params = self.program[function.params].iter().map(|&param| &self.program[param]);
        let misfit = params.zip(wanted).find(|(param, wanted)| {
            param.modifiers & Modifiers::DIRECTION != **wanted
                || types.struct_id(param.ty).is_none()
                || types.has_objects(param.ty)
        });
        match misfit.map(|(param, _)| param.span) {
            None if function.params.len() == wanted.len() => match self.program[function.params].first() {
                Some(&payload) if stage != Stage::Callable => {
                    self.check_payload_type(self.program[payload].ty, self.program[payload].span)
                }
                _ => Ok(()),
            },
            span => fail!(self, span.unwrap_or(function.span), "a {stage} shader takes {description}"),
        }
    }
}
