// Application kernels at the sizes that programs really launch: most are short, and many leave the GPU half
// empty. The model may be tuned on them. everyday.csv has their times on an H100.
#include "applications.h"

KERNEL add_vectors(float *out, const float *x, const float *y, int n) {
    int i = thread_id();
    if (i < n) out[i] = x[i] + y[i];
}

KERNEL scale_in_place(float *x, float by, int n) {
    for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) x[i] = x[i] * by + 1;
}

KERNEL number_entries(unsigned *out, int n) {
    if (thread_id() < n) out[thread_id()] = thread_id();
}

KERNEL final_sum(float *out, const float *parts, int n) {
    __shared__ float sums[1024];
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += parts[i];
    sums[threadIdx.x] = sum;
    __syncthreads();
    for (int span = blockDim.x / 2; span; span /= 2) {
        if (threadIdx.x < span) sums[threadIdx.x] += sums[threadIdx.x + span];
        __syncthreads();
    }
    if (!threadIdx.x) *out = sums[0];
}

KERNEL interleaved_sum(float *out, const float *in) {
    __shared__ float sums[256];
    sums[threadIdx.x] = in[thread_id()];
    __syncthreads();
    for (unsigned span = 1; span < blockDim.x; span *= 2) {
        if (threadIdx.x % (2 * span) == 0) sums[threadIdx.x] += sums[threadIdx.x + span];
        __syncthreads();
    }
    if (!threadIdx.x) out[blockIdx.x] = sums[0];
}

KERNEL serial_prefix(float *out, const float *in, int n) {
    out[0] = in[0];
    for (int i = 1; i < n; i++) out[i] = out[i - 1] + in[i];
}

KERNEL sweep_scan(float *out, const float *in, int n) {
    __shared__ float tree[1024];
    int t = threadIdx.x, step = 1;
    tree[2 * t] = in[2 * thread_id()], tree[2 * t + 1] = in[2 * thread_id() + 1];
    for (int d = n / 2; d; d /= 2, step *= 2) {
        __syncthreads();
        if (t < d) tree[step * (2 * t + 2) - 1] += tree[step * (2 * t + 1) - 1];
    }
    if (!t) tree[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        step /= 2;
        __syncthreads();
        if (t >= d) continue;
        float left = tree[step * (2 * t + 1) - 1];
        tree[step * (2 * t + 1) - 1] = tree[step * (2 * t + 2) - 1];
        tree[step * (2 * t + 2) - 1] += left;
    }
    __syncthreads();
    out[2 * thread_id()] = tree[2 * t], out[2 * thread_id() + 1] = tree[2 * t + 1];
}

KERNEL diagonal_factor(float *out, const float *matrix, int n) {
    __shared__ float tile[16][16];
    int t = threadIdx.x;
    for (int i = 0; i < 16; i++) tile[i][t] = matrix[i * n + t] + 20 * (i == t);
    __syncthreads();
    for (int i = 0; i < 15; i++) {
        if (t > i) {
            for (int j = 0; j < i; j++) tile[t][i] -= tile[t][j] * tile[j][i];
            tile[t][i] /= tile[i][i];
        }
        __syncthreads();
        if (t > i)
            for (int j = 0; j <= i; j++) tile[i + 1][t] -= tile[i + 1][j] * tile[j][t];
        __syncthreads();
    }
    for (int i = 1; i < 16; i++) out[i * n + t] = tile[i][t];
}

KERNEL pivot_multipliers(float *out, const float *matrix, int n, int pivot) {
    int y = thread_id() + pivot + 1;
    if (y < n) out[y * n + pivot] = matrix[y * n + pivot] / matrix[pivot * n + pivot];
}

KERNEL subtract_rows(float *matrix, const float *factors, int n, int pivot) {
    int y = column() + pivot + 1, x = row() + pivot;
    if (x < n && y < n) matrix[y * n + x] -= factors[y * n + pivot] * matrix[pivot * n + x];
}

KERNEL small_product(float *c, const float *a, const float *b, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row() * n + k] * b[k * n + column()];
    c[row() * n + column()] = sum;
}

KERNEL product_in_memory(float *c, const float *a, const float *b, int n) {
    c[row() * n + column()] *= 0.5f;
    for (int k = 0; k < n; k++) c[row() * n + column()] += 1.5f * a[row() * n + k] * b[k * n + column()];
}

