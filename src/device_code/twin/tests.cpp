#include "device_code/twin/tests.hpp"

#include "device_code/twin/mailbox.hpp"

namespace cuguard::twin {
namespace {

using ptx::Operand;
using ptx::Space;

std::string_view modifier_for(Space space) {
  return space == Space::shared   ? ".shared"
         : space == Space::local  ? ".local"
         : space == Space::global ? ".global"
                                  : "";
}

std::string either_holds(Printer& printer, const std::string& earlier, const std::string& next) {
  return earlier.empty() ? next : printer.compute(1, "or.pred", earlier, next);
}

class TestWriter {
 public:
  TestWriter(Printer& printer, const Test& test, std::size_t position)
      : out_(printer),
        test_(test),
        position_(position),
        bits_(test.access.space == Space::shared || test.access.space == Space::local ? 32 : 64) {}

  // Returns the predicate that it has failed.
  std::string print_test() {
    if (test_.subscript && is_aligned()) return both(is_bad_index(*test_.subscript), condition());
    address_ = address();
    return test_.is_of_contents ? is_unwritten() : is_bad();
  }

  // What it would record, and whether it does.
  struct Evidence {
    Index site;
    std::string offset;
    std::string failed;
  };

  // The test is made again, from an address that ptxas cannot tell is the same. Otherwise it would
  // keep every offset and predicate in registers, for this rare case.
  std::vector<Evidence> print_evidence(const std::string& zero) {
    if (test_.is_of_contents) {
      return {
          {test_.site, out_.compute(64, "or.b64", wide(word_at(address_)), surroundings()), ""}};
    }
    address_ = test_.subscript
                   ? address(zero)
                   : out_.compute(bits_, typed("xor.b"), address_,
                                  bits_ == 32 ? zero : out_.compute(64, "cvt.u64.u32", zero));
    offsets_.clear();
    const std::string failed = is_bad();
    if (!test_.value.has_origin()) offsets_.push_back(address_);
    std::vector<Evidence> all;
    for (const std::string& offset : offsets_) {
      all.push_back({static_cast<Index>(test_.site + all.size()), wide(offset), failed});
    }
    return all;
  }

 private:
  std::string is_bad_index(const Subscript& subscript) {
    const std::string indices =
        out_.load({subscript.is_signed ? Word::kSignedIndices : Word::kUnsignedIndices,
                   test_.value.origins[0], test_.span(), test_.alignment, subscript.scale,
                   subscript.shift + test_.first});
    const std::string lowest = out_.new_register(32);
    const std::string count = out_.new_register(32);
    out_.line("mov.b64 {{{}, {}}}, {};", lowest, count, indices);
    const std::string index =
        out_.compute(32, "sub.s32", out_.operand(subscript.index, position_), lowest);
    return out_.compute(1, "setp.ge.u32", index, count);
  }

  std::string is_bad() {
    std::string is_bad;
    for (const Index origin : test_.value.origins) is_bad = both(is_bad, is_outside(origin));
    if (!test_.value.has_origin()) is_bad = is_not_live();
    if (!is_aligned()) {
      const std::string aligned = plus(address_, test_.aligned - test_.first);
      const std::string rest = out_.compute(32, "and.b32", low_word(aligned), test_.alignment - 1);
      is_bad = out_.compute(1, "setp.ne.or.u32", rest, 0, is_bad);
    }
    return both(is_bad, condition());
  }

  std::string narrow(const std::string& value) {
    return bits_ == 64 ? value : out_.compute(32, "cvt.u32.u64", value);
  }

  [[nodiscard]] std::string typed(std::string_view opcode) const {
    return fmt::format("{}{}", opcode, bits_);
  }

  std::string read(const Operand& operand) {
    return out_.operand({&operand, test_.statement}, position_);
  }

