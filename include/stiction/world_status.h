/* The values of a batch's `status` array. */
#ifndef STICTION_WORLD_STATUS_H
#define STICTION_WORLD_STATUS_H

/* A world that is not healthy is frozen until it is reset. Later versions may add reasons. */
typedef enum stx_world_status {
    STX_WORLD_HEALTHY = 0,
    STX_WORLD_BAD_STATE = 1,     /* its state was given a non-finite or absurd value */
    STX_WORLD_BAD_CONTROL = 2,   /* ctrl or an applied force was */
    STX_WORLD_DIVERGED = 3,      /* a step would have made one; the state is the last good one */
    STX_WORLD_BAD_PARAMETER = 4, /* such as a negative mass; mend it and update, then reset */
    STX_WORLD_NEEDS_CAPACITY =
        5 /* in an asynchronous batch; its ncon is the contact_capacity needed */
} stx_world_status;

#endif
