//! What a graphics debugger learns of how a shader was made: from a PDB file, ours or DXC's, or
//! from a container that has its debug information.

mod file;
mod source_info;

use std::fmt;

use zerocopy::FromBytes;

pub use self::file::container;
pub(crate) use self::file::write;
use super::records::{CompilerVersion, DebugName, ShaderHash};
use super::{Part, bitcode_of, parts};
use crate::bitcode::{self, MetadataId, Module};

/// Whatever is not recorded is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugInfo {
    /// The container inside the PDB file, or the one that was given.
    pub container: Option<Vec<u8>>,
    /// Whether there is a module with source lines, as `-Zi` makes and `-Zs` of DXC does not.
    pub has_module: bool,
    /// The main file and its headers.
    pub sources: Vec<Source>,
    /// The name of the file that was compiled.
    pub main_file: String,
    /// The words of the command line.
    pub arguments: Vec<String>,
    /// What follows each `-D`.
    pub defines: Vec<String>,
    /// The name of the entry point.
    pub entry: String,
    /// The profile, such as `ps_6_0`.
    pub target: String,
    /// The `HASH` part.
    pub hash: Option<ShaderHash>,
    /// The name that the PDB file should have.
    pub name: Option<String>,
    /// The `VERS` part.
    pub compiler: Option<Compiler>,
}

/// A file that was compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// As the compiler knew it.
    pub name: String,
    /// UTF-8, unless the file held other bytes.
    pub contents: Vec<u8>,
}

/// The compiler that made a shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiler {
    /// Its numbers.
    pub version: CompilerVersion,
    /// The commit that it was built from.
    pub commit: String,
    /// Its own words for its version.
    pub name: String,
}

/// Why bytes gave no debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PdbError {
    /// They are no whole PDB file, container or module.
    Unknown,
    /// This part is cut short or holds nonsense.
    Damaged(Part),
    /// The module cannot be read.
    Module(bitcode::ReadError),
}

impl fmt::Display for PdbError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown => write!(f, "it is not a whole PDB file, container or module"),
            Self::Damaged(part) => write!(f, "its part `{part}` is damaged"),
            Self::Module(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for PdbError {}

/// Reads a PDB file, a container, or the contents of an `ILDB` part.
pub fn read(bytes: &[u8]) -> Result<DebugInfo, PdbError> {
    let mut info = DebugInfo::default();
    if let Some(bitcode) = bitcode_of(bytes) {
        info.has_module = true;
        info.read_module(bitcode)?;
    } else {
        let container = container(bytes).unwrap_or_else(|_| bytes.to_vec());
        info.read_parts(&container)?;
        info.container = Some(container);
    }
    info.apply_arguments();
    Ok(info)
}

impl DebugInfo {
    fn read_parts(&mut self, container: &[u8]) -> Result<(), PdbError> {
        let parts = parts(container).ok_or(PdbError::Unknown)?;
        let mut module = None;
        let mut source_info = None;
        for (part, bytes) in parts {
            let damaged = PdbError::Damaged(part);
            match part {
                Part::HASH => {
                    let (hash, _) = ShaderHash::read_from_prefix(bytes).or(Err(damaged))?;
                    self.hash = Some(hash);
                }
                Part::DEBUG_NAME => self.name = Some(debug_name(bytes).ok_or(damaged)?),
                Part::COMPILER_VERSION => self.compiler = Some(compiler(bytes).ok_or(damaged)?),
                Part::SOURCE_INFO => source_info = Some(bytes),
                Part::DEBUG_MODULE => module = Some(bitcode_of(bytes).ok_or(damaged)?),
                _ => {}
            }
        }
        if let Some(bytes) = source_info {
            source_info::read(bytes, self).ok_or(PdbError::Damaged(Part::SOURCE_INFO))?;
        }
        self.has_module = module.is_some();
        match module {
            Some(bitcode) if self.sources.is_empty() => self.read_module(bitcode),
            _ => Ok(()),
        }
    }

    fn read_module(&mut self, bitcode: &[u8]) -> Result<(), PdbError> {
        let module = &bitcode::read_declarations(bitcode).map_err(PdbError::Module)?;
        let first = |name| module.named(name).first().copied();
        let mut strings = Strings {
            module,
            allowance: MAX_TEXT,
        };
        for &file in module.named("dx.source.contents") {
            self.sources.push(Source {
                name: strings.text(Some(file), 0)?,
                contents: strings.bytes(Some(file), 1)?,
            });
        }
        self.main_file = strings.text(first("dx.source.mainFileName"), 0)?;
        let arguments = first("dx.source.args");
        let words = arguments.and_then(|node| module.operands_of(node));
        self.arguments = (0..words.map_or(0, <[_]>::len))
            .map(|index| strings.text(arguments, index))
            .collect::<Result<_, _>>()?;
        self.entry = strings.text(first("dx.entryPoints"), 1)?;
        if let Some(model) = first("dx.shaderModel") {
            let number = |index| module.number_of(module.operand_of(model, index)?);
            let stage = strings.text(Some(model), 0)?;
            self.target = match (number(1), number(2)) {
                (Some(major), Some(OFFLINE_MODEL)) => format!("{stage}_{major}_x"),
                (Some(major), Some(minor)) => format!("{stage}_{major}_{minor}"),
                _ => return Err(PdbError::Damaged(Part::DEBUG_MODULE)),
            };
        }
        Ok(())
    }

    /// Both compilers record a flag and its value as two words.
    fn apply_arguments(&mut self) {
        for [flag, value] in self.arguments.array_windows() {
            match flag.strip_prefix(['-', '/']) {
                Some("D") => self.defines.push(value.clone()),
                Some("E") => self.entry.clone_from(value),
                Some("T") => self.target.clone_from(value),
                _ => {}
            }
        }
        if self.main_file.is_empty()
            && let Some(first) = self.sources.first()
        {
            self.main_file.clone_from(&first.name);
        }
    }
}

/// The minor number of `lib_6_x`.
const OFFLINE_MODEL: u64 = 15;

/// The most bytes of sources and arguments that are read. A small file could stand for any number.
const MAX_TEXT: usize = 1 << 28;

/// Copies strings out of a module, in which any number of nodes can share one.
struct Strings<'a> {
    module: &'a Module,
    allowance: usize,
}

impl Strings<'_> {
    fn bytes(&mut self, node: Option<MetadataId>, index: usize) -> Result<Vec<u8>, PdbError> {
        let module = self.module;
        let bytes = node.and_then(|node| module.bytes_of(module.operand_of(node, index)?));
        let bytes = bytes.unwrap_or_default();
        let left = self.allowance.checked_sub(bytes.len());
        self.allowance = left.ok_or(PdbError::Damaged(Part::DEBUG_MODULE))?;
        Ok(bytes.to_vec())
    }

    fn text(&mut self, node: Option<MetadataId>, index: usize) -> Result<String, PdbError> {
        Ok(text(&self.bytes(node, index)?))
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The name in an `ILDN` part.
pub fn debug_name(part: &[u8]) -> Option<String> {
    let (header, rest) = DebugName::ref_from_prefix(part).ok()?;
    rest.get(..header.name_len.get().into()).map(text)
}

fn compiler(part: &[u8]) -> Option<Compiler> {
    let (version, rest) = CompilerVersion::read_from_prefix(part).ok()?;
    let strings = rest.get(..version.strings_size.get() as usize)?;
    let mut strings = strings.split(|&byte| byte == 0).map(text);
    Some(Compiler {
        version,
        commit: strings.next().unwrap_or_default(),
        name: strings.next().unwrap_or_default(),
    })
}
