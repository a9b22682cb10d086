/* The private module stiction._core wraps the C API. It takes arrays as addresses, which the Python
 * package has already validated. */
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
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
void bind_cameras(nb::module_ &module);
void bind_solve(nb::module_ &module);
void bind_gradients(nb::module_ &module);

/* HDF5 is not thread-safe, and calls release the GIL, so this mutex guards every use of HDF5. */
inline std::mutex hdf5_mutex;

/* Copies a problem's arrays into a dictionary, and frees the problem. */
nb::dict unpack_problem(stx_problem *problem);

[[noreturn]] void raise_error(const stx_error &error);

/* Decodes a string as Python decodes paths, which need not be UTF-8. NULL becomes None. */
nb::object text(const char *bytes);

/* Returns a NumPy array for host memory, or an object with DLPack for device memory. */
nb::object view(const stx_array &array, nb::handle owner);

template <typename T = void> T *pointer(Address address) {
    return reinterpret_cast<T *>(address); // NOLINT(performance-no-int-to-ptr)
}

/* Runs `call` without the GIL, and raises the error that it reports. */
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

/* Calls release the GIL, so a mutex keeps Python's threads from using a batch at the same time. */
struct Batch {
    std::unique_ptr<stx_batch, decltype(&stx_batch_free)> handle{nullptr, stx_batch_free};
    std::mutex mutex;

    template <typename Function, typename... Arguments>
    void call(Function function, Arguments... arguments) {
        checked([&](stx_error *error) {
            std::scoped_lock lock(mutex);
            return function(handle.get(), arguments..., error);
        });
    }
};

/* A Place holds the stx_type and the device of a call's arrays. */
using Place = std::tuple<int64_t, int64_t>;

/* A tape keeps its batch alive, whose memory it holds. */
struct Tape {
    nb::object batch;
    std::unique_ptr<stx_tape, decltype(&stx_tape_free)> handle{nullptr, stx_tape_free};
};

/* Collects the names from a function that takes an index and returns NULL past the last. */
template <typename Name> nb::list list_names(Name name) {
    nb::list names;
    for (int index = 0; name(index); index++)
        names.append(text(name(index)));
    return names;
}

/* Copies an option to `member`, unless it is absent or None. Strings live as long as `options`. */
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
