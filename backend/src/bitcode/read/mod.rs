//! Reads the binary form, whoever wrote it.
//!
//! In a module that was read, every id and label is in range, whatever is loaded from, stored to or
//! indexed is a pointer, and types and constants have no cycles and are at most [`MAX_DEPTH`] deep.
//! Metadata may have cycles. It need not pass LLVM's verifier. Time and memory are linear in the
//! input.

mod attributes;
mod body;
mod constants;
mod globals;
mod instruction;
mod metadata;
mod stream;
mod types;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashMap;

use self::stream::{Block, Entry, Record, Stream};
use super::code::block;
use super::{Body, FunctionId, MetadataId, Module, TypeId, Value, VariableId};

/// How deeply types or constants may nest. Those who walk them may recurse.
pub const MAX_DEPTH: u32 = 256;

/// Why bytes gave no module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotBitcode,
    Truncated,
    /// Says what is wrong.
    Damaged(&'static str),
    /// Names something of LLVM's that DXIL has no use for.
    Unsupported(&'static str),
    TooDeep,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotBitcode => write!(f, "it is not LLVM bitcode"),
            Self::Truncated => write!(f, "the bitcode is cut short"),
            Self::Damaged(fault) => write!(f, "the bitcode is damaged: {fault}"),
            Self::Unsupported(thing) => write!(f, "the bitcode has {thing}, which DXIL has not"),
            Self::TooDeep => write!(
                f,
                "the bitcode nests types or constants more than {MAX_DEPTH} deep"
            ),
        }
    }
}

impl std::error::Error for ReadError {}

type Result<T = ()> = std::result::Result<T, ReadError>;

/// Reads a whole module.
pub fn read(bitcode: &[u8]) -> Result<Module> {
    Reader::new(bitcode)?.run(Bodies::Read)
}

/// Reads all but the code: each function that has a body gets an empty one.
pub fn read_declarations(bitcode: &[u8]) -> Result<Module> {
    Reader::new(bitcode)?.run(Bodies::Skip)
}

#[derive(Clone, Copy)]
enum Bodies {
    Read,
    Skip,
}

/// Its lists and maps go from the numbers in bitcode to the module's ids.
struct Reader<'a> {
    stream: Stream<'a>,
    module: Module,
    types: Vec<TypeId>,
    /// Those of the module, and then those of the current function.
    values: Vec<Value>,
    metadata: Vec<MetadataId>,
    attribute_groups: FxHashMap<u64, usize>,
    attachment_kinds: FxHashMap<u64, Cow<'static, str>>,
    /// Variables come before the constants that they start as.
    initializers: Vec<(VariableId, usize)>,
    /// The functions whose bodies are still to come.
    undefined: VecDeque<FunctionId>,
    /// By the index of each type, and of each constant. 0 where it is not known yet.
    type_depths: Vec<u32>,
    constant_depths: Vec<u32>,
}

impl<'a> Reader<'a> {
    fn new(bitcode: &'a [u8]) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(bitcode)?,
            module: Module::new("", ""),
            types: Vec::new(),
            values: Vec::new(),
            metadata: Vec::new(),
            attribute_groups: FxHashMap::default(),
            attachment_kinds: FxHashMap::default(),
            initializers: Vec::new(),
            undefined: VecDeque::new(),
            type_depths: Vec::new(),
            constant_depths: Vec::new(),
        })
    }

    fn run(mut self, bodies: Bodies) -> Result<Module> {
        let mut record = Record::default();
        match self.stream.next(&mut record)? {
            Entry::Block(block) if block.id == block::MODULE => self.stream.enter(block),
            Entry::Block(block) if block.id == block::IDENTIFICATION => {
                return Err(ReadError::Unsupported("the form of an LLVM after 3.7"));
            }
            _ => return Err(ReadError::Damaged("it does not start with a module")),
        }
        loop {
            match self.stream.next(&mut record)? {
                Entry::Block(block) => self.module_block(block, bodies)?,
                Entry::Record => self.module_record(&mut record)?,
                Entry::End => break,
            }
        }
        if !self.undefined.is_empty() {
            return Err(ReadError::Damaged("a function lacks its body"));
        }
        for &(variable, number) in &self.initializers {
            self.module.variables[variable].initializer = Some(self.value(number)?);
        }
        Ok(self.module)
    }

    fn module_block(&mut self, block: Block, bodies: Bodies) -> Result {
        let read = match block.id {
            block::ATTRIBUTE_GROUPS => Self::attribute_groups,
            block::ATTRIBUTES => Self::attribute_sets,
            block::TYPES => Self::type_table,
            block::CONSTANTS => Self::constants,
            block::METADATA => Self::module_metadata,
            block::SYMBOLS => Self::global_names,
            block::FUNCTION => return self.function_block(block, bodies),
            // As in LLVM, an unknown block is passed over.
            _ => {
                self.stream.skip(block);
                return Ok(());
            }
        };
        self.stream.enter(block);
        read(self)
    }

    fn function_block(&mut self, block: Block, bodies: Bodies) -> Result {
        let next = self.undefined.pop_front();
        let function = next.ok_or(ReadError::Damaged("a body lacks its function"))?;
        let body = match bodies {
            Bodies::Read => {
                self.stream.enter(block);
                self.body(function)?
            }
            Bodies::Skip => {
                self.stream.skip(block);
                Body::default()
            }
        };
        self.module.functions[function].body = Some(body);
        Ok(())
    }

    fn take_type(&self, record: &mut Record) -> Result<TypeId> {
        let known = self.types.get(record.take::<usize>()?).copied();
        known.ok_or(ReadError::Damaged("a type is not defined"))
    }

    fn value(&self, number: usize) -> Result<Value> {
        let known = self.values.get(number).copied();
        known.ok_or(ReadError::Damaged("a value is not defined"))
    }

    fn metadata(&self, number: usize) -> Result<MetadataId> {
        let known = self.metadata.get(number).copied();
        known.ok_or(ReadError::Damaged("metadata is not defined"))
    }
}

/// Takes a reference in which 0 stands for none, into a list of `len` items.
fn take_optional(record: &mut Record, len: usize) -> Result<Option<usize>> {
    match record.take_or_zero::<usize>()? {
        number if number <= len => Ok(number.checked_sub(1)),
        _ => Err(ReadError::Damaged("a reference is out of range")),
    }
}

/// In bytes, or 0 if none is given.
fn alignment(field: u64) -> Result<u32> {
    match field {
        0..=30 => Ok(1 << field >> 1),
        _ => Err(ReadError::Damaged("an alignment is too large")),
    }
}

/// The sign is in the lowest bit.
fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 1 => -((field >> 1) as i64),
        _ => (field >> 1) as i64,
    }
}

fn known_operator<T>(operator: Option<T>) -> Result<T> {
    operator.ok_or(ReadError::Damaged("an operator is unknown"))
}
