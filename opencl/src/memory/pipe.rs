//! Pipes.

use opencl_sys::*;

use super::flags::Flags;
use super::{Memory, Origin, Storage};
use crate::context::Context;
use crate::device::limits::PIPE_PACKET_BYTES;
use crate::edge::In;
use crate::error::{Result, unknown_query};
use crate::handle::Ref;
use crate::info::{Info, answer};

pub fn clCreatePipe(
    context: Ref<Context>,
    flags: cl_mem_flags,
    packet_bytes: u32,
    capacity: u32,
    properties: In<cl_pipe_properties>,
) -> Result<Ref<Memory>> {
    const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    ensure!(
        flags & !FLAGS == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are not a pipe's flags"
    );
    let properties = properties.properties();
    ensure!(
        properties.len() <= 1,
        CL_INVALID_VALUE,
        "a pipe has no properties"
    );
    ensure!(
        (1..=PIPE_PACKET_BYTES).contains(&packet_bytes) && capacity > 0,
        CL_INVALID_PIPE_SIZE,
        "a pipe holds at least one packet of 1 to {PIPE_PACKET_BYTES} bytes"
    );
    let pipe = context
        .gpu
        .pipe(packet_bytes, capacity)
        .map_err(|error| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{error}"))?;
    let origin = Origin {
        properties: vec![0; properties.len()],
        ..Origin::default()
    };
    let flags = Flags::new(if flags == 0 { FLAGS } else { flags })?;
    Ok(Memory::create(context, flags, Storage::Pipe(pipe), origin))
}

pub fn clGetPipeInfo(memory: Ref<Memory>, name: cl_pipe_info) -> Result<Info> {
    let Storage::Pipe(pipe) = &memory.storage else {
        bail!(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
    };
    match name {
        CL_PIPE_PACKET_SIZE => answer(pipe.packet_bytes()),
        CL_PIPE_MAX_PACKETS => answer(pipe.capacity()),
        CL_PIPE_PROPERTIES => answer(&memory.origin.properties),
        _ => Err(unknown_query(name)),
    }
}
