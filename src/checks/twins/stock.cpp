#include "checks/twins/stock.hpp"

#include "checks/twins/registers.hpp"
#include "model/status.hpp"
#include "os/cancellation.hpp"

namespace cuguard::checks {
namespace {

std::uint64_t idle_parameters_in(const twin::Plan& plan) {
  std::uint64_t idle = UINT64_MAX;
  for (const twin::Site& site : plan.sites) {
    if (site.origin == twin::kNone) continue;
    const twin::Origin& origin = plan.origins[site.origin];
    if (origin.kind == twin::Origin::kParameter && origin.parameter < 64) {
      idle &= ~(std::uint64_t{1} << origin.parameter);
    }
  }
  return idle;
}

}  // namespace

std::shared_ptr<Stock::Entry> Stock::entry_for(ContextId context, std::uint64_t handle) {
  const auto entries = entries_.lock();
  std::shared_ptr<Entry>& entry = (*entries)[{context, handle}];
  if (!entry) {
    entry = std::make_shared<Entry>();
    entry->context = context;
  }
  return entry;
}

void Stock::note(const Entry& entry, Omission omission, std::string_view detail) {
  // In a dead context, nothing runs any more.
  if (state_.driver.fault() != status::success) return;
  state_.host.note_kernel(entry.kernel->symbol, omission, detail);
}

void Stock::refuse(Entry& entry, Omission omission, std::string_view detail) {
  note(entry, omission, detail);
  entry.ptx = {};
  entry.kernel->idle_parameters = 0;
  entry.stage = Stage::refused;
}

void Stock::write(Entry& entry, std::uint64_t handle, const track::Kernel& kernel) {
  if (state_.driver.lacks(DriverNeed::kernel_accesses)) {
    entry.stage = Stage::refused;
    return;
  }
  const std::optional<driver::KernelTraits> traits = state_.driver.code().traits_of(handle);
  if (!traits) return;
  entry.kernel = &kernel;
  entry.original = *traits;
  const auto [code, source] = state_.sources->find(traits->code);
  entry.code = code;
  if (!source) return refuse(entry, Omission::no_ptx, "");
  try {
    twin::Twin made =
        twin::make_twin(source->units_for(*traits), kernel.symbol,
                        {state_.settings.kernels == KernelChecks::all,
                         state_.settings.checks_contents, most_registers_like(traits->registers)});
    require_parameters(made.plan.origins, kernel);
    entry.plan = std::move(made.plan);
    entry.ptx = std::move(made.ptx);
    kernel.idle_parameters = idle_parameters_in(entry.plan);
    entry.stage = Stage::written;
  } catch (const twin::Refusal& refusal) {
    refuse(entry, refusal.omission, refusal.what());
  } catch (const Error& error) {
    refuse(entry, Omission::unreadable, error.what());
  }
}

// The running kernels may be waiting for the one that is to be launched.
bool Stock::becomes_idle(ContextId context) {
  const OwnWork work(state_, context);
  if (!work) return false;
  const std::chrono::milliseconds patience(is_stuck_ ? 1 : 1000);
  is_stuck_ = !state_.driver.becomes_idle_within(patience);
  return !is_stuck_;
}

// Replaces the loaded twin by one that may have this many registers.
void Stock::relieve(Entry& entry, unsigned registers) {
  driver::Code& code = state_.driver.code();
  const driver::LoadedKernel loaded =
      code.load(twin::with_most_registers(entry.ptx, most_registers_like(entry.original.registers),
                                          registers),
                entry.kernel->symbol);
  if (loaded.function == 0) return;
  if (!code.traits_of(loaded.function)) return code.unload(loaded.module);
  code.unload(std::exchange(entry.module, loaded.module));
  entry.function = loaded.function;
}

void Stock::load(Entry& entry) {
  driver::Code& code = state_.driver.code();
  if (!becomes_idle(entry.context)) return note(entry, Omission::gpu_busy, "");
  for (const twin::Origin& origin : entry.plan.origins) {
    entry.variables.push_back(variable_of(origin, entry.original, code));
    if (origin.kind == twin::Origin::kVariable && entry.variables.back().address == 0) {
      return refuse(entry, Omission::hidden_variable, origin.symbol);
    }
  }
  entry.post = inspector_.post_of(entry.context);
  if (entry.post == nullptr) {
    return refuse(entry, Omission::not_compiled, "no memory can be pinned");
  }
  const driver::LoadedKernel loaded = code.load(entry.ptx, entry.kernel->symbol);
  if (loaded.function == 0) return refuse(entry, Omission::not_compiled, loaded.failure);
  entry.module = loaded.module;
  entry.function = loaded.function;
  // Asking loads it now, and not at a launch when the context may be busy.
  const auto traits = code.traits_of(entry.function);
  if (!traits || traits->registers > most_registers_like(entry.original.registers)) {
    return refuse(entry, Omission::does_not_fit, "");
  }
  const std::optional<unsigned> more = more_registers_for(*traits, entry.original);
  if (more && !entry.plan.may_wait) relieve(entry, *more);
  entry.ptx = {};
  entry.stage = Stage::loaded;
}

bool Stock::can_have_twin(ContextId context, std::uint64_t handle, const track::Kernel& kernel) {
  const std::shared_ptr<Entry> entry = entry_for(context, handle);
  if (entry->stage == Stage::unknown) {
    const std::lock_guard lock(making_);
    const driver::ContextScope scope(state_.driver, context);
    if (entry->stage == Stage::unknown) write(*entry, handle, kernel);
  }
  return entry->stage == Stage::written || entry->stage == Stage::loaded;
}

std::shared_ptr<const Twin> Stock::loaded(ContextId context, std::uint64_t handle,
                                          const track::Kernel& kernel) {
  std::shared_ptr<Entry> entry = entry_for(context, handle);
  if (entry->stage == Stage::refused) return nullptr;
  if (entry->stage == Stage::loaded && entry->attributes == attributes_) return entry;

  const NoCancellation no_cancellation;
  const std::lock_guard lock(making_);
  const driver::ContextScope scope(state_.driver, context);
  if (entry->stage == Stage::unknown) write(*entry, handle, kernel);
  if (entry->stage == Stage::written) {
    is_loading_ = true;
    load(*entry);
    is_loading_ = false;
  }
  if (entry->stage != Stage::loaded) return nullptr;
  const std::uint64_t count = attributes_;
  state_.driver.code().copy_attributes(entry->original.function, entry->function);
  entry->attributes = count;
  return entry;
}

void Stock::drop_code(std::uint64_t code) {
  const std::lock_guard lock(making_);
  std::vector<std::shared_ptr<Entry>> dropped;
  erase_if(*entries_.lock(), [&](const auto& each) {
    return each.second->code == code && dropped.emplace_back(each.second);
  });
  for (const std::shared_ptr<Entry>& entry : dropped) {
    const driver::ContextScope scope(state_.driver, entry->context);
    if (entry->module != 0 && scope.is_entered()) state_.driver.code().unload(entry->module);
  }
}

void Stock::drop_context(ContextId context) {
  erase_if(*entries_.lock(), [&](const auto& each) { return each.first.first == context; });
}

}  // namespace cuguard::checks
