//! The results of earlier runs, one file for each job.
//!
//! An entry is named by the job's arguments. It holds a heading with the format's version, a
//! checksum of the rest, a line of JSON, and the outputs. An entry that is damaged, stale or of
//! another version is a miss, and is replaced whole, so runs need no lock.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use frontend::digest;
use serde::{Deserialize, Serialize};
use shaderc_core::Language;
use xxhash_rust::xxh3::Xxh3Default;

use super::stamps::Stamp;
use super::{Made, Stamps};
use crate::store::{self, OutputFile};
use crate::{Diagnostic, Inputs, Job, glslang};

const HEADING: &[u8] = b"shaderc-rs cache 2\n";

pub struct DiskCache {
    folder: PathBuf,
    /// Builds from different commits share a version number, so the program's file counts too.
    compiler: Option<Edition>,
}

pub struct Entry<'a> {
    cache: &'a DiskCache,
    key: u128,
    /// Which glslang makes the job's SPIR-V, if it is GLSL.
    glslang: Option<(&'static Path, Option<Edition>)>,
}

/// What changes when a program is replaced.
#[derive(Hash)]
struct Edition {
    size: u64,
    modified: Option<SystemTime>,
}

impl Edition {
    fn of(program: &Path) -> Option<Self> {
        let metadata = fs::metadata(program).ok()?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Covers the programs, and what was at each path of `read` and `missed`.
    stamp: Stamp,
    read: Vec<PathBuf>,
    missed: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic>,
    files: Vec<FileRecord>,
}

#[derive(Serialize, Deserialize)]
struct FileRecord {
    path: PathBuf,
    size: usize,
}

impl DiskCache {
    pub fn new(folder: PathBuf) -> Self {
        let program = std::env::current_exe().ok();
        Self {
            folder,
            compiler: program.and_then(|path| Edition::of(&path)),
        }
    }

    pub fn entry(&self, job: &Job, language: Language) -> Entry<'_> {
        let glslang = if language == Language::Glsl {
            glslang::path()
        } else {
            None
        };
        Entry {
            cache: self,
            key: key(job),
            glslang: glslang.map(|path| (path, Edition::of(path))),
        }
    }
}

/// A job is its source, its arguments, and the macros and constants that were added to it later,
/// all of which are among its constants. So no new option can be left out.
fn key(job: &Job) -> u128 {
    let arguments = &job.arguments;
    // The hash of a `Path` is the same with and without a leading slash.
    let source = arguments.source.as_os_str();
    digest((
        source,
        &arguments.words,
        &arguments.options.spirv_input.constants,
    ))
}

impl Entry<'_> {
    /// `None` is a miss.
    pub fn load(&self, stamps: &Stamps) -> Option<Made> {
        let bytes = fs::read(self.path()).ok()?;
        let (checksum, body) = bytes.strip_prefix(HEADING)?.split_first_chunk()?;
        if *checksum != self.checksum(body) {
            return None;
        }
        let json_len = body.iter().position(|&byte| byte == b'\n')?;
        let record: Record = serde_json::from_slice(&body[..json_len]).ok()?;
        let inputs = Inputs {
            read: record.read,
            missed: record.missed,
        };
        if self.stamp(&inputs, stamps) != record.stamp {
            return None;
        }
        let mut rest = &body[json_len + 1..];
        let mut files = Vec::new();
        for FileRecord { path, size } in record.files {
            files.push(OutputFile::new(path, rest.split_off(..size)?));
        }
        Some(Made {
            files: Ok(files),
            diagnostics: record.diagnostics,
            inputs,
            log: String::new(),
            was_cached: true,
        })
    }

    /// Keeps a success that has no log. A cache that cannot be written only costs time.
    pub fn save(&self, made: &Made, stamps: &Stamps) {
        let Ok(files) = &made.files else { return };
        if !made.log.is_empty() {
            return;
        }
        let file_record = |file: &OutputFile| FileRecord {
            path: file.path.clone(),
            size: file.contents.len(),
        };
        let record = Record {
            stamp: self.stamp(&made.inputs, stamps),
            read: made.inputs.read.clone(),
            missed: made.inputs.missed.clone(),
            diagnostics: made.diagnostics.clone(),
            files: files.iter().map(file_record).collect(),
        };
        // JSON cannot hold a path that is not Unicode.
        let Ok(mut body) = serde_json::to_vec(&record) else {
            return;
        };
        body.push(b'\n');
        for file in files {
            body.extend(&file.contents);
        }
        let contents = [HEADING, &self.checksum(&body), &body].concat();
        _ = store::update(vec![OutputFile::new(self.path(), contents)]);
    }

    fn path(&self) -> PathBuf {
        self.cache.folder.join(format!("{:032x}", self.key))
    }

    fn stamp(&self, inputs: &Inputs, stamps: &Stamps) -> Stamp {
        let mut hasher = Xxh3Default::new();
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        self.cache.compiler.hash(&mut hasher);
        self.glslang.hash(&mut hasher);
        for path in inputs.read.iter().chain(&inputs.missed) {
            stamps.of(path).hash(&mut hasher);
        }
        hasher.digest128()
    }

    /// Covers the key, so that one entry cannot pass for another.
    fn checksum(&self, body: &[u8]) -> [u8; 16] {
        digest((self.key, body)).to_le_bytes()
    }
}

#[test]
fn jobs_that_differ_in_anything_have_different_keys() {
    let job = |file: &str, flags: &str| Job::new(file, flags.split(' ')).unwrap();
    let plain = || job("a.hlsl", "-Tcs_6_0");
    let jobs = [
        plain(),
        plain().with_define("A", 1),
        plain().with_define("A", 2),
        plain().with_constant("A", 1),
        job("/a.hlsl", "-Tcs_6_0"),
        job("a.hlsl", "-Tcs_6_0 -I inc"),
        job("a.hlsl", "-Tcs_6_0 -I /inc"),
        job("a.hlsl", "-Tcs_6_0 -spirv"),
        job("a.hlsl", "-Tcs_6_0 -spirv -fvk-t-shift 1 0"),
        job("a.hlsl", "-Tcs_6_0 -spirv -fvk-t-shift 0 1"),
    ];
    let keys: std::collections::HashSet<_> = jobs.iter().map(key).collect();
    assert_eq!(keys.len(), jobs.len());
    assert_eq!(key(&plain()), key(&jobs[0]));
}
