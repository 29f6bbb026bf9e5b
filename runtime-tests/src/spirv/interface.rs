//! What an application must know of a module, as SPIRV-Cross reflects it.

use super::run_on;
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::Command;

const PROGRAM: &str = "spirv-cross";

/// Fails unless SPIRV-Cross is installed.
pub fn check_reflector() -> Result<()> {
    let output = Command::new(PROGRAM).arg("--revision").output();
    output.with_context(|| format!("cannot run {PROGRAM}: install SPIRV-Cross"))?;
    Ok(())
}

/// Each list is sorted, and free of the module's ids.
#[derive(Default)]
pub struct Interface {
    /// The kind, name, set, binding, type and length of each resource, and the specialization
    /// constants.
    pub descriptors: Vec<String>,
    /// The name, type, offset and strides of all that each buffer holds.
    pub layouts: Vec<String>,
    /// The name, type and location of each input and output.
    pub locations: Vec<String>,
}

type Fields = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct Reflection {
    #[serde(default)]
    types: BTreeMap<String, Struct>,
    /// Such as `ubos` and `inputs`.
    #[serde(flatten)]
    lists: BTreeMap<String, Vec<Fields>>,
}

#[derive(Deserialize)]
struct Struct {
    name: String,
    #[serde(default)]
    members: Vec<Fields>,
}

impl Interface {
    pub fn of(module: &[u8]) -> Result<Self> {
        let mut command = Command::new(PROGRAM);
        command.args(["--reflect", "json"]);
        let json = run_on(command, module).context("SPIRV-Cross cannot reflect the module")?;
        let reflection: Reflection = serde_json::from_slice(&json)?;
        let mut interface = Self::default();
        for (kind, variables) in &reflection.lists {
            let lines = match kind.as_str() {
                "entryPoints" | "inputs" | "outputs" => &mut interface.locations,
                _ => &mut interface.descriptors,
            };
            for variable in variables {
                lines.push(format!("{kind} {}", reflection.describe(variable)));
                reflection.add_members(kind, variable, &mut interface.layouts);
            }
        }
        interface.descriptors.sort();
        interface.layouts.sort();
        interface.locations.sort();
        Ok(interface)
    }
}

fn name(fields: &Fields) -> &str {
    let name = fields.get("name").and_then(Value::as_str);
    name.unwrap_or_default()
}

impl Reflection {
    fn struct_of(&self, fields: &Fields) -> Option<&Struct> {
        self.types.get(fields.get("type")?.as_str()?)
    }

    /// A variable or a member, with the name of its struct in place of the id.
    fn describe(&self, fields: &Fields) -> String {
        let mut line = name(fields).to_owned();
        for (key, value) in fields {
            match (key.as_str(), self.struct_of(fields)) {
                ("name" | "variable_id", _) => {}
                // A struct without a name goes by its id.
                ("type", Some(declared)) if *value == declared.name => {}
                ("type", Some(declared)) => line += &format!(" type={}", declared.name),
                _ => line += &format!(" {key}={value}"),
            }
        }
        line
    }

    /// Adds a line for each member of `owner`, and for theirs in turn.
    fn add_members(&self, path: &str, owner: &Fields, lines: &mut Vec<String>) {
        let Some(declared) = self.struct_of(owner) else {
            return;
        };
        let path = format!("{path}/{}", name(owner));
        for member in &declared.members {
            lines.push(format!("{path}/{}", self.describe(member)));
            self.add_members(&path, member, lines);
        }
    }
}
