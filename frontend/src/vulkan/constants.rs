//! Values for specialization constants and overrides, as the command line gives them.

use midend::diagnostic::{Diagnostic, Warning};
use midend::ir::{Const, Type};
use midend::math::Number;
use midend::source::Span;

use crate::error::Result;

/// A value for the constant whose number or name is `key`.
#[derive(Clone, Debug, Hash)]
pub struct Setting {
    /// The constant's number or its name.
    pub key: String,
    /// `true`, `false`, a float, or an integer in base 10 or 16.
    pub value: String,
    /// Decides what it means if there is no such constant.
    pub origin: Origin,
}

/// What a [`Setting`] was given as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// `-D`, which may be meant for other shaders: a warning.
    Define,
    /// `--constant`: an error.
    Constant,
    /// An axis, whose permutations would all be one shader: an error.
    Axis,
    /// An axis that also chooses the file or a flag, and so need not match.
    Placeholder,
}

impl Setting {
    /// Reports that there is no `kind` of constant for this.
    pub(crate) fn unmatched(&self, kind: &str, diagnostics: &mut Vec<Diagnostic>) -> Result {
        let key = &self.key;
        match self.origin {
            Origin::Define => {
                let message = format!("-D{key} does nothing: no {kind} has that name");
                diagnostics.push(Diagnostic::warning(
                    Warning::UnusedDefine,
                    Span::NONE,
                    message,
                ));
            }
            Origin::Constant => refuse!("no {kind} has the number or the name '{key}'"),
            Origin::Axis => refuse!("the axis '{key}' varies nothing: no {kind} has that name"),
            Origin::Placeholder => {}
        }
        Ok(())
    }

    /// The value as a `ty` that holds a `number`.
    pub(crate) fn parse(&self, ty: Type, number: Number) -> Result<Const> {
        let text = self.value.trim();
        let (constant, wanted) = match number {
            _ if ty == Type::I1 => (
                parse_integer(text, ty, 0..=1),
                "true, false, 0 or 1".to_owned(),
            ),
            Number::Float => (
                parse_float(text, ty),
                format!("a finite float of {} bits", ty.bits()),
            ),
            _ => {
                let least = if number == Number::Signed {
                    -1 << (ty.bits() - 1)
                } else {
                    0
                };
                let most = least + i128::from(ty.mask());
                (
                    parse_integer(text, ty, least..=most),
                    format!("an integer from {least} to {most}"),
                )
            }
        };
        constant.ok_or_else(|| {
            fault!(
                "the value for '{}' must be {wanted}, not '{text}'",
                self.key
            )
        })
    }
}

/// Base 16 gives the bits, and so may also set the sign.
fn parse_integer(text: &str, ty: Type, range: std::ops::RangeInclusive<i128>) -> Option<Const> {
    let digits = text.strip_suffix(['u', 'U', 'i']).unwrap_or(text);
    let bits = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| bits <= ty.mask())?,
        None => {
            let value = text
                .parse::<bool>()
                .map(i128::from)
                .or_else(|_| digits.parse());
            value.ok().filter(|value| range.contains(value))? as u64
        }
    };
    Some(Const::new(ty, bits))
}

fn parse_float(text: &str, ty: Type) -> Option<Const> {
    let digits = text.strip_suffix(['f', 'F', 'h']).unwrap_or(text);
    let value = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()? as f64,
        None if let Ok(truth) = text.parse::<bool>() => f64::from(truth),
        // By way of a double it would round twice.
        None if ty == Type::F32 => digits.parse::<f32>().ok()?.into(),
        None => digits.parse().ok()?,
    };
    Some(Const::float(ty, value)).filter(|constant| constant.to_f64().is_finite())
}
