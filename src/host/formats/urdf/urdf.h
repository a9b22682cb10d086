/* Reads URDF, the robot description format of ROS. */
#pragma once

#include "host/formats/sources.h"

/* Fills r->model. The caller then calls model_fit_robot() and model_finish(). */
void urdf_read(Reader *r, XmlNode *root, const stx_load_options *options);

/* The rest is shared among the files of this folder. */

typedef struct Robot {
    Reader *reader;
    const stx_load_options *options;
    NameTable mesh_names;       /* the index of each mesh, keyed by scale and path */
    NameTable drawn_mesh_names; /* the same for the places of the meshes that are only drawn */
    NameTable color_names;      /* the index in `colors` of each named material */
    const XmlNode **colors;     /* A material without a <color> has NULL. */
} Robot;

/* Returns a child that the specification requires. If it is absent, fails and returns NULL. */
XmlNode *required_child(Reader *r, const XmlNode *node, const char *tag);

/* Reads the pose of an element's <origin>, which is the identity by default. */
void read_origin(Reader *r, const XmlNode *node, vec3 *position, quat *rotation);

/* Gives a body its <link>'s mass, geoms and visuals. */
void read_link(Robot *robot, const XmlNode *link, int body);

/* Returns the only child of an element's <geometry>. If there is none, fails and returns NULL. */
const XmlNode *find_shape(Reader *r, const XmlNode *node);

/* Returns the type of a shape, or NONE if it is not supported. */
int shape_type(const XmlNode *shape);

/* Reads the size of a shape that is not a mesh, and returns its smallest part. */
double read_size(Reader *r, const XmlNode *shape, GeomType type, vec3 *size);

/* Reads the scale of a <mesh>, and leaves its path to the caller. */
MeshSource read_mesh_source(Reader *r, const XmlNode *mesh);

/* Returns a text that only meshes of the same path and scale share, or NULL if memory runs out. */
const char *mesh_key(Reader *r, const MeshSource *source);

/* Indexes the named materials of the robot and of its visuals. */
void list_materials(Robot *robot, const XmlNode *root);

void read_visual(Robot *robot, const XmlNode *node, int body);

/* Returns the path of a mesh's file, or NULL if it is not found. That is a failure if the mesh is
 * `needed`, and a warning if not. */
const char *locate_mesh(const Robot *robot, const XmlNode *mesh, bool needed);

/* Notes the parts of the file that have no effect here, and the names that URDF does not have. */
void note_unread_elements(stx_model *model, const XmlNode *root);
