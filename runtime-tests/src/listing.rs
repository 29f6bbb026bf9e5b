//! Reads DXC's disassembly, so that containers from any compiler are described by the same outside
//! reader.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// What a shader's code takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Its instructions, but for unconditional branches and `extractvalue`, which cost nothing.
    pub operations: usize,
    /// The memory of each thread: locals, and statics that are written. Padding does not count.
    pub scratch_bytes: usize,
    pub group_shared_bytes: usize,
}

/// A row of a signature's first table.
#[derive(Clone, Debug)]
pub struct Element<'a> {
    pub name: &'a str,
    pub index: u32,
    pub columns: u32,
    /// `NONE` for a plain semantic.
    pub system_value: &'a str,
    pub format: &'a str,
}

/// A row of a signature's second table.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub first_index: u32,
    pub interpolation: String,
}

/// A row of the table of bindings.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource<'a> {
    pub name: &'a str,
    pub class: &'a str,
    pub format: &'a str,
    pub dimension: &'a str,
    pub space: u32,
    pub register: u32,
    /// `None` if unbounded.
    pub count: Option<u32>,
}

pub struct Listing(String);

impl Listing {
    pub fn new(text: &str) -> Self {
        // DXC lets these words run into the one before.
        let mut text = text.to_owned();
        for word in ["unorm_", "snorm_", "unbounded"] {
            text = text.replace(word, &format!(" {word}"));
        }
        Self(text)
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    fn header(&self) -> impl Iterator<Item = &str> {
        self.0
            .lines()
            .take_while(|line| !line.starts_with("target "))
            .filter_map(|line| line.strip_prefix(';'))
    }

    /// The rows of each table whose title ends in `title` and whose last column is `last_column`.
    fn rows(&self, title: &str, last_column: &str) -> Vec<&str> {
        let lines: Vec<_> = self.header().collect();
        let is_start = |&at: &usize| {
            lines[at].ends_with(title)
                && lines
                    .get(at + 2)
                    .is_some_and(|head| head.ends_with(last_column))
        };
        let is_row = |line: &&&str| {
            !line.trim().is_empty() && !line.contains(": ") && **line != " no parameters"
        };
        (0..lines.len())
            .filter(is_start)
            .flat_map(|at| lines.iter().skip(at + 4).take_while(is_row))
            .copied()
            .collect()
    }

    /// A row for each register of each element, less the column of what the code uses.
    pub fn signature_rows(&self, title: &str) -> Vec<&str> {
        let rows = self.rows(title, "Used").into_iter();
        rows.map(|row| {
            row.get(..row.len().saturating_sub("   xyzw".len()))
                .unwrap_or(row)
        })
        .collect()
    }

    pub fn signature(&self, title: &str) -> Vec<Element<'_>> {
        let element = |row| match str::split_whitespace(row).collect::<Vec<_>>()[..] {
            [name, index, mask, _, system_value, format] => {
                let columns = if mask == "N/A" { 1 } else { mask.len() as u32 };
                Some(Element {
                    name,
                    index: index.parse().ok()?,
                    columns,
                    system_value,
                    format,
                })
            }
            _ => None,
        };
        self.signature_rows(title)
            .into_iter()
            .filter_map(element)
            .collect()
    }

