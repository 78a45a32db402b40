"""Programs that use other people's libraries. Each checks its own results, and is skipped if its library is missing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

LIBRARIES = {
    "boost_compute.cpp": ("boost/compute.hpp", []),
    "clblast.c": ("clblast_c.h", ["-lclblast", "-lm"]),
    "clfft.c": ("clFFT.h", ["-fgnu89-inline", "-lclFFT", "-lm"]),
    "viennacl.cpp": ("viennacl/vector.hpp", ["-DVIENNACL_WITH_OPENCL"]),
}

SYCL_CXX = shutil.which(os.environ.get("SYCL_CXX", "icpx"))


@pytest.mark.parametrize("name", LIBRARIES)
def test_library(warploom, compiled, name):
    header, flags = LIBRARIES[name]
    program = compiled(name, *flags, needs=header)
    assert warploom("run", "--quiet", "--", program).stdout == "right\n"
    assert warploom("run", "--quiet", "--check", "--mode=functional", "--", program).stdout == "right\n"


def test_pyopencl_arrays(warploom):
    program = """
        import pyopencl.array, pyopencl.clmath
        queue, values = Host().queue, np.arange(3000, dtype="f4")
        on_device = cl.array.to_device(queue, values)
        assert cl.array.max(2 * on_device + 1).get() == 5999
        assert np.allclose(cl.clmath.sqrt(on_device).get(), np.sqrt(values))
        assert (cl.array.cumsum(on_device.astype("i4")).get() == values.astype("i4").cumsum()).all()
    """
    pytest.importorskip("mako")
    warploom.python(program)


@pytest.mark.skipif(not shutil.which("clinfo"), reason="clinfo is not installed")
def test_clinfo_gets_an_answer_to_every_question(warploom):
    result = warploom("run", "--", "clinfo")
    assert "Warploom h100" in result.stdout and ": error" not in result.stdout and "mismatch" not in result.stdout


@pytest.mark.skipif(not SYCL_CXX, reason="SYCL_CXX names no SYCL compiler")
@pytest.mark.parametrize("optimisation", ["-O2", "-O0"])
def test_sycl(warploom, tmp_path, optimisation):
    source = Path(__file__).parent / "programs/sycl.cpp"
    env = {"LD_LIBRARY_PATH": f"{Path(SYCL_CXX).parents[1]}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    command = [SYCL_CXX, "-fsycl", "-w", optimisation, source, "-o", tmp_path / "sycl"]
    subprocess.run(command, env=os.environ | env, check=True)
    for mode in ("timing", "functional"):
        assert warploom("run", "--quiet", f"--mode={mode}", "--", "./sycl", env=env).stdout == "right\n"
