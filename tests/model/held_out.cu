// Application kernels that must stay out of all tuning: look only at a summary of their errors.
// held_out.csv has their times on an H100.
#include "applications.h"

KERNEL leaky_backward(float *out, const float *in, const float *gradient, int n) {
    if (thread_id() < n) out[thread_id()] = gradient[thread_id()] * (in[thread_id()] > 1 ? 1 : 0.1f);
}

KERNEL one_hot(float *out, const unsigned *labels, int classes) {
    out[thread_id()] = labels[thread_id() / classes] % classes == thread_id() % classes;
}

KERNEL largest_change(unsigned *out, const float *now, const float *before, int n) {
    float most = 0;
    for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x)
        most = fmaxf(most, fabsf(now[i] - before[i]));
    for (int d = 16; d; d /= 2) most = fmaxf(most, __shfl_down_sync(~0u, most, d));
    if (threadIdx.x % 32 == 0) atomicMax(out, __float_as_uint(most));
}

KERNEL doubling_scan(unsigned *out, const unsigned *in) {
    __shared__ unsigned sums[2][1024];
    int t = threadIdx.x, side = 0;
    sums[0][t] = in[thread_id()] % 100;
    for (int step = 1; step < blockDim.x; step *= 2, side = 1 - side) {
        __syncthreads();
        sums[1 - side][t] = sums[side][t] + (t >= step ? sums[side][t - step] : 0);
    }
    out[thread_id()] = sums[side][t];
}

KERNEL odd_even_sort(float *out, const float *in, int n) {
    __shared__ float keys[512];
    int t = threadIdx.x;
    keys[2 * t] = in[2 * thread_id()], keys[2 * t + 1] = in[2 * thread_id() + 1];
    for (int round = 0; round < n; round++) {
        __syncthreads();
        int i = 2 * t + round % 2;
        if (i + 1 < n && keys[i] > keys[i + 1]) {
            float larger = keys[i];
            keys[i] = keys[i + 1], keys[i + 1] = larger;
        }
    }
    __syncthreads();
    out[2 * thread_id()] = keys[2 * t], out[2 * thread_id() + 1] = keys[2 * t + 1];
}

KERNEL cholesky_column(float *out, const float *matrix, int n, int k) {
    int y = k + thread_id();
    if (y >= n) return;
    float sum = matrix[y * n + k];
    for (int j = 0; j < k; j++) sum -= matrix[y * n + j] * matrix[k * n + j];
    out[y * n + k] = sum / sqrtf(matrix[k * n + k]);
}

KERNEL warp_diagonal(float *out, const float *x, const float *y, const float *before, int n) {
    int i = thread_id() + 1;
    if (i >= n) return;
    float d = x[i] - y[n - i];
    out[i] = d * d + fminf(before[i - 1], fminf(before[i], before[n + i - 1]));
}

KERNEL rank_lists(uint2 *out, const uint2 *links, unsigned mask) {
    uint2 own = links[thread_id()], next = links[own.x & mask];
    out[thread_id()] = {next.x, own.y + next.y};
}

KERNEL walk_graph(unsigned *out, const unsigned *edges, unsigned mask, int steps) {
    unsigned at = thread_id(), n = gridDim.x * blockDim.x;
    for (int i = 0; i < steps; i++)
        out[i * n + thread_id()] = at = edges[8 * at + mix(thread_id() + i * n) % 8] & mask;
}

KERNEL decode_codes(unsigned char *out, const unsigned *bits, const unsigned short *table, int symbols) {
    unsigned at = thread_id() * 2048;
    for (int i = 0; i < symbols; i++) {
        unsigned entry = table[__funnelshift_r(bits[at / 32], bits[at / 32 + 1], at) & 1023];
        out[thread_id() * symbols + i] = entry, at += 3 + (entry >> 13);
    }
}

KERNEL moving_average(float *out, const float *in, int window) {
    float sum = 0;
    for (int i = 0; i < window; i++) sum += in[thread_id() + i];
    out[thread_id()] = sum / window;
}

KERNEL autocorrelation(float *out, const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[i] * in[i + thread_id()];
    out[thread_id()] = sum;
}

KERNEL covariances(float *out, const float *in, int width, int height) {
    if (column() < row()) return;
    float sum = 0;
    for (int i = 0; i < height; i++) sum += in[i * width + row()] * in[i * width + column()];
    out[row() * width + column()] = out[column() * width + row()] = sum / (height - 1);
}

KERNEL spline_values(float *out, const float *places, const float4 *pieces, int count) {
    float x = (places[thread_id()] - 0.5f) * count, t = x - (int)x;
    float4 piece = pieces[(int)x];
    out[thread_id()] = ((piece.x * t + piece.y) * t + piece.z) * t + piece.w;
}

