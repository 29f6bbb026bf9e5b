//! What one compilation of HLSL leaves for the next.
//!
//! Within a [`Workspace`] a name keeps its symbol and a file keeps its positions. So compilations
//! that read the same text get the very same tokens, and can share whatever follows from tokens.
//! No result may depend on which numbers those are.

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::check::Checkpoints;
use super::preprocess::Shelf;
use super::symbol::Interner;
use super::token::Token;
use crate::root_signature;

/// A workspace that has taken in more text than this is dropped. Its tokens take about twice as
/// much.
const MAX_TEXT: usize = 16 << 20;
/// So is one with more names, as each compilation has tables with an entry for every name.
const MAX_NAMES: usize = 1 << 17;
/// The bytes of checkpoints that a workspace may keep, however many workspaces there are.
const FEWEST_CHECKPOINTS: usize = 12 << 20;

/// Only one compilation at a time has it, so nothing in it is locked.
pub struct Workspace {
    /// Tells its tokens from those of the others.
    pub number: u64,
    pub names: Interner,
    pub shelf: Shelf,
    pub checkpoints: Checkpoints,
    pub root_signatures: root_signature::Parser,
    /// Empty, but with the room that earlier units have needed.
    pub token_buffer: Vec<Token>,
}

impl Workspace {
    fn is_full(&self) -> bool {
        let buffer = self.token_buffer.capacity() * size_of::<Token>();
        self.shelf.size() + self.names.size() + buffer > MAX_TEXT || self.names.count() > MAX_NAMES
    }
}

/// As many workspaces as there have been compilations at one time.
pub struct Workspaces {
    pool: Mutex<Pool>,
    /// The bytes of checkpoints that they share out.
    checkpoint_bound: usize,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Workspace>,
    lent: usize,
    ever_made: u64,
}

impl Workspaces {
    pub fn new(checkpoint_bound: usize) -> Self {
        Self {
            pool: Mutex::default(),
            checkpoint_bound,
        }
    }

    pub fn lend(&self) -> Loan<'_> {
        let mut pool = self.lock();
        pool.lent += 1;
        let share = self.checkpoint_bound / (pool.lent + pool.idle.len().saturating_sub(1));
        let mut workspace = pool.idle.pop().unwrap_or_else(|| {
            pool.ever_made += 1;
            Workspace {
                number: pool.ever_made,
                names: Interner::default(),
                shelf: Shelf::default(),
                checkpoints: Checkpoints::default(),
                root_signatures: root_signature::Parser::default(),
                token_buffer: Vec::new(),
            }
        });
        workspace
            .checkpoints
            .set_bound(share.max(FEWEST_CHECKPOINTS));
        Loan {
            workspace: Some(workspace),
            owner: self,
        }
    }

    fn lock(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A workspace that goes back when this is dropped.
pub struct Loan<'a> {
    /// Taken only then.
    workspace: Option<Workspace>,
    owner: &'a Workspaces,
}

impl Deref for Loan<'_> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace.as_ref().expect("the loan has not ended")
    }
}

impl DerefMut for Loan<'_> {
    fn deref_mut(&mut self) -> &mut Workspace {
        self.workspace.as_mut().expect("the loan has not ended")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let kept = mem::take(&mut self.workspace).filter(|workspace| !workspace.is_full());
        let mut pool = self.owner.lock();
        pool.lent -= 1;
        pool.idle.extend(kept);
    }
}
