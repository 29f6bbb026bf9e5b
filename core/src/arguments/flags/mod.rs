//! Every flag of a compilation, with its help and its effect.
//!
//! A flag is one row in one of the tables here. It has a name of its own only if a rule about
//! conflicts refers to it.

pub(super) mod code;
pub(super) mod container;
mod diagnostics;
pub(super) mod inert;
pub(super) mod outputs;
pub(super) mod source;
pub(super) mod spirv_input;
pub(super) mod spirv_output;

use std::cmp::Reverse;
use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::draft::Draft;
use super::{ArgumentError, Result};

/// Flags that `--help` lists together. Nothing else depends on the group that a flag is in.
pub struct Group {
    /// What the help calls them.
    pub heading: &'static str,
    /// In the order of the help.
    pub flags: &'static [Flag],
}

/// All flags.
pub static GROUPS: &[Group] = &[
    Group {
        heading: "Source",
        flags: source::FLAGS,
    },
    Group {
        heading: "SPIR-V, WGSL and GLSL",
        flags: spirv_input::FLAGS,
    },
    Group {
        heading: "Code",
        flags: code::FLAGS,
    },
    Group {
        heading: "Container",
        flags: container::FLAGS,
    },
    Group {
        heading: "SPIR-V output",
        flags: spirv_output::FLAGS,
    },
    Group {
        heading: "Outputs",
        flags: outputs::FLAGS,
    },
    Group {
        heading: "Diagnostics",
        flags: diagnostics::FLAGS,
    },
    Group {
        heading: "Extensions",
        flags: source::EXTENSIONS,
    },
    Group {
        heading: "Flags that change nothing here",
        flags: inert::FLAGS,
    },
];

/// The flags of all groups.
pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|group| group.flags)
}

/// A flag. It prints as its first name after one dash.
pub struct Flag {
    /// Its spellings, apart from the leading `-`, `--` or `/`.
    pub names: &'static [&'static str],
    /// Whether dxc lacks its first name.
    pub is_own: bool,
    /// What `--help` says of it.
    pub help: &'static str,
    pub(super) role: Role,
    /// Whether its value may follow its name directly, as well as after a space or an `=`.
    is_joinable: bool,
    pub(super) action: Action,
}

/// What holds for a flag beyond its effect.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// It may be given with `-dumpbin`, which no other flag may.
    ForDumpToo,
    /// Debug information records it, as it is needed to make the same code again.
    Recorded,
    /// It is recorded too, and makes a file that is named for a stage GLSL, even without a
    /// `#version`.
    ChoosesGlsl,
    /// Likewise, and it is an error with HLSL.
    NotForHlsl,
}

/// What a flag takes, and what it does with that. The strings name operands for the help.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Switch(fn(&mut Draft)),
    File(fn(&mut Draft, PathBuf)),
    Folder(fn(&mut Draft, PathBuf)),
    Text(&'static str, fn(&mut Draft, &str)),
    Parsed(&'static str, fn(&mut Draft, &str) -> Result),
    /// It gets one word for each of the names.
    Several(&'static [&'static str], fn(&mut Draft, &[&str]) -> Result),
    Ignored(&'static [&'static str]),
}

/// What a shell can offer after a flag.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Completion {
    NoOperand,
    File,
    Folder,
    Other,
}

impl Flag {
    /// Its usual spelling.
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// What the help calls each of the words that follow it.
    pub fn operands(&self) -> &[&'static str] {
        match &self.action {
            Action::Switch(_) => &[],
            Action::File(_) => &["FILE"],
            Action::Folder(_) => &["FOLDER"],
            Action::Text(name, _) | Action::Parsed(name, _) => std::slice::from_ref(name),
            Action::Several(names, _) | Action::Ignored(names) => names,
        }
    }

    /// What a shell can offer after it.
    pub fn completion(&self) -> Completion {
        match self.action {
            Action::Switch(_) | Action::Ignored([]) => Completion::NoOperand,
            Action::File(_) => Completion::File,
            Action::Folder(_) => Completion::Folder,
            Action::Text(..) | Action::Parsed(..) | Action::Several(..) | Action::Ignored(_) => {
                Completion::Other
            }
        }
    }

    /// Whether `rest` can follow one of its names within an argument.
    fn accepts(&self, rest: &str) -> bool {
        if self.operands().is_empty() {
            rest.trim().is_empty()
        } else {
            self.is_joinable || rest.is_empty() || rest.starts_with([' ', '='])
        }
    }
}

impl PartialEq for Flag {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "-{}", self.name())
    }
}

