/* A trait table is a macro that calls X(enumerator, trait, ...) for each value of an enum, with a 0
 * or a 1 in the column of each trait. Code asks for a trait and never compares the order of values,
 * and a row that lacks a column fails the build. */
#pragma once

#include <stdbool.h>

#include "kernels/base/compiler.h"

#define ENUMERATOR(name, ...) name,

/* Tests the trait in a column, counted from 1. The column folds to one constant with a bit for each
 * row, so the test reads no memory, and a table has at most 32 rows. */
#define HAS_TRAIT(TABLE, column, value) ((0U TABLE(TRAIT_BIT_##column)) >> (value) & 1U)

/* The last argument is never declared, so it is an error wherever it stands in for a column. */
#define TRAIT_BIT_1(...) FIRST_TRAIT_BIT(__VA_ARGS__, ROW_LACKS_THIS_TRAIT)
#define TRAIT_BIT_2(name, skipped, ...) TRAIT_BIT_1(name, __VA_ARGS__)
#define TRAIT_BIT_3(name, skipped, ...) TRAIT_BIT_2(name, __VA_ARGS__)
#define TRAIT_BIT_4(name, skipped, ...) TRAIT_BIT_3(name, __VA_ARGS__)
#define FIRST_TRAIT_BIT(name, trait, ...) | (unsigned)(trait) << (name)
