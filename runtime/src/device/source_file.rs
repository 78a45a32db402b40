//! Compiling a kernel's file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use warploom_frontend::{BuildOptions, Compiled, CudaOptions, Object, ObjectKind, Source, compile};

use crate::{Description, Error, cuda};

/// Compiles a file of OpenCL C, which may include its neighbours, or one that ends in `.spv`, `.cu`
/// or `.ptx`.
pub fn compile_file(path: &Path, options: &str, gpu: &Description) -> Result<Compiled, Error> {
    SourceFile::new(path.into()).compile(options, gpu)
}

/// What a file holds, by its ending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SourceKind {
    OpenClC,
    SpirV,
    Cuda,
    Ptx,
}

impl SourceKind {
    /// `None` if the ending, in either case, is not that of a program.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "cl" => Self::OpenClC,
            "spv" => Self::SpirV,
            "cu" => Self::Cuda,
            "ptx" => Self::Ptx,
            _ => return None,
        })
    }
}

/// A program's file, and what its build needs besides the user's options.
pub(crate) struct SourceFile {
    path: PathBuf,
    kind: SourceKind,
    /// A folder that it may include from, as well as its own.
    pub other_folder: Option<PathBuf>,
    /// Whether its variables must have names.
    pub is_for_stepping: bool,
}

impl SourceFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            kind: SourceKind::of(&path).unwrap_or(SourceKind::OpenClC),
            path,
            other_folder: None,
            is_for_stepping: false,
        }
    }

    pub fn takes_options(&self) -> bool {
        self.kind != SourceKind::Ptx
    }

    pub fn compile(&self, options: &str, gpu: &Description) -> Result<Compiled, Error> {
        let path = &self.path;
        let bytes = read(path).map_err(Error::system(format!("read {}", path.display())))?;
        refuse_utf16(path, &bytes)?;
        if !options.is_empty() && !self.takes_options() {
            return Err(Error::Options("PTX takes no build options".into()));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let silently = |object| Compiled {
            object,
            log: String::new(),
        };
        let Compiled { object, log } = match self.kind {
            SourceKind::SpirV => {
                silently(Object::from_spirv(&bytes)?.with_options(&BuildOptions::parse(options)?))
            }
            SourceKind::Ptx => silently(Object::from_ptx(&name, &bytes)?),
            SourceKind::Cuda => {
                // nvcc describes variables only in a build for debugging.
                let options = options.to_owned() + if self.is_for_stepping { " -G" } else { "" };
                let (folder, capability) = (self.other_folder.as_deref(), gpu.compute_capability);
                let (binary, log) = cuda::compile(path, &options, folder, capability)?;
                let object = binary.object(&name, capability, CudaOptions::default())?;
                Compiled { object, log }
            }
            SourceKind::OpenClC => {
                let own = path.with_file_name(".");
                let includes = self
                    .other_folder
                    .iter()
                    .chain([&own])
                    .map(|it| include_option(it));
                let options = options.to_owned() + &includes.collect::<String>();
                compile(
                    &Source::from_bytes(&name, &bytes),
                    &[],
                    &BuildOptions::parse(&options)?,
                )?
            }
        };
        let object = Object::link([&object], ObjectKind::Executable);
        Ok(Compiled { object, log })
    }
}

fn include_option(folder: &Path) -> String {
    let text = folder.display().to_string().replace('"', "\\\"");
    format!(" -I \"{text}\"")
}

/// Windows PowerShell and Notepad's "Unicode" save text so, and start it with a byte order mark.
#[doc(hidden)]
pub fn refuse_utf16(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(Error::workload(
            path.display(),
            "it is saved as UTF-16; save it as UTF-8",
        )),
        _ => Ok(()),
    }
}

/// Reads a file that someone else may have named. A device or a pipe could have no end.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)?.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("it is not an ordinary file")),
    }
}
