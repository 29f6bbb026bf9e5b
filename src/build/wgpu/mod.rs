//! The pipeline layouts of wgpu, worked out from what the shaders of each pipeline use.
//!
//! On Direct3D a resource's register depends on every entry ahead of it, also on those of other
//! stages. So each shader is compiled twice: once to learn what it uses, and once for its layout.

mod resource;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::path::Path;

use self::resource::Resource;
use super::{Build, Recipe};
use crate::failure::{Result, error};
use crate::reflection::{Reflection, WgpuLayout, WgpuType};

/// What the shaders that share a layout have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Sharing<'a> {
    Named(&'a str),
    /// The stages of one draw.
    File(&'a Path),
    /// A compute shader, by its number.
    Alone(usize),
}

#[derive(Default)]
pub struct Pipelines {
    layouts: Vec<Layout>,
    /// For the number of each shader, an index into `layouts`.
    of_shaders: BTreeMap<usize, usize>,
}

#[derive(Default)]
struct Layout {
    resources: Vec<Resource>,
    immediate_size: u32,
}

impl Pipelines {
    /// `surveys` has the number of a shader with each distinct reflection of its permutations.
    pub fn plan(build: &Build, surveys: &[(usize, Reflection)]) -> Result<Self> {
        let mut pipelines = Self::default();
        let mut indices = BTreeMap::new();
        for &(shader, ref reflection) in surveys {
            let recipe = &build.shaders[shader];
            let (Some(wanted), [entry]) = (&reflection.wgpu, &reflection.entry_points[..]) else {
                return Err(recipe.blame(&error("Build::wgpu is only for HLSL shaders")));
            };
            let sharing = match &recipe.pipeline {
                Some(name) => Sharing::Named(name),
                None if entry.stage == "compute" => Sharing::Alone(shader),
                None => Sharing::File(&recipe.file),
            };
            let index = *indices.entry(sharing).or_insert_with(|| {
                pipelines.layouts.push(Layout::default());
                pipelines.layouts.len() - 1
            });
            pipelines.of_shaders.insert(shader, index);
            pipelines.layouts[index]
                .add(wanted, stage_flag(&entry.stage))
                .map_err(|cause| recipe.blame(&cause))?;
        }
        for (&shader, &index) in &pipelines.of_shaders {
            pipelines.layouts[index].add_dynamic_offsets(&build.shaders[shader]);
        }
        pipelines.check_dynamic_offsets(build)?;
        for layout in &mut pipelines.layouts {
            layout.settle_bindings()?;
        }
        Ok(pipelines)
    }

    /// A name that matches nothing would leave the buffer without its offset.
    fn check_dynamic_offsets(&self, build: &Build) -> Result {
        let all = self.layouts.iter().flat_map(|layout| &layout.resources);
        let dynamic = all.filter(|resource| resource.has_dynamic_offset());
        let found = BTreeSet::from_iter(dynamic.map(|resource| &resource.entry.name));
        let mut wanted = build
            .shaders
            .iter()
            .flat_map(|recipe| &recipe.dynamic_buffers);
        match wanted.find(|name| !found.contains(name)) {
            Some(name) => Err(error(format!(
                "'{name}' is to have a dynamic offset, but its shaders use no single buffer of \
                 that name"
            ))),
            None => Ok(()),
        }
    }

    /// The value of `--wgpu-layout` for a shader.
    pub fn flag(&self, shader: usize) -> String {
        self.layouts[self.of_shaders[&shader]].flag()
    }

    /// The name of the static that has a shader's layout.
    pub fn static_of(&self, shader: usize) -> String {
        format!("LAYOUT_{}", self.of_shaders[&shader])
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        for (index, layout) in self.layouts.iter().enumerate() {
            write!(out, "\nstatic LAYOUT_{index}: Layout = ")?;
            layout.write(out)?;
        }
        Ok(())
    }
}

fn stage_flag(stage: &str) -> &'static str {
    match stage {
        "vertex" => "VERTEX",
        "pixel" => "FRAGMENT",
        "mesh" => "MESH",
        "amplification" => "TASK",
        _ => "COMPUTE",
    }
}

