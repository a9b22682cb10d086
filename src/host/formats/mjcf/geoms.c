/* Reads <geom> and <site>. */
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/references.h"
#include "host/model/assets/added_mass.h"
#include "host/model/assets/geom_mass.h"
#include "host/model/checks.h"

static const char TYPE_NAMES[] = "plane hfield sphere capsule ellipsoid cylinder box mesh sdf";

void read_condim(Reader *r, const XmlNode *node, int *condim) {
    if (read_integer(r, node, "condim", condim) && *condim != 1 && *condim != 3 && *condim != 4 &&
        *condim != 6)
        reader_fail(r, node->source, "condim must be 1, 3, 4 or 6");
}

void read_friction(Reader *r, const XmlNode *node, double *friction, int max_count) {
    for (int i = read_numbers(r, node, "friction", friction, 1, max_count) - 1; i >= 0; i--)
        if (friction[i] < 0)
            reader_fail(r, node->source, "friction of <%s> cannot be negative", node->tag);
}

void apply_shape(Reader *r, const XmlNode *node, ShapeSpec *spec) {
    spec->type = (GeomType)read_choice(r, node, "type", TYPE_NAMES, (int)spec->type);
    read_vec3_prefix(r, node, "size", &spec->size);
    read_vec3(r, node, "pos", &spec->position);
    read_orientation(r, node, &spec->orientation);
    spec->has_fromto |= read_numbers(r, node, "fromto", spec->fromto, 6, 6) > 0;
}

void apply_geom(Reader *r, const XmlNode *node, GeomSpec *spec) {
    ModelGeom *geom = &spec->geom;
    apply_shape(r, node, &spec->shape);
    keep_text(node, "mesh", &spec->mesh);
    keep_text(node, "hfield", &spec->height_field);
    keep_text(node, "material", &spec->material);
    read_nonnegative(r, node, "fitscale", &spec->fit_scale);
    read_nonnegative(r, node, "mass", &spec->mass);
    read_nonnegative(r, node, "density", &spec->density);
    read_integer(r, node, "group", &geom->group);
    read_integer(r, node, "contype", &geom->contype);
    read_integer(r, node, "conaffinity", &geom->conaffinity);
    read_integer(r, node, "priority", &geom->priority);
    read_condim(r, node, &geom->condim);
    read_friction(r, node, geom->friction, 3);
    read_number(r, node, "margin", &geom->margin);
    read_softness(r, node, "", &geom->softness);

    read_number(r, node, "gap", &geom->gap);
    read_nonnegative(r, node, "adhesion", &geom->adhesion);
    read_numbers(r, node, "surfacevel", (double *)&spec->surface_motion, 1, WORDS(SurfaceMotion));
    spec->fluid.scale = read_choice(r, node, "fluidshape", "none ellipsoid", spec->fluid.scale > 0);
    read_numbers(r, node, "fluidcoef", (double *)&spec->fluid + 1, 1, 5);
    read_numbers(r, node, "rgba", geom->color, 1, 4);
}

static void resolve_fromto(Reader *r, const XmlNode *node, ShapeSpec *shape) {
    if (count_sizes(shape->type) < 2)
        reader_fail(r, node->source, "fromto needs a capsule, cylinder, box or ellipsoid");
    if (norm(shape->position) != 0)
        reader_fail(r, node->source, "<%s> has both pos and fromto", node->tag);
    vec3 along = sub(load3(shape->fromto), load3(shape->fromto + 3));
    double half = norm(along) / 2, radius = shape->size.x;
    shape->position = mul(add(load3(shape->fromto), load3(shape->fromto + 3)), 0.5);
    shape->orientation.rotation = rotation_from_z(unit_direction(r, node, "fromto", along));
    shape->size = count_sizes(shape->type) == 2 ? v3(radius, half, 0) : v3(radius, radius, half);
}

static void check_size(Reader *r, const XmlNode *node, GeomType type, vec3 size) {
    for (int k = 0; k < count_sizes(type); k++)
        if (component(size, k) <= 0)
            reader_fail(r, node->source, "size of this <%s> needs %d positive number%s", node->tag,
                        count_sizes(type), count_sizes(type) > 1 ? "s" : "");
}

void read_site(Reader *r, const XmlNode *node, const Scope *scope) {
    ShapeSpec shape = read_class(r, node, "class", scope->inherited)->site;
    apply_shape(r, node, &shape);
    if (shape.type == GEOM_MESH) {
        reader_unsupported(r, node->source, "the shape of a <site> of type mesh");
        shape.type = GEOM_SPHERE;
    }
    if (shape.has_fromto)
        resolve_fromto(r, node, &shape);
    if (!count_sizes(shape.type))
        reader_fail(r, node->source, "a site is a sphere, capsule, ellipsoid, cylinder or box");
    ModelSite site = {read_label(node), shape.type, scope->body,
                      shape.position,   shape.size, shape.orientation.rotation};
    check_size(r, node, site.type, site.size);
    to_body_frame(scope, &site.position, &site.rotation);
    reader_record(r, model_add(r->model, STX_SITE, &site, r->error));
}

