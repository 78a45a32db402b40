"""The driver API through ctypes, and launch files. Given PTX, neither needs nvcc."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from command import NVCC

PTX = Path(__file__).parent / "scale.ptx"
PRELUDE = f"""
from ctypes import *
import numpy as np
cuda = CDLL("libcuda.so.1")

def call(name, *arguments, status=0):
    found = c_void_p()
    assert cuda.cuGetProcAddress_v2(name.encode(), byref(found), 13000, c_uint64(0), None) == 0 and found, name
    got = CFUNCTYPE(c_int)(found.value)(*arguments)
    assert got == status, (name, got)

def make(name, *arguments, **expected):
    made = c_void_p()
    call(name, byref(made), *arguments, **expected)
    return made

def launch(kernel, threads, *values, **expected):
    pointers = (c_void_p * len(values))(*map(addressof, values))
    call("cuLaunchKernel", kernel, 1, 1, 1, threads, 1, 1, 0, None, pointers, None, **expected)

call("cuInit", 0)
call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", 0))
ptx = open({str(PTX)!r}, "rb").read()
module = make("cuModuleLoadData", ptx)
"""


def drive(warploom, text, *options):
    return warploom("run", "--quiet", *options, "--", sys.executable, "-c", PRELUDE + textwrap.dedent(text))


def test_a_kernel_of_a_module_and_of_a_link(warploom):
    program = """
        linker, image = c_void_p(), c_void_p()
        call("cuLinkCreate", 0, None, None, byref(linker))
        call("cuLinkAddData", linker, 1, ptx, c_size_t(len(ptx)), None, 0, None, None)
        call("cuLinkComplete", linker, byref(image), None)
        values, on_device = np.arange(8, dtype="f4"), make("cuMemAlloc", c_size_t(32))
        call("cuMemcpyHtoD", on_device, c_void_p(values.ctypes.data), c_size_t(32))
        for owner in (module, make("cuModuleLoadData", image)):
            kernel = make("cuModuleGetFunction", owner, b"scale")
            call("cuFuncSetBlockShape", kernel, 8, 1, 1)  # As PyCUDA does.
            launch(kernel, 8, on_device, c_float(3))
        call("cuMemcpyDtoH", c_void_p(values.ctypes.data), on_device, c_size_t(32))
        count = c_uint32()
        call("cuMemcpyDtoH", byref(count), make("cuModuleGetGlobal", None, module, b"threads"), c_size_t(4))
        print(values[7], count.value)
    """
    assert drive(warploom, program).stdout == "63.0 8\n"


def test_what_cannot_be_built_fails_alone_and_is_named(warploom):
    program = """
        make("cuModuleGetFunction", module, b"absent", status=500)
        launch(make("cuModuleGetFunction", module, b"unknown"), 1, status=218)
        make("cuModuleLoadData", b".version 8.0\\n.target sm_80\\n.entry {", status=218)
        make("cuModuleLoadData", bytes.fromhex("50ed55ba01001000 4000000000000000") + bytes(64), status=200)
        launch(make("cuModuleGetFunction", module, b"nothing"), 1)
        call("cuCtxSynchronize", None)
    """
    told = drive(warploom, program).stderr
    assert "the kernel `unknown` cannot be built" in told and "levitate" in told
    assert "line 3 of the PTX" in told and "the device code is damaged" in told


def test_a_launch_file_with_ptx(warploom, tmp_path):
    head = f'source = "{PTX}"\nkernel = "scale"\nglobal_size = 4\n[arguments]\n1 = 2.5\n'
    (tmp_path / "typed.toml").write_text(head + 'values = { type = "float", count = 4, fill = 2, expect = 5 }')
    warploom("launch", "typed.toml", "--stats", "stats.json")
    lines = json.loads((tmp_path / "stats.json").read_text())["launches"][0]["lines"]
    assert {line["file"] for line in lines} == {"scale.ptx"}
    (tmp_path / "untyped.toml").write_text(head + "values = { count = 4 }")
    assert 'it needs `type = "…"`' in warploom("launch", "untyped.toml", status=2).stderr


@pytest.mark.parametrize("name, end", [("K.PTX", "\r\n"), ("k.ptx", "\r")])
def test_ptx_as_people_save_it(warploom, tmp_path, name, end):
    (tmp_path / name).write_text(PTX.read_text(), newline=end)
    arguments = 'arguments = { values = { type = "float", count = 3, fill = 2, expect = 5 }, factor = 2.5 }'
    (tmp_path / "k.toml").write_text(f'source = "{name}"\nkernel = "scale"\nglobal_size = 4\n{arguments}')
    told = warploom("launch", "k.toml").stderr
    assert f"{name}:18: out-of-bounds load" in told and "18 | ld.global.f32 %value, [%address];" in told


@pytest.mark.skipif(not shutil.which(NVCC), reason="nvcc is not installed")
def test_a_launch_file_with_cuda(warploom, tmp_path):
    (tmp_path / "my kernels.cu").write_text("""
        template <class T>
        __global__ void __launch_bounds__(64, 1) mirror(const T *__restrict__ in,  // not (a, b)
                                                        T out[], unsigned /* how many */ n, int *unused) {
            extern __shared__ char bytes[];
            T *tile = (T *)bytes;
            tile[threadIdx.x] = in[threadIdx.x] * FACTOR;
            __syncthreads();
            out[threadIdx.x] = tile[n - 1 - threadIdx.x];
        }
        template __global__ void mirror(const double *, double *, unsigned, int *);
    """)
    text = """
        source = "my kernels.cu"
        options = "-D FACTOR=-2"
        kernel = "mirror<double>"
        global_size = 3
        shared_bytes = 24
        [arguments]
        in = { values = [1, 2, 3] }
        out = { count = 3, expect = [-6, -4, -2] }
        n = 3
        unused = 0
    """
    (tmp_path / "mirror.toml").write_text(text)
    warploom("launch", "mirror.toml", "--check")
    for option in ("-ccbin=./evil", "-DX=$(true)"):
        (tmp_path / "mirror.toml").write_text(text.replace("-D FACTOR=-2", option))
        assert "cannot be given for a .cu file" in warploom("launch", "mirror.toml", status=2).stderr
    (tmp_path / "mirror.toml").write_text(text)
    told = warploom("launch", "mirror.toml", status=2, env={"WARPLOOM_NVCC": "", "PATH": ""}).stderr
    assert "nvcc" in told
