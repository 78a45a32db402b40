//! Making images.

use opencl_sys::*;
use warploom_runtime::{Buffer, ImageFormat};

use super::shape::Shape;
use super::{Image, format, in_bytes};
use crate::context::Context;
use crate::edge::{In, Pointer};
use crate::error::Result;
use crate::handle::{Object, Ref};
use crate::memory::block::{Block, Pitches, Region};
use crate::memory::flags::Flags;
use crate::memory::{Memory, Origin, Storage, allocate, no_properties};

fn pitches(description: &cl_image_desc, shape: Shape, format: ImageFormat) -> Result<Pitches> {
    let slice = if shape.has_slices() {
        description.image_slice_pitch
    } else {
        0
    };
    let pitches = Pitches::new(
        description.image_row_pitch,
        slice,
        in_bytes(format, shape.size),
    );
    let is_whole = |pitches: &Pitches| {
        pitches.row.is_multiple_of(format.pixel_bytes())
            && pitches.slice.is_multiple_of(pitches.row)
    };
    pitches.ok().filter(is_whole).ok_or_else(|| {
        error!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches are too small, or are not whole pixels and rows"
        )
    })
}

fn create(
    context: Ref<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: Pointer,
) -> Result<Ref<Memory>> {
    let own_flags = Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let format = format::read(format)?;
    let description = description
        .ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "the description is NULL"))?;
    let shape = Shape::new(&description)?;
    ensure!(
        description.num_mip_levels == 0 && description.num_samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "images have neither mip levels nor samples"
    );
    ensure!(
        format::suits(format, shape.kind),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "only a 2D image, or an array of them, can hold depths"
    );
    own_flags.check_host_pointer(host)?;
    let pitches = pitches(&description, shape, format)?;
    let bytes = pitches.slice.saturating_mul(shape.size[2]);

    let parent = Pointer::from(description.buffer);
    if shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER || !parent.is_null() {
        let parent = Object::<Memory>::find(parent)
            .map_err(|error| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{}", error.reason))?;
        context.check_owns(&parent.context, "the image's memory object")?;
        let image = Image::new(
            shared_bytes(&parent, shape, format, bytes)?,
            shape,
            format,
            pitches,
        )?;
        let flags = parent.flags.narrow(flags)?;
        let origin = Origin {
            properties,
            host: parent.origin.host,
            parent: Some(parent),
            offset: 0,
        };
        return Ok(Memory::create(
            context,
            flags,
            Storage::Image(image),
            origin,
        ));
    }

    let has_pitches = description.image_row_pitch != 0
        || (shape.has_slices() && description.image_slice_pitch != 0);
    ensure!(
        !has_pitches || !host.is_null(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "pitches go with a host pointer"
    );
    let image = Image::new(allocate(&context, bytes)?, shape, format, pitches)?;
    if !host.is_null() {
        let whole = Block::device(&image.buffer, 0, pitches, in_bytes(format, shape.size))?;
        whole.at_host(host)?.copy_now(&whole);
    }
    let origin = Origin {
        properties,
        host: own_flags.uses_host_pointer().then_some(host),
        ..Origin::default()
    };
    Ok(Memory::create(
        context,
        own_flags,
        Storage::Image(image),
        origin,
    ))
}

/// The bytes of a buffer, or of a 2D image in another channel order, for an image to share.
fn shared_bytes(
    parent: &Memory,
    shape: Shape,
    format: ImageFormat,
    bytes: usize,
) -> Result<Buffer> {
    let is_alike = |image: &Image| {
        (image.shape.kind, image.shape.size) == (shape.kind, shape.size)
            && image.format.channel_type() == format.channel_type()
            && image.format.pixel_bytes() == format.pixel_bytes()
    };
    let whole = match (&parent.storage, shape.kind) {
        (Storage::Buffer(buffer), CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D) => buffer,
        (Storage::Image(image), CL_MEM_OBJECT_IMAGE2D) if is_alike(image) => &image.buffer,
        _ => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "this image cannot be made from that memory object"
        ),
    };
    whole.slice(0..bytes).ok_or_else(|| {
        error!(
            CL_INVALID_IMAGE_SIZE,
            "the image needs {bytes} bytes, and its buffer has {}",
            whole.len()
        )
    })
}

pub fn clCreateImage(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Pointer,
) -> Result<Ref<Memory>> {
    create(context, Vec::new(), flags, format, description.read(), host)
}

pub fn clCreateImageWithProperties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Pointer,
) -> Result<Ref<Memory>> {
    create(
        context,
        no_properties(properties)?,
        flags,
        format,
        description.read(),
        host,
    )
}

/// The description that the parameters of OpenCL 1.1 stand for.
fn describe(
    kind: cl_mem_object_type,
    [width, height, depth]: Region,
    row: usize,
    slice: usize,
) -> Option<cl_image_desc> {
    Some(cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: 0,
        image_row_pitch: row,
        image_slice_pitch: slice,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: Pointer::NULL.raw(),
    })
}

pub fn clCreateImage2D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row: usize,
    host: Pointer,
) -> Result<Ref<Memory>> {
    let description = describe(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], row, 0);
    create(context, Vec::new(), flags, format, description, host)
}

pub fn clCreateImage3D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: Pointer,
) -> Result<Ref<Memory>> {
    let description = describe(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], row, slice);
    create(context, Vec::new(), flags, format, description, host)
}
