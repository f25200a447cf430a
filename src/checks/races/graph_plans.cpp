#include "checks/races/graph_plans.hpp"

#include "model/objects.hpp"

namespace cuguard::checks {

void GraphPlans::note(const NodeOfGraph& place, const Operation& operation,
                      std::span<const Touch> operands) {
  if (place.node == 0) return;
  const auto notes = notes_.lock();
  // The graph of a capture that fails is never heard of again.
  constexpr std::size_t kMostGraphs = 4096;
  if (notes->size() == kMostGraphs && !notes->contains(place.graph)) notes->clear();
  (*notes)[place.graph][place.node] = {operation, {operands.begin(), operands.end()}};
}

GraphStep GraphPlans::read(Call& call, const GraphNode& node, const Note* note,
                           std::span<const Range> own_blocks) {
  GraphStep step{node.handle, node.after};
  Touches touches(state_, own_blocks);
  const track::Kernel* kernel = state_.kernels.find(node.kernel);
  const LoadedFootprint* footprint = nullptr;
  if (note != nullptr && !note->operands.empty()) {
    touches.add(note->operands);
  } else if (kernel != nullptr && !kernel->is_vendors && !call.is_vendors()) {
    footprint = footprints_.find(state_.context_of(node), node.kernel);
    if (Given given; footprint != nullptr) {
      footprint->read(node.arguments, given);
      touches.add(*footprint, given);
    }
  } else if (node.transfer) {
    touches.add(*node.transfer, true);
  } else if (node.allocated.size != 0) {
    touches.add({Rows(node.allocated), Action::allocates});
  } else if (node.freed != 0) {
    touches.add({Rows({node.freed, 0}), Action::frees});
  }
  step.link = touches.link |= node.link;
  step.link.signals |= touches.writes_pinned || (node.kernel != 0 && kernel == nullptr);
  if (touches.all.empty() || !call.is_judged()) return step;

  step.touches.assign(touches.all.begin(), touches.all.end());
  step.operation = note != nullptr ? note->operation : Operation{.stack = call.stack()};
  if (footprint != nullptr) {
    step.operation.kernel = kernel;
    step.operation.work = Work::kernel;
  }
  return step;
}

void GraphPlans::instantiate(Call& call, const events::Instantiate& made) {
  const std::vector<GraphNode>& nodes = state_.nodes_of(made);
  Plan plan{.origin = state_.serial_of({&resources::k_CUgraph, made.graph})};
  for (const GraphNode& node : nodes) {
    if (node.allocated.size != 0) plan.own_blocks.push_back(node.allocated);
  }
  Notes notes;
  if (const auto all = notes_.lock(); all->contains(made.graph)) notes = all->at(made.graph);
  for (const GraphNode& node : nodes) {
    const auto note = notes.find(node.handle);
    plan.steps.push_back(
        read(call, node, note != notes.end() ? &note->second : nullptr, plan.own_blocks));
  }
  const auto plans = plans_.lock();
  Plan& known = (*plans)[made.executable];
  if (made.is_update) {
    plan.has_own_handles = plan.origin != 0 && plan.origin == known.origin;
    plan.origin = known.origin;
    plan.disabled = std::move(known.disabled);
  }
  known = std::move(plan);
}

void GraphPlans::change(Call& call, const events::ChangeNode& change) {
  if (change.work.empty()) return;
  const std::vector<Range> own_blocks = (*plans_.lock())[change.executable].own_blocks;
  std::vector<GraphStep> replacements;
  for (const GraphNode& node : change.work) {
    replacements.push_back(read(call, node, nullptr, own_blocks));
  }
  const auto plans = plans_.lock();
  Plan& plan = (*plans)[change.executable];
  plan.work.reset();
  const auto first = std::ranges::find(plan.steps, change.node, &GraphStep::handle);
  // A child graph's nodes lie between one for its start and one for its end.
  const std::ptrdiff_t margin = change.child != 0 ? 1 : 0;
  plan.is_stale |=
      !plan.has_own_handles || std::ranges::count(plan.steps, change.node, &GraphStep::handle) !=
                                   std::ssize(replacements) + 2 * margin;
  if (plan.is_stale) return;
  for (auto step = first + margin; GraphStep & replacement : replacements) {
    replacement.handle = step->handle;
    replacement.after = std::move(step->after);
    *step++ = std::move(replacement);
  }
}

void GraphPlans::enable(const events::EnableNode& change) {
  const auto plans = plans_.lock();
  Plan& plan = (*plans)[change.executable];
  plan.disabled.erase(change.node);
  if (!change.is_enabled) plan.disabled.insert(change.node);
  plan.work.reset();
}

void GraphPlans::forget(const Handle& handle) {
  if (handle.resource == &resources::k_CUgraph) notes_->erase(handle.value);
  if (handle.resource == &resources::k_CUgraphExec) plans_->erase(handle.value);
}

std::shared_ptr<const GraphWork> GraphPlans::work_of(std::uint64_t executable,
                                                     std::vector<Race>& races) {
  const auto plans = plans_.lock();
  Plan& plan = (*plans)[executable];
  if (plan.work) return plan.work;
  GraphWork work{{}, kWaitsAndSignals};
  if (plan.disabled.empty() && !plan.is_stale) {
    work = combine(plan.steps, state_.settings.streams, races);
  } else if (plan.has_own_handles && !plan.is_stale) {
    std::vector<GraphStep> steps = plan.steps;
    for (GraphStep& step : steps) {
      if (plan.disabled.contains(step.handle)) step = {step.handle, step.after};
    }
    work = combine(steps, state_.settings.streams, races);
  }
  return plan.work = std::make_shared<const GraphWork>(std::move(work));
}

}  // namespace cuguard::checks
