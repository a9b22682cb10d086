/* Each command of the program is one of these functions. */
#pragma once

#include "host/cli/arguments.h"

/* `model` is NULL for a command that takes no model. */
Exit info_command(const Arguments *arguments, const stx_model *model);
Exit run_command(const Arguments *arguments, const stx_model *model);
Exit compare_command(const Arguments *arguments, const stx_model *model);
Exit solve_command(const Arguments *arguments, const stx_model *model);
Exit devices_command(const Arguments *arguments, const stx_model *model);
