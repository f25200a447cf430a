// All that checks ask of the driver about device code.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/operands.hpp"

namespace cuguard::driver {

// Of a kernel, as it is loaded in one context.
struct KernelTraits {
  std::uint64_t function = 0;
  std::uint64_t code = 0;            // Its module or library.
  unsigned source_architecture = 0;  // That of the PTX which it was compiled from, such as 80.
  unsigned architecture = 0;
  unsigned registers = 0;
  unsigned most_threads = 0;
  unsigned local_bytes = 0;  // For each thread, with the registers that it spills.
};

struct LoadedKernel {
  std::uint64_t module = 0;
  std::uint64_t function = 0;
  std::string failure = {};
};

// Leaves the substitute without a kernel for a node that is to stay as it is.
using Replacer = std::function<void(const GraphNode& node, Substitute& substitute)>;

// As with a Driver, these act on the current context, and give nothing if they fail.
class Code {
 public:
  virtual std::optional<KernelTraits> traits_of(std::uint64_t kernel) = 0;
  // The library and the module of a library's kernel.
  virtual std::uint64_t library_of(std::uint64_t kernel) = 0;
  virtual std::uint64_t module_of(std::uint64_t function) = 0;
  virtual Range variable_beside(const KernelTraits& kernel, const std::string& symbol) = 0;

  // The driver keeps what it has compiled between runs. Both may wait for running kernels.
  virtual LoadedKernel load(const std::string& ptx, const std::string& symbol) = 0;
  virtual void unload(std::uint64_t module) = 0;
  // Those that a program can set.
  virtual void copy_attributes(std::uint64_t from, std::uint64_t to) = 0;

  // Lets kernels reach the memory until the context ends. Returns their address for it.
  virtual std::uint64_t share(void* memory, std::size_t size) = 0;

  // These change an executable graph, and leave the program's graphs as they are. They return
  // whether the driver took every substitute.
  virtual bool replace_kernels(std::uint64_t executable, std::uint64_t graph,
                               const Replacer& replace) = 0;
  virtual bool replace_kernels_of_child(std::uint64_t executable, std::uint64_t node,
                                        std::uint64_t child, const Replacer& replace) = 0;
  virtual bool replace_kernel(std::uint64_t executable, const GraphNode& node,
                              const Replacer& replace) = 0;

 protected:
  ~Code() = default;
};

}  // namespace cuguard::driver
