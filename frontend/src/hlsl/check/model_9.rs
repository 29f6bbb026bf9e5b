//! What shader model 6.9 adds to the language, and where it may be used. SPIR-V output has none of
//! it.

use midend::source::Span;

use super::report::fail;
use super::scope::{Binding, ScopeId};
use super::{Checked, Checker};
use crate::hlsl::symbol::Symbol;
use crate::hlsl::types::{ObjectKind, TypeId};

/// `RAY_FLAG_FORCE_OMM_2_STATE`.
pub const FORCE_TWO_STATES: u64 = 0x400;
/// `RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS`.
pub const ALLOW_MICROMAPS: u64 = 1;

pub fn constant(name: &str) -> Option<u64> {
    Some(match name {
        "RAY_FLAG_FORCE_OMM_2_STATE" => FORCE_TWO_STATES,
        "RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS" => ALLOW_MICROMAPS,
        "RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS" => 0x400,
        "REORDER_SCOPE" => 8,
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn require_model_9(&mut self, what: &str, span: Span) -> Checked<()> {
        if self.dialect.is_vulkan {
            fail!(self, span, "{what} is not supported in SPIR-V")
        } else if !self.dialect.has_model_9 {
            fail!(self, span, "{what} needs shader model 6.9")
        } else {
            Ok(())
        }
    }

    /// No interface but a raw buffer, a structured one or a linked function has a layout for them.
    pub(super) fn refuse_long_vectors(
        &mut self,
        ty: TypeId,
        place: &str,
        span: Span,
    ) -> Checked<()> {
        if self.dialect.has_model_9 && self.types().has_long_vectors(ty) {
            return fail!(
                self,
                span,
                "{place} cannot hold a vector of over four components"
            );
        }
        Ok(())
    }

    pub(super) fn direct3d_namespace(&mut self, name: Symbol) -> Binding {
        let scope = self.scope_of_intrinsics(ScopeId::GLOBAL, name, "dx::");
        let name = self.names.intern("HitObject");
        let ty = self.plain_object(ObjectKind::HitObject);
        self.scopes.bind(scope, name, Binding::of_type(ty));
        self.hit_object_scope = Some(self.scope_of_intrinsics(scope, name, "dx::HitObject::"));
        Binding::Namespace(scope)
    }
}
