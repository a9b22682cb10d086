/* Builds large worlds for the tests of physics and of batches. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

/* These bodies make any world large. They lie apart on the floor, far from the origin. */
#define BYSTANDERS                                                                                 \
    "<replicate count='65' offset='.2 0 0'><body pos='20 20 .05'><freejoint/><geom size='.05'/>"   \
    "</body></replicate>"

enum { CROWD = 72 }; /* free bodies */

static inline void write_crowd_body(FILE *text, int index) {
    const char *shapes[] = {"size='.03'",
                            "size='.004'",
                            "type='box' size='.03 .02 .025'",
                            "size='.02' condim='6'",
                            "type='capsule' size='.01 .04'",
                            "size='.025' condim='1' priority='1'",
                            "size='.012' margin='.004'"};
    double position[3] = {index % 4, index / 4 % 3,
                          index / 12}; /* NOLINT(bugprone-integer-division) */
    for (int k = 0; k < 3; k++)
        position[k] = 0.043 * position[k] + 0.012 * noise((uint64_t)3 * index + k);
    fprintf(text,
            "<body name='b%d' pos='%.4f %.4f %.4f' euler='%d 20 0'><freejoint/>"
            "<geom name='g%d' %s/></body>",
            index, position[0], position[1], position[2] + 0.02, 37 * index, index,
            index == 40 ? "size='.07'" : shapes[index % COUNT(shapes)]);
}

/* Returns a heap of mixed shapes and sizes that starts in contact, with every kind of pair and
 * row. */
static inline stx_model *load_crowd(bool has_connect) {
    char *bodies = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bodies, &size);
    if (!text)
        abort();
    for (int index = 0; index < CROWD; index++)
        write_crowd_body(text, index);
    fclose(text);
    stx_model *model =
        load_text("<worldbody>" FLOOR "<replicate count='9' offset='0 .02 0'>"
                  "<geom type='box' pos='-.03 -.03 .03' size='.01 .01 .03'/></replicate>"
                  "<replicate count='33' offset='.005 0 0'><body name='stud'><geom "
                  "size='.004'/></body></replicate>"
                  "<body mocap='true' pos='.19 .05 .1'><geom size='.04'/></body>"
                  "<body name='arm' pos='.07 -.06 .3'><joint name='j0' axis='1 0 0' range='-1 1'/>"
                  "<geom type='capsule' size='.02' fromto='0 0 0 0 .02 -.1'/><body pos='0 .02 -.1'>"
                  "<joint name='j1' axis='0 1 0' frictionloss='.01'/><geom size='.03' pos='0 .01 "
                  "-.03'/><site name='skin' size='.1'/>"
                  "</body></body>%s</worldbody>"
                  "<contact><exclude body1='stud' body2='b1'/><exclude body1='b40' "
                  "body2='b41'/><pair geom1='g40' geom2='g44' margin='.02'/>"
                  "</contact><sensor><touch site='skin'/><force site='skin'/><torque site='skin'/>"
                  "<contact body1='b40' num='3' reduce='maxforce'/><contact geom2='g20' "
                  "reduce='netforce'/></sensor><equality>%s"
                  "<joint joint1='j0' joint2='j1'/></equality>",
                  bodies, has_connect ? "<connect body1='b0' body2='b2' anchor='0 0 0'/>" : "");
    free(bodies);
    return model;
}
