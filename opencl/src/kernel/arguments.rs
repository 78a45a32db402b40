//! Setting a kernel's arguments.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use warploom_runtime::Argument;
use warploom_runtime::isa::{AccessMode, ParamKind};

use super::Kernel;
use crate::context::Context;
use crate::device::limits::CONSTANT_BUFFER_BYTES;
use crate::edge::Pointer;
use crate::error::{Error, Result};
use crate::handle::{Object, Ref};
use crate::memory::{Memory, Storage};
use crate::misuse;
use crate::sampler::Sampler;

/// An argument between being set and being launched. The specification has it keep nothing alive.
#[derive(Clone)]
pub enum Binding {
    Plain(Argument),
    /// A memory object, and its address if it is a buffer.
    Memory(Weak<Object<Memory>>, Option<u64>),
    Shared(Pointer),
}

impl Binding {
    /// Adds any memory object that the argument refers to to `held`.
    fn resolve(&self, context: &Context, held: &mut Vec<Ref<Memory>>) -> Option<Argument> {
        Some(match self {
            Self::Plain(argument) => argument.clone(),
            Self::Shared(pointer) => match context.shared.find(*pointer) {
                Some((shared, offset)) => Argument::Pointer(shared.buffer, offset),
                None => Argument::Address(pointer.address() as u64),
            },
            Self::Memory(memory, address) => match memory.upgrade() {
                Some(memory) => held.push_mut(memory).argument(),
                // As on a real GPU, the pointer dangles. That is a fault if the kernel uses it.
                None => Argument::Address((*address)?),
            },
        })
    }

    /// A mistake that a launch can go ahead with.
    fn misuse(&self) -> Option<&'static str> {
        let Self::Memory(memory, _) = self else {
            return None;
        };
        match memory.upgrade() {
            Some(memory) => memory
                .is_mapped_for_writing()
                .then_some("it is still mapped for writing"),
            None => Some("it has been released"),
        }
    }
}

impl Memory {
    fn argument(&self) -> Argument {
        match &self.storage {
            Storage::Buffer(buffer) if self.flags.kernel_writes() => {
                Argument::Buffer(buffer.clone())
            }
            Storage::Buffer(buffer) => Argument::Buffer(buffer.clone().read_only()),
            Storage::Image(image) => Argument::Image(image.inner.clone()),
            Storage::Pipe(pipe) => Argument::Pipe(pipe.clone()),
        }
    }
}

impl Kernel {
    /// The arguments for a launch, and the memory objects that must outlive it.
    pub(super) fn arguments(&self) -> Result<(Vec<Argument>, Vec<Ref<Memory>>)> {
        let (mut arguments, mut held) = (Vec::new(), Vec::new());
        for (index, binding) in (0..).zip(self.bindings.lock().iter()) {
            let Some(binding) = binding else {
                return Err(
                    self.about(index, error!(CL_INVALID_KERNEL_ARGS, "it has not been set"))
                );
            };
            if let Some(mistake) = binding.misuse() {
                let error = error!(CL_INVALID_KERNEL_ARGS, "{mistake}");
                misuse::explain("clEnqueueNDRangeKernel", &self.about(index, error));
            }
            let argument = binding.resolve(&self.program.context, &mut held);
            let released = || {
                self.about(
                    index,
                    error!(CL_INVALID_KERNEL_ARGS, "it has been released"),
                )
            };
            let argument = argument.ok_or_else(released)?;
            if let (ParamKind::Constant, Argument::Buffer(buffer)) =
                (self.param(index)?.kind, &argument)
                && buffer.len() as u64 > CONSTANT_BUFFER_BYTES
            {
                let error = error!(
                    CL_OUT_OF_RESOURCES,
                    "its buffer has {} bytes, and a constant one can have {CONSTANT_BUFFER_BYTES}",
                    buffer.len()
                );
                return Err(self.about(index, error));
            }
            arguments.push(argument);
        }
        Ok((arguments, held))
    }

    /// The sizes of the local arguments that have been set, with nothing for the others.
    pub(super) fn local_arguments(&self) -> Vec<u32> {
        let bindings = self.bindings.lock();
        let size = |binding: &Option<Binding>| match binding {
            Some(Binding::Plain(Argument::Local(bytes))) => Some(*bytes),
            _ => None,
        };
        bindings.iter().filter_map(size).collect()
    }

    /// Says which argument an error is about.
    fn about(&self, index: u32, error: Error) -> Error {
        let name = self.param(index).map_or("", |param| &param.name);
        let reason = format!(
            "argument {index} `{name}` of {}: {}",
            self.inner.code().name,
            error.reason
        );
        Error { reason, ..error }
    }

