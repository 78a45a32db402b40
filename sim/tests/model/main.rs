//! The timing model, driven by records written by hand.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "helpers fail as tests do"
)]

mod compiler;
mod compute;
mod descriptions;
mod designs;
mod events;
mod launches;
mod local_memory;
mod machine;
mod manual;
mod mechanisms;
mod memory;
mod mshrs;
mod script;
mod stores;
mod synchronisation;
mod tensor;
mod workload;
