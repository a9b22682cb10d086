#pragma once

#include "host/formats/xml.h"

/* Replaces every <include> by what it names, relative to the root's file. */
stx_status expand_includes(XmlNode *root, XmlBudget *spent, Arena *arena, stx_error *error);
