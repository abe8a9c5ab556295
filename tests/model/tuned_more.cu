// More application kernels that the model may be tuned on. tuned_more.csv has their times on an H100.
#include <mma.h>

#include "applications.h"

KERNEL grey_levels(unsigned char *out, const unsigned char *rgb) {
    const unsigned char *p = rgb + 3 * thread_id();
    out[thread_id()] = 0.299f * p[0] + 0.587f * p[1] + 0.114f * p[2];
}

KERNEL bilateral_filter(float *out, const float *in, int n, int radius) {
    float own = in[row() * n + column()], sum = 0, weights = 0;
    for (int y = max(row() - radius, 0); y <= min(row() + radius, n - 1); y++)
        for (int x = max(column() - radius, 0); x <= min(column() + radius, n - 1); x++) {
            float other = in[y * n + x], weight = __expf(-8 * (other - own) * (other - own));
            sum += weight * other, weights += weight;
        }
    out[row() * n + column()] = sum / weights;
}

KERNEL running_mean_down(float *out, const float *in, int n) {
    float sum = 0;
    for (int y = 0; y < n; y++) {
        sum += in[y * n + column()] - (y >= 9 ? in[(y - 9) * n + column()] : 0);
        out[y * n + column()] = sum / 9;
    }
}

KERNEL separable_rows(float *out, const float *in, const float *taps, int n) {
    __shared__ float line[4][64 + 16], factors[17];
    for (int i = threadIdx.x; i < 80; i += 64) line[threadIdx.y][i] = in[row() * n + blockIdx.x * 64 + i];
    if (threadIdx.x < 17 && !threadIdx.y) factors[threadIdx.x] = taps[threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 17; i++) sum += factors[i] * line[threadIdx.y][threadIdx.x + i];
    out[row() * n + column()] = sum;
}

KERNEL stereo_match(unsigned *out, const unsigned char *left, const unsigned char *right, int n, int shifts) {
    unsigned best = ~0u;
    for (int shift = 0; shift < shifts; shift++) {
        unsigned cost = 0;
        for (int i = 0; i < 9; i++) {
            int at = (row() + i / 3) * n + column() + i % 3;
            cost += abs(left[at] - right[at + shift]);
        }
        best = min(best, cost << 8 | shift);
    }
    out[row() * n + column()] = best;
}

KERNEL line_votes(unsigned *votes, const unsigned *points, int angles) {
    unsigned point = points[thread_id()];
    for (int i = 0; i < angles; i++) {
        float s, c;
        __sincosf(i * 3.14159f / angles, &s, &c);
        atomicAdd(&votes[i * 4096 + 2048 + (int)((point & 1023) * c + (point >> 22) * s)], 1);
    }
}

KERNEL cells_alive(unsigned char *out, const unsigned char *in, int n) {
    int alive = 0;
    for (int i = 0; i < 9; i++)
        alive += in[(row() + n + i / 3 - 1) % n * n + (column() + n + i % 3 - 1) % n] & 1;
    out[row() * n + column()] = alive == 3 || (alive == 4 && in[row() * n + column()] & 1);
}

KERNEL wave_front(float *next, const float *now, const float *before, int n) {
    int x = column() + 4, y = row() + 4, z = blockIdx.z + 4, i = (z * n + y) * n + x;
    float sum = -7.5f * now[i];
    for (int d = 1; d <= 4; d++)
        sum += (now[i - d] + now[i + d] + now[i - d * n] + now[i + d * n] + now[i - d * n * n] +
                now[i + d * n * n]) *
               (1.6f / (d * d));
    next[i] = 2 * now[i] - before[i] + 0.1f * sum;
}

KERNEL electric_field(float *ex, float *ey, const float *hz, int n) {
    int i = row() * n + column();
    if (row()) ey[i] -= 0.5f * (hz[i] - hz[i - n]);
    if (column()) ex[i] -= 0.5f * (hz[i] - hz[i - 1]);
}

KERNEL speckle_diffusion(float *out, const float *in, int n) {
    int x = column(), y = row();
    float own = in[y * n + x], up = in[max(y - 1, 0) * n + x] - own,
          down = in[min(y + 1, n - 1) * n + x] - own;
    float left = in[y * n + max(x - 1, 0)] - own, right = in[y * n + min(x + 1, n - 1)] - own;
    float gradient = (up * up + down * down + left * left + right * right) / (own * own),
          bend = (up + down + left + right) / own;
    float q = (0.5f * gradient - bend * bend / 16) / ((1 + 0.25f * bend) * (1 + 0.25f * bend));
    out[y * n + x] = __saturatef(1 / (1 + (q - 0.05f) / 0.0525f));
}

