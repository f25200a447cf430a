// The findings that follow from a site's counters: leaks, caches, live memory and growth.
#pragma once

#include "report/model.hpp"

namespace cuguard::report {

// What the findings about one or more sites add up to, and are worded from.
struct Tally {
  std::string resource;
  std::string label;
  std::string release;
  bool is_memory = false;
  std::uint64_t blocks = 0;        // For `cached`, which mixes blocks and objects.
  std::uint64_t handle_bytes = 0;  // What leaked library handles hold inside.
  bool is_growing = false;
  bool is_driver_only = false;
};

// Whether the site kept reaching new highs through much of a run of `calls` CUDA calls.
bool grows_steadily(const ledger::Site& site, std::uint64_t calls);

// Writes the finding's message and fix.
void put_in_words(Finding& finding, const Tally& tally);

}  // namespace cuguard::report
