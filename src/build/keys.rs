//! The types that choose a permutation: an enum for each axis, and `Key`.

use std::fmt::{self, Write};

use super::Recipe;
use super::names::{Scope, camel_case, snake_case};

const DERIVE: &str = "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]";
/// The types that an axis's enum can be tried from.
const INTEGERS: [&str; 5] = ["i32", "u32", "i64", "u64", "usize"];

pub struct Key<'a>(Vec<KeyField<'a>>);

struct KeyField<'a> {
    macro_name: &'a str,
    name: String,
    ty: String,
    variants: Vec<(String, i64)>,
}

fn numbered(value: i64) -> String {
    let prefix = if value < 0 { "Minus" } else { "V" };
    format!("{prefix}{}", value.unsigned_abs())
}

impl<'a> Key<'a> {
    /// Takes the names of its types from the module's `scope`.
    pub fn new(recipe: &'a Recipe, scope: &mut Scope) -> Self {
        scope.claim("Key".into());
        let mut field_scope = Scope::default();
        let mut fields = Vec::new();
        for axis in &recipe.axes.0 {
            let given = recipe.value_names.get(&axis.name);
            let mut variant_scope = Scope::default();
            let variants = axis.values.iter().enumerate().map(|(index, &value)| {
                let name = given.map_or_else(|| numbered(value), |names| camel_case(&names[index]));
                (variant_scope.claim(name), value)
            });
            fields.push(KeyField {
                macro_name: &axis.name,
                name: field_scope.claim(snake_case(&axis.name)),
                ty: scope.claim(camel_case(&axis.name)),
                variants: variants.collect(),
            });
        }
        Self(fields)
    }

    pub fn write_types(&self, out: &mut String) -> fmt::Result {
        for field in &self.0 {
            field.write_enum(out)?;
            field.write_conversions(out)?;
        }
        write!(out, "    {DERIVE}\n    pub struct Key {{")?;
        for KeyField { name, ty, .. } in &self.0 {
            write!(out, " pub {name}: {ty},")?;
        }
        writeln!(out, " }}\n")
    }

    /// The expression for the key with these values.
    pub fn text(&self, values: &[i64]) -> String {
        let mut text = "Key {".to_owned();
        for (field, value) in self.0.iter().zip(values) {
            let variant = field.variants.iter().find(|(_, known)| known == value);
            let (variant, _) = variant.expect("the value is one of the axis's");
            text += &format!(" {}: {}::{variant},", field.name, field.ty);
        }
        text + " }"
    }
}

impl KeyField<'_> {
    fn write_enum(&self, out: &mut String) -> fmt::Result {
        let ty = &self.ty;
        write!(
            out,
            "    #[repr(i64)]\n    {DERIVE}\n    pub enum {ty} {{ #[default]"
        )?;
        for (variant, value) in &self.variants {
            write!(out, " {variant} = {value},")?;
        }
        writeln!(out, " }}\n")
    }

    fn write_conversions(&self, out: &mut String) -> fmt::Result {
        let ty = &self.ty;
        let mut values = Vec::from_iter(self.variants.iter().map(|&(_, value)| value));
        values.sort_unstable();
        let listed = Vec::from_iter(values.iter().map(i64::to_string)).join(", ");
        let refusal = format!("{} must be one of {listed}", self.macro_name);
        let mut arms = String::new();
        for (variant, value) in &self.variants {
            write!(
                arms,
                "{value} => ::core::result::Result::Ok({ty}::{variant}), "
            )?;
        }
        for integer in INTEGERS {
            writeln!(
                out,
                "    impl ::core::convert::TryFrom<{integer}> for {ty} {{
        type Error = &'static str;
        fn try_from(value: {integer}) -> ::core::result::Result<Self, &'static str> {{
            match value as i128 {{ {arms}_ => ::core::result::Result::Err({refusal:?}) }}
        }}
    }}"
            )?;
        }
        writeln!(
            out,
            "    impl ::core::convert::From<{ty}> for i64 {{
        fn from(value: {ty}) -> i64 {{ value as i64 }}
    }}"
        )?;
        if values == [0, 1] {
            let variant = |wanted| self.variants.iter().find(|&&(_, value)| value == wanted);
            let [off, on] = [0, 1].map(|value| &variant(value).expect("it has both").0);
            writeln!(
                out,
                "    impl ::core::convert::From<bool> for {ty} {{
        fn from(is_on: bool) -> Self {{ if is_on {{ {ty}::{on} }} else {{ {ty}::{off} }} }}
    }}"
            )?;
        }
        writeln!(out)
    }
}
