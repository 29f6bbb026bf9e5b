//! Command lines, from the pieces that callers give.

use std::sync::Mutex;

use shaderc_core::arguments::flags;

use crate::api::{Define, IDxcCompilerArgs};
use crate::com::{Array, Class, Entry, Error, NarrowStr, Result, WideChar, WideStr, lock, to_wide};

/// # Safety
///
/// `count` must be the length of `arguments`.
pub unsafe fn words(arguments: Array<WideStr>, count: u32) -> Result<Vec<String>> {
    let arguments = unsafe { arguments.with_length(count as usize)? };
    let text = |word: &WideStr| word.text().ok_or(Error::INVALID_ARGUMENT);
    arguments.iter().map(text).collect()
}

/// # Safety
///
/// `count` must be the length of `defines`.
pub unsafe fn define_words(defines: Array<Define>, count: u32) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for define in unsafe { defines.with_length(count as usize)? } {
        let name = define.name.text().ok_or(Error::INVALID_ARGUMENT)?;
        words.push("-D".to_owned());
        words.push(match define.value.text() {
            Some(value) => format!("{name}={value}"),
            None => name,
        });
    }
    Ok(words)
}

/// What the older methods take beside the source. An empty string says nothing.
pub struct Pieces {
    pub entry: String,
    pub profile: String,
    pub arguments: Vec<String>,
    pub defines: Vec<String>,
}

impl Pieces {
    /// The entry point and the profile replace any among the arguments.
    pub fn into_words(self) -> Vec<String> {
        let mut words = Vec::new();
        let mut replaced = Vec::new();
        for (letter, value) in [('E', self.entry), ('T', self.profile)] {
            if !value.is_empty() {
                words.extend([format!("-{letter}"), value]);
                replaced.push(letter);
            }
        }
        let mut arguments = self.arguments.into_iter();
        while let Some(word) = arguments.next() {
            let flag = word.strip_prefix(['-', '/']).unwrap_or_default();
            match flag.strip_prefix(&replaced[..]) {
                Some("") => _ = arguments.next(),
                // A path such as `/Engine/a.hlsl` is no flag.
                Some(joined) if !joined.contains('/') => {}
                _ if flags::needs_operand(flag) => {
                    words.push(word);
                    words.extend(arguments.next());
                }
                _ => words.push(word),
            }
        }
        words.extend(self.defines);
        words
    }
}

#[derive(Default)]
pub struct CompilerArgs(Mutex<WideWords>);

#[derive(Default)]
struct WideWords {
    texts: Vec<Vec<WideChar>>,
    /// Where each text starts.
    pointers: Vec<*const WideChar>,
}

// SAFETY: the pointers lead only into the texts.
unsafe impl Send for WideWords {}

impl CompilerArgs {
    pub fn add(&self, words: impl IntoIterator<Item = String>) {
        let mut list = lock(&self.0);
        for word in words {
            let text = to_wide(&word);
            list.pointers.push(text.as_ptr());
            list.texts.push(text);
        }
    }
}

impl Class for CompilerArgs {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcCompilerArgs>()];
}

impl IDxcCompilerArgs for CompilerArgs {
    fn arguments(&self) -> *const *const WideChar {
        lock(&self.0).pointers.as_ptr()
    }

    fn count(&self) -> u32 {
        lock(&self.0).pointers.len() as u32
    }

    fn add_arguments(&self, arguments: Array<WideStr>, count: u32) -> Result {
        // SAFETY: the count came with the array.
        self.add(unsafe { words(arguments, count)? });
        Ok(())
    }

    fn add_arguments_utf8(&self, arguments: Array<NarrowStr>, count: u32) -> Result {
        // SAFETY: likewise.
        let arguments = unsafe { arguments.with_length(count as usize)? };
        let words: Option<Vec<_>> = arguments.iter().map(|word| word.text()).collect();
        self.add(words.ok_or(Error::INVALID_ARGUMENT)?);
        Ok(())
    }

    fn add_defines(&self, defines: Array<Define>, count: u32) -> Result {
        // SAFETY: likewise.
        self.add(unsafe { define_words(defines, count)? });
        Ok(())
    }
}