/// An argument that is a flag.
pub(super) struct Use<'a> {
    pub flag: &'static Flag,
    /// The value, if it is part of the argument.
    pub joined_value: Option<&'a str>,
}

/// The flag with the longest name that `text` is a use of.
pub(super) fn find(text: &str) -> Option<Use<'_>> {
    /// Every name with its flag, by its first byte and then from the longest down.
    static NAMES: LazyLock<Vec<(&str, &Flag)>> = LazyLock::new(|| {
        let mut names = Vec::new();
        for flag in all() {
            names.extend(flag.names.iter().map(|&name| (name, flag)));
        }
        names.sort_by_key(|(name, _)| (name.bytes().next(), Reverse(name.len())));
        names
    });
    let initial = text.bytes().next();
    let first = NAMES.partition_point(|(name, _)| name.bytes().next() < initial);
    let (flag, rest) = NAMES[first..]
        .iter()
        .take_while(|(name, _)| name.bytes().next() == initial)
        .filter_map(|&(name, flag)| Some((flag, text.strip_prefix(name)?)))
        .find(|(flag, rest)| flag.accepts(rest))?;
    let value = rest.strip_prefix('=').unwrap_or(rest.trim_start());
    Some(Use {
        flag,
        joined_value: (!rest.is_empty()).then_some(value),
    })
}

/// Whether the argument `-text` is a flag whose value is the next argument.
pub fn needs_operand(text: &str) -> bool {
    find(text)
        .is_some_and(|found| found.joined_value.is_none() && !found.flag.operands().is_empty())
}

/// A row of a table, until it gets its action and becomes a [`Flag`].
struct Row {
    names: &'static [&'static str],
    is_own: bool,
    help: &'static str,
    role: Role,
    is_joinable: bool,
}

/// Starts the row of one of dxc's flags.
const fn dxc(names: &'static [&'static str], role: Role) -> Row {
    Row {
        names,
        is_own: false,
        help: "",
        role,
        is_joinable: false,
    }
}

/// Starts the row of a flag that dxc lacks.
const fn own(names: &'static [&'static str], role: Role) -> Row {
    Row {
        is_own: true,
        ..dxc(names, role)
    }
}

impl Row {
    const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    const fn joinable(self) -> Self {
        Self {
            is_joinable: true,
            ..self
        }
    }

    const fn switch(self, apply: fn(&mut Draft)) -> Flag {
        self.with(Action::Switch(apply))
    }

    const fn file(self, apply: fn(&mut Draft, PathBuf)) -> Flag {
        self.with(Action::File(apply))
    }

    const fn folder(self, apply: fn(&mut Draft, PathBuf)) -> Flag {
        self.with(Action::Folder(apply))
    }

    const fn text(self, operand: &'static str, apply: fn(&mut Draft, &str)) -> Flag {
        self.with(Action::Text(operand, apply))
    }

    const fn parsed(self, operand: &'static str, apply: fn(&mut Draft, &str) -> Result) -> Flag {
        self.with(Action::Parsed(operand, apply))
    }

    const fn several(
        self,
        operands: &'static [&'static str],
        apply: fn(&mut Draft, &[&str]) -> Result,
    ) -> Flag {
        self.with(Action::Several(operands, apply))
    }

    const fn ignored(self, operands: &'static [&'static str]) -> Flag {
        self.with(Action::Ignored(operands))
    }

    const fn with(self, action: Action) -> Flag {
        assert!(!self.help.is_empty(), "every flag needs its help");
        Flag {
            names: self.names,
            is_own: self.is_own,
            help: self.help,
            role: self.role,
            is_joinable: self.is_joinable,
            action,
        }
    }
}

/// What the choice that `value` names stands for.
fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T> {
    for &(name, meaning) in choices {
        if name.eq_ignore_ascii_case(value) {
            return Ok(meaning);
        }
    }
    let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
    Err(expected(&names.join(" or "), value))
}

/// Refuses a `value` that is none of `names`.
fn check_among(value: &str, names: &[&str]) -> Result {
    if names.iter().any(|name| name.eq_ignore_ascii_case(value)) {
        return Ok(());
    }
    Err(expected(&names.join(" or "), value))
}

fn expected(what: &str, value: &str) -> ArgumentError {
    ArgumentError::new(format!("expected {what}, not '{value}'"))
}

#[test]
fn every_name_finds_its_own_flag() {
    for flag in all() {
        for name in flag.names {
            assert!(std::ptr::eq(find(name).unwrap().flag, flag), "{name}");
        }
    }
}
