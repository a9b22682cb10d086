/* Declares the passes over an MJCF document, in the order in which they run. Repeated sections
 * merge. */
#pragma once

#include "host/formats/mjcf/document.h"

/* These passes run on every document. */

/* Replaces every <include> by the children of the root of the file that it names. */
stx_status expand_includes(XmlNode *root, XmlBudget *budget, Arena *arena, stx_error *error);

/* Refuses what is unknown or unsupported, and prunes what has no effect. */
void check_schema(Reader *r, XmlNode *root);
void read_compilers(Reader *r, XmlNode *root);
void read_defaults(Reader *r, XmlNode *root);
void list_assets(Reader *r, XmlNode *root);

/* Turns <attach> and <replicate> into frames that hold copies, after it has expanded the soft
 * bodies and cables in them. */
void expand_copies(Reader *r, XmlNode *root);

/* These passes run on the outermost document, which by then holds all elements. */

void read_options(Reader *r, XmlNode *root);
void read_view(Reader *r, XmlNode *root);
void read_materials(Reader *r, XmlNode *root);
void read_bodies(Reader *r, XmlNode *root);
void read_contacts(Reader *r, XmlNode *root);
void read_tendons(Reader *r, XmlNode *root);
void read_equalities(Reader *r, XmlNode *root);
void read_actuators(Reader *r, XmlNode *root);
void read_sensors(Reader *r, XmlNode *root);
void read_keyframes(Reader *r, XmlNode *root);
void read_custom(Reader *r, XmlNode *root);
void load_other_meshes(Reader *r, XmlNode *root);
void finish_masses(Reader *r, XmlNode *root);

/* Returns the number of keyframes that <size> asks for. */
int requested_keyframes(Reader *r, const XmlNode *root);
