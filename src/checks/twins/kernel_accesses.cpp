#include "checks/twins/kernel_accesses.hpp"

#include "checks/twins/twins.hpp"
#include "model/objects.hpp"

namespace cuguard::checks {
namespace {

enum class Course { unchecked, proved, with_twin };

// For a flight that has the bounds of its parameters. Gives it a twin if it needs one.
Course choose_course(Stock& stock, const std::shared_ptr<Stock::Entry>& entry, Flight& flight,
                     bool may_prove) {
  const TwinKind kind =
      may_prove ? entry->proofs->twin_for(flight) : entry->proofs->twin_for_any_launch();
  if (kind == TwinKind::none) return Course::proved;
  std::shared_ptr<const Twin> twin = stock.twin_of(kind, entry);
  if (!twin) return Course::unchecked;
  board(flight, std::move(twin));
  return Course::with_twin;
}

// Gives the kernel nodes their twins, through the function of the driver's that `apply` calls.
template <class Apply>
void put_twins_in(Call& call, std::uint64_t executable, std::span<const GraphNode> nodes,
                  std::optional<std::uint64_t> changed_node, Apply apply) {
  State& state = call.state();
  Twins& twins = *state.twins;
  const auto entry_for = [&](const GraphNode& node) -> std::shared_ptr<Stock::Entry> {
    const track::Kernel* kernel = state.kernels.find(node.kernel);
    if (kernel == nullptr || kernel->is_vendors) return nullptr;
    return twins.stock.entry_for(state.context_of(node), node.kernel, *kernel);
  };
  const std::shared_ptr<Replay> replay = twins.flights.forget_nodes(executable, changed_node);
  if (std::none_of(nodes.begin(), nodes.end(), entry_for)) return;

  std::vector<const track::Kernel*> checked;
  bool has_room = true;
  const bool is_taken = apply([&](const GraphNode& node, Substitute& substitute) {
    const std::shared_ptr<Stock::Entry> entry = entry_for(node);
    if (!entry) return;
    const Capture capture =
        twins.flights.capture_of(*entry->kernel, node).value_or(Capture{call.call_site()});
    Flight flight{.twin = entry, .call = capture.call, .geometry = node.geometry, .replay = replay};
    if (!twins.bounds.fill_in(flight, node.arguments, capture.tensors)) return;
    const Course course = choose_course(
        twins.stock, entry, flight, state.settings.proves_launches && !node.may_change_on_device);
    if (course != Course::unchecked) checked.push_back(entry->kernel);
    if (course != Course::with_twin) return;
    has_room &= twins.flights.add_node(executable, changed_node.value_or(node.handle), flight);
    if (flight.id != 0) prepare(substitute, flight);
  });
  for (const track::Kernel* kernel : checked) {
    state.host.note_kernel(kernel->symbol,
                           is_taken && has_room ? Omission::none : Omission::fixed_graph, "");
  }
}

}  // namespace

void KernelAccesses::on(Call& call, const events::ConfiguredKernel& /*change*/) {
  if (const auto& twins = call.state().twins) twins->stock.note_new_attributes();
}

void KernelAccesses::on(Call& call, const events::UnloadingCode& unload) {
  if (const auto& twins = call.state().twins) twins->stock.drop_code(unload.code);
}

void KernelAccesses::before(Call& call, events::Launch& launch) {
  State& state = call.state();
  Twins* twins = state.twins.get();
  if (twins == nullptr) return;
  twins->stock.let_loads_end();
  if (!call.is_judged()) return;
  const ContextId context = call.context_of(launch.stream);
  if (const std::optional<bool> is_checked = twins->stock.is_settled(context, launch.kernel)) {
    launch.is_checked_inside = *is_checked;
    return;
  }
  const track::Kernel* kernel = state.kernels.find(launch.kernel);
  if (kernel == nullptr) return;
  const std::shared_ptr<Stock::Entry> entry =
      twins->stock.entry_for(context, launch.kernel, *kernel);
  if (!entry) return;
  if (state.is_capturing(launch.stream)) {
    launch.is_checked_inside = true;
    twins->flights.note_capture(
        *kernel, launch.arguments, launch.geometry,
        {call.call_site(), twins->bounds.tensors_in(*kernel, launch.arguments)});
    return;
  }
  // A launch that the original would refuse must still fail.
  if (launch.geometry.block.volume() > entry->original.most_threads) return;
  Flight flight{
      .twin = entry, .geometry = launch.geometry, .stream = track::unique_id(launch.stream)};
  if (!twins->bounds.fill_in(flight, launch.arguments)) return;
  const Course course = choose_course(twins->stock, entry, flight, state.settings.proves_launches);
  if (course == Course::unchecked) return;
  if (course == Course::with_twin) {
    flight.call = call.call_site();
    twins->inspector.note_launch(*flight.twin->post);
    twins->flights.add(flight);
    prepare(launch.substitute, flight);
  }
  launch.is_checked_inside = true;
  if (!entry->is_counted.load(std::memory_order_relaxed) && !entry->is_counted.exchange(true)) {
    state.host.note_kernel(kernel->symbol, Omission::none, "");
  }
}

bool KernelAccesses::retry(Call& /*call*/, events::Launch& launch) {
  return std::exchange(launch.substitute.kernel, 0) != 0;
}

void KernelAccesses::after(Call& call, const events::Launch& launch) {
  if (launch.substitute.kernel != 0 || launch.substitute.words.empty() || !call.has_succeeded()) {
    return;
  }
  if (const track::Kernel* kernel = call.state().kernels.find(launch.kernel)) {
    call.state().host.note_kernel(kernel->symbol, Omission::does_not_fit, "");
  }
}

void KernelAccesses::on(Call& call, const events::Instantiate& made) {
  if (!call.state().twins || !call.is_judged()) return;
  driver::Driver& driver = call.state().driver;
  put_twins_in(call, made.executable, call.state().nodes_of(made), std::nullopt,
               [&](const driver::Replacer& replace) {
                 return driver.code().replace_kernels(made.executable, made.graph, replace);
               });
}

void KernelAccesses::on(Call& call, const events::ChangeNode& change) {
  if (!call.state().twins || !call.is_judged()) return;
  driver::Code& code = call.state().driver.code();
  put_twins_in(call, change.executable, change.work, change.node,
               [&](const driver::Replacer& replace) {
                 if (change.child != 0) {
                   return code.replace_kernels_of_child(change.executable, change.node,
                                                        change.child, replace);
                 }
                 GraphNode node = change.work.front();
                 node.handle = change.node;
                 return code.replace_kernel(change.executable, node, replace);
               });
}

void KernelAccesses::before(Call& call, const events::LaunchGraph& launch) {
  Twins* twins = call.state().twins.get();
  if (twins == nullptr) return;
  twins->stock.let_loads_end();
  const std::shared_ptr<Replay> replay = twins->flights.replay_of(launch.executable);
  if (!replay) return;
  replay->stack = call.stack();
  replay->moment = call.state().tracker->sites.moment();
  twins->inspector.for_each_post([&](Post& post) { twins->inspector.note_launch(post); });
}

void KernelAccesses::before(Call& call, const events::Destroy& destroy) {
  if (call.state().twins && destroy.handle.resource == &resources::k_CUgraphExec) {
    call.state().twins->flights.forget_graph(destroy.handle.value);
  }
}

void KernelAccesses::on(Call& call, const events::Failure& failure) {
  Twins* twins = call.state().twins.get();
  // A program may ask a million times whether a kernel has ended.
  if (twins == nullptr || is_an_answer(call.callee(), failure.status)) return;
  twins->inspector.for_each_post([](Post& post) { post.expect_news(); });
  judge(call);
}

void KernelAccesses::after(Call& call, const events::Release& release) {
  if (!call.state().twins) return;
  if (release.stream == 0) judge(call);
  if (call.subject) call.state().twins->inspector.note_release(*call.subject, call.stack());
}

void KernelAccesses::on(Call& call, const events::ContextEnding& ending) {
  wait_and_judge(call, ending.context);
}

void KernelAccesses::on(Call& call, const events::ContextEnded& ended) {
  Twins* twins = call.state().twins.get();
  if (twins == nullptr) return;
  twins->stock.drop_context(ended.context);
  twins->inspector.end_context(ended.context, call.stack());
}

void KernelAccesses::judge(Call& call) {
  if (const auto& twins = call.state().twins) twins->inspector.judge();
}

void KernelAccesses::wait_and_judge(Call& call, std::optional<ContextId> only) {
  State& state = call.state();
  if (!state.twins) return;
  state.twins->inspector.for_each_post([&](Post& post) {
    const ContextId context = post.context;
    if (only.value_or(context) != context || !post.is_in_use.exchange(false)) return;
    if (const OwnWork work(state, context); work && !state.driver.becomes_idle()) {
      post.expect_news();
    }
  });
  judge(call);
}

}  // namespace cuguard::checks
