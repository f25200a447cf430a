#include "device_code/twin/slicer.hpp"

#include <map>

#include "device_code/twin/step_writer.hpp"

namespace cuguard::twin {
namespace {

using proof::Source;
using ptx::Operand;
using ptx::Space;
using ptx::Statement;

class Slicer {
 public:
  Slicer(const Instance& instance, Tracer& tracer)
      : body_(instance.routine->body), tracer_(tracer), writer_(instance, tracer, slice_) {
    slice_.most_threads = ptx::most_threads_of(*instance.routine);
  }

  proof::Slice cut(std::span<const Doubt> doubts) && {
    slice_.blocks.emplace_back();
    for (std::size_t index = 0; index < body_.size(); ++index) {
      for (const Doubt& doubt : take_doubts(doubts, index)) {
        if (doubt.base.has_origin()) add_goal(doubt);
      }
      read(index);
    }
    for (const auto& [block, label, condition] : jumps_) {
      if (!labels_.contains(label)) throw Error("a branch has no label");
      slice_.blocks[block].exits.push_back({labels_.at(label).block, condition});
    }
    for (const auto& [block, table, condition] : tables_) add_exits(block, table, condition);
    arrange(slice_);
    return std::move(slice_);
  }

 private:
  struct Jump {
    Index block;
    Index label;
    Source condition;
  };
  struct Label {
    Index block;
    std::size_t statement;
  };

  void start_block(std::optional<Source> way_in) {
    if (way_in) {
      slice_.blocks.back().exits.push_back({static_cast<Index>(slice_.blocks.size()), *way_in});
    }
    slice_.blocks.emplace_back();
  }

  void read(std::size_t index) {
    const Statement& statement = body_[index];
    if (statement.kind == Statement::kLabel) {
      start_block(Source());
      labels_[statement.index] = {static_cast<Index>(slice_.blocks.size() - 1), index};
      return;
    }
    const bool jumps = statement.is("bra") || statement.is("brx");
    if (!jumps && !statement.is("ret") && !statement.is("exit") && !statement.is("trap")) {
      return writer_.write(statement);
    }
    Source condition = writer_.guard_of(statement);
    if (jumps) {
      const bool is_labelled =
          !statement.operands.empty() && statement.operands.back().kind == Operand::kLabel;
      (statement.is("bra") ? jumps_ : tables_)
          .push_back({static_cast<Index>(slice_.blocks.size() - 1),
                      is_labelled ? statement.operands.back().index : kNone, condition});
    }
    condition.is_negated = !condition.is_negated;
    start_block(statement.guard ? std::optional(condition) : std::nullopt);
  }

  void add_exits(Index block, Index table, const Source& condition) {
    const std::size_t list = labels_.contains(table) ? labels_.at(table).statement + 1 : SIZE_MAX;
    if (list >= body_.size() || !body_[list].is(".branchtargets")) {
      throw Error("a branch has no list of targets");
    }
    for (const Operand& target : body_[list].operands) {
      if (target.kind != Operand::kLabel) throw Refusal(Omission::function_pointers, "");
      slice_.blocks[block].exits.push_back({labels_.at(target.index).block, condition});
    }
  }

  void add_goal(const Doubt& doubt) {
    const Access& access = doubt.access;
    proof::Goal goal{doubt.statement, access.size, access.alignment, {}};
    for (const Index origin : doubt.base.origins) {
      const Space space = tracer_.variable_of(origin).space;
      const bool has_window = access.space == Space::generic && space != Space::parameter;
      goal.homes.push_back(
          {writer_.input_for(origin), window_of(has_window ? space : Space::global)});
    }
    writer_.write_access(body_[doubt.statement], access, slice_.goals.size());
    slice_.goals.push_back(std::move(goal));
  }

  const std::vector<Statement>& body_;
  Tracer& tracer_;
  proof::Slice slice_;
  StepWriter writer_;
  std::map<Index, Label> labels_;
  std::vector<Jump> jumps_;
  std::vector<Jump> tables_;
};

}  // namespace

proof::Slice slice_of(const Instance& instance, Tracer& tracer, std::span<const Doubt> doubts) {
  return Slicer(instance, tracer).cut(doubts);
}

}  // namespace cuguard::twin
