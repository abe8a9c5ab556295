/* From coordinates to texels and their weights, a vector of lanes at a time.
 *
 * There is one way through for every kind of sample, and all of it is inlined. sample_warp enters it with
 * constants for the commonest kinds, which leaves each of those a short loop. */
#include "device/engine/texture/sample.h"

#include <string.h>
#include <sys/param.h>

#include "device/engine/texture/filter.h"

/* Places count in 512ths of a texel: one bit more than the weights, which are rounded from them. */
enum { PLACE_BITS = WEIGHT_BITS + 1, FARTHEST_TEXEL = 1 << 20, FARTHEST_OFFSET = 32 };

struct job {
    const struct texture *texture;
    const char *memory;
    struct texel_format format;
    union texture_detail operation;
    union abi_plane *planes;
    bool is_plain;     /* It has one level, and 32-bit offsets reach all of it. */
    bool is_one_float; /* And a texel is that, or an integer of its size. */
    uint32_t first;    /* Of the vector of lanes in hand. */
    uint32_t strays;
};

/* What a vector of lanes asks for, with a cubemap's direction turned into a place and a face. */
struct request {
    floats coordinates[3];
    ints layer;
};

struct tap {
    ints x, y, z;
    ints inside; /* Other lanes get the border's colour. */
};

VECTOR_INLINE ints *operand(const struct job *job, unsigned plane) {
    return (ints *)&job->planes[plane].s32[job->first];
}

static bool needs_care(const struct texture *texture) {
    return texture->bytes > INT32_MAX || texture->reachable_bytes < texture->bytes;
}

static ints load_carefully(const struct texture *texture, const char *memory,
                           const struct texture_level *level, const struct tap *tap, unsigned word,
                           ints outside, uint32_t *strays) {
    unsigned bytes = texel_bytes(texture->format);
    for (int lane = 0; lane < VECTOR_LANES; lane++) {
        if (!tap->inside[lane]) continue;
        uint64_t offset = level->offset + (uint64_t)tap->z[lane] * level->slice_bytes +
                          (uint64_t)tap->y[lane] * level->row_bytes + (uint64_t)tap->x[lane] * bytes;
        int32_t bits = 0;
        if (offset + bytes > texture->reachable_bytes)
            *strays |= 1U << lane;
        else
            memcpy(&bits, memory + offset + word * sizeof bits, MIN(bytes, sizeof bits));
        outside[lane] = bits;
    }
    return outside;
}

/* One 32-bit word of each lane's texel. Of a smaller texel, the upper bits mean nothing. */
VECTOR_INLINE ints load(struct job *job, const struct texture_level *level, const struct tap *tap,
                        unsigned word) {
    const struct texture *texture = job->texture;
    ints outside = vector_all(job->operation.fetches ? 0 : (int32_t)texture->sampler.border[word]);
    if (!job->is_plain && needs_care(texture)) {
        uint32_t strays = 0;
        ints loaded = load_carefully(texture, job->memory, level, tap, word, outside, &strays);
        job->strays |= strays << job->first;
        return loaded;
    }
    unsigned bytes = texel_bytes(job->format);
    words offset = ((words)tap->x << __builtin_ctz(bytes)) + (words)tap->y * (uint32_t)level->row_bytes +
                   (words)tap->z * (uint32_t)level->slice_bytes;
    /* A small texel is taken from its aligned word, which cannot reach into another page. */
    words aligned = offset;
    if (bytes < 4) aligned &= ~3U;
    words loaded = vector_load_texels(job->memory + level->offset + word * sizeof(uint32_t),
                                      aligned & (words)tap->inside);
    if (bytes < 4) loaded >>= (offset & 3) * 8;
    return vector_blend(tap->inside, (ints)loaded, outside);
}

VECTOR_INLINE bool is_wanted(const struct job *job, unsigned channel) {
    return channel < job->format.channels && job->operation.wanted >> channel & 1;
}

VECTOR_INLINE unsigned word_of(const struct job *job, unsigned channel) {
    return texel_channel_start(job->format, channel) / 32;
}

