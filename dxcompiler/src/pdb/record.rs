//! Debug information in the lists that the interfaces offer.

use backend::container::pdb::{Compiler, DebugInfo};
use shaderc_core::arguments::flags;

use crate::api::{IDxcBlob, IDxcBlobEncoding, IDxcVersionInfo, IDxcVersionInfo2, IDxcVersionInfo3};
use crate::blob::Blob;
use crate::com::{Class, ComPtr, Entry, Error, Result};
use crate::includes::respell;
use crate::text::CodePage;
use crate::version::{Version, Versioned};

#[derive(Default)]
pub struct Record {
    pub info: DebugInfo,
    pub source_names: Vec<String>,
    pub pairs: Vec<Pair>,
    /// The arguments, less the entry point, the profile and the defines.
    pub flags: Vec<String>,
}

/// A flag without its dash, and its value. Either may be empty.
pub struct Pair {
    pub name: String,
    pub value: String,
}

impl Record {
    pub fn new(mut info: DebugInfo) -> Self {
        let pairs = pairs(&info.arguments);
        let mut flags = Vec::new();
        for Pair { name, value } in &pairs {
            if !["E", "T", "D"].contains(&name.as_str()) {
                flags.extend((!name.is_empty()).then(|| format!("-{name}")));
                flags.extend((!value.is_empty()).then(|| value.clone()));
            }
        }
        if !info.main_file.is_empty() {
            info.main_file = respell(&info.main_file);
        }
        Self {
            source_names: info
                .sources
                .iter()
                .map(|file| respell(&file.name))
                .collect(),
            info,
            pairs,
            flags,
        }
    }

    pub fn source(&self, index: u32) -> Result<ComPtr<dyn IDxcBlobEncoding>> {
        let contents = &at(&self.info.sources, index)?.contents;
        Ok(ComPtr::new(Blob::copy_of(contents, CodePage::UTF8)))
    }

    /// A `DxcShaderHash`.
    pub fn hash(&self) -> Result<ComPtr<dyn IDxcBlob>> {
        let hash = self.info.hash.as_ref().ok_or(Error::FAIL)?;
        let bytes = [&hash.includes_source.to_bytes(), &hash.digest[..]].concat();
        Ok(ComPtr::new(Blob::binary(bytes)))
    }

    pub fn name(&self) -> &str {
        self.info.name.as_deref().unwrap_or_default()
    }

    pub fn version(&self) -> Result<ComPtr<dyn IDxcVersionInfo>> {
        let compiler = self.info.compiler.clone().ok_or(Error::FAIL)?;
        Ok(ComPtr::new(Maker(compiler)))
    }
}

pub fn at<T>(list: &[T], index: u32) -> Result<&T> {
    list.get(index as usize).ok_or(Error::INVALID_ARGUMENT)
}

pub fn count_of<T>(list: &[T]) -> u32 {
    list.len() as u32
}

fn pairs(arguments: &[String]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let mut words = arguments.iter().cloned();
    while let Some(word) = words.next() {
        let pair = match word.strip_prefix('-') {
            Some(name) if flags::needs_operand(name) => Pair {
                name: name.to_owned(),
                value: words.next().unwrap_or_default(),
            },
            Some(name) => Pair {
                name: name.to_owned(),
                value: String::new(),
            },
            None => Pair {
                name: String::new(),
                value: word,
            },
        };
        pairs.push(pair);
    }
    pairs
}

/// The compiler that a PDB file names.
struct Maker(Compiler);

impl Class for Maker {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn IDxcVersionInfo2>(),
        Entry::of::<dyn IDxcVersionInfo3>(),
    ];
}

impl Versioned for Maker {
    fn describe(&self) -> Version<'_> {
        let numbers = &self.0.version;
        Version {
            major: numbers.major.get().into(),
            minor: numbers.minor.get().into(),
            flags: numbers.flags.get(),
            commit_count: numbers.commit_count.get(),
            commit: &self.0.commit,
            name: &self.0.name,
        }
    }
}
