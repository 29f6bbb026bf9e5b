//! HLSL by way of DXC's SPIR-V, so that every HLSL test also tests the SPIR-V front end.

use super::registers::{self, register_at};
use super::{binding, load, name, variables};
use crate::compiler::{Compiler, Job, Refusal};
use crate::device::Unsupported;
use crate::target::{SPIRV_FLAGS, Target};
use crate::tools::Tools;
use anyhow::Result;
use testcase::BindPoint;

/// Has DXC compile `job` to SPIR-V, and `compiler` that to DXIL, with each resource at its register
/// in the HLSL.
pub fn compile_through_spirv(
    compiler: &Compiler,
    job: &Job,
    flags: &[String],
    tools: &Tools,
) -> Result<Result<Vec<u8>, Refusal>> {
    let dxc = tools.dxc()?;
    let refused = |_| Unsupported::new("DXC does not compile it to SPIR-V");
    // DXC does not take this flag with `-spirv`, so it goes to the compiler instead.
    let (strict, others): (Vec<_>, _) = job.flags.iter().cloned().partition(|flag| flag == "-Gis");
    let lenient = Job {
        file: job.file.clone(),
        flags: others,
    };
    let target = Target::Spirv(SPIRV_FLAGS.split_whitespace().map(str::to_owned).collect());
    let bytes = dxc
        .compile(&target.aim(&lenient).with(&registers::flags()))?
        .map_err(refused)?;
    let module = load(&bytes)?;
    let listing = dxc.listing(&dxc.compile(job)?.map_err(refused)?)?;

    let mut arguments = vec![
        "-T".to_owned(),
        job.value("-T").unwrap_or_default().to_owned(),
    ];
    // The shifts give the register where DXC's own DXIL has wrongly lost the resource.
    for (set, number) in variables(&module).filter_map(|(id, _)| binding(&module, id)) {
        if let Some((class, BindPoint::Register { register, .. })) = register_at(set, number) {
            let letter = class.letter();
            arguments.push(format!(
                "--bind={set}.{number}={letter}{register},space{set}"
            ));
        }
    }
    for resource in listing.resources() {
        let is_named = |&(id, _): &_| name(&module, id) == Some(resource.name);
        let Some((set, number)) = variables(&module)
            .find(is_named)
            .and_then(|(id, _)| binding(&module, id))
        else {
            continue;
        };
        let class = match resource.class {
            "cbuffer" => 'b',
            "sampler" => 's',
            "UAV" => 'u',
            _ => 't',
        };
        arguments.push(format!(
            "--bind={set}.{number}={class}{},space{}",
            resource.register, resource.space
        ));
    }
    let file = tempfile::Builder::new().suffix(".spv").tempfile()?;
    std::fs::write(&file, bytes)?;
    compiler.compile(
        &Job {
            file: file.path().into(),
            flags: arguments,
        }
        .with(&strict)
        .with(flags),
        tools,
    )
}
