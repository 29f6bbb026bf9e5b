//! The text of the generated module.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::entry::VERTEX_ELEMENT;
use super::interface::Interface;
use super::keys::Key;
use super::layouts::Layouts;
use super::names::Scope;
use super::wgpu::Pipelines;
use super::{Build, Recipe};
use crate::Target;
use crate::failure::{Result, error};
use crate::reflection::Reflection;

/// The permutations of one shader.
#[derive(Clone, Default)]
pub struct Compiled {
    /// By number.
    permutations: BTreeMap<usize, CompiledPermutation>,
    reflections: HashSet<Arc<[u8]>>,
}

#[derive(Clone, Default)]
struct CompiledPermutation {
    dxil: Option<Code>,
    spirv: Option<Code>,
}

/// A permutation for one target.
#[derive(Clone)]
struct Code {
    /// The path of its file, from the module.
    blob: String,
    /// As JSON. Permutations with equal text share it.
    reflection: Arc<[u8]>,
}

impl Compiled {
    pub fn add(&mut self, number: usize, target: Target, blob: String, reflection: Vec<u8>) {
        let reflection = match self.reflections.get(&reflection[..]) {
            Some(known) => known.clone(),
            None => reflection.into(),
        };
        self.reflections.insert(reflection.clone());
        let permutation = self.permutations.entry(number).or_default();
        let code = Some(Code { blob, reflection });
        match target {
            Target::Dxil => permutation.dxil = code,
            Target::Spirv => permutation.spirv = code,
        }
    }
}

/// `compiled` has an element for each shader of `build`. There are `pipelines` if it is for wgpu.
pub fn text(build: &Build, compiled: &[Compiled], pipelines: Option<&Pipelines>) -> Result<String> {
    let mut recipes = build.shaders.iter();
    let has_spirv = recipes.any(|recipe| recipe.targets.list().contains(&Target::Spirv));
    let mut shared = Shared {
        derives: &build.derives,
        has_spirv: has_spirv || pipelines.is_some(),
        pipelines,
        layouts: Layouts::default(),
        vertex_element: None,
    };
    let mut out = shared.prelude();
    for (number, (recipe, compiled)) in build.shaders.iter().zip(compiled).enumerate() {
        Module::new(number, recipe, compiled, &mut shared.layouts)?
            .write(&mut shared, &mut out)
            .expect("a string takes any text");
    }
    Ok(out)
}

/// What the modules of all shaders have in common.
///
/// The text is included among the user's own items, so it takes few names there. A type that
/// several modules need is defined in the first of them, and the others export it again.
struct Shared<'a> {
    derives: &'a [String],
    /// Whether `Shader` has the fields for SPIR-V.
    has_spirv: bool,
    pipelines: Option<&'a Pipelines>,
    layouts: Layouts,
    /// The path of the type for a vertex's inputs, once it is defined.
    vertex_element: Option<String>,
}

impl Shared<'_> {
    fn prelude(&self) -> String {
        let (mut fields, mut items) = (String::new(), String::new());
        if self.has_spirv {
            fields += include_str!("spirv_fields.rs.in");
            items += include_str!("spirv_items.rs.in");
        }
        if let Some(pipelines) = self.pipelines {
            fields += include_str!("wgpu/fields.rs.in");
            items += include_str!("wgpu/items.rs.in");
            pipelines
                .write(&mut items)
                .expect("a string takes any text");
        }
        include_str!("prelude.rs.in").replace("{fields}", &fields) + &items
    }
}

/// The module of one shader.
struct Module<'a> {
    /// Its position in the build.
    number: usize,
    recipe: &'a Recipe,
    /// The distinct ones.
    shaders: Vec<Shader<'a>>,
    /// For the values of each permutation, an index into `shaders`.
    permutations: BTreeMap<Vec<i64>, usize>,
    /// The distinct ones.
    interfaces: Vec<Interface>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shader<'a> {
    dxil: Option<&'a str>,
    spirv: Option<&'a str>,
    /// An index into [`Module::interfaces`].
    interface: usize,
}

