//! The formats of images.

use opencl_sys::*;
use warploom_runtime::ImageFormat;

use crate::context::Context;
use crate::edge::{In, Out};
use crate::error::Result;
use crate::handle::Ref;
use crate::memory::flags::Flags;

/// Reads a format. The specification tells one that means nothing from one that the device lacks.
pub fn read(format: In<cl_image_format>) -> Result<ImageFormat> {
    let Some(cl_image_format {
        image_channel_order: order,
        image_channel_data_type: channel,
    }) = format.read()
    else {
        bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL");
    };
    ImageFormat::new(order, channel).ok_or_else(|| match is_meaningful(order, channel) {
        true => error!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the device lacks the order {order:#x} with the type {channel:#x}"
        ),
        false => error!(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the order {order:#x} with the type {channel:#x} is not a format"
        ),
    })
}

fn is_meaningful(order: cl_channel_order, channel: cl_channel_type) -> bool {
    let is_packed = (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&channel);
    let is_known = (CL_R..=CL_ABGR).contains(&order)
        && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
    is_known && is_packed == [CL_RGB, CL_RGBx].contains(&order)
}

pub fn to_c(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order(),
        image_channel_data_type: format.channel_type(),
    }
}

/// Whether an image of this type can have the format. All formats allow every kind of access.
pub fn suits(format: ImageFormat, kind: cl_mem_object_type) -> bool {
    format.order() != CL_DEPTH
        || matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY)
}

pub fn clGetSupportedImageFormats(
    _: Ref<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: u32,
    list: Out<cl_image_format>,
    count: Out<u32>,
) -> Result {
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure!(
        (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind),
        CL_INVALID_VALUE,
        "{kind:#x} is not a type of image"
    );
    ensure!(
        room > 0 || list.is_null(),
        CL_INVALID_VALUE,
        "the list has no room"
    );
    let formats = ImageFormat::all().filter(|&format| suits(format, kind));
    let formats: Vec<_> = formats.map(to_c).collect();
    list.write_many(&formats[..formats.len().min(room as usize)]);
    count.write(formats.len() as u32);
    Ok(())
}
