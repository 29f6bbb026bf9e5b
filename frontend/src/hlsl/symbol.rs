//! Interned names. The names that the compiler knows have fixed numbers, so it tests for them with
//! constants.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use zerocopy::{Immutable, IntoBytes};

/// An interned spelling. Symbols are dense, so side tables can be vectors.
///
/// They have no order, since their numbers depend on what was compiled before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Immutable, IntoBytes)]
#[repr(transparent)]
pub struct Symbol(u32);

impl Symbol {
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The spelling of one of the constants in [`sym`].
    pub const fn fixed_text(self) -> &'static str {
        sym::NAMES[self.index()]
    }

    /// Whether no program may declare it.
    pub const fn is_reserved(self) -> bool {
        sym::UNUSED_KEYWORDS.start <= self.0 && self.0 < sym::KEYWORDS.end
    }

    /// Whether it is a keyword of C++ that HLSL reserves and gives no meaning.
    pub const fn is_unused_keyword(self) -> bool {
        sym::UNUSED_KEYWORDS.start <= self.0 && self.0 < sym::UNUSED_KEYWORDS.end
    }
}

/// Numbers the groups one after another, so that a comparison tells which one a symbol is in.
macro_rules! symbols {
    (
        keywords { $($keyword:ident $keyword_text:literal)* }
        unused_keywords { $($unused_text:literal)* }
        others { $($other:ident $other_text:literal)* }
    ) => {
        /// The names that the front end tests for.
        pub mod sym {
            use std::ops::Range;

            use super::Symbol;

            pub(super) const NAMES: &[&str] =
                &["", $($unused_text,)* $($keyword_text,)* $($other_text,)*];
            pub(super) const UNUSED_KEYWORDS: Range<u32> = 1..1 + [$($unused_text),*].len() as u32;
            pub(super) const KEYWORDS: Range<u32> =
                UNUSED_KEYWORDS.end..UNUSED_KEYWORDS.end + [$($keyword_text),*].len() as u32;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($keyword,)* $($other,)* }

            pub const EMPTY: Symbol = Symbol(0);
            $(pub const $keyword: Symbol = Symbol(KEYWORDS.start + Position::$keyword as u32);)*
            $(pub const $other: Symbol = Symbol(KEYWORDS.start + Position::$other as u32);)*
        }
    };
}

symbols! {
    keywords {
        BREAK "break" CASE "case" CBUFFER "cbuffer" CLASS "class" CONST "const" CONTINUE "continue"
        DEFAULT "default" DISCARD "discard" DO "do" ELSE "else" ENUM "enum" EXPORT "export"
        EXTERN "extern" FALSE "false" FOR "for" GROUPSHARED "groupshared" IF "if" IN "in"
        INLINE "inline" INOUT "inout" NAMESPACE "namespace" OPERATOR "operator" OUT "out"
        PACKOFFSET "packoffset" REGISTER "register" RETURN "return" SIZEOF "sizeof" STATIC "static"
        STRUCT "struct" SWITCH "switch" TBUFFER "tbuffer" TEMPLATE "template" THIS "this"
        TRUE "true" TYPEDEF "typedef" TYPENAME "typename" USING "using" ROW_MAJOR "row_major"
        COLUMN_MAJOR "column_major" INTERFACE "interface" NOINTERPOLATION "nointerpolation"
        SNORM "snorm" UNORM "unorm" UNIFORM "uniform" UNSIGNED "unsigned" VOLATILE "volatile"
        STATIC_ASSERT "_Static_assert" DECLTYPE "__decltype" WHILE "while" AUTO "auto"
    }
    unused_keywords {
        "catch" "char" "const_cast" "delete" "dynamic_cast" "explicit" "friend" "goto" "long"
        "mutable" "new" "private" "protected" "public" "reinterpret_cast" "short" "signed"
        "static_cast" "throw" "try" "union" "virtual"
    }
    others {
        CENTER "center" CENTROID "centroid" GLOBALLYCOHERENT "globallycoherent" INDICES "indices"
        LENGTH "Length" LINEADJ "lineadj" LINEAR "linear" MIPS "mips" NOPERSPECTIVE "noperspective"
        PAYLOAD "payload" POINT "point" PRECISE "precise" PRIMITIVES "primitives" SAMPLE "sample"
        REORDERCOHERENT "reordercoherent" SAMPLER_STATE "sampler_state" SHARED "shared"
        NODISCARD "nodiscard" TECHNIQUE "technique"
        TECHNIQUE10 "technique10" TECHNIQUE11 "technique11" TRIANGLE "triangle"
        TRIANGLEADJ "triangleadj" VERTICES "vertices" VOID "void"

        DEFINE "define" DEFINED "defined" ELIF "elif" ENDIF "endif" ERROR "error" IFDEF "ifdef"
        IFNDEF "ifndef" INCLUDE "include" LINE "line" PRAGMA "pragma" UNDEF "undef"
        WARNING "warning" VA_ARGS "__VA_ARGS__"

        CURSOR "__shaderc_rs_cursor"
    }
}

