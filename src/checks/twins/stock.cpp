#include "checks/twins/stock.hpp"

#include "checks/twins/registers.hpp"
#include "model/status.hpp"
#include "os/cancellation.hpp"

namespace cuguard::checks {
namespace {

using Stage = Stock::Entry::Stage;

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

void Stock::note(const Entry& entry, Omission omission, std::string_view detail) {
  // In a dead context, nothing runs any more.
  if (state_.driver.fault() != status::success) return;
  state_.host.note_kernel(entry.kernel->symbol, omission, detail);
}

void Stock::refuse(Entry& entry, Omission omission, std::string_view detail) {
  note(entry, omission, detail);
  entry.kernel->idle_parameters = 0;
  entry.stage = Stage::refused;
}

std::optional<twin::Twin> Stock::write(Entry& entry, TwinKind kind) {
  const auto [code, source] = state_.sources->find(entry.original.code);
  entry.code = code;
  try {
    if (!source) throw twin::Refusal(Omission::no_ptx, "");
    twin::Twin made = twin::make_twin(
        source->units_for(entry.original), entry.kernel->symbol,
        {state_.settings.kernels == KernelChecks::all, state_.settings.checks_contents,
         most_registers_like(entry.original.registers),
         entry.proofs ? entry.proofs->doubtful_for(kind) : std::nullopt});
    require_parameters(made.plan.origins, *entry.kernel);
    return made;
  } catch (const twin::Refusal& refusal) {
    refuse(entry, refusal.omission, refusal.what());
  } catch (const Error& error) {
    refuse(entry, Omission::unreadable, error.what());
  }
  return std::nullopt;
}

void Stock::read(Entry& entry, std::uint64_t handle, const track::Kernel& kernel) {
  if (state_.driver.lacks(DriverNeed::kernel_accesses)) {
    entry.stage = Stage::refused;
    return;
  }
  const std::optional<driver::KernelTraits> traits = state_.driver.code().traits_of(handle);
  if (!traits) return;
  entry.kernel = &kernel;
  entry.original = *traits;
  std::optional<twin::Twin> made = write(entry, TwinKind::whole);
  if (!made) return;
  kernel.idle_parameters = idle_parameters_in(made->plan);
  entry.plan.origins = std::move(made->plan.origins);
  entry.proofs.emplace(std::move(made->prospect));
  entry.stage = Stage::read;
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
void Stock::relieve(Variant& variant, const std::string& ptx, unsigned registers) {
  driver::Code& code = state_.driver.code();
  const driver::LoadedKernel loaded = code.load(
      twin::with_most_registers(ptx, most_registers_like(variant.original.registers), registers),
      variant.kernel->symbol);
  if (loaded.function == 0) return;
  if (!code.traits_of(loaded.function)) return code.unload(loaded.module);
  code.unload(std::exchange(variant.module, loaded.module));
  variant.function = loaded.function;
}

void Stock::load(Entry& entry, TwinKind kind, Variant& variant) {
  driver::Code& code = state_.driver.code();
  if (!becomes_idle(entry.context)) return note(entry, Omission::gpu_busy, "");
  std::optional<twin::Twin> made = write(entry, kind);
  if (!made) return;
  variant.kernel = entry.kernel;
  variant.original = entry.original;
  variant.plan = std::move(made->plan);
  for (const twin::Origin& origin : variant.plan.origins) {
    variant.variables.push_back(variable_of(origin, entry.original, code));
    if (origin.kind == twin::Origin::kVariable && variant.variables.back().address == 0) {
      return refuse(entry, Omission::hidden_variable, origin.symbol);
    }
  }
  variant.post = inspector_.post_of(entry.context);
  if (variant.post == nullptr) {
    return refuse(entry, Omission::not_compiled, "no memory can be pinned");
  }
  const driver::LoadedKernel loaded = code.load(made->ptx, entry.kernel->symbol);
  if (loaded.function == 0) return refuse(entry, Omission::not_compiled, loaded.failure);
  variant.module = loaded.module;
  // Asking loads it now, and not at a launch when the context may be busy.
  const auto traits = code.traits_of(loaded.function);
  if (!traits || traits->registers > most_registers_like(entry.original.registers)) {
    return refuse(entry, Omission::does_not_fit, "");
  }
  variant.function = loaded.function;
  const std::optional<unsigned> more = more_registers_for(*traits, entry.original);
  if (more && !variant.plan.may_wait) relieve(variant, made->ptx, *more);
}

std::shared_ptr<Stock::Entry> Stock::entry_for(ContextId context, std::uint64_t handle,
                                               const track::Kernel& kernel) {
  std::shared_ptr<Entry> entry;
  {
    const auto entries = entries_.lock();
    std::shared_ptr<Entry>& known = (*entries)[{context, handle}];
    if (!known) {
      known = std::make_shared<Entry>();
      known->context = context;
    }
    const bool is_refused = known->stage == Stage::refused;
    if (is_refused ||
        (known->is_counted && known->proofs->twin_for_any_launch() == TwinKind::none)) {
      settled_for(handle) = {handle, context, generation_.now(), !is_refused};
    }
    if (is_refused) return nullptr;
    entry = known;
  }
  if (entry->stage == Stage::unknown) {
    const NoCancellation no_cancellation;
    const std::lock_guard lock(making_);
    const driver::ContextScope scope(state_.driver, context);
    if (entry->stage == Stage::unknown) read(*entry, handle, kernel);
  }
  return entry->stage == Stage::read ? std::move(entry) : nullptr;
}

std::shared_ptr<const Twin> Stock::twin_of(TwinKind kind, const std::shared_ptr<Entry>& entry) {
  Variant& variant = kind == TwinKind::lean ? entry->lean : entry->whole;
  if (variant.attributes == attributes_) return {entry, &variant};

  const NoCancellation no_cancellation;
  const std::lock_guard lock(making_);
  const driver::ContextScope scope(state_.driver, entry->context);
  if (variant.function == 0 && entry->stage == Stage::read) {
    is_loading_ = true;
    load(*entry, kind, variant);
    is_loading_ = false;
  }
  if (variant.function == 0) return nullptr;
  const std::uint64_t count = attributes_;
  state_.driver.code().copy_attributes(variant.original.function, variant.function);
  variant.attributes = count;
  return {entry, &variant};
}

void Stock::drop_code(std::uint64_t code) {
  const std::lock_guard lock(making_);
  std::vector<std::shared_ptr<Entry>> dropped;
  erase_if(*entries_.lock(), [&](const auto& each) {
    return each.second->code == code && dropped.emplace_back(each.second);
  });
  generation_.advance();
  for (const std::shared_ptr<Entry>& entry : dropped) {
    const driver::ContextScope scope(state_.driver, entry->context);
    for (const std::uint64_t module : {entry->lean.module, entry->whole.module}) {
      if (module != 0 && scope.is_entered()) state_.driver.code().unload(module);
    }
  }
}

void Stock::drop_context(ContextId context) {
  erase_if(*entries_.lock(), [&](const auto& each) { return each.first.first == context; });
  generation_.advance();
}

}  // namespace cuguard::checks
