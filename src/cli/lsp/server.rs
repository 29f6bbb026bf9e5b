//! The open documents, and the job that each is read in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use frontend::hlsl::editor::Place;
use ls_types::{Location, TextDocumentPositionParams, Uri};
use midend::source::SourceFile;
use serde_json::Value;

use super::positions;
use super::project::{Context, MANIFEST, Project};
use crate::Job;
use crate::cli::overlay::UnsavedTexts;
use crate::failure::{self, error};
use crate::files::{Disk, Storage};

/// The index of the project for the files that have no manifest. All others have one.
const LOOSE_FILES: usize = 0;

pub struct Server {
    /// By their canonical paths.
    pub documents: BTreeMap<PathBuf, Document>,
    pub unsaved: UnsavedTexts,
    projects: Vec<Project>,
    /// Has the flags for the files that have no manifest.
    plain: Job,
}

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub source: Arc<SourceFile>,
    pub due: Due,
    /// With the index of its project. Finding it may take a look at every shader, so it is kept.
    context: Option<(usize, Context)>,
}

/// What a document's diagnostics are waiting for, the most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    /// The checker, as the document has been edited.
    Check,
    /// All of the compiler, once the user pauses.
    Compilation,
    Nothing,
}

/// A document with all that it takes to answer for it.
pub struct Subject<'a> {
    pub server: &'a Server,
    pub project: &'a Project,
    pub context: &'a Context,
    pub path: &'a Path,
    pub document: &'a Document,
}

fn path_of(uri: &Uri) -> Option<PathBuf> {
    if uri.scheme().as_str() != "file" {
        return None;
    }
    Some(Disk.canonical(&uri.to_file_path()?))
}

impl Server {
    pub fn new(flags: Vec<String>) -> failure::Result<Self> {
        let flags = ["-T".into(), "lib_6_8".into()].into_iter().chain(flags);
        let plain = Job::new("any.hlsl", flags).map_err(|cause| error(cause.to_string()))?;
        let unsaved = UnsavedTexts::default();
        Ok(Self {
            documents: BTreeMap::new(),
            projects: vec![Project::new(PathBuf::new(), unsaved.clone())],
            unsaved,
            plain,
        })
    }

    /// Takes in the manifest of the folder that the editor has opened. Its shaders may include
    /// files from outside that folder.
    pub fn adopt_root(&mut self, parameters: &Value) {
        let uri = parameters["rootUri"]
            .as_str()
            .and_then(|uri| uri.parse().ok());
        if let Some(root) = uri.as_ref().and_then(path_of) {
            self.project_for(&root);
        }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let Some(path) = path_of(&uri) else { return };
        // The compiler drops a byte order mark, but the editor counts it as a character.
        let text = text
            .strip_prefix('\u{FEFF}')
            .map_or_else(|| text.clone(), |rest| format!(" {rest}"));
        let source = SourceFile::new("", text);
        self.unsaved.set(&path, Some(source.text.as_bytes().into()));
        self.doubt_all();
        let earlier = self.documents.remove(&path);
        if earlier.is_none() {
            self.forget_contexts();
        }
        let document = Document {
            uri,
            version,
            source,
            due: Due::Check,
            context: earlier.and_then(|document| document.context),
        };
        self.documents.insert(path, document);
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(path) = path_of(uri) {
            self.unsaved.set(&path, None);
            self.documents.remove(&path);
            self.forget_contexts();
        }
    }

    /// A shader may have come to include a file that none did before.
    pub fn forget_guesses(&mut self) {
        for document in self.documents.values_mut() {
            document.context.take_if(|(_, context)| context.is_guess);
        }
        self.doubt_all();
    }

    fn forget_contexts(&mut self) {
        for document in self.documents.values_mut() {
            document.context = None;
        }
        self.doubt_all();
    }

    fn doubt_all(&mut self) {
        for document in self.documents.values_mut() {
            document.due = document.due.min(Due::Compilation);
        }
    }

    /// The document at `uri`, and the offset of a position in it.
    pub fn at(&mut self, at: &TextDocumentPositionParams) -> Option<(Subject<'_>, usize)> {
        let subject = self.subject_at(&at.text_document.uri)?;
        let offset = positions::offset(&subject.document.source, at.position);
        Some((subject, offset))
    }

    pub fn subject_at(&mut self, uri: &Uri) -> Option<Subject<'_>> {
        self.subject(&path_of(uri)?)
    }

    /// The document at `path`, with all files read afresh.
    pub fn subject(&mut self, path: &Path) -> Option<Subject<'_>> {
        let nearest = self.project_for(path);
        for index in LOOSE_FILES + 1..self.projects.len() {
            if self.projects[index].refresh() {
                self.forget_contexts();
            }
        }
        self.projects[LOOSE_FILES].compiler.invalidate_all();
        let known = self.documents.get_mut(path)?.context.take();
        let still_good = known.and_then(|(index, context)| {
            let context = self.projects[index].context_in(&context.job, path, context.is_guess)?;
            Some((index, context))
        });
        let found = still_good.or_else(|| self.find_context(path, nearest));
        self.documents.get_mut(path)?.context = found;

        let (path, document) = self.documents.get_key_value(path)?;
        let (index, context) = document.context.as_ref()?;
        Some(Subject {
            server: self,
            project: &self.projects[*index],
            context,
            path,
            document,
        })
    }

    /// The index of the project whose manifest is nearest above `path`.
    fn project_for(&mut self, path: &Path) -> usize {
        let has_manifest = |folder: &&Path| folder.join(MANIFEST).is_file();
        let Some(folder) = path.ancestors().find(has_manifest) else {
            return LOOSE_FILES;
        };
        let mut known = self.projects.iter().map(|project| &project.folder);
        known.position(|known| known == folder).unwrap_or_else(|| {
            let project = Project::new(folder.to_owned(), self.unsaved.clone());
            self.projects.push(project);
            self.projects.len() - 1
        })
    }

    /// A job of a manifest, or else another open document that includes it, or else itself.
    fn find_context(&self, path: &Path, nearest: usize) -> Option<(usize, Context)> {
        let open: Vec<_> = self
            .documents
            .keys()
            .map(PathBuf::as_path)
            .filter(|&other| other != path)
            .collect();
        let others = (0..self.projects.len()).filter(|&index| index != nearest);
        for index in std::iter::once(nearest).chain(others) {
            if let Some(context) = self.projects[index].context_of(path, &open) {
                return Some((index, context));
            }
        }
        let project = &self.projects[nearest];
        let mut sources = open.into_iter().chain([path]);
        let context = sources.find_map(|source| {
            project.context_in(&project.guess_job(source, &self.plain), path, true)
        })?;
        Some((nearest, context))
    }
}

impl Subject<'_> {
    /// The URI of the file that the project's jobs call `name`, spelled as the editor does.
    pub fn uri_of(&self, name: &str) -> Option<Uri> {
        let path = self.project.path_of(name);
        match self.server.documents.get(&path) {
            Some(document) => Some(document.uri.clone()),
            None if path.is_file() => Uri::from_file_path(path),
            None => None,
        }
    }

    pub fn location(&self, place: &Place) -> Option<Location> {
        let range = positions::range(&place.file, place.bytes.clone());
        Some(Location::new(self.uri_of(&place.file.name)?, range))
    }
}
