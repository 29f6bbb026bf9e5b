//! Numbers, characters and strings.

use midend::diagnostic::Warning;
use std::cmp::Ordering;

use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Scalar, TypeId};

/// Splits the swizzles, with their dots, off a spelling such as `1.xxx` or `0.5f.rr.g`.
fn split_swizzles(text: &str) -> (&str, &str) {
    let mut pairs = text.as_bytes().windows(2);
    let start = pairs.position(|pair| matches!(pair, b".x" | b".r"));
    text.split_at(start.unwrap_or(text.len()))
}

/// The value of digits such as `1.8p3`, which follow `0x`. For a type narrower than a double it is
/// rounded to odd, so that rounding it again is the same as rounding once.
fn hexadecimal_float(text: &str, is_narrow: bool) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let excess = (u128::BITS - f64::MANTISSA_DIGITS).saturating_sub(mantissa.leading_zeros());
    if is_narrow && mantissa.trailing_zeros() < excess {
        mantissa = (mantissa >> excess | 1) << excess;
    }
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .saturating_sub(4 * fraction.len() as i32);
    Some(libm::scalbn(mantissa as f64, exponent))
}

/// The value of decimal digits, rounded to odd as above. Rust parses no halves.
fn decimal_rounded_to_odd(text: &str) -> Option<f64> {
    let significant = |text: &str| {
        let digits: String = text
            .chars()
            .take_while(|c| !matches!(c, 'e' | 'E'))
            .filter(char::is_ascii_digit)
            .collect();
        digits.trim_matches('0').to_owned()
    };
    let nearest: f64 = text.parse().ok()?;
    if nearest.to_bits() & 1 == 1 || !nearest.is_normal() {
        return Some(nearest);
    }
    // This many digits spell any double that a half can tell from zero.
    let exact = format!("{nearest:.80e}");
    Some(match significant(text).cmp(&significant(&exact)) {
        Ordering::Less => nearest.next_down(),
        Ordering::Equal => nearest,
        Ordering::Greater => nearest.next_up(),
    })
}

/// From HLSL 202x on, literals are typed as in C.
fn integer(text: &str, is_like_c: bool) -> Result<(u64, Scalar), &'static str> {
    let (radix, text) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => (10, text),
    };
    let is_digit = |&byte: &u8| char::from(byte).is_digit(radix);
    let (digits, suffix) = text.split_at(text.bytes().take_while(is_digit).count());
    let (is_unsigned, longs) = match suffix {
        _ if digits.is_empty() => return Err("it has no digits"),
        "" => (false, 0),
        "u" | "U" => (true, 0),
        _ => match &*suffix.to_ascii_lowercase() {
            "l" => (radix != 10 && !is_like_c, 1),
            "ul" | "lu" => (true, 1),
            "ll" => (false, 2),
            "ull" | "llu" => (true, 2),
            _ => {
                return Err(
                    "an integer's suffix is 'u', 'l', 'll' or a mix, and a leading 0 means octal",
                );
            }
        },
    };
    let value = u64::from_str_radix(digits, radix).map_err(|_| "it does not fit in 64 bits")?;
    let scalar = match (is_unsigned, longs) {
        (false, 0) if !is_like_c => Scalar::LiteralInt,
        (false, 0) if i32::try_from(value).is_ok() => Scalar::Int,
        (false, 0) if radix != 10 && u32::try_from(value).is_ok() => Scalar::Uint,
        (false, _) if is_like_c && i64::try_from(value).is_err() => Scalar::Uint64,
        (true, 1) if is_like_c => Scalar::Uint64,
        (false, 1) if is_like_c => Scalar::Int64,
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
        [.., b'f' | b'F', b'1', b'6'] if half != Scalar::Float16 => {
            return Err("the suffix 'f16' needs -enable-16bit-types");
        }
        [.., b'f' | b'F', b'1', b'6'] => (&text[..text.len() - 3], half),
        [.., b'f' | b'F', b'3', b'2'] => (&text[..text.len() - 3], Scalar::Float),
        [.., b'f' | b'F', b'6', b'4'] => (&text[..text.len() - 3], Scalar::Double),
        [.., b'f' | b'F'] => (&text[..text.len() - 1], Scalar::Float),
        [.., b'h' | b'H'] => (&text[..text.len() - 1], half),
        [.., b'l' | b'L'] => (&text[..text.len() - 1], Scalar::Double),
        _ => (text, Scalar::LiteralFloat),
    };
    let value = match digits {
        "1.#INF" => Some(f64::INFINITY),
        _ if matches!(digits.as_bytes(), [b'0', b'x' | b'X', ..]) => {
            hexadecimal_float(&digits[2..], scalar.bits() < 64)
        }
        _ if scalar.bits() == 16 => decimal_rounded_to_odd(digits),
        _ if scalar.bits() == 32 => digits.parse::<f32>().ok().map(f64::from),
        _ => digits.parse().ok(),
    };
    let bits = value
        .ok_or("a float's suffix is 'f', 'h', 'l', 'f16', 'f32' or 'f64'")?
        .to_bits();
    Ok((convert_scalar(bits, Scalar::Double, scalar), scalar))
}

