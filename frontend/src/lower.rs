//! The pipeline from an object to machine code.

use warploom_isa::{Module, Target};

use crate::{Error, Object};

/// Links the units of `object` and compiles every kernel for `target`.
///
/// The result has passed [`Module::verify`].
pub fn lower(object: &Object, target: &Target) -> Result<Module, Error> {
    let _ = (&object.units, target);
    Err(Error::Lower {
        place: "program".into(),
        message: "this build of Warploom cannot lower programs".into(),
    })
}
