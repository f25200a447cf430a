// The report of last resort, for when there is no bin/cuguard or no file to give it.
#pragma once

#include <string>

#include "ledger/reader.hpp"
#include "options/options.hpp"

namespace cuguard::runtime {

struct PlainReport {
  std::string text;
  bool fails = false;
};

// `ledger` must be this process's own: frames are named from the loaded modules.
PlainReport make_plain_report(const ledger::Ledger& ledger, const Options& options);

// One finding or leak of that report.
std::string plain_finding(const ledger::Ledger& ledger, const Finding& recorded);

}  // namespace cuguard::runtime
