//! Chooses an adapter and says what it offers.

use crate::device::Description;
use anyhow::{Context, Result, ensure};
use wgpu::{AdapterInfo, Backend, Backends, DeviceType};

/// Older versions of lavapipe give wrong results for wave ops in loops.
const OLDEST_MESA: [u32; 3] = [25, 0, 7];

pub fn choose(name: Option<&str>) -> Result<wgpu::Adapter> {
    let backends = if cfg!(windows) { Backends::DX12 } else { Backends::VULKAN };
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let adapters =
        pollster::block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(backends));
    let titles: Vec<_> = adapters.iter().map(|adapter| title(&adapter.get_info())).collect();
    let wanted = name.unwrap_or_default().to_lowercase();
    let named =
        adapters.into_iter().filter(|adapter| title(&adapter.get_info()).to_lowercase().contains(&wanted));
    let adapter =
        named.min_by_key(|adapter| rank(&adapter.get_info())).with_context(|| match &titles[..] {
            [] => "there is no Direct3D 12 or Vulkan adapter".to_owned(),
            _ => format!("no adapter's name contains `{wanted}`; there are:\n{}", titles.join("\n")),
        })?;
    let info = adapter.get_info();
    ensure!(!is_outdated(&info), "{} runs wave ops wrongly: Mesa 25.0.7 or newer is needed", title(&info));
    Ok(adapter)
}

/// The name and wave sizes of the adapter that `name` selects.
pub fn describe(name: Option<&str>) -> Result<Description> {
    let info = choose(name)?.get_info();
    let (smallest, largest) = (info.subgroup_min_size, info.subgroup_max_size);
    let offered = if is_lavapipe(&info) { 4..=16 } else { smallest..=largest };
    // wgpu cannot ask Direct3D 12 for a wave size.
    let can_choose = info.backend == Backend::Vulkan || smallest == largest;
    let wave_sizes = (2..8).map(|power| 1 << power).filter(|size| can_choose && offered.contains(size));
    Ok(Description { name: title(&info), wave_sizes: wave_sizes.collect() })
}

/// Lower is better: hardware first, and the API that takes DXIL untranslated.
fn rank(info: &AdapterInfo) -> impl Ord + use<> {
    let is_software = info.device_type == DeviceType::Cpu;
    (
        is_outdated(info),
        is_software,
        info.device_type != DeviceType::DiscreteGpu,
        info.backend != Backend::Dx12,
    )
}

fn title(info: &AdapterInfo) -> String {
    let name = if is_lavapipe(info) { "lavapipe" } else { &info.name };
    format!("{name}, {:?}, {}", info.backend, info.driver_info)
}

fn is_lavapipe(info: &AdapterInfo) -> bool {
    info.driver == "llvmpipe"
}

fn is_outdated(info: &AdapterInfo) -> bool {
    let numbers = info.driver_info.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<u32>().ok());
    is_lavapipe(info) && numbers.lt(OLDEST_MESA)
}
