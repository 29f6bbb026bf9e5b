//! The text of a shader, whoever compiled it: a summary in comments, then the module.

mod buffers;
mod opcodes;
mod resources;
mod signatures;
pub(crate) mod summary;

use std::fmt::{self, Write};

use crate::bitcode::{self, FunctionId, Module, Value};
use crate::container::{self, Part};
use crate::reflection;

/// A listing may have this many bytes, and so many more for each byte of its input. A type or a
/// constant is written out wherever it is used, so a small file could stand for any amount of text.
const BASE_LIMIT: usize = 1 << 24;
const LIMIT_PER_BYTE: usize = 256;

/// Why bytes gave no listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DisassembleError {
    /// They are no whole container, PDB file or module.
    Unknown,
    /// They are a container without code.
    NoProgram,
    /// This part is cut short or holds nonsense.
    Damaged(Part),
    /// The module cannot be read.
    Module(bitcode::ReadError),
    /// The text would be out of all proportion to them.
    TooLong,
}

impl fmt::Display for DisassembleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown => write!(f, "it is not a whole container, PDB file or module of DXIL"),
            Self::NoProgram => write!(f, "the container holds no DXIL"),
            Self::Damaged(part) => write!(f, "its part `{part}` is damaged"),
            Self::Module(error) => error.fmt(f),
            Self::TooLong => write!(
                f,
                "its listing would be over {LIMIT_PER_BYTE} times as long"
            ),
        }
    }
}

impl std::error::Error for DisassembleError {}

/// The listing of a container, a PDB file, the contents of a part with bitcode, or bitcode. Of a
/// container it shows the module with debug information, if there is one.
pub fn disassemble(bytes: &[u8]) -> Result<String, DisassembleError> {
    let in_pdb = container::pdb::container(bytes);
    let bytes = in_pdb.as_deref().unwrap_or(bytes);
    let module = bitcode::read(find_bitcode(bytes)?).map_err(DisassembleError::Module)?;
    let mut out = Limited {
        text: String::new(),
        limit: BASE_LIMIT.saturating_add(bytes.len().saturating_mul(LIMIT_PER_BYTE)),
    };
    let reflection = match container::parts(bytes) {
        Some(_) => reflection::read(bytes),
        None => reflection::read_module(&module, None),
    };
    summary::write(bytes, reflection, &mut out)
        .and_then(|()| write_module(&module, &mut out))
        .or(Err(DisassembleError::TooLong))?;
    Ok(out.text)
}

fn find_bitcode(bytes: &[u8]) -> Result<&[u8], DisassembleError> {
    if container::parts(bytes).is_none() {
        return container::bitcode_of(bytes).ok_or(DisassembleError::Unknown);
    }
    for part in [Part::DEBUG_MODULE, Part::PROGRAM] {
        if let Some(program) = container::find(bytes, part) {
            return container::bitcode_of(program).ok_or(DisassembleError::Damaged(part));
        }
    }
    Err(DisassembleError::NoProgram)
}

fn write_module(module: &Module, out: &mut dyn Write) -> fmt::Result {
    let commentator = |function: FunctionId, arguments: &[Value]| {
        if !module.functions[function].name.starts_with("dx.op.") {
            return None;
        }
        opcodes::name(module.as_number(*arguments.first()?)?)
    };
    bitcode::print(module, &commentator, out)
}

/// `name` with its control characters escaped, so that it stays inside its comment.
fn one_line(name: &str) -> String {
    let mut line = String::new();
    for letter in name.chars() {
        if letter.is_control() {
            line.extend(letter.escape_default());
        } else {
            line.push(letter);
        }
    }
    line
}

/// Text that refuses to grow past a limit.
struct Limited {
    text: String,
    limit: usize,
}

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.write_str(text)
    }
}
