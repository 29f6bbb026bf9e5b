//! Limits on lowering, since a short source can stand for a huge shader once calls are expanded.

use midend::source::Span;

use crate::error::{Result, error};

/// How many expressions, statements and leaves may be lowered.
const MAX_WORK: usize = 1 << 22;
/// How deeply expressions, statements and calls may nest in all.
const MAX_DEPTH: usize = 20_000;

/// What one job has used.
#[derive(Default)]
pub struct Budget {
    work: usize,
    depth: usize,
}

impl Budget {
    #[inline]
    pub fn spend(&mut self, work: usize, span: Span) -> Result {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return too_much_work(span);
        }
        Ok(())
    }

    /// Goes one level deeper, as one unit of work.
    #[inline]
    pub fn descend(&mut self, span: Span) -> Result {
        self.spend(1, span)?;
        if self.depth == MAX_DEPTH {
            return too_deep(span);
        }
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}

#[cold]
fn too_much_work(span: Span) -> Result {
    let message =
        format!("with calls expanded, the shader exceeds the limit of {MAX_WORK} operations");
    error(span, message)
}

#[cold]
fn too_deep(span: Span) -> Result {
    let message =
        format!("with calls expanded, the code nests deeper than the limit of {MAX_DEPTH}");
    error(span, message)
}
