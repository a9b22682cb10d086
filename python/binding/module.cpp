#include <nanobind/ndarray.h>

#include <cstring>

#include "binding.h"

nb::object text(const char *bytes) {
    if (!bytes)
        return nb::none();
    return nb::steal(PyUnicode_DecodeFSDefault(bytes));
}

void raise_error(const stx_error &error) {
    nb::object kind = nb::module_::import_("stiction.errors").attr("_kind_of")(int{error.status});
    PyErr_SetObject(kind.ptr(), text(error.message).ptr());
    throw nb::python_error();
}

nb::object view(const stx_array &array, nb::handle owner) {
    size_t shape[STX_MAX_RANK] = {0};
    auto rank = static_cast<size_t>(array.rank);
    for (size_t axis = 0; axis < rank; axis++)
        shape[axis] = static_cast<size_t>(array.shape[axis]);
    auto type = array.type == STX_INT32     ? nb::dtype<int32_t>()
                : array.type == STX_FLOAT32 ? nb::dtype<float>()
                                            : nb::dtype<double>();
    if (array.device == STX_HOST)
        return nb::ndarray<nb::numpy>(array.data, rank, shape, owner, nullptr, type).cast();
    return nb::ndarray<nb::array_api>(array.data, rank, shape, owner, nullptr, type,
                                      nb::device::cuda::value, array.device)
        .cast();
}

static nb::tuple describe_device(int index) {
    stx_device device = stx_device_defaults();
    checked([&](stx_error *error) { return stx_device_describe(index, &device, error); });
    return nb::make_tuple(text(device.name), text(device.architecture), device.processors,
                          device.memory);
}

/* Maps the name of each of a batch's arrays to whether that array is an input. */
static nb::dict batch_arrays() {
    nb::dict arrays;
    for (int index = 0; stx_array_name(index); index++)
        arrays[stx_array_name(index)] = stx_array_is_input(index) != 0;
    return arrays;
}

NB_MODULE(_core, module) {
    /* Objects that a program still holds at its exit are no leak. */
    nb::set_leak_warnings(false);
    module.def("version", stx_version);
    module.def("batch_arrays", batch_arrays);
    module.def("parameter_names", [] { return list_names(stx_parameter_name); });
    module.def("describe_device", describe_device);
    module.def("cuda_device_count", [] {
        int count = 0;
        stx_cuda_device_count(&count, nullptr);
        return count;
    });
    bind_model(module);
    bind_batch(module);
    bind_gradients(module);
    bind_cameras(module);
    bind_solve(module);
}
