#include "hooks/cudnn_call.hpp"

#include <fmt/core.h>

#include "device/process_memory.hpp"
#include "device/red_zones.hpp"
#include "tables/cudnn_objects.hpp"

namespace cuguard::preload {

namespace {

// A block that is too small is one bug, however many layers then use it.
bool is_first_to_outgrow(Call& call, std::uint64_t address) {
  const StackId stack = call.stack();
  call.mark_explained();
  const auto tracker = call.session().tracker.lock();
  track::Item* block = tracker->find(address);
  if (block != nullptr && block->outgrown_at == 0) block->outgrown_at = stack;
  return block == nullptr || block->outgrown_at == stack;
}

}  // namespace

std::uint64_t element_size(cudnnDataType_t type) {
  switch (type) {
    case CUDNN_DATA_DOUBLE:
    case CUDNN_DATA_INT64:
      return 8;
    case CUDNN_DATA_FLOAT:
    case CUDNN_DATA_INT32:
      return 4;
    case CUDNN_DATA_HALF:
    case CUDNN_DATA_BFLOAT16:
      return 2;
    case CUDNN_DATA_INT8:
    case CUDNN_DATA_UINT8:
    case CUDNN_DATA_FP8_E4M3:
    case CUDNN_DATA_FP8_E5M2:
      return 1;
    default:
      return 0;
  }
}

bool check_operand(Call& call, const track::Operand& operand) {
  ProcessMemory memory(call.session());
  std::optional<Finding> finding = track::check_operand(call.api(), operand, memory);
  if (!finding) return true;
  if (finding->kind == Kind::out_of_bounds) {
    RedZones::excuse(operand.address, operand.address + operand.bytes);
    if (!is_first_to_outgrow(call, operand.address)) return false;
  }
  call.report(*std::move(finding));
  return false;
}

Status forward_inside_handle(Call& call) {
  const track::Handle handle{&k_cudnnHandle_t, call.argument<std::uint64_t>(0)};
  std::optional<Finding> race;
  if (const auto tracker = call.session().tracker.lock();
      auto* object = tracker->objects.find(handle)) {
    if (object->users++ != 0) {
      race = finding_about(*object, Kind::handle_race,
                           fmt::format("{} entered {} while another thread was inside it",
                                       call.api(), describe(*object)),
                           "give each thread a handle of its own, or lock around its use");
    }
  }
  if (race) call.report(*std::move(race));
  const Status status = call.forward();
  if (const auto tracker = call.session().tracker.lock();
      auto* object = tracker->objects.find(handle)) {
    object->users -= object->users != 0 ? 1 : 0;
  }
  return status;
}

}  // namespace cuguard::preload
