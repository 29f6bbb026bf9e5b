//! HLSL by way of DXC's SPIR-V, so that every HLSL test also tests the SPIR-V front end.

use super::{binding, load, variables};
use crate::compiler::{Compiler, Job, Refusal};
use crate::device::Unsupported;
use crate::tools::Tools;
use anyhow::Result;
use rspirv::dr::Operand;

/// Direct3D's buffer layouts, and a range of bindings for each class of register. Unless asked for
/// maximal reconvergence, DXC's optimiser moves an arm that breaks into its loop's merge block.
const DXC_FLAGS: &str = "-spirv -fspv-target-env=vulkan1.3 -fspv-extension=KHR \
    -fspv-enable-maximal-reconvergence -fvk-use-dx-layout \
    -fvk-b-shift 1000 all -fvk-t-shift 2000 all -fvk-s-shift 3000 all";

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
    let bytes = dxc
        .compile(
            &Job {
                file: job.file.clone(),
                flags: others,
            }
            .with(&DXC_FLAGS.split_whitespace().collect::<Vec<_>>()),
        )?
        .map_err(refused)?;
    let module = load(&bytes)?;
    let listing = dxc.listing(&dxc.compile(job)?.map_err(refused)?)?;

    let mut arguments = vec![
        "-T".to_owned(),
        job.value("-T").unwrap_or_default().to_owned(),
    ];
    // The shifts give the register where DXC's own DXIL has wrongly lost the resource.
    for (set, number) in variables(&module).filter_map(|(id, _)| binding(&module, id)) {
        let class = match number {
            ..1000 => continue,
            1000..2000 => 'b',
            2000..3000 => 't',
            3000.. => 's',
        };
        let register = number % 1000;
        arguments.push(format!(
            "--bind={set}.{number}={class}{register},space{set}"
        ));
    }
    for resource in listing.resources() {
        let is_named = |&(id, _): &_| {
            module.debug_names.iter().any(|name| {
                name.operands
                    == [
                        Operand::IdRef(id),
                        Operand::LiteralString(resource.name.into()),
                    ]
            })
        };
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
