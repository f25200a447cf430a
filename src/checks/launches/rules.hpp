// The rules for the pointers in a kernel launch.
//
// Correct programs pass host and stale addresses to kernels all the time, unused. So only a
// parameter that is a pointer by the kernel's signature gives an error at once. Any other word
// gives a suspect, which becomes the error if the GPU then faults.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "track/kernel.hpp"
#include "track/place.hpp"

namespace cuguard::checks {

// A word of the arguments that could be an address.
struct Word {
  std::uint64_t value = 0;
  std::uint32_t parameter = 0;
  bool is_pointer = false;
};

using Words = boost::container::small_vector<Word, 32>;

// Without `doubtful`, only parameters that are pointers count.
Words collect_words(const track::Kernel& kernel, const Arguments& arguments, bool doubtful);

struct LaunchVerdict {
  std::optional<Finding> error;
  std::optional<Finding> suspect;
  bool had_doubts = false;  // A word that is no pointer by type was not in a live block.
};

// In a capture nothing runs yet: whether memory was freed is judged when the graph is launched.
enum class Judge { everything, host_pointers, freed_memory };

LaunchVerdict check_launch(std::string_view kernel, std::span<const Word> words, Judge judge,
                           track::Memory& memory);

}  // namespace cuguard::checks
