/* Decides which bodies `fusestatic` merges into their parents, by MuJoCo's rules. A body stays if
 * it moves, or if merging it would change a force or lose a name that something uses. */
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/references.h"

typedef struct Holdings {
    bool has_mass, must_stay;
} Holdings;

static void list_holdings(Reader *r, const XmlNode *node, Holdings *found) {
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "frame"))
            list_holdings(r, child, found);
        found->has_mass |= xml_is(child, "geom") || xml_is(child, "inertial");
        found->must_stay |= word_index("joint freejoint flexcomp", child->tag) >= 0 ||
                            (xml_is(child, "site") && is_referenced(r, child, USE_OF_WRENCH));
    }
}

bool is_fused(Reader *r, const XmlNode *node, const ModelBody *parent) {
    if (!r->fuses_static || !xml_is(node, "body") || node->detail)
        return false;
    Holdings found = {false, false};
    double gravcomp = 0;
    list_holdings(r, node, &found);
    read_number(r, node, "gravcomp", &gravcomp);
    bool changes_force =
        gravcomp != parent->gravcomp || r->model->density > 0 || r->model->viscosity > 0;
    return !found.must_stay && !(found.has_mass && changes_force) &&
           !read_choice(r, node, "mocap", "false true", false) &&
           read_choice(r, node, "fuse", "false auto", true) &&
           !is_referenced(r, node, USE_OF_ANY_KIND);
}
