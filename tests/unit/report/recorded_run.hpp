// A report that is built from what a test writes to a ledger.
#pragma once

#include "fake_memory.hpp"
#include "report/builder.hpp"
#include "report/suppressor.hpp"

namespace cuguard::report {

struct RecordedRun {
  StackId stack_in(const char* function) {
    const PythonFrame frame{function, "train.py", 1};
    return memory.writer.add_stack({}, {&frame, 1}, 0);
  }

  Report built() {
    Builder builder(store, {});
    builder.add(memory.read());
    return std::move(builder).finish();
  }

  test::FakeMemory memory;
  StackStore store;
};

inline bool suppresses(std::string_view text, const Finding& finding) {
  return Suppressor(parse_suppressions(text, "f")).match(finding).has_value();
}

}  // namespace cuguard::report
