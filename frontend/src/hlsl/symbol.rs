//! Interned names. The names that the compiler knows have fixed numbers, in a table built at compile time.

/// An interned spelling. Symbols are dense, so side tables can be vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is a keyword everywhere: those are listed together, up to `while`.
    pub const fn is_reserved(self) -> bool {
        self.0 != sym::EMPTY.0 && self.0 <= sym::WHILE.0
    }

    /// The symbol of a name in one of the [`FIXED_LISTS`]. Meant for constants, where another name fails the build.
    pub const fn fixed(name: &str) -> Self {
        let mut slot = hash(name.as_bytes()) as usize % FIXED_SLOTS;
        loop {
            assert!(FIXED.slots[slot] != VACANT, "not a fixed name");
            let index = FIXED.slots[slot] as usize;
            if same(FIXED.names[index], name) {
                return Self::new(index);
            }
            slot = (slot + 1) % FIXED_SLOTS;
        }
    }
}

macro_rules! symbols {
    ($($name:ident $text:literal)*) => {
        /// The names that the front end tests for.
        pub mod sym {
            use super::Symbol;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name),* }
            $(pub const $name: Symbol = Symbol::new(Index::$name as usize);)*
            pub(super) const NAMES: &[&str] = &[$($text),*];
        }
    };
}

symbols! {
    EMPTY ""

    BREAK "break" CASE "case" CBUFFER "cbuffer" CLASS "class" CONST "const" CONTINUE "continue"
    DEFAULT "default" DISCARD "discard" DO "do" ELSE "else" ENUM "enum" EXPORT "export" EXTERN "extern"
    FALSE "false" FOR "for" GROUPSHARED "groupshared" IF "if" IN "in" INLINE "inline" INOUT "inout"
    NAMESPACE "namespace" OPERATOR "operator" OUT "out" PACKOFFSET "packoffset" REGISTER "register"
    RETURN "return" SIZEOF "sizeof" STATIC "static" STRUCT "struct" SWITCH "switch" TBUFFER "tbuffer"
    TEMPLATE "template" THIS "this" TRUE "true" TYPEDEF "typedef" TYPENAME "typename" USING "using"
    ROW_MAJOR "row_major" COLUMN_MAJOR "column_major" INTERFACE "interface" NOINTERPOLATION "nointerpolation"
    SNORM "snorm" UNORM "unorm" UNIFORM "uniform" UNSIGNED "unsigned" VOLATILE "volatile"
    STATIC_ASSERT "_Static_assert" DECLTYPE "__decltype" WHILE "while"

    CENTER "center" CENTROID "centroid" GLOBALLYCOHERENT "globallycoherent" INDICES "indices" LENGTH "Length"
    LINEADJ "lineadj" LINEAR "linear" MIPS "mips" NOPERSPECTIVE "noperspective" PAYLOAD "payload" POINT "point"
    PRECISE "precise" PRIMITIVES "primitives" SAMPLE "sample" SAMPLER_STATE "sampler_state" SHARED "shared"
    TECHNIQUE "technique" TECHNIQUE10 "technique10" TECHNIQUE11 "technique11" TRIANGLE "triangle"
    TRIANGLEADJ "triangleadj" VERTICES "vertices" VOID "void"

    DEFINE "define" DEFINED "defined" ELIF "elif" ENDIF "endif" ERROR "error" IFDEF "ifdef" IFNDEF "ifndef"
    INCLUDE "include" LINE "line" PRAGMA "pragma" UNDEF "undef" WARNING "warning" VA_ARGS "__VA_ARGS__"
}

/// Every fixed name, numbered in order of first appearance: a name may be in several lists.
const FIXED_LISTS: &[&[&str]] = &[sym::NAMES];

/// The symbols below this number are fixed.
pub const FIXED_COUNT: usize = FIXED.count;

const FIXED_SLOTS: usize = 4096;
const VACANT: u32 = u32::MAX;

