//! Runs clang, which turns OpenCL C into the text of LLVM IR.

mod find;
mod options;

use std::fs::{self, File};
use std::path::{Component, Path};
use std::process::{Command, Stdio};

pub use find::find_clang;
pub use options::BuildOptions;

use crate::object::{Code, Unit};
use crate::{EXTENSIONS, Error, FEATURES, Object};

const FIXED_ARGUMENTS: &str = "-x cl -target spir64-unknown-unknown -S -emit-llvm \
    -gline-tables-only -cl-kernel-arg-info -fno-discard-value-names -fno-color-diagnostics \
    -fdebug-compilation-dir=. -fno-crash-diagnostics -fno-jump-tables -fno-builtin -fgnu89-inline \
    -Wno-error=incompatible-pointer-types -Wno-error=implicit-int -Wno-error=int-conversion \
    -U__SPIR__ -U__SPIRV__ -D__OPENCL_VERSION__=300 -D__IMAGE_SUPPORT__=1";

/// A GPU's lanes are its vectors, and it inlines and unrolls far more than a CPU.
const OPTIMISING_ARGUMENTS: &str = "-O2 -fno-vectorize -fno-slp-vectorize \
    -mllvm -disable-vector-combine -mllvm -inline-threshold=100000 -mllvm -unroll-threshold=1000";

/// A file of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Source {
    /// What messages call it. For a header, also the name that `#include` finds it by.
    pub name: String,
    /// Its text.
    pub text: String,
}

impl Source {
    /// The text under its own name, wherever it is stored for clang.
    fn labelled(&self) -> String {
        let name = self.name.replace('\\', "\\\\").replace('"', "\\\"");
        let name = name.replace(['\n', '\r'], " ");
        let text = self.text.trim_start_matches('\u{feff}');
        format!("#line 1 \"{name}\"\n{text}\n")
    }
}

/// The result of [`compile`].
#[derive(Debug)]
pub struct Compiled {
    /// The compiled code.
    pub object: Object,
    /// clang's warnings.
    pub log: String,
}

/// Compiles one source, which may include any of `headers` by name.
pub fn compile(
    source: &Source,
    headers: &[Source],
    options: &BuildOptions,
) -> Result<Compiled, Error> {
    // Files, not pipes: the SIGPIPE of a pipe that clang closed would end the host program.
    let folder = tempfile::Builder::new().prefix("warploom-").tempdir()?;
    let [input, output, log, include] =
        ["input.cl", "output.ll", "log", "include"].map(|name| folder.path().join(name));
    fs::write(&input, source.labelled())?;
    // Of two headers with one name, the first counts.
    for header in headers.iter().rev() {
        write_header(&include, header)?;
    }

    let clang = find_clang()?;
    let mut child = Command::new(&clang)
        .arg("-I")
        .arg(&include)
        .args(arguments(options))
        .args(["-", "-o"])
        .arg(&output)
        .stdin(File::open(&input)?)
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .spawn()
        .map_err(|error| Error::NoCompiler(format!("Cannot run {}: {error}.", clang.display())))?;
    // A host that ignores SIGCHLD gets no status, but clang leaves an output only on success.
    let status = child.wait().ok();

    let log = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
    let Ok(llvm_ir) = fs::read(&output) else {
        return Err(Error::Compile(match status {
            Some(status) if log.is_empty() => format!("{} failed ({status})", clang.display()),
            _ => log,
        }));
    };
    let unit = Unit {
        code: Code::Llvm(String::from_utf8_lossy(&llvm_ir).into_owned()),
        sources: [source].into_iter().chain(headers).cloned().collect(),
    };
    Ok(Compiled {
        object: Object::of_unit(unit),
        log,
    })
}

fn write_header(folder: &Path, header: &Source) -> Result<(), Error> {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(&header.name).components().all(stays_inside) {
        return Err(Error::Compile(format!(
            "the header name `{}` must be a relative path without `..`",
            header.name
        )));
    }
    let file = folder.join(&header.name);
    fs::create_dir_all(file.parent().unwrap_or(folder))?;
    Ok(fs::write(file, header.labelled())?)
}

fn arguments(options: &BuildOptions) -> Vec<String> {
    let optimising = match options.has("-cl-opt-disable") {
        true => "-O0",
        false => OPTIMISING_ARGUMENTS,
    };
    let fixed = FIXED_ARGUMENTS.split(' ').chain(optimising.split(' '));
    let mut arguments: Vec<_> = fixed.map(str::to_owned).collect();

    let standard = options.standard();
    let features = if standard >= "CL2.0" { FEATURES } else { &[] };
    let supported = || EXTENSIONS.iter().chain(features);
    let enabled: String = supported().map(|name| format!(",+{name}")).collect();
    arguments.extend([
        format!("-cl-std={standard}"),
        "-Xclang".into(),
        format!("-cl-ext=-all{enabled}"),
    ]);
    // clang defines some of these only for the SPIR target, whose macro programs must not see.
    let has_sub_groups = standard >= "CL2.0";
    let defined = supported().filter(|name| has_sub_groups || !name.contains("subgroup"));
    arguments.extend(defined.map(|name| format!("-D{name}=1")));
    arguments.extend(options.arguments.iter().cloned());
    arguments
}
