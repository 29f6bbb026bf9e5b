//! Our disassembler against DXC's, on the containers of both compilers.

use crate::corpus::Listed;
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Lists the containers of one job, compiled with more flags.
#[derive(Serialize, Deserialize)]
pub(crate) struct Disassembly {
    pub listed: Listed,
    pub flags: Vec<String>,
}

/// `None` where a compiler gave no container.
#[derive(Serialize, Deserialize)]
pub(crate) struct Verdicts {
    pub of_dxcs: Option<Verdict>,
    pub of_ours: Option<Verdict>,
}

/// How our listing of a container compares with DXC's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    /// But for comments that only one of them has.
    Equal,
    /// The module is equal, but the tables ahead of it are not. Shows the first difference.
    TablesDiffer(String),
    /// Shows the first difference.
    ModuleDiffers(String),
    /// Says why.
    Unread(String),
}

impl Task for Disassembly {
    const NAME: &str = "disassembly";
    type Reply = Verdicts;

    fn perform(&self, tools: &Tools) -> Verdicts {
        self.both(tools)
            .unwrap_or_else(|error| self.lost(format!("{error:#}")))
    }

    fn lost(&self, cause: String) -> Verdicts {
        Verdicts {
            of_dxcs: Some(Verdict::Unread(cause)),
            of_ours: None,
        }
    }
}

impl Disassembly {
    fn both(&self, tools: &Tools) -> Result<Verdicts> {
        let dxc = tools.dxc()?;
        let job = self.listed.job().with(&self.flags);
        let judge =
            |container: Vec<u8>| anyhow::Ok(judge(&container, &dxc.disassemble(&container)?));
        Ok(Verdicts {
            of_dxcs: dxc.compile(&job)?.ok().map(judge).transpose()?,
            of_ours: tools.compile(&job)?.ok().map(judge).transpose()?,
        })
    }
}

/// Compares our listing of `container` with DXC's, which is `theirs`.
pub fn judge(container: &[u8], theirs: &str) -> Verdict {
    let ours = match backend::disassemble(container) {
        Ok(text) => text,
        Err(error) => return Verdict::Unread(error.to_string()),
    };
    let (our_tables, our_module) = split(&ours);
    let (their_tables, their_module) = split(theirs);
    if let Some(difference) = first_difference(&module(our_module), &module(their_module)) {
        return Verdict::ModuleDiffers(difference);
    }
    first_difference(&tables(our_tables), &tables(their_tables))
        .map_or(Verdict::Equal, Verdict::TablesDiffer)
}

fn split(listing: &str) -> (&str, &str) {
    listing.split_at(listing.find("target datalayout").unwrap_or(0))
}

fn first_difference(ours: &[String], theirs: &[String]) -> Option<String> {
    let index = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))?;
    let line = |lines: &[String]| lines.get(index).cloned().unwrap_or_default();
    Some(format!("ours: {}\n    DXC's: {}", line(ours), line(theirs)))
}

/// The lines of a module, without what DXC's comments say beyond ours: the names of an operation's
/// parameters and of variables, and the order of predecessors, which is that of LLVM's use lists.
fn module(text: &str) -> Vec<String> {
    let line = |line: &str| {
        if let Some((label, list)) = line.split_once("; preds = ") {
            let mut predecessors: Vec<_> = list.split(", ").collect();
            predecessors.sort_unstable();
            return format!("{label}{predecessors:?}");
        }
        let end = if line.contains("call void @llvm.dbg.") {
            line.find(" ; ")
        } else if line.starts_with("  ") && line.contains("dx.op.") {
            let comment = line.find("  ; ");
            comment.and_then(|start| Some(start + line[start..].find('(')?))
        } else {
            None
        };
        line[..end.unwrap_or(line.len())].to_owned()
    };
    text.trim_end_matches('\0').lines().map(line).collect()
}

/// The lines of the signatures, the buffers' layouts and the bindings, and the hash.
fn tables(text: &str) -> Vec<String> {
    const SHARED: [&str; 5] = [
        "signature:",
        "Buffer Definitions:",
        "Resource Bindings:",
        "shader debug name:",
        "shader hash:",
    ];
    const OTHERS: [&str; 4] = [
        "Note: shader",
        "Pipeline Runtime Information:",
        "ViewId state:",
        "Subobjects:",
    ];
    let mut lines = Vec::new();
    let mut is_shared = false;
    for line in text.lines().map(str::trim_end) {
        let has_any = |titles: &[&str]| titles.iter().any(|title| line.contains(title));
        is_shared = (is_shared || has_any(&SHARED)) && !has_any(&OTHERS);
        if is_shared && line != ";" {
            // DXC ends an array of structs with two semicolons, which moves its offset. Release
            // 1.8 also doubles a word in one title.
            let line = line
                .replace("];;", "];")
                .replace("signature signature", "signature");
            let words: Vec<_> = line.split("; Offset").map(str::trim_end).collect();
            lines.push(words.join("; Offset"));
        }
    }
    lines
}
