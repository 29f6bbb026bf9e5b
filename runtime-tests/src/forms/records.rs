//! The blocks and records of bitcode, as LLVM's `llvm-bcanalyzer` finds them.

use super::Forms;
use anyhow::{Context, Result, ensure};
use std::process::Command;

/// The environment variable that names `llvm-bcanalyzer`.
const PROGRAM_VARIABLE: &str = "SHADERC_BCANALYZER";

pub fn forms(bitcode: &[u8]) -> Result<Forms> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bitcode)?;
    let program = std::env::var_os(PROGRAM_VARIABLE).unwrap_or("llvm-bcanalyzer-22".into());
    let output = Command::new(&program)
        .args(["--dump", "--disable-histogram"])
        .arg(file.path())
        .output();
    let output =
        output.with_context(|| format!("cannot run {program:?}: name it in {PROGRAM_VARIABLE}"))?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let mut forms = Forms::new();
    let mut blocks = Vec::new();
    let dump = String::from_utf8_lossy(&output.stdout);
    for tag in dump
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix('<'))
    {
        let name = tag.split([' ', '/', '>']).next().unwrap_or_default();
        if tag.starts_with('/') {
            blocks.pop();
        } else if tag.contains(" NumWords=") {
            blocks.push(name);
        } else {
            let block = blocks.last().copied().unwrap_or_default();
            let count = has_fixed_fields(block, name)
                .then(|| format!(" of {} fields", tag.matches(" op").count()));
            forms.insert(format!(
                "record {}/{name}{}",
                blocks.join("/"),
                count.unwrap_or_default()
            ));
        }
    }
    Ok(forms)
}

/// Whether the length of a record tells which version of it this is.
fn has_fixed_fields(block: &str, record: &str) -> bool {
    match block {
        "MODULE_BLOCK" => matches!(record, "GLOBALVAR" | "FUNCTION"),
        "FUNCTION_BLOCK" => !matches!(
            record,
            "INST_SWITCH" | "INST_PHI" | "INST_CALL" | "INST_GEP"
        ),
        "METADATA_BLOCK" => !matches!(
            record,
            "STRING_OLD" | "NODE" | "DISTINCT_NODE" | "NAME" | "NAMED_NODE" | "KIND"
        ),
        _ => false,
    }
}
