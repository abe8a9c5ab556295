// Application kernels that the model may be tuned on. tuned.csv has their times on an H100.
#include <mma.h>

#include "applications.h"

KERNEL gravity(float4 *out, const float4 *bodies, int n) {
    __shared__ float4 tile[128];
    float4 own = bodies[thread_id()], pull = {};
    for (int first = 0; first < n; first += 128) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        for (float4 other : tile) {
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float inverse = rsqrtf(x * x + y * y + z * z + 0.01f),
                  force = other.w * inverse * inverse * inverse;
            pull = {pull.x + x * force, pull.y + y * force, pull.z + z * force, 0};
        }
        __syncthreads();
    }
    out[thread_id()] = pull;
}

KERNEL option_prices(float *out, const float *prices, const float *years) {
    float price = 30 * prices[thread_id()], t = years[thread_id()], spread = 0.3f * sqrtf(t);
    float d = (logf(price / 28) + 0.065f * t) / spread;
    out[thread_id()] = price * normcdff(d) - 28 * expf(-0.02f * t) * normcdff(d - spread);
}

KERNEL escape_times(unsigned *out, int n) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, turns = 0;
    float a = 3.0f * x / n - 2, b = 2.4f * y / n - 1.2f;
    for (float re = 0, im = 0; turns < 256 && re * re + im * im < 4; turns++) {
        float next = re * re - im * im + a;
        im = 2 * re * im + b;
        re = next;
    }
    out[y * n + x] = turns;
}

KERNEL sparse_rows(float *out, const float *values, const unsigned *columns, const float *x, unsigned mask) {
    unsigned row = thread_id(), first = row * 16, end = first + 4 + mix(row) % 13;
    float sum = 0;
    for (unsigned i = first; i < end; i++) sum += values[i] * x[columns[i] & mask];
    out[row] = sum;
}

__constant__ float weights[49];

KERNEL convolution(float *out, const float *in, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float sum = 0;
    for (int j = 0; j < 7; j++)
        for (int i = 0; i < 7; i++)
            sum += weights[j * 7 + i] * in[min(max(y + j - 3, 0), n - 1) * n + min(max(x + i - 3, 0), n - 1)];
    out[y * n + x] = sum;
}

KERNEL softmax_rows(float *out, const float *in, int width) {
    const float *row = in + blockIdx.x * width;
    float sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) sum += expf(row[i]);
    sum = block_sum(sum);
    for (int i = threadIdx.x; i < width; i += blockDim.x) out[blockIdx.x * width + i] = expf(row[i]) / sum;
}

KERNEL bitonic_tiles(unsigned *out, const unsigned *in) {
    __shared__ unsigned keys[512];
    unsigned t = threadIdx.x;
    keys[t] = in[thread_id()];
    for (unsigned size = 2; size <= blockDim.x; size *= 2)
        for (unsigned step = size / 2; step; step /= 2) {
            __syncthreads();
            if (t & step) continue;
            unsigned a = keys[t], b = keys[t | step];
            if ((a > b) == !(t & size)) keys[t] = b, keys[t | step] = a;
        }
    __syncthreads();
    out[thread_id()] = keys[t];
}

KERNEL nearest_centre(unsigned *out, const float *points, const float *centres, int n, int count, int axes) {
    float best = INFINITY;
    unsigned choice = 0;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int axis = 0; axis < axes; axis++) {
            float d = points[axis * n + thread_id()] - centres[c * axes + axis];
            distance += d * d;
        }
        if (distance < best) best = distance, choice = c;
    }
    out[thread_id()] = choice;
}

KERNEL integrate(double *out, int steps) {
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        double x = (thread_id() * (double)steps + i) * 1e-8;
        sum += sqrt(1 + x) / (1 + x * x);
    }
    out[thread_id()] = sum;
}

KERNEL unravel(float *out, const float *in, unsigned width, unsigned height) {
    unsigned i = thread_id(), x = i % width, y = i / width % height, z = i / width / height;
    out[i] = in[(z * height + height - 1 - y) * width + x] * 2;
}

