//! Which declarations take which registers and offsets.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::annotation::Annotations;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::tree::{Placement, Register, Storage, VarId};
use crate::hlsl::types::{Numeric, ObjectKind, Shape, TypeId};

impl Checker<'_> {
    /// The register of a `cbuffer` or `tbuffer` block, which binds to `letter`.
    pub(super) fn place_buffer(
        &mut self,
        annotations: Annotations,
        letter: u8,
        span: Span,
    ) -> Checked<Option<Register>> {
        self.refuse_offset(annotations.placement.as_deref())?;
        if annotations.names_profile {
            return fail!(
                self,
                span,
                "the register of a cbuffer or tbuffer cannot depend on the profile"
            );
        }
        annotations.placement.map_or(Ok(None), |placement| {
            self.register_among(&placement, &[letter])
        })
    }

    pub(super) fn place_variable(
        &mut self,
        placement: &mut Placement,
        ty: TypeId,
        storage: Storage,
    ) -> Checked<()> {
        let types = &self.program.types;
        let inner = types.innermost(ty);
        let has_objects = types.has_objects(ty);
        let kind = types.object(inner).map(|object| object.kind);
        if let Some(letter) = kind.and_then(ObjectKind::register_class) {
            // In Direct3D 9 a texture and its sampler were one, so either still takes the other's letter.
            if let [
                Register {
                    slot: Some((written @ (b's' | b't'), _)),
                    ..
                },
            ] = &mut *placement.registers
                && (letter == b's'
                    || matches!(kind, Some(ObjectKind::Texture(..))) && letter == b't')
            {
                *written = letter;
            }
            self.register_among(placement, &[letter])?;
        } else if !has_objects {
            let register = if inner.as_numeric().is_some() {
                self.register_among(placement, b"cbi")?
            } else {
                None
            };
            if let Some(Register {
                space: Some(_),
                span,
                ..
            }) = register.filter(|_| storage == Storage::Uniform(None))
            {
                return fail!(
                    self,
                    span,
                    "a global constant has no register space; put it in a cbuffer"
                );
            }
        }
        match placement.pack_offset {
            Some(_) if self.context.buffer.is_none() => self.refuse_offset(Some(placement)),
            Some((offset, span)) if !has_objects && !fits_in_row(ty, offset % 16) => {
                fail!(
                    self,
                    span,
                    "at this offset '{}' would straddle a register",
                    self.type_name(ty)
                )
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_offset(&mut self, placement: Option<&Placement>) -> Checked<()> {
        match placement.and_then(|placement| placement.pack_offset) {
            Some((_, span)) => {
                fail!(
                    self,
                    span,
                    "'packoffset' applies only to a variable inside a cbuffer or tbuffer"
                )
            }
            None => Ok(()),
        }
    }

    /// The first register that has one of `letters`. If there are any, one must.
    fn register_among(
        &mut self,
        placement: &Placement,
        letters: &[u8],
    ) -> Checked<Option<Register>> {
        let fits =
            |register: &&Register| register.slot.is_none_or(|slot| letters.contains(&slot.0));
        match (
            placement.registers.iter().find(fits),
            placement.registers.first(),
        ) {
            (None, Some(first)) => {
                fail!(
                    self,
                    first.span,
                    "this binds to a '{}' register",
                    char::from(letters[0])
                )
            }
            (found, _) => Ok(found.copied()),
        }
    }

    /// For the block that is about to close.
    pub(super) fn warn_of_mixed_offsets(&mut self) {
        let (program, Some(buffer)) = (&self.program, self.context.buffer) else {
            return;
        };
        let has_offset = |&id: &VarId| {
            program[id]
                .placement
                .as_ref()
                .is_some_and(|place| place.pack_offset.is_some())
        };
        let constants = program[buffer]
            .members
            .iter()
            .filter(|&&id| !program.types.has_objects(program[id].ty));
        if constants.clone().any(has_offset) && !constants.clone().all(has_offset) {
            let message = "only some members have 'packoffset'; the others are placed after them";
            self.warn(Warning::MixedPackOffset, program[buffer].span, message);
        }
    }
}

/// Whether a value may start `start` bytes into a constant buffer's row.
fn fits_in_row(ty: TypeId, start: u32) -> bool {
    match ty.as_numeric() {
        Some(Numeric {
            scalar,
            shape: Shape::Vector(len),
        }) => start == 0 || start + scalar.bits() / 8 * u32::from(len) <= 16,
        _ => true,
    }
}
