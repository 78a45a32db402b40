"""Ten short and ten long launches that were written without sight of the model or of any timing."""

from collections.abc import Callable

import numpy as np
from case import Argument, Arguments, Case, Output, below, bits, floats, sparse_rows, zeros
from numpy import float16 as f16
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int16 as i16
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint16 as u16
from numpy import uint32 as u32
from numpy import uint64 as u64

K, M = 1 << 10, 1 << 20
PERIOD = 4_000_037
Size = int | tuple[int, ...]


def case(name: str, file: str, items: Size, group: Size, args: Arguments) -> Case:
    sizes = [size if isinstance(size, tuple) else (size,) for size in (items, group)]
    return Case(name, f"{file}.cl", name.partition("/")[2], sizes[0], sizes[1], args, tolerance=1e-3)


def repeated(count: int, make: Callable[[int], np.ndarray]) -> np.ndarray:
    """A large array that is quick to make, as its values recur after a prime number of them."""
    return np.resize(make(min(count, PERIOD)), count)


def reals(count: int, seed: int = 0, low: float = 0.0, high: float = 1.0, dtype: type = f32) -> np.ndarray:
    return repeated(count, lambda n: floats(n, seed, low, high, dtype))


def whole(count: int, limit: int, seed: int, dtype: type) -> np.ndarray:
    return repeated(count, lambda n: below(n, limit, seed).astype(dtype))


def srad(side: int) -> list[Argument]:
    return [*(zeros(side**2) for _ in range(5)), floats(side**2, 0, 1, 2.7), i32(side), i32(side), f32(0.07)]


def mri_q(voxels: int, samples: int) -> list[Argument]:
    waves = floats(4 * samples, 3, -32, 32)
    waves[3::4] = floats(samples, 4)
    return [zeros(2 * voxels), *(floats(voxels, axis, -0.5, 0.5) for axis in range(3)), waves, i32(samples)]


def cast_rays(width: int, side: int) -> list[Argument]:
    """A lattice of noisy blobs."""
    z, y, x = (np.abs(np.arange(side) % period * 2 / period - 1) for period in (53, 41, 37))
    volume = (230 * z[:, None, None] * y[:, None] * x).ravel() + below(side**3, 25)
    return [zeros(4 * width**2), volume.astype(u8), i32(side), f32(0.25)]


def rasterise(triangles: int, width: int, height: int) -> list[Argument]:
    corners = np.zeros((triangles, 3, 4), i16)
    for axis, limit in enumerate((width, height, 30_000)):
        corners[:, :, axis] = below(triangles, limit, axis)[:, None] + below(3 * triangles, 12, 3 + axis).reshape(-1, 3)
    return [Output(np.full(width * height, 2**32 - 1, u32)), corners.ravel(), i32(width), i32(height)]


