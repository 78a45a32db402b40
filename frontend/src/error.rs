//! Why a build fails.

/// A failed build. Its text is what belongs in the build log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The build options are not OpenCL's.
    #[error("invalid build options: {0}")]
    Options(String),
    /// No usable clang was found.
    #[error("{0}\nInstall it with `sudo apt install clang`, or set WARPLOOM_CLANG to its path.")]
    NoCompiler(String),
    /// clang refused the source. This is its log.
    #[error("{0}")]
    Compile(String),
    /// A program binary or SPIR-V module is damaged, or is something else.
    #[error("invalid program binary: {0}")]
    Binary(String),
    /// A specialisation constant does not exist in the module.
    #[error("the module has no specialisation constant {0}")]
    UnknownConstant(u32),
    /// A specialisation constant was given a value of the wrong size.
    #[error("specialisation constant {id} takes {bytes} bytes")]
    ConstantSize {
        /// The constant's id.
        id: u32,
        /// Its size in the module.
        bytes: usize,
    },
    /// The program is valid, but cannot become machine code: it is recursive, say, or calls a
    /// function that nothing defines.
    #[error("{place}: error: {message}")]
    Lower {
        /// `file:line` where the program has lines, else the function.
        place: String,
        /// What is wrong there.
        message: String,
    },
    /// A temporary file could not be written or read.
    #[error("cannot use a temporary file: {0}")]
    Io(#[from] std::io::Error),
}
