//! Chooses an adapter and says what it offers.

use crate::device::Description;
use crate::vkd3d::{self, Vkd3d};
use anyhow::{Context, Result, ensure};
use wgpu::{AdapterInfo, Backend, Backends, DeviceType};

/// Older versions of lavapipe give wrong results for wave ops in loops.
const OLDEST_MESA: [u32; 3] = [25, 0, 7];

pub fn choose(name: Option<&str>) -> Result<wgpu::Adapter> {
    let backends = if cfg!(windows) {
        Backends::DX12
    } else {
        Backends::VULKAN
    };
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let adapters =
        pollster::block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(backends));
    let titles: Vec<_> = adapters
        .iter()
        .map(|adapter| title(&adapter.get_info()))
        .collect();
    // vkd3d runs on the best adapter.
    let wanted = name
        .filter(|&name| name != vkd3d::ADAPTER)
        .unwrap_or_default()
        .to_lowercase();
    let named = adapters
        .into_iter()
        .filter(|adapter| title(&adapter.get_info()).to_lowercase().contains(&wanted));
    let adapter = named
        .min_by_key(|adapter| rank(&adapter.get_info()))
        .with_context(|| match &titles[..] {
            [] => "there is no Direct3D 12 or Vulkan adapter".to_owned(),
            _ => format!(
                "no adapter's name contains `{wanted}`; there are:\n{}",
                titles.join("\n")
            ),
        })?;
    let info = adapter.get_info();
    ensure!(
        !is_outdated(&info),
        "{} runs wave ops wrongly: Mesa 25.0.7 or newer is needed",
        title(&info)
    );
    Ok(adapter)
}

/// The name and wave sizes of the adapter that `name` selects.
pub fn describe(name: Option<&str>) -> Result<Description> {
    let info = choose(name)?.get_info();
    let smallest = info.subgroup_min_size;
    let largest = info.subgroup_max_size;
    let offered = if is_lavapipe(&info) {
        4..=16
    } else {
        smallest..=largest
    };
    // Only a shader can ask Direct3D 12 for a wave size. lavapipe takes its own from the
    // environment.
    let is_direct3d = info.backend == Backend::Dx12 || name == Some(vkd3d::ADAPTER);
    let can_choose = !is_direct3d || smallest == largest || is_lavapipe(&info);
    let wave_sizes = (2..8)
        .map(|power| 1 << power)
        .filter(|size| can_choose && offered.contains(size));
    let name = match name {
        Some(vkd3d::ADAPTER) => format!("{} on {}", Vkd3d::find()?.title()?, title(&info)),
        _ => title(&info),
    };
    Ok(Description {
        name,
        wave_sizes: wave_sizes.collect(),
    })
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
    if is_lavapipe(info) {
        return format!("lavapipe, {:?}, {}", info.backend, info.driver_info);
    }
    let is_warp = info.backend == Backend::Dx12 && info.device_type == DeviceType::Cpu;
    let name = if is_warp { "WARP" } else { &info.name };
    // Direct3D 12 gives the driver's version as its name.
    let driver = format!("{} {}", info.driver, info.driver_info);
    format!("{name}, {:?}, {}", info.backend, driver.trim())
}

fn is_lavapipe(info: &AdapterInfo) -> bool {
    info.driver == "llvmpipe"
}

fn is_outdated(info: &AdapterInfo) -> bool {
    let numbers = info
        .driver_info
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|n| n.parse::<u32>().ok());
    is_lavapipe(info) && numbers.lt(OLDEST_MESA)
}
