//! A launch of a kernel: its shape and arguments, checked against the device.

mod entries;

use std::sync::Arc;

pub use entries::Configuration;
use warploom_edge::flush_host_output;
use warploom_runtime::isa::ParamKind;
use warploom_runtime::{
    self as runtime, Argument, Command, Failure, FaultKind, Kernel, LaunchReport, NdRange,
};

use crate::context::Context;
use crate::device::{MAX_BLOCK, MAX_GRID};
use crate::edge::{Pointer, Required};
use crate::error::{Error, Result};
use crate::function::Function;
use crate::handle::Handle;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dim3(pub [u32; 3]);

/// A launch as the program describes it. This is `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parameters {
    pub function: Handle<Function>,
    grid: Dim3,
    block: Dim3,
    shared_bytes: u32,
    /// A pointer to each argument.
    arguments: Pointer,
    /// Or else a list of keys and values that has the arguments in one buffer.
    extra: Pointer,
}

/// A launch that has been checked, with copies of its arguments.
pub struct Launch {
    parameters: Parameters,
    kernel: Kernel,
    range: NdRange,
    values: Vec<Vec<u8>>,
    /// Where each of `values` is, for a program that asks a graph's node.
    addresses: Vec<Pointer>,
}

impl Launch {
    pub fn new(context: &Context, parameters: Parameters) -> Result<Arc<Self>> {
        Self::in_clusters(context, parameters, None)
    }

    fn in_clusters(
        context: &Context,
        parameters: Parameters,
        cluster_size: Option<[u32; 3]>,
    ) -> Result<Arc<Self>> {
        let function = Function::find(parameters.function)?;
        let kernel = function.kernel(context)?;
        let cluster_size = function.cluster_size(&kernel, cluster_size)?;
        let (kernel, grid) = (kernel.in_clusters(cluster_size), parameters.grid.0);
        if let Some(size) = cluster_size {
            ensure!(
                (0..3).all(|axis| grid[axis].is_multiple_of(size[axis])),
                InvalidClusterSize,
                "a grid of {grid:?} cannot be divided into clusters of {size:?}"
            );
        }
        let range = range(context, &kernel, parameters.grid.0, parameters.block.0)?;
        let (wanted, most) = (
            parameters.shared_bytes,
            function.max_dynamic_shared_bytes(context, &kernel),
        );
        ensure!(
            wanted <= most,
            InvalidValue,
            "{} asks for {wanted} bytes of dynamic shared memory, and may have {most}; \
             cudaFuncSetAttribute can allow more",
            kernel.code().name
        );
        let values = values(&kernel, parameters)?;
        let addresses = values.iter().map(|value| value.as_ptr().into()).collect();
        Ok(Arc::new(Self {
            parameters,
            kernel,
            range,
            values,
            addresses,
        }))
    }

    /// Its description, whose arguments last as long as it does.
    pub fn parameters(&self) -> Parameters {
        Parameters {
            arguments: self.addresses.as_ptr().into(),
            extra: Pointer::NULL,
            ..self.parameters
        }
    }

    pub fn enqueue(&self, context: &Context, earlier: &[runtime::Event]) -> Result<runtime::Event> {
        let values = self.values.iter().cloned().map(Argument::Value);
        let arguments = values.chain([Argument::Local(self.parameters.shared_bytes)]);
        let command =
            Command::launch(&self.kernel, self.range, arguments.collect()).map_err(|error| {
                match error {
                    runtime::Error::Resources(_) => error!(LaunchOutOfResources, "{error}"),
                    runtime::Error::Unsuitable { .. } => error!(NotSupported, "{error}"),
                    _ => error!(InvalidValue, "{error}"),
                }
            })?;
        if self.kernel.code().prints() {
            flush_host_output();
        }
        let failure = context.failure.clone();
        let command = command.reporting(move |report| {
            sticky_error(&report)
                .into_iter()
                .for_each(|it| failure.set(it))
        });
        Ok(context.enqueue_with_registered_memory(command, earlier))
    }
}

