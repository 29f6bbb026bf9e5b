//! Compares what each call becomes with what DXC makes of it.
//!
//! Both containers go through DXC's disassembler. Every name in an instruction with an effect is
//! replaced by its definition, down to constants and the loads of arguments. So the ops, their
//! operands and the way from their results to the stores must all be the same, but the order of
//! pure instructions need not.

use crate::shader::{Arguments, MARK, Shader};
use crate::table::{Batch, Judge};
use crate::{assert_none, batches_for, scratch_folder};
use anyhow::{Result, ensure};
use conform::{Dxc, Job};
use std::collections::{HashMap, HashSet};

/// The functions that a listing declares to write nothing.
fn pure_functions(listing: &str) -> HashSet<&str> {
    let is_pure = |line: &&str| line.contains("readnone") || line.contains("readonly");
    let groups = listing
        .lines()
        .filter_map(|line| line.strip_prefix("attributes "))
        .filter(is_pure);
    let groups: Vec<_> = groups.filter_map(|line| line.split(' ').next()).collect();
    let declarations = listing.lines().filter(|line| line.starts_with("declare "));
    declarations
        .filter(|line| groups.iter().any(|group| line.ends_with(group)))
        .filter_map(callee)
        .collect()
}

fn callee(instruction: &str) -> Option<&str> {
    instruction.split_once('@')?.1.split('(').next()
}

/// The names of the parameters on a `define` line. Without names, they go by their positions.
fn parameters(line: &str) -> impl Iterator<Item = &str> {
    line.split([',', ')'])
        .filter_map(|parameter| Some(parameter.rsplit_once(" %")?.1))
}

/// An instruction without its comment, metadata, attributes and alignment.
fn essence(instruction: &str) -> &str {
    let end = [" ;", ", !", " #", ", align "]
        .iter()
        .filter_map(|start| instruction.find(start))
        .min();
    instruction[..end.unwrap_or(instruction.len())].trim()
}

/// `annotateHandle` may promise an alignment, which DXC does only for structs.
fn without_alignment_hint(instruction: &str) -> String {
    const PROPERTIES: &str = "%dx.types.ResourceProperties { i32 ";
    const ALIGNMENT_BITS: i32 = 0xF00;
    let Some((start, rest)) = instruction.split_once(PROPERTIES) else {
        return instruction.to_owned();
    };
    let (word, end) = rest.split_once(',').expect("there are two words");
    format!(
        "{start}{{ i32 {},{end}",
        word.parse::<i32>().unwrap() & !ALIGNMENT_BITS
    )
}

/// DXC mangles the names of a library's resources.
fn demangled(instruction: &str) -> String {
    let Some((start, mangled)) = instruction.split_once("@\"\\01?") else {
        return instruction.to_owned();
    };
    let (name, rest) = mangled.split_once('@').expect("a type follows the name");
    let (_, end) = rest.split_once('"').expect("the quote is closed");
    format!("{start}@{name}{end}")
}

/// What an instruction does, without the details in which two right compilers may differ.
fn meaning(instruction: &str, definitions: &HashMap<&str, String>) -> String {
    let instruction = demangled(&without_alignment_hint(instruction))
        .replace(" nonnull", "")
        .replace(" nuw", "");
    match instruction.split(' ').collect::<Vec<_>>()[..] {
        [
            op @ ("add" | "and" | "or" | "fadd"),
            ref ty @ ..,
            left,
            right,
        ] => {
            let mut operands =
                [left.trim_end_matches(','), right].map(|name| expand(name, definitions));
            operands.sort();
            format!("{op} {} {}", ty.join(" "), operands.join(", "))
        }
        _ => expand(&instruction, definitions),
    }
}

/// `text` with the definition in place of each name that has one.
fn expand(text: &str, definitions: &HashMap<&str, String>) -> String {
    let mut pieces = text.split('%');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find([' ', ',', ')', '*']).unwrap_or(piece.len()));
        expanded += &match definitions.get(name) {
            Some(definition) => format!("{definition}{rest}"),
            None => format!("%{piece}"),
        };
    }
    expanded
}

/// The effects that follow each mark, in order.
fn effects(listing: &str) -> Vec<Vec<String>> {
    let pure = pure_functions(listing);
    let mut definitions = HashMap::new();
    let mut calls: Vec<Vec<String>> = Vec::new();
    for line in listing.lines() {
        if line.starts_with("define ") {
            definitions = parameters(line)
                .zip(0..)
                .map(|(name, at)| (name, format!("%{at}")))
                .collect();
        }
        let Some(line) = line.strip_prefix("  ").map(essence) else {
            continue;
        };
        let definition = line
            .strip_prefix('%')
            .and_then(|line| line.split_once(" = "));
        let instruction = definition.map_or(line, |(_, instruction)| instruction);
        let has_effect = match instruction.split(' ').next() {
            Some("call") => callee(instruction).is_none_or(|callee| !pure.contains(callee)),
            Some("store" | "atomicrmw" | "cmpxchg") => true,
            _ => false,
        };
        let expanded = meaning(instruction, &definitions);
        if instruction.contains(&format!("i32 {MARK},")) {
            calls.push(Vec::new());
        } else if has_effect && let Some(effects) = calls.last_mut() {
            effects.push(expanded.clone());
        }
        if let Some((name, _)) = definition {
            definitions.insert(name, format!("({expanded})"));
        }
    }
    calls
}

