//! A program with its constants and variables in device memory.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use warploom_isa::{DataId, Module};

use crate::{Buffer, Error, Memory};

/// A verified module whose data has been given addresses. Clones share the data.
#[derive(Clone)]
pub struct LoadedModule {
    pub(crate) module: Arc<Module>,
    pub(crate) memory: Memory,
    pub(crate) data: Arc<PrimaryMap<DataId, Buffer>>,
}

impl LoadedModule {
    /// Verifies a module, and writes its constants and program-scope variables to device memory.
    pub fn load(module: Arc<Module>, memory: &Memory) -> Result<Self, Error> {
        let buffers = module
            .data
            .values()
            .map(|data| memory.allocate(data.bytes as usize));
        let buffers = buffers.collect::<Result<_, _>>()?;
        Self::load_into(module, memory, buffers)
    }

    /// As [`Self::load`], with a buffer of `memory` given for each constant and variable.
    pub fn load_into(
        module: Arc<Module>,
        memory: &Memory,
        buffers: Vec<Buffer>,
    ) -> Result<Self, Error> {
        module.verify()?;
        if buffers.len() != module.data.len() || !buffers.iter().all(|buffer| buffer.is_in(memory))
        {
            return Err(Error::Invalid(
                "the buffers are not those of the program's data".into(),
            ));
        }
        let buffers: PrimaryMap<DataId, Buffer> = buffers.into();
        for (id, data) in &module.data {
            buffers[id].write(0, &data.initial)?;
            for pointer in &data.relocations {
                let target = buffers[pointer.target].address();
                let address = target.wrapping_add_signed(pointer.addend);
                buffers[id].write(pointer.offset as usize, &address.to_le_bytes())?;
            }
        }
        Ok(Self {
            module,
            memory: memory.clone(),
            data: Arc::new(buffers),
        })
    }

    /// The module.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// Where each of its constants and variables is, in the order of [`Module::data`].
    pub fn data(&self) -> impl Iterator<Item = &Buffer> {
        self.data.values()
    }
}
