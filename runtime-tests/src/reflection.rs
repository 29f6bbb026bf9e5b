//! Has two libraries reflect one container, and compares all their answers.

use crate::corpus::{Listed, first_difference};
use crate::dxc::{Route, reflect};
use crate::pool::Task;
use crate::tools::Tools;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use testcase::Container;

#[derive(Serialize, Deserialize)]
pub struct Reflecting {
    pub listed: Listed,
    /// The library that is judged against Microsoft's.
    pub library: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub enum Agreement {
    /// In this many answers.
    Same(usize),
    /// The first answer that differs.
    Different(String),
    /// The job gave no container.
    Refused,
    Failed(String),
}

impl Task for Reflecting {
    const NAME: &str = "reflection";
    type Reply = Agreement;

    fn perform(&self, tools: &Tools) -> Agreement {
        self.compare(tools)
            .unwrap_or_else(|error| self.lost(format!("{error:#}")))
    }

    fn lost(&self, cause: String) -> Agreement {
        Agreement::Failed(cause)
    }
}

impl Reflecting {
    fn compare(&self, tools: &Tools) -> Result<Agreement> {
        let Ok(container) = tools.compile(&self.listed.job())? else {
            return Ok(Agreement::Refused);
        };
        let loose = loose_parts(&container);
        let mut count = 0;
        for (route, bytes) in [
            (Route::Part, &container),
            (Route::Utilities, &container),
            (Route::Utilities, &loose),
        ] {
            let ours = reflect(&self.library, route, bytes)?;
            let theirs = reflect(tools.dxc()?.path(), route, bytes)?;
            let difference = first_difference(&ours.interface, &theirs.interface)
                .or_else(|| first_difference(&ours.code, &theirs.code));
            if let Some(difference) = difference {
                return Ok(Agreement::Different(difference));
            }
            count += theirs.interface.len() + theirs.code.len();
        }
        Ok(Agreement::Same(count))
    }
}

/// What `-Fre` would have written.
fn loose_parts(container: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for name in ["STAT", "RDAT"] {
        if let Some(contents) = Container(container).part(name) {
            bytes.extend(name.as_bytes());
            bytes.extend((contents.len() as u32).to_le_bytes());
            bytes.extend(contents);
        }
    }
    bytes
}