VECTOR_INLINE void give(const struct job *job, unsigned n, ints lanes, ints result) {
    ints *results = operand(job, PLANE_VALUES + n);
    *results = vector_blend(lanes, job->operation.gives_halves ? narrow_to_halves(result) : result, *results);
}

VECTOR_INLINE void give_texel(struct job *job, const struct texture_level *level, const struct tap *tap,
                              ints lanes) {
    ints loaded = {0};
#pragma GCC unroll 4
    for (unsigned channel = 0, held = UINT32_MAX; channel < 4; channel++) {
        if (!is_wanted(job, channel)) continue;
        if (held != word_of(job, channel)) loaded = load(job, level, tap, held = word_of(job, channel));
        give(job, channel, lanes, channel_read(job->format, channel, loaded));
    }
}

/* A layered or cube texture has two, and so has a one-dimensional one: it is sampled at a y of 0. */
VECTOR_INLINE unsigned axes_of(const struct job *job) {
    enum geometry geometry = job->operation.geometry;
    return geometry == GEOMETRY_3D ? 3 : geometry == GEOMETRY_1D_LAYERS ? 1 : 2;
}

VECTOR_INLINE ints offset_along(const struct job *job, unsigned axis) {
    if (!job->operation.has_offsets || axis >= geometry_coordinates(job->operation.geometry))
        return vector_all(0);
    int spare = job->operation.gathered ? 32 - 6 : 32 - 4;
    return (ints)((words)*operand(job, PLANE_OFFSETS + axis) << spare) >> spare;
}

VECTOR_INLINE ints place_along(const struct job *job, const struct texture_level *level, unsigned axis,
                               floats coordinate) {
    const struct sampler *sampler = &job->texture->sampler;
    enum address_mode mode = sampler->modes[axis];
    if (mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR)
        coordinate -= 2 * vector_round_to_zero(coordinate * 0.5F);
    /* NaN and subnormal numbers count as 0. */
    coordinate = (floats)((ints)coordinate & ((floats)((ints)coordinate & INT32_MAX) >= FLT_MIN));
    ints offset = offset_along(job, axis) * (1 << PLACE_BITS);
    if (!sampler->normalized)
        return vector_floor(vector_limit(coordinate, FARTHEST_TEXEL) * (1 << PLACE_BITS)) + offset;
    const int32_t *sizes = job->texture->levels[0].size;
    int32_t size = level->size[axis],
            largest = MAX(MAX(sizes[0], sizes[1]), axes_of(job) == 3 ? sizes[2] : 0);
    int fraction_bits = largest > 8192 ? 22 : 21, shift = fraction_bits - PLACE_BITS;
    coordinate = vector_limit(coordinate, 2 + FARTHEST_OFFSET / (float)size);
    ints fixed = vector_floor(coordinate * (float)(1 << fraction_bits));
    return (fixed >> shift) * size + ((fixed & ((1 << shift) - 1)) * size >> shift) + offset;
}

VECTOR_INLINE ints modulo(ints index, int32_t size) {
    return index - vector_floor((vector_to_floats(index) + 0.5F) * (1 / (float)size)) * size;
}

VECTOR_INLINE ints address(enum address_mode mode, ints index, int32_t size, ints *inside) {
    if (mode == ADDRESS_CLAMP) return vector_clamp(index, size);
    if (mode == ADDRESS_WRAP) return vector_bits(~vector_within(index, size)) ? modulo(index, size) : index;
    if (mode == ADDRESS_MIRROR) {
        index = modulo(index, 2 * size);
        return vector_min(index, 2 * size - 1 - index);
    }
    *inside &= vector_within(index, size);
    return index;
}

VECTOR_INLINE struct tap nearest_tap(const struct job *job, const struct texture_level *level,
                                     const struct request *request, ints lanes) {
    ints at[3] = {[2] = request->layer};
#pragma GCC unroll 3
    for (unsigned axis = 0; axis < axes_of(job); axis++)
        at[axis] = address(job->texture->sampler.modes[axis],
                           place_along(job, level, axis, request->coordinates[axis]) >> PLACE_BITS,
                           level->size[axis], &lanes);
    return (struct tap){at[0], at[1], at[2], lanes};
}

