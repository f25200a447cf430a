// Loaded device code: its kernels and its variables. A library is a module here, and its kernels
// are functions.
#pragma once

#include "device_code/layouts.hpp"
#include "sim/emulate/module.hpp"
#include "sim/work.hpp"

namespace cuguard::sim {

inline constexpr int kArchitecture = 90;
inline constexpr int kDefaultSharedBytes = 48 << 10;
inline constexpr int kMostSharedBytes = 227 << 10;
inline constexpr std::size_t kSharedBytesPerMultiprocessor = 228 << 10;

class Module : public Object {
 public:
  struct Variable {
    CUdeviceptr address = 0;  // Zero if there is none.
    std::size_t size = 0;
  };

  void load(const void* image, std::string_view bytes);
  void release(State& state) override;

  // Null if there is none.
  CUfunction function(State& state, const std::string& name);
  Variable variable(State& state, const std::string& name);
  // The runtime has placed a managed variable before its module was loaded.
  void adopt(const std::string& name, CUdeviceptr address);

  // Throws Error if the emulator cannot run it, and gives null if it has no PTX.
  std::unique_ptr<emulate::Program> decode(State& state, const std::string& name);

  device_code::Layouts layouts;
  int ptx_architecture = kArchitecture;
  bool is_library = false;

 private:
  class Store;

  // Only when emulating.
  std::unique_ptr<emulate::Module> ptx_;
  std::string unreadable_;

  std::map<std::string, CUfunction> functions_;
  std::map<std::string, CUdeviceptr, std::less<>> named_;  // Those that the PTX does not place.
  std::vector<CUdeviceptr> owned_;
};

struct Kernel : Object {
  // Decodes it the first time. Null unless the emulator is in use and can run it.
  const emulate::Program* program(State& state);
  int most_threads(State& state);
  int static_shared_bytes(State& state);
  int most_dynamic_bytes(State& state);

  std::string name;
  std::vector<device_code::Parameter> parameters;
  Module* module = nullptr;
  std::map<CUfunction_attribute, int> attributes;  // Those that the program has set.
  std::string lack;                                // Why it is not run, if it has PTX.

 private:
  std::optional<std::unique_ptr<emulate::Program>> program_;
};

// Runs it on the emulator, and leaves what came of it for the context's next wait.
void execute(State& state, Kernel& kernel, const CUDA_KERNEL_NODE_PARAMS_v3& launch,
             const Arguments& arguments);

}  // namespace cuguard::sim
