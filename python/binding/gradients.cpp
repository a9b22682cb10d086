#include <nanobind/stl/vector.h>

#include "binding.h"

namespace {

void open_tape(Tape *self, nb::pointer_and_handle<Batch> batch, int64_t frames, int64_t hold) {
    stx_tape *created = nullptr;
    batch.p->call(stx_tape_create, frames, hold, &created);
    (new (self) Tape{nb::borrow(batch.h)})->handle.reset(created);
}

void analytic_derivatives(Batch &batch, Address chosen, Address by_state, Address by_ctrl,
                          Place place, const nb::dict &given) {
    stx_analytic_derivatives query = stx_analytic_derivatives_defaults();
    query.by_state = pointer(by_state);
    query.by_ctrl = pointer(by_ctrl);
    std::tie(query.type, query.device) = place;
    take(given, "steps", query.steps);
    take(given, "smoothing", query.smoothing);
    batch.call(stx_batch_analytic_derivatives, pointer<const uint8_t>(chosen), &query);
}

/* `arrays` holds the addresses of the loss's three derivatives, and of the three results. */
void backward(Batch &batch, const Tape &tape, const std::vector<Address> &arrays, Place place,
              const nb::dict &given) {
    stx_backward query = stx_backward_defaults();
    query.qpos = pointer(arrays.at(0));
    query.qvel = pointer(arrays.at(1));
    query.act = pointer(arrays.at(2));
    query.by_state = pointer(arrays.at(3));
    query.by_ctrl = pointer(arrays.at(4));
    query.by_params = pointer(arrays.at(5));
    std::tie(query.type, query.device) = place;
    take(given, "smoothing", query.smoothing);
    take(given, "first", query.first);
    take(given, "end", query.end);
    batch.call(stx_batch_backward, tape.handle.get(), &query);
}

} // namespace

void bind_gradients(nb::module_ &module) {
    nb::class_<Tape>(module, "Tape")
        .def("__init__", open_tape)
        .def("interval", [](const Tape &self) { return stx_tape_interval(self.handle.get()); });
    module.def("analytic_derivatives", analytic_derivatives);
    module.def("backward", backward);
    module.def("parameter_has_derivative",
               [](const char *name) { return stx_parameter_has_derivative(name) != 0; });
}
