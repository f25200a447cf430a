// Every check, in the order in which they see each event.
//
// A check is a class with any of these for the events that it wants; see model/events.hpp.
//
//   void on(Call&, const Event&)  for one that is told
//   void before(Call&, Event&)    for one that is submitted; it may answer the call
//   bool retry(Call&, Event&)     after the call has failed: whether to make it again
//   void after(Call&, Event&)     when the call has its status, whoever gave it
//
// It is called from many threads at once, and reaches all else through Call::state.
#pragma once

#include <tuple>

#include "checks/allocations.hpp"
#include "checks/captures.hpp"
#include "checks/context_ends.hpp"
#include "checks/copies/copies.hpp"
#include "checks/cpu_faults.hpp"
#include "checks/dumps/dumped_faults.hpp"
#include "checks/failed_calls.hpp"
#include "checks/forced_failures.hpp"
#include "checks/fork_use.hpp"
#include "checks/frees.hpp"
#include "checks/gpu_faults.hpp"
#include "checks/graph_memory.hpp"
#include "checks/handle_races.hpp"
#include "checks/host_frees.hpp"
#include "checks/launches/graphs.hpp"
#include "checks/launches/launches.hpp"
#include "checks/loaded_code.hpp"
#include "checks/mappings.hpp"
#include "checks/null_results.hpp"
#include "checks/objects.hpp"
#include "checks/old_driver.hpp"
#include "checks/operands/operands.hpp"
#include "checks/operands/variant_packs.hpp"
#include "checks/pools.hpp"
#include "checks/quarantine.hpp"
#include "checks/queries.hpp"
#include "checks/races/graph_races.hpp"
#include "checks/races/orderings.hpp"
#include "checks/races/stream_races.hpp"
#include "checks/ranges.hpp"
#include "checks/result_pointers.hpp"
#include "checks/shortfalls.hpp"
#include "checks/tensors.hpp"
#include "checks/twins/kernel_accesses.hpp"
#include "checks/unwritten.hpp"
#include "checks/usage.hpp"
#include "checks/views.hpp"
#include "checks/zones/async_frees.hpp"
#include "checks/zones/red_zones.hpp"

namespace cuguard::checks {

using Checks = std::tuple<  //
    DumpedFaults,           // Corrects a status before any other sees it.
    ResultPointers,         //
    ForcedFailures,         //
    Captures,               //
    Allocations,            // These two leave Call::subject for those below.
    Frees,                  //
    GraphMemory,            //
    Mappings,               //
    HostFrees,              //
    Pools,                  //
    Tensors,                //
    Copies,                 //
    Ranges,                 //
    Unwritten,              //
    LoadedCode,             //
    KernelAccesses,         // Tells the next two what it checks, and judges before zones are read.
    Launches,               //
    Graphs,                 //
    RedZones,               // Reads a zone before the quarantine answers a free.
    Quarantine,             //
    AsyncFrees,    // Before a retry, gives its blocks to the quarantine, which gives them up.
    Queries,       //
    Usage,         //
    ContextEnds,   // After those that empty a context's state, and before Objects.
    Objects,       //
    Views,         //
    Operands,      //
    VariantPacks,  //
    HandleRaces,   //
    StreamRaces,   // After those that find what a library's call touches.
    GraphRaces,    //
    Orderings,     //
    Shortfalls,    //
    OldDriver,     //
    GpuFaults,     // This and ForkUse explain failures, so that FailedCalls is quiet.
    CpuFaults,     //
    ForkUse,       //
    NullResults,   // After GpuFaults has said which contexts are dead.
    FailedCalls>;  //

}  // namespace cuguard::checks