KERNEL pad_planes(float *out, const float *in, int side) {
    int x = column() - 3, y = row() - 3;
    if (x >= side + 3 || y >= side + 3) return;
    out[(blockIdx.z * (side + 6) + row()) * (side + 6) + column()] =
        x >= 0 && y >= 0 && x < side && y < side ? in[(blockIdx.z * side + y) * side + x] : 0;
}

KERNEL shuffle_pixels(float *out, const float *in, int side) {
    int x = column(), y = row(), plane = 4 * blockIdx.z + y % 2 * 2 + x % 2;
    out[(blockIdx.z * 2 * side + y) * 2 * side + x] = in[(plane * side + y / 2) * side + x / 2];
}

KERNEL turn_quarter(uchar4 *out, const uchar4 *in, int width, int height) {
    out[column() * height + height - 1 - row()] = in[row() * width + column()];
}

KERNEL multiply_spectra(float2 *x, const float2 *y, float scale) {
    float2 p = x[thread_id()], q = y[thread_id()];
    x[thread_id()] = {scale * (p.x * q.x - p.y * q.y), scale * (p.x * q.y + p.y * q.x)};
}

KERNEL gray_scott(float2 *out, const float2 *in, int n) {
    auto at = [&](int dx, int dy) { return in[(row() + dy + n) % n * n + (column() + dx + n) % n]; };
    float2 own = at(0, 0), l = at(-1, 0), r = at(1, 0), u = at(0, -1), d = at(0, 1);
    float made = own.x * own.y * own.y;
    out[row() * n + column()] = {own.x + 0.2f * (l.x + r.x + u.x + d.x - 4 * own.x) - made +
                                     0.04f * (1 - own.x),
                                 own.y + 0.1f * (l.y + r.y + u.y + d.y - 4 * own.y) + made - 0.1f * own.y};
}

KERNEL banded_rows(double *out, const double *bands, const double *x, int n, int side) {
    int i = thread_id() + side, band = 0;
    double sum = 0;
    for (int offset : {-side, -1, 0, 1, side}) sum += bands[band++ * n + thread_id()] * x[i + offset];
    out[thread_id()] = sum;
}

KERNEL triplet_product(float *out, const unsigned *columns, const float *values, const float *x) {
    atomicAdd(&out[thread_id() / 11], values[thread_id()] * x[columns[thread_id()] % 100000]);
}

KERNEL decode_dictionary(u64 *out, const unsigned short *codes, const u64 *dictionary) {
    out[thread_id()] = dictionary[codes[thread_id()]];
}

KERNEL copy_cache_rows(half *cache, const half *in, const unsigned *slots, int width) {
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        cache[slots[blockIdx.x] % 8192 * width + i] = in[blockIdx.x * width + i];
}

KERNEL chirp(float2 *out, float rate) {
    float t = thread_id() * 1e-5f, s, c;
    sincosf(rate * t * t, &s, &c);
    out[thread_id()] = {c, s};
}

KERNEL structure_factors(float *out, const float4 *atoms, const float4 *waves, int count) {
    float4 k = waves[blockIdx.x];
    float real = 0, imaginary = 0;
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        float s, c;
        sincosf(9 * (k.x * atoms[i].x + k.y * atoms[i].y + k.z * atoms[i].z), &s, &c);
        real += atoms[i].w * c, imaginary += atoms[i].w * s;
    }
    real = block_sum(real), imaginary = block_sum(imaginary);
    if (!threadIdx.x) out[blockIdx.x] = real * real + imaginary * imaginary;
}

KERNEL reach_of_arms(float2 *out, const float *angles, int joints) {
    float2 end = {};
    float angle = 0;
    for (int i = 0; i < joints; i++) {
        angle += angles[i * gridDim.x * blockDim.x + thread_id()];
        end = {end.x + cosf(angle), end.y + sinf(angle)};
    }
    out[thread_id()] = end;
}

KERNEL map_tones(uchar4 *out, const float4 *in, float gamma) {
    auto tone = [=](float x) { return 255 * powf(x / (1 + x), gamma); };
    float4 p = in[thread_id()];
    out[thread_id()] = make_uchar4(tone(p.x), tone(p.y), tone(p.z), 255);
}

KERNEL black_body(double *out, const float *heats, int bands) {
    double sum = 0;
    for (int i = 1; i <= bands; i++) sum += pow(0.2 * i, 3.1) / (exp(0.2 * i / heats[thread_id()]) - 1);
    out[thread_id()] = sum;
}