/// The error that a GPU would give. Like one, this lets an access pass that is outside its
/// allocation but near others; the user has been told of that too.
fn sticky_error(report: &LaunchReport) -> Option<Error> {
    let name = &report.kernel.code().name;
    let has = |kind| report.faults.iter().any(|fault| fault.kind == kind);
    Some(match &report.failure {
        _ if has(FaultKind::Assertion) => error!(Assert, "an assertion of {name} has failed"),
        _ if has(FaultKind::Trap) => error!(LaunchFailure, "{name} has trapped"),
        _ if report.faults.iter().any(|fault| fault.is_wild) => {
            error!(IllegalAddress, "{name} has used a wild pointer")
        }
        _ if has(FaultKind::Misaligned) => {
            error!(MisalignedAddress, "{name} has made a misaligned access")
        }
        Some(failure @ (Failure::Interrupted | Failure::Internal)) => {
            error!(LaunchFailure, "{failure}")
        }
        Some(failure) => error!(LaunchTimeout, "{failure}"),
        None => return None,
    })
}

fn range(context: &Context, kernel: &Kernel, grid: [u32; 3], block: [u32; 3]) -> Result<NdRange> {
    let fits = |sizes: [u32; 3], most: [u32; 3]| {
        (0..3).all(|axis| (1..=most[axis]).contains(&sizes[axis]))
    };
    ensure!(
        fits(grid, MAX_GRID),
        InvalidValue,
        "the grid is {grid:?}, and can be from [1, 1, 1] to {MAX_GRID:?}"
    );
    ensure!(
        fits(block, MAX_BLOCK),
        InvalidValue,
        "the block is {block:?}, and can be from [1, 1, 1] to {MAX_BLOCK:?}"
    );
    let (code, threads) = (kernel.code(), block.iter().product::<u32>());
    let most = context.device.description().compute_unit.work_group_size;
    ensure!(
        threads <= most,
        InvalidValue,
        "a block can have {most} threads, not {threads}"
    );
    let bound = code.max_group_size.unwrap_or(most);
    ensure!(
        threads <= bound,
        InvalidValue,
        "the launch bounds of {} allow {bound} threads, not {threads}",
        code.name
    );
    let room = kernel.max_group_size();
    ensure!(
        threads <= room,
        LaunchOutOfResources,
        "there are registers for {room} threads of {}, not {threads}",
        code.name
    );

    let mut global_size = [1; 3];
    for axis in 0..3 {
        global_size[axis] = grid[axis]
            .checked_mul(block[axis])
            .filter(|&size| size < u32::MAX)
            .ok_or_else(|| {
                error!(
                    NotSupported,
                    "a grid must have fewer than 2³² threads on each axis"
                )
            })?;
    }
    let last_axis = global_size.iter().rposition(|&size| size > 1).unwrap_or(0);
    Ok(NdRange {
        dimensions: last_axis as u32 + 1,
        offset: [0; 3],
        global_size,
        group_size: block,
    })
}

/// The size of each of a kernel's parameters.
pub fn parameter_sizes(kernel: &Kernel) -> impl Iterator<Item = usize> {
    kernel
        .code()
        .params
        .values()
        .filter_map(|param| match param.kind {
            ParamKind::Value(bytes) => Some(bytes as usize),
            _ => None,
        })
}

fn values(kernel: &Kernel, parameters: Parameters) -> Result<Vec<Vec<u8>>> {
    const BUFFER_POINTER: usize = 1;
    let sizes: Vec<_> = parameter_sizes(kernel).collect();
    let extra = parameters.extra.to_in::<usize>().properties();
    let buffer = extra.chunks_exact(2).find(|pair| pair[0] == BUFFER_POINTER);
    let places: Vec<Pointer> = match buffer {
        Some(pair) => {
            let offsets = kernel.code().packed_offsets.iter();
            offsets
                .map(|&offset| Pointer::new(pair[1]).offset(offset as usize))
                .collect()
        }
        None => parameters.arguments.to_in().get_many(sizes.len())?,
    };
    places
        .into_iter()
        .zip(sizes)
        .map(|(place, size)| place.to_in().get_many(size))
        .collect()
}
