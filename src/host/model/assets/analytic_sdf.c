/* An analytic shape is triangulated by revolving a profile about its z axis. */
#include "host/model/assets/analytic_sdf.h"

#include "kernels/geometry/sdf/analytic.h"

/* A dish has this many facets around its axis. */
enum { DISH_SECTORS = 64 };

/* A bolt or a nut has this many facets around its axis. */
enum { THREAD_SECTORS = 48 };

/* A thread has at most this many turns. */
enum { MAX_TURNS = 1000 };

/* The arc between a dish's base and its wall has this many segments. */
enum { FOOT_STEPS = 4 };

/* The half circle around a dish's lip has this many segments. */
enum { LIP_STEPS = 8 };

/* A dish's profile has the two arcs, the crease inside, and two points on the axis. */
enum { DISH_PROFILE_POINTS = FOOT_STEPS + LIP_STEPS + 5 };

/* A Lathe holds a grid of points, with a column at each boundary of a sector about the axis. A
 * column is a profile that runs anticlockwise, seen with the radius to the right and the axis
 * up. */
typedef struct Lathe {
    Triangles *t;
    int sectors, rows;
} Lathe;

static bool allocate_lathe(Lathe *lathe, Arena *arena) {
    int points = (lathe->sectors + 1) * lathe->rows;
    *lathe->t = (Triangles){.points = ARENA_ARRAY(arena, vec3, points),
                            .corners = arena_allocate(arena, 2 * (size_t)points, sizeof(int[3])),
                            .point_count = points};
    return !arena->exhausted;
}

static vec3 radial_direction(const Lathe *lathe, int column) {
    SineCosine angle = sine_cosine(2 * PI * (column % lathe->sectors) / lathe->sectors);
    return v3(angle.cosine, angle.sine, 0);
}

static void set_point(const Lathe *lathe, int column, int row, double radius, double height) {
    lathe->t->points[column * lathe->rows + row] =
        add_scaled(v3(0, 0, height), radial_direction(lathe, column), radius);
}

static void add_triangle(Triangles *t, int a, int b, int c) {
    int *corners = t->corners[t->count++];
    corners[0] = a;
    corners[1] = b;
    corners[2] = c;
}

static void join_columns(const Lathe *lathe) {
    for (int column = 0; column < lathe->sectors; column++) {
        for (int row = 0; row + 1 < lathe->rows; row++) {
            int here = column * lathe->rows + row, ahead = here + lathe->rows;
            add_triangle(lathe->t, here, ahead, ahead + 1);
            add_triangle(lathe->t, here, ahead + 1, here + 1);
        }
    }
}

static double sagitta(double radius, int sectors) {
    return radius * (1 - sine_cosine(PI / sectors).cosine);
}

static vec3 dish_wall(const SdfParams *dish) {
    return sub(dish_lip(dish), dish_foot(dish));
}

/* Returns the distance from a dish's foot to the crease inside it, along the base or the wall. */
static double crease_inset(const SdfParams *dish) {
    vec3 along = normalized(dish_wall(dish));
    return dish->half_wall * along.z / (1 + along.x);
}

static bool triangulate_dish(SdfParams *dish, Lathe lathe, Arena *arena) {
    vec3 foot = dish_foot(dish), along = normalized(dish_wall(dish)), profile[DISH_PROFILE_POINTS];
    vec3 down = v3(0, 0, -dish->half_wall), out = mul(v3(along.z, 0, -along.x), dish->half_wall);
    int row = 0;
    profile[row++] = v3(0, 0, -dish->half_height);
    for (int k = 0; k <= FOOT_STEPS; k++)
        profile[row++] = add_scaled(foot, normalized(add_scaled(mul(down, FOOT_STEPS - k), out, k)),
                                    dish->half_wall);
    for (int k = 0; k <= LIP_STEPS; k++) {
        SineCosine angle = sine_cosine(PI * k / LIP_STEPS);
        profile[row++] = add_scaled(add_scaled(dish_lip(dish), out, angle.cosine), along,
                                    angle.sine * dish->half_wall);
    }
    profile[row++] = v3(foot.x - crease_inset(dish), 0, foot.z + dish->half_wall);
    profile[row] = v3(0, 0, foot.z + dish->half_wall);
    if (!allocate_lathe(&lathe, arena))
        return false;
    for (int column = 0; column <= lathe.sectors; column++)
        for (row = 0; row < DISH_PROFILE_POINTS; row++)
            set_point(&lathe, column, row, profile[row].x, profile[row].z);
    join_columns(&lathe);
    dish->chord_error = sagitta(dish->radius, lathe.sectors);
    return true;
}

