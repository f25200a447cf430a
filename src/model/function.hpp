// What is known about a function that a program calls, whatever its arguments.
#pragma once

#include <cstdint>
#include <string_view>

namespace cuguard {

// Every function of CUDA and its libraries returns an enum in which zero is success.
using Status = int;

// `host` is for the C library, and for cuguard's own API.
enum class Layer : std::uint8_t { driver, runtime, library, host };

// A column of the API table.
enum class Effect : std::uint8_t {
  acts,         // Anything that is not below.
  creates,      // Makes the object whose handle it returns. Any other function only lends one.
  destroys,     // Ends the object that is its first parameter.
  releases,     // Ends something else.
  initializes,  // Makes an object in the program's own memory, which may once have been another.
  asks,         // Answers, and changes nothing.
  probes,       // The same, and failing is one of its answers: "that is host memory".
  plans,        // Works out what a later call will need, and answers with that.
  prepares,     // Starts, selects, waits for or resets something, as set-up and exit code does.
  looks_up,     // Gives the address of a driver function, or registers a kernel.
  ignored,      // Is not intercepted: it has nothing to check, and may be called constantly.
};

// What the functions of one API have in common.
struct Api {
  Layer layer;
  Status refusal = 0;  // What a call returns that is not forwarded because its object is destroyed.
  Status not_supported = 0;
  std::string_view vendor = {};
  const char* status_namer = nullptr;    // Its `const char* (Status)` function.
  const char* version_getter = nullptr;  // Its `Status (int*)` function.
  std::string_view stream_setter = {};
};

struct Callee {
  constexpr Callee(std::string_view name, const Api& api, Effect effect = Effect::acts)
      : name(name), api(&api), layer(api.layer), effect(effect) {}

  std::string_view name;  // As users write it.
  const Api* api;
  Layer layer;
  Effect effect;
};

namespace apis {

inline constexpr Api driver{Layer::driver, 400, 801};
inline constexpr Api runtime{Layer::runtime,         400, 801, {}, "cudaGetErrorName",
                             "cudaRuntimeGetVersion"};
inline constexpr Api cudnn{Layer::library,  2000, 3000, "cuDNN", "cudnnGetErrorString", nullptr,
                           "cudnnSetStream"};
inline constexpr Api cublas{Layer::library,   1, 15, "cuBLAS", "cublasLtGetStatusName", nullptr,
                            "cublasSetStream"};
inline constexpr Api cufft{Layer::library, 1, 16, "cuFFT", nullptr, nullptr, "cufftSetStream"};
inline constexpr Api curand{Layer::library,   101, 204, "cuRAND", nullptr, nullptr,
                            "curandSetStream"};
inline constexpr Api cusparse{Layer::library, 1, 10, "cuSPARSE", "cusparseGetErrorName"};
inline constexpr Api cusolver{Layer::library, 1, 9, "cuSOLVER"};
inline constexpr Api nvrtc{Layer::library, 4, -1, "NVRTC"};
inline constexpr Api host{Layer::host};

}  // namespace apis

}  // namespace cuguard