KERNEL mesh_fluxes(float *out, const float *state, const unsigned *neighbours, unsigned n) {
    float own[4], flux[4] = {};
    for (int v = 0; v < 4; v++) own[v] = state[v * n + thread_id()];
    for (int face = 0; face < 4; face++) {
        unsigned other = (thread_id() + neighbours[face * n + thread_id()] % 200) % n;
        float speed = sqrtf(1.4f * state[3 * n + other] / state[other]);
        for (int v = 0; v < 4; v++) flux[v] += speed * (state[v * n + other] - own[v]);
    }
    for (int v = 0; v < 4; v++) out[v * n + thread_id()] = flux[v];
}

KERNEL eliminate_column(float *out, const float *matrix, int n, int pivot) {
    if (row() > pivot && column() >= pivot)
        out[row() * n + column()] = matrix[row() * n + column()] - matrix[row() * n + pivot] /
                                                                       matrix[pivot * n + pivot] *
                                                                       matrix[pivot * n + column()];
}

KERNEL rank_update(float *c, const float *a, int n, int depth) {
    float sum = 0;
    for (int k = 0; k < depth; k++) sum += a[row() * depth + k] * a[column() * depth + k];
    c[row() * n + column()] = sum;
}

KERNEL column_deviations(float *out, const float *in, int width, int height) {
    float mean = 0, spread = 0;
    for (int y = 0; y < height; y++) mean += in[y * width + column()];
    mean /= height;
    for (int y = 0; y < height; y++)
        spread += (in[y * width + column()] - mean) * (in[y * width + column()] - mean);
    out[column()] = sqrtf(spread / height);
}

KERNEL double_product(double *c, const double *a, const double *b, int n) {
    __shared__ double left[16][16], right[16][16];
    double sum = 0;
    for (int first = 0; first < n; first += 16) {
        left[threadIdx.y][threadIdx.x] = a[row() * n + first + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + column()];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row() * n + column()] = sum;
}

KERNEL small_products(float *out, const float *left, const float *right) {
    const float *p = left + 16 * thread_id(), *q = right + 16 * thread_id();
    float x[16], y[16];
    for (int i = 0; i < 16; i++) x[i] = p[i], y[i] = q[i];
    for (int i = 0; i < 16; i++) {
        float sum = 0;
        for (int k = 0; k < 4; k++) sum += x[i / 4 * 4 + k] * y[k * 4 + i % 4];
        out[16 * thread_id() + i] = sum;
    }
}

