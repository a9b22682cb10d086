/* The passes over an MJCF document, in the order that they run. Repeated sections merge. */
#pragma once

#include "host/formats/mjcf/reader.h"

/* Refuses what is unknown or unsupported, and prunes what has no effect. */
void check_schema(Reader *r, XmlNode *root);

/* <compiler> and <option> */
void read_settings(Reader *r, const XmlNode *root);

void read_defaults(Reader *r, const XmlNode *root);
void read_bodies(Reader *r, const XmlNode *root);
void read_contacts(Reader *r, const XmlNode *root);
void read_actuators(Reader *r, const XmlNode *root);
void read_keyframes(Reader *r, const XmlNode *root);
void read_custom(Reader *r, const XmlNode *root);
