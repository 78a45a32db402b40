//! Samplers.

use opencl_sys::*;

use crate::context::{Context, distinct_pairs};
use crate::edge::In;
use crate::error::{Result, unknown_query};
use crate::handle::{Object, Ref};
use crate::info::{Info, answer};

pub struct Sampler {
    pub context: Ref<Context>,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}
kind!(Sampler, CL_INVALID_SAMPLER, "a sampler");

impl Sampler {
    fn validated(self) -> Result<Ref<Self>> {
        ensure!(
            (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&self.addressing),
            CL_INVALID_VALUE,
            "{:#x} is not an addressing mode",
            self.addressing
        );
        ensure!(
            matches!(self.filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
            CL_INVALID_VALUE,
            "{:#x} is not a filter mode",
            self.filter
        );
        Ok(Object::new(self))
    }

    /// The sum of `CLK_*` constants that means the same in OpenCL C.
    pub fn bits(&self) -> u32 {
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized) | addressing | filter
    }
}

pub fn clCreateSampler(
    context: Ref<Context>,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    Sampler {
        context,
        normalized,
        addressing,
        filter,
        properties: Vec::new(),
    }
    .validated()
}

pub fn clCreateSamplerWithProperties(
    context: Ref<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    let properties = properties.properties();
    let pairs = distinct_pairs(&properties)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "a property appears twice"))?;
    let mut normalized = true;
    let mut addressing = CL_ADDRESS_CLAMP;
    let mut filter = CL_FILTER_NEAREST;
    for pair in pairs {
        match pair.map(u32::try_from) {
            [Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value @ (0 | 1))] => normalized = value == 1,
            [Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)] => addressing = value,
            [Ok(CL_SAMPLER_FILTER_MODE), Ok(value)] => filter = value,
            _ => bail!(CL_INVALID_VALUE, "{pair:x?} is not a sampler property"),
        }
    }
    Sampler {
        context,
        normalized,
        addressing,
        filter,
        properties,
    }
    .validated()
}

pub fn clGetSamplerInfo(sampler: Ref<Sampler>, name: cl_sampler_info) -> Result<Info> {
    match name {
        CL_SAMPLER_REFERENCE_COUNT => answer(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => answer(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => answer(sampler.normalized),
        CL_SAMPLER_ADDRESSING_MODE => answer(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => answer(sampler.filter),
        CL_SAMPLER_PROPERTIES => answer(&sampler.properties),
        _ => Err(unknown_query(name)),
    }
}
