// Follows pointers from the program's roots, through its memory, to CUDA's blocks and handles. Any
// aligned word that could be such a pointer counts as one.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/facts.hpp"
#include "reach/span.hpp"

namespace cuguard::reach {

// Something that holds a pointer.
struct Link {
  Keeper kind = Keeper::global;
  std::uint32_t stack = 0;  // A HeapStackId for the host's memory, and a StackId for CUDA's.
  Span extent = {};         // For a root, the word itself.
};

struct Path {
  Link root;
  Link last;  // The root again, if that points straight at the target.
};

enum class Contents : std::uint8_t { unread, on_host, on_device };

// A block, a piece of a pool, or a handle.
struct Target {
  enum Shape : std::uint8_t { kBlock, kPiece, kHandle };

  Shape shape = kBlock;
  Span extent = {};
  bool is_suspect = false;  // The trace is for these, and ends when it has reached them all.
  bool owns_end = false;    // No other block can start where it ends.
  Contents contents = Contents::unread;
  std::uint32_t stack = 0;
  std::uint64_t leads_to = 0;  // What can be found from it, such as a library handle's stream.
  std::optional<Path> path = {};
};

class HostMemory {
 public:
  // The block or mapping that holds `address`, if it is the program's own.
  virtual std::optional<Link> find(std::uint64_t address) = 0;
  // Visits the parts that can be read, and may hold anything.
  virtual void for_each_part(Span span, const std::function<void(Span)>& visit) = 0;

 protected:
  ~HostMemory() = default;
};

class Tracer {
 public:
  // It gives each target that it reaches a path.
  explicit Tracer(std::span<Target> targets);

  // These two are for while the program stands still.
  void trace(Keeper root, Span span, HostMemory& memory);
  void trace_registers(std::span<const std::uint64_t> words, HostMemory& memory);

  // Goes on through the device blocks that were reached. `read` gives a block's bytes, or none.
  // Returns false if a suspect is left that one which could not be read may point to.
  bool trace_device(const std::function<std::string(const Target&)>& read);

  [[nodiscard]] bool is_done() const { return suspects_ == 0; }

 private:
  struct Entry : Span {
    Target* target;
  };

  void follow_root(const Link& root, std::uint64_t word, HostMemory& memory);
  void follow(const Path& path, std::uint64_t word, HostMemory* memory);
  void match(const Path& path, std::uint64_t word);
  void reach(Target& target, const Path& path);

  std::array<std::vector<Entry>, 2> blocks_;  // Pieces lie inside blocks.
  boost::unordered_flat_map<std::uint64_t, Target*> handles_;
  boost::unordered_flat_set<std::uint64_t> seen_;
  std::vector<Link> on_host_;  // Reached, and not read yet.
  std::vector<const Target*> on_device_;
  std::vector<const Target*> leading_;
  std::size_t suspects_ = 0;
};

}  // namespace cuguard::reach