KERNEL crosswise_product(float *c, const float *a, const float *b, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[column() * n + k] * b[k * n + row()];
    c[column() * n + row()] = sum;
}

KERNEL transposed_vector(float *out, const float *matrix, const float *x, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += matrix[i * n + thread_id()] * x[i];
    out[thread_id()] = sum;
}

KERNEL dense_layer(float *out, const float *weights, const float *in, int inputs) {
    float sum = 0;
    for (int i = 0; i < inputs; i++) sum += weights[column() * inputs + i] * in[blockIdx.y * inputs + i];
    out[blockIdx.y * gridDim.x * blockDim.x + column()] = 1 / (1 + expf(-sum));
}

KERNEL adjust_weights(float *weights, float *changes, const float *errors, const float *in) {
    int i = 17 * row() + threadIdx.x + 18;
    weights[i] += 0.3 * errors[threadIdx.x + 1] * in[row() + 1] + 0.3 * changes[i];
    changes[i] = 0.3 * errors[threadIdx.x + 1] * in[row() + 1] + 0.3 * changes[i];
}

KERNEL follow_links(unsigned *out, const unsigned *links, unsigned mask, int hops) {
    unsigned at = thread_id();
    for (int i = 0; i < hops; i++) at = links[at] & mask;
    out[thread_id()] = at;
}

struct tree_node {
    int place, keys[65], children[65], is_leaf;
};

KERNEL wide_tree_search(int *out, const tree_node *nodes, const unsigned *wanted, int height) {
    __shared__ int at;
    if (!threadIdx.x) at = 0;
    for (int level = 0; level < height; level++) {
        __syncthreads();
        const tree_node *node = &nodes[at];
        bool here = (node->keys[threadIdx.x] | 1) && threadIdx.x == (wanted[blockIdx.x] >> 6 * level & 63);
        __syncthreads();
        if (here) at = node->children[threadIdx.x] & 8191;
    }
    __syncthreads();
    if (!threadIdx.x) out[blockIdx.x] = nodes[at].place;
}

KERNEL visit_neighbours(unsigned *costs, const uint2 *nodes, const unsigned *edges,
                        const unsigned char *marks, unsigned mask) {
    if (marks[thread_id()] % 8) return;
    for (unsigned i = 0; i < nodes[thread_id()].y % 12; i++) {
        unsigned other = edges[6 * thread_id() + i] & mask;
        if (marks[other] % 2) costs[other] = costs[thread_id()] + 1;
    }
}

KERNEL skewed_rows(float *out, const float *values, const unsigned *columns, const float *x) {
    unsigned length = 256 / (1 + mix(thread_id()) % 64);
    float sum = 0;
    for (unsigned i = 24 * thread_id(); i < 24 * thread_id() + length; i++)
        sum += values[i] * x[columns[i] % 16384];
    out[thread_id()] = sum;
}

KERNEL first_above(unsigned *out, const float *table, const float *wanted, int n) {
    int i = 0;
    while (i < n && (float)i / n + table[i] * 1e-6f < wanted[thread_id()] - 0.5f) i++;
    out[thread_id()] = i;
}

KERNEL sort_segments(float *out, const float *in, int length) {
    float *own = out + thread_id() * length;
    for (int i = 0; i < length; i++) {
        float x = in[thread_id() * length + i];
        int at = i;
        for (; at && own[at - 1] > x; at--) own[at] = own[at - 1];
        own[at] = x;
    }
}

KERNEL merge_runs(unsigned *out, const unsigned *in, int length) {
    const unsigned *p = in + thread_id() * 2 * length, *q = p + length;
    for (int i = 0, j = 0; i + j < 2 * length;)
        if (j == length || (i < length && 8 * i + p[i] % 8 < 8 * j + q[j] % 8))
            out[thread_id() * 2 * length + i + j] = p[i], i++;
        else
            out[thread_id() * 2 * length + i + j] = q[j], j++;
}

KERNEL knapsack_rows(unsigned *table, const unsigned *items, int count) {
    for (int i = 0; i < count; i++) {
        unsigned t = threadIdx.x, weight = items[i] % 50, *before = table + i * blockDim.x;
        before[blockDim.x + t] = t < weight ? before[t] : max(before[t], before[t - weight] + items[i] % 99);
        __syncthreads();
    }
}