  // Of a shared or local address the hardware, too, takes 32 bits.
  std::string sized(const Reading& reading) {
    const std::string value = out_.operand(reading, position_);
    if (reading.operand->kind != Operand::kRegister) {
      return out_.compute(bits_, typed("mov.u"), value);
    }
    const unsigned bits = out_.routine().registers[reading.operand->index].bits;
    return bits == bits_ ? value
                         : out_.compute(bits_, fmt::format("cvt.u{}.u{}", bits_, bits), value);
  }

  std::string plus(const std::string& value, std::int64_t number) {
    return number != 0 ? out_.compute(bits_, typed("add.s"), value, number) : value;
  }

  std::string low_word(const std::string& value) {
    return bits_ == 32 ? value : out_.compute(32, "cvt.u32.u64", value);
  }

  std::string wide(const std::string& value) {
    return bits_ == 64 ? value : out_.compute(64, "cvt.s64.s32", value);
  }

  // An empty predicate is one that always holds.
  std::string both(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : out_.compute(1, "and.pred", a, b);
  }

  std::string address(const std::string& zero = "0") {
    std::string base = plus(sized(test_.base), test_.first);
    if (const auto& subscript = test_.subscript) {
      const std::string index =
          out_.compute(32, "add.s32", out_.operand(subscript->index, position_), zero);
      return out_.compute(64, subscript->is_signed ? "mad.wide.s32" : "mad.wide.u32", index,
                          subscript->scale, base);
    }
    if (test_.access.step == nullptr) return base;
    return out_.compute(bits_, bits_ == 32 ? "mad.lo.s32" : "mad.wide.s32",
                        read(*test_.access.step), test_.access.scale, base);
  }

  std::string condition() {
    const Access& access = test_.access;
    std::string holds;
    if (test_.guard != nullptr) {
      holds = out_.compute(1, "and.pred", read(*test_.guard), read(*test_.guard));
    }
    if (access.ignored != nullptr) {
      holds = both(holds, out_.compute(1, "not.pred", read(*access.ignored)));
    }
    if (access.length != nullptr) {
      holds = both(holds, out_.compute(1, "setp.ne.u32", read(*access.length), 0));
    }
    if (access.lanes != 0) {
      const std::string lane = out_.compute(32, "mov.u32", "%laneid");
      holds = both(holds, out_.compute(1, "setp.lt.u32", lane, access.lanes));
    }
    return holds;
  }

  [[nodiscard]] const Origin& origin_at(Index index) const {
    return out_.workshop().plan.origins[index];
  }

  [[nodiscard]] bool is_aligned() const {
    return is_aligned_like_origins(test_, out_.workshop().plan);
  }

  std::string low_of(Index index) {
    if (!origin_at(index).is_relative()) return out_.load({Word::kLow, index});
    const ptx::Variable& variable = out_.workshop().tracer.variable_of(index);
    if (test_.access.space == Space::shared) {
      return out_.start_of(static_cast<const Datum&>(variable));
    }
    const std::string name = variable.space == Space::shared
                                 ? name_of(static_cast<const Datum&>(variable))
                                 : out_.name_of_variable(variable);
    std::string low = out_.compute(bits_, typed("mov.u"), name);
    if (test_.access.space != Space::generic) return low;
    return out_.compute(64, fmt::format("cvta{}.u64", modifier_for(variable.space)), low);
  }

  std::string limit_of(Index index) {
    const Origin& origin = origin_at(index);
    const std::uint64_t span = test_.span();
    if (origin.kind == Origin::kSharedArray || origin.kind == Origin::kFrame) {
      return std::to_string(origin.size >= span ? origin.size - span + 1 : 0);
    }
    const bool is_for_host = is_aligned() && !origin.is_relative();
    return narrow(out_.load({Word::kLimit, index, span, is_for_host ? test_.alignment : 1}));
  }

  std::string is_outside(Index origin) {
    const std::string offset = out_.compute(bits_, typed("sub.s"), address_, low_of(origin));
    offsets_.push_back(offset);
    return out_.compute(1, typed("setp.ge.u"), offset, limit_of(origin));
  }

