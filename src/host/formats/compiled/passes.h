/* Declares the passes over the fields of a compiled model, in the order in which they run. */
#pragma once

#include "host/formats/compiled/fields.h"

/* These are MuJoCo's numbers for the kinds of object that equalities and sensors name. */
enum { MJ_NOTHING = 0, MJ_BODY = 1, MJ_BODY_FRAME = 2, MJ_GEOM = 5, MJ_SITE = 6 };

void refuse_unsupported_fields(const Compiled *c);
void convert_bodies(const Compiled *c);
void convert_geoms(const Compiled *c);
void convert_sites(const Compiled *c);
void convert_cameras(const Compiled *c);
void convert_appearance(const Compiled *c);
void convert_contacts(const Compiled *c);
void convert_tendons(const Compiled *c);
void convert_equalities(const Compiled *c);
void convert_actuators(const Compiled *c);
void convert_sensors(const Compiled *c);

/* This pass runs after all others, since it looks for fields that none of them has read. */
void warn_of_unknown_fields(const Compiled *c);

/* Gives each mesh its source and its full extents. `sdfs` has the index of its SDF, or 0. */
void defer_meshes(const Compiled *c, const int *sdfs);

/* Adds the textures, whose texels are read later. */
void defer_textures(const Compiled *c);

/* Returns whether one of MuJoCo's types of sensor measures between shapes. */
bool measures_shapes(int type);
