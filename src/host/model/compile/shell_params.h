/* Computes the constants of shell elements, whose equations are in kernels/soft/shell.h. */
#pragma once

#include "host/model/model.h"

typedef struct ShellModuli {
    double modulus;  /* N/m; Young's modulus times the thickness */
    double rigidity; /* N m */
    double poisson;
    double damping[2]; /* s; of stretching and of bending */
} ShellModuli;

ShellModuli shell_moduli(const stx_model *model, const ModelFlex *flex);

ShellParams shell_params(const stx_model *model, const ShellModuli *material, const Shell *shell);
