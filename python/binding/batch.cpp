#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "binding.h"

namespace {

/* Calls `visit` with the Python name and the struct member of each option. */
template <typename Visit> void each_option(stx_batch_options &options, Visit visit) {
    visit("backend", options.backend);
    visit("pipeline", options.pipeline);
    visit("precision", options.precision);
    visit("simd", options.simd);
    visit("solver", options.solver);
    visit("penalty", options.penalty);
    visit("cone", options.cone);
    visit("complementarity", options.complementarity);
    visit("relinearize", options.relinearize);
    visit("recovery", options.recovery);
    visit("relative_tolerance", options.relative_tolerance);
    visit("integrator", options.integrator);
    visit("compliance", options.compliance);
    visit("step_rule", options.step_rule);
    visit("softness", options.softness);
    visit("overrelaxation", options.overrelaxation);
    visit("underrelaxation", options.underrelaxation);
    visit("linear_iterations", options.linear_iterations);
    visit("dt", options.timestep);
    visit("tolerance", options.tolerance);
    visit("keyframe", options.keyframe);
    visit("worlds", options.worlds);
    visit("iterations", options.iterations);
    visit("threads", options.threads);
    visit("device", options.device);
    visit("exact_residual", options.exact_residual);
    visit("vary", options.vary);
    visit("listed_contacts", options.listed_contacts);
    visit("asynchronous", options.asynchronous);
    visit("contact_capacity", options.contact_capacity);
}

/* Creates a batch, or loads one if `snapshot` holds a path. */
void open_batch(Batch *self, const Model &model, const nb::dict &given, Address stream,
                const std::optional<nb::bytes> &snapshot) {
    stx_batch_options options = stx_batch_defaults();
    each_option(options, [&](const char *name, auto &member) { take(given, name, member); });
    options.stream = pointer(stream);
    const char *path = snapshot ? snapshot->c_str() : nullptr;
    stx_batch *opened = nullptr;
    checked([&](stx_error *error) {
        if (!path)
            return stx_batch_create(model.handle.get(), &options, &opened, error);
        std::scoped_lock lock(hdf5_mutex);
        return stx_batch_load(model.handle.get(), path, &options, &opened, error);
    });
    (new (self) Batch)->handle.reset(opened);
}

void check_snapshot(const Model &model, const nb::bytes &snapshot) {
    const char *path = snapshot.c_str();
    checked([&](stx_error *error) {
        std::scoped_lock lock(hdf5_mutex);
        return stx_snapshot_check(model.handle.get(), path, error);
    });
}

template <typename T> nb::object to_python(T value) {
    if constexpr (std::is_same_v<T, const char *>)
        return text(value);
    else
        return nb::cast(value);
}

nb::dict chosen_options(Batch &self) {
    stx_batch_options options = stx_batch_defaults();
    self.call(stx_batch_chosen_options, &options);
    nb::dict chosen;
    each_option(options, [&](const char *name, auto member) { chosen[name] = to_python(member); });
    return chosen;
}

nb::tuple backend_reason(Batch &self) {
    int gpu_is_unusable = 0;
    nb::object reason = text(stx_batch_backend_reason(self.handle.get(), &gpu_is_unusable));
    return nb::make_tuple(reason, gpu_is_unusable != 0);
}

/* Returns a view with its address, shape and type, which a view on a device does not expose. */
nb::tuple array(nb::pointer_and_handle<Batch> self, const char *name) {
    stx_array found;
    self.p->call(stx_batch_array, name, &found);
    std::vector<int64_t> shape(found.shape, found.shape + found.rank);
    return nb::make_tuple(view(found, self.h), reinterpret_cast<Address>(found.data), shape,
                          int{found.type});
}

const uint8_t *mask(Address address) {
    return pointer<uint8_t>(address);
}

void reset(Batch &self, Address chosen, int64_t keyframe, Address qpos, Address qvel, Place place) {
    stx_start start = stx_start_defaults();
    start.keyframe = keyframe;
    start.qpos = pointer(qpos);
    start.qvel = pointer(qvel);
    std::tie(start.type, start.device) = place;
    self.call(stx_batch_reset_to, mask(chosen), &start);
}

/* `arrays` holds the addresses of the origins, directions and excluded bodies, and of the results.
 */
void raycast(Batch &self, Address chosen, int64_t count, const std::vector<Address> &arrays,
             Place place, int64_t groups, int64_t excluded_body) {
    stx_rays rays = stx_rays_defaults();
    rays.count = count;
    rays.origins = pointer(arrays.at(0));
    rays.directions = pointer(arrays.at(1));
    rays.excluded_bodies = pointer<int32_t>(arrays.at(2));
    rays.distances = pointer(arrays.at(3));
    rays.geoms = pointer<int32_t>(arrays.at(4));
    rays.normals = pointer(arrays.at(5));
    std::tie(rays.type, rays.device) = place;
    rays.groups = groups;
    rays.excluded_body = excluded_body;
    self.call(stx_batch_raycast, mask(chosen), &rays);
}

void jacobian(Batch &self, Address chosen, int64_t kind, int64_t index, Address points,
              Address values, Place place) {
    stx_jacobian query = stx_jacobian_defaults();
    query.kind = kind;
    query.index = index;
    query.points = pointer(points);
    query.values = pointer(values);
    std::tie(query.type, query.device) = place;
    self.call(stx_batch_jacobian, mask(chosen), &query);
}

void inverse_contact(Batch &self, Address chosen, Address next_qvel, Place place) {
    stx_inverse_contact query = stx_inverse_contact_defaults();
    query.next_qvel = pointer(next_qvel);
    std::tie(query.type, query.device) = place;
    self.call(stx_batch_inverse_contact, mask(chosen), &query);
}

/* `arrays` holds the addresses of the targets and of the five results. */
void constrained_dynamics(Batch &self, Address chosen,
                          const std::vector<std::tuple<int64_t, int64_t, int64_t>> &held,
                          const std::vector<Address> &arrays, Place place, const nb::dict &given) {
    std::vector<stx_held_frame> frames;
    frames.reserve(held.size());
    for (const auto &[kind, index, rows] : held)
        frames.push_back({kind, index, rows});
    stx_constrained_dynamics query = stx_constrained_dynamics_defaults();
    query.frames = frames.data();
    query.frame_count = static_cast<int64_t>(frames.size());
    query.targets = pointer(arrays.at(0));
    query.qacc = pointer(arrays.at(1));
    query.forces = pointer(arrays.at(2));
    query.inertia = pointer(arrays.at(3));
    query.inverse_inertia = pointer(arrays.at(4));
    query.residual = pointer(arrays.at(5));
    std::tie(query.type, query.device) = place;
    take(given, "damping", query.damping);
    take(given, "iterations", query.iterations);
    self.call(stx_batch_constrained_dynamics, mask(chosen), &query);
}

void derivatives(Batch &self, Address chosen, Address by_state, Address by_ctrl,
                 const nb::dict &given) {
    stx_derivatives query = stx_derivatives_defaults();
    query.by_state = pointer<double>(by_state);
    query.by_ctrl = pointer<double>(by_ctrl);
    take(given, "epsilon", query.epsilon);
    take(given, "steps", query.steps);
    take(given, "iterations", query.iterations);
    self.call(stx_batch_derivatives, mask(chosen), &query);
}

nb::dict problem(Batch &self, int64_t world) {
    stx_problem *found = nullptr;
    self.call(stx_batch_problem, world, &found);
    return unpack_problem(found);
}

using Tracks = std::vector<std::tuple<std::string, Address, size_t>>;

std::vector<stx_track> to_c(const Tracks &tracks) {
    std::vector<stx_track> converted;
    converted.reserve(tracks.size());
    for (const auto &[name, address, bytes] : tracks)
        converted.push_back({name.c_str(), pointer(address), bytes});
    return converted;
}

void rollout(Batch &self, const Tracks &inputs, const Tracks &outputs, int64_t frames, int64_t hold,
             int64_t first, int64_t end, const Tape *tape) {
    std::vector<stx_track> in = to_c(inputs), out = to_c(outputs);
    stx_rollout plan = stx_rollout_defaults();
    plan.frames = frames;
    plan.hold = hold;
    plan.inputs = in.data();
    plan.input_count = static_cast<int64_t>(in.size());
    plan.outputs = out.data();
    plan.output_count = static_cast<int64_t>(out.size());
    plan.first = first;
    plan.end = end;
    plan.tape = tape ? tape->handle.get() : nullptr;
    self.call(stx_batch_rollout, &plan);
}

void save(Batch &self, const nb::bytes &path) {
    self.call(
        [](stx_batch *batch, const char *name, stx_error *error) {
            std::scoped_lock lock(hdf5_mutex);
            return stx_batch_save(batch, name, error);
        },
        path.c_str());
}

nb::tuple statistics(Batch &self) {
    stx_statistics s = stx_statistics_defaults();
    self.call(stx_batch_statistics, &s);
    return nb::make_tuple(s.world_steps, s.unconverged_steps, s.failed_worlds, s.bytes,
                          s.iterations_mean, s.residual_mean, s.residual_max);
}

} // namespace

