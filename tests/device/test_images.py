"""The formats of images, with pixels worked out by hand."""

import numpy as np
import pyopencl as cl
import pytest

ORDER, TYPE = cl.channel_order, cl.channel_type
# PyOpenCL has no names for these.
DEPTH, UNORM_INT_101010_2 = 0x10BD, 0x10E0

COLOUR = [1, 0.2, 0, 2 / 3]
PIXELS = {
    "565": (ORDER.RGB, TYPE.UNORM_SHORT_565, 31 << 11 | 13 << 5, [1, 13 / 63, 0, 1]),
    "555": (ORDER.RGB, TYPE.UNORM_SHORT_555, 31 << 10 | 6 << 5, [1, 6 / 31, 0, 1]),
    "101010": (ORDER.RGB, TYPE.UNORM_INT_101010, 1023 << 20 | 205 << 10, [1, 205 / 1023, 0, 1]),
    "101010_2": (ORDER.RGBA, UNORM_INT_101010_2, 1023 << 22 | 205 << 12 | 2, [1, 205 / 1023, 0, 2 / 3]),
    "ABGR": (ORDER.ABGR, TYPE.UNORM_INT8, 0xFF3300AA, COLOUR),
    "sRGBA": (ORDER.sRGBA, TYPE.UNORM_INT8, 0xAA007CFF, [1, 0.2015563, 0, 2 / 3]),
    "sBGRA": (ORDER.sBGRA, TYPE.UNORM_INT8, 0xAAFF7C00, [1, 0.2015563, 0, 2 / 3]),
}


def one_pixel(host, order, channel_type):
    return cl.create_image(host.context, cl.mem_flags.READ_WRITE, cl.ImageFormat(order, channel_type), (1, 1))


def stored(host, image):
    pixel = np.zeros(1, "u4")
    cl.enqueue_copy(host.queue, pixel, image, origin=(0, 0), region=(1, 1))
    return pixel[0]


@pytest.mark.parametrize("name", PIXELS)
def test_a_colour_is_stored_and_read_back(host, name):
    order, channel_type, pixel, read_back = PIXELS[name]
    image = one_pixel(host, order, channel_type)
    source = """kernel void k(global float4 *colour, read_write image2d_t image) {
        write_imagef(image, (int2)0, *colour + (float4)(5, 0, -5, 0));
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        *colour = read_imagef(image, (int2)0);
    }"""
    np.testing.assert_allclose(host.run(source, 1, 1, np.float32(COLOUR), image), read_back, rtol=1e-5)
    assert stored(host, image) == pixel


def test_a_depth_is_one_float(host):
    image = one_pixel(host, DEPTH, TYPE.UNORM_INT16)
    source = "kernel void k(global float *v, write_only image2d_depth_t to) { write_imagef(to, (int2)0, *v); }"
    host.run(source, 1, 1, np.float32([0.2]), image)
    assert stored(host, image) == 13107
    source = """kernel void k(global float *v, image2d_depth_t from) {
        *v = read_imagef(from, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR, (float2)(1, 0.5f));
    }"""
    assert host.run(source, 1, 1, np.float32([0]), image) == [pytest.approx(0.1)]