/// Appends what stands between the quotes, with escapes undone.
fn unquote(spelling: &str, text: &mut String) {
    let quoted = spelling.get(1..spelling.len() - 1).unwrap_or_default();
    let (plain, escaped) = quoted.split_at(quoted.find('\\').unwrap_or(quoted.len()));
    text.push_str(plain);
    let mut rest = escaped.chars().peekable();
    while let Some(next) = rest.next() {
        let escape = if next == '\\' { rest.next() } else { None };
        let mut number = |radix: u32, mut value: u32, most: usize| {
            let digits =
                std::iter::from_fn(|| rest.next_if(|c| c.is_digit(radix))?.to_digit(radix));
            for digit in digits.take(most) {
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
        let (text, swizzles) = split_swizzles(self.names.text(token.symbol));
        let is_like_c = self.dialect.language_version > 2021;
        let is_hexadecimal = matches!(text.as_bytes().get(1), Some(b'x' | b'X'));
        let is_float = text.bytes().any(|byte| match byte {
            b'e' | b'E' => !is_hexadecimal,
            _ => matches!(byte, b'.' | b'p' | b'P'),
        });
        let half = if self.dialect.native_16bit {
            Scalar::Float16
        } else if is_like_c {
            Scalar::Half
        } else {
            Scalar::Float
        };
        let parsed = if is_float {
            float(text, half)
        } else {
            integer(text, is_like_c)
        };
        let (bits, scalar) = match parsed {
            Ok(parsed) => parsed,
            Err(why) => return fail!(self, token.span(), "'{text}' is not a valid number: {why}"),
        };
        let is_infinite =
            scalar == Scalar::Float && f64::from_bits(bits).is_infinite() && !text.contains('#');
        let swizzles = swizzles.to_owned();
        if is_infinite {
            self.warn(
                Warning::LiteralRange,
                token.span(),
                "this is too large for a 'float', and becomes infinity",
            );
        }
        let mut number = self.add(
            ExprKind::Literal(bits),
            TypeId::scalar(scalar),
            token.span(),
        );
        if is_like_c {
            number = self.type_literals_alone(number);
        }
        for name in swizzles.split('.').skip(1) {
            if name.is_empty() {
                return fail!(self, token.span(), "expected a swizzle after the dot");
            }
            let numeric = self.type_of(number).as_numeric().expect("it is a number");
            let name = self.names.intern(name);
            number = self.swizzle(number, numeric, name, token.span())?;
        }
        Ok(number)
    }

    pub(super) fn character(&mut self) -> Checked<ExprId> {
        let token = self.cursor.advance();
        let mut text = String::new();
        unquote(self.text(token.symbol), &mut text);
        match text.parse::<char>() {
            Ok(character) => Ok(self.add(
                ExprKind::Literal(character.into()),
                TypeId::UINT,
                token.span(),
            )),
            Err(_) => fail!(
                self,
                token.span(),
                "a character literal holds one character"
            ),
        }
    }

    /// Adjacent strings, as one.
    pub(super) fn string(&mut self) -> ExprId {
        let start = self.cursor.span();
        let mut text = String::new();
        while self.cursor.at(TokenKind::String) {
            unquote(self.names.text(self.cursor.advance().symbol), &mut text);
        }
        let contents = self.names.intern(&text);
        self.add(
            ExprKind::String(contents),
            TypeId::STRING,
            self.cursor.span_from(start),
        )
    }
}
