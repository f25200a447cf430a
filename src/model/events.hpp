// What hooks turn calls into.
//
// An event is either submitted with its call, so that checks see it before and after CUDA does and
// may answer in CUDA's place; or it is told, as something that is so. A check that subscribes to a
// base, such as Enqueue, gets every event that is derived from it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/function.hpp"
#include "model/operands.hpp"

namespace cuguard::events {

// Any call.

// Submitted for a call that there is nothing more to say about.
struct Plain {};

// Told last, if the call did not succeed.
struct Failure {
  Status status;
  std::function<std::string()> name;
  bool is_unmodelled = false;  // By the simulated device.
};

// Blocks of memory.

// Told: where an allocator is to put its result.
struct Result {
  std::uint64_t place;
};

// Submitted: asks for new memory.
struct Demand {
  const Resource* resource;
  std::uint64_t size;
};

// Submitted: asks for a block.
struct Allocate : Demand {
  bool may_pad = false;
  StreamId stream = 0;        // Zero unless it is stream-ordered.
  std::uint64_t pool = 0;     // Zero for the device's current one.
  std::uint16_t padding = 0;  // Set by checks: the hook asks for this much more.
  std::uint64_t address = 0;  // Set by the hook, on success; as is this.
  Pitch pitch = {};
};

// Told: the program wants one of its next demands to fail, or with zero, none.
struct FailAllocation {
  std::uint64_t nth_from_now;
};

// Told: memory that was there already has become a block.
struct Adopt {
  const Resource* resource;
  std::uint64_t address;
  std::uint64_t size;
};

// Told: so has another process's block.
struct Import {
  const Resource* resource;
  std::uint64_t address;
};

// Told: a graph's new node will allocate these addresses at each launch.
struct PlanBlock {
  std::uint64_t address;
  std::uint64_t size;
};

// Submitted for the driver's call.
struct Release {
  std::uint64_t address;
  Releaser releaser;
  StreamId stream = 0;  // Zero unless it is stream-ordered.
};

// Submitted for the runtime's call, which may never reach the driver.
struct RuntimeRelease {
  std::uint64_t address;
  Releaser releaser;
};

// Submitted: releases all the mappings in a range.
struct Unmap {
  std::uint64_t address;
  std::uint64_t size;
  std::vector<std::uint64_t> mappings = {};  // Set by checks.
};

// Submitted: asks what the driver knows about an address.
struct Query {
  std::uint64_t address;
  // Set by checks.
  std::uint64_t asked = address;  // What the hook asks about in its place.
  std::uint64_t size = 0;         // Of the live block there, if any.
  std::uint64_t padding = 0;      // By how much the driver takes it for larger.
};

// Submitted: gives a block to another process.
struct Export : Query {};

// Submitted: is about these bytes, and fails unless each range lies within one block.
struct Refer {
  std::span<const Range> ranges;
};

// Submitted: the same for one range, whose size must be zero or that of its whole block.
struct Attach : Refer {
  bool is_whole = false;  // Set by checks: the hook passes zero.
};

// Told: the driver has said how much memory is free.
struct FreeMemory {
  std::size_t& bytes;
};

// Told: the program's own pool hands a piece of a block out, and takes one back.
struct PoolAllocate {
  std::uint64_t address;
  std::uint64_t size;
};
struct PoolRelease {
  std::uint64_t address;
};

// Told, under the framework's name: its pool hands a tensor out, and takes one back.
struct TensorMade {
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t room;  // With what the pool has rounded it up by.
};
struct TensorFreed {
  std::uint64_t address;
};

// Told likewise: the framework has passed its pool by, and the block there is one tensor.
struct TensorIsBlock {
  std::uint64_t address;
};

// Told: the program is about to call free, delete or realloc; or munmap.
struct HostRelease {
  std::uint64_t address;
};
struct HostUnmap {
  std::uint64_t address;
  std::uint64_t size;
};

// Objects.

// Told: the call has made one.
struct Create {
  Handle handle;
  std::uint64_t size = 0;
};

// Told: the call is about to use one.
struct Need {
  Handle handle;
};

// Told: the handle stands for something that the program does not own, or no longer does.
struct Borrow {
  Handle handle;
};
struct Surrender {
  Handle handle;
};

// A way to destroy an object later.
struct Disposal {
  Status (*destroy)(std::uint64_t) = nullptr;
  const std::atomic<bool>* is_loaded = nullptr;  // Whether its library still is.
};

// Submitted for the call of the driver or a library.
struct Destroy {
  Handle handle;
  Disposal disposal = {};      // For plain data.
  bool was_capturing = false;  // Set by checks.
};

// Submitted for the runtime's call, which may never reach the driver.
struct RuntimeDestroy {
  Handle handle;
  bool was_destroyed = false;  // Set by checks.
};

// Told: the call is about to use whatever is there, such as to make a texture of it.
struct View {
  std::uint64_t address;
  std::string_view operand = {};  // Of a library's call.
};

// Work on streams.

// Submitted, as one of those below.
struct Enqueue {
  StreamId stream;  // Zero if the work is only put in a graph.
};

struct Copy : Enqueue {
  std::span<const Transfer> transfers;
  bool is_blocking = false;
  bool is_async = true;  // By its name. A memset that is not may still return before it is done.
};

// Work that runs kernels.
struct Run : Enqueue {
  std::uint32_t number = 0;  // Set by checks.
};

struct Launch : Run {
  std::uint64_t kernel;
  Arguments arguments;
  Geometry geometry = {};
  // Set by checks.
  bool is_checked_inside = false;  // Or will be, once it is in an executable graph.
  Substitute substitute = {};      // If it has a kernel, the hook launches that.
};

struct LaunchGraph : Run {
  std::uint64_t executable;
};

// Told: the runtime has rejected a copy to or from a device variable.
struct RejectedVariableCopy {
  std::uint64_t offset;
  std::uint64_t size;
  std::function<std::optional<std::uint64_t>()> variable_size;
};

// Submitted: the host waits for work, or asks whether it is done.
struct Wait {};

// Told: the host has waited for a stream, or for a context, which is zero for the current one.
struct StreamIdle {
  StreamId stream;
};
struct ContextIdle {
  ContextId context;
};

// Told: the host has found an event complete.
struct EventDone {
  std::uint64_t event;
};

// The order of work. All of these are told, but for a host function.

// Work that touches no memory that is known.
struct Order {
  StreamId stream;
  Link link = {};
};

// All later work may come after all that is queued.
struct Barrier {};

struct RecordEvent {
  std::uint64_t event;
  StreamId stream;
};

struct AwaitEvent {
  std::uint64_t event;
  StreamId stream;  // Zero for all of a context's.
};

// Another process can now record it, and wait for it.
struct ShareEvent {
  std::uint64_t event;
};

struct HostFunction {
  StreamId stream;
  std::uint64_t ticket = 0;  // Set by checks: the hook tells of the function's end with this.
};
struct HostFunctionEnded {
  std::uint64_t ticket;
};

// A library's handle is to use this stream.
struct SetStream {
  Handle handle;
  StreamId stream;
};

// Device code. All of these are told.

// `code` is a module or a library, and `image` what the driver was given for it.
struct LoadedCode {
  std::uint64_t code;
  const void* image;
  bool is_lasting = false;  // It is a part of a loaded binary.
};

// The module is a library's, in some context.
struct LibraryModule {
  std::uint64_t module;
  std::uint64_t library;
};

// The driver's linker, or NVRTC, has been given an input, has made a cubin, or is gone.
struct LinkInput {
  std::uint64_t link;
  std::string_view image;
};
struct LinkOutput {
  std::uint64_t link;
  const void* image;
};
struct LinkEnded {
  std::uint64_t link;
};

// Some kernel's attributes have changed.
struct ConfiguredKernel {};

// Graphs.

// Submitted. `target` is a graph of the program's that the capture adds to, or zero.
struct BeginCapture {
  StreamId stream;
  std::uint64_t target = 0;
};
struct EndCapture {
  StreamId stream;
  std::uint64_t target = 0;  // Set by checks.
};

// Told: the call has added one that touches memory.
struct AddNode : NodeOfGraph {};

// Told: an executable graph was made or updated from a graph.
struct Instantiate {
  std::uint64_t executable;
  std::uint64_t graph;
  bool is_update = false;
  mutable std::optional<std::vector<GraphNode>> nodes = {};  // See State::nodes_of.
};

// Told: one of its nodes now does this. It is named by its handle in the first of those graphs.
struct ChangeNode {
  std::uint64_t executable;
  std::uint64_t node;
  std::vector<GraphNode> work;
  std::uint64_t child = 0;  // The graph that it runs, if it is such a node.
};

struct EnableNode {
  std::uint64_t executable;
  std::uint64_t node;
  bool is_enabled;
};

// Library calls.

// Asks the library, which knows of every way to set a descriptor. No dimensions if it is unset.
using ShapeReader = std::function<Shape(const Handle& descriptor)>;

// Submitted: a call inside a handle that only one thread may use at a time.
struct Enter {
  Handle handle;            // With no resource if the library's handles have no such rule.
  bool is_counted = false;  // Set by checks.
};

// What a call queues, and where.
struct LibraryWork {
  Handle owner = {};    // If it has one, that gives the stream.
  StreamId stream = 0;  // Zero if it queues nothing.
  bool may_wait = false;
  std::uint64_t result = 0;  // It waits for this, unless it is on the device.
  // Set by checks.
  boost::container::small_vector<Touch, kUsualOperands> touches = {};
  std::uint64_t captured_before = 0;
};

struct Compute : Enter {
  std::span<const Operand> operands;
  std::span<const Handle> descriptors;  // Those that must have been set.
  ShapeReader shape_of;
  LibraryWork work = {};
};

// Runs a plan of cuDNN's backend API.
struct Execute : Enter {
  std::uint64_t plan;
  std::uint64_t pack;
  std::function<std::uint64_t()> workspace_size;
  LibraryWork work = {};
};

// Told: the call has filled a descriptor in.
struct Describe {
  Handle descriptor;
};

// Told: the library has rejected a call that reads these.
struct RejectedDescriptors {
  std::span<const Handle> descriptors;
  ShapeReader shape_of;
};

// Told: a backend descriptor has been given one.
struct Attribute {
  enum class Name {
    tensor_id,
    dimensions,
    strides,
    element_bits,
    is_by_value,
    irregularity,  // Ragged, vectorized or reordered: the shape does not give the size.
    pack_ids,
    pack_pointers,
    overridden_ids,  // The pack gives these tensors other shapes than the plan's.
    workspace,
    parts,    // The descriptors that it is built from.
    outputs,  // Those of an operation's parts that it writes.
  };

  std::uint64_t descriptor;
  Name name;
  std::span<const std::uint64_t> values;
};

// The life of the process and its contexts. All of these are told.

struct DriverStarted {};

// The program is about to read or change the settings of the driver's core dumps.
struct DumpSettings {};

// The kernels of a module or library are about to become void; and then have.
struct UnloadingCode {
  std::uint64_t code = 0;
};

struct UnloadedCode {
  std::uint64_t code;
};

// A green context is a share of a primary one, which owns all that is made in it.
struct GreenContext {
  ContextId context;
  ContextId primary;
};

// The first is not told for a context that ends with its last release, which cannot be foreseen.
struct ContextEnding {
  ContextId context;
};
struct ContextEnded {
  ContextId context;
};

// From the handler of SIGSEGV.
struct CpuFault {
  std::uint64_t address;
  std::uintptr_t instruction;
  bool is_write;
};

// A test is about to begin, or to ask for its findings.
struct Checkpoint {};

// The process is exiting, and CUDA still works.
struct Exit {};

}  // namespace cuguard::events
