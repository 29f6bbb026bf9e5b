//! Every intrinsic and method, from the tables of calls in `shaders/intrinsics`.

mod coverage;
mod ops;
mod run;
mod shader;
mod spirv;
mod table;
mod validator;
mod value;

use std::path::{Path, PathBuf};
use table::{Batch, Judge};

/// The batches that `judge` judges, in the tables whose names start with `SHADERC_TABLE` if that is
/// set.
fn batches_for(judge: Judge) -> Vec<Batch> {
    let start = std::env::var("SHADERC_TABLE").unwrap_or_default();
    let mut batches = table::read_all();
    batches.retain(|batch| batch.table.starts_with(&start));
    assert!(!batches.is_empty(), "no table's name starts with `{start}`");
    batches.retain(|batch| batch.judges.contains(&judge));
    batches
}

/// An empty folder that outlives the test, so that a shader that fails can be looked at.
fn scratch_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("intrinsics")
        .join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
