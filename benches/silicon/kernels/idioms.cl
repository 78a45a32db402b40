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
