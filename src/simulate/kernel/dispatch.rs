//! The inputs of a run, and the run.

use midend::interface::{ResourceClass, ResourceKind, ResourceType};
use midend::interpret::{self, BindPoint, Resources, Watch};
use shaderc_core::diagnostic;
use testcase::{Address, Comparison, Container, Filter, Pipeline};

use super::number::Number;
use super::resource::{self, Resource, Words, bind_point};
use super::{Kernel, Outputs, compare, failure, layout, on_large_stack, png};
use crate::Error;
use crate::reflection::{Binding, Type};
use crate::simulate::{Trace, bind, usual_wave_size};

/// Direct3D's limit on each axis.
const MAX_GROUPS: u32 = 65_535;
/// Of a longer array of resources, only the elements that are given something are bound.
const MAX_ELEMENTS_BOUND: u32 = 64;

/// A run of a [`Kernel`] that is being described. Whatever is not set holds zeros.
///
/// A name is that of a resource, such as `input` or `textures[2]`, or of a constant, such as
/// `scale` or `lights[1].colour`. A mistake in any call is the error of [`run`](Self::run).
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch<'a> {
    pub(super) kernel: &'a Kernel,
    resources: Vec<Resource>,
    /// Those that have been set.
    samplers: Vec<(BindPoint, Filter, Address)>,
    groups: Option<[u32; 3]>,
    /// The size of the first texture that was given one.
    extent: Option<[u32; 3]>,
    wave_size: Option<u32>,
    is_traced: bool,
    mistake: Option<String>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        let mut resources = Vec::new();
        for (binding, ty) in kernel.bindings().filter(|&(_, ty)| holds_data(ty)) {
            let elements = 0..elements_bound(binding);
            resources.extend(elements.map(|index| Resource::new(binding, ty, index)));
        }
        Self {
            kernel,
            resources,
            samplers: Vec::new(),
            groups: None,
            extent: None,
            wave_size: None,
            is_traced: false,
            mistake: None,
        }
    }

    /// How many thread groups run along each axis. Without this there is one, or as many as cover
    /// the first texture that is given a size or a picture.
    pub fn groups(mut self, x: u32, y: u32, z: u32) -> Self {
        self.groups = Some([x, y, z]);
        self
    }

    /// How many lanes a wave has. Without this it is 32, or the nearest that the shader allows.
    pub fn wave_size(mut self, lanes: u32) -> Self {
        self.wave_size = Some(lanes);
        self
    }

    /// Fills in [`Outputs::trace`].
    pub fn traced(mut self) -> Self {
        self.is_traced = true;
        self
    }

    /// Gives a resource or a constant its scalars, in the order of their declarations and with
    /// matrices by rows. Each takes the type that the shader declares. In a byte-address buffer
    /// each is a word, which is a float if the number is.
    pub fn set(self, name: &str, numbers: impl IntoIterator<Item: Into<Number>>) -> Self {
        let numbers: Vec<Number> = numbers.into_iter().map(Into::into).collect();
        self.change(name, |this| {
            if this.kernel.find(name).is_some() {
                return this.resource(name)?.set_numbers(&numbers);
            }
            for buffer in this.resources.iter_mut().filter(|it| it.holds_constants()) {
                let contents = buffer.element();
                let within = name
                    .strip_prefix(&buffer.name)
                    .filter(|it| it.starts_with('.'));
                let mut paths = [name].into_iter().chain(within);
                if let Some((offset, ty)) = paths.find_map(|path| layout::part(&contents, path)) {
                    return buffer.set_constant(offset as usize, &layout::leaves(ty), &numbers);
                }
            }
            Err(this.kernel.no_such_name())
        })
    }

    /// Gives a resource its bytes, as a GPU would get them.
    pub fn set_bytes(self, name: &str, bytes: &[u8]) -> Self {
        self.change(name, |this| this.resource(name)?.set_bytes(bytes))
    }

    /// Gives a 2D texture the size and the texels of a PNG file. Floats go from 0 to 1.
    pub fn set_png(self, name: &str, file: &[u8]) -> Self {
        self.change(name, |this| {
            let texture = this.resource(name)?;
            png::read(file, texture)?;
            let size = texture.size;
            this.extent = this.extent.or(size);
            Ok(())
        })
    }

    /// Gives a buffer its number of elements, or a texture its width, height and depth, as far as
    /// it has them. What the resource is set to is repeated to fill it.
    pub fn size(self, name: &str, size: impl AsRef<[u32]>) -> Self {
        self.change(name, |this| {
            let resource = this.resource(name)?;
            resource.set_size(size.as_ref())?;
            let size = resource.size.filter(|_| resource.is_texture());
            this.extent = this.extent.or(size);
            Ok(())
        })
    }

    /// Says what the words of a byte-address buffer are, for printing and comparing them. After
    /// [`Words::Float`], [`set`](Self::set) takes any number for a float.
    pub fn words(self, name: &str, words: Words) -> Self {
        self.change(name, |this| {
            let buffer = this.resource(name)?;
            buffer.words = words;
            if buffer.is_raw() {
                Ok(())
            } else {
                Err("it has a declared type, as it is no byte-address buffer".into())
            }
        })
    }

    /// Sets a sampler. Any other is as the root signature says, or else linear and clamped.
    pub fn sampler(self, name: &str, filter: Filter, address: Address) -> Self {
        self.change(name, |this| match this.kernel.find(name) {
            Some((binding, ty, index)) if ty.class == ResourceClass::Sampler => {
                this.samplers
                    .push((bind_point(binding, index), filter, address));
                Ok(())
            }
            Some(_) => Err("it is no sampler".into()),
            None => Err(this.kernel.no_such_name()),
        })
    }

    /// Runs the shader. It is an error if threads race or read groupshared memory that nothing has
    /// written, unless a flag such as `-Wno-race` says otherwise.
    pub fn run(&self) -> Result<Outputs, Error> {
        self.run_leniently()?.unless_faulty()
    }

    /// Runs the shader at each of [`Kernel::wave_sizes`]. It is also an error if the results differ
    /// by more than floats do when they are added in another order.
    pub fn run_at_every_wave_size(&self) -> Result<Outputs, Error> {
        self.compare_leniently()?.unless_faulty()
    }

    /// Like [`run`](Self::run), but errors that let the run end are among the outputs' diagnostics.
    pub(crate) fn run_leniently(&self) -> Result<Outputs, Error> {
        let (outputs, _) = self.run_at(self.chosen_wave_size()?)?;
        Ok(outputs)
    }

    pub(crate) fn compare_leniently(&self) -> Result<Outputs, Error> {
        compare::run(self, self.chosen_wave_size()?)
    }

    /// The names of the buffers and textures that the outputs will have.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|resource| &*resource.name)
    }

    /// Keeps the first mistake.
    fn change(mut self, name: &str, change: impl FnOnce(&mut Self) -> resource::Result) -> Self {
        if self.mistake.is_none()
            && let Err(cause) = change(&mut self)
        {
            self.mistake = Some(format!("cannot set '{name}': {cause}"));
        }
        self
    }

    fn resource(&mut self, name: &str) -> resource::Result<&mut Resource> {
        let found = self.kernel.find(name);
        let (binding, ty, index) = found.ok_or_else(|| self.kernel.no_such_name())?;
        if !holds_data(ty) {
            return Err(format!("a {} holds no numbers", binding.kind));
        }
        let resource = Resource::new(binding, ty, index);
        let mut known = self.resources.iter();
        let position = known.position(|known| known.name == resource.name);
        let position = position.unwrap_or_else(|| {
            self.resources.push(resource);
            self.resources.len() - 1
        });
        Ok(&mut self.resources[position])
    }

    fn chosen_wave_size(&self) -> Result<u32, Error> {
        let allowed = self.kernel.wave_sizes();
        match self.wave_size {
            None => Ok(usual_wave_size(allowed)),
            Some(lanes) if allowed.contains(&lanes) => Ok(lanes),
            Some(lanes) => Err(failure(format!(
                "this shader runs at {}, not at {lanes}",
                compare::wave_sizes(&allowed)
            ))),
        }
    }

    fn group_counts(&self) -> Result<[u32; 3], Error> {
        let threads = self.kernel.threads();
        let extent = self.extent.unwrap_or([1; 3]);
        let covering = std::array::from_fn(|axis| extent[axis].div_ceil(threads[axis]));
        let groups = self.groups.unwrap_or(covering);
        if groups.iter().any(|count| !(1..=MAX_GROUPS).contains(count)) {
            return Err(failure(format!(
                "each axis has from 1 to {MAX_GROUPS} groups"
            )));
        }
        Ok(groups)
    }

    pub(super) fn run_at(&self, wave_size: u32) -> Result<(Outputs, Watch), Error> {
        if let Some(mistake) = &self.mistake {
            return Err(failure(mistake));
        }
        let kernel = self.kernel;
        let groups = self.group_counts()?;
        let mut resources = self.bind(groups)?;
        let options = interpret::Options {
            wave_size,
            trace: self.is_traced,
            watch: true,
            ..Default::default()
        };
        let execution = on_large_stack(|| {
            interpret::dispatch(&kernel.module, groups, &mut resources, options)
                .map_err(|fault| Error::new(diagnostic::locate(fault, &kernel.sources)))
        })?;
        // A buffer of WGSL grows by words, whatever its elements are.
        for (resource, buffer) in self.resources.iter().zip(&mut resources.buffers) {
            let len = buffer.bytes.len().next_multiple_of(resource.stride);
            buffer.bytes.resize(len, 0);
        }
        let threads = kernel.threads().iter().product();
        let outputs = Outputs {
            resources: self
                .resources
                .iter()
                .cloned()
                .zip(resources.buffers)
                .collect(),
            diagnostics: kernel.locate(execution.hazards),
            is_same_at_every_size: false,
            trace: Trace::new(&execution.events, threads, wave_size, &kernel.sources),
        };
        Ok((outputs, execution.watch))
    }

    /// The buffers are in the order of `self.resources`.
    fn bind(&self, groups: [u32; 3]) -> Result<Resources, Error> {
        let mut bound = self.bind_samplers()?;
        let threads = self.kernel.threads();
        let grid: [u32; 3] = std::array::from_fn(|axis| groups[axis] * threads[axis]);
        let all_threads = grid.map(u64::from).into_iter().fold(1, u64::saturating_mul);
        for resource in &self.resources {
            let buffer = resource.start(self.extent.unwrap_or(grid), all_threads);
            let name = &resource.name;
            let mut buffer =
                buffer.map_err(|cause| failure(format!("cannot set '{name}': {cause}")))?;
            if resource.holds_group_counts() {
                buffer.bytes = groups.map(u32::to_le_bytes).concat();
            }
            let place = (resource.ty.class, resource.point);
            bound.bindings.insert(place, bound.buffers.len());
            bound.buffers.push(buffer);
        }
        Ok(bound)
    }

    fn bind_samplers(&self) -> Result<Resources, Error> {
        let mut fixed = Pipeline::default();
        let container = Container(&self.kernel.container);
        fixed.apply_root_signature(container).map_err(failure)?;
        let mut bound = bind::resources(&fixed);

        let mut samplers = Vec::new();
        for (binding, ty) in self.kernel.bindings() {
            let points = (0..elements_bound(binding)).map(|index| bind_point(binding, index));
            let is_unbound = |&point: &_| !bound.bindings.contains_key(&(ty.class, point));
            if ty.class == ResourceClass::Sampler {
                let usual = |point| (point, Filter::Linear, Address::Clamp);
                samplers.extend(points.filter(is_unbound).map(usual));
            }
        }
        for &(point, filter, address) in samplers.iter().chain(&self.samplers) {
            let place = (ResourceClass::Sampler, point);
            bound.bindings.insert(place, bound.samplers.len());
            bound.samplers.push(bind::sampler(&testcase::Sampler {
                name: String::new(),
                address: [address; 3],
                min_filter: filter,
                mag_filter: filter,
                comparison: Some(Comparison::LessEqual),
                lod_range: [0.0, f32::MAX],
                lod_bias: 0.0,
            }));
        }
        Ok(bound)
    }
}

