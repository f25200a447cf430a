// Puts a twin together from the copies of its functions.

#include "device_code/twin/loops.hpp"
#include "device_code/twin/routines.hpp"
#include "device_code/twin/slicer.hpp"
#include "device_code/twin/tests.hpp"
#include "text/strings.hpp"

namespace cuguard::twin {
namespace {

constexpr std::size_t kMostStatementsInTwin = 2'000'000;

std::string register_limit(unsigned most) { return fmt::format("\n.maxnreg {}", most); }

// Whether a loop around it could see what another block writes.
bool can_poll(const ptx::Statement& statement) {
  if (statement.space() == ptx::Space::shared) return false;
  return statement.is("atom") || statement.is("membar") || statement.is("fence") ||
         (statement.is("ld") && (!is_plain_load(statement) || statement.has(".cg")));
}

// One instance, with its checks.
struct Copy {
  const Instance* instance;
  std::string name;
  const Copy* caller = nullptr;  // The first, and the statement there.
  std::size_t call = 0;
  bool has_other_callers = false;
  Guards guards = {};
  std::set<Index> words = {};  // Those that it and its callees load.
};

class Assembler {
 public:
  Assembler(std::span<const ptx::Unit* const> units, const Wishes& wishes)
      : units_(units), workshop_(units), wishes_(wishes) {
    workshop_.index_of({Word::kMailbox});
    workshop_.index_of({Word::kLaunch});
  }

  Twin make(std::string_view name) && {
    list_copies(workshop_.tracer.trace_kernel(workshop_.program.kernel(name)));
    for (Copy& copy : copies_) add_checks(copy);
    // What a function needs is known once it has been printed, and its callers then need it too.
    std::string functions;
    for (bool is_settled = false; !is_settled;) {
      is_settled = true;
      functions.clear();
      for (auto copy = copies_.rbegin(); copy != copies_.rend(); ++copy) {
        const std::size_t before = copy->words.size();
        functions += print(*copy);
        is_settled &= copy->words.size() == before || copy->caller == nullptr;
      }
    }
    return {preamble() + functions, std::move(workshop_.plan), std::move(prospect_)};
  }

 private:
  void list_copies(const Instance& kernel) {
    copies_.push_back({&kernel, std::string(kernel.routine->name)});
    std::size_t statements = 0;
    for (std::size_t next = 0; next < copies_.size(); ++next) {
      const Copy& caller = copies_[next];
      statements += caller.instance->routine->body.size();
      if (statements > kMostStatementsInTwin) {
        throw Error("it has more than {} statements", kMostStatementsInTwin);
      }
      for (const auto& [statement, callee] : caller.instance->callees) {
        Copy*& known = by_instance_[callee];
        if (known != nullptr) {
          known->has_other_callers = true;
          continue;
        }
        known = &copies_.emplace_back(
            Copy{callee, fmt::format("cuguard_function{}", copies_.size()), &caller, statement});
      }
    }
  }

  // With the functions that it is inlined in, and the call of its own where there is only one.
  Index place_of(const Copy& copy, Index location) {
    if (const auto known = places_.find({&copy, location}); known != places_.end()) {
      return known->second;
    }
    const Routine& routine = *copy.instance->routine;
    std::vector<Place>& places = workshop_.plan.places;
    Index outer = kNone;
    if (copy.caller != nullptr) {
      outer =
          copy.has_other_callers
              ? place_of(copies_.front(), kNone)
              : place_of(*copy.caller, copy.caller->instance->routine->body[copy.call].location);
    }
    const Index first = places_[{&copy, location}] = places.size();
    if (location == kNone) places.push_back({{std::string(routine.name), "", 0}});
    for (Index at = location; at != kNone; at = routine.locations[at].inlined_at) {
      const ptx::Location& here = routine.locations[at];
      if (at != location) places.back().caller = places.size();
      places.push_back({{here.inlined_name.empty() ? std::string(routine.name)
                                                   : routine.unit->debug_string(here.inlined_name),
                         std::string(routine.unit->file(here.file)), here.line}});
    }
    places.back().caller = outer;
    return first;
  }