struct FixedTable {
    slots: [u32; FIXED_SLOTS],
    names: [&'static str; FIXED_SLOTS / 2],
    count: usize,
}

static FIXED: FixedTable = {
    let mut table = FixedTable { slots: [VACANT; FIXED_SLOTS], names: [""; FIXED_SLOTS / 2], count: 0 };
    let mut list = 0;
    while list < FIXED_LISTS.len() {
        let mut index = 0;
        while index < FIXED_LISTS[list].len() {
            let name = FIXED_LISTS[list][index];
            let mut slot = hash(name.as_bytes()) as usize % FIXED_SLOTS;
            while table.slots[slot] != VACANT && !same(table.names[table.slots[slot] as usize], name) {
                slot = (slot + 1) % FIXED_SLOTS;
            }
            if table.slots[slot] == VACANT {
                table.slots[slot] = table.count as u32;
                table.names[table.count] = name;
                table.count += 1;
            }
            index += 1;
        }
        list += 1;
    }
    table
};

const fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut index = 0;
    while index < a.len() && index < b.len() && a[index] == b[index] {
        index += 1;
    }
    index == a.len() && index == b.len()
}

/// A word-at-a-time hash that, unlike a library's, also runs at compile time.
#[inline]
const fn hash(mut bytes: &[u8]) -> u32 {
    const fn mix(state: u64, word: u64) -> u64 {
        (state.rotate_left(29) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
    let mut state = bytes.len() as u64;
    while let Some((word, rest)) = bytes.split_first_chunk() {
        state = mix(state, u64::from_le_bytes(*word));
        bytes = rest;
    }
    let tail = match (bytes.first_chunk(), bytes.last_chunk(), bytes.len()) {
        (Some(low), Some(high), _) => {
            u32::from_le_bytes(*low) as u64 | (u32::from_le_bytes(*high) as u64) << 32
        }
        (_, _, 0) => 0,
        (_, _, len) => (bytes[0] as u64) << 8 | (bytes[len / 2] as u64) << 16 | (bytes[len - 1] as u64) << 24,
    };
    (mix(mix(state, tail), 0) >> 32) as u32
}

/// The spellings of one compilation, or of one lexed file.
pub struct Interner {
    /// The names that are not fixed, with their hashes.
    table: hashbrown::HashTable<(Symbol, u32)>,
    text: String,
    /// Where each of them starts in `text`, then where the last one ends.
    bounds: Vec<u32>,
}

impl Default for Interner {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Interner {
    pub fn with_capacity(names: usize) -> Self {
        let mut bounds = Vec::with_capacity(names + 1);
        bounds.push(0);
        Self {
            table: hashbrown::HashTable::with_capacity(names),
            text: String::with_capacity(names * 12),
            bounds,
        }
    }

    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        let hash = hash(name.as_bytes());
        self.find(name, hash).unwrap_or_else(|| self.insert(name, hash))
    }

    /// The symbol of `name`, if it has one.
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.find(name, hash(name.as_bytes()))
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        match symbol.index().checked_sub(FIXED_COUNT) {
            Some(index) => &self.text[self.bounds[index] as usize..self.bounds[index + 1] as usize],
            None => FIXED.names[symbol.index()],
        }
    }

    /// One more than the highest symbol's index.
    pub fn count(&self) -> usize {
        FIXED_COUNT + self.bounds.len() - 1
    }

    #[inline]
    fn find(&self, name: &str, hash: u32) -> Option<Symbol> {
        let matches = |&(symbol, other): &(Symbol, u32)| other == hash && self.text(symbol) == name;
        if let Some(&(symbol, _)) = self.table.find(widen(hash), matches) {
            return Some(symbol);
        }
        let mut slot = hash as usize % FIXED_SLOTS;
        while FIXED.slots[slot] != VACANT {
            if FIXED.names[FIXED.slots[slot] as usize] == name {
                return Some(Symbol(FIXED.slots[slot]));
            }
            slot = (slot + 1) % FIXED_SLOTS;
        }
        None
    }

    fn insert(&mut self, name: &str, hash: u32) -> Symbol {
        let symbol = Symbol::new(self.count());
        self.text.push_str(name);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), (symbol, hash), |&(_, hash)| widen(hash));
        symbol
    }
}

/// hashbrown takes its bucket from the low bits and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
