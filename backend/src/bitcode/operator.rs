//! The numbers and names of operators, linkages and the like.

/// An operator's number in bitcode and its name in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub code: u8,
    pub name: &'static str,
}

impl Operator {
    pub const BITCAST: Self = Self::new(11, "bitcast");
    /// Comparisons of floats have the lower numbers.
    pub const FIRST_INTEGER_PREDICATE: u8 = 32;

    pub const fn new(code: u8, name: &'static str) -> Self {
        Self { code, name }
    }

    pub(super) fn integer_binary(code: u8) -> Option<Self> {
        let names = [
            "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and",
            "or", "xor",
        ];
        Self::among(&names, 0, code)
    }

    pub(super) fn float_binary(code: u8) -> Option<Self> {
        Self::among(&["fadd", "fsub", "fmul", "", "fdiv", "", "frem"], 0, code)
    }

    pub(super) fn cast(code: u8) -> Option<Self> {
        let names = [
            "trunc",
            "zext",
            "sext",
            "fptoui",
            "fptosi",
            "uitofp",
            "sitofp",
            "fptrunc",
            "fpext",
            "ptrtoint",
            "inttoptr",
            "bitcast",
            "addrspacecast",
        ];
        Self::among(&names, 0, code)
    }

    pub(super) fn predicate(code: u8) -> Option<Self> {
        let of_floats = [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
            "ult", "ule", "une", "true",
        ];
        let of_integers = [
            "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
        ];
        Self::among(&of_floats, 0, code).or(Self::among(
            &of_integers,
            Self::FIRST_INTEGER_PREDICATE,
            code,
        ))
    }

    pub(super) fn atomic(code: u8) -> Option<Self> {
        let names = [
            "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
        ];
        Self::among(&names, 0, code)
    }

    /// `names` are numbered from `first`. An empty one is a gap.
    fn among(names: &[&'static str], first: u8, code: u8) -> Option<Self> {
        let name = *names.get(usize::from(code.checked_sub(first)?))?;
        (!name.is_empty()).then_some(Self { code, name })
    }
}

bitflags::bitflags! {
    /// What an operator may assume of its operands and its result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Promises: u8 {
        // Those of floats have their bits in bitcode.
        const UNSAFE_ALGEBRA = 1;
        const NO_NANS = 2;
        const NO_INFINITIES = 4;
        const NO_SIGNED_ZEROS = 8;
        const RECIPROCAL = 16;
        const FAST = 31;

        const NO_UNSIGNED_WRAP = 32;
        const NO_SIGNED_WRAP = 64;
        const EXACT = 128;
    }
}

/// Declares an enum whose members have a number in bitcode and a keyword in text.
macro_rules! keywords {
    ($(#[$doc:meta])* enum $name:ident { $($member:ident = $code:literal $keyword:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($member = $code,)*
        }

        impl $name {
            pub(super) fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$member),)*
                    _ => None,
                }
            }

            pub(super) fn keyword(self) -> &'static str {
                match self {
                    $(Self::$member => $keyword,)*
                }
            }
        }
    };
}

keywords! {
    enum Linkage {
        External = 0 "external",
        Appending = 2 "appending",
        Internal = 3 "internal",
        ExternalWeak = 7 "extern_weak",
        Common = 8 "common",
        Private = 9 "private",
        AvailableExternally = 12 "available_externally",
        Weak = 16 "weak",
        WeakOdr = 17 "weak_odr",
        LinkOnce = 18 "linkonce",
        LinkOnceOdr = 19 "linkonce_odr",
    }
}

keywords! {
    /// The ordering of an atomic access.
    enum Order {
        Unordered = 1 "unordered",
        Monotonic = 2 "monotonic",
        Acquire = 3 "acquire",
        Release = 4 "release",
        AcquireRelease = 5 "acq_rel",
        SequentiallyConsistent = 6 "seq_cst",
    }
}

keywords! {
    /// A calling convention.
    enum Convention {
        C = 0 "ccc",
        Fast = 8 "fastcc",
        Cold = 9 "coldcc",
    }
}

keywords! {
    /// How a linker chooses among the definitions of a COMDAT.
    enum Selection {
        Any = 1 "any",
        ExactMatch = 2 "exactmatch",
        Largest = 3 "largest",
        NoDuplicates = 4 "noduplicates",
        SameSize = 5 "samesize",
    }
}
