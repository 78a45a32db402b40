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

// Arrows point one way: `workloads` uses `outputs`, which uses `device`. All three use the rest.
#[doc(hidden)]
pub mod cuda;
mod device;
mod error;
mod interrupt;
mod outputs;
mod settings;
mod workloads;

pub use device::{
    Command, Device, Event, Failure, Gate, Kernel, LaunchReport, Program, Stage, Status, Times,
};
pub use error::Error;
pub use settings::{Caches, Mode, Numbers, OutputSettings, Settings, TraceDetail};
pub use warploom_isa::NdRange;
pub use warploom_jit::{Argument, Buffer, Fault, Pipe};
pub use warploom_sim::Description;
pub use workloads::{Playback, Played, Workload};

// For Warploom's own drivers and command. Like every hidden item, these may change in any release.
#[doc(hidden)]
pub use {
    device::{ARGUMENT_BYTES, Side, compile_file, refuse_utf16},
    error::warn,
    interrupt::{interrupt, is_interrupted},
    outputs::{FailedBuild, Session, check_overwrites},
    settings::CodeFlaw,
    warploom_frontend as compiler, warploom_isa as isa,
    warploom_jit::{FaultKind, Image, ImageFormat, sync},
    warploom_sim as sim, warploom_traces as traces,
    workloads::explain_toml,
};
