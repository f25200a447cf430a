// The simulated driver: advice about managed memory. It is remembered, and moves nothing.

#include <algorithm>

#include "sim/state.hpp"

using namespace cuguard::sim;

namespace {

using Advised = Allocation::Advice;

CUresult with_managed(CUdeviceptr address, std::size_t size,
                      const std::function<CUresult(Allocation&)>& body) {
  return with_allocation(address, [&](Allocation& block) {
    const bool fits = block.is_managed() && size <= block.address + block.size - address;
    return fits ? body(block) : CUDA_ERROR_INVALID_VALUE;
  });
}

int number_of(const CUmemLocation& place) {
  return place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id : CU_DEVICE_CPU;
}

int type_of_place(int number) {
  if (number == CU_DEVICE_INVALID) return CU_MEM_LOCATION_TYPE_INVALID;
  return number == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
}

CUresult read_advice(void* data, std::size_t room, CUmem_range_attribute name,
                     const Advised& advice) {
  auto* number = static_cast<int*>(data);
  if (room == 0 || room % sizeof(int) != 0) return CUDA_ERROR_INVALID_VALUE;
  switch (name) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      return answer(number, advice.is_read_mostly);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID:
      return answer(number, advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
      return answer(number, type_of_place(advice.preferred));
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
      return answer(number, advice.prefetched);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
      return answer(number, type_of_place(advice.prefetched));
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
      std::fill_n(number, room / sizeof(int), CU_DEVICE_INVALID);
      std::copy_n(advice.users.begin(), std::min(advice.users.size(), room / sizeof(int)), number);
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

}  // namespace

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise what, CUmemLocation place) {
  return with_managed(address, size, [&](Allocation& block) {
    Advised& advice = block.advice;
    // clang-format off
    switch (what) {
      case CU_MEM_ADVISE_SET_READ_MOSTLY:          advice.is_read_mostly = true; break;
      case CU_MEM_ADVISE_UNSET_READ_MOSTLY:        advice.is_read_mostly = false; break;
      case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:   advice.preferred = number_of(place); break;
      case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: advice.preferred = CU_DEVICE_INVALID; break;
      case CU_MEM_ADVISE_SET_ACCESSED_BY:          advice.users.insert(number_of(place)); break;
      case CU_MEM_ADVISE_UNSET_ACCESSED_BY:        advice.users.erase(number_of(place)); break;
      default:                                     return CUDA_ERROR_INVALID_VALUE;
    }
    // clang-format on
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUmemLocation place,
                            unsigned /*flags*/, CUstream /*stream*/) {
  return with_managed(address, size, [&](Allocation& block) {
    return answer(&block.advice.prefetched, number_of(place));
  });
}

CUresult cuMemRangeGetAttribute(void* data, size_t room, CUmem_range_attribute name,
                                CUdeviceptr address, size_t size) {
  return with_managed(address, size, [&](Allocation& block) {
    return read_advice(data, room, name, block.advice);
  });
}

CUresult cuMemRangeGetAttributes(void** data, size_t* rooms, CUmem_range_attribute* names,
                                 size_t count, CUdeviceptr address, size_t size) {
  return with_managed(address, size, [&](Allocation& block) {
    CUresult status = CUDA_SUCCESS;
    for (std::size_t i = 0; i < count && status == CUDA_SUCCESS; ++i) {
      status = read_advice(data[i], rooms[i], names[i], block.advice);
    }
    return status;
  });
}

CUresult cuStreamAttachMemAsync(CUstream /*stream*/, CUdeviceptr address, size_t size,
                                unsigned /*flags*/) {
  return with_managed(address, size, [&](Allocation& block) {
    return block.address == address && (size == 0 || size == block.size) ? CUDA_SUCCESS
                                                                         : CUDA_ERROR_INVALID_VALUE;
  });
}
