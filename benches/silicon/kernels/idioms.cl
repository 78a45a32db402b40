// Phrases that kernels often have, each alone in a loop. `x` and `y` change in every trip, `c` differs only between
// lanes, and `u` is an argument. `table` is small and stays in the L1.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define IDIOM(name, T, ...) \
    kernel void idiom_##name(global T *out, global const T *table, int trips, int argument) { \
        int l = get_local_id(0); \
        T x = l + 1, y = l % 7 + 2, c = l % 5 + 3, u = argument, sum = 0; \
        _Pragma("unroll 1") for (int i = 0; i < trips; i++) { \
            x += 3, y += c; \
            __VA_ARGS__; \
        } \
        out[get_global_id(0)] = sum; \
    }

typedef struct {
    float x, y, z;
} Point;

IDIOM(nothing, int, sum += x ^ y)
IDIOM(by_ten, int, sum += x / 10 + y % 10)
IDIOM(by_eight, int, sum += x / 8 + y % 8)
IDIOM(row_and_column, int, sum += x / u * 3 + x % u)
IDIOM(wrap_around, int, sum += (x + u - 1) % u ^ (x + 1) % u)
IDIOM(clamped, int, sum += min(max(x - y, 0), u - 1))
IDIOM(distance, int, sum += abs(x - y))
IDIOM(in_bounds, int, if (x >= 0 && x < u && y >= 0 && y < u) sum += c)
IDIOM(three_ways, int, sum += x < y ? -1 : x > y ? c : 0)
IDIOM(least_of_three, int, sum = min(min(sum + c, x + 1), y + u))
IDIOM(fields, uint, sum += (x >> 3 & 31) * (y >> 8 & 255))
IDIOM(pack_bytes, uint, sum ^= x & 255 | (y & 255) << 8 | (sum & 255) << 16 | c << 24)
IDIOM(counted, int, sum += x > y; sum += x == u)
IDIOM(cases, int, switch (i & 7) {
    case 0: sum += x; break;
    case 1: sum ^= y; break;
    case 2: sum -= c; break;
    case 3: sum *= 3; break;
    case 5: sum >>= 1; break;
    default: sum++;
})
IDIOM(shorts, short, sum += x * y >> 3; sum = max(sum, c))
IDIOM(bytes, uchar, sum = (sum + x + y) / 3; if (x > y) sum ^= c)
IDIOM(wide_sum, ulong, sum += x * y >> 7)
IDIOM(wide_compare, long, if (x < y) sum += c)
IDIOM(wide_by_ten, ulong, sum += (x << 33) / 10)
IDIOM(wide_remainder, ulong, sum += (x * y << 20) % u)
IDIOM(modular_product, uint, sum = (ulong)(sum + x) * y % 1000000007)
IDIOM(float_nothing, float, sum += x * y)
IDIOM(double_literal, float, sum += 0.3 * x + y)
IDIOM(exact_literal, float, sum += (float)(0.5 * x) + (float)(y + 1.0))
IDIOM(inverse_root, float, sum += 1 / sqrt(x * x + y * y))
IDIOM(over_root, float, sum += c / sqrt(x))
IDIOM(inverse, float, sum += 1 / x)
IDIOM(three_quotients, float, sum += (c / x) * (u / x) + y / x)
IDIOM(native_quotient, float, sum += native_divide(x, c))
IDIOM(square, float, sum += pow(x - y, 2))
IDIOM(power, float, sum += pow(x, 1.5f))
IDIOM(bell, float, sum += exp(-x * x / (2 * u * u)))
IDIOM(sigmoid, float, sum += 1 / (1 + exp(-x * 0.01f)))
IDIOM(sine_and_cosine, float, sum += 2 + sin(x) * cos(x))
IDIOM(fraction, float, float f = x * 0.37f; sum += f - floor(f) + (int)f)
IDIOM(from_counter, float, sum += (float)i * x + (float)(l + i))
IDIOM(unit_vector, float, float3 n = normalize((float3)(x, y, c)); sum += n.x + n.y * n.z)
IDIOM(vector_length, float, sum += length((float3)(x, y, c)))
IDIOM(saturated, float, sum += clamp(x * 0.001f, 0.0f, 1.0f))
IDIOM(greater, float, if (x - y > sum) sum = x - y)
IDIOM(rectified, float, float d = x - y; sum += d > 0 ? d : 0)
IDIOM(magnitude, float, float d = x - y; sum += d < 0 ? -d : d)
IDIOM(double_nothing, double, sum += x * y)
IDIOM(double_by_lane, double, sum += x / c)
IDIOM(double_by_three, double, sum += x / 3)
IDIOM(double_quotients, double, sum += (c / x) * (y / x))
IDIOM(double_inverse_root, double, sum += 1 / sqrt(x))
IDIOM(double_greater, double, sum = fmax(sum, fabs(x - y)))
IDIOM(grid, float, sum += table[(l + i) / 32 * argument + l % 32])
IDIOM(stencil, float, int at = l + i + 64;
      sum += table[at - 1] + table[at + 1] + table[at - argument / 8] + table[at + argument / 8])
