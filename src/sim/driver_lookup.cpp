// The simulated driver: looking its functions up.

#include <dlfcn.h>

#include "sim/state.hpp"

namespace {

struct Export {
  std::string_view name;
  const char* symbol;
  int since;
};

std::vector<Export> driver_exports() {
  struct Line {
    std::string_view api;
    std::string_view twin_of;
    Export row;
  };
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): the table knows its own length.
  static constexpr Line kLines[] = {
#define CUGUARD_FUNCTION(api, symbol, name, twin_of, since, ...) \
  {#api, #twin_of, {#name, #symbol, since}},
#include "api/functions.inc"
#undef CUGUARD_FUNCTION
  };
  std::vector<Export> exports;
  for (const Line& line : kLines) {
    if (line.api == "driver" && line.twin_of == "-") exports.push_back(line.row);
  }
  return exports;
}

void* own_function(const char* symbol) {
  static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = dlsym(self, symbol);
  dlerror();
  return function;
}

}  // namespace

// The newest of that name that `version` had.
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* result) {
  static const auto* const kExports = new std::vector(driver_exports());
  const Export* best = nullptr;
  for (const Export& row : *kExports) {
    if (row.name == name && row.since <= version && (best == nullptr || row.since > best->since)) {
      best = &row;
    }
  }
  *function = best != nullptr ? own_function(best->symbol) : nullptr;
  cuguard::sim::answer(result, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                                                    : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}
