//! `clGetDeviceInfo`.

use opencl_sys::*;

use super::limits::*;
use super::{Device, features};
use crate::edge::Pointer;
use crate::error::{Result, unknown_query};
use crate::handle::Ref;
use crate::info::{Info, answer};
use crate::{platform, queue};

// From `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Loads and stores, sums, and minima and maxima, in global and in local memory.
const EVERY_FP_ATOMIC: cl_device_fp_atomic_capabilities_ext = 0b111 | 0b111 << 16;

pub fn clGetDeviceInfo(device: Ref<Device>, name: cl_device_info) -> Result<Info> {
    hardware(&device, name)
        .or_else(|| identity(name))
        .or_else(|| language(name))
        .or_else(|| memory(name))
        .or_else(|| execution(name))
        .unwrap_or_else(|| Err(unknown_query(name)))
}

/// What the hardware description decides.
fn hardware(device: &Device, name: cl_device_info) -> Option<Result<Info>> {
    let gpu = &device.description;
    let group = gpu.compute_unit.work_group_size as usize;
    let warp = gpu.warp_size as usize;
    Some(match name {
        CL_DEVICE_NAME => answer(format!("{} {}", platform::NAME, gpu.name())),
        CL_DEVICE_MAX_COMPUTE_UNITS => answer(gpu.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => answer(gpu.clock_mhz.round() as u32),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => answer(group),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => answer([group; 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer(warp),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => answer([warp]),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => answer(group.div_ceil(warp) as u32),
        CL_DEVICE_GLOBAL_MEM_SIZE => answer(device.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => answer(device.buffer_bytes()),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => answer(gpu.l2.size),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => answer(gpu.l2.line as u32),
        CL_DEVICE_LOCAL_MEM_SIZE => answer(u64::from(gpu.max_local_bytes())),
        _ => return None,
    })
}

fn identity(name: cl_device_info) -> Option<Result<Info>> {
    Some(match name {
        CL_DEVICE_TYPE => answer(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_VENDOR => answer(platform::NAME),
        CL_DEVICE_VENDOR_ID => answer(0u32),
        CL_DEVICE_PLATFORM => answer(&*platform::PLATFORM),
        CL_DEVICE_PROFILE => answer(platform::PROFILE),
        CL_DEVICE_VERSION => answer(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => answer(platform::NUMERIC_VERSION),
        CL_DRIVER_VERSION => answer(env!("CARGO_PKG_VERSION")),
        // The form that the specification requires, with a date that claims nothing.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => answer("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => answer(features::extension_names()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => answer(features::extensions()),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => answer(true),
        CL_DEVICE_ADDRESS_BITS => answer(64u32),
        CL_DEVICE_REFERENCE_COUNT => answer(1u32),
        CL_DEVICE_PARENT_DEVICE => answer(Pointer::NULL),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => answer(0u32),
        CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => answer([0isize]),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => answer(0u64),
        _ => return None,
    })
}

fn language(name: cl_device_info) -> Option<Result<Info>> {
    const IEEE: cl_device_fp_config =
        CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    const DIRECTED: cl_device_fp_config = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => answer(true),
        CL_DEVICE_OPENCL_C_VERSION => answer("OpenCL C 1.2 Warploom"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => answer(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => answer(features::language_versions()),
        CL_DEVICE_OPENCL_C_FEATURES => answer(features::language_features()),
        CL_DEVICE_IL_VERSION => answer(features::intermediate_language_names()),
        CL_DEVICE_ILS_WITH_VERSION => answer(features::intermediate_languages()),
        CL_DEVICE_BUILT_IN_KERNELS => answer(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => answer([0u8; 0]),
        CL_DEVICE_HALF_FP_CONFIG => answer(IEEE),
        CL_DEVICE_SINGLE_FP_CONFIG => answer(IEEE | DIRECTED | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => answer(IEEE | DIRECTED),
        // The instruction set is scalar.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => answer(1u32),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => answer(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => answer(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => answer(EVERY_FP_ATOMIC),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => answer(0u64),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => answer(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => answer(PARAMETER_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => answer(PRINTF_BYTES),
        _ => return None,
    })
}

fn memory(name: cl_device_info) -> Option<Result<Info>> {
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => answer(CL_READ_WRITE_CACHE),
        CL_DEVICE_LOCAL_MEM_TYPE => answer(CL_LOCAL),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY => answer(false),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => answer(8 * BUFFER_ALIGNMENT as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => answer(BUFFER_ALIGNMENT as u32),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => answer(CONSTANT_BUFFER_BYTES),
        CL_DEVICE_MAX_CONSTANT_ARGS => answer(16u32),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            answer(GLOBAL_VARIABLE_BYTES)
        }
        // Zero means the natural alignment of each type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            ..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => answer(0u32),

        CL_DEVICE_SVM_CAPABILITIES => {
            answer(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
            ..=CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => answer(
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL,
        ),
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => answer(0u64),

        CL_DEVICE_PIPE_SUPPORT | CL_DEVICE_IMAGE_SUPPORT => answer(true),
        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => answer(16u32),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => answer(PIPE_PACKET_BYTES),

        CL_DEVICE_MAX_READ_IMAGE_ARGS => answer(128u32),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => answer(64u32),
        CL_DEVICE_MAX_SAMPLERS => answer(32u32),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => answer(IMAGE_2D_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => answer(IMAGE_3D_SIDE),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => answer(IMAGE_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => answer(IMAGE_LAYERS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => answer(1u32),
        _ => return None,
    })
}

fn execution(name: cl_device_info) -> Option<Result<Info>> {
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => answer(3u32),
        CL_DEVICE_EXECUTION_CAPABILITIES => answer(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => answer(queue::SUPPORTED_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => answer(1usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => answer(true),
        // There is no device-side enqueue.
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            answer(0u64)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS => answer(0u32),
        _ => return None,
    })
}
