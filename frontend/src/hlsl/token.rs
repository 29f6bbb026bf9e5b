//! The tokens that the lexer makes and the parser reads.

use midend::source::Span;
use zerocopy::{Immutable, IntoBytes};

use super::symbol::{Symbol, sym};

macro_rules! token_kinds {
    ($($name:ident $text:literal)*) => {
        /// What a token is. Keywords are identifiers with a fixed [`Symbol`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Immutable, IntoBytes)]
        #[repr(u8)]
        pub enum TokenKind {
            Identifier,
            /// A preprocessing number such as `1`, `0x1Fu`, `1.5e-3f`, `1.#INF` or `1.xxx`, not yet
            /// checked.
            Number,
            /// Spelled with its quotes and escapes.
            String,
            /// Spelled with its quotes and escapes.
            Character,
            $($name,)*
            /// A stray character or an unclosed quote. Never leaves the preprocessor.
            Invalid,
            End,
        }

        impl TokenKind {
            /// The spelling of a punctuator; empty for the kinds that are spelled by their symbol.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Comma "," Semicolon ";" Colon ":" ColonColon "::" Question "?" Dot "." Ellipsis "..." Arrow "->"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!" AmpAmp "&&" PipePipe "||"
    LessLess "<<" GreaterGreater ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" LessLessEqual "<<=" GreaterGreaterEqual ">>="
    // Last, so that one comparison finds all that the preprocessor must look at.
    Hash "#" HashHash "##"
}

impl TokenKind {
    /// Whether the preprocessor must look at it, whatever macros there are.
    #[inline]
    pub fn is_special(self) -> bool {
        matches!(
            self,
            Self::Hash | Self::HashHash | Self::Invalid | Self::End
        )
    }

    /// Whether the token's symbol holds its spelling.
    pub fn has_symbol(self) -> bool {
        matches!(
            self,
            Self::Identifier | Self::Number | Self::String | Self::Character | Self::Invalid
        )
    }
}

/// What the preprocessor needs to know about a token's surroundings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Immutable, IntoBytes)]
#[repr(transparent)]
pub struct TokenFlags(u8);

bitflags::bitflags! {
    impl TokenFlags: u8 {
        const STARTS_LINE = 1;
        const AFTER_SPACE = 2;
        /// Named a macro during that macro's own expansion, so it never expands.
        const PAINTED = 4;
        /// In a macro's body: a parameter, whose number stands in place of the symbol.
        const PARAMETER = 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Immutable, IntoBytes)]
#[repr(C)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// The length in the source, saturated.
    pub len: u16,
    /// The spelling, or `sym::EMPTY` for punctuators: comparing it with a keyword needs no test of
    /// the kind.
    pub symbol: Symbol,
    pub start: u32,
}

const _: () = assert!(size_of::<Token>() == 12);

impl Token {
    /// The one that ends a file at `start`.
    pub fn end(start: u32) -> Self {
        Self {
            kind: TokenKind::End,
            flags: TokenFlags::STARTS_LINE,
            len: 0,
            symbol: sym::EMPTY,
            start,
        }
    }

    /// The same token, `distance` positions further on.
    #[inline]
    pub fn moved_by(self, distance: u32) -> Self {
        Self {
            start: self.start.wrapping_add(distance),
            ..self
        }
    }

    #[inline]
    pub fn span(self) -> Span {
        Span {
            start: self.start,
            end: self.start + u32::from(self.len),
        }
    }
}

/// A `#pragma pack_matrix` among the tokens.
#[derive(Clone, Copy, Debug, Hash)]
pub struct MatrixPragma {
    /// The index of the next token.
    pub position: usize,
    pub is_row_major: bool,
}
