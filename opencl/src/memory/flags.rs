//! The flags of memory objects, and what they permit.

use opencl_sys::*;

use crate::edge::Pointer;
use crate::error::Result;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Flags that do not contradict each other.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let valid = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0
            && (bits & KERNEL_ACCESS).count_ones() <= 1
            && (bits & HOST_ACCESS).count_ones() <= 1
            && (bits & CL_MEM_USE_HOST_PTR == 0 || bits & HOST_POINTER == CL_MEM_USE_HOST_PTR);
        ensure!(
            valid,
            CL_INVALID_VALUE,
            "the flags {bits:#x} are unknown or contradict each other"
        );
        Ok(Self(if bits == 0 { CL_MEM_READ_WRITE } else { bits }))
    }

    /// The flags of an object that shares this one's memory. It inherits what it does not ask for,
    /// and can only narrow access.
    pub fn narrow(self, bits: cl_mem_flags) -> Result<Self> {
        Self::new(bits)?;
        ensure!(
            bits & HOST_POINTER == 0,
            CL_INVALID_VALUE,
            "host pointer flags come from the parent"
        );
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER]
            .into_iter()
            .filter(|group| bits & group == 0);
        let child = Self(inherited.fold(bits, |bits, group| bits | self.0 & group));
        let rights = [
            Self::kernel_reads,
            Self::kernel_writes,
            Self::host_reads,
            Self::host_writes,
        ];
        let narrows = rights.iter().all(|has| has(self) || !has(child));
        ensure!(
            narrows,
            CL_INVALID_VALUE,
            "the flags {bits:#x} allow more than the parent's"
        );
        Ok(child)
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn uses_host_pointer(self) -> bool {
        self.0 & CL_MEM_USE_HOST_PTR != 0
    }

    pub fn kernel_reads(self) -> bool {
        self.0 & CL_MEM_WRITE_ONLY == 0
    }

    pub fn kernel_writes(self) -> bool {
        self.0 & CL_MEM_READ_ONLY == 0
    }

    fn host_reads(self) -> bool {
        self.0 & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0
    }

    fn host_writes(self) -> bool {
        self.0 & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0
    }

    pub fn check_host_reads(self) -> Result {
        ensure!(
            self.host_reads(),
            CL_INVALID_OPERATION,
            "the object's flags forbid the host to read it"
        );
        Ok(())
    }

    pub fn check_host_writes(self) -> Result {
        ensure!(
            self.host_writes(),
            CL_INVALID_OPERATION,
            "the object's flags forbid the host to write it"
        );
        Ok(())
    }

    pub fn check_host_pointer(self, host: Pointer) -> Result {
        let wanted = self.0 & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        ensure!(
            wanted != host.is_null(),
            CL_INVALID_HOST_PTR,
            "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        );
        Ok(())
    }
}

pub fn check_migration(flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are not migration flags"
    );
    Ok(())
}
