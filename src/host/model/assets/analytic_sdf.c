#include "host/model/assets/analytic_sdf.h"

#include "kernels/geometry/sdf/analytic.h"

enum { DISH_SIDES = 64, THREAD_SIDES = 48, MAX_TURNS = 1000 };
enum { FOOT_STEPS = 4, LIP_STEPS = 8, DISH_RINGS = FOOT_STEPS + LIP_STEPS + 5 };

/* Columns of points about the axis. Each is a profile that runs anticlockwise, seen with the radius
 * to the right and the axis up. */
typedef struct Lathe {
    Triangles *t;
    int sides, rings;
} Lathe;

static bool open_lathe(Lathe *lathe, Arena *arena) {
    int points = (lathe->sides + 1) * lathe->rings;
    *lathe->t = (Triangles){.points = ARENA_ARRAY(arena, vec3, points),
                            .corners = arena_allocate(arena, 2 * (size_t)points, sizeof(int[3])),
                            .point_count = points};
    return !arena->exhausted;
}

static vec3 radial_of(const Lathe *lathe, int side) {
    SineCosine turn = sine_cosine(2 * PI * (side % lathe->sides) / lathe->sides);
    return v3(turn.cosine, turn.sine, 0);
}

static void set_point(const Lathe *lathe, int side, int ring, double radius, double height) {
    lathe->t->points[side * lathe->rings + ring] =
        add_scaled(v3(0, 0, height), radial_of(lathe, side), radius);
}

static void add_triangle(Triangles *t, int a, int b, int c) {
    int *corners = t->corners[t->count++];
    corners[0] = a;
    corners[1] = b;
    corners[2] = c;
}

static void join_columns(const Lathe *lathe) {
    for (int side = 0; side < lathe->sides; side++) {
        for (int ring = 0; ring + 1 < lathe->rings; ring++) {
            int here = side * lathe->rings + ring, ahead = here + lathe->rings;
            add_triangle(lathe->t, here, ahead, ahead + 1);
            add_triangle(lathe->t, here, ahead + 1, here + 1);
        }
    }
}

static double sagitta(double radius, int sides) {
    return radius * (1 - sine_cosine(PI / sides).cosine);
}

static vec3 dish_wall(const SdfParams *dish) {
    return sub(dish_lip(dish), dish_foot(dish));
}

/* How far the crease inside a dish is from its foot, along the base or the wall. */
static double crease_inset(const SdfParams *dish) {
    vec3 along = normalized(dish_wall(dish));
    return dish->half_wall * along.z / (1 + along.x);
}

static bool carve_dish(SdfParams *dish, Lathe lathe, Arena *arena) {
    vec3 foot = dish_foot(dish), along = normalized(dish_wall(dish)), profile[DISH_RINGS];
    vec3 down = v3(0, 0, -dish->half_wall), out = mul(v3(along.z, 0, -along.x), dish->half_wall);
    int ring = 0;
    profile[ring++] = v3(0, 0, -dish->half_height);
    for (int k = 0; k <= FOOT_STEPS; k++)
        profile[ring++] = add_scaled(
            foot, normalized(add_scaled(mul(down, FOOT_STEPS - k), out, k)), dish->half_wall);
    for (int k = 0; k <= LIP_STEPS; k++) {
        SineCosine turn = sine_cosine(PI * k / LIP_STEPS);
        profile[ring++] = add_scaled(add_scaled(dish_lip(dish), out, turn.cosine), along,
                                     turn.sine * dish->half_wall);
    }
    profile[ring++] = v3(foot.x - crease_inset(dish), 0, foot.z + dish->half_wall);
    profile[ring] = v3(0, 0, foot.z + dish->half_wall);
    if (!open_lathe(&lathe, arena))
        return false;
    for (int side = 0; side <= lathe.sides; side++)
        for (ring = 0; ring < DISH_RINGS; ring++)
            set_point(&lathe, side, ring, profile[ring].x, profile[ring].z);
    join_columns(&lathe);
    dish->chord_error = sagitta(dish->radius, lathe.sides);
    return true;
}

