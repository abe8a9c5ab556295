// More kernels like those of everyday.cu. everyday_more.csv has their times on an H100.
#include "applications.h"

KERNEL clip_gradients(float *out, const float *in, const float *norm, int n) {
    if (thread_id() < n) out[thread_id()] = in[thread_id()] * fminf(1, 0.7f / (*norm + 1e-6f));
}

KERNEL largest_place(unsigned *out, const float *in, int width) {
    __shared__ float best[256];
    __shared__ unsigned places[256];
    unsigned t = threadIdx.x;
    best[t] = -INFINITY;
    for (int i = t; i < width; i += 256)
        if (in[blockIdx.x * width + i] > best[t]) best[t] = in[blockIdx.x * width + i], places[t] = i;
    for (unsigned span = 128; span; span /= 2) {
        __syncthreads();
        if (t < span && best[t + span] > best[t]) best[t] = best[t + span], places[t] = places[t + span];
    }
    if (!t) out[blockIdx.x] = places[0];
}

KERNEL forward_substitution(float *out, const float *matrix, const float *right, int n) {
    __shared__ float solved;
    float rest = right[threadIdx.x];
    for (int i = 0; i < n; i++) {
        if (threadIdx.x == i) out[i] = solved = rest / (n + matrix[i * n + i]);
        __syncthreads();
        if (threadIdx.x > i) rest -= matrix[threadIdx.x * n + i] * solved;
        __syncthreads();
    }
}

KERNEL find_roots(unsigned *out, const unsigned *parents) {
    unsigned at = thread_id();
    while (at > 15) at = parents[at] % at;
    out[thread_id()] = at;
}

KERNEL recursive_filter(float *out, const float *in, int length) {
    float last = 0, before = 0;
    for (int i = 0; i < length; i++) {
        float next = 0.2f * in[thread_id() * length + i] + 1.1f * last - 0.3f * before;
        before = last, out[thread_id() * length + i] = last = next;
    }
}

KERNEL decayed_returns(float *out, const float *rewards, const unsigned char *ends, int steps) {
    unsigned n = gridDim.x * blockDim.x;
    float sum = 0;
    for (int i = steps - 1; i >= 0; i--)
        out[i * n + thread_id()] = sum =
            rewards[i * n + thread_id()] + (ends[i * n + thread_id()] < 8 ? 0 : 0.99f * sum);
}

KERNEL run_automaton(unsigned *out, const unsigned char *text, const unsigned short *moves, int length) {
    unsigned state = 0, accepted = 0;
    for (int i = 0; i < length; i++) {
        state = moves[state * 256 + text[thread_id() * length + i]] % 1000;
        accepted += state < 10;
    }
    out[thread_id()] = accepted;
}