KERNEL morse_energies(double *out, const float *lengths, int bonds) {
    double sum = 0;
    for (int i = 0; i < bonds; i++) {
        double rest = 1 - exp(-1.8 * (lengths[i * gridDim.x * blockDim.x + thread_id()] - 1.1));
        sum += 4.5 * rest * rest;
    }
    out[thread_id()] = sum;
}

KERNEL entropies(double *out, const float *shares, int kinds) {
    double sum = 0;
    for (int i = 0; i < kinds; i++)
        sum -= shares[thread_id() * kinds + i] * log2((double)shares[thread_id() * kinds + i]);
    out[thread_id()] = sum;
}

KERNEL river_flows(double *out, const float *depths, const float *slopes) {
    out[thread_id()] = pow((double)depths[thread_id()], 5.0 / 3) * sqrt(0.001 * slopes[thread_id()]) / 0.03;
}

KERNEL rho_steps(u64 *out, u64 n, int steps) {
    u64 slow = thread_id() + 2, fast = slow;
    for (int i = 0; i < steps; i++)
        slow = (slow * slow + 1) % n, fast = (fast * fast + 1) % n, fast = (fast * fast + 1) % n;
    out[thread_id()] = slow ^ fast;
}

KERNEL min_hashes(unsigned *out, const unsigned *items, const unsigned *factors, int length) {
    u64 least = ~0ull, factor = factors[threadIdx.x];
    for (int i = 0; i < length; i++)
        least = min(least, (factor * items[blockIdx.x * length + i] + 12345) % 4294967311);
    out[thread_id()] = least;
}

KERNEL wide_coordinates(float *out, const float *in, size_t width, size_t height) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + in[i / width % height] * in[i % width];
}

KERNEL partition_keys(unsigned *sizes, unsigned *out, const u64 *keys, u64 parts) {
    unsigned part = keys[thread_id()] * 0x9e3779b97f4a7c15 % parts;
    out[thread_id()] = part;
    atomicAdd(&sizes[part], 1);
}

struct ray {
    float3 from, way;
    int pixel;
};

KERNEL first_rays(ray *out, int n) {
    float x = 2.0f * column() / n - 1, y = 2.0f * row() / n - 1, scale = rsqrtf(x * x + y * y + 1);
    out[row() * n + column()] = {{0, 1, -5}, {x * scale, y * scale, scale}, row() * n + column()};
}

KERNEL hit_boxes(float *out, const ray *rays, const float3 *corners, int count) {
    ray r = rays[thread_id()];
    float3 inverse = {1 / r.way.x, 1 / r.way.y, 1 / r.way.z};
    float nearest = INFINITY;
    for (int i = 0; i < count; i++) {
        float3 low = corners[2 * i], high = corners[2 * i + 1];
        float enters = fmaxf((low.x - r.from.x) * inverse.x,
                             fmaxf((low.y - r.from.y) * inverse.y, (low.z - r.from.z) * inverse.z));
        float leaves = fminf((high.x - r.from.x) * inverse.x,
                             fminf((high.y - r.from.y) * inverse.y, (high.z - r.from.z) * inverse.z));
        if (enters < leaves) nearest = fminf(nearest, enters);
    }
    out[thread_id()] = nearest;
}

struct neuron {
    float voltage, recovery, input, threshold;
    int spikes;
};

KERNEL fire_neurons(neuron *out, const neuron *in) {
    neuron n = in[thread_id()];
    n.voltage += 0.1f * (n.input - n.voltage * n.recovery), n.recovery += 0.02f * (n.voltage - n.recovery);
    if (n.voltage > n.threshold) n.voltage = 0, n.spikes++;
    out[thread_id()] = n;
}

struct quote {
    double spot, strike, years;
    int kind, id;
};

KERNEL payoffs(double *out, const quote *quotes) {
    const quote &q = quotes[thread_id()];
    out[thread_id()] = fmax(q.kind & 1 ? q.spot - q.strike : q.strike - q.spot, 0.0) * (1 - 0.03 * q.years);
}

struct box {
    float x, y, width, height, score, label;
};

KERNEL decode_boxes(box *out, const box *anchors, const float4 *offsets) {
    const box &anchor = anchors[thread_id()];
    float4 d = offsets[thread_id()];
    out[thread_id()] = {anchor.x + d.x * anchor.width,
                        anchor.y + d.y * anchor.height,
                        anchor.width * expf(d.z),
                        anchor.height * expf(d.w),
                        anchor.score,
                        anchor.label};
}

