/* The passes over an MJCF document, in the order that they run. Repeated sections merge. */
#pragma once

#include "host/formats/mjcf/part.h"

/* These run on every part. */

/* Refuses what is unknown or unsupported, and prunes what has no effect. */
void check_schema(Reader *r, XmlNode *root);
void read_compilers(Reader *r, XmlNode *root);
void read_defaults(Reader *r, XmlNode *root);
void list_assets(Reader *r, XmlNode *root);

/* Turns <attach> and <replicate> into frames that hold copies, once the soft bodies and cables in
 * them have been written out. */
void expand_copies(Reader *r, XmlNode *root);

/* These run on the outermost, which by then holds all elements. */

void read_options(Reader *r, XmlNode *root);
void read_bodies(Reader *r, XmlNode *root);
void read_contacts(Reader *r, XmlNode *root);
void read_tendons(Reader *r, XmlNode *root);
void read_equalities(Reader *r, XmlNode *root);
void read_actuators(Reader *r, XmlNode *root);
void read_sensors(Reader *r, XmlNode *root);
void read_keyframes(Reader *r, XmlNode *root);
void read_custom(Reader *r, XmlNode *root);
void settle_masses(Reader *r, XmlNode *root);