/* At a place along the axis, in pitches from a crest's middle. */
static double thread_radius(const SdfParams *screw, double along) {
    double from_crest = fabs(along - rint(along));
    double share = clamp((from_crest - THREAD_CREST) / (THREAD_ROOT - THREAD_CREST), 0, 1);
    return screw->inner_radius - share * THREAD_DEPTH * screw->pitch;
}

/* A column follows the helix, with four rings a turn, and those beyond an end fall on it. So the
 * last column is the first again. Its first and last rings close the ends. */
static void set_thread_column(const ModelSdf *shape, const Lathe *lathe, int side, int turns) {
    static const double CORNERS[] = {-THREAD_ROOT, -THREAD_CREST, THREAD_CREST, THREAD_ROOT};
    const SdfParams *screw = &shape->params;
    double turn = (double)side / lathe->sides, half = screw->half_height;
    for (int k = 0; k < 4 * (2 * turns + 1); k++) {
        int crest = k / 4 - turns;
        double height = (crest + CORNERS[k % 4] + turn) * screw->pitch;
        /* A corner that is nearly at an end would make slivers. */
        height = fabs(height) > half - 0.01 * screw->pitch ? copysign(half, height) : height;
        set_point(lathe, side, 1 + k, thread_radius(screw, height / screw->pitch - turn), height);
    }
    vec3 radial = abs3(radial_of(lathe, side));
    double outer = shape->sdf.kind == SDF_NUT
                       ? screw->radius / fmax(radial.x + radial.y / sqrt(3), 2 * radial.y / sqrt(3))
                       : 0;
    set_point(lathe, side, 0, outer, -half);
    set_point(lathe, side, lathe->rings - 2, outer, half);
    set_point(lathe, side, lathe->rings - 1, outer, outer > 0 ? -half : half);
}

static bool carve_thread(ModelSdf *shape, Triangles *t, Arena *arena) {
    int turns = 2 + (int)(shape->params.half_height / shape->params.pitch);
    Lathe lathe = {t, THREAD_SIDES, 4 * (2 * turns + 1) + 3};
    if (!open_lathe(&lathe, arena))
        return false;
    for (int side = 0; side <= lathe.sides; side++)
        set_thread_column(shape, &lathe, side, turns);
    join_columns(&lathe);
    shape->params.chord_error = sagitta(shape->params.inner_radius, lathe.sides);
    return true;
}

static const char *dish_fault(const SdfParams *dish) {
    if (!(dish->half_wall > 0 && dish->half_wall < dish->half_height))
        return "its wall must be thicker than 0, and thinner than its cylinder is high";
    if (dish->inner_radius <= 0)
        return "its base needs a radius above 0";
    if (dish->inner_radius > dish->radius)
        return "its base is wider than its cylinder";
    return crease_inset(dish) < fmin(dish_foot(dish).x, norm(dish_wall(dish)))
               ? NULL
               : "its wall is too thick to leave a hollow";
}

const char *carving_fault(const ModelSdf *shape) {
    const SdfParams *s = &shape->params;
    if (shape->sdf.kind == SDF_DISH)
        return dish_fault(s);
    if (!(s->pitch > 0 && THREAD_DEPTH * s->pitch < s->inner_radius / 2))
        return "its pitch must be above 0, and below 0.46 times its diameter";
    if (2 * s->half_height > MAX_TURNS * s->pitch)
        return "it passes the limit of 1000 turns";
    if (s->half_height < 0.1 * s->pitch)
        return "it must be longer than a fifth of its pitch";
    return shape->sdf.kind == SDF_NUT && s->inner_radius > 0.85 * s->radius
               ? "its bore must be narrower than 0.85 times its cylinder, to fit within the flats"
               : NULL;
}

bool build_analytic_sdf(ModelSdf *shape, Arena *arena, Triangles *t) {
    return shape->sdf.kind == SDF_DISH
               ? carve_dish(&shape->params, (Lathe){t, DISH_SIDES, DISH_RINGS}, arena)
               : carve_thread(shape, t, arena);
}
