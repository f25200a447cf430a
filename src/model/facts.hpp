// The numbers and names that a finding is made of.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace cuguard {

// The values of these enums are stored in ledgers: append, never reorder.
enum class Fact : std::uint16_t {
  // The words of a finding from a version 1 ledger, which has no other facts.
  message,
  fix,

  // What the program did.
  call,
  use,  // A Use.
  address,
  offset,     // Of the address in its block.
  size,       // Of what was touched or asked for.
  kernel,     // Its name.
  parameter,  // The kernel's, from 1.
  operand,    // A library call's, by name.
  shape,      // Such as "2x3x8".
  error,      // The name of the status that CUDA gave.

  // The block or object.
  resource,
  label,
  block_address,
  block_size,
  handle,
  allocated_by,
  freed_by,
  release,  // The function that is right for it.

  // Where an allocation found no room.
  device,
  device_free_bytes,
  device_total_bytes,
  device_held_bytes,

  last_kernels,  // Before a GPU fault, newest first.
  direction,     // The cudaMemcpyKind that is right for a copy.
  releaser,      // The Releaser of a call that was given an unknown address.

  // For what a report finds in a site's counters.
  owner,
  blocks,        // How many of the finding's count are memory.
  handle_bytes,  // What leaked library handles hold inside.

  ending,  // How a run ended in which an allocation was made to fail.

  // These are only present or not.
  is_lost,  // It went with its context.
  is_registered,
  is_shared,  // The CPU can reach it too.
  is_memset,
  is_called_host,
  is_in_graph,
  is_unbounded,  // The size is only the least that it can be.
  is_gpu_fault,
  is_without_gpu,
  is_unmodelled,
  is_growing,
  is_driver_only,
  is_on_stack,
  is_wild,  // Nothing is at the address.

  explanation,  // The driver's own, of a failure.
  failed_call,  // An allocation that failed before,
  failed_with,  // and the name of its status.
  layout,       // Of a matrix or vector, such as "ldc = 65".

  // An access inside a kernel.
  access,           // An AccessKind.
  space,            // "global", "shared" or "local".
  access_offset,    // From the start of its block or array. This and the next are signed.
  farthest_offset,  // Of all that the same launch made on that side.
  alignment,        // That it needs.
  thread,           // A packed Triple, as is the next.
  thread_block,
  variable,       // The symbol of the array, if it is in no block.
  member_offset,  // Of the pointer in its parameter, if that is a struct.

  // The simulated device.
  is_endless,       // The kernel was stopped.
  unmodelled_call,  // Which the finding may follow from.

  // The later operation of a race, which also has a call and may have a kernel; and the earlier.
  work,    // A Work.
  action,  // An Action.
  stream,  // A StreamKind.
  stream_setter,
  raced_call,
  raced_kernel,
  raced_work,
  raced_action,
  raced_stream,
  raced_stream_setter,
  is_recorded_early,  // The later one waits for an event from before the earlier.
  is_within_graph,

  // What a trace of the heap says of a leak.
  reachable,  // Zero or one. Absent if there was no trace, or it could not tell.
  root,       // The Keeper from which the way starts. A global has a variable, and a binary.
  keeper,     // The one that points to it.
  keeper_size,
  binary,
  is_claimed,  // It was called a leak at a checkpoint, and not at the end.

  limit,            // That --max-peak gave.
  is_between_runs,  // Of growth.

  is_tensor,
  // What frameworks' pools had reserved, and had in tensors, when memory ran out or at a peak.
  reserved_bytes,
  tensor_bytes,
  is_unsure,  // Tensors have come and gone since the launch.

  // A GPU fault.
  could_be_dumped,  // The run was without --explain-faults.
  warp,             // Of its thread_block.
  other_launches,   // At other stacks, which the dump does not rule out.
};

// What holds a pointer.
enum class Keeper : std::uint8_t {
  global,
  thread_variable,
  stack,  // Or a register.
  heap_block,
  mapping,
  cuda_block,
  handle,
};

// What an address or a handle was used as.
enum class Use : std::uint8_t {
  argument,
  result,  // The place for an allocator's result.
  destination,
  source,
  variable,        // A device variable, in a copy.
  kernel_pointer,  // A kernel's parameter that is a pointer by its type.
  kernel_word,     // Any other word of the parameters.
  operand,         // A library call's tensor or workspace.
  descriptor,
  graph_copy,  // By a graph's copy or memset.
  cpu_read,
  cpu_write,
  destruction,
  range,       // Of a call that neither reads nor writes it, such as a prefetch.
  graph_code,  // A module, by a graph's kernel.
  kernel_access,
  kernel_fault,  // As the driver's dump shows it.
};

class Facts {
 public:
  using Value = std::variant<std::uint64_t, std::string>;

  void set(Fact fact, Value value) { values_.insert_or_assign(fact, std::move(value)); }

  [[nodiscard]] bool has(Fact fact) const { return values_.contains(fact); }

  // Zero and empty for a fact that is absent.
  [[nodiscard]] std::uint64_t number(Fact fact) const;
  [[nodiscard]] std::string_view text(Fact fact) const;
  [[nodiscard]] Use use() const { return static_cast<Use>(number(Fact::use)); }

  // Both are false for a leak that was not traced.
  [[nodiscard]] bool is_reachable() const { return number(Fact::reachable) != 0; }
  [[nodiscard]] bool is_unreachable() const { return has(Fact::reachable) && !is_reachable(); }

  [[nodiscard]] const std::map<Fact, Value>& all() const { return values_; }

 private:
  std::map<Fact, Value> values_;
};

}  // namespace cuguard