  void note_prospect(const Instance& instance, const Needs& needs) {
    const Routine& routine = *instance.routine;
    const auto is_provable = [&](const Doubt& doubt) {
      return routine.is_kernel && doubt.base.has_origin();
    };
    prospect_.has_other_checks |=
        wishes_.checks_contents || !std::ranges::all_of(needs.bounds, is_provable);
    if (wishes_.doubtful || std::ranges::none_of(needs.bounds, is_provable)) return;
    prospect_.slice = slice_of(instance, workshop_.tracer, needs.bounds);
    for (const ptx::Statement& directive : routine.directives) {
      prospect_.counts_clusters |= directive.is(".blocksareclusters");
      prospect_.has_fixed_block |= directive.is(".reqntid");
    }
  }

  void add_checks(Copy& copy) {
    std::vector<Check>& checks = workshop_.plan.checks;
    const std::size_t first = checks.size();
    workshop_.plan.may_wait |= std::ranges::any_of(copy.instance->routine->body, can_poll);
    const Needs needs = needs_of(*copy.instance, workshop_.tracer, wishes_);
    note_prospect(*copy.instance, needs);
    copy.guards = place_guards(*copy.instance, workshop_.tracer, needs, workshop_.plan);
    for (Check& check : std::span(checks).subspan(first)) {
      for (Member& member : check.members) {
        member.place = place_of(copy, copy.instance->routine->body[member.place].location);
      }
    }
  }

  void fill_shared_memory(Printer& printer) const {
    bool has_any = false;
    for (const Datum& datum : workshop_.program.data()) {
      if (datum.space != ptx::Space::shared || datum.alignment < sizeof kUnwritten) continue;
      has_any = true;
      printer.line("{}", filling_loop(name_of(datum), datum.size != 0 ? std::to_string(datum.size)
                                                                      : "%dynamic_smem_size"));
    }
    if (has_any) printer.line("bar.sync 0;");
  }

  // These return the code that belongs behind the function's own.
  std::string print_guarded(Printer& printer, const Copy& copy, std::size_t index) const {
    std::string asides;
    const auto& guards = copy.guards.by_slot;
    for (auto guard = guards.lower_bound({index});
         guard != guards.end() && guard->first.position == index; ++guard) {
      for (const std::size_t moved : guard->second.moved) printer.print_moved(moved, index);
      asides += print_tests(printer, guard->second.tests, index);
    }
    const ptx::Statement& statement = printer.routine().body[index];
    if (!statement.is("call")) {
      printer.print(index);
    } else if (const auto& callees = copy.instance->callees; callees.contains(index)) {
      const Copy& callee = *by_instance_.at(callees.at(index));
      printer.print_call(index, callee.name, callee.words);
    } else {
      printer.print_call(index, target_of(statement).text, {});
    }
    return asides;
  }

  std::string print_loop(Printer& printer, const Copy& copy, const Loop& loop) const {
    const std::string name = printer.new_label();
    const std::string goes_on =
        printer.operand({&*printer.routine().body[loop.branch].guard, loop.branch}, loop.branch);
    printer.line("@{0} bra {1}_guarded;\n{1}:", print_forecast(printer, loop), name);
    for (std::size_t index = loop.first; index < loop.branch; ++index) printer.print_unmoved(index);
    printer.line("@{0} bra {1};\n{1}_end:", goes_on, name);

    std::string usual = printer.exchange_code({});
    std::string asides;
    printer.print_rare_label(name + "_guarded");
    printer.line(".pragma \"nounroll\";");
    for (std::size_t index = loop.first; index < loop.branch; ++index) {
      asides += print_guarded(printer, copy, index);
    }
    printer.line("@{0} bra {1}_guarded;\nbra {1}_end;", goes_on, name);
    return printer.exchange_code(std::move(usual)) + asides;
  }