KERNEL chip_temperature(float *out, const float *heat, const float *power, int n) {
    __shared__ float tile[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 12 + tx - 2, y = blockIdx.y * 12 + ty - 2;
    bool inside = x >= 0 && y >= 0 && x < n && y < n;
    float own = inside ? heat[y * n + x] : 0, source = inside ? power[y * n + x] : 0;
    for (int rim = 1; rim <= 2; rim++) {
        tile[ty][tx] = own;
        __syncthreads();
        inside = inside && min(tx, ty) >= rim && max(tx, ty) < 16 - rim;
        if (inside)
            own += 0.1f * (source + tile[ty - 1][tx] + tile[ty + 1][tx] + tile[ty][tx - 1] +
                           tile[ty][tx + 1] - 4 * own);
        __syncthreads();
    }
    if (inside) out[y * n + x] = own;
}

KERNEL frontier_step(unsigned *next, const unsigned *levels, const unsigned *edges, unsigned mask) {
    unsigned node = thread_id();
    if (levels[node] % 4) return;
    for (unsigned i = 0, degree = 2 + mix(node) % 7; i < degree; i++) {
        unsigned other = edges[node * 8 + i] & mask;
        if (levels[other] % 4 == 1) next[other] = 1;
    }
}

KERNEL alignment_tiles(int *out, const unsigned *scores) {
    __shared__ int table[33][33], gain[32][32];
    int t = threadIdx.x;
    for (int y = 0; y < 32; y++) gain[y][t] = scores[blockIdx.x * 1024 + y * 32 + t] % 9;
    table[0][t + 1] = table[t + 1][0] = -t;
    if (!t) table[0][0] = 0;
    for (int diagonal = 0; diagonal < 63; diagonal++) {
        __syncthreads();
        int y = diagonal - t;
        if (y >= 0 && y < 32)
            table[y + 1][t + 1] = max(table[y][t] + gain[y][t], max(table[y][t + 1], table[y + 1][t]) - 2);
    }
    __syncthreads();
    for (int y = 0; y < 32; y++) out[blockIdx.x * 1024 + y * 32 + t] = table[y + 1][t + 1];
}

KERNEL neighbour_forces(float4 *out, const float4 *atoms, const unsigned *lists, unsigned n, int count) {
    float4 own = atoms[thread_id()], force = {};
    for (int i = 0; i < count; i++) {
        float4 other = atoms[(thread_id() + lists[i * n + thread_id()] % 512) & (n - 1)];
        float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z,
              square = x * x + y * y + z * z + 0.1f;
        if (square > 0.7f) continue;
        float second = 1 / square, sixth = second * second * second, push = second * sixth * (sixth - 0.5f);
        force = {force.x + x * push, force.y + y * push, force.z + z * push, 0};
    }
    out[thread_id()] = force;
}

KERNEL edges_of_bytes(unsigned char *out, const unsigned char *in, int n) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (!x || !y || x == n - 1 || y == n - 1) return;
    const unsigned char *p = in + y * n + x;
    int across = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[n - 1];
    int down = p[n - 1] + 2 * p[n] + p[n + 1] - p[-n - 1] - 2 * p[-n] - p[1 - n];
    out[y * n + x] = min(255, abs(across) + abs(down));
}

KERNEL hash_rounds(unsigned *out, const unsigned *in, int rounds) {
    unsigned p = in[thread_id()], q = 0xefcdab89, r = 0x98badcfe, s = thread_id();
    for (int i = 0; i < rounds; i++) {
        unsigned sum = p + ((q & r) | (~q & s)) + 0x5a827999 * i;
        p = s, s = r, r = q << 30 | q >> 2;
        q += sum << 7 | sum >> 25;
    }
    out[thread_id()] = p ^ q ^ r ^ s;
}

KERNEL smooth_activation(half2 *out, const half2 *in, const half2 *bias, unsigned n) {
    auto activate = [](float x) { return 0.5f * x * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x))); };
    for (unsigned i = thread_id(); i < n; i += gridDim.x * blockDim.x) {
        float2 x = __half22float2(__hadd2(in[i], bias[i % 512]));
        out[i] = __floats2half2_rn(activate(x.x), activate(x.y));
    }
}

