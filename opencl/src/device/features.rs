//! The extensions and language features that the device claims.

use opencl_sys::{cl_version, make_version};
use warploom_runtime::compiler;

use crate::info::Versioned;

const FIRST: cl_version = make_version(1, 0, 0);

/// The extensions that add to the API. The compiler lists those that add to the language.
const API_EXTENSIONS: &[&str] = &[
    "cl_khr_create_command_queue",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_extended_versioning",
    "cl_khr_image2d_from_buffer",
    "cl_khr_suggested_local_work_size",
    "cl_intel_required_subgroup_size",
    "cl_intel_unified_shared_memory",
];

const SPIRV_MINOR_VERSIONS: std::ops::RangeInclusive<u32> = 0..=4;

pub fn extensions() -> Vec<Versioned<'static>> {
    let mut names: Vec<_> = API_EXTENSIONS.iter().chain(compiler::EXTENSIONS).collect();
    names.sort();
    names.dedup();
    names
        .into_iter()
        .map(|name| Versioned(name, FIRST))
        .collect()
}

pub fn extension_names() -> String {
    let names: Vec<_> = extensions()
        .iter()
        .map(|Versioned(name, _)| *name)
        .collect();
    names.join(" ")
}

pub fn language_features() -> Vec<Versioned<'static>> {
    let versioned = |name: &&'static str| Versioned(name, make_version(3, 0, 0));
    compiler::FEATURES.iter().map(versioned).collect()
}

/// OpenCL C 2.0 programs build too, but claiming that version would promise device-side enqueue.
pub fn language_versions() -> [Versioned<'static>; 4] {
    [(1, 0), (1, 1), (1, 2), (3, 0)]
        .map(|(major, minor)| Versioned("OpenCL C", make_version(major, minor, 0)))
}

pub fn intermediate_languages() -> Vec<Versioned<'static>> {
    SPIRV_MINOR_VERSIONS
        .map(|minor| Versioned("SPIR-V", make_version(1, minor, 0)))
        .collect()
}

pub fn intermediate_language_names() -> String {
    let names: Vec<_> = SPIRV_MINOR_VERSIONS
        .map(|minor| format!("SPIR-V_1.{minor}"))
        .collect();
    names.join(" ")
}
