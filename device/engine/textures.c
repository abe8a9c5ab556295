/* The services of textures and surfaces. See device/abi/texture.h for their planes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "device/abi/pages.h"
#include "device/engine/engine.h"
#include "device/engine/texture/sample.h"
#include "device/engine/texture/vector.h"

enum { TILE_ROWS = 4, TILE_BYTES = 32 };

/* The lanes of a warp that name one object. */
struct group {
    uint32_t lanes, first;
    const struct texture *texture;
};

/* Takes the first lane's group out of `mask`. */
static struct group take_group(struct abi_warp *warp, uint32_t *mask, const union abi_plane *planes,
                               enum object_kind kind) {
    struct group group = {.first = (uint32_t)__builtin_ctz(*mask)};
    const uint64_t *names = planes[PLANE_OBJECT].u64;
    int64_t name = (int64_t)names[group.first];
    for (uint32_t lane = 0; lane < ABI_LANES; lane += VECTOR_LONG_LANES)
        group.lanes |= vector_long_bits(*(const longs *)&names[lane] == name) << lane;
    group.lanes &= *mask;
    *mask &= ~group.lanes;
    group.texture =
        context_of(warp)->host.find_texture(context_of(warp)->host.owner, kind, names[group.first]);
    if (!group.texture)
        fault_raise(warp, group.first, STATUS_ILLEGAL_ADDRESS,
                    "used %#" PRIx64 ", which is no %s object of this device", names[group.first],
                    kind == OBJECT_TEXTURE ? "texture" : "surface");
    return group;
}

/* Faults if the memory has been freed. */
static char *find_memory(struct abi_warp *warp, struct group group) {
    const struct texture *texture = group.texture;
    if (!texture->reachable_bytes) return NULL;
    uint64_t last = texture->address + texture->reachable_bytes - 1;
    char *memory = pages_translate(warp->block->pages, texture->address);
    if (memory && pages_translate(warp->block->pages, last)) return memory;
    access_locate(warp, group.first, SPACE_GLOBAL, last, 1, false);
    return access_locate(warp, group.first, SPACE_GLOBAL, texture->address, 1, false);
}

void *service_texture(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union texture_detail operation = {detail};
    while (mask) {
        struct group group = take_group(warp, &mask, planes, OBJECT_TEXTURE);
        if (operation.level_source == LEVEL_FROM_GRADIENTS && group.texture->sampler.anisotropy > 1)
            fault_raise(
                warp, group.first, STATUS_NOT_SUPPORTED,
                "asked for anisotropic filtering, which softwarp does not support. Set maxAnisotropy to 1");
        uint32_t strays =
            sample_warp(group.texture, find_memory(warp, group), operation, group.lanes, planes);
        if (strays)
            fault_raise(warp, (uint32_t)__builtin_ctz(strays), STATUS_ILLEGAL_ADDRESS,
                        "read a texel beyond the memory of the texture at %#" PRIx64, group.texture->address);
    }
    return NULL;
}

/* Layers count along the first axis that has no coordinate, and an axis that is still unused measures 0. */
static int32_t measure(const struct texture *texture, union query_operation operation, uint32_t level) {
    if (level >= texture->level_count) return 0;
    const int32_t *size = texture->levels[level].size;
    enum geometry geometry = texture->geometry;
    if (operation.axis == 0) return size[0];
    if (operation.axis == 1 && geometry == GEOMETRY_1D) return !operation.of_surface && !texture->is_linear;
    if (operation.axis == 1) return geometry == GEOMETRY_1D_LAYERS ? size[2] : size[1];
    if (geometry_is_cube(geometry) && !operation.of_surface)
        return geometry == GEOMETRY_CUBE ? 0 : size[2] / ARRAY_CUBE_FACES;
    return geometry_coordinates(geometry) + geometry_is_layered(geometry) > 2 ? size[2] : 0;
}

void *service_texture_query(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union query_operation operation = {detail};
    while (mask) {
        struct group group =
            take_group(warp, &mask, planes, operation.of_surface ? OBJECT_SURFACE : OBJECT_TEXTURE);
        FOR_EACH_LANE (group.lanes, lane)
            planes[PLANE_VALUES].s32[lane] =
                measure(group.texture, operation, operation.has_level ? planes[PLANE_LEVEL].u32[lane] : 0);
    }
    return NULL;
}

/* Whether the instruction can reach into a surface of that geometry at all. */
static bool reaches(enum geometry instruction, enum geometry surface) {
    if (instruction == GEOMETRY_3D) return surface == GEOMETRY_3D;
    return (geometry_coordinates(instruction) == 1) == (geometry_coordinates(surface) == 1);
}

/* The offset of the `bytes` that a lane accesses, or -1 if its access is to be skipped. */
static int64_t locate(struct abi_warp *warp, uint32_t lane, const struct texture *surface,
                      union surface_operation operation, const union abi_plane *planes, unsigned bytes) {
    const struct texture_level *level = surface->levels;
    int shift = __builtin_ctz(bytes);
    int32_t at[3] = {0}, sizes[3] = {(int32_t)(level->row_bytes >> shift), level->size[1], level->size[2]};
    for (unsigned axis = 0; axis < geometry_coordinates(operation.geometry); axis++)
        at[axis] = planes[PLANE_COORDINATES + axis].s32[lane];
    if (geometry_is_layered(operation.geometry)) at[2] = (uint16_t)planes[PLANE_LAYER].u32[lane];
    int32_t x = at[0];
    if (!operation.formatted && x & (int32_t)(bytes - 1))
        fault_raise(warp, lane, STATUS_MISALIGNED_ADDRESS,
                    "accessed %u bytes of a surface at the misaligned x %d", bytes, x);
    if (!operation.formatted) at[0] >>= shift;
    bool inside = sizes[0] && reaches(operation.geometry, surface->geometry);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (operation.boundary == BOUNDARY_CLAMP) at[axis] = MAX(MIN(at[axis], sizes[axis] - 1), 0);
        inside &= (uint32_t)at[axis] < (uint32_t)sizes[axis];
    }
    if (inside)
        return at[2] * (int64_t)level->slice_bytes + at[1] * (int64_t)level->row_bytes +
               ((int64_t)at[0] << shift);
    if (operation.boundary == BOUNDARY_TRAP)
        fault_raise(warp, lane, STATUS_ILLEGAL_ADDRESS, "accessed (%d,%d,%d), which is outside the surface",
                    x, at[1], at[2]);
    return -1;
}