/* The two texels along an axis between which a sample lies, and the weight of the second. */
struct span {
    ints at[2], inside[2], touched[2], fraction;
};

VECTOR_INLINE struct span span_along(const struct job *job, const struct texture_level *level,
                                     const struct request *request, unsigned axis, ints lanes) {
    struct span span = {.inside = {lanes, lanes}, .touched = {lanes}};
    if (axis == 2) span.at[0] = request->layer;
    if (axis >= axes_of(job)) return span;
    const struct sampler *sampler = &job->texture->sampler;
    ints place = ((place_along(job, level, axis, request->coordinates[axis]) + 1) >> 1) - WEIGHT_ONE / 2;
    span.fraction = place & (WEIGHT_ONE - 1);
    for (int side = 0; side < 2; side++) {
        span.at[side] = (place >> WEIGHT_BITS) + side;
        if (job->is_plain || !sampler->seamless)
            span.at[side] =
                address(sampler->modes[axis], span.at[side], level->size[axis], &span.inside[side]);
    }
    if (sampler->modes[axis] == ADDRESS_CLAMP) span.fraction &= span.at[0] != span.at[1];
    span.touched[1] = lanes & (span.fraction > 0);
    return span;
}

VECTOR_INLINE ints share(ints weight, ints fraction) {
    return (weight * fraction + WEIGHT_ONE / 2) >> WEIGHT_BITS;
}

/* Takes the taps beyond a face's edge from its neighbour. Beyond a corner there is no texel, and the other
 * three taps share its weight. */
static void cross_edges(int32_t size, struct tap taps[FILTER_TAPS], ints weights[FILTER_TAPS]) {
    for (int n = 0; n < FILTER_TAPS; n++) {
        struct tap *tap = &taps[n];
        ints x_inside = vector_within(tap->x, size), y_inside = vector_within(tap->y, size);
        ints corner = weights[n] & ~(x_inside | y_inside), third = (corner + 1) / 3;
        weights[n] -= corner;
        weights[n ^ 1] += third;
        weights[n ^ 2] += third;
        weights[n ^ 3] += corner - 2 * third;
        for (int lane = 0; lane < VECTOR_LANES; lane++) {
            if (!tap->inside[lane] || x_inside[lane] == y_inside[lane]) continue;
            int32_t x = tap->x[lane], y = tap->y[lane], face = tap->z[lane] % ARRAY_CUBE_FACES;
            tap->z[lane] -= face;
            cube_cross_edge(size, &x, &y, &face);
            tap->x[lane] = x;
            tap->y[lane] = y;
            tap->z[lane] += face;
        }
        tap->x = vector_clamp(tap->x, size);
        tap->y = vector_clamp(tap->y, size);
    }
}

/* Deals `weight` out to the four texels of one slice. */
VECTOR_INLINE void find_square(const struct span spans[3], int slice, ints weight,
                               struct tap taps[FILTER_TAPS], struct filter_weights *dealt) {
    ints *weights = dealt->of;
    for (int n = 0; n < FILTER_TAPS; n++)
        dealt->touched[n] = spans[0].touched[n % 2] & spans[1].touched[n / 2] & spans[2].touched[slice];
    for (int n = 0; n < FILTER_TAPS; n++)
        taps[n] = (struct tap){spans[0].at[n % 2], spans[1].at[n / 2], spans[2].at[slice],
                               spans[0].inside[n % 2] & spans[1].inside[n / 2] & spans[2].inside[slice]};
    ints right = share(weight, spans[0].fraction), left = weight - right;
    weights[0] = share(left, WEIGHT_ONE - spans[1].fraction);
    weights[2] = left - weights[0];
    weights[3] = share(right, spans[1].fraction);
    weights[1] = right - weights[3];
}

