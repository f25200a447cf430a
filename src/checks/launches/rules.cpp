#include "checks/launches/rules.hpp"

#include <algorithm>

#include "checks/findings.hpp"
#include "text/bytes.hpp"

namespace cuguard::checks {
namespace {

// An end pointer can equal the start of the next block, whatever became of that.
bool ends_a_range(const Word& word, Where where, std::span<const Word> words,
                  track::Memory& memory) {
  const std::optional<track::Item> block = block_ending_at(word.value, memory);
  if (!block) return false;
  return where == Where::pageable ||
         std::any_of(words.begin(), words.end(), [&](const Word& other) {
           return block->address <= other.value && other.value < block->end();
         });
}

}  // namespace

Words collect_words(const track::Kernel& kernel, const Arguments& arguments, bool doubtful) {
  Words words;
  for (std::uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const track::Parameter& parameter = kernel.parameters[index];
    if ((!doubtful && !parameter.is_pointer) || parameter.offset % sizeof(void*) != 0) continue;
    const std::string_view bytes = bytes_of(arguments, index, parameter);
    for (std::size_t at = 0; const auto value = read_at<std::uint64_t>(bytes, at);
         at += sizeof *value) {
      if (track::could_be_address(*value)) words.push_back({*value, index, parameter.is_pointer});
    }
  }
  return words;
}

LaunchVerdict check_launch(std::string_view kernel, std::span<const Word> words, Judge judge,
                           track::Memory& memory) {
  LaunchVerdict verdict;
  for (const Word& word : words) {
    if (judge == Judge::freed_memory && !memory.find(word.value)) continue;
    const track::Place place = locate(word.value, memory);
    if (place.where == Where::live) continue;
    verdict.had_doubts = verdict.had_doubts || !word.is_pointer;

    const bool is_bad = (place.where == Where::freed && judge != Judge::host_pointers) ||
                        (place.where == Where::pageable && judge != Judge::freed_memory);
    std::optional<Finding>& slot = word.is_pointer ? verdict.error : verdict.suspect;
    const bool is_settled = slot && slot->severity == Severity::error;
    // A freed tensor's memory is still there, so no fault will ever confirm it.
    if (!word.is_pointer && place.where == Where::freed && place.block.is_tensor()) continue;
    if (!is_bad || is_settled || ends_a_range(word, place.where, words, memory)) continue;

    slot = place.where == Where::freed ? about(place.block, Kind::use_after_free, word.value)
                                       : host_pointer(word.value, memory);
    slot->with(word.is_pointer ? Use::kernel_pointer : Use::kernel_word)
        .with(Fact::kernel, kernel)
        .with(Fact::parameter, word.parameter + 1);
  }
  if (verdict.suspect && verdict.suspect->severity != Severity::error) verdict.suspect.reset();
  return verdict;
}

}  // namespace cuguard::checks
