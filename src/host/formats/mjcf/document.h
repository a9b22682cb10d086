/* An MJCF file as one tree, with every include replaced by what it names. */
#pragma once

#include "host/formats/xml.h"

/* Reads `text`, or the file at `path` if that is NULL. Includes are relative to `path`. */
stx_status mjcf_document(const char *path, const char *text, Arena *arena, XmlNode **root,
                         stx_error *error);
