/* Semi-implicit Euler: v += dv, then q advances by h v. */
#pragma once

#include "kernels/dynamics/efforts.h"
#include "kernels/health.h"

/* position + low holds about twice the digits of either (Knuth's two-sum). Without the low word,
 * single precision loses every speed under 2 mm/s at 100 m from the origin, and a joint that
 * stands still by rounding hands its speed on to whatever it holds. */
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

FN void advance_joint(const Pack *p, const Joint *joint, const real *speed, mask healthy) {
    int straight = joint->type == JOINT_FREE ? 3 : joint->type != JOINT_BALL;
    ROLLED
    for (int k = 0; k < straight; k++)
        advance_split(&p->qpos[joint->qpos + k], &p->position_low[joint->qpos + k],
                      p->timestep * speed[joint->dof + k], healthy);
    if (straight != 1)
        advance_rotation(p, p->qpos + joint->qpos + straight, speed + joint->dof + straight,
                         healthy);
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
            advance_joint(p, &p->plan->joints[joint], p->qvel, healthy);
        }
    }
    TEAM_FOR(actuator, p->plan->count.acts ? p->plan->count.actuators : 0) {
        int act = p->plan->actuators[actuator].act;
        if (act != NONE)
            put_word(p, FIELD_act, act, next_activation(p, actuator), lanes_of(healthy));
    }
    return healthy;
}
