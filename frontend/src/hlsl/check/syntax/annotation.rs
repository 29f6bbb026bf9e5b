//! What follows a declarator: semantics, `register`, `packoffset` and payload qualifiers.

use midend::source::Span;

use crate::hlsl::check::payload::PAYLOAD_STAGES;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Placement, Register, Semantic};
use crate::hlsl::types::PayloadAccess;

#[derive(Default)]
pub struct Annotations {
    pub semantic: Option<Semantic>,
    pub placement: Option<Box<Placement>>,
    pub payload_access: PayloadAccess,
    /// Whether a register names this very profile, and so overrules a general one.
    has_profile_register: bool,
    /// Whether a register names any profile.
    pub names_profile: bool,
}

/// The lower-case letter and the number in a word such as `t12`.
fn letter_and_number(word: &str) -> Option<(u8, u32)> {
    let number = if word.len() == 1 {
        0
    } else {
        word.get(1..)?.parse().ok()?
    };
    Some((word.as_bytes()[0].to_ascii_lowercase(), number))
}

impl Checker<'_> {
    #[inline]
    pub(super) fn annotations(&mut self) -> Checked<Annotations> {
        let mut found = Annotations::default();
        while matches!(self.cursor.token.kind, Colon | Less) {
            self.annotation(&mut found)?;
        }
        Ok(found)
    }

    fn annotation(&mut self, found: &mut Annotations) -> Checked<()> {
        if self.cursor.advance().kind == Less {
            // Notes for the effects framework.
            self.cursor.skip_to(&[Greater]);
            return self.expect(Greater);
        }
        if !self.cursor.at(Identifier) {
            return self.expected("a semantic");
        }
        let word = self.cursor.advance();
        if !self.cursor.eat(LeftParen) {
            found.semantic = Some(Semantic {
                name: word.symbol,
                span: word.span(),
            });
            return Ok(());
        }
        match (word.symbol, self.text(word.symbol)) {
            (sym::REGISTER, _) => self.register(word.span(), found),
            (sym::PACKOFFSET, _) => {
                let offset = self.pack_offset()?;
                found.placement.get_or_insert_default().pack_offset =
                    Some((offset, self.cursor.span_from(word.span())));
                Ok(())
            }
            (_, qualifier @ ("read" | "write")) => {
                let access = &mut found.payload_access;
                let stages = if qualifier == "read" {
                    &mut access.read
                } else {
                    &mut access.write
                };
                if *stages != 0 {
                    return fail!(
                        self,
                        word.span(),
                        "the field already has a '{qualifier}' qualifier"
                    );
                }
                access.is_stated = true;
                self.payload_stages(stages)
            }
            (_, other) => fail!(
                self,
                word.span(),
                "expected 'register' or 'packoffset', found '{other}'"
            ),
        }
    }

    /// The arguments of `register`: an optional profile, a register with an optional offset, and a
    /// space.
    fn register(&mut self, start: Span, found: &mut Annotations) -> Checked<()> {
        let mut register = Register {
            slot: None,
            space: None,
            span: start,
        };
        let mut profile_applies = None;
        loop {
            let token = self.identifier()?;
            let text = self.text(token.symbol);
            let is_first = register.slot.is_none() && register.space.is_none();
            match (
                text.strip_prefix("space").map(str::parse),
                letter_and_number(text),
            ) {
                (Some(Ok(space)), _) if register.space.is_none() => register.space = Some(space),
                (None, Some((letter, mut number))) if is_first && b"bcistu".contains(&letter) => {
                    if self.cursor.eat(LeftBracket) {
                        number = self.offset_register(number, token.span())?;
                    }
                    register.slot = Some((letter, number));
                }
                (None, None) if is_first && profile_applies.is_none() && self.cursor.at(Comma) => {
                    let own = self.profile;
                    profile_applies = Some(text == own.stage.prefix() || text == own.to_string());
                    self.has_read_profile = true;
                }
                _ => {
                    return fail!(
                        self,
                        token.span(),
                        "expected a register such as 't0' or a space such as 'space1', found \
                         '{text}'"
                    );
                }
            }
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.expect(RightParen)?;
        register.span = self.cursor.span_from(start);
        self.add_register(register, profile_applies, found)
    }

    /// `number` plus the offset at the cursor, which follows a `[`.
    fn offset_register(&mut self, number: u32, span: Span) -> Checked<u32> {
        let offset = self.expression()?;
        let offset = self.integer_constant(offset, "a register's offset")?;
        let Ok(sum) = u32::try_from(offset.saturating_add(number.into())) else {
            return fail!(self, span, "the register's offset is negative or too large");
        };
        self.expect(RightBracket)?;
        Ok(sum)
    }

    /// `profile_applies` is none unless the register names a profile.
    fn add_register(
        &mut self,
        register: Register,
        profile_applies: Option<bool>,
        found: &mut Annotations,
    ) -> Checked<()> {
        let placement = found.placement.get_or_insert_default();
        let letter = |register: &Register| register.slot.map(|(letter, _)| letter);
        let mut registers = placement.registers.iter_mut();
        let earlier = registers.find(|other| letter(other) == letter(&register));
        match (earlier, profile_applies) {
            (_, Some(false)) => {}
            (None, _) => placement.registers.push(register),
            (Some(general), Some(true)) => *general = register,
            (Some(other), None) if (other.slot, other.space) == (register.slot, register.space) => {
            }
            (Some(_), None) if found.has_profile_register => {}
            (Some(_), None) => {
                return fail!(
                    self,
                    register.span,
                    "this conflicts with an earlier 'register'"
                );
            }
        }
        found.names_profile |= profile_applies.is_some();
        found.has_profile_register |= profile_applies == Some(true);
        Ok(())
    }

    fn pack_offset(&mut self) -> Checked<u32> {
        let token = self.identifier()?;
        let Some((b'c', row @ ..0x1000_0000)) = letter_and_number(self.text(token.symbol)) else {
            return fail!(
                self,
                token.span(),
                "expected an offset such as 'c1' or 'c1.y'"
            );
        };
        let mut component = 0;
        if self.cursor.eat(Dot) {
            let token = self.identifier()?;
            let text = self.text(token.symbol);
            let Some(index) = "xyzwrgba".find(text).filter(|_| text.len() == 1) else {
                return fail!(self, token.span(), "expected one of 'xyzw' or 'rgba'");
            };
            component = index as u32 % 4;
        }
        self.expect(RightParen)?;
        Ok(row * 16 + component * 4)
    }

    fn payload_stages(&mut self, stages: &mut u8) -> Checked<()> {
        while !self.cursor.at(RightParen) {
            let token = self.identifier()?;
            let name = self.text(token.symbol);
            let Some(stage) = PAYLOAD_STAGES.iter().find(|stage| stage.name == name) else {
                let known = PAYLOAD_STAGES.map(|stage| stage.name).join(", ");
                return fail!(self, token.span(), "expected one of {known}");
            };
            *stages |= stage.bit;
            if !self.cursor.eat(Comma) {
                break;
            }
        }
        self.expect(RightParen)
    }
}
