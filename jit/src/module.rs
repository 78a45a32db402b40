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
        module.verify()?;
        let mut buffers = PrimaryMap::<DataId, Buffer>::new();
        for data in module.data.values() {
            let buffer = memory.allocate(data.bytes as usize)?;
            buffer.write(0, &data.initial)?;
            buffers.push(buffer);
        }
        for (id, data) in &module.data {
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
