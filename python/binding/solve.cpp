#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <vector>

#include "binding.h"

namespace {

/* Returns a NumPy array that owns a copy of the values. */
template <typename T> nb::object copy_of(const T *values, int64_t count) {
    auto copy = std::make_unique<std::vector<T>>(static_cast<size_t>(count) + 1);
    std::copy_n(values, count, copy->begin());
    T *data = copy->data();
    nb::capsule owner(copy.release(),
                      [](void *held) noexcept { delete static_cast<std::vector<T> *>(held); });
    return nb::ndarray<nb::numpy, T>(data, {static_cast<size_t>(count)}, owner).cast();
}

/* Returns the parts of a SparseMatrix. The matrix must be in compressed rows. */
nb::tuple copy_of(const stx_matrix &matrix) {
    return nb::make_tuple(
        copy_of(matrix.values, matrix.entries), copy_of(matrix.column_index, matrix.entries),
        copy_of(matrix.row_index, matrix.rows + 1), nb::make_tuple(matrix.rows, matrix.columns));
}

void take_matrix(const nb::dict &given, const char *name, stx_matrix &matrix) {
    if (!given.contains(name))
        return;
    auto [layout, rows, columns, entries, values, row_index, column_index] =
        nb::cast<std::tuple<int64_t, int64_t, int64_t, int64_t, Address, Address, Address>>(
            given[name]);
    matrix = {layout,
              rows,
              columns,
              entries,
              pointer<double>(values),
              pointer<int32_t>(row_index),
              pointer<int32_t>(column_index)};
}

template <typename T> void take_array(const nb::dict &given, const char *name, const T *&array) {
    Address address = 0;
    take(given, name, address);
    array = pointer<T>(address);
}

stx_problem take_problem(const nb::dict &given) {
    stx_problem problem = stx_problem_defaults();
    take_matrix(given, "A", problem.A);
    take_matrix(given, "J", problem.J);
    take_matrix(given, "W", problem.W);
    take_array(given, "b", problem.b);
    take_array(given, "e", problem.e);
    take_array(given, "compliance", problem.compliance);
    take_array(given, "guess", problem.guess);
    take_array(given, "mu", problem.mu);
    take_array(given, "spin_contact", problem.spin_contact);
    take_array(given, "spin_mu", problem.spin_mu);
    take_array(given, "bounds", problem.bounds);
    take(given, "contacts", problem.contacts);
    take(given, "spins", problem.spins);
    take(given, "bounded_rows", problem.bounded_rows);
    return problem;
}

nb::tuple solve(const nb::dict &arrays, const nb::dict &given) {
    stx_problem problem = take_problem(arrays);
    stx_solve_options options = stx_solve_defaults();
    take(given, "solver", options.solver);
    take(given, "cone", options.cone);
    take(given, "penalty", options.penalty);
    take(given, "complementarity", options.complementarity);
    take(given, "measure", options.measure);
    take(given, "tolerance", options.tolerance);
    take(given, "iterations", options.iterations);
    take(given, "time_limit", options.time_limit);
    stx_solution *found = nullptr;
    checked([&](stx_error *error) { return stx_solve(&problem, &options, &found, error); });
    std::unique_ptr<stx_solution, decltype(&stx_solution_free)> s(found, stx_solution_free);
    nb::dict members;
    members["impulses"] = copy_of(s->impulses, s->rows);
    members["speeds"] = copy_of(s->speeds, s->rows);
    members["velocities"] = copy_of(s->velocities, s->dofs);
    members["converged"] = s->converged != 0;
    members["iterations"] = s->iterations;
    members["seconds"] = s->seconds;
    members["residual"] = s->residual;
    members["error"] = s->error;
    members["solver"] = text(s->solver);
    members["cone"] = text(s->cone);
    int64_t length = s->history_length;
    return nb::make_tuple(members, nb::make_tuple(copy_of(s->history_iteration, length),
                                                  copy_of(s->history_seconds, length),
                                                  copy_of(s->history_residual, length),
                                                  copy_of(s->history_error, length)));
}

nb::dict load_fclib(const nb::bytes &path) {
    stx_problem *problem = nullptr;
    const char *name = path.c_str();
    checked([&](stx_error *error) {
        std::scoped_lock lock(hdf5_mutex);
        return stx_problem_load_fclib(name, &problem, nullptr, error);
    });
    return unpack_problem(problem);
}

} // namespace

nb::dict unpack_problem(stx_problem *problem) {
    std::unique_ptr<stx_problem, decltype(&stx_problem_free)> p(problem, stx_problem_free);
    int64_t rows = 3 * p->contacts + 3 * p->spins + p->bounded_rows;
    nb::dict arrays;
    if (p->b) {
        arrays["A"] = copy_of(p->A);
        arrays["b"] = copy_of(p->b, p->A.rows);
        arrays["J"] = copy_of(p->J);
    } else {
        arrays["W"] = copy_of(p->W);
    }
    arrays["e"] = copy_of(p->e, rows);
    arrays["compliance"] = copy_of(p->compliance, rows);
    arrays["guess"] = copy_of(p->guess, rows);
    arrays["mu"] = copy_of(p->mu, p->contacts);
    arrays["spin_contact"] = copy_of(p->spin_contact, p->spins);
    arrays["spin_mu"] = copy_of(p->spin_mu, 2 * p->spins);
    arrays["bounds"] = copy_of(p->bounds, 2 * p->bounded_rows);
    return arrays;
}

void bind_solve(nb::module_ &module) {
    module.def("solve", solve);
    module.def("load_fclib", load_fclib);
}
