// Turns the stacks of ledgers into named ones.
#pragma once

#include <unordered_map>
#include "ledger/reader.hpp"
#include "report/model.hpp"
#include "symbolize/symbolizer.hpp"

namespace cuguard::report {

// Owns the frames and stacks that reports point at. Equal stacks have equal addresses.
class StackStore {
 public:
  symbolize::Symbolizer& symbolizer() { return symbolizer_; }
  const Stack* intern(Frames frames);

 private:
  symbolize::Symbolizer symbolizer_;
  std::map<Frames, Stack> stacks_;
};

// The stacks of one ledger, each named when it is first asked for.
class LedgerStacks {
 public:
  // Takes in the names that were saved beside the ledger, if any. Throws Error.
  LedgerStacks(const ledger::Ledger& ledger, StackStore& store);

  const Stack* operator[](StackId id);

  // Names every stack, and saves the names beside the ledger at `path`. Throws Error.
  void save_names(const std::string& path);

 private:
  std::span<const Frame* const> name(const NativeFrame& frame);
  const Frame* name(const ledger::NamedFrame& frame);

  const ledger::Ledger& ledger_;
  StackStore& store_;
  symbolize::Names saved_;
  std::unordered_map<StackId, const Stack*> named_{{0, &kNoStack}};
};

}  // namespace cuguard::report
