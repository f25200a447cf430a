// What passes between cuguard and its simulated device, apart from CUDA's own functions.
#pragma once

#include <cstdint>
#include <string_view>

namespace cuguard {

// Work that the simulated device has not done.
struct Shortfall {
  enum Kind : std::uint8_t {
    kLibraryCall,  // The one that the thread is in.
    kKernelWithoutPtx,
    kUnmodelledKernel,
    kEndlessKernel,
  };

  Kind kind;
  std::string_view symbol = {};
  std::string_view detail = {};
};

struct SimulatorSettings {
  bool emulates = false;
  std::uint64_t patience = 0;  // See emulate::Launch.
  // Called inside the call that asked for the work. It must not call the device.
  void (*listener)(const Shortfall&) = nullptr;
};

// The device's function that takes them. Without it, it runs no kernels.
inline constexpr const char* kSimulatorConnector = "cuguard_connect_simulator";

}  // namespace cuguard