VECTOR_INLINE void add_taps(struct job *job, const struct texture_level *level, const struct tap *taps,
                            int count, const struct filter_weights *weights, struct filter_sum sums[4]) {
    ints loaded[FILTER_TAPS] = {0};
    for (unsigned channel = 0, held = UINT32_MAX; channel < job->format.channels; channel++) {
        if (!is_wanted(job, channel)) continue;
        for (int n = 0; n < count && held != word_of(job, channel); n++)
            loaded[n] = load(job, level, &taps[n], word_of(job, channel));
        held = word_of(job, channel);
        filter_add(&sums[channel], job->format, channel, loaded, weights);
    }
}

/* Adds one level's part of a sample. `weight` is 0 outside `lanes`. */
VECTOR_INLINE void add_level(struct job *job, const struct texture_level *level,
                             const struct request *request, ints lanes, ints weight,
                             struct filter_sum sums[4]) {
    struct tap taps[FILTER_TAPS];
    struct filter_weights weights = {.of = {weight}};
    if (!job->is_plain && !job->texture->sampler.filters) {
        taps[0] = nearest_tap(job, level, request, lanes);
        add_taps(job, level, taps, 1, &weights, sums);
        return;
    }
    struct span spans[3] = {span_along(job, level, request, 0, lanes),
                            span_along(job, level, request, 1, lanes),
                            span_along(job, level, request, 2, lanes)};
    ints front = axes_of(job) == 3 ? share(weight, WEIGHT_ONE - spans[2].fraction) : weight;
    ints back = weight - front;
    for (int slice = 0; slice <= (axes_of(job) == 3); slice++) {
        find_square(spans, slice, slice ? back : front, taps, &weights);
        if (!job->is_plain && job->texture->sampler.seamless) cross_edges(level->size[0], taps, weights.of);
        add_taps(job, level, taps, FILTER_TAPS, &weights, sums);
    }
}

/* Layers have no sign. */
VECTOR_INLINE ints clamp_layer(ints layer, int32_t layers) {
    return (ints)vector_min_words((words)layer, (words)vector_all(layers - 1));
}

VECTOR_INLINE struct request read_request(const struct job *job) {
    enum geometry geometry = job->operation.geometry;
    struct request request = {0};
#pragma GCC unroll 3
    for (unsigned axis = 0; axis < geometry_coordinates(geometry); axis++)
        request.coordinates[axis] = (floats)*operand(job, PLANE_COORDINATES + axis);
    if (geometry_is_layered(geometry)) {
        int32_t layers =
            job->texture->levels[0].size[2] / (geometry_is_cube(geometry) ? ARRAY_CUBE_FACES : 1);
        request.layer = clamp_layer(*operand(job, PLANE_LAYER), layers);
    }
    for (int lane = 0; geometry_is_cube(geometry) && lane < VECTOR_LANES; lane++) {
        float place[2], direction[] = {request.coordinates[0][lane], request.coordinates[1][lane],
                                       request.coordinates[2][lane]};
        request.layer[lane] = request.layer[lane] * ARRAY_CUBE_FACES + cube_project(direction, place);
        request.coordinates[0][lane] = place[0];
        request.coordinates[1][lane] = place[1];
    }
    return request;
}

VECTOR_INLINE ints choose_levels(const struct job *job) {
    ints levels = {0};
    for (uint32_t lane = 0; !job->is_plain && job->texture->level_count > 1 && lane < VECTOR_LANES; lane++)
        levels[lane] = levels_choose(job->texture, job->operation, job->planes, job->first + lane);
    return levels;
}

/* Filtering a plain texture of f32 at the centres of texels only flushes them. Returns whether that was all.
 */
VECTOR_INLINE bool sample_centres(struct job *job, const struct request *request, ints lanes) {
    const struct texture_level *level = job->texture->levels;
    struct span x = span_along(job, level, request, 0, lanes), y = span_along(job, level, request, 1, lanes);
    if (vector_bits(x.touched[1] | y.touched[1])) return false;
    ints texels = load(job, level, &(struct tap){x.at[0], y.at[0], .inside = x.inside[0] & y.inside[0]}, 0);
    texels &= ((texels & (FLOAT_SPECIAL << FLOAT_FRACTION_BITS)) != 0) | INT32_MIN;
    give(job, 0, lanes, vector_blend(vector_is_nan(texels), vector_all(INT32_MAX), texels));
    return true;
}

