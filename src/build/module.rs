//! The text of the generated module.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::Recipe;
use super::layouts::Layouts;
use super::names::{Scope, camel_case, snake_case};
use crate::reflection::{Binding, Class, Reflection};

/// The permutations of one shader.
#[derive(Clone, Default)]
pub struct Compiled {
    /// By number: the path of its container from the module, and its reflection as JSON.
    permutations: BTreeMap<usize, (String, Arc<[u8]>)>,
    reflections: HashSet<Arc<[u8]>>,
}

impl Compiled {
    pub fn add(&mut self, index: usize, blob: String, reflection: Vec<u8>) {
        let reflection = self
            .reflections
            .get(&reflection[..])
            .cloned()
            .unwrap_or_else(|| reflection.into());
        self.reflections.insert(reflection.clone());
        self.permutations.insert(index, (blob, reflection));
    }
}

pub fn write<'a>(
    shaders: impl Iterator<Item = (&'a Recipe, &'a Compiled)>,
    derives: &[String],
) -> Result<String, String> {
    let mut out = include_str!("prelude.rs.in").to_owned();
    for (recipe, compiled) in shaders {
        let module = Module::new(recipe, compiled)
            .map_err(|problem| format!("{}: {problem}", recipe.file.display()))?;
        module
            .write(derives, &mut out)
            .expect("a string takes any text");
    }
    Ok(out)
}

struct Module<'a> {
    recipe: &'a Recipe,
    /// The distinct containers, each with the index of its interface.
    shaders: Vec<(&'a str, usize)>,
    /// The number of each permutation, and the index of its container.
    permutations: Vec<(usize, usize)>,
    /// The distinct reflections, with the struct for each binding.
    interfaces: Vec<(Reflection, Vec<Option<usize>>)>,
    layouts: Layouts,
}

impl<'a> Module<'a> {
    fn new(recipe: &'a Recipe, compiled: &'a Compiled) -> Result<Self, String> {
        let (shaders, permutations, interfaces, layouts) = Default::default();
        let mut module = Self {
            recipe,
            shaders,
            permutations,
            interfaces,
            layouts,
        };
        let mut shaders = HashMap::new();
        let mut interfaces = HashMap::new();
        for (&index, (blob, json)) in &compiled.permutations {
            let interface = *interfaces
                .entry(json.as_ptr())
                .or_insert(module.interfaces.len());
            if interface == module.interfaces.len() {
                let reflection: Reflection =
                    serde_json::from_slice(json).map_err(|error| error.to_string())?;
                let structs = reflection
                    .bindings
                    .iter()
                    .map(|binding| module.layouts.add(binding))
                    .collect::<Result<_, _>>()?;
                module.interfaces.push((reflection, structs));
            }
            let shader = *shaders
                .entry((blob, interface))
                .or_insert(module.shaders.len());
            module
                .shaders
                .extend((shader == module.shaders.len()).then_some((blob.as_str(), interface)));
            module.permutations.push((index, shader));
        }
        Ok(module)
    }

    fn write(&self, derives: &[String], out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "\n#[allow(warnings, missing_docs, clippy::all, clippy::pedantic)]\npub mod {} {{",
            self.recipe.name
        )?;
        let mut scope = Scope::default();
        scope.claim("Key".into());
        if self.recipe.axes.0.is_empty() && !self.shaders.is_empty() {
            writeln!(out, "    pub static SHADER: &super::Shader = &SHADERS[0];")?;
        } else {
            self.keys(&mut scope, out)?;
        }
        let names = self.layouts.names(&mut scope);
        self.layouts.write(&names, derives, out)?;

        for (index, (reflection, structs)) in self.interfaces.iter().enumerate() {
            writeln!(out, "\n    const BINDINGS_{index}: &[super::Binding] = &[")?;
            for (
                Binding {
                    name,
                    class,
                    kind,
                    space,
                    register,
                    count,
                    ..
                },
                layout,
            ) in reflection.bindings.iter().zip(structs)
            {
                let class = match class {
                    Class::Cbv => 'b',
                    Class::Sampler => 's',
                    Class::Srv => 't',
                    Class::Uav => 'u',
                };
                let layout = layout.map(|index| &names[index]);
                writeln!(
                    out,
                    "        super::Binding {{ name: {name:?}, class: {class:?}, kind: {kind:?}, space: {space:?}, \
                     register: {register:?}, count: {count:?}, layout: {layout:?} }},"
                )?;
            }
            writeln!(out, "    ];")?;
        }

        writeln!(
            out,
            "\n    static SHADERS: [super::Shader; {}] = [",
            self.shaders.len()
        )?;
        for &(blob, interface) in &self.shaders {
            let threads = match &self.interfaces[interface].0.entry_points[..] {
                [entry] => entry.threads,
                _ => None,
            };
            writeln!(
                out,
                "        super::Shader {{ dxil: &super::Aligned(*include_bytes!({blob:?})).0, threads: {threads:?}, \
                 bindings: BINDINGS_{interface} }},"
            )?;
        }
        writeln!(out, "    ];\n}}")
    }

    /// An enum for each axis, the struct of all of them, and the look-up.
    fn keys(&self, scope: &mut Scope, out: &mut String) -> fmt::Result {
        const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]";
        let variant = |value: i64| {
            format!(
                "{}{}",
                if value < 0 { "Minus" } else { "V" },
                value.unsigned_abs()
            )
        };
        let mut fields = Scope::default();
        let mut axes = Vec::new();
        for (name, values) in &self.recipe.axes.0 {
            let (_, ty) = axes.push_mut((
                fields.claim(snake_case(name)),
                scope.claim(camel_case(name)),
            ));
            let variants: String = values
                .iter()
                .map(|&value| format!(" {} = {value},", variant(value)))
                .collect();
            writeln!(
                out,
                "    #[repr(i64)]\n    {DERIVE}\n    pub enum {ty} {{{variants} }}\n"
            )?;
        }
        let members: String = axes
            .iter()
            .map(|(field, ty)| format!(" pub {field}: {ty},"))
            .collect();
        writeln!(out, "    {DERIVE}\n    pub struct Key {{{members} }}\n")?;

        let key = |index| {
            self.recipe
                .axes
                .nth(index)
                .into_iter()
                .map(|chosen| *chosen.1)
                .collect::<Vec<_>>()
        };
        let mut rows: Vec<_> = self
            .permutations
            .iter()
            .map(|&(index, shader)| (key(index), shader))
            .collect();
        rows.sort_unstable();
        writeln!(
            out,
            "    /// The permutations that were built, in order of their keys."
        )?;
        writeln!(out, "    pub static ALL: &[(Key, &super::Shader)] = &[")?;
        for (values, shader) in rows {
            let member = |((field, ty), value): (&(String, String), i64)| {
                format!(" {field}: {ty}::{},", variant(value))
            };
            writeln!(
                out,
                "        (Key {{{} }}, &SHADERS[{shader}]),",
                axes.iter().zip(values).map(member).collect::<String>()
            )?;
        }
        writeln!(
            out,
            "    ];\n\n    /// `None` if the permutation was skipped."
        )?;
        writeln!(
            out,
            "    pub fn get(key: Key) -> ::core::option::Option<&'static super::Shader> {{"
        )?;
        writeln!(
            out,
            "        ALL.binary_search_by_key(&key, |row| row.0).ok().map(|index| ALL[index].1)\n    }}"
        )
    }
}
