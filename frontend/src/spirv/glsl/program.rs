//! Finding glslang and running it.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::staging::{self, File};

/// The environment variable that names glslang.
pub const GLSLANG_VARIABLE: &str = "SHADERC_GLSLANG";

/// Older releases have only the second name.
const NAMES: [&str; 2] = ["glslang", "glslangValidator"];

/// The absolute path of glslang, or what to install. Once found, it stays the same for the process.
pub fn find_glslang() -> Result<&'static Path, String> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return Ok(found);
    }
    let found = match env::var_os(GLSLANG_VARIABLE)
        .filter(|name| !name.is_empty())
        .map(PathBuf::from)
    {
        Some(named) if named.is_file() => Ok(named),
        Some(named) => search_path(&[&named.to_string_lossy()]).ok_or_else(|| {
            format!(
                "{GLSLANG_VARIABLE} names '{}', which does not exist",
                named.display()
            )
        }),
        None => search_path(&NAMES)
            .ok_or_else(|| format!("it is not on PATH, and {GLSLANG_VARIABLE} is not set")),
    };
    let found = found.and_then(|path| std::path::absolute(path).map_err(|error| error.to_string()));
    found.map(|path| FOUND.get_or_init(|| path).as_path()).map_err(|reason| {
        format!(
            "GLSL needs Khronos's glslang, but {reason}; install the package glslang-tools (Debian, Ubuntu) \
             or glslang (Homebrew, conda-forge and others), or the Vulkan SDK"
        )
    })
}

fn search_path(names: &[&str]) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .flat_map(|folder| {
            names
                .iter()
                .map(move |name| folder.join(format!("{name}{EXE_SUFFIX}")))
        })
        .find(|path| path.is_file())
}

pub struct Outcome {
    /// All that it printed.
    pub log: String,
    /// The SPIR-V, or how the program ended.
    pub module: Result<Vec<u8>, String>,
}

/// Runs glslang in a folder that holds only `files`. No path or macro of the user's is an argument.
pub fn run(files: &[File], stage: &str) -> Result<Outcome, String> {
    const MODULE: &str = "module.spv";
    let glslang = find_glslang()?;
    let unwritable =
        |error| format!("cannot write the sources for glslang to a temporary folder: {error}");
    let folder = tempfile::tempdir().map_err(unwritable)?;
    for File { name, text } in files {
        fs::write(folder.path().join(name), text).map_err(unwritable)?;
    }
    // Vulkan 1.2 has ray queries, and `-g` gives instructions their lines. Locations are not mapped
    // as bindings are, since two stages could come out differently.
    let output = Command::new(glslang)
        .args([
            "-V",
            "--target-env",
            "vulkan1.2",
            "-g",
            "--auto-map-bindings",
        ])
        .args(["-S", stage, "-o", MODULE, staging::ROOT])
        .current_dir(&folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run glslang at '{}': {error}", glslang.display()))?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let module = match fs::read(folder.path().join(MODULE)) {
        Ok(bytes) if output.status.success() => Ok(bytes),
        _ => {
            let said = log.trim_start_matches(staging::ROOT);
            Err(format!(
                "'{}' ended with {}\n{}",
                glslang.display(),
                output.status,
                said.trim()
            )
            .trim()
            .into())
        }
    };
    Ok(Outcome { log, module })
}
