// Merges ledgers into one report.
#pragma once

#include "report/owners.hpp"
#include "report/site_findings.hpp"
#include "report/stacks.hpp"

namespace cuguard::report {

class Builder {
 public:
  struct Settings {
    bool with_sites = false;  // Naming every stack takes time.
    Policy policy = {};
  };

  // The store must outlive the report.
  Builder(StackStore& store, Settings settings) : store_(store), settings_(settings) {}

  // One process of the run. Throws Error.
  void add(const ledger::Ledger& ledger);

  // A process of a rerun with a forced failure. It adds only the errors that are new.
  void add_rerun(const ledger::Ledger& ledger);

  // Only the findings that the ledger recorded from `first` on.
  void add_recent(const ledger::Ledger& ledger, FindingId first);

  Report finish() &&;

 private:
  struct Entry {
    cuguard::Finding found;  // Its count, bytes and facts are added up, and worded at the end.
    Finding finding;
    std::uint64_t largest_part = 0;  // The bytes of the site whose stack the finding shows.
  };
  using Key = std::tuple<Kind, Frames, std::string>;

  // The ledger being added.
  struct Source {
    const ledger::Ledger& ledger;
    LedgerStacks stacks;
    bool is_rerun = false;
  };

  void add_recorded(Source& source, FindingId first);
  void add_claimed(Source& source, const ledger::FindingRecord& record);
  void add_site_findings(Source& source);
  void add_site(Source& source, const ledger::Site& site, const Owner& owner, bool is_growing);
  void add_process(const ledger::Ledger& ledger);
  static Entry entry_for(Source& source, const cuguard::Finding& found);
  static Entry about_site(Source& source, const cuguard::Finding& found);
  // Entries with equal keys are one finding.
  static Key key_of(const Entry& entry);
  void merge(Source& source, Entry entry);

  StackStore& store_;
  Settings settings_;
  Report report_;
  std::map<Key, Entry> entries_;
  std::map<std::tuple<Frames, std::string, std::string, std::string>, Site> sites_;
};

}  // namespace cuguard::report