  std::string print(Copy& copy) {
    const Routine& routine = *copy.instance->routine;
    Printer printer(workshop_, routine, copy.guards);
    if (routine.is_kernel && wishes_.checks_contents) fill_shared_memory(printer);
    const std::map<std::size_t, Loop> loops = find_loops(routine, copy.guards);
    std::string asides;
    for (std::size_t index = 0; index < routine.body.size(); ++index) {
      if (const auto loop = loops.find(index); loop != loops.end()) {
        asides += print_loop(printer, copy, loop->second);
        index = loop->second.branch;
      } else {
        asides += print_guarded(printer, copy, index);
      }
    }
    copy.words = printer.loaded_words();
    return fmt::format("{}\n{{\n{}{}ret;\n{}}}\n", head_of(copy), printer.opening(),
                       printer.exchange_code({}), asides);
  }

  std::string head_of(const Copy& copy) {
    const Routine& routine = *copy.instance->routine;
    Printer printer(workshop_, routine, copy.guards);
    std::vector<std::string> results;
    std::vector<std::string> parameters;
    for (Index i = 0; i < routine.results + routine.parameters; ++i) {
      (i < routine.results ? results : parameters)
          .push_back(printer.declaration(routine.variables[i]));
    }
    if (!routine.is_kernel) {
      for (const Index word : copy.words) {
        parameters.push_back(fmt::format(".param .b64 cuguard_word{}", word));
      }
      return fmt::format(".func {} {}({})", results.empty() ? "" : "(" + join(results, ", ") + ")",
                         copy.name, join(parameters, ", "));
    }
    parameters.push_back(
        fmt::format(".param .align 8 .b8 cuguard_words[{}]", 8 * workshop_.plan.words.size()));
    std::string head = fmt::format(".visible .entry {}({})", copy.name, join(parameters, ", "));
    for (const ptx::Statement& directive : routine.directives) {
      if (wishes_.most_registers == 0 || !directive.is(".maxnreg")) {
        head += "\n" + printer.directive(directive);
      }
    }
    return wishes_.most_registers != 0 ? head + register_limit(wishes_.most_registers) : head;
  }

  std::string preamble() {
    std::string text =
        fmt::format(".version {}.{}\n.target {}\n.address_size 64\n", workshop_.version.first,
                    workshop_.version.second, copies_.front().instance->routine->unit->target());
    for (const auto& [name, declaration] : workshop_.program.imports()) {
      text += fmt::format(".extern {}\n", declaration);
    }
    for (const Datum& datum : workshop_.program.data()) {
      if (datum.is_borrowed) continue;
      text += fmt::format("{}{} {}{} {};\n", datum.is_external ? ".extern " : "",
                          replace_all(datum.type, ".const", ".global"), name_of(datum),
                          datum.dimensions, datum.initializer);
    }
    for (const Copy& copy : copies_) {
      if (copy.caller != nullptr) text += head_of(copy) + ";\n";
    }
    return text + recording_routine() + (wishes_.checks_loaded_pointers ? search_routine() : "");
  }

  std::span<const ptx::Unit* const> units_;
  Workshop workshop_;
  const Wishes& wishes_;
  Prospect prospect_;
  std::deque<Copy> copies_;  // The kernel first.
  std::map<const Instance*, Copy*> by_instance_;
  std::map<std::pair<const Copy*, Index>, Index> places_;
};

}  // namespace

Twin make_twin(std::span<const ptx::Unit* const> units, std::string_view kernel,
               const Wishes& wishes) {
  return Assembler(units, wishes).make(kernel);
}

std::string with_most_registers(std::string_view ptx, unsigned before, unsigned after) {
  return replace_all(ptx, register_limit(before), register_limit(after));
}

}  // namespace cuguard::twin