IDIOM(edges, float, int at = l + i; sum += table[at > 0 ? at - 1 : at] + table[at < argument ? at + 1 : at])
IDIOM(guarded_load, float, if (l + i < argument) sum += table[l + i] * c)
IDIOM(points, float, Point p = ((global const Point *)table)[l / 8 + i]; sum += p.x * x + p.y * y + p.z)
IDIOM(wide_index, float, size_t at = get_local_id(0) + (size_t)i * (argument / 16); sum += table[at])

// Built-ins that are several instructions.
IDIOM(mul24, int, sum = mad24(x, y, sum) & 0xffff; sum += mul24(x, c))
IDIOM(rotate, uint, sum = rotate(sum ^ x, 7u) + rotate(y, c))
IDIOM(add_sat, int, sum = add_sat(sum, x))
IDIOM(sub_sat, uint, sum += sub_sat(x, y))
IDIOM(hadd, uint, sum = hadd(sum, x))
IDIOM(abs_diff, uint, sum += abs_diff(x, y))
IDIOM(integer_clamp, int, sum += clamp(x - y, 0, u))
IDIOM(bitselect, uint, sum = bitselect(sum, x, y))
IDIOM(select, float, sum += select(x, y, isless(x, y)))
IDIOM(to_byte, float, sum += convert_uchar_sat(x - y))
IDIOM(to_nearest, float, sum += convert_int_rte(x * 0.37f))
IDIOM(byte_vectors, uint, sum = as_uint(as_uchar4(sum) + min(as_uchar4(x), as_uchar4(y))))
IDIOM(pixels, uint, sum = as_uint(convert_uchar4_sat(convert_float4(as_uchar4(x * y + sum)) * 1.5f)))
IDIOM(dot, float, sum += dot((float4)(x, y, c, u), (float4)(y, c, x, x)))
IDIOM(cross, float, float3 n = cross((float3)(x, y, c), (float3)(u, x, y)); sum += fabs(n.x) + fabs(n.y) + fabs(n.z))
IDIOM(plane_distance, float, sum += distance((float2)(x, y), (float2)(c, u)))
IDIOM(length_of_four, float, sum += length((float4)(x, y, c, u)))
IDIOM(double_length, double, sum += length((double3)(x, y, c)))
IDIOM(fast_length, float, sum += fast_length((float3)(x, y, c)))
IDIOM(fast_normalize, float, float3 n = fast_normalize((float3)(x, y, c)); sum += n.x + n.y * n.z)
IDIOM(smoothstep, float, sum += smoothstep(c, u, x))
IDIOM(step, float, sum += step(x, y))
IDIOM(sign, float, sum += 2 + sign(x - y))
IDIOM(mix, float, sum += mix(x, y, 0.25f))
IDIOM(float_max, float, sum += max(x, y) + min(x, u))
IDIOM(sincos, float, float cosine, sine = sincos(x, &cosine); sum += 2 + sine * cosine)
IDIOM(modf, float, float whole; sum += modf(x * 0.37f, &whole) * whole)
IDIOM(fmod, float, sum += fmod(x, c))
IDIOM(round, float, sum += round(x * 0.37f) + ceil(y * 0.37f))
IDIOM(pown, float, sum += pown(x, 3))
IDIOM(half_sqrt, float, sum += half_sqrt(x) + half_exp(x * 0.01f))
IDIOM(is_finite, float, if (isfinite(x) && !isnan(y)) sum += c)
IDIOM(any, int, if (any((int4)(x, y, c, u) > (int4)(y, 500, x, sum))) sum += c)
IDIOM(vload4, float, float4 v = vload4(l / 8 + i, table); sum += v.x + v.y + v.z + v.w)
IDIOM(element, float, float v[4] = {x, y, c, u}; sum += v[(l + i) & 3])
IDIOM(mad, float, sum = mad(x, y, sum))
