/* Reads the geometries of a COLLADA scene, where its nodes put them, in metres. As in ROS, the up
 * axis is ignored, and so is the skeleton of a skinned mesh. */
#include <string.h>

#include "host/formats/meshes/collada_geometry.h"
#include "host/formats/meshes/polygons.h"
#include "host/support/names.h"

typedef enum Kind { GEOMETRY, CONTROLLER, NODE, SCENE, MATERIAL, EFFECT, KINDS } Kind;

static const char *const TAGS[KINDS] = {"geometry",     "controller", "node",
                                        "visual_scene", "material",   "effect"};

typedef struct Document {
    Polygons *mesh;
    NameTable ids[KINDS]; /* one table for each kind, since exporters reuse ids among kinds */
    XmlNode **elements;
    int element_count, visits;
} Document;

typedef struct Transform {
    mat3 linear;
    vec3 translation;
    const XmlNode *unread; /* an unsupported element that contributes to it, or NULL */
} Transform;

static void list_ids(Document *d, XmlNode *node) {
    const char *id = xml_attribute(node, "id");
    for (int kind = 0; id && kind < KINDS; kind++) {
        if (!xml_is(node, TAGS[kind]) || name_find(&d->ids[kind], id) >= 0)
            continue;
        name_insert(&d->ids[kind], id, d->element_count);
        d->elements[d->element_count++] = node;
    }
    FOR_CHILDREN(child, node) {
        list_ids(d, child);
    }
}

static stx_status resolve(Document *d, const XmlNode *node, const char *attribute, Kind kind,
                          XmlNode **target) {
    int index = name_find(&d->ids[kind], referred_id(node, attribute));
    d->mesh->at = node->source;
    if (index < 0)
        return fail_mesh(d->mesh, "the file has no <%s> with the id '%s'", TAGS[kind],
                         referred_id(node, attribute));
    *target = d->elements[index];
    return STX_OK;
}

/* Composes an element into the transform. Other kinds of element change nothing. */
static stx_status apply_transform(const XmlNode *node, Polygons *mesh, Transform *transform) {
    enum { MATRIX, TRANSLATE, ROTATE, SCALE };
    static const int COUNTS[] = {[MATRIX] = 16, [TRANSLATE] = 3, [ROTATE] = 4, [SCALE] = 3};
    int kind = word_index("matrix translate rotate scale", node->tag);
    if (word_index("lookat skew", node->tag) >= 0)
        transform->unread = node;
    if (kind < 0)
        return STX_OK;
    double n[16] = {0};
    TRY(read_fixed_numbers(node, mesh, n, COUNTS[kind]));
    mat3 linear = identity3();
    vec3 translation = kind == MATRIX      ? v3(n[3], n[7], n[11])
                       : kind == TRANSLATE ? load3(n)
                                           : zero3();
    if (kind == MATRIX)
        linear = transpose(m3(load3(n), load3(n + 4), load3(n + 8)));
    if (kind == SCALE)
        linear = m3(v3(n[0], 0, 0), v3(0, n[1], 0), v3(0, 0, n[2]));
    if (kind == ROTATE && norm(load3(n)) > 0)
        linear = quat_matrix(quat_exp(mul(normalized(load3(n)), fmod(n[3], 360) * M_PI / 180)));
    transform->translation = add_product(transform->translation, transform->linear, translation);
    transform->linear = compose(transform->linear, linear);
    return STX_OK;
}

static XmlNode *grandchild(const XmlNode *node, const char *child_tag, const char *tag) {
    const XmlNode *child = xml_seek(node->first_child, child_tag);
    return child ? xml_seek(child->first_child, tag) : NULL;
}

static const XmlNode *find_id(const Document *d, const XmlNode *node, const char *attribute,
                              Kind kind) {
    int index = node ? name_find(&d->ids[kind], referred_id(node, attribute)) : NONE;
    return index < 0 ? NULL : d->elements[index];
}

/* Returns the <material> that an instance binds to a primitive's symbol, or NULL. */
static const XmlNode *bound_material(Document *d, const XmlNode *instance,
                                     const XmlNode *primitive) {
    const XmlNode *bindings = grandchild(instance, "bind_material", "technique_common");
    for (const XmlNode *binding = bindings ? bindings->first_child : NULL;
         binding && d->visits++ < MAX_XML_ELEMENTS; binding = binding->next)
        if (strcmp(referred_id(binding, "symbol"), referred_id(primitive, "material")) == 0)
            return find_id(d, binding, "target", MATERIAL);
    return find_id(d, primitive, "material", MATERIAL);
}

/* A material that has a texture in place of a diffuse colour, or a fault, gives no colour. */
static void use_material(const Document *d, const XmlNode *material) {
    const XmlNode *effect =
        material ? find_id(d, xml_seek(material->first_child, "instance_effect"), "url", EFFECT)
                 : NULL;
    const XmlNode *technique = effect ? grandchild(effect, "profile_COMMON", "technique") : NULL;
    const XmlNode *color = NULL;
    for (const XmlNode *shader = technique ? technique->first_child : NULL; shader && !color;
         shader = shader->next)
        color = grandchild(shader, xml_is(shader, "constant") ? "emission" : "diffuse", "color");
    double rgba[4];
    Polygons silent = {0};
    bool is_read = color && (read_fixed_numbers(color, &silent, rgba, 4) == STX_OK ||
                             read_fixed_numbers(color, &silent, rgba, 3) == STX_OK);
    set_color(d->mesh, is_read ? rgba : NULL);
}

