//! The rules on ray payloads whose fields say which stages read and write them.

use midend::source::Span;

use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::types::{PayloadAccess, StructId, TypeId};

const CALLER: u8 = 1;
const CLOSEST_HIT: u8 = 2;
const MISS: u8 = 4;
const ANY_HIT: u8 = 8;

/// For each of [`PayloadAccess::STAGES`], those that can see what it writes.
const READERS: [u8; 4] = [
    CALLER | CLOSEST_HIT | MISS | ANY_HIT,
    CALLER,
    CALLER,
    CALLER | CLOSEST_HIT | MISS | ANY_HIT,
];

impl Checker<'_> {
    /// Whatever is written must be read later, and the reverse.
    pub(super) fn check_payload_access(
        &mut self,
        access: PayloadAccess,
        span: Span,
    ) -> Checked<()> {
        let writes = |stage: &usize| access.write >> stage & 1 != 0;
        let reached = (0..4)
            .filter(writes)
            .fold(0, |all, stage| all | READERS[stage]);
        if let Some(stage) = (0..4)
            .filter(writes)
            .find(|&stage| READERS[stage] & access.read == 0)
        {
            return fail!(
                self,
                span,
                "no later stage reads what '{}' writes",
                PayloadAccess::STAGES[stage]
            );
        }
        match PayloadAccess::STAGES.get((access.read & !reached).trailing_zeros() as usize) {
            Some(stage) => fail!(self, span, "no earlier stage writes what '{stage}' reads"),
            None => Ok(()),
        }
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
        if !types[id].is_ray_payload || !self.options.uses_payload_qualifiers() {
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
        if self.options.uses_payload_qualifiers()
            && types
                .struct_id(ty)
                .is_some_and(|id| !types[id].is_ray_payload)
        {
            let name = self.type_name(ty);
            return fail!(
                self,
                span,
                "the payload '{name}' needs '[raypayload]', or else pass -disable-payload-qualifiers"
            );
        }
        Ok(())
    }
}
