// A program with one kernel that has PTX, and a stand-in for the GPU that runs its twin.
#pragma once

#include "checks/program.hpp"

namespace cuguard::test {

// put(int* out, long index), whose one check is site 0. No launch of it can be proved safe, since
// %gridid is added to the index.
inline constexpr std::uint64_t kPut = 0x30;
inline constexpr const char* kPutSymbol = "_Z3putPil";
inline constexpr const char* kPutText =
    R"(.version 8.0 .target sm_90 .address_size 64 .file 1 "put.cu"
    .entry _Z3putPil(.param .u64 out, .param .u64 index) { .reg .b64 %r<6>; .loc 1 7 0
    ld.param.u64 %r0, [out]; ld.param.u64 %r4, [index]; mov.u64 %r5, %gridid; add.s64 %r1, %r4, %r5;
    shl.b64 %r2, %r1, 2; add.s64 %r3, %r0, %r2; st.b32 [%r3], 1; ret; })";

class InKernels : public Checked {
 protected:
  InKernels() {
    checks::Settings settings = kDefaults;
    settings.kernels = KernelChecks::on;
    start(settings);
    driver.kernels[kPut] = {kPutSymbol, {{0, 8}, {8, 8}}};
    tell(events::LoadedCode{kModule, kPutText});
  }

  // As the twin would: its words are the mailbox, the launch, a low and a limit.
  void run_twin(std::uint64_t address) {
    const std::uint64_t offset = address - code.words.at(2);
    if (offset < code.words.at(3)) return;
    code.mailbox->records.at(records++) = {static_cast<std::int64_t>(offset),
                                           static_cast<std::uint32_t>(code.words[1]), 37};
    code.mailbox->has_news = 1;
  }

  // Returns whether the twin was launched. It writes at each of the indices.
  bool put(std::uint64_t out, std::initializer_list<std::int64_t> indices,
           Status twins_status = status::success) {
    std::int64_t index = *indices.begin();
    const std::array<void*, 2> pointers{&out, &index};
    events::Launch launch{{{kStream}}, kPut, {pointers.data(), {}}, {{4}, {threads}}};
    submit(launch, [&] { return launch.substitute.kernel != 0 ? twins_status : status::success; });
    if (launch.substitute.kernel == 0) return false;
    code.words.assign(launch.substitute.words.begin(), launch.substitute.words.end());
    for (const std::int64_t each : indices) run_twin(out + 4 * each);
    return true;
  }

  Texts kinds_after_sync() {
    tell(events::ContextIdle{0});
    return kinds();
  }

  [[nodiscard]] bool is_noted(Omission omission) const {
    return host.kernels.at(kPutSymbol).contains(omission);
  }

  FakeCode& code = driver.device_code;
  std::uint32_t threads = 32;
  std::size_t records = 0;
};

}  // namespace cuguard::test