static void move_element(void *to, const void *from, size_t bytes) {
    if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, bytes);
}

/* `texel` is NULL for an access that is skipped. */
static void access_texel(const struct texture *surface, union surface_operation operation, char *texel,
                         uint32_t lane, union abi_plane *values) {
    static const char zeros[16];
    size_t bytes = operation.element_bytes;
    if (operation.action == SURFACE_LOAD) {
        for (size_t n = 0; n < operation.elements; n++)
            move_element(values[n].u8 + lane * bytes, (texel ? texel : zeros) + n * bytes, bytes);
    } else if (texel && operation.action == SURFACE_REDUCE) {
        union abi_access access = {.space = SPACE_GLOBAL,
                                   .element_bytes = operation.element_bytes,
                                   .elements = 1,
                                   .atomic = operation.atomic,
                                   .format = operation.format};
        if (operation.formatted && surface->format.kind == TEXEL_SIGNED) access.format = FORMAT_SIGNED;
        atomics_update(access, texel, 1U << lane, values);
    } else if (texel && operation.formatted) {
        uint32_t channels[4] = {0}, encoded[4];
        for (size_t n = 0; n < operation.elements; n++) channels[n] = values[n].u32[lane];
        texel_encode(surface->format, channels, true, encoded);
        memcpy(texel, encoded, texel_bytes(surface->format));
    } else if (texel) {
        for (size_t n = 0; n < operation.elements; n++)
            move_element(texel + n * bytes, values[n].u8 + lane * bytes, bytes);
    }
}

void *service_surface(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union surface_operation operation = {detail};
    while (mask) {
        struct group group = take_group(warp, &mask, planes, OBJECT_SURFACE);
        char *memory = find_memory(warp, group);
        unsigned bytes = operation.formatted && operation.action == SURFACE_STORE
                             ? texel_bytes(group.texture->format)
                             : (unsigned)operation.element_bytes * operation.elements;
        FOR_EACH_LANE (group.lanes, lane) {
            int64_t offset = locate(warp, lane, group.texture, operation, planes, bytes);
            access_texel(group.texture, operation, offset < 0 ? NULL : memory + offset, lane,
                         planes + PLANE_VALUES);
        }
    }
    return NULL;
}

VECTOR_INLINE ints texel_indices(const struct texture *texture, union texel_query query, unsigned axis,
                                 ints coordinates) {
    float size = (float)texture->levels[0].size[axis];
    floats at = query.by_floats ? (floats)coordinates : vector_to_floats(coordinates);
    if (query.by_bytes && !axis) at /= (float)texel_bytes(texture->format);
    if (query.by_floats && texture->sampler.normalized) at = (at - vector_round_down(at)) * size;
    return vector_truncate(vector_limit(at, MAX(size - 1, 0))) & (at > 0);
}

/* For the model, after a fetch: replaces each lane's object by the address of its nearest texel in the finest
 * level. The rows are interleaved four at a time, sector by sector, since a GPU's caches hold tiles. */
void *service_locate_texels(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union texel_query query = {detail};
    while (mask) {
        struct group group =
            take_group(warp, &mask, planes, query.of_surface ? OBJECT_SURFACE : OBJECT_TEXTURE);
        const struct texture *texture = group.texture;
        const struct texture_level *level = texture->levels;
        const int size_shift = __builtin_ctz(texel_bytes(texture->format));
        for (uint32_t first = 0; first < ABI_LANES; first += VECTOR_LANES) {
            ints at[3] = {{0}}, own = vector_mask(group.lanes >> first);
#pragma GCC unroll 3
            for (unsigned axis = 0; axis < 3; axis++)
                if (axis < query.coordinates)
                    at[axis] = texel_indices(texture, query, axis,
                                             *(ints *)&planes[PLANE_COORDINATES + axis].s32[first]);
            if (query.layered)
                at[2] = (ints)vector_min_words(*(words *)&planes[PLANE_LAYER].u32[first],
                                               (words)vector_all(MAX(level->size[2], 1) - 1));
            words x = (words)at[0] << size_shift, row = (words)at[1] % TILE_ROWS;
            if (query.coordinates > 1) x = (x / TILE_BYTES * TILE_ROWS + row) * TILE_BYTES + x % TILE_BYTES;
#pragma GCC unroll 2
            for (int half = 0; half < 2; half++) {
                longs *addresses = (longs *)&planes[PLANE_OBJECT].u64[first] + half,
                      lanes = vector_to_longs(own, half);
                longs found = (vector_to_longs((ints)x, half) & UINT32_MAX) + (int64_t)texture->address +
                              vector_multiply_low_words(vector_to_longs(at[1] - (ints)row, half),
                                                        (longs){0} + (int64_t)level->row_bytes);
                if (query.layered || query.coordinates > 2)
                    found += vector_to_longs(at[2], half) * (int64_t)level->slice_bytes;
                *addresses = (found & -(int64_t)sizeof(uint32_t) & lanes) | (*addresses & ~lanes);
            }
        }
    }
    return NULL;
}
