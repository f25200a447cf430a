#include "device/process_memory.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "device/driver.hpp"
#include "os/readable.hpp"

namespace cuguard::preload {

std::optional<track::Item> ProcessMemory::find(std::uint64_t address) {
  if (!cuda_pages.may_contain(address)) return std::nullopt;
  const auto tracker = session_.tracker.lock();
  const track::Item* block = tracker->find(address);
  return block != nullptr ? std::optional(*block) : std::nullopt;
}

track::Where ProcessMemory::probe(std::uint64_t address) {
  unsigned type = 0;
  const CUresult status =
      driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
  // Managed memory is device memory to the driver, but the CPU can read it.
  if (status == CUDA_SUCCESS) {
    unsigned is_managed = 0;
    driver().cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    return type == CU_MEMORYTYPE_DEVICE && is_managed == 0 ? track::Where::device
                                                           : track::Where::shared;
  }
  // A driver that cannot answer, as in a dead context, gives no grounds for a finding.
  if (status != CUDA_ERROR_INVALID_VALUE) return track::Where::shared;
  return is_readable(address) ? track::Where::pageable : track::Where::nowhere;
}

bool ProcessMemory::device_reads_pageable() {
  return device_has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
}

}  // namespace cuguard::preload