void bind_batch(nb::module_ &module) {
    module.def("check_snapshot", check_snapshot);
    nb::class_<Batch>(module, "Batch")
        .def("__init__", open_batch, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
        .def("options", chosen_options)
        .def("array", array)
        .def("reset", reset)
        .def("raycast", raycast)
        .def("jacobian", jacobian)
        .def("inverse_contact", inverse_contact)
        .def("constrained_dynamics", constrained_dynamics)
        .def("derivatives", derivatives)
        .def("problem", problem)
        .def("rollout", rollout, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none())
        .def("save", save)
        .def("statistics", statistics)
        .def("device_name",
             [](Batch &self) { return text(stx_batch_device_name(self.handle.get())); })
        .def("backend_reason", backend_reason)
        .def("wait_for_stream",
             [](Batch &self, Address stream) {
                 self.call(stx_batch_wait_for_stream, pointer(stream));
             })
        .def("state_size", [](Batch &self) { return stx_batch_state_size(self.handle.get()); })
        .def("step", [](Batch &self, int steps) { self.call(stx_batch_step, steps); })
        .def("vary", [](Batch &self, const char *names) { self.call(stx_batch_vary, names); })
        .def("synchronize", [](Batch &self) { self.call(stx_batch_synchronize); })
        .def("forward",
             [](Batch &self, Address chosen) { self.call(stx_batch_forward, mask(chosen)); })
        .def("update_parameters",
             [](Batch &self, Address chosen) {
                 self.call(stx_batch_update_parameters, mask(chosen));
             })
        .def("read",
             [](Batch &self, const char *name, int type, Address values, size_t count) {
                 self.call(stx_batch_read, name, static_cast<stx_type>(type), pointer(values),
                           count);
             })
        .def("write",
             [](Batch &self, const char *name, int type, Address values, size_t count) {
                 self.call(stx_batch_write, name, static_cast<stx_type>(type), pointer(values),
                           count);
             })
        .def("get_state",
             [](Batch &self, Address states, size_t width) {
                 self.call(stx_batch_get_state, pointer<double>(states), width);
             })
        .def("set_state",
             [](Batch &self, Address chosen, Address states, size_t rows, size_t width) {
                 self.call(stx_batch_set_state, mask(chosen), pointer<double>(states), rows, width);
             });
}