impl Kernel {
    /// The resource called `name`, and its index in its array.
    fn find(&self, name: &str) -> Option<(&Binding, ResourceType, u32)> {
        self.bindings().find_map(|(binding, ty)| {
            let index = match (name.strip_prefix(&binding.name)?, binding.count) {
                ("", Some(1)) => 0,
                (rest, _) => rest.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?,
            };
            let is_within = binding.count.is_none_or(|count| index < count);
            is_within.then_some((binding, ty, index))
        })
    }

    fn no_such_name(&self) -> String {
        let mut names = Vec::new();
        for (binding, ty) in self.bindings() {
            if holds_data(ty) && Resource::new(binding, ty, 0).holds_group_counts() {
                continue;
            }
            match (
                binding.contents.as_ref().map(resource::unwrapped),
                binding.count,
            ) {
                (Some(Type::Struct { fields, .. }), Some(1))
                    if ty.kind == ResourceKind::CBuffer =>
                {
                    names.extend(fields.iter().map(|field| field.name.clone()));
                }
                (_, Some(1)) => names.push(binding.name.clone()),
                _ => names.push(format!("{}[0]", binding.name)),
            }
        }
        match &names[..] {
            [] => "the shader uses no resources".into(),
            _ => format!(
                "the shader uses nothing of that name; it has {}",
                names.join(", ")
            ),
        }
    }
}

fn holds_data(ty: ResourceType) -> bool {
    use ResourceKind::*;
    ty.kind.is_typed() || matches!(ty.kind, RawBuffer | StructuredBuffer | CBuffer | TBuffer)
}

/// How many elements of `binding` are bound without being named.
fn elements_bound(binding: &Binding) -> u32 {
    let count = binding.count.filter(|&count| count <= MAX_ELEMENTS_BOUND);
    count.unwrap_or(0)
}
