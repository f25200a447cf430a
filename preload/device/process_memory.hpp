// This process's memory, as the checks ask about it.
#pragma once

#include "runtime/session.hpp"
#include "track/page_filter.hpp"
#include "track/place.hpp"

namespace cuguard::preload {

// Every page that has held a tracked block.
inline constinit track::PageFilter cuda_pages;

class ProcessMemory final : public track::Memory {
 public:
  explicit ProcessMemory(runtime::Session& session) : session_(session) {}

  std::optional<track::Item> find(std::uint64_t address) override;
  track::Where probe(std::uint64_t address) override;
  bool device_reads_pageable() override;

 private:
  runtime::Session& session_;
};

}  // namespace cuguard::preload
