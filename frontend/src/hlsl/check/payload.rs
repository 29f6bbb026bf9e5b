//! The rules on ray payloads whose fields say which stages read and write them.

use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::types::{PayloadAccess, StructId, TypeId};

/// A stage as `read` and `write` name it.
pub struct PayloadStage {
    pub name: &'static str,
    pub bit: u8,
    /// The stages that can see what it writes.
    readers: u8,
}

const EVERY_STAGE: u8 = PayloadAccess::CALLER
    | PayloadAccess::CLOSEST_HIT
    | PayloadAccess::MISS
    | PayloadAccess::ANY_HIT;

pub const PAYLOAD_STAGES: [PayloadStage; 4] = [
    PayloadStage {
        name: "caller",
        bit: PayloadAccess::CALLER,
        readers: EVERY_STAGE,
    },
    PayloadStage {
        name: "closesthit",
        bit: PayloadAccess::CLOSEST_HIT,
        readers: PayloadAccess::CALLER,
    },
    PayloadStage {
        name: "miss",
        bit: PayloadAccess::MISS,
        readers: PayloadAccess::CALLER,
    },
    PayloadStage {
        name: "anyhit",
        bit: PayloadAccess::ANY_HIT,
        readers: EVERY_STAGE,
    },
];

impl Checker<'_> {
    /// Whatever is written must be read later, and the reverse.
    pub(super) fn check_payload_access(
        &mut self,
        access: PayloadAccess,
        span: Span,
    ) -> Checked<()> {
        let mut reached = 0;
        for &PayloadStage { name, bit, readers } in &PAYLOAD_STAGES {
            if access.write & bit == 0 {
                continue;
            }
            if access.read & readers == 0 {
                return fail!(self, span, "no later stage reads what '{name}' writes");
            }
            reached |= readers;
        }
        for &PayloadStage { name, bit, .. } in &PAYLOAD_STAGES {
            if access.read & bit != 0 && reached & bit == 0 {
                return fail!(self, span, "no earlier stage writes what '{name}' reads");
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn refuse_payload_access(
        &mut self,
        access: PayloadAccess,
        span: Span,
    ) -> Checked<()> {
        if access.is_stated {
            fail!(
                self,
                span,
                "'read' and 'write' apply only to the fields of a ray payload"
            )
        } else {
            Ok(())
        }
    }

    /// Each field of a `[raypayload]` struct has qualifiers, unless it is such a struct itself.
    pub(super) fn check_payload_struct(&mut self, id: StructId) -> Checked<()> {
        let types = &self.program.types;
        if !types[id].is_ray_payload || !self.dialect.uses_payload_qualifiers {
            return Ok(());
        }
        for field in types[id].fields.iter().filter(|field| field.name.is_some()) {
            let is_payload = types
                .struct_id(field.ty)
                .is_some_and(|inner| types[inner].is_ray_payload);
            match (is_payload, field.payload_access.is_stated) {
                (true, true) => {
                    return fail!(
                        self,
                        field.span,
                        "a field that is a payload takes its qualifiers from its type"
                    );
                }
                (false, false) => {
                    return fail!(
                        self,
                        field.span,
                        "a payload's field needs 'read(...)' and 'write(...)'"
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn check_payload_type(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        let types = &self.program.types;
        if self.dialect.uses_payload_qualifiers
            && types
                .struct_id(ty)
                .is_some_and(|id| !types[id].is_ray_payload)
        {
            let name = self.type_name(ty);
            return fail!(
                self,
                span,
                "the payload '{name}' needs '[raypayload]', or else pass \
                 -disable-payload-qualifiers"
            );
        }
        Ok(())
    }
}
