/* Notes what a URDF file holds that is not read. URDF allows any extension, so an unknown name is
 * no error, but it gets a warning in case it is misspelt. */
#include <string.h>

#include "host/formats/urdf/urdf.h"

typedef struct Element {
    const char *tag, *attributes, *children;
} Element;

/* These elements affect the physics. The contents of the others are not checked. */
static const Element ELEMENTS[] = {
    {"link", "name type",
     "inertial visual collision contact collision_checking self_collision_checking sensor "
     "material"},
    {"inertial", "", "origin mass inertia"},
    {"mass", "value", ""},
    {"inertia", "ixx ixy ixz iyy iyz izz", ""},
    {"collision", "name group", "origin geometry material"},
    {"origin", "xyz rpy", ""},
    {"mesh", "filename scale", ""},
    {"contact", "", "lateral_friction"},
    {"joint", "name type dont_collapse",
     "origin parent child axis limit dynamics mimic calibration safety_controller"},
    {"axis", "xyz", ""},
    {"limit", "lower upper effort velocity", ""},
    {"dynamics", "damping friction", ""},
    {"mimic", "joint multiplier offset", ""},
};

/* Returns a message of the form " (did you mean 'name'?)", or an empty one. */
static stx_error hint_for(const char *name, const char *words) {
    stx_error hint = {0};
    KnownNames known = make_known_names(&hint, name);
    add_known_words(&known, words);
    hint.message[known.hint_length] = '\0';
    return hint;
}

static void warn_of_child(stx_model *model, const XmlNode *child, const char *known) {
    model_note(model, STX_NOTE_WARNING, child->source, "<%s> in <%s> is unknown, and left out%s",
               child->tag, child->parent->tag, hint_for(child->tag, known).message);
}

static void check_names(stx_model *model, const XmlNode *node) {
    const Element *known = ELEMENTS;
    while (known < ELEMENTS + LENGTH(ELEMENTS) && !xml_is(node, known->tag))
        known++;
    if (known == ELEMENTS + LENGTH(ELEMENTS))
        return;
    for (const char **name = node->attributes; *name; name += 2)
        if (word_index(known->attributes, *name) < 0 && !strchr(*name, ':'))
            model_note(model, STX_NOTE_WARNING, node->source,
                       "%s of <%s> is unknown, and left out%s", *name, node->tag,
                       hint_for(*name, known->attributes).message);
    FOR_CHILDREN(child, node) {
        if (word_index(known->children, child->tag) >= 0)
            check_names(model, child);
        else if (!strchr(child->tag, ':'))
            warn_of_child(model, child, known->children);
    }
}

/* Adds a note for the first <tag> in any joint that has the attribute. */
static void note_in_joints(stx_model *model, const XmlNode *root, const char *tag,
                           const char *attribute, const char *text) {
    FOR_TAGGED(joint, root, "joint") {
        const XmlNode *node = xml_seek(joint->first_child, tag);
        if (node && xml_attribute(node, attribute)) {
            model_note(model, STX_NOTE_IGNORED, node->source, "%s", text);
            return;
        }
    }
}

void note_unread_elements(stx_model *model, const XmlNode *root) {
    FOR_CHILDREN(child, root) {
        check_names(model, child);
        if (word_index("link joint", child->tag) < 0 && *hint_for(child->tag, "link joint").message)
            warn_of_child(model, child, "link joint");
    }
    note_in_joints(model, root, "limit", "velocity",
                   "velocity of <limit>, which is a controller's to keep");
    note_in_joints(model, root, "safety_controller", "k_velocity", "<safety_controller>");
    const XmlNode *gazebo = xml_seek(root->first_child, "gazebo"),
                  *mujoco = xml_seek(root->first_child, "mujoco");
    if (gazebo)
        model_note(model, STX_NOTE_IGNORED, gazebo->source,
                   "<gazebo>, with any friction that it sets");
    if (mujoco)
        model_note(model, STX_NOTE_WARNING, mujoco->source,
                   "<mujoco> in a URDF file has no effect");
}
