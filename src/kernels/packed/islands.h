/* A small world is solved as one island, which its lane's mask settles. */
#pragma once

#include "kernels/pack.h"

FN void find_islands(const Pack *p) {
    (void)p;
}

FN bool is_settled(const Pack *p, int link) {
    (void)p, (void)link;
    return false;
}

FN bool is_contact_settled(const Pack *p, int index) {
    (void)p, (void)index;
    return false;
}

FN void find_heavy_islands(const Pack *p) {
    (void)p;
}

FN bool is_in_pile(const Pack *p, int link) {
    (void)p, (void)link;
    return false;
}

FN void note_miss(const Pack *p, int link, mask misses) {
    (void)p, (void)link, (void)misses;
}

FN void settle_islands(const Pack *p) {
    (void)p;
}
