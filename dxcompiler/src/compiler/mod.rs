//! `IDxcCompiler` 1 to 3, which differ only in how they take a job.

mod job;
mod messages;

use shaderc_core::arguments::Call;

use self::job::Job;
use crate::api::{
    Buffer, Define, IDxcBlob, IDxcBlobEncoding, IDxcCompiler, IDxcCompiler2, IDxcCompiler3,
    IDxcIncludeHandler, IDxcOperationResult, IDxcResult, IDxcVersionInfo2, IDxcVersionInfo3,
    InBlob,
};
use crate::arguments::{self, Pieces};
use crate::blob::{self, Blob};
use crate::com::{
    Array, Class, ComPtr, Entry, Error, Guid, Out, OutAny, OutPtr, Ref, Result, TaskString,
    WideChar, WideStr,
};
use crate::outcome::{Kind, Outcome};
use crate::stack::on_large_stack;
use crate::text::CodePage;
use crate::version::{self, Version, Versioned};

pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn IDxcCompiler3>(),
        Entry::of::<dyn IDxcCompiler2>(),
        Entry::of::<dyn IDxcVersionInfo2>(),
        Entry::of::<dyn IDxcVersionInfo3>(),
    ];
}

impl Versioned for Compiler {
    fn describe(&self) -> Version<'_> {
        version::OURS
    }
}

impl IDxcCompiler3 for Compiler {
    fn compile(
        &self,
        source: Option<&Buffer>,
        arguments: Array<WideStr>,
        argument_count: u32,
        handler: Option<Ref<dyn IDxcIncludeHandler>>,
        iid: Option<&Guid>,
        out: OutAny,
    ) -> Result {
        give_outcome(iid, out, || {
            let source = source.ok_or(Error::INVALID_ARGUMENT)?;
            let job = Job {
                source: source.bytes()?,
                code_page: CodePage(source.code_page),
                // SAFETY: the count came with the array.
                words: unsafe { arguments::words(arguments, argument_count)? },
                call: Call {
                    source: None,
                    takes_pdb: true,
                },
                handler,
            };
            job.run()
        })
    }

    fn disassemble(&self, program: Option<&Buffer>, iid: Option<&Guid>, out: OutAny) -> Result {
        give_outcome(iid, out, || {
            disassemble(program.ok_or(Error::INVALID_ARGUMENT)?.bytes()?)
        })
    }
}

/// The methods of `IDxcCompiler3` call any unfit pointer or identifier an invalid argument.
fn give_outcome(iid: Option<&Guid>, out: OutAny, run: impl FnOnce() -> Result<Outcome>) -> Result {
    let given = out.give_as(iid, || run().map(ComPtr::<dyn IDxcResult>::new));
    match given {
        Err(Error::POINTER | Error::NO_INTERFACE) => Err(Error::INVALID_ARGUMENT),
        other => other,
    }
}

fn disassemble(program: &[u8]) -> Result<Outcome> {
    Ok(match on_large_stack(|_| backend::disassemble(program))? {
        Ok(listing) => {
            let mut outcome = Outcome::new(Ok(()), Kind::DISASSEMBLY);
            outcome.add(Kind::DISASSEMBLY, Blob::utf8(listing));
            outcome
        }
        Err(cause) => Outcome::failure(Error::CONTAINER_INVALID, &cause.to_string()),
    })
}

/// A job of the older interfaces, whose source is a blob with a name beside it.
fn blob_job<'a>(
    source: InBlob<'a>,
    name: WideStr,
    pieces: Pieces,
    handler: Option<Ref<'a, dyn IDxcIncludeHandler>>,
) -> Result<Job<'a>> {
    let source = source.ok_or(Error::INVALID_ARGUMENT)?;
    Ok(Job {
        source: source.bytes()?,
        code_page: blob::code_page_of(source)?,
        words: pieces.into_words(),
        call: Call {
            source: name.text().filter(|name| !name.is_empty()).map(Into::into),
            takes_pdb: false,
        },
        handler,
    })
}

impl IDxcCompiler for Compiler {
    fn compile(
        &self,
        source: InBlob,
        source_name: WideStr,
        entry: WideStr,
        profile: WideStr,
        arguments: Array<WideStr>,
        argument_count: u32,
        defines: Array<Define>,
        define_count: u32,
        handler: Option<Ref<dyn IDxcIncludeHandler>>,
        out: OutPtr<dyn IDxcOperationResult>,
    ) -> Result {
        self.compile_with_debug(
            source,
            source_name,
            entry,
            profile,
            arguments,
            argument_count,
            defines,
            define_count,
            handler,
            out,
            Out::null(),
            Out::null(),
        )
    }

    fn preprocess(
        &self,
        source: InBlob,
        source_name: WideStr,
        arguments: Array<WideStr>,
        argument_count: u32,
        defines: Array<Define>,
        define_count: u32,
        handler: Option<Ref<dyn IDxcIncludeHandler>>,
        out: OutPtr<dyn IDxcOperationResult>,
    ) -> Result {
        out.give(|| {
            // SAFETY: each count came with its array.
            let pieces = Pieces {
                entry: String::new(),
                profile: String::new(),
                arguments: unsafe { arguments::words(arguments, argument_count)? },
                defines: unsafe { arguments::define_words(defines, define_count)? },
            };
            let mut job = blob_job(source, source_name, pieces, handler)?;
            job.words
                .extend(["-P", "-Fi", "preprocessed.hlsl"].map(String::from));
            job.run().map(ComPtr::new)
        })
    }

    fn disassemble(&self, program: InBlob, out: OutPtr<dyn IDxcBlobEncoding>) -> Result {
        out.give(|| {
            let outcome = disassemble(program.ok_or(Error::INVALID_ARGUMENT)?.bytes()?)?;
            outcome.status?;
            let listing = outcome.get(Kind::DISASSEMBLY).ok_or(Error::UNEXPECTED)?;
            Ok(listing.blob.clone())
        })
    }
}

impl IDxcCompiler2 for Compiler {
    fn compile_with_debug(
        &self,
        source: InBlob,
        source_name: WideStr,
        entry: WideStr,
        profile: WideStr,
        arguments: Array<WideStr>,
        argument_count: u32,
        defines: Array<Define>,
        define_count: u32,
        handler: Option<Ref<dyn IDxcIncludeHandler>>,
        out: OutPtr<dyn IDxcOperationResult>,
        mut pdb_name: Out<Option<TaskString<WideChar>>>,
        mut pdb: OutPtr<dyn IDxcBlob>,
    ) -> Result {
        pdb_name.clear();
        pdb.clear();
        out.give(|| {
            // SAFETY: each count came with its array.
            let pieces = Pieces {
                entry: entry.text().unwrap_or_default(),
                profile: profile.text().ok_or(Error::INVALID_ARGUMENT)?,
                arguments: unsafe { arguments::words(arguments, argument_count)? },
                defines: unsafe { arguments::define_words(defines, define_count)? },
            };
            let mut job = blob_job(source, source_name, pieces, handler)?;
            job.call.takes_pdb = !pdb.is_null();
            let outcome = job.run()?;
            if let Some(output) = outcome.get(Kind::PDB) {
                if let Some(name) = &output.name
                    && !pdb_name.is_null()
                {
                    pdb_name.give(|| TaskString::wide(name))?;
                }
                pdb.set_if_wanted(Some(output.blob.clone().into_base()));
            }
            Ok(ComPtr::new(outcome))
        })
    }
}