static stx_status add_instance(Document *d, const XmlNode *instance, XmlNode *geometry,
                               const Transform *transform) {
    Polygons *mesh = d->mesh;
    if (transform->unread) {
        mesh->at = transform->unread->source;
        return fail_mesh(mesh, "<%s> is not read; export matrices", transform->unread->tag);
    }
    if (!geometry->owner) {
        Polygons *cached = geometry->owner = ARENA_ARRAY(mesh->arena, Polygons, 1);
        if (!cached)
            return fail_memory(mesh->error);
        *cached = (Polygons){.arena = mesh->arena, .error = mesh->error};
        TRY(read_geometry(geometry, cached));
    }
    const Triangles *t = &((const Polygons *)geometry->owner)->triangles;
    mat3 linear = transform->linear;
    bool mirrors = dot(linear.x, cross(linear.y, linear.z)) < 0;
    const XmlNode *primitive = geometry;
    for (int i = 0; i < t->count; i++) {
        if (mesh->detail == DETAIL_COLORS && i == primitive->index) {
            primitive = primitive->related[0];
            use_material(d, bound_material(d, instance, primitive));
        }
        for (int k = 0; k < 3; k++)
            TRY(add_corner(mesh, add_product(transform->translation, linear,
                                             t->points[t->corners[i][mirrors ? 2 - k : k]])));
        TRY(end_polygon(mesh));
    }
    return STX_OK;
}

/* Gives the geometry or the node that a node's child stands for, or NULL. */
static stx_status find_content(Document *d, XmlNode *child, XmlNode **content) {
    *content = xml_is(child, "node") ? child : NULL;
    if (xml_is(child, "instance_node"))
        return resolve(d, child, "url", NODE, content);
    if (xml_is(child, "instance_geometry"))
        return resolve(d, child, "url", GEOMETRY, content);
    if (!xml_is(child, "instance_controller"))
        return STX_OK;
    XmlNode *controller = NULL;
    TRY(resolve(d, child, "url", CONTROLLER, &controller));
    FOR_CHILDREN(part, controller) {
        if (xml_is(part, "skin") || xml_is(part, "morph"))
            return resolve(d, part, "source", GEOMETRY, content);
    }
    return STX_OK;
}

static stx_status add_node(Document *d, const XmlNode *node, Transform transform, int depth) {
    d->mesh->at = node->source;
    d->visits += 1 + xml_count_children(node);
    if (depth > MAX_XML_DEPTH || d->visits > MAX_XML_ELEMENTS)
        return fail_mesh(d->mesh,
                         "with its instances, the scene passes the limit of %d elements or %d "
                         "deep; does a node hold itself?",
                         MAX_XML_ELEMENTS, MAX_XML_DEPTH);
    FOR_CHILDREN(child, node) {
        TRY(apply_transform(child, d->mesh, &transform));
    }
    FOR_CHILDREN(child, node) {
        XmlNode *content = NULL;
        TRY(find_content(d, child, &content));
        if (content)
            TRY(xml_is(content, "node") ? add_node(d, content, transform, depth + 1)
                                        : add_instance(d, child, content, &transform));
    }
    return STX_OK;
}

static stx_status read_unit(const XmlNode *root, Polygons *mesh, double *metres) {
    const XmlNode *unit = grandchild(root, "asset", "unit");
    const char *text = unit ? xml_attribute(unit, "meter") : NULL;
    if (!text || (scan_number(&text, metres) && *metres > 0))
        return STX_OK;
    mesh->at = unit->source;
    return fail_mesh(mesh, "meter of <unit> must be a positive number");
}

stx_status read_collada(Bytes file, Polygons *mesh) {
    XmlNode *root = NULL;
    XmlBudget budget = {0};
    TRY(xml_parse(file, mesh->at.file, &budget, mesh->arena, &root, mesh->error));
    if (!xml_is(root, "COLLADA"))
        return fail_mesh(mesh, "this is not COLLADA: its root is <%s>", root->tag);
    Document d = {.mesh = mesh, .elements = ARENA_ARRAY(mesh->arena, XmlNode *, budget.elements)};
    for (int kind = 0; kind < KINDS; kind++)
        d.ids[kind] = name_table(mesh->arena, budget.elements);
    if (mesh->arena->exhausted)
        return fail_memory(mesh->error);
    list_ids(&d, root);
    double metres = 1;
    TRY(read_unit(root, mesh, &metres));
    const XmlNode *chosen = grandchild(root, "scene", "instance_visual_scene");
    XmlNode *scene = grandchild(root, "library_visual_scenes", "visual_scene");
    if (chosen)
        TRY(resolve(&d, chosen, "url", SCENE, &scene));
    Transform unit = {.linear = sym3_full(sym3_diagonal(v3(metres, metres, metres)))};
    return scene ? add_node(&d, scene, unit, 0) : fail_mesh(mesh, "the file has no visual scene");
}