KERNEL sift_heaps(float *out, const float *in, int size) {
    float *heap = out + blockIdx.x * size;
    for (int i = 0; i < size; i++) {
        float x = in[blockIdx.x * size + i];
        int at = i;
        for (; at && heap[(at - 1) / 2] < x; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
        heap[at] = x;
    }
}

KERNEL tour_lengths(float *out, const unsigned char *tours, const float *distances, int cities) {
    const unsigned char *own = tours + thread_id() * cities;
    float sum = 0;
    for (int i = 1; i < cities; i++) sum += distances[own[i - 1] * 256 + own[i]];
    out[thread_id()] = sum;
}

KERNEL cyclic_reduction(float *out, const float *in) {
    __shared__ float lower[256], middle[256], upper[256], right[256];
    int t = threadIdx.x;
    lower[t] = upper[t] = -1, middle[t] = 3 + in[thread_id()], right[t] = in[thread_id()];
    for (int step = 1; step < 256; step *= 2) {
        __syncthreads();
        int l = (t - step) & 255, r = (t + step) & 255;
        float p = lower[t] / middle[l], q = upper[t] / middle[r];
        float m = middle[t] - upper[l] * p - lower[r] * q, d = right[t] - right[l] * p - right[r] * q;
        float new_lower = 0.1f - lower[l] * p, new_upper = 0.1f - upper[r] * q;
        __syncthreads();
        lower[t] = new_lower, middle[t] = m, upper[t] = new_upper, right[t] = d;
    }
    out[thread_id()] = right[t] / middle[t];
}

KERNEL bias_gradients(float *out, const float *in, int batch, int pixels) {
    float sum = 0;
    for (int n = 0; n < batch; n++)
        for (int i = threadIdx.x; i < pixels; i += blockDim.x)
            sum += in[(n * gridDim.x + blockIdx.x) * pixels + i];
    sum = block_sum(sum);
    if (!threadIdx.x) out[blockIdx.x] = sum;
}

KERNEL least_labels(unsigned *out, const unsigned *labels, const unsigned *edges, unsigned mask) {
    unsigned least = labels[thread_id()];
    for (unsigned i = 0; i < 3 + mix(thread_id()) % 10; i++)
        least = min(least, labels[edges[8 * thread_id() + i] & mask]);
    out[thread_id()] = least;
}

KERNEL pack_halo(double *out, const double *grid, int n) {
    out[row() * n + column()] = grid[(row() * n + column()) * n + 1];
}

KERNEL swap_axes(float *out, const float *in, int heads, int length) {
    int width = blockDim.x;
    out[(blockIdx.y * length + blockIdx.x) * width + threadIdx.x] =
        in[(blockIdx.x * heads + blockIdx.y) * width + threadIdx.x];
}

KERNEL outer_update(float *matrix, const float *x, const float *y, int n) {
    matrix[row() * n + column()] += 0.01f * x[row()] * y[column()];
}

KERNEL symmetrise(float *out, const float *in, int n) {
    out[row() * n + column()] = 0.5f * (in[row() * n + column()] + in[column() * n + row()]);
}

KERNEL prolong_grid(float *fine, const float *coarse, int n) {
    const float *p = coarse + row() * n + column();
    float *q = fine + 4 * row() * n + 2 * column();
    q[0] += p[0], q[1] += 0.5f * (p[0] + p[1]), q[2 * n] += 0.5f * (p[0] + p[n]);
    q[2 * n + 1] += 0.25f * (p[0] + p[1] + p[n] + p[n + 1]);
}

KERNEL advect(float *out, const float *in, const float2 *winds, int n) {
    float2 wind = winds[row() * n + column()];
    float x = column() + 8 * wind.x, y = row() + 8 * wind.y, u = x - (int)x, v = y - (int)y;
    const float *p = in + (int)y * n + (int)x;
    out[row() * n + column()] = (p[0] * (1 - u) + p[1] * u) * (1 - v) + (p[n] * (1 - u) + p[n + 1] * u) * v;
}

KERNEL sampled_products(float *out, const float *left, const float *right, const uint2 *pairs) {
    uint2 pair = pairs[row()];
    float sum = 0;
    for (int i = threadIdx.x; i < 128; i += 32)
        sum += left[pair.x % 8192 * 128 + i] * right[pair.y % 8192 * 128 + i];
    sum = warp_sum(sum);
    if (!threadIdx.x) out[row()] = sum;
}

KERNEL add_messages(float *out, const float *features, const uint2 *edges) {
    uint2 edge = edges[row()];
    atomicAdd(&out[edge.y % 20000 * 64 + threadIdx.x], features[edge.x % 20000 * 64 + threadIdx.x]);
}

KERNEL bloom_lookups(unsigned char *out, const unsigned *bits, const unsigned *keys) {
    bool present = true;
    for (unsigned i = 0, hash = keys[thread_id()]; i < 4 && present; i++, hash = mix(hash))
        present = bits[hash >> 13] >> hash % 32 & 1;
    out[thread_id()] = present;
}

KERNEL stockham_pass(float2 *out, const float2 *in, unsigned n, unsigned span) {
    unsigned k = thread_id() & (span - 1), at = 2 * thread_id() - k;
    float s, c;
    sincosf(-3.14159265f * k / span, &s, &c);
    float2 x = in[thread_id()], y = in[thread_id() + n / 2], w = {y.x * c - y.y * s, y.x * s + y.y * c};
    out[at] = {x.x + w.x, x.y + w.y}, out[at + span] = {x.x - w.x, x.y - w.y};
}

KERNEL steer_beams(float *out, const float2 *signals, int antennas) {
    float2 sum = {};
    for (int i = 0; i < antennas; i++) {
        float s, c;
        sincosf(0.003f * i * threadIdx.x, &s, &c);
        float2 x = signals[blockIdx.x * antennas + i];
        sum = {sum.x + x.x * c - x.y * s, sum.y + x.x * s + x.y * c};
    }
    out[thread_id()] = sum.x * sum.x + sum.y * sum.y;
}

KERNEL rugged_fitness(float *out, const float *genes, int length) {
    float sum = 0;
    for (int i = 0; i < length; i++) {
        float x = 10 * genes[thread_id() * length + i] - 10;
        sum += x * x - 10 * cosf(6.2831853f * x) + 10;
    }
    out[thread_id()] = sum;
}

KERNEL undistort(float *out, const float *in, int n) {
    float x = column() - 0.5f * n + 0.5f, y = row() - 0.5f * n + 0.5f, angle = atan2f(y, x),
          radius = 0.4f * n * atanf(hypotf(x, y) / (0.5f * n));
    out[row() * n + column()] =
        in[(int)(0.5f * n + radius * sinf(angle)) * n + (int)(0.5f * n + radius * cosf(angle))];
}

KERNEL bond_yields(double *out, const float *prices, int coupons) {
    double rate = 0.05;
    for (int step = 0; step < 3; step++) {
        double value = 0, slope = 0;
        for (int i = 1; i <= coupons; i++) {
            double worth = (i == coupons ? 1.04 : 0.04) / pow(1 + rate, 0.5 * i);
            value += worth, slope -= 0.5 * i * worth / (1 + rate);
        }
        rate -= (value - prices[thread_id()]) / slope;
    }
    out[thread_id()] = rate;
}

KERNEL kernel_density(double *out, const float *samples, int count) {
    double x = 0.5 + thread_id() / (double)(gridDim.x * blockDim.x), sum = 0;
    for (int i = 0; i < count; i++) sum += exp(-50 * (x - samples[i]) * (x - samples[i]));
    out[thread_id()] = sum / count;
}

KERNEL gas_pressures(double *out, const float *densities, const float *energies) {
    double density = densities[thread_id()], pressure = 0.4 * pow(density, 1.4) * energies[thread_id()];
    out[2 * thread_id()] = pressure, out[2 * thread_id() + 1] = sqrt(1.4 * pressure / density);
}

KERNEL mixture_weights(double *out, const float *points, const float *parts, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double d = (points[thread_id()] - parts[2 * i]) / (double)parts[2 * i + 1];
        sum += exp(-0.5 * d * d) / parts[2 * i + 1];
    }
    out[thread_id()] = log(sum);
}

