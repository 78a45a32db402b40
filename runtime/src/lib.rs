//! A simulated GPU as a Rust library.
//!
//! A [`Device`] holds buffers and programs, and runs [`Command`]s on a thread of its own. Commands
//! that nothing orders run at the same time, as they would from different OpenCL queues.
//!
//! ```no_run
//! use warploom_runtime::{Argument, Command, Device, NdRange, Settings};
//!
//! let device = Device::new(&Settings::default())?;
//! let source = "kernel void ids(global uchar *out) { out[get_global_id(0)] = get_group_id(0); }";
//! let kernel = device.build("ids.cl", source, "")?.kernel("ids")?;
//! let out = device.buffer(256)?;
//! let arguments = vec![Argument::Buffer(out.clone())];
//! let launch = Command::launch(&kernel, NdRange::linear(256, 64), arguments)?;
//! let times = device.enqueue(launch).wait()?;
//! println!("{:?} after {} ns", out.to_vec(), times.end_ns - times.start_ns);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What this documentation shows keeps working in every later release.

mod capture;
mod command;
mod device;
mod engine;
mod error;
mod event;
mod mailbox;
mod numbers;
mod outputs;
mod program;
mod report;
mod session;
mod settings;
mod source_file;
mod stand_in;
mod status;
mod sync;
mod workload;

pub use command::Command;
pub use device::Device;
pub use error::Error;
pub use event::{Event, Gate};
pub use numbers::Numbers;
pub use outputs::{OutputSettings, TraceDetail};
pub use program::{Kernel, Program};
pub use report::LaunchReport;
pub use settings::{Mode, Settings};
pub use status::{Failure, Stage, Status, Times};
pub use warploom_isa::NdRange;
pub use warploom_jit::{Argument, Buffer, Fault, Pipe};
pub use warploom_sim::Description;
pub use workload::{Playback, Played, Workload};

// For Warploom's own driver and command. Like every hidden item, these may change in any release.
#[doc(hidden)]
pub use {
    command::Side,
    outputs::protect,
    session::Session,
    source_file::compile_file,
    warploom_frontend as compiler, warploom_isa as isa,
    warploom_jit::{Image, ImageFormat},
    warploom_sim as sim, warploom_traces as traces,
};
