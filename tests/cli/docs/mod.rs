//! Holds the manual to what it says. `docs/internals/manual.md` explains the fences.

mod page;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use midend::diagnostic::Warning;

use self::page::{Page, Reader};
use crate::{Folder, PROGRAM};

const FOR_USERS: &[&str] = &[".", "docs"];
const ALL: &[&str] = &[".", "docs", "docs/internals"];

fn copy_tree(from: &Path, folder: &Folder) {
    for path in from.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            copy_tree(&path, folder)
        } else {
            folder.write(path.to_str().unwrap(), std::fs::read(&path).unwrap())
        }
    }
}

fn search_path(first: &Path) -> String {
    format!("{}:{}", first.display(), std::env::var("PATH").unwrap())
}

#[test]
fn the_quick_commands_work() {
    let variables = [
        ("PATH", search_path(Path::new(PROGRAM).parent().unwrap())),
        ("CHECKOUT", env!("CARGO_MANIFEST_DIR").into()),
    ];
    let mut count = 0;
    for page in Page::all_in(ALL) {
        let folder = Folder(tempfile::tempdir().unwrap());
        for name in ["examples", "shaders", "tests/opt"] {
            copy_tree(Path::new(name), &folder);
        }
        let mut reader = Reader {
            folder: folder.path(""),
            variables: &variables,
            elsewhere: None,
        };
        count += reader.follow(&page);
    }
    assert!(count > 0);
}

/// Stands in for cargo, and builds without optimisation in one folder whatever it is asked.
const QUICK_CARGO: &str = r#"#!/bin/sh
case "$*" in
install*) exec "$CARGO" "$@" --debug --force ;;
package*) exec "$CARGO" "$@" --target-dir target ;;
"build --release") "$CARGO" build && mkdir -p target && ln -s "$CARGO_TARGET_DIR/debug" target/release ;;
*) exec "$CARGO" "$@" ;;
esac
"#;

/// Installs the last commit outside the checkout, and runs the commands that need that or a referee.
#[test]
#[ignore = "builds the workspace several times; .ci/manual runs it"]
fn the_slow_commands_work() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    let cargo = root.join("bin/cargo");
    std::fs::create_dir_all(root.join("bin")).unwrap();
    std::fs::write(&cargo, QUICK_CARGO).unwrap();
    std::fs::set_permissions(cargo, PermissionsExt::from_mode(0o755)).unwrap();
    // Commits that are made while this runs do not reach a copy.
    let origin = Folder(tempfile::tempdir().unwrap());
    let checkout = env!("CARGO_MANIFEST_DIR");
    origin.run_program("git", &format!("clone --bare '{checkout}' ."));
    let url = format!("file://{}", origin.0.path().display());
    let variables = [
        ("PATH", search_path(&root.join("bin"))),
        ("CARGO_INSTALL_ROOT", root.display().to_string()),
        ("CARGO_INCREMENTAL", "0".into()),
        ("CARGO_PROFILE_DEV_DEBUG", "false".into()),
        ("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", "0".into()),
        ("URL", url.clone()),
    ];

    let only = std::env::var("SHADERC_PAGES").unwrap_or_default();
    let mut pages = Page::all_in(FOR_USERS);
    pages.retain(|page| page.blocks().any(|block| block.language() == "console"));
    pages.retain(|page| {
        only.split(',')
            .any(|name| page.path.to_str().unwrap().contains(name))
    });
    // The other pages use the programs that this one installs.
    pages.sort_by_key(|page| !page.path.ends_with("install.md"));
    assert!(!pages.is_empty());
    for page in pages {
        println!("{}", page.path.display());
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.run_program("git", &format!("clone --depth 1 '{url}' shaderc-rs"));
        let mut reader = Reader {
            folder: folder.path("shaderc-rs"),
            variables: &variables,
            elsewhere: Some(folder.0.path()),
        };
        reader.follow(&page);
    }
}

#[test]
fn every_rust_example_is_run() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let doctests = std::fs::read_to_string("src/lib.rs").unwrap();
    for page in Page::all_in(FOR_USERS) {
        let name = page.path.display();
        for block in page.blocks() {
            if let Some(path) = block.get("from") {
                let file = std::fs::read_to_string(path).expect(path);
                let agrees = match block.get("title") {
                    Some(_) => file == block.text,
                    None => unindented(&file).contains(&unindented(block.text)),
                };
                assert!(
                    agrees,
                    "{name} has this, and {path} does not:\n{}",
                    block.text
                );
            } else if block.language().starts_with("rust") {
                let is_doctest = doctests.contains(&format!("include_str!(\"../{name}\")"));
                let is_run = is_doctest && block.language() == "rust";
                assert!(
                    is_run,
                    "nothing runs this example of {name}:\n{}",
                    block.text
                );
            }
        }
    }
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let words: String = heading.trim().chars().filter(is_kept).collect();
    words.to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    let pages = Page::all_in(ALL);
    let mut anchors = BTreeMap::new();
    for page in &pages {
        let headings = page.prose().filter(|line| line.starts_with('#'));
        let found = headings.map(|line| anchor(line.trim_start_matches('#')));
        anchors.insert(
            page.path.canonicalize().unwrap(),
            BTreeSet::from_iter(found),
        );
    }
    let mut broken = Vec::new();
    for page in &pages {
        let starts = page.prose().flat_map(|line| line.split("](").skip(1));
        let links = starts.filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = match file {
                "" => page.path.clone(),
                file => page.path.parent().unwrap().join(file),
            };
            let has_anchor = |path| anchor.is_empty() || anchors[&path].contains(anchor);
            if !path.canonicalize().is_ok_and(has_anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_page_on_warnings_agrees_with_their_table() {
    let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
    for info in Warning::ALL.iter().map(|warning| warning.info()) {
        let level = match (info.is_error_by_default, info.is_promoted_by_wx) {
            (true, _) => "Error",
            (false, true) => "Warning",
            (false, false) => "Advice",
        };
        wanted.entry(info.name).or_default().insert(level);
    }
    let page = std::fs::read_to_string("docs/warnings.md").unwrap();
    let (_, lists) = page.split_once("\n## The preprocessor").unwrap();
    let mut listed = BTreeMap::<_, BTreeSet<_>>::new();
    for row in lists.lines().filter_map(|line| line.strip_prefix("| `")) {
        let cells = Vec::from_iter(row.split(" | "));
        let name = cells[0].trim_end_matches('`');
        listed.entry(name).or_default().insert(cells[1]);
    }
    assert_eq!(listed, wanted);
}