KERNEL prime_witnesses(unsigned char *out, u64 first) {
    u64 n = first + 2 * thread_id(), x = 1;
    for (int bit = 31; bit >= 0; bit--) {
        x = x * x % n;
        if ((n - 1) >> bit & 1) x = 2 * x % n;
    }
    out[thread_id()] = x == 1;
}

KERNEL rolling_hashes(u64 *out, const unsigned char *text, int window, u64 modulus) {
    u64 hash = 0;
    for (int i = 0; i < window; i++) hash = (hash * 257 + text[thread_id() + i]) % modulus;
    out[thread_id()] = hash;
}

KERNEL calendar_fields(uint2 *out, const u64 *stamps) {
    long long seconds = (long long)(stamps[thread_id()] >> 2) / 1000000000, days = seconds / 86400 + 719468;
    long long in_era = days % 146097, year = (in_era - in_era / 1460 + in_era / 36524) / 365;
    out[thread_id()] = {(unsigned)(year + days / 146097 * 400), (unsigned)(seconds % 86400 / 3600)};
}

KERNEL nth_permutation(unsigned *out, u64 first, int length) {
    u64 rest = first + thread_id();
    unsigned inversions = 0;
    for (int base = 2; base <= length; base++) inversions += rest % base, rest /= base;
    out[thread_id()] = inversions;
}

struct spark {
    float3 place, speed;
    float life;
    unsigned colour;
};

