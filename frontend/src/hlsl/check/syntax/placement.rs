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
        match annotations.placement {
            Some(placement) => self.register_among(&placement, &[letter]),
            None => Ok(None),
        }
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
            // In Direct3D 9 a texture and its sampler were one, so either still takes the other's
            // letter.
            let is_sampled = letter == b't' && matches!(kind, Some(ObjectKind::Texture(..)));
            if let [register] = &mut *placement.registers
                && let Some((written @ (b's' | b't'), _)) = &mut register.slot
                && (letter == b's' || is_sampled)
            {
                *written = letter;
            }
            self.register_among(placement, &[letter])?;
        } else if inner.as_numeric().is_some() {
            let register = self.register_among(placement, b"cbi")?;
            if let Some(register) = register
                && register.space.is_some()
                && storage == Storage::Uniform(None)
            {
                return fail!(
                    self,
                    register.span,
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
        for &register in &placement.registers {
            if register
                .slot
                .is_none_or(|(letter, _)| letters.contains(&letter))
            {
                return Ok(Some(register));
            }
        }
        let Some(first) = placement.registers.first() else {
            return Ok(None);
        };
        let letter = char::from(letters[0]);
        fail!(self, first.span, "this binds to a '{letter}' register")
    }

    /// For the block that is about to close.
    pub(super) fn warn_of_mixed_offsets(&mut self) {
        let Some(buffer) = self.context.buffer else {
            return;
        };
        let program = &self.program;
        let has_offset = |&id: &VarId| {
            program[id]
                .placement
                .as_ref()
                .is_some_and(|placement| placement.pack_offset.is_some())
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
