//! Finding Khronos's glslang, and running it for the GLSL front end.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{fs, io};

use frontend::spirv::{Glslang, GlslangRun, StagedFile};

/// The environment variable that names glslang.
pub const VARIABLE: &str = "SHADERC_GLSLANG";

/// Older releases have only the second name.
const NAMES: [&str; 2] = ["glslang", "glslangValidator"];

/// What to give the core, if this build reads GLSL.
pub fn runner() -> Option<&'static dyn Glslang> {
    cfg!(feature = "glsl").then_some(&Installed)
}

/// The program that GLSL is given to, if there is one.
pub fn path() -> Option<&'static Path> {
    if cfg!(feature = "glsl") {
        find().ok()
    } else {
        None
    }
}

/// The absolute path of glslang, or what to install. Once found, it stays the same for the process.
fn find() -> io::Result<&'static Path> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return Ok(found);
    }
    match search().and_then(std::path::absolute) {
        Ok(path) => Ok(FOUND.get_or_init(|| path)),
        Err(reason) => Err(io::Error::other(format!(
            "GLSL needs Khronos's glslang, but {reason}; install the package glslang-tools \
             (Debian, Ubuntu) or glslang (Homebrew, conda-forge and others), or the Vulkan SDK"
        ))),
    }
}

fn search() -> io::Result<PathBuf> {
    let named = PathBuf::from(env::var_os(VARIABLE).unwrap_or_default());
    if named.as_os_str().is_empty() {
        let reason = format!("it is not on PATH, and {VARIABLE} is not set");
        return search_path(&NAMES).ok_or_else(|| io::Error::other(reason));
    }
    if named.is_file() {
        return Ok(named);
    }
    let reason = format!(
        "{VARIABLE} names '{}', which does not exist",
        named.display()
    );
    search_path(&[&named.to_string_lossy()]).ok_or_else(|| io::Error::other(reason))
}

fn search_path(names: &[&str]) -> Option<PathBuf> {
    for folder in env::split_paths(&env::var_os("PATH")?) {
        for name in names {
            let path = folder.join(format!("{name}{EXE_SUFFIX}"));
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}

struct Installed;

impl Glslang for Installed {
    fn run(
        &self,
        files: &[StagedFile],
        arguments: &[&str],
        output: &str,
    ) -> io::Result<GlslangRun> {
        let program = find()?;
        let folder = write_to_temporary_folder(files).map_err(|error| {
            io::Error::other(format!(
                "cannot write the sources for glslang to a temporary folder: {error}"
            ))
        })?;
        let name = program.display();
        let ended = Command::new(program)
            .args(arguments)
            .current_dir(&folder)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| {
                io::Error::other(format!("cannot run glslang at '{name}': {error}"))
            })?;
        let output = match fs::read(folder.path().join(output)) {
            Ok(bytes) if ended.status.success() => Ok(bytes),
            _ => Err(io::Error::other(format!(
                "'{name}' ended with {}",
                ended.status
            ))),
        };
        let log = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
        Ok(GlslangRun { log, output })
    }
}

fn write_to_temporary_folder(files: &[StagedFile]) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for file in files {
        fs::write(folder.path().join(&file.name), &file.text)?;
    }
    Ok(folder)
}
