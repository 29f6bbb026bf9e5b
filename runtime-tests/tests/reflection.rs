//! The reflection that is read from containers, against Microsoft's library and against sources.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use conform::{Dxc, Route};
use serde_json::Value;
use shaderc_rs::reflection::Reflection;
use shaderc_rs::{Compiler, Job};

const LISTS: [&str; 2] = [
    "../shaders/stages/jobs.jsonl",
    "../shaders/reflection/jobs.jsonl",
];
const LAYOUTS: &str = "../shaders/reflection/layouts.hlsl";

fn library() -> PathBuf {
    let name = libloading::library_filename("dxcompiler");
    std::env::current_exe().unwrap().with_file_name(name)
}

/// Has both libraries reflect the containers of `list`, and gives the summary.
fn compare_libraries(list: &str, flags: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_shaderc-conform"))
        .args(["reflection", list, "--library"])
        .arg(library())
        .args(flags)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
fn the_library_reflects_dxcs_containers_as_dxc_does() {
    for list in LISTS {
        let summary = compare_libraries(list, &["--compiler", "DXC"]);
        assert!(summary.contains(" 0 jobs gave none"), "{summary}");
    }
}

#[test]
fn the_library_reflects_our_containers_as_dxc_does() {
    for list in LISTS {
        compare_libraries(list, &[]);
    }
}

#[test]
fn the_library_reflects_stripped_containers_as_dxc_does() {
    compare_libraries(LISTS[0], &["--compiler", "DXC", "--flag=-Qstrip_reflect"]);
}

/// As JSON, less what only a source tells.
fn recorded(reflection: &Reflection) -> Value {
    fn forget(value: &mut Value) {
        match value {
            Value::Object(object) => {
                if let Some(Value::String(semantic)) = object.get_mut("semantic") {
                    semantic.make_ascii_uppercase();
                }
                if object.get("type").is_some_and(|ty| ty["name"] == "Base") {
                    object.remove("name");
                }
                for member in object.values_mut() {
                    forget(member);
                }
            }
            Value::Array(items) => {
                for item in items {
                    forget(item);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
        }
    }
    let mut value = serde_json::to_value(reflection).unwrap();
    forget(&mut value);
    value
}

#[test]
fn a_container_gives_the_layouts_of_its_source() {
    for flags in ["-T ps_6_6", "-T ps_6_6 -enable-16bit-types", "-T lib_6_6"] {
        let job = Job::new(LAYOUTS, flags.split(' ')).unwrap();
        let shader = Compiler::new().compile(&job).unwrap();
        let read = Reflection::from_container(&shader.container).unwrap();
        let declared = recorded(shader.reflection());
        let read = recorded(&read);
        assert_eq!(read["profile"], declared["profile"]);
        for list in ["entry_points", "bindings"] {
            let declared = declared[list].as_array().unwrap();
            assert_eq!(read[list].as_array().unwrap().len(), declared.len());
            for (index, item) in declared.iter().enumerate() {
                assert_eq!(&read[list][index], item, "{flags}");
            }
        }
    }
}

#[test]
fn dxcs_container_gives_the_layouts_of_our_compilation() {
    let flags = ["-T", "ps_6_6"];
    let job = conform::Job {
        file: LAYOUTS.into(),
        flags: flags.map(String::from).into(),
    };
    let container = Dxc::load().unwrap().compile(&job).unwrap().unwrap();
    let read = recorded(&Reflection::from_container(&container).unwrap());
    let shader = Compiler::new().compile(&Job::new(LAYOUTS, flags).unwrap());
    let declared = recorded(shader.unwrap().reflection());
    for binding in declared["bindings"].as_array().unwrap() {
        let mut all = read["bindings"].as_array().unwrap().iter();
        let namesake = all.find(|other| other["name"] == binding["name"]);
        assert_eq!(namesake, Some(binding));
    }
}

#[test]
fn stripping_takes_layouts_from_the_container_but_not_from_the_compilation() {
    let compile = |flags: &str| {
        let job = Job::new(LAYOUTS, flags.split(' ')).unwrap();
        Compiler::new().compile(&job).unwrap()
    };
    let whole = compile("-T ps_6_6");
    let stripped = compile("-T ps_6_6 -Qstrip_reflect");
    assert_eq!(stripped.reflection(), whole.reflection());

    let read = Reflection::from_container(&stripped.container).unwrap();
    let scene = whole.reflection().binding("Scene").unwrap();
    let mut bindings = read.bindings.iter();
    let found = bindings.find(|binding| binding.space == Some(2)).unwrap();
    assert_eq!((found.register, found.size), (Some(1), scene.size));
    assert_eq!((found.name.as_str(), &found.contents), ("", &None));
}

#[test]
fn a_pdb_file_has_the_reflection_of_its_container() {
    let job = Job::new(LAYOUTS, ["-T", "ps_6_6", "-Zi"]).unwrap();
    let shader = Compiler::new().compile(&job).unwrap();
    let (_name, pdb) = shader.debug_file.unwrap();
    assert_eq!(
        Reflection::from_container(&pdb).unwrap(),
        Reflection::from_container(&shader.container).unwrap()
    );
}

#[test]
fn a_struct_that_is_named_like_a_resource_keeps_its_members() {
    const SOURCE: &str = "struct BufferView { float2 size; }; ConstantBuffer<BufferView> view;
        float main() : SV_Target { return view.size.y; }";
    let files = HashMap::from([("a.hlsl".into(), SOURCE)]);
    let job = Job::new("a.hlsl", ["-T", "ps_6_0"]).unwrap();
    let shader = Compiler::with_files(files).compile(&job).unwrap();
    let answers = conform::reflect(&library(), Route::Utilities, &shader.container).unwrap();
    let mut lines = answers.interface.iter();
    assert!(lines.any(|line| line.starts_with("type of view.size: Ok")));
}

#[test]
fn damaged_containers_give_errors_and_no_panics() {
    let job = Job::new(LAYOUTS, ["-T", "lib_6_6"]).unwrap();
    let container = Compiler::new().compile(&job).unwrap().container;
    let error = Reflection::from_container(&container[..container.len() / 2]).unwrap_err();
    assert!(error.to_string().contains("not a whole"), "{error}");

    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..1000 {
        let mut damaged = container.clone();
        damaged[random.usize(..container.len())] ^= 1 << random.u8(..8);
        refused += usize::from(Reflection::from_container(&damaged).is_err());
    }
    assert!(refused > 100, "only {refused} were refused");
}
