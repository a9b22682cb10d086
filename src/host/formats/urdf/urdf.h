/* Reads URDF, the robot description format of ROS. */
#pragma once

#include "host/formats/reader.h"

/* Fills r->model. The caller then calls model_fit_robot() and model_finish(). */
void urdf_read(Reader *r, XmlNode *root, const stx_load_options *options);

/* The rest is shared among the files of this folder. */

typedef struct Robot {
    Reader *reader;
    const stx_load_options *options;
    NameTable mesh_names; /* the index of each mesh, keyed by scale and path */
} Robot;

/* Returns a child that the specification requires. If it is absent, fails and returns NULL. */
XmlNode *required_child(Reader *r, const XmlNode *node, const char *tag);

/* Reads the pose of an element's <origin>, which is the identity by default. */
void read_origin(Reader *r, const XmlNode *node, vec3 *position, quat *rotation);

/* Gives a body its <link>'s mass and geoms. */
void read_link(Robot *robot, const XmlNode *link, int body);

/* Returns the path of a mesh's file, or NULL if it is not found. That is a failure if the mesh is
 * `needed`, and a warning if not. */
const char *locate_mesh(const Robot *robot, const XmlNode *mesh, bool needed);

/* Notes the parts of the file that have no effect here, and the names that URDF does not have. */
void note_unread_elements(stx_model *model, const XmlNode *root);
