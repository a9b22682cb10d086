/* This header declares the values of a batch's `status` array. */
#ifndef STICTION_WORLD_STATUS_H
#define STICTION_WORLD_STATUS_H

/* A world that is not healthy is frozen until it is reset. Later releases may add reasons. */
typedef enum stx_world_status {
    /* The world steps normally. */
    STX_WORLD_HEALTHY = 0,
    /* The state was given a value that is not finite or is out of range. */
    STX_WORLD_BAD_STATE = 1,
    /* A control or an applied force was given such a value. */
    STX_WORLD_BAD_CONTROL = 2,
    /* A step would have produced such a value. The world keeps its last valid state. */
    STX_WORLD_DIVERGED = 3,
    /* A parameter is invalid, as a negative mass is. Correct it, update the parameters, and
     * reset. */
    STX_WORLD_BAD_PARAMETER = 4,
    /* An asynchronous batch ran out of room for contacts. The world's `ncon` holds the
     * `contact_capacity` that it needs. */
    STX_WORLD_NEEDS_CAPACITY = 5
} stx_world_status;

#endif
