//! `pack`: a folder that tests a machine which has a GPU, but no network and no tools.

use crate::dxc::Dxc;
use crate::suite;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use testcase::{Api, Case};

/// The folder of a pack that holds its tests.
pub const SHADERS: &str = "shaders";
/// The folder within that which holds the kernels to time.
pub const KERNELS: &str = "kernels";

/// Copy this program, DXC's library, the tests and the kernels into a new folder, in which `report`
/// needs nothing else
#[derive(clap::Args)]
pub struct Pack {
    /// The folder to make
    folder: PathBuf,
    /// The folder of tests, with the kernels in its `kernels`
    #[arg(long, value_name = "FOLDER", default_value = SHADERS)]
    shaders: PathBuf,
}

impl Pack {
    pub fn execute(self) -> Result<bool> {
        ensure!(
            !self.folder.exists(),
            "{} exists already",
            self.folder.display()
        );
        // A failure must leave nothing that looks like a pack.
        let parent = Path::new(".").join(self.folder.parent().unwrap_or(Path::new("")));
        let scratch = tempfile::tempdir_in(&parent)
            .with_context(|| format!("cannot write in {}", parent.display()))?;
        let pack = scratch.path().join("pack");

        let program = format!("shaderc-conform{}", std::env::consts::EXE_SUFFIX);
        copy(&std::env::current_exe()?, &pack.join(&program))?;
        let library = Dxc::load()?.path().to_owned();
        copy(
            &library,
            &pack.join(libloading::library_filename("dxcompiler")),
        )?;
        let validator = libloading::library_filename("dxil");
        if library.with_file_name(&validator).is_file() {
            copy(&library.with_file_name(&validator), &pack.join(validator))?;
        }

        let mut files = kernels_in(&self.shaders)?;
        let mut test_count = 0;
        for test in suite::find(std::slice::from_ref(&self.shaders))? {
            match needed_tool(&Case::parse(&test.text).context(test.name.clone())?) {
                Some(tool) => println!("left out, as it needs {tool}: {}", test.name),
                None => {
                    files.push(test.name.into());
                    test_count += 1;
                }
            }
        }
        for file in files {
            copy(
                &file,
                &pack.join(SHADERS).join(file.strip_prefix(&self.shaders)?),
            )?;
        }
        std::fs::rename(pack, &self.folder)?;
        println!(
            "Packed {test_count} tests. Copy {} to the machine, and run `{program} report` in it.",
            self.folder.display()
        );
        Ok(true)
    }
}

/// The files that are timed, in order.
pub fn kernels_in(shaders: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(shaders.join(KERNELS)).sort_by_file_name() {
        let path = entry?.into_path();
        if path
            .extension()
            .is_some_and(|extension| extension == "hlsl")
        {
            files.push(path);
        }
    }
    Ok(files)
}

/// A program that the case needs, and that the other machine may lack.
fn needed_tool(case: &Case) -> Option<&'static str> {
    if !case.inspections.is_empty() {
        return Some("obj2yaml");
    }
    if case.api == Api::Vulkan {
        return Some("spirv-val");
    }
    case.compiles.iter().find_map(|compile| {
        match Path::new(&case.sections[compile.source].name)
            .extension()
            .and_then(|extension| extension.to_str())
        {
            Some("spvasm") => Some("spirv-as"),
            Some("glsl" | "comp" | "vert" | "frag") => Some("glslang"),
            _ => None,
        }
    })
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to.parent().expect("it lies in the pack"))?;
    std::fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}
