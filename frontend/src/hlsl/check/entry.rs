//! Finding the entry points.

use midend::diagnostic::Diagnostic;
use midend::interface::Stage;

use super::call_graph::Visit;
use super::report::{fail, suggestion};
use super::stage::required_attributes;
use super::{Checked, Checker};
use crate::hlsl::Options;
use crate::hlsl::tree::{Argument, AttributeKind, Function, FunctionId, Modifiers, Semantic, Var};
use crate::hlsl::types::TypeId;

/// How many rival entry points an error names.
const MOST_NOTES: usize = 16;

/// The `c` of `a::b::c`.
pub fn unqualified(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, last)| last)
}

impl Checker<'_> {
    pub(super) fn check_entry_points(&mut self, options: &Options) -> Checked<()> {
        self.calls.sort_by_key(|call| call.caller);
        let mut roots = self.called_by_globals();
        let stage = self.profile.stage;
        if stage == Stage::Library {
            roots.extend(self.check_library_roots(options)?);
        } else {
            let id = self.find_entry(options.entry.as_deref())?;
            self.program.entry = Some(id);
            self.check_entry(id, stage)?;
            roots.push(id);
        }
        self.check_initialisers()?;
        let visits = self.check_calls(&roots)?;
        // These have roots that are not among those: exports, and the patch constant function.
        let has_more_roots = matches!(stage, Stage::Library | Stage::Hull);
        self.settle_global_writes(|function| has_more_roots || visits[function] != Visit::New);
        Ok(())
    }

    /// The shaders and the exported functions. An error in one shader does not hide the next.
    fn check_library_roots(&mut self, options: &Options) -> Checked<Vec<FunctionId>> {
        let mut roots = Vec::new();
        let mut checked = Ok(());
        for id in self.program.functions.ids() {
            let function = &self.program[id];
            if function.body.is_none() {
                continue;
            }
            let is_external = options.external_linkage == Some(true)
                && !function.modifiers.contains(Modifiers::STATIC);
            if let Some(stage) = self.declared_stage(id) {
                checked = checked.and(self.check_entry(id, stage));
                roots.push(id);
            } else if is_external || function.modifiers.contains(Modifiers::EXPORT) {
                roots.push(id);
            }
        }
        checked?;
        Ok(roots)
    }

    /// The stage in its `[shader]` attribute.
    pub(super) fn declared_stage(&self, id: FunctionId) -> Option<Stage> {
        let attribute = self.program[id].attribute(AttributeKind::Shader)?;
        match attribute.args[..] {
            [Argument::String(name)] => Stage::from_name(self.text(name)),
            _ => None,
        }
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

    fn find_entry(&mut self, given: Option<&str>) -> Checked<FunctionId> {
        let wanted = given.unwrap_or("main");
        let stage = self.profile.stage;
        let symbol = self.names.get(unqualified(wanted));
        let all = || self.plain_functions().map(|(id, _)| id);
        let is_named = |&id: &FunctionId| {
            Some(self.program[id].name) == symbol && self.function_name(id) == wanted
        };
        let fits_stage = |&id: &FunctionId| self.looks_like_entry(id, stage);
        let mut found: Vec<_> = all().filter(is_named).collect();
        if found.is_empty() && given.is_none() {
            found = all().filter(fits_stage).collect();
        } else if found.len() > 1 && found.iter().any(fits_stage) {
            found.retain(fits_stage);
        }
        match *found {
            [only] => Ok(only),
            [] => {
                let hint = suggestion(wanted, all().map(|id| self.text(self.program[id].name)));
                let others = match given {
                    Some(_) => String::new(),
                    None => format!(" or any other {stage} shader"),
                };
                let span = self.cursor.previous().span();
                fail!(
                    self,
                    span,
                    "the file ends without defining the entry point '{wanted}'{others}{hint}"
                )
            }
            [first, ..] => {
                let message = format!(
                    "several functions could be the {stage} shader; give one a name of its own and \
                     pass it to -E"
                );
                let mut error = Diagnostic::error(self.program[first].span, message);
                for &id in found.iter().take(MOST_NOTES) {
                    let note = format!("'{}' could", self.function_name(id));
                    error = error.with_note(self.program[id].span, note);
                }
                self.refuse(error)
            }
        }
    }

    /// Whether a function that nothing calls has the attributes or the outputs of an entry point
    /// for `stage`.
    pub(super) fn looks_like_entry(&self, id: FunctionId, stage: Stage) -> bool {
        let function = &self.program[id];
        if let Some(declared) = self.declared_stage(id) {
            return declared == stage;
        }
        let has = |kind| function.attribute(kind).is_some();
        let writes = |prefixes: &[&str]| {
            let is_output = |param: &&Var| param.modifiers.contains(Modifiers::OUT);
            let mut outputs = self.program.params(function).filter(is_output);
            outputs.any(|param| self.has_semantic(param.ty, param.semantic, prefixes))
                || self.has_semantic(function.result, function.semantic, prefixes)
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
        if let Some(semantic) = semantic {
            let name = self.text(semantic.name).to_lowercase();
            if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                return true;
            }
        }
        let types = self.types();
        let Some(id) = types.struct_id(types.innermost(ty)) else {
            return false;
        };
        let mut fields = types[id].fields.iter();
        fields.any(|field| self.has_semantic(field.ty, field.semantic, prefixes))
    }
}
