//! The text of the generated module.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::layouts::Layouts;
use super::names::{Scope, camel_case, snake_case};
use super::{Build, Recipe};
use crate::failure::{Result, error};
use crate::reflection::{Binding, Class, Reflection};

/// The permutations of one shader.
#[derive(Clone, Default)]
pub struct Compiled {
    /// By number.
    permutations: BTreeMap<usize, CompiledPermutation>,
    reflections: HashSet<Arc<[u8]>>,
}

#[derive(Clone)]
struct CompiledPermutation {
    /// The path of its container, from the module.
    blob: String,
    /// As JSON. Permutations with equal text share it.
    reflection: Arc<[u8]>,
}

impl Compiled {
    pub fn add(&mut self, number: usize, blob: String, reflection: Vec<u8>) {
        let reflection = match self.reflections.get(&reflection[..]) {
            Some(known) => known.clone(),
            None => reflection.into(),
        };
        self.reflections.insert(reflection.clone());
        self.permutations
            .insert(number, CompiledPermutation { blob, reflection });
    }
}

/// `compiled` has an element for each shader of `build`.
pub fn text(build: &Build, compiled: &[Compiled]) -> Result<String> {
    let mut out = include_str!("prelude.rs.in").to_owned();
    for (recipe, compiled) in build.shaders.iter().zip(compiled) {
        let module = Module::new(recipe, compiled).map_err(|cause| recipe.blame(&cause))?;
        module
            .write(&build.derives, &mut out)
            .expect("a string takes any text");
    }
    Ok(out)
}

/// The module of one shader.
struct Module<'a> {
    recipe: &'a Recipe,
    /// The distinct ones.
    shaders: Vec<Shader<'a>>,
    /// For the number of each permutation, an index into `shaders`.
    permutations: BTreeMap<usize, usize>,
    /// The distinct ones.
    interfaces: Vec<Interface>,
    layouts: Layouts,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shader<'a> {
    blob: &'a str,
    /// An index into [`Module::interfaces`].
    interface: usize,
}

struct Interface {
    reflection: Reflection,
    /// For each binding, the number of its struct.
    structs: Vec<Option<usize>>,
}

/// What an axis is called in `Key`.
struct KeyField {
    name: String,
    ty: String,
}

const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]";

const LOOK_UP: &str = "
    /// `None` if the permutation was skipped.
    pub fn get(key: Key) -> ::core::option::Option<&'static super::Shader> {
        ALL.binary_search_by_key(&key, |row| row.0).ok().map(|index| ALL[index].1)
    }
";

impl<'a> Module<'a> {
    fn new(recipe: &'a Recipe, compiled: &'a Compiled) -> Result<Self> {
        let mut module = Self {
            recipe,
            shaders: Vec::new(),
            permutations: BTreeMap::new(),
            interfaces: Vec::new(),
            layouts: Layouts::default(),
        };
        let mut shader_indices = HashMap::new();
        let mut interface_indices = HashMap::new();
        for (&number, CompiledPermutation { blob, reflection }) in &compiled.permutations {
            let next = module.interfaces.len();
            let interface = *interface_indices.entry(reflection.as_ptr()).or_insert(next);
            if interface == next {
                module.add_interface(reflection)?;
            }
            let shader = Shader { blob, interface };
            let index = *shader_indices.entry(shader).or_insert_with(|| {
                module.shaders.push(shader);
                module.shaders.len() - 1
            });
            module.permutations.insert(number, index);
        }
        Ok(module)
    }

    fn add_interface(&mut self, json: &[u8]) -> Result {
        let reflection: Reflection =
            serde_json::from_slice(json).map_err(|cause| error(cause.to_string()))?;
        let mut structs = Vec::new();
        for binding in &reflection.bindings {
            structs.push(self.layouts.add(binding)?);
        }
        self.interfaces.push(Interface {
            reflection,
            structs,
        });
        Ok(())
    }

