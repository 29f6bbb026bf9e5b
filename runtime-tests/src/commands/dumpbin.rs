//! `dumpbin`: checks that `-dumpbin` reads every container of a corpus, and lists it as DXC does.

use super::{Selection, Subject};
use crate::corpus::Expect;
use crate::disassembly::{Disassembly, Verdict};
use anyhow::{Result, ensure};

/// List both compilers' containers with both disassemblers, and compare the text
#[derive(clap::Args)]
pub struct Dumpbin {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    subject: Subject,
    /// Give both compilers this flag too, such as -Zi or -Od
    #[arg(long = "with", value_name = "FLAG", allow_hyphen_values = true)]
    shared_flags: Vec<String>,
}

impl Dumpbin {
    /// Tables may differ: DXC's show some layouts wrongly.
    pub fn execute(self) -> Result<bool> {
        self.subject.require_dxil()?;
        let mut jobs = self.selection.jobs()?;
        jobs.retain(|job| job.expect == Expect::Ok);
        let task = |listed| Disassembly {
            listed,
            flags: self.shared_flags.clone(),
        };
        let tasks: Vec<_> = jobs.into_iter().map(task).collect();
        let replies = self.subject.pool(None, None)?.map(&tasks)?;
        let of_dxcs = replies.iter().map(|reply| &reply.of_dxcs);
        let of_ours = replies.iter().map(|reply| &reply.of_ours);
        let dxcs_hold = report("DXC's", tasks.iter().zip(of_dxcs))?;
        let ours_hold = report("our", tasks.iter().zip(of_ours))?;
        Ok(dxcs_hold && ours_hold)
    }
}

fn report<'a>(
    whose: &str,
    verdicts: impl Iterator<Item = (&'a Disassembly, &'a Option<Verdict>)>,
) -> Result<bool> {
    let mut total = 0;
    let mut unread = 0;
    let mut other_modules = 0;
    let mut other_tables = 0;
    for (task, verdict) in verdicts {
        let Some(verdict) = verdict else { continue };
        total += 1;
        let (count, title, detail) = match verdict {
            Verdict::Equal => continue,
            Verdict::Unread(cause) => (&mut unread, "cannot be read", cause),
            Verdict::ModuleDiffers(lines) => (&mut other_modules, "has another module", lines),
            Verdict::TablesDiffer(lines) => (&mut other_tables, "has other tables", lines),
        };
        *count += 1;
        println!(
            "{whose} container {title}: {}\n    {detail}",
            task.listed.job()
        );
    }
    ensure!(total > 0, "none of {whose} containers was made");
    let read = total - unread;
    let same_module = read - other_modules;
    println!(
        "{read} of {total} of {whose} containers are read; {same_module} modules are listed as \
         DXC lists them, {} with the same tables",
        same_module - other_tables
    );
    Ok(same_module == total)
}
