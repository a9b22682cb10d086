/* ROS's robot description format. */
#pragma once

#include "host/formats/reader.h"

/* Fills r->model, short of finishing it. */
void urdf_read(Reader *r, XmlNode *root, const stx_load_options *options);

/* What follows is for the files of that work. */

typedef struct Robot {
    Reader *reader;
    const stx_load_options *options;
    NameTable mesh_names; /* by path and scale */
} Robot;

/* A child that the specification requires. NULL, and a failure, if it is absent. */
XmlNode *required_child(Reader *r, const XmlNode *node, const char *tag);

/* Of the element's <origin>, or the identity. */
void read_origin(Reader *r, const XmlNode *node, vec3 *position, quat *rotation);

/* Gives a body its <link>'s mass and geoms. */
void read_link(Robot *robot, const XmlNode *link, int body);

/* NULL if the file is not found: with a failure if it is `needed`, and with a warning if not. */
const char *locate_mesh(const Robot *robot, const XmlNode *mesh, bool needed);

/* Tells of what the file holds that has no effect here, or that URDF does not have. */
void note_unread(stx_model *model, const XmlNode *root);

/* Once the whole robot is there: repairs inertias, stops links that overlap by design from
 * colliding, and lifts the robot above the floor. */
void fit_robot(Reader *r, const stx_load_options *options);