/// The symbols below this number are the same in every interner.
pub const FIXED_COUNT: usize = sym::NAMES.len();

/// Those symbols, with their spellings.
pub fn fixed_names() -> impl Iterator<Item = (Symbol, &'static str)> {
    (0..).map(Symbol).zip(sym::NAMES.iter().copied())
}

/// The length of a name, its first bytes and its last. For nearly all names that is the whole name,
/// so a look-up neither loops over text nor compares it.
#[derive(Clone, Copy, PartialEq)]
struct NameKey {
    ends: [u64; 2],
    len: u32,
    hash: u32,
}

impl NameKey {
    #[inline(always)]
    fn of(name: &str) -> Self {
        let bytes = name.as_bytes();
        let ends = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
        } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [
                u32::from_le_bytes(*first).into(),
                u32::from_le_bytes(*last).into(),
            ]
        } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
            [
                u64::from(first) << 8 | u64::from(bytes[bytes.len() / 2]),
                last.into(),
            ]
        } else {
            [0, 0]
        };
        let len = bytes.len() as u32;
        let hash = if bytes.len() <= size_of_val(&ends) {
            FxBuildHasher.hash_one((ends[0], ends[1], len))
        } else {
            FxBuildHasher.hash_one(name)
        };
        Self {
            ends,
            len,
            hash: hash as u32,
        }
    }

    #[inline]
    fn is_whole(self) -> bool {
        self.len as usize <= size_of_val(&self.ends)
    }

    /// The hash, with its bits where the table looks for them.
    #[inline]
    fn spread(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.hash)
    }
}

/// The spellings of a workspace.
pub struct Interner {
    table: HashTable<Symbol>,
    keys: Vec<NameKey>,
    text: String,
    /// Where each name starts in `text`, then where the last one ends.
    bounds: Vec<u32>,
}

impl Default for Interner {
    /// One with the fixed names.
    fn default() -> Self {
        /// Room for the names of a small shader.
        const FEWEST_NAMES: usize = 380;
        let mut interner = Self {
            table: HashTable::new(),
            keys: Vec::new(),
            text: String::new(),
            bounds: vec![0],
        };
        interner.reserve(FIXED_COUNT + FEWEST_NAMES);
        for name in sym::NAMES {
            interner.insert(NameKey::of(name), name);
        }
        interner
    }
}

impl Interner {
    /// Makes room for `names` more.
    pub fn reserve(&mut self, names: usize) {
        self.table
            .reserve(names, |symbol| self.keys[symbol.index()].spread());
        self.keys.reserve(names);
        self.text.reserve(names * 12);
        self.bounds.reserve(names);
    }

    #[inline(always)]
    pub fn intern(&mut self, name: &str) -> Symbol {
        let key = NameKey::of(name);
        self.find(key, name)
            .unwrap_or_else(|| self.insert(key, name))
    }

    /// The symbol of `name`, if it has one.
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.find(NameKey::of(name), name)
    }

    #[inline(always)]
    fn find(&self, key: NameKey, name: &str) -> Option<Symbol> {
        let is_name = |&symbol: &Symbol| {
            self.keys[symbol.index()] == key && (key.is_whole() || self.text(symbol) == name)
        };
        self.table.find(key.spread(), is_name).copied()
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    /// The bytes in all spellings.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    /// One more than the highest symbol's index.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn insert(&mut self, key: NameKey, name: &str) -> Symbol {
        let symbol = Symbol::new(self.count());
        self.text.push_str(name);
        self.bounds.push(self.text.len() as u32);
        self.keys.push(key);
        self.table.insert_unique(key.spread(), symbol, |symbol| {
            self.keys[symbol.index()].spread()
        });
        symbol
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_one_byte_or_in_length_get_their_own_symbols() {
        let mut names = Interner::default();
        let spell = |len: usize, odd: usize| {
            (0..len)
                .map(|at| if at == odd { 'b' } else { 'a' })
                .collect::<String>()
        };
        let all: Vec<_> = (1..40)
            .flat_map(|len| (0..=len).map(move |odd| spell(len, odd)))
            .collect();
        for (index, name) in all.iter().enumerate().chain(all.iter().enumerate()) {
            assert_eq!(names.intern(name).index(), FIXED_COUNT + index);
        }
        assert_eq!(names.intern("while"), sym::WHILE);
    }
}
