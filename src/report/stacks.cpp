#include "report/stacks.hpp"

#include <filesystem>

#include "report/folding.hpp"
#include "report/owners.hpp"

namespace cuguard::report {
namespace {

std::string names_path(const std::string& ledger_path) {
  return std::filesystem::path(ledger_path).replace_extension(".names");
}

}  // namespace

const Stack* StackStore::intern(Frames frames) {
  const auto [entry, is_new] = stacks_.try_emplace(std::move(frames));
  if (is_new) entry->second = {entry->first, fold(entry->first), caller_in(entry->first)};
  return &entry->second;
}

LedgerStacks::LedgerStacks(const ledger::Ledger& ledger, StackStore& store)
    : ledger_(ledger), store_(store) {
  std::error_code ignored;
  if (!std::filesystem::exists(names_path(ledger.path), ignored)) return;
  saved_ = symbolize::Names::load(names_path(ledger.path));
  store.symbolizer().learn(saved_);
}

std::span<const Frame* const> LedgerStacks::name(const NativeFrame& frame) {
  const ledger::Module& module = ledger_.modules[frame.module];
  return store_.symbolizer().native(ledger_.texts[module.path], ledger_.texts[module.identity],
                                    frame.offset, ledger_.header.started);
}

const Frame* LedgerStacks::name(const ledger::NamedFrame& frame) {
  const char* module = frame.kind == ledger::NamedFrame::kKernel ? symbolize::kKernelModule
                                                                 : symbolize::kPythonModule;
  return store_.symbolizer().complete(
      {ledger_.texts[frame.function], ledger_.texts[frame.file], frame.line, module, 0, ""},
      is_generated(ledger_.texts[frame.file]) ? UINT64_MAX : ledger_.header.started, saved_);
}

const Stack* LedgerStacks::operator[](StackId id) {
  if (named_[id] != nullptr) return named_[id];
  const ledger::StackFrames& stack = ledger_.stacks[id];
  Frames frames;
  auto python = stack.named.begin();
  for (const NativeFrame& native : stack.native) {
    const auto inlined = name(native);
    frames.insert(frames.end(), inlined.begin(), inlined.end());
    // Each native call of the interpreter runs Python frames up to and including an entry frame.
    bool is_running = !inlined.empty() && inlined.back()->function == "_PyEval_EvalFrameDefault";
    for (; is_running && python != stack.named.end(); ++python) {
      frames.push_back(name(*python));
      is_running = python->kind == ledger::NamedFrame::kPython;
    }
  }
  for (; python != stack.named.end(); ++python) frames.push_back(name(*python));
  return named_[id] = store_.intern(std::move(frames));
}

void LedgerStacks::save_names(const std::string& path) {
  symbolize::Names names;
  for (const ledger::StackFrames& stack : ledger_.stacks) {
    for (const NativeFrame& native : stack.native) {
      const auto [entry, is_new] = names.native.try_emplace(
          {ledger_.texts[ledger_.modules[native.module].identity], native.offset});
      if (!is_new) continue;
      for (const Frame* frame : name(native)) entry->second.push_back(*frame);
    }
    for (const ledger::NamedFrame& named : stack.named) {
      const Frame* frame = name(named);
      names.sources[{frame->file, frame->line}] = frame->source;
    }
  }
  names.save(names_path(path));
}

}  // namespace cuguard::report
