//! Puts a dependency's shared library inside an executable.
//!
//! `cargo install` delivers only executables, and stable Cargo cannot say where a dependency's
//! `cdylib` is. But a crate that is both `rlib` and `cdylib` has the two side by side, and the
//! compiler that runs this macro was given the `rlib`'s path.

use std::env::{self, consts::DLL_EXTENSION};
use std::path::PathBuf;

use proc_macro::TokenStream;

/// Expands to the bytes of the named dependency's shared library, as a `&'static [u8]`.
///
/// They are empty where nothing is linked, as under `cargo check` and `cargo doc`.
#[proc_macro]
pub fn shared_library(dependency: TokenStream) -> TokenStream {
    let prefix = format!("{dependency}=");
    let archive = env::args_os()
        .filter_map(|argument| Some(PathBuf::from(argument.to_str()?.strip_prefix(&prefix)?)))
        .find(|path| {
            path.extension()
                .is_some_and(|extension| extension == "rlib")
        });
    let library = archive.map(|archive| archive.with_extension(DLL_EXTENSION));
    let code = match library.filter(|library| library.exists()) {
        Some(library) => format!("include_bytes!({library:?})"),
        None => "&[]".to_owned(),
    };
    code.parse().unwrap_or_default()
}
