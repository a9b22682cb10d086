/* What a body holds. Each function adds one element to the model. */
#pragma once

#include "host/formats/mjcf/defaults.h"
#include "host/model/mass.h"

/* <joint> or <freejoint> */
void read_joint(Reader *r, const XmlNode *node, const DefaultClass *inherited, int body);

/* Adds the geom's mass to `mass`, unless that is NULL. */
void read_geom(Reader *r, const XmlNode *node, const DefaultClass *inherited, int body,
               MassSum *mass);

/* These say whether a contact can have what the file asks for, and report it if not. */
bool check_collision_shape(Reader *r, Source source, GeomType type);
void check_condim(Reader *r, Source source, int *condim);

void read_condim(Reader *r, const XmlNode *node, int *condim);
void read_friction(Reader *r, const XmlNode *node, double *friction, int most);
