//! Text in the encodings that blobs declare.

use std::borrow::Cow;

use crate::com::{Error, Result};

/// A Windows code page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodePage(pub u32);

impl CodePage {
    /// `DXC_CP_ACP`: binary data, or text that must show its encoding itself.
    pub const UNKNOWN: Self = Self(0);
    pub const UTF8: Self = Self(65001);
    const UTF16: Self = Self(1200);
    const UTF16_BIG_ENDIAN: Self = Self(1201);
    const UTF32: Self = Self(12000);
    /// That of `wchar_t`.
    pub const WIDE: Self = if cfg!(windows) {
        Self::UTF16
    } else {
        Self::UTF32
    };

    /// The size of the zero that ends a string, for the two encodings that have string blobs.
    pub fn terminator_size(self) -> Option<usize> {
        match self {
            Self::UTF8 => Some(1),
            Self::WIDE => Some(size_of::<crate::com::WideChar>()),
            _ => None,
        }
    }
}

/// UTF-32's must be tried before UTF-16's, which it starts with.
const BYTE_ORDER_MARKS: &[(&[u8], CodePage)] = &[
    (b"\xEF\xBB\xBF", CodePage::UTF8),
    (b"\xFF\xFE\0\0", CodePage::UTF32),
    (b"\xFF\xFE", CodePage::UTF16),
    (b"\xFE\xFF", CodePage::UTF16_BIG_ENDIAN),
];

/// The encoding that a byte order mark names, and what follows the mark.
pub fn split_mark(bytes: &[u8]) -> Option<(CodePage, &[u8])> {
    BYTE_ORDER_MARKS
        .iter()
        .find_map(|&(mark, code_page)| Some((code_page, bytes.strip_prefix(mark)?)))
}

/// `bytes` as UTF-8, without a byte order mark or final zeros. What is declared to be UTF-8 is not
/// checked, as the compiler does that only for text that it has not seen before.
pub fn to_utf8(bytes: &[u8], declared: CodePage) -> Result<Cow<'_, [u8]>> {
    let (code_page, bytes) = match split_mark(bytes) {
        Some(marked) => marked,
        None if declared == CodePage::UNKNOWN => (assumed_code_page(bytes), bytes),
        None => (declared, bytes),
    };
    let decoded = match code_page {
        CodePage::UTF8 => return Ok(Cow::Borrowed(without_final_zeros(bytes))),
        CodePage::UTF32 => decode_utf32(bytes)?,
        CodePage(number) => {
            let encoding = u16::try_from(number).ok().and_then(codepage::to_encoding);
            let encoding = encoding.ok_or(Error::STRING_ENCODING_FAILED)?;
            encoding.decode_without_bom_handling(bytes).0.into_owned()
        }
    };
    Ok(Cow::Owned(without_final_zeros(decoded.as_bytes()).into()))
}

fn without_final_zeros(mut bytes: &[u8]) -> &[u8] {
    while let [rest @ .., 0] = bytes {
        bytes = rest;
    }
    bytes
}

fn decode_utf32(bytes: &[u8]) -> Result<String> {
    let (units, []) = bytes.as_chunks() else {
        return Err(Error::STRING_ENCODING_FAILED);
    };
    let decode = |&unit| char::from_u32(u32::from_le_bytes(unit));
    let characters: Option<String> = units.iter().map(decode).collect();
    characters.ok_or(Error::STRING_ENCODING_FAILED)
}

#[cfg(unix)]
fn assumed_code_page(_bytes: &[u8]) -> CodePage {
    CodePage::UTF8
}

/// DXC takes unmarked text to be in the system's code page. In Shift JIS that matters even to a
/// comment, whose last byte may be that of a backslash.
#[cfg(windows)]
fn assumed_code_page(bytes: &[u8]) -> CodePage {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetACP() -> u32;
    }
    match str::from_utf8(bytes) {
        Ok(_) => CodePage::UTF8,
        Err(_) => CodePage(GetACP()),
    }
}