/* Returns whether a pair or a distance sensor needs a geom's shape. */
static bool is_measured(Reader *r, const XmlNode *geom) {
    const XmlNode *body = geom->parent;
    while (xml_is(body, "frame"))
        body = body->parent;
    return is_referenced(r, geom, USE_OF_SHAPE) || is_referenced(r, body, USE_OF_SHAPE);
}

/* A file gives the motion of a surface in the geom's frame, which a mesh moves to its own. */
static SurfaceMotion in_mesh_frame(SurfaceMotion motion, const Inertial *frame) {
    mat3 axes = quat_matrix(frame->axes);
    return (SurfaceMotion){unrotate(axes, add(motion.linear, cross(motion.angular, frame->center))),
                           unrotate(axes, motion.angular)};
}

static bool is_discarded(Reader *r, const XmlNode *node, const GeomSpec *spec) {
    return r->discards_visual && !spec->geom.contype && !spec->geom.conaffinity &&
           spec->fluid.scale == 0 && !is_referenced(r, node, USE_OF_ANY_KIND);
}

static void set_mesh(Reader *r, const XmlNode *node, GeomSpec *spec, bool adds_mass) {
    ModelGeom *geom = &spec->geom;
    Asset *asset =
        find_asset(r, node, ASSET_MESH, spec->mesh ? spec->mesh : read_required(r, node, "mesh"));
    bool collides = geom->contype || geom->conaffinity || is_measured(r, node);
    if (asset && !(spec->material && *spec->material))
        spec->material = xml_attribute(asset->node, "material");
    if (asset && has_mesh(geom->type) && !collides && !adds_mass && spec->fluid.scale == 0) {
        int drawn = is_discarded(r, node, spec) ? NONE : defer_mesh(r, asset);
        geom->triangle_mesh = geom->type == GEOM_MESH ? drawn : NONE;
        return;
    }
    int mesh = asset ? load_mesh(r, asset, geom->type == GEOM_SDF) : NONE;
    if (mesh == NONE)
        return;
    geom_set_mesh(r->model, mesh, geom);
    spec->surface_motion = in_mesh_frame(spec->surface_motion, &r->model->meshes[mesh].inertial);
    if (!has_mesh(geom->type)) {
        geom->size =
            mul(fitted_size(geom->type, &r->model->meshes[mesh].inertial), spec->fit_scale);
        geom->asset = NONE;
    } else if (collides && geom->type == GEOM_MESH) {
        warn_if_nonconvex(r->model, mesh, (Label){asset->name, asset->node->source});
    }
}

static void set_height_field(Reader *r, const XmlNode *node, GeomSpec *spec) {
    Asset *asset =
        find_asset(r, node, ASSET_HFIELD,
                   spec->height_field ? spec->height_field : read_required(r, node, "hfield"));
    spec->geom.asset = asset ? load_height_field(r, asset) : NONE;
    if (spec->geom.asset != NONE)
        spec->geom.size = load3(r->model->height_fields[spec->geom.asset].size);
}

void read_geom(Reader *r, const XmlNode *node, const Scope *scope, GeomMass *mass) {
    GeomSpec spec = read_class(r, node, "class", scope->inherited)->geom;
    ModelGeom *geom = &spec.geom;
    apply_geom(r, node, &spec);
    if (spec.shape.has_fromto)
        resolve_fromto(r, node, &spec.shape);
    geom->label = read_label(node);
    geom->body = scope->body;
    geom->type = spec.shape.type;
    geom->size = spec.shape.size;
    geom->position = spec.shape.position;
    geom->rotation = spec.shape.orientation.rotation;
    to_body_frame(scope, &geom->position, &geom->rotation);
    const double *groups = compiler_of(node)->inertia_groups;
    bool adds_mass = mass && geom->group >= groups[0] && geom->group <= groups[1] &&
                     (spec.mass < 0 ? spec.density : spec.mass) > 0;
    if (geom->type == GEOM_SDF && node->has_pruned_child) {
        /* The geom's plugin was skipped, so it has no shape to collide or to weigh. */
        geom->contype = geom->conaffinity = adds_mass = false;
    } else if (geom->type == GEOM_HFIELD) {
        set_height_field(r, node, &spec);
    } else if (has_mesh(geom->type) || (spec.mesh && geom->type != GEOM_PLANE)) {
        set_mesh(r, node, &spec, adds_mass);
    }
    check_size(r, node, geom->type, geom->size);
    apply_analytic_sdf(r, geom);
    if (is_ground(geom->type) && model_body_moves(r->model, scope->body))
        reader_fail(r, node->source, "a plane or a height field cannot be on a body that moves");
    if (adds_mass && reader_ok(r)) {
        Inertial part = geom_inertial(r->model, geom, spec.density, spec.mass);
        *mass = (GeomMass){add_inertial(mass->sum, &part), part, mass->parts + 1};
    }
    if (!reader_ok(r) || is_discarded(r, node, &spec))
        return;
    geom->material_id = find_drawn_asset(r, node, STX_MATERIAL, spec.material);
    if (spec.fluid.scale > 0)
        set_added_mass(geom, &spec.fluid);
    model_keep_surface(r->model, &spec.surface_motion, &spec.fluid, geom);
    reader_record(r, model_add(r->model, STX_GEOM, geom, r->error));
}
