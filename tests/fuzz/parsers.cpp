// libFuzzer's entry for every parser in cuguard. CUGUARD_FUZZ names the one to run. Bad input may
// throw Error; anything else that happens is a bug.

#include <cstdlib>
#include <functional>

#include "device_code/layouts.hpp"
#include "device_code/ptx/unit.hpp"
#include "device_code/twin/footprint.hpp"
#include "elf/elf_file.hpp"
#include "emulated_kernel.hpp"
#include "options/options.hpp"
#include "report/builder.hpp"
#include "report/renderers.hpp"
#include "report/suppressor.hpp"
#include "report/text_report.hpp"
#include "text/error.hpp"
#include "text/names.hpp"
#include "text/printable.hpp"
#include "text/signature.hpp"

namespace cuguard {
namespace {

void fuzz_ledger(std::string_view bytes) {
  ledger::Ledger ledger = ledger::parse(bytes, "");
  // The input must not choose files for the fuzzer to open.
  for (ledger::Module& module : ledger.modules) module.path = 0;
  for (ledger::StackFrames& stack : ledger.stacks) {
    for (ledger::NamedFrame& frame : stack.named) frame.file = 0;
  }
  report::StackStore store;
  report::Builder builder(store, {true});
  builder.add(ledger);
  const report::Report report = std::move(builder).finish();
  render_text(report, {});
  render_html(report);
}

void fuzz_suppressions(std::string_view text) {
  const report::Frame frame{"main", "main.cu", 1, "app", 0, "run();"};
  const report::Stack stack{{&frame}, {&frame}};
  report::Report report;
  report.findings.emplace_back().stack = &stack;
  report::Suppressor(report::parse_suppressions(text, "file")).apply(report);
}

void fuzz_signature(std::string_view text) {
  const Signature signature = parse_signature(text);
  printable(short_name(signature.name));
  for (const std::string& parameter : signature.parameters) is_data_pointer(parameter);
}

void fuzz_fat_binary(std::string_view bytes) {
  device_code::read_layouts(bytes);
  find_static_runtime(ElfView(bytes));
  build_id_in(bytes);
}

// Whatever a kernel does, it must not harm the process.
void fuzz_emulator(std::string_view text) {
  const ptx::Unit unit{std::string(text)};
  emulate::EmulatedKernels kernels({std::string(text)});
  const auto memory = kernels.make<char>(4096);
  for (const auto& [name, entry] : unit.functions()) {
    if (!entry.is_kernel || !entry.is_defined) continue;
    kernels.launch(std::string(name), {{2, 1, 1}, {40, 1, 1}, 256, "", 2000}, memory, memory, 16);
  }
}

void fuzz_ptx(std::string_view text) {
  const ptx::Unit unit{std::string(text)};
  const ptx::Unit* units = &unit;
  const bool checks_all = text.size() % 2 == 0;
  for (const auto& [name, entry] : unit.functions()) {
    if (!entry.is_kernel) continue;
    twin::footprint_of({&units, 1}, name);
    const twin::Twin twin = twin::make_twin({&units, 1}, name, {checks_all, checks_all});
    proof::Premises premises{Geometry{{3, 2}, {48}}, {}};
    for (const proof::Input& input : twin.prospect.slice.inputs) {
      const bool is_array = input.origin != twin::kNone;
      premises.arguments.push_back(is_array
                                       ? proof::Argument{proof::Argument::kAddress, 0, 32, 64, 4096}
                                       : proof::Argument{proof::Argument::kNumber, text.size()});
    }
    prove(twin.prospect.slice, premises);
  }
}

const std::map<std::string, std::function<void(std::string_view)>> kParsers{
    {"ledger", fuzz_ledger},
    {"suppressions", fuzz_suppressions},
    {"options", [](std::string_view text) { process_options_text(parse_options(text)); }},
    {"signatures", fuzz_signature},
    {"fat_binaries", fuzz_fat_binary},
    {"ptx", fuzz_ptx},
    {"emulator", fuzz_emulator},
};

}  // namespace
}  // namespace cuguard

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* name = std::getenv("CUGUARD_FUZZ");
  static const auto& parser = cuguard::kParsers.at(name != nullptr ? name : "");
  try {
    parser({data, size});
  } catch (const cuguard::Error&) {
    return 0;
  }
  return 0;
}
