/* Semi-implicit Euler: v += dv, then q advances by h v. */
#pragma once

#include "kernels/state.h"

/* position + low holds about twice the digits of either (Knuth's two-sum). Without the low word,
 * single precision loses every speed under 2 mm/s at 100 m from the origin. */
FN void advance_split(real *position, real *low, real travel, mask healthy) {
    real step = travel + *low, sum = *position + step, taken = sum - *position;
    *low = sel(healthy, (*position - (sum - taken)) + (step - taken), *low);
    *position = sel(healthy, sum, *position);
}

FN void advance_rotation(const Pack *p, real *words, const real *spin, mask healthy) {
    quat old = load_quat(words);
    quat q = quat_normalized(quat_product(old, quat_exp(mul(load3(spin), splat(p->timestep)))));
    store_quat(words, make_quat(sel(healthy, q.w, old.w), sel3(healthy, q.v, old.v)));
}

FN void advance_joint(const Pack *p, const Joint *joint, int tree, mask healthy) {
    real *position = p->qpos + joint->qpos, *speed = p->qvel + joint->dof;
    if (joint->type == JOINT_FREE) {
        for (int k = 0; k < 3; k++)
            advance_split(position++, &p->position_low[3 * tree + k], p->timestep * *speed++,
                          healthy);
    }
    if (joint->type == JOINT_FREE || joint->type == JOINT_BALL)
        advance_rotation(p, position, speed, healthy);
    else
        *position = sel(healthy, mad(splat(p->timestep), *speed, *position), *position);
}

/* A world whose new velocity is absurd keeps its last good state. Returns the others. */
STAGE mask integrate(const Pack *p, mask healthy) {
    mask sound = all_lanes();
    TEAM_FOR(dof, p->plan->count.dofs) {
        sound &= within(p->qvel[dof] + p->dv[dof], K(ABSURD_VELOCITY));
    }
    healthy = keep_sound(p, healthy, sound, STX_WORLD_DIVERGED);
    TEAM_FOR(index, p->plan->count.links) {
        const Link *link = &p->plan->links[index];
        FOR_RANGE(dof, link->dofs) {
            p->qvel[dof] = sel(healthy, p->qvel[dof] + p->dv[dof], p->qvel[dof]);
        }
        FOR_RANGE(joint, link->joints) {
            advance_joint(p, &p->plan->joints[joint], link->tree, healthy);
        }
    }
    return healthy;
}
