/* Reads solref and solimp. */
#include <stdio.h>

#include "host/formats/mjcf/defaults.h"

void read_softness(Reader *r, const XmlNode *node, const char *suffix, Softness *softness) {
    char solref[32], solimp[32];
    snprintf(solref, sizeof solref, "solref%s", suffix);
    snprintf(solimp, sizeof solimp, "solimp%s", suffix);
    if (!xml_attribute(node, solref) && !xml_attribute(node, solimp))
        return;
    if (!softness->is_given)
        *softness = default_softness();
    softness->is_given = true;
    read_numbers(r, node, solref, softness->solref, 0, LENGTH(softness->solref));
    read_numbers(r, node, solimp, softness->solimp, 0, LENGTH(softness->solimp));
    replace_mixed_solref(softness);
}
