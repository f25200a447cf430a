#include "checks/loaded_code.hpp"

#include "checks/sources.hpp"

namespace cuguard::checks {

void LoadedCode::on(Call& call, const events::LoadedCode& loaded) {
  // Vendors load much code, and their kernels are not checked.
  if (const auto& sources = call.state().sources;
      sources && (loaded.is_lasting || !call.is_vendors())) {
    sources->add(loaded.code, loaded.image, loaded.is_lasting);
  }
}

void LoadedCode::on(Call& call, const events::LibraryModule& module) {
  if (const auto& sources = call.state().sources) {
    sources->add_module(module.module, module.library);
  }
}

void LoadedCode::on(Call& call, const events::LinkInput& input) {
  if (const auto& sources = call.state().sources; sources && !call.is_vendors()) {
    sources->add_to_link(input.link, input.image);
  }
}

void LoadedCode::on(Call& call, const events::LinkOutput& output) {
  if (const auto& sources = call.state().sources) sources->complete_link(output.link, output.image);
}

void LoadedCode::on(Call& call, const events::LinkEnded& ended) {
  if (const auto& sources = call.state().sources) sources->forget_link(ended.link);
}

void LoadedCode::on(Call& call, const events::UnloadingCode& unload) {
  if (const auto& sources = call.state().sources) sources->forget(unload.code);
}

}  // namespace cuguard::checks