KERNEL hailstones(unsigned *out) {
    unsigned steps = 0;
    for (u64 n = thread_id() + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    out[thread_id()] = steps;
}

KERNEL common_divisors(unsigned *out, const unsigned *x, const unsigned *y) {
    unsigned p = x[thread_id()], q = y[thread_id()];
    while (q) {
        unsigned rest = p % q;
        p = q, q = rest;
    }
    out[thread_id()] = p;
}

KERNEL modular_powers(u64 *out, const unsigned *bases, unsigned exponent, u64 modulus) {
    u64 result = 1, base = bases[thread_id()] % modulus;
    for (; exponent; exponent /= 2, base = base * base % modulus)
        if (exponent & 1) result = result * base % modulus;
    out[thread_id()] = result;
}

KERNEL congruential_hits(unsigned *out, int draws) {
    long long state = thread_id() + 1;
    unsigned hits = 0;
    for (int i = 0; i < draws; i++) hits += (state = state * 48271 % 2147483647) < 1000000000;
    out[thread_id()] = hits;
}

KERNEL strided_tensor(float *out, const float *in, const long long *sizes, int axes) {
    long long rest = thread_id(), offset = 0;
    for (int i = 0; i < axes; i++) offset += rest % sizes[i] * sizes[axes + i], rest /= sizes[i];
    out[thread_id()] = in[offset];
}

KERNEL wide_buckets(unsigned *out, const u64 *keys, u64 buckets) {
    u64 x = keys[thread_id()];
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull, x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    out[thread_id()] = (x ^ x >> 31) % buckets;
}

KERNEL digit_sums(unsigned *out, const u64 *in) {
    unsigned sum = 0;
    for (u64 x = in [thread_id()]; x; x /= 10) sum += x % 10;
    out[thread_id()] = sum;
}

KERNEL slow_fourier(float2 *out, const float2 *in, int n) {
    float2 sum = {};
    for (int i = 0; i < n; i++) {
        float s, c;
        sincosf(-6.2831853f * i * thread_id() / n, &s, &c);
        sum = {sum.x + in[i].x * c - in[i].y * s, sum.y + in[i].x * s + in[i].y * c};
    }
    out[thread_id()] = sum;
}

KERNEL rotary_positions(float2 *out, const float2 *in, int pairs) {
    float s, c;
    sincosf(blockIdx.x * powf(10000, -(float)(threadIdx.x % pairs) / pairs), &s, &c);
    float2 x = in[thread_id()];
    out[thread_id()] = {x.x * c - x.y * s, x.x * s + x.y * c};
}

KERNEL pendulums(float *out, const float *angles, int steps) {
    float angle = angles[thread_id()], speed = 0;
    for (int i = 0; i < steps; i++)
        speed += 0.01f * (1.2f * cosf(0.007f * i) - sinf(angle) - 0.1f * speed), angle += 0.01f * speed;
    out[thread_id()] = angle;
}

KERNEL reaction_rates(double *out, const float *heat, const float *laws, int count) {
    double t = 1000.0 * heat[thread_id()], sum = 0;
    for (int i = 0; i < count; i++) sum += pow(t, (double)laws[2 * i]) * exp(-900.0 * laws[2 * i + 1] / t);
    out[thread_id()] = sum;
}

KERNEL membrane_gates(double *out, const float *starts, int steps) {
    double v = -65.0 * starts[thread_id()], m = 0.05, h = 0.6;
    for (int i = 0; i < steps; i++) {
        m += 0.01 * (0.1 * (v + 40.1) / (1 - exp(-(v + 40.1) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m);
        h += 0.01 * (0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10)));
        v -= 0.01 * (120 * m * m * m * h * (v - 50) + 0.3 * (v + 54));
    }
    out[thread_id()] = v;
}

KERNEL gamma_by_accident(float *out, const float *in) { out[thread_id()] = pow(in[thread_id()] / 1.5, 2.2); }

KERNEL log_likelihoods(double *out, const float *x) {
    double k = 20.0 * x[thread_id()];
    out[thread_id()] = k * log(7.5) - lgamma(k + 1) + erf(k / 30);
}

KERNEL geodetic_places(double3 *out, const float2 *in) {
    double north = in[thread_id()].x, east = in[thread_id()].y,
           radius = 6378137 / sqrt(1 - 0.00669 * sin(north) * sin(north));
    double x = radius * cos(north) * cos(east), y = radius * cos(north) * sin(east);
    out[thread_id()] = {x, y, atan2(radius * sin(north), hypot(x, y))};
}

struct body {
    float x, y, z, vx, vy, vz;
};

KERNEL move_bodies(body *all, float dt) {
    body &own = all[thread_id()];
    own.x += dt * own.vx, own.y += dt * own.vy, own.z += dt * own.vz;
}

KERNEL pull_bodies(body *out, const body *all, int n) {
    float x = 0, y = 0, z = 0;
    for (int i = 0; i < n; i++) {
        float dx = all[i].x - all[thread_id()].x, dy = all[i].y - all[thread_id()].y,
              dz = all[i].z - all[thread_id()].z, inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-9f);
        x += dx * inverse * inverse * inverse, y += dy * inverse * inverse * inverse;
        z += dz * inverse * inverse * inverse;
    }
    out[thread_id()].vx += x, out[thread_id()].vy += y, out[thread_id()].vz += z;
}

