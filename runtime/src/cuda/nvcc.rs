//! Running nvcc, which alone compiles `.cu` files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;
use warploom_frontend::Error::{Compile, Options};

use super::Binary;
use crate::Error;

/// What an nvcc under `warploom run` is told. With `-lineinfo` faults and reports have source lines,
/// and even a cubin keeps its PTX.
pub const NVCC_FLAGS: &str = "-cudart shared -lineinfo";

/// The options that a launch file may give. It may be someone else's, and many of nvcc's others run
/// programs or write files.
const ALLOWED: [&str; 15] = [
    "-D",
    "-U",
    "-I",
    "-O",
    "-G",
    "-std=",
    "-arch=",
    "-maxrregcount=",
    "-use_fast_math",
    "-ftz=",
    "-fmad=",
    "-prec-div=",
    "-prec-sqrt=",
    "-expt-relaxed-constexpr",
    "-extended-lambda",
];

/// `WARPLOOM_NVCC`, or the first nvcc on the `PATH`, in a toolkit's usual place or among NVIDIA's
/// wheels.
pub fn find_nvcc() -> Result<PathBuf, Error> {
    let toolkits = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    let toolkits = toolkits
        .chain(["/usr/local/cuda".into()])
        .chain(from_wheels().map(Into::into))
        .map(|it| Path::new(&it).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut files = env::split_paths(&path)
        .chain(toolkits)
        .map(|folder| folder.join("nvcc"));
    let chosen = env::var_os("WARPLOOM_NVCC")
        .filter(|it| !it.is_empty())
        .map(PathBuf::from);
    chosen
        .or_else(|| files.find(|file| file.is_file()))
        .ok_or(Error::NoNvcc)
}

/// The toolkit that pip has installed in the environment that this executable is part of.
fn from_wheels() -> Option<PathBuf> {
    let libraries = env::current_exe().ok()?.parent()?.with_file_name("lib");
    let pythons = fs::read_dir(libraries).ok()?.flatten();
    let mut toolkits = pythons.map(|python| python.path().join("site-packages/nvidia/cu13"));
    toolkits.find(|toolkit| toolkit.is_dir())
}

/// Compiles the device code of a file for a GPU of this compute capability. It may include from its
/// own folder, and from one more. Returns nvcc's warnings too.
pub fn compile(
    path: &Path,
    options: &str,
    other_folder: Option<&Path>,
    capability: u32,
) -> Result<(Binary, String), Error> {
    let (nvcc, options) = (find_nvcc()?, checked(options)?);
    let folder =
        TempDir::with_prefix("warploom-").map_err(Error::system("make a temporary folder"))?;
    let output = folder.path().join("kernels.fatbin");
    let mut command = Command::new(&nvcc);
    if !options.iter().any(|option| option.contains("-arch=")) {
        command.arg(format!("-arch=sm_{capability}"));
    }
    // nvcc hands paths to a shell, so it gets none but the file's own name.
    let name = Path::new(".").join(path.file_name().unwrap_or_default());
    let text = name.to_string_lossy();
    if !text.chars().all(|it| it == ' ' || is_plain(it)) {
        return Err(Compile(format!(
            "{}: error: nvcc cannot take this name",
            path.display()
        ))
        .into());
    }
    if !options.iter().any(|option| option == "-G") {
        command.arg("-lineinfo");
    }
    if let Some(folder) = other_folder.and_then(|it| it.canonicalize().ok()) {
        include_from(&folder, &mut command);
    }
    command
        .args(["-fatbin", "-x", "cu"])
        .args(options)
        .arg("-o")
        .arg(&output)
        .arg(name);
    let ran = command
        .current_dir(path.with_file_name("."))
        .stdin(Stdio::null())
        .output();
    let ran = ran.map_err(Error::system(format!("run {}", nvcc.display())))?;
    let log = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    match fs::read(output) {
        Ok(bytes) if ran.status.success() => Ok((Binary::read(&bytes)?, log)),
        _ => Err(Compile(log).into()),
    }
}

/// The preprocessor reads `CPATH` with no shell between, but that cannot hold a colon.
fn include_from(folder: &Path, nvcc: &mut Command) {
    let inherited = env::var_os("CPATH").filter(|it| !it.is_empty());
    let inherited = inherited.iter().flat_map(env::split_paths);
    if let Ok(all) = env::join_paths([folder.into()].into_iter().chain(inherited)) {
        nvcc.env("CPATH", all);
    } else if let Some(text) = folder.to_str().filter(|it| it.chars().all(is_plain)) {
        nvcc.arg(format!("-I{text}"));
    }
}

/// Whether a character means nothing to a shell.
fn is_plain(character: char) -> bool {
    character.is_alphanumeric() || "-+_=./,:".contains(character)
}

fn checked(options: &str) -> Result<Vec<String>, Error> {
    let joined = ["-D ", "-U ", "-I "]
        .iter()
        .fold(options.to_owned(), |all, it| all.replace(it, it.trim()));
    let check = |option: &str| {
        let short = option
            .strip_prefix('-')
            .filter(|rest| rest.starts_with('-'))
            .unwrap_or(option);
        match ALLOWED.iter().any(|start| short.starts_with(start)) && option.chars().all(is_plain) {
            true => Ok(option.to_owned()),
            false => Err(Options(format!(
                "`{option}` cannot be given for a .cu file. These can, with plain words and numbers: {}",
                ALLOWED.join(" ")
            )).into()),
        }
    };
    joined.split_whitespace().map(check).collect()
}