  std::string is_not_live() {
    const std::string mailbox = out_.load({Word::kMailbox});
    const std::string answer = out_.new_register(32);
    out_.line("call ({}), cuguard_is_live, ({}, {}, {});", answer, mailbox, address_, test_.span());
    return out_.compute(1, "setp.eq.u32", answer, 0);
  }

  std::string word_at(const std::string& address) {
    return out_.compute(bits_, typed("and.b"), address, -4);
  }

  std::string holds_pattern(const std::string& address, const std::string& happens) {
    const std::string place = word_at(address);
    const std::string word = out_.compute(32, "mov.b32", 0);
    out_.line("{}{} ld.volatile{}.b32 {}, [{}];", happens.empty() ? "" : "@", happens,
              modifier_for(test_.access.space), word, place);
    return out_.compute(1, "setp.eq.u32", word, kUnwritten);
  }

  // A vector may well be read whole when only its start is needed.
  std::string is_unwritten() {
    const std::string happens = condition();
    std::string is_first = holds_pattern(address_, happens);
    if (test_.span() <= 4) return is_first;
    return both(is_first, holds_pattern(plus(address_, test_.end - test_.first - 1), happens));
  }

  std::string surroundings() {
    const std::string beside = holds_pattern(out_.compute(bits_, typed("xor.b"), address_, 4), "");
    std::string flags = out_.compute(64, "selp.b64", Record::kNeighbourIsUnwritten, 0, beside);
    if (test_.access.space != Space::generic) return flags;
    const std::string is_shared = out_.compute(1, "isspacep.shared", address_);
    out_.line("@{} or.b64 {}, {}, {};", is_shared, flags, flags, Record::kIsInSharedMemory);
    return flags;
  }

  Printer& out_;
  const Test& test_;
  std::size_t position_;
  unsigned bits_;
  std::string address_;               // The lowest.
  std::vector<std::string> offsets_;  // From each origin.
};

void print_records(Printer& out, TestWriter& writer, bool has_failed) {
  for (const auto& [site, offset, failed] : writer.print_evidence(out.hidden_zero())) {
    if (site >= Record::kSites) throw Error("it needs more than {} checks", Record::kSites);
    const std::string behind = out.new_label();
    if (!has_failed) out.line("@!{} bra {};", failed, behind);
    const std::string mailbox = out.load({Word::kMailbox});
    const std::string launch = out.compute(32, "cvt.u32.u64", out.load({Word::kLaunch}));
    const std::string code = out.compute(32, "or.b32", launch, site);
    out.line("call cuguard_record, ({}, {}, {});\n{}:", mailbox, code, offset, behind);
  }
}

}  // namespace

bool is_aligned_like_origins(const Test& test, const Plan& plan) {
  if (test.alignment == 1) return true;
  const Value& value = test.value;
  return value.has_origin() && (std::uint64_t{1} << value.zeros) >= test.alignment &&
         test.aligned % static_cast<std::int64_t>(test.alignment) == 0 &&
         std::ranges::all_of(value.origins, [&](Index index) {
           const Origin& origin = plan.origins[index];
           return !origin.is_relative() || origin.alignment >= test.alignment;
         });
}

std::string print_conditions(Printer& printer, std::span<const Test> tests, std::size_t position,
                             std::string earlier) {
  for (const Test& test : tests) {
    earlier = either_holds(printer, earlier, TestWriter(printer, test, position).print_test());
  }
  return earlier;
}

std::string print_tests(Printer& printer, std::span<const Test> tests, std::size_t position) {
  std::vector<TestWriter> writers;
  std::string any;
  for (const Test& test : tests) {
    any = either_holds(printer, any, writers.emplace_back(printer, test, position).print_test());
  }
  const std::string aside = printer.new_label();
  printer.line("@{0} bra {1};\n{1}_back:", any, aside);

  std::string usual = printer.exchange_code({});
  printer.print_rare_label(aside);
  for (TestWriter& writer : writers) print_records(printer, writer, writers.size() == 1);
  printer.line("bra {}_back;", aside);
  return printer.exchange_code(std::move(usual));
}

}  // namespace cuguard::twin
