//! A module's words, cut into instructions by rspirv's grammar.
//!
//! Operands stay where they are. rspirv's own parser would copy each one, and it refuses an
//! `OpSpecConstantOp` with a list of literals, so it serves only for the [listing](super::listing).

use std::sync::LazyLock;

use midend::entity::{Entity, Table};
use midend::source::Span;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{MAGIC_NUMBER, Op as Spv};
use rustc_hash::FxHashMap;

use super::Spans;
use crate::error::{OrAt, Result};

pub const HEADER_WORDS: usize = 5;
/// The largest module, in bytes.
const MAX_SIZE: usize = 1 << 26;
/// The specification's universal limit.
const MAX_ID_BOUND: u32 = 0x3F_FFFF;

pub type Id = u32;

midend::entity!(
    /// An instruction, by its position. The header counts as the first.
    pub struct At = "instruction "
);

/// How the words of one opcode are laid out.
#[derive(Clone, Copy)]
struct Layout {
    op: Spv,
    has_type: bool,
    has_result: bool,
    /// How many operands it has at least.
    required: u8,
    /// A bit for each operand that is an id. The top bit stands for all later operands too.
    ids: u16,
}

impl Layout {
    fn new(row: &grammar::Instruction) -> Self {
        use OperandKind::*;
        let has = |kind| row.operands.iter().any(|operand| operand.kind == kind);
        let has_type = has(IdResultType);
        let has_result = has(IdResult);
        let operands = &row.operands[usize::from(has_type) + usize::from(has_result)..];
        let required = operands
            .iter()
            .filter(|operand| operand.quantifier == OperandQuantifier::One)
            .count();
        let mut ids = 0;
        for (index, operand) in operands.iter().enumerate().take(15) {
            ids |= match (operand.kind, operand.quantifier) {
                (IdRef, OperandQuantifier::ZeroOrMore) => u16::MAX << index,
                (ImageOperands, _) => u16::MAX << (index + 1),
                (IdRef | IdScope | IdMemorySemantics, _) => 1 << index,
                _ => 0,
            };
        }
        Self {
            op: row.opcode,
            has_type,
            has_result,
            required: required as u8,
            ids,
        }
    }
}

static LAYOUTS: LazyLock<FxHashMap<u16, Layout>> = LazyLock::new(|| {
    INSTRUCTION_TABLE
        .iter()
        .map(|row| (row.opcode as u16, Layout::new(row)))
        .collect()
});

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Spv,
    /// The id of its result's type, or 0.
    pub ty: Id,
    /// The id that it defines, or 0.
    pub result: Id,
    /// The words after those two. The ones that the grammar requires are there.
    pub operands: &'a [u32],
    ids: u16,
}

impl Instruction<'_> {
    /// An operand, or else 0, which no instruction defines.
    #[inline]
    pub fn operand(&self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    /// The ids that it uses, apart from those in pairs.
    pub fn used_ids(&self) -> impl Iterator<Item = Id> {
        let is_id = |&(index, _): &(usize, &u32)| self.ids >> index.min(15) & 1 != 0;
        self.operands
            .iter()
            .enumerate()
            .filter(is_id)
            .map(|(_, &id)| id)
    }

    /// The text that starts at an operand, and the operands after it.
    pub fn text(&self, start: usize) -> (String, &[u32]) {
        let words = self.operands.get(start..).unwrap_or_default();
        let bytes: Vec<u8> = words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
            .collect();
        (
            String::from_utf8_lossy(&bytes).into_owned(),
            words.get(bytes.len() / 4 + 1..).unwrap_or_default(),
        )
    }

    /// The instruction that an `OpSpecConstantOp` stands for.
    pub fn specialized(self) -> Result<Self> {
        let layout = u16::try_from(self.operands[0])
            .ok()
            .and_then(|opcode| LAYOUTS.get(&opcode));
        let Some(layout) =
            layout.filter(|layout| layout.has_type && self.operands.len() > layout.required.into())
        else {
            refuse!(
                "opcode {} cannot make a constant from these operands",
                self.operands[0]
            );
        };
        Ok(Self {
            op: layout.op,
            operands: &self.operands[1..],
            ids: layout.ids,
            ..self
        })
    }
}

/// The words of a file in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    ensure!(
        bytes.len() <= MAX_SIZE,
        "the module is over the limit of {} MiB",
        MAX_SIZE >> 20
    );
    let (whole, rest) = bytes.as_chunks();
    let mut words: Vec<u32> = whole.iter().map(|&word| u32::from_le_bytes(word)).collect();
    if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        for word in &mut words {
            *word = word.swap_bytes();
        }
    }
    ensure!(
        words.first() == Some(&MAGIC_NUMBER),
        "this is not a SPIR-V binary: it lacks the magic number"
    );
    // A cut within an instruction is better reported as that.
    let is_cut_inside = || {
        frames(&words)
            .last()
            .is_some_and(|last| last.len() < word_count(last[0]))
    };
    ensure!(
        rest.is_empty() || is_cut_inside(),
        "the file ends {} bytes into a word",
        rest.len()
    );
    Ok(words)
}