KERNEL demosaic(uchar3 *out, const unsigned char *in, int width) {
    const unsigned char *p = in + (row() & ~1) * width + (column() & ~1);
    out[row() * width + column()] = make_uchar3(p[0], (p[1] + p[width]) / 2, p[width + 1]);
}

KERNEL motion_costs(unsigned *out, const unsigned char *now, const unsigned char *before, int width) {
    unsigned corner = blockIdx.y * 8 * width + blockIdx.x * 8, cost = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            cost = __sad(now[corner + y * width + x],
                         before[corner + (y + threadIdx.y) * width + x + threadIdx.x], cost);
    out[((blockIdx.y * gridDim.x + blockIdx.x) * 16 + threadIdx.y) * 16 + threadIdx.x] = cost;
}

KERNEL corner_scores(float *out, const float2 *slopes, int n) {
    __shared__ float2 tile[20][20];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256)
        tile[i / 20][i % 20] = slopes[(blockIdx.y * 16 + i / 20) * n + blockIdx.x * 16 + i % 20];
    __syncthreads();
    float xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < 25; i++) {
        float2 s = tile[threadIdx.y + i / 5][threadIdx.x + i % 5];
        xx += s.x * s.x, xy += s.x * s.y, yy += s.y * s.y;
    }
    out[row() * n + column()] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
}

KERNEL normalise_batch(float *out, const float *in, const float4 *channels, int pixels) {
    float4 c = channels[thread_id() / pixels % 64];
    out[thread_id()] = fmaxf((in[thread_id()] - c.x) / sqrtf(c.y + 1e-5f) * c.z + c.w, 0);
}

KERNEL recurrent_steps(float *out, const float *weights, const float *in, int steps) {
    __shared__ float state[128];
    float own = 0;
    for (int step = 0; step < steps; step++) {
        state[threadIdx.x] = own;
        __syncthreads();
        float sum = in[(blockIdx.x * steps + step) * 128 + threadIdx.x];
        for (int i = 0; i < 128; i++) sum += 0.01f * weights[i * 128 + threadIdx.x] * state[i];
        own = tanhf(sum);
        __syncthreads();
    }
    out[thread_id()] = own;
}

KERNEL factor_updates(float *users, const float *items, const uint2 *pairs) {
    uint2 pair = pairs[row()];
    float *user = users + pair.x % 50000 * 32, item = items[pair.y % 10000 * 32 + threadIdx.x];
    float miss = 3 - warp_sum(user[threadIdx.x] * item);
    user[threadIdx.x] += 0.001f * miss * item;
}

KERNEL count_placements(unsigned *out, int n) {
    unsigned taken[12], left[12], right[12], open[12], all = (1u << n) - 1, count = 0;
    taken[0] = mix(thread_id()) & mix(~thread_id()) & all | 5, left[0] = right[0] = 0,
    open[0] = all & ~taken[0];
    for (int depth = 0; depth >= 0;) {
        unsigned bit = open[depth] & -open[depth];
        if (!bit) {
            depth--;
            continue;
        }
        open[depth] ^= bit;
        taken[depth + 1] = taken[depth] | bit, left[depth + 1] = (left[depth] | bit) << 1;
        right[depth + 1] = (right[depth] | bit) >> 1, depth++;
        open[depth] = all & ~(taken[depth] | left[depth] | right[depth]), count += taken[depth] == all;
    }
    out[thread_id()] = count;
}

KERNEL newton_basins(unsigned char *out, int n) {
    float x = 3.0f * column() / n - 1.501f, y = 3.0f * row() / n - 1.501f, step = 1;
    int turns = 0;
    for (; turns < 40 && step > 1e-6f; turns++) {
        float square = x * x + y * y, scale = 1 / (3 * square * square);
        float dx = (x * x - y * y) * scale - x / 3, dy = -2 * x * y * scale - y / 3;
        x += dx, y += dy, step = dx * dx + dy * dy;
    }
    out[row() * n + column()] = turns;
}

KERNEL interleave_bits(unsigned *out, const float3 *points) {
    auto spread = [](float x) {
        unsigned v = fminf((x - 0.5f) * 1024, 1023);
        v = v * 0x10001 & 0xff0000ff, v = v * 0x101 & 0x0f00f00f, v = v * 0x11 & 0xc30c30c3;
        return v * 5 & 0x49249249;
    };
    float3 p = points[thread_id()];
    out[thread_id()] = 4 * spread(p.x) + 2 * spread(p.y) + spread(p.z);
}

