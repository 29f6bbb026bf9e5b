//! Finding the entry points.

use midend::diagnostic::Diagnostic;
use midend::interface::Stage;

use super::report::{fail, suggestion};
use super::stage::required_attributes;
use super::{Checked, Checker};
use crate::hlsl::tree::{Argument, AttributeKind, Function, FunctionId, Modifiers, Semantic};
use crate::hlsl::types::TypeId;

impl Checker<'_> {
    pub(super) fn check_entry_points(&mut self) {
        self.calls.sort_by_key(|call| call.0);
        let mut roots = self.called_by_globals();
        if self.options.profile.stage == Stage::Library {
            for id in self.program.functions.ids() {
                let function = &self.program[id];
                let stage = self.declared_stage(id);
                let is_external = self.options.external_linkage == Some(true)
                    && !function.modifiers.contains(Modifiers::STATIC);
                if function.body.is_some()
                    && (stage.is_some()
                        || is_external
                        || function.modifiers.contains(Modifiers::EXPORT))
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
            let _ = self
                .check_initialisers()
                .and_then(|()| self.check_calls(&roots));
        }
    }

    /// The stage in its `[shader]` attribute.
    pub(super) fn declared_stage(&self, id: FunctionId) -> Option<Stage> {
        let &Argument::String(name) = self.program[id]
            .attribute(AttributeKind::Shader)?
            .args
            .first()?
        else {
            return None;
        };
        Stage::from_name(self.text(name))
    }

    /// The defined functions that could be entry points at all.
    pub(super) fn plain_functions(
        &self,
    ) -> impl DoubleEndedIterator<Item = (FunctionId, &Function)> {
        let is_plain = |(_, function): &(FunctionId, &Function)| {
            function.body.is_some() && !function.has_this && !function.is_instance
        };
        self.program.functions.iter().filter(is_plain)
    }

    fn find_entry(&mut self) -> Checked<FunctionId> {
        let wanted = self.options.entry.as_deref().unwrap_or("main");
        let stage = self.options.profile.stage;
        let symbol = self.names.get(wanted.rsplit(':').next().unwrap_or(wanted));
        let is_named = |&id: &FunctionId| {
            Some(self.program[id].name) == symbol && self.function_name(id) == wanted
        };
        let mut found: Vec<_> = self
            .plain_functions()
            .map(|(id, _)| id)
            .filter(is_named)
            .collect();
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
                let hint = suggestion(
                    wanted,
                    self.plain_functions()
                        .map(|(_, function)| self.text(function.name)),
                );
                let span = self.cursor.previous().span();
                fail!(
                    self,
                    span,
                    "the file ends without defining the entry point '{wanted}'{hint}"
                )
            }
            [first, ..] => {
                let error = Diagnostic::error(
                    self.program[first].span,
                    format!(
                        "several functions could be the {stage} shader; give one a name of its own and pass it to -E"
                    ),
                );
                let note = |error: Diagnostic, &id: &FunctionId| {
                    error.with_note(
                        self.program[id].span,
                        format!("'{}' could", self.function_name(id)),
                    )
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
            let mut outputs = outputs
                .map(|param| (param.ty, param.semantic))
                .chain([(function.result, function.semantic)]);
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
    pub(super) fn has_semantic(
        &self,
        ty: TypeId,
        semantic: Option<Semantic>,
        prefixes: &[&str],
    ) -> bool {
        let types = &self.program.types;
        let own = semantic.map(|semantic| self.text(semantic.name).to_lowercase());
        own.is_some_and(|own| prefixes.iter().any(|prefix| own.starts_with(prefix)))
            || types.struct_id(types.innermost(ty)).is_some_and(|id| {
                types[id]
                    .fields
                    .iter()
                    .any(|field| self.has_semantic(field.ty, field.semantic, prefixes))
            })
    }
}
