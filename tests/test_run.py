"""`warploom run`: what it gives a program, and what it says when it cannot."""

import pytest

DESCRIBE = "device = Host().device; print(len(cl.get_platforms()), device.name, device.max_compute_units)"


def test_the_program_keeps_its_arguments_output_and_status(warploom):
    result = warploom("run", "--", "sh", "-c", 'echo "$@"; exit 7', "sh", "--gpu", "a b", status=7)
    assert result.stdout == "--gpu a b\n"


def test_warploom_is_the_only_platform_and_reports_the_description(warploom):
    assert warploom.python(DESCRIBE).stdout == "1 Warploom h100 132\n"
    assert warploom.python(DESCRIBE, "--gpu=tiny", "--set", "compute_units=3").stdout == "1 Warploom tiny 3\n"


def test_a_variable_stands_for_an_option_which_overrides_it(warploom):
    env = {"WARPLOOM_GPU": "tiny", "WARPLOOM_SET": "compute_units=5"}
    assert warploom.python(DESCRIBE, env=env).stdout == "1 Warploom tiny 5\n"
    assert warploom.python(DESCRIBE, "--gpu=h100", env=env).stdout == "1 Warploom h100 5\n"


def test_a_description_file_is_found_from_another_directory(warploom, tmp_path):
    (tmp_path / "my gpu.toml").write_text('extends = "tiny"\ncompute_units = 7\n')
    assert warploom.python(f"os.chdir('/'); {DESCRIBE}", "--gpu", "my gpu.toml").stdout == "1 Warploom my gpu 7\n"


@pytest.mark.parametrize(
    "options, words",
    [
        (["--gpu", "missing.toml"], ["missing.toml"]),
        (["--set", "local_memory.bank=8"], ["local_memory.bank", "local_memory.banks"]),
        (["--set", "warp_size=65"], ["warp_size", "64"]),
        (["--mode", "fast"], ["fast", "functional"]),
        (["--threads", "0"], ["--threads"]),
    ],
)
def test_a_wrong_option_is_named_before_the_program_starts(warploom, options, words):
    result = warploom("run", *options, "--", "echo", "started", status=2)
    assert result.stdout == "" and all(word in result.stderr for word in words)


def test_a_missing_program_is_named(warploom):
    assert "no-such-program" in warploom("run", "--", "./no-such-program", status=127).stderr


def test_a_wrong_variable_is_named_by_the_driver(warploom):
    result = warploom.python("os.environ['WARPLOOM_MODE'] = 'fast'; Host()", status=1)
    assert "WARPLOOM_MODE" in result.stderr and "fast" in result.stderr


def test_a_missing_clang_gives_the_command_that_installs_it(warploom):
    result = warploom.python("Host().build('kernel void k() {}')", status=1, env={"WARPLOOM_CLANG": "./no-clang"})
    assert "apt install clang" in result.stderr


def test_a_damaged_copy_of_the_driver_is_replaced(warploom, tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path / "a cache")}
    warploom("run", "--", "true", env=env)
    (library,) = tmp_path.glob("a cache/warploom/*/libwarploom.*")
    library.write_bytes(b"damaged")
    assert warploom.python(DESCRIBE, env=env).stdout == "1 Warploom h100 132\n"


def test_the_c_api_refuses_misuse_and_check_explains_it(warploom, compiled):
    program = compiled("misuse.c")
    assert warploom("run", "--quiet", "--", program).stderr == ""
    explained = warploom("run", "--quiet", "--check", "--", program, status=1).stderr
    assert "clSetKernelArg: CL_INVALID_ARG_SIZE: argument 1 `scale` of k: it takes 4 bytes, not 8" in explained
    assert "CL_INVALID_KERNEL_ARGS: argument 0 `values` of k: it has not been set" in explained
    assert "the work-group size 7 does not divide the global size 64" in explained
    assert "bytes 200 to 300 are outside a buffer of 256" in explained
    assert "there is no kernel `kk`; the program has: k" in explained
    assert "clGetDeviceI" not in explained
