#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding.h"

/* The package's Model holds the files and the fields for as long as it or a batch of it lives. */
static stx_load_options load_options(const nb::dict &given) {
    stx_load_options options = stx_load_defaults();
    take(given, "skip_unsupported", options.skip_unsupported);
    take(given, "floating_base", options.floating_base);
    take(given, "floor", options.floor);
    take(given, "actuators", options.actuators);
    take(given, "kp", options.kp);
    take(given, "kv", options.kv);
    take(given, "package_path", options.package_path);
    take(given, "all_meshes", options.all_meshes);
    options.keeps_inputs = 1;
    return options;
}

/* Each field has its name, its address, its number of elements and their stx_type. */
static Model
from_arrays(const std::vector<std::tuple<std::string, Address, size_t, int64_t>> &fields,
            const nb::dict &given) {
    std::vector<stx_named_array> arrays;
    arrays.reserve(fields.size());
    for (const auto &[name, address, count, type] : fields)
        arrays.push_back({name.c_str(), pointer(address), count, type});
    stx_load_options options = load_options(given);
    stx_model *loaded = nullptr;
    checked([&](stx_error *error) {
        return stx_model_from_arrays(arrays.data(), arrays.size(), &options, &loaded, error);
    });
    Model model;
    model.handle.reset(loaded);
    return model;
}

/* `source` is the model's text, or a path in the file system's encoding. */
static Model load(const nb::bytes &source, bool is_text, const nb::dict &given,
                  const nb::dict &files) {
    std::vector<stx_file> listed;
    for (auto [name, content] : files) {
        auto bytes = nb::cast<nb::bytes>(content);
        listed.push_back({nb::cast<nb::bytes>(name).c_str(), bytes.data(), bytes.size()});
    }
    stx_load_options options = load_options(given);
    options.files = listed.data();
    options.file_count = static_cast<int64_t>(listed.size());
    const char *path_or_text = source.c_str();
    stx_model *loaded = nullptr;
    checked([&](stx_error *error) {
        return (is_text ? stx_model_from_string : stx_model_load)(path_or_text, &options, &loaded,
                                                                  error);
    });
    Model model;
    model.handle.reset(loaded);
    return model;
}

static nb::object array(nb::pointer_and_handle<Model> self, const char *name) {
    stx_array found;
    checked([&](stx_error *error) {
        return stx_model_array(self.p->handle.get(), name, &found, error);
    });
    return view(found, self.h);
}

/* Returns the number of elements, and writes them unless `values` is 0. */
static size_t trimesh(const Model &self, int index, const char *quantity, Address values,
                      size_t count) {
    checked([&](stx_error *error) {
        return stx_model_trimesh(self.handle.get(), index, quantity, pointer<float>(values), &count,
                                 error);
    });
    return count;
}

static nb::object texture(nb::pointer_and_handle<Model> self, int index) {
    stx_array found;
    checked([&](stx_error *error) {
        return stx_model_texture(self.p->handle.get(), index, &found, error);
    });
    return found.count ? view(found, self.h) : nb::none();
}

static int find(const Model &self, int kind, const char *name) {
    int index = 0;
    checked([&](stx_error *error) {
        return stx_model_find(self.handle.get(), static_cast<stx_object>(kind), name, &index,
                              error);
    });
    return index;
}

static stx_model_state read_state(const nb::dict &addresses) {
    auto part = [&](const char *name) {
        Address address = 0;
        take(addresses, name, address);
        return pointer<double>(address);
    };
    stx_model_state state = stx_model_state_defaults();
    state.qpos = part("qpos");
    state.qvel = part("qvel");
    state.ctrl = part("ctrl");
    state.act = part("act");
    state.mocap_pos = part("mocap_pos");
    state.mocap_quat = part("mocap_quat");
    return state;
}

static void evaluate(const Model &self, const char *quantity, const nb::dict &addresses,
                     Address values, size_t count) {
    stx_model_state state = read_state(addresses);
    checked([&](stx_error *error) {
        return stx_model_evaluate(self.handle.get(), &state, quantity, pointer<double>(values),
                                  count, error);
    });
}

static void integrate_pos(const Model &self, Address qpos, Address qvel, double seconds,
                          size_t rows) {
    checked([&](stx_error *error) {
        return stx_model_integrate_pos(self.handle.get(), pointer<double>(qpos),
                                       pointer<double>(qvel), seconds, rows, error);
    });
}

static void differentiate_pos(const Model &self, Address qvel, Address from, Address to,
                              double seconds, size_t rows) {
    checked([&](stx_error *error) {
        return stx_model_differentiate_pos(self.handle.get(), pointer<double>(qvel),
                                           pointer<double>(from), pointer<double>(to), seconds,
                                           rows, error);
    });
}

void bind_model(nb::module_ &module) {
    nb::class_<Model>(module, "Model")
        .def_static("load", load)
        .def_static("from_arrays", from_arrays)
        .def("integrate_pos", integrate_pos)
        .def("differentiate_pos", differentiate_pos)
        .def("array", array)
        .def("trimesh", trimesh)
        .def("texture", texture)
        .def("find", find)
        .def("evaluate", evaluate)
        .def("hash", [](const Model &self) { return stx_model_hash(self.handle.get()); })
        .def("size", [](const Model &self,
                        const char *name) { return stx_model_size(self.handle.get(), name); })
        .def("array_names",
             [](const Model &self) {
                 return list_names(
                     [&](int i) { return stx_model_array_name(self.handle.get(), i); });
             })
        .def("needs_file",
             [](const Model &self, int index) {
                 return stx_model_needs_file(self.handle.get(), index) != 0;
             })
        .def("files",
             [](const Model &self) {
                 return list_names([&](int i) { return stx_model_file(self.handle.get(), i); });
             })
        .def("names",
             [](const Model &self, int kind) {
                 return list_names([&](int i) {
                     return stx_model_name(self.handle.get(), static_cast<stx_object>(kind), i);
                 });
             })
        .def("notes", [](const Model &self, int kind) {
            return list_names([&](int i) {
                return stx_model_note(self.handle.get(), static_cast<stx_note>(kind), i);
            });
        });
}
