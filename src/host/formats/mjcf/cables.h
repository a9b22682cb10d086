/* <composite type="cable">, as a Cosserat rod. It is written out as a chain of bodies under
 * MuJoCo's names. Each has three slides and a ball, whose coordinates are the rod's strains. */
#pragma once

#include "host/formats/mjcf/body_parts.h"

void expand_cable(Reader *r, XmlNode *node, XmlNode *root);

/* Sets the joints of one of those bodies from its geom's section, once both are read. */
void finish_segment(Reader *r, const XmlNode *node, int body);
