// Kernels whose lanes go their own ways.

typedef struct { int left, top, right, bottom; } Box;

// Counts the leaves of a complete tree of boxes that a square touches, with a stack in private memory.
kernel void query_tree(global uint *found, global const Box *boxes, global const int2 *points, int reach,
                       int first_leaf) {
    const int2 p = points[get_global_id(0)];
    int stack[32], height = 0, count = 0;
    stack[height++] = 1;
    while (height > 0) {
        const int node = stack[--height];
        const Box box = boxes[node];
        if (p.x + reach < box.left || p.x - reach > box.right || p.y + reach < box.top || p.y - reach > box.bottom)
            continue;
        if (node >= first_leaf) {
            count++;
        } else {
            stack[height++] = 2 * node + 1;
            stack[height++] = 2 * node;
        }
    }
    found[get_global_id(0)] = count;
}

// Each work-item runs a program of its own.
kernel void interpret(global uint *results, global const uchar *programs, int length) {
    const uint id = get_global_id(0);
    uint a = id, b = 1;
    for (int at = 0; at < length; at++) {
        const uchar code = programs[at * get_global_size(0) + id], operand = code >> 3;
        switch (code & 7) {
        case 0: a += operand; break;
        case 1: a *= b | 1; break;
        case 2: b ^= rotate(a, (uint)operand); break;
        case 3: a += b / (operand + 1); break;
        case 4: if (a & 1) at++; break;
        case 5: for (int i = 0; i < (operand & 3); i++) b = b * b + a; break;
        case 6: b += popcount(a) + clz(b); break;
        default: { const uint t = a; a = b; b = t; }
        }
    }
    results[id] = a ^ b;
}

// Counts the ways to complete a board of queens, whose first five rows the work-item's number gives.
kernel void queens(global uint *ways, int n) {
    uint columns[16], rising[16], falling[16], untried[16], choice = get_global_id(0), count = 0;
    const uint all = (1 << n) - 1;
    int row = 0;
    columns[0] = rising[0] = falling[0] = 0;
    untried[0] = 1 << choice % n;
    while (row >= 0) {
        if (untried[row] == 0) {
            row--;
            continue;
        }
        const uint queen = untried[row] & -untried[row];
        untried[row] ^= queen;
        columns[row + 1] = columns[row] | queen;
        rising[row + 1] = (rising[row] | queen) << 1;
        falling[row + 1] = (falling[row] | queen) >> 1;
        row++;
        untried[row] = all & ~(columns[row] | rising[row] | falling[row]);
        if (row < 5) untried[row] &= 1 << (choice /= n) % n;
        count += row == n;
    }
    ways[get_global_id(0)] = count;
}