    /// The elements of a signature, in the order of declaration.
    pub fn declarations(&self, title: &str) -> Vec<Declaration<'_>> {
        let declaration = |row| {
            let mut words = str::split_whitespace(row);
            let name = words.next()?;
            let first_index = words.next()?.parse().ok()?;
            let modes: Vec<_> = words.filter(|word| word.parse::<u32>().is_err()).collect();
            Some(Declaration {
                name,
                first_index,
                interpolation: modes.join(" "),
            })
        };
        self.rows(title, "DynIdx")
            .into_iter()
            .filter_map(declaration)
            .collect()
    }

    pub fn resources(&self) -> Vec<Resource<'_>> {
        let resource = |row| {
            let words: Vec<_> = str::split_whitespace(row).collect();
            let (name, &[class, format, dimension, _, binding, count]) =
                words.split_last_chunk()?;
            let (register, space) = binding
                .trim_start_matches(char::is_alphabetic)
                .split_once(",space")
                .unwrap_or((binding, "0"));
            let register = register
                .trim_start_matches(char::is_alphabetic)
                .parse()
                .unwrap_or(u32::MAX);
            let name = name.first().copied().unwrap_or_default();
            Some(Resource {
                name,
                class,
                format,
                dimension,
                space: space.parse().ok()?,
                register,
                count: count.parse().ok(),
            })
        };
        self.rows("Resource Bindings:", "Count")
            .into_iter()
            .filter_map(resource)
            .collect()
    }

    /// The lines that say which inputs each output depends on, and which outputs depend on the
    /// view.
    pub fn dependence(&self) -> impl Iterator<Item = &str> {
        self.header().filter(|line| {
            line.contains(" depends on inputs") || line.contains("dependent on ViewId")
        })
    }

    /// The lines that describe the contents of the buffer called `name`.
    pub fn definition(&self, name: &str) -> Vec<&str> {
        let is_title = |line: &str| {
            let titles = [" cbuffer ", " tbuffer ", " Resource bind info for "];
            titles.iter().any(|title| {
                line.strip_prefix(title)
                    .is_some_and(|rest| rest.split('[').next() == Some(name))
            })
        };
        let lines = self
            .header()
            .skip_while(|line| !is_title(line))
            .take_while(|&line| line != " }");
        lines
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect()
    }

    /// What the code of all functions takes.
    pub fn cost(&self) -> Cost {
        let structs: Structs = self
            .0
            .lines()
            .filter_map(|line| line.split_once(" = type "))
            .collect();
        let mut cost = Cost::default();
        for line in self.0.lines() {
            cost.operations += usize::from(is_operation(line));
            let bytes_after = |words| {
                line.split_once(words)
                    .map(|(_, ty)| size_of_type(ty, &structs).0)
            };
            if let Some(bytes) = bytes_after("addrspace(3) global ") {
                cost.group_shared_bytes += bytes;
            } else if let Some(bytes) = bytes_after("= alloca ") {
                cost.scratch_bytes += bytes;
            } else if line.starts_with('@') && line.contains("= internal ") {
                cost.scratch_bytes += bytes_after(" global ").unwrap_or(0);
            }
        }
        cost
    }
}

fn is_operation(line: &str) -> bool {
    // The cases of a switch are indented further.
    line.strip_prefix("  ").is_some_and(|text| {
        !text.is_empty()
            && !text.starts_with([' ', ']', ';'])
            && !text.starts_with("br label")
            && !text.starts_with("call void @llvm.")
            && !text.contains("= extractvalue")
    })
}

/// The body of each named struct.
type Structs<'a> = HashMap<&'a str, &'a str>;

/// The bytes of the LLVM type that `text` starts with, and the text after it.
fn size_of_type<'a>(text: &'a str, structs: &Structs) -> (usize, &'a str) {
    if let Some(mut fields) = text.strip_prefix('{') {
        let mut total = 0;
        while let Some(field) = fields.trim_start_matches(',').strip_prefix(' ')
            && !field.starts_with('}')
        {
            let (size, rest) = size_of_type(field, structs);
            total += size;
            fields = rest;
        }
        return (total, fields.split_once('}').map_or("", |(_, rest)| rest));
    }
    if let Some((len, element)) = text
        .strip_prefix(['[', '<'])
        .and_then(|text| text.split_once(" x "))
    {
        let (size, rest) = size_of_type(element, structs);
        return (size * len.parse().unwrap_or(0), rest.get(1..).unwrap_or(""));
    }
    let end = match text.strip_prefix("%\"") {
        Some(quoted) => quoted.find('"').map(|at| at + "%\"\"".len()),
        None => text.find([' ', ',', ']', '>']),
    };
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    let size = match name {
        "i1" | "i8" => 1,
        "i16" | "half" => 2,
        "i32" | "float" => 4,
        "i64" | "double" => 8,
        _ => structs
            .get(name)
            .map_or(0, |body| size_of_type(body, structs).0),
    };
    (size, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cost_counts_operations_and_memory() {
        let listing = Listing::new(
            r#"%"struct.Pair<a, b>" = type { <3 x float>, [2 x double] }
%struct.Outer = type { i16, %"struct.Pair<a, b>" }
@shared = external addrspace(3) global [4 x [2 x i32]], align 4
@payload = addrspace(3) global %struct.Outer undef
@table = internal unnamed_addr constant [9 x float] zeroinitializer
@counter = internal unnamed_addr global i32 0
define void @main() {
  %1 = alloca [3 x half], align 2
  %2 = alloca %"struct.Pair<a, b>"
  %3 = extractvalue %dx.types.ResRet.i32 %0, 0
  br label %4
  ret void
}"#,
        );
        let expected = Cost {
            operations: 3,
            scratch_bytes: 4 + 6 + 28,
            group_shared_bytes: 32 + 30,
        };
        assert_eq!(listing.cost(), expected);
    }
}