    fn bind(&self, index: u32, binding: impl FnOnce(ParamKind) -> Result<Binding>) -> Result {
        let binding = binding(self.param(index)?.kind).map_err(|error| self.about(index, error))?;
        self.bindings.lock()[index as usize] = Some(binding);
        Ok(())
    }
}

/// Reads the handle that an argument points to.
fn handle(size: usize, value: Pointer) -> Result<Option<Pointer>> {
    ensure!(
        size == size_of::<cl_mem>(),
        CL_INVALID_ARG_SIZE,
        "it takes a handle, not {size} bytes"
    );
    Ok(value.to_in::<cl_mem>().read().map(Pointer::from))
}

fn memory(context: &Object<Context>, kind: ParamKind, handle: Option<Pointer>) -> Result<Binding> {
    let is_pointer = matches!(kind, ParamKind::Global | ParamKind::Constant);
    let memory = match handle {
        None | Some(Pointer::NULL) if is_pointer => return Ok(Binding::Shared(Pointer::NULL)),
        None => bail!(CL_INVALID_ARG_VALUE, "the value is NULL"),
        Some(handle) => Object::<Memory>::find(handle)?,
    };
    ensure!(
        *memory.context == *context,
        CL_INVALID_MEM_OBJECT,
        "the memory object belongs to another context"
    );
    match (kind, &memory.storage) {
        (ParamKind::Global | ParamKind::Constant, Storage::Buffer(_))
        | (ParamKind::Pipe(_), Storage::Pipe(_)) => {}
        (ParamKind::Image(kind, access), Storage::Image(image))
            if image.shape.image_kind() == kind =>
        {
            let allowed = (access == AccessMode::WriteOnly || memory.flags.kernel_reads())
                && (access == AccessMode::ReadOnly || memory.flags.kernel_writes());
            ensure!(
                allowed,
                CL_INVALID_ARG_VALUE,
                "it is {access}, which the image's flags forbid"
            );
        }
        _ => bail!(
            CL_INVALID_MEM_OBJECT,
            "it takes another kind of memory object"
        ),
    }
    let address = match &memory.storage {
        Storage::Buffer(buffer) => Some(buffer.address()),
        _ => None,
    };
    Ok(Binding::Memory(Arc::downgrade(&memory), address))
}

pub fn clSetKernelArg(kernel: Ref<Kernel>, index: u32, size: usize, value: Pointer) -> Result {
    let context = &kernel.program.context;
    kernel.bind(index, |kind| match kind {
        ParamKind::Value(bytes) => {
            ensure!(
                size == bytes as usize,
                CL_INVALID_ARG_SIZE,
                "it takes {bytes} bytes, not {size}"
            );
            let value = value
                .to_in()
                .read_many(size)
                .ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "the value is NULL"))?;
            Ok(Binding::Plain(Argument::Value(value)))
        }
        ParamKind::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "local memory takes a size and NULL"
            );
            ensure!(
                size > 0,
                CL_INVALID_ARG_SIZE,
                "the size of local memory is zero"
            );
            Ok(Binding::Plain(Argument::Local(
                size.try_into().unwrap_or(u32::MAX),
            )))
        }
        ParamKind::Sampler => {
            let sampler = Object::<Sampler>::find(handle(size, value)?.unwrap_or(Pointer::NULL))?;
            ensure!(
                sampler.context == *context,
                CL_INVALID_SAMPLER,
                "the sampler belongs to another context"
            );
            Ok(Binding::Plain(Argument::Sampler(sampler.bits())))
        }
        _ => memory(context, kind, handle(size, value)?),
    })
}

pub fn clSetKernelArgSVMPointer(kernel: Ref<Kernel>, index: u32, pointer: Pointer) -> Result {
    kernel.bind(index, |kind| {
        ensure!(
            matches!(kind, ParamKind::Global | ParamKind::Constant),
            CL_INVALID_ARG_VALUE,
            "it is not a global or constant pointer"
        );
        Ok(Binding::Shared(pointer))
    })
}

/// A kernel can reach every allocation, so it needs no list of those that it will.
pub fn clSetKernelExecInfo(
    _: Ref<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: Pointer,
) -> Result {
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let valid = size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null());
            ensure!(
                valid,
                CL_INVALID_VALUE,
                "the value is not a list of pointers"
            );
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            ..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            ensure!(
                size == size_of::<cl_bool>() && !value.is_null(),
                CL_INVALID_VALUE,
                "the value is not a cl_bool"
            );
            let wants_system = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
                && value.to_in().read() != Some(CL_FALSE);
            ensure!(
                !wants_system,
                CL_INVALID_OPERATION,
                "kernels cannot reach the host's own memory"
            );
        }
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a kind of execution information"
        ),
    }
    Ok(())
}
