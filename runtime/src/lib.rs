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
//! let launch = Command::launch(&kernel, NdRange::linear(256, 64),
//! vec![Argument::Buffer(out.clone())])?; let times = device.enqueue(launch).wait()?;
//! println!("{:?} after {} ns", out.to_vec(), times.end_ns - times.start_ns);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod status;
mod sync;
mod workload;

pub use command::{Command, Side};
pub use device::Device;
pub use error::Error;
pub use event::{Event, Gate};
pub use numbers::Numbers;
pub use outputs::{OutputSettings, TraceDetail};
pub use program::{Kernel, Program};
pub use report::LaunchReport;
pub use session::Session;
pub use settings::{Mode, Settings};
pub use source_file::compile_file;
pub use status::{Failure, Stage, Status, Times};
pub use warploom_frontend as compiler;
pub use warploom_isa as isa;
pub use warploom_isa::NdRange;
pub use warploom_jit::{Argument, Buffer, Fault, Image, ImageFormat, Pipe};
pub use warploom_sim as sim;
pub use warploom_sim::Description;
pub use warploom_traces as traces;
pub use workload::{Playback, Played, Workload};
