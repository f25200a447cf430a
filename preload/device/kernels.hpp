// What the driver knows about the kernels that are launched.
#pragma once

#include <cuda.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <memory>

#include "os/locked.hpp"
#include "track/check_launch.hpp"

namespace cuguard::preload {

class Kernels {
 public:
  // `function` may also be a CUkernel. Null if the driver does not know it.
  const track::Kernel* find(CUfunction function);

  // Must come before a module is unloaded: its handles will stand for other kernels.
  void forget_handles();

 private:
  struct Tables {
    boost::unordered_flat_map<std::uint64_t, const track::Kernel*> by_handle;
    // By name and layout. Never freed, so that a module that is loaded again costs nothing more.
    std::map<std::string, std::unique_ptr<track::Kernel>> kernels;
  };

  const track::Kernel* describe(CUfunction function);

  Locked<Tables> tables_;
};

// The arguments of a launch, from the two ways in which the driver takes them.
track::Arguments arguments_of(void** parameters, void** extra);

}  // namespace cuguard::preload