KERNEL age_sparks(spark *out, const spark *in) {
    spark s = in[thread_id()];
    s.speed.y -= 0.1f, s.life -= 0.01f;
    s.place = {s.place.x + 0.01f * s.speed.x, s.place.y + 0.01f * s.speed.y, s.place.z + 0.01f * s.speed.z};
    if (s.life < 0.6f) s.colour = 0;
    out[thread_id()] = s;
}

struct order {
    int customer, day, quantity;
    float price, discount;
};

KERNEL filtered_revenue(float *out, const order *orders, unsigned n) {
    float sum = 0;
    for (unsigned i = thread_id(); i < n; i += gridDim.x * blockDim.x)
        if (orders[i].day % 4 == 0 && orders[i].quantity % 8 < 5) sum += orders[i].price * orders[i].discount;
    sum = block_sum(sum);
    if (!threadIdx.x) atomicAdd(out, sum);
}

KERNEL face_normals(float3 *out, const float3 *vertices, const uint3 *faces) {
    uint3 face = faces[thread_id()];
    const float3 *near = vertices + thread_id() / 2;
    float3 p = near[face.x % 64], q = near[64 + face.y % 64], r = near[512 + face.z % 64];
    float3 u = {q.x - p.x, q.y - p.y, q.z - p.z}, v = {r.x - p.x, r.y - p.y, r.z - p.z};
    float3 n = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    float scale = rsqrtf(n.x * n.x + n.y * n.y + n.z * n.z);
    out[thread_id()] = {n.x * scale, n.y * scale, n.z * scale};
}

struct track {
    double state[2], spread[2][2];
};

KERNEL kalman_updates(track *out, const track *in, const float *seen) {
    track t = in[thread_id()];
    double miss = seen[thread_id()] - t.state[0], all = t.spread[0][0] + 0.3;
    for (int i = 0; i < 2; i++) {
        double gain = t.spread[i][0] / all;
        out[thread_id()].state[i] = t.state[i] + gain * miss;
        for (int j = 0; j < 2; j++) out[thread_id()].spread[i][j] = t.spread[i][j] - gain * t.spread[0][j];
    }
}

KERNEL planar_colours(float *out, const uchar3 *in, unsigned pixels) {
    uchar3 p = in[thread_id()];
    out[thread_id()] = (p.x / 255.0f - 0.485f) / 0.229f;
    out[pixels + thread_id()] = (p.y / 255.0f - 0.456f) / 0.224f;
    out[2 * pixels + thread_id()] = (p.z / 255.0f - 0.406f) / 0.225f;
}

KERNEL encode_text(unsigned char *out, const unsigned char *in) {
    const unsigned char *p = in + 3 * thread_id();
    unsigned bits = p[0] << 16 | p[1] << 8 | p[2];
    for (int i = 0; i < 4; i++) {
        unsigned digit = bits >> (18 - 6 * i) & 63;
        out[4 * thread_id() + i] = digit < 26   ? 'A' + digit
                                   : digit < 52 ? 'a' + digit - 26
                                                : '0' + digit - 52;
    }
}

KERNEL erode(unsigned char *out, const unsigned char *in, int n, int radius) {
    unsigned least = 255;
    for (int y = 0; y <= 2 * radius; y++)
        for (int x = 0; x <= 2 * radius; x++) least = min(least, in[(row() + y) * n + column() + x]);
    out[row() * n + column()] = least;
}

KERNEL depthwise_convolution(float *out, const float *in, const float *filters, int side) {
    int x = thread_id() % side, y = thread_id() / side % side, plane = thread_id() / (side * side);
    float sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            if (x + i >= 0 && x + i < side && y + j >= 0 && y + j < side)
                sum += in[thread_id() + j * side + i] * filters[plane % 96 * 9 + j * 3 + i + 4];
    out[thread_id()] = sum;
}

KERNEL root_mean_norm(half *out, const half *in, const half *scale, int width) {
    const half *own = in + blockIdx.x * width;
    float sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) sum += (float)own[i] * (float)own[i];
    float inverse = rsqrtf(block_sum(sum) / width + 1e-6f);
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        out[blockIdx.x * width + i] = (float)own[i] * inverse * (float)scale[i];
}

