//! On Windows, Direct3D 12 takes the DXIL itself, so nothing there needs dxil-spirv's C++.

use super::program::Program;
use anyhow::{Result, bail};
use testcase::Pipeline;

pub enum Device {}

impl Device {
    pub fn open(
        _: &wgpu::Adapter,
        _: &wgpu::DeviceDescriptor,
    ) -> Result<(Self, (wgpu::Device, wgpu::Queue))> {
        bail!("on Windows, shaders run on Direct3D 12")
    }

    pub fn program(&self, _: &Pipeline, _: &[&[u8]]) -> Result<Program> {
        match *self {}
    }

    pub fn run(
        &self,
        _: &mut Pipeline,
        _: &Program,
        _: &mut [Vec<wgpu::Tlas>],
        _: Option<u32>,
    ) -> Result<()> {
        match *self {}
    }
}
