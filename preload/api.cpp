// The library's side of include/cuguard/cuguard.h.

#include <cuguard/cuguard.h>
#include <fmt/format.h>

#include "ledger/reader.hpp"
#include "os/console.hpp"
#include "runtime/plain_report.hpp"
#include "runtime/reporter.hpp"
#include "runtime/session.hpp"
#include "text/strings.hpp"

namespace cuguard::preload {
namespace {

using checks::annotations;
using runtime::Session;

// Asking must not start a session: a process that makes no CUDA call has nothing to report.
track::Sites::Usage usage() {
  Session* session = Session::if_started();
  return session != nullptr ? session->tracker()->sites.usage() : track::Sites::Usage{};
}

// Kernels that are still running may yet have findings.
Session* session_after_kernels() {
  Session* session = Session::if_started();
  if (session != nullptr) session->tell("", nullptr, events::Checkpoint{});
  return session;
}

cuguard_checkpoint_t checkpoint() {
  Session* session = session_after_kernels();
  if (session == nullptr) return {0, 0, 1};
  const std::uint64_t serial = session->tracker()->sites.checkpoint();
  return {serial, usage().allocations, session->ledger.start_new_findings()};
}

template <class Counts>
cuguard_growth_t alive_since(cuguard_checkpoint_t start, Counts counts) {
  cuguard_growth_t growth{0, 0, usage().allocations - start.allocations};
  if (Session* session = Session::if_started()) {
    session->tracker()->sites.for_each_since(start.serial, [&](const track::Item& item) {
      if (!counts(item)) return;
      ++growth.resources;
      growth.bytes += item.size;
    });
  }
  return growth;
}

cuguard_growth_t growth_since(cuguard_checkpoint_t start) {
  return alive_since(start, [](const track::Item& item) { return !item.is_tensor(); });
}

[[gnu::noinline]] void claim_leaks_since(cuguard_checkpoint_t start) {
  Session* session = Session::if_started();
  if (session != nullptr) session->leaks.claim_since(start.serial, CUGUARD_RETURN_SLOT);
}

cuguard_growth_t tensors_since(cuguard_checkpoint_t start) {
  return alive_since(start,
                     [](const track::Item& item) { return item.site->part == PoolPart::tensor; });
}

void claim_tensors_since(cuguard_checkpoint_t start) {
  if (Session* session = Session::if_started()) session->leaks.claim_tensors_since(start.serial);
}

std::uint64_t bytes_in_use() {
  Session* session = Session::if_started();
  return session != nullptr ? session->tracker()->sites.bytes_in_use() : 0;
}

std::uint64_t exchange_peak_in_use(std::uint64_t bytes) {
  Session* session = Session::if_started();
  return session != nullptr ? session->tracker()->sites.exchange_peak_in_use(bytes) : 0;
}

void mark_shown_since(cuguard_checkpoint_t start) {
  Session* session = Session::if_started();
  if (session != nullptr) session->ledger.mark_shown_since(start.first_finding);
}

// Kind, file, line and text of each finding, each ended by a null character.
std::string explain(Session& session, FindingId first) {
  const std::string& path = session.ledger.path();
  if (auto answer = path.empty() ? std::nullopt : runtime::ask_explainer(path, first)) {
    return *std::move(answer);
  }
  const ledger::Ledger ledger = ledger::parse(session.ledger.contents(), path);
  const std::string_view end("\0", 1);
  std::string fields;
  for (std::size_t id = std::max<FindingId>(first, 1); id <= ledger.findings.size(); ++id) {
    const ledger::FindingRecord& finding = ledger.findings[id - 1];
    if (finding.severity != Severity::error || finding.is_expected || finding.count == 0) continue;
    fields += fmt::format("{}{}{}0{}{}{}", name_of(finding.kind), end, end, end,
                          runtime::plain_finding(ledger, finding), end);
  }
  return fields;
}

std::size_t errors_since(cuguard_checkpoint_t start, cuguard_finding_handler_t handler,
                         void* data) {
  Session* session = session_after_kernels();
  if (session == nullptr || !session->ledger.has_findings_since(start.first_finding)) return 0;
  const std::string answer = explain(*session, start.first_finding);
  const auto fields = split(answer, std::string_view("\0", 1));
  constexpr std::size_t kFields = 4;
  for (std::size_t i = 0; handler != nullptr && i + kFields <= fields.size(); i += kFields) {
    const auto line = static_cast<int>(parse_number(fields[i + 2]).value_or(0));
    const cuguard_finding_t finding{fields[i].data(), fields[i + 1].data(), line,
                                    fields[i + 3].data()};
    handler(&finding, data);
  }
  return fields.size() / kFields;
}

std::size_t expect_since(cuguard_checkpoint_t start, const char* kind_name) {
  const std::optional<Kind> kind = kind_named(kind_name != nullptr ? kind_name : "");
  if (!kind) {
    say(fmt::format("'{}' is no kind of finding", kind_name != nullptr ? kind_name : ""));
  }
  Session* session = session_after_kernels();
  return kind && session != nullptr
             ? session->ledger.expect_findings_since(start.first_finding, *kind)
             : 0;
}

std::uint64_t exchange_window_peak(std::uint64_t bytes) {
  Session* session = Session::if_started();
  if (session == nullptr) return 0;
  const auto tracker = session->tracker();
  track::Sites::Usage& now = tracker->sites.usage();
  return std::exchange(now.window_peak_bytes, std::max(bytes, now.live_bytes));
}

void name(const void* address, const char* label) {
  Session* session = Session::if_started();
  if (session == nullptr || label == nullptr) return;
  const auto tracker = session->tracker();
  track::Item* block = tracker->find(reinterpret_cast<std::uintptr_t>(address));
  if (block != nullptr && block->is_live()) tracker->sites.rename(*block, label);
}

[[gnu::noinline]] void pool_alloc(const void* address, std::size_t size) {
  if (address == nullptr || size == 0) return;
  Session::get().tell("cuguard_pool_alloc", CUGUARD_RETURN_SLOT,
                      events::PoolAllocate{reinterpret_cast<std::uintptr_t>(address), size});
}

[[gnu::noinline]] void pool_free(const void* address) {
  if (address == nullptr) return;
  Session::get().tell("cuguard_pool_free", CUGUARD_RETURN_SLOT,
                      events::PoolRelease{reinterpret_cast<std::uintptr_t>(address)});
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const cuguard_api_t cuguard_api_table{
    .size = sizeof(cuguard_api_t),
    .checkpoint = checkpoint,
    .growth_since = growth_since,
    .claim_leaks_since = claim_leaks_since,
    .errors_since = errors_since,
    .expect_since = expect_since,
    .current_bytes = [] { return usage().live_bytes; },
    .peak_bytes = [] { return usage().peak_bytes; },
    .exchange_window_peak = exchange_window_peak,
    .name = name,
    .ignore = [](int change) { annotations.ignoring = std::max(annotations.ignoring + change, 0); },
    .keep_until_exit =
        [](int change) {
          annotations.outliving_test = std::max(annotations.outliving_test + change, 0);
        },
    .fail_allocation =
        [](std::uint64_t n) { Session::get().tell("", nullptr, events::FailAllocation{n}); },
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
    .set_exemption = Session::set_exemption,
    .mark_shown_since = mark_shown_since,
    .tensors_since = tensors_since,
    .claim_tensors_since = claim_tensors_since,
    .bytes_in_use = bytes_in_use,
    .exchange_peak_in_use = exchange_peak_in_use,
};

}  // namespace cuguard::preload
