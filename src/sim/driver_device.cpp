// The simulated driver: devices.

#include <cstdio>

#include "sim/properties.hpp"
#include "sim/state.hpp"
#include "text/strings.hpp"

using namespace cuguard::sim;

CUresult cuInit(unsigned /*flags*/) { return initialize(); }
CUresult cuDriverGetVersion(int* version) { return answer(version, cuguard::kDeclaredRelease); }

CUresult cuDeviceGetCount(int* count) {
  return with(Needs::driver, [&](State&) { return answer(count, device_count()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_device(ordinal, [&](State&) { return answer(device, ordinal); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return with_device(device, [&](State&) {
    std::snprintf(name, size, "cuguard simulated device");
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return with_device(device, [&](State&) {
    return answer(uuid, CUuuid{{'c', 'u', 'g', 'u', 'a', 'r', 'd', static_cast<char>(device)}});
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return answer(bytes, kDeviceBytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return with_device(device,
                     [&](State&) { return answer(value, attribute_of(attribute, device)); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return with_device(device, [&](State&) {
    answer(major, attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return answer(minor, attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  });
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return with_device(device, [&](State&) {
    std::snprintf(text, size, "0000:%02X:00.0",
                  attribute_of(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
    return CUDA_SUCCESS;
  });
}

// "domain:bus:device.function", of which the first or the last may be left out.
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  return with(Needs::driver, [&](State&) {
    std::vector<std::uint64_t> numbers;
    for (const std::string_view part : cuguard::split(text != nullptr ? text : "", ":")) {
      char* end = nullptr;
      numbers.push_back(std::strtoul(part.data(), &end, 16));
      if (end == part.data()) return CUDA_ERROR_INVALID_VALUE;
    }
    if (numbers.size() == 2) numbers.insert(numbers.begin(), 0);
    if (numbers.size() != 3) return CUDA_ERROR_INVALID_VALUE;
    for (int each = 0; each < device_count(); ++each) {
      const std::uint64_t bus = attribute_of(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, each);
      if (numbers == std::vector<std::uint64_t>{0, bus, 0}) return answer(device, each);
    }
    return CUDA_ERROR_INVALID_DEVICE;
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return answer(can, device != peer);
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute name, CUdevice from,
                                 CUdevice to) {
  return with_device(std::max(from, to), [&](State&) {
    return from != to ? answer(value, name != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK)
                      : CUDA_ERROR_INVALID_DEVICE;
  });
}
