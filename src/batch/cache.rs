//! The results of earlier runs, one file for each job.
//!
//! An entry is named by the job's options. It holds a heading with the format's version, a checksum of the
//! rest, a line of JSON, and the outputs. An entry that is damaged, stale or of another version is a miss,
//! and is replaced whole, so runs need no lock.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::stamps::Stamp;
use super::{Made, Stamps};
use crate::language::{self, Language};
use crate::{Diagnostic, Inputs, Job, store};

const HEADING: &[u8] = b"shaderc-rs cache 1\n";

pub struct Cache {
    folder: PathBuf,
    compiler: String,
}

pub struct Entry<'a> {
    cache: &'a Cache,
    path: PathBuf,
    /// Which glslang makes the job's SPIR-V, if it is GLSL.
    glslang: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Covers the programs, and what was at each path of `read` and `missed`.
    stamp: Stamp,
    read: Vec<PathBuf>,
    missed: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic>,
    /// Each with its length.
    files: Vec<(PathBuf, usize)>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        // Builds from different commits share a version number, so the program's file counts too.
        let program = std::env::current_exe().ok().map(|path| edition(&path));
        Self {
            folder,
            compiler: format!("{} {program:?}", env!("CARGO_PKG_VERSION")),
        }
    }

    pub fn entry(&self, job: &Job, language: Language) -> Entry<'_> {
        // The derived `Debug` has every option, those yet to be added included.
        let key = xxh3_128(format!("{job:?}").as_bytes());
        let glslang = if language == Language::Glsl {
            language::glslang()
        } else {
            None
        };
        let glslang = glslang.map(|path| format!("{path:?} {}", edition(path)));
        Entry {
            cache: self,
            path: self.folder.join(format!("{key:032x}")),
            glslang,
        }
    }
}

/// What changes when the program at `path` is replaced.
fn edition(path: &Path) -> String {
    format!(
        "{:?}",
        fs::metadata(path)
            .map(|file| (file.len(), file.modified().ok()))
            .ok()
    )
}

impl Entry<'_> {
    pub fn load(&self, stamps: &Stamps) -> Option<Made> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, body) = bytes.strip_prefix(HEADING)?.split_first_chunk()?;
        let end = body
            .iter()
            .position(|&byte| byte == b'\n')
            .filter(|_| *checksum == self.checksum(body))?;
        let Record {
            stamp,
            read,
            missed,
            diagnostics,
            files,
        } = serde_json::from_slice(&body[..end]).ok()?;
        let inputs =
            Some(Inputs { read, missed }).filter(|inputs| self.stamp(inputs, stamps) == stamp)?;

        let mut rest = &body[end + 1..];
        let files = files
            .into_iter()
            .map(|(path, len)| Some((path, rest.split_off(..len)?.to_vec())));
        let files = Some(files.collect::<Option<_>>()?);
        Some(Made {
            files,
            diagnostics,
            inputs,
            log: String::new(),
            was_cached: true,
        })
    }

    /// Keeps a success. A cache that cannot be written only costs time.
    pub fn save(&self, made: &Made, stamps: &Stamps) {
        let Some(files) = made.files.as_ref().filter(|_| made.log.is_empty()) else {
            return;
        };
        let record = Record {
            stamp: self.stamp(&made.inputs, stamps),
            read: made.inputs.read.clone(),
            missed: made.inputs.missed.clone(),
            diagnostics: made.diagnostics.clone(),
            files: files
                .iter()
                .map(|(path, contents)| (path.clone(), contents.len()))
                .collect(),
        };
        let Ok(mut body) = serde_json::to_vec(&record) else {
            return;
        };
        body.push(b'\n');
        files.iter().for_each(|(_, contents)| body.extend(contents));
        _ = store::update(vec![(
            self.path.clone(),
            [HEADING, &self.checksum(&body), &body].concat(),
        )]);
    }

    fn stamp(&self, inputs: &Inputs, stamps: &Stamps) -> Stamp {
        let mut bytes = format!("{} {:?}", self.cache.compiler, self.glslang).into_bytes();
        bytes.extend(
            inputs
                .read
                .iter()
                .chain(&inputs.missed)
                .flat_map(|path| stamps.of(path).to_le_bytes()),
        );
        xxh3_128(&bytes)
    }

    /// Covers the entry's name, so that one entry cannot pass for another.
    fn checksum(&self, body: &[u8]) -> [u8; 16] {
        let name = self.path.file_name().unwrap_or_default();
        (xxh3_128(body) ^ xxh3_128(name.as_encoded_bytes())).to_le_bytes()
    }
}
