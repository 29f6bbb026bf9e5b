//! Paths, letter case and open files, as Windows has them.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;

use crate::{Folder, HEADER, SHADER, as_saved, assert_has};

const JOB: &str = "a.hlsl -T cs_6_0 -I inc";

/// What an open file lets others do.
const SHARE_READ: u32 = 1;
const SHARE_WRITE: u32 = 2;
const SHARE_DELETE: u32 = 4;

/// The folder's path, from its drive on.
fn root(folder: &Folder) -> String {
    folder.0.path().display().to_string()
}

#[test]
fn every_form_of_a_path_gives_the_same_container() {
    let folder = Folder::new();
    folder.run(&format!("{JOB} -Fo plain"));
    let root = root(&folder);
    let (drive, from_root) = root.split_at(2);
    let starts = [
        r".\".to_owned(),
        r"inc\..\".to_owned(),
        drive.to_owned(),
        format!(r"{root}\"),
        format!(r"{}\", root.to_uppercase()),
        format!("{}/", root.replace('\\', "/")),
        format!(r"{from_root}\"),
        format!("{}/", from_root.replace('\\', "/")),
        format!(r"\\?\{root}\"),
    ];
    for (index, start) in starts.iter().enumerate() {
        folder.run(&format!(
            r"'{start}a.hlsl' /T cs_6_0 /I '{start}inc' /Fo '{start}apart{index}\a'"
        ));
        folder.run(&format!(
            r"/Tcs_6_0 '/I{start}inc\' '/Fo{start}joined{index}\a' '{start}a.hlsl'"
        ));
        for output in [format!("apart{index}/a"), format!("joined{index}/a")] {
            assert_eq!(folder.bytes(&output), folder.bytes("plain"), "{start}");
        }
    }
}

#[test]
fn names_may_be_long_and_in_any_script() {
    let folder = Folder::new();
    let deep = ["тень 影"; 40].join(r"\");
    folder.write(&format!(r"{deep}\value.h"), HEADER);
    folder.run(&format!(
        r"a.hlsl -T cs_6_0 -I '{deep}' -Fc '{deep}\new\é.txt'"
    ));
    assert_has(&folder.text(&format!(r"{deep}\new\é.txt")), "i32 1234");
}

#[test]
fn a_header_is_one_file_in_any_case_and_with_either_slash() {
    let folder = Folder::new();
    folder.write("inc/once.h", "#pragma once\nstatic const int once = 7;");
    let includes = format!(
        "#include \"inc\\once.h\"\n#include \"INC/Once.H\"\n#include \"{}\\inc\\once.h\"\n",
        root(&folder)
    );
    folder.write("a.hlsl", includes + SHADER);
    // A folder of the header's name does not end the search.
    folder.write("first/value.h/empty", "");
    assert_has(
        &folder.run("A.HLSL -T cs_6_0 -I first -I INC -DVALUE=once"),
        "i32 7,",
    );
}

#[test]
fn a_response_file_takes_paths_as_they_are() {
    let folder = Folder::new();
    let root = root(&folder);
    let line = format!(
        r#""{root}\a.hlsl" /T cs_6_0 /I "{root}\inc\\" /Zi /Fd out\pdb\ /Fo "out\a b.dxil""#
    );
    for saved in as_saved(&line) {
        folder.write("sub/flags.rsp", saved);
        folder.run(&format!(r"'@{root}\SUB\flags.rsp'"));
        assert!(folder.bytes("out/a b.dxil").starts_with(b"DXBC"));
        assert_eq!(folder.path("out/pdb").read_dir().unwrap().count(), 1);
        std::fs::remove_dir_all(folder.path("out")).unwrap();
    }
}

#[test]
fn a_rule_has_forward_slashes_and_keeps_its_drive() {
    let folder = Folder::new();
    let root = root(&folder);
    let spelt = root.replace('\\', "/").replace(' ', "\\ ");
    for start in ["", r"\\?\"] {
        let rule = folder.run(&format!(
            r"a.hlsl -T cs_6_0 -I '{start}{root}\inc' -Fo 'out\a' -M"
        ));
        assert_eq!(rule, format!("out/a: a.hlsl \\\n  {spelt}/inc/value.h\n"));
    }
}

#[test]
fn no_spelling_hides_that_an_output_is_an_input() {
    let folder = Folder::new();
    let root = root(&folder);
    let absolute = [
        format!(r"{}\a.hlsl", root.to_lowercase()),
        format!(r"\\?\{root}\A.hlsl"),
    ];
    let relative = [
        "A.HLSL",
        r"INC\Value.h",
        r"new\..\A.hlsl",
        "a.hlsl.",
        "a.hlsl ",
    ];
    for name in relative
        .into_iter()
        .chain(absolute.iter().map(String::as_str))
    {
        assert_has(
            &folder.fail(&format!("{JOB} -Fo '{name}'")),
            "is a source of this shader",
        );
    }
    assert_eq!(
        [folder.text("a.hlsl"), folder.text("inc/value.h")],
        [SHADER, HEADER]
    );
    for name in ["NEW/OUT", r"new\out.", &format!(r"{root}\new\Out")] {
        assert_has(
            &folder.fail(&format!("{JOB} -Fo new/out -Fc '{name}'")),
            "is named for two outputs",
        );
    }
}

#[test]
fn the_null_device_takes_any_outputs() {
    let folder = Folder::new();
    folder.run(&format!("{JOB} -Fo NUL -Fc nul -Fe NUL"));
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}

/// Fails to write `second`, after `first` could have been.
#[track_caller]
fn assert_both_are_spared(folder: &Folder) {
    for flags in ["-Fo first -Fc second", "-Fc first -Fo second"] {
        assert_has(
            &folder.fail(&format!("{JOB} {flags}")),
            "cannot write 'second'",
        );
        assert_eq!([folder.bytes("first"), folder.bytes("second")], [b"old"; 2]);
        assert_eq!(folder.path("").read_dir().unwrap().count(), 4);
    }
}

fn folder_with_outputs() -> Folder {
    let folder = Folder::new();
    folder.write("first", "old");
    folder.write("second", "old");
    folder
}

#[test]
fn a_read_only_output_leaves_all_as_they_were() {
    let folder = folder_with_outputs();
    let writable = folder.path("second").metadata().unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    std::fs::set_permissions(folder.path("second"), read_only).unwrap();
    assert_both_are_spared(&folder);
    std::fs::set_permissions(folder.path("second"), writable).unwrap();
}

#[test]
fn an_open_output_is_written_if_its_reader_allows() {
    let folder = folder_with_outputs();
    let open = |sharing| {
        File::options()
            .read(true)
            .share_mode(sharing)
            .open(folder.path("second"))
            .unwrap()
    };
    let reader = open(SHARE_READ);
    assert_both_are_spared(&folder);
    drop(reader);
    for sharing in [
        SHARE_READ | SHARE_WRITE,
        SHARE_READ | SHARE_WRITE | SHARE_DELETE,
    ] {
        folder.write("second", "old");
        let _reader = open(sharing);
        folder.run(&format!("{JOB} -Fc second"));
        assert_has(&folder.text("second"), "i32 1234");
    }
}

#[test]
fn a_file_system_of_the_users_gets_forward_slashes() {
    struct Exact;
    impl shaderc_rs::FileSystem for Exact {
        fn read(&self, path: &std::path::Path) -> std::io::Result<Vec<u8>> {
            match path.to_str() {
                Some("src/a.hlsl") => Ok(SHADER.into()),
                Some("inc/value.h") => Ok(HEADER.into()),
                _ => Err(std::io::ErrorKind::NotFound.into()),
            }
        }
    }
    let job = shaderc_rs::Job::new(r"src\a.hlsl", ["-Tcs_6_0", "-Iinc"]).unwrap();
    shaderc_rs::Compiler::with_files(Exact)
        .compile(&job)
        .unwrap();
}
