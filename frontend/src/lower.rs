//! The pipeline from an object to machine code.

use warploom_isa::{Module, Target};

use crate::ir::Program;
use crate::limits::MAX_PROGRAM_OPERATIONS;
use crate::passes::{Context, inlined_size, optimise};
use crate::{Error, Object, codegen, link};

/// Links the units of `object` and compiles every kernel for `target`.
///
/// The result has passed [`Module::verify`].
pub fn lower(object: &Object, target: &Target) -> Result<Module, Error> {
    let program = link::link(&object.units, target)?;
    let mut operations = 0;
    for entry in &program.kernels {
        operations += inlined_size(&program, &entry.start)?;
        if operations > MAX_PROGRAM_OPERATIONS {
            return Err(program.error(None, &entry.interface.name, Program::too_large()));
        }
    }

    let context = Context {
        program: &program,
        target: *target,
    };
    let kernels = program.kernels.iter().map(|entry| {
        let mut kernel = entry.interface.clone();
        let function = optimise(entry, &mut kernel, &context)?;
        Ok(codegen::generate(function, kernel, target))
    });
    let kernels = kernels.collect::<Result<_, Error>>()?;
    let module = Module {
        kernels,
        ..program.module
    };
    module.verify().map_err(|error| Error::Lower {
        place: "program".into(),
        message: format!("the compiler made invalid code: {error}"),
    })?;
    Ok(module)
}
