// cuSPARSE's generic operations, whose pointers are in their descriptors.

#include "hooks/operands.hpp"

// Its headers are not needed to build.
extern "C" {
int cusparseDnMatGetValues(std::uint64_t descriptor, std::uint64_t* values);
int cusparseDnVecGetValues(std::uint64_t descriptor, std::uint64_t* values);
int cusparseSpMatGetValues(std::uint64_t descriptor, std::uint64_t* values);
int cusparseSpVecGetValues(std::uint64_t descriptor, std::uint64_t* values);
int cusparseSpMatGetFormat(std::uint64_t descriptor, int* format);
// The three sizes, the two arrays of indices, the values, and then three or four types.
using GetArrays = int(std::uint64_t, std::int64_t*, std::int64_t*, std::int64_t*, std::uint64_t*,
                      std::uint64_t*, std::uint64_t*, int*, int*, int*, int*);
GetArrays cusparseCsrGet, cusparseCscGet, cusparseCooGet;
}

namespace cuguard::preload {
namespace {

void tell_indices(Call& call, Address matrix) {
  // cusparseFormat_t.
  enum { kCsr = 1, kCsc, kCoo };
  int format = 0;
  if (auto* get = CUGUARD_SIBLING(call, cusparseSpMatGetFormat)) get(matrix, &format);
  GetArrays* get = nullptr;
  if (format == kCsr) get = CUGUARD_SIBLING(call, cusparseCsrGet);
  if (format == kCsc) get = CUGUARD_SIBLING(call, cusparseCscGet);
  if (format == kCoo) get = CUGUARD_SIBLING(call, cusparseCooGet);
  std::int64_t size = 0;
  std::array<Address, 3> arrays{};
  int type = 0;
  if (get == nullptr || get(matrix, &size, &size, &size, &arrays[0], &arrays[1], &arrays[2], &type,
                            &type, &type, &type) != 0) {
    return;
  }
  for (const Address indices : {arrays[0], arrays[1]}) {
    call.tell(events::View{indices, "sparse matrix's index array"});
  }
}

void tell_arrays(Call& call, const Handle& descriptor) {
  const auto tell_values = [&](auto* get, std::string_view name) {
    Address values = 0;
    if (get != nullptr && get(descriptor.value, &values) == 0) {
      call.tell(events::View{values, name});
    }
  };
  if (descriptor.resource == &resources::k_cusparseDnVecDescr_t) {
    tell_values(CUGUARD_SIBLING(call, cusparseDnVecGetValues), "dense vector");
  } else if (descriptor.resource == &resources::k_cusparseDnMatDescr_t) {
    tell_values(CUGUARD_SIBLING(call, cusparseDnMatGetValues), "dense matrix");
  } else if (descriptor.resource == &resources::k_cusparseSpVecDescr_t) {
    tell_values(CUGUARD_SIBLING(call, cusparseSpVecGetValues), "sparse vector");
  } else if (descriptor.resource == &resources::k_cusparseSpMatDescr_t) {
    tell_values(CUGUARD_SIBLING(call, cusparseSpMatGetValues), "sparse matrix");
    tell_indices(call, descriptor.value);
  }
}

Status operate(Call& call) {
  for (const api::HandleParameter& parameter : call.handle_parameters()) {
    const Handle descriptor = call.handle(parameter);
    // A descriptor that has been destroyed must not be asked.
    if (call.is_judged() && !call.is_explained() && descriptor.value != 0) {
      tell_arrays(call, descriptor);
    }
  }
  return compute(call, Descriptors::some, "");
}

}  // namespace

CUGUARD_HOOK(sparse_operation, operate)

}  // namespace cuguard::preload
