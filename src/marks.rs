//! The `dx.BranchKind` marks that a container carries beside its bitcode.

use std::fmt;

use backend::container;
use midend::ir;

/// The part that a block's terminator plays in the nest of scopes. `kind as u32` is its number in
/// `dx.BranchKind`.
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

impl BranchKind {
    fn of(kind: ir::BranchKind) -> Self {
        match kind {
            ir::BranchKind::IfBegin => Self::IfBegin,
            ir::BranchKind::IfEnd => Self::IfEnd,
            ir::BranchKind::IfNoEnd => Self::IfNoEnd,
            ir::BranchKind::SwitchBegin => Self::SwitchBegin,
            ir::BranchKind::SwitchEnd => Self::SwitchEnd,
            ir::BranchKind::SwitchNoEnd => Self::SwitchNoEnd,
            ir::BranchKind::SwitchBreak => Self::SwitchBreak,
            ir::BranchKind::LoopBegin => Self::LoopBegin,
            ir::BranchKind::LoopExit => Self::LoopExit,
            ir::BranchKind::LoopNoEnd => Self::LoopNoEnd,
            ir::BranchKind::LoopBreak => Self::LoopBreak,
            ir::BranchKind::LoopContinue => Self::LoopContinue,
            ir::BranchKind::LoopBackEdge => Self::LoopBackEdge,
        }
    }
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
    /// The container has no table: another compiler or another `--branch-kind` made it, or it was
    /// stripped.
    Absent,
    /// The table has this version, which a later release wrote.
    Version(u32),
}

/// Reads the table of marks that a container has by default, or under `--branch-kind=side`.
pub fn read_branch_marks(container: &[u8]) -> Result<Vec<FunctionMarks>, MarksError> {
    let functions = container::read_marks(container).map_err(|error| match error {
        container::MarksError::Damaged => MarksError::Damaged,
        container::MarksError::Absent => MarksError::Absent,
        container::MarksError::Version(version) => MarksError::Version(version),
    })?;
    let public = |marks: container::FunctionMarks| FunctionMarks {
        function: marks.function,
        blocks: marks
            .blocks
            .into_iter()
            .map(|mark| mark.map(BranchKind::of))
            .collect(),
    };
    Ok(functions.into_iter().map(public).collect())
}

impl fmt::Display for MarksError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => f.write_str("the container is damaged"),
            Self::Absent => f.write_str("the container has no table of branch marks"),
            Self::Version(version) => {
                write!(
                    f,
                    "the table of branch marks has version {version}, \
                     which needs a later shaderc-rs"
                )
            }
        }
    }
}

impl std::error::Error for MarksError {}
