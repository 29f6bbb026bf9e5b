//! The operands of an instruction, which for most are within it.

use super::Value;
use crate::entity::Entity;

/// As many as nearly all arithmetic has.
const INLINE: usize = 3;

/// A short list itself, or the place of a longer one in a pool.
#[derive(Clone, Copy, Debug)]
pub(super) enum Args {
    Inline { len: u8, values: [Value; INLINE] },
    Pooled { start: u32, len: u32 },
}

impl Args {
    #[inline(always)]
    pub fn new(args: &[Value], pool: &mut Vec<Value>) -> Self {
        let values = match *args {
            [] => [Value::new(0); INLINE],
            [a] => [a, a, a],
            [a, b] => [a, b, b],
            [a, b, c] => [a, b, c],
            _ => {
                let start = pool.len() as u32;
                pool.extend_from_slice(args);
                let len = args.len() as u32;
                return Self::Pooled { start, len };
            }
        };
        let len = args.len() as u8;
        Self::Inline { len, values }
    }

    #[inline]
    pub fn get<'a>(&'a self, pool: &'a [Value]) -> &'a [Value] {
        match *self {
            Self::Inline { len, ref values } => &values[..inline_len(len)],
            Self::Pooled { start, len } => &pool[start as usize..][..len as usize],
        }
    }

    #[inline]
    pub fn get_mut<'a>(&'a mut self, pool: &'a mut [Value]) -> &'a mut [Value] {
        match *self {
            Self::Inline {
                len,
                ref mut values,
            } => &mut values[..inline_len(len)],
            Self::Pooled { start, len } => &mut pool[start as usize..][..len as usize],
        }
    }

    /// Keeps only the first `count`.
    pub fn truncate(&mut self, count: usize) {
        match self {
            Self::Inline { len, .. } => *len = count as u8,
            Self::Pooled { len, .. } => *len = count as u32,
        }
    }

    pub fn extend(&mut self, more: impl Iterator<Item = Value>, pool: &mut Vec<Value>) {
        let first = pool.len();
        match *self {
            Self::Inline { len, values } => pool.extend_from_slice(&values[..inline_len(len)]),
            Self::Pooled { start, len } => {
                pool.extend_from_within(start as usize..(start + len) as usize);
            }
        }
        pool.extend(more);
        *self = Self::Pooled {
            start: first as u32,
            len: (pool.len() - first) as u32,
        };
    }
}

/// Spares each access a check of its bounds.
#[inline]
fn inline_len(len: u8) -> usize {
    usize::from(len) % (INLINE + 1)
}
