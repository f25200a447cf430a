#include "checks/findings.hpp"

namespace cuguard::checks {

Finding about(const track::Item& item, Kind kind) {
  const SiteKey& key = item.key();
  const Resource& resource = item.resource();
  Finding finding(kind);
  finding.bytes = item.size;
  finding.with(Role::allocated, key.stack)
      .with(Fact::resource, resource.name)
      .with_flag(Fact::is_tensor, resource.is_tensor())
      .with(Fact::label, key.label)
      .with(Fact::allocated_by, key.api)
      .with(Fact::release, resource.release_for(key.layer))
      .with(resource.releaser == Releaser::destroy ? Fact::handle : Fact::block_address,
            item.address);
  if (item.size != 0) finding.with(Fact::block_size, item.size);
  if (!item.is_live()) {
    finding.with(Role::freed, item.freed.stack)
        .with(Fact::freed_by, item.freed.api)
        .with_flag(Fact::is_lost, item.state == track::State::lost);
  }
  return finding;
}

Finding about(const track::Item& block, Kind kind, std::uint64_t address) {
  return about(block, kind)
      .with(Fact::address, address)
      .with(Fact::offset, address - block.address);
}

Finding about(const track::HostBlock& block, std::uint64_t address) {
  Finding finding(block.is_freed ? Kind::use_after_free : Kind::out_of_bounds);
  finding.bytes = block.size;
  return finding.with(Role::allocated, block.allocated)
      .with(Role::freed, block.freed)
      .with(Fact::resource, "host memory")
      .with(Fact::allocated_by, "malloc or new")
      .with(Fact::freed_by, block.is_freed ? "the program" : "")
      .with(Fact::block_address, block.address)
      .with(Fact::block_size, block.size)
      .with(Fact::address, address)
      .with(Fact::offset, address - block.address);
}

Finding finding_for(const track::Release& release, std::uint64_t address, Releaser releaser) {
  if (!release.item) {
    return Finding(Kind::invalid_free)
        .with(Fact::address, address)
        .with(Fact::releaser, static_cast<std::uint64_t>(releaser));
  }
  Kind kind = Kind::invalid_free;
  if (release.outcome == track::Outcome::repeated) kind = Kind::double_free;
  if (release.outcome == track::Outcome::mismatched) kind = Kind::mismatched_free;
  return about(*release.item, kind, address);
}

Finding host_pointer(std::uint64_t address, track::Memory& memory) {
  Finding finding(Kind::host_pointer);
  if (memory.device_reads_pageable()) finding.severity = Severity::note;
  return finding.with(Fact::address, address);
}

}  // namespace cuguard::checks