VECTOR_INLINE void sample(struct job *job, ints lanes) {
    const struct texture *texture = job->texture;
    bool blends = texture->sampler.filters || (!job->is_plain && texture->sampler.filters_levels);
    struct request request = read_request(job);
    if (job->is_one_float && blends && sample_centres(job, &request, lanes)) return;
    ints levels = choose_levels(job);
    struct filter_sum sums[4];
    for (unsigned channel = 0; channel < job->format.channels; channel++)
        sums[channel] = (struct filter_sum){0};
    for (int32_t n = 0; n < (job->is_plain ? 1 : (int32_t)texture->level_count); n++) {
        ints distance = vector_abs(levels - n * WEIGHT_ONE);
        ints users = lanes & (distance < WEIGHT_ONE);
        if (!vector_bits(users)) continue;
        if (blends) {
            add_level(job, &texture->levels[n], &request, users, (WEIGHT_ONE - distance) & users, sums);
        } else {
            struct tap tap = nearest_tap(job, &texture->levels[n], &request, users);
            give_texel(job, &texture->levels[n], &tap, users);
        }
    }
    for (unsigned channel = 0; blends && channel < job->format.channels; channel++)
        if (is_wanted(job, channel))
            give(job, channel, lanes, filter_finish(&sums[channel], job->format, channel));
}

/* tld4 gives one channel of the four texels that filtering would blend, anticlockwise from the lower left.
 * It takes a copy of the job, because a job whose address escapes has no constants. Returns its strays. */
static uint32_t gather(struct job own, ints lanes) {
    struct job *job = &own;
    static const int order[FILTER_TAPS] = {2, 3, 1, 0};
    unsigned channel = job->operation.gathered - 1U;
    if (channel >= job->format.channels) return 0;
    const struct texture_level *level = job->texture->levels;
    struct request request = read_request(job);
    struct span spans[3];
    for (unsigned axis = 0; axis < 3; axis++) spans[axis] = span_along(job, level, &request, axis, lanes);
    bool seamless = job->texture->sampler.seamless;
    /* Beyond a cube's corner it gives a blend, and normalized integers go through the filter's 16 bits. */
    bool blends = !texel_is_integer(job->format) && (seamless || !channel_is_real(job->format, channel));
    for (unsigned n = 0; n < FILTER_TAPS; n++) {
        struct tap taps[FILTER_TAPS];
        struct filter_weights weights;
        find_square(spans, 0, vector_all(0), taps, &weights);
        weights = (struct filter_weights){0};
        weights.of[order[n]] = vector_all(WEIGHT_ONE);
        if (seamless) cross_edges(level->size[0], taps, weights.of);
        ints loaded[FILTER_TAPS] = {0};
        for (int tap = 0; tap < FILTER_TAPS; tap++)
            if (seamless || tap == order[n])
                loaded[tap] = load(job, level, &taps[tap], word_of(job, channel));
        struct filter_sum sum = {0};
        if (blends) filter_add(&sum, job->format, channel, loaded, &weights);
        give(job, n, lanes,
             blends ? filter_finish(&sum, job->format, channel)
                    : channel_read(job->format, channel, loaded[order[n]]));
    }
    return job->strays;
}

/* Integer coordinates ignore the sampler. They give 0 outside the texture, but are clamped if a level is
 * given. */