struct account {
    double balance, rate, limit;
    int owner, flags, history[8];
};

KERNEL pay_interest(account *all) {
    account &own = all[thread_id()];
    own.balance += own.balance * own.rate;
    own.flags = own.balance > own.limit;
}

KERNEL copy_accounts(account *out, const account *in) { out[thread_id()] = in[thread_id()]; }

KERNEL reorder_bodies(body *out, const body *in, const unsigned *order, unsigned mask) {
    out[thread_id()] = in[order[thread_id()] & mask];
}

KERNEL start_generators(unsigned *states, unsigned seed) {
    for (int i = 0; i < 12; i++) states[12 * thread_id() + i] = seed = seed * 69069 + thread_id();
}

KERNEL invert_colours(uchar3 *out, const uchar3 *in) {
    uchar3 p = in[thread_id()];
    out[thread_id()] = make_uchar3(255 - p.x, 255 - p.y, 255 - p.z);
}

KERNEL split_fields(float *out, const body *in, int n) {
    body own = in[thread_id()];
    float fields[] = {own.x, own.y, own.z, own.vx, own.vy, own.vz};
    for (int i = 0; i < 6; i++) out[i * n + thread_id()] = fields[i];
}

KERNEL join_features(float *out, const float *in, int n, int features) {
    for (int i = 0; i < features; i++) out[thread_id() * features + i] = in[i * n + thread_id()];
}

struct cell {
    double density, momentum[3], energy;
};

KERNEL cell_fluxes(cell *out, const cell *in, int n) {
    int i = (row() + 1) * n + column();
    cell own = in[i], sum = {};
    for (int other : {i - 1, i + 1, i - n, i + n}) {
        sum.density += in[other].density - own.density, sum.energy += in[other].energy - own.energy;
        for (int axis = 0; axis < 3; axis++) sum.momentum[axis] += in[other].momentum[axis] * own.density;
    }
    out[i] = sum;
}

KERNEL plain_transpose(float *out, const float *in, int n) {
    out[column() * n + row()] = in[row() * n + column()];
}

KERNEL reading_transpose(float *out, const float *in, int n) {
    out[row() * n + column()] = in[column() * n + row()];
}

KERNEL tiled_transpose(float *out, const float *in, int n) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;
    for (int i = threadIdx.y; i < 32; i += 8) tile[i][threadIdx.x] = in[(y + i) * n + x + threadIdx.x];
    __syncthreads();
    for (int i = threadIdx.y; i < 32; i += 8) out[(x + i) * n + y + threadIdx.x] = tile[threadIdx.x][i];
}

KERNEL look_up(float *out, const float *table, const unsigned *keys, unsigned mask) {
    out[thread_id()] = table[keys[thread_id()] & mask];
}

KERNEL permute(float *out, const float *in, const unsigned *keys, unsigned mask) {
    out[keys[thread_id()] & mask] = in[thread_id()];
}

