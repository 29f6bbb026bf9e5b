//! The `dx.BranchKind` marks that a container carries beside its bitcode.

use std::fmt;

use backend::container;

/// The part that a block's terminator plays in the nest of scopes. `kind as u32` is its number in `dx.BranchKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum BranchKind {
    IfBegin = 1,
    IfEnd,
    IfNoEnd,
    SwitchBegin,
    SwitchEnd,
    SwitchNoEnd,
    SwitchBreak,
    LoopBegin,
    LoopExit,
    LoopNoEnd,
    LoopBreak,
    LoopContinue,
    LoopBackEdge,
}

/// The marks of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionMarks {
    /// Its symbol.
    pub function: String,
    /// The mark on each block's terminator, in the order of the bitcode.
    pub blocks: Vec<Option<BranchKind>>,
}

/// Why [`read_branch_marks`] gave none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MarksError {
    /// The container or the table is cut short or holds nonsense.
    Damaged,
    /// The container has no table: another compiler or another `--branch-kind` made it, or it was stripped.
    Absent,
    /// The table has this version, which a later release wrote.
    Version(u32),
}

/// Reads the table of marks that a container has by default, or under `--branch-kind=side`.
pub fn read_branch_marks(container: &[u8]) -> Result<Vec<FunctionMarks>, MarksError> {
    use BranchKind::*;
    let ifs_and_switches = [
        IfBegin,
        IfEnd,
        IfNoEnd,
        SwitchBegin,
        SwitchEnd,
        SwitchNoEnd,
        SwitchBreak,
    ];
    let loops = [
        LoopBegin,
        LoopExit,
        LoopNoEnd,
        LoopBreak,
        LoopContinue,
        LoopBackEdge,
    ];
    let public = |mark: Option<_>| {
        let code = mark.map(|kind: midend::ir::BranchKind| kind as u32)?;
        ifs_and_switches
            .into_iter()
            .chain(loops)
            .find(|&kind| kind as u32 == code)
    };
    let function = |marks: container::FunctionMarks| FunctionMarks {
        function: marks.function,
        blocks: marks.blocks.into_iter().map(public).collect(),
    };
    match container::read_marks(container) {
        Ok(functions) => Ok(functions.into_iter().map(function).collect()),
        Err(container::MarksError::Damaged) => Err(MarksError::Damaged),
        Err(container::MarksError::Absent) => Err(MarksError::Absent),
        Err(container::MarksError::Version(version)) => Err(MarksError::Version(version)),
    }
}

impl fmt::Display for MarksError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => f.write_str("the container is damaged"),
            Self::Absent => f.write_str("the container has no table of branch marks"),
            Self::Version(version) => {
                write!(
                    f,
                    "the table of branch marks has version {version}, which needs a later shaderc-rs"
                )
            }
        }
    }
}

impl std::error::Error for MarksError {}
