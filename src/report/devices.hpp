// Which processes used the same GPU, and what to call each GPU and each process.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// One process's use of one device.
struct Share {
  std::size_t process = 0;  // By its place in the report.
  const ledger::Device* device = nullptr;
};

struct PhysicalDevice {
  std::string name;  // "device 0"; if several are called that, "device 0 of rank 3".
  std::vector<Share> shares;
};

// By host and number.
std::vector<PhysicalDevice> physical_devices(const Report& report);

// Whether it is more than a shell or a launcher that only started others.
bool has_used_cuda(const Process& process);

// For each process: "rank 3" or "process 4711", with more where that would not tell two apart.
std::vector<std::string> process_names(const Report& report);

}  // namespace cuguard::report
