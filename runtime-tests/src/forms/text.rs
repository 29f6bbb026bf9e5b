//! The instructions, globals, attributes and metadata of a listing, without the names and numbers
//! that a shader chooses.

use super::Forms;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// What a shader chooses, and what stands for it in a form. Each applies to the result of those
/// before it.
const CHOICES: &[(&str, &str)] = &[
    (r#"!"[^"]*""#, "string"),
    (r#"@("[^"]*"|[\w.$-]+)"#, "@global"),
    (r"%dx\.types\.", "dx.types."),
    (r#"%("[^"]*"|[\w.$-]+)"#, "%"),
    (r"![0-9]+", "node"),
    (
        r"(constant|global|^)( ?\[\d+ x \w+\]) (\[.*\]|zeroinitializer)",
        "$1$2 elements",
    ),
    (r"\balign \d+", "align"),
    (
        r"\b(true|false)\b|-?\b(0x[0-9A-H]+|\d[\d.]*(e[-+]\d+)?)\b",
        "N",
    ),
    (r"addrspace\(N\)", "addrspace(3)"),
];

/// Within an instruction of LLVM's own, no reader can tell a constant from a value, or care how
/// long a list is.
const OPERANDS: &[(&str, &str)] = &[
    (r"\bN\b", "%"),
    (r"(\[ %, % \],? ?)+", ""),
    (r"(\[ undef, % \],? ?)+", "undef"),
    (r"(, i32 %){2,}", ", indices"),
    (CONSTANT_POINTER, "%"),
];

/// A global, or an address in one. That an instruction takes one is a form by itself.
const CONSTANT_POINTER: &str = r"getelementptr inbounds \([^@]*@global[^)]*\)|@global";

struct Rules(Vec<(Regex, &'static str)>);

impl Rules {
    fn new(rules: &[(&str, &'static str)]) -> Self {
        Self(
            rules
                .iter()
                .map(|&(pattern, stand_in)| (Regex::new(pattern).expect("it is tested"), stand_in))
                .collect(),
        )
    }

    fn apply(&self, text: &str) -> String {
        let replace = |text: String, (pattern, stand_in): &(Regex, &str)| {
            pattern.replace_all(&text, *stand_in).into()
        };
        self.0.iter().fold(text.to_owned(), replace)
    }
}

static GENERAL: LazyLock<Rules> = LazyLock::new(|| Rules::new(CHOICES));
static INSTRUCTION: LazyLock<Rules> = LazyLock::new(|| Rules::new(OPERANDS));

pub fn forms(listing: &str) -> Forms {
    let definitions: HashMap<&str, &str> = listing
        .lines()
        .filter_map(|line| line.split_once(" = "))
        .collect();
    let mut forms = Forms::new();
    for line in listing.lines() {
        if let Some(instruction) = line
            .strip_prefix("  ")
            .filter(|text| !text.starts_with([' ', ']', ';']))
        {
            add_instruction(instruction, &mut forms);
        } else if line.starts_with("declare ") || line.starts_with("define ") {
            forms.insert(function(line, &definitions));
        } else if let Some((name, definition)) = line.split_once(" = ") {
            if name.starts_with('@') {
                forms.insert(format!("global {}", GENERAL.apply(definition)));
            } else if name.starts_with("%dx.types.") {
                forms.insert(format!("type {line}"));
            } else if name
                .strip_prefix('!')
                .is_some_and(|name| name.starts_with(char::is_alphabetic))
            {
                add_node(
                    name,
                    definition,
                    &definitions,
                    &mut HashSet::new(),
                    &mut forms,
                );
            }
        }
    }
    forms
}

/// The items of a list, at the commas that are outside any brackets and quotes.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut is_quoted = false;
    let is_separator = |character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    };
    list.split(is_separator).map(str::trim).collect()
}

/// The name of the operation that `text` declares or calls, with its overload unless that is a
/// struct.
fn operation(text: &str) -> Option<&str> {
    let name = text
        .split_once('@')?
        .1
        .trim_start_matches('"')
        .strip_prefix("dx.op.")?
        .split_once('(')?
        .0;
    Some(
        name.split_once(".struct.")
            .or(name.split_once(".class."))
            .map_or(name, |(class, _)| class),
    )
}

fn function(line: &str, definitions: &HashMap<&str, &str>) -> String {
    let group = line
        .rsplit_once(" #")
        .map(|(_, number)| format!("attributes #{}", number.trim_end_matches([' ', '{'])));
    let attributes = group
        .and_then(|group| definitions.get(&*group))
        .unwrap_or(&"no attributes");
    let start: Vec<_> = line
        .split(' ')
        .take_while(|word| ["declare", "define", "internal"].contains(word))
        .collect();
    format!(
        "{} {} with {attributes}",
        start.join(" "),
        operation(line).unwrap_or("a function")
    )
}

fn add_instruction(line: &str, forms: &mut Forms) {
    let code = line
        .split_once("  ; ")
        .or(line.split_once(" ; "))
        .map_or(line, |(code, _)| code)
        .trim_end();
    let code = code
        .split_once(" = ")
        .filter(|_| code.starts_with('%'))
        .map_or(code, |(_, rest)| rest);
    let mut pieces = code.split(", !");
    let code = pieces.next().unwrap_or_default();
    let subject = if let Some(name) = operation(code) {
        let list = code.split_once(name).map_or("", |(_, rest)| rest);
        let list = list
            .split_once('(')
            .and_then(|(_, rest)| rest.rsplit_once(')'))
            .map_or("", |(list, _)| list);
        let arguments = items(list);
        let opcode = arguments[0].trim_start_matches("i32 ");
        for (position, argument) in arguments.iter().enumerate().skip(1) {
            let state = if argument.ends_with(" undef") {
                "undef"
            } else {
                "given"
            };
            forms.insert(format!(
                "operation {opcode} with operand {position} {state}"
            ));
        }
        forms.insert(format!("call of {name}"));
        format!("a call of {}", name.split('.').next().unwrap_or(name))
    } else if code.starts_with("call ") {
        "a call of a function".to_owned()
    } else {
        let general = GENERAL.apply(code);
        let opcode = code.split(' ').next().unwrap_or(code);
        forms.insert(INSTRUCTION.apply(&general).trim_end().to_owned());
        if general.contains("@global") {
            let pointer = if general.contains("getelementptr inbounds (") {
                "a constant address"
            } else {
                "a global"
            };
            forms.insert(format!("{opcode} of {pointer}"));
        }
        opcode.to_owned()
    };
    let kinds = pieces
        .filter_map(|attachment| attachment.split(' ').next())
        .filter(|&kind| kind != "dbg");
    forms.extend(kinds.map(|kind| format!("!{kind} on {subject}")));
}

/// Adds each two neighbours among the operands of a node and of those below it, which covers lists
/// of tagged values.
fn add_node<'a>(
    root: &str,
    node: &'a str,
    definitions: &HashMap<&str, &'a str>,
    seen: &mut HashSet<&'a str>,
    forms: &mut Forms,
) {
    let node = node.trim_start_matches("distinct ");
    let Some(list) = node
        .strip_prefix("!{")
        .and_then(|rest| rest.strip_suffix('}'))
    else {
        forms.insert(format!(
            "{root} has {}",
            node.split('(').next().unwrap_or(node)
        ));
        return;
    };
    let operands = items(list);
    let kind = |operand: &&str| match GENERAL.apply(operand) {
        kind if kind.contains("@global") => "global".to_owned(),
        kind if kind.ends_with(" undef") => "undef".to_owned(),
        kind => kind,
    };
    let kinds: Vec<String> = ["start".to_owned()]
        .into_iter()
        .chain(operands.iter().map(kind))
        .collect();
    forms.extend(
        kinds
            .array_windows()
            .map(|[first, second]| format!("{root} has {second} after {first}")),
    );
    for operand in operands {
        if let Some(inner) = definitions.get(operand)
            && seen.insert(operand)
        {
            add_node(root, inner, definitions, seen, forms);
        }
    }
}
