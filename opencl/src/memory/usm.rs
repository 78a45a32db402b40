//! `cl_intel_unified_shared_memory`, which SYCL builds on.

use opencl_sys::*;
use warploom_runtime::Command;

use super::flags;
use super::shared::{Shared, allocate_aligned};
use crate::context::{Context, distinct_pairs};
use crate::device::Device;
use crate::edge::{In, Pointer};
use crate::error::{Result, unknown_query};
use crate::handle::{Object, Ref};
use crate::info::{Info, answer};
use crate::request::Request;

type Properties = In<cl_mem_properties_intel>;

fn allocate(
    context: &Context,
    kind: cl_unified_shared_memory_type_intel,
    has_device: bool,
    properties: Properties,
    size: usize,
    alignment: u32,
) -> Result<Pointer> {
    let properties = properties.properties();
    let flags = match distinct_pairs(&properties) {
        Some([]) => 0,
        Some(&[[CL_MEM_ALLOC_FLAGS_INTEL, flags]]) => flags,
        _ => bail!(
            CL_INVALID_PROPERTY,
            "the only property is CL_MEM_ALLOC_FLAGS_INTEL"
        ),
    };
    let buffer = allocate_aligned(context, size, alignment)?;
    Ok(context.shared.insert(Shared {
        buffer,
        kind,
        flags,
        has_device,
    }))
}

pub fn clHostMemAllocINTEL(
    context: Ref<Context>,
    properties: Properties,
    size: usize,
    alignment: u32,
) -> Result<Pointer> {
    allocate(
        &context,
        CL_MEM_TYPE_HOST_INTEL,
        false,
        properties,
        size,
        alignment,
    )
}

pub fn clDeviceMemAllocINTEL(
    context: Ref<Context>,
    _: Ref<Device>,
    properties: Properties,
    size: usize,
    alignment: u32,
) -> Result<Pointer> {
    allocate(
        &context,
        CL_MEM_TYPE_DEVICE_INTEL,
        true,
        properties,
        size,
        alignment,
    )
}

pub fn clSharedMemAllocINTEL(
    context: Ref<Context>,
    device: Pointer,
    properties: Properties,
    size: usize,
    alignment: u32,
) -> Result<Pointer> {
    let has_device = !device.is_null();
    if has_device {
        Object::<Device>::find(device)?;
    }
    allocate(
        &context,
        CL_MEM_TYPE_SHARED_INTEL,
        has_device,
        properties,
        size,
        alignment,
    )
}

pub fn clMemFreeINTEL(context: Ref<Context>, pointer: Pointer) -> Result {
    context.shared.remove(pointer).map(drop)
}

/// Any kernel may hold the pointer, so this waits for all that can run.
pub fn clMemBlockingFreeINTEL(context: Ref<Context>, pointer: Pointer) -> Result {
    context.gpu.wait_until_idle();
    clMemFreeINTEL(context, pointer)
}

pub fn clGetMemAllocInfoINTEL(
    context: Ref<Context>,
    pointer: Pointer,
    name: cl_mem_info_intel,
) -> Result<Info> {
    let found = context.shared.find(pointer).map(|(shared, _)| shared);
    let shared = found.as_ref();
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => {
            answer(shared.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, |shared| shared.kind))
        }
        CL_MEM_ALLOC_BASE_PTR_INTEL => answer(shared.map_or(0, |shared| shared.buffer.address())),
        CL_MEM_ALLOC_SIZE_INTEL => answer(shared.map_or(0, |shared| shared.buffer.len())),
        CL_MEM_ALLOC_DEVICE_INTEL => answer(
            shared
                .filter(|shared| shared.has_device)
                .map(|_| context.device.clone()),
        ),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => {
            answer(shared.map_or(0, |shared| shared.flags))
        }
        _ => Err(unknown_query(name)),
    }
}

pub fn clEnqueueMemFillINTEL(
    request: Request,
    to: Pointer,
    pattern: Pointer,
    pattern_size: usize,
    size: usize,
) -> Result {
    let command = request
        .context()
        .shared
        .fill(to, pattern, pattern_size, size)?;
    request.submit(CL_COMMAND_MEMFILL_INTEL, command)
}

pub fn clEnqueueMemsetINTEL(request: Request, to: Pointer, value: i32, size: usize) -> Result {
    let command = request
        .context()
        .shared
        .block(to, size)?
        .fill(vec![value as u8]);
    request.submit(CL_COMMAND_MEMFILL_INTEL, command)
}

pub fn clEnqueueMemcpyINTEL(
    request: Request,
    blocking: bool,
    to: Pointer,
    from: Pointer,
    size: usize,
) -> Result {
    let command = request.context().shared.copy(from, to, size)?;
    request
        .blocking(blocking)
        .submit(CL_COMMAND_MEMCPY_INTEL, command)
}

pub fn clEnqueueMigrateMemINTEL(
    request: Request,
    pointer: Pointer,
    size: usize,
    flags: cl_mem_migration_flags,
) -> Result {
    request.context().shared.block(pointer, size)?;
    flags::check_migration(flags)?;
    request.submit(CL_COMMAND_MIGRATEMEM_INTEL, Command::marker())
}

pub fn clEnqueueMemAdviseINTEL(
    request: Request,
    pointer: Pointer,
    size: usize,
    _advice: cl_mem_advice_intel,
) -> Result {
    request.context().shared.block(pointer, size)?;
    request.submit(CL_COMMAND_MEMADVISE_INTEL, Command::marker())
}
