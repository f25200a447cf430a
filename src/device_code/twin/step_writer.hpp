// Says in the prover's few operations what an instruction does to registers.
#pragma once

#include "device_code/proof/slice.hpp"
#include "device_code/twin/accesses.hpp"
#include "device_code/twin/tracer.hpp"

namespace cuguard::twin {

// What makes a generic address of one in that space.
proof::Source window_of(ptx::Space space);

// It adds to the slice's last block.
class StepWriter {
 public:
  StepWriter(const Instance& instance, Tracer& tracer, proof::Slice& slice);

  // The results of an instruction that it does not know may be anything.
  void write(const ptx::Statement& statement);
  void write_access(const ptx::Statement& statement, const Access& access, Index goal);

  // Unknown for a statement that has none.
  proof::Source guard_of(const ptx::Statement& statement);
  Index input_for(Index origin);

 private:
  using Source = proof::Source;
  using Result = std::optional<Source>;

  Index input_for(const proof::Input& input);
  Source source_of(const ptx::Operand& operand, proof::Type type = {});
  // Into a new register.
  Source compute(proof::Step::Operation operation, unsigned bits, const Source& a,
                 const Source& b = {}, const Source& c = {});
  void assign(Index reg, const Source& value, const ptx::Statement& statement);

  void write_load(const ptx::Statement& load);
  Result result_of(const ptx::Statement& statement);
  Result predicate_from(const ptx::Statement& statement);
  Result comparison_from(const ptx::Statement& statement);
  Result product_from(const ptx::Statement& statement);
  Result field_from(const ptx::Statement& statement);
  Result conversion_from(const ptx::Statement& statement);

  const Instance& instance_;
  Tracer& tracer_;
  proof::Slice& slice_;
  std::map<std::tuple<Index, Index, std::uint64_t, unsigned>, Index> inputs_;
};

}  // namespace cuguard::twin
