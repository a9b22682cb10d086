/* The C API, as the private module stiction._core. It checks no array: the package does that, and
 * hands over addresses. */
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <stiction/stiction.h>

#include <memory>
#include <mutex>

namespace nb = nanobind;

using Address = uintptr_t;

struct Model {
    std::unique_ptr<stx_model, decltype(&stx_model_free)> handle{nullptr, stx_model_free};
};

void bind_model(nb::module_ &module);
void bind_batch(nb::module_ &module);
void bind_solve(nb::module_ &module);

/* HDF5 is for one thread at a time, and without the GIL Python's could meet in it. */
inline std::mutex hdf5_turn;

/* Copies its arrays by name, and frees it. */
nb::dict unpack_problem(stx_problem *problem);

[[noreturn]] void raise_error(const stx_error &error);

/* Files may hold names that are not UTF-8. */
nb::object text(const char *bytes);

/* A NumPy array on the host, and an object with DLPack on a device. */
nb::object view(const stx_array &array, nb::handle owner);

template <typename T = void> T *pointer(Address address) {
    return reinterpret_cast<T *>(address); // NOLINT(performance-no-int-to-ptr)
}

/* Makes a call that takes an error, without the GIL. */
template <typename Call> void checked(Call call) {
    stx_error error;
    stx_status status = STX_OK;
    {
        nb::gil_scoped_release released;
        status = call(&error);
    }
    if (status != STX_OK)
        raise_error(error);
}

/* For functions that give NULL past the last name. */
template <typename Name> nb::list list_names(Name name) {
    nb::list names;
    for (int index = 0; name(index); index++)
        names.append(text(name(index)));
    return names;
}

/* Leaves the member alone if the option is absent or None. Texts live as long as `options`. */
template <typename T> void take(const nb::dict &options, const char *name, T &member) {
    if (!options.contains(name) || options[name].is_none())
        return;
    nb::object given = options[name];
    if constexpr (std::is_same_v<T, const char *>) {
        if (!nb::isinstance<nb::str>(given))
            nb::raise_type_error("%s must be a string, not %s", name, nb::repr(given).c_str());
        member = nb::borrow<nb::str>(given).c_str();
    } else if (!nb::try_cast(given, member)) {
        nb::raise_type_error("%s must be %s, not %s", name,
                             std::is_integral_v<T> ? "an integer" : "a number",
                             nb::repr(given).c_str());
    }
}
