#include "device/gpu/model/places.h"

void places_begin(struct places *places) {
    *places = (struct places){places->managed, .ordinal = places->ordinal};
}

bool places_reach(struct places *places, uint64_t address, bool writes) {
    if (!places) return false;
    struct place *place = &places->latest;
    if (address < place->start || address >= place->end) {
        *place = places->managed->locate(address, places->ordinal);
        places->met_peer |= place->kind == PLACE_PEER;
        places->met_movable |= place->kind != PLACE_OWN || place->end;
    }
    if (place->kind != PLACE_MANAGED) return place->kind != PLACE_OWN;
    int server =
        managed_want_piece(places->managed, place, places->ordinal, writes ? MANAGED_WRITE : MANAGED_READ);
    places->met_peer |= server != places->ordinal && server != MANAGED_HOST;
    return server != places->ordinal;
}
