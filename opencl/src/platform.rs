//! The platform.

use std::sync::LazyLock;

use opencl_sys::*;

use crate::device;
use crate::edge::{Out, Pointer, Text, extension_function};
use crate::error::{Result, unknown_query};
use crate::handle::{Object, Ref};
use crate::info::{Info, answer};

pub const NAME: &str = "Warploom";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Warploom ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);

pub struct Platform;
kind!(Platform, CL_INVALID_PLATFORM, "Warploom's platform");

pub static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Object::new(Platform));

/// Checks a handle in a place where NULL means the default platform.
pub fn check(handle: Pointer) -> Result {
    if !handle.is_null() {
        Object::<Platform>::find(handle)?;
    }
    Ok(())
}

/// Checks the three parameters through which a list of platforms or devices is returned.
pub fn check_list(room: u32, list: Out<*mut std::ffi::c_void>, count: Out<u32>) -> Result {
    ensure!(
        room > 0 || list.is_null(),
        CL_INVALID_VALUE,
        "the list has no room"
    );
    ensure!(
        !list.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "both results are NULL"
    );
    Ok(())
}

pub fn clGetPlatformIDs(room: u32, list: Out<cl_platform_id>, count: Out<u32>) -> Result {
    check_list(room, list, count)?;
    list.write(PLATFORM.handle().raw());
    count.write(1);
    Ok(())
}

pub fn clGetPlatformInfo(platform: Pointer, name: cl_platform_info) -> Result<Info> {
    check(platform)?;
    match name {
        CL_PLATFORM_PROFILE => answer(PROFILE),
        CL_PLATFORM_VERSION => answer(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => answer(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => answer(NAME),
        CL_PLATFORM_EXTENSIONS => answer(device::extension_names()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer(device::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => answer(1u64),
        _ => Err(unknown_query(name)),
    }
}

/// The compiler is a separate process, so nothing of it stays loaded.
pub fn clUnloadCompiler() -> Result {
    Ok(())
}

pub fn clUnloadPlatformCompiler(_: Ref<Platform>) -> Result {
    clUnloadCompiler()
}

pub fn clGetExtensionFunctionAddress(name: Text) -> Result<Pointer> {
    Ok(extension_function(&name.text().unwrap_or_default()))
}

pub fn clGetExtensionFunctionAddressForPlatform(_: Ref<Platform>, name: Text) -> Result<Pointer> {
    clGetExtensionFunctionAddress(name)
}