/* Returns the thread's radius at an axial position, given in pitches from the middle of a crest. */
static double thread_radius(const SdfParams *screw, double along) {
    double from_crest = fabs(along - rint(along));
    double fraction = clamp((from_crest - THREAD_CREST) / (THREAD_ROOT - THREAD_CREST), 0, 1);
    return screw->inner_radius - fraction * THREAD_DEPTH * screw->pitch;
}

/* Sets one column of a thread, with four points for each turn. Columns rise with the helix, and
 * points beyond an end are clamped to it, so the last column coincides with the first. The first
 * and the last two points of a column close the ends. */
static void set_thread_column(const ModelSdf *shape, const Lathe *lathe, int column, int turns) {
    static const double CORNERS[] = {-THREAD_ROOT, -THREAD_CREST, THREAD_CREST, THREAD_ROOT};
    const SdfParams *screw = &shape->params;
    double phase = (double)column / lathe->sectors, half = screw->half_height;
    for (int k = 0; k < 4 * (2 * turns + 1); k++) {
        int crest = k / 4 - turns;
        double height = (crest + CORNERS[k % 4] + phase) * screw->pitch;
        /* A corner close to an end is moved onto it, since it would make slivers. */
        height = fabs(height) > half - 0.01 * screw->pitch ? copysign(half, height) : height;
        set_point(lathe, column, 1 + k, thread_radius(screw, height / screw->pitch - phase),
                  height);
    }
    vec3 radial = abs3(radial_direction(lathe, column));
    double outer = shape->sdf.kind == SDF_NUT
                       ? screw->radius / fmax(radial.x + radial.y / sqrt(3), 2 * radial.y / sqrt(3))
                       : 0;
    set_point(lathe, column, 0, outer, -half);
    set_point(lathe, column, lathe->rows - 2, outer, half);
    set_point(lathe, column, lathe->rows - 1, outer, outer > 0 ? -half : half);
}

static bool triangulate_thread(ModelSdf *shape, Triangles *t, Arena *arena) {
    int turns = 2 + (int)(shape->params.half_height / shape->params.pitch);
    Lathe lathe = {t, THREAD_SECTORS, 4 * (2 * turns + 1) + 3};
    if (!allocate_lathe(&lathe, arena))
        return false;
    for (int column = 0; column <= lathe.sectors; column++)
        set_thread_column(shape, &lathe, column, turns);
    join_columns(&lathe);
    shape->params.chord_error = sagitta(shape->params.inner_radius, lathe.sectors);
    return true;
}

static const char *dish_error(const SdfParams *dish) {
    if (!(dish->half_wall > 0 && dish->half_wall < dish->half_height))
        return "its wall must be thicker than 0, and thinner than its cylinder is high";
    if (dish->inner_radius <= 0)
        return "its base needs a radius above 0";
    if (dish->inner_radius > dish->radius)
        return "its base is wider than its cylinder";
    return crease_inset(dish) < fmin(dish_foot(dish).x, norm(dish_wall(dish)))
               ? NULL
               : "its wall is too thick to leave a cavity";
}

const char *analytic_sdf_error(const ModelSdf *shape) {
    const SdfParams *s = &shape->params;
    if (shape->sdf.kind == SDF_DISH)
        return dish_error(s);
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
               ? triangulate_dish(&shape->params, (Lathe){t, DISH_SECTORS, DISH_PROFILE_POINTS},
                                  arena)
               : triangulate_thread(shape, t, arena);
}
