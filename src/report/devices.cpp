#include "report/devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/phrases.hpp"

namespace cuguard::report {
namespace {

// Adds `more(i)` to each name that another has too. Empty names are left alone.
template <class More>
void tell_apart(std::vector<std::string>& names, const More& more) {
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) ++uses[name];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && uses[names[i]] > 1) names[i] += more(i);
  }
}

bool has_several_hosts(const Report& report) {
  return std::ranges::any_of(report.processes, [&](const Process& process) {
    return process.host != report.processes.front().host;
  });
}

// Slices of one GPU can have one UUID, but a process that sees two devices has two.
std::uint32_t identity_of(const Process& process, const ledger::Device& device) {
  const auto alike =
      std::ranges::count(process.devices, device.identity, &ledger::Device::identity);
  return alike == 1 ? device.identity : 0;
}

std::string describe_users(const Report& report, const PhysicalDevice& device) {
  std::set<int> ranks;
  for (const Share& share : device.shares) {
    const int rank = report.processes[share.process].header.rank;
    if (rank >= 0) ranks.insert(rank);
  }
  if (ranks.empty()) {
    return fmt::format("process {}", report.processes[device.shares[0].process].header.pid);
  }
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", describe_ranks(ranks));
}

}  // namespace

std::vector<PhysicalDevice> physical_devices(const Report& report) {
  std::map<std::tuple<std::string, std::uint32_t, int>, PhysicalDevice> by_identity;
  for (std::size_t i = 0; i < report.processes.size(); ++i) {
    const Process& process = report.processes[i];
    for (const ledger::Device& device : process.devices) {
      const std::uint32_t identity = identity_of(process, device);
      by_identity[{process.host, identity, identity == 0 ? device.device : 0}].shares.push_back(
          {i, &device});
    }
  }

  const auto order_of = [&](const Share& share) {
    const Process& process = report.processes[share.process];
    return std::tie(process.host, share.device->device, process.header.rank, process.header.pid);
  };
  std::vector<PhysicalDevice> devices;
  std::vector<std::string> names;
  for (auto& [key, device] : by_identity) {
    std::ranges::sort(device.shares, {}, order_of);
    devices.push_back(std::move(device));
  }
  std::ranges::sort(devices, {}, [&](const auto& device) { return order_of(device.shares[0]); });
  for (const PhysicalDevice& device : devices) {
    names.push_back(fmt::format("device {}", device.shares[0].device->device));
  }
  if (has_several_hosts(report)) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      names[i] += " on " + report.processes[devices[i].shares[0].process].host;
    }
  }
  tell_apart(names, [&](std::size_t i) { return " of " + describe_users(report, devices[i]); });
  tell_apart(names, [](std::size_t i) { return fmt::format(" (#{})", i + 1); });
  for (std::size_t i = 0; i < names.size(); ++i) devices[i].name = std::move(names[i]);
  return devices;
}

bool has_used_cuda(const Process& process) {
  return process.header.calls != 0 || !process.series.empty();
}

std::vector<std::string> process_names(const Report& report) {
  std::map<int, std::size_t> users_by_rank;
  for (const Process& process : report.processes) {
    users_by_rank[process.header.rank] += has_used_cuda(process) ? 1 : 0;
  }
  const bool names_hosts = has_several_hosts(report);
  std::vector<std::string> names;
  for (const Process& process : report.processes) {
    const ledger::Header& header = process.header;
    if (header.rank < 0) {
      names.push_back(
          fmt::format("process {}{}", header.pid, names_hosts ? " on " + process.host : ""));
    } else if (has_used_cuda(process) && users_by_rank[header.rank] == 1) {
      names.push_back(fmt::format("rank {}", header.rank));
    } else {
      names.push_back(fmt::format("rank {}, process {}", header.rank, header.pid));
    }
  }
  return names;
}

}  // namespace cuguard::report
