//! A page of the manual, and a reader who follows it from top to bottom.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

/// A fenced block.
pub struct Block<'a> {
    /// What follows the opening fence.
    fence: &'a str,
    pub text: &'a str,
}

impl Block<'_> {
    pub fn language(&self) -> &str {
        self.fence.split(' ').next().unwrap()
    }

    pub fn is(&self, tag: &str) -> bool {
        self.fence.split(' ').skip(1).any(|word| word == tag)
    }

    /// The value of `key=` in the fence.
    pub fn get(&self, key: &str) -> Option<&str> {
        let mut pairs = self
            .fence
            .split(' ')
            .filter_map(|word| word.split_once('='));
        pairs.find_map(|(name, value)| (name == key).then_some(value))
    }

    fn script(&self) -> String {
        let lines = self.text.lines();
        let commands = lines.map(|line| line.strip_prefix("$ ").unwrap_or(line));
        // That is what runs this test.
        Vec::from_iter(commands.filter(|&line| line != "./test.sh")).join("\n")
    }
}

impl Page {
    /// The Markdown files in `folders`, in order.
    pub fn all_in(folders: &[&str]) -> Vec<Self> {
        let mut pages = Vec::new();
        for folder in folders {
            let entries = Path::new(folder).read_dir().unwrap();
            let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
            paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
            paths.sort();
            pages.extend(paths.into_iter().map(|path| Self {
                text: std::fs::read_to_string(&path).unwrap(),
                path,
            }));
        }
        pages
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.text.split("```").skip(1).step_by(2).map(|block| {
            let (fence, text) = block.split_once('\n').unwrap();
            Block { fence, text }
        })
    }

    /// The lines outside its blocks.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2).flat_map(str::lines)
    }
}

pub struct Reader<'a> {
    /// Where the reader is. `cd` changes it for later blocks too.
    pub folder: PathBuf,
    /// Set for each command.
    pub variables: &'a [(&'a str, String)],
    /// Where a reader is who runs `console` blocks and starts `elsewhere`.
    pub elsewhere: Option<&'a Path>,
}

impl Reader<'_> {
    /// Gives the number of blocks that were run.
    pub fn follow(&mut self, page: &Page) -> usize {
        let mut printed: Option<String> = None;
        let mut count = 0;
        for block in page.blocks() {
            if let Some(name) = block.get("title") {
                let path = self.folder.join(name);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::write(path, block.text).unwrap();
            }
            match (block.language(), self.elsewhere) {
                _ if block.is("output") => {
                    if let Some(printed) = &printed {
                        check_output(page, &block, printed);
                    }
                }
                ("console", None) => printed = None,
                ("console" | "sh", elsewhere) => {
                    if let Some(folder) = elsewhere.filter(|_| block.is("elsewhere")) {
                        self.folder = folder.to_owned();
                    }
                    printed = Some(self.run(page, &block));
                    count += 1;
                }
                _ => {}
            }
        }
        count
    }

    /// Gives what the block prints on both streams.
    fn run(&mut self, page: &Page, block: &Block) -> String {
        let script = format!("exec 3>&2 2>&1\n{}\npwd >&3", block.script());
        let output = Command::new("sh")
            .args(["-ec", &script])
            .current_dir(&self.folder)
            .envs(self.variables.iter().cloned())
            // Cargo has set this for the test, and a user would not have it.
            .env_remove("SHADERC_RS_VERIFY")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        let status = if block.is("fails") { 1 } else { 0 };
        let (page, commands) = (page.path.display(), block.text);
        assert_eq!(
            output.status.code(),
            Some(status),
            "{page}:\n{commands}\n{printed}"
        );
        if output.status.success() {
            self.folder = String::from_utf8(output.stderr).unwrap().trim_end().into();
        }
        printed
    }
}

/// The lines of `block` must have been printed, in their order.
fn check_output(page: &Page, block: &Block, printed: &str) {
    let mut lines = printed.lines();
    for wanted in block.text.lines() {
        let is_printed = lines.any(|line| line.trim_end() == wanted);
        assert!(
            is_printed,
            "{}:\n{wanted}\nis not in:\n{printed}",
            page.path.display()
        );
    }
}
