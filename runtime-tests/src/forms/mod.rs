//! The forms that a container is made of: its parts, and their records, instructions, attributes
//! and metadata.
//!
//! A driver has only ever met DXC's output, so a form that DXC never writes is a risk even if it is
//! valid.

mod explained;
mod records;
mod text;

pub use explained::EXPLAINED;

use crate::corpus::Listed;
use crate::dxc::Dxc;
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use testcase::Container;

/// The parts that hold a module.
const MODULES: [&str; 3] = ["DXIL", "STAT", "ILDB"];

pub type Forms = BTreeSet<String>;

/// Finds the forms that both compilers write for one job.
#[derive(Serialize, Deserialize)]
pub struct Inventory(pub Listed);

#[derive(Serialize, Deserialize)]
pub enum Counted {
    Both {
        ours: Forms,
        theirs: Forms,
    },
    /// One of the compilers gave no container.
    Refused,
    Failed(String),
}

impl Task for Inventory {
    const NAME: &str = "forms";
    type Reply = Counted;

    fn perform(&self, tools: &Tools) -> Counted {
        self.count(tools)
            .unwrap_or_else(|error| self.lost(format!("{error:#}")))
    }

    fn lost(&self, cause: String) -> Counted {
        Counted::Failed(cause)
    }
}

impl Inventory {
    fn count(&self, tools: &Tools) -> Result<Counted> {
        let dxc = tools.dxc()?;
        let job = self.0.job();
        let (Ok(ours), Ok(theirs)) = (tools.compile(&job)?, dxc.compile(&job)?) else {
            return Ok(Counted::Refused);
        };
        Ok(Counted::Both {
            ours: of_container(&ours, dxc)?,
            theirs: of_container(&theirs, dxc)?,
        })
    }
}

fn of_container(container: &[u8], dxc: &Dxc) -> Result<Forms> {
    let container = Container(container);
    let kind = if container.part("RDAT").is_some() {
        "library"
    } else {
        "shader"
    };
    let mut forms: Forms = container
        .part_names()
        .map(|name| format!("part {name} in a {kind}"))
        .collect();
    for name in MODULES {
        let Some(part) = container.part(name) else {
            continue;
        };
        let bitcode = bitcode_in(part).with_context(|| format!("{name} is cut short"))?;
        let mut found = records::forms(bitcode)
            .with_context(|| format!("the bitcode of {name} cannot be read"))?;
        found.append(&mut text::forms(&dxc.disassemble(part)?));
        forms.extend(found.into_iter().map(|form| format!("{name}: {form}")));
    }
    Ok(forms)
}

/// `DxilProgramHeader` ends in the size of the bitcode, which follows it.
fn bitcode_in(part: &[u8]) -> Option<&[u8]> {
    let (header, rest) = part.split_first_chunk::<24>()?;
    rest.get(..u32::from_le_bytes(*header.last_chunk()?) as usize)
}