KERNEL nibble_rows(float *out, const unsigned *weights, const float *scales, const float *x, int width) {
    float sum = 0;
    for (int i = threadIdx.x; i < width / 8; i += 32) {
        unsigned packed = weights[row() * (width / 8) + i];
        float part = 0;
        for (int j = 0; j < 8; j++) part += ((int)(packed >> 4 * j & 15) - 8) * x[8 * i + j];
        sum += part * scales[row() * (width / 32) + i / 4];
    }
    sum = warp_sum(sum);
    if (!threadIdx.x) out[row()] = sum;
}

KERNEL cheapest_detours(float *out, const float *in, int n) {
    __shared__ float across[32][32], down[32][32];
    across[threadIdx.y][threadIdx.x] = in[row() * n + threadIdx.x];
    down[threadIdx.y][threadIdx.x] = in[threadIdx.y * n + column()];
    float best = in[row() * n + column()];
    __syncthreads();
    for (int k = 0; k < 32; k++) best = fminf(best, across[threadIdx.y][k] + down[k][threadIdx.x]);
    out[row() * n + column()] = best;
}

KERNEL pair_distances(unsigned *out, const float4 *points, int count) {
    __shared__ unsigned bins[128];
    bins[threadIdx.x] = 0;
    __syncthreads();
    float4 p = points[thread_id()];
    for (int i = 0; i < count; i++) {
        float4 q = points[blockIdx.y * count + i];
        atomicAdd(&bins[(int)(70 * norm3df(p.x - q.x, p.y - q.y, p.z - q.z))], 1);
    }
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

KERNEL walsh_tiles(float *out, const float *in) {
    __shared__ float tile[2048];
    for (int i = threadIdx.x; i < 2048; i += 512) tile[i] = in[blockIdx.x * 2048 + i];
    for (int span = 1024; span; span /= 2) {
        __syncthreads();
        for (int pair = threadIdx.x; pair < 1024; pair += 512) {
            int i = 2 * pair - (pair & (span - 1));
            float x = tile[i], y = tile[i + span];
            tile[i] = x + y, tile[i + span] = x - y;
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 2048; i += 512) out[blockIdx.x * 2048 + i] = tile[i];
}

KERNEL counter_randoms(float4 *out, unsigned seed) {
    uint4 s = {thread_id(), 0, seed, 1};
    for (unsigned i = 0, key = seed; i < 10; i++, key += 0x9e3779b9)
        s = {__umulhi(0xcd9e8d57, s.z) ^ s.y ^ key, 0xcd9e8d57 * s.z, __umulhi(0xd2511f53, s.x) ^ s.w ^ ~key,
             0xd2511f53 * s.x};
    out[thread_id()] = {s.x * 0x1p-32f, s.y * 0x1p-32f, s.z * 0x1p-32f, s.w * 0x1p-32f};
}

KERNEL scatter_photons(float *heat, int photons) {
    unsigned state = mix(thread_id() + 1);
    auto uniform = [&] { return state = state * 1664525 + 1013904223, ((state >> 8) + 1) * 0x1p-24f; };
    for (int i = 0; i < photons; i++) {
        float depth = 0, direction = 1, weight = 1;
        while (depth >= 0 && weight > 0.1f)
            depth -= direction * logf(uniform()), direction = 2 * uniform() - 1, weight *= 0.85f;
        atomicAdd(&heat[min((int)(200 * fabsf(depth)), 4095)], weight);
    }
}

KERNEL inside_polygon(unsigned char *out, const float2 *points, const float2 *corners, int count) {
    float2 p = points[thread_id()], last = corners[count - 1];
    bool inside = false;
    for (int i = 0; i < count; last = corners[i++]) {
        float2 next = corners[i];
        if ((next.y > p.y) != (last.y > p.y))
            inside ^= p.x < (last.x - next.x) * (p.y - next.y) / (last.y - next.y) + next.x;
    }
    out[thread_id()] = inside;
}

KERNEL conjugate_step(double *x, double *rest, const double *way, const double *turned, double length) {
    x[thread_id()] += length * way[thread_id()];
    rest[thread_id()] -= length * turned[thread_id()];
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    auto *bytes = (unsigned char *)words, *out_bytes = (unsigned char *)out;
    auto *doubles = (double *)out;
    dim3 square(16, 16), wide(32, 8);
    CASE(clip_gradients, 391, 256, out, a, b, 100000);
    CASE(largest_place, 8, 256, counts, a, 32000);
    CASE(forward_substitution, 1, 256, out, a, b, 256);
    CASE(find_roots, 400, 256, counts, words);
    CASE(recursive_filter, 8, 64, out, a, 512);
    CASE(decayed_returns, 16, 128, out, a, bytes, 128);
    CASE(run_automaton, 64, 128, counts, bytes, (unsigned short *)(words + M), 128);
    CASE(sift_heaps, 64, 1, out, a, 256);
    CASE(tour_lengths, 16, 64, out, bytes, a, 200);
    CASE(cyclic_reduction, 256, 256, out, a);
    CASE(bias_gradients, 64, 256, out, a, 32, 784);
    CASE(least_labels, 1024, 256, counts, words, words + M, M / 4 - 1);
    CASE(pack_halo, dim3(6, 24), wide, doubles, (double *)a, 192);
    CASE(swap_axes, dim3(1024, 12), 64, out, a, 12, 1024);
    CASE(outer_update, dim3(80, 80), square, out, a, b, 1280);
    CASE(symmetrise, dim3(40, 160), wide, out, a, 1280);
    CASE(prolong_grid, dim3(24, 96), wide, out, a, 768);
    CASE(advect, dim3(64, 64), square, out, a, (float2 *)b, 1024);
    CASE(sampled_products, dim3(1, 12500), wide, out, a, b, (uint2 *)words);
    CASE(add_messages, dim3(1, 25000), dim3(64, 4), out, a, (uint2 *)words);
    CASE(bloom_lookups, 4096, 256, out_bytes, words, words + M);
    CASE(stockham_pass, 2048, 256, (float2 *)out, (float2 *)a, M, 64);
    CASE(steer_beams, 512, 256, out, (float2 *)a, 64);
    CASE(rugged_fitness, 32, 128, out, a, 100);
    CASE(undistort, dim3(64, 64), square, out, a, 1024);
    CASE(bond_yields, 200, 128, doubles, a, 12);
    CASE(kernel_density, 32, 128, doubles, a, 1000);
    CASE(gas_pressures, 2048, 256, doubles, a, b);
    CASE(mixture_weights, 1024, 256, doubles, a, b, 12);
    CASE(prime_witnesses, 1024, 128, out_bytes, 3000000001);
    CASE(rolling_hashes, 1024, 256, (u64 *)out, bytes, 16, 1000000000039);
    CASE(calendar_fields, 4096, 256, (uint2 *)out, (u64 *)words);
    CASE(nth_permutation, 2048, 256, counts, 1000000000000, 16);
    CASE(age_sparks, 1024, 256, (spark *)out, (spark *)a);
    CASE(filtered_revenue, 528, 256, out, (order *)a, 3 * M);
    CASE(face_normals, 2048, 256, (float3 *)out, (float3 *)a, (uint3 *)words);
    CASE(kalman_updates, 1024, 128, (track *)out, (track *)a, b);
    CASE(planar_colours, 3600, 256, out, (uchar3 *)words, 921600);
    CASE(encode_text, 8192, 256, out_bytes, bytes);
    CASE(erode, dim3(40, 90), wide, out_bytes, bytes, 1280, 2);
    CASE(depthwise_convolution, 8 * 96 * 56 * 56 / 256, 256, out, a, b, 56);
    CASE(root_mean_norm, 512, 256, (half *)out, halves, halves + 4 * M, 4096);
    CASE(nibble_rows, dim3(1, 1024), dim3(32, 4), out, words, a, b, 4096);
    CASE(cheapest_detours, dim3(32, 32), dim3(32, 32), out, a, 1024);
    CASE(pair_distances, dim3(32, 16), 128, counts, (float4 *)a, 256);
    CASE(walsh_tiles, 1024, 512, out, a);
    CASE(counter_randoms, 4096, 256, (float4 *)out, 12345);
    CASE(scatter_photons, 256, 128, out, 8);
    CASE(inside_polygon, 1024, 256, out_bytes, (float2 *)a, (float2 *)b, 64);
    CASE(conjugate_step, 12288, 256, doubles, doubles + 4 * M, (double *)a, (double *)b, 0.1);
}