KERNEL max_pooling(float *out, const float *in, int side, int size) {
    int i = thread_id(), x = i % side, y = i / side % side, plane = i / side / side;
    float most = -INFINITY;
    for (int v = 2 * y; v < min(2 * y + size, 2 * side); v++)
        for (int u = 2 * x; u < min(2 * x + size, 2 * side); u++)
            most = fmaxf(most, in[(plane * 2 * side + v) * 2 * side + u]);
    out[i] = most;
}

KERNEL thread_for_each_row(float *out, const float *matrix, const float *x, int n) {
    out[thread_id()] = 0;
    for (int j = 0; j < n; j++) out[thread_id()] += matrix[thread_id() * n + j] * x[j];
}

KERNEL long_filter(float *out, const float *in, const float *taps, int count) {
    __shared__ float window[256 + 128];
    for (int i = threadIdx.x; i < 256 + count; i += 256) window[i] = in[blockIdx.x * 256 + i];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < count; i++) sum += taps[i] * window[threadIdx.x + i];
    out[thread_id()] = sum;
}

KERNEL nearest_sphere(float *out, const float4 *spheres, int count, int n) {
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float u = 0.5f + (float)x / n, v = 0.5f + (float)y / n, nearest = -1, shade = 0;
    for (int i = 0; i < count; i++) {
        float4 s = spheres[i];
        float radius = 0.1f * s.w, rest = radius * radius - (u - s.x) * (u - s.x) - (v - s.y) * (v - s.y);
        if (rest <= 0) continue;
        float depth = sqrtf(rest);
        if (depth + s.z > nearest) nearest = depth + s.z, shade = powf(depth / radius, 2.2f);
    }
    out[y * n + x] = shade;
}

KERNEL digit_counts(unsigned *out, const unsigned *keys, int each, int shift) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = 0; i < each; i++)
        atomicAdd(&bins[keys[(blockIdx.x * each + i) * 256 + threadIdx.x] >> shift & 255], 1);
    __syncthreads();
    out[threadIdx.x * gridDim.x + blockIdx.x] = bins[threadIdx.x];
}

KERNEL sparse_warps(double *out, const double *values, const unsigned *columns, const double *x) {
    unsigned row = thread_id() / 32, first = row * 96, end = first + 20 + mix(row) % 77;
    double sum = 0;
    for (unsigned i = first + threadIdx.x % 32; i < end; i += 32)
        sum += values[i] * x[row + columns[i] % 4096];
    for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) out[row] = sum;
}

KERNEL inner_product(double *out, const float *x, const float *y, unsigned n) {
    __shared__ double sums[256];
    double sum = 0;
    for (unsigned i = thread_id(); i < n; i += gridDim.x * blockDim.x) sum += (double)x[i] * y[i];
    sums[threadIdx.x] = sum;
    for (unsigned span = 128; span; span /= 2) {
        __syncthreads();
        if (threadIdx.x < span) sums[threadIdx.x] += sums[threadIdx.x + span];
    }
    if (!threadIdx.x) atomicAdd(out, sums[0]);
}

KERNEL field_samples(float2 *out, const float4 *places, const float4 *waves, int count) {
    float4 p = places[thread_id()];
    float2 sum = {};
    for (int i = 0; i < count; i++) {
        float4 w = waves[i];
        float phase = 6.2831853f * (w.x * p.x + w.y * p.y + w.z * p.z);
        sum = {sum.x + w.w * cosf(phase), sum.y + w.w * sinf(phase)};
    }
    out[thread_id()] = sum;
}

KERNEL shorter_routes(float *out, const float *distances, int n, int via) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    float detour = 0.6f * (distances[y * n + via] + distances[via * n + x]);
    if (detour < distances[y * n + x]) out[y * n + x] = detour;
}