KERNEL staged_tensor_product(float *c, const half *a, const half *b, int n) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half left[64][40], right[64][40];
    int t = threadIdx.x, y = t / 64 * 16, x = t / 32 % 2 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[2];
    for (auto &sum : sums) fill_fragment(sum, 0);
    for (int first = 0; first < n; first += 32) {
        *(uint4 *)&left[t / 4][t % 4 * 8] =
            *(const uint4 *)&a[(blockIdx.y * 64 + t / 4) * n + first + t % 4 * 8];
        *(uint4 *)&right[t / 4][t % 4 * 8] =
            *(const uint4 *)&b[(blockIdx.x * 64 + t / 4) * n + first + t % 4 * 8];
        __syncthreads();
        for (int k = 0; k < 32; k += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> p;
            fragment<matrix_b, 16, 16, 16, half, col_major> q;
            load_matrix_sync(p, &left[y][k], 40);
            for (int i = 0; i < 2; i++) {
                load_matrix_sync(q, &right[x + 16 * i][k], 40);
                mma_sync(sums[i], p, q, sums[i]);
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        store_matrix_sync(c + (blockIdx.y * 64 + y) * n + blockIdx.x * 64 + x + 16 * i, sums[i], n,
                          mem_row_major);
}

KERNEL quantised_rows(int *out, const int4 *weights, const int4 *x, int width) {
    int sum = 0;
    for (int i = threadIdx.x; i < width; i += 32) {
        int4 w = weights[row() * width + i], v = x[i];
        sum = __dp4a(w.x, v.x, __dp4a(w.y, v.y, __dp4a(w.z, v.z, __dp4a(w.w, v.w, sum))));
    }
    sum = __reduce_add_sync(~0u, sum);
    if (!threadIdx.x) out[row()] = sum;
}

KERNEL padded_sparse_rows(float *out, const float *values, const unsigned *columns, const float *x,
                          unsigned n, int width) {
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += values[i * n + thread_id()] * x[thread_id() + i * 700 + columns[i * n + thread_id()] % 8];
    out[thread_id()] = sum;
}

KERNEL push_ranks(float *next, const float *ranks, const unsigned *edges, unsigned mask) {
    unsigned degree = 1 + mix(thread_id()) % 8;
    float share = ranks[thread_id()] / degree;
    for (unsigned i = 0; i < degree; i++) atomicAdd(&next[edges[8 * thread_id() + i] & mask], share);
}

KERNEL relax_edges(unsigned *distances, const uint2 *edges, const unsigned *known, unsigned mask) {
    uint2 edge = edges[thread_id()];
    atomicMin(&distances[edge.y & mask], known[edge.x & mask] % 1000 + (edge.x >> 28));
}

KERNEL common_neighbours(unsigned *out, const unsigned *lists, unsigned mask) {
    const unsigned *p = lists + (thread_id() / 8 & mask) * 16, *q = lists + (mix(thread_id()) & mask) * 16;
    unsigned common = 0;
    for (unsigned i = 0, j = 0; i < 16 && j < 16;) {
        unsigned x = 4 * i + p[i] % 4, y = 4 * j + q[j] % 4;
        common += x == y, i += x <= y, j += y <= x;
    }
    out[thread_id()] = common;
}

KERNEL forest_votes(float *out, const float *samples, const uint2 *nodes, int trees) {
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        unsigned at = 1;
        while (at < 256) {
            uint2 node = nodes[tree * 512 + at];
            at = 2 * at + (samples[thread_id() * 16 + node.x % 16] > 0.5f + node.y * 0x1p-32f);
        }
        sum += nodes[tree * 512 + at].y & 1;
    }
    out[thread_id()] = sum;
}

KERNEL probe_join(unsigned *out, const uint2 *table, const unsigned *keys, unsigned mask) {
    unsigned key = keys[thread_id()], slot = key & mask;
    while (table[slot].x % 3 && table[slot].x != key) slot = (slot + 1) & mask;
    out[thread_id()] = table[slot].y;
}

KERNEL grouped_sums(float *totals, const unsigned *groups, const float *values, unsigned n) {
    __shared__ float sums[128];
    if (threadIdx.x < 128) sums[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = thread_id(); i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&sums[groups[i] % 128], values[i]);
    __syncthreads();
    if (threadIdx.x < 128) atomicAdd(&totals[threadIdx.x], sums[threadIdx.x]);
}

KERNEL split_by_bit(unsigned *out, const unsigned *in, int bit) {
    __shared__ unsigned ones[8];
    unsigned key = in[thread_id()], set = key >> bit & 1, votes = __ballot_sync(~0u, set), before = 0,
             all = 0;
    if (threadIdx.x % 32 == 0) ones[threadIdx.x / 32] = __popc(votes);
    __syncthreads();
    for (unsigned w = 0; w < 8; w++) all += ones[w], before += w < threadIdx.x / 32 ? ones[w] : 0;
    before += __popc(votes & ((1u << threadIdx.x % 32) - 1));
    out[blockIdx.x * 256 + (set ? 256 - all + before : threadIdx.x - before)] = key;
}

KERNEL compare_exchange_far(unsigned *out, const unsigned *in, unsigned span, unsigned size) {
    unsigned i = 2 * thread_id() - (thread_id() & (span - 1)), x = in[i], y = in[i + span];
    bool swaps = (x > y) == !(i & size);
    out[i] = swaps ? y : x, out[i + span] = swaps ? x : y;
}

KERNEL scan_by_shuffles(uint4 *out, const uint4 *in) {
    __shared__ unsigned totals[8];
    uint4 v = in[thread_id()];
    v.y += v.x, v.z += v.y, v.w += v.z;
    unsigned sum = v.w;
    for (unsigned d = 1; d < 32; d *= 2) {
        unsigned lower = __shfl_up_sync(~0u, sum, d);
        if (threadIdx.x % 32 >= d) sum += lower;
    }
    if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = sum;
    __syncthreads();
    sum -= v.w;
    for (unsigned w = 0; w < threadIdx.x / 32; w++) sum += totals[w];
    out[thread_id()] = {v.x + sum, v.y + sum, v.z + sum, v.w + sum};
}

KERNEL best_eight(float *out, const float *in, int count) {
    float best[8] = {};
    unsigned n = gridDim.x * blockDim.x;
    for (int i = 0; i < count; i++) {
        float x = in[i * n + thread_id()];
        if (x <= best[7]) continue;
        int at = 7;
        for (; at && best[at - 1] < x; at--) best[at] = best[at - 1];
        best[at] = x;
    }
    for (int i = 0; i < 8; i++) out[i * n + thread_id()] = best[i];
}

KERNEL edit_distances(unsigned *out, const unsigned char *text, int length) {
    unsigned costs[33];
    const unsigned char *word = text + 32 + thread_id();
    for (int j = 0; j <= length; j++) costs[j] = j;
    for (int i = 1; i <= length; i++) {
        unsigned diagonal = costs[0];
        costs[0] = i;
        for (int j = 1; j <= length; j++) {
            unsigned above = costs[j];
            costs[j] = min(min(above, costs[j - 1]) + 1, diagonal + ((word[i - 1] ^ text[j - 1]) % 4 != 0));
            diagonal = above;
        }
    }
    out[thread_id()] = costs[length];
}

KERNEL checksums(unsigned *out, const unsigned char *in, const unsigned *table, int length) {
    unsigned sum = ~0u;
    for (int i = 0; i < length; i++) sum = table[(sum ^ in[thread_id() * length + i]) & 255] ^ sum >> 8;
    out[thread_id()] = sum;
}

KERNEL nearest_signature(unsigned *out, const uint4 *own, const uint4 *others, int count) {
    uint4 p = own[thread_id()];
    unsigned best = ~0u;
    for (int i = 0; i < count; i++) {
        uint4 q = others[i];
        best = min(best,
                   (__popc(p.x ^ q.x) + __popc(p.y ^ q.y) + __popc(p.z ^ q.z) + __popc(p.w ^ q.w)) << 16 | i);
    }
    out[thread_id()] = best;
}

KERNEL trial_division(unsigned *out, unsigned first) {
    unsigned n = first + 2 * thread_id(), d = 3;
    while (d * d <= n && n % d) d += 2;
    out[thread_id()] = d * d > n;
}

KERNEL modular_butterflies(unsigned long long *out, const unsigned long long *in, unsigned span,
                           unsigned long long modulus) {
    unsigned k = thread_id() & (span - 1), i = 2 * thread_id() - k;
    unsigned long long x = in[i] % modulus, y = (in[i + span] >> 34) * (in[k] >> 34) % modulus;
    out[i] = (x + y) % modulus, out[i + span] = (x + modulus - y) % modulus;
}

KERNEL stream_cipher(uint4 *out, const uint4 *in, int rounds) {
    uint4 s = {0x61707865, thread_id(), 0x79622d32, blockIdx.x}, plain = in[thread_id()];
    auto turn = [](unsigned x, int by) { return __funnelshift_l(x, x, by); };
    for (int i = 0; i < rounds; i++) {
        s.x += s.y, s.w = turn(s.w ^ s.x, 16), s.z += s.w, s.y = turn(s.y ^ s.z, 12);
        s.x += s.y, s.w = turn(s.w ^ s.x, 8), s.z += s.w, s.y = turn(s.y ^ s.z, 7);
    }
    out[thread_id()] = {plain.x ^ s.x, plain.y ^ s.y, plain.z ^ s.z, plain.w ^ s.w};
}

KERNEL normal_paths(float *out, int steps) {
    unsigned state = mix(thread_id() + 1);
    auto uniform = [&] {
        return state ^= state << 13, state ^= state >> 17, state ^= state << 5, (state + 1.0f) * 0x1p-32f;
    };
    float price = 100, sum = 0;
    for (int i = 0; i < steps; i++) {
        float radius = sqrtf(-2 * logf(uniform()));
        price *= 1.0002f + 0.01f * radius * cospif(2 * uniform());
        sum += price;
    }
    out[thread_id()] = fmaxf(sum / steps - 100, 0);
}

KERNEL binomial_tree(float *out, const float *prices, int steps) {
    __shared__ float values[257];
    for (int i = threadIdx.x; i <= steps; i += blockDim.x)
        values[i] = fmaxf(prices[blockIdx.x] * expf(0.02f * (2 * i - steps)) - 1, 0);
    for (int left = steps; left > 0; left--) {
        __syncthreads();
        float value = threadIdx.x < left ? 0.49f * values[threadIdx.x] + 0.5f * values[threadIdx.x + 1] : 0;
        __syncthreads();
        if (threadIdx.x < left) values[threadIdx.x] = value;
    }
    if (!threadIdx.x) out[blockIdx.x] = values[0];
}

KERNEL strange_attractor(double *out, const float *starts, int steps) {
    double x = starts[thread_id()], y = 1, z = 1;
    for (int i = 0; i < steps; i++) {
        double p = x + 0.05 * (y - x), q = y + 0.005 * (x * (28 - z) - y),
               r = z + 0.005 * (x * y - 2.667 * z);
        x += 0.1 * (q - p), y += 0.01 * (p * (28 - r) - q), z += 0.01 * (p * q - 2.667 * r);
    }
    out[thread_id()] = x + y + z;
}

KERNEL orbit_angles(double *out, const float *anomalies) {
    double mean = anomalies[thread_id()], angle = mean, change = 1;
    for (int i = 0; i < 20 && fabs(change) > 1e-10; i++)
        angle -= change = (angle - 0.6 * sin(angle) - mean) / (1 - 0.6 * cos(angle));
    out[thread_id()] = angle;
}

KERNEL great_circles(float *out, const float2 *places, float2 here) {
    float2 p = places[thread_id()];
    float north = sinf((p.x - here.x) / 2), east = sinf((p.y - here.y) / 2);
    out[thread_id()] = 12742 * asinf(sqrtf(north * north + cosf(p.x) * cosf(here.x) * east * east));
}

__constant__ float4 charges[512];

KERNEL potential_map(float *out, int n, int count) {
    float x = column() * 0.01f, y = row() * 0.01f, sum = 0;
    for (int i = 0; i < count; i++) {
        float dx = x - charges[i].x, dy = y - charges[i].y;
        sum += charges[i].w * rsqrtf(dx * dx + dy * dy + charges[i].z);
    }
    out[row() * n + column()] = sum;
}

KERNEL deposit_charge(float *grid, const float2 *places, int n) {
    float2 p = places[thread_id()];
    float u = (p.x - 0.5f) * (n - 1), v = (p.y - 0.5f) * (n - 1);
    for (int i = 0; i < 4; i++) {
        int x = (int)u + i % 2, y = (int)v + i / 2;
        atomicAdd(&grid[y * n + x], (1 - fabsf(u - x)) * (1 - fabsf(v - y)));
    }
}

KERNEL spin_flips(signed char *out, const signed char *spins, const float *chances, int n) {
    int x = column(), y = row(), i = y * n + x;
    auto spin = [&](int u, int v) { return spins[(v & (n - 1)) * n + (u & (n - 1))] < 0 ? -1 : 1; };
    int energy = spin(x, y) * (spin(x - 1, y) + spin(x + 1, y) + spin(x, y - 1) + spin(x, y + 1));
    if ((x + y) % 2 && chances[i] - 0.5f < expf(-0.88f * energy)) out[i] = -spin(x, y);
}

KERNEL back_projection(float *out, const float *views, int n, int angles) {
    float sum = 0;
    for (int i = 0; i < angles; i++) {
        int x = column() - n / 2, y = row() - n / 2;
        float at = x * __cosf(i * 0.0245f) + y * __sinf(i * 0.0245f) + n, part = at - floorf(at);
        const float *view = views + i * 2 * n + (int)at;
        sum += view[0] + part * (view[1] - view[0]);
    }
    out[row() * n + column()] = sum;
}

KERNEL march_volume(float *out, const unsigned char *volume, int n) {
    float x = column() * 0.25f, y = row() * 0.25f, light = 0, clear = 1;
    for (int z = 0; z < 256 && clear > 0.05f; z++, x += 0.3f, y += 0.2f) {
        float density = volume[(z * 256 + (int)y) * 256 + (int)x] * 0.0002f;
        light += clear * density, clear *= 1 - density;
    }
    out[row() * n + column()] = light;
}

KERNEL skin_vertices(float3 *out, const float3 *in, const uchar4 *joints, const float4 *bones) {
    float3 p = in[thread_id()];
    uchar4 j = joints[thread_id()];
    float sums[3] = {};
    for (int bone : {j.x & 63, j.y & 63, j.z & 63, j.w & 63})
        for (int axis = 0; axis < 3; axis++) {
            float4 m = bones[3 * bone + axis];
            sums[axis] += 0.25f * (m.x * p.x + m.y * p.y + m.z * p.z + m.w);
        }
    out[thread_id()] = {sums[0], sums[1], sums[2]};
}

KERNEL unfold_patches(float *out, const float *in, int side) {
    int x = thread_id() % side, y = thread_id() / side % side, plane = thread_id() / (side * side);
    for (int i = 0; i < 9; i++) {
        int u = x + i % 3 - 1, v = y + i / 3 - 1;
        out[((plane * 9 + i) * side + y) * side + x] =
            u >= 0 && v >= 0 && u < side && v < side ? in[(plane * side + v) * side + u] : 0;
    }
}

KERNEL channels_last(half *out, const half *in, int channels, int pixels) {
    int channel = thread_id() % channels, pixel = thread_id() / channels;
    out[blockIdx.y * channels * pixels + thread_id()] =
        in[(blockIdx.y * channels + channel) * pixels + pixel];
}

KERNEL memory_cell(float *hidden, float *cell, const float *gates, const float *before, int width) {
    const float *g = gates + blockIdx.y * 4 * width + column();
    auto squash = [](float x) { return 1 / (1 + expf(-x)); };
    int i = blockIdx.y * width + column();
    float c = squash(g[0]) * before[i] + squash(g[width]) * tanhf(g[2 * width]);
    cell[i] = c, hidden[i] = squash(g[3 * width]) * tanhf(c);
}

KERNEL cross_entropy(float *loss, const float *logits, const unsigned *labels, int classes) {
    const float *own = logits + row() * classes;
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < classes; i += 32) most = fmaxf(most, own[i]);
    for (int d = 16; d; d /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, d));
    for (int i = threadIdx.x; i < classes; i += 32) sum += __expf(own[i] - most);
    sum = warp_sum(sum);
    if (!threadIdx.x) atomicAdd(loss, logf(sum) + most - own[labels[row()] % classes]);
}

