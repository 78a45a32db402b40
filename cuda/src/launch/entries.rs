//! The functions of both APIs that launch a kernel.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use warploom_cuda_macros::entry;

use super::{Dim3, Launch, Parameters};
use crate::context::context;
use crate::edge::{Answer, In, Out, Pointer, Required};
use crate::error::Result;
use crate::function::Function;
use crate::handle::Handle;
use crate::operation::Operation;
use crate::stream::Stream;

/// What only some launches ask for.
#[derive(Default)]
struct Options {
    is_cooperative: bool,
    cluster_size: Option<[u32; 3]>,
}

fn submit(parameters: Parameters, stream: Handle<Stream>, options: Options) -> Result {
    let context = context()?;
    let launch = Launch::in_clusters(&context, parameters, options.cluster_size)?;
    if options.is_cooperative {
        let (range, units) = (&launch.range, context.device.description().compute_units);
        let each = launch
            .kernel
            .resident_groups(range.group_items() as u32, parameters.shared_bytes);
        let (blocks, most) = (range.groups(), u64::from(each * units));
        ensure!(
            blocks <= most,
            CooperativeLaunchTooLarge,
            "{most} blocks can run at once, not {blocks}"
        );
    }
    context.submit(stream.resolve()?, Operation::Launch(launch))
}

fn of_runtime(
    function: Handle<Function>,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared_bytes: usize,
) -> Parameters {
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    Parameters {
        function,
        grid,
        block,
        shared_bytes,
        arguments,
        extra: Pointer::NULL,
    }
}

#[entry(cudaLaunchKernel, __cudaLaunchKernel, ptsz)]
fn launch(
    function: Handle<Function>,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared_bytes: usize,
    stream: Handle<Stream>,
) -> Result {
    submit(
        of_runtime(function, grid, block, arguments, shared_bytes),
        stream,
        Options::default(),
    )
}

#[entry(cudaLaunchCooperativeKernel, ptsz)]
fn launch_cooperative(
    function: Handle<Function>,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared_bytes: usize,
    stream: Handle<Stream>,
) -> Result {
    submit(
        of_runtime(function, grid, block, arguments, shared_bytes),
        stream,
        Options {
            is_cooperative: true,
            ..Options::default()
        },
    )
}

#[entry(cuLaunchKernel, ptsz)]
fn driver_launch(
    function: Handle<Function>,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    x: u32,
    y: u32,
    z: u32,
    shared_bytes: u32,
    stream: Handle<Stream>,
    arguments: Pointer,
    extra: Pointer,
) -> Result {
    let (grid, block) = (Dim3([grid_x, grid_y, grid_z]), Dim3([x, y, z]));
    submit(
        Parameters {
            function,
            grid,
            block,
            shared_bytes,
            arguments,
            extra,
        },
        stream,
        Options::default(),
    )
}

#[entry(cuLaunchCooperativeKernel, ptsz)]
fn driver_launch_cooperative(
    function: Handle<Function>,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    x: u32,
    y: u32,
    z: u32,
    shared_bytes: u32,
    stream: Handle<Stream>,
    arguments: Pointer,
) -> Result {
    let (grid, block) = (Dim3([grid_x, grid_y, grid_z]), Dim3([x, y, z]));
    launch_cooperative(
        function,
        grid,
        block,
        arguments,
        shared_bytes as usize,
        stream,
    )
}

/// `cudaLaunchConfig_t` if the size is a `usize`, and `CUlaunchConfig` if it is a `u32`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configuration<Size> {
    grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: Size,
    stream: Handle<Stream>,
    attributes: In<Attribute>,
    attribute_count: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute {
    id: u32,
    _padding: u32,
    value: [u32; 16],
}

const CLUSTER_SIZE: u32 = 4;

impl<Size: Copy> Configuration<Size> {
    pub fn cluster_size(&self) -> Result<Option<[u32; 3]>> {
        let attributes = self.attributes.get_many(self.attribute_count as usize)?;
        let found = attributes.iter().rfind(|it| it.id == CLUSTER_SIZE);
        Ok(found.and_then(|it| it.value.first_chunk().copied()))
    }

    fn submit(self, parameters: Parameters) -> Result {
        const COOPERATIVE: u32 = 2;
        const PROGRAMMATIC_EVENT: u32 = 7;
        const COMPLETION_EVENT: u32 = 12;
        let (mut options, mut events) = (Options::default(), Vec::new());
        // The other attributes are hints, or allow an overlap that need not happen.
        for Attribute { id, value, .. } in
            self.attributes.get_many(self.attribute_count as usize)?
        {
            match id {
                COOPERATIVE => options.is_cooperative = value[0] != 0,
                PROGRAMMATIC_EVENT | COMPLETION_EVENT => {
                    let handle = Pointer::new((value[1] as usize) << 32 | value[0] as usize);
                    events.push(Handle::from_pointer(handle));
                }
                _ => {}
            }
        }
        options.cluster_size = self.cluster_size()?;
        submit(parameters, self.stream, options)?;
        events
            .into_iter()
            .try_for_each(|event| crate::event::record(event, self.stream))
    }
}

#[entry(cudaLaunchKernelExC, ptsz)]
fn launch_extended(
    configuration: In<Configuration<usize>>,
    function: Handle<Function>,
    arguments: Pointer,
) -> Result {
    let it = configuration.get()?;
    it.submit(of_runtime(
        function,
        it.grid,
        it.block,
        arguments,
        it.shared_bytes,
    ))
}

#[entry(cuLaunchKernelEx, ptsz)]
fn driver_launch_extended(
    configuration: In<Configuration<u32>>,
    function: Handle<Function>,
    arguments: Pointer,
    extra: Pointer,
) -> Result {
    let it @ Configuration {
        grid,
        block,
        shared_bytes,
        ..
    } = configuration.get()?;
    it.submit(Parameters {
        function,
        grid,
        block,
        shared_bytes,
        arguments,
        extra,
    })
}

type Chevrons = (Dim3, Dim3, usize, Handle<Stream>);

thread_local! {
    /// What is between `<<<` and `>>>`. A launch's arguments may themselves launch kernels.
    /// It is never dropped, since static destructors launch kernels too.
    static CHEVRONS: RefCell<ManuallyDrop<Vec<Chevrons>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

#[entry(__cudaPushCallConfiguration)]
fn push(grid: Dim3, block: Dim3, shared_bytes: usize, stream: Handle<Stream>) -> Result {
    CHEVRONS.with_borrow_mut(|stack| stack.push((grid, block, shared_bytes, stream)));
    Ok(())
}

#[entry(__cudaPopCallConfiguration)]
fn pop(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared_bytes: Out<usize>,
    stream: Out<Handle<Stream>>,
) -> Result {
    let Some(top) = CHEVRONS.with_borrow_mut(|stack| stack.pop()) else {
        bail!(MissingConfiguration, "a kernel was called without <<< >>>");
    };
    grid.set(top.0)
        .and(block.set(top.1))
        .and(shared_bytes.set(top.2))
        .and(stream.set(top.3))
}