const LOOK_UP: &str = "
    /// `None` if the permutation was skipped.
    pub fn get(key: Key) -> ::core::option::Option<&'static super::Shader> {
        ALL.binary_search_by_key(&key, |row| row.0).ok().map(|index| ALL[index].1)
    }
";

fn read_interface(
    dxil: Option<&Code>,
    spirv: Option<&Code>,
    layouts: &mut Layouts,
) -> Result<Interface> {
    let read = |code: Option<&Code>| match code {
        Some(code) => read_reflection(&code.reflection),
        None => Ok(Reflection::default()),
    };
    Interface::new(read(dxil)?, read(spirv)?, layouts)
}

pub fn read_reflection(json: &[u8]) -> Result<Reflection> {
    serde_json::from_slice(json).map_err(|cause| error(cause.to_string()))
}

impl<'a> Module<'a> {
    fn new(
        number: usize,
        recipe: &'a Recipe,
        compiled: &'a Compiled,
        layouts: &mut Layouts,
    ) -> Result<Self> {
        let mut module = Self {
            number,
            recipe,
            shaders: Vec::new(),
            permutations: BTreeMap::new(),
            interfaces: Vec::new(),
        };
        let mut shader_indices = HashMap::new();
        let mut interface_indices = HashMap::new();
        for (&number, permutation) in &compiled.permutations {
            let [dxil, spirv] = [&permutation.dxil, &permutation.spirv].map(Option::as_ref);
            let identity = [dxil, spirv].map(|code| code.map(|code| code.reflection.as_ptr()));
            let next = module.interfaces.len();
            let interface = *interface_indices.entry(identity).or_insert(next);
            if interface == next {
                let new = read_interface(dxil, spirv, layouts).map_err(|cause| {
                    error(format!("{}: {}", recipe.describe(number), cause.message))
                })?;
                module.interfaces.push(new);
            }
            let shader = Shader {
                dxil: dxil.map(|code| &*code.blob),
                spirv: spirv.map(|code| &*code.blob),
                interface,
            };
            let index = *shader_indices.entry(shader).or_insert_with(|| {
                module.shaders.push(shader);
                module.shaders.len() - 1
            });
            let choices = recipe.axes.nth(number);
            let values = choices.iter().map(|choice| *choice.value).collect();
            module.permutations.insert(values, index);
        }
        Ok(module)
    }

    fn has_key(&self) -> bool {
        !self.recipe.axes.0.is_empty() || self.shaders.is_empty()
    }

    fn write(&self, shared: &mut Shared, out: &mut String) -> fmt::Result {
        let name = &self.recipe.name;
        *out += "\n#[allow(warnings, missing_docs, clippy::all, clippy::pedantic)]\n";
        writeln!(out, "pub mod {name} {{")?;
        let mut scope = Scope::default();
        let key = Key::new(self.recipe, &mut scope);
        if self.has_key() {
            key.write_types(out)?;
            self.write_table(&key, out)?;
            *out += LOOK_UP;
        } else {
            writeln!(out, "    pub static SHADER: &super::Shader = &SHADERS[0];")?;
        }
        self.write_entry_points(out)?;
        let names = shared
            .layouts
            .write(name, &mut scope, shared.derives, out)?;
        if self
            .interfaces
            .iter()
            .any(|each| each.entries.attributes.is_some())
        {
            let ty = scope.claim("VertexElement".into());
            self.write_vertex_element(&ty, shared, out)?;
            self.write_vertex_inputs(&ty, out)?;
        }
        for (index, interface) in self.interfaces.iter().enumerate() {
            interface.write_dxil(index, &names, out)?;
            if shared.has_spirv {
                interface.write_spirv(index, &names, out)?;
            }
        }
        self.write_shaders(shared, out)?;
        writeln!(out, "}}")
    }

