#include "reach/tracer.hpp"

#include "text/bytes.hpp"
#include "track/place.hpp"

namespace cuguard::reach {
namespace {

constexpr std::uint64_t kWord = sizeof(std::uint64_t);

template <class Visit>
void for_each_word(Span span, HostMemory& memory, Visit visit) {
  const auto read = [&](Span part) {
    for (std::uint64_t at = round_up(part.begin, kWord); at + kWord <= part.end; at += kWord) {
      const std::uint64_t word = *reinterpret_cast<const std::uint64_t*>(at);
      if (track::could_be_address(word)) visit(at, word);
    }
  };
  memory.for_each_part(span, std::cref(read));
}

Link link_for(const Target& target) {
  return {target.shape == Target::kHandle ? Keeper::handle : Keeper::cuda_block, target.stack,
          target.extent};
}

}  // namespace

Tracer::Tracer(std::span<Target> targets) {
  for (Target& target : targets) {
    suspects_ += target.is_suspect ? 1 : 0;
    if (target.shape == Target::kHandle) {
      handles_[target.extent.begin] = &target;
    } else {
      const std::uint64_t end = target.extent.end + (target.owns_end ? 1 : 0);
      blocks_.at(target.shape).push_back({{target.extent.begin, end}, &target});
    }
  }
  for (std::vector<Entry>& entries : blocks_) sort_spans(entries);
}

void Tracer::reach(Target& target, const Path& path) {
  if (target.path) return;
  target.path = path;
  suspects_ -= target.is_suspect ? 1 : 0;
  if (target.contents == Contents::on_host) on_host_.push_back(link_for(target));
  if (target.contents == Contents::on_device) on_device_.push_back(&target);
  if (target.leads_to != 0) leading_.push_back(&target);
}

void Tracer::match(const Path& path, std::uint64_t word) {
  for (std::vector<Entry>& entries : blocks_) {
    if (const Entry* entry = find_in(entries, word)) reach(*entry->target, path);
  }
  if (const auto handle = handles_.find(word); handle != handles_.end()) {
    reach(*handle->second, path);
  }
}

void Tracer::follow(const Path& path, std::uint64_t word, HostMemory* memory) {
  match(path, word);
  while (!leading_.empty()) {
    const Target& target = *leading_.back();
    leading_.pop_back();
    match({path.root, link_for(target)}, target.leads_to);
  }
  const std::optional<Link> block = memory != nullptr ? memory->find(word) : std::nullopt;
  if (block && seen_.insert(block->extent.begin).second) on_host_.push_back(*block);
}

void Tracer::follow_root(const Link& root, std::uint64_t word, HostMemory& memory) {
  follow({root, root}, word, &memory);
  while (!on_host_.empty() && !is_done()) {
    const Path path{root, on_host_.back()};
    on_host_.pop_back();
    for_each_word(path.last.extent, memory, [&](std::uint64_t /*place*/, std::uint64_t next) {
      follow(path, next, &memory);
    });
  }
}

void Tracer::trace(Keeper root, Span span, HostMemory& memory) {
  if (is_done()) return;
  for_each_word(span, memory, [&](std::uint64_t place, std::uint64_t word) {
    if (!is_done()) follow_root({root, 0, {place, place + kWord}}, word, memory);
  });
}

void Tracer::trace_registers(std::span<const std::uint64_t> words, HostMemory& memory) {
  for (const std::uint64_t word : words) follow_root({Keeper::stack}, word, memory);
}

bool Tracer::trace_device(const std::function<std::string(const Target&)>& read) {
  bool has_read_all = true;
  while (!on_device_.empty() && !is_done()) {
    const Target& block = *on_device_.back();
    on_device_.pop_back();
    const std::string bytes = read(block);
    has_read_all &= !bytes.empty();
    const Path path{block.path->root, link_for(block)};
    for (std::size_t at = 0; const auto word = read_at<std::uint64_t>(bytes, at); at += kWord) {
      if (track::could_be_address(*word)) follow(path, *word, nullptr);
    }
  }
  return has_read_all || is_done();
}

}  // namespace cuguard::reach
