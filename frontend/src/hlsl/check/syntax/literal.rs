//! Numbers, characters and strings.

use midend::source::Span;

use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Numeric, Scalar, Shape, TypeId};

/// Splits the swizzle off a spelling such as `1.xxx` or `0.5f.rr`.
fn split_swizzle(text: &str) -> (&str, Option<&str>) {
    if !text.ends_with(['x', 'r']) {
        return (text, None);
    }
    match text.rsplit_once('.') {
        Some((number, swizzle)) if swizzle.starts_with(['x', 'r']) => (number, Some(swizzle)),
        _ => (text, None),
    }
}

/// From HLSL 202x on, literals are typed as in C.
fn integer(text: &str, is_like_c: bool) -> Result<(u64, Scalar), &'static str> {
    let (radix, text) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) =
        text.split_at(text.bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count());
    let (is_unsigned, longs) = match suffix {
        _ if digits.is_empty() => return Err("it has no digits"),
        "" => (false, 0),
        "u" | "U" => (true, 0),
        _ => match &*suffix.to_ascii_lowercase() {
            "l" => (radix != 10 && !is_like_c, 1),
            "ul" | "lu" => (true, 1),
            "ll" => (false, 2),
            "ull" | "llu" => (true, 2),
            _ => return Err("an integer's suffix is 'u', 'l', 'll' or a mix, and a leading 0 means octal"),
        },
    };
    let value = u64::from_str_radix(digits, radix).map_err(|_| "it does not fit in 64 bits")?;
    let scalar = match (is_unsigned, longs) {
        (false, 0) if !is_like_c => Scalar::LiteralInt,
        (false, 0) if i32::try_from(value).is_ok() => Scalar::Int,
        (false, 0) if radix != 10 && u32::try_from(value).is_ok() => Scalar::Uint,
        (false, _) if is_like_c && i64::try_from(value).is_err() => Scalar::Uint64,
        (_, 1) if is_like_c => {
            if is_unsigned {
                Scalar::Uint64
            } else {
                Scalar::Int64
            }
        }
        (true, 0 | 1) if u32::try_from(value).is_ok() => Scalar::Uint,
        (false, 1) if i32::try_from(value).is_ok() => Scalar::Int,
        (true, _) => Scalar::Uint64,
        (false, _) => Scalar::Int64,
    };
    Ok((value, scalar))
}

fn float(text: &str, half: Scalar) -> Result<(u64, Scalar), &'static str> {
    let (digits, scalar) = match text.as_bytes() {
        _ if text.ends_with("#INF") => (text, Scalar::LiteralFloat),
        [.., b'f' | b'F'] => (&text[..text.len() - 1], Scalar::Float),
        [.., b'h' | b'H'] => (&text[..text.len() - 1], half),
        [.., b'l' | b'L'] => (&text[..text.len() - 1], Scalar::Double),
        _ => (text, Scalar::LiteralFloat),
    };
    let value = match digits {
        "1.#INF" => Ok(f64::INFINITY),
        _ if scalar == Scalar::Float => digits.parse::<f32>().map(f64::from),
        _ => digits.parse(),
    };
    let bits = value.map_err(|_| "a float's suffix is 'f', 'h' or 'l'")?.to_bits();
    Ok((convert_scalar(bits, Scalar::Double, scalar), scalar))
}

/// Appends what stands between the quotes, with escapes undone.
fn unquote(spelling: &str, text: &mut String) {
    let mut rest = spelling.get(1..spelling.len() - 1).unwrap_or_default().chars().peekable();
    while let Some(next) = rest.next() {
        let escape = if next == '\\' { rest.next() } else { None };
        let mut number = |radix: u32, mut value: u32, most: usize| {
            for digit in
                std::iter::from_fn(|| rest.next_if(|c| c.is_digit(radix))?.to_digit(radix)).take(most)
            {
                value = value * radix + digit;
            }
            char::from(value as u8)
        };
        text.push(match escape {
            None => next,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0C',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0B',
            Some('x') => number(16, 0, 2),
            Some(first @ '0'..='7') => number(8, first as u32 - '0' as u32, 2),
            Some(other) => other,
        });
    }
}

impl Checker<'_> {
    pub(super) fn number(&mut self) -> Checked<ExprId> {
        let token = self.cursor.advance();
        let (text, swizzle) = split_swizzle(self.names.text(token.symbol));
        let is_like_c = self.options.language_version > 2021;
        let is_hexadecimal = matches!(text.as_bytes().get(1), Some(b'x' | b'X'));
        let parsed = if !is_hexadecimal && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
            let plain_half = if is_like_c { Scalar::Half } else { Scalar::Float };
            float(text, if self.options.native_16bit { Scalar::Float16 } else { plain_half })
        } else {
            integer(text, is_like_c)
        };
        let (bits, scalar) = match parsed {
            Ok(parsed) => parsed,
            Err(why) => return fail!(self, token.span(), "'{text}' is not a valid number: {why}"),
        };
        let swizzle = swizzle.map(String::from).map(|swizzle| self.names.intern(&swizzle));
        let mut number = self.add(ExprKind::Literal(bits), TypeId::scalar(scalar), token.span());
        if is_like_c {
            number = self.type_literals_alone(number);
        }
        match (swizzle, self.type_of(number).as_numeric()) {
            (Some(name), Some(Numeric { scalar, .. })) => {
                self.swizzle(number, Numeric { scalar, shape: Shape::Scalar }, name, token.span())
            }
            _ => Ok(number),
        }
    }

    pub(super) fn character(&mut self) -> Checked<ExprId> {
        let (token, mut text) = (self.cursor.advance(), String::new());
        unquote(self.text(token.symbol), &mut text);
        match text.parse::<char>() {
            Ok(character) => Ok(self.add(ExprKind::Literal(character.into()), TypeId::UINT, token.span())),
            Err(_) => fail!(self, token.span(), "a character literal holds one character"),
        }
    }

    /// Adjacent strings, as one.
    pub(super) fn string(&mut self) -> ExprId {
        let (start, mut text): (Span, _) = (self.cursor.span(), String::new());
        while self.cursor.at(TokenKind::String) {
            unquote(self.names.text(self.cursor.advance().symbol), &mut text);
        }
        let contents = self.names.intern(&text);
        self.add(ExprKind::String(contents), TypeId::STRING, self.cursor.span_from(start))
    }
}