fn compile(job: &Job) -> Result<Vec<u8>> {
    Ok(shaderc_rs::Compiler::new()
        .compile(&shaderc_rs::Job::new(&job.file, &job.flags)?)?
        .container)
}

/// Two long effects, around the first place where they differ.
fn contrast(ours: Option<&String>, theirs: Option<&String>) -> String {
    const CONTEXT: usize = 100;
    let [ours, theirs] = [ours, theirs].map(|effect| effect.map_or("nothing", String::as_str));
    let shared = ours
        .chars()
        .zip(theirs.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let excerpt = |text: &str| -> String {
        text.chars()
            .skip(shared.saturating_sub(CONTEXT))
            .take(2 * CONTEXT)
            .collect()
    };
    format!("  ours: {}\n  DXC:  {}", excerpt(ours), excerpt(theirs))
}

/// An account of each call of `batch` whose effects differ between two listings.
fn differences(batch: &Batch, ours: &str, theirs: &str) -> Result<Vec<String>> {
    let ours = effects(ours);
    let theirs = effects(theirs);
    ensure!(
        theirs.len() >= batch.calls.len() && ours.len() == theirs.len(),
        "the marks were not all kept"
    );
    let mut differences = Vec::new();
    for (call, (ours, theirs)) in batch.calls.iter().zip(ours.iter().zip(&theirs)) {
        let call = batch.describe(call);
        ensure!(!theirs.is_empty(), "{call}\nhas no effect to compare");
        if let Some(at) =
            (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))
        {
            differences.push(format!(
                "{call}\n{}",
                contrast(ours.get(at), theirs.get(at))
            ));
        }
    }
    Ok(differences)
}

fn compare(batch: &Batch, job: &Job, dxc: &Dxc) -> Result<Vec<String>> {
    let theirs = dxc.disassemble(&dxc.compile(&job.with(&["-disable-lifetime-markers"]))??)?;
    let mut failures = Vec::new();
    for level in ["-Od", "-O3"] {
        let container = compile(&job.with(&[level]))?;
        dxc.validate(&container)?;
        let differences = differences(batch, &dxc.disassemble(&container)?, &theirs)?;
        failures.extend(
            differences
                .into_iter()
                .map(|difference| format!("{level}: {difference}")),
        );
    }
    Ok(failures)
}

#[test]
fn ops_and_operands_are_dxcs() {
    let folder = scratch_folder("ops");
    let dxc = Dxc::load().unwrap();
    let mut failures = Vec::new();
    for batch in batches_for(Judge::Ops) {
        let job = Shader::new(&batch, Arguments::Marked).write_source(&folder);
        failures.extend(
            compare(&batch, &job, &dxc).unwrap_or_else(|error| vec![format!("{job}: {error:#}")]),
        );
    }
    assert_none(&failures);
}

#[test]
fn a_swapped_operand_or_component_is_seen() {
    let folder = scratch_folder("swapped");
    let dxc = Dxc::load().unwrap();
    let batch = |call: &str| {
        let table =
            format!("shader compute ops\nfloat a = float{{}}, b = float{{}}; {call} => float2{{}}");
        crate::table::parse("example", &table).remove(0)
    };
    let listing = |call: &str| {
        let job = Shader::new(&batch(call), Arguments::Marked).write_source(&folder);
        dxc.disassemble(&compile(&job).unwrap()).unwrap()
    };
    let original = "mad(float2(a, b), a, b)";
    let count = |call| {
        differences(&batch(call), &listing(call), &listing(original))
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            original,
            "mad(float2(a, b), b, a)",
            "mad(float2(a, b), a, b).yx"
        ]
        .map(count),
        [0, 1, 1]
    );
}

#[test]
fn what_dxil_lacks_is_refused_by_both() {
    let folder = scratch_folder("refusals");
    let dxc = Dxc::load().unwrap();
    for batch in batches_for(Judge::Refusal) {
        for call in &batch.calls {
            let alone = Batch {
                calls: vec![call.clone()],
                ..batch.clone()
            };
            let job = Shader::new(&alone, Arguments::Loaded).write_source(&folder);
            let described = batch.describe(call);
            assert!(
                dxc.compile(&job).unwrap().is_err(),
                "DXC accepts {described}"
            );
            let error = compile(&job).map(drop).expect_err(&described).to_string();
            assert!(
                error.contains(&format!("{}:{}:", batch.table, call.line)),
                "{described}\n{error}"
            );
        }
    }
}
