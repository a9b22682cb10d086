/* Converts each form of a rotation to a quaternion. */
#include "host/formats/mjcf/orientation.h"

#include <ctype.h>

typedef enum Form { QUAT, AXISANGLE, EULER, XYAXES, ZAXIS } Form;

static const struct {
    const char *name;
    int numbers;
} FORMS[] = {{"quat", 4}, {"axisangle", 4}, {"euler", 3}, {"xyaxes", 6}, {"zaxis", 3}};

quat from_euler(const Compiler *compiler, vec3 angles) {
    quat rotation = identity_quat();
    for (int i = 0; i < 3; i++) {
        int letter = (unsigned char)compiler->euler_sequence[i];
        quat step = quat_exp(
            mul(unit3(tolower(letter) - 'x'), component(angles, i) * compiler->angle_unit));
        rotation = islower(letter) ? quat_product(rotation, step) : quat_product(step, rotation);
    }
    return rotation;
}

static quat to_rotation(Reader *r, const XmlNode *node, Form form, const double *numbers) {
    const char *name = FORMS[form].name;
    if (form == EULER)
        return from_euler(compiler_of(node), load3(numbers));
    if (form == QUAT) {
        quat q = load_quat(numbers);
        return check_length(r, node, name, sqrt(quat_squared_norm(q))) ? q : identity_quat();
    }
    vec3 first = unit_direction(r, node, name, load3(numbers));
    if (form == AXISANGLE)
        return quat_exp(mul(first, numbers[3] * compiler_of(node)->angle_unit));
    if (form == ZAXIS)
        return rotation_from_z(first);
    vec3 z = unit_direction(r, node, name, cross(first, load3(numbers + 3)));
    return matrix_quat(m3(first, cross(z, first), z));
}

bool read_orientation(Reader *r, const XmlNode *node, Orientation *orientation) {
    const char *given = NULL;
    for (int form = 0; form < LENGTH(FORMS); form++) {
        double numbers[6] = {0};
        if (!read_numbers(r, node, FORMS[form].name, numbers, FORMS[form].numbers,
                          FORMS[form].numbers))
            continue;
        if (given)
            reader_fail(r, node->source, "<%s> has both %s and %s", node->tag, given,
                        FORMS[form].name);
        given = FORMS[form].name;
        quat rotation = quat_normalized(to_rotation(r, node, (Form)form, numbers));
        if (!isfinite(quat_squared_norm(rotation)))
            reader_fail(r, node->source, "%s of <%s> is too large", given, node->tag);
        if (form != QUAT || !orientation->by_alternative)
            *orientation = (Orientation){rotation, form != QUAT};
    }
    return given != NULL;
}