KERNEL blend_frames(float4 *out, const float4 *x, const float4 *y, float part) {
    float4 p = x[thread_id()], q = y[thread_id()];
    out[thread_id()] = {p.x + part * (q.x - p.x), p.y + part * (q.y - p.y), p.z + part * (q.z - p.z), 1};
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    auto *bytes = (unsigned char *)words, *out_bytes = (unsigned char *)out;
    auto *doubles = (double *)out;
    dim3 square(16, 16), wide(32, 8);
    CASE(leaky_backward, 1568, 256, out, a, b, 401408);
    CASE(one_hot, 500, 256, out, words, 1000);
    CASE(largest_change, 128, 256, counts, a, b, M);
    CASE(doubling_scan, 100, 1024, counts, words);
    CASE(odd_even_sort, 32, 256, out, a, 512);
    CASE(cholesky_column, 4, 128, out, a, 1000, 500);
    CASE(warp_diagonal, 16, 256, out, a, b, a + M, 4000);
    CASE(rank_lists, 2048, 256, (uint2 *)out, (uint2 *)words, M / 2 - 1);
    CASE(walk_graph, 80, 128, counts, words, M / 8 - 1, 80);
    CASE(decode_codes, 32, 128, out_bytes, words, (unsigned short *)a, 200);
    CASE(moving_average, 2048, 256, out, a, 30);
    CASE(autocorrelation, 8, 128, out, a, 4096);
    CASE(covariances, dim3(12, 48), wide, out, a, 384, 400);
    CASE(spline_values, 4096, 256, out, a, (float4 *)b, 20000);
    CASE(pad_planes, dim3(8, 8, 96), square, out, a, 112);
    CASE(shuffle_pixels, dim3(16, 64, 9), wide, out, a, 256);
    CASE(turn_quarter, dim3(80, 45), square, (uchar4 *)out, (uchar4 *)words, 1280, 720);
    CASE(multiply_spectra, 4096, 256, (float2 *)out, (float2 *)a, 0.5f);
    CASE(gray_scott, dim3(48, 48), square, (float2 *)out, (float2 *)a, 768);
    CASE(banded_rows, 1024, 256, doubles, (double *)a, (double *)b, 512 * 512, 512);
    CASE(triplet_product, 4300, 256, out, words, a, b);
    CASE(decode_dictionary, 6000, 256, (u64 *)out, (unsigned short *)words, (u64 *)a);
    CASE(copy_cache_rows, 2048, 256, (half *)out, halves, words, 1024);
    CASE(chirp, 4096, 256, (float2 *)out, 300);
    CASE(structure_factors, 1000, 128, out, (float4 *)a, (float4 *)b, 4000);
    CASE(reach_of_arms, 200, 128, (float2 *)out, a, 24);
    CASE(map_tones, 3600, 256, (uchar4 *)out, (float4 *)a, 0.4545f);
    CASE(black_body, 100, 256, doubles, a, 40);
    CASE(morse_energies, 512, 256, doubles, a, 24);
    CASE(entropies, 512, 128, doubles, a, 20);
    CASE(river_flows, 4096, 256, doubles, a, b);
    CASE(rho_steps, 64, 128, (u64 *)out, 4000000007, 100);
    CASE(min_hashes, 1000, 128, counts, words, words + M, 100);
    CASE(wide_coordinates, 9000, 256, out, a, 300, 240);
    CASE(partition_keys, 2048, 256, counts, counts + M, (u64 *)words, 10007);
    CASE(first_rays, dim3(40, 40), square, (ray *)out, 640);
    CASE(hit_boxes, 1024, 256, out, (ray *)a, (float3 *)b, 48);
    CASE(fire_neurons, 2000, 256, (neuron *)out, (neuron *)a);
    CASE(payoffs, 8192, 256, doubles, (quote *)a);
    CASE(decode_boxes, 800, 256, (box *)out, (box *)a, (float4 *)b);
    CASE(demosaic, dim3(60, 135), wide, (uchar3 *)out, bytes, 1920);
    CASE(motion_costs, dim3(44, 36), square, counts, bytes, bytes + M, 352);
    CASE(corner_scores, dim3(64, 64), square, out, (float2 *)a, 1024);
    CASE(normalise_batch, 32 * 64 * 56 * 56 / 512, 512, out, a, (float4 *)b, 56 * 56);
    CASE(recurrent_steps, 32, 128, out, a, b, 30);
    CASE(factor_updates, dim3(1, 12500), wide, out, a, (uint2 *)words);
    CASE(count_placements, 64, 128, counts, 9);
    CASE(newton_basins, dim3(64, 64), square, out_bytes, 1024);
    CASE(interleave_bits, 4096, 256, counts, (float3 *)a);
    CASE(blend_frames, 8100, 256, (float4 *)out, (float4 *)a, (float4 *)b, 0.3f);
}
