//! What a debugger learns of variables, as DXC's disassembler reads it from our debug module.

use std::collections::{BTreeMap, BTreeSet};

use conform::Dxc;
use shaderc_rs::{Compiler, Job};

const FILE: &str = "tests/variables.hlsl";

fn flags(level: &str) -> [&str; 5] {
    ["-T", "cs_6_0", "-Zi", "-Qembed_debug", level]
}

fn our_listing(level: &str) -> String {
    let job = Job::new(FILE, flags(level)).unwrap();
    let container = Compiler::new().compile(&job).unwrap().container;
    let dxc = Dxc::load().unwrap();
    dxc.validate(&container).unwrap();
    dxc.disassemble(&container).unwrap()
}

/// The text in `line` from the end of `start` up to any of `ends`.
fn between<'a>(line: &'a str, start: &str, ends: &[char]) -> Option<&'a str> {
    line.split_once(start)?.1.split(ends).next()
}

/// The text of each metadata node, by its `!N`.
fn nodes(listing: &str) -> BTreeMap<&str, &str> {
    let lines = listing.lines().filter(|line| line.starts_with('!'));
    lines.filter_map(|line| line.split_once(" = ")).collect()
}

/// The operands of a call, without their types.
fn operands(call: &str) -> Vec<&str> {
    let list = between(call, "(", &[')']).unwrap().split(", ");
    list.map(|typed| typed.rsplit(' ').next().unwrap())
        .collect()
}

/// The value that a debugger shows for each variable and bit, where every path agrees on one.
type Shown<'a> = BTreeMap<(&'a str, u32), &'a str>;

/// Calls `visit` with each instruction, and with what is shown when it runs.
fn step_through<'a>(listing: &'a str, mut visit: impl FnMut(&'a str, &Shown<'a>)) {
    let nodes = nodes(listing);
    let run = |shown: &mut Shown<'a>, line: &'a str| {
        if line.contains("@llvm.dbg.value") {
            let [value, _, variable, piece] = operands(line)[..] else {
                panic!("{line}")
            };
            let name = between(nodes[variable], "name: \"", &['"']).unwrap();
            let bit = between(nodes[piece], "piece, ", &[',']).unwrap_or("0");
            shown.insert((name, bit.parse().unwrap()), value);
        }
    };
    let body = listing.split_once("@main() {\n").unwrap().1;
    let blocks = body.split_once("\n}").unwrap().0.split("\n; <label>:");
    let blocks: Vec<_> = blocks
        .map(|block| (block.split(' ').next().unwrap(), block))
        .collect();

    let mut at_start = BTreeMap::from([(blocks[0].0, Shown::new())]);
    loop {
        let before = at_start.clone();
        for &(label, block) in &blocks {
            let mut shown = at_start[label].clone();
            for line in block.lines() {
                run(&mut shown, line);
            }
            for rest in block.split("label %").skip(1) {
                let next = rest.split([',', ' ', '\n']).next().unwrap();
                let known = at_start.entry(next).or_insert_with(|| shown.clone());
                known.retain(|scalar, value| shown.get(scalar) == Some(value));
            }
        }
        if at_start == before {
            break;
        }
    }
    for (label, block) in blocks {
        let mut shown = at_start[label].clone();
        for line in block.lines() {
            visit(line, &shown);
            run(&mut shown, line);
        }
    }
}

/// Checks each store against its comment. Gives how many were known, and how many there were.
fn check_values(level: &str) -> (usize, usize) {
    let source = std::fs::read_to_string(FILE).unwrap();
    let source: Vec<_> = source.lines().collect();
    let listing = our_listing(level);
    let (mut known, mut all) = (0, 0);
    step_through(&listing, |instruction, shown| {
        if !instruction.contains("@dx.op.bufferStore") {
            return;
        }
        let operands = operands(instruction);
        let Some(index) = (operands[2].parse::<usize>().unwrap() / 1024).checked_sub(1) else {
            return;
        };
        let line = source[index];
        let (name, bit) = line.split_once("// ").unwrap().1.split_once(' ').unwrap();
        all += 1;
        match shown.get(&(name, bit.parse().unwrap())) {
            None | Some(&"undef") => println!("{level}: unknown at {line}"),
            Some(&value) => {
                assert_eq!(value, operands[4], "{level}: {line}\n{listing}");
                known += 1;
            }
        }
    });
    (known, all)
}

#[test]
fn without_optimisation_every_value_is_known_and_right() {
    assert_eq!(check_values("-Od"), (28, 28));
}

#[test]
fn optimised_values_are_right_where_they_are_known() {
    let (known, all) = check_values("-O3");
    assert!(known > all / 2, "{known} of {all}");
}

/// A type by its names, sizes and offsets, without its qualifiers.
fn spell_type(nodes: &BTreeMap<&str, &str>, id: &str) -> String {
    let node = nodes[id];
    let field = |name| between(node, name, &[',', ')']);
    let mut text = between(node, "name: \"", &['"']).unwrap_or("").to_owned();
    for name in [" size: ", " offset: ", "(count: "] {
        text.extend(field(name).map(|number| format!("{name}{number}")));
    }
    text.extend(field("baseType: ").map(|base| spell_type(nodes, base)));
    if let Some(list) = field("elements: ") {
        for element in between(nodes[list], "{", &['}']).unwrap().split(", ") {
            text += &format!(" [{}]", spell_type(nodes, element));
        }
    }
    text
}