def suppress_boxes(boxes: int) -> list[Argument]:
    """Corners are whole pixels, so that areas are exact."""
    low = below(2 * boxes, 800).reshape(-1, 2)
    high = low + 32 + below(2 * boxes, 200, 1).reshape(-1, 2)
    return [zeros(boxes**2 // 64, u64), np.hstack([low, high]).astype(f32).ravel(), f32(0.5)]


def stars(count: int, seed: int) -> np.ndarray:
    x, y, z = (floats(count, seed + axis, -1, 1, f64) for axis in range(3))
    return (np.stack([x, y, z, 0 * x]) / np.sqrt(x * x + y * y + z * z)).T.astype(f32).ravel()


def angular_pairs(count: int) -> list[Argument]:
    cosines = 1 - 2 * (np.arange(32) / 32) ** 2
    return [zeros(32, u32), stars(count, 0), stars(count, 3), cosines.astype(f32)]


def principal_stresses(tensors: int) -> list[Argument]:
    return [zeros(3 * tensors, f64), floats(6 * tensors, 0, -1, 1, f64)]


def viterbi(sequences: int, steps: int) -> list[Argument]:
    model = [floats(64 * 64, 1, -8, 0), floats(32 * 64, 2, -8, 0)]
    symbols = whole(sequences * steps, 32, 0, u8)
    return [zeros(64 * sequences), zeros(64 * sequences * steps, u8), symbols, *model, i32(steps)]


def ntt(polynomials: int) -> list[Argument]:
    roots = [(pow(17, int(f"{i:07b}"[::-1], 2), 3329) << 16) % 3329 for i in range(128)]
    return [Output(whole(256 * polynomials, 3329, 0, i16)), np.array(roots, i16)]


def huffman(chunks: int, words: int) -> list[Argument]:
    """The code is complete, so any bits are a valid stream. A chunk has room for codes of the greatest length."""
    lengths = np.repeat([3, 4, 6, 8, 10], [2, 4, 16, 32, 128])
    table = np.repeat(np.stack([np.arange(len(lengths)), lengths], axis=1), 1024 >> lengths, axis=0)
    room = 4 * words * 10 // 32 + 1
    starts = np.arange(chunks, dtype=u32) * u32(room)
    return [zeros(chunks * words, u32), bits(chunks * room), starts, table.astype(u8).ravel(), i32(words)]


def background(pixels: int) -> list[Argument]:
    """Most pixels are near their first mode."""
    frame = whole(pixels, 256, 0, u8)
    means = reals(3 * pixels, 1, 0, 255)
    means[:pixels] = frame + reals(pixels, 2, -20, 20)
    weights = np.concatenate([reals(pixels, 3, 0.5, 0.8), reals(2 * pixels, 4, 0.05, 0.3)])
    return [zeros(pixels, u8), Output(weights), Output(means), Output(reals(3 * pixels, 5, 20, 100)), frame, f32(0.02)]


def vertex_normals(width: int, height: int) -> list[Argument]:
    """A terrain with two triangles to each square."""
    row, vertices = width + 1, (width + 1) * (height + 1)
    y, x = np.divmod(np.arange(vertices, dtype=i32), row)
    positions = np.stack([x.astype(f32), y.astype(f32), reals(vertices)], axis=1)
    squares = np.flatnonzero((x < width) & (y < height)).astype(i32)
    corners = squares[:, None] + np.array([0, 1, row, 1, row + 1, row], i32)
    return [zeros(3 * vertices), positions.ravel(), corners.ravel()]


def euler_flux(cells: int) -> list[Argument]:
    """Cells are numbered in fronts: two neighbours are in a cell's own front, and one in each of the next."""
    neighbours = whole(4 * cells, 128, 0, i32).reshape(4, cells)
    neighbours += np.arange(cells, dtype=i32)
    neighbours += np.array([[-128], [1], [-cells // 256], [cells // 256]], i32)
    neighbours[(neighbours >= cells) | (whole(4 * cells, 100, 1, u8).reshape(4, cells) == 0)] = -1
    state = np.concatenate([reals(cells, 2, 1, 1.4), reals(3 * cells, 3, -0.5, 0.5), reals(cells, 4, 2.5, 3)])
    return [zeros(5 * cells), state, neighbours.ravel(), reals(12 * cells, 5, -1, 1)]


def cross_sections(neutrons: int, points: int) -> list[Argument]:
    """The twelve materials of a reactor, from 192 nuclides."""
    starts = np.cumsum([0, 34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9]).astype(u32)
    entries = int(starts[-1])
    tables = reals(192 * points * 6, 0, dtype=f64).reshape(192, points, 6)
    energies = np.cumsum(tables[:, :, 0] + 0.01, axis=1)
    tables[:, :, 0] = (energies - energies[:, :1]) / (energies[:, -1:] - energies[:, :1])
    materials = [starts, np.arange(entries, dtype=u32) * u32(37) % u32(192), floats(entries, 3, dtype=f64)]
    queries = [floats(neutrons, 1, dtype=f64), below(neutrons, 12, 2)]
    return [zeros(5 * neutrons, f64), *queries, *materials, tables.ravel(), i32(points)]


def spectral_laplace(elements: int) -> list[Argument]:
    nodes = 512 * elements
    return [zeros(nodes, f64), reals(nodes, 0, dtype=f64), reals(6 * nodes, 1, dtype=f64), floats(64, 2, -1, 1, f64)]


def boris(side: int, each: int) -> list[Argument]:
    """The particles were sorted by cell some steps ago, and have since strayed by a cell or so."""
    particles = each * side**2
    y, x = np.divmod(np.arange(side**2), side)
    positions = np.repeat(np.stack([x, y], axis=1).astype(f64), each, axis=0).ravel()
    positions += reals(2 * particles, 0, -0.5, 1.5, f64)
    np.clip(positions, 0, side - 0.01, out=positions)
    fields = [reals(3 * (side + 1) ** 2, seed, -1, 1, f64) for seed in (2, 3)]
    return [Output(positions), Output(reals(3 * particles, 1, -1, 1, f64)), *fields, i32(side), f64(0.1)]


def quantised_search(vectors: int, each: int) -> list[Argument]:
    return [zeros(vectors), repeated(4 * vectors, bits), floats(16 * 256, 1), i32(each)]


def revenue(rows: int, each: int) -> list[Argument]:
    columns = [whole(rows, 2526, 0, u16), whole(rows, 11, 1, u8), whole(rows, 50, 2, u8), whole(rows, 10**7, 3, u32)]
    return [zeros(rows // (256 * each), u64), *columns, i32(730), i32(each)]


def colour_graph(nodes: int) -> list[Argument]:
    """Three nodes in ten have a colour already."""
    colours = np.maximum(below(nodes, 10, 2).astype(i32) - 7, -1)
    return [zeros(nodes, i32), colours, bits(nodes, 3), *sparse_rows(nodes, 11, nodes)]


def rotary(tokens: int, heads: int) -> list[Argument]:
    """A batch of prompts of 4,096 tokens."""
    angles = np.outer(np.arange(4 * K), 10_000 ** (-np.arange(64) / 64)).ravel()
    tensors = [Output(reals(tokens * heads * 128, seed, -2, 2, f16)) for seed in (0, 1)]
    return [*tensors, np.arange(tokens, dtype=u32) % u32(4 * K), np.cos(angles).astype(f32), np.sin(angles).astype(f32)]


CASES = [
    case("blind_short/srad", "images", (2 * K, 2 * K), (16, 16), lambda: srad(2 * K)),
    case("blind_short/mri_q", "images", 128 * K, 256, lambda: mri_q(128 * K, 128)),
    case("blind_short/cast_rays", "images", (384, 384), (16, 8), lambda: cast_rays(384, 128)),
    case("blind_short/rasterise", "images", 256 * K, 128, lambda: rasterise(256 * K, 1920, 1080)),
    case("blind_short/suppress_boxes", "images", (6 * K, 96), (64, 1), lambda: suppress_boxes(6 * K)),
    case("blind_short/angular_pairs", "physics", (4 * K, 32), (128, 1), lambda: angular_pairs(4 * K)),
    case("blind_short/principal_stresses", "physics", 384 * K, 128, lambda: principal_stresses(384 * K)),
    case("blind_short/viterbi", "records", 64 * K, 64, lambda: viterbi(K, 24)),
    case("blind_short/ntt", "records", 128 * 24 * K, 128, lambda: ntt(24 * K)),
    case("blind_short/huffman", "records", 96 * K, 128, lambda: huffman(96 * K, 24)),
    case("blind_long/background", "images", 24 * M, 256, lambda: background(24 * M)),
    case("blind_long/vertex_normals", "images", 12 * M, 256, lambda: vertex_normals(3 * K, 2 * K)),
    case("blind_long/euler_flux", "physics", 12 * M, 192, lambda: euler_flux(12 * M)),
    case("blind_long/cross_sections", "physics", 256 * K, 128, lambda: cross_sections(256 * K, 30_011)),
    case("blind_long/spectral_laplace", "physics", 512 * 44 * K, 512, lambda: spectral_laplace(44 * K)),
    case("blind_long/boris", "physics", 20 * M, 128, lambda: boris(K, 20)),
    case("blind_long/quantised_search", "records", 2 * M, 256, lambda: quantised_search(64 * M, 32)),
    case("blind_long/revenue", "records", 6 * M, 256, lambda: revenue(96 * M, 16)),
    case("blind_long/colour_graph", "records", 12 * M, 256, lambda: colour_graph(12 * M)),
    case("blind_long/rotary", "records", (16, 32, 56 * K), (16, 16, 1), lambda: rotary(56 * K, 32)),
]