VECTOR_INLINE void fetch(struct job *job, ints lanes) {
    const struct texture *texture = job->texture;
    enum geometry geometry = job->operation.geometry;
    bool has_level = job->operation.level_source == LEVEL_GIVEN;
    ints levels = {0};
    if (has_level) levels = *operand(job, PLANE_LEVEL);
    for (int32_t n = 0; n < (has_level ? (int32_t)texture->level_count : 1); n++) {
        const struct texture_level *level = &texture->levels[n];
        ints users = lanes & (levels == n), inside = users, at[3] = {0};
        enum address_mode mode = has_level ? ADDRESS_CLAMP : ADDRESS_BORDER;
        for (unsigned axis = 0; axis < geometry_coordinates(geometry); axis++) {
            words offset = (words)(texture->is_linear ? vector_all(0) : offset_along(job, axis));
            at[axis] = address(mode, (ints)((words)*operand(job, PLANE_COORDINATES + axis) + offset),
                               level->size[axis], &inside);
        }
        if (geometry_is_layered(geometry)) {
            at[2] = *operand(job, PLANE_LAYER);
            if (has_level) at[2] = clamp_layer(at[2], level->size[2]);
            inside &= vector_within(at[2], level->size[2]);
        }
        give_texel(job, level, &(struct tap){at[0], at[1], at[2], inside}, users);
    }
}

VECTOR_INLINE uint32_t run(struct job job, uint32_t lanes) {
    for (; job.first < ABI_LANES; job.first += VECTOR_LANES) {
        if (!(lanes >> job.first & VECTOR_ALL_LANES)) continue;
        ints mask = vector_mask(lanes >> job.first);
        for (unsigned n = 0; n < 4; n++)
            if (job.operation.wanted >> n & 1) *operand(&job, PLANE_VALUES + n) &= ~mask;
        if (job.operation.gathered)
            job.strays = gather(job, mask);
        else if (job.operation.fetches)
            fetch(&job, mask);
        else
            sample(&job, mask);
    }
    return job.strays;
}

static uint32_t run_any(const struct job *job, uint32_t lanes) { return run(*job, lanes); }

/* Makes constants of all that a plain operation has in common, and of the commonest formats. */
VECTOR_INLINE uint32_t run_plain(struct job job, uint32_t lanes, enum geometry geometry, bool fetches) {
    job.is_plain = true;
    job.operation =
        (union texture_detail){.geometry = geometry, .fetches = fetches, .wanted = job.operation.wanted};
    if (job.format.channels != 1 || job.format.channel_bytes != 4 || job.operation.wanted != 1)
        return run(job, lanes);
    job.format = (struct texel_format){TEXEL_FLOAT, 1, 4}; /* Integers of this size are never filtered. */
    job.operation.wanted = 1;
    job.is_one_float = true;
    return run(job, lanes);
}

/* The hardware has four kinds of texture, and an instruction reads zeros from one of another kind. */
static enum geometry kind_of(enum geometry geometry, bool by_index) {
    if (geometry_is_cube(geometry)) return GEOMETRY_CUBE;
    if (geometry == GEOMETRY_1D_LAYERS || (geometry == GEOMETRY_1D && by_index)) return GEOMETRY_1D;
    return geometry == GEOMETRY_3D ? GEOMETRY_3D : GEOMETRY_2D;
}

uint32_t sample_warp(const struct texture *texture, const char *memory, union texture_detail operation,
                     uint32_t lanes, union abi_plane *planes) {
    if (kind_of(operation.geometry, operation.fetches) != kind_of(texture->geometry, texture->is_linear) ||
        (texture->is_linear && !operation.fetches) || !texture->bytes) {
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            for (unsigned n = 0; n < 4 && lanes >> lane & 1; n++) planes[PLANE_VALUES + n].u32[lane] = 0;
        return 0;
    }
    struct job job = {texture, memory, texture->format, operation, planes, false, false, 0, 0};
    if (texture->is_mipmapped || needs_care(texture) || operation.level_source != LEVEL_BASE ||
        operation.gathered || operation.has_offsets || operation.gives_halves)
        return run_any(&job, lanes);
    if (operation.geometry == GEOMETRY_1D && operation.fetches)
        return run_plain(job, lanes, GEOMETRY_1D, true);
    if (operation.geometry == GEOMETRY_2D && !operation.fetches)
        return run_plain(job, lanes, GEOMETRY_2D, false);
    return run_any(&job, lanes);
}