fn variables(listing: &str) -> BTreeSet<String> {
    let nodes = nodes(listing);
    let is_variable =
        |node: &&&str| node.starts_with("!DILocalVariable") || node.contains("variable: ");
    let spell = |node: &&str| {
        let field = |name| between(node, name, &[',', ')']).unwrap();
        let ty = spell_type(&nodes, field("type: "));
        format!("{} at {}: {ty}", field("name: "), field("line: "))
    };
    nodes.values().filter(is_variable).map(spell).collect()
}

#[test]
fn names_lines_and_types_are_dxcs() {
    let dxc = Dxc::load().unwrap();
    let job = conform::Job {
        file: FILE.into(),
        flags: flags("-Od").map(str::to_owned).into(),
    };
    let theirs = dxc
        .disassemble(&dxc.compile(&job).unwrap().unwrap())
        .unwrap();
    assert_eq!(variables(&our_listing("-Od")), variables(&theirs));
}

#[test]
fn a_call_has_a_frame() {
    let listing = our_listing("-Od");
    let nodes = nodes(&listing);
    let node_at = |text, field| nodes[between(text, field, &[',', ')', ' ']).unwrap()];

    let doubling = listing
        .lines()
        .find(|line| line.contains("; line:17 col:2"))
        .unwrap();
    let location = node_at(doubling, "!dbg ");
    assert!(node_at(location, "scope: ").contains("name: \"twice\""));
    let call = node_at(location, "inlinedAt: ");
    assert!(call.contains("line: 66,"), "{call}");
}

#[test]
fn an_array_that_holds_some_members_says_how_they_repeat() {
    let layouts = |level| {
        let listing = our_listing(level);
        let nodes = nodes(&listing);
        let ids = listing
            .lines()
            .filter_map(|line| between(line, "!dx.dbg.varlayout ", &[' ']));
        ids.map(|id| nodes[id].to_owned()).collect::<Vec<_>>()
    };
    // The members start at these bits, in 3 lights of 192 bits.
    assert_eq!(
        layouts("-Od"),
        [0, 32, 160].map(|bit| format!("!{{i32 {bit}, i32 192, i32 3}}"))
    );
    // The optimiser keeps only the `y` of each range, and of each span.
    assert_eq!(
        layouts("-O3"),
        [
            "!{i32 64, i32 192, i32 3, i32 64, i32 2}",
            "!{i32 32, i32 64, i32 3}"
        ]
    );
}

#[test]
fn without_optimisation_unused_values_are_kept_unless_they_need_more() {
    let job = Job::new(
        "tests/unused.hlsl",
        ["-T", "ps_6_0", "-Od", "-Zi", "-Qembed_debug"],
    );
    let shader = Compiler::new().compile(&job.unwrap()).unwrap();
    let dxc = Dxc::load().unwrap();
    dxc.validate(&shader.container).unwrap();
    let listing = dxc.disassemble(&shader.container).unwrap();

    let mut at_end = BTreeSet::new();
    step_through(&listing, |instruction, shown| {
        if instruction.contains("ret void") {
            let known = shown.iter().filter(|(_, value)| **value != "undef");
            at_end.extend(known.map(|((name, _), _)| *name));
        }
    });
    let kept = [
        "chosen", "colour", "count", "nearby", "scaled", "sum", "total", "uv",
    ];
    assert_eq!(Vec::from_iter(at_end), kept, "{listing}");
    assert!(!listing.contains("additional functionality") && !listing.contains("; unbound"));

    let source = std::fs::read_to_string("tests/unused.hlsl").unwrap();
    let statements = source
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.starts_with("  "));
    for (line, number) in statements {
        let place = format!("; line:{number} ");
        let mut code = listing.lines().filter(|line| !line.contains("@llvm.dbg"));
        assert!(code.any(|code| code.contains(&place)), "no stop at{line}");
    }
}

#[test]
fn dxcs_reader_of_pdb_files_finds_the_same_in_ours() {
    let dxc = Dxc::load().unwrap();
    let flags = [&flags("-Od")[..], &["-E", "main", "-D", "UNUSED=1"]].concat();
    let job = conform::Job {
        file: FILE.into(),
        flags: flags.iter().map(|&flag| flag.into()).collect(),
    };
    let theirs = dxc
        .describe_pdb(&dxc.compile(&job).unwrap().unwrap())
        .unwrap();
    let ours = Compiler::new()
        .compile(&Job::new(FILE, flags).unwrap())
        .unwrap();
    assert!(theirs.iter().any(|answer| answer.contains("uint twice(")));
    assert_eq!(dxc.describe_pdb(&ours.container).unwrap(), theirs);
    assert_eq!(
        dxc.describe_pdb(&ours.debug_file.unwrap().1).unwrap(),
        theirs
    );
}

#[test]
fn llvm_verifies_the_debug_module_and_finds_each_variable() {
    let job = Job::new(FILE, flags("-Od")).unwrap();
    let container = Compiler::new().compile(&job).unwrap().container;
    let part = testcase::Container(&container).part("ILDB").unwrap();
    let start = part.windows(4).position(|magic| magic == b"BC\xc0\xde");
    let bitcode = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&bitcode, &part[start.unwrap()..]).unwrap();

    // Today's LLVM refuses DXIL's data layout, and drops debug information that it finds wrong.
    let mut opt = std::process::Command::new("opt-22");
    let output = opt
        .args(["-S", "-data-layout=e"])
        .arg(bitcode.path())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    let [new, old] = [
        String::from_utf8(output.stdout).unwrap(),
        our_listing("-Od"),
    ];
    assert_eq!(
        new.matches("!DILocalVariable(").count(),
        old.matches("!DILocalVariable(").count(),
        "{errors}"
    );
    assert_eq!(
        new.matches("#dbg_").count(),
        old.matches("call void @llvm.dbg.").count()
    );
}