    fn write(&self, derives: &[String], out: &mut String) -> fmt::Result {
        *out += "\n#[allow(warnings, missing_docs, clippy::all, clippy::pedantic)]\n";
        writeln!(out, "pub mod {} {{", self.recipe.name)?;
        let mut scope = Scope::default();
        scope.claim("Key".into());
        if self.recipe.axes.0.is_empty() && !self.shaders.is_empty() {
            writeln!(out, "    pub static SHADER: &super::Shader = &SHADERS[0];")?;
        } else {
            let fields = self.write_key(&mut scope, out)?;
            self.write_table(&fields, out)?;
            *out += LOOK_UP;
        }
        let names = self.layouts.names(&mut scope);
        self.layouts.write(&names, derives, out)?;

        for (index, interface) in self.interfaces.iter().enumerate() {
            writeln!(out, "\n    const BINDINGS_{index}: &[super::Binding] = &[")?;
            for (binding, number) in interface.reflection.bindings.iter().zip(&interface.structs) {
                write_binding(binding, number.map(|number| &*names[number]), out)?;
            }
            writeln!(out, "    ];")?;
        }
        self.write_shaders(out)?;
        writeln!(out, "}}")
    }

    fn write_shaders(&self, out: &mut String) -> fmt::Result {
        let count = self.shaders.len();
        writeln!(out, "\n    static SHADERS: [super::Shader; {count}] = [")?;
        for &Shader { blob, interface } in &self.shaders {
            let threads = match &self.interfaces[interface].reflection.entry_points[..] {
                [entry] => entry.threads,
                _ => None,
            };
            writeln!(
                out,
                "        super::Shader {{ dxil: &super::Aligned(*include_bytes!({blob:?})).0, \
                 threads: {threads:?}, bindings: BINDINGS_{interface} }},"
            )?;
        }
        writeln!(out, "    ];")
    }

    /// An enum for each axis, and the struct of all of them.
    fn write_key(
        &self,
        scope: &mut Scope,
        out: &mut String,
    ) -> std::result::Result<Vec<KeyField>, fmt::Error> {
        let mut field_scope = Scope::default();
        let mut fields = Vec::new();
        for axis in &self.recipe.axes.0 {
            let name = field_scope.claim(snake_case(&axis.name));
            let ty = scope.claim(camel_case(&axis.name));
            write!(out, "    #[repr(i64)]\n    {DERIVE}\n    pub enum {ty} {{")?;
            for &value in &axis.values {
                write!(out, " {} = {value},", variant(value))?;
            }
            writeln!(out, " }}\n")?;
            fields.push(KeyField { name, ty });
        }
        write!(out, "    {DERIVE}\n    pub struct Key {{")?;
        for KeyField { name, ty } in &fields {
            write!(out, " pub {name}: {ty},")?;
        }
        writeln!(out, " }}\n")?;
        Ok(fields)
    }

    fn write_table(&self, fields: &[KeyField], out: &mut String) -> fmt::Result {
        let mut shaders_by_key = BTreeMap::new();
        for (&number, &shader) in &self.permutations {
            let choices = self.recipe.axes.nth(number);
            let key: Vec<_> = choices.iter().map(|choice| *choice.value).collect();
            shaders_by_key.insert(key, shader);
        }
        *out += "    /// The permutations that were built, in order of their keys.\n";
        *out += "    pub static ALL: &[(Key, &super::Shader)] = &[\n";
        for (key, shader) in shaders_by_key {
            write!(out, "        (Key {{")?;
            for (KeyField { name, ty }, value) in fields.iter().zip(key) {
                write!(out, " {name}: {ty}::{},", variant(value))?;
            }
            writeln!(out, " }}, &SHADERS[{shader}]),")?;
        }
        writeln!(out, "    ];")
    }
}

fn variant(value: i64) -> String {
    let prefix = if value < 0 { "Minus" } else { "V" };
    format!("{prefix}{}", value.unsigned_abs())
}

fn write_binding(binding: &Binding, layout: Option<&str>, out: &mut String) -> fmt::Result {
    let class = match binding.class {
        Class::Cbv => 'b',
        Class::Sampler => 's',
        Class::Srv => 't',
        Class::Uav => 'u',
    };
    writeln!(
        out,
        "        super::Binding {{ name: {:?}, class: {class:?}, kind: {:?}, space: {:?}, \
         register: {:?}, count: {:?}, layout: {layout:?} }},",
        binding.name, binding.kind, binding.space, binding.register, binding.count
    )
}
