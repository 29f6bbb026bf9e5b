//! The text of the generated module.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::interface::Interface;
use super::layouts::Layouts;
use super::names::{Scope, camel_case, snake_case};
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

/// `compiled` has an element for each shader of `build`.
pub fn text(build: &Build, compiled: &[Compiled]) -> Result<String> {
    let mut recipes = build.shaders.iter();
    let has_spirv = recipes.any(|recipe| recipe.targets.list().contains(&Target::Spirv));
    let mut out = prelude(has_spirv);
    for (recipe, compiled) in build.shaders.iter().zip(compiled) {
        Module::new(recipe, compiled, has_spirv)?
            .write(&build.derives, &mut out)
            .expect("a string takes any text");
    }
    Ok(out)
}

/// The text is included among the user's own items, so it takes only the names that it needs.
fn prelude(has_spirv: bool) -> String {
    let (fields, items) = if has_spirv {
        (
            include_str!("spirv_fields.rs.in"),
            include_str!("spirv_items.rs.in"),
        )
    } else {
        ("", "")
    };
    include_str!("prelude.rs.in").replace("{spirv_fields}", fields) + items
}

/// The module of one shader.
struct Module<'a> {
    recipe: &'a Recipe,
    /// Whether any shader of the build has SPIR-V, so that all have the fields for it.
    has_spirv: bool,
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
    dxil: Option<&'a str>,
    spirv: Option<&'a str>,
    /// An index into [`Module::interfaces`].
    interface: usize,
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
    fn new(recipe: &'a Recipe, compiled: &'a Compiled, has_spirv: bool) -> Result<Self> {
        let mut module = Self {
            recipe,
            has_spirv,
            shaders: Vec::new(),
            permutations: BTreeMap::new(),
            interfaces: Vec::new(),
            layouts: Layouts::default(),
        };
        let mut shader_indices = HashMap::new();
        let mut interface_indices = HashMap::new();
        for (&number, permutation) in &compiled.permutations {
            let [dxil, spirv] = [&permutation.dxil, &permutation.spirv].map(Option::as_ref);
            let identity = [dxil, spirv].map(|code| code.map(|code| code.reflection.as_ptr()));
            let next = module.interfaces.len();
            let interface = *interface_indices.entry(identity).or_insert(next);
            if interface == next {
                module.add_interface(dxil, spirv).map_err(|cause| {
                    error(format!("{}: {}", recipe.describe(number), cause.message))
                })?;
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
            module.permutations.insert(number, index);
        }
        Ok(module)
    }

    fn add_interface(&mut self, dxil: Option<&Code>, spirv: Option<&Code>) -> Result {
        let read = |code: Option<&Code>| match code {
            Some(code) => {
                serde_json::from_slice(&code.reflection).map_err(|cause| error(cause.to_string()))
            }
            None => Ok(Reflection::default()),
        };
        let interface = Interface::new(read(dxil)?, read(spirv)?, &mut self.layouts)?;
        self.interfaces.push(interface);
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
            interface.write_dxil(index, &names, out)?;
            if self.has_spirv {
                interface.write_spirv(index, &names, out)?;
            }
        }
        self.write_shaders(out)?;
        writeln!(out, "}}")
    }

    fn write_shaders(&self, out: &mut String) -> fmt::Result {
        let count = self.shaders.len();
        writeln!(out, "\n    static SHADERS: [super::Shader; {count}] = [")?;
        let bytes = |blob: Option<&str>| match blob {
            Some(blob) => format!("&super::Aligned(*include_bytes!({blob:?})).0"),
            None => "&super::Aligned([]).0".to_owned(),
        };
        for &Shader {
            dxil,
            spirv,
            interface,
        } in &self.shaders
        {
            write!(
                out,
                "        super::Shader {{ dxil: {}, threads: {:?}, bindings: BINDINGS_{interface}",
                bytes(dxil),
                self.interfaces[interface].threads,
            )?;
            if self.has_spirv {
                write!(
                    out,
                    ", spirv: {}, descriptors: DESCRIPTORS_{interface}, \
                     push_constants: PUSH_CONSTANTS_{interface}",
                    bytes(spirv),
                )?;
            }
            writeln!(out, " }},")?;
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
