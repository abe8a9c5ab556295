/* Runs of mapped pages, so that one check serves a gather over a large table. A team remembers the few that
 * it has met. It lives for one launch, and a correct program frees nothing that a running kernel uses.
 *
 * Scatters use the same extents, so they hold writable pages only. Others are gathered from lane by lane. */
#include <string.h>

#include "device/abi/pages.h"
#include "device/engine/engine.h"

enum {
    FARTHEST_PAGES = 1000, /* To either side, so that an offset has 32 bits. */
    MOST_SEARCHES = 64,    /* A team that needs more has its data all over, and gets single pages. */
    EAGER_MOVES = 8,
    MISSES_A_MOVE = 32,
};

static struct extent search(char *const *pages, uint64_t address, uint64_t farthest) {
    uint64_t page = address >> PAGE_SHIFT, before = 0, after = 1;
    char *host = pages_translate(pages, address & -PAGE_BYTES);
    while (before < farthest && before < page && pages[page - before - 1] == host - (before + 1) * PAGE_BYTES)
        before++;
    while (after < farthest && pages[page + after] == host + after * PAGE_BYTES) after++;
    return (struct extent){(page - before) << PAGE_SHIFT, (before + after) << PAGE_SHIFT,
                           host - before * PAGE_BYTES};
}

const struct extent *extents_find(struct abi_warp *warp, uint64_t address) {
    static const struct extent none;
    struct team *team = team_of(warp);
    struct extent *known = team->extents, *at = known;
    while (at < known + ENGINE_EXTENTS && address - at->address >= at->bytes) at++;
    if (at == known + ENGINE_EXTENTS) {
        char *const *pages = pages_for(warp->block->pages, true);
        if (!pages_translate(pages, address)) return &none;
        bool may_search = team->extents_found < MOST_SEARCHES;
        team->extents_found += may_search;
        *--at = search(pages, address, may_search ? FARTHEST_PAGES : 0);
    }
    struct extent found = *at;
    memmove(known + 1, known, (size_t)(at - known) * sizeof *known);
    *known = found;
    return known;
}

/* Code that runs once need not pay for a window, and code that goes all over cannot use one. */
void *service_move_window(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t unused) {
    (void)mask, (void)unused;
    union abi_window_detail detail = {planes->u64[1]};
    struct abi_window *window = &warp->block->windows[detail.number];
    uint64_t earlier = window->misses++;
    if (!earlier || (earlier > EAGER_MOVES && earlier % MISSES_A_MOVE)) return NULL;
    const struct extent *extent = extent_around(warp, planes->u64[0]);
    if (extent->bytes < detail.bytes) return NULL;
    *window = (struct abi_window){extent->address, (extent->bytes - detail.bytes) / detail.element_bytes + 1,
                                  extent->host, window->misses};
    return NULL;
}
