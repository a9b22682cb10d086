/* A whole team can push onto these linked lists at once. Sorting a list afterwards makes its order
 * independent of the threads' timing. */
#pragma once

#include "kernels/parallel/team.h"

/* Entry e belongs to record e >> shift. Each record has one key and 1 << shift next pointers, and
 * records are `stride` ints apart. If `keys` is NULL, each entry is its own key. */
typedef struct Lists {
    int *next;
    const int *keys;
    ptrdiff_t stride;
    int shift;
} Lists;

STX_INLINE int *entry_after(Lists lists, int entry) {
    return lists.next + (entry >> lists.shift) * lists.stride + (entry & ((1 << lists.shift) - 1));
}

STX_INLINE int entry_key(Lists lists, int entry) {
    return lists.keys ? lists.keys[(entry >> lists.shift) * lists.stride] : entry;
}

STX_INLINE void push_entry(Lists lists, int *first, int entry) {
    *entry_after(lists, entry) = atomic_swap(first, entry);
}

/* Cuts the list after the ascending run that starts at `entry`, and returns the rest. */
STX_INLINE int cut_run(Lists lists, int entry) {
    int *next = entry_after(lists, entry);
    while (*next != NONE && entry_key(lists, entry) <= entry_key(lists, *next)) {
        entry = *next;
        next = entry_after(lists, entry);
    }
    int rest = *next;
    *next = NONE;
    return rest;
}

/* Merges the runs a and b onto `tail`, and returns the new tail. */
STX_INLINE int *merge_runs(Lists lists, int *tail, int a, int b) {
    while (a != NONE || b != NONE) {
        bool takes_a = b == NONE || (a != NONE && entry_key(lists, a) <= entry_key(lists, b));
        *tail = takes_a ? a : b;
        tail = entry_after(lists, *tail);
        a = takes_a ? *tail : a;
        b = takes_a ? b : *tail;
    }
    return tail;
}

/* Sorts a list by natural merge sort, which takes one pass if the list is already in order. */
STX_INLINE void sort_list(Lists lists, int *first) {
    for (int merges = 2; merges > 1;) {
        int rest = *first, *tail = first;
        for (merges = 0; rest != NONE; merges++) {
            int a = rest, b = cut_run(lists, a);
            rest = b == NONE ? NONE : cut_run(lists, b);
            tail = merge_runs(lists, tail, a, b);
        }
    }
}