    fn write_table(&self, key: &Key, out: &mut String) -> fmt::Result {
        *out += "    /// The permutations that were built, in order of their keys.\n";
        *out += "    pub static ALL: &[(Key, &super::Shader)] = &[\n";
        for (values, shader) in &self.permutations {
            writeln!(out, "        ({}, &SHADERS[{shader}]),", key.text(values))?;
        }
        writeln!(out, "    ];")
    }

    fn write_entry_points(&self, out: &mut String) -> fmt::Result {
        let mut all = self.interfaces.iter().map(|interface| &interface.entries);
        let names = BTreeSet::from_iter(all.clone().flat_map(|entries| &entries.names));
        match &Vec::from_iter(names)[..] {
            [name] if !all.any(|entries| entries.is_library) => {
                writeln!(out, "    pub const ENTRY_POINT: &str = {name:?};")
            }
            names => writeln!(out, "    pub const ENTRY_POINTS: &[&str] = &{names:?};"),
        }
    }

    fn write_vertex_element(&self, ty: &str, shared: &mut Shared, out: &mut String) -> fmt::Result {
        if let Some(path) = &shared.vertex_element {
            return writeln!(out, "\n    pub use {path} as {ty};");
        }
        shared.vertex_element = Some(format!("super::{}::{ty}", self.recipe.name));
        *out += "\n    /// An input of a vertex shader that comes from a buffer.\n";
        *out += "    #[derive(Clone, Copy, Debug, PartialEq, Eq)]\n";
        writeln!(out, "    pub struct {ty} {VERTEX_ELEMENT}")
    }

    fn write_vertex_inputs(&self, ty: &str, out: &mut String) -> fmt::Result {
        if !self.has_key() {
            write!(out, "    pub static VERTEX_INPUTS: &[{ty}] = ")?;
            self.interfaces[0].entries.write_inputs(ty, out)?;
            return writeln!(out, ";");
        }
        write!(out, "    static INPUTS: &[&[{ty}]] = &[")?;
        for interface in &self.interfaces {
            interface.entries.write_inputs(ty, out)?;
            write!(out, ", ")?;
        }
        let shaders = self.permutations.values();
        let rows = Vec::from_iter(shaders.map(|&shader| self.shaders[shader].interface));
        writeln!(
            out,
            "];

    /// `None` if the permutation was skipped.
    pub fn vertex_inputs(key: Key) -> ::core::option::Option<&'static [{ty}]> {{
        static ROWS: &[usize] = &{rows:?};
        ALL.binary_search_by_key(&key, |row| row.0).ok().map(|index| INPUTS[ROWS[index]])
    }}"
        )
    }

    fn write_shaders(&self, shared: &Shared, out: &mut String) -> fmt::Result {
        let count = self.shaders.len();
        writeln!(out, "\n    static SHADERS: [super::Shader; {count}] = [")?;
        let bytes = |blob: Option<&str>| match blob {
            Some(blob) => format!("&super::Aligned(*include_bytes!({blob:?})).0"),
            None => "&super::Aligned([]).0".to_owned(),
        };
        for shader in &self.shaders {
            let index = shader.interface;
            let interface = &self.interfaces[index];
            write!(
                out,
                "        super::Shader {{ dxil: {}, threads: {:?}, bindings: BINDINGS_{index}",
                bytes(shader.dxil),
                interface.threads,
            )?;
            if shared.has_spirv {
                write!(
                    out,
                    ", spirv: {}, descriptors: DESCRIPTORS_{index}, \
                     push_constants: PUSH_CONSTANTS_{index}",
                    bytes(shader.spirv),
                )?;
            }
            if let Some(pipelines) = shared.pipelines {
                let name = &interface.entries.names[0];
                let layout = pipelines.static_of(self.number);
                write!(out, ", entry_point: {name:?}, layout: &super::{layout}, ")?;
                interface.entries.write_wgpu_fields(out)?;
            }
            writeln!(out, " }},")?;
        }
        writeln!(out, "    ];")
    }
}
