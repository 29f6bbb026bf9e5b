//! Stands in for the `gpu` module in a build without that feature: no adapter can be opened.

use crate::device::{Description, Descriptor, Route};
use anyhow::{Result, bail};
use std::time::Duration;
use testcase::Pipeline;

const ABSENT: &str = "this build lacks the `gpu` feature: use `--adapter interpreter`";

pub fn describe(_: Option<&str>) -> Result<Description> {
    bail!(ABSENT)
}

pub enum Gpu {}

impl Gpu {
    pub fn open(_: Option<&str>) -> Result<Self> {
        bail!(ABSENT)
    }

    pub fn has_failed(&self) -> bool {
        match *self {}
    }

    pub fn lacks(&self, _: &str) -> bool {
        match *self {}
    }

    pub fn run(&self, _: &mut Pipeline, _: &[&[u8]], _: Option<u32>) -> Result<Route> {
        match *self {}
    }

    pub fn run_spirv(
        &self,
        _: &mut Pipeline,
        _: Vec<Vec<u32>>,
        _: &[Descriptor],
        _: Option<u32>,
    ) -> Result<Route> {
        match *self {}
    }

    pub fn timer(&self, _: &Pipeline, _: &[u8]) -> Result<fn() -> Result<Duration>> {
        match *self {}
    }
}