KERNEL reverse_bits(float2 *out, const float2 *in, int bits) {
    out[__brev(thread_id()) >> (32 - bits)] = in[thread_id()];
}

KERNEL jacobi_sweep(float *out, const float *in, int n) {
    int x = column(), y = row(), i = y * n + x;
    if (x && y && x < n - 1 && y < n - 1) out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

KERNEL red_points(float *grid, int n) {
    int y = row() + 1, i = y * n + 2 * column() + y % 2;
    grid[i] = 0.1f * grid[i] + 0.2f * (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]);
}

KERNEL sideways_stencil(float *out, const float *in, int n) {
    int i = (column() + 1) * n + row();
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * in[i];
}

KERNEL boundary_copy(float *grid, int n) {
    int i = thread_id();
    grid[i] = grid[n + i], grid[(n - 1) * n + i] = grid[(n - 2) * n + i];
    grid[i * n] = grid[i * n + 1], grid[i * n + n - 1] = grid[i * n + n - 2];
}

KERNEL halve_image(float *out, const float *in, int n) {
    const float *p = in + 4 * row() * n + 2 * column();
    out[row() * n + column()] = (p[0] + p[1] + p[2 * n] + p[2 * n + 1]) / 4;
}

KERNEL block_distances(float *out, const float *queries, const float *points, int width) {
    float sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) {
        float d = queries[blockIdx.y * width + i] - points[blockIdx.x * width + i];
        sum += d * d;
    }
    sum = block_sum(sum);
    if (!threadIdx.x) out[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

KERNEL chunk_sums(float *out, const float *in, int each) {
    float sum = 0;
    for (int i = 0; i < each; i++) sum += in[thread_id() * each + i];
    out[thread_id()] = sum;
}

KERNEL row_softmax_alone(float *out, const float *in, int width) {
    const float *own = in + thread_id() * width;
    float most = own[0], sum = 0;
    for (int i = 1; i < width; i++) most = fmaxf(most, own[i]);
    for (int i = 0; i < width; i++) sum += expf(own[i] - most);
    for (int i = 0; i < width; i++) out[thread_id() * width + i] = expf(own[i] - most) / sum;
}

KERNEL count_bytes(unsigned *bins, const unsigned char *in, int n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

KERNEL fill_cells(unsigned *lists, unsigned *sizes, const unsigned *places) {
    unsigned cell = places[thread_id()] % 4096;
    lists[cell * 32 + atomicAdd(&sizes[cell], 1) % 32] = thread_id();
}

KERNEL last_block_sums(float *out, volatile float *parts, unsigned *done, const float *in) {
    __shared__ bool is_last;
    float sum = block_sum(in[thread_id()]);
    if (!threadIdx.x) {
        parts[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(done, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    sum = block_sum(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
    if (!threadIdx.x) *out = sum;
}

__constant__ float coefficients[1024];
__constant__ unsigned char substitutes[256];

KERNEL long_polynomial(float *out, const float *in, int degree) {
    float x = in[thread_id()] - 1, sum = 0;
    for (int i = 0; i < degree; i++) sum = sum * x + coefficients[i];
    out[thread_id()] = sum;
}

KERNEL substitute_bytes(unsigned char *out, const unsigned char *in) {
    out[thread_id()] = substitutes[in[thread_id()]];
}

KERNEL unrolled_digest(unsigned *out, const unsigned *in) {
    unsigned w[16], s[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    auto turn = [](unsigned x, int by) { return x << by | x >> (32 - by); };
    for (int i = 0; i < 16; i++) w[i] = in[16 * thread_id() + i];
#pragma unroll
    for (int i = 0; i < 160; i++) {
        if (i >= 16) w[i % 16] = turn(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
        unsigned mixed = i / 20 % 2 ? s[1] ^ s[2] ^ s[3] : (s[1] & s[2]) | (~s[1] & s[3]);
        unsigned next = turn(s[0], 5) + mixed + s[4] + w[i % 16] + 0x5a827999u * (i / 20 + 1);
        s[4] = s[3], s[3] = s[2], s[2] = turn(s[1], 30), s[1] = s[0], s[0] = next;
    }
    for (int i = 0; i < 5; i++) out[5 * thread_id() + i] = s[i];
}

KERNEL solve_small_systems(float *out, const float *in, int n) {
    float m[8][9];
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= n; j++) m[i][j] = in[(thread_id() * n + i) * (n + 1) + j] + 9 * (i == j);
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) {
            float factor = i == k ? 0 : m[i][k] / m[k][k];
            for (int j = k; j <= n; j++) m[i][j] -= factor * m[k][j];
        }
    for (int i = 0; i < n; i++) out[thread_id() * n + i] = m[i][n] / m[i][i];
}

KERNEL stack_machine(float *out, const unsigned char *code, int length) {
    float top = 1, under = 2;
    for (int i = 0; i < length; i++) switch (code[i * gridDim.x * blockDim.x + thread_id()] % 6) {
        case 0: top += under; break;
        case 1: top = sqrtf(fabsf(top) + 1); break;
        case 2: under = top / (fabsf(under) + 1); break;
        case 3: top = logf(fabsf(top) + 2); break;
        case 4: under = tanhf(top); break;
        default: top = 1.5f;
        }
    out[thread_id()] = top + under;
}

__device__ __noinline__ float lattice_noise(float x, float y) {
    auto corner = [&](int dx, int dy) { return mix(((int)x + dx) * 7919 + (int)y + dy) * 0x1p-32f; };
    float u = x - floorf(x), v = y - floorf(y);
    return (corner(0, 0) * (1 - u) + corner(1, 0) * u) * (1 - v) +
           (corner(0, 1) * (1 - u) + corner(1, 1) * u) * v;
}

KERNEL clouds(float *out, int n, int octaves) {
    float sum = 0, scale = 0.01f;
    for (int i = 0; i < octaves; i++, scale *= 2)
        sum = 2 * sum + lattice_noise(column() * scale, row() * scale);
    out[row() * n + column()] = sum;
}

KERNEL walk_boxes(unsigned *out, const float4 *boxes, const float2 *points) {
    unsigned stack[32] = {1}, depth = 1, hits = 0;
    float2 p = points[thread_id()];
    while (depth) {
        unsigned at = stack[--depth];
        float4 box = boxes[at];
        if (at > 3 && (fabsf(p.x - box.x) > 0.5f * box.z || fabsf(p.y - box.y) > 0.5f * box.w)) continue;
        if (at >= 512)
            hits++;
        else
            stack[depth++] = 2 * at, stack[depth++] = 2 * at + 1;
    }
    out[thread_id()] = hits;
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    CHECK(cudaMemcpyToSymbol(coefficients, a, sizeof coefficients, 0, cudaMemcpyDeviceToDevice));
    auto *bytes = (unsigned char *)words;
    auto *doubles = (double *)out;
    long long *sizes = upload<long long>({24, 50, 20, 32, 32000, 1, 1600, 50});
    dim3 square(16, 16), wide(32, 8);
    CASE(add_vectors, 196, 256, out, a, b, 50000);
    CASE(scale_in_place, 32, 256, out, 0.5f, M / 2);
    CASE(number_entries, 1024, 1024, counts, M);
    CASE(final_sum, 1, 1024, out, a, 8192);
    CASE(interleaved_sum, 4096, 256, out, a);
    CASE(serial_prefix, 1, 1, out, a, 2000);
    CASE(sweep_scan, 64, 512, out, a, 1024);
    CASE(diagonal_factor, 1, 16, out, a, 256);
    CASE(pivot_multipliers, 2, 512, out, a, 1024, 10);
    CASE(subtract_rows, dim3(128, 128), dim3(4, 4), out, a, 512, 10);
    CASE(small_product, dim3(8, 8), square, out, a, b, 128);
    CASE(product_in_memory, dim3(8, 32), wide, out, a, b, 256);
    CASE(crosswise_product, dim3(16, 16), square, out, a, b, 256);
    CASE(transposed_vector, 4, 256, out, a, b, 1024);
    CASE(dense_layer, dim3(2, 32), 128, out, a, b, 784);
    CASE(adjust_weights, dim3(1, 4096), square, out, out + 2 * M, a, b);
    CASE(follow_links, 40, 128, counts, words, M / 4 - 1, 24);
    CASE(wide_tree_search, 2000, 64, (int *)out, (tree_node *)words, words + 4 * M, 4);
    CASE(visit_neighbours, 128, 512, counts, (uint2 *)words, words + M, bytes, 65535);
    CASE(skewed_rows, 128, 128, out, a, words, b);
    CASE(first_above, 16, 128, counts, a, b, 1000);
    CASE(sort_segments, 32, 64, out, a, 32);
    CASE(merge_runs, 16, 128, counts, words, 64);
    CASE(knapsack_rows, 1, 1024, counts, words, 200);
    CASE(hailstones, 256, 256, counts);
    CASE(common_divisors, 1024, 256, counts, words, words + M);
    CASE(modular_powers, 256, 256, (u64 *)out, words, 1000000005, 1000000007);
    CASE(congruential_hits, 256, 256, counts, 100);
    CASE(strided_tensor, 3000, 256, out, a, sizes, 4);
    CASE(wide_buckets, 4096, 256, counts, (u64 *)words, 1000003);
    CASE(digit_sums, 1024, 256, counts, (u64 *)words);
    CASE(slow_fourier, 8, 128, (float2 *)out, (float2 *)a, 1024);
    CASE(rotary_positions, 2048, 512, (float2 *)out, (float2 *)a, 64);
    CASE(pendulums, 200, 256, out, a, 100);
    CASE(reaction_rates, 400, 128, doubles, a, b, 20);
    CASE(membrane_gates, 80, 128, doubles, a, 50);
    CASE(gamma_by_accident, 4096, 256, out, a);
    CASE(log_likelihoods, 2048, 256, doubles, a);
    CASE(geodetic_places, 1024, 256, (double3 *)out, (float2 *)a);
    CASE(move_bodies, 2048, 256, (body *)out, 0.01f);
    CASE(pull_bodies, 8, 256, (body *)out, (body *)a, 2048);
    CASE(pay_interest, 1024, 256, (account *)out);
    CASE(copy_accounts, 512, 256, (account *)out, (account *)a);
    CASE(reorder_bodies, 1024, 256, (body *)out, (body *)a, words, M / 4 - 1);
    CASE(start_generators, 1024, 256, counts, 7);
    CASE(invert_colours, 8100, 256, (uchar3 *)out, (uchar3 *)words);
    CASE(split_fields, 4096, 256, out, (body *)a, M);
    CASE(join_features, 256, 256, out, a, 65536, 34);
    CASE(cell_fluxes, dim3(32, 32), square, (cell *)out, (cell *)a + 1, 512);
    CASE(plain_transpose, dim3(64, 64), square, out, a, 1024);
    CASE(reading_transpose, dim3(48, 192), wide, out, a, 1536);
    CASE(tiled_transpose, dim3(32, 32), wide, out, a, 1024);
    CASE(look_up, 4096, 256, out, a, words, M - 1);
    CASE(permute, 4096, 256, out, a, words, M - 1);
    CASE(reverse_bits, 2048, 256, (float2 *)out, (float2 *)a, 19);
    CASE(jacobi_sweep, dim3(32, 32), square, out, a, 512);
    CASE(red_points, dim3(32, 255), wide, out, 2048);
    CASE(sideways_stencil, dim3(31, 125), wide, out, a + 1, 1000);
    CASE(boundary_copy, 8, 256, out, 2048);
    CASE(halve_image, dim3(64, 64), square, out, a, 1024);
    CASE(block_distances, dim3(256, 32), 128, out, a, b, 1024);
    CASE(chunk_sums, 64, 256, out, a, 256);
    CASE(row_softmax_alone, 16, 256, out, a, 100);
    CASE(count_bytes, 120, 256, counts, bytes, 2 * M);
    CASE(fill_cells, 256, 256, counts, counts + M, words);
    CASE(last_block_sums, 256, 256, out, out + 1024, counts + 31 * M, a);
    CASE(long_polynomial, 64, 256, out, a, 1000);
    CASE(substitute_bytes, 1024, 256, (unsigned char *)out, bytes);
    CASE(unrolled_digest, 64, 128, counts, words);
    CASE(solve_small_systems, 128, 128, out, a, 8);
    CASE(stack_machine, 128, 128, out, bytes, 64);
    CASE(clouds, dim3(32, 32), square, out, 512, 6);
    CASE(walk_boxes, 128, 128, counts, (float4 *)a, (float2 *)b);
}