impl Layout {
    fn add(&mut self, wanted: &WgpuLayout, stage: &'static str) -> Result {
        if wanted.reads_immediates {
            self.immediate_size = self.immediate_size.max(wanted.immediate_size);
        }
        let mut names = BTreeSet::new();
        for entry in wanted.entries.iter().filter(|entry| entry.is_used) {
            let name = &entry.name;
            if !names.insert(name) {
                return Err(error(format!(
                    "two resources are called '{name}', and wgpu's are bound by name"
                )));
            }
            if let WgpuType::StorageTexture { format: None, .. } = entry.ty {
                return Err(error(format!(
                    "wgpu needs the format of '{name}'; give it one such as \
                     [[vk::image_format(\"rgba8\")]]"
                )));
            }
            let mut known = self.resources.iter_mut();
            match known.find(|known| known.entry.name == *name) {
                Some(known) => known.merge(entry, stage)?,
                None => self.resources.push(Resource {
                    entry: entry.clone(),
                    stages: [stage].into(),
                }),
            }
        }
        Ok(())
    }

    fn add_dynamic_offsets(&mut self, recipe: &Recipe) {
        for Resource { entry, .. } in &mut self.resources {
            if let WgpuType::Uniform {
                has_dynamic_offset, ..
            }
            | WgpuType::Storage {
                has_dynamic_offset, ..
            } = &mut entry.ty
                && entry.count.is_none()
            {
                *has_dynamic_offset |= recipe.dynamic_buffers.contains(&entry.name);
            }
        }
    }

    /// Shaders that declare different resources may have numbered two alike. Then the later one
    /// moves to a binding that is free, unless an attribute has chosen its binding.
    fn settle_bindings(&mut self) -> Result {
        let place = |resource: &Resource| (resource.entry.group, resource.entry.binding);
        self.resources
            .sort_by_key(|resource| !resource.entry.is_chosen);
        let mut wanted = BTreeSet::from_iter(self.resources.iter().map(place));
        let mut owners = BTreeMap::new();
        for resource in &mut self.resources {
            let (group, binding) = place(resource);
            let entry = &mut resource.entry;
            if let Some(owner) = owners.get(&(group, binding)) {
                if entry.is_chosen {
                    return Err(error(format!(
                        "'{owner}' and '{}' are in one pipeline, and both ask for binding \
                         {binding} of group {group}",
                        entry.name
                    )));
                }
                let free = (0..).find(|&other| wanted.insert((group, other)));
                entry.binding = free.expect("some number is free");
            }
            owners.insert((group, entry.binding), entry.name.clone());
        }
        self.resources.sort_by_key(place);
        Ok(())
    }

    fn flag(&self) -> String {
        let mut items = Vec::from_iter(self.resources.iter().map(Resource::flag));
        if self.immediate_size > 0 {
            items.insert(0, "immediates".into());
        }
        if items.is_empty() {
            return "none".into();
        }
        items.join(",")
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let last_group = self.resources.last().map(|last| last.entry.group);
        writeln!(out, "Layout {{\n    groups: &[")?;
        for group in 0..last_group.map_or(0, |last| last + 1) {
            let all = self.resources.iter();
            let members = Vec::from_iter(all.filter(|resource| resource.entry.group == group));
            let names = Vec::from_iter(members.iter().map(|member| &member.entry.name));
            writeln!(out, "        Group {{ names: &{names:?}, entries: &[")?;
            for member in members {
                member.write(out)?;
            }
            writeln!(out, "        ] }},")?;
        }
        writeln!(out, "    ],\n    immediate_size: {},", self.immediate_size)?;
        writeln!(out, "    flag: {:?},\n}};", self.flag())
    }
}