KERNEL box_overlaps(unsigned long long *out, const float4 *boxes) {
    __shared__ float4 others[64];
    others[threadIdx.x] = boxes[thread_id()];
    __syncthreads();
    float4 p = boxes[blockIdx.y * 64 + threadIdx.x];
    unsigned long long bits = 0;
    for (int i = 0; i < 64; i++) {
        float4 q = others[i];
        float shared = fmaxf(fminf(p.x + p.z, q.x + q.z) - fmaxf(p.x, q.x), 0) *
                       fmaxf(fminf(p.y + p.w, q.y + q.w) - fmaxf(p.y, q.y), 0);
        if (shared > 0.5f * (p.z * p.w + q.z * q.w - shared)) bits |= 1ull << i;
    }
    out[(blockIdx.y * 64 + threadIdx.x) * gridDim.x + blockIdx.x] = bits;
}

KERNEL likeliest_states(float *out, const float *moves, const float *evidence, int steps) {
    __shared__ float scores[2][64];
    scores[0][threadIdx.x] = 0;
    for (int step = 0; step < steps; step++) {
        __syncthreads();
        float best = -INFINITY;
        for (int from = 0; from < 64; from++)
            best = fmaxf(best, scores[step % 2][from] + moves[from * 64 + threadIdx.x]);
        scores[1 - step % 2][threadIdx.x] = best + evidence[(blockIdx.x * steps + step) * 64 + threadIdx.x];
    }
    out[thread_id()] = scores[steps % 2][threadIdx.x];
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    CHECK(cudaMemcpyToSymbol(charges, a, sizeof charges, 0, cudaMemcpyDeviceToDevice));
    auto *bytes = (unsigned char *)words;
    auto *longs = (unsigned long long *)out;
    dim3 square(16, 16), wide(32, 8);
    CASE(grey_levels, 8 * M / 256, 256, (unsigned char *)out, bytes);
    CASE(bilateral_filter, dim3(64, 64), square, out, a, 1024, 3);
    CASE(running_mean_down, 2048 / 64, 64, out, a, 2048);
    CASE(separable_rows, dim3(48, 768), dim3(64, 4), out, a, b, 3072);
    CASE(stereo_match, dim3(20, 60), wide, counts, bytes, bytes + M, 640, 24);
    CASE(line_votes, 128, 256, counts, words, 90);
    CASE(cells_alive, dim3(64, 256), wide, (unsigned char *)out, bytes, 2048);
    CASE(wave_front, dim3(6, 24, 192), wide, out, a, b, 200);
    CASE(electric_field, dim3(64, 256), wide, out, out + 4 * M, a, 2048);
    CASE(speckle_diffusion, dim3(128, 128), square, out, a, 2048);
    CASE(mesh_fluxes, 4096, 192, out, a, words, 4096 * 192);
    CASE(eliminate_column, dim3(192, 192), square, out, a, 3072, 300);
    CASE(rank_update, dim3(16, 64), wide, out, a, 512, 128);
    CASE(column_deviations, 8192 / 128, 128, out, a, 8192, 512);
    CASE(double_product, dim3(32, 32), square, (double *)out, (double *)a, (double *)b, 512);
    CASE(small_products, M / 4 / 128, 128, out, a, b);
    CASE(staged_tensor_product, dim3(16, 16), 256, out, halves, halves + M, 1024);
    CASE(quantised_rows, dim3(1, 2048), dim3(32, 4), (int *)out, (int4 *)words, (int4 *)a, 512);
    CASE(padded_sparse_rows, M / 2 / 256, 256, out, a, words, b, M / 2, 27);
    CASE(push_ranks, M / 2 / 256, 256, out, a, words, M / 2 - 1);
    CASE(relax_edges, 2 * M / 256, 256, counts, (uint2 *)words, words + 8 * M, M / 4 - 1);
    CASE(common_neighbours, M / 2 / 128, 128, counts, words, 65535);
    CASE(forest_votes, 512, 128, out, a, (uint2 *)words, 16);
    CASE(probe_join, 2 * M / 256, 256, counts, (uint2 *)words, words + 8 * M, M - 1);
    CASE(grouped_sums, 528, 256, out, words, a, 4 * M);
    CASE(split_by_bit, 8 * M / 256, 256, counts, words, 5);
    CASE(compare_exchange_far, 8 * M / 512, 512, counts, words, 4096, 65536);
    CASE(scan_by_shuffles, 4 * M / 256, 256, (uint4 *)out, (uint4 *)words);
    CASE(best_eight, 256, 128, out, a, 128);
    CASE(edit_distances, 512, 128, counts, bytes, 24);
    CASE(checksums, 256, 256, counts, bytes, words, 128);
    CASE(nearest_signature, 256, 256, counts, (uint4 *)words, (uint4 *)a, 512);
    CASE(trial_division, 1024, 128, counts, 500001);
    CASE(modular_butterflies, 2 * M / 256, 256, longs, (unsigned long long *)words, 1024, 998244353);
    CASE(stream_cipher, M / 256, 256, (uint4 *)out, (uint4 *)words, 80);
    CASE(normal_paths, 1024, 256, out, 50);
    CASE(binomial_tree, 1024, 256, out, a, 256);
    CASE(strange_attractor, 256, 128, (double *)out, a, 1000);
    CASE(orbit_angles, M / 256, 256, (double *)out, a);
    CASE(great_circles, 4 * M / 256, 256, out, (float2 *)a, make_float2(0.9f, 1.1f));
    CASE(potential_map, dim3(32, 32), square, out, 512, 400);
    CASE(deposit_charge, M / 256, 256, out, (float2 *)a, 256);
    CASE(spin_flips, dim3(16, 2048), 128, (signed char *)out, (signed char *)words, a, 2048);
    CASE(back_projection, dim3(32, 32), square, out, a, 512, 128);
    CASE(march_volume, dim3(32, 32), square, out, bytes, 512);
    CASE(skin_vertices, M / 256, 256, (float3 *)out, (float3 *)a, (uchar4 *)words, (float4 *)b);
    CASE(unfold_patches, 512 * 56 * 56 / 512, 512, out, a, 56);
    CASE(channels_last, dim3(64 * 3136 / 256, 32), 256, (half *)out, halves, 64, 3136);
    CASE(memory_cell, dim3(4, 2048), 256, out, out + 4 * M, a, b, 1024);
    CASE(cross_entropy, dim3(1, 2048), dim3(32, 8), out, a, words, 1000);
    CASE(box_overlaps, dim3(96, 96), 64, longs, (float4 *)a);
    CASE(likeliest_states, 512, 64, out, a, b, 50);
}