fn word_count(first: u32) -> usize {
    (first >> 16) as usize
}

/// The words of each instruction, as far as the file has them.
pub fn frames(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || rest.split_off(..word_count(*rest.first()?).clamp(1, rest.len())))
}

/// The name of the instruction that starts with this word.
pub fn name(first: u32) -> String {
    let opcode = first as u16;
    LAYOUTS.get(&opcode).map_or_else(
        || format!("opcode {opcode}"),
        |layout| format!("Op{:?}", layout.op),
    )
}

pub struct Binary<'a> {
    pub instructions: Table<At, Instruction<'a>>,
    /// The instruction that defines each id, or 0.
    definitions: Vec<u32>,
    spans: &'a Spans,
}

impl<'a> Binary<'a> {
    #[inline]
    pub fn span(&self, at: At) -> Span {
        self.spans.of(at)
    }

    /// The instructions ahead of the first function.
    pub fn preamble(&self) -> impl Iterator<Item = (At, &Instruction<'a>)> {
        self.instructions
            .iter()
            .take_while(|(_, inst)| inst.op != Spv::Function)
    }

    pub fn new(words: &'a [u32], spans: &'a Spans) -> Result<Self> {
        let Some(&[_, version, _, bound, _]) = words.first_chunk::<HEADER_WORDS>() else {
            refuse!("the file ends inside the header");
        };
        let [_, major, minor, _] = version.to_be_bytes();
        ensure!(
            major == 1 && minor <= 6,
            "SPIR-V {major}.{minor} is not supported; the newest is 1.6"
        );
        ensure!(
            bound <= MAX_ID_BOUND,
            "the bound on ids, {bound}, is over the limit of {MAX_ID_BOUND}"
        );

        let mut binary = Self {
            instructions: Table::with_capacity(words.len() / 3),
            definitions: vec![0; bound as usize],
            spans,
        };
        binary.instructions.push(Instruction {
            op: Spv::Nop,
            ty: 0,
            result: 0,
            operands: &[],
            ids: 0,
        });
        let layouts = &*LAYOUTS;
        for frame in frames(words) {
            let at = binary.instructions.next_id();
            binary
                .add(frame, layouts.get(&(frame[0] as u16)))
                .or_at(spans.of(at))?;
        }
        Ok(binary)
    }

    #[inline]
    fn add(&mut self, frame: &'a [u32], layout: Option<&Layout>) -> Result {
        let count = word_count(frame[0]);
        ensure!(count > 0, "its word count is 0");
        ensure!(
            count == frame.len(),
            "it has {count} words, but the file ends after {}",
            frame.len()
        );
        let Some(&Layout {
            op,
            has_type,
            has_result,
            required,
            ids,
        }) = layout
        else {
            refuse!("SPIR-V has no such instruction");
        };
        let first = 1 + usize::from(has_type) + usize::from(has_result);
        let least = first + usize::from(required);
        ensure!(count >= least, "it has {count} words, but needs {least}");
        let ty = if has_type { frame[1] } else { 0 };
        let result = if has_result { frame[first - 1] } else { 0 };
        let at = self.instructions.push(Instruction {
            op,
            ty,
            result,
            operands: &frame[first..],
            ids,
        });
        if has_result {
            let bound = self.definitions.len();
            ensure!(
                (1..bound).contains(&(result as usize)),
                "%{result} is outside the header's bound of {bound}"
            );
            let earlier =
                std::mem::replace(&mut self.definitions[result as usize], at.index() as u32);
            ensure!(earlier == 0, "%{result} is defined twice");
        }
        Ok(())
    }

    /// The instruction that defines `id`, if one does.
    #[inline]
    pub fn find(&self, id: Id) -> Option<At> {
        self.definitions
            .get(id as usize)
            .filter(|&&at| at != 0)
            .map(|&at| At(at))
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Result<At> {
        self.find(id).ok_or_else(|| fault!("%{id} is not defined"))
    }

    /// The instructions after `at`.
    pub fn after(&self, at: At) -> impl Iterator<Item = (At, &Instruction<'a>)> {
        (at.0 + 1..)
            .map(At)
            .zip(&self.instructions.values().as_slice()[at.index() + 1..])
    }
}

impl<'a> std::ops::Index<At> for Binary<'a> {
    type Output = Instruction<'a>;

    #[inline]
    fn index(&self, at: At) -> &Instruction<'a> {
        &self.instructions[at]
    }
}
