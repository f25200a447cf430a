// Copies and memsets.

#include <vector>

#include "driver/transfers.hpp"
#include "hooks/copy.hpp"
#include "toolkit/runtime.hpp"

namespace cuguard::preload {
namespace {

constexpr Declared kHost = Declared::host;
constexpr Declared kDevice = Declared::device;
constexpr Declared kEither = Declared::either;

Status transfer(Call& call, const Transfer& one) {
  const bool is_async = call.has_stream();
  return call.submit(
      events::Copy{{call.stream()}, {&one, 1}, !is_async && !one.is_memset, is_async});
}

// Without a stream, it waits for all work in both its contexts and the current one.
void order_peers(Call& call) {
  if (!call.has_stream()) call.tell(events::Barrier{});
}

bool is_early(CUmemcpySrcAccessOrder order) { return order != CU_MEMCPY_SRC_ACCESS_ORDER_STREAM; }

template <Declared kTo, Declared kFrom>
Status copy_bytes(Call& call, Address to, Address from, std::size_t bytes) {
  return transfer(call, {{kTo, to}, {kFrom, from}, bytes});
}

Status copy_peer(Call& call, Address to, Unused /*context*/, Address from, Unused /*context*/,
                 std::size_t bytes) {
  order_peers(call);
  return copy_bytes<kDevice, kDevice>(call, to, from, bytes);
}

Status copy_with_attributes(Call& call, Address to, Address from, std::size_t bytes,
                            const CUmemcpyAttributes* attributes) {
  Transfer copy{{kEither, to}, {kEither, from}, bytes};
  copy.reads_early = attributes != nullptr && is_early(attributes->srcAccessOrder);
  return transfer(call, copy);
}

template <Declared kFrom>
Status copy_to_array(Call& call, Address array, std::size_t offset, Address from,
                     std::size_t bytes) {
  return transfer(call, {Side::in_array(array, offset), {kFrom, from}, bytes});
}

template <Declared kTo>
Status copy_from_array(Call& call, Address to, Address array, std::size_t offset,
                       std::size_t bytes) {
  return transfer(call, {{kTo, to}, Side::in_array(array, offset), bytes});
}

Status copy_arrays(Call& call, Address to, std::size_t to_offset, Address from,
                   std::size_t from_offset, std::size_t bytes) {
  return transfer(call, {Side::in_array(to, to_offset), Side::in_array(from, from_offset), bytes});
}

template <class Box>
Transfer transfer_of_box(Call& call, const Box& box) {
  const Transfer copy = driver::transfer_of(box);
  for (const Address array : {copy.destination.array, copy.source.array}) {
    if (array != 0) call.tell(events::Need{{&resources::k_CUarray, array}});
  }
  return copy;
}

template <class Box>
Status copy_box(Call& call, const Box* box) {
  if constexpr (std::is_same_v<Box, CUDA_MEMCPY3D_PEER>) order_peers(call);
  return box != nullptr ? transfer(call, transfer_of_box(call, *box)) : call.submit();
}

// With an array on one side the extent is in that one's elements, which are not known here.
Status copy_boxes(Call& call, std::size_t count, const CUDA_MEMCPY3D_BATCH_OP* boxes) {
  std::vector<Transfer> transfers;
  for (const CUDA_MEMCPY3D_BATCH_OP& box : std::span(boxes, boxes != nullptr ? count : 0)) {
    const auto side = [&](const CUmemcpy3DOperand& operand) {
      const auto& rows = operand.op.ptr;
      const std::size_t pitch = rows.rowLength != 0 ? rows.rowLength : box.extent.width;
      const std::size_t height = rows.layerHeight != 0 ? rows.layerHeight : box.extent.height;
      return Side{kEither, rows.ptr, 0, pitch, pitch * height};
    };
    if (box.dst.type == CU_MEMCPY_OPERAND_TYPE_POINTER && box.src.type == box.dst.type) {
      transfers.push_back({side(box.dst), side(box.src), box.extent.width, box.extent.height,
                           box.extent.depth, false, is_early(box.srcAccessOrder)});
    }
  }
  return call.submit(events::Copy{{call.stream()}, transfers});
}

Status copy_one_box(Call& call, const CUDA_MEMCPY3D_BATCH_OP* box) {
  return copy_boxes(call, 1, box);
}

template <std::size_t kElement>
Status set_rows(Call& call, Address to, std::size_t pitch, Unused /*value*/, std::size_t count,
                std::size_t rows) {
  return transfer(call, {{kDevice, to, 0, pitch}, {}, count * kElement, rows, 1, true});
}

template <std::size_t kElement>
Status set_row(Call& call, Address to, Unused value, std::size_t count) {
  return set_rows<kElement>(call, to, 0, value, count, 1);
}

Status copy_many(Call& call, const Address* to, const Address* from, const std::size_t* bytes,
                 std::size_t count, const CUmemcpyAttributes* attributes, Unused /*indices*/,
                 std::size_t attribute_count) {
  const bool reads_early =
      std::ranges::any_of(std::span(attributes, attributes != nullptr ? attribute_count : 0),
                          is_early, &CUmemcpyAttributes::srcAccessOrder);
  std::vector<Transfer> transfers;
  for (std::size_t i = 0; to != nullptr && from != nullptr && bytes != nullptr && i < count; ++i) {
    transfers.push_back({{kEither, to[i]}, {kEither, from[i]}, bytes[i], 1, 1, false, reads_early});
  }
  return call.submit(events::Copy{{call.stream()}, transfers});
}

// The runtime rejects a copy past a variable's end by itself.
Status copy_variable(Call& call, const void* symbol, std::size_t bytes, std::size_t offset) {
  const Status status = call.submit();
  // Only now: asking about a symbol that is not one would set the program's last error.
  const auto size_of_variable = [&]() -> std::optional<std::uint64_t> {
    auto* const get =
        reinterpret_cast<decltype(&cudaGetSymbolSize)>(call.sibling("cudaGetSymbolSize"));
    std::size_t size = 0;
    if (get == nullptr || get(&size, symbol) != cudaSuccess) return std::nullopt;
    return size;
  };
  if (status == cudaErrorInvalidValue) {
    call.tell(events::RejectedVariableCopy{offset, bytes, size_of_variable});
  }
  return status;
}

Status write_variable(Call& call, const void* symbol, Unused /*source*/, std::size_t bytes,
                      std::size_t offset) {
  return copy_variable(call, symbol, bytes, offset);
}

Status read_variable(Call& call, Unused /*destination*/, const void* symbol, std::size_t bytes,
                     std::size_t offset) {
  return copy_variable(call, symbol, bytes, offset);
}

}  // namespace

Transfer transfer_of(Call& call, const CUDA_MEMCPY3D& copy) { return transfer_of_box(call, copy); }

CUGUARD_HOOK(copy, copy_bytes<kEither, kEither>)
CUGUARD_HOOK(copy_with_attributes, preload::copy_with_attributes)
CUGUARD_HOOK(copy_to_device, copy_bytes<kDevice, kHost>)
CUGUARD_HOOK(copy_to_host, copy_bytes<kHost, kDevice>)
CUGUARD_HOOK(copy_on_device, copy_bytes<kDevice, kDevice>)
CUGUARD_HOOK(copy_to_peer, copy_peer)
CUGUARD_HOOK(copy_device_to_array, copy_to_array<kDevice>)
CUGUARD_HOOK(copy_host_to_array, copy_to_array<kHost>)
CUGUARD_HOOK(copy_array_to_device, copy_from_array<kDevice>)
CUGUARD_HOOK(copy_array_to_host, copy_from_array<kHost>)
CUGUARD_HOOK(copy_between_arrays, copy_arrays)
CUGUARD_HOOK(copy_2d, copy_box<CUDA_MEMCPY2D>)
CUGUARD_HOOK(copy_3d, copy_box<CUDA_MEMCPY3D>)
CUGUARD_HOOK(copy_3d_to_peer, copy_box<CUDA_MEMCPY3D_PEER>)
CUGUARD_HOOK(copy_batch, copy_many)
CUGUARD_HOOK(copy_3d_batch, copy_boxes)
CUGUARD_HOOK(copy_3d_operation, copy_one_box)
CUGUARD_HOOK(set_8, set_row<1>)
CUGUARD_HOOK(set_16, set_row<2>)
CUGUARD_HOOK(set_32, set_row<4>)
CUGUARD_HOOK(set_rows_8, set_rows<1>)
CUGUARD_HOOK(set_rows_16, set_rows<2>)
CUGUARD_HOOK(set_rows_32, set_rows<4>)
CUGUARD_HOOK(copy_to_variable, write_variable)
CUGUARD_HOOK(copy_from_variable, read_variable)

}  // namespace cuguard::preload