KERNEL heat_3d(float *out, const float *in, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    if (!x || !y || x == n - 1 || y == n - 1) return;
    for (int z = 1, i = (n + y) * n + x; z < n - 1; z++, i += n * n)
        out[i] = 0.4f * in[i] +
                 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

KERNEL layer_norm(float *out, const float *in, const float *scale) {
    float x = in[thread_id()], centred = x - block_sum(x) / blockDim.x;
    out[thread_id()] =
        centred * rsqrtf(block_sum(centred * centred) / blockDim.x + 1e-5f) * scale[threadIdx.x];
}

KERNEL matrix_vector(float *out, const float *matrix, const float *x, int width) {
    unsigned row = thread_id() / 32;
    float sum = 0;
    for (int i = threadIdx.x % 32; i < width; i += 32) sum += matrix[row * width + i] * x[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) out[row] = sum;
}

KERNEL binary_search(unsigned *out, const unsigned *keys, const float *table, unsigned n) {
    unsigned low = 0, high = n, key = keys[thread_id()] % n;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (middle + table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[thread_id()] = low;
}

KERNEL fourier_tiles(float2 *out, const float2 *in) {
    __shared__ float2 z[512];
    unsigned t = threadIdx.x;
    for (unsigned i = t; i < 512; i += 256) z[__brev(i) >> 23] = in[blockIdx.x * 512 + i];
    for (unsigned half = 1; half < 512; half *= 2) {
        __syncthreads();
        unsigned k = t & (half - 1), i = 2 * t - k;
        float s, c;
        __sincosf(-3.14159265f * k / half, &s, &c);
        float2 a = z[i], b = z[i + half], w = {b.x * c - b.y * s, b.x * s + b.y * c};
        z[i] = {a.x + w.x, a.y + w.y};
        z[i + half] = {a.x - w.x, a.y - w.y};
    }
    __syncthreads();
    for (unsigned i = t; i < 512; i += 256) out[blockIdx.x * 512 + i] = z[i];
}

KERNEL random_walk(float *out, int steps) {
    unsigned long long state = mix(thread_id());
    float price = 1;
    for (int i = 0; i < steps; i++) {
        state = state * 6364136223846793005ull + 1442695040888963407ull;
        price *= __expf(((unsigned)(state >> 40) / 16777216.0f - 0.5f) * 0.02f);
    }
    out[thread_id()] = price;
}

KERNEL histogram(unsigned *bins, const unsigned *in) { atomicAdd(&bins[in[thread_id()] % 1000], 1); }

struct particle {
    float position[3], velocity[3], mass;
};

KERNEL particles(particle *out, const particle *in) {
    particle p = in[thread_id()];
    for (int i = 0; i < 3; i++) p.position[i] += 0.01f * p.velocity[i] / p.mass;
    out[thread_id()] = p;
}

KERNEL tensor_product(float *c, const half *a, const half *b, int n) {
    using namespace nvcuda::wmma;
    int row = (blockIdx.y * 4 + threadIdx.y) * 16, column = thread_id() / 32 * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(left, a + row * n + k, n);
        load_matrix_sync(right, b + column * n + k, n);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}

KERNEL compaction(float *out, unsigned *count, const float *in, unsigned mask) {
    float x = in[thread_id()];
    if (x > 1.2f) out[atomicAdd(count, 1) & mask] = x;
}

KERNEL register_tiled_product(float *c, const float *a, const float *b, int n) {
    __shared__ float left[16][64], right[16][64];
    int t = threadIdx.x, x = t % 16 * 4, y = t / 16 * 4;
    float sums[4][4] = {};
    for (int first = 0; first < n; first += 16) {
        for (int i = t; i < 1024; i += 256) {
            left[i % 16][i / 16] = a[(blockIdx.y * 64 + i / 16) * n + first + i % 16];
            right[i / 64][i % 64] = b[(first + i / 64) * n + blockIdx.x * 64 + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] += left[k][y + i] * right[k][x + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(blockIdx.y * 64 + y + i) * n + blockIdx.x * 64 + x + j] = sums[i][j];
}

KERNEL cheapest_path(unsigned *out, const unsigned *costs, int width, int rows) {
    __shared__ unsigned best[256];
    int t = threadIdx.x;
    best[t] = 0;
    for (int row = 0; row < rows; row++) {
        __syncthreads();
        unsigned least = min(best[t], min(best[max(t - 1, 0)], best[min(t + 1, 255)]));
        __syncthreads();
        best[t] = least + costs[row * width + thread_id()] % 10;
    }
    out[thread_id()] = best[t];
}

KERNEL lattice_fluid(float *out, const float *in, int n) {
    int x = thread_id(), y = blockIdx.y;
    float f[9], mass = 0, u = 0, v = 0;
    for (int i = 0; i < 9; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        f[i] = in[(i * n + ((y - dy) & (n - 1))) * n + ((x - dx) & (n - 1))];
        mass += f[i], u += dx * f[i], v += dy * f[i];
    }
    u /= mass, v /= mass;
    for (int i = 0; i < 9; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        float along = dx * u + dy * v;
        out[(i * n + y) * n + x] =
            0.4f * f[i] + 0.07f * mass * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
    }
}

KERNEL median_filter(float *out, const float *in, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float v[9];
    for (int i = 0; i < 9; i++) v[i] = in[min(y + i / 3, n - 1) * n + min(x + i % 3, n - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            float low = fminf(v[i], v[j]);
            v[j] = fmaxf(v[i], v[j]), v[i] = low;
        }
    out[y * n + x] = v[4];
}

KERNEL table_cipher(uint4 *out, const uint4 *in, const unsigned *table, int rounds) {
    __shared__ unsigned box[256];
    box[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    auto column = [&](unsigned p, unsigned q, unsigned r, unsigned s) {
        return box[p & 255] ^ box[q >> 8 & 255] << 1 ^ box[r >> 16 & 255] >> 1 ^ box[s >> 24];
    };
    uint4 s = in[thread_id()];
    for (int i = 0; i < rounds; i++)
        s = {column(s.x, s.y, s.z, s.w), column(s.y, s.z, s.w, s.x), column(s.z, s.w, s.x, s.y),
             column(s.w, s.x, s.y, s.z) + i};
    out[thread_id()] = s;
}

KERNEL embedding_bags(float *out, const float *table, const unsigned *ids, int count, unsigned mask) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += table[(ids[blockIdx.x * count + i] & mask) * 128 + threadIdx.x];
    out[thread_id()] = sum / count;
}

KERNEL rank_in_tile(unsigned *out, const unsigned *in) {
    __shared__ unsigned keys[128];
    unsigned own = keys[threadIdx.x] = in[thread_id()], rank = 0;
    __syncthreads();
    for (unsigned i = 0; i < blockDim.x; i++) rank += keys[i] < own || (keys[i] == own && i < threadIdx.x);
    out[blockIdx.x * 128 + rank] = own;
}

KERNEL relax_doubles(double *out, const double *in, const double *source, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, i = y * n + x;
    if (x && y && x < n - 1 && y < n - 1)
        out[i] = (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - source[i]) / 4.01;
}

KERNEL rotate_image(uchar4 *out, const uchar4 *in, int n, float sine, float cosine) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    int middle = n / 2;
    float u = (x - middle) * cosine - (y - middle) * sine + middle,
          v = (x - middle) * sine + (y - middle) * cosine + middle;
    if (u < 0 || v < 0 || u >= n - 1 || v >= n - 1) return;
    float3 sum = {};
    for (int i = 0; i < 4; i++) {
        int column = (int)u + i % 2, row = (int)v + i / 2;
        float weight = (1 - fabsf(u - column)) * (1 - fabsf(v - row));
        uchar4 p = in[row * n + column];
        sum = {sum.x + weight * p.x, sum.y + weight * p.y, sum.z + weight * p.z};
    }
    out[y * n + x] = make_uchar4(sum.x, sum.y, sum.z, 255);
}

KERNEL channel_convolution(float *out, const float *in, const float *filters, int side, int channels) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, padded = side + 2;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int i = 0; i < 9; i++)
            sum += in[(c * padded + y + i / 3) * padded + x + i % 3] *
                   filters[(blockIdx.z * channels + c) * 9 + i];
    out[(blockIdx.z * side + y) * side + x] = fmaxf(sum, 0);
}

KERNEL attention_rows(float *out, const float *queries, const float *keys, const float *values, int length) {
    unsigned lane = threadIdx.x % 32;
    float query = queries[thread_id()], most = -INFINITY, total = 0, sum = 0;
    for (int i = 0; i < length; i++) {
        float score = warp_sum(query * keys[i * 32 + lane]) * 0.177f, higher = fmaxf(most, score);
        float fade = __expf(most - higher), weight = __expf(score - higher);
        total = total * fade + weight, sum = sum * fade + weight * values[i * 32 + lane], most = higher;
    }
    out[thread_id()] = sum / total;
}

KERNEL hash_inserts(unsigned *slots, const unsigned *keys, unsigned mask) {
    unsigned key = keys[thread_id()] | 1;
    for (unsigned probe = 0; probe < 16; probe++) {
        unsigned found = atomicCAS(&slots[(mix(key) + probe) & mask], 0, key);
        if (!found || found == key) return;
    }
}

KERNEL tridiagonal_systems(float *out, const float *diagonal, const float *right, int size) {
    float upper[64], solved[64], c = 0, d = 0;
    unsigned n = gridDim.x * blockDim.x;
    for (int i = 0; i < size; i++) {
        float pivot = 2 + diagonal[i * n + thread_id()] + c;
        upper[i] = c = -1 / pivot;
        solved[i] = d = (right[i * n + thread_id()] + d) / pivot;
    }
    for (int i = size - 1; i >= 0; i--) out[i * n + thread_id()] = d = solved[i] - upper[i] * d;
}

KERNEL text_search(unsigned *matches, const unsigned char *text, const unsigned char *patterns, int count) {
    unsigned found = 0;
    for (int p = 0; p < count; p++) {
        int same = 0;
        while (same < 8 && (text[thread_id() + same] & 7) == (patterns[p * 8 + same] & 7)) same++;
        found += same == 8;
    }
    if (found) atomicAdd(matches, found);
}

KERNEL optimiser_step(float *weights, float *mean, float *square, const float *gradient) {
    unsigned i = thread_id();
    float g = gradient[i];
    mean[i] = 0.9f * mean[i] + 0.1f * g;
    square[i] = 0.999f * square[i] + 0.001f * g * g;
    weights[i] -= 0.001f * mean[i] / (sqrtf(fabsf(square[i])) + 1e-8f);
}

KERNEL cosine_tiles(float *out, const float *in, const float *basis, int n) {
    __shared__ float tile[8][8], turned[8][8], cosines[8][8];
    int x = threadIdx.x, y = threadIdx.y, i = (blockIdx.y * 8 + y) * n + blockIdx.x * 8 + x;
    tile[y][x] = in[i], cosines[y][x] = basis[y * 8 + x];
    __syncthreads();
    float first = 0, second = 0;
    for (int k = 0; k < 8; k++) first += cosines[k][y] * tile[k][x];
    turned[y][x] = first;
    __syncthreads();
    for (int k = 0; k < 8; k++) second += turned[y][k] * cosines[k][x];
    out[i] = second;
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    CHECK(cudaMemcpyToSymbol(weights, a, sizeof weights, 0, cudaMemcpyDeviceToDevice));
    CASE(gravity, 64, 128, (float4 *)out, (float4 *)a, 8192);
    CASE(option_prices, 8 * M / 256, 256, out, a, b);
    CASE(escape_times, dim3(128, 128), dim3(16, 16), counts, 2048);
    CASE(sparse_rows, M / 2 / 128, 128, out, a, words, b, M - 1);
    CASE(convolution, dim3(64, 256), dim3(32, 8), out, a, 2048);
    CASE(softmax_rows, 4096, 256, out, a, 4096);
    CASE(bitonic_tiles, 2 * M / 512, 512, counts, words);
    CASE(nearest_centre, M / 4 / 256, 256, counts, a, b, M / 4, 32, 16);
    CASE(integrate, 1024, 256, (double *)out, 128);
    CASE(unravel, 300 * 200 * 256 / 256, 256, out, a, 300, 200);
    CASE(chip_temperature, dim3(171, 171), dim3(16, 16), out, a, b, 2048);
    CASE(frontier_step, M / 256, 256, counts, words, words + 4 * M, M - 1);
    CASE(alignment_tiles, 4096, 32, (int *)out, words);
    CASE(neighbour_forces, 512, 256, (float4 *)out, (float4 *)a, words, 512 * 256, 64);
    CASE(edges_of_bytes, dim3(256, 256), dim3(16, 16), (unsigned char *)out, (unsigned char *)words, 4096);
    CASE(hash_rounds, M / 256, 256, counts, words, 320);
    CASE(smooth_activation, 1024, 256, (half2 *)out, (half2 *)halves, (half2 *)halves, 4 * M);
    CASE(max_pooling, 56 * 56 * 1024 / 256, 256, out, a, 56, 3);
    CASE(thread_for_each_row, 8, 256, out, a, b, 2048);
    CASE(long_filter, 2 * M / 256, 256, out, a, b, 65);
    CASE(nearest_sphere, dim3(128, 128), dim3(8, 8), out, (float4 *)a, 64, 1024);
    CASE(digit_counts, 2048, 256, counts, words, 16, 8);
    CASE(sparse_warps, 65536 / 4, 128, (double *)out, (double *)a, words, (double *)b);
    CASE(inner_product, 256, 256, (double *)out, a, b, 12 * M);
    CASE(field_samples, 256, 256, (float2 *)out, (float4 *)a, (float4 *)b, 256);
    CASE(shorter_routes, dim3(96, 96), dim3(16, 16), out, a, 1536, 700);
    CASE(heat_3d, dim3(8, 64), dim3(32, 4), out, a, 256);
    CASE(layer_norm, 16384, 1024, out, a, b);
    CASE(matrix_vector, 4096 / 8, 256, out, a, b, 4096);
    CASE(binary_search, M / 256, 256, counts, words, a, 4 * M);
    CASE(fourier_tiles, 8192, 256, (float2 *)out, (float2 *)a);
    CASE(random_walk, 2048, 256, out, 256);
    CASE(histogram, 2 * M / 256, 256, counts, words);
    CASE(particles, 4 * M / 256, 256, (particle *)out, (particle *)a);
    CASE(tensor_product, dim3(16, 16), dim3(128, 4), out, halves, halves + M, 1024);
    CASE(compaction, 4 * M / 256, 256, out, counts + 16 * M, a, 4 * M - 1);
    CASE(register_tiled_product, dim3(16, 16), 256, out, a, b, 1024);
    CASE(cheapest_path, 400, 256, counts, words, 400 * 256, 100);
    CASE(lattice_fluid, dim3(8, 1024), 128, out, a, 1024);
    CASE(median_filter, dim3(64, 256), dim3(32, 8), out, a, 2048);
    CASE(table_cipher, 2048, 256, (uint4 *)out, (uint4 *)words, words, 10);
    CASE(embedding_bags, 8192, 128, out, a, words, 20, M / 4 - 1);
    CASE(rank_in_tile, M / 128, 128, counts, words);
    CASE(relax_doubles, dim3(32, 128), dim3(32, 8), (double *)out, (double *)a, (double *)b, 1024);
    CASE(rotate_image, dim3(128, 128), dim3(16, 16), (uchar4 *)out, (uchar4 *)words, 2048, 0.5f, 0.866f);
    CASE(channel_convolution, dim3(4, 4, 64), dim3(16, 16), out, a, b, 64, 32);
    CASE(attention_rows, 1024, 128, out, a, b, b + M, 256);
    CASE(hash_inserts, M / 256, 256, counts + 28 * M, words, 2 * M - 1);
    CASE(tridiagonal_systems, 512, 128, out, a, b, 64);
    CASE(text_search, 2 * M / 256, 256, counts, (unsigned char *)words, (unsigned char *)(words + M), 8);
    CASE(optimiser_step, 4 * M / 512, 512, out + 16 * M, out + 20 * M, out + 24 * M, a);
    CASE(cosine_tiles, dim3(256, 256), dim3(8, 8), out, a, b, 2048);
}
