// What is known about a kernel: its name, and where its parameters are.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/operands.hpp"

namespace cuguard::track {

struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;
  bool is_pointer = false;  // By the kernel's signature.
};

// Empty if the launch does not give it.
std::string_view bytes_of(const Arguments& arguments, std::size_t index,
                          const Parameter& parameter);

struct Kernel {
  // `layout` gives offsets and sizes; the symbol says which parameters are pointers.
  Kernel(const std::string& symbol, std::vector<Parameter> layout);

  std::string symbol;
  std::string name;
  std::vector<Parameter> parameters;

  // Doubtful values and stacks are costly, and a kernel that is launched over and over soon
  // shows nothing new. Each is spent on its first launches only.
  mutable std::atomic<int> doubts_left = 64;
  mutable std::atomic<int> stacks_left = 8;
  mutable std::atomic<StackId> launched_at = 0;
  mutable std::atomic<bool> is_vendors = false;

  // A bit for each of the first parameters that its PTX never goes through. Zero if that is
  // not known.
  mutable std::atomic<std::uint64_t> idle_parameters = 0;
};

// For a frame inside a kernel.
std::string device_function_name(const std::string& symbol);

}  // namespace cuguard::track
